//! The position of the least or the greatest element: a reduction whose total is a value and where it was found.

use std::cell::Cell;
use std::hint::select_unpredictable as select;
use std::marker::PhantomData;

use super::grid::Matrix;
use super::{Accumulator, Kernel, Scale, Track};
use crate::element::Primitive;
use crate::simd::Tier;

/// From this length, a contiguous row is faster with two vector passes than with one scalar pass.
const LONG_ROW: usize = 32;
/// This many short rows are searched side by side, since each step in a row waits for the one before.
const GROUP: usize = 4;

#[derive(Clone, Copy)]
#[repr(C)]
struct Found<T> {
    position: i64,
    value: T,
}

/// The kernel of `argmax` if `GREATEST`, and else of `argmin`. A NaN wins, and so does the first of equals.
///
/// Its inputs are the values and their positions, with any steps. The second track holds no memory: the address of
/// each byte in it is the position. The results are `i64`.
pub struct Search<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive, const GREATEST: bool> Search<T, GREATEST> {
    pub const KERNEL: &'static Self = &Self(PhantomData);
    pub const ACCUMULATOR: &'static Accumulator = &Accumulator {
        size: size_of::<Found<T>>(),
        rounds: false,
        start: Self::start,
        join: Self::join,
        finish: Self::finish,
    };

    /// Whether `new` replaces `old`, which comes first.
    #[inline(always)]
    fn beats(new: T, old: T) -> bool {
        let yields = if GREATEST { new <= old } else { new >= old };
        !yields & !old.is_unordered()
    }

    #[inline(always)]
    fn better(a: Found<T>, b: Found<T>) -> Found<T> {
        let (first, second) = if a.position < b.position { (a, b) } else { (b, a) };
        let wins = Self::beats(second.value, first.value);
        Found {
            position: select(wins, second.position, first.position),
            value: select(wins, second.value, first.value),
        }
    }

    unsafe fn start(totals: *mut u8, len: usize) {
        let nothing = Found { position: i64::MAX, value: T::extreme(!GREATEST) };
        // SAFETY: an accumulator is given `len` totals.
        (0..len).for_each(|at| unsafe { totals.cast::<Found<T>>().add(at).write(nothing) });
    }

    unsafe fn join(totals: *mut u8, others: *const u8, len: usize) {
        let (totals, others) = (totals.cast::<Found<T>>(), others.cast::<Found<T>>());
        // SAFETY: an accumulator is given `len` totals at each pointer.
        (0..len).for_each(|at| unsafe { *totals.add(at) = Self::better(*totals.add(at), *others.add(at)) });
    }

    unsafe fn finish(totals: *mut u8, len: usize, _: Scale) {
        // SAFETY: an accumulator is given `len` totals, and each result lands at or before its own.
        (0..len).for_each(|at| unsafe {
            *totals.cast::<i64>().add(at) = (*totals.cast::<Found<T>>().add(at)).position
        });
    }

    /// The column and the value of the extreme in each of `ROWS` rows from `row` on.
    #[inline(always)]
    fn in_rows<const ROWS: usize>(values: &Matrix<'_, T>, row: usize) -> [(usize, T); ROWS] {
        let values = values.part(row..row + ROWS, 0..values.cols());
        let read = |k: usize, col: usize| values.row(k)[col];
        let mut best: [_; ROWS] = std::array::from_fn(|k| (0, read(k, 0)));
        for col in 1..values.cols() {
            for (k, (position, value)) in best.iter_mut().enumerate() {
                let wins = Self::beats(read(k, col), *value);
                (*position, *value) = (select(wins, col, *position), select(wins, read(k, col), *value));
            }
        }
        best
    }

    /// Finds the extreme of a long row, and then the first part that holds it.
    #[inline(always)]
    fn in_long_row(row: &[T]) -> (usize, T) {
        let pick = |old: T, new: T| if GREATEST { old.greater(new) } else { old.lesser(new) };
        let (parts, mut lanes) =
            (row.as_chunks::<LONG_ROW>().0, *row.last_chunk::<LONG_ROW>().expect("a long row"));
        for part in parts {
            for lane in 0..LONG_ROW {
                lanes[lane] = pick(lanes[lane], part[lane]);
            }
        }
        for half in [16, 8, 4, 2, 1] {
            for lane in 0..half {
                lanes[lane] = pick(lanes[lane], lanes[lane + half]);
            }
        }
        let is_found = |x: &T| (*x == lanes[0]) | x.is_unordered();
        let skipped = LONG_ROW
            * parts.iter().take_while(|part| !part.iter().fold(false, |any, x| any | is_found(x))).count();
        (skipped + row[skipped..].iter().take_while(|x| !is_found(x)).count(), lanes[0])
    }
}

impl<T: Primitive, const GREATEST: bool> Kernel for Search<T, GREATEST> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise. Each element of the block has a total, which is initialised.
        let (totals, values) = unsafe {
            (
                Matrix::<Cell<Found<T>>>::new(tracks[0].grid(), rows, cols),
                Matrix::<T>::new(tracks[1].grid(), rows, cols),
            )
        };
        let positions = tracks[2];
        let offer = |row: usize, (col, value): (usize, T)| {
            let found = Found { position: positions.at::<u8>(row, col).addr() as i64, value };
            totals.row(row)[col].update(|total| Self::better(total, found));
        };
        if totals.grid().col != 0 {
            (0..rows).for_each(|row| (0..cols).for_each(|col| offer(row, (col, values.row(row)[col]))));
        } else if values.grid().col == 1 && cols >= LONG_ROW {
            for row in 0..rows {
                let line = values.row(row).as_slice().expect("a contiguous row");
                let best = Tier::current().run(
                    #[inline(always)]
                    |_| Self::in_long_row(line),
                );
                offer(row, best);
            }
        } else {
            let grouped = rows - rows % GROUP;
            for row in (0..grouped).step_by(GROUP) {
                (row..).zip(Self::in_rows::<GROUP>(&values, row)).for_each(|(row, best)| offer(row, best));
            }
            (grouped..rows).for_each(|row| offer(row, Self::in_rows::<1>(&values, row)[0]));
        }
        false
    }
}
