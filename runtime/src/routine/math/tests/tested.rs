//! Runs and judges a function in either float type.

use std::fmt;
use std::mem::MaybeUninit;

use super::function::Function;
use super::reference;
use crate::routine::math::{Binary, Unary};
use crate::simd::Tier;
use crate::simd::lanes::LaneFloat;

/// What the tests need of `f32` and `f64`.
pub trait Tested: LaneFloat + fmt::Debug {
    const NAME: &str;
    /// The type of an exact result: one with enough extra digits.
    type Truth: Copy;

    /// The float with these low bits.
    fn of_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn truth(function: Function, a: Self, b: Self) -> Self::Truth;
    /// The distance from `truth` in ULP. It is infinite for a wrong sign, NaN or infinity.
    fn error(self, truth: Self::Truth) -> f64;
}

macro_rules! tested {
    ($type:ident, $truth_type:ty, $truth:path, $error:path) => {
        impl Tested for $type {
            const NAME: &str = stringify!($type);
            type Truth = $truth_type;

            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn truth(function: Function, a: Self, b: Self) -> Self::Truth {
                $truth(function, a.into(), b.into())
            }

            fn error(self, truth: Self::Truth) -> f64 {
                $error(self, truth).into()
            }
        }
    };
}

tested!(f32, f64, reference::double, reference::f32_error);
tested!(f64, reference::Scaled, reference::long, reference::f64_error);

impl Function {
    /// The error that the library promises not to exceed, in ULP.
    pub fn bound<T: Tested>(self) -> f64 {
        match (T::NAME, self) {
            ("f32", Self::Unary(Unary::Exp | Unary::Log)) => 1.5,
            ("f32", Self::Unary(Unary::Sin | Unary::Cos) | Self::Binary(Binary::Pow)) => 2.0,
            _ => 4.0,
        }
    }

    pub fn eval<T: Tested>(self, tier: Tier, a: &[T], b: &[T]) -> Vec<T> {
        // No function gives this value, so an element that was skipped shows as an error.
        let mut out = vec![T::of_f64(-1.234e30); a.len()];
        self.eval_into(tier, a, b, &mut out);
        out
    }

    pub fn eval_into<T: Tested>(self, tier: Tier, a: &[T], b: &[T], out: &mut [T]) {
        // SAFETY: the layouts are equal, and the routines write only initialised values.
        let out = unsafe { &mut *(std::ptr::from_mut(out) as *mut [MaybeUninit<T>]) };
        match self {
            Self::Unary(function) => function.apply(tier, [a], out),
            Self::Binary(function) => function.apply(tier, [a, b], out),
        }
    }
}
