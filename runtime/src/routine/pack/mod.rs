//! Copies a two-dimensional block between any two strided layouts.
//!
//! A copy is first put in canonical form, after which unpacking looks like packing with other strides. Then
//! `route` picks the routine for its kind.
//!
//! No routine reads or writes a byte outside the block's elements: the gaps may be unmapped, or belong to
//! another thread. A register is loaded or stored only where elements of the block fill it.

mod block;
mod channels;
mod grid;
mod pixels;
mod runs;
mod scalar;
mod stepped;
#[cfg(test)]
mod tests;
mod transpose;

use wide::bytemuck::Pod;

use self::block::Block;
pub use self::grid::Grid;
#[cfg(target_arch = "x86_64")]
use crate::simd::bytes::Avx2;
use crate::simd::bytes::{HALF, Portable, Vector};
use crate::simd::{SimdLevel, Tier};

/// Copies `rows` by `cols` elements of `size` bytes.
///
/// # Safety
/// `size` is 1, 2, 4 or 8, and `rows` and `cols` are at least 1. The elements of `from` are initialised and
/// readable, those of `to` are distinct and writable, all are aligned, and the two sets are disjoint.
pub unsafe fn copy(tier: Tier, size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    debug_assert!(matches!(size, 1 | 2 | 4 | 8) && rows > 0 && cols > 0);
    // SAFETY: the caller's promise, and `tier` proves the register.
    unsafe {
        match tier.level() {
            SimdLevel::Baseline => route_by_size::<Portable>(size, rows, cols, from, to),
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 | SimdLevel::Avx512 => route_by_size::<Avx2>(size, rows, cols, from, to),
            #[cfg(not(target_arch = "x86_64"))]
            _ => route_by_size::<Portable>(size, rows, cols, from, to),
        }
    }
}

/// # Safety
/// As for [`route`], with elements of `size` bytes.
#[inline(always)]
unsafe fn route_by_size<V: Vector>(size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1 => route::<V, u8>(rows, cols, from, to),
            2 => route::<V, u16>(rows, cols, from, to),
            4 => route::<V, u32>(rows, cols, from, to),
            _ => route::<V, u64>(rows, cols, from, to),
        }
    }
}

/// Runs the best routine for a block.
///
/// # Safety
/// As for [`copy`], with elements of `T`. The CPU supports `V`.
unsafe fn route<V: Vector, T: Pod>(rows: usize, cols: usize, from: Grid, to: Grid) {
    let block = &mut Block::canonical(size_of::<T>(), rows, cols, from, to);
    let size = size_of::<T>() as isize;
    let Block { rows, cols, from, to } = *block;
    let row_bytes = cols * size_of::<T>();
    let dense = rows > 1 && to.row == row_bytes as isize;
    // SAFETY: the caller's promise makes the block valid, and the conditions that lead to each call are what
    // it asks in addition.
    unsafe {
        if to.col != size {
            return scalar::copy::<T>(block);
        }
        if dense && from.row == 0 && row_bytes < runs::TILE_BYTES && rows > runs::TILE_BYTES {
            return runs::tile::<V, T>(block);
        }
        if V::SHUFFLES
            && dense
            && row_bytes <= HALF
            && let Some(pattern) = pixels::Pattern::of::<T>(block)
        {
            return pixels::rearrange::<V, T>(block, pattern);
        }
        match from.col / size {
            1 => runs::copy::<V>(block, row_bytes),
            0 => runs::fill::<V, T>(block),
            -1 => runs::reverse::<V, T>(block),
            _ if from.row.abs() == size && transpose::try_copy::<V, T>(block) => {}
            -4..=4 if cols >= stepped::MIN_COLS => stepped::gather::<V, T>(block),
            _ => scalar::copy::<T>(block),
        }
    }
}
