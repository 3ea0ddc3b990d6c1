//! What the operators do to one value. Every body is branch-free where it can be, so that loops vectorise.
//!
//! Which types implement a trait is the rule for which programs compile, so each carries its message.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::number::{DIVIDED_BY_ZERO, OVERFLOWED};
use super::{Ordered, Primitive};

/// `*`, which `bool` has too.
pub trait Multiply: Primitive {
    fn times(self, other: Self) -> Self;
}

/// The operations on all numbers. Integers wrap.
#[diagnostic::on_unimplemented(
    message = "this operation needs numbers, but its arguments are `{Self}`",
    label = "not defined on `{Self}`",
    note = "cast first, as in `mask as u8`, or use `&`, `|`, `^` and `!`"
)]
pub trait Algebra: Multiply {
    /// The type of its real part.
    type OnePart: Primitive;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn negated(self) -> Self;
    fn absolute(self) -> Self::OnePart;
    /// A power by multiplications. For floats it is within the error bound for exponents from -2 to 4.
    fn raised(self, exponent: i128) -> Self;
}

/// The operations on real numbers.
#[diagnostic::on_unimplemented(
    message = "this operation needs real numbers, but its arguments are `{Self}`",
    label = "not defined on `{Self}`",
    note = "cast a `bool` first, as in `mask as u8`; of a complex number, take `real`, `imag` or `abs`"
)]
pub trait Arithmetic: Algebra<OnePart = Self> + Ordered {
    /// Whether a zero divisor must be reported by the caller.
    const TRAPS: bool = false;

    /// The quotient, truncated for integers, and the remainder with the dividend's sign. A zero divisor
    /// gives any value. `literal` says that the compiler knows the divisor, and will do best on its own.
    fn divided(self, divisor: Self, literal: bool) -> (Self, Self);
    /// Python's `divmod`.
    fn floor_divided(self, divisor: Self, literal: bool) -> (Self, Self);

    /// -1, 0 or 1 by its sign, or NaN.
    #[inline(always)]
    fn direction(self) -> Self {
        let (zero, one) = (Self::of_i64(0), Self::of_i64(1));
        let (above, below) = (if self > zero { one } else { zero }, if self < zero { one } else { zero });
        if self.is_unordered() { self } else { above.minus(below) }
    }
}

/// `&`, `|`, `^` and `!`.
#[diagnostic::on_unimplemented(
    message = "bitwise operators need integers or `bool`, but the arguments are `{Self}`",
    label = "not defined on `{Self}`",
    note = "`&`, `|` and `^` bind tighter than comparisons: write `(a > 0) & (b > 0)`; a power is `a ** b`"
)]
pub trait Bitwise:
    Primitive + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

/// The integers, and their shifts. A count is taken modulo the width.
#[diagnostic::on_unimplemented(message = "expected an integer, found `{Self}`", label = "not an integer")]
pub trait Integer: Arithmetic {
    fn shifted_left(self, count: Self) -> Self;
    fn shifted_right(self, count: Self) -> Self;
}

impl Multiply for bool {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self & other
    }
}

#[diagnostic::do_not_recommend]
impl Bitwise for bool {}

/// The parts that wrapping integers and checked constants share.
macro_rules! shared_by_integers {
    (Algebra) => {
        type OnePart = Self;

        #[inline(always)]
        fn negated(self) -> Self {
            self.wrapping_neg()
        }
        #[inline(always)]
        fn absolute(self) -> Self {
            if is_negative(self) { self.negated() } else { self }
        }
    };
    (Arithmetic) => {
        #[inline(always)]
        fn floor_divided(self, divisor: Self, literal: bool) -> (Self, Self) {
            let (quotient, rest) = self.divided(divisor, literal);
            let overshot = (rest != 0) & (divisor != 0) & (is_negative(rest) != is_negative(divisor));
            (
                quotient.wrapping_sub(overshot as Self),
                if overshot { rest.wrapping_add(divisor) } else { rest },
            )
        }
    };
}

#[inline(always)]
fn is_negative<T: Ordered>(x: T) -> bool {
    x < T::of_i64(0)
}

/// A negative power is 0, except of 1 and -1, where only the exponent's parity matters.
#[inline(always)]
fn integer_power<T: Ordered>(base: T, exponent: i128, times: impl Fn(T, T) -> T) -> T {
    let one = T::of_i64(1);
    if exponent < 0 {
        let unit = (base == one) | (is_negative(base) & (base == T::of_i64(-1)));
        return if !unit {
            T::of_i64(0)
        } else if exponent & 1 == 1 {
            base
        } else {
            one
        };
    }
    let (mut result, mut square, mut rest) = (one, base, exponent as u128);
    while rest != 0 {
        if rest & 1 == 1 {
            result = times(result, square);
        }
        square = times(square, square);
        rest >>= 1;
    }
    result
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl Multiply for $t {
            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Algebra for $t {
            shared_by_integers!(Algebra);
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn raised(self, exponent: i128) -> Self {
                integer_power(self, exponent, Self::wrapping_mul)
            }
        }

        #[diagnostic::do_not_recommend]
        impl Arithmetic for $t {
            const TRAPS: bool = true;

            shared_by_integers!(Arithmetic);
            #[inline(always)]
            fn divided(self, divisor: Self, literal: bool) -> (Self, Self) {
                let divisor = divisor | (divisor == 0) as Self;
                // No CPU divides integer vectors, but a float with twice the bits gives the exact quotient.
                let quotient = if literal || Self::BITS > 32 {
                    self.wrapping_div(divisor)
                } else if Self::BITS <= 16 {
                    // SAFETY: the divisor is not zero, so the quotient is finite and below 2^16 in size.
                    unsafe { (self as f32 / divisor as f32).to_int_unchecked::<i32>() as Self }
                } else {
                    // Adding 1.5 * 2^52 leaves the nearest integer in the low bits, wrapped as `MIN / -1` must be.
                    const SHIFT: f64 = (3_u64 << 51) as f64;
                    let exact = self as f64 / divisor as f64;
                    let size = exact.abs();
                    let nearest = (size + SHIFT) - SHIFT;
                    let whole = nearest - if nearest > size { 1.0 } else { 0.0 };
                    (whole.copysign(exact) + SHIFT).to_bits() as Self
                };
                (quotient, self.wrapping_sub(quotient.wrapping_mul(divisor)))
            }
        }

        #[diagnostic::do_not_recommend]
        impl Bitwise for $t {}

        #[diagnostic::do_not_recommend]
        impl Integer for $t {
            #[inline(always)]
            fn shifted_left(self, count: Self) -> Self {
                self.wrapping_shl(count as u32)
            }
            #[inline(always)]
            fn shifted_right(self, count: Self) -> Self {
                self.wrapping_shr(count as u32)
            }
        }
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

/// Keeps a true result from being mistaken for one of the two reserved values.
#[inline(always)]
fn checked(result: Option<i128>) -> i128 {
    match result {
        Some(value) if value > DIVIDED_BY_ZERO => value,
        _ => OVERFLOWED,
    }
}

impl Multiply for i128 {
    #[inline(always)]
    fn times(self, other: Self) -> Self {
        checked(self.checked_mul(other))
    }
}

#[diagnostic::do_not_recommend]
impl Algebra for i128 {
    shared_by_integers!(Algebra);
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        checked(self.checked_add(other))
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        checked(self.checked_sub(other))
    }
    #[inline(always)]
    fn raised(self, exponent: i128) -> Self {
        integer_power(self, exponent, |a, b| {
            if a == OVERFLOWED || b == OVERFLOWED { OVERFLOWED } else { a.times(b) }
        })
    }
}

#[diagnostic::do_not_recommend]
impl Arithmetic for i128 {
    shared_by_integers!(Arithmetic);
    #[inline(always)]
    fn divided(self, divisor: Self, _: bool) -> (Self, Self) {
        match divisor {
            0 => (DIVIDED_BY_ZERO, DIVIDED_BY_ZERO),
            _ => (self.wrapping_div(divisor), self.wrapping_rem(divisor)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl Bitwise for i128 {}

#[diagnostic::do_not_recommend]
impl Integer for i128 {
    #[inline(always)]
    fn shifted_left(self, count: Self) -> Self {
        let shifted = self.wrapping_shl(count as u32);
        checked((shifted.wrapping_shr(count as u32) == self).then_some(shifted))
    }
    #[inline(always)]
    fn shifted_right(self, count: Self) -> Self {
        self.wrapping_shr(count as u32)
    }
}
