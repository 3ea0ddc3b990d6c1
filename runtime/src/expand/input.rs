//! Sources as the inputs of a nest, with their patterns and ranks.

use super::held::Held;
use super::source::{Expected, Source, scalar};
use crate::element::{Constancy, DType, Number, Promote};
use crate::nest::{Patterned, Patterns, Summary, each_arity};
use crate::run::{Cx, Value, inputs};
use crate::shape::axes::Axes;
use crate::shape::rank::Rank;

/// A reference to a source with its type.
pub trait Input: Copy {
    type Pattern: Patterned;
    type Rank: Rank;

    /// Its value as the input of a nest that reads that type, if it reads it at all.
    fn input<'s>(self, cx: Cx<'s>, dtype: Option<DType>) -> Value<'s, Self::Rank>
    where
        Self: 's;

    fn constant(self) -> Option<Number>;

    /// Its value, with a constant or a list in that type.
    fn settled<'s>(self, cx: Cx<'s>, dtype: DType) -> Value<'s, Self::Rank>
    where
        Self: 's;
}

impl<H: Source + Expected, T: Promote<Nature: Constancy>, A: Axes, K> Input for &Held<H, T, A, K> {
    type Pattern = H::Pattern<A>;
    type Rank = A::Len;

    #[inline(always)]
    fn input<'s>(self, cx: Cx<'s>, dtype: Option<DType>) -> Value<'s, A::Len>
    where
        Self: 's,
    {
        // A constant is in the formula itself.
        if const { !T::Nature::IS_CONSTANT }
            && let Some(dtype) = dtype
        {
            if const { T::Nature::IS_LIST } { self.0.read_as(cx, Some(dtype)) } else { self.0.read(cx) }
        } else {
            Value::zero(DType::Bool, A::Len::SLOTS)
        }
    }

    #[inline(always)]
    fn constant(self) -> Option<Number> {
        self.0.constant()
    }

    #[inline(always)]
    fn settled<'s>(self, cx: Cx<'s>, dtype: DType) -> Value<'s, A::Len>
    where
        Self: 's,
    {
        if const { T::Nature::IS_CONSTANT } {
            scalar(cx, self.0.constant().expect("a constant has a value"), dtype)
        } else if const { T::Nature::IS_LIST } {
            self.0.read_as(cx, Some(dtype))
        } else {
            self.0.read(cx)
        }
    }
}

/// The sources of a formula's inputs, in the order of their numbers.
pub trait Inputs: Copy {
    type Patterns: Patterns;
    type Values<'s>: inputs::Inputs<'s>
    where
        Self: 's;

    fn values<'s>(self, cx: Cx<'s>, summary: &Summary) -> Self::Values<'s>
    where
        Self: 's;

    /// Number `k`, if it is a constant.
    fn constant(self, k: usize) -> Option<Number>;
}

macro_rules! tuples {
    ($($Own:ident $k:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($Own: Input),*> Inputs for ($($Own,)*) {
            type Patterns = ($($Own::Pattern,)*);
            type Values<'s> = ($(Value<'s, $Own::Rank>,)*) where Self: 's;

            #[inline(always)]
            #[allow(clippy::unused_unit, reason = "a formula may have no input")]
            fn values<'s>(self, _cx: Cx<'s>, _summary: &Summary) -> Self::Values<'s>
            where
                Self: 's,
            {
                ($(self.$k.input(_cx, _summary.dtype_of($k)),)*)
            }

            fn constant(self, k: usize) -> Option<Number> {
                match k {
                    $($k => self.$k.constant(),)*
                    _ => None,
                }
            }
        }
    };
}
each_arity!(tuples);
