//! Values that must outlive a write: a stored `let`, an extern stage's result, and a read of the target.

use std::mem::ManuallyDrop;

use super::held::{Held, held};
use super::place::Written;
use super::source::{Arg, Expected, Source, natural_pattern};
use crate::element::{AnyElement, Constancy, Number, Promote};
use crate::error::Result;
use crate::nest::OfTarget;
use crate::run::batch::{Batches, Samples};
use crate::run::value::Any;
use crate::run::{Cx, Value};
use crate::shape::ToShape;
use crate::shape::axes::Axes;
use crate::shape::rank::Rank;
use crate::tensor::{Buffer, Tensor, reserved};
use crate::typing::kind::Kind;
use crate::typing::value::Type;

pub enum Stored {
    Constant(Number),
    Single(Buffer),
    Batch(Vec<Buffer>),
}

impl Stored {
    #[inline(never)]
    fn compute<'a>(cx: Cx<'a>, operands: Option<&[Samples]>, source: Arg<'a>) -> Result<Self> {
        fn buffer<'s>(source: &'s Arg<'_>, cx: Cx<'s>) -> Result<Buffer> {
            let value = source.value(cx);
            cx.check()?;
            value.into_buffer(cx)
        }
        match operands {
            Some(operands) => {
                // SAFETY: the job is a source.
                unsafe { Batches::new(cx, operands)?.collect(&source, &buffer) }.map(Self::Batch)
            }
            None => buffer(&source, cx).map(Self::Single),
        }
    }
}

natural_pattern!([] Stored; [] Detached);

impl Source for Stored {
    #[inline(never)]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        let buffer = match self {
            Self::Constant(number) => return number.read(cx),
            Self::Single(buffer) => buffer,
            Self::Batch(buffers) => &buffers[cx.sample_index()],
        };
        // SAFETY: the buffer is borrowed.
        unsafe { Value::of(&buffer.memory()) }.ranked()
    }

    fn samples(&self) -> Samples {
        let bytes = |buffer: &Buffer| buffer.memory().extents.count() * buffer.memory().dtype.size();
        match self {
            Self::Batch(buffers) => {
                Samples { count: Some(buffers.len()), bytes: buffers.iter().map(bytes).sum() }
            }
            _ => Samples::NONE,
        }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Self::Constant(number) = self { Some(*number) } else { None }
    }
}

/// Makes the checks that computing a value would make before its loops. For one tensor, its stages have made them.
#[inline(always)]
pub fn validate<'a, H: Source, T, A, K: Kind>(
    cx: Cx<'a>,
    text: &'static str,
    operands: &[Samples],
    value: &'a Held<H, T, A, K>,
) -> Result<()> {
    let checked = if const { K::BATCHED } {
        // SAFETY: the job is a source.
        Batches::new(cx, operands)
            .and_then(|batches| unsafe {
                batches.collect(&value.0, &|source, cx| Ok(_ = source.read::<Any>(cx)))
            })
            .map(drop)
    } else {
        cx.check()
    };
    checked.map_err(|error| cx.blame(error, text))
}

/// Computes a value now.
#[inline(always)]
pub fn keep<'a, H: Source, T: Promote<Nature: Constancy>, A, K: Kind>(
    cx: Cx<'a>,
    text: &'static str,
    operands: &[Samples],
    value: &'a Held<H, T, A, K>,
) -> Result<Held<Stored, T, A, K>> {
    Ok(held(match value.0.constant() {
        Some(number) if T::Nature::IS_CONSTANT => Stored::Constant(number),
        _ => Stored::compute(cx, K::BATCHED.then_some(operands), &value.0)
            .map_err(|error| cx.blame(error, text))?,
    }))
}

/// Frees a stored value after its last use.
#[inline(always)]
pub fn free<T, A, K>(_: Held<Stored, T, A, K>) {}

/// Gives one result of an extern stage its type.
#[inline(always)]
pub fn stored<T, A, K>(_: Type<T, A, K>, value: Stored) -> Held<Stored, T, A, K> {
    held(value)
}

/// Moves a stored value into the program's result. Its type is checked.
pub fn finish<T: AnyElement, A: ToShape, K: Kind>(
    text: &'static str,
    value: Held<Stored, T, A, K>,
) -> Result<K::Of<Tensor<T, A::Shape>>> {
    let (single, batch) = match value.0 {
        Stored::Single(buffer) => (Some(buffer), Vec::new()),
        Stored::Batch(buffers) => (None, buffers),
        Stored::Constant(_) => (None, Vec::new()),
    };
    let batched = || {
        let mut samples = reserved(batch.len())?;
        batch
            .into_iter()
            .try_for_each(|buffer| Tensor::from_buffer(buffer).map(|sample| samples.push(sample)))?;
        Ok(samples)
    };
    K::either(|| Tensor::from_buffer(single.expect("the kind of a result")), batched)
        .map_err(|error| error.during(text))
}

/// An operand that is spelt like the target, without its borrow. It holds a copy if it is a scalar, or another variable
/// of that name, which `macro_rules!` allows.
pub struct Detached(ManuallyDrop<Option<Stored>>);

/// Inlined, the code that frees a copy would keep the optimiser from seeing that there is none.
impl Drop for Detached {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn free(_: Stored) {}
        if let Some(copy) = self.0.take() {
            free(copy);
        }
    }
}

impl Source for Detached {
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        self.0.as_ref().expect("the target of a statement that has none").read(cx)
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        if let Some(copy) = &*self.0 { copy.samples() } else { Samples::NONE }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Some(copy) = &*self.0 { copy.constant() } else { None }
    }
}

/// Whether two references are to one variable.
#[inline(always)]
pub fn same_place<X: ?Sized, Y: ?Sized>(x: &X, y: &Y) -> bool {
    std::ptr::addr_eq(x, y) && size_of_val(x) == size_of_val(y) && size_of_val(x) > 0
}

/// A use of a reference, for the borrow checker.
#[inline(always)]
pub fn still_read<X: ?Sized>(_: &X) {}

/// Ends the borrow of an operand, so that the target can be borrowed mutably.
#[inline(always)]
pub fn detach<H: Source, T: Promote<Nature: Constancy>, A, K: Kind>(
    cx: Cx<'_>,
    text: &'static str,
    is_target: bool,
    operand: Held<H, T, A, K>,
) -> Result<Held<Detached, T, A, K>> {
    let is_copied = !is_target || T::Nature::IS_CONSTANT;
    let copy = if is_copied { Some(keep(cx, text, &[operand.samples()], &operand)?.0) } else { None };
    Ok(held(Detached(ManuallyDrop::new(copy))))
}

/// An operand that has been detached, and the target through which it is read.
pub struct Reread<'a, H>(Option<&'a Stored>, &'a H);

#[inline(always)]
pub fn reread<'a, 'p, H, T, A, K, U, B, L>(
    operand: &'a Held<Detached, T, A, K>,
    target: &'a Held<Written<'p, H>, U, B, L>,
) -> Held<Reread<'a, Written<'p, H>>, T, A, K> {
    held(Reread(operand.0.0.as_ref(), &target.0))
}

impl<H> Expected for Reread<'_, H> {
    type Pattern<A: Axes> = OfTarget<A>;
}

impl<H: Source> Source for Reread<'_, H> {
    #[inline(always)]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        if let Some(copy) = self.0 { copy.read(cx).computed() } else { self.1.read(cx) }
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        if let Some(copy) = self.0 { copy.samples() } else { self.1.samples() }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Some(copy) = self.0 { copy.constant() } else { None }
    }
}
