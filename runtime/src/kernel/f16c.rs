//! Converts `f16` with the F16C instructions, which every tier above the baseline has.
//!
//! The two directions differ. LLVM sees through the instruction that widens, so a loop that uses it on one
//! element vectorises. It does not see through the one that narrows, so a kernel whose last step is
//! `as f16` computes a piece in `f32`, and a loop written in vectors converts that.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use half::f16;

use super::{Lane, Output};
use crate::element::{DType, Primitive};
use crate::simd::{SimdLevel, Tier};

/// The elements computed between two conversions. They stay in L1.
const PIECE: usize = 1024;
const LANES: usize = 8;

impl Lane {
    /// Reads an `f16` as `f32`.
    #[inline(always)]
    pub fn widen<T: Primitive>(&self, value: T) -> f32 {
        // Where the baseline rounds natively too, `native` does not tell the tiers apart.
        let above_baseline = self.native && !Self::rounds_natively(SimdLevel::Baseline);
        if const { matches!(T::DTYPE, DType::F16) } && (above_baseline || cfg!(target_feature = "f16c")) {
            let bits = value.cast_to::<f16>().to_bits();
            // SAFETY: the loop runs on a tier that has F16C, or the whole build requires it.
            unsafe { _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(bits.into()))) }
        } else {
            value.cast_to()
        }
    }
}

/// Fills `out` with `f16`, and tells whether `compute` raised its flag. That is given the row and column at
/// which a piece starts, and room for the piece in `f32`.
///
/// # Safety
/// `out` is valid for writing `f16`, and `compute` writes every element of its output.
pub unsafe fn narrow_block(tier: Tier, out: Output, compute: &dyn Fn(usize, usize, Output) -> bool) -> bool {
    #[repr(align(64))]
    struct Piece([MaybeUninit<f32>; PIECE]);
    let (mut piece, mut fault) = (Piece([MaybeUninit::uninit(); PIECE]), false);
    // A piece is whole rows or a part of one, so it is contiguous in `out` too.
    let most_rows = (PIECE / out.cols.max(1)).max(1);
    for row in (0..out.rows).step_by(most_rows) {
        for col in (0..out.cols).step_by(PIECE) {
            let (rows, cols) = (most_rows.min(out.rows - row), PIECE.min(out.cols - col));
            let wide = piece.0.as_mut_ptr().cast::<f32>();
            fault |= compute(row, col, Output { ptr: wide.cast(), rows, cols });
            // SAFETY: `compute` has written these elements, and their place lies within `out`.
            unsafe {
                let place = out.ptr.cast::<MaybeUninit<f16>>().add(row * out.cols + col);
                let wide = std::slice::from_raw_parts(wide, rows * cols);
                narrow(tier, wide, std::slice::from_raw_parts_mut(place, wide.len()));
            }
        }
    }
    fault
}

fn narrow(tier: Tier, wide: &[f32], out: &mut [MaybeUninit<f16>]) {
    if tier.level() == SimdLevel::Baseline {
        out.iter_mut().zip(wide).for_each(|(out, &x)| _ = out.write(f16::of_f32(x)));
    } else {
        // SAFETY: this tier has F16C.
        unsafe { narrow_in_vectors(wide, out) }
    }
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
