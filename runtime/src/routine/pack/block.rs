//! One copy, described in bytes, and the rearrangements that leave its meaning unchanged.

use std::mem::swap;

use super::grid::Grid;

/// One side of a [`Block`]: a [`Grid`] whose strides are in bytes.
#[derive(Clone, Copy)]
pub struct Side {
    pub ptr: *mut u8,
    pub row: isize,
    pub col: isize,
}

impl Side {
    /// The address of an element. It may lie outside the block, and must then not be used.
    #[inline(always)]
    pub fn at(self, row: usize, col: usize) -> *mut u8 {
        self.ptr.wrapping_offset(row as isize * self.row + col as isize * self.col)
    }
}

/// A copy of `rows` by `cols` elements.
///
/// A block is *valid* when it is not empty, every element of `from` is readable, every element of `to` is
/// writable, all are aligned, and no element of `to` is one of `from`. Nothing is promised about the bytes
/// between or around the elements. Every method keeps a valid block valid.
#[derive(Clone, Copy)]
pub struct Block {
    pub rows: usize,
    pub cols: usize,
    pub from: Side,
    pub to: Side,
}

impl Block {
    /// Describes a copy in canonical form, which halves the kinds that need a routine: the destination's
    /// strides are positive, its columns have the smaller one, and rows that continue each other are one.
    #[inline(always)]
    pub fn canonical(size: usize, rows: usize, cols: usize, from: Grid, to: Grid) -> Self {
        // The stride of an axis of extent 1 is arbitrary, so it may wrap here. It is zeroed below.
        let bytes = |stride: isize| stride.wrapping_mul(size as isize);
        let side = |grid: Grid| Side { ptr: grid.ptr, row: bytes(grid.row), col: bytes(grid.col) };
        let mut block = Self { rows, cols, from: side(from), to: side(to) };
        if rows == 1 {
            (block.from.row, block.to.row) = (0, 0);
        }
        if to.col != 1 || block.to.row < 0 || cols == 1 {
            block.orient();
        }
        let continues = |side: Side| side.row == side.col.wrapping_mul(block.cols as isize);
        if block.rows > 1 && continues(block.from) && continues(block.to) {
            (block.rows, block.cols) = (1, rows * cols);
        }
        block
    }

    /// Makes the destination's strides positive, and its column stride the smaller.
    #[inline(always)]
    fn orient(&mut self) {
        if self.cols == 1 {
            (self.from.col, self.to.col) = (0, 0);
        }
        if self.to.row < 0 {
            self.flip_rows();
        }
        if self.to.col < 0 {
            self.flip_cols();
        }
        if self.cols == 1 || (self.rows > 1 && self.to.row < self.to.col) {
            self.swap_axes();
        }
    }

    /// Visits the rows in the opposite order.
    #[inline(always)]
    pub fn flip_rows(&mut self) {
        let last = self.rows - 1;
        let flip = |side: Side| Side { ptr: side.at(last, 0), row: -side.row, ..side };
        (self.from, self.to) = (flip(self.from), flip(self.to));
    }

    /// Visits the columns in the opposite order.
    #[inline(always)]
    fn flip_cols(&mut self) {
        self.swap_axes();
        self.flip_rows();
        self.swap_axes();
    }

    /// Calls the rows columns, on both sides.
    #[inline(always)]
    pub fn swap_axes(&mut self) {
        swap(&mut self.rows, &mut self.cols);
        swap(&mut self.from.row, &mut self.from.col);
        swap(&mut self.to.row, &mut self.to.col);
    }

    /// The `rows` by `cols` elements that start at `(row, col)`, which must lie within the block.
    #[inline(always)]
    pub fn part(&self, (row, col): (usize, usize), rows: usize, cols: usize) -> Self {
        debug_assert!(rows > 0 && cols > 0 && row + rows <= self.rows && col + cols <= self.cols);
        let skip = |side: Side| Side { ptr: side.at(row, col), ..side };
        Self { rows, cols, from: skip(self.from), to: skip(self.to) }
    }

    /// Calls `body` with the first source and destination element of each row.
    #[inline(always)]
    pub fn for_each_row(self, mut body: impl FnMut(*const u8, *mut u8)) {
        let (mut from, mut to) = (self.from.ptr, self.to.ptr);
        for _ in 0..self.rows {
            body(from, to);
            from = from.wrapping_offset(self.from.row);
            to = to.wrapping_offset(self.to.row);
        }
    }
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
