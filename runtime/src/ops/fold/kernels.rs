//! The compiled loops of a fold, with their types erased.

use super::block::Block;

/// Folds each row of a block into `out`, and with its old contents if the flag is set.
type RowKernel = unsafe fn(&Block, *mut u8, bool);

/// Folds the row at the first pointer and the rows of a block, which may have none, into the second
/// pointer. The two may be equal.
type ColumnKernel = unsafe fn(*const u8, &Block, *mut u8);

/// The loops of one operator on one register. All else is shared between operators, to keep builds short.
pub struct Kernels {
    /// The bytes that a row needs for these loops: the width of the register.
    pub width: usize,
    /// The loops for shorter rows. There are none after the scalar ones.
    pub narrower: Option<&'static Kernels>,
    pub short_rows: RowKernel,
    pub long_rows: RowKernel,
    pub columns: ColumnKernel,
}

impl Kernels {
    /// The widest of these loops that rows of `bytes` bytes can fill.
    #[inline(always)]
    pub fn fitting(&self, bytes: usize) -> &Self {
        let mut kernels = self;
        while bytes < kernels.width
            && let Some(narrower) = kernels.narrower
        {
            kernels = narrower;
        }
        kernels
    }
}
