//! The one interface between loops and whatever feeds them: a block of rows and columns for each operand.

use super::grid::Grid;

/// Where one operand's elements are in a block. Strides count elements, and have any sign.
#[derive(Clone, Copy)]
pub struct Track {
    pub ptr: *mut u8,
    pub row: isize,
    pub col: isize,
    /// The stride along a short static axis that a nest unrolls inside each column.
    pub lane: isize,
    /// The stride from one block to the next, for a nest that takes several at once, and their number.
    pub plane: isize,
    pub planes: usize,
}

impl Track {
    /// Contiguous elements, of which only the first is named.
    #[inline(always)]
    pub fn of(ptr: *mut u8) -> Self {
        Self { ptr, row: 0, col: 1, lane: 0, plane: 0, planes: 1 }
    }

    /// The address of an element. It may lie outside the block, and must then not be used.
    #[inline(always)]
    pub fn at<T>(&self, row: usize, col: usize) -> *mut T {
        self.ptr.cast::<T>().wrapping_offset(row as isize * self.row + col as isize * self.col)
    }

    /// The same from `offset` elements of that size further.
    #[inline(always)]
    pub fn moved(&self, offset: isize, size: usize) -> Self {
        Self { ptr: self.ptr.wrapping_offset(offset.wrapping_mul(size as isize)), ..*self }
    }

    /// Calls its rows columns.
    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { row: self.col, col: self.row, ..*self }
    }

    /// Whether each row goes on where the one before ends.
    #[inline(always)]
    pub fn continues(&self, cols: usize) -> bool {
        self.row == self.col.wrapping_mul(cols as isize)
    }

    #[inline(always)]
    pub fn grid(&self) -> Grid {
        Grid { ptr: self.ptr, row: self.row, col: self.col }
    }
}

/// Loops over one block.
pub trait Kernel: Sync {
    /// Computes the output from the inputs, and tells whether an integer was divided by zero.
    ///
    /// # Safety
    /// `rows` and `cols` are at least 1. `tracks` are the output and then the inputs, with the types and the steps
    /// that the kernel's maker has stated. Each covers the block, and no input overlaps the output. That may be
    /// written, and is initialised if the kernel reads it.
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool;
}

/// What is done to each total of a reduction at its end.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    /// It is 1 where nothing is divided. An `Option` would not pass in registers.
    pub divisor: f64,
    pub takes_root: bool,
    /// Whether a result that may have left the range of its type is reported, to be [rescued](super::range).
    pub is_watched: bool,
}

impl Scale {
    pub const NONE: Self = Self { divisor: 1.0, takes_root: false, is_watched: false };
}

/// How the totals of a reduction's kernel are started, joined and turned into results. Each function takes that many
/// contiguous totals, which may be written.
pub struct Accumulator {
    /// The size of one total in bytes. A result is no larger.
    pub size: usize,
    /// Whether rounding errors grow along a chain of operations.
    pub rounds: bool,
    /// The byte of a one-byte total that no further term can change, as `true` for `any`.
    pub answer: Option<u8>,
    pub start: unsafe fn(*mut u8, usize),
    /// Joins the totals at the second pointer into those at the first.
    pub join: unsafe fn(*mut u8, *const u8, usize),
    /// Leaves contiguous results in place of the totals, and tells whether a watched one is in doubt.
    pub finish: unsafe fn(*mut u8, usize, Scale) -> bool,
}
