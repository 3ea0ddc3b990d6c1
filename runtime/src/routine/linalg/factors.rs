//! The factorisations of a real matrix, and least squares. `faer` is given only finite elements of about the size 1.

use std::mem::MaybeUninit;

use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
    apply_block_householder_sequence_transpose_on_the_left_in_place_scratch as reflect_back_scratch,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as reflect_back,
};
use faer::linalg::matmul::matmul;
use faer::linalg::qr::no_pivoting::factor::{qr_in_place, qr_in_place_scratch, recommended_block_size};
use faer::linalg::svd::{self, ComputeSvdVectors::Thin};
use faer::linalg::triangular_inverse::invert_upper_triangular;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, Conj, Mat, Par};

use super::matrix::{Rows, Wide, exponent_of, scratch, store, zeros};
use super::{Failure, Linalg};
use crate::element::Primitive;

type Matrix = Mat<f64>;

pub fn run<T: Primitive>(
    which: Linalg,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    out: &mut [MaybeUninit<T>],
) -> Result<(), Failure> {
    let (mut a, same) = (a.load::<f64>()?, |_, _, value: f64| value);
    if which == Linalg::Cholesky {
        cholesky(&mut a)?;
        store(a.as_ref(), out, |row, col, value| if col > row { 0.0 } else { value });
        return Ok(());
    }
    if which == Linalg::Eigh {
        (0..a.ncols()).for_each(|col| a.col_as_slice_mut(col)[..col].fill(0.0));
    }
    let exponent = normalise(&mut a)?;
    let restored = |_, _, value: f64| value.shifted(exponent);
    match which {
        Linalg::Qr => {
            let out = store(qr(&mut a)?.as_ref(), out, same);
            store(a.get(..a.nrows().min(a.ncols()), ..), out, |row, col, value| {
                if col < row { 0.0 } else { restored(row, col, value) }
            });
        }
        Linalg::Eigh => {
            let [values, vectors] = eigh(&a)?;
            store(vectors.as_ref(), store(values.as_ref(), out, restored), same);
        }
        Linalg::Svd => {
            let [u, values, v] = thin_svd(&a)?;
            let out = store(values.as_ref(), store(u.as_ref(), out, same), restored);
            store(v.transpose(), out, same);
        }
        _ => {
            let mut x = b.load()?;
            if !fit_by_qr(&a, &mut x)? {
                x = fit_by_svd(&a, &x)?;
            }
            store(x.get(..a.ncols(), ..), out, |_, _, value| value.shifted(-exponent));
        }
    }
    Ok(())
}

/// Divides by a power of two, and gives its exponent.
fn normalise(a: &mut Matrix) -> Result<i32, Failure> {
    let bits = |col| a.col_as_slice(col).iter().fold(0, |most, x| x.abs().to_bits().max(most));
    let largest = f64::from_bits((0..a.ncols()).map(bits).max().unwrap_or(0));
    if !largest.is_finite() {
        return Err(Failure::NotFinite);
    }
    let exponent = exponent_of(largest);
    (0..a.ncols()).for_each(|col| a.col_as_slice_mut(col).iter_mut().for_each(|x| *x = x.shifted(-exponent)));
    Ok(exponent)
}

/// Leaves the factor in the lower triangle, which is all that it reads.
fn cholesky(a: &mut Matrix) -> Result<(), Failure> {
    let mut memory = scratch(cholesky_in_place_scratch::<f64>(a.nrows(), Par::Seq, Default::default()))?;
    match cholesky_in_place(
        a.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut memory),
        Default::default(),
    ) {
        Ok(_) => Ok(()),
        Err(LltError::NonPositivePivot { index }) => Err(Failure::Indefinite(index)),
    }
}

/// Leaves R in the upper triangle and the reflections below it, and gives their factors.
fn triangulate(a: &mut Matrix) -> Result<Matrix, Failure> {
    let (rows, cols) = a.shape();
    let block = recommended_block_size::<f64>(rows, cols);
    let mut memory = scratch(qr_in_place_scratch::<f64>(rows, cols, block, Par::Seq, Default::default()))?;
    let mut factors = zeros(block, rows.min(cols))?;
    qr_in_place(a.as_mut(), factors.as_mut(), Par::Seq, MemStack::new(&mut memory), Default::default());
    Ok(factors)
}

/// Gives Q, and leaves R in the upper triangle.
fn qr(a: &mut Matrix) -> Result<Matrix, Failure> {
    let factors = triangulate(a)?;
    let (rows, (block, least)) = (a.nrows(), factors.shape());
    let (mut q, mut memory) = (zeros(rows, least)?, scratch(reflect_scratch::<f64>(rows, block, least))?);
    q.diagonal_mut().fill(1.0);
    reflect(a.get(.., ..least), factors.as_ref(), Conj::No, q.as_mut(), Par::Seq, MemStack::new(&mut memory));
    Ok(q)
}

/// The eigenvalues in rising order as a column, and the eigenvectors.
fn eigh(a: &Matrix) -> Result<[Matrix; 2], Failure> {
    let n = a.nrows();
    let mut memory =
        scratch(self_adjoint_evd_scratch::<f64>(n, ComputeEigenvectors::Yes, Par::Seq, Default::default()))?;
    let (stack, mut values, mut vectors) = (MemStack::new(&mut memory), zeros(n, 1)?, zeros(n, n)?);
    self_adjoint_evd(
        a.as_ref(),
        values.col_mut(0).as_diagonal_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| Failure::NotConverged)?;
    Ok([values, vectors])
}

/// U, the singular values in falling order as a column, and V.
fn thin_svd(a: &Matrix) -> Result<[Matrix; 3], Failure> {
    let ((rows, cols), least) = (a.shape(), a.nrows().min(a.ncols()));
    let (mut u, mut values, mut v) = (zeros(rows, least)?, zeros(least, 1)?, zeros(cols, least)?);
    if least > 0 {
        let mut memory =
            scratch(svd::svd_scratch::<f64>(rows, cols, Thin, Thin, Par::Seq, Default::default()))?;
        let (stack, values) = (MemStack::new(&mut memory), values.col_mut(0).as_diagonal_mut());
        svd::svd(a.as_ref(), values, Some(u.as_mut()), Some(v.as_mut()), Par::Seq, stack, Default::default())
            .map_err(|_| Failure::NotConverged)?;
    }
    Ok([u, values, v])
}

/// The share of the largest singular value below which another counts as zero, as in NumPy.
fn cut_off(a: &Matrix) -> f64 {
    f64::EPSILON * a.nrows().max(a.ncols()) as f64
}

/// Replaces the first rows of `b` with the solution, if no singular value can be near the cut-off.
fn fit_by_qr(a: &Matrix, b: &mut Matrix) -> Result<bool, Failure> {
    let (rows, cols) = a.shape();
    if cols == 0 || rows < cols {
        return Ok(false);
    }
    let (mut r, mut inverse) = (zeros(rows, cols)?, zeros(cols, cols)?);
    r.copy_from(a);
    let factors = triangulate(&mut r)?;
    invert_upper_triangular(inverse.as_mut(), r.get(..cols, ..), Par::Seq);
    // These norms bound the condition number. `faer` leaves a zero on the diagonal for a column that depends on others.
    let is_clear = a.norm_l2() * inverse.squared_norm_l2().sqrt() * cut_off(a) < 1.0 / 64.0;
    if is_clear {
        let mut memory = scratch(reflect_back_scratch::<f64>(rows, factors.nrows(), b.ncols()))?;
        reflect_back(
            r.as_ref(),
            factors.as_ref(),
            Conj::No,
            b.as_mut(),
            Par::Seq,
            MemStack::new(&mut memory),
        );
        solve_upper_triangular_in_place(r.get(..cols, ..), b.get_mut(..cols, ..), Par::Seq);
    }
    Ok(is_clear)
}

/// The shortest solution, for a matrix of any rank.
fn fit_by_svd(a: &Matrix, b: &Matrix) -> Result<Matrix, Failure> {
    let [u, values, v] = thin_svd(a)?;
    let (values, mut x) = (values.col_as_slice(0), zeros(a.ncols(), b.ncols())?);
    let rank = values.partition_point(|&value| value > values[0] * cut_off(a));
    let mut weights = zeros(rank, b.ncols())?;
    matmul(&mut weights, Accum::Replace, u.get(.., ..rank).transpose(), b, 1.0, Par::Seq);
    for col in 0..b.ncols() {
        weights.col_as_slice_mut(col).iter_mut().zip(values).for_each(|(weight, value)| *weight /= value);
    }
    matmul(&mut x, Accum::Replace, v.get(.., ..rank), &weights, 1.0, Par::Seq);
    Ok(x)
}
