//! Looks elements up in a table that fits four registers of 512 bits, such as a palette or the weights of classes.

use std::arch::x86_64::*;

use super::Direct;

/// The most bytes in such a table.
pub const TABLE_BYTES: usize = 4 * size_of::<__m512i>();

/// Writes the element of `SIZE` bytes, which are 4 or 8, for each of `len` indices. Gives the number that it has written: it
/// stops before a register that they do not fill, or in which one is no position as it stands.
///
/// # Safety
/// There are that many indices of 4 or 8 bytes. The table is all of their axis, is contiguous, and has at most
/// [`TABLE_BYTES`]. The output is contiguous, may be written, and overlaps neither.
#[target_feature(enable = "avx512f,avx512dq")]
pub unsafe fn look_up<const SIZE: usize>(
    table: *const u8,
    indices: Direct,
    len: usize,
    out: *mut u8,
) -> usize {
    let (lanes, Direct { first, width, size }) = (size_of::<__m512i>() / SIZE, indices);
    let (mut held, mut done) = ([_mm512_setzero_si512(); 4], 0);
    let (narrow, wide) = (_mm512_set1_epi32(size as i32), _mm512_set1_epi64(size as i64));
    // SAFETY: the caller's promise, and each turn ends within the indices and the output.
    unsafe {
        held.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(table, size * SIZE);
        let [a, b, c, d] = held;
        while done + lanes <= len {
            let load = |at: usize| _mm512_loadu_si512(first.add((done + at) * width).cast());
            let elements = if SIZE == 8 {
                let positions = match width {
                    4 => _mm512_cvtepi32_epi64(_mm256_loadu_si256(first.add(done * width).cast())),
                    _ => load(0),
                };
                if _mm512_cmpge_epu64_mask(positions, wide) != 0 {
                    break;
                }
                let is_late = _mm512_test_epi64_mask(positions, _mm512_set1_epi64(2 * lanes as i64));
                _mm512_mask_blend_epi64(
                    is_late,
                    _mm512_permutex2var_epi64(a, positions, b),
                    _mm512_permutex2var_epi64(c, positions, d),
                )
            } else {
                let positions = match width {
                    4 => load(0),
                    // What does not fit becomes the greatest number, which is no position.
                    _ => _mm512_inserti32x8::<1>(
                        _mm512_castsi256_si512(_mm512_cvtusepi64_epi32(load(0))),
                        _mm512_cvtusepi64_epi32(load(lanes / 2)),
                    ),
                };
                if _mm512_cmpge_epu32_mask(positions, narrow) != 0 {
                    break;
                }
                let is_late = _mm512_test_epi32_mask(positions, _mm512_set1_epi32(2 * lanes as i32));
                _mm512_mask_blend_epi32(
                    is_late,
                    _mm512_permutex2var_epi32(a, positions, b),
                    _mm512_permutex2var_epi32(c, positions, d),
                )
            };
            _mm512_storeu_si512(out.add(done * SIZE).cast(), elements);
            done += lanes;
        }
    }
    done
}
