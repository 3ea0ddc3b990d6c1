//! Elementary functions over slices of `f32` and `f64`.
//!
//! Each is one algorithm over [`Lanes`], shared by both types and every tier, and within 4 ULP everywhere
//! with C99's special values; `docs/accuracy.md` has the measured errors. Where a function branches on rare
//! inputs, both sides give the same bits for ordinary lanes, so a result never depends on its neighbours.
//!
//! To add a function, define it and give it a row below. The tests then ask for its reference.

mod angle;
mod arithmetic;
mod coefficients;
#[cfg(feature = "complex")]
mod complex;
mod erf;
mod erfc;
mod exp;
mod hyperbolic;
mod inverse_trig;
mod kernel;
mod log;
mod pow;
mod roots;
#[cfg(test)]
mod tests;
mod trig;

use std::mem::MaybeUninit;

pub use self::kernel::{Function, Math};
use crate::simd::Tier;
use crate::simd::lanes::{LaneFunction, Lanes, Pair, Quad, Real, Register, map};

/// Declares an enum of functions from rows of `Variant => definition, registers per step;`.
///
/// Only the most used functions are worth the build time of four registers.
macro_rules! functions {
    (
        $(#[$doc:meta])*
        $name:ident<$arity:literal> $args:tt { $($variant:ident => $definition:path, $step:ident;)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $(#[doc = concat!("Computed by `", stringify!($definition), "`.")] $variant,)*
        }

        impl $name {
            #[cfg(test)]
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// Fills `out` with the function of `inputs`. Panics if the lengths differ.
            #[inline(always)]
            fn apply<T: Real>(self, tier: Tier, inputs: [&[T]; $arity], out: &mut [MaybeUninit<T>]) {
                match self {
                    $(Self::$variant => {
                        lane_function!($variant<$arity> $args => $definition, $step);
                        map::<$variant, T, $arity>(tier, inputs, out);
                    })*
                }
            }
        }
    };
}

/// Gives a generic function a type, by which each tier's loop can instantiate it.
macro_rules! lane_function {
    ($name:ident<$arity:literal> ($($arg:ident),+) => $definition:path, $step:ident) => {
        struct $name;

        impl LaneFunction<$arity> for $name {
            type Step<R: Register> = $step<R>;

            #[inline(always)]
            fn eval<R: Register>([$($arg),+]: [Lanes<R>; $arity]) -> Lanes<R> {
                $definition($($arg),+)
            }
        }
    };
}

functions! {
    /// A function of one float.
    Unary<1>(x) {
        Rsqrt => roots::rsqrt, Pair;
        Cbrt => roots::cbrt, Pair;
        Exp => exp::exp, Quad;
        Exp2 => exp::exp2, Pair;
        Expm1 => exp::expm1, Pair;
        Log => log::log, Quad;
        Log2 => log::log2, Pair;
        Log10 => log::log10, Pair;
        Log1p => log::log1p, Pair;
        Sin => trig::sin, Quad;
        Cos => trig::cos, Quad;
        Tan => trig::tan, Pair;
        Asin => inverse_trig::asin, Pair;
        Acos => inverse_trig::acos, Pair;
        Atan => inverse_trig::atan, Pair;
        Sinh => hyperbolic::sinh, Pair;
        Cosh => hyperbolic::cosh, Pair;
        Tanh => hyperbolic::tanh, Quad;
        Asinh => hyperbolic::asinh, Pair;
        Acosh => hyperbolic::acosh, Pair;
        Atanh => hyperbolic::atanh, Pair;
        Erf => erf::erf, Quad;
        Erfc => erfc::erfc, Pair;
        Sigmoid => exp::sigmoid, Quad;
    }
}

functions! {
    /// A function of two floats: `a` to the power `b`, or the angle of the point with y = `a` and x = `b`.
    Binary<2>(a, b) {
        Pow => pow::pow, Quad;
        Atan2 => inverse_trig::atan2, Pair;
    }
}
