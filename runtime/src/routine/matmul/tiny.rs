//! Products whose right operand is at most 8 by 4, or 8 by 8 under a few rows, and so stays in registers while the rows stream past.
//!
//! That is both one small matrix of a batch and a transform of millions of points. The first is bound by
//! call overhead and the second by memory, so these kernels skip the tier dispatch.

use super::Block;
use super::lanes::{Number, Sums, Vector};
use crate::routine::Track;
use crate::simd::Portable;

const DEPTH: usize = 8;
const COLS: usize = 4;

/// Whether `m` by `k` times `k` by `n` is such a product, or two of them that end before tiles would be set up.
#[inline(always)]
pub fn suits([m, k, n]: [usize; 3]) -> bool {
    k <= DEPTH && (n <= COLS || n <= 2 * COLS && m <= 12)
}

type Run = unsafe fn(&[Track], usize, usize);

/// # Safety
/// As for [`Product`](super::Product), with floats of the type `T`. The call has all the terms of its totals,
/// and any number of planes.
#[inline(always)]
pub unsafe fn multiply<T: Number>(tracks: &[Track], rows: usize, cols: usize) {
    const fn of_depth<T: Number, const K: usize>() -> [Run; COLS] {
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
unsafe fn run<T: Number, const K: usize, const N: usize>(tracks: &[Track], rows: usize, first: usize) {
    let (mut block, steps) =
        (Block::of(tracks), [0, 1, 2].map(|k| tracks[k].plane * size_of::<T>() as isize));
    (block.out, block.b) = (block.out.starting_at::<T>(0, first), block.b.starting_at::<T>(0, first));
    for _ in 0..tracks[0].planes {
        // SAFETY: the caller's promise.
        unsafe { run_plane::<T, K, N>(&block, rows) };
        for (grid, step) in [&mut block.out, &mut block.a, &mut block.b].into_iter().zip(steps) {
            grid.ptr = grid.ptr.wrapping_offset(step);
        }
    }
}

/// # Safety
/// As for [`run`].
#[inline(always)]
unsafe fn run_plane<T: Number, const K: usize, const N: usize>(
    &Block { out, a, b, .. }: &Block,
    rows: usize,
) {
    let (zero, width) = (Vector::zero(Portable), <Vector<Portable> as Sums<T>>::WIDTH);
    let (mut right, mut row) = ([[zero; 2]; K], [T::zeroed(); COLS]);
    // SAFETY: the caller's promise. Two vectors hold a row, and `row` holds as many whole ones as are used.
    unsafe {
        for (p, vectors) in right.iter_mut().enumerate() {
            (0..N).for_each(|j| row[j] = *b.at(p, j));
            (0..N.div_ceil(width)).for_each(|v| vectors[v] = zero.load(row.as_ptr().add(v * width)));
        }
        for i in 0..rows {
            let mut sums = [zero; 2];
            for (p, vectors) in right.iter().enumerate() {
                let left = zero.splat(*a.at::<T>(i, p));
                (0..N.div_ceil(width))
                    .for_each(|v| sums[v] = Sums::<T>::plus_product(sums[v], left, vectors[v]));
            }
            let mut totals = [T::zeroed(); COLS];
            (0..N.div_ceil(width)).for_each(|v| sums[v].store(totals.as_mut_ptr().add(v * width)));
            if out.col == 1 {
                out.at::<T>(i, 0).copy_from_nonoverlapping(totals.as_ptr(), N);
            } else {
                (0..N).for_each(|j| out.at::<T>(i, j).write(totals[j]));
            }
        }
    }
}
