//! Copies one element at a time: the routine for any strides, and for the edges that others leave.

use wide::bytemuck::Pod;

use super::Grid;
use super::block::Block;
use crate::routine::grid::windows;
use crate::simd::{LINE, borrowed, vacant};

/// How many source lines a transposing copy keeps in use. At strides of a power of two they all compete
/// for one set of the cache.
const STRIP: usize = 8;

/// Copies any block.
#[inline(never)]
pub fn copy<T: Pod>(block: &Block<T>) {
    let (rows, cols, from, _) = block.grids();
    let is_far = |stride: isize| stride.unsigned_abs() >= LINE / size_of::<T>();
    match cols {
        2 => in_groups::<T, 2>(block),
        3 => in_groups::<T, 3>(block),
        4 => in_groups::<T, 4>(block),
        STRIP.. if is_far(from.col) && !is_far(from.row) && rows >= STRIP => {
            for col in windows(cols, STRIP) {
                in_groups::<T, STRIP>(&block.part(0..rows, col..col + STRIP));
            }
        }
        _ => in_groups::<T, 4>(block),
    }
}

/// Copies any block, with no set-up.
#[inline(always)]
pub fn singly<T: Pod>(block: &Block<T>) {
    in_groups::<T, 1>(block);
}

/// The same for a debug build, in which an iterator takes longer than the copy.
pub fn plainly<T: Pod>(block: &Block<T>) {
    let (mut rows, cols, from, to) = block.grids();
    let (mut first_source, mut first_target) = (from.ptr as *mut T, to.ptr as *mut T);
    while rows > 0 {
        // SAFETY: the pointers are at the next element of the row, of which `left` remain.
        unsafe {
            let mut source = first_source;
            let mut target = first_target;
            let mut left = cols;
            if from.col == 1 && to.col == 1 && cols >= STRIP {
                target.copy_from_nonoverlapping(source, cols);
                left = 0;
            }
            while left >= 4 && to.col == 1 {
                let places = vacant::<_, 4>(target);
                macro_rules! each {
                    ($($k:literal)*) => {$(
                        places[$k].value = *borrowed(source);
                        source = source.wrapping_offset(from.col);
                    )*};
                }
                each!(0 1 2 3);
                target = target.wrapping_offset(4);
                left -= 4;
            }
            while left > 0 {
                vacant::<_, 1>(target)[0].value = *borrowed(source);
                source = source.wrapping_offset(from.col);
                target = target.wrapping_offset(to.col);
                left -= 1;
            }
        }
        first_source = first_source.wrapping_offset(from.row);
        first_target = first_target.wrapping_offset(to.row);
        rows -= 1;
    }
}

/// Copies `COUNT` elements of a row at a time, and the rest singly.
#[inline(always)]
fn in_groups<T: Pod, const COUNT: usize>(block: &Block<T>) {
    let (_, cols, Grid { col: from_step, .. }, Grid { col: to_step, .. }) = block.grids();
    block.for_each_row(
        #[inline(always)]
        // SAFETY: the pointers are at the next element of the row, and the two loops take `cols` in all.
        |mut from, mut to| unsafe {
            for _ in 0..cols / COUNT {
                // Reading a group before writing any of it keeps loads from waiting on stores.
                let values: [T; COUNT] = std::array::from_fn(|at| *from.offset(at as isize * from_step));
                for (at, value) in values.iter().enumerate() {
                    *to.offset(at as isize * to_step) = *value;
                }
                from = from.wrapping_offset(COUNT as isize * from_step);
                to = to.wrapping_offset(COUNT as isize * to_step);
            }
            for at in 0..(cols % COUNT) as isize {
                *to.offset(at * to_step) = *from.offset(at * from_step);
            }
        },
    );
}
