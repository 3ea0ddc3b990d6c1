//! Copies blocks whose source is contiguous down the columns, and whose destination is along the rows.
//!
//! A *tile* is transposed in registers. With `N` elements to half a register it has `N` rows, and `N`
//! columns for each half: loading the halves apart spares every shuffle across them.

use wide::bytemuck::Pod;

use super::block::{Block, cover, windows};
use super::{channels, scalar};
use crate::simd::bytes::{HALF, Portable, Vector};

/// Copies the block if registers can, and says whether it did. If not, `block` still means the same copy.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, with contiguous destination rows and a source row stride
/// of 1 element, of either sign.
pub unsafe fn try_copy<V: Vector, T: Pod>(block: &mut Block) -> bool {
    if block.from.row < 0 {
        block.flip_rows();
    }
    let Block { rows, cols, from, to } = *block;
    let (height, width) = (rows * size_of::<T>(), cols * size_of::<T>());
    let from_pixels = from.col.unsigned_abs() == height && width >= V::BYTES;
    let to_pixels = to.row.unsigned_abs() == width && height >= V::BYTES;
    // SAFETY: the block is valid, and the conditions that lead to each call are what it asks in addition.
    unsafe {
        if V::SHUFFLES && from_pixels && rows <= 4 {
            channels::convert::<V, T, false>(block);
        } else if V::SHUFFLES && to_pixels && cols <= 4 {
            block.swap_axes();
            channels::convert::<V, T, true>(block);
        } else if height >= HALF && width >= V::BYTES {
            whole_tiles::<V, T>(block);
        } else if height >= HALF && width >= HALF {
            whole_tiles::<Portable, T>(block);
        } else if size_of::<T>() <= 2 && from_pixels && rows > 2 && cols >= 4 * HALF {
            low_tiles::<V, T>(block);
        } else if size_of::<T>() <= 2 && to_pixels && cols > 2 && rows >= 4 * HALF {
            narrow_tiles::<T>(block);
        } else {
            return false;
        }
    }
    true
}

/// The registers of a tile. Only the first `HALF / size_of::<T>()` are used.
type Tile<V> = [V; HALF];

/// Transposes the square of `T`s in each half of the registers that `load` gives.
#[inline(always)]
fn transposed<V: Vector, T>(load: impl Fn(usize) -> V) -> Tile<V> {
    // A round rotates the bits of (register, lane) by one place, so `log2(side)` rounds exchange the two.
    #[inline(always)]
    fn round<V: Vector, T>(tile: Tile<V>) -> Tile<V> {
        let (pairs, mut next) = (HALF / size_of::<T>() / 2, tile);
        for pair in 0..pairs {
            [next[2 * pair], next[2 * pair + 1]] = tile[pair].zip::<T>(tile[pair + pairs]);
        }
        next
    }

    let side = HALF / size_of::<T>();
    let mut tile = [V::zeroed(); HALF];
    for (line, register) in tile[..side].iter_mut().enumerate() {
        *register = load(line);
    }
    // Written out, because the compiler keeps the tile in memory if this is a loop.
    let tile = round::<V, T>(tile);
    let tile = if side > 2 { round::<V, T>(tile) } else { tile };
    let tile = if side > 4 { round::<V, T>(tile) } else { tile };
    if side > 8 { round::<V, T>(tile) } else { tile }
}

/// Copies the tile at `(row, col)`, writing only its first `rows` rows.
///
/// # Safety
/// The CPU supports `V`. In each of the tile's columns, 16 source bytes from `row` on are readable, and
/// the rows written lie within `block`, which is valid for `T`.
#[inline(always)]
unsafe fn copy_tile<V: Vector, T>(block: &Block, (row, col): (usize, usize), rows: usize) {
    let (side, size) = (HALF / size_of::<T>(), size_of::<T>());
    let (from, to) = (block.from.at(0, col), block.to.at(row, 0));
    // SAFETY: the caller's promise.
    unsafe {
        let (from, to) = (from.add(row * size), to.add(col * size));
        let tile = transposed::<V, T>(
            #[inline(always)]
            |line| {
                V::load_halves(from.offset(line as isize * block.from.col), side as isize * block.from.col)
            },
        );
        for (line, register) in tile[..side].iter().enumerate() {
            if line < rows {
                register.store(to.offset(line as isize * block.to.row));
            }
        }
    }
}

/// Covers a block with tiles.
///
/// # Safety
/// As for [`try_copy`], with a positive source row stride, and room for a whole tile.
unsafe fn whole_tiles<V: Vector, T>(block: &Block) {
    // SAFETY: `windows` and `cover` keep each tile within the block.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let (block, side) = (*block, HALF / size_of::<T>());
                for col in windows(block.cols, V::BYTES / size_of::<T>()) {
                    cover(
                        block.rows,
                        side,
                        #[inline(always)]
                        |row| copy_tile::<V, T>(&block, (row, col), side),
                    );
                }
            },
        );
    }
}

/// Splits pixels that are shorter than a tile into planes. Each load runs on into the following pixels.
///
/// # Safety
/// As for [`try_copy`], with a positive source row stride. The source is dense, with 3 or more rows of at
/// least 64 columns, and a column is shorter than 16 bytes.
unsafe fn low_tiles<V: Vector, T: Pod>(block: &Block) {
    let Block { rows, cols, from, .. } = *block;
    // The pixels at the highest addresses have too little after them.
    let edge = (HALF - 1) / (rows * size_of::<T>());
    let (body_at, edge_at) = if from.col > 0 { (0, cols - edge) } else { (edge, 0) };
    // SAFETY: `windows` keeps each tile within the columns of `body`. Each of those, with the `edge` dense
    // pixels above it, is at least 16 bytes.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let body = block.part((0, body_at), rows, cols - edge);
                for col in windows(body.cols, V::BYTES / size_of::<T>()) {
                    copy_tile::<V, T>(&body, (0, col), body.rows);
                }
            },
        );
        scalar::copy::<T>(&block.part((0, edge_at), rows, edge));
    }
}

/// Merges planes into pixels that are shorter than a tile. Each store runs on into the following pixels,
/// so they are written in the order of their addresses.
///
/// # Safety
/// As for [`try_copy`], with a positive source row stride. The destination is dense, with 3 or more columns
/// of at least 64 rows, and a row is shorter than 16 bytes.
#[inline(never)]
unsafe fn narrow_tiles<T: Pod>(block: &Block) {
    let mut block = *block;
    let mirrored = block.to.row < 0;
    if mirrored {
        block.flip_rows();
    }
    let Block { rows, cols, from, to } = block;
    let side = HALF / size_of::<T>();
    let edge = (HALF - 1) / (cols * size_of::<T>());
    // SAFETY: `windows` keeps each tile's rows within the block, so it loads elements of the planes. Each
    // row stored, with the `edge` dense rows after it, is at least 16 bytes.
    unsafe {
        for row in windows(rows - edge, side) {
            let lowest = if mirrored { row + side - 1 } else { row };
            let tile = transposed::<Portable, T>(
                #[inline(always)]
                |line| Vector::load(from.at(lowest, line.min(cols - 1))),
            );
            for line in 0..side {
                Vector::store(tile[if mirrored { side - 1 - line } else { line }], to.at(row + line, 0));
            }
        }
        scalar::copy::<T>(&block.part((rows - edge, 0), edge, cols));
    }
}
