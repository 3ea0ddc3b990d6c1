//! The registers of the AVX2 tier, which the AVX-512 tier shares.
//!
//! `wide` cannot serve here: it picks its instructions when it is compiled, not at run time.

use std::arch::x86_64::*;

use super::register::Register;
use crate::simd::Avx2;

/// Eight `f32` lanes. A value proves that the CPU has AVX2 and FMA.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F32x8(__m256);

/// Four `f64` lanes. A value proves that the CPU has AVX2 and FMA.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct F64x4(__m256d);

macro_rules! methods {
    ($($name:ident($this:ident $(, $arg:ident: $type:ty)*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($this $(, $arg: $type)*) -> Self {
            // SAFETY: `self` proves AVX2 and FMA (`Register` invariant 2), and no intrinsic here needs more.
            Self(unsafe { $body })
        }
    )*};
}

// SAFETY: a transparent `__m256` is eight `f32`, and the methods use only AVX2 and FMA.
unsafe impl Register for F32x8 {
    type Scalar = f32;
    type Isa = Avx2;
    const FUSED: bool = true;

    methods! {
        splat(self, value: f64) => _mm256_set1_ps(value as f32);
        add(self, other: Self) => _mm256_add_ps(self.0, other.0);
        sub(self, other: Self) => _mm256_sub_ps(self.0, other.0);
        mul(self, other: Self) => _mm256_mul_ps(self.0, other.0);
        div(self, other: Self) => _mm256_div_ps(self.0, other.0);
        mul_add(self, factor: Self, term: Self) => _mm256_fmadd_ps(self.0, factor.0, term.0);
        sqrt(self) => _mm256_sqrt_ps(self.0);
        at_most(self, limit: Self) => _mm256_min_ps(limit.0, self.0);
        at_least(self, limit: Self) => _mm256_max_ps(limit.0, self.0);
        lt(self, other: Self) => _mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0);
        le(self, other: Self) => _mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0);
        eq(self, other: Self) => _mm256_cmp_ps::<_CMP_EQ_OQ>(self.0, other.0);
        select(self, yes: Self, no: Self) => _mm256_blendv_ps(no.0, yes.0, self.0);
        and(self, other: Self) => _mm256_and_ps(self.0, other.0);
        and_not(self, other: Self) => _mm256_andnot_ps(other.0, self.0);
        or(self, other: Self) => _mm256_or_ps(self.0, other.0);
        xor(self, other: Self) => _mm256_xor_ps(self.0, other.0);
        add_bits(self, other: Self) =>
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(self.0), _mm256_castps_si256(other.0)));
        sub_bits(self, other: Self) =>
            _mm256_castsi256_ps(_mm256_sub_epi32(_mm256_castps_si256(self.0), _mm256_castps_si256(other.0)));
        shl(self, count: u32) =>
            _mm256_castsi256_ps(_mm256_sll_epi32(_mm256_castps_si256(self.0), _mm_cvtsi32_si128(count as i32)));
        shr(self, count: u32) =>
            _mm256_castsi256_ps(_mm256_srl_epi32(_mm256_castps_si256(self.0), _mm_cvtsi32_si128(count as i32)));
    }

    #[inline(always)]
    fn all(self) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_ps(self.0) == 0xff }
    }
}

// SAFETY: a transparent `__m256d` is four `f64`, and the methods use only AVX2 and FMA.
unsafe impl Register for F64x4 {
    type Scalar = f64;
    type Isa = Avx2;
    const FUSED: bool = true;

    methods! {
        splat(self, value: f64) => _mm256_set1_pd(value);
        add(self, other: Self) => _mm256_add_pd(self.0, other.0);
        sub(self, other: Self) => _mm256_sub_pd(self.0, other.0);
        mul(self, other: Self) => _mm256_mul_pd(self.0, other.0);
        div(self, other: Self) => _mm256_div_pd(self.0, other.0);
        mul_add(self, factor: Self, term: Self) => _mm256_fmadd_pd(self.0, factor.0, term.0);
        sqrt(self) => _mm256_sqrt_pd(self.0);
        at_most(self, limit: Self) => _mm256_min_pd(limit.0, self.0);
        at_least(self, limit: Self) => _mm256_max_pd(limit.0, self.0);
        lt(self, other: Self) => _mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0);
        le(self, other: Self) => _mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0);
        eq(self, other: Self) => _mm256_cmp_pd::<_CMP_EQ_OQ>(self.0, other.0);
        select(self, yes: Self, no: Self) => _mm256_blendv_pd(no.0, yes.0, self.0);
        and(self, other: Self) => _mm256_and_pd(self.0, other.0);
        and_not(self, other: Self) => _mm256_andnot_pd(other.0, self.0);
        or(self, other: Self) => _mm256_or_pd(self.0, other.0);
        xor(self, other: Self) => _mm256_xor_pd(self.0, other.0);
        add_bits(self, other: Self) =>
            _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(self.0), _mm256_castpd_si256(other.0)));
        sub_bits(self, other: Self) =>
            _mm256_castsi256_pd(_mm256_sub_epi64(_mm256_castpd_si256(self.0), _mm256_castpd_si256(other.0)));
        shl(self, count: u32) =>
            _mm256_castsi256_pd(_mm256_sll_epi64(_mm256_castpd_si256(self.0), _mm_cvtsi32_si128(count as i32)));
        shr(self, count: u32) =>
            _mm256_castsi256_pd(_mm256_srl_epi64(_mm256_castpd_si256(self.0), _mm_cvtsi32_si128(count as i32)));
    }

    #[inline(always)]
    fn all(self) -> bool {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_movemask_pd(self.0) == 0xf }
    }
}
