//! The complementary error function, as `exp(-x²) (1 + w) / (1 + 2x)` for `x ≥ 0`.
//!
//! `w` stays below 0.3, so its errors hardly count. Those of `x²` and of `1 + 2x` would, and go into the exponent.

use super::arithmetic::{exact_product, exact_sum, polynomial};
use super::coefficients::ERFC;
use super::exp::{has_normal_exp, long_exp};
use crate::simd::lanes::{PerType, Reals, Register};

/// Where the polynomial ends; the result there rounds to 0.
const LIMIT: PerType<f64> = PerType { single: 10.1, double: 27.3 };

#[inline(always)]
pub fn erfc<R: Register>(x: Reals<R>) -> Reals<R> {
    let size = x.abs().at_most(LIMIT.of::<R>());
    let share = size / (size + 3.0);
    let w = share * polynomial(share.mul_add(2.0, -1.0), ERFC);
    let (square, square_low) = exact_product(size, size);
    let (divisor, divisor_low) = exact_sum((size + size).at_least(1.0), (size + size).at_most(1.0));
    // Mirroring the bits about those of 1 gives a reciprocal within an eighth, which is enough for a correction.
    let reciprocal = x.splat(1.0).add_bits(1.0).sub_bits(divisor);
    let decay = long_exp(-square, -divisor_low.mul_add(reciprocal, square_low), has_normal_exp(square).all());
    let tail = decay.mul_add(w, decay) / divisor;
    x.lt(0.0).select(2.0 - tail, tail)
}
