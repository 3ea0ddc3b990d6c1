//! Copies a two-dimensional block between any two strided layouts.
//!
//! A copy is first put in canonical form, after which unpacking looks like packing with other strides. Then
//! `route` offers it to each routine in turn. A routine tests the layout itself, and says whether it has copied.
//!
//! No routine reads or writes a byte outside the block's elements: the gaps may be unmapped, or belong to
//! another thread. A register is loaded or stored only where elements of the block fill it.

mod block;
mod channels;
mod pixels;
mod runs;
mod scalar;
mod stepped;
#[cfg(test)]
mod tests;
mod transpose;

use wide::bytemuck::Pod;

use self::block::Block;
pub use super::grid::Grid;
use super::grid::Matrix;
use super::{Kernel, Track};
use crate::element::{Primitive, with_size};
use crate::simd::{IS_DEBUG, Isa, Portable, Room, Tier};

/// Choosing a routine takes as long as copying this many elements.
const FEW: usize = 16;
/// Unoptimised, no routine beats a plain loop. A larger block is left to them, in case a profile has optimised the library.
const PLAIN: usize = 4 << 10;

/// Copies its one input, whose elements have this size, with any steps.
pub struct Copying(pub usize);

impl Copying {
    /// The kernel for elements of `size` bytes, which outlives any statement.
    #[inline(always)]
    pub fn of(size: usize) -> &'static Self {
        &[Self(1), Self(2), Self(4), Self(8), Self(16)][size.trailing_zeros() as usize]
    }

    /// # Safety
    /// As for [`Kernel::run`], with these two tracks.
    #[inline]
    pub unsafe fn between(&self, to: &Track, from: &Track, rows: usize, cols: usize) {
        // SAFETY: the caller's promise is that of `copy`.
        unsafe {
            if (rows == 1) & (to.col == 1) & (from.col == 1) {
                to.ptr.copy_from_nonoverlapping(from.ptr, cols * self.0);
            } else {
                copy(Tier::current(), self.0, rows, cols, from.grid(), to.grid());
            }
        }
    }
}

impl Kernel for Copying {
    #[inline]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.between(&tracks[0], &tracks[1], rows, cols) };
        false
    }
}

/// Copies `rows` by `cols` elements of `size` bytes.
///
/// # Safety
/// `size` is that of an element type, and `rows` and `cols` are at least 1. The elements of `from` are initialised and
/// readable, those of `to` are distinct and writable, all are aligned, and the two sets are disjoint.
pub unsafe fn copy(tier: Tier, size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    debug_assert!(matches!(size, 1 | 2 | 4 | 8 | 16) && rows > 0 && cols > 0);
    if IS_DEBUG && rows * cols <= PLAIN {
        // SAFETY: the caller's promise.
        return unsafe { copy_plainly(size, rows, cols, from, to) };
    }
    let typed: unsafe fn(Tier, usize, usize, Grid, Grid) =
        with_size!(T = size => const { if size_of::<T>() > 8 { copy_wide::<T> } else { copy_as::<T> } });
    // SAFETY: the caller's promise, and the type has that size.
    unsafe { typed(tier, rows, cols, from, to) }
}

/// # Safety
/// As for [`copy`].
#[inline(always)]
unsafe fn copy_plainly(size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    // SAFETY: the caller's promise is what a block asks, and the type has that size.
    with_size!(T = size => scalar::plainly(&unsafe { Block::<T>::new(rows, cols, from, to) }));
}

/// # Safety
/// As for [`copy`], with elements of `T`.
unsafe fn copy_as<T: Pod>(tier: Tier, rows: usize, cols: usize, from: Grid, to: Grid) {
    // SAFETY: the caller's promise is what a block asks.
    let block = unsafe { Block::<T>::new(rows, cols, from, to) };
    if rows * cols <= FEW {
        return scalar::singly(&block);
    }
    let block = &block.canonical();
    match tier.avx2() {
        Some(isa) => route(isa, block),
        None => route(Portable, block),
    }
}

/// One such element fills a register by itself.
///
/// # Safety
/// As for [`copy_as`].
unsafe fn copy_wide<T: Pod>(_: Tier, rows: usize, cols: usize, from: Grid, to: Grid) {
    // SAFETY: the caller's promise is what a block asks.
    scalar::copy(&unsafe { Block::<T>::new(rows, cols, from, to) }.canonical());
}

/// Runs the best routine for a canonical block.
#[inline(always)]
fn route<I: Isa, T: Pod>(isa: I, block: &Block<T>) {
    let is_copied = runs::try_tile(isa, block)
        || pixels::try_copy(isa, block)
        || runs::try_copy(isa, block)
        || transpose::try_copy(isa, block)
        || stepped::try_copy(isa, block);
    if !is_copied {
        scalar::copy(block);
    }
}

/// A row-major copy of `matrix` in `room`. Panics if that is empty or does not fit.
#[inline(always)]
pub(super) fn densely<'r, T: Primitive, const BYTES: usize>(
    tier: Tier,
    matrix: &Matrix<'_, T>,
    room: &'r mut Room<BYTES>,
) -> Matrix<'r, T> {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    let (rows, cols) = (matrix.rows(), matrix.cols());
    assert!((1..=BYTES / size_of::<T>()).contains(&rows.saturating_mul(cols)));
    let dense = Grid { ptr: room.first(), row: cols as isize, col: 1 };
    // SAFETY: the room is aligned and large enough, and the result borrows it. The copy initialises each element.
    unsafe {
        copy(tier, size_of::<T>(), rows, cols, matrix.grid(), dense);
        Matrix::new(dense, rows, cols)
    }
}
