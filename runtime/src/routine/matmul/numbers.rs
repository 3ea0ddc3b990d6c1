//! The element types of a product: the vectors of each, and its arithmetic as a vector of one lane.

use std::ops::{Add, Mul};

use wide::{f32x4, f64x2, u16x8, u32x4};

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
use super::lanes::{Gemm, Lanes, Number};
use super::portable::WidenedBytes;

macro_rules! numbers {
    ($($number:ty: $portable:ty, $add:path, $mul:path, $gemm:expr;)*) => {$(
        impl Number for $number {
            type Portable = $portable;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = Avx2<$number>;
            const ZERO: Self = 0 as $number;
            const ONE: Self = 1 as $number;
            const GEMM: Option<Gemm<Self>> = $gemm;
        }

        impl Lanes for $number {
            type Element = Self;
            const WIDTH: usize = 1;

            #[inline(always)]
            unsafe fn splat(from: *const Self) -> Self {
                // SAFETY: the caller vouches for one element.
                unsafe { *from }
            }

            #[inline(always)]
            unsafe fn plus(self, other: Self) -> Self {
                $add(self, other)
            }

            #[inline(always)]
            unsafe fn plus_product(self, a: Self, b: Self) -> Self {
                $add(self, $mul(a, b))
            }
        }
    )*};
}
numbers! {
    f32: f32x4, Add::add, Mul::mul, Some(matrixmultiply::sgemm);
    f64: f64x2, Add::add, Mul::mul, Some(matrixmultiply::dgemm);
    u8: WidenedBytes, u8::wrapping_add, u8::wrapping_mul, None;
    u16: u16x8, u16::wrapping_add, u16::wrapping_mul, None;
    u32: u32x4, u32::wrapping_add, u32::wrapping_mul, None;
    // Neither SSE2 nor NEON multiplies 64-bit lanes.
    u64: u64, u64::wrapping_add, u64::wrapping_mul, None;
}
