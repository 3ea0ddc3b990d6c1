//! What every value of an expansion can do: give its elements for the sample at hand.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use crate::element::{DType, Number};
use crate::error::Result;
use crate::nest::Patterned;
use crate::run::batch::Samples;
use crate::run::view::size_of;
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{Extents, MAX_RANK};

/// An operand, or the result of an operation.
///
/// The invariants of [`Value`] rest on each implementation, so the trait cannot be named outside the crate. It is
/// `Sync` so that a future that awaits in braces can be sent.
pub trait Source: Sync {
    /// Its elements in the sample of `cx`. If they cannot be had, that context keeps the error, and a zero stands in.
    /// Panics if they have another rank.
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R>;

    /// The same for a stage that may ask for a type, which a list then takes.
    #[inline(always)]
    fn read_as<'s, R: Rank>(&'s self, cx: Cx<'s>, _: Option<DType>) -> Value<'s, R> {
        self.read(cx)
    }

    /// Its value at full width, if it is a constant.
    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        None
    }

    /// Its items, if it is a list of numbers.
    #[inline(always)]
    fn items(&self) -> Option<&[Arg<'_>]> {
        None
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        Samples::NONE
    }
}

/// A [`Source`] as the library's own code takes it.
pub trait Erased: Sync {
    /// Writes its value, which is too large to be moved cheaply.
    fn put_as<'s, 'p>(
        &'s self,
        cx: Cx<'s>,
        dtype: Option<DType>,
        place: &'p mut MaybeUninit<Value<'s>>,
    ) -> &'p mut Value<'s>;
    fn as_constant(&self) -> Option<Number>;
}

impl<S: Source> Erased for S {
    fn put_as<'s, 'p>(
        &'s self,
        cx: Cx<'s>,
        dtype: Option<DType>,
        place: &'p mut MaybeUninit<Value<'s>>,
    ) -> &'p mut Value<'s> {
        place.write(self.read_as(cx, dtype))
    }

    #[inline]
    fn as_constant(&self) -> Option<Number> {
        self.constant()
    }
}

impl dyn Erased + '_ {
    #[inline(always)]
    pub(super) fn value<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        self.put_as(cx, None, &mut MaybeUninit::uninit()).reread()
    }

    /// Writes its value, with a constant or a list in that type.
    pub(super) fn put<'s, 'p>(
        &'s self,
        cx: Cx<'s>,
        dtype: DType,
        place: &'p mut MaybeUninit<Value<'s>>,
    ) -> &'p mut Value<'s> {
        match self.as_constant() {
            Some(number) => place.write(scalar(cx, number, dtype)),
            None => self.put_as(cx, Some(dtype), place),
        }
    }
}

pub type Arg<'a> = &'a dyn Erased;

/// A holder, or an operation, and the strides that its type leads a nest to expect.
pub trait Expected {
    type Pattern<A: Axes>: Patterned;
}

/// Says of some types that their elements are likely to be dense.
macro_rules! natural_pattern {
    ($([$($generics:tt)*] $t:ty);*) => {$(
        impl<$($generics)*> $crate::expand::source::Expected for $t {
            type Pattern<Own: $crate::shape::axes::Axes> = $crate::nest::Dense<Own>;
        }
    )*};
}
pub(super) use natural_pattern;

natural_pattern!([] Number);

impl Source for Number {
    /// As `i32` or `f32`, since nothing else has decided its type.
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        scalar(cx, *self, if matches!(self, Self::Int(_)) { DType::I32 } else { DType::F32 })
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        Some(*self)
    }
}

/// A constant as a tensor of that type.
pub(super) fn scalar<R: Rank>(cx: Cx<'_>, number: Number, dtype: DType) -> Value<'_, R> {
    Value::<N<0>>::settled(cx, "", dtype, Value::filled(cx, dtype, Extents::SCALAR, &|_| number)).ranked()
}

/// The value of a source of rank 0.
pub(super) fn number<'s>(source: Arg<'s>, cx: Cx<'s>) -> Result<Number> {
    source.as_constant().map_or_else(|| source.value(cx).item(cx), Ok)
}

#[inline]
pub(super) fn integer<'s>(source: Arg<'s>, cx: Cx<'s>) -> Result<i128> {
    match source.as_constant() {
        Some(Number::Int(integer)) => Ok(integer),
        _ => Ok(number(source, cx)?.cast()),
    }
}

/// An integer that counts elements. `what` names it in an error.
#[inline]
pub(super) fn size<'s>(source: Arg<'s>, cx: Cx<'s>, what: &str) -> Result<usize> {
    size_of(integer(source, cx)?, what)
}

pub(super) fn extents<'s>(sizes: &[Arg<'s>], cx: Cx<'s>) -> Result<Extents> {
    Extents::new(
        &sizes
            .iter()
            .map(|&source| size(source, cx, "the extent"))
            .collect::<Result<SmallVec<[_; MAX_RANK]>>>()?,
    )
}
