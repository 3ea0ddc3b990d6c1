//! The small vector trait that the kernels are written over.
//!
//! Each element type has three vector types: AVX2, 128-bit portable, and the element itself as one lane. A
//! kernel is compiled once for each, and runs on the widest that fits its data, so it needs no masks.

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

/// The GEMM library's `c = alpha * a @ b + beta * c`: the sizes `m`, `k` and `n`, then each scalar and
/// matrix in that order. A matrix is its pointer, its row stride and its column stride.
pub type Gemm<T> = unsafe fn(
    usize,
    usize,
    usize,
    T,
    *const T,
    isize,
    isize,
    *const T,
    isize,
    isize,
    T,
    *mut T,
    isize,
    isize,
);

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
            (level, room) if level >= $crate::simd::SimdLevel::Avx2 && room >= $number::Avx2::WIDTH => {
                $kernel::<$number::Avx2>($($argument),*)
            }
            (_, room) if room >= $number::Portable::WIDTH => $kernel::<$number::Portable>($($argument),*),
            _ => $kernel::<$number>($($argument),*),
        }
    };
}
pub(super) use on_widest;
