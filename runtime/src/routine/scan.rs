//! Running sums along one axis of a dense array, in place.
//!
//! Floats are added strictly in order, as NumPy adds them, so one sum can never be split across lanes. The
//! speed comes from advancing several sums at once: neighbouring columns, or else neighbouring rows.

use std::num::Wrapping;
use std::ops::Add;
use std::slice;

use crate::element::DType;
use crate::simd::Tier;

/// Separate sums that advance together when the scanned axis is the last. This hides the adder's latency.
const INTERLEAVED: usize = 4;

/// Replaces each element of a dense `[outer, len, inner]` array by the sum up to it along the middle axis.
///
/// Integers wrap. Any extent may be 0.
///
/// # Safety
///
/// `data` points to that many aligned, initialised elements of `dtype`, which nothing else is using.
///
/// # Panics
///
/// If `dtype` is not `F32`, `F64`, `U64` or `I64`.
pub unsafe fn cumsum(tier: Tier, dtype: DType, [outer, len, inner]: [usize; 3], data: *mut u8) {
    if outer == 0 || len < 2 || inner == 0 {
        return;
    }
    let count = outer * len * inner;
    // SAFETY: the caller lends `count` elements of the type that is matched. Wrapping sums have the same
    // bits whether signed or not.
    unsafe {
        match dtype {
            DType::F32 => scan::<f32>(tier, slice::from_raw_parts_mut(data.cast(), count), len, inner),
            DType::F64 => scan::<f64>(tier, slice::from_raw_parts_mut(data.cast(), count), len, inner),
            DType::U64 | DType::I64 => {
                scan::<Wrapping<u64>>(tier, slice::from_raw_parts_mut(data.cast(), count), len, inner);
            }
            _ => unreachable!("no running sum of {dtype:?}"),
        }
    }
}

fn scan<T: Copy + Add<Output = T>>(tier: Tier, data: &mut [T], len: usize, inner: usize) {
    match inner {
        1 => scan_last_axis(data, len),
        2 => scan_narrow::<T, 2>(data, len),
        3 => scan_narrow::<T, 3>(data, len),
        4 => scan_narrow::<T, 4>(data, len),
        5 => scan_narrow::<T, 5>(data, len),
        6 => scan_narrow::<T, 6>(data, len),
        7 => scan_narrow::<T, 7>(data, len),
        8 => scan_narrow::<T, 8>(data, len),
        _ => tier.run_on(
            data,
            #[inline(always)]
            |_, data| scan_wide(data, len, inner),
        ),
    }
}

fn scan_last_axis<T: Copy + Add<Output = T>>(data: &mut [T], len: usize) {
    let mut groups = data.chunks_exact_mut(len.saturating_mul(INTERLEAVED));
    for group in &mut groups {
        let (first, rest) = group.split_at_mut(len);
        let (second, rest) = rest.split_at_mut(len);
        let (third, rest) = rest.split_at_mut(len);
        let rows: [_; INTERLEAVED] = [first, second, third, &mut rest[..len]];
        let mut sums: [T; INTERLEAVED] = std::array::from_fn(|r| rows[r][0]);
        #[allow(clippy::needless_range_loop, reason = "`i` indexes each row, not `rows`")]
        for i in 1..len {
            sums = std::array::from_fn(|r| sums[r] + rows[r][i]);
            for r in 0..INTERLEAVED {
                rows[r][i] = sums[r];
            }
        }
    }
    scan_narrow::<T, 1>(groups.into_remainder(), len);
}

/// Keeps the sums of short rows in registers, rather than waiting to read back the row just stored.
fn scan_narrow<T: Copy + Add<Output = T>, const INNER: usize>(data: &mut [T], len: usize) {
    for rows in data.as_chunks_mut::<INNER>().0.chunks_exact_mut(len) {
        // Starting from zero instead would turn a leading -0 into +0.
        let mut sums = rows[0];
        for row in &mut rows[1..] {
            sums = std::array::from_fn(|j| sums[j] + row[j]);
            *row = sums;
        }
    }
}

#[inline(always)]
fn scan_wide<T: Copy + Add<Output = T>>(data: &mut [T], len: usize, inner: usize) {
    for plane in data.chunks_exact_mut(len * inner) {
        let (mut above, mut rest) = plane.split_at_mut(inner);
        while let Some((row, below)) = rest.split_at_mut_checked(inner) {
            add_row(row, above);
            (above, rest) = (row, below);
        }
    }
}

/// The compiler's own loop leaves up to 31 elements mostly scalar, so those go in pieces of fixed sizes.
#[inline(always)]
fn add_row<T: Copy + Add<Output = T>>(row: &mut [T], above: &[T]) {
    let (len, bulk) = (row.len(), row.len() / 32 * 32);
    add_pieces::<T, 1>(&mut row[..bulk], &above[..bulk]);
    let (row, above) = add_pieces::<T, 8>(&mut row[bulk..], &above[bulk..len]);
    let (row, above) = add_pieces::<T, 4>(row, above);
    add_pieces::<T, 1>(row, above);
}

/// Adds whole pieces of `above` to `row`, and returns what is left of each.
#[inline(always)]
fn add_pieces<'a, T: Copy + Add<Output = T>, const PIECE: usize>(
    row: &'a mut [T],
    above: &'a [T],
) -> (&'a mut [T], &'a [T]) {
    let (pieces, row) = row.as_chunks_mut::<PIECE>();
    let (addends, above) = above.as_chunks::<PIECE>();
    for (piece, addend) in pieces.iter_mut().zip(addends) {
        let mut sums = *addend;
        for j in 0..PIECE {
            sums[j] = sums[j] + piece[j];
        }
        *piece = sums;
    }
    (row, above)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routine::testing::Random;

    fn check<T: Copy + Add<Output = T>>(dtype: DType, make: fn(u64) -> T, bits: fn(T) -> u64) {
        let mut random = Random::new(1);
        for inner in (0..=21).chain([64, 77]) {
            for [outer, len] in [[0, 3], [3, 0], [2, 1], [1, 2], [1, 67], [4, 3], [11, 13]] {
                let input: Vec<T> = (0..outer * len * inner).map(|_| make(random.bits())).collect();
                let mut want = input.clone();
                for at in (0..want.len()).filter(|at| at / inner % len > 0) {
                    want[at] = want[at - inner] + want[at];
                }
                for tier in Tier::all() {
                    let mut got = input.clone();
                    // SAFETY: `got` holds exactly this shape of `dtype`.
                    unsafe { cumsum(tier, dtype, [outer, len, inner], got.as_mut_ptr().cast()) };
                    let wrong = got.iter().zip(&want).position(|(&got, &want)| bits(got) != bits(want));
                    assert_eq!(wrong, None, "{tier:?}, {dtype:?}, {:?}", [outer, len, inner]);
                }
            }
        }
    }

    #[test]
    fn floats_have_the_bits_of_a_sum_in_order() {
        check(DType::F32, |bits| bits as i64 as f32 / 3e17, |x| x.to_bits().into());
        check(DType::F64, |bits| bits as i64 as f64 / 3e17, f64::to_bits);
    }

    #[test]
    fn negative_zeros_stay_negative() {
        check(DType::F64, |_| -0.0, f64::to_bits);
    }

    #[test]
    fn integers_wrap() {
        check(DType::U64, Wrapping, |x| x.0);
        check(DType::I64, |bits| Wrapping(bits as i64), |x| x.0 as u64);
    }
}
