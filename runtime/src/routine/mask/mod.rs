//! Masks: counting, the positions of true, and reads and writes through one.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod blend;
mod keep;

use std::mem::MaybeUninit;

use wide::bytemuck::cast_slice;

use super::grid::{Line, pieces};
use crate::simd::one_turn_at_a_time;

pub use blend::{Blend, blend_in_turn};
pub use keep::{Keep, keep, tally};

/// A read or a write skips this many flags at a time if none is true.
const PIECE: usize = 512;
/// Fewer flags than this are taken one by one.
const SHORT: usize = 32;

#[inline(always)]
fn any(flags: &[bool]) -> bool {
    flags.iter().fold(0, |any, &flag| any | u8::from(flag)) != 0
}

/// Whether these are a whole [`PIECE`], none of which is true. The first few mostly tell.
#[inline(always)]
fn is_blank(flags: &[bool]) -> bool {
    flags.len() == PIECE && !any(&flags[..16]) && !any(&flags[..PIECE])
}

/// A bit for each of eight flags, which are the bytes of `word` from its low end.
#[inline(always)]
fn bits_of(word: u64) -> u64 {
    word.wrapping_mul(0x0102_0408_1020_4080) >> 56
}

/// Calls `visit` with the position of each true flag. It takes one branch for 64 that depends on them.
#[inline(always)]
fn each_true(flags: Line<'_, bool>, mut visit: impl FnMut(usize)) {
    for piece in pieces(flags.len(), 64) {
        let contiguous = flags.as_slice().map_or(&[][..], |flags| cast_slice(&flags[piece.clone()]));
        let (words, mut bits) = (contiguous.as_chunks::<8>().0, 0);
        for (at, &word) in words.iter().enumerate() {
            bits |= bits_of(u64::from_le_bytes(word)) << (8 * at);
            one_turn_at_a_time();
        }
        for at in 8 * words.len()..piece.len() {
            bits |= u64::from(flags[piece.start + at]) << at;
            one_turn_at_a_time();
        }
        while bits != 0 {
            visit(piece.start + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// The number of true flags.
#[inline]
pub fn count(flags: &[bool]) -> usize {
    let (words, rest) = cast_slice::<_, u8>(flags).as_chunks::<8>();
    // Each byte of a sum counts its own flags, and one product adds those up while they are below 256.
    let of = |words: &[[u8; 8]]| {
        words.iter().map(|&word| u64::from_ne_bytes(word)).sum::<u64>().wrapping_mul(u64::MAX / 255) >> 56
    };
    let (pieces, last) = words.as_chunks::<16>();
    (pieces.iter().map(|piece| of(piece)).sum::<u64>() + of(last)) as usize
        + usize::from(rest.iter().sum::<u8>())
}

/// Writes `value(at)` for each true flag. Each is written whether or not it is kept, until `out` is full. Gives the
/// number that it has kept.
#[inline(always)]
pub fn compress<T>(flags: &[bool], out: &mut [MaybeUninit<T>], value: impl Fn(usize) -> T) -> usize {
    let mut kept = 0;
    for (first, chunk) in (0..).step_by(64).zip(flags.chunks(64)) {
        if chunk.len() < 64 || any(&chunk[..64]) {
            for (at, &flag) in (first..).zip(chunk) {
                let Some(place) = out.get_mut(kept) else { return kept };
                place.write(value(at));
                kept += usize::from(flag);
            }
        }
    }
    kept
}

/// Like [`compress`], for the positions themselves.
pub fn positions(flags: &[bool], out: &mut [MaybeUninit<usize>]) {
    compress(flags, out, |at| at);
}
