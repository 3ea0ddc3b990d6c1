//! `x^y = exp(y ln(x))`. The exponential magnifies an error in its argument up to 745 times, so the
//! logarithm and the product are each carried as a sum of two floats.

use super::arithmetic::{FIRST_WHOLE, exact_product, is_positive_normal, split};
use super::exp::{has_normal_exp, long_exp};
use super::log::{long_log, with_special_values};
use crate::simd::lanes::{Mask, Reals, Register};

#[inline(always)]
pub fn pow<R: Register>(x: Reals<R>, y: Reals<R>) -> Reals<R> {
    let all_normal = is_positive_normal(x).all();
    let (m, e) = split(if all_normal { x } else { x.abs() }, all_normal);
    let (log, log_low) = long_log(m, e);
    let (high, low) = exact_product(with_special_values(log, x.abs(), all_normal), y);
    // An infinite or NaN exponent is out of range.
    let all_in_range = has_normal_exp(high).all();
    let magnitude = long_exp(high, log_low.mul_add(y, low), all_in_range);
    if all_normal && all_in_range { magnitude } else { with_c99_rules(magnitude, x, y) }
}

/// Turns `exp(y ln|x|)` into `x^y`: the cases that were zero times infinity or NaN, and negative bases.
#[inline(always)]
fn with_c99_rules<R: Register>(magnitude: Reals<R>, x: Reals<R>, y: Reals<R>) -> Reals<R> {
    let size = y.abs();
    let whole = is_whole(size);
    let odd = whole.unless(is_whole(size * 0.5));
    let one = y.eq(0.0) | x.eq(1.0) | (x.eq(-1.0) & whole);
    let complex = (x.lt(0.0) & x.gt(f64::NEG_INFINITY)).unless(whole);
    one.select(1.0, magnitude) | odd.keep(x.sign_bit()) | complex.keep(f64::NAN)
}

/// Where `size`, which is not negative, is a whole number or infinite.
#[inline(always)]
fn is_whole<R: Register>(size: Reals<R>) -> Mask<R> {
    let first_whole = FIRST_WHOLE.of::<R>();
    let size = size.at_most(first_whole);
    ((size + first_whole) - first_whole).eq(size)
}
