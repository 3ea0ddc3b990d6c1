//! `solve`, `inv` and `det` through `faer`'s LU, which goes on past a zero pivot and reports nothing.

use std::mem::MaybeUninit;

use faer::Par;
use faer::dyn_stack::MemStack;
use faer::linalg::lu::partial_pivoting::{factor, inverse, solve};

use super::matrix::{Rows, Wide, determinant, scratch, store, zeros};
use super::{Failure, Linalg};
use crate::element::Primitive;

pub fn run<T: Primitive, W: Wide>(
    which: Linalg,
    a: Rows<'_, T>,
    b: Rows<'_, T>,
    out: &mut [MaybeUninit<T>],
) -> Result<(), Failure> {
    let (n, mut lu) = (a.rows, a.load::<W>()?);
    let mut memory = scratch(
        factor::lu_in_place_scratch::<usize, W>(n, n, Par::Seq, Default::default()).or(match which {
            Linalg::Inv => inverse::inverse_scratch::<usize, W>(n, Par::Seq),
            _ => solve::solve_in_place_scratch::<usize, W>(n, b.cols, Par::Seq),
        }),
    )?;
    let (stack, mut order, mut back) = (MemStack::new(&mut memory), vec![0_usize; n], vec![0; n]);
    let (info, order) =
        factor::lu_in_place(lu.as_mut(), &mut order, &mut back, Par::Seq, stack, Default::default());
    let x = match (which, (0..n).find(|&k| lu[(k, k)] == W::of_i64(0))) {
        (Linalg::Det, zero) => {
            let product = determinant((0..n).map(|k| lu[(k, k)]), info.transposition_count);
            out[0].write(if zero.is_some() { a.singular_determinant() } else { product.cast_to() });
            return Ok(());
        }
        (_, Some(pivot)) => return Err(Failure::Singular(pivot)),
        (Linalg::Inv, None) => {
            let mut x = zeros(n, n)?;
            inverse::inverse(x.as_mut(), lu.as_ref(), lu.as_ref(), order, Par::Seq, stack);
            x
        }
        (_, None) => {
            let mut x = b.load::<W>()?;
            solve::solve_in_place_with_conj(
                lu.as_ref(),
                lu.as_ref(),
                order,
                faer::Conj::No,
                x.as_mut(),
                Par::Seq,
                stack,
            );
            x
        }
    };
    store(x.as_ref(), out, |_, _, value| value);
    Ok(())
}
