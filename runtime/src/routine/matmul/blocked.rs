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
use super::operand::{Operand, Product};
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

#[repr(align(64))]
struct Block {
    _bytes: [u8; BLOCK_BYTES],
}

/// Where a part of the product goes.
#[derive(Clone, Copy)]
struct Target {
    /// Elements from one row of `out` to the next.
    stride: usize,
    /// Whether to add to `out`, which an earlier part has then initialised.
    add: bool,
}

/// Whether `product` is so small that no other choice could repay the time spent on making it.
#[inline(always)]
pub fn is_small<T>(product: &Product<T>) -> bool {
    product.k <= 8 && product.n <= 16 && product.b.col == 1
}

/// # Safety
///
/// `product` is valid and [`is_small`].
#[inline(always)]
pub unsafe fn multiply_small<T: Number>(tier: Tier, product: &Product<T>) {
    // SAFETY: as in `multiply`; `is_small` has tested the column stride.
    unsafe { on_widest!(tier, T, product.n, tiles(product, Target { stride: product.n, add: false })) }
}

/// # Safety
///
/// `product` is valid and its `k` is at least 1.
#[inline(always)]
pub unsafe fn multiply<T: Number>(tier: Tier, product: &Product<T>) {
    // SAFETY: the product is the caller's, and `on_widest` picks a vector that `tier` has and `n` fills.
    unsafe { on_widest!(tier, T, product.n, multiply_with(product)) }
}

/// # Safety
///
/// As for [`multiply`]. The CPU has `V`, and `n` is at least `V::WIDTH`.
#[inline(always)]
unsafe fn multiply_with<V: Lanes>(product: &Product<V::Element>) {
    let Product { m, k, n, b, .. } = *product;
    let fits_cache = k <= BLOCK_DEPTH && k * n.max(b.row.unsigned_abs()).min(BLOCK_BYTES) <= capacity::<V>();
    let is_read_once = m <= TILE_ROWS && k <= STREAMS;
    // SAFETY: the caller's promises, and the test of the column stride.
    unsafe {
        if b.col == 1 && (fits_cache || is_read_once) {
            tiles::<V>(product, Target { stride: n, add: false });
        } else {
            blocks::<V>(product);
        }
    }
}

/// Elements in a block.
const fn capacity<V: Lanes>() -> usize {
    BLOCK_BYTES / size_of::<V::Element>()
}

/// How many of `left` columns to take: at most `most`, and never leaving a part of a vector.
///
/// The result is at least `V::WIDTH` if `left` is, and `most` is at least twice that.
#[inline(always)]
fn next_width<V: Lanes>(left: usize, most: usize) -> usize {
    match left.checked_sub(most) {
        None | Some(0) => left,
        Some(rest) if rest < V::WIDTH => most - V::WIDTH,
        Some(_) => most,
    }
}

/// Multiplies through copied blocks of `b`.
///
/// # Safety
///
/// As for [`multiply_with`].
#[inline(never)]
unsafe fn blocks<V: Lanes>(product: &Product<V::Element>) {
    const { assert!(capacity::<V>() / BLOCK_DEPTH >= 2 * V::WIDTH) };
    let Product { m, k, n, a, b, out } = *product;
    let mut block = MaybeUninit::<Block>::uninit();
    let block = block.as_mut_ptr().cast::<V::Element>();
    // A shallow product gets wide blocks, so that its result is written in long runs.
    let most = capacity::<V>() / k.next_power_of_two().min(BLOCK_DEPTH) / (2 * V::WIDTH) * (2 * V::WIDTH);
    for i in (0..m).step_by(BLOCK_ROWS) {
        for p in (0..k).step_by(BLOCK_DEPTH) {
            let (rows, depth) = (BLOCK_ROWS.min(m - i), BLOCK_DEPTH.min(k - p));
            let mut j = 0;
            while j < n {
                let width = next_width::<V>(n - j, most);
                let copy = Operand { ptr: block.cast_const(), row: width as isize, col: 1 };
                // SAFETY: the part lies within the product, and `depth * most` elements fit the block.
                // `next_width` keeps a whole vector. The pass at `p == 0` initialises what others add to.
                unsafe {
                    pack::<V>(b.starting_at(p, j), depth, width, block);
                    let (a, out) = (a.starting_at(i, p), out.add(i * n + j));
                    let part = Product { m: rows, k: depth, n: width, a, b: copy, out };
                    tiles::<V>(&part, Target { stride: n, add: p > 0 });
                }
                j += width;
            }
        }
    }
}

/// Copies `depth` by `width` elements of `b` into dense rows.
///
/// # Safety
///
/// `b` has those elements, `to` has room for them, and `width` is at least `V::WIDTH`. The CPU has `V`.
#[inline(always)]
unsafe fn pack<V: Lanes>(b: Operand<V::Element>, depth: usize, width: usize, to: *mut V::Element) {
    // SAFETY: `p < depth`, and every run that starts at `j` ends by `width`.
    unsafe {
        if b.col == 1 && V::WIDTH > 1 {
            for p in 0..depth {
                to.add(p * width).copy_from_nonoverlapping(b.at(p, 0), width);
            }
        } else {
            // A few columns at a time, which for a transposed `b` are a few streams.
            for j in (0..width).step_by(V::WIDTH) {
                let j = j.min(width - V::WIDTH);
                for p in 0..depth {
                    for lane in 0..V::WIDTH {
                        to.add(p * width + j + lane).write(*b.at(p, j + lane));
                    }
                }
            }
        }
    }
}

/// Computes `part` tile by tile.
///
/// # Safety
///
/// `part` is valid, except that the rows of its `out` are `target.stride` apart; they are initialised if
/// `target.add`. Its `b` has unit column stride, its `n` is at least `V::WIDTH`, and the CPU has `V`.
#[inline(always)]
unsafe fn tiles<V: Lanes>(part: &Product<V::Element>, target: Target) {
    let Target { stride, add } = target;
    // SAFETY: the rows are clamped below `m`, and `next_width` keeps each tile's vectors within `n`.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let Product { m, k, n, a, b, out } = *part;
                let mut i = 0;
                while i < m {
                    let rows = [i, (i + 1).min(m - 1), (i + 2).min(m - 1), (i + 3).min(m - 1)];
                    let mut j = 0;
                    while j < n {
                        let width = next_width::<V>(n - j, 2 * V::WIDTH);
                        let (b, out, target) = (b.starting_at(0, j), out.add(j), Target { stride, add });
                        if width == V::WIDTH {
                            tile::<V, 1>(k, a, b, out, target, rows, [0]);
                        } else {
                            tile::<V, 2>(k, a, b, out, target, rows, [0, width - V::WIDTH]);
                        }
                        j += width;
                    }
                    i += TILE_ROWS;
                }
            },
        );
    }
}

/// Computes, in each of `rows`, the vectors that begin at `cols`.
///
/// # Safety
///
/// Those rows and vectors lie within a part as [`tiles`] requires it, of depth `k`.
#[inline(always)]
unsafe fn tile<V: Lanes, const VECTORS: usize>(
    k: usize,
    a: Operand<V::Element>,
    b: Operand<V::Element>,
    out: *mut V::Element,
    target: Target,
    rows: [usize; TILE_ROWS],
    cols: [usize; VECTORS],
) {
    // SAFETY: the caller's promise covers every address, since `p < k`.
    unsafe {
        let mut sums = [[V::zero(); VECTORS]; TILE_ROWS];
        for p in 0..k {
            for r in 0..TILE_ROWS {
                let left = V::splat(a.at(rows[r], p));
                for c in 0..VECTORS {
                    sums[r][c] = sums[r][c].plus_product(left, V::load(b.at(p, 0).add(cols[c])));
                }
            }
        }
        // All loads come before any store, or an element that appears twice would be added twice.
        if target.add {
            for r in 0..TILE_ROWS {
                for c in 0..VECTORS {
                    sums[r][c] = sums[r][c].plus(V::load(out.add(rows[r] * target.stride + cols[c])));
                }
            }
        }
        for r in 0..TILE_ROWS {
            for c in 0..VECTORS {
                sums[r][c].store(out.add(rows[r] * target.stride + cols[c]));
            }
        }
    }
}
