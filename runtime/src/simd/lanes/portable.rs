//! The registers of the baseline tier: `wide`'s 128-bit vectors, which are SSE2, NEON or WebAssembly SIMD.

use wide::{f32x4, f64x2};

use super::register::Register;
use crate::simd::Portable;

/// Only on x86 do `wide`'s fast minimum and maximum give their second operand for a NaN.
const X86: bool = cfg!(target_feature = "sse2");

macro_rules! methods {
    ($($name:ident($this:ident $(, $arg:ident: $type:ty)*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($this $(, $arg: $type)*) -> Self {
            $body
        }
    )*};
}

macro_rules! register {
    ($vector:ident, $scalar:ident) => {
        // SAFETY: `wide`'s vectors are plain arrays of lanes, and use only what the target always has.
        unsafe impl Register for $vector {
            type Scalar = $scalar;
            type Isa = Portable;
            const FUSED: bool = cfg!(all(target_arch = "aarch64", target_feature = "neon"));

            methods! {
                splat(self, value: f64) => $vector::splat(value as $scalar);
                add(self, other: Self) => self + other;
                sub(self, other: Self) => self - other;
                mul(self, other: Self) => self * other;
                div(self, other: Self) => self / other;
                mul_add(self, factor: Self, term: Self) => if Self::FUSED {
                    // `wide` does not promise to round once, and `FUSED` does.
                    let (mut lanes, factor, term) = (self.to_array(), factor.to_array(), term.to_array());
                    for i in 0..Self::WIDTH {
                        lanes[i] = lanes[i].mul_add(factor[i], term[i]);
                    }
                    Self::from(lanes)
                } else {
                    self * factor + term
                };
                sqrt(self) => $vector::sqrt(self);
                at_most(self, limit: Self) =>
                    if X86 { limit.fast_min(self) } else { limit.simd_lt(self).select(limit, self) };
                at_least(self, limit: Self) =>
                    if X86 { limit.fast_max(self) } else { self.simd_lt(limit).select(limit, self) };
                lt(self, other: Self) => self.simd_lt(other);
                le(self, other: Self) => self.simd_le(other);
                eq(self, other: Self) => self.simd_eq(other);
                select(self, yes: Self, no: Self) => $vector::select(self, yes, no);
                and(self, other: Self) => self & other;
                and_not(self, other: Self) => self & !other;
                or(self, other: Self) => self | other;
                xor(self, other: Self) => self ^ other;
                add_bits(self, other: Self) => Self::from_bits(self.to_bits() + other.to_bits());
                sub_bits(self, other: Self) => Self::from_bits(self.to_bits() - other.to_bits());
                shl(self, count: u32) => Self::from_bits(self.to_bits() << count);
                shr(self, count: u32) => Self::from_bits(self.to_bits() >> count);
            }

            #[inline(always)]
            fn all(self) -> bool {
                $vector::all(self)
            }
        }
    };
}

register!(f32x4, f32);
register!(f64x2, f64);
