//! Writes contiguous rows from rows that are contiguous, reversed, constant or all alike.
//!
//! A row is covered by moves of a fixed width, of which the last overlaps the one before. The width is chosen once
//! for the block, so a short row takes two moves.

use wide::bytemuck::Pod;

use super::block::{Block, load_halves, repeated};
use super::{Grid, scalar};
use crate::routine::grid::cover;
use crate::simd::{HALF, Isa, compiled_for};

/// From this length, the platform's `memcpy` repays its call.
const MEMCPY_BYTES: usize = 1024;

/// [`try_tile`] joins short rows until they are at least this long.
const TILE_BYTES: usize = 32;

/// Copies a block whose rows have no gaps on either side.
#[inline(always)]
pub fn try_copy<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let (.., from, to) = block.grids();
    match (from.col, to.col) {
        (1, 1) => copy::<I, T, 1>(isa, block),
        (0, 1) => copy::<I, T, 0>(isa, block),
        (-1, 1) => copy::<I, T, -1>(isa, block),
        _ => return false,
    }
    true
}

/// For a source column stride of `STEP`, and at least two columns.
#[inline(always)]
fn copy<I: Isa, T: Pod, const STEP: isize>(isa: I, block: &Block<T>) {
    // Behind a `const` guard, rustc makes no code for an arm that cannot be taken.
    compiled_for!(isa, {
        match block.grids().1 * size_of::<T>() {
            // Without an arm of its own, the test for a second move stays in the loop.
            2 if const { size_of::<T>() < 2 } => in_moves::<I, T, STEP, 2>(isa, block),
            // Three single bytes are faster than two reversed pairs.
            3 if const { STEP < 0 } => scalar::copy(block),
            ..4 if const { size_of::<T>() < 2 } => in_moves::<I, T, STEP, 2>(isa, block),
            ..8 if const { size_of::<T>() < 4 } => in_moves::<I, T, STEP, 4>(isa, block),
            ..16 if const { size_of::<T>() < 8 } => in_moves::<I, T, STEP, 8>(isa, block),
            64.. if const { widest::<I, STEP>() >= 64 } => in_moves::<I, T, STEP, 64>(isa, block),
            32.. if const { widest::<I, STEP>() >= 32 } => in_moves::<I, T, STEP, 32>(isa, block),
            _ => in_moves::<I, T, STEP, 16>(isa, block),
        }
    });
}

/// The bytes in the widest move. One that reverses is a single register.
#[inline(always)]
const fn widest<I: Isa, const STEP: isize>() -> usize {
    if STEP < 0 { I::BYTES } else { 4 * HALF }
}

/// The shuffle that reverses the elements of that size in half a register.
const fn reversal(size: usize) -> [u8; HALF] {
    let (mut indices, mut byte) = ([0; HALF], 0);
    while byte < HALF {
        (indices[byte], byte) = ((byte ^ (HALF - size)) as u8, byte + 1);
    }
    indices
}

/// Covers each row with moves of `BYTES`: any number of the widest, and else one or two.
#[inline(always)]
fn in_moves<I: Isa, T: Pod, const STEP: isize, const BYTES: usize>(isa: I, block: &Block<T>) {
    let (_, cols, from, to) = block.grids();
    let (side, width) = const { (HALF / size_of::<T>(), BYTES / size_of::<T>()) };
    assert!(from.col == STEP && to.col == 1 && cols >= width);
    assert!(const { STEP.abs() <= 1 && BYTES.is_power_of_two() && BYTES <= widest::<I, STEP>() });
    block.for_each_row(
        #[inline(always)]
        // SAFETY: the rows have no gaps, and each move ends by `cols`. `moved` has at least `BYTES`.
        |from, to| unsafe {
            if const { STEP == 1 && BYTES == widest::<I, STEP>() } && cols * size_of::<T>() >= MEMCPY_BYTES {
                return to.copy_from_nonoverlapping(from, cols);
            }
            let mut moved = [isa.splat(*from); 4];
            let mut step = {
                #[inline(always)]
                |at: usize| {
                    if const { STEP < 0 && BYTES > HALF } {
                        let reversal = repeated(const { reversal(size_of::<T>()) });
                        moved[0] =
                            isa.shuffle(load_halves(from.sub(at + side - 1), -(side as isize)), reversal);
                    } else if const { STEP < 0 } {
                        (0..width).for_each(|k| *moved.as_mut_ptr().cast::<T>().add(k) = *from.sub(at + k));
                    }
                    let source = if const { STEP == 1 } { from.add(at) } else { moved.as_ptr().cast() };
                    to.add(at).copy_from_nonoverlapping(source, width);
                }
            };
            if const { BYTES == widest::<I, STEP>() } {
                return cover(cols, width, step);
            }
            step(0);
            if cols > width {
                step(cols - width);
            }
        },
    );
}

/// Repeats one short row: writes a few copies, and then repeats those as one long row.
#[inline(always)]
pub fn try_tile<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let (rows, cols, from, to) = block.grids();
    let row_bytes = cols * size_of::<T>();
    if !(from.row == 0 && block.fills_rows() && (2..TILE_BYTES).contains(&row_bytes) && rows > TILE_BYTES) {
        return false;
    }
    // A power of two, to spare a division. Rows have at least 2 bytes, so it is at most half of `rows`.
    let joined = TILE_BYTES >> row_bytes.ilog2();
    scalar::copy(&block.part(0..joined, 0..cols));
    for (row, count) in [(joined, (rows >> joined.ilog2()) - 1), (rows - joined, 1)] {
        let (seed, later) =
            (Grid { row: 0, ..to }, Grid { row: (joined * cols) as isize, ..to.starting_at::<T>(row, 0) });
        // SAFETY: the seed is the first `joined` rows of the dense destination, which have just been written. The
        // others are whole rows after it, because `rows >= 2 * joined`.
        copy::<I, T, 1>(isa, &unsafe { Block::new(count, joined * cols, seed, later) });
    }
    true
}
