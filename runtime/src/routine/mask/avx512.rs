//! Moves the elements of a register together, with the instruction for that.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use wide::bytemuck::{Pod, cast_slice, pod_read_unaligned};

use crate::simd::{LINE, PAGE, prefetch};

/// Like [that for AVX2](super::avx2::compress).
#[target_feature(enable = "popcnt,avx512f,avx512bw,avx512vl")]
pub fn compress<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
    let (lanes, mut done, mut kept) = (64 / size_of::<T>(), 0, 0);
    for (flags, from) in flags.chunks_exact(lanes).zip(from.chunks_exact(lanes)) {
        let Some(place) = out.get_mut(kept..kept + lanes) else { break };
        prefetch(from.as_ptr().cast::<u8>().wrapping_add(PAGE), LINE);
        let mut bytes = [0_u8; 16];
        bytes[..lanes].copy_from_slice(cast_slice(flags));
        let (bytes, words) = (pod_read_unaligned(&bytes), pod_read_unaligned(cast_slice(from)));
        let bits = _mm_test_epi8_mask(bytes, bytes);
        // With itself as the background, it depends on no earlier turn.
        let words = match size_of::<T>() {
            4 => _mm512_mask_compress_epi32(words, bits, words),
            _ => _mm512_mask_compress_epi64(words, bits as u8, words),
        };
        place.iter_mut().zip(cast_slice(&[words])).for_each(|(place, &element)| _ = place.write(element));
        (done, kept) = (done + lanes, kept + bits.count_ones() as usize);
    }
    (done, kept)
}
