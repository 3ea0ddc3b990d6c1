//! Copies blocks whose source is contiguous down the columns, and whose destination is along the rows.
//!
//! A *tile* is transposed in registers. With `N` elements to half a register it has `N` rows, and `N`
//! columns for each half: loading the halves apart spares every shuffle across them.

use wide::bytemuck::{Pod, Zeroable};
use wide::u8x16;

use super::block::{Block, load_halves};
use super::{channels, scalar};
use crate::routine::grid::{cover, pieces, windows};
use crate::simd::{HALF, Isa, PAGE, Portable, compiled_for};

/// The lines in a set of the first cache, at least. Addresses a [`PAGE`] apart share a set.
const WAYS: usize = 8;
/// Rows that are a multiple of this many bytes apart crowd that cache. Those of a packed tile are closer: its source
/// comes from memory, and patches would read that a third more slowly.
const CROWDED_PERIOD: usize = 1024;

/// Copies a block whose source has a row stride of 1, of either sign, if registers can.
#[inline(always)]
pub fn try_copy<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let block = match block.grids().2.row {
        1 => block,
        -1 => &block.flipped(),
        _ => return false,
    };
    channels::try_copy::<I, T, false>(isa, block)
        || channels::try_copy::<I, T, true>(isa, &block.transposed())
        || try_whole_tiles(isa, block)
        || try_whole_tiles(Portable, block)
        || try_low_tiles(isa, block)
        || try_narrow_tiles(block)
}

/// The registers of a tile. Only the first `HALF / size_of::<T>()` are used.
type Tile<I> = [<I as Isa>::Bytes; HALF];

/// Transposes the square of `T`s in each half of the registers that `load` gives.
#[inline(always)]
fn transposed<I: Isa, T>(isa: I, load: impl Fn(usize) -> I::Bytes) -> Tile<I> {
    // A round rotates the bits of (register, lane) by one place, so `log2(side)` rounds exchange the two.
    #[inline(always)]
    fn round<I: Isa, T>(isa: I, tile: Tile<I>) -> Tile<I> {
        let (pairs, mut next) = (HALF / size_of::<T>() / 2, tile);
        for pair in 0..pairs {
            [next[2 * pair], next[2 * pair + 1]] = isa.zip::<T>(tile[pair], tile[pair + pairs]);
        }
        next
    }

    let side = HALF / size_of::<T>();
    let mut tile = [I::Bytes::zeroed(); HALF];
    for (line, register) in tile[..side].iter_mut().enumerate() {
        *register = load(line);
    }
    // Written out, because the compiler keeps the tile in memory if this is a loop.
    let tile = round::<I, T>(isa, tile);
    let tile = if side > 2 { round::<I, T>(isa, tile) } else { tile };
    let tile = if side > 4 { round::<I, T>(isa, tile) } else { tile };
    if side > 8 { round::<I, T>(isa, tile) } else { tile }
}

/// Copies the tile at `(row, col)`, writing only its first `rows` rows.
///
/// # Safety
/// The block has a source row stride and a destination column stride of 1. In each of the tile's columns, 16 source
/// bytes from `row` on are initialised, and the rows written lie within the block.
#[inline(always)]
unsafe fn copy_tile<I: Isa, T: Pod>(isa: I, block: &Block<T>, (row, col): (usize, usize), rows: usize) {
    let (side, (.., from, to)) = (HALF / size_of::<T>(), block.grids());
    // SAFETY: the caller's promise.
    unsafe {
        let (source, place) = (from.at::<T>(0, col).add(row), to.at::<T>(row, 0).add(col));
        let tile = transposed::<I, T>(
            isa,
            #[inline(always)]
            |line| load_halves(source.offset(line as isize * from.col), side as isize * from.col),
        );
        for (line, &register) in tile[..side].iter().enumerate() {
            if line < rows {
                place.offset(line as isize * to.row).cast::<I::Bytes>().write_unaligned(register);
            }
        }
    }
}

/// The rows and the columns of the patches in which a block is covered, with tiles of `side` by `width`.
///
/// A tile leaves lines of the destination half written. If those are a power of two apart, they compete for a few sets of the
/// cache and are gone before the next column of tiles. So a patch has few rows, and as many columns as the source keeps in it.
/// That gains nothing if the source is the more crowded.
#[inline(always)]
fn patch<T: Pod>(block: &Block<T>, side: usize, width: usize) -> (usize, usize) {
    let (rows, cols, from, to) = block.grids();
    let period =
        |stride: isize| 1 << (stride.unsigned_abs().wrapping_mul(size_of::<T>()) | PAGE).trailing_zeros();
    match period(to.row) {
        own if own < CROWDED_PERIOD.max(period(from.col)) || rows <= WAYS * PAGE / own => (rows, cols),
        own => {
            // Where all rows share one set, longer runs repay reading the source again.
            let least = if own == PAGE { 64 } else { 2 * width };
            (side.max(WAYS), (WAYS * PAGE / period(from.col)).min(128).max(least))
        }
    }
}

/// Covers a block that has room for a whole tile.
#[inline(always)]
fn try_whole_tiles<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let (side, width, (rows, cols, from, to)) =
        (HALF / size_of::<T>(), I::BYTES / size_of::<T>(), block.grids());
    if !((from.row, to.col) == (1, 1) && rows >= side && cols >= width) {
        return false;
    }
    let (high, wide) = patch(block, side, width);
    for band in pieces(cols, wide) {
        for slab in pieces(rows, high) {
            let part = block
                .part(slab.start.min(slab.end - side)..slab.end, band.start.min(band.end - width)..band.end);
            // SAFETY: the strides have been tested, and the part has room for a tile.
            unsafe { in_tiles(isa, &part) };
        }
    }
    true
}

/// # Safety
/// The block has room for a tile, and has a source row stride and a destination column stride of 1.
#[inline(always)]
unsafe fn in_tiles<I: Isa, T: Pod>(isa: I, block: &Block<T>) {
    compiled_for!(isa, {
        let (block, side, (rows, cols, ..)) = (*block, HALF / size_of::<T>(), block.grids());
        for col in windows(cols, I::BYTES / size_of::<T>()) {
            cover(
                rows,
                side,
                #[inline(always)]
                // SAFETY: the caller's promise, and `windows` and `cover` keep each tile within the block.
                |row| unsafe { copy_tile(isa, &block, (row, col), side) },
            );
        }
    });
}

/// If `count` dense pixels of `channels` each are shorter than a tile, yet worth one: how many of them, at the highest
/// addresses, have less than 16 bytes from their start on.
#[inline(always)]
fn edge<T>(channels: usize, count: usize) -> Option<usize> {
    let suits = size_of::<T>() <= 2 && (3..HALF / size_of::<T>()).contains(&channels) && count >= 4 * HALF;
    suits.then(|| (HALF - 1) / (channels * size_of::<T>()))
}

/// Splits pixels that are shorter than a tile into planes. Each load runs on into the following pixels.
#[inline(always)]
fn try_low_tiles<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let (rows, cols, from, to) = block.grids();
    let is_dense = (from.row, from.col.unsigned_abs(), to.col) == (1, rows, 1);
    let Some(edge) = edge::<T>(rows, cols).filter(|_| is_dense) else { return false };
    let (body, rest) = if from.col > 0 { (0..cols - edge, cols - edge..cols) } else { (edge..cols, 0..edge) };
    compiled_for!(isa, {
        let body = block.part(0..rows, body);
        for col in windows(cols - edge, I::BYTES / size_of::<T>()) {
            // SAFETY: `windows` keeps each tile within the columns of `body`. Each of those, with the `edge` dense
            // pixels above it, is at least 16 bytes.
            unsafe { copy_tile(isa, &body, (0, col), rows) };
        }
    });
    scalar::copy(&block.part(0..rows, rest));
    true
}

/// Merges planes into pixels that are shorter than a tile. Each store runs on into the following pixels,
/// so they are written in the order of their addresses.
#[inline(always)]
fn try_narrow_tiles<T: Pod>(block: &Block<T>) -> bool {
    let (rows, cols, from, to) = block.grids();
    let is_dense = (from.row, to.row.unsigned_abs(), to.col) == (1, cols, 1);
    let Some(edge) = edge::<T>(cols, rows).filter(|_| is_dense) else { return false };
    compiled_for!(Portable, {
        let (side, mirrored) = (HALF / size_of::<T>(), to.row < 0);
        let block = if mirrored { block.flipped() } else { *block };
        let (.., from, to) = block.grids();
        for row in windows(rows - edge, side) {
            let lowest = if mirrored { row + side - 1 } else { row };
            // SAFETY: `windows` keeps each tile's rows within the block, so it loads elements of the planes. Each
            // row stored, with the `edge` dense rows after it, is at least 16 bytes.
            unsafe {
                let tile = transposed::<_, T>(
                    Portable,
                    #[inline(always)]
                    |line| from.at::<T>(lowest, line.min(cols - 1)).cast::<u8x16>().read_unaligned(),
                );
                for line in 0..side {
                    let pixel = tile[if mirrored { side - 1 - line } else { line }];
                    to.at::<T>(row + line, 0).cast::<u8x16>().write_unaligned(pixel);
                }
            }
        }
        scalar::copy(&block.part(rows - edge..rows, 0..cols));
    });
    true
}
