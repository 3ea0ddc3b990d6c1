//! Runs pixels as a line of elements, where whatever has only lanes is repeated to match.
//!
//! Given `img - mean`, LLVM would shuffle the channels apart and together again, which takes longer than the work.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::ahead::ask_for_cropped;
use super::position::Position;
use super::{Expect, Form, Formed, MAX_LANES};
use crate::routine::Track;

/// The bytes of each lane that a group of columns writes.
const GROUP_BYTES: usize = 32;
/// The most operands, and the most of them that are repeated. A longer formula hides the shuffles.
const MOST_OPERANDS: usize = 8;
const MOST_REPEATED: usize = 4;

impl Form {
    /// Whether it is a map with lanes, in which each operand is contiguous or the same in every column.
    pub const fn has_flat_lanes(&self) -> bool {
        let (mut has, mut repeated, mut at) =
            (self.width > 1 && self.reduced.0 == 0 && self.cols.is_none(), 0, 0);
        while at < self.count {
            match self.operands[at] {
                Expect { col: Some(0), lane: Some(0), .. } => {}
                Expect { col: Some(0), .. } => repeated += 1,
                Expect { col: Some(col), lane: Some(1), .. } => has &= col == self.width as isize,
                _ => has = false,
            }
            at += 1;
        }
        has && self.count <= MOST_OPERANDS
            && repeated <= MOST_REPEATED
            && !self.summary.is_wary
            && !self.has_complex()
    }
}

/// One row of the form `S`, which [has flat lanes](Form::has_flat_lanes). Each column is a group of those of `S`.
pub struct Flat<S>(PhantomData<S>);

impl<S: Formed> Formed for Flat<S> {
    const FORM: &'static Form = &{
        let (mut form, mut at) = (*S::FORM, 0);
        form.width *= GROUP_BYTES / form.operands[0].size;
        while at < form.count {
            let Expect { col, lane, .. } = &mut form.operands[at];
            match (*col, *lane) {
                (Some(0), Some(0)) => {}
                (Some(0), _) => *lane = Some(1),
                _ => *col = Some(form.width as isize),
            }
            at += 1;
        }
        form
    };
}

/// The tracks of a flat row, and the inputs that it repeats.
pub struct Repeats {
    tracks: [Track; MOST_OPERANDS],
    elements: [[u64; GROUP_BYTES * MAX_LANES]; MOST_REPEATED],
}

impl<S: Formed> Flat<S> {
    /// The start of the row of `at` in this form. It is valid for as long as `room` stays.
    ///
    /// # Safety
    /// `at` has the form `S`, and is the start of a row.
    #[inline(always)]
    pub unsafe fn position(at: &Position, cols: usize, room: &mut MaybeUninit<Repeats>) -> Position {
        // SAFETY: the caller's promise. There is room for each track, and for a group of each repeated input.
        unsafe {
            let tracks = (&raw mut (*room.as_mut_ptr()).tracks).cast::<Track>();
            let mut elements =
                (&raw mut (*room.as_mut_ptr()).elements).cast::<[u64; GROUP_BYTES * MAX_LANES]>();
            macro_rules! each {
                ($($k:literal)*) => {$(
                    if const { $k < S::FORM.count } {
                        tracks.add($k).write(*at.tracks.add($k));
                    }
                    if const { $k > 0 && $k < S::FORM.count && S::FORM.loops > 1 && !matches!(S::FORM.operands[$k].col, Some(0)) } {
                        ask_for_cropped(&*at.tracks.add($k), at.row, cols * S::FORM.width, const { S::FORM.operands[$k].size });
                    }
                    if const { $k < S::FORM.count && matches!(Self::FORM.operands[$k], Expect { col: Some(0), lane: Some(1), .. }) } {
                        match const { S::FORM.operands[$k].size } {
                            1 => Self::repeat::<u8>(at, $k, elements.cast()),
                            2 => Self::repeat::<u16>(at, $k, elements.cast()),
                            4 => Self::repeat::<u32>(at, $k, elements.cast()),
                            _ => Self::repeat::<u64>(at, $k, elements.cast()),
                        }
                        tracks.add($k).write(Track::of(elements.cast()));
                        elements = elements.add(1);
                    }
                )*};
            }
            each!(0 1 2 3 4 5 6 7);
            _ = elements;
            Position { form: Self::FORM, tracks, ..*at }
        }
    }

    /// # Safety
    /// That operand has elements like `T`, and there is room for a group of them.
    #[inline(always)]
    unsafe fn repeat<T: Copy>(at: &Position, operand: usize, to: *mut T) {
        let mut k = 0;
        while k < const { Self::FORM.width } {
            let lane = (k % const { S::FORM.width }) as isize;
            // SAFETY: the caller's promise.
            unsafe { to.add(k).write(*Position { lane, ..*at }.of::<T>(operand)) };
            k += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::element::DType;
    use crate::nest::{Form, Pattern, Summary};
    use crate::{Fixed, Tensor, tensor_expr};

    #[test]
    fn pixels_are_flat_beside_lanes_but_not_beside_a_plane() {
        let pattern =
            |pixels, lanes| Pattern::dense(2, [Some(1), Some(1), Some(1), Some(1), pixels, Some(lanes)]);
        let summary = Summary { reads: (DType::F32 as u64 + 1) * 0x11, ..Summary::NOTHING };
        let image = pattern(None, 3);
        assert!(Form::map(summary, DType::F32, &[image, pattern(Some(1), 3)], &image).has_flat_lanes());
        assert!(!Form::map(summary, DType::F32, &[image, pattern(None, 1)], &image).has_flat_lanes());
    }

    #[test]
    fn every_length_of_row_meets_its_own_lanes() {
        macro_rules! check {
            ($($lanes:literal $T:ident)*) => {$(for width in 1..70 {
                let shape = (2, width, Fixed::<$lanes>);
                let image = Tensor::from_fn(shape, |[y, x, c]| (y + x + 3 * c) as u8);
                let rows = Tensor::from_fn((2, Fixed::<1>, Fixed::<$lanes>), |[y, _, c]| (5 * y + c) as $T);
                let gains: [$T; 2 * $lanes] = std::array::from_fn(|c| (c % 3) as $T);
                let mut out = Tensor::from_fn(shape, |[_, x, _]| (x % 7) as $T);
                tensor_expr!(out += image * gains[::-2] + rows);
                let wanted = Tensor::from_fn(shape, |[y, x, c]| {
                    (x % 7 + (y + x + 3 * c) * ((2 * $lanes - 1 - 2 * c) % 3) + 5 * y + c) as $T
                });
                assert_eq!(out, wanted, "{width} by {}", $lanes);
            })*};
        }
        check!(2 f64 3 f32 3 u8 4 i16);
    }
}
