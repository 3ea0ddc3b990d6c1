//! The totals of a sum or a product of floats, 32 bytes at a time.
//!
//! As scalars, LLVM keeps such totals in memory, or shuffles them at every step. As vectors they stay in registers, and
//! show it which values to compute together.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256, _mm256_add_pd, _mm256_add_ps, _mm256_castpd_ps, _mm256_castps_pd};
use std::mem::MaybeUninit;

use super::fold::Fold;
use crate::element::Primitive;
use crate::simd::SimdLevel;

#[cfg(target_arch = "x86_64")]
type Bits = __m256;
#[cfg(not(target_arch = "x86_64"))]
type Bits = [u64; 4];

/// Elements of 4 or 8 bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Register(Bits);

impl Register {
    /// `value` in each element.
    #[inline]
    pub fn splat<T: Primitive>(value: T) -> Self {
        Self::from_fn(|_| value)
    }

    #[inline(always)]
    pub fn from_fn<T: Primitive>(mut element: impl FnMut(usize) -> T) -> Self {
        let (mut own, mut k) = (MaybeUninit::<Self>::uninit(), 0);
        while k < size_of::<Self>() / size_of::<T>() {
            // SAFETY: the element lies within the register.
            unsafe { own.as_mut_ptr().cast::<T>().add(k).write_unaligned(element(k)) };
            k += 1;
        }
        // SAFETY: the size of a primitive divides that of the register, so all of it has been written.
        unsafe { own.assume_init() }
    }

    /// # Safety
    /// It holds elements of `T`, more than `k` of them.
    #[inline(always)]
    pub unsafe fn get<T: Primitive>(&self, k: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::from_ref(self).cast::<T>().add(k).read_unaligned() }
    }

    /// # Safety
    /// Both hold elements of the type `T`, and the CPU has `level`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one tier"))]
    pub unsafe fn combine<T: Primitive, O: Fold>(self, other: Self, level: SimdLevel) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if const { O::ADDS && T::DTYPE.is_float() } && !matches!(level, SimdLevel::Baseline) {
                return Self(match size_of::<T>() {
                    4 => _mm256_add_ps(self.0, other.0),
                    _ => _mm256_castpd_ps(_mm256_add_pd(_mm256_castps_pd(self.0), _mm256_castps_pd(other.0))),
                });
            }
            self.combine_singly::<T, O>(other)
        }
    }

    /// Unlike what is always inlined, this is optimised once for all nests.
    ///
    /// # Safety
    /// Both hold elements of `T`.
    #[inline]
    unsafe fn combine_singly<T: Primitive, O: Fold>(self, other: Self) -> Self {
        // SAFETY: the caller's promise.
        Self::from_fn(|k| unsafe { O::combine::<T>(self.get(k), other.get(k)) })
    }
}
