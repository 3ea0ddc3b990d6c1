//! Moves the elements of a register together or apart, as its flags say.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use wide::bytemuck::{Pod, cast_slice, pod_read_unaligned};

use crate::simd::{RANKS, SET_FIRST};

/// Compresses whole registers, or eight narrow elements at a time, for as long as `out` has room for one. Gives the
/// number of flags that it has read, and of elements that it has kept. They have at most 8 bytes.
#[target_feature(enable = "avx2")]
pub fn compress<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
    let (lanes, mut done, mut kept) = (32 / size_of::<T>().max(4), 0, 0);
    for (flags, from) in flags.chunks_exact(lanes).zip(from.chunks_exact(lanes)) {
        let Some(place) = out.get_mut(kept..kept + lanes) else { break };
        let (words, count) = bits(flags);
        if size_of::<T>() < 4 {
            shuffle(from, SET_FIRST[words], place)
        } else {
            permute(from, SET_FIRST[words], place)
        }
        (done, kept) = (done + lanes, kept + count);
    }
    (done, kept)
}

/// The reverse of [`compress`] for elements of 4 or 8 bytes, for as long as `from` has a register left.
#[target_feature(enable = "avx2")]
pub fn expand<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
    let (lanes, mut done, mut taken) = (32 / size_of::<T>(), 0, 0);
    for (flags, place) in flags.chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
        let Some(from) = from.get(taken..taken + lanes) else { break };
        let (words, count) = bits(flags);
        permute(from, RANKS[words], place);
        (done, taken) = (done + lanes, taken + count);
    }
    (done, taken)
}

/// Writes the 4-byte words of one register in that order.
#[inline]
#[target_feature(enable = "avx2")]
fn permute<T: Pod>(from: &[T], order: [u8; 8], out: &mut [MaybeUninit<T>]) {
    let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(order)));
    let words = _mm256_permutevar8x32_epi32(pod_read_unaligned(cast_slice(from)), order);
    out.iter_mut().zip(cast_slice(&[words])).for_each(|(place, &element)| _ = place.write(element));
}

/// Writes eight elements of one or two bytes in that order.
#[inline]
#[target_feature(enable = "avx2")]
fn shuffle<T: Pod>(from: &[T], order: [u8; 8], out: &mut [MaybeUninit<T>]) {
    let (mut bytes, mut order) = ([0_u8; 16], _mm_cvtsi64_si128(i64::from_le_bytes(order)));
    bytes[..size_of_val(from)].copy_from_slice(cast_slice(from));
    if size_of::<T>() == 2 {
        let low = _mm_add_epi8(order, order);
        order = _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
    }
    let shuffled = [_mm_shuffle_epi8(pod_read_unaligned(&bytes), order)];
    out.iter_mut().zip(cast_slice(&shuffled)).for_each(|(place, &element)| _ = place.write(element));
}

/// For the 4 or 8 flags of a register: a bit for each of its 4-byte words, and the number that are true.
#[inline(always)]
fn bits(flags: &[bool]) -> (usize, usize) {
    let mut bytes = [0; 8];
    bytes[..flags.len()].copy_from_slice(cast_slice(flags));
    let top = |factor: u64| (u64::from_le_bytes(bytes).wrapping_mul(factor) >> 56) as usize;
    (
        if flags.len() == 8 {
            super::bits_of(u64::from_le_bytes(bytes)) as usize
        } else {
            top(0x030C_30C0 << 32)
        },
        top(0x0101_0101_0101_0101),
    )
}
