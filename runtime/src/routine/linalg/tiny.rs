//! `solve`, `inv` and `det` of a matrix that fits in registers, by elimination with partial pivoting.

use std::array::from_fn;
use std::hint::select_unpredictable as select;
use std::mem::MaybeUninit;

use super::matrix::{Rows, Wide, determinant};
use super::{Failure, Linalg};
use crate::element::Primitive;

/// Swaps without a branch, since no predictor can guess a pivot.
#[inline(always)]
fn swap_if<W: Copy>(swaps: bool, a: W, b: W) -> (W, W) {
    (select(swaps, b, a), select(swaps, a, b))
}

pub fn run<T: Primitive, W: Wide, const N: usize>(
    which: Linalg,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    out: &mut [MaybeUninit<T>],
) -> Result<(), Failure> {
    let (elements, zero) = (&a.elements[..N * N], W::of_i64(0));
    let mut lu: [[W; N]; N] = from_fn(|row| from_fn(|col| elements[row * N + col].cast_to()));
    // The row of the input that each row holds.
    let (mut order, mut swaps): ([usize; N], _) = (from_fn(|row| row), 0);
    for k in 0..N {
        for row in k + 1..N {
            let is_larger = lu[row][k].taxicab() > lu[k][k].taxicab();
            (0..N).for_each(|col| (lu[k][col], lu[row][col]) = swap_if(is_larger, lu[k][col], lu[row][col]));
            (order[k], order[row]) = swap_if(is_larger, order[k], order[row]);
            swaps += usize::from(is_larger);
        }
        if lu[k][k] == zero {
            return if which == Linalg::Det {
                Ok(_ = out[0].write(T::of_i64(0)))
            } else {
                Err(Failure::Singular(k))
            };
        }
        for row in k + 1..N {
            let factor = lu[row][k].over(lu[k][k]);
            (k + 1..N).for_each(|col| lu[row][col] = lu[row][col].minus(factor.times(lu[k][col])));
            lu[row][k] = factor;
        }
    }
    if which == Linalg::Det {
        out[0].write(determinant((0..N).map(|k| lu[k][k]), swaps).cast_to());
        return Ok(());
    }
    let sides = if which == Linalg::Inv { N } else { b.cols };
    for side in 0..sides {
        let mut x: [W; N] = from_fn(|row| match which {
            Linalg::Inv => W::of_i64((order[row] == side).into()),
            _ => b.elements[order[row] * sides + side].cast_to(),
        });
        for row in 0..N {
            x[row] = (0..row).fold(x[row], |rest, col| rest.minus(lu[row][col].times(x[col])));
        }
        for row in (0..N).rev() {
            x[row] = (row + 1..N)
                .fold(x[row], |rest, col| rest.minus(lu[row][col].times(x[col])))
                .over(lu[row][row]);
            out[row * sides + side].write(x[row].cast_to());
        }
    }
    Ok(())
}
