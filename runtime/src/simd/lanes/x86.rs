//! The registers of the AVX2 and AVX-512 tiers. Each operation gives the same bits on both.
//!
//! `wide` cannot serve here: it picks its instructions when it is compiled, not at run time.
//!
//! AVX-512 compares into mask registers. A comparison spreads its mask over a vector, and whatever uses it gathers it
//! again. LLVM cancels the two, so the mask stays in its register.

#![allow(
    clippy::missing_transmute_annotations,
    clippy::useless_transmute,
    reason = "each intrinsic has types of its own"
)]

use std::arch::x86_64::*;
use std::convert::identity;
// A checked cast would take a third of the time of a debug build.
use std::mem::transmute as cast;

use super::register::Register;
use crate::simd::{Avx2, Avx512};

macro_rules! methods {
    ($($name:ident($this:ident $(, $arg:ident: $type:ty)*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(&$this $(, $arg: $type)*) -> Self {
            // SAFETY: `self` proves its tier (`Register` invariant 2), and no intrinsic of a register needs more.
            // Vectors of one size hold any bits.
            Self(unsafe { cast($body) })
        }
    )*};
}

/// Defines a register from its intrinsics. `$spread` turns the result of `$cmp` into a vector, and `$signs` gives a bit
/// for each lane of that.
macro_rules! register {
    (
        $name:ident($vector:ty): $scalar:ty, $isa:ty;
        $splat:ident $add:ident $sub:ident $mul:ident $div:ident $mul_add:ident $sqrt:ident $min:ident $max:ident
        $and:ident $not_and:ident $or:ident $xor:ident $add_bits:ident $sub_bits:ident $shl:ident $shr:ident
        $cmp:ident $spread:ident $signs:ident |$mask:ident, $yes:ident, $no:ident| $select:expr
    ) => {
        #[doc = concat!("Lanes of `", stringify!($scalar), "`. A value proves [`", stringify!($isa), "`].")]
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($vector);

        // SAFETY: the transparent vector is an array of its scalars, and each intrinsic belongs to its tier.
        unsafe impl Register for $name {
            type Scalar = $scalar;
            type Isa = $isa;
            const FUSED: bool = true;

            methods! {
                splat(self, value: f64) => $splat(value as $scalar);
                add(self, other: &Self) => $add(self.0, other.0);
                sub(self, other: &Self) => $sub(self.0, other.0);
                mul(self, other: &Self) => $mul(self.0, other.0);
                div(self, other: &Self) => $div(self.0, other.0);
                mul_add(self, factor: &Self, term: &Self) => $mul_add(self.0, factor.0, term.0);
                sqrt(self) => $sqrt(self.0);
                at_most(self, limit: &Self) => $min(limit.0, self.0);
                at_least(self, limit: &Self) => $max(limit.0, self.0);
                lt(self, other: &Self) => $spread($cmp::<_CMP_LT_OQ>(self.0, other.0));
                le(self, other: &Self) => $spread($cmp::<_CMP_LE_OQ>(self.0, other.0));
                eq(self, other: &Self) => $spread($cmp::<_CMP_EQ_OQ>(self.0, other.0));
                select(self, yes: &Self, no: &Self) => {
                    let ($mask, $yes, $no) = (cast(self.0), yes.0, no.0);
                    $select
                };
                and(self, other: &Self) => $and(self.0, other.0);
                and_not(self, other: &Self) => $not_and(other.0, self.0);
                or(self, other: &Self) => $or(self.0, other.0);
                xor(self, other: &Self) => $xor(self.0, other.0);
                add_bits(self, other: &Self) => $add_bits(cast(self.0), cast(other.0));
                sub_bits(self, other: &Self) => $sub_bits(cast(self.0), cast(other.0));
                shl(self, count: u32) => $shl(cast(self.0), _mm_cvtsi32_si128(count as i32));
                shr(self, count: u32) => $shr(cast(self.0), _mm_cvtsi32_si128(count as i32));
            }

            #[inline(always)]
            fn all(&self) -> bool {
                // SAFETY: `self` proves its tier, and vectors of one size hold any bits.
                unsafe { $signs(cast(self.0)) as u32 == (1 << Self::WIDTH) - 1 }
            }
        }
    };
}

register! {
    F32x8(__m256): f32, Avx2;
    _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_fmadd_ps _mm256_sqrt_ps
    _mm256_min_ps _mm256_max_ps _mm256_and_ps _mm256_andnot_ps _mm256_or_ps _mm256_xor_ps
    _mm256_add_epi32 _mm256_sub_epi32 _mm256_sll_epi32 _mm256_srl_epi32
    _mm256_cmp_ps identity _mm256_movemask_ps |mask, yes, no| _mm256_blendv_ps(no, yes, mask)
}

register! {
    F64x4(__m256d): f64, Avx2;
    _mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_fmadd_pd _mm256_sqrt_pd
    _mm256_min_pd _mm256_max_pd _mm256_and_pd _mm256_andnot_pd _mm256_or_pd _mm256_xor_pd
    _mm256_add_epi64 _mm256_sub_epi64 _mm256_sll_epi64 _mm256_srl_epi64
    _mm256_cmp_pd identity _mm256_movemask_pd |mask, yes, no| _mm256_blendv_pd(no, yes, mask)
}

register! {
    F32x16(__m512): f32, Avx512;
    _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_fmadd_ps _mm512_sqrt_ps
    _mm512_min_ps _mm512_max_ps _mm512_and_ps _mm512_andnot_ps _mm512_or_ps _mm512_xor_ps
    _mm512_add_epi32 _mm512_sub_epi32 _mm512_sll_epi32 _mm512_srl_epi32
    _mm512_cmp_ps_mask _mm512_movm_epi32 _mm512_movepi32_mask
    |mask, yes, no| _mm512_mask_blend_ps(_mm512_movepi32_mask(mask), no, yes)
}

register! {
    F64x8(__m512d): f64, Avx512;
    _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_fmadd_pd _mm512_sqrt_pd
    _mm512_min_pd _mm512_max_pd _mm512_and_pd _mm512_andnot_pd _mm512_or_pd _mm512_xor_pd
    _mm512_add_epi64 _mm512_sub_epi64 _mm512_sll_epi64 _mm512_srl_epi64
    _mm512_cmp_pd_mask _mm512_movm_epi64 _mm512_movepi64_mask
    |mask, yes, no| _mm512_mask_blend_pd(_mm512_movepi64_mask(mask), no, yes)
}
