//! How a kernel finds the elements of an operand.

/// The longest row in a loop that does not know which inputs are spread.
pub const MAX_SPREAD: usize = 2048;

#[repr(align(64))]
struct Zeros([u64; MAX_SPREAD]);
static ZEROS: Zeros = Zeros([0; MAX_SPREAD]);

/// One operand of a block. Steps between rows are in bytes.
///
/// An element is the bitwise or of a value from `data` and the row's value from `fill`, and one of the two
/// points at zeros. So one branch-free loop can serve both contiguous rows and a broadcast column.
#[derive(Clone, Copy)]
pub struct Input {
    data: *const u8,
    step: isize,
    pub(super) fill: *const u8,
    pub(super) fill_step: isize,
}

impl Input {
    /// Rows of contiguous elements.
    #[inline(always)]
    pub fn rows(data: *const u8, step: isize) -> Self {
        Self { data, step, fill: ZEROS.0.as_ptr().cast(), fill_step: 0 }
    }

    /// One value for each row.
    #[inline(always)]
    pub fn spread(fill: *const u8, fill_step: isize) -> Self {
        Self { data: ZEROS.0.as_ptr().cast(), step: 0, fill, fill_step }
    }

    #[inline(always)]
    pub(super) fn is_spread(&self) -> bool {
        self.fill != ZEROS.0.as_ptr().cast()
    }

    /// Moves on by one row.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.data = self.data.wrapping_offset(self.step);
        self.fill = self.fill.wrapping_offset(self.fill_step);
    }

    /// Moves on by `bytes` within the row.
    #[inline(always)]
    pub(super) fn skip(&mut self, bytes: usize) {
        self.data = self.data.wrapping_add(bytes);
    }

    /// The start of a row of an input that is not spread.
    #[inline(always)]
    pub fn row<T>(&self, row: usize) -> *const T {
        self.data.wrapping_offset(row as isize * self.step).cast()
    }

    /// Whether rows of `bytes` follow each other without a gap.
    pub fn is_dense(&self, bytes: usize) -> bool {
        self.step == bytes as isize
    }
}
