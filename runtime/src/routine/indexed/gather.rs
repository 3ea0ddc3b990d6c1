//! Reads through indices.

use std::slice;

use super::{Axis, Direct, Picked, each_step, is_byte_table, prefetch_row};
use crate::routine::{Kernel, Track, lookup};
use crate::simd::Tier;

/// Reads the picked elements. Its inputs are the table and an index for each axis, none of them dropped.
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    /// The size of an element.
    pub size: usize,
    pub axes: &'a [Axis],
}

impl Kernel for Gather<'_> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and each type has the size of the elements.
        unsafe {
            match self.size {
                1 => self.run_as::<u8>(tracks, rows, cols),
                2 => self.run_as::<u16>(tracks, rows, cols),
                4 => self.run_as::<u32>(tracks, rows, cols),
                _ => self.run_as::<u64>(tracks, rows, cols),
            }
        }
        false
    }
}

impl Gather<'_> {
    /// # Safety
    /// As for [`Kernel::run`], with elements like `T`.
    unsafe fn run_as<T: Copy>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset is that of a position on its axis, and a byte table has 256 entries.
        unsafe {
            if is_byte_table(self.axes, indices, table) && out.col == 1 {
                for row in 0..rows {
                    let (bytes, entries) =
                        (slice::from_raw_parts(indices[0].at::<u8>(row, 0), cols), table.at::<T>(row, 0));
                    if size_of::<T>() == 1 {
                        lookup::bytes(
                            Tier::current(),
                            &*entries.cast(),
                            bytes,
                            slice::from_raw_parts_mut(out.at(row, 0), cols),
                        );
                    } else {
                        bytes.iter().enumerate().for_each(|(col, &byte)| {
                            *out.at::<T>(row, 0).add(col) = *entries.add(byte.into())
                        });
                    }
                }
                return;
            }
            if let (Some(direct), 1) = (Direct::of(self.axes, indices, table), out.col) {
                for row in 0..rows {
                    let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, 0));
                    direct.each(row, cols, |col, offset| *first.add(col) = *entries.offset(offset));
                }
                return;
            }
            each_step(self.axes, None, indices, rows, cols, &move |picked| {
                // As captures, these would be read again after each write.
                let (table, out, cols) = (*table, *out, cols);
                let (row, offsets) = (picked.row, picked.offsets.iter().copied().enumerate());
                let read = |row, col, offset| *table.at::<T>(row, col).wrapping_offset(offset);
                let is_contiguous = (table.col, out.col) == (1, 1);
                match cols {
                    _ if !picked.is_whole_rows && (table.col, out.col) == (0, 1) => {
                        let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, picked.col));
                        offsets.for_each(|(k, offset)| *first.add(k) = *entries.offset(offset));
                    }
                    _ if !picked.is_whole_rows => {
                        offsets.for_each(|(k, offset)| {
                            *out.at(row, picked.col + k) = read(row, picked.col + k, offset)
                        });
                    }
                    2 if is_contiguous => copy_rows::<T, 2>(&out, &table, &picked),
                    3 if is_contiguous => copy_rows::<T, 3>(&out, &table, &picked),
                    4 if is_contiguous => copy_rows::<T, 4>(&out, &table, &picked),
                    _ if is_contiguous => offsets.for_each(|(k, offset)| {
                        prefetch_row::<T>(&table, &picked, k, cols);
                        out.at::<T>(row + k, 0)
                            .copy_from_nonoverlapping(table.at::<T>(row + k, 0).offset(offset), cols);
                    }),
                    _ => offsets.for_each(|(k, offset)| {
                        (0..cols).for_each(|col| *out.at(row + k, col) = read(row + k, col, offset))
                    }),
                }
            });
        }
    }
}

/// # Safety
/// The picked rows are `COLS` contiguous elements like `T`, in the table and in the output.
#[inline(always)]
unsafe fn copy_rows<T: Copy, const COLS: usize>(out: &Track, table: &Track, picked: &Picked<'_>) {
    for (row, &offset) in (picked.row..).zip(picked.offsets) {
        // SAFETY: the caller's promise.
        unsafe { *out.at::<T>(row, 0).cast::<[T; COLS]>() = *table.at::<T>(row, 0).offset(offset).cast() };
    }
}
