//! The operators that work on the true values of their arguments, where no promoted type holds both: a `u64` that has
//! wrapped into an `i64`, and an integer beside a constant.

use super::function::Facts;
use crate::element::{Arithmetic, DType, Primitive};
use crate::simd::IS_DEBUG;

/// A value, and whether it is a `u64` that has wrapped to a negative number.
type Wrapped<T> = (T, bool);

impl Facts {
    /// The argument with this number.
    #[inline(always)]
    pub(super) fn of<T: Primitive>(&self, number: u8, value: T) -> Wrapped<T> {
        (
            value,
            const { matches!(T::DTYPE, DType::I64) }
                && self.wrapped >> number & 1 == 1
                && value.cast_to::<i64>() < 0,
        )
    }
}

#[inline(always)]
pub fn lesser<T: Primitive>((a, is_a_high): Wrapped<T>, (b, is_b_high): Wrapped<T>) -> Wrapped<T> {
    let other = if is_a_high { b } else { a };
    (if is_a_high == is_b_high { a.lesser(b) } else { other }, is_a_high & is_b_high)
}

#[inline(always)]
pub fn greater<T: Primitive>((a, is_a_high): Wrapped<T>, (b, is_b_high): Wrapped<T>) -> Wrapped<T> {
    let high = if is_a_high { a } else { b };
    (if is_a_high == is_b_high { a.greater(b) } else { high }, is_a_high | is_b_high)
}

/// The quotient and the remainder. The first is truncated, or rounded down if it `FLOORS`.
#[inline(always)]
pub fn divided<T: Arithmetic, const FLOORS: bool>(a: T, b: T, facts: Facts) -> (T, T) {
    if const { matches!(T::DTYPE, DType::I64) } && facts.wrapped != 0 {
        let is_negative = |number: u8, value: T| (value < T::of_i64(0)) & !facts.of(number, value).1;
        let signed = |value: T, is_negative: bool| if is_negative { value.negated() } else { value };
        let (is_a_negative, is_b_negative) = (is_negative(0, a), is_negative(1, b));
        let (quotient, rest) = signed(a, is_a_negative)
            .cast_to::<u64>()
            .divided(signed(b, is_b_negative).cast_to(), facts.literal);
        let differ = is_a_negative != is_b_negative;
        let (quotient, overshot) = (signed(T::of_u64(quotient), differ), FLOORS & differ & (rest != 0));
        let rest = signed(T::of_u64(rest), is_a_negative);
        if overshot { (quotient.minus(T::of_i64(1)), rest.plus(b)) } else { (quotient, rest) }
    } else if FLOORS {
        a.floor_divided(b, facts.literal)
    } else {
        a.divided(b, facts.literal)
    }
}

/// One of `==` to `>=`.
pub trait Comparison {
    fn holds<T: Primitive>(a: T, b: T) -> bool;
}

/// A comparison with its sides swapped.
struct Swapped<C>(C);

impl<C: Comparison> Comparison for Swapped<C> {
    #[inline(always)]
    fn holds<T: Primitive>(a: T, b: T) -> bool {
        C::holds(b, a)
    }
}

/// Compares two values of one type, or an integer with a constant at its full width.
#[inline(always)]
pub fn compare<C: Comparison, A: Primitive, B: Primitive>(a: A, b: B, facts: Facts) -> bool {
    if const { A::DTYPE as u8 == B::DTYPE as u8 && size_of::<A>() == size_of::<B>() } {
        let ((a, is_a_high), (b, is_b_high)) = (facts.of(0, a), facts.of(1, b.cast_to::<A>()));
        if is_a_high == is_b_high { C::holds(a, b) } else { C::holds(is_a_high, is_b_high) }
    } else if const { A::DTYPE.is_float() || size_of::<A>() > size_of::<B>() } {
        with_constant::<Swapped<C>, B, A>(b, a)
    } else {
        with_constant::<C, A, B>(a, b)
    }
}

/// The loop compares in the integer's own type, with a neighbour of the constant. The rest does not change in it.
#[inline(always)]
fn with_constant<C: Comparison, T: Primitive, Full: Primitive>(integer: T, constant: Full) -> bool {
    // The items of a list do change, a `bool` has no neighbours, and a debug build would find them for each element.
    if const {
        (size_of::<Full>() == 8 || IS_DEBUG) && size_of::<T>() < size_of::<Full>() && !Full::DTYPE.is_float()
            || matches!(T::DTYPE, DType::Bool)
    } {
        return C::holds(integer.cast_to(), constant);
    }
    let (near, if_equal) = if const { Full::DTYPE.is_float() } {
        // The greatest integer of 64 bits is no `f64`, so only a greater constant gives it.
        let near: T = constant.cast_to();
        let is_beyond = size_of::<T>() == 8 && near == T::extreme(true);
        (near, if is_beyond { C::holds(0, 1) } else { C::holds(near.cast_to(), constant) })
    } else {
        let near: T = constant.saturate_to();
        (near, C::holds(near.cast_to::<i128>(), constant.cast_to()))
    };
    let holds = |sign: i8| if constant.is_unordered() { if_equal } else { C::holds(sign, 0) };
    let (is_below, is_above) = (integer.in_order() < near.in_order(), integer.in_order() > near.in_order());
    is_below & holds(-1) | (integer == near) & if_equal | is_above & holds(1)
}
