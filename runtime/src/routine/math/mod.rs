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
mod erf;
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
use crate::simd::lanes::{LaneFunction, Lanes, Real, Register, map};

/// Declares an enum of functions from rows of `Variant => definition, registers per step;`.
///
/// Only the most used functions are worth the build time of four registers.
macro_rules! functions {
    (
        $(#[$doc:meta])*
        $name:ident<$arity:literal> $args:tt { $($variant:ident => $definition:path, $step:literal;)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $(#[doc = concat!("Computed by `", stringify!($definition), "`.")] $variant,)*
        }

        impl $name {
            #[cfg(test)]
            const ALL: &[Self] = &[$(Self::$variant),*];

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
    ($name:ident<$arity:literal> ($($arg:ident),+) => $definition:path, $step:literal) => {
        struct $name;

        impl LaneFunction<$arity> for $name {
            const INTERLEAVED: usize = $step;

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
        Rsqrt => roots::rsqrt, 2;
        Cbrt => roots::cbrt, 2;
        Exp => exp::exp, 4;
        Exp2 => exp::exp2, 2;
        Expm1 => exp::expm1, 2;
        Log => log::log, 4;
        Log2 => log::log2, 2;
        Log10 => log::log10, 2;
        Log1p => log::log1p, 2;
        Sin => trig::sin, 4;
        Cos => trig::cos, 4;
        Tan => trig::tan, 2;
        Asin => inverse_trig::asin, 2;
        Acos => inverse_trig::acos, 2;
        Atan => inverse_trig::atan, 2;
        Sinh => hyperbolic::sinh, 2;
        Cosh => hyperbolic::cosh, 2;
        Tanh => hyperbolic::tanh, 4;
        Asinh => hyperbolic::asinh, 2;
        Acosh => hyperbolic::acosh, 2;
        Atanh => hyperbolic::atanh, 2;
        Erf => erf::erf, 4;
        Sigmoid => exp::sigmoid, 4;
    }
}

functions! {
    /// A function of two floats: `a` to the power `b`, or the angle of the point with y = `a` and x = `b`.
    Binary<2>(a, b) {
        Pow => pow::pow, 4;
        Atan2 => inverse_trig::atan2, 2;
    }
}

impl Unary {
    /// Fills `out` with the function of `x`. Panics if the lengths differ.
    #[inline(never)]
    pub fn apply_f32(self, tier: Tier, x: &[f32], out: &mut [MaybeUninit<f32>]) {
        self.apply(tier, [x], out);
    }

    /// Fills `out` with the function of `x`. Panics if the lengths differ.
    #[inline(never)]
    pub fn apply_f64(self, tier: Tier, x: &[f64], out: &mut [MaybeUninit<f64>]) {
        self.apply(tier, [x], out);
    }
}

impl Binary {
    /// Fills `out` with the function of `a` and `b`. Panics if the lengths differ.
    #[inline(never)]
    pub fn apply_f32(self, tier: Tier, a: &[f32], b: &[f32], out: &mut [MaybeUninit<f32>]) {
        self.apply(tier, [a, b], out);
    }

    /// Fills `out` with the function of `a` and `b`. Panics if the lengths differ.
    #[inline(never)]
    pub fn apply_f64(self, tier: Tier, a: &[f64], b: &[f64], out: &mut [MaybeUninit<f64>]) {
        self.apply(tier, [a, b], out);
    }
}
