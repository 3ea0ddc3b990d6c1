//! Copies the rows that one index picks from a table. A single element is a row too.

use std::slice;

use super::Direct;
use crate::routine::grid::cover;
use crate::routine::lookup;
use crate::simd::Tier;

/// Rows of up to this many bytes are copied in moves of a fixed width, which spares a call for each.
pub(super) const MOVED_BYTES: usize = 256;

/// Contiguous rows, and their way from a table to an output. All of it counts bytes.
#[derive(Clone, Copy)]
pub struct Take {
    /// The row at position 0, and the distance to the next.
    pub table: *const u8,
    pub stride: isize,
    pub out: *mut u8,
    pub step: isize,
    /// The length of a row.
    pub bytes: usize,
}

impl Take {
    /// Copies the row of each of `len` indices. Tells whether each was a position as it stands: if not, the output is
    /// right only if they have been checked.
    ///
    /// # Safety
    /// There are that many indices, and their axis is the table's and is not empty. The output has that many rows, which
    /// are not empty, may be written, and overlap neither.
    #[inline]
    pub unsafe fn run(&self, indices: Direct, len: usize) -> bool {
        let run = match self.bytes {
            1 => Self::bytes,
            2 => Self::in_moves::<2, 1>,
            3 => Self::in_moves::<2, 2>,
            4 => Self::in_moves::<4, 1>,
            5..8 => Self::in_moves::<4, 2>,
            8 => Self::in_moves::<8, 1>,
            9..16 => Self::in_moves::<8, 2>,
            16 => Self::in_moves::<16, 1>,
            17..=32 => Self::in_moves::<16, 2>,
            33..=48 => Self::in_moves::<16, 3>,
            49..=64 => Self::in_moves::<16, 4>,
            _ => Self::long,
        };
        // SAFETY: the caller's promise, and no move is wider than a row.
        unsafe { run(self, indices, len) }
    }

    /// # Safety
    /// As for [`Take::run`], with rows of one byte.
    #[inline(never)]
    unsafe fn bytes(&self, indices: Direct, len: usize) -> bool {
        // SAFETY: the caller's promise. A table that is looked up has an entry for each byte.
        unsafe {
            if (indices.width, self.stride, self.step) != (1, 1, 1) {
                return self.in_moves::<1, 1>(indices, len);
            }
            let (bytes, out) =
                (slice::from_raw_parts(indices.first, len), slice::from_raw_parts_mut(self.out.cast(), len));
            lookup::bytes(Tier::current(), &*self.table.cast(), bytes, out);
        }
        true
    }

    /// # Safety
    /// As for [`Take::run`], with rows that `MOVES` of `BYTES` cover, of which only the last overlaps another.
    #[inline(never)]
    unsafe fn in_moves<const BYTES: usize, const MOVES: usize>(&self, indices: Direct, len: usize) -> bool {
        let Self { table, stride, out, step, bytes } = *self;
        // With a pointer of its own for the last move, each row takes one multiplication.
        let end = table.wrapping_add(bytes - BYTES);
        // SAFETY: the caller's promise, and each position is on the axis.
        unsafe {
            if MOVES == 1 && (stride, step) == (BYTES as isize, BYTES as isize) {
                let (table, out) = (table.cast::<[u8; BYTES]>(), out.cast::<[u8; BYTES]>());
                return indices.each::<4>(len, |at, position| *out.add(at) = *table.offset(position));
            }
            let mut to = out;
            indices.each::<1>(len, |_, position| {
                to.copy_from_nonoverlapping(table.offset(position * stride), (MOVES - 1) * BYTES);
                to.add(bytes - BYTES).copy_from_nonoverlapping(end.offset(position * stride), BYTES);
                to = to.wrapping_offset(step);
            })
        }
    }

    /// # Safety
    /// As for [`Take::run`], with rows of at least 32 bytes.
    #[inline(never)]
    unsafe fn long(&self, indices: Direct, len: usize) -> bool {
        let Self { table, stride, out, step, bytes } = *self;
        // SAFETY: the caller's promise, and each position is on the axis.
        unsafe {
            indices.each::<1>(len, |at, position| {
                let (from, to) = (table.offset(position * stride), out.offset(at as isize * step));
                match bytes {
                    ..=MOVED_BYTES => {
                        cover(bytes, 32, |at| to.add(at).copy_from_nonoverlapping(from.add(at), 32))
                    }
                    _ => to.copy_from_nonoverlapping(from, bytes),
                }
            })
        }
    }
}
