//! Asks for the rows of an input that the CPU would foresee too little of.

use std::ops::RangeInclusive;

use super::position::Position;
use super::{Expect, Form, Formed};
use crate::routine::Track;
use crate::simd::{LINE, prefetch};

/// The CPU follows a longer row by itself, if it runs forwards.
const SHORT_BYTES: usize = 1 << 10;
/// Shorter rows that run backwards lie as one stream does. Longer ones would stall the core with their requests.
const MIRRORED_BYTES: RangeInclusive<usize> = SHORT_BYTES..=8 << 10;

impl Form {
    /// The number of the first input whose rows run backwards, if there are several rows.
    pub const fn mirrored(&self) -> Option<usize> {
        let mut at = 1;
        while at < self.count && self.loops > 1 {
            if matches!(self.operands[at].col, Some(..0)) {
                return Some(at);
            }
            at += 1;
        }
        None
    }
}

/// Asks for the next row but one, if it is short and has gaps around it, as in a crop.
#[inline(always)]
pub fn ask_for_cropped(track: &Track, row: isize, len: usize, size: usize) {
    if len * size <= SHORT_BYTES && track.row.unsigned_abs() > len {
        prefetch(track.moved((row + 2).wrapping_mul(track.row), size).ptr, len * size + LINE - 1);
    }
}

/// Asks for the next row of the [mirrored](Form::mirrored) input. The CPU finds each such row anew.
///
/// # Safety
/// `at` has the form `S`.
#[inline(always)]
pub unsafe fn ask_for_mirrored<S: Formed>(at: &Position, cols: usize) {
    let Some(input) = (const { S::FORM.mirrored() }) else { return };
    let Expect { col, size, .. } = S::FORM.operands[input];
    // SAFETY: the caller's promise, and each operand has a track.
    let (track, len) = (unsafe { &*at.tracks.add(input) }, cols * col.map_or(0, isize::unsigned_abs));
    if MIRRORED_BYTES.contains(&(len * size)) {
        let last = (at.row + 1).wrapping_mul(track.row).wrapping_sub(len as isize);
        prefetch(track.moved(last, size).ptr, len * size + LINE);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Fixed, Tensor, tensor_expr};

    #[test]
    fn mirrored_rows_of_each_length_give_their_own_elements() {
        for width in [300, 400, 2700, 2800] {
            let image = Tensor::from_fn((3, width, Fixed::<3>), |[y, x, c]| (y + 5 * x + 91 * c) as u8);
            let wanted = |[y, x, c]: [usize; 3]| f32::from(image[[2 - y, width - 1 - x, c]]) + 0.5;
            let mut out = Tensor::full((3, width, Fixed::<3>), 0.0_f32);
            tensor_expr!(out = image[::-1, ::-1] + 0.5);
            assert_eq!(out, Tensor::from_fn((3, width, Fixed::<3>), wanted));
        }
    }
}
