//! Reads through indices.

use std::slice;

use arrayvec::ArrayVec;

use super::{Axis, Direct, STEP, each_step, prefetch_row};
use crate::element::with_size;
use crate::routine::grid::{cover, pieces};
use crate::routine::{Kernel, Track, lookup};
use crate::simd::Tier;
use crate::strided::MAX_RANK;

/// Rows of up to this many bytes are copied in moves of a fixed width, which spares a call for each.
const SHORT_ROW: usize = 256;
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
        if cols <= FEW_COLUMNS && rows > 2 * FEW_COLUMNS && tracks[2..].iter().all(|index| index.row == 0) {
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
        let has_short_rows = (table.col, out.col) == (1, 1)
            && (2..=SHORT_ROW).contains(&(cols * self.size))
            && indices.iter().all(|index| index.col == 0);
        let run: unsafe fn(&Self, &[Track], usize, usize) =
            if has_short_rows { Self::short_rows } else { with_size!(T = self.size => Self::run_as::<T>) };
        // SAFETY: the caller's promise, and each type has the size of the elements.
        unsafe { run(self, tracks, rows, cols) }
    }

    /// # Safety
    /// As for [`Kernel::run`]. No index moves from row to row.
    #[inline(never)]
    unsafe fn run_turned(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        for part in pieces(rows, STEP) {
            let turned = |(k, track): (usize, &Track)| {
                let offset = if k < 2 { (part.start * self.size) as isize * track.row } else { 0 };
                Track { ptr: track.ptr.wrapping_offset(offset), row: track.col, col: track.row, ..*track }
            };
            let own: ArrayVec<_, { 2 + MAX_RANK }> = tracks.iter().enumerate().map(turned).collect();
            // SAFETY: the caller's promise, and these are the same elements.
            unsafe { self.run_plainly(&own, cols, part.len()) };
        }
        false
    }

    /// # Safety
    /// As for [`Kernel::run`]. Each row is picked whole, is contiguous on both sides, and has at least two bytes.
    unsafe fn short_rows(&self, tracks: &[Track], rows: usize, cols: usize) {
        // SAFETY: the caller's promise, and no move is wider than a row.
        unsafe {
            let run = match cols * self.size {
                ..4 => Self::in_moves::<2, 2>,
                4 => Self::in_moves::<4, 1>,
                5..8 => Self::in_moves::<4, 2>,
                8 => Self::in_moves::<8, 1>,
                9..16 => Self::in_moves::<8, 2>,
                16 => Self::in_moves::<16, 1>,
                17..=32 => Self::in_moves::<16, 2>,
                _ => Self::in_moves::<32, 0>,
            };
            run(self, tracks, rows, cols)
        }
    }

    /// Covers each row with that many `MOVES` of `BYTES`, or with any number for 0.
    ///
    /// # Safety
    /// As for [`Gather::short_rows`], with rows of that length.
    unsafe fn in_moves<const BYTES: usize, const MOVES: usize>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices, size) = (tracks[0], tracks[1], &tracks[2..], self.size as isize);
        let (bytes, step) = (cols * self.size, out.row.wrapping_mul(size));
        // SAFETY: the caller's promise, and every offset is that of a position on its axis.
        unsafe {
            // With a pointer of its own for the last move, each row takes one multiplication.
            let ends = [table.ptr, table.ptr.wrapping_add(bytes - BYTES)];
            let transfer = move |offset: isize, to: *mut u8| {
                let put = |from: *mut u8, at: usize| to.add(at).copy_from_nonoverlapping(from, BYTES);
                match MOVES {
                    0 => cover(bytes, BYTES, |at| put(ends[0].offset(offset).add(at), at)),
                    _ => (0..MOVES).for_each(|k| put(ends[k].offset(offset), k * (bytes - BYTES))),
                }
            };
            match Direct::of(self.axes, indices).filter(|direct| direct.index.row == 1 && table.row == 0) {
                Some(direct) => {
                    let (stride, mut to) = (direct.axis.stride.wrapping_mul(size), out.ptr);
                    direct.each::<2>(0, rows, move |_, position| {
                        transfer(position * stride, to);
                        to = to.wrapping_offset(step);
                    });
                }
                None => each_step(self.axes, None, indices, rows, cols, &move |picked| {
                    for (row, offset) in (picked.row as isize..).zip(picked.offsets) {
                        transfer((row * table.row + offset) * size, out.ptr.offset(row * step));
                    }
                }),
            }
        }
    }

    /// # Safety
    /// As for [`Kernel::run`], with elements like `T`.
    unsafe fn run_as<T: Copy>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset is that of a position on its axis, and a table that bytes pick from directly has 256 entries.
        unsafe {
            if let (Some(direct), 1) = (Direct::along_rows(self.axes, indices, table), out.col) {
                for row in 0..rows {
                    let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, 0));
                    if size_of::<T>() == 1 && direct.axis.dtype.size() == 1 {
                        let bytes = slice::from_raw_parts(direct.index.at(row, 0), cols);
                        lookup::bytes(
                            Tier::current(),
                            &*entries.cast(),
                            bytes,
                            slice::from_raw_parts_mut(first.cast(), cols),
                        );
                    } else {
                        direct.each::<4>(row, cols, |col, position| {
                            *first.add(col) = *entries.offset(position)
                        });
                    }
                }
                return;
            }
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
                    (true, 1, 1) => offsets.for_each(|(k, offset)| {
                        prefetch_row::<T>(&table, &picked, k, cols);
                        out.at::<T>(row + k, 0)
                            .copy_from_nonoverlapping(table.at::<T>(row + k, 0).offset(offset), cols);
                    }),
                    (true, ..) => offsets.for_each(|(k, offset)| {
                        (0..cols).for_each(|col| *out.at(row + k, col) = read(row + k, col, offset))
                    }),
                }
            });
        }
    }
}
