//! Large float products, through the `matrixmultiply` crate.
//!
//! It was chosen by measurement. GFLOP/s on one Zen 3 core with default flags, for `f32` and `f64`, and the
//! CPU seconds of a clean release build:
//!
//! | | 1024 by 128 by 235 | 256³ | 1024³ | Build |
//! |---|---|---|---|---|
//! | OpenBLAS | 78, 42 | 87, 44 | 90, 42 | |
//! | `matrixmultiply` 0.3 | 79, 38 | 83, 37 | 83, 36 | 3 |
//! | `gemm-f32` and `gemm-f64` 0.19 | 89, 45 | 94, 47 | 84, 40 | 17 |
//! | `private-gemm-x86` 0.1 (x86 only) | 91, 46 | 94, 47 | 80, 38 | 21 |
//!
//! The other two are about a tenth faster, but add a sixth to every user's clean build.

use std::mem::MaybeUninit;

use matrixmultiply::{dgemm, sgemm};

use super::lanes::Number;
use crate::element::DType;
use crate::routine::grid::Matrix;
use crate::simd::Tier;

/// Whether the library has a routine for this type and CPU that is the fastest way to the product.
#[inline(always)]
pub fn suits<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>) -> bool {
    // It picks its own instructions, so a capped tier must avoid it.
    let has_vector_kernels = cfg!(target_arch = "aarch64") || tier.avx2().is_some();
    T::DTYPE.is_float() && repays_set_up([a.rows(), a.cols(), b.cols()]) && has_vector_kernels
}

/// A call allocates, and packs both operands.
#[inline(always)]
pub fn repays_set_up([m, k, n]: [usize; 3]) -> bool {
    k > 16 && (m * n).saturating_mul(k) > super::LIGHT
}

/// The most memory that one call of the library takes for its packed operands.
pub fn workspace([m, k, n]: [usize; 3], size: usize) -> usize {
    // Its blocks are 64 by 256 by 1024, and each is rounded up to whole tiles.
    k.min(256) * (m.min(64) + n.min(1024) + 64) * size
}

#[inline(never)]
pub fn multiply<T: Number>(a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    let (m, k, n) = (a.rows(), a.cols(), b.cols());
    assert!(b.rows() == k && m.checked_mul(n) == Some(out.len()));
    let (a, b, out, width) = (a.grid(), b.grid(), out.as_mut_ptr(), n as isize);
    macro_rules! call {
        ($gemm:ident) => {
            $gemm(
                m,
                k,
                n,
                1.0,
                a.ptr.cast(),
                a.row,
                a.col,
                b.ptr.cast(),
                b.row,
                b.col,
                0.0,
                out.cast(),
                width,
                1,
            )
        };
    }
    // SAFETY: these are the type, the extents and the strides of the three borrows. The library takes any input
    // strides, and with a `beta` of zero it does not read `out`.
    unsafe {
        match T::DTYPE {
            DType::F32 => call!(sgemm),
            DType::F64 => call!(dgemm),
            other => unreachable!("the library has no product of {other:?}"),
        }
    }
}
