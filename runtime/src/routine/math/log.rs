//! Logarithms. Write `x = (1 + f) 2^e` with `√½ ≤ 1 + f < √2`; then `ln(1 + f) = 2 atanh(s)` for
//! `s = f / (2 + f)`, whose series is short. The leading term is kept as `f`, which is exact.

use super::arithmetic::{
    cancelling_mul_add, exact_product, exact_sum, is_positive_normal, long_mul_add, polynomial, split,
    split_normal,
};
use super::coefficients::{LN_2, LOG, LOG2_E, LOG10_2, LOG10_E, LONG_LOG, TWO_THIRDS};
use crate::simd::lanes::{Reals, Register};

#[inline(always)]
pub fn log<R: Register>(x: Reals<R>) -> Reals<R> {
    let all_normal = is_positive_normal(x).all();
    let (m, e) = split(x, all_normal);
    with_special_values(natural(m - 1.0, e), x, all_normal)
}

#[inline(always)]
pub fn log2<R: Register>(x: Reals<R>) -> Reals<R> {
    let all_normal = is_positive_normal(x).all();
    let (m, e) = split(x, all_normal);
    with_special_values(e + rebased(m - 1.0, LOG2_E.of::<R>()), x, all_normal)
}

#[inline(always)]
pub fn log10<R: Register>(x: Reals<R>) -> Reals<R> {
    let all_normal = is_positive_normal(x).all();
    let (m, e) = split(x, all_normal);
    let log10_2 = LOG10_2.of::<R>();
    let small = e.mul_add(log10_2[1], rebased(m - 1.0, LOG10_E.of::<R>()));
    with_special_values(e.mul_add(log10_2[0], small), x, all_normal)
}

#[inline(always)]
pub fn log1p<R: Register>(x: Reals<R>) -> Reals<R> {
    scaled_log1p(x, x.splat(0.0)) | x.sign_bit()
}

/// `ln((1 + x) 2^doublings)`, except that a zero result is positive.
#[inline(always)]
pub fn scaled_log1p<R: Register>(x: Reals<R>, doublings: Reals<R>) -> Reals<R> {
    let sum = x + 1.0;
    let (m, e) = split_normal(sum);
    // What the sum rounded away goes back into `f`, times 2^-e. That wraps to minus infinity at the
    // largest exponent, where nothing was lost.
    let unscale = m.sub_bits(sum).add_bits(1.0).at_least(0.0);
    let f = (x - (sum - 1.0)).mul_add(unscale, m - 1.0);
    with_special_values(natural(f, e + doublings), sum, is_positive_normal(sum).all())
}

/// `ln(m 2^e)` as a sum, with enough extra digits to be multiplied by any exponent that `pow` can use.
#[inline(always)]
pub fn long_log<R: Register>(m: Reals<R>, e: Reals<R>) -> (Reals<R>, Reals<R>) {
    let (ln_2, two_thirds) = (LN_2.of::<R>(), TWO_THIRDS.of::<R>());
    let f = m - 1.0;
    let s = f / (m + 1.0);
    // Rounding `s` leaves the remainder `f - s (2 + f)`, which moves the result by `remainder / (1 + s)`.
    let drift = cancelling_mul_add(-s, f, s.mul_add(-2.0, f)) / (s + 1.0);

    // The series is `s (2 + 2z/3 + z² P(z))`.
    let (z, z_low) = exact_product(s, s);
    let (factor, factor_low) = long_mul_add(z, z.splat(two_thirds[0]), z.splat(2.0));
    // Only `f64` has exponents large enough to show the second term of the factor's slope.
    let slope =
        if size_of::<R::Scalar>() == 8 { z.mul_add(0.8, two_thirds[0]) } else { z.splat(two_thirds[0]) };
    let factor_low = z_low.mul_add(slope, factor_low);
    let factor_rest = z.mul_add(z.mul_add(polynomial(z, LONG_LOG), two_thirds[1]), factor_low);

    let (high, low) = long_mul_add(s, factor, e * ln_2[0]);
    let (high, low) = exact_sum(high, s.mul_add(factor_rest, e.mul_add(ln_2[1], low)));
    (high, low + drift)
}

/// Corrects `log` where `x` is zero, negative, infinite or NaN, unless `all_normal` says that it never is.
#[inline(always)]
pub fn with_special_values<R: Register>(log: Reals<R>, x: Reals<R>, all_normal: bool) -> Reals<R> {
    if all_normal {
        return log;
    }
    let not_positive = x.eq(0.0).select(f64::NEG_INFINITY, f64::NAN);
    x.gt(0.0).select(x.lt(f64::INFINITY).select(log, x), not_positive)
}

/// `ln(1 + f) - f`.
#[inline(always)]
fn curvature<R: Register>(f: Reals<R>) -> Reals<R> {
    let s = f / (f + 2.0);
    let (z, half_square) = (s * s, f * f * 0.5);
    s.mul_add(z.mul_add(polynomial(z, LOG), half_square), -half_square)
}

/// `ln((1 + f) 2^e)`.
#[inline(always)]
fn natural<R: Register>(f: Reals<R>, e: Reals<R>) -> Reals<R> {
    let ln_2 = LN_2.of::<R>();
    e.mul_add(ln_2[0], f + e.mul_add(ln_2[1], curvature(f)))
}

/// `ln(1 + f)` times a factor in two pieces.
#[inline(always)]
fn rebased<R: Register>(f: Reals<R>, factor: &[f64]) -> Reals<R> {
    f.mul_add(factor[0], curvature(f).mul_add(factor[0], f * factor[1]))
}
