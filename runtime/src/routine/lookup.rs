//! Maps bytes through a table of 256 entries.

use std::mem::MaybeUninit;

use crate::simd::Tier;

/// Sets each `out[i]` to `table[index[i]]`.
///
/// # Panics
/// If `index` and `out` differ in length.
pub fn bytes(tier: Tier, table: &[u8; 256], index: &[u8], out: &mut [MaybeUninit<u8>]) {
    assert_eq!(index.len(), out.len(), "a lookup writes one byte for each index");
    match tier.avx2() {
        #[cfg(target_arch = "x86_64")]
        Some(_) if index.len() >= vbmi::WIDTH && tier.meets(crate::simd::Need::BytePermutes) => {
            // SAFETY: the CPU has those instructions.
            unsafe { vbmi::bytes(table, index, out) }
        }
        // SAFETY: the tier has AVX2.
        #[cfg(target_arch = "x86_64")]
        Some(_) if index.len() >= avx2::WIDTH => unsafe { avx2::bytes(table, index, out) },
        _ => {
            for (out, &index) in out.iter_mut().zip(index) {
                out.write(table[usize::from(index)]);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use wide::bytemuck::{cast, pod_read_unaligned};

    use crate::routine::grid::windows;

    pub const WIDTH: usize = 32;

    /// Looks up at least [`WIDTH`] bytes by shuffles.
    ///
    /// A shuffle reads a row of 16 entries, and gives zero for a negative index. So shuffling row `k` by
    /// `index - 16 * k` gives an entry from every row up to the wanted one. Each row is stored XORed with
    /// the one before, which makes the XOR of all those entries the wanted entry. A signed byte spans only
    /// half of the table, so both halves are looked up and the top bit chooses.
    #[target_feature(enable = "avx2")]
    pub fn bytes(table: &[u8; 256], index: &[u8], out: &mut [MaybeUninit<u8>]) {
        let mut rows = [_mm256_setzero_si256(); 16];
        for (row, entries) in rows.iter_mut().zip(table.as_chunks::<16>().0) {
            *row = _mm256_broadcastsi128_si256(cast(*entries));
        }
        for k in (1..8).rev() {
            rows[k] = _mm256_xor_si256(rows[k], rows[k - 1]);
            rows[k + 8] = _mm256_xor_si256(rows[k + 8], rows[k + 7]);
        }

        for at in windows(index.len(), WIDTH) {
            let wanted = pod_read_unaligned(&index[at..][..WIDTH]);
            let mut offset = _mm256_and_si256(wanted, _mm256_set1_epi8(0x7f));
            let (mut low, mut high) = (_mm256_setzero_si256(), _mm256_setzero_si256());
            for k in 0..8 {
                low = _mm256_xor_si256(low, _mm256_shuffle_epi8(rows[k], offset));
                high = _mm256_xor_si256(high, _mm256_shuffle_epi8(rows[k + 8], offset));
                // This never saturates, but a plain subtraction is rewritten to use seven constants.
                offset = _mm256_subs_epi8(offset, _mm256_set1_epi8(16));
            }
            let (found, place) = (_mm256_blendv_epi8(low, high, wanted), &mut out[at..][..WIDTH]);
            // SAFETY: `place` is as long as a register.
            unsafe { _mm256_storeu_si256(place.as_mut_ptr().cast(), found) };
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod vbmi {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use wide::bytemuck::pod_read_unaligned;

    use crate::routine::grid::windows;

    pub const WIDTH: usize = 64;

    /// Looks up at least [`WIDTH`] bytes. One permutation reads half of the table, and the top bit chooses.
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    pub fn bytes(table: &[u8; 256], index: &[u8], out: &mut [MaybeUninit<u8>]) {
        let [a, b, c, d]: [__m512i; 4] = pod_read_unaligned(table);
        for at in windows(index.len(), WIDTH) {
            let wanted = pod_read_unaligned(&index[at..][..WIDTH]);
            let (low, high) =
                (_mm512_permutex2var_epi8(a, wanted, b), _mm512_permutex2var_epi8(c, wanted, d));
            let found = _mm512_mask_blend_epi8(_mm512_movepi8_mask(wanted), low, high);
            // SAFETY: the place is as long as a register.
            unsafe { _mm512_storeu_si512(out[at..][..WIDTH].as_mut_ptr().cast(), found) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routine::testing::Random;

    #[test]
    fn every_index_is_found_at_every_length() {
        let mut random = Random::new(1);
        for tier in Tier::all() {
            for len in (0..=130).chain([256, 1000]) {
                let table = std::array::from_fn(|_| random.bits() as u8);
                // An odd step visits all 256 indices.
                let (start, step) = (random.below(256), random.below(256) | 1);
                let index: Vec<u8> = (0..len).map(|at| (start + at * step) as u8).collect();
                let mut out = vec![MaybeUninit::new(0xa5); len + 2];
                bytes(tier, &table, &index, &mut out[1..=len]);

                // SAFETY: every byte was initialised when `out` was made.
                let got: Vec<u8> = out.iter().map(|byte| unsafe { byte.assume_init() }).collect();
                let found = index.iter().map(|&index| table[usize::from(index)]);
                let want: Vec<u8> = [0xa5].into_iter().chain(found).chain([0xa5]).collect();
                assert_eq!(got, want, "{tier:?}, len {len}");
            }
        }
    }

    #[test]
    #[should_panic(expected = "one byte for each index")]
    fn unequal_lengths_are_refused() {
        bytes(Tier::current(), &[0; 256], &[0; 3], &mut [const { MaybeUninit::uninit() }; 2]);
    }
}
