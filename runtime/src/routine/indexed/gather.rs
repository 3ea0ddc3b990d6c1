//! Reads through indices.

use arrayvec::ArrayVec;

use super::offsets::{STEP, each_step};
use super::take::MOVED_BYTES;
use super::{Axis, Direct, FAR, RowCopy};
use crate::element::with_size;
use crate::routine::grid::pieces;
use crate::routine::{Kernel, Track};
use crate::simd::prefetch;
use crate::strided::MAX_RANK;

/// Up to this many columns of a tall table are picked one after another, since each loop takes time to start.
const FEW_COLUMNS: usize = 8;

/// Reads the picked elements. Its inputs are the table and an index for each axis, none of them dropped.
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    /// The size of an element.
    pub size: usize,
    pub axes: &'a [Axis],
}

impl Kernel for Gather<'_> {
    #[inline(never)]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        if cols <= FEW_COLUMNS && rows >= (3 * cols).max(6) && tracks[2..].iter().all(|index| index.row == 0)
        {
            // SAFETY: the caller's promise.
            return unsafe { self.run_turned(tracks, rows, cols) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.run_plainly(tracks, rows, cols) };
        false
    }
}

impl Gather<'_> {
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(always)]
    unsafe fn run_plainly(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        let size = self.size as isize;
        let rows_of = |axis: &Axis, step: isize, len: usize| RowCopy {
            table: table.ptr,
            stride: axis.stride.wrapping_mul(size),
            out: out.ptr,
            step: step.wrapping_mul(size),
            bytes: len * self.size,
        };
        // SAFETY: the caller's promise. The rows that are taken are contiguous, and each type has the size of the elements.
        unsafe {
            if let Some(direct) = Direct::along_rows(self.axes, indices, table) {
                let mut copy = rows_of(&self.axes[0], out.col, 1);
                for row in 0..rows as isize {
                    copy.run(direct.moved(row * indices[0].row), cols);
                    copy.table = copy.table.wrapping_offset(table.row.wrapping_mul(size));
                    copy.out = copy.out.wrapping_offset(out.row.wrapping_mul(size));
                }
            } else if let Some(direct) = Direct::of_rows(self.axes, indices, table, rows)
                && (table.col, out.col) == (1, 1)
                && (cols * self.size <= MOVED_BYTES || rows == 1 || self.axes[0].reach() < FAR)
            {
                rows_of(&self.axes[0], out.row, cols).run(direct, rows);
            } else if let (Some([a, b]), 1) = (Direct::pair(self.axes, indices, table), out.col) {
                let run = with_size!(T = self.size => match (a.width, b.width) {
                    (4, 4) => Self::run_paired::<T, i32, i32>,
                    (4, _) => Self::run_paired::<T, i32, i64>,
                    (_, 4) => Self::run_paired::<T, i64, i32>,
                    _ => Self::run_paired::<T, i64, i64>,
                });
                for row in 0..rows as isize {
                    let [table, out] = [table, out].map(|track| track.moved(row * track.row, self.size).ptr);
                    run(
                        self,
                        table,
                        [a.moved(row * indices[0].row), b.moved(row * indices[1].row)],
                        out,
                        cols,
                    );
                }
            } else {
                with_size!(T = self.size => self.run_as::<T>(tracks, rows, cols));
            }
        }
    }

    /// # Safety
    /// As for [`Kernel::run`]. No index moves from row to row.
    #[inline(never)]
    unsafe fn run_turned(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        for part in pieces(rows, STEP) {
            let turned = |(k, track): (usize, &Track)| {
                track.moved(if k < 2 { part.start as isize * track.row } else { 0 }, self.size).transposed()
            };
            let own: ArrayVec<_, { 2 + MAX_RANK }> = tracks.iter().enumerate().map(turned).collect();
            // SAFETY: the caller's promise, and these are the same elements.
            unsafe { self.run_plainly(&own, cols, part.len()) };
        }
        false
    }

    /// # Safety
    /// These are the table, `len` of each index, which have the widths of `A` and `B`, and the contiguous output of one row.
    unsafe fn run_paired<T: Copy, A: Copy + Into<i64>, B: Copy + Into<i64>>(
        &self,
        table: *mut u8,
        [a, b]: [Direct; 2],
        out: *mut u8,
        len: usize,
    ) {
        let (table, out, strides) =
            (table.cast::<T>(), out.cast::<T>(), [self.axes[0].stride, self.axes[1].stride]);
        for at in 0..len {
            // SAFETY: the caller's promise, and each position is on its axis.
            unsafe {
                *out.add(at) = *table.offset(a.get::<A>(at) * strides[0] + b.get::<B>(at) * strides[1])
            };
        }
    }

    /// # Safety
    /// As for [`Kernel::run`], with elements like `T`.
    #[inline(never)]
    unsafe fn run_as<T: Copy>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset is that of a position on its axis.
        unsafe {
            each_step(self.axes, None, indices, rows, cols, &move |picked| {
                // As captures, these would be read again after each write.
                let (table, out, cols) = (*table, *out, cols);
                let (row, offsets) = (picked.row, picked.offsets.iter().copied().enumerate());
                let read = |row, col, offset| *table.at::<T>(row, col).wrapping_offset(offset);
                match (picked.is_whole_rows, table.col, out.col) {
                    (false, 0, 1) => {
                        let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, picked.col));
                        offsets.for_each(|(k, offset)| *first.add(k) = *entries.offset(offset));
                    }
                    (false, ..) => offsets.for_each(|(k, offset)| {
                        *out.at(row, picked.col + k) = read(row, picked.col + k, offset)
                    }),
                    (true, 1, 1) if cols > FEW_COLUMNS => picked.each_row(
                        cols * size_of::<T>(),
                        |row, offset, bytes| {
                            prefetch(table.at::<T>(row, 0).wrapping_offset(offset).cast(), bytes)
                        },
                        |row, offset| {
                            out.at::<T>(row, 0)
                                .copy_from_nonoverlapping(table.at::<T>(row, 0).offset(offset), cols)
                        },
                    ),
                    (true, ..) => offsets.for_each(|(k, offset)| {
                        (0..cols).for_each(|col| *out.at(row + k, col) = read(row + k, col, offset))
                    }),
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Tensor, tensor_expr};

    #[test]
    fn two_indices_of_any_widths_pick_their_element_from_either_end() {
        macro_rules! check {
            ($($T:ident $A:ident $B:ident)*) => {$(for len in [1, 7, 9001] {
                let table = Tensor::from_fn([11, 5], |[row, col]| (5 * row + col) as $T);
                let rows = Tensor::from_fn([3, len], |[line, at]| ((line + 7 * at) % 22) as $A - 11);
                let cols = Tensor::from_fn([len], |[at]| (at % 5) as $B);
                let place = |[line, at]: [usize; 2]| [(line + 7 * at) % 11, at % 5];
                let wanted = Tensor::from_fn([3, len], |index| table[place(index)]);
                assert_eq!(tensor_expr!(at(table, rows, cols)), wanted);
                assert_eq!(tensor_expr!(at(table[::-1].T, cols, -1 - rows)), wanted);
            })*};
        }
        check!(u8 i32 u32 i16 i32 usize f32 i64 i32 f64 i64 i64 f32 i32 u8);
    }
}
