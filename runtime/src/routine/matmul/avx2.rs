//! The AVX2 vectors. They use intrinsics because `wide` picks its instructions at compile time.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

use super::lanes::Lanes;

/// A 256-bit vector of `T`. Bytes sit in the low halves of 16-bit lanes, because x86 cannot multiply bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Avx2<T>(__m256i, PhantomData<T>);

#[target_feature(enable = "avx2,fma")]
#[inline(never)]
fn with_avx2(body: impl FnOnce()) {
    body();
}

macro_rules! vector {
    (
        [$number:ty; $width:literal] in $register:ty, $splat:ident, $add:ident,
        |$sum:ident, $a:ident, $b:ident| $plus_product:expr $(, $($method:item)*)?
    ) => {
        impl Avx2<$number> {
            #[inline(always)]
            #[allow(clippy::useless_transmute, reason = "only the float registers differ")]
            fn of(register: $register) -> Self {
                // SAFETY: both types are 256 bits with no invalid pattern.
                Self(unsafe { transmute::<$register, __m256i>(register) }, PhantomData)
            }

            #[inline(always)]
            fn register(self) -> $register {
                // SAFETY: as in `of`.
                unsafe { transmute::<Self, $register>(self) }
            }
        }

        impl Lanes for Avx2<$number> {
            type Element = $number;
            const WIDTH: usize = $width;

            #[inline(always)]
            unsafe fn enter(body: impl FnOnce()) {
                // SAFETY: the caller vouches for the CPU.
                unsafe { with_avx2(body) }
            }

            #[inline(always)]
            unsafe fn splat(from: *const $number) -> Self {
                // SAFETY: the caller vouches for the CPU and for one element.
                Self::of(unsafe { $splat(*from as _) })
            }

            #[inline(always)]
            unsafe fn plus(self, other: Self) -> Self {
                // SAFETY: the caller vouches for the CPU.
                Self::of(unsafe { $add(self.register(), other.register()) })
            }

            #[inline(always)]
            unsafe fn plus_product(self, a: Self, b: Self) -> Self {
                let ($sum, $a, $b) = (self.register(), a.register(), b.register());
                // SAFETY: the caller vouches for the CPU.
                Self::of(unsafe { $plus_product })
            }

            $($($method)*)?
        }
    };
}

vector!([f32; 8] in __m256, _mm256_set1_ps, _mm256_add_ps, |sum, a, b| _mm256_fmadd_ps(a, b, sum));
vector!([f64; 4] in __m256d, _mm256_set1_pd, _mm256_add_pd, |sum, a, b| _mm256_fmadd_pd(a, b, sum));
vector!(
    [u16; 16] in __m256i, _mm256_set1_epi16, _mm256_add_epi16,
    |sum, a, b| _mm256_add_epi16(sum, _mm256_mullo_epi16(a, b))
);
vector!(
    [u32; 8] in __m256i, _mm256_set1_epi32, _mm256_add_epi32,
    |sum, a, b| _mm256_add_epi32(sum, _mm256_mullo_epi32(a, b))
);
vector!(
    [u64; 4] in __m256i, _mm256_set1_epi64x, _mm256_add_epi64,
    |sum, a, b| {
        // Long multiplication in 32-bit digits; the product of the high digits wraps away.
        let low_by_high = _mm256_mul_epu32(a, _mm256_srli_epi64::<32>(b));
        let high_by_low = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), b);
        let high = _mm256_slli_epi64::<32>(_mm256_add_epi64(low_by_high, high_by_low));
        _mm256_add_epi64(sum, _mm256_add_epi64(_mm256_mul_epu32(a, b), high))
    }
);
// A byte splat also fills the high halves, which never reach the low halves of a sum or product.
vector!(
    [u8; 16] in __m256i, _mm256_set1_epi8, _mm256_add_epi16,
    |sum, a, b| _mm256_add_epi16(sum, _mm256_mullo_epi16(a, b)),

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller vouches for the CPU and for 16 bytes.
        Self::of(unsafe { _mm256_cvtepu8_epi16(_mm_loadu_si128(from.cast())) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller vouches for the CPU and for 16 bytes.
        unsafe {
            let low = _mm256_and_si256(self.0, _mm256_set1_epi16(0xff));
            let bytes = _mm_packus_epi16(_mm256_castsi256_si128(low), _mm256_extracti128_si256::<1>(low));
            _mm_storeu_si128(to.cast(), bytes);
        }
    }
);
