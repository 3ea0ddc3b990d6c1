//! `solve`, `inv` and `det` of a matrix that fits in registers, by elimination with partial pivoting.

use std::array::from_fn;
use std::hint::black_box;
use std::mem::MaybeUninit;

use super::matrix::{Rows, Wide, determinant};
use super::{Failure, Linalg};
use crate::element::Primitive;

/// Swaps the bits that `mask` has. No predictor can guess a pivot, and x86 chooses between floats with a branch.
#[inline(always)]
fn swapped<W: Wide>(mask: u64, a: W, b: W) -> (W, W) {
    let [a, b] = [a, b].map(|value| value.parts_as::<f64>().map(f64::to_bits));
    let flipped =
        |own: [u64; 2]| W::of_parts([0, 1].map(|at| f64::from_bits(own[at] ^ ((a[at] ^ b[at]) & mask))));
    (flipped(a), flipped(b))
}

/// A `for` loop over numbers below 4, written out. The compiler leaves triangular loops rolled, and the matrix in memory.
macro_rules! unrolled {
    ($at:ident in $range:expr => $body:block) => { unrolled!($at, $range, $body, 0 1 2 3) };
    ($at:ident, $range:expr, $body:block, $($turn:literal)*) => {$(
        if let Some($at) = Some($turn).filter(|at| ($range).contains(at)) $body
    )*};
}

pub fn run<T: Primitive, W: Wide, const N: usize>(
    which: Linalg,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    out: &mut [MaybeUninit<T>],
) -> Result<(), Failure> {
    const { assert!(N <= 4, "its loops are written out for four") };
    let (elements, zero) = (&a.elements[..N * N], W::of_i64(0));
    let mut lu: [[W; N]; N] = from_fn(|row| from_fn(|col| elements[row * N + col].cast_to()));
    // The row of the input that each row holds.
    let (mut order, mut swaps): ([usize; N], _) = (from_fn(|row| row), 0);
    unrolled!(k in 0..N => {
        unrolled!(row in k + 1..N => {
            let is_larger = lu[row][k].taxicab() > lu[k][k].taxicab();
            // Hidden, or the compiler makes a choice of it again.
            let mask = black_box(u64::from(is_larger).wrapping_neg());
            (0..N).for_each(|col| (lu[k][col], lu[row][col]) = swapped(mask, lu[k][col], lu[row][col]));
            let change = (order[k] ^ order[row]) & mask as usize;
            (order[k], order[row]) = (order[k] ^ change, order[row] ^ change);
            swaps += usize::from(is_larger);
        });
        if lu[k][k] == zero {
            return if which == Linalg::Det {
                Ok(_ = out[0].write(a.singular_determinant()))
            } else {
                Err(Failure::Singular(k))
            };
        }
        unrolled!(row in k + 1..N => {
            let factor = lu[row][k].over(lu[k][k]);
            (k + 1..N).for_each(|col| lu[row][col] = lu[row][col].minus(factor.times(lu[k][col])));
            lu[row][k] = factor;
        });
    });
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
        unrolled!(row in 0..N => {
            x[row] = (0..row).fold(x[row], |rest, col| rest.minus(lu[row][col].times(x[col])));
        });
        unrolled!(from_last in 0..N => {
            let row = N - 1 - from_last;
            x[row] = (row + 1..N)
                .fold(x[row], |rest, col| rest.minus(lu[row][col].times(x[col])))
                .over(lu[row][row]);
            out[row * sides + side].write(x[row].cast_to());
        });
    }
    Ok(())
}
