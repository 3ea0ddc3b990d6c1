//! The small vector trait that the kernels are written over.
//!
//! A kernel is compiled for three vectors: an AVX2 register, a portable one, and a single element. It runs on the
//! widest that fits its data, so it needs no masks.

use wide::bytemuck::{Pod, Zeroable, cast, cast_slice};
use wide::u8x16;

use crate::element::{Arithmetic, Primitive};
use crate::simd::{HALF, Isa};

/// An element type of a product: `f32`, `f64` or an unsigned integer.
pub trait Number: Arithmetic + Pod {
    /// What holds one in a register. It is wider than a byte, because x86 cannot multiply bytes.
    type Lane: Number;
}

macro_rules! numbers {
    ($($number:ty => $lane:ty),*) => {$(
        impl Number for $number {
            type Lane = $lane;
        }
    )*};
}
numbers!(f32 => f32, f64 => f64, u8 => u16, u16 => u16, u32 => u32, u64 => u64);

/// A vector of `WIDTH` elements. Integers wrap. A value proves that the CPU has its instructions, so each vector is
/// made from another.
pub trait Lanes<T: Number>: Copy {
    const WIDTH: usize;

    fn splat(self, value: T) -> Self;
    fn plus(self, other: Self) -> Self;
    /// `self + a * b`, fused where that is faster.
    fn plus_product(self, a: Self, b: Self) -> Self;
    /// The sum of the lanes.
    fn total(self) -> T;

    /// # Safety
    /// `from` has `WIDTH` initialised elements.
    unsafe fn load(self, from: *const T) -> Self;

    /// # Safety
    /// `to` has room for `WIDTH` elements.
    unsafe fn store(self, to: *mut T);
}

/// A register of `I`.
#[derive(Clone, Copy)]
pub struct Vector<I: Isa>(I, I::Bytes);

impl<I: Isa> Vector<I> {
    #[inline(always)]
    pub fn zero(isa: I) -> Self {
        Self(isa, Zeroable::zeroed())
    }
}

impl<I: Isa, T: Number> Lanes<T> for Vector<I> {
    const WIDTH: usize = I::BYTES / size_of::<T::Lane>();

    #[inline(always)]
    fn splat(self, value: T) -> Self {
        // A byte also fills the high half of its lane, which never reaches the low half of a sum or product.
        Self(self.0, self.0.splat(value))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // The compiler drops the product.
        Self(self.0, self.0.plus_product::<T::Lane>(self.1, other.1, self.0.splat(T::Lane::of_i64(1))))
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        Self(self.0, self.0.plus_product::<T::Lane>(self.1, a.1, b.1))
    }

    #[inline(always)]
    fn total(self) -> T {
        let (width, mut lanes) = (<Self as Lanes<T>>::WIDTH, [T::zeroed(); 16]);
        let (register, bytes) = ([self.1], [self.0.narrow(self.1)]);
        lanes[..width].copy_from_slice(if size_of::<T>() == 1 {
            &cast_slice(&bytes)[..width]
        } else {
            cast_slice(&register)
        });
        for half in [8, 4, 2, 1] {
            for k in 0..if half < width { half } else { 0 } {
                lanes[k] = lanes[k].plus(lanes[k + half]);
            }
        }
        lanes[0]
    }

    #[inline(always)]
    unsafe fn load(self, from: *const T) -> Self {
        // SAFETY: `WIDTH` bytes are half a register, and as many of any other type are a whole one.
        Self(self.0, unsafe {
            match (size_of::<T>(), I::BYTES) {
                (1, HALF) => self.0.widen(cast([from.cast::<u64>().read_unaligned(), 0])),
                (1, _) => self.0.widen(from.cast::<u8x16>().read_unaligned()),
                _ => from.cast::<I::Bytes>().read_unaligned(),
            }
        })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: as in `load`.
        unsafe {
            match size_of::<T>() {
                1 => to
                    .copy_from_nonoverlapping(self.0.narrow(self.1).to_array().as_ptr().cast(), I::BYTES / 2),
                _ => to.cast::<I::Bytes>().write_unaligned(self.1),
            }
        }
    }
}

/// A vector of one lane.
#[derive(Clone, Copy)]
pub struct Single<T>(pub T);

impl<T: Number> Lanes<T> for Single<T> {
    const WIDTH: usize = 1;

    #[inline(always)]
    fn splat(self, value: T) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0.plus(other.0))
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        Self(self.0.plus(a.0.times(b.0)))
    }

    #[inline(always)]
    fn total(self) -> T {
        self.0
    }

    #[inline(always)]
    unsafe fn load(self, from: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { *from })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { to.write(self.0) }
    }
}

/// Calls `$kernel` with the zero of the widest vector of `$T` that `$tier` has and `$room` elements fill, and then the
/// other arguments.
macro_rules! on_widest {
    ($tier:expr, $T:ident, $room:expr, $kernel:ident($($argument:expr),*)) => {{
        use $crate::routine::matmul::lanes::{Single, Vector};
        use $crate::simd::{HALF, Portable, compiled_for};
        let bytes = $room.saturating_mul(size_of::<$T::Lane>());
        match $tier.avx2() {
            Some(isa) if bytes >= 2 * HALF => compiled_for!(isa, $kernel(Vector::zero(isa), $($argument),*)),
            // Neither SSE2 nor NEON multiplies 64-bit integers.
            _ if bytes >= HALF && $T::DTYPE != $crate::element::DType::U64 => {
                compiled_for!(Portable, $kernel(Vector::zero(Portable), $($argument),*))
            }
            _ => compiled_for!(Portable, $kernel(Single($T::zeroed()), $($argument),*)),
        }
    }};
}
pub(super) use on_widest;
