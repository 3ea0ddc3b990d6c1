//! Copies one element at a time: the routine for any strides, and for the edges that others leave.

use super::block::{Block, windows};

const CACHE_LINE: usize = 64;

/// How many source lines a transposing copy keeps in use. At strides of a power of two they all compete
/// for one set of the cache.
const STRIP: usize = 8;

/// Copies any block.
///
/// # Safety
/// `block` is valid for `T`.
#[inline(never)]
pub unsafe fn copy<T: Copy>(block: &Block) {
    let Block { rows, cols, from, .. } = *block;
    let transposes = from.col.unsigned_abs() >= CACHE_LINE && from.row.unsigned_abs() < CACHE_LINE;
    // SAFETY: the block and its parts are valid, and each has the number of columns that its call names.
    unsafe {
        match cols {
            2 => narrow::<T, 2>(block),
            3 => narrow::<T, 3>(block),
            4 => narrow::<T, 4>(block),
            STRIP.. if transposes && rows >= STRIP => {
                for col in windows(cols, STRIP) {
                    narrow::<T, STRIP>(&block.part((0, col), rows, STRIP));
                }
            }
            _ => wide::<T>(block),
        }
    }
}

/// Copies `COUNT` elements. Reading all before writing any keeps loads from waiting on stores.
///
/// # Safety
/// That many elements, at these strides in bytes, belong to a block that is valid for `T`.
#[inline(always)]
unsafe fn group<T: Copy, const COUNT: usize>(from: *const u8, from_step: isize, to: *mut u8, to_step: isize) {
    // SAFETY: the caller's promise.
    unsafe {
        let mut values = [from.cast::<T>().read(); COUNT];
        for (at, value) in values.iter_mut().enumerate().skip(1) {
            *value = from.offset(at as isize * from_step).cast::<T>().read();
        }
        for (at, value) in values.iter().enumerate() {
            to.offset(at as isize * to_step).cast::<T>().write(*value);
        }
    }
}

/// # Safety
/// `block` is valid for `T` and has `COLS` columns.
#[inline(always)]
unsafe fn narrow<T: Copy, const COLS: usize>(block: &Block) {
    let (from_step, to_step) = (block.from.col, block.to.col);
    // SAFETY: the group is one row of the block.
    block.for_each_row(|from, to| unsafe { group::<T, COLS>(from, from_step, to, to_step) });
}

/// # Safety
/// `block` is valid for `T`.
#[inline(always)]
unsafe fn wide<T: Copy>(block: &Block) {
    let (cols, from_step, to_step) = (block.cols, block.from.col, block.to.col);
    block.for_each_row(|mut from, mut to| {
        for _ in 0..cols / 4 {
            // SAFETY: at least four elements of the row remain.
            unsafe { group::<T, 4>(from, from_step, to, to_step) };
            (from, to) = (from.wrapping_offset(4 * from_step), to.wrapping_offset(4 * to_step));
        }
        for _ in 0..cols % 4 {
            // SAFETY: an element of the row remains.
            unsafe { group::<T, 1>(from, from_step, to, to_step) };
            (from, to) = (from.wrapping_offset(from_step), to.wrapping_offset(to_step));
        }
    });
}
