//! The operations that compile a nest: a finished formula on its inputs, reductions of one, and products of two.

use std::marker::PhantomData;

use super::held::Held;
use super::source::{Arg, Expected, Input, Inputs, Source, integer, natural_pattern};
use super::stage::Operation;
use super::term::{Expr, Nature, Term, expr};
use crate::element::{FitIn, Number, Primitive, Promote};
use crate::error::Result;
use crate::nest::fold::{DIFFERENCE, Fold, Greatest, Pair, Prod, QUOTIENT, SQUARED_DIFFERENCE, Sum};
use crate::nest::formula::{Apply, Leaf, constant};
use crate::nest::route::Route;
use crate::nest::{Dense, Formula, Pattern, Patterned};
use crate::routine::math::{Function, Unary};
use crate::run::outline::Outline;
use crate::run::product::{self, Factors};
use crate::run::reduce::{self, Finish, Reducing, fold, slots_of};
use crate::run::{Context, Cx, Value, map};
use crate::shape::axes::Axes;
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
    X: Term<Type: Promote<Nature: Nature<Keeping<X::Type> = T>>, Literals: FitIn<T::Repr>>,
>(
    cx: &Context,
    text: &'static str,
    x: X,
) -> Expr<X::As<T::Repr>, T, X::Axes, X::Kind> {
    hold_as(cx, text, value::any::<T, (), ()>(), x)
}

/// Implements `Clone` and `Copy` for operations, which hold only references and markers.
macro_rules! copy {
    ($([$($generics:tt)*] $t:ty;)*) => {$(
        impl<$($generics)*> Clone for $t {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<$($generics)*> Copy for $t {}
    )*};
}

copy! {
    [F, I: Copy, A, const N: usize] Region<'_, F, I, A, N>;
    [F, I: Copy, A] Alias<'_, F, I, A>;
    [T, I: Copy, A, const N: usize] Math<T, I, A, N>;
    [R: Copy, O, const START: u8, const END: u8, const KEEP: bool] Reduce<R, O, START, END, KEEP>;
    [T, X: Copy, const START: u8, const END: u8, const KEEP: bool] Spread<'_, T, X, START, END, KEEP>;
    [T, X: Copy, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool] Search<T, X, GREATEST, START, END, KEEP>;
    [T, X: Copy, const START: u8, const END: u8] Softmax<T, X, START, END>;
    [F, G, I: Copy, A, B, const N: usize] Product<'_, F, G, I, A, B, N>;
}

natural_pattern!(
    [F, I, A, const N: usize] Region<'_, F, I, A, N>;
    [T, I, A, const N: usize] Math<T, I, A, N>;
    [R, O, const START: u8, const END: u8, const KEEP: bool] Reduce<R, O, START, END, KEEP>;
    [T, X, const START: u8, const END: u8, const KEEP: bool] Spread<'_, T, X, START, END, KEEP>;
    [T, X, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool] Search<T, X, GREATEST, START, END, KEEP>;
    [T, X, const START: u8, const END: u8] Softmax<T, X, START, END>;
    [F, G, I, A, B, const N: usize] Product<'_, F, G, I, A, B, N>
);

/// The formula `F` on the inputs `I`. Its value has the axes `A`.
pub struct Region<'a, F, I, A, const N: usize> {
    pub(super) formula: &'a F,
    pub(super) inputs: I,
    pub(super) outline: &'static Outline,
    axes: PhantomData<A>,
}

#[inline(always)]
pub fn region<'a, F, T, A, K, I: Inputs<N>, const N: usize>(
    formula: &'a Expr<F, T, A, K>,
    inputs: I,
    outline: &'static Outline,
) -> Region<'a, F, I, A, N> {
    Region { formula: &formula.0, inputs, outline, axes: PhantomData }
}

impl<F: Formula, I: Inputs<N>, A: Axes, const N: usize> Operation for Region<'_, F, I, A, N> {
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        map::value::<F, I::Patterns, Dense<A>, N>(
            cx,
            self.formula,
            self.inputs.values(cx, const { &F::SUMMARY }),
            self.outline,
        )
    }

    #[inline(always)]
    fn constant(self) -> Option<Number> {
        constant(self.formula)
    }
}

/// A region that only converts its one input. Where that needs no conversion, it keeps the input's strides.
pub struct Alias<'a, F, I, A>(Region<'a, F, (I,), A, 1>);

#[inline(always)]
pub fn alias<F, I, A>(region: Region<'_, F, (I,), A, 1>) -> Alias<'_, F, I, A> {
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

impl<F: Formula, I: Input, A: Axes> Operation for Alias<'_, F, I, A>
where
    Self: Expected,
{
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, text: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        self.0.run(cx, text)
    }

    #[inline(always)]
    fn constant(self) -> Option<Number> {
        self.0.constant()
    }
}

/// A function of the library on inputs of type `T`. Its value has the axes `A`.
pub struct Math<T, I, A, const N: usize>(Function, [I; N], PhantomData<(T, A)>);

#[inline(always)]
pub fn math<'a, T: Promote, A, K, const N: usize>(
    _: Type<T, A, K>,
    function: Function,
    inputs: [Arg<'a>; N],
) -> Math<T::Repr, Arg<'a>, A, N> {
    Math(function, inputs, PhantomData)
}

impl<T: Primitive, A: Axes, const N: usize> Operation for Math<T, Arg<'_>, A, N> {
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        assert!(const { size_of::<T>() == T::DTYPE.size() }, "only a constant is wider than its tag");
        Ok(apply::<T, A, N>(cx, self.0, &self.1)?.computed())
    }

    #[inline(always)]
    fn constant(self) -> Option<Number> {
        Some(self.0.on_constants(self.1[0].constant()?, self.1[N - 1].constant()?))
    }
}

/// One copy serves every function of this type and shape.
#[inline(never)]
fn apply<'s, T: Primitive, A: Axes, const N: usize>(
    cx: Cx<'s>,
    function: Function,
    inputs: &[Arg<'s>; N],
) -> Result<Value<'s>> {
    map::math::<T, Dense<A>, N>(cx, function, std::array::from_fn(|k| inputs[k].value(cx)))
}

/// The axes to reduce: a bit for each that is counted from the start, and for each that is counted from the end. With
/// `KEEP` they stay, with extent 1.
#[derive(Clone, Copy)]
pub struct Over<const START: u8, const END: u8, const KEEP: bool>;

impl<const START: u8, const END: u8, const KEEP: bool> Over<START, END, KEEP> {
    /// The result, from totals that have all the axes of the pattern `P`.
    #[inline(always)]
    fn result<P: Patterned>(totals: Value<'_>) -> Result<Value<'_>> {
        if KEEP {
            return Ok(totals);
        }
        totals.has_rank(const { P::PATTERN.rank })?;
        Ok(totals.routed_with_names(
            const { &Route::removal(slots_of(START, END, P::PATTERN.rank).0, P::PATTERN.rank) },
        ))
    }
}

/// The region `R`, folded with `O`.
pub struct Reduce<R, O, const START: u8, const END: u8, const KEEP: bool>(R, Finish, PhantomData<O>);

#[inline(always)]
pub fn reduce<R, O, const START: u8, const END: u8, const KEEP: bool>(
    region: R,
    _: O,
    how: Finish,
    _: Over<START, END, KEEP>,
) -> Reduce<R, O, START, END, KEEP> {
    Reduce(region, how, PhantomData)
}

impl<
    F: Formula,
    I: Inputs<N>,
    A: Axes,
    O: Fold,
    const N: usize,
    const START: u8,
    const END: u8,
    const KEEP: bool,
> Operation for Reduce<Region<'_, F, I, A, N>, O, START, END, KEEP>
{
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        let Region { formula, inputs, outline, .. } = self.0;
        let inputs = inputs.values(cx, const { &F::SUMMARY });
        let totals = fold::<F, Reducing<F, I::Patterns, Dense<A>, START, END>, O, N>(
            cx, formula, inputs, outline, self.1,
        )?;
        Over::<START, END, KEEP>::result::<Dense<A>>(totals)
    }
}

/// A value of type `T`, and one of the functions of it and a total of its row.
type Own<T> = Leaf<T, 0>;
type Beside<T, const WHICH: u8> = Apply<Pair<WHICH>, (Leaf<T, 0>, Leaf<T, 1>)>;

/// The formulas of the library's own compositions, which hold nothing.
struct Formulas<T, const WHICH: u8>(T);

impl<T: Primitive, const WHICH: u8> Formulas<T, WHICH> {
    const OWN: &'static Own<T> = &Leaf(PhantomData);
    const BESIDE: &'static Beside<T, WHICH> =
        &Apply { function: Pair, arguments: (Leaf(PhantomData), Leaf(PhantomData)) };
}

/// The totals of a reduction of the pattern `P`, with its axes kept.
pub struct Collapsed<P, const START: u8, const END: u8>(PhantomData<P>);

impl<P: Patterned, const START: u8, const END: u8> Patterned for Collapsed<P, START, END> {
    const PATTERN: &'static Pattern = &P::PATTERN.collapsed(slots_of(START, END, P::PATTERN.rank));
}

/// Dense elements with the extents of the pattern `P`.
type Packed<P> = Collapsed<P, 0, 0>;

/// Folds a value with the pattern `P`.
#[inline(always)]
fn totals<'s, T: Primitive, P: Patterned + 's, O: Fold, const START: u8, const END: u8>(
    cx: Cx<'s>,
    x: Value<'s>,
    how: Finish,
) -> Result<Value<'s>> {
    fold::<_, Reducing<Own<T>, (P,), Packed<P>, START, END>, O, 1>(
        cx,
        Formulas::<T, 0>::OWN,
        [x],
        Outline::NONE,
        how,
    )
}

/// The variance or the standard deviation of `X`, whose type is `T`.
pub struct Spread<'a, T, X, const START: u8, const END: u8, const KEEP: bool> {
    x: X,
    ddof: &'a dyn Source,
    takes_root: bool,
    element: PhantomData<T>,
}

#[inline(always)]
pub fn spread<'a, H, T: Promote, A, K, const START: u8, const END: u8, const KEEP: bool>(
    x: &'a Held<H, T, A, K>,
    ddof: &'a dyn Source,
    takes_root: bool,
    _: Over<START, END, KEEP>,
) -> Spread<'a, T::Repr, &'a Held<H, T, A, K>, START, END, KEEP> {
    Spread { x, ddof, takes_root, element: PhantomData }
}

impl<T: Primitive, X: Input, const START: u8, const END: u8, const KEEP: bool> Operation
    for Spread<'_, T, X, START, END, KEEP>
{
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        let (x, ddof) = (self.x.input(cx, Some(T::DTYPE)), integer(self.ddof, cx)?);
        let totals =
            variance::<T, X::Pattern, START, END>(cx, x, Finish::Mean { ddof, takes_root: self.takes_root })?;
        Over::<START, END, KEEP>::result::<X::Pattern>(totals.computed())
    }
}

/// In two passes, so that an offset in the data cancels nothing.
#[inline(never)]
fn variance<'s, T: Primitive, P: Patterned + 's, const START: u8, const END: u8>(
    cx: Cx<'s>,
    x: Value<'s>,
    how: Finish,
) -> Result<Value<'s>> {
    let (mean, squares) =
        (totals::<T, P, Sum, START, END>(cx, x, Finish::MEAN)?, Formulas::<T, SQUARED_DIFFERENCE>::BESIDE);
    fold::<
        _,
        Reducing<Beside<T, SQUARED_DIFFERENCE>, (P, Collapsed<P, START, END>), Packed<P>, START, END>,
        Sum,
        2,
    >(cx, squares, [x, mean], Outline::NONE, how)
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

impl<T: Primitive, X: Input, const GREATEST: bool, const START: u8, const END: u8, const KEEP: bool> Operation
    for Search<T, X, GREATEST, START, END, KEEP>
{
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        let (x, reduced) =
            (self.0.input(cx, Some(T::DTYPE)), const { slots_of(START, END, X::Pattern::PATTERN.rank) });
        Over::<START, END, KEEP>::result::<X::Pattern>(reduce::search::<T, GREATEST>(cx, x, reduced)?)
    }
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

impl<T: Primitive, X: Input, const START: u8, const END: u8> Operation for Softmax<T, X, START, END> {
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, _: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        Ok(shares::<T, X::Pattern, START, END>(cx, self.0.input(cx, Some(T::DTYPE)))?.computed())
    }
}

#[inline(never)]
fn shares<'s, T: Primitive, P: Patterned + 's, const START: u8, const END: u8>(
    cx: Cx<'s>,
    x: Value<'s>,
) -> Result<Value<'s>> {
    let (minus, over) = (Formulas::<T, DIFFERENCE>::BESIDE, Formulas::<T, QUOTIENT>::BESIDE);
    let peak = totals::<T, P, Greatest, START, END>(cx, x, Finish::Total(Some(0)))?;
    let shifted =
        map::value::<_, (P, Collapsed<P, START, END>), Packed<P>, 2>(cx, minus, [x, peak], Outline::NONE)?;
    let weights = map::math::<T, Packed<P>, 1>(cx, Function::Unary(Unary::Exp), [shifted])?;
    let total = totals::<T, Packed<P>, Sum, START, END>(cx, weights, Finish::Total(Some(0)))?;
    map::value::<_, (Packed<P>, Collapsed<P, START, END>), Packed<P>, 2>(
        cx,
        over,
        [weights, total],
        Outline::NONE,
    )
}

/// The two sides of `@`, whose values have the axes `A` and `B`.
pub struct Sides<F, G, A, B>(Factors<F, G>, PhantomData<(A, B)>);

#[inline(always)]
pub fn sides<F, G, T, A, B, K, L>(left: Expr<F, T, A, K>, right: Expr<G, T, B, L>) -> Sides<F, G, A, B> {
    Sides(Apply { function: Prod, arguments: (left.0, right.0) }, PhantomData)
}

/// The matrix product of two formulas on the inputs `I`.
pub struct Product<'a, F, G, I, A, B, const N: usize>(&'a Sides<F, G, A, B>, I, &'static [Outline; 2]);

#[inline(always)]
pub fn product<'a, F, G, I: Inputs<N>, A, B, const N: usize>(
    sides: &'a Sides<F, G, A, B>,
    inputs: I,
    outlines: &'static [Outline; 2],
) -> Product<'a, F, G, I, A, B, N> {
    Product(sides, inputs, outlines)
}

impl<F: Formula, G: Formula<Value = F::Value>, I: Inputs<N>, A: Axes, B: Axes, const N: usize> Operation
    for Product<'_, F, G, I, A, B, N>
{
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, text: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        let inputs = self.1.values(cx, const { &Factors::<F, G>::SUMMARY });
        product::product::<F, G, I::Patterns, Dense<A>, Dense<B>, N>(cx, &self.0.0, inputs, self.2, text)
    }
}
