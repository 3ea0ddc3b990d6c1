//! Extern stages: foreign code, called once for each sample with dense views.

use std::cell::Cell;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::source::{Arg, extents};
use super::stored::Stored;
use crate::element::{AnyElement, DType, Promote};
use crate::error::{Cause, Error, Result, unwrap};
use crate::run::Cx;
use crate::run::batch::{Batches, Samples};
use crate::shape::{Shape, ToShape};
use crate::strided::Memory;
use crate::tensor::{Buffer, RawView, View, ViewMut, reserved};
use crate::typing::kind::Kind;
use crate::typing::value::Type;

/// The element type and shape of a view that a stage is given.
pub struct ViewType<T, S>(PhantomData<fn() -> (T, S)>);

impl<T: Promote, A: ToShape, K> Type<T, A, K> {
    pub fn view_type(self) -> ViewType<T::Settled, <A::Shape as Shape>::Dynamic> {
        ViewType(PhantomData)
    }
}

/// The inputs and outputs of one call.
pub struct Frame<'a> {
    inputs: &'a [Memory],
    /// Each is given out once.
    outputs: &'a [Cell<Option<Memory>>],
}

impl<'a> Frame<'a> {
    pub fn input<T: AnyElement, S: Shape>(&self, at: usize, _: ViewType<T, S>) -> View<'a, T, S> {
        // SAFETY: the context keeps its inputs valid and unchanged during the call.
        unsafe { View::from_raw(unwrap(RawView::of_memory(&self.inputs[at]))) }
    }

    pub fn output<T: AnyElement, S: Shape>(&self, at: usize, _: ViewType<T, S>) -> ViewMut<'a, T, S> {
        let memory = self.outputs[at].take().expect("an output is given out once");
        // SAFETY: this is a zeroed buffer that nothing else uses during the call.
        unsafe { ViewMut::from_raw(unwrap(RawView::of_memory(&memory))) }
    }
}

/// What a stage returns.
#[diagnostic::on_unimplemented(
    message = "an extern stage returns `()` or `Result<(), E>`, not `{Self}`",
    note = "it writes its results to the views that it is given; `E` must convert to `Box<dyn Error + Send + Sync>`"
)]
pub trait Outcome {
    fn outcome(self) -> Result<(), Cause>;
}

#[diagnostic::do_not_recommend]
impl Outcome for () {
    fn outcome(self) -> Result<(), Cause> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Cause>> Outcome for Result<(), E> {
    fn outcome(self) -> Result<(), Cause> {
        self.map_err(Into::into)
    }
}

/// Runs a stage whose outputs have these types and extents. The `Type` gives its kind.
pub fn external<T, A, K: Kind, const OUTPUTS: usize>(
    cx: Cx<'_>,
    text: &'static str,
    operands: &[Samples],
    _: Type<T, A, K>,
    inputs: &[Arg<'_>],
    outputs: [(DType, &[Arg<'_>]); OUTPUTS],
    call: &mut dyn FnMut(Frame<'_>) -> Result<(), Cause>,
) -> Result<[Stored; OUTPUTS]> {
    let mut results = [const { Vec::new() }; OUTPUTS];
    let done = if K::BATCHED {
        Batches::new(cx, operands).and_then(|batches| {
            results
                .iter_mut()
                .try_for_each(|samples| reserved(batches.count()).map(|room| *samples = room))?;
            batches.in_order(&mut |cx| run(cx, inputs, &outputs, &mut results, call))
        })
    } else {
        run(cx, inputs, &outputs, &mut results, call)
    };
    done.map_err(|error| cx.blame(error, text))?;
    Ok(results.map(
        |mut samples| if K::BATCHED { Stored::Batch(samples) } else { Stored::Single(samples.remove(0)) },
    ))
}

/// Calls the stage for one sample, and adds a buffer to each of `results`.
fn run<'s>(
    cx: Cx<'s>,
    inputs: &[Arg<'s>],
    outputs: &[(DType, &[Arg<'s>])],
    results: &mut [Vec<Buffer>],
    call: &mut dyn FnMut(Frame<'_>) -> Result<(), Cause>,
) -> Result<()> {
    let dense = inputs.iter().map(|input| input.value(cx).dense_memory(cx));
    let dense = dense.collect::<Result<SmallVec<[_; 4]>>>()?;
    let mut places = SmallVec::<[_; 4]>::new();
    for (&(dtype, sizes), samples) in outputs.iter().zip(results) {
        samples.push(Buffer::zeroed(dtype, extents(sizes, cx)?)?);
        places.push(Cell::new(samples.last_mut().map(Buffer::memory_mut)));
    }
    cx.check()?;
    call(Frame { inputs: &dense, outputs: &places }).map_err(Error::caused_by)
}
