//! The kernel of `prod`. It takes its factors in order, since any other could overflow where that one does not.

use std::marker::PhantomData;

use super::fold::{Fold, Prod};
use crate::element::Primitive;
use crate::routine::{Kernel, Track};

/// Multiplies each total by its factors, with any steps.
pub struct InOrder<T>(pub PhantomData<T>);

impl<T: Primitive> Kernel for InOrder<T> {
    #[cfg_attr(debug_assertions, inline(never))]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (totals, factors) = (tracks[0], tracks[1]);
        for row in 0..rows {
            // SAFETY: the caller's promise, and each element lies within the block.
            unsafe {
                let factor = |col: usize| *factors.at::<T>(row, col);
                if totals.col == 0 {
                    let total = totals.at::<T>(row, 0);
                    *total = (0..cols).map(factor).fold(*total, Prod::combine);
                } else {
                    for col in 0..cols {
                        let total = totals.at::<T>(row, col);
                        *total = Prod::combine(*total, factor(col));
                    }
                }
            }
        }
        false
    }
}
