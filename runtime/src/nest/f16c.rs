//! Converts `f16` with the F16C instructions, which every tier above the baseline has.
//!
//! The two directions differ. LLVM sees through the instruction that widens, so a loop that uses it on one
//! element vectorises. It does not see through the one that narrows, so a nest whose last step is
//! `as f16` computes a piece in `f32`, and a loop written in vectors converts that.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use half::f16;

use super::Formula;
use super::position::Position;
use crate::element::Primitive;
use crate::simd::SimdLevel;

/// The elements computed between two conversions. They stay in L1.
const PIECE: usize = 1024;
const LANES: usize = 8;

/// Reads an `f16` as `f32`.
///
/// # Safety
/// The CPU has `level`.
#[inline(always)]
pub unsafe fn widen(level: SimdLevel, value: f16) -> f32 {
    if !matches!(level, SimdLevel::Baseline) || cfg!(target_feature = "f16c") {
        // SAFETY: this level has F16C, or the whole build requires it.
        unsafe { _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(value.to_bits().into()))) }
    } else {
        value.cast_to()
    }
}

/// Stores the rest of a row of a formula that narrows, and tells whether it met a zero divisor.
///
/// # Safety
/// As for [`Formula::value`] at each position of the row, which is contiguous from `row`. The CPU has the level of `at`.
#[inline(always)]
pub unsafe fn store_narrowed<F: Formula>(
    formula: &F,
    mut at: Position,
    cols: usize,
    row: *mut MaybeUninit<f16>,
) -> bool {
    let (mut piece, width, mut fault) =
        ([const { MaybeUninit::<f32>::uninit() }; PIECE], at.form.width, false);
    for first in (at.col as usize..cols).step_by(PIECE / width) {
        let (count, wide) = ((PIECE / width).min(cols - first), piece.as_mut_ptr().cast::<f32>());
        // SAFETY: the caller's promise. The piece has room for these columns, and each is written before it is read.
        unsafe {
            for col in 0..count {
                for lane in 0..width {
                    (at.col, at.lane) = ((first + col) as isize, lane as isize);
                    wide.add(col * width + lane).write(formula.wide(&at, &mut fault));
                }
            }
            let wide = std::slice::from_raw_parts(wide, count * width);
            let out = std::slice::from_raw_parts_mut(row.add(first * width), wide.len());
            match at.level {
                SimdLevel::Baseline => {
                    out.iter_mut().zip(wide).for_each(|(out, &x)| _ = out.write(f16::of_f32(x)))
                }
                _ => narrow_in_vectors(wide, out),
            }
        }
    }
    fault
}

#[target_feature(enable = "f16c")]
fn narrow_in_vectors(wide: &[f32], out: &mut [MaybeUninit<f16>]) {
    let ((vectors, rest), (places, last)) = (wide.as_chunks::<LANES>(), out.as_chunks_mut::<LANES>());
    for (vector, place) in vectors.iter().zip(places) {
        // SAFETY: both arrays are one vector long, and neither access needs alignment.
        unsafe {
            let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(vector.as_ptr()));
            _mm_storeu_si128(place.as_mut_ptr().cast(), halves);
        }
    }
    for (&x, place) in rest.iter().zip(last) {
        let halves = _mm_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm_set_ss(x));
        place.write(f16::from_bits(_mm_cvtsi128_si32(halves) as u16));
    }
}
