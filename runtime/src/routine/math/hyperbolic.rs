//! Hyperbolic functions and their inverses, through `expm1` and `log1p` so that nothing cancels near zero.

use super::exp::{SATURATED, TINY, moderate_expm1, quarter_exp};
use super::log::scaled_log1p;
use crate::simd::lanes::{Reals, Register};

/// Beyond this, `asinh(x)` and `acosh(x)` round as `ln(2 (1 + x))` does. Below it, `x²` cannot overflow.
const HUGE: f64 = 1e18;

/// `(t + t / (t + 1)) / 2` for `t = expm1(|x|)`, which is held as a quarter to put off its overflow.
#[inline(always)]
pub fn sinh<R: Register>(x: Reals<R>) -> Reals<R> {
    let (power, rest) = quarter_exp(x.abs());
    let quarter = power.mul_add(rest, power - 0.25);
    let magnitude = (quarter / (quarter + 0.25)).mul_add(0.5, quarter + quarter);
    x.abs().lt(TINY).select(x, magnitude | x.sign_bit())
}

#[inline(always)]
pub fn cosh<R: Register>(x: Reals<R>) -> Reals<R> {
    let (power, rest) = quarter_exp(x.abs());
    let quarter = power.mul_add(rest, power);
    quarter.mul_add(2.0, 0.125 / quarter)
}

/// `t / (t + 2)` for `t = expm1(2 |x|)`.
#[inline(always)]
pub fn tanh<R: Register>(x: Reals<R>) -> Reals<R> {
    let t = moderate_expm1((x + x).abs().at_most(SATURATED));
    (t / (t + 2.0)) | x.sign_bit()
}

/// `log1p(|x| + x² / (1 + √(1 + x²)))`.
#[inline(always)]
pub fn asinh<R: Register>(x: Reals<R>) -> Reals<R> {
    let (size, square) = (x.abs(), x * x);
    let excess = square / (1.0 + (square + 1.0).sqrt());
    scaled_log1p(size + size.le(HUGE).keep(excess), size.gt(HUGE).keep(1.0)) | x.sign_bit()
}

/// `log1p(t + √(t² + 2t))` for `t = x - 1`.
#[inline(always)]
pub fn acosh<R: Register>(x: Reals<R>) -> Reals<R> {
    let t = x - 1.0;
    let root = t.mul_add(t, t + t).sqrt();
    scaled_log1p(t + x.le(HUGE).keep(root), x.gt(HUGE).keep(1.0)) | x.lt(1.0).keep(f64::NAN)
}

/// `log1p(2 |x| / (1 - |x|)) / 2`.
#[inline(always)]
pub fn atanh<R: Register>(x: Reals<R>) -> Reals<R> {
    let size = x.abs();
    scaled_log1p((size + size) / (1.0 - size), x.splat(0.0)) * (x.sign_bit() | 0.5)
}
