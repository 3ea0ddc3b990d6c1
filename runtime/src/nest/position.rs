//! One position in a block, from which a formula reads its inputs.

use std::mem::MaybeUninit;

use super::Form;
use crate::element::{Largest, Primitive};
use crate::routine::Track;
use crate::simd::SimdLevel;

/// After inlining, the form and the level are constants.
#[derive(Clone, Copy)]
pub struct Position {
    pub form: &'static Form,
    pub level: SimdLevel,
    /// The output's track, and then those of the inputs.
    pub tracks: *const Track,
    pub row: isize,
    pub col: isize,
    pub lane: isize,
    /// The element about to be overwritten, in the first bytes. Its address would hide from LLVM that no input
    /// overlaps the output.
    pub current: MaybeUninit<Largest>,
}

impl Position {
    /// The first position of a block.
    #[inline(always)]
    pub fn first(form: &'static Form, level: SimdLevel, tracks: *const Track) -> Self {
        Self { form, level, tracks, row: 0, col: 0, lane: 0, current: MaybeUninit::uninit() }
    }

    /// Makes `element` the current one.
    #[inline(always)]
    pub fn overwrites<T: Primitive>(&mut self, element: T) {
        assert!(const { size_of::<T>() <= size_of::<Largest>() }, "only a constant is wider than its tag");
        // SAFETY: there is room for it, and no such type is aligned more strictly than `u64`.
        unsafe { self.current.as_mut_ptr().cast::<T>().write(element) };
    }

    /// The element of an operand, of which the output is number 0.
    ///
    /// # Safety
    /// That operand has a track of `T` with the steps of the form, which covers this position.
    #[inline(always)]
    pub unsafe fn of<T>(&self, operand: usize) -> *mut T {
        // SAFETY: the caller's promise.
        unsafe {
            let (track, expect) = (*self.tracks.add(operand), &*self.form.operands.as_ptr().add(operand));
            let (col, lane) = (expect.col.unwrap_or(track.col), expect.lane.unwrap_or(track.lane));
            track.ptr.cast::<T>().offset(self.row * track.row).offset(self.col * col).offset(self.lane * lane)
        }
    }
}
