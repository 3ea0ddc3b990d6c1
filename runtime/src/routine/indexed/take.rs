//! Copies the rows that one index picks from a table. A single element is a row too.

use std::slice;

use super::Direct;
#[cfg(target_arch = "x86_64")]
use super::registers;
use crate::routine::grid::cover;
use crate::routine::lookup;
use crate::simd::Tier;

/// Rows of up to this many bytes are copied in moves of a fixed width, which spares a call for each.
pub(super) const MOVED_BYTES: usize = 256;

/// Fewer elements than this are copied before a table would be in registers.
#[cfg(target_arch = "x86_64")]
const FEW_WORDS: usize = 64;

/// Contiguous rows, and their way from a table to an output. All of it counts bytes.
#[derive(Clone, Copy)]
pub struct RowCopy {
    /// The row at position 0, and the distance to the next.
    pub table: *const u8,
    pub stride: isize,
    pub out: *mut u8,
    pub step: isize,
    /// The length of a row.
    pub bytes: usize,
}

impl RowCopy {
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
            4 => Self::words::<4>,
            5..8 => Self::in_moves::<4, 2>,
            8 => Self::words::<8>,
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
    /// As for [`RowCopy::run`], with rows of one byte.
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
    /// As for [`RowCopy::run`], with rows of `BYTES`, which are 4 or 8.
    #[inline(never)]
    unsafe fn words<const BYTES: usize>(&self, indices: Direct, len: usize) -> bool {
        // SAFETY: the caller's promise, the tier has those instructions, and what is left follows what is done.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if len >= FEW_WORDS
                && indices.width >= 4
                && indices.size <= registers::TABLE_BYTES / BYTES
                && (self.stride, self.step) == (BYTES as isize, BYTES as isize)
                && Tier::current().level() == crate::simd::SimdLevel::Avx512
            {
                let done = registers::look_up::<BYTES>(self.table, indices, len, self.out);
                let rest = Self { out: self.out.add(done * BYTES), ..*self };
                return rest.in_moves::<BYTES, 1>(indices.moved(done as isize), len - done);
            }
            self.in_moves::<BYTES, 1>(indices, len)
        }
    }

    /// # Safety
    /// As for [`RowCopy::run`], with rows that `MOVES` of `BYTES` cover, of which only the last overlaps another.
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
    /// As for [`RowCopy::run`], with rows of at least 32 bytes.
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

#[cfg(test)]
mod tests {
    use crate::{ErrorKind, Tensor, tensor_expr, try_tensor_expr};

    #[test]
    fn a_table_that_fits_registers_gives_each_element_and_refuses_other_indices() {
        macro_rules! check {
            ($($T:ident $I:ident)*) => {$(for size in [1, 15, 16, 17, 32, 33, 64, 65] {
                let table = Tensor::from_fn([size], |[at]| (3 * at + 1) as $T);
                for len in [63, 64, 83, 9001] {
                    let mut ids = Tensor::from_fn([len], |[at]| (at * 7 % size) as $I);
                    let mut wanted = Tensor::from_fn([len], |[at]| table[[at * 7 % size]]);
                    assert_eq!(tensor_expr!(table[ids]), wanted);
                    (ids[[40]], wanted[[40]]) = (-1, table[[size - 1]]);
                    assert_eq!(tensor_expr!(table[ids]), wanted);
                    for outside in [size as $I, 1 << ($I::BITS - 2)] {
                        ids[[20]] = outside;
                        assert_eq!(try_tensor_expr!(table[ids]).unwrap_err().kind(), ErrorKind::Index);
                    }
                }
            })*};
        }
        check!(f32 i32 f32 i64 f64 i32 f64 i64);
    }
}
