//! Double-double arithmetic, good to about 100 bits, with elementary functions from their Taylor series.
//!
//! It shares only the digits of 1/2π with the routines that it judges, and is itself checked against `libm`.

use std::f64::consts;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::routine::math::coefficients::TURNS_PER_RADIAN;

/// The sum of a number and a correction below its last place.
#[derive(Clone, Copy, Debug)]
pub struct Long(pub f64, pub f64);

pub const ONE: Long = Long(1.0, 0.0);
pub const PI: Long = Long(consts::PI, 1.2246467991473532e-16);
pub const LN_2: Long = Long(consts::LN_2, 2.3190468138462996e-17);
pub const LN_10: Long = Long(consts::LN_10, -2.1707562233822494e-16);

impl From<f64> for Long {
    fn from(value: f64) -> Self {
        Self(value, 0.0)
    }
}

fn two_sum(a: f64, b: f64) -> Long {
    let sum = a + b;
    let from_b = sum - a;
    Long(sum, (a - (sum - from_b)) + (b - from_b))
}

impl<T: Into<Long>> Add<T> for Long {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (high, low) = (two_sum(self.0, other.0), two_sum(self.1, other.1));
        let sum = two_sum(high.0, high.1 + low.0);
        two_sum(sum.0, sum.1 + low.1)
    }
}

impl Neg for Long {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl<T: Into<Long>> Sub<T> for Long {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl<T: Into<Long>> Mul<T> for Long {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let product = self.0 * other.0;
        two_sum(product, self.0.mul_add(other.0, -product) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl<T: Into<Long>> Div<T> for Long {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let quotient = self.0 / other.0;
        two_sum(quotient, (self - other * quotient).0 / other.0)
    }
}

/// `first + first * ratio(1) + first * ratio(1) * ratio(2) + ..`, until the terms no longer matter.
fn series(first: Long, ratio: impl Fn(f64) -> Long) -> Long {
    let (mut sum, mut term, mut k) = (first, first, 0.0);
    while term.0.abs() > sum.0.abs() * 1e-30 {
        k += 1.0;
        term = term * ratio(k);
        sum = sum + term;
    }
    sum
}

/// `t + t z / 3 + t z² / 5 + ..`: `atanh(t)` for `z = t²`, and `atan(t)` for `z = -t²`.
fn odd_harmonics(t: Long, z: Long) -> Long {
    series(t, |k| z * (2.0 * k - 1.0) / (2.0 * k + 1.0))
}

impl Long {
    /// `self * 2^exponent`.
    pub fn scaled(self, exponent: i32) -> Self {
        Self(libm::scalbn(self.0, exponent), libm::scalbn(self.1, exponent))
    }

    pub fn floor(self) -> Self {
        let high = self.0.floor();
        if high == self.0 { two_sum(high, self.1.floor()) } else { high.into() }
    }

    pub fn sqrt(self) -> Self {
        let root = Self::from(self.0.sqrt());
        if root.0 == 0.0 { root } else { root + (self - root * root) / (root * 2.0) }
    }

    /// `(m, n)` with `exp(self) = m * 2^n`.
    pub fn exp_parts(self) -> (Self, i32) {
        let n = (self.0 / LN_2.0).round();
        let r = self - LN_2 * n;
        (series(ONE, |k| r / k), n as i32)
    }

    pub fn exp(self) -> Self {
        let (m, n) = self.exp_parts();
        m.scaled(n)
    }

    pub fn expm1(self) -> Self {
        if self.0.abs() < 0.3 { series(self, |k| self / (k + 1.0)) } else { self.exp() - 1.0 }
    }

    pub fn ln(self) -> Self {
        let e = self.0.log2().round();
        let m = self.scaled(-e as i32);
        let s = (m - 1.0) / (m + 1.0);
        odd_harmonics(s, s * s) * 2.0 + LN_2 * e
    }

    pub fn ln_1p(self) -> Self {
        if self.0.abs() > 0.25 {
            return (self + 1.0).ln();
        }
        let s = self / (self + 2.0);
        odd_harmonics(s, s * s) * 2.0
    }

    /// The angle of the point `(x, self)`, where `self ≥ 0` and neither square overflows.
    pub fn atan2(self, x: Self) -> Self {
        if x.0 < 0.0 {
            return PI - self.atan2(-x);
        }
        // Adding the radius to `x` halves the angle.
        let t = self / (0..3).fold(x, |x, _| x + (x * x + self * self).sqrt());
        odd_harmonics(t, -(t * t)) * 8.0
    }

    /// From the series whose terms are all positive.
    pub fn erf(self) -> Self {
        let square = self * self;
        series(self, |k| square / (k + 0.5)) * (-square).exp() * 2.0 / PI.sqrt()
    }

    /// `(m, n)` with `erfc(self) = m * 2^n`, from the continued fraction, for `self ≥ 2`.
    pub fn erfc_parts(self) -> (Self, i32) {
        let fraction = (1..=250).rev().fold(self, |rest, k| self + Self::from(f64::from(k) / 2.0) / rest);
        let (m, n) = (-(self * self)).exp_parts();
        (m / fraction / PI.sqrt(), n)
    }
}

/// The sine and cosine of any finite positive angle.
pub fn sin_cos(angle: f64) -> (Long, Long) {
    let (quadrant, r) = if angle < 0.75 { (0, angle.into()) } else { reduce(angle) };
    let z = -(r * r);
    let sin = series(r, |k| z / (2.0 * k * (2.0 * k + 1.0)));
    let cos = series(ONE, |k| z / (2.0 * k * (2.0 * k - 1.0)));
    [(sin, cos), (cos, -sin), (-sin, -cos), (-cos, sin)][quadrant]
}

/// The nearest quarter turn, and the angle from it, by fixed-point multiplication with 1/2π.
fn reduce(angle: f64) -> (usize, Long) {
    let (significand, exponent, _) = num_traits::Float::integer_decode(angle);
    let word = |i: i32| u128::from(TURNS_PER_RADIAN[(i + 1) as usize]);
    // Digits of 1/2π before `exponent` give only whole turns.
    let times_digits = |skip: i32| {
        let at = i32::from(exponent) + skip;
        let digits = (word(at >> 6) << 64 | word((at >> 6) + 1)) << (at & 63) >> 64;
        u128::from(significand) * digits
    };
    let last = times_digits(128);
    let turns = (times_digits(0) << 64).wrapping_add(times_digits(64)).wrapping_add(last >> 64);
    let quadrant = turns.wrapping_add(1 << 125) >> 126;
    let rest = turns.wrapping_sub(quadrant << 126) as i128;
    let high = rest as f64;
    let rest = Long(high, (rest - high as i128) as f64) + Long::from(last as u64 as f64).scaled(-64);
    (quadrant as usize, rest.scaled(-127) * PI)
}
