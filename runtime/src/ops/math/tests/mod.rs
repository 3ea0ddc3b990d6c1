//! Checks every function on every tier that the CPU has: `quick` always, `sweep` on request.

mod long;
mod quick;
mod reference;
mod samples;
mod sweep;

use std::fmt;
use std::mem::MaybeUninit;

use super::{Binary, Unary};
use crate::simd::Tier;
use crate::simd::lanes::Real;

/// A function of either arity. A unary one ignores its second argument.
#[derive(Clone, Copy, PartialEq)]
enum Function {
    Unary(Unary),
    Binary(Binary),
}

impl Function {
    fn all() -> impl Iterator<Item = Self> {
        Unary::ALL.iter().copied().map(Self::Unary).chain(Binary::ALL.iter().copied().map(Self::Binary))
    }

    /// The error that the library promises not to exceed, in ULP.
    fn bound<T: Tested>(self) -> f64 {
        match (T::NAME, self) {
            ("f32", Self::Unary(Unary::Exp | Unary::Log)) => 1.5,
            ("f32", Self::Unary(Unary::Sin | Unary::Cos) | Self::Binary(Binary::Pow)) => 2.0,
            _ => 4.0,
        }
    }

    fn eval<T: Tested>(self, tier: Tier, a: &[T], b: &[T]) -> Vec<T> {
        // No function gives this value, so an element that was skipped shows as an error.
        let mut out = vec![T::rounded(-1.234e30); a.len()];
        self.eval_into(tier, a, b, &mut out);
        out
    }

    fn eval_into<T: Tested>(self, tier: Tier, a: &[T], b: &[T], out: &mut [T]) {
        // SAFETY: the layouts are equal, and the routines write only initialised values.
        let out = unsafe { &mut *(std::ptr::from_mut(out) as *mut [MaybeUninit<T>]) };
        T::apply(self, tier, a, b, out);
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Unary(function) => format!("{function:?}"),
            Self::Binary(function) => format!("{function:?}"),
        };
        f.pad(&name.to_lowercase())
    }
}

/// What the tests need of `f32` and `f64`.
trait Tested: Real + fmt::Debug {
    const NAME: &str;
    /// The type of an exact result: one with enough extra digits.
    type Truth: Copy;

    /// The float with these low bits.
    fn of_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    fn apply(function: Function, tier: Tier, a: &[Self], b: &[Self], out: &mut [MaybeUninit<Self>]);
    fn truth(function: Function, a: Self, b: Self) -> Self::Truth;
    /// The distance from `truth` in ULP. It is infinite for a wrong sign, NaN or infinity.
    fn error(self, truth: Self::Truth) -> f64;
}

macro_rules! tested {
    ($type:ident, $apply:ident, $truth_type:ty, $truth:path, $error:path) => {
        impl Tested for $type {
            const NAME: &str = stringify!($type);
            type Truth = $truth_type;

            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn apply(function: Function, tier: Tier, a: &[Self], b: &[Self], out: &mut [MaybeUninit<Self>]) {
                match function {
                    Function::Unary(function) => function.$apply(tier, a, out),
                    Function::Binary(function) => function.$apply(tier, a, b, out),
                }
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

tested!(f32, apply_f32, f64, reference::double, reference::f32_error);
tested!(f64, apply_f64, reference::Scaled, reference::long, reference::f64_error);

/// The largest error of one function on one tier, and the arguments that gave it.
#[derive(Clone, Copy, Debug)]
struct Worst {
    tier: Tier,
    error: f64,
    at: (f64, f64),
}

impl Worst {
    fn per_tier() -> Vec<Self> {
        Tier::all().map(|tier| Self { tier, error: 0.0, at: (0.0, 0.0) }).collect()
    }

    fn record(&mut self, error: f64, a: f64, b: f64) {
        if error > self.error {
            (self.error, self.at) = (error, (a, b));
        }
    }

    /// The worst errors over the special values and `batches` batches of seeded samples.
    fn of_samples<T: Tested>(function: Function, batches: u64) -> Vec<Self> {
        let mut worst = Self::per_tier();
        let random = (0..batches).map(|seed| samples::batch::<T>(function, seed));
        for (a, b) in random.chain([samples::special(function)]) {
            let truths: Vec<_> = a.iter().zip(&b).map(|(&a, &b)| T::truth(function, a, b)).collect();
            for worst in &mut worst {
                for (i, got) in function.eval(worst.tier, &a, &b).into_iter().enumerate() {
                    worst.record(got.error(truths[i]), a[i].into(), b[i].into());
                }
            }
        }
        worst
    }

    /// What to report if the error is beyond the function's bound.
    fn violation<T: Tested>(self, function: Function) -> Option<String> {
        let Self { tier, error, at } = self;
        (error > function.bound::<T>())
            .then(|| format!("{function} in {} on {}: {error:.2} ULP at {at:?}", T::NAME, tier.level()))
    }
}
