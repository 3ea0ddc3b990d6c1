//! What the functions are built from: polynomials, exponent fields, and sums and products with their errors.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::simd::lanes::{LaneFloat, Mask, PerType, Reals, Register};

/// The smallest normal number.
const MIN_NORMAL: PerType<f64> = PerType { single: f32::MIN_POSITIVE as f64, double: f64::MIN_POSITIVE };

/// The power of two from which floats are one apart.
pub const FIRST_WHOLE: PerType<f64> = PerType { single: (1u64 << 23) as f64, double: (1u64 << 52) as f64 };

/// The exponent bias.
#[inline(always)]
pub const fn bias<R: Register>() -> f64 {
    R::Scalar::BIAS as f64
}

/// The polynomial with these coefficients, lowest degree first, of which there are at least three.
///
/// Horner's rule in `x²` over pairs of terms halves the chain of dependent operations. The last step is
/// plain, since its rounding matters most.
#[inline(always)]
pub fn polynomial<R: Register>(x: Reals<R>, coefficients: PerType<&[f64]>) -> Reals<R> {
    let c = coefficients.of::<R>();
    let mut left = c.len() - 1;
    let mut sum = x.splat(c[left]);
    if c.len() > 5 {
        if left.is_multiple_of(2) {
            left -= 1;
            sum = sum.mul_add(x, c[left]);
        }
        let square = x * x;
        while left > 1 {
            left -= 2;
            sum = sum.mul_add(square, x.mul_add(c[left + 1], c[left]));
        }
    }
    while left > 0 {
        left -= 1;
        sum = sum.mul_add(x, c[left]);
    }
    sum
}

/// A whole number, both as a float and as bits.
#[derive(Clone, Copy)]
pub struct Integral<R> {
    /// The number.
    pub value: Reals<R>,
    /// The low bits hold the number plus the offset given to [`round_product`]; the high bits are junk.
    pub bits: Reals<R>,
}

/// Rounds `x * factor`, which must be well below [`FIRST_WHOLE`], by adding a number with no fraction bits.
#[inline(always)]
pub fn round_product<R: Register>(x: Reals<R>, factor: f64, offset: f64) -> Integral<R> {
    let shifter = 1.5 * FIRST_WHOLE.of::<R>() + offset;
    let bits = x.mul_add(factor, shifter);
    Integral { value: bits - shifter, bits }
}

/// Moves the low bits into the exponent field: `2^n`, if they hold `n` plus the bias.
#[inline(always)]
pub fn to_exponent<R: Register>(bits: Reals<R>) -> Reals<R> {
    bits << R::Scalar::FRACTION_BITS
}

/// Where `x` is positive, finite and not subnormal.
#[inline(always)]
pub fn is_positive_normal<R: Register>(x: Reals<R>) -> Mask<R> {
    x.ge(MIN_NORMAL.of::<R>()) & x.lt(f64::INFINITY)
}

/// `(m, e)` with `x = m * 2^e` and `√½ ≤ m < √2`, for a positive normal `x`.
#[inline(always)]
pub fn split_normal<R: Register>(x: Reals<R>) -> (Reals<R>, Reals<R>) {
    // This carries into the exponent field just when the significand reaches √2.
    let shifted = x.add_bits(x.splat(1.0).sub_bits(FRAC_1_SQRT_2));
    let field = (shifted >> R::Scalar::FRACTION_BITS) | FIRST_WHOLE.of::<R>();
    let fraction = shifted.and_not(f64::NEG_INFINITY);
    (fraction.add_bits(FRAC_1_SQRT_2), field - (FIRST_WHOLE.of::<R>() + bias::<R>()))
}

/// [`split_normal`] for subnormals too, unless `all_normal` says that there are none.
#[inline(always)]
pub fn split<R: Register>(x: Reals<R>, all_normal: bool) -> (Reals<R>, Reals<R>) {
    if all_normal {
        return split_normal(x);
    }
    let subnormal = x.lt(MIN_NORMAL.of::<R>());
    let (m, e) = split_normal(subnormal.select(x * FIRST_WHOLE.of::<R>(), x));
    (m, e - subnormal.keep(f64::from(R::Scalar::FRACTION_BITS)))
}

/// `a + b` and its rounding error, given that `|a| ≥ |b|` or that `a` is a multiple of `b`'s last place.
#[inline(always)]
pub fn exact_sum<R: Register>(a: Reals<R>, b: Reals<R>) -> (Reals<R>, Reals<R>) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

/// `a * b` and its rounding error.
#[inline(always)]
pub fn exact_product<R: Register>(a: Reals<R>, b: Reals<R>) -> (Reals<R>, Reals<R>) {
    let product = a * b;
    if R::FUSED {
        return (product, a.mul_add(b, -product));
    }
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    (product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// `a * b + c`, where the two terms nearly cancel. The product is not rounded, on any tier.
#[inline(always)]
pub fn cancelling_mul_add<R: Register>(a: Reals<R>, b: Reals<R>, c: Reals<R>) -> Reals<R> {
    if R::FUSED {
        return a.mul_add(b, c);
    }
    let (product, low) = exact_product(a, b);
    (product + c) + low
}

/// `a * b + c` and nearly all of its rounding error, given that `c` is zero or about twice `a * b` or more in size.
#[inline(always)]
pub fn long_mul_add<R: Register>(a: Reals<R>, b: Reals<R>, c: Reals<R>) -> (Reals<R>, Reals<R>) {
    let sum = a.mul_add(b, c);
    (sum, cancelling_mul_add(a, b, c - sum))
}

/// `x` as a sum of two numbers with half its digits each. Masking, unlike Dekker's product, cannot overflow.
#[inline(always)]
fn halves<R: Register>(x: Reals<R>) -> (Reals<R>, Reals<R>) {
    let dropped = R::Scalar::FRACTION_BITS / 2 + 1;
    let high = (x >> dropped) << dropped;
    (high, x - high)
}
