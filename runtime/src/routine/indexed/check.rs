//! Looks for an index outside its axis.

use std::slice;

use num_traits::{PrimInt, WrappingSub};

use crate::element::{DType, Primitive, with_primitive};
use crate::simd::Tier;

/// Whether each of `len` integers is a position below `size` as it stands.
///
/// # Safety
/// `first` points to that many contiguous elements of `dtype`.
#[inline]
pub unsafe fn are_positions(dtype: DType, first: *const u8, len: usize, size: usize) -> bool {
    /// For the bits of signed or unsigned integers. Any with the top bit set fails.
    #[inline(always)]
    fn are_below<I: PrimInt + WrappingSub + Primitive>(indices: &[I], size: usize) -> bool {
        let last: I = (size as i64 - 1).saturate_to();
        let signs = {
            #[inline(always)]
            move || indices.iter().fold(I::zero(), |signs, index| signs | *index | last.wrapping_sub(index))
        };
        (if indices.len() < 32 { signs() } else { Tier::current().run_common(signs) }) >= I::zero()
    }
    // SAFETY: the caller's promise.
    unsafe {
        match dtype.size() {
            1 => {
                dtype == DType::U8 && size >= 256
                    || are_below::<i8>(slice::from_raw_parts(first.cast(), len), size)
            }
            2 => {
                dtype == DType::U16 && size >= 1 << 16
                    || are_below::<i16>(slice::from_raw_parts(first.cast(), len), size)
            }
            4 => are_below::<i32>(slice::from_raw_parts(first.cast(), len), size),
            _ => are_below::<i64>(slice::from_raw_parts(first.cast(), len), size),
        }
    }
}

/// The first of `len` integers that is outside `low..=high`.
///
/// # Safety
/// As for [`are_positions`].
pub unsafe fn first_outside(
    dtype: DType,
    first: *const u8,
    len: usize,
    (low, high): (i128, i128),
) -> Option<i128> {
    with_primitive!(integer I = dtype => {
        // SAFETY: the caller's promise.
        let indices = unsafe { slice::from_raw_parts(first.cast::<I>(), len) };
        let extremes = Tier::current().run_common(#[inline(always)] || {
            indices.iter().fold((I::MAX, I::MIN), |(least, most), &index| (least.min(index), most.max(index)))
        });
        let is_outside = |index: &i128| !(low..=high).contains(index);
        if !is_outside(&extremes.0.into()) && !is_outside(&extremes.1.into()) {
            return None;
        }
        indices.iter().map(|&index| index.into()).find(is_outside)
    })
}
