//! The product of two strided matrices, on one thread.
//!
//! This file chooses a kernel by shape and strides:
//!
//! | Module | Takes |
//! |---|---|
//! | `tiny` | Floats with a right operand of at most 8 by 4, under any number of rows |
//! | `matvec` | Products with a vector, or with a few vectors |
//! | `library` | The remaining float products that are large enough to repay its set-up |
//! | `blocked` | All else: integers, small and shallow products, floats on old CPUs |
//!
//! Kernels add in different orders, and only some fuse multiplications with additions. The last bits of a
//! float result therefore depend on the extents, the strides and the CPU, but not on addresses.
//! Work that is shared among threads keeps its bits only if it is always cut at the same rows.

mod blocked;
mod lanes;
mod library;
mod matvec;
mod target;
#[cfg(test)]
mod tests;
mod tiny;

use std::mem::MaybeUninit;
use std::slice;

use super::grid::{Grid, Matrix};
use crate::element::DType;
use crate::simd::Tier;
use lanes::Number;

/// A product of up to this many terms needs no [`workspace`].
pub const LIGHT: usize = 32 * 32 * 32;

/// Matrices that lie `step` elements apart.
#[derive(Clone, Copy)]
pub struct Matrices {
    pub first: Grid,
    pub step: isize,
}

/// Writes `count` products of `a` (`m` by `k`) and `b` (`k` by `n`) to `out`, dense and row-major. The `extents`
/// are `[m, k, n]`.
///
/// Integers wrap. With `k` of 0 the product is all zeros.
///
/// # Safety
///
/// `m` and `n` are at least 1. Every element of `a` and `b` is an aligned, initialised `dtype`. `out` is
/// aligned, is writable for `count * m * n` elements and overlaps neither; it may be uninitialised.
///
/// # Panics
///
/// If `dtype` is not `F32`, `F64` or an integer.
#[inline(never)]
pub unsafe fn multiply(
    tier: Tier,
    dtype: DType,
    count: usize,
    extents: [usize; 3],
    a: Matrices,
    b: Matrices,
    out: *mut u8,
) {
    // Wrapping sums and products have the same bits whether signed or not.
    let typed = match dtype {
        DType::F32 => multiply_as::<f32>,
        DType::F64 => multiply_as::<f64>,
        DType::U8 | DType::I8 => multiply_as::<u8>,
        DType::U16 | DType::I16 => multiply_as::<u16>,
        DType::U32 | DType::I32 => multiply_as::<u32>,
        DType::U64 | DType::I64 => multiply_as::<u64>,
        DType::Bool | DType::F16 | DType::Bf16 => unreachable!("no matrix product of {dtype:?}"),
    };
    // SAFETY: the caller's promise, and the type has the size of `dtype`.
    unsafe { typed(tier, count, extents, &a, &b, out) }
}

/// # Safety
///
/// As for [`multiply`], with elements of `T`.
unsafe fn multiply_as<T: Number>(
    tier: Tier,
    count: usize,
    [m, k, n]: [usize; 3],
    a: &Matrices,
    b: &Matrices,
    out: *mut u8,
) {
    let (mut left, mut right, mut out) = (a.first, b.first, out.cast::<MaybeUninit<T>>());
    for _ in 0..count {
        // SAFETY: the caller lends `count` of each of these, and `out` overlaps neither operand.
        let (x, y, place) = unsafe {
            (Matrix::new(left, m, k), Matrix::new(right, k, n), slice::from_raw_parts_mut(out, m * n))
        };
        choose(tier, &x, &y, place);
        left.ptr = left.ptr.cast::<T>().wrapping_offset(a.step).cast();
        right.ptr = right.ptr.cast::<T>().wrapping_offset(b.step).cast();
        out = out.wrapping_add(m * n);
    }
}

/// The most bytes that [`multiply`] allocates. It aborts if they are refused.
pub fn workspace(dtype: DType, extents: [usize; 3]) -> usize {
    if dtype.is_float() && library::repays_set_up(extents) {
        library::workspace(extents, dtype.size())
    } else {
        0
    }
}

/// Fills `out` with the rows of `a @ b`, by the kernel that suits them. Every kernel has these parameters.
#[inline(always)]
fn choose<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    match tiny::kernel(b.rows(), b.cols()) {
        Some(kernel) => kernel(a, b, out),
        None if blocked::is_small(b) => blocked::multiply_in_place(tier, a, b, out),
        None => choose_larger(tier, a, b, out),
    }
}

/// The rest of [`choose`], kept apart so that tiny products do not pay for its stack frame.
#[inline(never)]
fn choose_larger<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    if b.rows() == 0 {
        target::zeroed(out);
    } else if matvec::suits(a, b) {
        matvec::multiply(tier, a, b, out);
    } else if library::suits(tier, a, b) {
        library::multiply(a, b, out);
    } else {
        blocked::multiply(tier, a, b, out);
    }
}
