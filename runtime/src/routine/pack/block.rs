//! One copy, the rearrangements that leave its meaning unchanged, and the steps that routines take over it.

use std::marker::PhantomData;
use std::ops::Range;

use wide::bytemuck::{Pod, cast_slice, cast_slice_mut};
use wide::u8x16;

use super::Grid;
use crate::simd::HALF;

/// A copy of `rows` by `cols` elements of 1, 2, 4, 8 or 16 bytes.
///
/// It is not empty, every element of `from` is initialised, every element of `to` is writable, all are aligned, and
/// no element of `to` is any other of either side. Nothing is promised about the bytes between or around them.
#[derive(Clone, Copy)]
pub struct Block<T> {
    rows: usize,
    cols: usize,
    from: Grid,
    to: Grid,
    element: PhantomData<T>,
}

impl<T: Pod> Block<T> {
    /// # Safety
    /// What the type says holds for as long as the block is used, and nothing else uses `to` or writes `from`.
    #[inline(always)]
    pub unsafe fn new(rows: usize, cols: usize, from: Grid, to: Grid) -> Self {
        const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8 | 16)) };
        Self { rows, cols, from, to, element: PhantomData }
    }

    /// The rows, the columns, the source and the destination.
    #[inline(always)]
    pub fn grids(&self) -> (usize, usize, Grid, Grid) {
        (self.rows, self.cols, self.from, self.to)
    }

    /// Whether there are several rows, and the destination has no gaps.
    #[inline(always)]
    pub fn fills_rows(&self) -> bool {
        self.rows > 1 && (self.to.row, self.to.col) == (self.cols as isize, 1)
    }

    /// The form that halves the kinds that need a routine: the destination's strides are positive, its columns have
    /// the smaller one, and rows that continue each other are one.
    #[inline(always)]
    pub fn canonical(mut self) -> Self {
        // The stride of an axis of extent 1 is arbitrary.
        if self.rows == 1 {
            (self.from.row, self.to.row) = (0, 0);
        }
        if self.to.col != 1 || self.to.row < 0 || self.cols == 1 {
            self = self.oriented();
        }
        let continues = |side: Grid| side.row == side.col.wrapping_mul(self.cols as isize);
        if self.rows > 1 && continues(self.from) && continues(self.to) {
            (self.rows, self.cols) = (1, self.rows * self.cols);
        }
        self
    }

    /// Makes the destination's strides positive, and its column stride the smaller.
    #[inline(always)]
    fn oriented(mut self) -> Self {
        if self.cols == 1 {
            (self.from.col, self.to.col) = (0, 0);
        }
        if self.to.row < 0 {
            self = self.flipped();
        }
        if self.to.col < 0 {
            self = self.transposed().flipped().transposed();
        }
        if self.cols == 1 || (self.rows > 1 && self.to.row < self.to.col) { self.transposed() } else { self }
    }

    /// Visits the rows in the opposite order.
    #[inline(always)]
    pub fn flipped(&self) -> Self {
        Self { from: self.from.flipped::<T>(self.rows), to: self.to.flipped::<T>(self.rows), ..*self }
    }

    /// Calls the rows columns, on both sides.
    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self {
            rows: self.cols,
            cols: self.rows,
            from: self.from.transposed(),
            to: self.to.transposed(),
            ..*self
        }
    }

    /// Panics if the part is empty or not within the block.
    #[inline(always)]
    pub fn part(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(!rows.is_empty() && !cols.is_empty() && rows.end <= self.rows && cols.end <= self.cols);
        let skip = |side: Grid| side.starting_at::<T>(rows.start, cols.start);
        Self { rows: rows.len(), cols: cols.len(), from: skip(self.from), to: skip(self.to), ..*self }
    }

    /// Calls `body` with the first source and destination element of each row.
    #[inline(always)]
    pub fn for_each_row(self, mut body: impl FnMut(*const T, *mut T)) {
        let (mut from, mut to) = (self.from.at(0, 0), self.to.at(0, 0));
        for _ in 0..self.rows {
            body(from, to);
            from = from.wrapping_offset(self.from.row);
            to = to.wrapping_offset(self.to.row);
        }
    }
}

/// A register with `half` in each half.
#[inline(always)]
pub fn repeated<Register: Pod>(half: [u8; HALF]) -> Register {
    let mut register = [Register::zeroed()];
    cast_slice_mut(&mut register).fill(u8x16::from(half));
    register[0]
}

/// Loads the first half of a register at `from` and the second, if there is one, `apart` elements on.
///
/// # Safety
/// Each half is initialised.
#[inline(always)]
pub unsafe fn load_halves<Register: Pod, T>(from: *const T, apart: isize) -> Register {
    let mut register = [Register::zeroed()];
    for (at, half) in (0..).zip(cast_slice_mut::<_, u8x16>(&mut register)) {
        // SAFETY: the caller's promise.
        *half = unsafe { from.offset(at * apart).cast::<u8x16>().read_unaligned() };
    }
    register[0]
}

/// Stores the first half of a register at `to` and then the second, if there is one, `apart` elements on.
///
/// # Safety
/// Each half is writable.
#[inline(always)]
pub unsafe fn store_halves<Register: Pod, T>(register: Register, to: *mut T, apart: isize) {
    for (at, &half) in (0..).zip(cast_slice::<_, u8x16>(&[register])) {
        // SAFETY: the caller's promise.
        unsafe { to.offset(at * apart).cast::<u8x16>().write_unaligned(half) };
    }
}
