//! The small vector trait that the kernels are written over, and its portable implementations.
//!
//! Each element type has three vector types: AVX2, 128-bit portable, and the element itself as one lane. A
//! kernel is compiled once for each, and runs on the widest that fits its data, so it needs no masks.

use std::ops::{Add, Mul};

use wide::bytemuck::cast;
use wide::{f32x4, f64x2, u8x16, u16x8, u32x4, u64x2};

#[cfg(target_arch = "x86_64")]
use super::avx2::Avx2;
use super::library::Gemm;

/// An element type of a product. It is also a vector of one lane.
pub trait Number: Lanes<Element = Self> {
    /// The vector that every CPU has, such as `f32x4` for `f32`.
    type Portable: Lanes<Element = Self>;
    /// The vector of the AVX2 tier.
    #[cfg(target_arch = "x86_64")]
    type Avx2: Lanes<Element = Self>;
    const ZERO: Self;
    const ONE: Self;
    /// The GEMM library's routine, for the types that have one.
    const GEMM: Option<Gemm<Self>>;
}

/// A vector of `WIDTH` elements. Integers wrap.
///
/// # Safety
///
/// Every method needs a CPU that has this type's instructions. `load` and `store` also need `WIDTH`
/// accessible elements, aligned as elements, and `splat` needs one.
#[allow(clippy::missing_safety_doc, reason = "the trait states it once for all methods")]
pub trait Lanes: Copy {
    type Element: Number;
    const WIDTH: usize;

    /// Calls an `#[inline(always)]` body in a function of its own that may use this type's instructions.
    #[inline(never)]
    unsafe fn enter(body: impl FnOnce()) {
        body();
    }

    unsafe fn splat(from: *const Self::Element) -> Self;
    unsafe fn plus(self, other: Self) -> Self;
    /// `self + a * b`, fused where that is faster.
    unsafe fn plus_product(self, a: Self, b: Self) -> Self;

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: the pointer comes from a reference, and the caller vouches for the CPU.
        unsafe { Self::splat(&Self::Element::ZERO) }
    }

    #[inline(always)]
    unsafe fn load(from: *const Self::Element) -> Self {
        const { assert!(size_of::<Self>() == Self::WIDTH * size_of::<Self::Element>()) };
        // SAFETY: `Self` is exactly the `WIDTH` numbers that the caller vouches for.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        const { assert!(size_of::<Self>() == Self::WIDTH * size_of::<Self::Element>()) };
        // SAFETY: as in `load`.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// The sum of the lanes.
    #[inline(always)]
    unsafe fn total(self) -> Self::Element {
        const { assert!(Self::WIDTH <= 16 && Self::WIDTH.is_power_of_two()) };
        let mut lanes = [Self::Element::ZERO; 16];
        // SAFETY: `lanes` holds at least `WIDTH` elements, and the caller vouches for the CPU.
        unsafe {
            self.store(lanes.as_mut_ptr());
            for half in [8, 4, 2, 1] {
                for i in 0..if half < Self::WIDTH { half } else { 0 } {
                    lanes[i] = lanes[i].plus(lanes[i + half]);
                }
            }
        }
        lanes[0]
    }
}

/// Calls `$kernel::<V>` with the widest vector `V` of `$number` that `$tier` has and `$room` elements fill.
///
/// The AVX-512 tier runs the AVX2 kernels.
macro_rules! on_widest {
    ($tier:expr, $number:ident, $room:expr, $kernel:ident($($argument:expr),*)) => {
        match ($tier.level(), $room) {
            #[cfg(target_arch = "x86_64")]
            (level, room) if level >= $crate::SimdLevel::Avx2 && room >= $number::Avx2::WIDTH => {
                $kernel::<$number::Avx2>($($argument),*)
            }
            (_, room) if room >= $number::Portable::WIDTH => $kernel::<$number::Portable>($($argument),*),
            _ => $kernel::<$number>($($argument),*),
        }
    };
}
pub(super) use on_widest;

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
