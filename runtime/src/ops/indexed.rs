//! Gather and scatter over one block.
//!
//! The element at row `r` and column `c` is at `table + r * table.row + c * table.col + position * stride`,
//! where the position comes from the index block. Indices are validated beforehand, for the error. These
//! loops still bound every position, since a `map` closure may give another value the second time.

use std::mem::MaybeUninit;

use super::lookup;
use super::pack::Grid;
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::Tier;

/// The axis that an index picks from.
#[derive(Clone, Copy)]
pub struct Pick {
    /// The type of the index.
    pub dtype: DType,
    pub size: usize,
    pub stride: isize,
}

/// One block of a gather or a scatter.
#[derive(Clone, Copy)]
pub struct Block {
    pub rows: usize,
    pub cols: usize,
    pub pick: Pick,
    pub index: Grid,
    pub table: Grid,
    /// The gathered elements, or those to scatter.
    pub values: Grid,
}

/// How many rows ahead a picked row is requested from memory.
const AHEAD: usize = 4;
/// From this many bytes, a row is worth a call and a prefetch of its own.
const LONG_ROW: usize = 64;

impl Block {
    /// The same elements as one row, if every grid allows it.
    fn flattened(self) -> Self {
        let grids = [self.index, self.table, self.values];
        if self.cols == 1 {
            let [index, table, values] = grids.map(|grid| Grid { col: grid.row, ..grid });
            return Self { rows: 1, cols: self.rows, index, table, values, ..self };
        }
        let follows = grids.iter().all(|grid| grid.row == grid.col * self.cols as isize);
        if follows { Self { rows: 1, cols: self.rows * self.cols, ..self } } else { self }
    }

    /// Whether each row has one index, and is long and contiguous in the table and in the values.
    fn moves_rows(&self, size: usize) -> bool {
        (self.index.col, self.table.col, self.values.col) == (0, 1, 1) && self.cols * size >= LONG_ROW
    }

    /// The position for a whole row.
    ///
    /// # Safety
    /// `row` is in the block.
    #[inline]
    unsafe fn row_position(&self, row: usize) -> usize {
        with_primitive!(integer I = self.pick.dtype => {
            // SAFETY: the caller's promise.
            position(unsafe { *start::<I>(self.index, row) }, self.pick.size)
        })
    }

    #[inline(always)]
    fn picked<T>(&self, row: usize, position: usize) -> *mut T {
        start::<T>(self.table, row).wrapping_offset((position as isize).wrapping_mul(self.pick.stride))
    }

    /// Asks for the start of a later row, whose address no hardware prefetcher can guess.
    ///
    /// # Safety
    /// The index block is readable.
    #[inline(always)]
    unsafe fn prefetch<T>(&self, row: usize) {
        if row < self.rows {
            // SAFETY: `row` is in the block.
            let first = self.picked::<T>(row, unsafe { self.row_position(row) });
            crate::simd::prefetch(first.cast(), (self.cols * size_of::<T>()).min(512));
        }
    }
}

#[inline(always)]
fn start<T>(grid: Grid, row: usize) -> *mut T {
    grid.ptr.cast::<T>().wrapping_offset(row as isize * grid.row)
}

/// A negative index counts from the end. One that is out of bounds gives `size` or more.
#[inline(always)]
fn position<I: Primitive>(index: I, size: usize) -> usize {
    let wide: u64 = index.cast_to();
    (if index < I::of_i64(0) { wide.wrapping_add(size as u64) } else { wide }).saturate_to()
}

/// Copies the picked elements of `size` bytes to `values`.
///
/// # Safety
/// The index and every position below `pick.size`, which is not 0, can be read. `values` can be written,
/// and overlaps neither.
pub unsafe fn gather(tier: Tier, size: usize, block: Block) {
    let block = block.flattened();
    let Block { pick, index, table, values, .. } = block;
    let is_contiguous = (pick.stride, index.col, table.col, values.col) == (1, 1, 0, 1);
    // SAFETY: the caller's promise. The lookup's table has the 256 contiguous entries that are checked for.
    unsafe {
        if is_contiguous && (size, pick.dtype) == (1, DType::U8) && pick.size > 255 {
            for row in 0..block.rows {
                let indices = std::slice::from_raw_parts(start::<u8>(index, row), block.cols);
                let out = std::slice::from_raw_parts_mut(start::<MaybeUninit<u8>>(values, row), block.cols);
                lookup::bytes(tier, &*start::<u8>(table, row).cast(), indices, out);
            }
            return;
        }
        match size {
            1 => gather_as::<[u8; 1]>(&block),
            2 => gather_as::<[u8; 2]>(&block),
            4 => gather_as::<[u8; 4]>(&block),
            _ => gather_as::<[u8; 8]>(&block),
        }
    }
}

/// # Safety
/// As for [`gather`], with elements of type `T`.
unsafe fn gather_as<T: Copy>(block: &Block) {
    let last = block.pick.size - 1;
    // SAFETY: the caller's promise; every position is clamped to `last`.
    unsafe {
        if block.moves_rows(size_of::<T>()) {
            for row in 0..block.rows {
                block.prefetch::<T>(row + AHEAD);
                let picked = block.picked::<T>(row, block.row_position(row).min(last));
                start::<T>(block.values, row).copy_from_nonoverlapping(picked, block.cols);
            }
            return;
        }
        with_primitive!(integer I = block.pick.dtype => each_element::<I, T>(
            block,
            |position| Some(position.min(last)),
            |picked, value| value.write(*picked),
        ));
    }
}

/// Replaces each picked element by `combine(element, value)`, in row-major order. A position out of bounds
/// is skipped.
///
/// # Safety
/// The index and `values` can be read. Every position below `pick.size` can be read and written, and
/// overlaps neither.
pub unsafe fn scatter<T: Copy>(tier: Tier, block: Block, combine: impl Fn(T, T) -> T) {
    let (block, size) = (block.flattened(), block.pick.size);
    // SAFETY: the caller's promise; no position from `size` up is used.
    unsafe {
        if block.moves_rows(size_of::<T>()) {
            return tier.run(
                #[inline(always)]
                |_| {
                    for row in 0..block.rows {
                        block.prefetch::<T>(row + AHEAD);
                        let position = block.row_position(row);
                        if position < size {
                            let (picked, values) =
                                (block.picked::<T>(row, position), start::<T>(block.values, row));
                            (0..block.cols).for_each(|col| {
                                *picked.add(col) = combine(*picked.add(col), *values.add(col))
                            });
                        }
                    }
                },
            );
        }
        with_primitive!(integer I = block.pick.dtype => each_element::<I, T>(
            &block,
            |position| (position < size).then_some(position),
            |picked, value| *picked = combine(*picked, *value),
        ));
    }
}

/// Calls `transfer` with each picked element whose position `admit` lets through, and its place in `values`.
///
/// # Safety
/// The index block is readable and of type `I`.
#[inline(never)]
unsafe fn each_element<I: Primitive, T>(
    block: &Block,
    admit: impl Fn(usize) -> Option<usize>,
    transfer: impl Fn(*mut T, *mut T),
) {
    let Block { rows, cols, pick, index, table, values } = *block;
    let all_valid = I::LIMITS.0 == 0 && I::LIMITS.1 < pick.size as i128;
    for row in 0..rows {
        let (indices, entries, values_row) =
            (start::<I>(index, row), start::<T>(table, row), start::<T>(values, row));
        // Inlined with constants below, so that the common cases have no multiplications and no checks.
        let walk = |index_step: isize, table_step: isize, stride: isize, all_valid: bool| {
            for col in 0..cols as isize {
                // SAFETY: the caller's promise.
                let position = position(unsafe { *indices.offset(col * index_step) }, pick.size);
                if let Some(position) = if all_valid { Some(position) } else { admit(position) } {
                    let picked = entries.wrapping_offset(col * table_step + position as isize * stride);
                    transfer(picked, values_row.wrapping_offset(col * values.col));
                }
            }
        };
        match (index.col, table.col, pick.stride) {
            (1, 0, 1) if size_of::<I>() <= 2 && all_valid => walk(1, 0, 1, true),
            (1, 0, 1) => walk(1, 0, 1, false),
            _ => walk(index.col, table.col, pick.stride, false),
        }
    }
}
