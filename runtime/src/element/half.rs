//! The storage types `f16` and `bf16`.
//!
//! The `half` crate's conversions branch, or detect the CPU for each element. These have no branch, so a
//! loop around them vectorises on any target. All of them round to nearest, ties to even.

use std::hint::select_unpredictable as select;

use half::{bf16, f16};

use super::primitive::conversions;
use super::{DType, Element, Primitive};

/// `f16` or `bf16`.
pub trait Half: Element {}

const SIGN: u32 = 1 << 31;
/// The bits of an `f32`'s significand that an `f16` lacks.
const DROPPED: u32 = f32::MANTISSA_DIGITS - f16::MANTISSA_DIGITS;
/// The difference between the exponent biases of `f32` and `f16`, in the exponent field of an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: f32 = f16::MIN_POSITIVE.to_f32_const();

#[inline(always)]
fn widen_f16(bits: u16) -> f32 {
    let (sign, magnitude) = (u32::from(bits) << 16 & SIGN, u32::from(bits & 0x7fff) << DROPPED);
    let normal = magnitude + REBIAS;
    // A subnormal is read with a leading one, which is then subtracted. Scaling would be slow on some CPUs.
    let subnormal = (f32::from_bits(magnitude + LEAST_NORMAL.to_bits()) - LEAST_NORMAL).to_bits();
    let finite = select(magnitude < 0x0400 << DROPPED, subnormal, normal);
    f32::from_bits(sign | select(magnitude >= 0x7c00 << DROPPED, normal + REBIAS, finite))
}

#[inline(always)]
fn narrow_f16(x: f32) -> u16 {
    let (sign, size) = (x.to_bits() & SIGN, x.abs());
    // The last place of 0.5 is worth the least `f16`, so the addition rounds to a multiple of that.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let normal = shift_rounding(size.to_bits().wrapping_sub(REBIAS), DROPPED);
    let beyond = select(x.is_nan(), 0x7e00, 0x7c00);
    (sign >> 16 | select(size < LEAST_NORMAL, subnormal, select(size < 65536.0, normal, beyond))) as u16
}

#[inline(always)]
fn widen_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
fn narrow_bf16(x: f32) -> u16 {
    // Rounding a NaN could carry it to zero, and cutting it could leave infinity.
    select(x.is_nan(), x.to_bits() >> 16 | 0x40, shift_rounding(x.to_bits(), 16)) as u16
}

#[inline(always)]
fn shift_rounding(bits: u32, count: u32) -> u32 {
    bits.wrapping_add((1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

/// Rounds to the neighbour whose last bit is set, so that a second, coarser rounding is as good as one.
#[inline(always)]
fn rounded_to_odd(x: f64) -> f32 {
    let near = x as f32;
    let (ours, theirs) = (f64::from(near).abs(), x.abs());
    f32::from_bits((near.to_bits() - u32::from(ours > theirs)) | u32::from(ours != theirs))
}

/// The same for an integer.
#[inline(always)]
fn cut_to_odd(x: i128) -> f64 {
    let (size, kept) = (x.unsigned_abs(), f64::MANTISSA_DIGITS);
    if size >> kept == 0 {
        return x as i64 as f64;
    }
    let cut = u128::BITS - size.leading_zeros() - kept;
    let odd = ((size >> cut) | u128::from(size.trailing_zeros() < cut)) << cut;
    if x < 0 { -(odd as f64) } else { odd as f64 }
}

macro_rules! halves {
    ($($t:ident: $dtype:ident, $widen:ident, $narrow:ident, $limit:expr;)*) => {$(
        impl Primitive for $t {
            const DTYPE: DType = DType::$dtype;
            const LIMITS: (i128, i128) = (-$limit, $limit);

            #[inline(always)]
            fn cast_to<T: Primitive>(self) -> T {
                if const { matches!(T::DTYPE, DType::$dtype) } {
                    // SAFETY: only this type has its tag.
                    unsafe { std::mem::transmute_copy(&self) }
                } else {
                    T::of_f32($widen(self.to_bits()))
                }
            }
            conversions!(of_i64: i64, of_u64: u64, of_i128: i128 => |x| Self::of_f64(cut_to_odd(x as i128)));
            #[inline(always)]
            fn of_f32(x: f32) -> Self {
                Self::from_bits($narrow(x))
            }
            #[inline(always)]
            fn of_f64(x: f64) -> Self {
                Self::of_f32(rounded_to_odd(x))
            }
            #[inline(always)]
            fn saturate_to<T: Primitive>(self) -> T {
                $widen(self.to_bits()).saturate_to()
            }
            #[inline(always)]
            fn in_order(self) -> impl PartialOrd {
                self
            }
            #[inline(always)]
            fn merged(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() | other.to_bits())
            }
        }

        impl Half for $t {}
    )*};
}

halves! {
    f16: F16, widen_f16, narrow_f16, 65504;
    bf16: Bf16, widen_bf16, narrow_bf16, i128::MAX;
}
