//! Extern stages that multiply matrices with the system's BLAS.
//!
//! This crate links no BLAS. The final program chooses one, with a `-src` crate such as `blas-src` or with
//! a `#[link]` attribute. Its CBLAS interface must take 32-bit integers, which is the usual build.
//!
//! ```
//! use tensor_expr::{cblas, tensor, tensor_expr};
//!
//! #[link(name = "openblas")]
//! unsafe extern "C" {}
//!
//! let (a, b) = (tensor![[1.0_f32, 2.0], [3.0, 4.0]], tensor![[1.0_f32], [10.0]]);
//! let c = tensor_expr!(extern(cblas::matmul, a, b) -> f32[2, 1] + 0.5);
//! assert_eq!(c.to_vec(), [21.5, 43.5]);
//! ```
//!
//! `extern(cblas::matmul, a.T, b)` copies `a.T`, as for any stage. [`matmul_tn`], [`matmul_nt`] and
//! [`matmul_tt`] leave the transposing to BLAS.

use std::ffi::c_int;

use cblas_sys::{CblasNoTrans, CblasRowMajor, CblasTrans, cblas_dgemm, cblas_sgemm};

use crate::element::{DType, Float};
use crate::error::{Error, Result, ensure, error};
use crate::shape::Dyn;
use crate::tensor::{View, ViewMut};

type Matrix<'a, T> = View<'a, T, (Dyn, Dyn)>;

macro_rules! products {
    ($($(#[$doc:meta])* $name:ident $transposed:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: Float>(
            a: View<'_, T, (Dyn, Dyn)>,
            b: View<'_, T, (Dyn, Dyn)>,
            out: ViewMut<'_, T, (Dyn, Dyn)>,
        ) -> Result<(), Error> {
            gemm([a, b], $transposed, out)
        }
    )*};
}

products! {
    /// Writes `a @ b` to `out`.
    ///
    /// Extents that do not fit together, or a view that is not contiguous, are a `Shape` error. An extent
    /// beyond C's `int` is a `TooLarge` error.
    matmul [false, false];
    /// As [`matmul`], for `a.T @ b`.
    matmul_tn [true, false];
    /// As [`matmul`], for `a @ b.T`.
    matmul_nt [false, true];
    /// As [`matmul`], for `a.T @ b.T`.
    matmul_tt [true, true];
}

fn gemm<T: Float>(
    [a, b]: [Matrix<'_, T>; 2],
    transposed: [bool; 2],
    mut out: ViewMut<'_, T, (Dyn, Dyn)>,
) -> Result<()> {
    let [m, n, k] = sizes([a.shape(), b.shape()], transposed, out.shape())?;
    let (Some(a), Some(b), Some(out)) = (a.as_slice(), b.as_slice(), out.as_mut_slice()) else {
        return Err(error!(Shape, "BLAS needs contiguous matrices in row-major order"));
    };
    // BLAS refuses rows of length 0, and some builds then end the process.
    if m == 0 || n == 0 || k == 0 {
        out.fill(T::zero());
        return Ok(());
    }
    let (op_a, row_a) = if transposed[0] { (CblasTrans, m) } else { (CblasNoTrans, k) };
    let (op_b, row_b) = if transposed[1] { (CblasTrans, k) } else { (CblasNoTrans, n) };
    macro_rules! call {
        ($gemm:ident) => {{
            let (a, b, out) = (a.as_ptr().cast(), b.as_ptr().cast(), out.as_mut_ptr().cast());
            $gemm(CblasRowMajor, op_a, op_b, m, n, k, 1.0, a, row_a, b, row_b, 0.0, out, n)
        }};
    }
    // SAFETY: `T` is the routine's type. `sizes` has checked that the three slices hold m × k, k × n and
    // m × n elements, in rows of the lengths passed, and `out` is borrowed apart from the others.
    unsafe { if T::DTYPE == DType::F32 { call!(cblas_sgemm) } else { call!(cblas_dgemm) } };
    Ok(())
}

/// BLAS's `m`, `n` and `k`.
fn sizes(shapes: [[usize; 2]; 2], transposed: [bool; 2], out: [usize; 2]) -> Result<[c_int; 3]> {
    let [a, b] = [0, 1].map(|at| if transposed[at] { [shapes[at][1], shapes[at][0]] } else { shapes[at] });
    let ([m, k], [inner, n]) = (a, b);
    ensure!(k == inner, Shape, "cannot multiply shapes {a:?} and {b:?}: inner sizes {k} and {inner} differ");
    ensure!(out == [m, n], Shape, "the product of shapes {a:?} and {b:?} has shape [{m}, {n}], not {out:?}");
    let int = |size| {
        c_int::try_from(size).map_err(|_| error!(TooLarge, "extent {size} is beyond the `int` of BLAS"))
    };
    Ok([int(m)?, int(n)?, int(k)?])
}
