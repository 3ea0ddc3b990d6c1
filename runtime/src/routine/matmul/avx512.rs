//! The vector of 512 bits, for floats.

use std::arch::x86_64::*;

use wide::bytemuck::{Zeroable, cast};

use super::lanes::{Multiplicand, Sums, Vector};
use crate::simd::{Avx2, Avx512};

/// An AVX-512 register of `f32` or `f64`.
#[derive(Clone, Copy)]
pub struct Vector512(Avx512, __m512i);

impl Vector512 {
    #[inline(always)]
    pub fn zero(isa: Avx512) -> Self {
        Self(isa, Zeroable::zeroed())
    }

    /// The sum of its two halves.
    #[inline(always)]
    fn folded<T: Multiplicand>(self) -> Vector<Avx2> {
        let [low, high]: [__m256i; 2] = cast(self.1);
        Sums::<T>::plus(Vector(self.0.into(), low), Vector(self.0.into(), high))
    }
}

/// Makes a register like `$like` with the intrinsic for the type `T`.
macro_rules! by_type {
    ($like:ident, $single:ident or $double:ident($($argument:expr),*)) => {
        // SAFETY: the register proves AVX-512.
        Self($like.0, unsafe {
            debug_assert!(T::DTYPE.is_float());
            if size_of::<T>() == 4 { cast($single($($argument),*)) } else { cast($double($($argument),*)) }
        })
    };
}

impl<T: Multiplicand> Sums<T> for Vector512 {
    const WIDTH: usize = size_of::<__m512i>() / size_of::<T>();
    const IS_FUSED: bool = true;
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn splat(self, value: T) -> Self {
        by_type!(self, _mm512_set1_ps or _mm512_set1_pd(cast(value)))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        by_type!(self, _mm512_add_ps or _mm512_add_pd(cast(self.1), cast(other.1)))
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        by_type!(self, _mm512_fmadd_ps or _mm512_fmadd_pd(cast(a.1), cast(b.1), cast(self.1)))
    }

    #[inline(always)]
    fn only_last(self, count: usize) -> Self {
        let mask = u32::MAX << (<Self as Sums<T>>::WIDTH - count);
        by_type!(self, _mm512_maskz_mov_ps or _mm512_maskz_mov_pd(mask as _, cast(self.1)))
    }

    #[inline(always)]
    fn totals([a, b, c, d]: [Self; 4]) -> [T; 4] {
        Vector::totals([a.folded::<T>(), b.folded::<T>(), c.folded::<T>(), d.folded::<T>()])
    }

    #[inline(always)]
    unsafe fn load(self, from: *const T) -> Self {
        // SAFETY: `WIDTH` elements are a register.
        Self(self.0, unsafe { from.cast::<__m512i>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: as in `load`.
        unsafe { to.cast::<__m512i>().write_unaligned(self.1) }
    }
}
