//! The position of the extreme in each of many short rows, where vectors would be mostly empty.

use super::fold::Fold;
use crate::element::{DType, Primitive, with_primitive};

/// Longer rows are faster with two vector passes.
pub const LONGEST_ROW: usize = 16;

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
        let values = unsafe { std::slice::from_raw_parts(from.cast::<T>(), rows * cols) };
        for (at, row) in values.chunks_exact(cols).enumerate() {
            let position = if fold == Fold::Min {
                first(row, |x, best| x >= best)
            } else {
                first(row, |x, best| x <= best)
            };
            // SAFETY: the caller's promise.
            unsafe { out.add(at).write(position as i64) };
        }
    });
}

/// `yields` is false if either value is NaN.
#[inline(always)]
fn first<T: Primitive>(row: &[T], yields: impl Fn(T, T) -> bool) -> usize {
    let (mut position, mut best, mut has_nan) = (0, row[0], false);
    for (at, &x) in row.iter().enumerate().skip(1) {
        has_nan |= x.partial_cmp(&best).is_none();
        let stays = yields(x, best);
        position = std::hint::select_unpredictable(stays, position, at);
        best = std::hint::select_unpredictable(stays, best, x);
    }
    if has_nan { row.iter().position(|x| x.partial_cmp(x).is_none()).unwrap_or(0) } else { position }
}
