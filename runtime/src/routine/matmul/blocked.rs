//! The general product, for every element type and every stride.
//!
//! A tile of the result, four rows by one or two vectors, is summed in registers. `a` is read in place, one
//! element at a time. `b` is read as vectors: in place if it is small with unit column stride, and otherwise
//! through a block that is copied to the stack and stays in L1.
//!
//! Edges need no masks or scalar loops. A tile's second vector may overlap its first, and a tile past the
//! last row repeats that row; either way the same value is computed and stored twice.

use std::mem::MaybeUninit;

use super::lanes::{Lanes, Number, on_widest};
use super::target::Target;
use crate::routine::grid::{Grid, Matrix, pieces};
use crate::routine::pack::Buffer;
use crate::simd::Tier;

const TILE_ROWS: usize = 4;
/// The size of a block of `b`: three quarters of a common L1 cache.
const BLOCK_BYTES: usize = 24 << 10;
/// Rows of `b` in a block.
const BLOCK_DEPTH: usize = 128;
/// Rows of `a` that meet each block. They stay in L2 for the next one.
const BLOCK_ROWS: usize = 256;
/// Hardware prefetchers follow about this many rows of `b` at once.
const STREAMS: usize = 16;

/// Whether `b` is so small that no other choice could repay the time spent on making it.
#[inline(always)]
pub fn is_small<T>(b: &Matrix<'_, T>) -> bool {
    b.rows() <= 8 && b.cols() <= 16 && b.grid().col == 1
}

/// For a `b` with unit column stride.
#[inline(always)]
pub fn multiply_in_place<T: Number>(
    tier: Tier,
    a: &Matrix<'_, T>,
    b: &Matrix<'_, T>,
    out: &mut [MaybeUninit<T>],
) {
    multiply_part(tier, a, b, Target::Write(out), b.cols());
}

#[inline(always)]
pub fn multiply<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    let (k, span) = (b.rows(), b.cols().max(b.grid().row.unsigned_abs()).min(BLOCK_BYTES));
    let fits_cache = k <= BLOCK_DEPTH && k * span * size_of::<T>() <= BLOCK_BYTES;
    let is_read_once = a.rows() <= TILE_ROWS && k <= STREAMS;
    if b.grid().col == 1 && (fits_cache || is_read_once) {
        multiply_in_place(tier, a, b, out);
    } else {
        multiply_blocks(tier, a, b, out);
    }
}

/// Multiplies through copied blocks of `b`.
#[inline(never)]
fn multiply_blocks<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    let (k, n, mut buffer) = (b.rows(), b.cols(), Buffer::<BLOCK_BYTES>::new());
    // A shallow product gets wide blocks, so that its result is written in long runs.
    let width = BLOCK_BYTES / k.next_power_of_two().min(BLOCK_DEPTH) / size_of::<T>();
    for rows in pieces(a.rows(), BLOCK_ROWS) {
        let mut target = Target::new(&mut out[rows.start * n..rows.end * n], k > BLOCK_DEPTH);
        for depth in pieces(k, BLOCK_DEPTH) {
            for cols in pieces(n, width) {
                let block = buffer.hold(tier, &b.part(depth.clone(), cols.clone()));
                multiply_part(
                    tier,
                    &a.part(rows.clone(), depth.clone()),
                    &block,
                    target.starting_at(cols.start),
                    n,
                );
            }
        }
    }
}

/// For a `b` with unit column stride, and a target whose rows are `stride` apart.
#[inline(always)]
fn multiply_part<T: Number>(
    tier: Tier,
    a: &Matrix<'_, T>,
    b: &Matrix<'_, T>,
    target: Target<'_, T>,
    stride: usize,
) {
    on_widest!(tier, T, b.cols(), tiles(a, b, target, stride));
}

#[inline(always)]
fn tiles<T: Number, V: Lanes<T>>(
    zero: V,
    a: &Matrix<'_, T>,
    b: &Matrix<'_, T>,
    target: Target<'_, T>,
    stride: usize,
) {
    let (m, k, n) = (a.rows(), a.cols(), b.cols());
    assert!(b.rows() == k && b.grid().col == 1 && n >= V::WIDTH);
    let (out, adds) = target.into_raw(m, n, stride);
    let (part, mut i) = (Part { k, a: a.grid(), b: b.grid(), out, stride, adds }, 0);
    while i < m {
        let (rows, mut j) = ([i, (i + 1).min(m - 1), (i + 2).min(m - 1), (i + 3).min(m - 1)], 0);
        while j < n {
            // No tile leaves only a part of a vector.
            let width = match (n - j).checked_sub(2 * V::WIDTH) {
                None | Some(0) => n - j,
                Some(rest) if rest < V::WIDTH => V::WIDTH,
                Some(_) => 2 * V::WIDTH,
            };
            // SAFETY: the borrows have been checked. The rows are clamped below `m`, and `width` is at least a vector.
            unsafe {
                if width == V::WIDTH {
                    part.tile(zero, rows, j, [0]);
                } else {
                    part.tile(zero, rows, j, [0, width - V::WIDTH]);
                }
            }
            j += width;
        }
        i += TILE_ROWS;
    }
}

/// What the tiles of one call share.
struct Part<T> {
    k: usize,
    a: Grid,
    b: Grid,
    out: *mut T,
    stride: usize,
    adds: bool,
}

impl<T: Number> Part<T> {
    /// Computes, in each of `rows`, the vectors that begin `cols` after column `first`.
    ///
    /// # Safety
    /// Those rows of `a` and vectors of `b` are `k` deep, and `b` has unit column stride. `out` has those vectors in
    /// those rows, initialised if it `adds`.
    #[inline(always)]
    unsafe fn tile<V: Lanes<T>, const VECTORS: usize>(
        &self,
        zero: V,
        rows: [usize; TILE_ROWS],
        first: usize,
        cols: [usize; VECTORS],
    ) {
        let Self { k, a, b, out, stride, adds } = *self;
        let (b, out) = (b.starting_at::<T>(0, first), out.wrapping_add(first));
        let mut sums = [[zero; VECTORS]; TILE_ROWS];
        // SAFETY: the caller's promise covers every address, since `p < k`.
        unsafe {
            for p in 0..k {
                for r in 0..TILE_ROWS {
                    let left = zero.splat(*a.at(rows[r], p));
                    for c in 0..VECTORS {
                        sums[r][c] = sums[r][c].plus_product(left, zero.load(b.at::<T>(p, 0).add(cols[c])));
                    }
                }
            }
            // All loads come before any store, or an element that appears twice would be added twice.
            if adds {
                for r in 0..TILE_ROWS {
                    for c in 0..VECTORS {
                        sums[r][c] = sums[r][c].plus(zero.load(out.add(rows[r] * stride + cols[c])));
                    }
                }
            }
            for r in 0..TILE_ROWS {
                for c in 0..VECTORS {
                    sums[r][c].store(out.add(rows[r] * stride + cols[c]));
                }
            }
        }
    }
}
