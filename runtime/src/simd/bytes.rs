//! A register of untyped bytes, so that each block routine is written once for every tier.
//!
//! A register is one or two *halves* of 16 bytes. Shuffles and zips stay within a half, as AVX2's do.
//! The AVX-512 tier uses [`Avx2`]: these routines are bound by loads and stores.

use wide::bytemuck::{Pod, cast, cast_slice_mut};
use wide::{u8x16, u16x8, u32x4, u64x2};

/// The bytes in half a register.
pub const HALF: usize = 16;

/// A register. A value proves that the CPU has its instructions, so only the constructors ask for that.
pub trait Vector: Pod {
    /// The width: one or two halves.
    const BYTES: usize = size_of::<Self>();
    /// Whether [`Vector::shuffle`] is one instruction. If not, routines avoid it.
    const SHUFFLES: bool;

    /// Calls `body`, which must be `#[inline(always)]`, in a function of its own that is compiled with this
    /// register's instructions. `argument` and up to two words of captures reach it without passing through
    /// memory.
    ///
    /// # Safety
    /// The CPU supports `Self`.
    unsafe fn enter<A>(argument: A, body: impl FnOnce(A));

    /// Loads a whole register.
    ///
    /// # Safety
    /// The CPU supports `Self`, and `BYTES` bytes at `from` are readable.
    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// Loads the first half at `from` and the second, if there is one, `apart` bytes on.
    ///
    /// # Safety
    /// The CPU supports `Self`, and each half is readable.
    unsafe fn load_halves(from: *const u8, apart: isize) -> Self;

    /// Repeats an element of 1, 2, 4 or 8 bytes.
    ///
    /// # Safety
    /// The CPU supports `Self`.
    unsafe fn splat<T: Pod>(value: T) -> Self;

    /// Stores a whole register.
    ///
    /// # Safety
    /// `BYTES` bytes at `to` are writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// Stores the first `bytes` bytes.
    ///
    /// # Safety
    /// `bytes <= BYTES`, and that many at `to` are writable.
    #[inline(always)]
    unsafe fn store_first(self, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise; `self` is a local, so it does not overlap `to`.
        unsafe { to.copy_from_nonoverlapping((&raw const self).cast(), bytes) }
    }

    /// Stores the first half at `to` and then the second, if there is one, `apart` bytes on.
    ///
    /// # Safety
    /// Each half is writable.
    unsafe fn store_halves(self, to: *mut u8, apart: isize);

    /// Picks bytes within each half. An index is below 16, or is `0x80` to give zero.
    fn shuffle(self, indices: Self) -> Self;

    /// Within each half, alternates the `T`s of `self` and `other`: the low ones, and then the high ones.
    fn zip<T>(self, other: Self) -> [Self; 2];

    /// Exchanges the halves, if there are two.
    fn swap_halves(self) -> Self;

    /// Reverses the order of the `T`s in the whole register.
    fn reverse<T: Pod>(self) -> Self;

    /// Bitwise or.
    fn or(self, other: Self) -> Self;
}

/// The register that every target has, if only by emulation.
pub type Portable = u8x16;

impl Vector for Portable {
    const SHUFFLES: bool = cfg!(any(
        target_feature = "ssse3",
        target_feature = "simd128",
        all(target_arch = "aarch64", target_feature = "neon")
    ));

    #[inline(never)]
    unsafe fn enter<A>(argument: A, body: impl FnOnce(A)) {
        body(argument);
    }

    #[inline(always)]
    unsafe fn load_halves(from: *const u8, _: isize) -> Self {
        // SAFETY: the caller's promise for the only half.
        unsafe { <Self as Vector>::load(from) }
    }

    #[inline(always)]
    unsafe fn splat<T: Pod>(value: T) -> Self {
        match size_of::<T>() {
            1 => u8x16::splat(cast(value)),
            2 => cast(u16x8::splat(cast(value))),
            4 => cast(u32x4::splat(cast(value))),
            _ => cast(u64x2::splat(cast(value))),
        }
    }

    #[inline(always)]
    unsafe fn store_halves(self, to: *mut u8, _: isize) {
        // SAFETY: the caller's promise for the only half.
        unsafe { Vector::store(self, to) }
    }

    #[inline(always)]
    fn shuffle(self, indices: Self) -> Self {
        self.shuffle_zeroing(indices)
    }

    #[inline(always)]
    fn zip<T>(self, other: Self) -> [Self; 2] {
        macro_rules! zip_as {
            ($lanes:ty) => {{
                let (a, b): ($lanes, $lanes) = (cast(self), cast(other));
                [cast(a.interleave_low(b)), cast(a.interleave_high(b))]
            }};
        }
        match size_of::<T>() {
            1 => zip_as!(u8x16),
            2 => zip_as!(u16x8),
            4 => zip_as!(u32x4),
            _ => zip_as!(u64x2),
        }
    }

    #[inline(always)]
    fn swap_halves(self) -> Self {
        self
    }

    #[inline(always)]
    fn reverse<T: Pod>(self) -> Self {
        let mut register = [self];
        cast_slice_mut::<Self, T>(&mut register).reverse();
        register[0]
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self | other
    }
}

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use wide::bytemuck::{Pod, Zeroable, cast};

    use super::{HALF, Vector};

    /// The register of the AVX2 and AVX-512 tiers. Make one only where the CPU has AVX2.
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    pub struct Avx2(__m256i);

    // SAFETY: a transparent wrapper of 32 plain bytes.
    unsafe impl Zeroable for Avx2 {}
    // SAFETY: as above.
    unsafe impl Pod for Avx2 {}

    impl Vector for Avx2 {
        const SHUFFLES: bool = true;

        #[inline(never)]
        #[target_feature(enable = "avx2")]
        unsafe fn enter<A>(argument: A, body: impl FnOnce(A)) {
            body(argument);
        }

        #[inline(always)]
        unsafe fn load_halves(from: *const u8, apart: isize) -> Self {
            // SAFETY: the caller's promise.
            Self(unsafe { _mm256_loadu2_m128i(from.offset(apart).cast(), from.cast()) })
        }

        #[inline(always)]
        unsafe fn splat<T: Pod>(value: T) -> Self {
            // SAFETY: the caller promises AVX2.
            Self(unsafe {
                match size_of::<T>() {
                    1 => _mm256_set1_epi8(cast(value)),
                    2 => _mm256_set1_epi16(cast(value)),
                    4 => _mm256_set1_epi32(cast(value)),
                    _ => _mm256_set1_epi64x(cast(value)),
                }
            })
        }

        #[inline(always)]
        unsafe fn store_halves(self, to: *mut u8, apart: isize) {
            // SAFETY: `self` proves AVX2, and the caller promises both halves.
            unsafe {
                _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(self.0));
                _mm_storeu_si128(to.offset(apart).cast(), _mm256_extracti128_si256::<1>(self.0));
            }
        }

        #[inline(always)]
        fn shuffle(self, indices: Self) -> Self {
            // SAFETY: `self` proves AVX2.
            Self(unsafe { _mm256_shuffle_epi8(self.0, indices.0) })
        }

        #[inline(always)]
        fn zip<T>(self, other: Self) -> [Self; 2] {
            let (a, b) = (self.0, other.0);
            // SAFETY: `self` proves AVX2.
            let (low, high) = unsafe {
                match size_of::<T>() {
                    1 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
                    2 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
                    4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                    _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
                }
            };
            [Self(low), Self(high)]
        }

        #[inline(always)]
        fn swap_halves(self) -> Self {
            // SAFETY: `self` proves AVX2.
            Self(unsafe { _mm256_permute4x64_epi64::<0b01_00_11_10>(self.0) })
        }

        #[inline(always)]
        fn reverse<T: Pod>(self) -> Self {
            let indices = const {
                let mut indices = [0; 2 * HALF];
                let mut byte = 0;
                while byte < indices.len() {
                    indices[byte] = ((byte % HALF) ^ (HALF - size_of::<T>())) as u8;
                    byte += 1;
                }
                indices
            };
            self.shuffle(cast(indices)).swap_halves()
        }

        #[inline(always)]
        fn or(self, other: Self) -> Self {
            // SAFETY: `self` proves AVX2.
            Self(unsafe { _mm256_or_si256(self.0, other.0) })
        }
    }
}
