//! The 128-bit vectors that every CPU has.

use std::ops::Mul;

use wide::bytemuck::cast;
use wide::{f32x4, f64x2, u8x16, u16x8, u32x4, u64x2};

use super::lanes::Lanes;

macro_rules! portable_vectors {
    ($($vector:ty: [$number:ty; $width:literal], $mul:path);*) => {$(
        impl Lanes for $vector {
            type Element = $number;
            const WIDTH: usize = $width;

            #[inline(always)]
            unsafe fn splat(from: *const $number) -> Self {
                // SAFETY: the caller vouches for one element.
                Self::from([unsafe { *from }; $width])
            }

            #[inline(always)]
            unsafe fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            unsafe fn plus_product(self, a: Self, b: Self) -> Self {
                self + $mul(a, b)
            }
        }
    )*};
}
portable_vectors! {
    f32x4: [f32; 4], Mul::mul;
    f64x2: [f64; 2], Mul::mul;
    u16x8: [u16; 8], Mul::mul;
    u32x4: [u32; 4], multiply_u32x4
}

/// SSE2 multiplies only the even lanes. `wide` falls back on scalars there, which is slower than no vectors.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn multiply_u32x4(a: u32x4, b: u32x4) -> u32x4 {
    use std::arch::x86_64::{_mm_mul_epu32, _mm_shuffle_epi32, _mm_unpacklo_epi32};
    let (a, b) = (cast(a), cast(b));
    // SAFETY: every x86-64 CPU has SSE2.
    cast(unsafe {
        let even = _mm_mul_epu32(a, b);
        let odd = _mm_mul_epu32(_mm_shuffle_epi32::<0b11_11_01_01>(a), _mm_shuffle_epi32::<0b11_11_01_01>(b));
        _mm_unpacklo_epi32(_mm_shuffle_epi32::<0b10_00>(even), _mm_shuffle_epi32::<0b10_00>(odd))
    })
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn multiply_u32x4(a: u32x4, b: u32x4) -> u32x4 {
    a * b
}

/// Eight bytes, each in the low half of a 16-bit lane, because x86 cannot multiply bytes.
#[derive(Clone, Copy)]
pub struct WidenedBytes(u16x8);

impl Lanes for WidenedBytes {
    type Element = u8;
    const WIDTH: usize = 8;

    #[inline(always)]
    unsafe fn splat(from: *const u8) -> Self {
        // SAFETY: the caller vouches for one element.
        Self(u16x8::from([unsafe { *from }.into(); 8]))
    }

    #[inline(always)]
    unsafe fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    unsafe fn plus_product(self, a: Self, b: Self) -> Self {
        Self(self.0 + a.0 * b.0)
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller vouches for eight bytes.
        let bytes = unsafe { from.cast::<u64>().read_unaligned() };
        Self(u16x8::from_u8x16_low(cast(u64x2::from([bytes, 0]))))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        let low = cast(self.0 & u16x8::from([0xff; 8]));
        let [bytes, _]: [u64; 2] = cast(u8x16::narrow_i16x8(low, low));
        // SAFETY: the caller vouches for eight bytes.
        unsafe { to.cast::<u64>().write_unaligned(bytes) }
    }
}
