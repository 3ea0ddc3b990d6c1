//! Moves matrices to `faer`, which keeps them by columns, and back. All memory is asked for in a way that can fail.

use std::mem::MaybeUninit;

use faer::dyn_stack::{MemBuffer, StackReq};
use faer::{Mat, MatRef};

use super::Failure;
use crate::element::{Divisible, Primitive, two_to};
use crate::routine::grid::pieces;

/// A matrix is turned in strips of this many columns, whose cache lines stay in use.
const STRIP: usize = 16;

/// `f64`, or a complex number of those.
pub trait Wide: faer::traits::ComplexField + Divisible {
    /// The size by which pivots are chosen.
    #[inline(always)]
    fn taxicab(self) -> f64 {
        let [re, im] = self.parts_as::<f64>();
        if Self::DTYPE.is_complex() { re.abs() + im.abs() } else { re.abs() }
    }

    /// Itself times two to a power of at most 1022 in size.
    #[inline(always)]
    fn shifted(self, exponent: i32) -> Self {
        let factor = two_to(exponent);
        Self::of_parts(self.parts_as::<f64>().map(|part| part * factor))
    }
}

impl<W: faer::traits::ComplexField + Divisible> Wide for W {}

/// About the binary logarithm of a size, within what [`Wide::shifted`] takes.
#[inline(always)]
pub fn exponent_of(size: f64) -> i32 {
    (((size.to_bits() >> 52) & 0x7ff) as i32 - 1023).clamp(-1022, 1022)
}

/// The product of the pivots, which leaves the range of floats only if the result does.
#[inline(always)]
pub fn determinant<W: Wide>(pivots: impl Iterator<Item = W>, swaps: usize) -> W {
    let (mut product, mut exponent) = (W::of_i64(if swaps.is_multiple_of(2) { 1 } else { -1 }), 0_i64);
    for pivot in pivots {
        let (theirs, ours) = (exponent_of(pivot.taxicab()), exponent_of(product.taxicab()));
        product = product.shifted(-ours).times(pivot.shifted(-theirs));
        exponent += i64::from(ours + theirs);
    }
    let half = (exponent.clamp(-2044, 2044) / 2) as i32;
    product.shifted(half).shifted(exponent.clamp(-2044, 2044) as i32 - half)
}

/// A dense matrix in row-major order.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub elements: &'a [T],
    pub rows: usize,
    pub cols: usize,
}

impl<T: Primitive> Rows<'_, T> {
    /// That of a matrix with a zero pivot: 0, unless an element is NaN or infinite.
    #[cold]
    pub fn singular_determinant(self) -> T {
        let is_finite = |element: &T| element.parts_as::<f64>().iter().all(|part| part.is_finite());
        T::of_f64(if self.elements.iter().all(is_finite) { 0.0 } else { f64::NAN })
    }

    pub fn load<W: Wide>(&self) -> Result<Mat<W>, Failure> {
        let mut matrix = zeros(self.rows, self.cols)?;
        for strip in pieces(self.rows, STRIP) {
            let rows = &self.elements[strip.start * self.cols..strip.end * self.cols];
            for col in 0..self.cols {
                let places = &mut matrix.col_as_slice_mut(col)[strip.clone()];
                places
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, place)| *place = rows[row * self.cols + col].cast_to());
            }
        }
        Ok(matrix)
    }
}

pub fn zeros<W: Wide>(rows: usize, cols: usize) -> Result<Mat<W>, Failure> {
    let mut matrix = Mat::new();
    matrix.try_reserve(rows, cols).map_err(|_| Failure::NoMemory)?;
    matrix.resize_with(rows, cols, |_, _| W::of_i64(0));
    Ok(matrix)
}

pub fn scratch(needs: StackReq) -> Result<MemBuffer, Failure> {
    MemBuffer::try_new(needs).map_err(|_| Failure::NoMemory)
}

/// Writes `value` of each element, which is given its row and its column, to the start of `out`. Gives the rest of that.
pub fn store<'o, T: Primitive, W: Wide>(
    matrix: MatRef<'_, W>,
    out: &'o mut [MaybeUninit<T>],
    value: impl Fn(usize, usize, W) -> W,
) -> &'o mut [MaybeUninit<T>] {
    let ((rows, cols), (own, rest)) = (matrix.shape(), out.split_at_mut(matrix.nrows() * matrix.ncols()));
    for strip in pieces(cols, STRIP) {
        for row in 0..rows {
            for (col, place) in strip.clone().zip(&mut own[row * cols..][strip.clone()]) {
                place.write(value(row, col, matrix[(row, col)]).cast_to());
            }
        }
    }
    rest
}
