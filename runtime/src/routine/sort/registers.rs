//! The registers in which AVX2 and AVX-512 order keys. A key of 64 bits moves as two words of 32.
//!
//! AVX2 has no minimum of such keys, and sorts them no sooner than scalar code does.

use std::arch::x86_64::*;

use wide::bytemuck::cast;

use super::quick::Orders;
use crate::simd::{Avx2, Avx512, SET_FIRST};

const WORDS: [[u32; 8]; 2] = [[0, 1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13, 14, 15]];

/// Implements [`Orders`] with intrinsics.
macro_rules! orders {
    ($isa:ident $key:ident $register:ident, $this:ident: $($name:ident($($argument:ident: $type:ty),*) -> $out:ty = $body:expr;)*) => {
        impl Orders<$key> for $isa {
            type Register = $register;

            $(#[inline(always)]
            fn $name($this, $($argument: $type),*) -> $out {
                // SAFETY: `self` proves the tier of these intrinsics, none of which touches memory.
                unsafe { $body }
            })*
        }
    };
}

orders! {
    Avx2 u32 __m256i, self:
    splat(key: u32) -> __m256i = _mm256_set1_epi32(key as i32);
    split(keys: __m256i, pivot: __m256i) -> (__m256i, usize) = {
        let below = !_mm256_movemask_ps(cast(_mm256_cmpeq_epi32(_mm256_max_epu32(keys, pivot), keys))) as u8;
        let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(SET_FIRST[usize::from(below)])));
        (_mm256_permutevar8x32_epi32(keys, order), below.count_ones() as usize)
    };
    ordered(a: __m256i, b: __m256i) -> [__m256i; 2] = [_mm256_min_epu32(a, b), _mm256_max_epu32(a, b)];
    swapped(keys: __m256i, bits: usize) -> __m256i =
        _mm256_permutevar8x32_epi32(keys, _mm256_xor_si256(cast(WORDS[0]), self.splat(bits as u32)));
    blended(both: [__m256i; 2], bit: usize) -> __m256i = {
        let bit = self.splat(bit as u32);
        _mm256_blendv_epi8(both[0], both[1], _mm256_cmpeq_epi32(_mm256_and_si256(cast(WORDS[0]), bit), bit))
    };
}

macro_rules! avx512 {
    ($($key:ident: $splat:ident $less:ident $compress:ident $min:ident $max:ident;)*) => {$(
        orders! {
            Avx512 $key __m512i, self:
            splat(key: $key) -> __m512i = $splat(key as _);
            split(keys: __m512i, pivot: __m512i) -> (__m512i, usize) = {
                let below = $less(keys, pivot);
                let others = Orders::<$key>::swapped(self, $compress(keys, !below, keys), 64 / size_of::<$key>() - 1);
                ($compress(others, below, keys), below.count_ones() as usize)
            };
            ordered(a: __m512i, b: __m512i) -> [__m512i; 2] = [$min(a, b), $max(a, b)];
            swapped(keys: __m512i, bits: usize) -> __m512i = {
                let bits = _mm512_set1_epi32((bits * size_of::<$key>() / 4) as i32);
                _mm512_permutexvar_epi32(_mm512_xor_si512(cast(WORDS), bits), keys)
            };
            blended(both: [__m512i; 2], bit: usize) -> __m512i = {
                let bit = _mm512_set1_epi32((bit * size_of::<$key>() / 4) as i32);
                _mm512_mask_blend_epi32(_mm512_test_epi32_mask(cast(WORDS), bit), both[0], both[1])
            };
        }
    )*};
}

avx512! {
    u32: _mm512_set1_epi32 _mm512_cmplt_epu32_mask _mm512_mask_compress_epi32 _mm512_min_epu32 _mm512_max_epu32;
    u64: _mm512_set1_epi64 _mm512_cmplt_epu64_mask _mm512_mask_compress_epi64 _mm512_min_epu64 _mm512_max_epu64;
}
