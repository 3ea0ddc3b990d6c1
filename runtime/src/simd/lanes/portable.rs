//! The registers of the baseline tier: `wide`'s 128-bit vectors, which are SSE2, NEON or WebAssembly SIMD.

use wide::{f32x4, f64x2};

use super::register::Register;
use crate::simd::Portable;

/// Only on x86 do `wide`'s fast minimum and maximum give their second operand for a NaN.
const X86: bool = cfg!(target_feature = "sse2");

macro_rules! methods {
    ($($name:ident($this:ident $(, $arg:ident)* $(; $number:ident: $type:ty)?) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(&self $(, &$arg: &Self)* $(, $number: $type)?) -> Self {
            let $this = *self;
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
                splat(_proof; value: f64) => $vector::splat(value as $scalar);
                add(own, other) => own + other;
                sub(own, other) => own - other;
                mul(own, other) => own * other;
                div(own, other) => own / other;
                mul_add(own, factor, term) => if Self::FUSED {
                    // `wide` does not promise to round once, and `FUSED` does.
                    let (mut lanes, factor, term) = (own.to_array(), factor.to_array(), term.to_array());
                    for i in 0..Self::WIDTH {
                        lanes[i] = lanes[i].mul_add(factor[i], term[i]);
                    }
                    Self::from(lanes)
                } else {
                    own * factor + term
                };
                sqrt(own) => $vector::sqrt(own);
                at_most(own, limit) =>
                    if X86 { limit.fast_min(own) } else { limit.simd_lt(own).select(limit, own) };
                at_least(own, limit) =>
                    if X86 { limit.fast_max(own) } else { own.simd_lt(limit).select(limit, own) };
                lt(own, other) => own.simd_lt(other);
                le(own, other) => own.simd_le(other);
                eq(own, other) => own.simd_eq(other);
                select(own, yes, no) => $vector::select(own, yes, no);
                and(own, other) => own & other;
                and_not(own, other) => own & !other;
                or(own, other) => own | other;
                xor(own, other) => own ^ other;
                add_bits(own, other) => Self::from_bits(own.to_bits() + other.to_bits());
                sub_bits(own, other) => Self::from_bits(own.to_bits() - other.to_bits());
                shl(own; count: u32) => Self::from_bits(own.to_bits() << count);
                shr(own; count: u32) => Self::from_bits(own.to_bits() >> count);
            }

            #[inline(always)]
            fn all(&self) -> bool {
                $vector::all(*self)
            }
        }
    };
}

register!(f32x4, f32);
register!(f64x2, f64);
