//! The error function, as `1 - exp(-w)` for `w = -ln(erfc(|x|))`.
//!
//! `w` is smooth, and an error in it fades as `erfc` does, so one polynomial serves the whole range.

use super::arithmetic::polynomial;
use super::coefficients::ERF;
use super::exp::moderate_expm1;
use crate::simd::lanes::{PerType, Reals, Register};

/// Where the polynomial ends; the result there rounds to 1.
const LIMIT: PerType<f64> = PerType { single: 4.0, double: 6.0 };

#[inline(always)]
pub fn erf<R: Register>(x: Reals<R>) -> Reals<R> {
    let size = x.abs().at_most(LIMIT.of::<R>());
    let w = size.mul_add(polynomial(size, ERF), size);
    moderate_expm1(-w).abs() | x.sign_bit()
}
