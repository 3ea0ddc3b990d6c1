//! The exactly specified operations on `f32` and `f64`. The approximate ones are in `routine::math`.

use super::{Algebra, Arithmetic, Multiply};

/// The operations on floats that complex numbers have too.
#[diagnostic::on_unimplemented(
    message = "this operation works in floats, but its type here is `{Self}`",
    label = "not defined on `{Self}`",
    note = "cast a `bool` first, as in `mask as f32`; to divide an integer target, write `t = idiv(t, v)`"
)]
pub trait Divisible: Algebra {
    fn over(self, divisor: Self) -> Self;
    fn square_root(self) -> Self;
    /// `pow(self, 0.5)`, which for a float differs from the square root at -0 and minus infinity.
    fn to_the_half(self) -> Self;
}

/// The operations whose result is a float.
///
/// `native` says that the loop's tier has a rounding instruction. Without one, `floor` would be a call per
/// element, so the value is rounded by adding and subtracting a large number instead.
#[diagnostic::on_unimplemented(
    message = "this operation works in real floats, but its type here is `{Self}`",
    label = "not defined on `{Self}`",
    note = "cast a `bool` first, as in `mask as f32`; of a complex number, take `real`, `imag` or `abs`"
)]
pub trait Real: Arithmetic + Divisible {
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn rounded_down(self, native: bool) -> Self;
    fn rounded_up(self, native: bool) -> Self;
    fn rounded_inward(self, native: bool) -> Self;
    fn rounded_half_away(self, native: bool) -> Self;
    fn rounded_half_even(self, native: bool) -> Self;
    fn with_sign_of(self, other: Self) -> Self;
    /// Within 2 ULP, and infinite only if the true value or an argument is.
    fn hypotenuse(self, other: Self) -> Self;
}

/// Two to a power from -1022 to 1023.
#[inline(always)]
pub const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

macro_rules! floats {
    ($($t:ident)*) => {$(
        impl Multiply for $t {
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self * other
            }
        }

        #[diagnostic::do_not_recommend]
        impl Algebra for $t {
            type OnePart = Self;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self - other
            }
            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }
            #[inline(always)]
            fn absolute(self) -> Self {
                self.abs()
            }
            #[inline(always)]
            fn raised(self, exponent: i128) -> Self {
                // Three roundings are too many for the `f32` bound, so those powers are formed in `f64`.
                let wide = self as f64;
                match exponent {
                    -2 => ((1.0 / wide) * (1.0 / wide)) as Self,
                    -1 => 1.0 / self,
                    0 => 1.0,
                    1 => self,
                    2 => self * self,
                    3 => self * self * self,
                    4 => ((wide * wide) * (wide * wide)) as Self,
                    _ => self.powf(exponent as Self),
                }
            }
        }

        #[diagnostic::do_not_recommend]
        impl Arithmetic for $t {
            #[inline(always)]
            fn divided(self, divisor: Self, _: bool) -> (Self, Self) {
                (self / divisor, self % divisor)
            }
            #[inline(always)]
            fn floor_divided(self, divisor: Self, _: bool) -> (Self, Self) {
                let rest = self % divisor;
                let overshot = rest != 0.0 && (rest < 0.0) != (divisor < 0.0);
                // Almost an integer, but for the rounding of the subtraction and the division.
                let near = (self - rest) / divisor - if overshot { 1.0 } else { 0.0 };
                let quotient = if divisor == 0.0 {
                    self / divisor
                } else if near == 0.0 {
                    $t::copysign(0.0, self / divisor)
                } else {
                    near.floor() + if near - near.floor() > 0.5 { 1.0 } else { 0.0 }
                };
                (quotient, if overshot { rest + divisor } else if rest == 0.0 { rest.copysign(divisor) } else { rest })
            }
        }

        #[diagnostic::do_not_recommend]
        impl Divisible for $t {
            #[inline(always)]
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn to_the_half(self) -> Self {
                let root = self.sqrt().abs();
                if self == Self::NEG_INFINITY { Self::INFINITY } else { root }
            }
        }

        #[diagnostic::do_not_recommend]
        impl Real for $t {
            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
            #[inline(always)]
            fn rounded_down(self, native: bool) -> Self {
                if native {
                    return self.floor();
                }
                let whole = self.rounded_inward(false);
                whole - if whole > self { 1.0 } else { 0.0 }
            }
            #[inline(always)]
            fn rounded_up(self, native: bool) -> Self {
                if native { self.ceil() } else { -(-self).rounded_down(false) }
            }
            #[inline(always)]
            fn rounded_inward(self, native: bool) -> Self {
                if native {
                    return self.trunc();
                }
                let nearest = self.abs().rounded_half_even(false);
                (nearest - if nearest > self.abs() { 1.0 } else { 0.0 }).copysign(self)
            }
            #[inline(always)]
            fn rounded_half_away(self, native: bool) -> Self {
                (self + const { $t::next_down(0.5) }.copysign(self)).rounded_inward(native)
            }
            #[inline(always)]
            fn rounded_half_even(self, native: bool) -> Self {
                if native {
                    return self.round_ties_even();
                }
                // From here up, every float is an integer.
                const WHOLE: $t = 1.0 / $t::EPSILON;
                let size = self.abs();
                (if size < WHOLE { (size + WHOLE) - WHOLE } else { size }).copysign(self)
            }
            #[inline(always)]
            fn with_sign_of(self, other: Self) -> Self {
                self.copysign(other)
            }
            #[inline(always)]
            fn hypotenuse(self, other: Self) -> Self {
                /// Two to the power of that many 64ths of the greatest exponent.
                const fn power(share: i32) -> $t {
                    two_to($t::MAX_EXP * share / 64) as $t
                }
                // The square of the longer side then neither overflows nor comes near the subnormals.
                let (a, b) = (self.abs(), other.abs());
                let longer = if a > b { a } else { b };
                let (scale, back) = if longer > const { power(30) } {
                    const { (power(-35), power(35)) }
                } else if longer < const { power(-20) } {
                    const { (power(50), power(-50)) }
                } else {
                    (1.0, 1.0)
                };
                let length = ((a * scale) * (a * scale) + (b * scale) * (b * scale)).sqrt() * back;
                if (a == Self::INFINITY) | (b == Self::INFINITY) { Self::INFINITY } else { length }
            }
        }
    )*};
}
floats!(f32 f64);
