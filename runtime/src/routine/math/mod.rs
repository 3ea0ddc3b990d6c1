//! Elementary functions over slices of `f32` and `f64`.
//!
//! Each is one algorithm over [`Reals`], shared by both types and every tier, and within 4 ULP everywhere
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

#[cfg(test)]
use std::mem::MaybeUninit;

pub use self::kernel::{Applied, Elementary};
use self::kernel::{Block, Function, Math, floats};
use crate::element::{DType, Primitive};
use crate::routine::chosen;
use crate::simd::lanes::{LaneFunction, Pair, Quad, Reals, Register};
#[cfg(test)]
use crate::simd::{
    Tier,
    lanes::{LaneFloat, map},
};

/// Declares an enum of functions, and a type for each in `$names`, from rows of `Variant => definition, registers per step;`.
///
/// Only the most used functions are worth the build time of four registers. The library compiles those for `f32`, and
/// the rest are [instances](crate::routine::Instance).
macro_rules! functions {
    (
        $(#[$doc:meta])*
        $name:ident<$arity:literal> in $names:ident $args:tt { $($variant:ident => $definition:path, $step:ident;)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name {
            $(#[doc = concat!("Computed by `", stringify!($definition), "`.")] $variant,)*
        }

        /// Each function as a type.
        pub mod $names {
            $(
                #[doc = concat!("`", stringify!($definition), "`.")]
                pub struct $variant;
            )*
        }

        $(named!($name::$variant<$arity> in $names $args => $definition, $step);)*

        impl $name {
            #[cfg(test)]
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// Fills `out` with the function of `inputs`. Panics if the lengths differ.
            #[cfg(test)]
            #[inline(always)]
            fn apply<T: LaneFloat>(self, tier: Tier, inputs: [&[T]; $arity], out: &mut [MaybeUninit<T>]) {
                match self {
                    $(Self::$variant => map::<$names::$variant, T, $arity>(tier, inputs, out),)*
                }
            }
        }
    };
}

/// Gives a generic function its type, by which each tier's loop can instantiate it.
macro_rules! named {
    ($class:ident::$name:ident<$arity:literal> in $names:ident ($($arg:ident),+) => $definition:path, $step:ident) => {
        impl LaneFunction<$arity> for $names::$name {
            type Step<R: Register> = $step<R>;

            #[inline(always)]
            fn eval<R: Register>([$($arg),+]: [Reals<R>; $arity]) -> Reals<R> {
                $definition($($arg),+)
            }
        }

        impl $names::$name {
            #[cfg_attr(not(debug_assertions), inline)]
            const fn of_dtype(dtype: DType) -> Math {
                named!(@ $step $class::$name $arity $names dtype)
            }
        }

        impl Elementary for $names::$name {
            #[inline(always)]
            fn kernel<T: Primitive>() -> Math {
                chosen!(Self::of_dtype(T::DTYPE))
            }
        }
    };
    (@ Pair $class:ident::$name:ident $arity:literal $names:ident $dtype:ident) => {
        Math::new::<$names::$name, $arity>(Function::$class($class::$name), $dtype, floats::<$names::$name, f32, $arity>)
    };
    (@ Quad $class:ident::$name:ident $arity:literal $names:ident $dtype:ident) => {{
        #[inline(never)]
        unsafe fn in_f32(function: Function, block: Block<'_>) {
            // SAFETY: the caller's promise.
            unsafe { floats::<$names::$name, f32, $arity>(function, block) }
        }
        Math::new::<$names::$name, $arity>(Function::$class($class::$name), $dtype, in_f32)
    }};
}

functions! {
    /// A function of one float.
    Unary<1> in unary (x) {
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
    Binary<2> in binary (a, b) {
        Pow => pow::pow, Quad;
        Atan2 => inverse_trig::atan2, Pair;
    }
}
