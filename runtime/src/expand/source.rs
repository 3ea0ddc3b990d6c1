//! What every value of an expansion can do: give its elements for the sample at hand.

use smallvec::SmallVec;

use super::held::Held;
use crate::element::{Constancy, DType, Number, Promote};
use crate::error::Result;
use crate::nest::{Patterned, Patterns, Summary};
use crate::run::batch::Samples;
use crate::run::view::size_of;
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::strided::{Extents, MAX_RANK};

/// An operand, or the result of an operation.
///
/// The invariants of [`Value`] rest on each implementation, so the trait cannot be named outside the crate. It is
/// `Sync` so that a future that awaits in braces can be sent.
pub trait Source: Sync {
    /// Its elements in the sample of `cx`. If they cannot be had, that context keeps the error, and a zero stands in.
    fn value<'s>(&'s self, cx: Cx<'s>) -> Value<'s>;

    /// The same for a nest that reads this type, which a list then takes.
    #[inline(always)]
    fn value_as<'s>(&'s self, cx: Cx<'s>, _: DType) -> Value<'s> {
        self.value(cx)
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

pub type Arg<'a> = &'a dyn Source;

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
    fn value<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        let dtype = if matches!(self, Self::Int(_)) { DType::I32 } else { DType::F32 };
        Value::filled(cx, dtype, Extents::SCALAR, &|_| *self)
            .unwrap_or_else(|error| cx.stand_in(error, dtype))
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        Some(*self)
    }
}

/// The value of a source of rank 0.
#[inline(always)]
pub(super) fn number<'s, S: Source + ?Sized>(source: &'s S, cx: Cx<'s>) -> Result<Number> {
    match source.constant() {
        Some(number) => number.convert::<i128>().map(|_| number),
        None => source.value(cx).item(cx),
    }
}

#[inline(always)]
pub(super) fn integer<'s, S: Source + ?Sized>(source: &'s S, cx: Cx<'s>) -> Result<i128> {
    Ok(number(source, cx)?.cast())
}

/// An integer that counts elements. `what` names it in an error.
#[inline(always)]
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

/// A reference to a source with its type.
pub trait Input: Copy {
    type Pattern: Patterned;

    /// Its value as the input of a nest that reads that type, if it reads it at all.
    fn input<'s>(self, cx: Cx<'s>, dtype: Option<DType>) -> Value<'s>
    where
        Self: 's;

    /// Its value, with a constant or a list as `i32` or `f32`.
    fn settled<'s>(self, cx: Cx<'s>) -> Value<'s>
    where
        Self: 's;
}

impl<H: Source + Expected, T: Promote<Nature: Constancy>, A: Axes, K> Input for &Held<H, T, A, K> {
    type Pattern = H::Pattern<A>;

    #[inline(always)]
    fn input<'s>(self, cx: Cx<'s>, dtype: Option<DType>) -> Value<'s>
    where
        Self: 's,
    {
        // A constant is in the formula itself.
        if const { !T::Nature::IS_CONSTANT }
            && let Some(dtype) = dtype
        {
            self.0.value_as(cx, dtype)
        } else {
            Value::NOTHING
        }
    }

    #[inline(always)]
    fn settled<'s>(self, cx: Cx<'s>) -> Value<'s>
    where
        Self: 's,
    {
        self.0.value(cx)
    }
}

/// The `N` inputs of a formula, in the order of their numbers.
pub trait Inputs<const N: usize>: Copy {
    type Patterns: Patterns;

    fn values<'s>(self, cx: Cx<'s>, summary: &Summary) -> [Value<'s>; N]
    where
        Self: 's;
}

macro_rules! tuples {
    ($count:literal [$($Input:ident $k:tt)*] $($next:literal $Next:ident $at:tt $($rest:tt)*)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($Input: Input),*> Inputs<$count> for ($($Input,)*) {
            type Patterns = ($($Input::Pattern,)*);

            #[inline(always)]
            fn values<'s>(self, _cx: Cx<'s>, _summary: &Summary) -> [Value<'s>; $count]
            where
                Self: 's,
            {
                [$(self.$k.input(_cx, _summary.dtype_of($k))),*]
            }
        }
        tuples!(@ [$($Input $k)*] $($next $Next $at $($rest)*)?);
    };
    (@ $done:tt) => {};
    (@ [$($done:tt)*] $next:literal $Next:ident $at:tt $($rest:tt)*) => {
        tuples!($next [$($done)* $Next $at] $($rest)*);
    };
}
tuples!(0 [] 1 A 0 2 B 1 3 C 2 4 D 3 5 E 4 6 F 5 7 G 6 8 H 7 9 I 8 10 J 9 11 K 10 12 L 11 13 M 12 14 N 13 15 O 14 16 P 15);
