//! Masks: counting, the positions of true, and writes through one.

use std::hint::{black_box, select_unpredictable};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use wide::bytemuck::Pod;

use super::indexed::Combine;
use super::{Kernel, Track};
use crate::element::Primitive;
use crate::simd::Tier;

/// The number of true flags.
pub fn count(flags: &[bool]) -> usize {
    // A byte can count this many, in whole vectors.
    flags.chunks(192).map(|chunk| usize::from(chunk.iter().map(|&flag| u8::from(flag)).sum::<u8>())).sum()
}

/// Writes `value(at)` for each true flag. Each is written whether or not it is kept, until `out` is full.
#[inline(always)]
pub fn compress<T>(flags: &[bool], out: &mut [MaybeUninit<T>], value: impl Fn(usize) -> T) {
    let mut kept = 0;
    for (first, chunk) in (0..).step_by(64).zip(flags.chunks(64)) {
        if chunk.iter().fold(false, |any, &flag| any | flag) {
            for (at, &flag) in (first..).zip(chunk) {
                let Some(place) = out.get_mut(kept) else { return };
                place.write(value(at));
                kept += usize::from(flag);
            }
        }
    }
}

/// Like [`compress`], for the positions themselves.
pub fn positions(flags: &[bool], out: &mut [MaybeUninit<usize>]) {
    compress(flags, out, |at| at);
}

/// Like [`compress`], for contiguous elements.
pub fn compress_slice<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) {
    let (done, kept) = match Tier::current().has_common() {
        // SAFETY: on this architecture the common tier has AVX2.
        #[cfg(target_arch = "x86_64")]
        true if size_of::<T>() >= 4 => unsafe { avx2::compress(flags, from, out) },
        _ => (0, 0),
    };
    compress(&flags[done..], &mut out[kept..], |at| from[done + at]);
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use wide::bytemuck::{Pod, cast_slice};

    /// For each byte, the numbers of its set bits.
    static SET_BITS: [[u8; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            let (byte, bit) = (at / 8, at % 8);
            if byte >> bit & 1 == 1 {
                table[byte][(byte as u8 & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
            }
            at += 1;
        }
        table
    };

    /// Compresses whole registers of 4-byte or 8-byte elements for as long as `out` has room for one. Gives the number
    /// of flags that it has read, and of elements that it has kept.
    #[target_feature(enable = "avx2")]
    pub fn compress<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
        let (lanes, mut done, mut kept) = (32 / size_of::<T>(), 0, 0);
        for (flags, from) in flags.chunks_exact(lanes).zip(from.chunks_exact(lanes)) {
            let Some(place) = out.get_mut(kept..kept + lanes) else { break };
            let mut bytes = [0; 8];
            bytes[..lanes].copy_from_slice(cast_slice(flags));
            let bytes = u64::from_le_bytes(bytes);
            // One product gathers a bit for each 4-byte word, and another adds up the flags.
            let words = (bytes.wrapping_mul(if lanes == 8 {
                0x0102_0408_1020_4080
            } else {
                0x030C_30C0 << 32
            }) >> 56) as usize;
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(SET_BITS[words])));
            // SAFETY: both slices have 32 bytes.
            unsafe {
                let values = _mm256_loadu_si256(from.as_ptr().cast());
                _mm256_storeu_si256(place.as_mut_ptr().cast(), _mm256_permutevar8x32_epi32(values, order));
            }
            (done, kept) = (done + lanes, kept + (bytes.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize);
        }
        (done, kept)
    }
}

/// Combines values into the elements where a mask is true. Its inputs are the values and the mask, with any steps.
pub struct Blend<T, C>(pub PhantomData<(T, C)>);

impl<T: Primitive, C: Combine<T>> Kernel for Blend<T, C> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, values, mask) = (tracks[0], tracks[1], tracks[2]);
        // If the compiler sees the old element stored back, it uses a masked store, which is slow on AMD.
        let zero = black_box(T::of_i64(0));
        let blend = move |flag: bool, old: T, new: T| {
            select_unpredictable(flag, C::combine(old, new), old.merged(zero))
        };
        for row in 0..rows {
            // SAFETY: the caller's promise, and each element is within this row.
            unsafe {
                let (flags, new) = (mask.at::<bool>(row, 0), values.at::<T>(row, 0));
                let line = move || std::slice::from_raw_parts_mut(out.at::<T>(row, 0), cols);
                match (out.col, mask.col, values.col) {
                    (_, 0, _) if !*flags => {}
                    (1, 0, 0) => line().iter_mut().for_each(|old| *old = C::combine(*old, *new)),
                    (1, 1, step @ (0 | 1)) => Tier::current().run_common(
                        #[inline(always)]
                        move || {
                            let (first, line) = (*new, line());
                            for (col, old) in line.iter_mut().enumerate() {
                                *old = blend(
                                    *flags.add(col),
                                    *old,
                                    if step == 0 { first } else { *new.add(col) },
                                );
                            }
                        },
                    ),
                    _ => (0..cols).for_each(|col| {
                        *out.at(row, col) =
                            blend(*mask.at(row, col), *out.at(row, col), *values.at(row, col));
                    }),
                }
            }
        }
        false
    }
}
