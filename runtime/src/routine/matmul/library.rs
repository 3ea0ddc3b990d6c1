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

use super::lanes::{Gemm, Number};
use super::operand::Product;
use crate::simd::Tier;

/// The library's routine, if it has one for this type and CPU that is the fastest way to `product`.
#[inline(always)]
pub fn routine<T: Number>(tier: Tier, product: &Product<T>) -> Option<Gemm<T>> {
    T::GEMM.filter(|_| repays_set_up([product.m, product.k, product.n]) && has_vector_kernels(tier))
}

/// A call allocates, and packs both operands.
#[inline(always)]
pub fn repays_set_up([m, k, n]: [usize; 3]) -> bool {
    k > 16 && (m * n).saturating_mul(k) > super::LIGHT
}

/// The library picks its own instructions, so a capped tier must avoid it.
fn has_vector_kernels(tier: Tier) -> bool {
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) && tier.has_common()
}

/// The most memory that one call of the library takes for its packed operands.
pub fn workspace([m, k, n]: [usize; 3], size: usize) -> usize {
    // Its blocks are 64 by 256 by 1024, and each is rounded up to whole tiles.
    k.min(256) * (m.min(64) + n.min(1024) + 64) * size
}

/// # Safety
///
/// `product` is valid, and `gemm` came from [`routine`].
#[inline(never)]
pub unsafe fn multiply<T: Number>(gemm: Gemm<T>, product: &Product<T>) {
    let Product { m, k, n, a, b, out } = *product;
    // SAFETY: these are the extents and strides of the valid product. The library takes any input strides,
    // and with a `beta` of zero it does not read `out`.
    unsafe { gemm(m, k, n, T::ONE, a.ptr, a.row, a.col, b.ptr, b.row, b.col, T::ZERO, out, n as isize, 1) };
}
