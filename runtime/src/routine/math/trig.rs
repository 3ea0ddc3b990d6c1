//! Sine, cosine and tangent. Polynomials give the sine and cosine of the reduced angle, and its quadrant
//! chooses between them and gives the sign.

use super::angle::{Angle, reduce};
use super::arithmetic::{polynomial, to_exponent};
use super::coefficients::{COS, SIN};
use crate::simd::lanes::{Mask, Reals, Register};

#[inline(always)]
pub fn sin<R: Register>(x: Reals<R>) -> Reals<R> {
    sin_of(reduce(x.abs(), 0.0)) ^ x.sign_bit()
}

#[inline(always)]
pub fn cos<R: Register>(x: Reals<R>) -> Reals<R> {
    sin_of(reduce(x.abs(), 1.0))
}

#[inline(always)]
pub fn tan<R: Register>(x: Reals<R>) -> Reals<R> {
    let angle = reduce(x.abs(), 0.0);
    let (sin, cos) = sin_cos_of_remainder(angle);
    let even = is_even(angle.quadrant);
    (even.select(sin, -cos) / even.select(cos, sin)) ^ x.sign_bit()
}

#[inline(always)]
fn sin_of<R: Register>(angle: Angle<R>) -> Reals<R> {
    let (sin, cos) = sin_cos_of_remainder(angle);
    let second_bit_as_sign = (angle.quadrant << (8 * size_of::<R::Scalar>() as u32 - 2)).sign_bit();
    is_even(angle.quadrant).select(sin, cos) ^ second_bit_as_sign
}

#[inline(always)]
fn is_even<R: Register>(bits: Reals<R>) -> Mask<R> {
    // The lowest bit of the exponent field is set in 1.0, and 0.5 lacks only that bit.
    ((to_exponent(bits) & 1.0) | 0.5).eq(0.5)
}

#[inline(always)]
fn sin_cos_of_remainder<R: Register>(Angle { high, low, .. }: Angle<R>) -> (Reals<R>, Reals<R>) {
    let z = high * high;
    let sin = high + (high * z).mul_add(polynomial(z, SIN), low);
    // `1 - z/2` is most of the cosine, so its rounding error is recovered.
    let parabola = z.mul_add(-0.5, 1.0);
    let lost = z.mul_add(-0.5, 1.0 - parabola);
    let cos = parabola + (z * z).mul_add(polynomial(z, COS), (-high).mul_add(low, lost));
    (sin, cos)
}
