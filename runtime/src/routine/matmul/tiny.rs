//! Products whose right operand is at most 8 by 4, and so stays in registers while the rows stream past.
//!
//! That is both one small matrix of a batch and a transform of millions of points. The first is bound by
//! call overhead and the second by memory, so these kernels skip the tier dispatch.

use std::mem::MaybeUninit;

use super::lanes::Number;
use crate::routine::grid::Matrix;

/// A kernel for one pair of `k` and `n`.
type Kernel<T> = fn(&Matrix<'_, T>, &Matrix<'_, T>, &mut [MaybeUninit<T>]);

/// The kernel for a right operand of `k` by `n`, if there is one.
#[inline(always)]
pub fn kernel<T: Number>(k: usize, n: usize) -> Option<Kernel<T>> {
    const fn of_depth<T: Number, const K: usize>() -> [Kernel<T>; 4] {
        [multiply::<T, K, 1>, multiply::<T, K, 2>, multiply::<T, K, 3>, multiply::<T, K, 4>]
    }
    // Integers are rare here, and not worth the build time.
    if const { !T::DTYPE.is_float() } {
        return None;
    }
    let table = const {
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
    table.get(k.wrapping_sub(1))?.get(n.wrapping_sub(1)).copied()
}

fn multiply<T: Number, const K: usize, const N: usize>(
    a: &Matrix<'_, T>,
    b: &Matrix<'_, T>,
    out: &mut [MaybeUninit<T>],
) {
    let (a, b, zeros) = (a.part(0..a.rows(), 0..K), b.part(0..K, 0..N), [T::zeroed(); N]);
    let mut right = [zeros; K];
    for (p, row) in right.iter_mut().enumerate() {
        for (j, element) in row.iter_mut().enumerate() {
            *element = b.row(p)[j];
        }
    }
    let out = &mut out.as_chunks_mut::<N>().0[..a.rows()];
    #[allow(clippy::needless_range_loop, reason = "with an iterator, the test of each row stays in the loop")]
    for i in 0..a.rows() {
        let (line, mut sums) = (a.row(i), zeros);
        for (p, row) in right.iter().enumerate() {
            let left = line[p];
            for j in 0..N {
                sums[j] = sums[j].plus(left.times(row[j]));
            }
        }
        for j in 0..N {
            out[i][j].write(sums[j]);
        }
    }
}
