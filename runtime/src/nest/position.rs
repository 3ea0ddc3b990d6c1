//! One position in a block, from which a formula reads its inputs.
//!
//! This runs for each operand of each element, also in a debug build. There `add`, `offset` and `unwrap_or` are calls, and so is
//! the copy of a track or a position. So the loops use none of those.

use std::mem::MaybeUninit;

use super::{Expect, Form};
use crate::element::{Largest, Primitive};
use crate::routine::Track;
use crate::simd::{SimdLevel, borrowed};

impl Expect {
    /// The steps along the rows, the columns and the lanes, for an operand with this track.
    #[inline(always)]
    pub(super) fn steps(&self, track: &Track) -> (isize, isize, isize) {
        (
            if matches!(self, Self { taps: None, .. }) { track.row } else { 1 },
            if let Some(step) = self.col { step } else { track.col },
            if let Some(step) = self.lane { step } else { track.lane },
        )
    }
}

/// After inlining, the form and the level are constants.
#[derive(Clone, Copy)]
pub struct Position {
    pub form: &'static Form,
    pub level: SimdLevel,
    /// That of the level.
    pub rounds_natively: bool,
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
        Self {
            form,
            level,
            rounds_natively: level.rounds_natively(),
            tracks,
            row: 0,
            col: 0,
            lane: 0,
            current: MaybeUninit::uninit(),
        }
    }

    /// Makes `element` the current one.
    #[inline(always)]
    pub fn overwrites<T: Primitive>(&mut self, element: T) {
        assert!(const { size_of::<T>() <= size_of::<Largest>() }, "only a constant is wider than its tag");
        // SAFETY: there is room for it, and no such type is aligned more strictly than `u64`.
        unsafe { *(&raw mut self.current as *mut T) = element };
    }

    /// The element of an operand, of which the output is number 0.
    ///
    /// # Safety
    /// That operand has a track of `T` with the steps of the form, which covers this position.
    #[inline(always)]
    pub unsafe fn of<T>(&self, operand: usize) -> *mut T {
        // SAFETY: the caller's promise.
        let track = unsafe { borrowed(self.tracks.wrapping_add(operand)) };
        let (row, col, lane) = self.form.operands[operand].steps(track);
        let (row, col, lane) =
            (self.row.wrapping_mul(row), self.col.wrapping_mul(col), self.lane.wrapping_mul(lane));
        if cfg!(debug_assertions) {
            return (track.ptr as *mut T).wrapping_offset(row.wrapping_add(col).wrapping_add(lane));
        }
        // SAFETY: the caller's promise. The reason for three steps is that of `stepped`.
        unsafe { (track.ptr as *mut T).offset(row).offset(col).offset(lane) }
    }

    /// The value of that element.
    ///
    /// # Safety
    /// As for [`Position::of`], and it is initialised.
    #[inline(always)]
    pub unsafe fn read<T: Copy>(&self, operand: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { *borrowed(self.of(operand)) }
    }
}

/// `ptr.offset(count)`, which is a call in a debug build. LLVM follows a constant step only through offsets that cannot wrap.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn stepped<T>(ptr: *mut T, count: isize) -> *mut T {
    // SAFETY: the caller's promise.
    if cfg!(debug_assertions) { ptr.wrapping_offset(count) } else { unsafe { ptr.offset(count) } }
}
