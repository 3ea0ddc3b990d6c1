//! Large float products, through the `gemm` family of crates.
//!
//! It was chosen by measurement. GFLOP/s on one Zen 3 core with default flags, for `f32` and `f64`, and the
//! CPU seconds of a clean release build:
//!
//! | | 1024 by 128 by 235 | 256³ | 1024³ | Build |
//! |---|---|---|---|---|
//! | OpenBLAS | 78, 42 | 87, 44 | 90, 42 | |
//! | `gemm-f32` and `gemm-f64` 0.19 | 89, 45 | 94, 47 | 84, 40 | 17 |
//! | `private-gemm-x86` 0.1 (x86 only) | 91, 46 | 94, 47 | 80, 38 | 21 |
//! | `matrixmultiply` 0.3 | 79, 38 | 83, 37 | 83, 36 | 3 |
//!
//! Only `gemm` stays above 0.9 of OpenBLAS throughout. Its front crate would also build the complex types,
//! so the two real ones are called directly.

use gemm_common::Parallelism;

use super::lanes::Number;
use super::operand::Product;
use crate::simd::Tier;

/// The library's `dst = alpha * dst + beta * lhs @ rhs`. Column strides come before row strides.
pub type Gemm<T> = unsafe fn(
    m: usize,
    n: usize,
    k: usize,
    dst: *mut T,
    dst_col: isize,
    dst_row: isize,
    read_dst: bool,
    lhs: *const T,
    lhs_col: isize,
    lhs_row: isize,
    rhs: *const T,
    rhs_col: isize,
    rhs_row: isize,
    alpha: T,
    beta: T,
    conjugate_dst: bool,
    conjugate_lhs: bool,
    conjugate_rhs: bool,
    parallelism: Parallelism,
);

/// The library's routine, if it has one for this type and CPU that is the fastest way to `product`.
#[inline(always)]
pub fn routine<T: Number>(tier: Tier, product: &Product<T>) -> Option<Gemm<T>> {
    let find = T::GEMM?;
    (repays_set_up(product) && has_vector_kernels(tier)).then(find)
}

/// A call costs the library about 200 ns, and up to a depth of 16 it measured slower at any size.
#[inline(always)]
fn repays_set_up<T>(product: &Product<T>) -> bool {
    let Product { m, k, n, .. } = *product;
    k > 16 && (m * n).saturating_mul(k) > 32 * 32 * 32
}

/// On x86 without AVX2 the library is scalar, or panics if the CPU has FMA but not the rest of x86-64-v3.
#[cfg(target_arch = "x86_64")]
fn has_vector_kernels(tier: Tier) -> bool {
    tier.level() >= crate::SimdLevel::Avx2 && gemm_common::pulp::x86::V3::is_available()
}

#[cfg(not(target_arch = "x86_64"))]
fn has_vector_kernels(_: Tier) -> bool {
    cfg!(target_arch = "aarch64")
}

/// # Safety
///
/// `product` is valid, and `gemm` came from [`routine`].
#[inline(never)]
pub unsafe fn multiply<T: Number>(gemm: Gemm<T>, product: &Product<T>) {
    let Product { m, k, n, a, b, out } = *product;
    // The library is fastest with a column-major result, so it computes `out.T = b.T @ a.T`.
    // SAFETY: these are the extents and strides of the valid product, transposed. The library takes input
    // strides of any sign, and with `read_dst` false it writes each element of `out` before reading it.
    #[rustfmt::skip]
    unsafe {
        gemm(
            n, m, k,
            out, n as isize, 1, false,
            b.ptr, b.row, b.col,
            a.ptr, a.row, a.col,
            T::ZERO, T::ONE,
            false, false, false,
            Parallelism::None,
        );
    };
}
