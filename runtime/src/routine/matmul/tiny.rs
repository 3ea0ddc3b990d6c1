//! Products whose right operand is at most 8 by 4, or 8 by 8 under a few rows, and so stays in registers while the rows stream past.
//!
//! That is both one small matrix of a batch and a transform of millions of points. The first is bound by
//! call overhead and the second by memory, so these kernels skip the tier dispatch.

use super::Block;
use super::lanes::{Multiplicand, Sums, Vector};
use crate::routine::Track;
use crate::routine::grid::Grid;
use crate::simd::Portable;

const DEPTH: usize = 8;
const COLS: usize = 4;

/// Whether `m` by `k` times `k` by `n` is such a product, or two of them that end before tiles would be set up.
#[inline(always)]
pub fn suits([m, k, n]: [usize; 3]) -> bool {
    k <= DEPTH && (n <= COLS || n <= 2 * COLS && m <= 12)
}

type ForShape = unsafe fn(&[Track], usize, usize);

/// # Safety
/// As for [`Product`](super::Product), with floats of the type `T`. The call has all the terms of its totals,
/// and any number of planes.
#[inline(always)]
pub unsafe fn multiply<T: Multiplicand>(tracks: &[Track], rows: usize, cols: usize) {
    const fn of_depth<T: Multiplicand, const K: usize>() -> [ForShape; COLS] {
        [run::<T, K, 1>, run::<T, K, 2>, run::<T, K, 3>, run::<T, K, 4>]
    }
    // Integers are rare here, and not worth the build time.
    if const { T::DTYPE.is_float() } {
        let table: &[_; DEPTH] = const {
            &[
                of_depth::<T, 1>(),
                of_depth::<T, 2>(),
                of_depth::<T, 3>(),
                of_depth::<T, 4>(),
                of_depth::<T, 5>(),
                of_depth::<T, 6>(),
                of_depth::<T, 7>(),
                of_depth::<T, 8>(),
            ]
        };
        let (kernels, mut first) = (&table[Block::of(tracks).depth.len - 1], 0);
        while first < cols {
            // SAFETY: the caller's promise, and the kernel is for these extents.
            unsafe { kernels[(cols - first).min(COLS) - 1](tracks, rows, first) };
            first += COLS;
        }
    }
}

/// # Safety
/// As for [`multiply`], with `K` terms, and `N` columns from the `first`.
unsafe fn run<T: Multiplicand, const K: usize, const N: usize>(tracks: &[Track], rows: usize, first: usize) {
    let Block { mut out, mut a, mut b, .. } = Block::of(tracks);
    (out, b) = (out.starting_at::<T>(0, first), b.starting_at::<T>(0, first));
    let (planes, steps) = (tracks[0].planes, (tracks[0].plane, tracks[1].plane, tracks[2].plane));
    let next =
        |grid: Grid, step: isize| Grid { ptr: grid.ptr.cast::<T>().wrapping_offset(step).cast(), ..grid };
    for _ in 0..planes {
        // SAFETY: the caller's promise.
        unsafe { run_plane::<T, K, N>(out, a, b, rows) };
        (out, a, b) = (next(out, steps.0), next(a, steps.1), next(b, steps.2));
    }
}

/// # Safety
/// As for [`run`].
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "each of the 64 copies would compile adapters of its own")]
unsafe fn run_plane<T: Multiplicand, const K: usize, const N: usize>(
    out: Grid,
    a: Grid,
    b: Grid,
    rows: usize,
) {
    let (zero, width) = (Vector::zero(Portable), <Vector<Portable> as Sums<T>>::WIDTH);
    let (mut right, mut row) = ([[zero; 2]; K], [T::zeroed(); COLS]);
    let vectors = const { N.div_ceil(<Vector<Portable> as Sums<T>>::WIDTH) };
    // SAFETY: the caller's promise. Two vectors hold a row, and `row` holds as many whole ones as are used.
    unsafe {
        for p in 0..K {
            for j in 0..N {
                row[j] = *b.at(p, j);
            }
            for v in 0..vectors {
                right[p][v] = zero.load(row.as_ptr().add(v * width));
            }
        }
        for i in 0..rows {
            let (mut sums, mut totals) = ([zero; 2], [T::zeroed(); COLS]);
            for p in 0..K {
                let left = zero.splat(*a.at::<T>(i, p));
                for v in 0..vectors {
                    sums[v] = Sums::<T>::plus_product(sums[v], left, right[p][v]);
                }
            }
            for v in 0..vectors {
                sums[v].store(totals.as_mut_ptr().add(v * width));
            }
            if out.col == 1 {
                out.at::<T>(i, 0).copy_from_nonoverlapping(totals.as_ptr(), N);
            } else {
                for j in 0..N {
                    out.at::<T>(i, j).write(totals[j]);
                }
            }
        }
    }
}
