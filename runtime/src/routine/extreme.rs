//! The least or the greatest of some values, in a loop that LLVM vectorises.
//!
//! It may not reorder floats, so each is compared as an integer with the same order. That order is rotated so that a NaN
//! of either sign wins.

use crate::element::{DType, Primitive};

/// A NaN if there is one.
#[inline(always)]
pub fn extreme<T: Primitive, const GREATEST: bool>(values: &[T]) -> T {
    macro_rules! by_keys {
        ($Float:ident, $Bits:ident, $of:ident) => {{
            // Turns a sign and a magnitude into an integer with the same order, and back.
            let ordered = |bits: $Bits| bits ^ (bits >> ($Bits::BITS - 1) & $Bits::MAX);
            // The number of NaNs of one sign, with the sign that carries the losing ones round to the winning end.
            let rotation: $Bits = ((1 << ($Float::MANTISSA_DIGITS - 1)) - 1) * if GREATEST { -1 } else { 1 };
            let key = |value: T| ordered(value.cast_to::<$Float>().to_bits().cast_signed()).wrapping_add(rotation);
            let mut total = key(T::extreme(!GREATEST));
            for &value in values {
                total = if GREATEST { total.max(key(value)) } else { total.min(key(value)) };
            }
            T::$of($Float::from_bits(ordered(total.wrapping_sub(rotation)).cast_unsigned()))
        }};
    }
    if const { matches!(T::DTYPE, DType::F32) } {
        by_keys!(f32, i32, of_f32)
    } else if const { matches!(T::DTYPE, DType::F64) } {
        by_keys!(f64, i64, of_f64)
    } else {
        let mut total = T::extreme(!GREATEST);
        for &value in values {
            total = if GREATEST { total.greater(value) } else { total.lesser(value) };
        }
        total
    }
}
