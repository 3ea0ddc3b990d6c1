//! The reciprocal square root and the cube root.

use super::arithmetic::{bias, is_positive_normal, polynomial, round_product, split, to_exponent};
use super::coefficients::CBRT;
use crate::simd::lanes::{Reals, Register};

const CBRT_2: f64 = 1.2599210498948732;

/// The hardware's estimate would differ between CPUs, and refining it is no faster than dividing.
#[inline(always)]
pub fn rsqrt<R: Register>(x: Reals<R>) -> Reals<R> {
    1.0 / x.sqrt()
}

/// Writes `|x| = m 2^(3n + k)` with `k` in -1, 0, 1, estimates the root of `m 2^k`, and takes a Newton step.
#[inline(always)]
pub fn cbrt<R: Register>(x: Reals<R>) -> Reals<R> {
    let size = x.abs();
    let all_normal = is_positive_normal(size).all();
    let (m, e) = split(size, all_normal);
    let n = round_product(e, 1.0 / 3.0, bias::<R>());
    let k = n.value.mul_add(-3.0, e);
    let cube = m * power_of(2.0, k);
    let estimate = polynomial(m, CBRT) * power_of(CBRT_2, k);
    let square = estimate * estimate;
    let root = estimate + square.mul_add(estimate, -cube) / (square * -3.0);
    let root = (root * to_exponent(n.bits)) | x.sign_bit();
    if all_normal { root } else { (size.gt(0.0) & size.lt(f64::INFINITY)).select(root, x) }
}

/// `base^k` for `k` in -1, 0, 1, from the parabola through those three points.
#[inline(always)]
fn power_of<R: Register>(base: f64, k: Reals<R>) -> Reals<R> {
    k.mul_add((base + 1.0 / base) / 2.0 - 1.0, (base - 1.0 / base) / 2.0).mul_add(k, 1.0)
}
