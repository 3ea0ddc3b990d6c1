//! Work on a table whose elements are in order, with any NaNs last: searches in it, and interpolation.

use std::hint::select_unpredictable;

use super::grid::pieces;
use super::{Kernel, Track};
use crate::element::{Ordered, Primitive};

/// This many searches advance together, so that their loads overlap.
const TOGETHER: usize = 8;

/// Moves the first of each run of equal elements to the front, and gives their number. NaNs are one run.
pub fn drop_repeats<T: Ordered>(sorted: &mut [T]) -> usize {
    const RUN: usize = 16;
    let Some(&(mut last)) = sorted.first() else { return 0 };
    let (mut kept, is_new) = (1, |last: T, element: T| (element != last) & !last.is_unordered());
    for run in pieces(sorted.len() - 1, RUN) {
        // A run without a repeat is found, and moved, in vectors. No earlier move has reached past its first element.
        if let Some(&own) = sorted[run.start..].first_chunk::<{ RUN + 1 }>()
            && (1..RUN).fold(is_new(last, own[1]), |all, at| all & is_new(own[at], own[at + 1]))
        {
            sorted[kept..kept + RUN].copy_from_slice(&own[1..]);
            (kept, last) = (kept + RUN, own[RUN]);
            continue;
        }
        for at in run {
            let element = sorted[at + 1];
            sorted[kept] = element;
            (kept, last) = (kept + usize::from(is_new(last, element)), element);
        }
    }
    kept
}

/// For each of `wanted`, the number of entries that are below it, or `OR_EQUAL`. NaN has none.
#[inline(always)]
fn ranks<T: Ordered, const OR_EQUAL: bool, const COUNT: usize>(
    table: &[T],
    wanted: [T; COUNT],
) -> [usize; COUNT] {
    let (mut ranks, mut left) = ([0; COUNT], table.len());
    while left > 0 {
        let step = left.div_ceil(2);
        for (rank, &wanted) in ranks.iter_mut().zip(&wanted) {
            // SAFETY: a rank and what is left never add up to more than the length, whatever the entries are.
            let entry = *unsafe { table.get_unchecked(*rank + step - 1) };
            let is_passed = if OR_EQUAL { entry <= wanted } else { entry < wanted };
            *rank = select_unpredictable(is_passed, *rank + step, *rank);
        }
        left -= step;
    }
    ranks
}

/// Writes what `answer` makes of each element of the one input and of its [rank](ranks).
///
/// # Safety
/// As for [`Kernel::run`], with an input of `T` and an output of `Out`.
#[inline(always)]
unsafe fn each_rank<T: Ordered, Out, const OR_EQUAL: bool>(
    table: &[T],
    (tracks, rows, cols): (&[Track], usize, usize),
    answer: impl Fn(T, usize) -> Out,
) {
    let (out, input) = (tracks[0], tracks[1]);
    for row in 0..rows {
        // SAFETY: the caller's promise, and each column is within the block.
        let (read, write) = unsafe {
            (|col| *input.at::<T>(row, col), |col, x, rank| out.at::<Out>(row, col).write(answer(x, rank)))
        };
        for first in (0..cols / TOGETHER).map(|group| group * TOGETHER) {
            let wanted: [T; TOGETHER] = std::array::from_fn(|k| read(first + k));
            let ranks = ranks::<T, OR_EQUAL, TOGETHER>(table, wanted);
            (0..TOGETHER).for_each(|k| write(first + k, wanted[k], ranks[k]));
        }
        for col in cols - cols % TOGETHER..cols {
            write(col, read(col), ranks::<T, OR_EQUAL, 1>(table, [read(col)])[0]);
        }
    }
}

/// Whether the top bit of a 64-bit integer is set.
#[inline(always)]
fn is_high<T: Ordered>(x: T) -> bool {
    (const { size_of::<T>() == 8 && !T::DTYPE.is_float() }) && x.cast_to::<i64>() < 0
}

/// Gives the `usize` position at which each element would be inserted.
pub struct Insertion<'a, T> {
    pub table: &'a [T],
    /// Whether that is after any equal entries.
    pub is_right: bool,
    /// The answer for an integer whose top bit is set, if it has another signedness than the table.
    pub outside: Option<usize>,
}

impl<T: Ordered> Kernel for Insertion<'_, T> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let &Self { table, is_right, outside } = self;
        let answer = |x: T, rank| match outside {
            Some(end) if is_high(x) => end,
            _ if x.is_unordered() => table.partition_point(|entry| is_right || !entry.is_unordered()),
            _ => rank,
        };
        // SAFETY: the caller's promise.
        unsafe {
            if is_right {
                each_rank::<T, usize, true>(table, (tracks, rows, cols), answer);
            } else {
                each_rank::<T, usize, false>(table, (tracks, rows, cols), answer);
            }
        }
        false
    }
}

/// Tells whether each element is in the table.
pub struct Membership<'a, T> {
    pub table: &'a [T],
    /// Whether the elements have another signedness than the table, so that none with its top bit set is a member.
    pub is_mixed: bool,
}

impl<T: Ordered> Kernel for Membership<'_, T> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let &Self { table, is_mixed } = self;
        let answer = |x: T, rank: usize| (table.get(rank) == Some(&x)) & !(is_mixed & is_high(x));
        // SAFETY: the caller's promise.
        unsafe { each_rank::<T, bool, false>(table, (tracks, rows, cols), answer) };
        false
    }
}

/// The same for integers that lie close together, as a flag for each from the least on. The last flag is false.
pub struct Flags<'a, T> {
    pub flags: &'a [bool],
    pub least: T,
}

impl<T: Ordered> Flags<'_, T> {
    /// The position that the flag of `x` would have.
    #[inline(always)]
    pub fn position(least: T, x: T) -> u64 {
        x.cast_to::<u64>().wrapping_sub(least.cast_to())
    }
}

impl<T: Ordered> Kernel for Flags<'_, T> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, input, &Self { flags, least }) = (tracks[0], tracks[1], self);
        let last = flags.len() as u64 - 1;
        for row in 0..rows {
            for col in 0..cols {
                // SAFETY: the caller's promise.
                unsafe {
                    *out.at(row, col) = flags[Self::position(least, *input.at(row, col)).min(last) as usize]
                };
            }
        }
        false
    }
}

/// The broken line through some points, which is level beyond its ends. There is at least one.
pub struct Polyline<'a, T> {
    pub xs: &'a [T],
    pub ys: &'a [T],
}

impl<T: Ordered> Polyline<'_, T> {
    /// Its height at `x`, which has passed that many points.
    #[inline(always)]
    fn height(&self, x: T, passed: usize) -> T {
        let (left, right) = (passed.saturating_sub(1), passed.min(self.xs.len() - 1));
        let [x0, x1, y0, y1, at] =
            [self.xs[left], self.xs[right], self.ys[left], self.ys[right], x].map(T::cast_to::<f64>);
        let slope = (y1 - y0) / (x1 - x0);
        let y = select_unpredictable((left == right) | (at == x0), y0, slope * (at - x0) + y0);
        // Beside an infinite point, one end may give NaN where the other does not.
        let from_right = || (slope * (at - x1) + y1).or_for_nan(if y0 == y1 { y0 } else { f64::NAN });
        if x.is_unordered() {
            x
        } else {
            T::of_f64(if y.is_nan() && left < right { from_right() } else { y })
        }
    }
}

impl<T: Ordered> Kernel for Polyline<'_, T> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { each_rank::<T, T, true>(self.xs, (tracks, rows, cols), |x, passed| self.height(x, passed)) };
        false
    }
}

#[cfg(test)]
mod tests {
    use crate::routine::testing::Random;

    #[test]
    fn repeats_are_dropped_however_rare_they_are() {
        let mut random = Random::new(1);
        for (len, rarity) in (0..150).flat_map(|len| [(len, 2), (len, 30), (len, 1000)]) {
            let mut sorted = Vec::from_iter((0..len).scan(0.0_f32, |value, _| {
                *value += f32::from(random.below(rarity) > 0);
                Some(*value)
            }));
            let (mut wanted, nans) = (sorted.clone(), random.below(3) * 10);
            wanted.dedup();
            sorted.resize(len + nans, f32::NAN);
            let kept = super::drop_repeats(&mut sorted);
            assert_eq!((&sorted[..wanted.len()], kept), (&wanted[..], wanted.len() + nans.min(1)));
            assert!(sorted[wanted.len()..kept].iter().all(|last| last.is_nan()));
        }
    }
}
