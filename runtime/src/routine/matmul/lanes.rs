//! The small vector trait that the kernels are written over.
//!
//! A kernel is compiled for an AVX2 register, a portable one and a single element, and for floats also for an AVX-512
//! register. It runs on the widest that fits its data, so it needs no masks.

use wide::bytemuck::{Pod, Zeroable, cast, cast_slice, pod_read_unaligned};
use wide::u8x16;

use crate::element::{Algebra, Arithmetic, DType, Primitive};
use crate::simd::{HALF, Isa, Tier};

/// An element type of a product: `f32`, `f64` or an unsigned integer.
pub trait Multiplicand: Arithmetic + Pod {
    /// What holds one in a register. It is wider than a byte, because x86 cannot multiply bytes.
    type Lane: Multiplicand;
}

macro_rules! multiplicands {
    ($($element:ty => $lane:ty),*) => {$(
        impl Multiplicand for $element {
            type Lane = $lane;
        }
    )*};
}
multiplicands!(f32 => f32, f64 => f64, u8 => u16, u16 => u16, u32 => u32, u64 => u64);

/// A vector of `WIDTH` elements. Integers wrap. A value proves that the CPU has its instructions, so each vector is
/// made from another.
pub trait Sums<T: Multiplicand>: Copy {
    const WIDTH: usize;
    /// Whether a multiplication and an addition are one instruction.
    const IS_FUSED: bool = false;
    /// The number of registers that a tile is sized for: 16 or 32.
    const REGISTERS: usize = 16;

    fn splat(self, value: T) -> Self;
    fn plus(self, other: Self) -> Self;
    /// `self + a * b`, fused where that is faster.
    fn plus_product(self, a: Self, b: Self) -> Self;
    /// Zeros, and then its last `count` lanes.
    fn only_last(self, count: usize) -> Self;
    /// The sum of the lanes of each, all in the same order.
    fn totals(vectors: [Self; 4]) -> [T; 4];

    /// # Safety
    /// `from` has `WIDTH` initialised elements.
    unsafe fn load(self, from: *const T) -> Self;

    /// # Safety
    /// `to` has room for `WIDTH` elements.
    unsafe fn store(self, to: *mut T);
}

/// A register of `I`.
#[derive(Clone, Copy)]
pub struct Vector<I: Isa>(pub I, pub I::Bytes);

impl<I: Isa> Vector<I> {
    #[inline(always)]
    pub fn zero(isa: I) -> Self {
        Self(isa, Zeroable::zeroed())
    }
}

impl<I: Isa, T: Multiplicand> Sums<T> for Vector<I> {
    const WIDTH: usize = I::BYTES / size_of::<T::Lane>();
    const IS_FUSED: bool = T::DTYPE.is_float() && I::BYTES > HALF;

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
    fn only_last(self, count: usize) -> Self {
        static MASK: [[u8; 64]; 2] = [[0; 64], [0xff; 64]];
        let from = 64 + count * size_of::<T::Lane>() - I::BYTES;
        Self(self.0, self.0.and(self.1, pod_read_unaligned(&MASK.as_flattened()[from..][..I::BYTES])))
    }

    #[inline(always)]
    fn totals([a, b, c, d]: [Self; 4]) -> [T; 4] {
        // Each step halves the lanes of two vectors, and puts them side by side.
        let isa = a.0;
        macro_rules! zipped {
            ($a:expr, $b:expr, $Unit:ty) => {{
                let [low, high] = isa.zip::<$Unit>($a.1, $b.1);
                Sums::<T>::plus(Self(isa, low), Self(isa, high))
            }};
        }
        let (first, second) = (zipped!(a, b, T::Lane), zipped!(c, d, T::Lane));
        let registers = match size_of::<T::Lane>() {
            8 => [first.1, second.1],
            _ => [zipped!(first, second, [T::Lane; 2]).1; 2],
        };
        let (lanes, mut totals): (&[T::Lane], _) = (cast_slice(&registers), [T::zeroed(); 4]);
        let (width, each) = (<Self as Sums<T>>::WIDTH, if size_of::<T::Lane>() == 8 { 2 } else { 4 });
        for (k, total) in totals.iter_mut().enumerate() {
            let own = k / each * width + k % each;
            let mut sum = lanes[own];
            for other in 1..width / each {
                sum = sum.plus(lanes[own + other * each]);
            }
            *total = sum.cast_to();
        }
        totals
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
pub struct OneLane<T>(pub T);

impl<T: Multiplicand> Sums<T> for OneLane<T> {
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
    fn only_last(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn totals([a, b, c, d]: [Self; 4]) -> [T; 4] {
        [a.0, b.0, c.0, d.0]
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

/// The kinds of vector.
#[derive(Clone, Copy)]
pub enum VectorKind {
    #[cfg(target_arch = "x86_64")]
    Avx512(crate::simd::Avx512),
    Avx2,
    Portable,
    OneLane,
}

pub struct Widest {
    pub kind: VectorKind,
    pub width: usize,
}

/// The widest vector of `T` that a tier has and `room` elements fill.
#[inline(always)]
pub fn widest<T: Multiplicand>(tier: Tier, room: usize) -> Widest {
    let half = HALF / size_of::<T::Lane>();
    #[cfg(target_arch = "x86_64")]
    if let Some(isa) = tier.avx512().filter(|_| T::DTYPE.is_float() && room >= 4 * half) {
        return Widest { kind: VectorKind::Avx512(isa), width: 4 * half };
    }
    match tier.avx2() {
        Some(_) if room >= 2 * half => Widest { kind: VectorKind::Avx2, width: 2 * half },
        // Neither SSE2 nor NEON multiplies 64-bit integers.
        _ if room >= half && T::DTYPE != DType::U64 => Widest { kind: VectorKind::Portable, width: half },
        _ => Widest { kind: VectorKind::OneLane, width: 1 },
    }
}

/// Calls `$kernel` with the zero of the [`widest`] vector, and then the other arguments.
macro_rules! on_widest {
    ($tier:expr, $T:ident, $room:expr, $kernel:ident($($argument:expr),*)) => {{
        use $crate::routine::matmul::lanes::{VectorKind, OneLane, Vector, widest};
        use $crate::simd::{Portable, compiled_for};
        match (widest::<$T>($tier, $room).kind, $tier.avx2()) {
            #[cfg(target_arch = "x86_64")]
            (VectorKind::Avx512(isa), _) if const { $T::DTYPE.is_float() } => {
                compiled_for!(isa, $kernel::<$T, _>($crate::routine::matmul::avx512::Vector512::zero(isa), $($argument),*))
            }
            (VectorKind::Avx2, Some(isa)) => compiled_for!(isa, $kernel::<$T, _>(Vector::zero(isa), $($argument),*)),
            (VectorKind::Portable, _) => compiled_for!(Portable, $kernel::<$T, _>(Vector::zero(Portable), $($argument),*)),
            _ => compiled_for!(Portable, $kernel::<$T, _>(OneLane($T::zeroed()), $($argument),*)),
        }
    }};
}
pub(super) use on_widest;
