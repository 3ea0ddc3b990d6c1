//! Exponentials. Write `x = n ln(2) + r` with `|r| ≤ ln(2) / 2`; then `exp(x) = 2^n (1 + expm1(r))`, and a
//! polynomial gives `expm1(r)`.
//!
//! Only [`long_exp`] branches, so the minus infinities of a masked softmax cost no more than other inputs.

use std::f64::consts;

use super::arithmetic::{
    Integral, bias, cancelling_mul_add, exact_sum, polynomial, round_product, to_exponent,
};
use super::coefficients::{EXP2, EXPM1, LN_2, LONG_LN_2};
use crate::simd::lanes::{Mask, PerType, Reals, Register};

/// Beyond this, `exp(-x)` vanishes beside 1 in both types.
pub const SATURATED: f64 = 40.0;

/// Below this, `x²` vanishes beside `x` in both types.
pub const TINY: f64 = 1e-17;

/// A little past where `exp(x) / 2` overflows, while `exp(x) / 4` does not.
const HALF_OVERFLOWS: PerType<f64> = PerType { single: 89.6, double: 710.6 };

#[inline(always)]
pub fn exp<R: Register>(x: Reals<R>) -> Reals<R> {
    let limit = widest_exponent::<R>() * consts::LN_2;
    exp_within_limit(x.at_most(limit).at_least(-limit))
}

#[inline(always)]
pub fn exp2<R: Register>(x: Reals<R>) -> Reals<R> {
    let x = x.at_most(widest_exponent::<R>()).at_least(-widest_exponent::<R>());
    let n = round_product(x, 1.0, 2.0 * bias::<R>());
    let r = x - n.value;
    scale(polynomial(r, EXP2).mul_add(r, 1.0), n)
}

#[inline(always)]
pub fn expm1<R: Register>(x: Reals<R>) -> Reals<R> {
    let (power, rest) = quarter_exp(x.at_least(-SATURATED));
    // A quarter of a subnormal has lost digits, and the sum has lost the sign of zero.
    x.abs().lt(TINY).select(x, power.mul_add(rest, power - 0.25) * 4.0)
}

/// `1 / (1 + exp(-x))`, through `exp(-|x|)`, which cannot overflow and reaches the subnormal results.
#[inline(always)]
pub fn sigmoid<R: Register>(x: Reals<R>) -> Reals<R> {
    let small = exp_within_limit((x | -0.0).at_least(-widest_exponent::<R>() * consts::LN_2));
    x.lt(0.0).select(small, 1.0) / (1.0 + small)
}

/// `expm1(x)` for `|x| ≤ 80`, except that a zero result is positive.
#[inline(always)]
pub fn moderate_expm1<R: Register>(x: Reals<R>) -> Reals<R> {
    let (n, rest) = reduce(x, bias::<R>());
    let power = to_exponent(n.bits);
    power.mul_add(rest, power - 1.0)
}

/// `(p, q)` with `exp(x) / 4 = p (1 + q)`, for `x ≥ -80`. They stay finite, yet twice that value overflows
/// when it should.
#[inline(always)]
pub fn quarter_exp<R: Register>(x: Reals<R>) -> (Reals<R>, Reals<R>) {
    let (n, rest) = reduce(x.at_most(HALF_OVERFLOWS.of::<R>()), bias::<R>() - 2.0);
    (to_exponent(n.bits), rest)
}

/// Where `exp(x)` is well within the normal numbers.
#[inline(always)]
pub fn has_normal_exp<R: Register>(x: Reals<R>) -> Mask<R> {
    x.abs().lt((bias::<R>() - 2.0) * consts::LN_2)
}

/// `exp(high + low)`, where `low` is within a few last places of `high`. Only the last rounding is large, so a result
/// that the type can hold comes out exactly. `all_normal` says that [`has_normal_exp`] holds in every lane.
#[inline(always)]
pub fn long_exp<R: Register>(high: Reals<R>, low: Reals<R>, all_normal: bool) -> Reals<R> {
    let (limit, ln_2) = (widest_exponent::<R>() * consts::LN_2, LONG_LN_2.of::<R>());
    let (high, low) = match all_normal {
        true => (high, low),
        // Out of range, `low` may be huge or NaN.
        false => (high.at_most(limit).at_least(-limit), high.abs().lt(limit).keep(low)),
    };
    let n = round_product(high, consts::LOG2_E, 0.0);
    let (r, r_low) =
        (cancelling_mul_add(n.value, high.splat(-ln_2[0]), high), n.value.mul_add(-ln_2[1], low));
    let (linear, linear_low) = exact_sum(r.splat(1.0), r);
    let rest = (r * r).mul_add(polynomial(r, EXPM1), linear_low);
    let unscaled = linear + r_low.mul_add(linear + rest, rest);
    match all_normal {
        true => unscaled.add_bits(to_exponent(n.bits)),
        false => scale(unscaled, Integral { bits: n.bits + 2.0 * bias::<R>(), ..n }),
    }
}

/// The largest `|n|` that [`scale`] takes. At the negative end one factor is exactly zero, which spares
/// very negative inputs the slow handling of an underflow.
#[inline(always)]
fn widest_exponent<R: Register>() -> f64 {
    2.0 * bias::<R>() - 1.0
}

#[inline(always)]
fn exp_within_limit<R: Register>(x: Reals<R>) -> Reals<R> {
    let (n, rest) = reduce(x, 2.0 * bias::<R>());
    scale(rest + 1.0, n)
}

/// `n`, with `offset` added to its bits, and `expm1(r)`.
#[inline(always)]
fn reduce<R: Register>(x: Reals<R>, offset: f64) -> (Integral<R>, Reals<R>) {
    let ln_2 = LN_2.of::<R>();
    let n = round_product(x, consts::LOG2_E, offset);
    let r = n.value.mul_add(-ln_2[1], n.value.mul_add(-ln_2[0], x));
    (n, (r * r).mul_add(polynomial(r, EXPM1), r))
}

/// `x * 2^n`, where the bits of `n` are offset by twice the bias. Two factors reach both overflow and the
/// subnormals, and only the second rounds.
#[inline(always)]
fn scale<R: Register>(x: Reals<R>, n: Integral<R>) -> Reals<R> {
    let half = n.bits >> 1;
    x * to_exponent(half) * to_exponent(n.bits.sub_bits(half))
}
