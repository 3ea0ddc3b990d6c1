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

#[cfg(target_arch = "x86_64")]
mod avx2;
mod blocked;
mod lanes;
mod library;
mod matvec;
mod numbers;
mod operand;
mod portable;
#[cfg(test)]
mod tests;
mod tiny;

use crate::element::DType;
use crate::routine::pack::Grid;
use crate::simd::Tier;
use lanes::Number;
use operand::{Operand, Product};

/// A product of up to this many terms needs no [`workspace`].
pub const LIGHT: usize = 32 * 32 * 32;

/// Matrices that lie `step` elements apart.
#[derive(Clone, Copy)]
pub struct Matrices {
    pub first: Grid,
    pub step: isize,
}

/// Writes `count` products of `a` (`m` by `k`) and `b` (`k` by `n`) to `out`, dense and row-major.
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
#[inline(always)]
pub unsafe fn multiply(
    tier: Tier,
    dtype: DType,
    count: usize,
    [m, k, n]: [usize; 3],
    a: Matrices,
    b: Matrices,
    out: *mut u8,
) {
    // Wrapping sums and products have the same bits whether signed or not.
    let typed = match dtype {
        DType::F32 => multiply_f32,
        DType::F64 => multiply_f64,
        DType::U8 | DType::I8 => multiply_u8,
        DType::U16 | DType::I16 => multiply_u16,
        DType::U32 | DType::I32 => multiply_u32,
        DType::U64 | DType::I64 => multiply_u64,
        DType::Bool | DType::F16 | DType::Bf16 => unreachable!("no matrix product of {dtype:?}"),
    };
    let first = &Product { m, k, n, a: Operand::of(a.first), b: Operand::of(b.first), out };
    // SAFETY: the caller's promises make valid products of the type that was just chosen.
    unsafe { typed(tier, first, count, [a.step, b.step]) }
}

/// The most bytes that [`multiply`] allocates. It aborts if they are refused.
pub fn workspace(dtype: DType, extents: [usize; 3]) -> usize {
    if dtype.is_float() && library::repays_set_up(extents) {
        library::workspace(extents, dtype.size())
    } else {
        0
    }
}

/// Defines entry points that are not generic, so that inlining [`multiply`] copies no kernel.
macro_rules! entry_points {
    ($($name:ident: $number:ty),*) => {$(
        /// # Safety
        ///
        /// `first` is valid once its pointers are cast to this function's type, and so are `count` products in all,
        /// whose operands lie `steps` apart and whose results follow each other.
        #[inline(never)]
        unsafe fn $name(tier: Tier, first: &Product<u8>, count: usize, steps: [isize; 2]) {
            let Product { m, k, n, mut a, mut b, mut out } = *first;
            for _ in 0..count {
                let product = Product::<$number> { m, k, n, a: a.cast(), b: b.cast(), out: out.cast() };
                // SAFETY: the caller's promise.
                unsafe { choose(tier, &product) };
                a.ptr = product.a.ptr.wrapping_offset(steps[0]).cast();
                b.ptr = product.b.ptr.wrapping_offset(steps[1]).cast();
                out = product.out.wrapping_add(m * n).cast();
            }
        }
    )*};
}
entry_points!(
    multiply_f32: f32, multiply_f64: f64,
    multiply_u8: u8, multiply_u16: u16, multiply_u32: u32, multiply_u64: u64
);

/// Runs the kernel that suits `product`.
///
/// # Safety
///
/// `product` is valid.
#[inline(always)]
unsafe fn choose<T: Number>(tier: Tier, product: &Product<T>) {
    // SAFETY: the product is the caller's, and each kernel is chosen by the test that it requires.
    unsafe {
        match tiny::kernel(product.k, product.n) {
            Some(kernel) => kernel(product),
            None if blocked::is_small(product) => blocked::multiply_small(tier, product),
            None => choose_larger(tier, product),
        }
    }
}

/// The rest of [`choose`], kept apart so that tiny products do not pay for its stack frame.
///
/// # Safety
///
/// `product` is valid.
#[inline(never)]
unsafe fn choose_larger<T: Number>(tier: Tier, product: &Product<T>) {
    // SAFETY: each kernel gets the caller's valid product, and after the first test `k` is not 0. Zero bits
    // are zero in every `Number`.
    unsafe {
        if product.k == 0 {
            product.out.write_bytes(0, product.m * product.n);
        } else if matvec::suits(product) {
            matvec::multiply(tier, product);
        } else if let Some(gemm) = library::routine(tier, product) {
            library::multiply(gemm, product);
        } else {
            blocked::multiply(tier, product);
        }
    }
}
