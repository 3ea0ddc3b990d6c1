//! Values that must outlive a write: a stored `let`, an extern stage's result, and a read of the target.

use super::context::Context;
use super::held::{Held, held};
use super::kind::Kind;
use super::term::Nature;
use super::typing::Type;
use crate::element::{Element, Number, Promote};
use crate::error::Result;
use crate::plan::Id;
use crate::plan::build::{Access, Arg, Builder, Samples, Source};
use crate::shape::ToShape;
use crate::strided::Memory;
use crate::tensor::{Buffer, Tensor};

pub enum Stored {
    Constant(Number),
    Single(Buffer),
    Batch(Vec<Buffer>),
}

impl Stored {
    pub(super) fn compute(cx: &Context, text: &'static str, source: Arg<'_>, batched: bool) -> Result<Self> {
        let statement = cx.statement(None)?;
        let stored = if batched {
            statement.evaluate_each(source).map(Self::Batch)
        } else {
            statement.evaluate(source).map(Self::Single)
        };
        stored.map_err(|error| error.during(text))
    }

    /// Gives the buffers their type, which is checked.
    pub(super) fn typed<T: Element, A: ToShape, K: Kind>(
        self,
        text: &'static str,
    ) -> Result<K::Of<Tensor<T, A::Shape>>> {
        let typed = |buffer| Tensor::from_buffer(buffer).map_err(|error| error.during(text));
        match self {
            Self::Single(buffer) => K::collect(std::iter::once(typed(buffer))),
            Self::Batch(buffers) if K::BATCHED => K::collect(buffers.into_iter().map(typed)),
            _ => panic!("the kind of a result"),
        }
    }
}

impl Source for Stored {
    fn memory(&self, sample: usize) -> Option<Memory> {
        match self {
            Self::Constant(_) => None,
            Self::Single(buffer) => Some(buffer.memory()),
            Self::Batch(buffers) => buffers.get(sample).map(Buffer::memory),
        }
    }

    fn samples(&self) -> Option<Samples> {
        let Self::Batch(buffers) = self else { return None };
        let bytes = buffers
            .iter()
            .map(Buffer::memory)
            .map(|memory| memory.extents.count() * memory.dtype.size())
            .sum();
        Some(Samples { count: buffers.len(), bytes })
    }

    #[inline]
    fn constant(&self) -> Option<Number> {
        if let Self::Constant(number) = self { Some(*number) } else { None }
    }
}

/// Makes the checks that computing a value would make before its loops.
#[inline(always)]
pub fn validate<H: Source, T: Promote<Nature: Nature>, A, K: Kind>(
    cx: &Context,
    text: &'static str,
    value: &Held<H, T, A, K>,
) -> Result<()> {
    let statement = cx.statement(None)?;
    if T::Nature::IS_CONSTANT {
        Ok(())
    } else {
        statement.validate(K::BATCHED, &value.0).map_err(|error| error.during(text))
    }
}

/// Computes a value now.
#[inline(always)]
pub fn keep<H: Source, T: Promote<Nature: Nature>, A, K: Kind>(
    cx: &Context,
    text: &'static str,
    value: &Held<H, T, A, K>,
) -> Result<Held<Stored, T, A, K>> {
    Ok(held(match value.0.constant() {
        Some(number) if T::Nature::IS_CONSTANT => Stored::Constant(number),
        _ => Stored::compute(cx, text, &value.0, K::BATCHED)?,
    }))
}

/// Gives one result of an extern stage its type.
#[inline(always)]
pub fn stored<T, A, K>(_: Type<T, A, K>, value: Stored) -> Held<Stored, T, A, K> {
    held(value)
}

/// Moves a stored value into the program's result.
pub fn finish<T: Element, A: ToShape, K: Kind>(
    text: &'static str,
    value: Held<Stored, T, A, K>,
) -> Result<K::Of<Tensor<T, A::Shape>>> {
    value.0.typed::<T, A, K>(text)
}

/// An operand that is spelt like the target, without its borrow.
pub enum Detached {
    /// It is the target.
    Target(Option<Samples>),
    /// It is a scalar, or another variable of that name, which `macro_rules!` allows.
    Copied(Stored),
}

impl Source for Detached {
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        match self {
            Self::Target(_) => builder.target(),
            Self::Copied(stored) => stored.build(builder),
        }
    }

    fn samples(&self) -> Option<Samples> {
        match self {
            Self::Target(samples) => *samples,
            Self::Copied(stored) => stored.samples(),
        }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Self::Copied(stored) = self { stored.constant() } else { None }
    }

    #[inline(always)]
    fn access(&self) -> Access<'_> {
        if let Self::Target(_) = self { Access::Target } else { Access::Planned }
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
pub fn detach<H: Source, T: Promote<Nature: Nature>, A, K: Kind>(
    cx: &Context,
    text: &'static str,
    is_target: bool,
    operand: Held<H, T, A, K>,
) -> Result<Held<Detached, T, A, K>> {
    if is_target && !T::Nature::IS_CONSTANT {
        return Ok(held(Detached::Target(operand.0.samples())));
    }
    Ok(held(Detached::Copied(keep(cx, text, &operand)?.0)))
}
