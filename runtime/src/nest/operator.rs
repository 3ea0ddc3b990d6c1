//! The elementwise operators that are fused into loops: for each, its types and its value.

use super::function::{Facts, Function};
use super::true_values::{Comparison, compare, divided, greater, lesser};
use crate::element::default_float::Worked;
use crate::element::{
    Algebra, AnyElement, Arithmetic, Bitwise, Divisible, Integer, Multiply, Ordered, Primitive, Promote, Real,
};

/// The types of an operator.
pub trait Operator: 'static {
    /// What its arguments are converted to, given their promoted type and that of a default float.
    type Work<Promoted: Promote, D: Promote>: Promote;
    type Out<Work: Promote>: Promote;
    /// Whether it is plain `=`, which need not read its target.
    const REPLACES: bool = false;
}

/// `bool`.
#[diagnostic::on_unimplemented(
    message = "expected `bool`, found `{Self}`",
    label = "`bool` is needed here",
    note = "compare first, as in `x != 0`; the bitwise operators are `&` and `|`"
)]
pub trait Condition: Bitwise {}

#[diagnostic::do_not_recommend]
impl Condition for bool {}

/// `P` is the promoted type, and `F` that type if it is a float, else a default float. `Part` is that of its real part.
macro_rules! types {
    (P -> $out:ident) => {
        type Work<Promoted: Promote, D: Promote> = Worked<Promoted, D>;
        types!($out);
    };
    (F -> $out:ident) => {
        type Work<Promoted: Promote, D: Promote> = Worked<Promoted::Real, D>;
        types!($out);
    };
    (bool) => {
        type Out<Work: Promote> = bool;
    };
    (Part) => {
        type Out<Work: Promote> = Work::PartType;
    };
    ($same:ident) => {
        type Out<Work: Promote> = Work;
    };
}

macro_rules! value {
    (bool) => {
        bool
    };
    (Part) => {
        T::OnePart
    };
    ($same:ident) => {
        T
    };
}

macro_rules! argument {
    ($name:ident) => {
        T
    };
}

macro_rules! operators {
    ($facts:ident; $($name:ident $(<$exponent:ident>)?: $bound:ident, $work:ident -> $out:ident $(, $traps:ident($holds:expr))? = |$($arg:ident),*| $body:expr;)*) => {$(
        #[derive(Clone, Copy, Default)]
        pub struct $name $(<const $exponent: i128>)?;

        impl $(<const $exponent: i128>)? Operator for $name $(<$exponent>)? {
            types!($work -> $out);
        }

        impl<T: $bound $(, const $exponent: i128)?> Function<($(argument!($arg),)*)> for $name $(<$exponent>)? {
            type Value = value!($out);
            $(const $traps: bool = $holds;)?

            #[inline(always)]
            #[allow(unused_variables, reason = "most operators need no facts")]
            fn call(&self, ($($arg,)*): ($(argument!($arg),)*), $facts: Facts) -> Self::Value {
                $body
            }
        }
    )*};
}

operators! {
    facts;
    Add: Algebra, P -> P, ADDS(true) = |a, b| a.plus(b);
    Sub: Algebra, P -> P, ADDS(true) = |a, b| a.minus(b);
    Mul: Multiply, P -> P = |a, b| a.times(b);
    Square: Multiply, P -> P = |a| a.times(a);
    Div: Divisible, F -> F = |a, b| a.over(b);
    Idiv: Arithmetic, P -> P, TRAPS(T::TRAPS) = |a, b| divided::<T, false>(a, b, facts).0;
    Rem: Arithmetic, P -> P, TRAPS(T::TRAPS) = |a, b| divided::<T, false>(a, b, facts).1;
    FloorDiv: Arithmetic, P -> P, TRAPS(T::TRAPS) = |a, b| divided::<T, true>(a, b, facts).0;
    FloorMod: Arithmetic, P -> P, TRAPS(T::TRAPS) = |a, b| divided::<T, true>(a, b, facts).1;
    Raise<EXPONENT>: Algebra, P -> P = |a, _b| a.raised(EXPONENT);
    RaiseToHalf: Divisible, F -> F = |a, _b| a.to_the_half();
    Neg: Algebra, P -> P = |a| a.negated();
    Pos: Primitive, P -> P = |a| a;
    Abs: Algebra, P -> Part = |a| a.absolute();
    RealPart: Algebra, P -> Part = |a| a.parts_as()[0];
    ImaginaryPart: Algebra, P -> Part = |a| a.parts_as()[1];
    OnlyReal: Ordered, P -> P = |a| a;
    Min: Arithmetic, P -> P = |a, b| lesser(facts.of(0, a), facts.of(1, b)).0;
    Max: Arithmetic, P -> P = |a, b| greater(facts.of(0, a), facts.of(1, b)).0;
    Clamp: Arithmetic, P -> P = |a, low, high| lesser(greater(facts.of(0, a), facts.of(1, low)), facts.of(2, high)).0;
    BitAnd: Bitwise, P -> P = |a, b| a & b;
    BitOr: Bitwise, P -> P = |a, b| a | b;
    BitXor: Bitwise, P -> P = |a, b| a ^ b;
    Not: Bitwise, P -> P = |a| !a;
    And: Condition, P -> P = |a, b| a & b;
    Or: Condition, P -> P = |a, b| a | b;
    Shl: Integer, P -> P = |a, b| a.shifted_left(b);
    Shr: Integer, P -> P = |a, b| a.shifted_right(b);
    IsNan: Arithmetic, P -> bool = |a| a.is_unordered();
    IsFinite: Arithmetic, P -> bool = |a| !T::DTYPE.is_float() | (a.absolute() < T::of_f32(f32::INFINITY));
    Fabs: Real, F -> F = |a| a.absolute();
    Floor: Real, F -> F = |a| a.rounded_down(facts.native);
    Ceil: Real, F -> F = |a| a.rounded_up(facts.native);
    Trunc: Real, F -> F = |a| a.rounded_inward(facts.native);
    Round: Real, F -> F = |a| a.rounded_half_away(facts.native);
    Sqrt: Divisible, F -> F = |a| a.square_root();
    MulAdd: Real, F -> F = |a, b, c| a.fused(b, c);
    Sign: Arithmetic, P -> P = |a| a.direction();
    Relu: Arithmetic, P -> P = |a| a.greater(T::of_i64(0));
    IsInf: Arithmetic, P -> bool = |a| T::DTYPE.is_float() & (a.absolute() == T::of_f32(f32::INFINITY));
    RoundEven: Real, F -> F = |a| a.rounded_half_even(facts.native);
    Copysign: Real, F -> F = |a, b| a.with_sign_of(b);
    Hypot: Real, F -> F = |a, b| a.hypotenuse(b);
    Lerp: Real, F -> F = |a, b, t| a.plus(b.minus(a).times(t));
    Floated: Real, F -> F = |a| a;
    NanToZero: Ordered, P -> P = |a| a.or_for_nan(T::of_i64(0));
    NanToLeast: Arithmetic, P -> P = |a| if a > T::extreme(false) { a } else { T::extreme(false) };
    NanToGreatest: Arithmetic, P -> P = |a| if a < T::extreme(true) { a } else { T::extreme(true) };
    NanUnless: Arithmetic, P -> P = |a, keeps| if keeps == T::of_i64(0) { T::of_f32(f32::NAN) } else { a };
}

macro_rules! comparisons {
    ($($name:ident: $symbol:tt $($order:ident)?;)*) => {$(
        pub struct $name;

        impl Comparison for $name {
            #[inline(always)]
            fn holds<T: Primitive>(a: T, b: T) -> bool {
                a $(.$order())? $symbol b $(.$order())?
            }
        }

        impl<A: Primitive, B: Primitive> Function<(A, B)> for $name {
            type Value = bool;

            #[inline(always)]
            fn call(&self, (a, b): (A, B), facts: Facts) -> bool {
                $(const { assert!(!A::DTYPE.is_complex(), concat!("complex numbers are not ", stringify!($order))) };)?
                compare::<Self, A, B>(a, b, facts)
            }
        }
    )*};
}

comparisons! {
    Eq: ==;
    Ne: !=;
    Lt: < in_order;
    Le: <= in_order;
    Gt: > in_order;
    Ge: >= in_order;
}

#[cfg(feature = "complex")]
pub use complex::*;

#[cfg(feature = "complex")]
mod complex {
    use num_complex::Complex;

    use super::*;
    use crate::element::{DefaultFloat, Float, With};

    /// `complex(re, im)`. Even of two constants it is no constant.
    pub struct FromParts;

    impl Operator for FromParts {
        type Work<Promoted: Promote, D: Promote> = Worked<With<Promoted, DefaultFloat<f32>>, D>;
        type Out<Work: Promote> = Complex<Work>;
    }

    impl<T: Float> Function<(T, T)> for FromParts {
        type Value = Complex<T>;

        #[inline(always)]
        fn call(&self, (re, im): (T, T), _: Facts) -> Complex<T> {
            Complex { re, im }
        }
    }

    operators! {
        facts;
        Conjugate: Algebra, P -> P = |a| T::of_parts([a.parts_as::<T::OnePart>()[0], a.negated().parts_as()[1]]);
    }
}

/// `=`.
#[derive(Clone, Copy, Default)]
pub struct Replace;

impl Operator for Replace {
    types!(P -> P);
    const REPLACES: bool = true;
}

impl<T: Primitive> Function<(T, T)> for Replace {
    type Value = T;
    #[inline(always)]
    fn call(&self, (_, new): (T, T), _: Facts) -> T {
        new
    }
}

/// `where`.
pub struct Choose;

impl<T: Primitive> Function<(bool, T, T)> for Choose {
    type Value = T;
    #[inline(always)]
    fn call(&self, (condition, a, b): (bool, T, T), _: Facts) -> T {
        match cfg!(debug_assertions) {
            true if condition => a,
            true => b,
            false => std::hint::select_unpredictable(condition, a, b),
        }
    }
}

/// The user's closure in `map`.
pub struct Closure<F>(pub(crate) F);

macro_rules! closures {
    ($([$($T:ident $arg:ident)*])*) => {$(
        impl<F: Fn($($T),*) -> Out + Sync, Out: AnyElement, $($T),*> Function<($($T,)*)> for Closure<F> {
            type Value = Out;
            const OPAQUE: bool = true;
            #[inline(always)]
            fn call(&self, ($($arg,)*): ($($T,)*), _: Facts) -> Out {
                (self.0)($($arg),*)
            }
        }
    )*};
}
closures!([A a] [A a B b] [A a B b C c] [A a B b C c D d]);

/// Gives its first argument in the first lane, its second in the second, and so on.
pub struct ByLane;

macro_rules! by_lane {
    ($([$($lane:literal $name:ident)*] $last:ident;)*) => {$(
        impl<T: Primitive> Function<($(argument!($name),)* T)> for ByLane {
            type Value = T;

            #[inline(always)]
            fn call(&self, ($($name,)* $last): ($(argument!($name),)* T), facts: Facts) -> T {
                match facts.lane {
                    $($lane => $name,)*
                    _ => $last,
                }
            }
        }
    )*};
}

by_lane! {
    [0 a] b;
    [0 a 1 b] c;
    [0 a 1 b 2 c] d;
}
