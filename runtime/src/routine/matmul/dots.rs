//! A few rows against many columns that are contiguous along the depth, as in `x @ w.T`.
//!
//! Turning those columns would take longer than the product. So they are read in place, four at a time, and each
//! element of the result is a dot product in a register of its own.

use super::lanes::{Multiplicand, Sums, on_widest};
use super::{Block, DOT_CHAIN};
use crate::routine::Track;
use crate::routine::contraction::{Depth, rows_from};
use crate::routine::grid::{Matrix, pieces};
use crate::routine::pack::densely;
use crate::simd::{Room, Tier, prefetch_far};

const COLS: usize = 4;
/// The room for rows that are not contiguous.
const PACKED_BYTES: usize = 24 << 10;

/// # Safety
/// As for [`Product`](super::Product), with elements of `T`.
#[inline(always)]
pub unsafe fn multiply<T: Multiplicand>(tier: Tier, tracks: &[Track], rows: usize, cols: usize) {
    let whole = Block::of(tracks);
    for terms in pieces(whole.depth.len, DOT_CHAIN) {
        let block = &Block {
            a: whole.a.starting_at::<T>(0, terms.start),
            b: whole.b.starting_at::<T>(terms.start, 0),
            depth: Depth { len: terms.len(), adds: whole.depth.adds || terms.start > 0 },
            ..whole
        };
        // SAFETY: the caller's promise.
        unsafe {
            if block.a.col == 1 {
                run::<T>(tier, block, rows, cols)
            } else {
                packed::<T>(tier, block, rows, cols)
            }
        }
    }
}

/// # Safety
/// The block has these extents, and at most a chain of terms.
#[inline(never)]
unsafe fn packed<T: Multiplicand>(tier: Tier, block: &Block, rows: usize, cols: usize) {
    // SAFETY: the caller's promise.
    let (a, mut room) =
        (unsafe { Matrix::<T>::new(block.a, rows, block.depth.len) }, Room::<PACKED_BYTES>::UNINIT);
    for part in pieces(rows, PACKED_BYTES / size_of::<T>() / a.cols()) {
        let out = block.out.starting_at::<T>(part.start, 0);
        let a = densely(tier, &a.part(part, 0..a.cols()), &mut room);
        // SAFETY: the caller's promise, and the copy has the same rows.
        unsafe { run::<T>(tier, &Block { a: a.grid(), out, ..*block }, a.rows(), cols) };
    }
}

/// # Safety
/// The block has these extents, and contiguous rows on the left.
#[inline(always)]
unsafe fn run<T: Multiplicand>(tier: Tier, block: &Block, rows: usize, cols: usize) {
    let room = if block.b.row == 1 { block.depth.len } else { 1 };
    // SAFETY: the caller's promise, and a vector is wider than an element only if it fits in each contiguous line.
    unsafe { on_widest!(tier, T, room, dots(block, rows, cols)) }
}

/// # Safety
/// As for [`run`], and `V` can be loaded from anywhere in a row or a column.
#[inline(always)]
unsafe fn dots<T: Multiplicand, V: Sums<T>>(zero: V, block: &Block, rows: usize, cols: usize) {
    for first in (0..cols).step_by(COLS) {
        let (cols, mut row) = (rows_from::<COLS>(first, cols), 0);
        while row < rows {
            // SAFETY: the caller's promise, and these rows and columns lie within the block.
            row += unsafe {
                match rows - row {
                    6 | 8.. if const { V::REGISTERS > 16 } => tile::<T, V, 6>(zero, block, row, cols),
                    3 | 5.. if const { V::IS_FUSED } => tile::<T, V, 3>(zero, block, row, cols),
                    2.. if const { V::IS_FUSED } => tile::<T, V, 2>(zero, block, row, cols),
                    _ => tile::<T, V, 1>(zero, block, row, cols),
                }
            };
        }
    }
}

/// Computes those columns of `ROWS` rows from `first`, and gives `ROWS`.
///
/// # Safety
/// As for [`dots`], and they lie within the block.
#[inline(always)]
unsafe fn tile<T: Multiplicand, V: Sums<T>, const ROWS: usize>(
    zero: V,
    &Block { out, a, b, depth }: &Block,
    first: usize,
    cols: [usize; COLS],
) -> usize {
    let (step, lines) = (if V::WIDTH == 1 { b.row } else { 1 }, b.transposed().starts_of::<T, COLS>(cols));
    let (mut sums, mut at) = ([[zero; COLS]; ROWS], 0);
    // Tiles take turns to ask for each half of the columns after the next, so that memory is always busy.
    let later = cols[0] + 2 * COLS + first / ROWS % 2 * 2;
    let ahead = [b.at::<T>(0, later), b.at::<T>(0, later + 1)];
    // SAFETY: the caller's promise, and each vector ends within the depth.
    unsafe {
        // Adds the terms from `$at`, with `$then` applied to each vector.
        macro_rules! add {
            ($at:expr, $($then:tt)*) => {{
                let mut left = [zero; ROWS];
                for r in 0..ROWS {
                    left[r] = zero.load(a.at::<T>(first + r, 0).add($at))$($then)*;
                }
                for c in 0..COLS {
                    let right = zero.load(lines[c].offset($at as isize * step))$($then)*;
                    for r in 0..ROWS {
                        sums[r][c] = sums[r][c].plus_product(left[r], right);
                    }
                }
            }};
        }
        while depth.len - at >= V::WIDTH {
            if const { V::WIDTH > 1 } {
                prefetch_far(ahead[0].wrapping_add(at).cast(), 1);
                prefetch_far(ahead[1].wrapping_add(at).cast(), 1);
            }
            add!(at,);
            at += V::WIDTH;
        }
        if at < depth.len {
            add!(depth.len - V::WIDTH, .only_last(depth.len - at));
        }
        for (r, sums) in sums.into_iter().enumerate() {
            let mut totals = V::totals(sums);
            // A column that appears twice is read before either is stored. Were these accesses not volatile, they would
            // become a gather and a scatter on AVX-512, which are slower.
            for c in 0..if depth.adds { COLS } else { 0 } {
                totals[c] = totals[c].plus(out.at::<T>(first + r, cols[c]).read_volatile());
            }
            for c in 0..COLS {
                out.at::<T>(first + r, cols[c]).write_volatile(totals[c]);
            }
        }
    }
    ROWS
}
