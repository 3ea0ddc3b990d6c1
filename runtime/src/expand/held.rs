//! A source with its static type: what one part of an expansion lends to the next.

use std::marker::PhantomData;

use super::source::{Arg, Source};
use super::term::{Expr, Nature, expr};
use crate::element::{Constancy, Number, Promote};
use crate::run::batch::Samples;
use crate::shape::Fixed;
use crate::shape::axes::One;
use crate::shape::nat::N;
use crate::typing::rule::Computes;
use crate::typing::value::{self, Type};

pub struct Held<H, T, A, K>(pub(super) H, PhantomData<Type<T, A, K>>);

#[inline(always)]
pub(super) fn held<H, T, A, K>(holder: H) -> Held<H, T, A, K> {
    Held(holder, PhantomData)
}

impl<H, T, A, K> Held<H, T, A, K> {
    #[inline(always)]
    pub fn ty(&self) -> Type<T, A, K> {
        value::any()
    }

    /// The source, for a library stage.
    #[inline(always)]
    pub fn arg(&self) -> Arg<'_>
    where
        H: Source,
    {
        &self.0
    }

    /// What it holds, if it is an operand of a statement on batches.
    #[inline(always)]
    pub fn samples(&self) -> Samples
    where
        H: Source,
    {
        self.0.samples()
    }

    /// Gives `function` back. If it was swapped with this operand in `map`, only the operand is then blamed.
    #[inline(always)]
    pub fn lend<F>(&self, function: F) -> F {
        function
    }

    /// The same operand under the axes that its [`Type`] has after `one0` to `one5`.
    #[inline(always)]
    pub fn retyped<New>(self, _: Type<T, New, K>) -> Held<H, T, New, K> {
        held(self.0)
    }
}

/// Reads a source in a formula, as the input with this number.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn share<H: Source, T: Promote<Nature: Nature>, A, K, const INPUT: usize>(
    _: N<INPUT>,
    source: &Held<H, T, A, K>,
) -> Expr<<T::Nature as Nature>::Shared<T::Repr, INPUT>, T, A, K> {
    expr(T::Nature::share(constant_of::<T>(&source.0)))
}

/// Like [`share`], for an operation that needs to know how the type promotes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compute_with<
    H: Source,
    T: Computes<Known>,
    Known: Promote<Nature: Nature>,
    A,
    K,
    const INPUT: usize,
>(
    _: N<INPUT>,
    source: &Held<H, T, A, K>,
) -> Expr<<Known::Nature as Nature>::Shared<Known::Repr, INPUT>, Known, A, K> {
    expr(Known::Nature::share(constant_of::<Known>(&source.0)))
}

#[inline(always)]
fn constant_of<T: Promote<Nature: Nature>>(source: &impl Source) -> Option<Number> {
    if const { T::Nature::IS_CONSTANT } { source.constant() } else { None }
}

/// Reads the `x` of `x = f(x)` in the nest that overwrites it, which spares a copy. This ends its borrow.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn overwritten<H: Source, T: Promote<Nature: Nature>, A, K>(
    is_target: bool,
    operand: Held<H, T, A, K>,
) -> Expr<<T::Nature as Nature>::Overwritten<T::Repr>, T, A, K> {
    assert!(is_target, "one name is one variable");
    expr(T::Nature::overwritten(constant_of::<T>(&operand.0)))
}

/// The list of these axes, last first, then `$rest`.
macro_rules! axes {
    ($rest:ty;) => { $rest };
    ($rest:ty; $first:ident $($more:ident)*) => { ($first, axes!($rest; $($more)*)) };
}

/// Rewrites each `Fixed<1>` of an operand to [`One`]. No trait can tell the two kinds of `Fixed` apart, but
/// an inherent method, which exists only for `Fixed<1>`, is preferred to the trait's, which changes nothing.
macro_rules! ones {
    ($($name:ident: $($after:ident)*;)*) => {
        pub trait NotOne: Sized {
            $(
                #[inline(always)]
                fn $name(self) -> Self {
                    self
                }
            )*
        }

        $(
            impl<T, K, Rest, $($after),*> Type<T, axes!((Fixed<1>, Rest); $($after)*), K> {
                #[inline(always)]
                pub fn $name(self) -> Type<T, axes!((One, Rest); $($after)*), K> {
                    value::any()
                }
            }
        )*
    };
}

ones! {
    one0: ;
    one1: A;
    one2: A B;
    one3: A B C;
    one4: A B C D;
    one5: A B C D E;
}

impl<T, A, K> NotOne for Type<T, A, K> {}
