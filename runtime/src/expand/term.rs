//! Builds a formula, one operation at a time: promotion, conversion of constants, and broadcasting.

use std::marker::PhantomData;

use crate::element::default_float::{Floats, Origin, Settled, Shown, Under, Valued, Worked};
use crate::element::{
    self, AnyElement, Constancy, Constant, DefaultFloat, FitIn, FloatConstant, FloatLit, IntConstant,
    Integer, Listed, Literals, Number, Primitive, Promote, Typed,
};
use crate::nest::Formula;
use crate::nest::formula::{Apply, Cast, Current, EXPLICIT, Leaf, ListLeaf, PROMOTED, SATURATING, Splat};
use crate::nest::operator::{Choose, Closure, Condition, Operator};
use crate::run::Context;
use crate::shape::ToShape;
use crate::typing::kind::{Kind, Single};
use crate::typing::rule::{Accepts, Assignable, Broadcasts, Computes, Names, Receives, Same, Suits};
use crate::typing::value::{self, Read, Type};

/// The formula `N`, whose value has the type `Type<T, A, K>`.
pub struct Expr<N, T, A, K>(pub(super) N, PhantomData<Type<T, A, K>>);

#[inline(always)]
pub(super) fn expr<N, T, A, K>(node: N) -> Expr<N, T, A, K> {
    Expr(node, PhantomData)
}

impl<N, T, A, K> Expr<N, T, A, K> {
    #[inline(always)]
    pub fn ty(&self) -> Type<T, A, K> {
        value::any()
    }
}

/// How the values of one nature enter a loop.
pub trait Nature: Constancy {
    /// The formula that reads the input with this number.
    type Shared<V: Primitive, const INPUT: usize>: Formula;
    /// The formula that reads the target, in an assignment to the whole of it.
    type Overwritten<V: Primitive>: Formula;
    /// A formula converted to `V`.
    type Converted<F: Formula, V: Primitive>: Formula<Value = V>;
    /// `T` if this is the nature of a constant, else its settled type.
    type Keeping<T: Promote, D: Valued>: Promote;

    fn share<V: Primitive, const INPUT: usize>(constant: Option<Number>) -> Self::Shared<V, INPUT>;
    fn overwritten<V: Primitive>(constant: Option<Number>) -> Self::Overwritten<V>;
    fn convert<F: Formula, V: Primitive>(
        formula: F,
        cx: &Context,
        text: &'static str,
    ) -> Self::Converted<F, V>;
}

macro_rules! tensors {
    ($($nature:ident: $converted:ty = |$formula:pat_param| $conversion:expr;)*) => {$(
        impl Nature for $nature {
            type Shared<V: Primitive, const INPUT: usize> = Leaf<V, INPUT>;
            type Overwritten<V: Primitive> = Current<V, true>;
            type Converted<F: Formula, V: Primitive> = $converted;
            type Keeping<T: Promote, D: Valued> = Settled<T, D>;

            #[inline(always)]
            fn share<V: Primitive, const INPUT: usize>(_: Option<Number>) -> Leaf<V, INPUT> {
                Leaf(PhantomData)
            }

            #[inline(always)]
            fn overwritten<V: Primitive>(_: Option<Number>) -> Current<V, true> {
                Current::new()
            }

            #[inline(always)]
            fn convert<F: Formula, V: Primitive>($formula: F, _: &Context, _: &'static str) -> $converted {
                $conversion
            }
        }
    )*};
}

tensors! {
    Typed: Cast<F, V, PROMOTED> = |formula| Cast(formula, PhantomData);
    Listed: ListLeaf<F, V, ()> = |_| ListLeaf(PhantomData);
}

impl Nature for Constant {
    type Shared<V: Primitive, const INPUT: usize> = Splat<V, ()>;
    type Overwritten<V: Primitive> = Splat<V, ()>;
    type Converted<F: Formula, V: Primitive> = Splat<V, F::Literals>;
    type Keeping<T: Promote, D: Valued> = T;

    #[inline(always)]
    fn share<V: Primitive, const INPUT: usize>(constant: Option<Number>) -> Splat<V, ()> {
        Self::overwritten(constant)
    }

    #[inline(always)]
    fn overwritten<V: Primitive>(constant: Option<Number>) -> Splat<V, ()> {
        Splat(constant.expect("a constant has a value").cast(), PhantomData)
    }

    /// The formula is one operation on constants, and is computed now.
    #[inline(always)]
    fn convert<F: Formula, V: Primitive>(
        formula: F,
        cx: &Context,
        text: &'static str,
    ) -> Self::Converted<F, V> {
        let Some(value) = formula.uniform() else { panic!("a constant reads no tensor") };
        Splat(fitted(cx, text, value), PhantomData)
    }
}

/// Converts a constant. If it does not fit, the context keeps the error.
#[inline]
pub(super) fn fitted<From: Primitive, To: Primitive>(cx: &Context, text: &'static str, value: From) -> To {
    Number::of(value).convert().unwrap_or_else(|error| {
        cx.fail(error.during(text));
        To::of_i64(1)
    })
}

/// An [`Expr`], seen through one type parameter.
pub trait Term {
    type Type: Promote<Nature: Nature>;
    type Axes;
    /// Its axes as the user writes them.
    type Shape;
    type Kind: Kind;
    type Literals;
    /// Its formula, converted to `V`.
    type As<V: Primitive>: Formula<Value = V>;

    fn convert<V: Primitive>(self, cx: &Context, text: &'static str) -> Self::As<V>;
}

impl<N: Formula, T: Promote<Nature: Nature>, A: ToShape, K: Kind> Term for Expr<N, T, A, K> {
    type Type = T;
    type Axes = A;
    type Shape = A::Shape;
    type Kind = K;
    type Literals = N::Literals;
    type As<V: Primitive> = <T::Nature as Nature>::Converted<N, V>;

    #[inline(always)]
    fn convert<V: Primitive>(self, cx: &Context, text: &'static str) -> Self::As<V> {
        T::Nature::convert(self.0, cx, text)
    }
}

type With<X, Y> = element::With<<X as Term>::Type, <Y as Term>::Type>;
type JoinedKind<X, Y> = <<X as Term>::Kind as Kind>::Join<<Y as Term>::Kind>;
/// The formula of a term at its full width, from which a cast to `T` starts.
type Full<X, T> =
    <X as Term>::As<<Worked<<X as Term>::Type, DefaultFloat<<T as Promote>::FloatWidth>> as Promote>::Repr>;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn literal<L: Literals>() -> Expr<Splat<i128, L>, IntConstant, (), Single> {
    expr(Splat(0, PhantomData))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn float<const BITS: u64>() -> Expr<Splat<f64, FloatLit<BITS>>, FloatConstant, (), Single> {
    expr(Splat(f64::from_bits(BITS), PhantomData))
}

/// A literal with a suffix, or a `bool`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn typed<T: AnyElement>(value: T) -> Expr<Splat<T, ()>, T, (), Single> {
    expr(Splat(value, PhantomData))
}

/// A list, with its extreme literals to be checked against the type that it takes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ranged<Claims, N: Formula, T, A, K>(
    _: Expr<N, T, A, K>,
) -> Expr<ListLeaf<N, N::Value, Claims>, T, A, K> {
    expr(ListLeaf(PhantomData))
}

/// If the value of an operation is a default float, it is a `D`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unary<O, X, W, V, D: Promote>(
    cx: &Context,
    text: &'static str,
    function: O,
    x: X,
    _: Floats<D>,
) -> Expr<Apply<O, (X::As<V>,)>, O::Out<W>, X::Axes, X::Kind>
where
    X: Term<Literals: FitIn<V>>,
    O: Operator<Work<Read<X::Type>, D> = W> + Accepts<(V,)>,
    W: Promote<Repr = V>,
    V: Primitive,
{
    expr(Apply { function, arguments: (x.convert(cx, text),) })
}

/// As [`unary`]. It also infers the width of the arguments that are default floats.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn binary<O, X, Y, W, V, A, D: Promote, Work: Computes<W>>(
    cx: &Context,
    text: &'static str,
    function: O,
    x: X,
    y: Y,
    _: (Floats<D>, Under<W>),
) -> Expr<Apply<O, (X::As<V>, Y::As<V>)>, O::Out<W>, A, JoinedKind<X, Y>>
where
    X: Term<Literals: FitIn<V>>,
    Y: Term<Literals: FitIn<V>>,
    Y::Shape: Broadcasts<X::Shape, X::Axes, Y::Axes, A>,
    O: Operator<Work<With<X, Y>, D> = Work> + Accepts<(V, V)>,
    W: Promote<Repr = V>,
    V: Primitive,
{
    expr(Apply { function, arguments: (x.convert(cx, text), y.convert(cx, text)) })
}

/// The formula of `X`, as it is compared with `Y`.
type Side<X, Y, V> = <X as Term>::As<<<X as Term>::Type as Promote>::Compared<<Y as Term>::Type, V>>;

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn compare<O, X: Term, Y: Term, W, V: Primitive, A, D: Promote>(
    cx: &Context,
    text: &'static str,
    function: O,
    x: X,
    y: Y,
    _: Floats<D>,
) -> Expr<Apply<O, (Side<X, Y, V>, Side<Y, X, V>)>, bool, A, JoinedKind<X, Y>>
where
    Y::Shape: Broadcasts<X::Shape, X::Axes, Y::Axes, A>,
    With<X, Y>: Promote<Provenance: Origin<Worked<D> = W>>,
    W: Promote<Repr = V>,
{
    expr(Apply { function, arguments: (x.convert(cx, text), y.convert(cx, text)) })
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ternary<O, X, Y, Z, W, V, Two: ToShape, A, D: Promote, Work: Computes<W>>(
    cx: &Context,
    text: &'static str,
    function: O,
    x: X,
    y: Y,
    z: Z,
    _: (Floats<D>, Under<W>),
) -> Expr<Apply<O, (X::As<V>, Y::As<V>, Z::As<V>)>, O::Out<W>, A, <JoinedKind<X, Y> as Kind>::Join<Z::Kind>>
where
    X: Term<Literals: FitIn<V>>,
    Y: Term<Literals: FitIn<V>>,
    Z: Term<Literals: FitIn<V>>,
    Y::Shape: Broadcasts<X::Shape, X::Axes, Y::Axes, Two>,
    Z::Shape: Broadcasts<Two::Shape, Two, Z::Axes, A>,
    O: Operator<Work<element::With<With<X, Y>, Z::Type>, D> = Work> + Accepts<(V, V, V)>,
    W: Promote<Repr = V>,
    V: Primitive,
{
    expr(Apply { function, arguments: (x.convert(cx, text), y.convert(cx, text), z.convert(cx, text)) })
}

/// `where`. Its condition is never a constant, so neither is its result.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn choose<C, X, Y, W, V, Two: ToShape, A, D: Valued>(
    cx: &Context,
    text: &'static str,
    condition: C,
    x: X,
    y: Y,
    _: Floats<D>,
) -> Expr<Apply<Choose, (C::As<bool>, X::As<V>, Y::As<V>)>, W, A, <JoinedKind<C, X> as Kind>::Join<Y::Kind>>
where
    C: Term<Type: Promote<Settled: Condition>>,
    X: Term<Literals: FitIn<V>>,
    Y: Term<Literals: FitIn<V>>,
    X::Shape: Broadcasts<C::Shape, C::Axes, X::Axes, Two>,
    Y::Shape: Broadcasts<Two::Shape, Two, Y::Axes, A>,
    With<X, Y>: Promote<Provenance: Origin<Settled<D> = W>>,
    W: Promote<Repr = V>,
    V: Primitive,
{
    expr(Apply {
        function: Choose,
        arguments: (condition.convert(cx, text), x.convert(cx, text), y.convert(cx, text)),
    })
}

/// A shift has the type of its left side, which stays a constant only beside another.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn shift<O, X, Y, W, V, A>(
    cx: &Context,
    text: &'static str,
    function: O,
    x: X,
    count: Y,
) -> Expr<Apply<O, (X::As<V>, Cast<Full<Y, f32>, V, EXPLICIT>)>, W, A, JoinedKind<X, Y>>
where
    X: Term<Literals: FitIn<V>>,
    Y: Term<Type: Promote<Settled: Integer, Nature: Nature<Keeping<Read<X::Type>, f32> = W>>>,
    Y::Shape: Broadcasts<X::Shape, X::Axes, Y::Axes, A>,
    O: Accepts<(V, V)>,
    W: Promote<Repr = V>,
    V: Primitive,
{
    expr(Apply { function, arguments: (x.convert(cx, text), Cast(count.convert(cx, text), PhantomData)) })
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn cast<Named: Names<T>, T: AnyElement, X: Term>(
    cx: &Context,
    text: &'static str,
    x: X,
    _: Under<T>,
) -> Expr<Cast<Full<X, T>, T, EXPLICIT>, T, X::Axes, X::Kind> {
    expr(Cast(x.convert(cx, text), PhantomData))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn saturate<Named: Names<T>, T: Integer, X: Term>(
    cx: &Context,
    text: &'static str,
    x: X,
) -> Expr<Cast<Full<X, f32>, T, SATURATING>, T, X::Axes, X::Kind> {
    expr(Cast(x.convert(cx, text), PhantomData))
}

/// Converts the right side of an assignment to a selection of the given type in a target of kind `Target`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn assigned<T: AnyElement, A: ToShape, K, X, Filled>(
    cx: &Context,
    text: &'static str,
    _: Type<T, A, K>,
    x: X,
    _: Under<T>,
) -> Expr<X::As<T>, T, A, K>
where
    X: Term<Literals: FitIn<T>, Kind: Suits<K>>,
    <X::Type as Promote>::Settled: Assignable<T, X::Type>,
    A::Shape: Receives<X::Shape, X::Axes, A, Filled>,
{
    expr(x.convert(cx, text))
}

/// As [`assigned`], for `<<=` and `>>=`, whose count may be any integer.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn shift_count<T: AnyElement, A: ToShape, K, X, Filled>(
    cx: &Context,
    text: &'static str,
    _: Type<T, A, K>,
    x: X,
    _: Under<T>,
) -> Expr<Cast<Full<X, f32>, T, EXPLICIT>, T, A, K>
where
    X: Term<Type: Promote<Settled: Integer>, Kind: Suits<K>>,
    A::Shape: Receives<X::Shape, X::Axes, A, Filled>,
{
    expr(Cast(x.convert(cx, text), PhantomData))
}

/// The type that a `map` closure is given.
type Given<X, D> = Shown<Read<<X as Term>::Type>, D>;
/// The operator for the closure `F`. It is unknown if `Out` is, which it is for a closure that does not fit.
type Checked<F, Out> = <<Out as Promote>::Nature as Same<Closure<F>>>::Out;

/// The closure comes last, so that its parameters are inferred from the arguments. `Type` gives the axes and
/// the kind, which the macro has combined.
macro_rules! maps {
    ($($name:ident: $($X:ident $x:ident)*;)*) => {$(
        #[inline(always)]
        pub fn $name<$($X: Term<Literals: FitIn<Given<$X, D>>>,)* F, Out: AnyElement, T, A, K, D: Valued>(
            cx: &Context,
            text: &'static str,
            _: (Type<T, A, K>, Floats<D>),
            ($($x,)*): ($($X,)*),
            function: F,
        ) -> Expr<Apply<Checked<F, Out>, ($($X::As<Given<$X, D>>,)*)>, Out, A, K>
        where
            F: Fn($(Given<$X, D>),*) -> Out + Sync,
        {
            expr(Apply { function: Closure(function), arguments: ($($x.convert(cx, text),)*) })
        }
    )*};
}

maps! {
    map1: X x;
    map2: X x Y y;
    map3: X x Y y Z z;
    map4: X x Y y Z z U u;
}
