//! The position of the extreme in each of many short rows, where vectors would be mostly empty.

use std::hint::select_unpredictable;

use super::fold::Fold;
use crate::element::{DType, Primitive, with_primitive};

/// Longer rows are faster with two vector passes.
pub const LONGEST_ROW: usize = 16;
/// This many rows are searched side by side, since each step in a row waits for the one before.
const GROUP: usize = 4;

/// Writes the first position of each row's least element for [`Fold::Min`], and else of its greatest. A NaN
/// wins.
///
/// # Safety
/// `from` holds `rows` rows of `cols` elements of `dtype`, one after another, and `cols` is not 0. `out` has
/// room for a position for each.
pub unsafe fn positions(fold: Fold, dtype: DType, cols: usize, from: *const u8, out: *mut i64, rows: usize) {
    let tag = if dtype == DType::Bool { DType::U8 } else { dtype };
    with_primitive!([U8 u8 U16 u16 U32 u32 U64 u64 I8 i8 I16 i16 I32 i32 I64 i64 F32 f32 F64 f64] T = tag => {
        // SAFETY: the caller's promise.
        unsafe {
            if fold == Fold::Min {
                in_groups::<T>(from.cast(), cols, out, rows, |x, best| x >= best);
            } else {
                in_groups::<T>(from.cast(), cols, out, rows, |x, best| x <= best);
            }
        }
    });
}

/// `yields` is false if either value is NaN.
///
/// # Safety
/// As for [`positions`].
unsafe fn in_groups<T: Primitive>(
    from: *const T,
    cols: usize,
    out: *mut i64,
    rows: usize,
    yields: impl Fn(T, T) -> bool,
) {
    let grouped = rows - rows % GROUP;
    // SAFETY: the caller's promise, and each call stays within `rows`.
    unsafe {
        for row in (0..grouped).step_by(GROUP) {
            search::<T, GROUP>(from.add(row * cols), cols, out.add(row), &yields);
        }
        for row in grouped..rows {
            search::<T, 1>(from.add(row * cols), cols, out.add(row), &yields);
        }
    }
}

/// # Safety
/// As for [`positions`], with `ROWS` rows.
#[inline(always)]
unsafe fn search<T: Primitive, const ROWS: usize>(
    from: *const T,
    cols: usize,
    out: *mut i64,
    yields: impl Fn(T, T) -> bool,
) {
    let column = |at: usize| -> [T; ROWS] {
        // SAFETY: the caller's promise, and `at` is less than `cols`.
        std::array::from_fn(|row| unsafe { from.add(row * cols + at).read() })
    };
    let (mut positions, mut best) = ([0_u32; ROWS], column(0));
    for at in 1..cols {
        let x = column(at);
        for row in 0..ROWS {
            let stays = yields(x[row], best[row]) | best[row].partial_cmp(&best[row]).is_none();
            positions[row] = select_unpredictable(stays, positions[row], at as u32);
            best[row] = select_unpredictable(stays, best[row], x[row]);
        }
    }
    // SAFETY: the caller's promise.
    unsafe { out.cast::<[i64; ROWS]>().write(positions.map(i64::from)) };
}
