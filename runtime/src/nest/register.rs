//! The totals of a fold of floats, 32 or 64 bytes at a time.
//!
//! As scalars, LLVM keeps such totals in memory, or shuffles them at every step. As vectors they stay in registers, and
//! show it which values to compute together.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::mem::MaybeUninit;
#[cfg(target_arch = "x86_64")]
use std::mem::transmute_copy as like;

use super::fold::Fold;
use crate::element::Primitive;
use crate::simd::SimdLevel;

#[cfg(target_arch = "x86_64")]
pub(super) type Bits = __m256;
#[cfg(not(target_arch = "x86_64"))]
pub(super) type Bits = [u64; 4];
/// Only AVX-512 has these.
#[cfg(target_arch = "x86_64")]
pub(super) type WideBits = __m512;

/// Elements of 4, 8 or 16 bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Register<B = Bits>(B);

impl<B: Copy> Register<B> {
    /// `value` in each element.
    #[inline]
    pub fn splat<T: Primitive>(value: T) -> Self {
        Self::from_fn(|_| value)
    }

    #[inline(always)]
    pub fn from_fn<T: Primitive>(mut element: impl FnMut(usize) -> T) -> Self {
        let (mut own, mut k) = (MaybeUninit::<Self>::uninit(), 0);
        while k < const { size_of::<Self>() / size_of::<T>() } {
            // SAFETY: the element lies within the register, which is aligned for it.
            unsafe { *(&raw mut own as *mut T).wrapping_add(k) = element(k) };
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
        unsafe { *(&raw const *self as *const T).wrapping_add(k) }
    }

    /// # Safety
    /// Both hold elements of the type `T`, and the CPU has `level`, which has such registers.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one tier"))]
    pub unsafe fn combine<T: Primitive, O: Fold>(self, other: Self, level: SimdLevel) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if const { O::ADDS && T::DTYPE.is_inexact() } && !matches!(level, SimdLevel::Baseline) {
                return match const { (size_of::<B>(), T::DTYPE.part().size()) } {
                    (32, 4) => like(&_mm256_add_ps(like(&self), like(&other))),
                    (32, _) => like(&_mm256_add_pd(like(&self), like(&other))),
                    (_, 4) => like(&_mm512_add_ps(like(&self), like(&other))),
                    _ => like(&_mm512_add_pd(like(&self), like(&other))),
                };
            }
            self.combine_singly::<T, O>(other)
        }
    }

    /// Like [`Register::combine`], with [`Fold::combine_numbers`].
    ///
    /// # Safety
    /// As for that. It has 32 bytes, and the type is `f32` or `f64` if the fold is an extreme.
    #[inline(always)]
    pub unsafe fn combine_numbers<T: Primitive, O: Fold>(self, other: Self, level: SimdLevel) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if const { !O::SELECTS } {
                return self.combine::<T, O>(other, level);
            }
            #[cfg(target_arch = "x86_64")]
            if !matches!(level, SimdLevel::Baseline) {
                return match const { (O::GREATER, size_of::<T>()) } {
                    (Some(true), 4) => like(&_mm256_max_ps(like(&other), like(&self))),
                    (Some(true), _) => like(&_mm256_max_pd(like(&other), like(&self))),
                    (_, 4) => like(&_mm256_min_ps(like(&other), like(&self))),
                    _ => like(&_mm256_min_pd(like(&other), like(&self))),
                };
            }
            Self::from_fn(|k| O::combine_numbers::<T>(self.get(k), other.get(k)))
        }
    }

    /// Itself, with some NaN wherever `values` have one.
    ///
    /// # Safety
    /// Both hold 32 bytes of `T`, which is `f32` or `f64`, and the CPU has `level`.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "there is one tier"))]
    pub unsafe fn with_nans_of<T: Primitive>(self, values: Self, level: SimdLevel) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if !matches!(level, SimdLevel::Baseline) {
                let found = match const { size_of::<T>() } {
                    4 => _mm256_cmp_ps::<_CMP_UNORD_Q>(like(&values), like(&values)),
                    _ => like(&_mm256_cmp_pd::<_CMP_UNORD_Q>(like(&values), like(&values))),
                };
                return like(&_mm256_or_ps(like(&self), found));
            }
            Self::from_fn(
                |k| if values.get::<T>(k).is_unordered() { values.get::<T>(k) } else { self.get(k) },
            )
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
