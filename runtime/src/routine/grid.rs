//! Strided elements: the bare layout in which callers describe them, and the checked views that routines read.
//!
//! Only making a view is unsafe. Every part of one is within it, and every read is of one of its elements. A view
//! of cells can be written.

use std::marker::PhantomData;
use std::ops::{Index, Range};
use std::slice;

/// Where the elements of a block are. Element `(r, c)` is `r * row + c * col` elements after `ptr`.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// The element in the first row and column.
    pub ptr: *mut u8,
    /// The stride between rows, in elements. It has any sign, and may be 0 in a source.
    pub row: isize,
    /// The stride between columns, likewise.
    pub col: isize,
}

impl Grid {
    /// The address of an element. It wraps, because an axis of extent 1 may have any stride.
    #[inline(always)]
    pub(super) fn at<T>(self, row: usize, col: usize) -> *mut T {
        let offset = self.row.wrapping_mul(row as isize).wrapping_add(self.col.wrapping_mul(col as isize));
        self.ptr.cast::<T>().wrapping_offset(offset)
    }

    /// The address of the first element of each of these rows.
    #[inline(always)]
    pub(super) fn starts_of<T, const ROWS: usize>(self, rows: [usize; ROWS]) -> [*mut T; ROWS] {
        // With `map`, each caller would compile several functions of its own.
        let (mut starts, mut k) = ([self.ptr.cast(); ROWS], 0);
        while k < ROWS {
            (starts[k], k) = (self.at(rows[k], 0), k + 1);
        }
        starts
    }

    #[inline(always)]
    pub(super) fn starting_at<T>(self, row: usize, col: usize) -> Self {
        Self { ptr: self.at::<T>(row, col).cast(), ..self }
    }

    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        Self { ptr: self.ptr, row: self.col, col: self.row }
    }

    /// The first `rows` rows in the opposite order.
    #[inline(always)]
    pub(super) fn flipped<T>(self, rows: usize) -> Self {
        Self { row: self.row.wrapping_neg(), ..self.starting_at::<T>(rows.saturating_sub(1), 0) }
    }
}

/// A shared borrow of rows and columns of `T`.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    grid: Grid,
    rows: usize,
    cols: usize,
    borrow: PhantomData<&'a T>,
}

impl<'a, T> Matrix<'a, T> {
    /// # Safety
    /// For `'a`, each of these elements of `grid` is an aligned, initialised `T` that could be borrowed as `&T`.
    #[inline(always)]
    pub unsafe fn new(grid: Grid, rows: usize, cols: usize) -> Self {
        Self { grid, rows, cols, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Line<'a, T> {
        assert!(row < self.rows);
        Line { first: self.grid.at(row, 0), step: self.grid.col, len: self.cols, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn part(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && cols.end <= self.cols);
        let grid = self.grid.starting_at::<T>(rows.start, cols.start);
        Self { grid, rows: rows.len(), cols: cols.len(), ..*self }
    }

    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { grid: self.grid.transposed(), rows: self.cols, cols: self.rows, ..*self }
    }
}

/// A shared borrow of evenly spaced elements, such as one row of a [`Matrix`].
pub struct Line<'a, T> {
    first: *const T,
    step: isize,
    len: usize,
    borrow: PhantomData<&'a T>,
}

impl<T> Clone for Line<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Line<'_, T> {}

impl<'a, T> Line<'a, T> {
    /// # Safety
    /// As for [`Matrix::new`], with `len` elements that are `step` apart.
    #[inline(always)]
    pub unsafe fn new(first: *const T, step: isize, len: usize) -> Self {
        Self { first, step, len, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    /// For as long as the result is used, the elements could be borrowed as `&U`, which has their size.
    #[inline(always)]
    pub unsafe fn cast<U>(self) -> Line<'a, U> {
        Line { first: self.first.cast(), step: self.step, len: self.len, borrow: PhantomData }
    }

    /// The elements, if they are contiguous and there are any.
    #[inline(always)]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: the line borrows `len` elements, and with a step of 1 there is no gap between them.
        (self.step == 1 && self.len > 0).then(|| unsafe { slice::from_raw_parts(self.first, self.len) })
    }

    /// Calls `visit` with each element and one of `others`, in a loop that can be vectorised if they are contiguous.
    #[inline(always)]
    pub fn zip<U>(&self, others: impl IntoIterator<Item = U>, mut visit: impl FnMut(&T, U)) {
        if let Some(elements) = self.as_slice() {
            for (element, other) in elements.iter().zip(others) {
                visit(element, other);
            }
        } else {
            for (at, other) in (0..self.len).zip(others) {
                visit(&self[at], other);
            }
        }
    }
}

impl<T> Index<usize> for Line<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, at: usize) -> &T {
        assert!(at < self.len);
        // SAFETY: the line borrows every element below `len`.
        unsafe { &*self.first.offset(at as isize * self.step) }
    }
}

/// Cuts `0..len` into ranges of `most`, and one of what is left.
#[inline(always)]
pub fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end += most.min(len - start);
        (start < len).then_some(start..end)
    })
}

/// Calls `body` with the starts of windows of `width` that cover `0..len`, where `len >= width`. The last
/// overlaps its neighbour instead of passing the end, so no routine needs a scalar tail.
#[inline(always)]
pub fn cover(len: usize, width: usize, mut body: impl FnMut(usize)) {
    let last = len - width;
    let mut at = 0;
    while at < last {
        body(at);
        at += width;
    }
    body(last);
}

/// [`cover`] for a large `body`, which it inlines once instead of twice.
#[inline(always)]
pub fn windows(len: usize, width: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(width)).map(move |window| (window * width).min(len - width))
}
