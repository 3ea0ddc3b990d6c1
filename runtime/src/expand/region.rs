//! The operations that are generic over a formula or an element type: regions, reductions, products, stacks of a few
//! parts, and the routines that have a copy for each type.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::call::read;
use super::held::Held;
use super::input::{Input, Inputs};
use super::source::{Arg, Expected, integer, natural_pattern, number};
use super::stage::Operation;
use super::term::{Expr, Nature, Term, expr, fitted};
use crate::element::default_float::{Floats, Valued};
use crate::element::{DType, FitIn, Number, Primitive, Promote};
use crate::nest::fold::{Fold, Prod};
use crate::nest::formula::Apply;
use crate::nest::operator::ByLane;
use crate::nest::route::Route;
use crate::nest::{Dense, Formula, OfTarget, Pattern, Patterned, Patterns};
use crate::routine::math::{Applied, Elementary};
use crate::run::einsum::Subscripts;
use crate::run::lanes::{Parts, Stack, Stacking};
use crate::run::outline::Outline;
use crate::run::product::{self, Factors};
use crate::run::reduce::{self, Finish, Folded, Reducing, fold, slots_of};
use crate::run::{Context, Cx, Value, compound, map};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::rank::Rank;
use crate::typing::value::{self, Type};

/// Ends a formula in the element type of a stage.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hold_as<T: Promote<Nature: Nature>, A, K, X: Term<Literals: FitIn<T::Repr>>>(
    cx: &Context,
    text: &'static str,
    _: Type<T, A, K>,
    x: X,
) -> Expr<X::As<T::Repr>, T, X::Axes, X::Kind> {
    expr(x.convert(cx, text))
}

/// The value of a `let`: a constant stays one, and a list settles.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn name<
    T: Promote<Nature: Nature>,
    X: Term<Type: Promote<Nature: Nature<Keeping<X::Type, D> = T>>, Literals: FitIn<T::Repr>>,
    D: Valued,
>(
    cx: &Context,
    text: &'static str,
    x: X,
    _: Floats<D>,
) -> Expr<X::As<T::Repr>, T, X::Axes, X::Kind> {
    hold_as(cx, text, value::any::<T, (), ()>(), x)
}

/// Defines operations, which hold only references and markers. A row gives the generics, the type, its value in the
/// sample of `cx`, and perhaps its value as a constant.
macro_rules! operations {
    ($this:ident, $cx:ident, $text:ident, $dtype:ident, $R:ident; $([$($generics:tt)*] $t:ty => $run:expr $(, $constant:expr)?;)*) => {$(
        impl<$($generics)*> Clone for $t {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> Copy for $t {}

        #[allow(unused_variables, reason = "most operations know their own type")]
        impl<$($generics)*> Operation for $t
        where
            Self: Expected,
        {
            #[inline(always)]
            fn run<'s, $R: Nat>($this, $cx: Cx<'s>, $text: &'static str, $dtype: DType) -> Value<'s, $R>
            where
                Self: 's,
            {
                $run
            }

            $(
                #[inline(always)]
                fn constant($this, $cx: Cx<'_>, $text: &'static str) -> Option<Number> {
                    $constant
                }
            )?
        }
    )*};
}

operations! {
    self, cx, text, dtype, R;
    [F: Formula, I: Inputs, A: Axes, const PLANAR: bool] Region<'_, F, I, A, PLANAR> =>
        map::value::<F, I::Patterns, Dense<A, PLANAR>, R, _>(cx, self.formula, &self.inputs.values(cx, const { &F::SUMMARY }), self.outline),
        Some(Number::of(self.formula.uniform()?));

    [F: Formula, I: Input, A: Axes] Alias<'_, F, I, A> => self.0.run(cx, text, dtype), self.0.constant(cx, text);

    [F: Elementary, T: Primitive, I: Inputs, A: Axes] Math<F, T, I, A> =>
        map::math::<T, Dense<A>, R, _>(cx, Applied::of::<F>(), &self.0.values(cx, const { &map::reading(T::DTYPE, I::Patterns::ALL.len()) }), text).computed(),
        Some(match F::on_constants(self.0.constant(0)?, self.0.constant(I::Patterns::ALL.len() - 1)?) {
            Number::Int(power) => Number::Int(fitted(cx, text, power)),
            real => real,
        });

    [F: Formula, I: Inputs, A: Axes, O: Fold, const START: u8, const END: u8, const KEEP: bool]
    Reduce<'_, F, I, A, O, START, END, KEEP> => {
        let (Region { formula, inputs, outline, .. }, how) = (self.0, self.1);
        let inputs = &inputs.values(cx, const { &F::SUMMARY });
        let totals = fold::<F, Reducing<F, I::Patterns, Dense<A>, START, END>, O, A::Len>(
            cx, formula, inputs, outline, how, text, Folded::adapt,
        );
        Over::<START, END, KEEP>::result(&totals)
    };

    [T: Primitive, X: Input, const START: u8, const END: u8, const KEEP: bool] Spread<'_, T, X, START, END, KEEP> => {
        let ddof = integer(self.ddof, cx).map_err(|error| cx.refuse(error, text)).unwrap_or(0);
        let (x, how) = (self.x.input(cx, Some(T::DTYPE)), Finish::Mean { ddof, takes_root: self.takes_root });
        Over::<START, END, KEEP>::result(&compound::variance::<T, X::Pattern, _, START, END>(cx, x, how, text).computed())
    };

    [T: Primitive, X: Input, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool]
    Search<T, X, GREATEST, START, END, KEEP> => {
        let (x, reduced) = (self.0.input(cx, Some(T::DTYPE)), const { slots_of(START, END, X::Rank::SLOTS) });
        let found = reduce::search::<T, _, GREATEST>(cx, &x, reduced);
        Over::<START, END, KEEP>::result(&Value::<X::Rank>::settled(cx, text, dtype, found).computed())
    };

    [T: Primitive, X: Input, const START: u8, const END: u8, const KEEP: bool] Multiplied<T, X, START, END, KEEP> => {
        let (x, reduced) = (self.0.input(cx, Some(T::DTYPE)), const { slots_of(START, END, X::Rank::SLOTS) });
        let totals = reduce::multiplied::<T, _>(cx, &x, reduced);
        Over::<START, END, KEEP>::result(&Value::<X::Rank>::settled(cx, text, dtype, totals).computed())
    };

    [X: Input, const START: u8, const END: u8, const KEEP: bool] Quantile<'_, X, START, END, KEEP> => {
        let (x, reduced) = (self.0.input(cx, Some(dtype)).untyped(), const { slots_of(START, END, X::Rank::SLOTS) });
        let found = number(self.1, cx).and_then(|share| crate::run::quantile::quantile(cx, x, reduced, share.cast(), text));
        Over::<START, END, KEEP>::result(&Value::<X::Rank>::settled(cx, text, dtype, found).computed())
    };

    [T: Primitive, const N: usize] Einsum<'_, T, N> => {
        let room = &mut [const { MaybeUninit::uninit() }; N];
        Value::settled(cx, text, dtype, crate::run::einsum::einsum::<T>(cx, self.0, read(cx, self.1, room), text))
    };

    [T: Primitive, X: Input, const START: u8, const END: u8] Softmax<T, X, START, END> =>
        compound::softmax::<T, X::Pattern, _, START, END>(cx, self.0.input(cx, Some(T::DTYPE)), text).computed().ranked();

    [F: Formula, G: Formula<Value = F::Value>, I: Inputs, A: Axes, B: Axes] Product<'_, F, G, I, A, B> => {
        let inputs = &self.1.values(cx, const { &Factors::<F, G>::SUMMARY });
        product::Multiplying::<F, G, I::Patterns, A, B>::product(cx, &self.0.0, inputs, self.2, text)
    };

    [P: Stack, I: Inputs, A: Axes, const AXIS: i32] Lanes<'_, P, I, A, AXIS> => {
        let inputs = &self.1.values(cx, const { &P::Formula::SUMMARY });
        Stacking::<P, I::Patterns, A, AXIS>::stack(cx, self.0, inputs, self.2, text)
    };
}

natural_pattern!(
    [F, I, A, const PLANAR: bool] Region<'_, F, I, A, PLANAR>;
    [F, T, I, A] Math<F, T, I, A>;
    [F, I, A, O, const START: u8, const END: u8, const KEEP: bool] Reduce<'_, F, I, A, O, START, END, KEEP>;
    [T, X, const START: u8, const END: u8, const KEEP: bool] Spread<'_, T, X, START, END, KEEP>;
    [T, X, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool] Search<T, X, GREATEST, START, END, KEEP>;
    [T, X, const START: u8, const END: u8, const KEEP: bool] Multiplied<T, X, START, END, KEEP>;
    [X, const START: u8, const END: u8, const KEEP: bool] Quantile<'_, X, START, END, KEEP>;
    [T, X, const START: u8, const END: u8] Softmax<T, X, START, END>;
    [F, G, I, A, B] Product<'_, F, G, I, A, B>;
    [P, I, A, const AXIS: i32] Lanes<'_, P, I, A, AXIS>
);

/// The formula `F` on the inputs `I`. Its value has the axes `A`.
pub struct Region<'a, F, I, A, const PLANAR: bool = false> {
    formula: &'a F,
    inputs: I,
    outline: &'static Outline,
    axes: PhantomData<A>,
}

#[inline(always)]
pub fn region<'a, F, T, A, K, I: Inputs>(
    formula: &'a Expr<F, T, A, K>,
    inputs: I,
    outline: &'static Outline,
) -> Region<'a, F, I, A> {
    Region { formula: &formula.0, inputs, outline, axes: PhantomData }
}

/// A region whose value is only copied, with its last axis moved forward. Its nest can then write each plane itself.
#[inline(always)]
pub fn planar<F, I, A>(
    Region { formula, inputs, outline, axes }: Region<'_, F, I, A>,
) -> Region<'_, F, I, A, true> {
    Region { formula, inputs, outline, axes }
}

/// A region that only converts its one input. Where that needs no conversion, it keeps the input's strides.
pub struct Alias<'a, F, I, A>(Region<'a, F, (I,), A>);

#[inline(always)]
pub fn alias<F, I, A>(region: Region<'_, F, (I,), A>) -> Alias<'_, F, I, A> {
    Alias(region)
}

/// The pattern `P` if the formula that reads a `From` as a `To` only copies, and else dense.
pub struct Aliased<P, A, From, To>(PhantomData<(P, A, From, To)>);

impl<P: Patterned, A: Axes, From: Primitive, To: Primitive> Patterned for Aliased<P, A, From, To> {
    const PATTERN: &'static Pattern =
        if From::DTYPE as u8 == To::DTYPE as u8 { P::PATTERN } else { Dense::<A>::PATTERN };
}

impl<F: Formula, H: Expected, T: Promote, B: Axes, K, A> Expected for Alias<'_, F, &Held<H, T, B, K>, A> {
    type Pattern<Own: Axes> = Aliased<H::Pattern<B>, Own, T::Repr, F::Value>;
}

/// The function `F` of the library on inputs of type `T`. Its value has the axes `A`.
pub struct Math<F, T, I, A>(I, PhantomData<(F, T, A)>);

#[inline(always)]
pub fn math<F, T: Promote, A, K, I>(_: Type<T, A, K>, _: F, inputs: I) -> Math<F, T::Repr, I, A> {
    Math(inputs, PhantomData)
}

/// The axes to reduce: a bit for each that is counted from the start, and for each that is counted from the end. With
/// `KEEP` they stay, with extent 1.
#[derive(Clone, Copy)]
pub struct Over<const START: u8, const END: u8, const KEEP: bool>;

impl<const START: u8, const END: u8, const KEEP: bool> Over<START, END, KEEP> {
    /// The result, from totals that have all the axes.
    #[inline(always)]
    fn result<'s, R: Rank, To: Rank>(totals: &Value<'s, R>) -> Value<'s, To> {
        totals.routed_with_names(
            const { &Route::removal(if KEEP { 0 } else { slots_of(START, END, R::SLOTS).0 }, R::SLOTS) },
        )
    }
}

/// A region, folded with `O`.
pub struct Reduce<'a, F, I, A, O, const START: u8, const END: u8, const KEEP: bool>(
    Region<'a, F, I, A>,
    Finish,
    PhantomData<O>,
);

#[inline(always)]
pub fn reduce<F, I, A, O, const START: u8, const END: u8, const KEEP: bool>(
    region: Region<'_, F, I, A>,
    _: O,
    how: Finish,
    _: Over<START, END, KEEP>,
) -> Reduce<'_, F, I, A, O, START, END, KEEP> {
    Reduce(region, how, PhantomData)
}

/// The variance or the standard deviation of `X`, whose type is `T`.
pub struct Spread<'a, T, X, const START: u8, const END: u8, const KEEP: bool> {
    x: X,
    ddof: Arg<'a>,
    takes_root: bool,
    element: PhantomData<T>,
}

#[inline(always)]
pub fn spread<'a, H, T: Promote, A, K, const START: u8, const END: u8, const KEEP: bool>(
    x: &'a Held<H, T, A, K>,
    ddof: Arg<'a>,
    takes_root: bool,
    _: Over<START, END, KEEP>,
) -> Spread<'a, T::Repr, &'a Held<H, T, A, K>, START, END, KEEP> {
    Spread { x, ddof, takes_root, element: PhantomData }
}

/// The position of the least or the `GREATEST` element of `X`, whose type is `T`.
pub struct Search<T, X, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool>(
    X,
    PhantomData<T>,
);

#[inline(always)]
pub fn search<const GREATEST: bool, H, T: Promote, A, K, const START: u8, const END: u8, const KEEP: bool>(
    x: &Held<H, T, A, K>,
    _: Over<START, END, KEEP>,
) -> Search<T::Repr, &Held<H, T, A, K>, GREATEST, START, END, KEEP> {
    Search(x, PhantomData)
}

/// `prod` of `X`, whose type is `T`.
pub struct Multiplied<T, X, const START: u8, const END: u8, const KEEP: bool>(X, PhantomData<T>);

#[inline(always)]
pub fn multiplied<H, T: Promote, A, K, const START: u8, const END: u8, const KEEP: bool>(
    x: &Held<H, T, A, K>,
    _: Over<START, END, KEEP>,
) -> Multiplied<T::Repr, &Held<H, T, A, K>, START, END, KEEP> {
    Multiplied(x, PhantomData)
}

/// A quantile of `X`, and which.
pub struct Quantile<'a, X, const START: u8, const END: u8, const KEEP: bool>(X, Arg<'a>);

#[inline(always)]
pub fn quantile<'a, X, const START: u8, const END: u8, const KEEP: bool>(
    x: X,
    share: Arg<'a>,
    _: Over<START, END, KEEP>,
) -> Quantile<'a, X, START, END, KEEP> {
    Quantile(x, share)
}

/// `einsum` of operands of type `T`.
pub struct Einsum<'a, T, const N: usize>(Subscripts, &'a [Arg<'a>; N], PhantomData<T>);

/// It is a view of its operand if it only permutes that.
impl<T, const N: usize> Expected for Einsum<'_, T, N> {
    type Pattern<A: Axes> = OfTarget<A>;
}

#[inline(always)]
pub fn einsum<'a, T: Promote, A, K, const N: usize>(
    _: Type<T, A, K>,
    subscripts: Subscripts,
    operands: &'a [Arg<'a>; N],
) -> Einsum<'a, T::Repr, N> {
    Einsum(subscripts, operands, PhantomData)
}

/// The softmax of `X`, whose type is `T`.
pub struct Softmax<T, X, const START: u8, const END: u8>(X, PhantomData<T>);

#[inline(always)]
pub fn softmax<H, T: Promote, A, K, const START: u8, const END: u8>(
    x: &Held<H, T, A, K>,
    _: Over<START, END, true>,
) -> Softmax<T::Repr, &Held<H, T, A, K>, START, END> {
    Softmax(x, PhantomData)
}

/// The two sides of `@`, whose values have the axes `A` and `B`.
pub struct Sides<F, G, A, B>(Factors<F, G>, PhantomData<(A, B)>);

#[inline(always)]
pub fn sides<F, G, T, A, B, K, L>(left: Expr<F, T, A, K>, right: Expr<G, T, B, L>) -> Sides<F, G, A, B> {
    Sides(Apply { function: Prod, arguments: (left.0, right.0) }, PhantomData)
}

/// The matrix product of two formulas on the inputs `I`.
pub struct Product<'a, F, G, I, A, B>(&'a Sides<F, G, A, B>, I, &'static [Outline; 2]);

#[inline(always)]
pub fn product<'a, F, G, I: Inputs, A, B>(
    sides: &'a Sides<F, G, A, B>,
    inputs: I,
    outlines: &'static [Outline; 2],
) -> Product<'a, F, G, I, A, B> {
    Product(sides, inputs, outlines)
}

/// The parts of `stack`, as a tuple of formulas.
pub trait Stacked {
    type Parts;

    fn parts(self) -> Self::Parts;
}

macro_rules! stacked {
    ($($($F:ident $A:ident $K:ident $k:tt),*;)*) => {$(
        impl<T, $($F, $A, $K),*> Stacked for ($(Expr<$F, T, $A, $K>,)*) {
            type Parts = Parts<($($F,)*), ($($A,)*)>;

            #[inline(always)]
            fn parts(self) -> Self::Parts {
                Parts(Apply { function: ByLane, arguments: ($(self.$k.0,)*) }, PhantomData)
            }
        }
    )*};
}

stacked! {
    F A K 0, G B L 1;
    F A K 0, G B L 1, H C M 2;
    F A K 0, G B L 1, H C M 2, J D N 3;
}

#[inline(always)]
pub fn parts<X: Stacked>(formulas: X) -> X::Parts {
    formulas.parts()
}

/// A few formulas on the inputs `I`, stacked along `AXIS`. The result has the axes `A`.
pub struct Lanes<'a, P, I, A, const AXIS: i32>(&'a P, I, &'static [Outline], PhantomData<A>);

#[inline(always)]
pub fn lanes<'a, const AXIS: i32, P, I: Inputs, T, A, K>(
    _: Type<T, A, K>,
    parts: &'a P,
    inputs: I,
    outlines: &'static [Outline],
) -> Lanes<'a, P, I, A, AXIS> {
    Lanes(parts, inputs, outlines, PhantomData)
}
