//! Sine, cosine and tangent. Write `|x| = n π/2 + r` with `|r| ≤ π/4`, take the sine and cosine of `r` from
//! polynomials, and let the low bits of `n` choose between them and give the sign.
//!
//! Near a multiple of π/2 nearly all digits cancel, so π/2 is subtracted in pieces whose products with `n`
//! are exact. Angles too large for that go to the standard library, one by one.

use std::f64::consts::FRAC_2_PI;

use num_traits::Float;

use super::arithmetic::{Whole, exact_product, exact_sum, polynomial, round_product, to_exponent};
use super::coefficients::{COS, HALF_PI, HALF_PI_SHORT, SIN};
use crate::simd::lanes::{Lanes, Mask, PerType, Real, Register};

/// With fused multiply-add, the limit keeps the rounded `n` near enough for the polynomials.
const FUSED_LIMIT: PerType<f64> = PerType { single: (1u64 << 20) as f64, double: (1u64 << 40) as f64 };

/// Without it, `n` must fit in the half of a significand that `HALF_PI_SHORT` leaves free.
const UNFUSED_LIMIT: PerType<f64> = PerType { single: 6400.0, double: 2e8 };

#[inline(always)]
pub fn sin<R: Register>(x: Lanes<R>) -> Lanes<R> {
    with_huge_angles(shifted_sin(x.abs(), 0.0) ^ x.sign_bit(), x, Float::sin)
}

#[inline(always)]
pub fn cos<R: Register>(x: Lanes<R>) -> Lanes<R> {
    with_huge_angles(shifted_sin(x.abs(), 1.0), x, Float::cos)
}

#[inline(always)]
pub fn tan<R: Register>(x: Lanes<R>) -> Lanes<R> {
    let n = round_product(x.abs(), FRAC_2_PI, 0.0);
    let (sin, cos) = reduced_sin_cos(x.abs(), n.value);
    let even = is_even(n);
    with_huge_angles((even.select(sin, -cos) / even.select(cos, sin)) ^ x.sign_bit(), x, Float::tan)
}

/// `sin(angle + quarter_turns * π/2)`.
#[inline(always)]
fn shifted_sin<R: Register>(angle: Lanes<R>, quarter_turns: f64) -> Lanes<R> {
    let n = round_product(angle, FRAC_2_PI, quarter_turns);
    let (sin, cos) = reduced_sin_cos(angle, n.value);
    let second_bit_as_sign = (n.bits << (8 * size_of::<R::Scalar>() as u32 - 2)).sign_bit();
    is_even(n).select(sin, cos) ^ second_bit_as_sign
}

#[inline(always)]
fn is_even<R: Register>(n: Whole<R>) -> Mask<R> {
    // The lowest bit of the exponent field is set in 1.0, and 0.5 lacks only that bit.
    ((to_exponent(n.bits) & 1.0) | 0.5).eq(0.5)
}

/// The sine and cosine of `angle - n π/2`.
#[inline(always)]
fn reduced_sin_cos<R: Register>(angle: Lanes<R>, n: Lanes<R>) -> (Lanes<R>, Lanes<R>) {
    let (r, low) = remainder(angle, n);
    let z = r * r;
    let sin = r + (r * z).mul_add(polynomial(z, SIN), low);
    let cos = 1.0 + z.mul_add(polynomial(z, COS), -(r * low));
    (sin, cos)
}

/// `angle - n π/2` as a sum.
#[inline(always)]
fn remainder<R: Register>(angle: Lanes<R>, n: Lanes<R>) -> (Lanes<R>, Lanes<R>) {
    if R::FUSED {
        let pieces = HALF_PI.of::<R>();
        let (second, second_low) = exact_product(n, n.splat(-pieces[1]));
        let (r, low) = exact_sum(n.mul_add(-pieces[0], angle), second);
        (r, n.mul_add(-pieces[2], low + second_low))
    } else {
        let pieces = HALF_PI_SHORT.of::<R>();
        let (r, third_low) = exact_sum(angle - n * pieces[0] - n * pieces[1], n * -pieces[2]);
        let (r, fourth_low) = exact_sum(r, n * -pieces[3]);
        (r, (third_low + fourth_low) - n * pieces[4])
    }
}

/// Replaces the lanes of `result` whose angle is beyond the reduction's limit with `scalar` of that angle.
#[inline(always)]
fn with_huge_angles<R: Register>(
    result: Lanes<R>,
    x: Lanes<R>,
    scalar: fn(R::Scalar) -> R::Scalar,
) -> Lanes<R> {
    let limit = if R::FUSED { FUSED_LIMIT } else { UNFUSED_LIMIT }.of::<R>();
    let reduced = x.abs().le(limit);
    if reduced.all() {
        return result;
    }
    let mut patches = reduced.select(0.0, x);
    replace_nonzero(patches.as_mut_slice(), scalar);
    reduced.select(result, patches)
}

#[cold]
#[inline(never)]
fn replace_nonzero<T: Real>(values: &mut [T], scalar: fn(T) -> T) {
    for value in values.iter_mut().filter(|value| !value.is_zero()) {
        *value = scalar(*value);
    }
}
