//! The general product: a tile of the result, a few rows by a few vectors, is summed in registers.

use super::lanes::{Multiplicand, Sums, on_widest, widest};
use super::{Block, CHAIN};
use crate::routine::Track;
use crate::routine::contraction::{Depth, Tiler, rows_from, vector_groups};
use crate::simd::{Tier, prefetch};

/// Multiplies in chains of that length, with the vectors that `room` columns fill.
///
/// # Safety
/// As for [`Product`](super::Product), with elements of `T`. `chain` is at most [`CHAIN`].
#[inline(always)]
pub unsafe fn multiply<T: Multiplicand>(
    tier: Tier,
    room: usize,
    chain: usize,
    tracks: &[Track],
    rows: usize,
    cols: usize,
) {
    let (width, len) = (widest::<T>(tier, room).width, Depth::of(&tracks[0]).len);
    // SAFETY: the caller's promise, and this is called only as a tiler calls its kernel.
    let kernel = |tracks: &[Track], rows, cols| unsafe { run::<T>(tier, room, tracks, rows, cols) };
    if len <= chain && cols >= width && tracks[0].col == 1 && Tiler::takes(&tracks[2], size_of::<T>(), len) {
        return kernel(tracks, rows, cols);
    }
    let (sizes, streams) = (&[size_of::<T>(); 3], chain < CHAIN);
    // SAFETY: the caller's promise, and a chain of two vectors has 32 KiB at most.
    unsafe { Tiler { kernel: &kernel, sizes, rights: 1 << 2, width, chain, streams }.run(tracks, rows, cols) }
}

/// # Safety
/// The operands are as a [`Tiler`] gives them, for the vectors that `room` columns fill.
#[inline(always)]
unsafe fn run<T: Multiplicand>(tier: Tier, room: usize, tracks: &[Track], rows: usize, cols: usize) {
    // SAFETY: the caller's promise.
    unsafe { on_widest!(tier, T, room, tiles(tracks, rows, cols)) }
}

/// # Safety
/// The operands are as a [`Tiler`] gives them, with at least a vector of columns.
#[inline(always)]
unsafe fn tiles<T: Multiplicand, V: Sums<T>>(zero: V, tracks: &[Track], rows: usize, cols: usize) {
    let (block, mut first) = (&Block::of(tracks), 0);
    // SAFETY: the caller's promise.
    unsafe {
        while first < rows {
            // Six rows of sums keep two fused units busy. Without those, the registers are needed for products.
            first += match rows - first {
                5..=6 | 9.. if const { V::IS_FUSED } => strip::<T, V, 6>(zero, block, first, rows, cols),
                ..=2 if const { V::IS_FUSED } => strip::<T, V, 2>(zero, block, first, rows, cols),
                _ => strip::<T, V, 4>(zero, block, first, rows, cols),
            };
        }
    }
}

/// Computes `ROWS` rows from `first`, or as many as are left, and gives `ROWS`.
///
/// # Safety
/// As for [`tiles`], and `first` is below `rows`.
#[inline(always)]
unsafe fn strip<T: Multiplicand, V: Sums<T>, const ROWS: usize>(
    zero: V,
    block: &Block,
    first: usize,
    rows: usize,
    cols: usize,
) -> usize {
    let rows = rows_from::<ROWS>(first, rows);
    let width = V::WIDTH;
    for [left, right] in vector_groups(cols, width, V::REGISTERS / 8) {
        let last = right - left;
        // SAFETY: the caller's promise, and these rows and vectors lie within the block.
        unsafe {
            match last.div_ceil(width) {
                0 => tile(zero, block, rows, left, [0]),
                2 if const { V::REGISTERS > 16 } => tile(zero, block, rows, left, [0, width, last]),
                3 if const { V::REGISTERS > 16 } => {
                    tile(zero, block, rows, left, [0, width, 2 * width, last])
                }
                _ => tile(zero, block, rows, left, [0, last]),
            }
        }
    }
    ROWS
}

/// Computes, in each of `rows`, the vectors that begin `cols` after column `first`.
///
/// # Safety
/// Those lie within the block, whose output and right operand have contiguous columns.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the numbers also give each sum's place")]
unsafe fn tile<T: Multiplicand, V: Sums<T>, const ROWS: usize, const VECTORS: usize>(
    zero: V,
    &Block { out, a, b, depth }: &Block,
    rows: [usize; ROWS],
    first: usize,
    cols: [usize; VECTORS],
) {
    let (mut sums, mut right) = ([[zero; VECTORS]; ROWS], b.ptr.cast::<T>().wrapping_add(first));
    let (lines, mut along) = (a.starts_of::<T, ROWS>(rows), 0);
    let place = |r: usize, c: usize| out.at::<T>(rows[r], 0).wrapping_add(first + cols[c]);
    // SAFETY: the caller's promise covers every address.
    unsafe {
        for r in 0..if depth.adds { ROWS } else { 0 } {
            // Only a vector of 512 bits is a cache line to itself.
            for c in 0..if V::REGISTERS > 16 { VECTORS } else { 1 } {
                prefetch(place(r, c).cast(), 1);
            }
            prefetch(place(r, VECTORS - 1).wrapping_add(V::WIDTH - 1).cast(), 1);
        }
        for _ in 0..depth.len {
            for r in 0..ROWS {
                let left = zero.splat(*lines[r].offset(along));
                for c in 0..VECTORS {
                    sums[r][c] = sums[r][c].plus_product(left, zero.load(right.add(cols[c])));
                }
            }
            (along, right) = (along.wrapping_add(a.col), right.wrapping_offset(b.row));
        }
        // All loads come before any store, or an element that appears twice would be added twice.
        if depth.adds {
            for r in 0..ROWS {
                for c in 0..VECTORS {
                    sums[r][c] = sums[r][c].plus(zero.load(place(r, c)));
                }
            }
        }
        for r in 0..ROWS {
            for c in 0..VECTORS {
                sums[r][c].store(place(r, c));
            }
        }
    }
}
