//! Writes an angle as `n π/2 + r` with `|r| ≤ π/4`.
//!
//! Near a multiple of π/2 nearly all digits cancel, so π/2 is subtracted in pieces whose products with `n`
//! are exact. Angles too large for that are reduced one by one in fixed point. The standard library cannot
//! stand in for them: with glibc, its `cos(214112296674652.0)` can be off by 179 ULP.

use std::f64::consts::FRAC_2_PI;

use num_traits::Float;

use super::arithmetic::{exact_product, exact_sum, round_product};
use super::coefficients::{HALF_PI, HALF_PI_SHORT, TURNS_PER_RADIAN};
use crate::simd::lanes::{LaneFloat, PerType, Reals, Register};

/// With fused multiply-add, the limit keeps the rounded `n` near enough for the polynomials.
const FUSED_LIMIT: PerType<f64> = PerType { single: (1u64 << 20) as f64, double: (1u64 << 40) as f64 };

/// Without it, `n` must fit in the half of a significand that `HALF_PI_SHORT` leaves free.
const UNFUSED_LIMIT: PerType<f64> = PerType { single: 6400.0, double: 2e8 };

/// An angle of `quadrant * π/2 + high + low`, up to whole turns.
#[derive(Clone, Copy)]
pub struct Angle<R> {
    /// The quadrant, in the lowest two bits; the others are junk.
    pub quadrant: Reals<R>,
    pub high: Reals<R>,
    pub low: Reals<R>,
}

/// Reduces `angle + quarter_turns * π/2`, where `angle` is not negative. Infinity leaves NaN.
#[inline(always)]
pub fn reduce<R: Register>(angle: Reals<R>, quarter_turns: f64) -> Angle<R> {
    let n = round_product(angle, FRAC_2_PI, quarter_turns);
    let (high, low) = remainder(angle, n.value);
    let limit = if R::FUSED { FUSED_LIMIT } else { UNFUSED_LIMIT }.of::<R>();
    if angle.le(limit).all() {
        return Angle { quadrant: n.bits, high, low };
    }
    let huge = angle.gt(limit) & angle.lt(f64::INFINITY);
    let [mut quadrants, mut highs, mut lows] = [huge.keep(angle); 3];
    reduce_nonzero(highs.as_mut_slice(), lows.as_mut_slice(), quadrants.as_mut_slice());
    Angle {
        quadrant: huge.select(round_product(quadrants, 1.0, quarter_turns).bits, n.bits),
        high: huge.select(highs, high),
        low: huge.select(lows, low),
    }
}

/// `angle - n π/2` as a sum.
#[inline(always)]
fn remainder<R: Register>(angle: Reals<R>, n: Reals<R>) -> (Reals<R>, Reals<R>) {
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

/// Replaces each nonzero angle with the high part of its remainder, and writes the rest beside it.
#[cold]
#[inline(never)]
fn reduce_nonzero<T: LaneFloat>(angles: &mut [T], lows: &mut [T], quadrants: &mut [T]) {
    for ((angle, low), quadrant) in angles.iter_mut().zip(lows).zip(quadrants) {
        if !angle.is_zero() {
            let turn = fraction_of_turn((*angle).into());
            *quadrant = T::of_f64(f64::from((turn.wrapping_add(1 << 125) >> 126) as u8));
            let (coarse, fine) = to_radians((turn << 2).cast_signed());
            *angle = T::of_f64(coarse + fine);
            *low = T::of_f64((coarse - (*angle).into()) + fine);
        }
    }
}

/// The fractional part of `angle / 2π` in units of 2⁻¹²⁸, for a finite angle of at least 1.
#[inline(always)]
fn fraction_of_turn(angle: f64) -> u128 {
    let (significand, exponent, _) = Float::integer_decode(angle);
    // Earlier digits give only whole turns.
    let first_digit = (exponent + 64) as usize;
    let words = &TURNS_PER_RADIAN[first_digit / 64..][..4];
    let times_digits = |i: usize| {
        let digits = (u128::from(words[i]) << 64 | u128::from(words[i + 1])) << (first_digit % 64) >> 64;
        u128::from(significand) * digits
    };
    (times_digits(0) << 64).wrapping_add(times_digits(1)).wrapping_add(times_digits(2) >> 64)
}

/// Converts 2⁻¹²⁸ths of a quarter turn to radians, as a sum.
#[inline(always)]
fn to_radians(quarter: i128) -> (f64, f64) {
    const UNIT: f64 = (1u64 << 62) as f64;
    const FIXED_HALF_PI: i128 = (HALF_PI.double[0] * UNIT) as i128 + (HALF_PI.double[1] * UNIT) as i128;
    let fixed = (quarter >> 64) * FIXED_HALF_PI + ((i128::from(quarter as u64) * FIXED_HALF_PI) >> 64);
    // Converting all 128 bits would be a call. Splitting to nearest keeps the parts from cancelling.
    let coarse = (fixed + (1 << 73)) >> 74;
    let fine = (fixed - (coarse << 74)) >> 11;
    (coarse as i64 as f64 / (1u64 << 52) as f64, fine as i64 as f64 / (1u128 << 115) as f64)
}
