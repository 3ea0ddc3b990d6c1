//! Running sums and products along one axis of a dense array, in place.
//!
//! Each sum is held in twice the precision of its elements, so it does not drift, and it never falls unless an element
//! is negative. One sum is never split across lanes. The speed comes from advancing several at once: neighbouring
//! columns, or else neighbouring rows.

use std::slice;

use arrayvec::ArrayVec;

use crate::element::{DType, Multiply};
use crate::routine::instance;
use crate::simd::Tier;

/// Separate sums that advance together when the scanned axis is the last. This hides the adder's latency.
const INTERLEAVED: usize = 4;
/// The most columns whose sums are held at a time.
const COLUMNS: usize = 1024;

/// An element. Its sum is held in two parts, of which only `f64` needs the second.
trait Summand: Copy {
    type Part: Copy;
    /// The parts of an empty sum. Floats start from -0, which leaves a leading -0 as it is.
    const NOTHING: [Self::Part; 2];

    /// Adds itself to a sum, and gives that.
    fn added(self, sum: &mut Self::Part, excess: &mut Self::Part) -> Self;
}

impl Summand for u64 {
    type Part = u64;
    const NOTHING: [u64; 2] = [0; 2];

    #[inline(always)]
    fn added(self, sum: &mut u64, _: &mut u64) -> u64 {
        *sum = sum.wrapping_add(self);
        *sum
    }
}

impl Summand for f32 {
    type Part = f64;
    const NOTHING: [f64; 2] = f64::NOTHING;

    #[inline(always)]
    fn added(self, sum: &mut f64, _: &mut f64) -> f32 {
        *sum += f64::from(self);
        *sum as f32
    }
}

impl Summand for f64 {
    type Part = f64;
    const NOTHING: [f64; 2] = [-0.0, 0.0];

    /// Knuth's two-sum gives what each addition rounds away. Beside an infinity that is NaN, and is left out.
    #[inline(always)]
    fn added(self, sum: &mut f64, excess: &mut f64) -> f64 {
        let next = *sum + self;
        let taken = next - *sum;
        (*excess, *sum) = (*excess - ((*sum - (next - taken)) + (self - taken)), next);
        if excess.is_nan() { next } else { next - *excess }
    }
}

/// An element whose "sum" is its product, in its own precision.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct RunningFactor<T>(T);

macro_rules! factors {
    ($($t:ty)*) => {$(
        impl Summand for RunningFactor<$t> {
            type Part = $t;
            const NOTHING: [$t; 2] = [1 as $t; 2];

            #[inline(always)]
            fn added(self, product: &mut $t, _: &mut $t) -> Self {
                *product = product.times(self.0);
                Self(*product)
            }
        }
    )*};
}
factors!(u64 f32 f64);

/// Replaces each element of a dense `[outer, len, inner]` array by the total up to it along the middle axis. Integers
/// wrap, and any extent may be 0. The pointer is to that many aligned, initialised elements, which nothing else is using.
pub type Scan = unsafe fn(Tier, [usize; 3], *mut u8);

instance! {
    /// The running sum and the running product of a type, or of its parts. Wrapping ones have the same bits whether
    /// signed or not.
    Scanning: [Scan; 2] = |dtype| match dtype.part() {
        DType::F32 => Some([scan::<f32>, scan::<RunningFactor<f32>>]),
        DType::F64 => Some([scan::<f64>, scan::<RunningFactor<f64>>]),
        DType::U64 | DType::I64 => Some([scan::<u64>, scan::<RunningFactor<u64>>]),
        _ => None,
    }
}

/// # Safety
/// As for a [`Scan`], with elements like `T`.
unsafe fn scan<T: Summand>(tier: Tier, [outer, len, inner]: [usize; 3], data: *mut u8) {
    if outer * inner == 0 || len <= 1 {
        return;
    }
    // SAFETY: the caller's promise.
    let data: &mut [T] = unsafe { slice::from_raw_parts_mut(data.cast(), outer * len * inner) };
    match inner {
        1 => scan_last_axis(data, len),
        2 => scan_narrow::<T, 2>(data, len),
        3 => scan_narrow::<T, 3>(data, len),
        4 => scan_narrow::<T, 4>(data, len),
        _ => tier.run_on(
            data,
            #[inline(always)]
            |_, data| scan_wide(data, len, inner),
        ),
    }
}

fn scan_last_axis<T: Summand>(data: &mut [T], len: usize) {
    let mut groups = data.chunks_exact_mut(len.saturating_mul(INTERLEAVED));
    for group in &mut groups {
        let (first, rest) = group.split_at_mut(len);
        let (second, rest) = rest.split_at_mut(len);
        let (third, rest) = rest.split_at_mut(len);
        let mut rows: [_; INTERLEAVED] = [first, second, third, &mut rest[..len]];
        let mut sums = [T::NOTHING; INTERLEAVED];
        for at in 0..len {
            for (row, [sum, excess]) in rows.iter_mut().zip(&mut sums) {
                row[at] = row[at].added(sum, excess);
            }
        }
    }
    scan_narrow::<T, 1>(groups.into_remainder(), len);
}

/// Keeps the sums of short rows in registers.
fn scan_narrow<T: Summand, const INNER: usize>(data: &mut [T], len: usize) {
    for rows in data.as_chunks_mut::<INNER>().0.chunks_exact_mut(len) {
        let [mut sums, mut excesses] = T::NOTHING.map(|part| [part; INNER]);
        rows.iter_mut().for_each(|row| add_row(row, &mut sums, &mut excesses));
    }
}

#[inline(always)]
fn scan_wide<T: Summand>(data: &mut [T], len: usize, inner: usize) {
    let (mut sums, mut excesses) = (ArrayVec::<_, COLUMNS>::new(), ArrayVec::<_, COLUMNS>::new());
    for plane in data.chunks_exact_mut(len * inner) {
        for first in (0..inner).step_by(COLUMNS) {
            let columns = first..inner.min(first + COLUMNS);
            for (parts, nothing) in [&mut sums, &mut excesses].into_iter().zip(T::NOTHING) {
                parts.clear();
                parts.extend(columns.clone().map(|_| nothing));
            }
            for row in plane.chunks_exact_mut(inner) {
                add_row(&mut row[columns.clone()], &mut sums, &mut excesses);
            }
        }
    }
}

#[inline(always)]
fn add_row<T: Summand>(row: &mut [T], sums: &mut [T::Part], excesses: &mut [T::Part]) {
    for ((element, sum), excess) in row.iter_mut().zip(sums).zip(excesses) {
        *element = element.added(sum, excess);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::routine::testing::Random;

    /// Each element is `make` of an integer. A total must be `make` of their exact sum.
    fn check<T: Copy>(dtype: DType, shift: u32, make: fn(i128) -> T, bits: fn(T) -> u64) {
        let mut random = Random::new(1);
        for inner in (0..=21).chain([64, 77, COLUMNS + 3]) {
            for [outer, len] in [[0, 3], [3, 0], [2, 1], [1, 2], [1, 67], [4, 3], [11, 13]] {
                let mut sums: Vec<_> =
                    (0..outer * len * inner).map(|_| i128::from(random.bits() as i64 >> shift)).collect();
                let input: Vec<T> = sums.iter().map(|&element| make(element)).collect();
                for at in (0..sums.len()).filter(|at| at / inner % len > 0) {
                    sums[at] += sums[at - inner];
                }
                for tier in Tier::all() {
                    let mut got = input.clone();
                    // SAFETY: `got` holds exactly this shape of `dtype`.
                    unsafe {
                        Scanning::of_dtype(dtype).on(dtype)[0](
                            tier,
                            [outer, len, inner],
                            got.as_mut_ptr().cast(),
                        )
                    };
                    let wrong = got.iter().zip(&sums).position(|(&got, &sum)| bits(got) != bits(make(sum)));
                    assert_eq!(wrong, None, "{tier:?}, {dtype:?}, {:?}", [outer, len, inner]);
                }
            }
        }
    }

    #[test]
    fn floats_are_the_exact_sums_rounded_once() {
        check(DType::F32, 63 - f32::MANTISSA_DIGITS, |sum| sum as f32, |x| x.to_bits().into());
        check(DType::F64, 63 - f64::MANTISSA_DIGITS, |sum| sum as f64, f64::to_bits);
    }

    #[test]
    fn negative_zeros_stay_negative() {
        check(DType::F32, 0, |_| -0.0_f32, |x| x.to_bits().into());
        check(DType::F64, 0, |_| -0.0, f64::to_bits);
    }

    #[test]
    fn integers_wrap() {
        check(DType::U64, 0, |sum| sum as u64, |x| x);
        check(DType::I64, 0, |sum| sum as i64, |x| x as u64);
    }
}
