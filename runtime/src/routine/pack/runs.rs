//! Writes contiguous rows from rows that are contiguous, reversed, constant or all alike.
//!
//! A short row takes two moves of a fixed width, one from each end, which overlap in the middle. The width
//! is chosen once for the block, so the loop over the rows has no other branch.

use wide::bytemuck::Pod;

use super::block::{Block, Side, cover};
use super::scalar;
use crate::simd::bytes::{HALF, Portable, Vector};

/// From this length, the platform's `memcpy` repays its call.
const MEMCPY_BYTES: usize = 1024;

/// [`tile`] joins short rows until they are at least this long.
pub const TILE_BYTES: usize = 32;

/// Copies contiguous rows of `bytes` bytes.
///
/// # Safety
/// The CPU supports `V`. `block` is valid, and its rows are `bytes >= 2` contiguous bytes on both sides.
pub unsafe fn copy<V: Vector>(block: &Block, bytes: usize) {
    /// # Safety
    /// As for `copy`, and `bytes` is one to two times the size of `Word`.
    #[inline(always)]
    unsafe fn ends<Word>(block: &Block, bytes: usize) {
        let last = bytes - size_of::<Word>();
        block.for_each_row(
            #[inline(always)]
            // SAFETY: both words lie within the row.
            |from, to| unsafe {
                to.cast::<Word>().write_unaligned(from.cast::<Word>().read_unaligned());
                if last > 0 {
                    to.add(last)
                        .cast::<Word>()
                        .write_unaligned(from.add(last).cast::<Word>().read_unaligned());
                }
            },
        );
    }

    // SAFETY: the caller's promise. Each arm's range suits its word, and `cover` stays within the row.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| match bytes {
                ..4 => ends::<u16>(block, bytes),
                4..8 => ends::<u32>(block, bytes),
                8..16 => ends::<u64>(block, bytes),
                16..32 => ends::<Portable>(block, bytes),
                32..=64 if V::BYTES == 32 => ends::<V>(block, bytes),
                32..=64 => ends::<[V; 2]>(block, bytes),
                65..MEMCPY_BYTES => block.for_each_row(
                    #[inline(always)]
                    |from, to| {
                        cover(bytes, 64, |at| to.add(at).copy_from_nonoverlapping(from.add(at), 64));
                    },
                ),
                _ => block.for_each_row(|from, to| to.copy_from_nonoverlapping(from, bytes)),
            },
        );
    }
}

/// Fills each row with one element.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, with at least two columns, `from.col` 0 and contiguous
/// destination rows.
pub unsafe fn fill<V: Vector, T: Pod>(block: &Block) {
    /// # Safety
    /// As for `fill`. `width <= V::BYTES` is a multiple of the size of `T`, and a row is one to two times
    /// as long.
    #[inline(always)]
    unsafe fn ends<V: Vector, T: Pod>(block: &Block, width: usize) {
        let last = block.cols * size_of::<T>() - width;
        block.for_each_row(
            #[inline(always)]
            // SAFETY: both stores lie within the row, and start at an element.
            |from, to| unsafe {
                let value = V::splat(from.cast::<T>().read());
                value.store_first(to, width);
                if last > 0 {
                    value.store_first(to.add(last), width);
                }
            },
        );
    }

    // SAFETY: the caller's promise. Each arm's range suits its width, which exceeds one element because
    // there are two columns. `cover` stays within the row, and its windows start at elements.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| match block.cols * size_of::<T>() {
                ..4 if size_of::<T>() < 2 => ends::<V, T>(block, 2),
                ..8 if size_of::<T>() < 4 => ends::<V, T>(block, 4),
                ..16 if size_of::<T>() < 8 => ends::<V, T>(block, 8),
                ..32 => ends::<V, T>(block, HALF),
                ..64 if V::BYTES == 32 => ends::<V, T>(block, 32),
                bytes => block.for_each_row(
                    #[inline(always)]
                    |from, to| {
                        let pair = [V::splat(from.cast::<T>().read()); 2];
                        cover(bytes, 2 * V::BYTES, |at| to.add(at).cast::<[V; 2]>().write_unaligned(pair));
                    },
                ),
            },
        );
    }
}

/// Copies rows that run backwards in the source.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, with column strides of -1 and 1 elements.
pub unsafe fn reverse<V: Vector, T: Pod>(block: &Block) {
    let bytes = block.cols * size_of::<T>();
    // SAFETY: the caller's promise. A source row is the `bytes` bytes before `end`, and `cover` keeps each
    // register within them and within the destination row.
    unsafe {
        if bytes < HALF {
            return scalar::copy::<T>(block);
        }
        if bytes < V::BYTES {
            return reverse::<Portable, T>(block);
        }
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let bytes = block.cols * size_of::<T>();
                block.for_each_row(
                    #[inline(always)]
                    |from, to| {
                        let end = from.add(size_of::<T>());
                        cover(
                            bytes,
                            V::BYTES,
                            #[inline(always)]
                            |at| V::load(end.sub(at + V::BYTES)).reverse::<T>().store(to.add(at)),
                        );
                    },
                );
            },
        );
    }
}

/// Repeats one short row: writes a few copies, and then repeats those as one long row.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, with `from.row` 0, a dense destination, and at least
/// [`TILE_BYTES`] rows.
pub unsafe fn tile<V: Vector, T: Pod>(block: &Block) {
    let Block { rows, cols, to, .. } = *block;
    let row_bytes = cols * size_of::<T>();
    // A power of two, to spare a division. Rows have at least 2 bytes, so it is at most half of `rows`.
    let joined = TILE_BYTES >> row_bytes.ilog2();
    let bytes = joined * row_bytes;
    let seed = Side { row: 0, ..to };
    let repeats = |row: usize, count: usize| Block {
        rows: count,
        cols: joined * cols,
        from: seed,
        to: Side { ptr: to.at(row, 0), row: bytes as isize, col: to.col },
    };
    // SAFETY: the first call initialises the seed, which is the first `joined` rows of the dense
    // destination. The others write whole rows after it, because `rows >= 2 * joined`.
    unsafe {
        scalar::copy::<T>(&block.part((0, 0), joined, cols));
        copy::<V>(&repeats(joined, (rows >> joined.ilog2()) - 1), bytes);
        copy::<V>(&repeats(rows - joined, 1), bytes);
    }
}
