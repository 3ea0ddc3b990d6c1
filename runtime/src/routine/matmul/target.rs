//! Where a kernel puts its sums.

use std::mem::MaybeUninit;

use super::lanes::Number;

/// A part of the result, from its first element on.
pub enum Target<'a, T> {
    /// The sums are final.
    Write(&'a mut [MaybeUninit<T>]),
    /// They are added to those of other passes.
    Add(&'a mut [T]),
}

impl<'a, T: Number> Target<'a, T> {
    #[inline(always)]
    pub fn new(out: &'a mut [MaybeUninit<T>], has_passes: bool) -> Self {
        if has_passes { Self::Add(zeroed(out)) } else { Self::Write(out) }
    }

    #[inline(always)]
    pub fn starting_at(&mut self, at: usize) -> Target<'_, T> {
        match self {
            Self::Write(out) => Target::Write(&mut out[at..]),
            Self::Add(out) => Target::Add(&mut out[at..]),
        }
    }

    /// The first element, and whether to add. Panics unless there are `rows` by `cols`, in rows `stride` apart.
    #[inline(always)]
    pub fn into_raw(self, rows: usize, cols: usize, stride: usize) -> (*mut T, bool) {
        let (first, len, adds) = match self {
            Self::Write(out) => (out.as_mut_ptr().cast(), out.len(), false),
            Self::Add(out) => (out.as_mut_ptr(), out.len(), true),
        };
        assert!(cols <= len && rows.saturating_sub(1).saturating_mul(stride) <= len - cols);
        (first, adds)
    }
}

/// Sets every element to zero.
#[inline(always)]
pub fn zeroed<T: Number>(places: &mut [MaybeUninit<T>]) -> &mut [T] {
    places.fill(MaybeUninit::zeroed());
    // SAFETY: `MaybeUninit<T>` has the layout of `T`, in which any bits are valid.
    unsafe { &mut *(std::ptr::from_mut(places) as *mut [T]) }
}
