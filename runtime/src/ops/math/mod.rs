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
mod log;
mod pow;
mod roots;
#[cfg(test)]
mod tests;
mod trig;

use std::mem::MaybeUninit;

use crate::simd::Tier;
use crate::simd::lanes::{LaneFunction, Lanes, Real, Register, map};

/// Declares an enum of functions from rows of `Variant => definition`.
macro_rules! functions {
    ($(#[$doc:meta])* $name:ident<$arity:literal> $args:tt { $($variant:ident => $definition:path,)* }) => {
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
                        lane_function!($variant<$arity> $args => $definition);
                        map::<$variant, T, $arity>(tier, inputs, out);
                    })*
                }
            }
        }
    };
}

/// Gives a generic function a type, by which each tier's loop can instantiate it.
macro_rules! lane_function {
    ($name:ident<$arity:literal> ($($arg:ident),+) => $definition:path) => {
        struct $name;

        impl LaneFunction<$arity> for $name {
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
        Rsqrt => roots::rsqrt,
        Cbrt => roots::cbrt,
        Exp => exp::exp,
        Exp2 => exp::exp2,
        Expm1 => exp::expm1,
        Log => log::log,
        Log2 => log::log2,
        Log10 => log::log10,
        Log1p => log::log1p,
        Sin => trig::sin,
        Cos => trig::cos,
        Tan => trig::tan,
        Asin => inverse_trig::asin,
        Acos => inverse_trig::acos,
        Atan => inverse_trig::atan,
        Sinh => hyperbolic::sinh,
        Cosh => hyperbolic::cosh,
        Tanh => hyperbolic::tanh,
        Asinh => hyperbolic::asinh,
        Acosh => hyperbolic::acosh,
        Atanh => hyperbolic::atanh,
        Erf => erf::erf,
        Sigmoid => exp::sigmoid,
    }
}

functions! {
    /// A function of two floats: `a` to the power `b`, or the angle of the point with y = `a` and x = `b`.
    Binary<2>(a, b) {
        Pow => pow::pow,
        Atan2 => inverse_trig::atan2,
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
