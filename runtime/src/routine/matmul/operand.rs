//! A product and its operands, with their element type.

use crate::routine::pack::Grid;

/// A strided matrix of `T`. Strides count elements.
#[derive(Clone, Copy)]
pub struct Operand<T> {
    pub ptr: *const T,
    pub row: isize,
    pub col: isize,
}

impl<T: Copy> Operand<T> {
    #[inline(always)]
    pub fn of(matrix: Grid) -> Self {
        Self { ptr: matrix.ptr.cast_const().cast(), row: matrix.row, col: matrix.col }
    }

    #[inline(always)]
    pub fn cast<U>(self) -> Operand<U> {
        Operand { ptr: self.ptr.cast(), row: self.row, col: self.col }
    }

    /// The address of an element. It wraps, because an axis of extent 1 may have any stride.
    #[inline(always)]
    pub fn at(self, row: usize, col: usize) -> *const T {
        let offset = self.row.wrapping_mul(row as isize).wrapping_add(self.col.wrapping_mul(col as isize));
        self.ptr.wrapping_offset(offset)
    }

    /// The part that begins at this row and column.
    #[inline(always)]
    pub fn starting_at(self, row: usize, col: usize) -> Self {
        Self { ptr: self.at(row, col), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { ptr: self.ptr, row: self.col, col: self.row }
    }
}

/// `out = a @ b`, where `a` is `m` by `k` and `b` is `k` by `n`.
///
/// A product is *valid* when:
///
/// 1. `m` and `n` are at least 1;
/// 2. every element of `a` and `b` is aligned and initialised;
/// 3. `out` is aligned, is writable for `m * n` elements, and overlaps neither operand.
#[derive(Clone, Copy)]
pub struct Product<T> {
    pub m: usize,
    pub k: usize,
    pub n: usize,
    pub a: Operand<T>,
    pub b: Operand<T>,
    pub out: *mut T,
}
