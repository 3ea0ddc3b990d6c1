//! Values that must outlive a write: a stored `let`, and an extern stage's result.

use super::held::{Held, held};
use super::source::{Arg, Source, natural_pattern};
use crate::element::{AnyElement, Constancy, Number, Promote};
use crate::error::Result;
use crate::run::batch::{Batches, Samples};
use crate::run::value::Any;
use crate::run::{Cx, Value};
use crate::shape::ToShape;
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

natural_pattern!([] Stored);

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
