//! Inverse trigonometric functions. Each is a whole number of quarter turns plus an odd polynomial in a
//! reduced argument.

use super::arithmetic::polynomial;
use super::coefficients::{ASIN, ATAN, HALF_PI};
use crate::simd::lanes::{Mask, PerType, Reals, Register};

/// Above 1/2, `asin(x) = π/2 - 2 asin(√((1 - x) / 2))`.
#[inline(always)]
pub fn asin<R: Register>(x: Reals<R>) -> Reals<R> {
    let (outer, z) = fold(x);
    let leading = outer.select(z.sqrt() * -2.0, x.abs());
    angle(outer.keep(1.0), leading, z, ASIN) | x.sign_bit()
}

/// `π/2 - asin(x)`, with the quarter turns cancelled before anything is rounded.
#[inline(always)]
pub fn acos<R: Register>(x: Reals<R>) -> Reals<R> {
    let (outer, z) = fold(x);
    let leading = outer.select((z.sqrt() * 2.0) | x.sign_bit(), -x);
    angle(1.0 - outer.keep(x.sign_bit() | 1.0), leading, z, ASIN)
}

/// Above 1, `atan(x) = π/2 - atan(1 / x)`.
#[inline(always)]
pub fn atan<R: Register>(x: Reals<R>) -> Reals<R> {
    let size = x.abs();
    let steep = size.gt(1.0);
    let t = steep.select(-1.0 / size, size);
    angle(steep.keep(1.0), t, t * t, ATAN) | x.sign_bit()
}

/// The angle from the nearest axis is the arctangent of the smaller coordinate over the larger.
#[inline(always)]
pub fn atan2<R: Register>(y: Reals<R>, x: Reals<R>) -> Reals<R> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.gt(run);
    let slope = steep.select(-run, rise) / steep.select(rise, run);
    // C99 puts two infinities on a diagonal, and two zeros on the x axis.
    let slope = rise.eq(run).select(run.gt(0.0).keep(1.0), slope);
    let t = slope ^ x.sign_bit();
    let quarter_turns = steep.select(1.0, 1.0 - (x.sign_bit() | 1.0));
    angle(quarter_turns, t, t * t, ATAN) | y.sign_bit()
}

/// Where `|x| > 1/2`, and the square of the argument whose arcsine is needed.
#[inline(always)]
fn fold<R: Register>(x: Reals<R>) -> (Mask<R>, Reals<R>) {
    let outer = x.abs().gt(0.5);
    (outer, outer.select(x.abs().mul_add(-0.5, 0.5), x * x))
}

/// `quarter_turns * π/2 + leading * (1 + z P(z))`, for 0, 1 or 2 quarter turns.
#[inline(always)]
fn angle<R: Register>(
    quarter_turns: Reals<R>,
    leading: Reals<R>,
    z: Reals<R>,
    series: PerType<&[f64]>,
) -> Reals<R> {
    let half_pi = HALF_PI.of::<R>();
    let small = (leading * z).mul_add(polynomial(z, series), quarter_turns * half_pi[1]);
    quarter_turns.mul_add(half_pi[0], leading) + small
}
