//! Gathers every second, third or fourth element, such as one channel of an image.
//!
//! The source has gaps, so this code must not load registers from it. It states a scalar loop with a
//! constant stride, which the compiler may vectorise by its own rules.

use std::mem::MaybeUninit;
use std::slice;

use wide::bytemuck::Pod;

use super::Grid;
use super::block::Block;
use crate::routine::grid::pieces;
use crate::simd::{Isa, compiled_for};

/// Shorter rows would never reach the vector loop.
const MIN_COLS: usize = 16;

/// The elements that a backward gather reverses at a time.
const CHUNK: usize = 1024;

/// Copies long rows whose source stride is small, of either sign.
#[inline(always)]
pub fn try_copy<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    try_step::<I, T, 2>(isa, block) || try_step::<I, T, 3>(isa, block) || try_step::<I, T, 4>(isa, block)
}

#[inline(always)]
fn try_step<I: Isa, T: Pod, const STEP: usize>(isa: I, block: &Block<T>) -> bool {
    let (_, cols, Grid { col: step, .. }, to) = block.grids();
    if !(step.unsigned_abs() == STEP && to.col == 1 && cols >= MIN_COLS) {
        return false;
    }
    // The compiler does not vectorise a backward loop with gaps, so that goes forwards and is then reversed.
    let most = if step < 0 { CHUNK } else { cols };
    for piece in pieces(cols, most) {
        let (len, lowest) = (piece.len(), if step < 0 { piece.end - 1 } else { piece.start } as isize * step);
        compiled_for!(
            isa,
            block.for_each_row(
                #[inline(always)]
                // SAFETY: the piece is within the row, and its source elements ascend by `STEP` from `lowest`.
                |from, to| unsafe {
                    let to = slice::from_raw_parts_mut(to.add(piece.start).cast::<MaybeUninit<T>>(), len);
                    for (at, to) in to.iter_mut().enumerate() {
                        to.write(*from.offset(lowest).add(at * STEP));
                    }
                    if step < 0 {
                        to.reverse();
                    }
                },
            )
        );
    }
    true
}
