//! The reshapes that strides can express.

use super::{Extents, MAX_RANK, Strides, each_slot};

/// The one stride that walks all the elements in row-major order, if there is one.
#[inline(always)]
pub fn flat_stride(extents: &Extents, strides: &Strides) -> Option<isize> {
    // The stride of the last slot so far that moves.
    let (mut stride, mut is_flat) = (None, true);
    each_slot!(slot in extents.rank() => if extents.slots()[slot] > 1 {
        let span = strides[slot].wrapping_mul(extents.slots()[slot] as isize);
        is_flat &= stride.is_none_or(|outer| outer == span);
        stride = Some(strides[slot]);
    });
    (is_flat || extents.count() == 0).then_some(stride.unwrap_or(1))
}

/// The strides that lay `new` over the same elements in row-major order, if there are any. Both extents
/// have the same count.
#[inline]
pub fn reshaped(old: &Extents, strides: &Strides, new: &Extents) -> Option<Strides> {
    let mut result = [0; MAX_RANK];
    if old.count() == 0 {
        return Some(result);
    }
    let mut sources = old.slots().iter().zip(strides).rev().filter(|&(&size, _)| size > 1);
    // The part of a run of evenly spaced elements that no new axis has taken yet.
    let (mut left, mut stride) = (1, 0_isize);
    for (slot, &size) in new.slots().iter().enumerate().rev().filter(|&(_, &size)| size > 1) {
        while left % size != 0 {
            let (&next_size, &next_stride) = sources.next()?;
            if left == 1 {
                stride = next_stride;
            } else if Some(next_stride) != stride.checked_mul(left as isize) {
                return None;
            }
            left *= next_size;
        }
        result[slot] = stride;
        (left, stride) = (left / size, stride.wrapping_mul(size as isize));
    }
    Some(result)
}
