//! Arguments for the tests: special values, and seeded samples that crowd where functions bend or cancel.

use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

use super::function::Function;
use super::tested::Tested;
use crate::routine::math::Binary;

/// The number of samples in a batch.
pub const BATCH: usize = 1000;

/// The special values of both signs; for a binary function, every pair of them.
pub fn special<T: Tested>(function: Function) -> (Vec<T>, Vec<T>) {
    let whole = T::epsilon().recip();
    let plain =
        [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 127.5, 1e9, 1e19, f64::INFINITY, f64::NAN].map(T::of_f64);
    let limits = [T::of_bits(1), T::of_bits(3), T::min_positive_value(), T::max_value()];
    let near_one = [T::one() + T::epsilon(), T::one() - T::epsilon() / T::of_f64(2.0)];
    let last_odd =
        [whole - T::of_f64(0.5), whole - T::one(), whole + T::one(), whole + whole - T::one(), whole + whole];
    let values: Vec<T> =
        [&plain[..], &limits, &near_one, &last_odd].concat().into_iter().flat_map(|x| [x, -x]).collect();
    match function {
        Function::Unary(_) => (values.clone(), values),
        Function::Binary(_) => values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip(),
    }
}

/// [`BATCH`] arguments that depend only on `seed`.
pub fn batch<T: Tested>(function: Function, seed: u64) -> (Vec<T>, Vec<T>) {
    let mut random = Random(seed.wrapping_mul(0x2545_f491_4f6c_dd1d));
    let draw = |_| match function {
        Function::Unary(_) => (random.argument(), T::zero()),
        Function::Binary(Binary::Pow) => random.base_and_exponent(),
        Function::Binary(Binary::Atan2) => random.point(),
    };
    (0..BATCH).map(draw).unzip()
}

/// A linear congruential generator, of which only the high bits are used.
struct Random(u64);

impl Random {
    fn half_word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 >> 32
    }

    fn word(&mut self) -> u64 {
        self.half_word() << 32 | self.half_word()
    }

    fn below(&mut self, end: u64) -> u64 {
        self.half_word() % end
    }

    fn pick(&mut self, values: &[f64]) -> f64 {
        values[self.below(values.len() as u64) as usize]
    }

    fn sign(&mut self) -> f64 {
        self.pick(&[-1.0, 1.0])
    }

    fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.word() as f64 / u64::MAX as f64)
    }

    /// Of either sign, with a binary exponent spread evenly over the range.
    fn spread(&mut self, low: f64, high: f64) -> f64 {
        self.sign() * self.uniform(low, high).exp2()
    }

    /// `centre`, moved by anything from nothing to its own size.
    fn near(&mut self, centre: f64) -> f64 {
        centre + centre * self.spread(-56.0, 0.0)
    }

    fn argument<T: Tested>(&mut self) -> T {
        let (largest, smallest): (f64, f64) = (T::max_value().into(), T::of_bits(1).into());
        let normal: f64 = T::min_positive_value().into();
        let value = match self.below(12) {
            // Any bits but a signalling NaN, which has special values of its own.
            0 => Some(T::of_bits(self.word())).filter(|x| !x.is_nan()).map_or(f64::NAN, T::into),
            1 => self.spread(smallest.log2(), normal.log2() + 4.0),
            2 => self.spread(-64.0, 64.0),
            3 => self.spread(-8.0, 4.0),
            4 | 5 => self.uniform(-1.0, 1.0),
            6 => self.uniform(-7.0, 7.0),
            7 => self.uniform(-1.0, 1.0) * self.pick(&[2.0, 40.0, 160.0, 1100.0, 1e5]),
            8 => self.sign() * self.near(1.0),
            9 => self.spread(0.0, 42.0).round() * FRAC_PI_2,
            10 => {
                let seam = self.pick(&[0.5, LN_2 / 4.0, LN_2 / 2.0, SQRT_2 - 1.0, SQRT_2 / 2.0, SQRT_2]);
                self.sign() * self.near(seam)
            }
            _ => {
                let limit = self.pick(&[largest, normal, smallest]);
                let edge = self.pick(&[limit.ln(), limit.ln() + LN_2, limit.log2()]);
                self.sign() * (edge + self.spread(-20.0, 1.0))
            }
        };
        T::of_f64(value)
    }

    /// Mostly pairs whose power is in range, often at its ends, where the logarithm's error counts most.
    fn base_and_exponent<T: Tested>(&mut self) -> (T, T) {
        let base = if self.below(3) == 0 { T::of_f64(self.uniform(0.5, 2.0)) } else { self.argument() };
        let (low, high) = (T::of_bits(1).into().log2(), T::max_value().into().log2());
        let log2 = base.into().abs().log2();
        match self.below(6) {
            0 => (base, self.argument()),
            1 => (base, T::of_f64((self.uniform(low, high) / log2).round())),
            2 => (base.abs(), T::of_f64(self.uniform(-4.0, 4.0))),
            3 => (base.abs(), T::of_f64(self.uniform(low - 2.0, high + 2.0) / log2)),
            4 => (base.abs(), T::of_f64(self.uniform(low - 2.0, 0.8 * low) / log2)),
            _ => (base.abs(), T::of_f64(self.uniform(0.9 * high, high + 1.0) / log2)),
        }
    }

    fn point<T: Tested>(&mut self) -> (T, T) {
        let y: T = self.argument();
        match self.below(3) {
            0 => (y, self.argument()),
            1 => (y, y * T::of_f64(self.spread(-4.0, 4.0))),
            _ => (y, y * T::of_f64(self.sign() * self.near(1.0))),
        }
    }
}
