//! Keeps the largest errors that a run has seen.

use super::function::Function;
use super::samples;
use super::tested::Tested;
use crate::simd::Tier;

/// The largest error of one function on one tier, and the arguments that gave it.
#[derive(Clone, Copy, Debug)]
pub struct Worst {
    pub tier: Tier,
    pub error: f64,
    at: (f64, f64),
}

impl Worst {
    pub fn per_tier() -> Vec<Self> {
        Tier::all().map(|tier| Self { tier, error: 0.0, at: (0.0, 0.0) }).collect()
    }

    pub fn record(&mut self, error: f64, a: f64, b: f64) {
        if error > self.error {
            (self.error, self.at) = (error, (a, b));
        }
    }

    /// The worst errors over the special values and `batches` batches of seeded samples.
    pub fn of_samples<T: Tested>(function: Function, batches: u64) -> Vec<Self> {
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
    pub fn violation<T: Tested>(self, function: Function) -> Option<String> {
        let Self { tier, error, at } = self;
        (error > function.bound::<T>())
            .then(|| format!("{function} in {} on {}: {error:.2} ULP at {at:?}", T::NAME, tier.level()))
    }
}
