//! The input of a fold, described in bytes.

use super::operator::Operator;
use crate::element::DType;
use crate::simd::bytes::HALF;

/// Rows of contiguous elements, in bytes. It is *valid* when it is not empty, and every row is readable.
#[derive(Clone, Copy)]
pub struct Block {
    pub first: *const u8,
    pub rows: usize,
    pub bytes: usize,
    pub stride: isize,
}

impl Block {
    #[inline(always)]
    pub fn new(dtype: DType, rows: usize, cols: usize, first: *const u8, row_stride: isize) -> Self {
        debug_assert!(rows > 0 && cols > 0);
        // The stride of a single row is arbitrary, and could overflow.
        let stride = if rows == 1 { 0 } else { row_stride * dtype.size() as isize };
        Self { first, rows, bytes: cols * dtype.size(), stride }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> *const u8 {
        self.first.wrapping_offset(row as isize * self.stride)
    }
}

/// The elements in a row that is too short for any register. The bound stops the compiler from vectorising
/// the scalar loops in vain.
#[inline(always)]
pub fn few<Op: Operator>(block: &Block) -> usize {
    debug_assert!(block.bytes < HALF);
    block.bytes % HALF / size_of::<Op::Element>()
}
