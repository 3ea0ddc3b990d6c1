//! Extern stages: foreign code, called once for each sample with dense views.

use std::cell::Cell;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::context::Context;
use super::kind::Kind;
use super::stored::Stored;
use super::typing::Type;
use crate::element::{DType, Element, Primitive, Promote};
use crate::error::{Cause, Error, Result, unwrap};
use crate::plan::build::Arg;
use crate::shape::{Shape, ToShape};
use crate::strided::Memory;
use crate::tensor::{Buffer, RawView, View, ViewMut};

/// The element type and shape of a view that a stage is given.
pub struct ViewType<T, S>(PhantomData<fn() -> (T, S)>);

impl<T: Promote, A: ToShape, K> Type<T, A, K> {
    pub fn view_type(self) -> ViewType<T::Settled, <A::Shape as Shape>::Dynamic> {
        ViewType(PhantomData)
    }

    pub fn dtype(self) -> DType {
        T::Settled::DTYPE
    }
}

/// The inputs and outputs of one call.
pub struct Frame<'a> {
    inputs: &'a [Memory],
    /// Each is given out once.
    outputs: &'a [Cell<Option<Memory>>],
}

impl<'a> Frame<'a> {
    pub fn input<T: Element, S: Shape>(&self, at: usize, _: ViewType<T, S>) -> View<'a, T, S> {
        // SAFETY: the graph keeps its inputs valid and unchanged during the call.
        unsafe { View::from_raw(unwrap(RawView::of_memory(&self.inputs[at]))) }
    }

    pub fn output<T: Element, S: Shape>(&self, at: usize, _: ViewType<T, S>) -> ViewMut<'a, T, S> {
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
    cx: &Context,
    text: &'static str,
    _: Type<T, A, K>,
    inputs: &[Arg<'_>],
    outputs: [(DType, &[Arg<'_>]); OUTPUTS],
    call: &mut dyn FnMut(Frame<'_>) -> Result<(), Cause>,
) -> Result<[Stored; OUTPUTS]> {
    let mut results = [const { Vec::new() }; OUTPUTS];
    run(cx, K::BATCHED, inputs, &outputs, &mut results, call).map_err(|error| error.during(text))?;
    Ok(results.map(
        |mut samples| if K::BATCHED { Stored::Batch(samples) } else { Stored::Single(samples.remove(0)) },
    ))
}

fn run<'a>(
    cx: &Context,
    batched: bool,
    inputs: &[Arg<'a>],
    outputs: &[(DType, &[Arg<'a>])],
    results: &mut [Vec<Buffer>],
    call: &mut dyn FnMut(Frame<'_>) -> Result<(), Cause>,
) -> Result<()> {
    let sources: Vec<_> =
        inputs.iter().chain(outputs.iter().flat_map(|(_, sizes)| *sizes)).copied().collect();
    cx.statement(None)?.serially(batched, &sources, &[], &mut |builder, sources, _| {
        let (inputs, mut sizes) = sources.split_at(inputs.len());
        let dense = inputs.iter().map(|&input| builder.node(input).and_then(|id| builder.dense(id)));
        let dense = dense.collect::<Result<SmallVec<[_; 4]>>>()?;
        let mut places = SmallVec::<[_; 4]>::new();
        for (&(dtype, declared), samples) in outputs.iter().zip(&mut *results) {
            let extents = builder.extents(sizes.split_off(..declared.len()).unwrap_or_default())?;
            samples.push(Buffer::zeroed(dtype, extents)?);
            places.push(Cell::new(samples.last_mut().map(Buffer::memory_mut)));
        }
        call(Frame { inputs: &dense, outputs: &places }).map_err(Error::caused_by)
    })
}
