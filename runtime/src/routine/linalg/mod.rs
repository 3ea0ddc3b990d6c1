//! Linear algebra on dense matrices in row-major order. As in NumPy, it works in `f64` whatever the elements are.

mod factors;
mod matrix;
mod solve;
mod tiny;

use std::mem::MaybeUninit;
use std::slice;

#[cfg(feature = "complex")]
use num_complex::{Complex32, Complex64};

use self::matrix::{Rows, Wide};
use crate::element::{DType, Primitive};

/// The functions, by their names.
#[derive(Clone, Copy, PartialEq)]
pub enum Linalg {
    Solve,
    Inv,
    Det,
    Cholesky,
    Lstsq,
    Qr,
    Eigh,
    Svd,
}

/// Why a matrix has no result.
pub enum Failure {
    /// The number of a pivot that is zero.
    Singular(usize),
    /// The number of a pivot that is not above zero.
    Indefinite(usize),
    NotFinite,
    NotConverged,
    NoMemory,
}

/// A function of matrices of `rows` by `cols`, and perhaps of right sides with that many `sides` as their columns.
#[derive(Clone, Copy)]
pub struct Problem {
    pub which: Linalg,
    pub dtype: DType,
    pub rows: usize,
    pub cols: usize,
    pub sides: usize,
}

impl Linalg {
    pub fn is_square(self) -> bool {
        !matches!(self, Self::Lstsq | Self::Qr | Self::Svd)
    }

    pub fn has_sides(self) -> bool {
        matches!(self, Self::Solve | Self::Lstsq)
    }
}

impl Problem {
    /// The extents of each result. In memory they follow each other.
    pub fn results(&self) -> smallvec::SmallVec<[smallvec::SmallVec<[usize; 2]>; 3]> {
        let (Self { rows, cols, sides, .. }, least) = (*self, self.rows.min(self.cols));
        let all: &[&[usize]] = match self.which {
            Linalg::Solve | Linalg::Lstsq => &[&[cols, sides]],
            Linalg::Inv | Linalg::Cholesky => &[&[rows, cols]],
            Linalg::Det => &[&[]],
            Linalg::Qr => &[&[rows, least], &[least, cols]],
            Linalg::Eigh => &[&[rows], &[rows, cols]],
            Linalg::Svd => &[&[rows, least], &[least], &[least, cols]],
        };
        all.iter().map(|&extents| extents.into()).collect()
    }

    /// The number of elements in the first `count` results of one matrix.
    pub fn len_of(&self, count: usize) -> usize {
        let len = |extents: &[usize]| extents.iter().fold(1_usize, |len, &size| len.saturating_mul(size));
        self.results().iter().take(count).fold(0, |all, extents| all.saturating_add(len(extents)))
    }

    /// Solves it for `count` matrices. Each input has its step in elements. An error has the number of its matrix.
    ///
    /// # Safety
    /// The inputs have so many dense matrices and right sides of its type. `out` has room for their results, which are
    /// not empty, and is apart from those. The matrices are square if the function [asks](Linalg::is_square).
    pub unsafe fn run(
        &self,
        count: usize,
        inputs: [(*const u8, usize); 2],
        out: *mut u8,
    ) -> Result<(), (usize, Failure)> {
        let run = match self.dtype {
            DType::F32 => Self::run_as::<f32, f64>,
            DType::F64 => Self::run_as::<f64, f64>,
            #[cfg(feature = "complex")]
            DType::Complex32 => Self::run_as::<Complex32, Complex64>,
            #[cfg(feature = "complex")]
            DType::Complex64 => Self::run_as::<Complex64, Complex64>,
            other => panic!("linear algebra is not defined on {other}"),
        };
        // SAFETY: the caller's promise, and the first type is the one that was matched.
        unsafe { run(self, count, inputs, out) }
    }

    /// # Safety
    /// As for [`Problem::run`], with elements of `T`. They are computed as `W`.
    unsafe fn run_as<T: Primitive, W: Wide>(
        &self,
        count: usize,
        [a, b]: [(*const u8, usize); 2],
        out: *mut u8,
    ) -> Result<(), (usize, Failure)> {
        let is_solved = matches!(self.which, Linalg::Solve | Linalg::Inv | Linalg::Det);
        assert!(is_solved || !T::DTYPE.is_complex(), "this function is not defined on complex numbers");
        type One<T> = fn(Linalg, Rows<'_, T>, Rows<'_, T>, &mut [MaybeUninit<T>]) -> Result<(), Failure>;
        let one: One<T> = match self.cols {
            _ if !is_solved => factors::run::<T>,
            0 => tiny::run::<T, W, 0>,
            1 => tiny::run::<T, W, 1>,
            2 => tiny::run::<T, W, 2>,
            3 => tiny::run::<T, W, 3>,
            4 => tiny::run::<T, W, 4>,
            _ => solve::run::<T, W>,
        };
        let len = self.len_of(usize::MAX);
        (0..count).try_for_each(|at| {
            // SAFETY: the caller's promise.
            let (a, b, out) = unsafe {
                let [a, b] = [(a, self.cols), (b, self.sides)].map(|((first, step), cols)| {
                    let elements = if self.rows * cols == 0 {
                        &[]
                    } else {
                        slice::from_raw_parts(first.cast::<T>().add(at * step), self.rows * cols)
                    };
                    Rows { elements, rows: self.rows, cols }
                });
                (a, b, slice::from_raw_parts_mut(out.cast::<MaybeUninit<T>>().add(at * len), len))
            };
            one(self.which, a, b, out).map_err(|failure| (at, failure))
        })
    }
}
