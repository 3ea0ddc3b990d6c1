//! The position of the least or the greatest element: a reduction whose total is a value and where it was found.

use std::cell::Cell;
use std::hint::select_unpredictable as select;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::extreme::extreme;
use super::grid::{Grid, Line, Matrix, pieces, windows};
use super::pack::densely;
use super::{Accumulator, Kernel, Scale, Track};
use crate::element::Primitive;
use crate::simd::{Room, Tier};

/// From this length, a contiguous row is faster with two vector passes than with one scalar pass.
const LONG_ROW: usize = 32;
pub const SHORT_LINE: usize = LONG_ROW - 1;
/// From this length, it is also faster than among many side by side.
const LONE_ROW: usize = 4 * LONG_ROW;
/// The elements of such a row whose extreme is found at a time.
const PIECE: usize = 2048;
/// This many lines are searched side by side, in registers.
const LINES: usize = 16;
/// The lines, and the elements of each, that are packed at a time.
const BLOCK: [usize; 2] = [128, 16];

#[derive(Clone, Copy)]
#[repr(C)]
struct Found<T> {
    position: i64,
    value: T,
}

/// The kernel of `argmax` or of `argmin`. A NaN wins, and so does the first of equals.
///
/// Its inputs are the values and their positions, with any steps. The second track holds no memory: the address of
/// each byte in it is the position. The results are `i64`.
pub struct Search<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive, const GREATEST: bool> Search<T, GREATEST> {
    pub const KERNEL: &'static Self = &Self(PhantomData);
    pub const ACCUMULATOR: &'static Accumulator = &Accumulator {
        size: size_of::<Found<T>>(),
        rounds: false,
        answer: None,
        start: Self::start,
        join: Self::join,
        finish: Self::finish,
    };

    /// Whether `new` replaces `old`, which comes first.
    #[inline(always)]
    fn beats(new: T, old: T) -> bool {
        let yields =
            if GREATEST { new.in_order() <= old.in_order() } else { new.in_order() >= old.in_order() };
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

    unsafe fn finish(totals: *mut u8, len: usize, _: Scale) -> bool {
        // SAFETY: an accumulator is given `len` totals, and each result lands at or before its own.
        (0..len).for_each(|at| unsafe {
            *totals.cast::<i64>().add(at) = (*totals.cast::<Found<T>>().add(at)).position
        });
        false
    }

    /// The place and the value of the extreme in a line.
    #[inline(always)]
    fn in_line(line: Line<'_, T>) -> (usize, T) {
        // With a NaN noted apart, each step waits for only one instruction of the step before.
        let (mut place, mut best, mut has_nan) = (0, line[0], line[0].is_unordered());
        for at in 1..line.len() {
            let (new, old) = (line[at].in_order(), best.in_order());
            let wins = if GREATEST { new > old } else { new < old };
            (place, best) = (select(wins, at, place), if wins { line[at] } else { best });
            has_nan |= line[at].is_unordered();
        }
        if has_nan {
            place = (0..line.len()).take_while(|&at| !line[at].is_unordered()).count();
        }
        (place, line[place])
    }

    /// The same for each of a block's `lines`, which are at least [`LINES`] rows. A `u32` can count their elements.
    fn side_by_side(lines: &Matrix<'_, T>) -> ([u32; BLOCK[0]], [T; BLOCK[0]]) {
        let (mut places, mut best) = ([0; BLOCK[0]], [T::extreme(!GREATEST); BLOCK[0]]);
        let mut room = Room::<{ BLOCK[0] * BLOCK[1] * size_of::<u64>() }>::UNINIT;
        for terms in pieces(lines.cols(), BLOCK[1]) {
            let mut block = lines.part(0..lines.rows(), terms.clone()).transposed();
            if block.grid().col != 1 {
                block = densely(Tier::current(), &block, &mut room);
            }
            Tier::current().run_common(
                #[inline(always)]
                || {
                    for first in windows(block.cols(), LINES) {
                        let places: &mut [u32; LINES] = places[first..].first_chunk_mut().expect("a window");
                        let best: &mut [T; LINES] = best[first..].first_chunk_mut().expect("a window");
                        let (mut place, mut own, part) =
                            (*places, *best, block.part(0..block.rows(), first..first + LINES));
                        for (row, term) in terms.clone().enumerate() {
                            let values = part.row(row).as_slice().expect("a contiguous row");
                            for k in 0..LINES {
                                let wins = Self::beats(values[k], own[k]);
                                (place[k], own[k]) =
                                    (select(wins, term as u32, place[k]), select(wins, values[k], own[k]));
                            }
                        }
                        (*places, *best) = (place, own);
                    }
                },
            );
        }
        (places, best)
    }

    /// Offers the place and the value for each of any number of such lines. Some are offered twice.
    #[inline(always)]
    fn each_side_by_side(values: &Matrix<'_, T>, offer: impl Fn(usize, (usize, T))) {
        for lines in pieces(values.rows(), BLOCK[0]) {
            let lines = lines.start.min(lines.end - LINES)..lines.end;
            let (places, best) = &Self::side_by_side(&values.part(lines.clone(), 0..values.cols()));
            lines.zip(places).zip(best).for_each(|((row, &col), &value)| offer(row, (col as usize, value)));
        }
    }

    /// The same for fewer than [`LINES`], whose elements alternate without a gap. Each is dealt out among several lines.
    #[inline(always)]
    fn each_interleaved(values: &Matrix<'_, T>, offer: impl Fn(usize, (usize, T))) {
        let (rows, cols) = (values.rows(), values.cols());
        let hands = 3 * LINES / rows;
        assert!((values.grid().row, values.grid().col) == (1, rows as isize));
        // SAFETY: these are the first elements of the same dense block.
        let dealt = unsafe {
            Matrix::new(Grid { col: (rows * hands) as isize, ..values.grid() }, rows * hands, cols / hands)
        };
        Self::each_side_by_side(&dealt, |line, (col, value)| {
            offer(line % rows, (col * hands + line / rows, value))
        });
        for col in cols - cols % hands..cols {
            (0..rows).for_each(|row| offer(row, (col, values.row(row)[col])));
        }
    }

    /// Finds the first piece of a long row that holds its extreme, and then the place in that.
    #[inline(always)]
    fn in_long_row(whole: &[T]) -> (usize, T) {
        let (mut first, mut best) = (0, T::extreme(!GREATEST));
        for piece in pieces(whole.len(), PIECE) {
            let (start, own) = (piece.start, extreme::<T, GREATEST>(&whole[piece]));
            if Self::beats(own, best) {
                (first, best) = (start, own);
            }
        }
        let row = &whole[first..];
        let parts = row.as_chunks::<LONG_ROW>().0;
        let is_found = |x: &T| (*x == best) | x.is_unordered();
        // An iterator's adapter might not be inlined, and would then stay on the baseline.
        let mut skipped = 0;
        for part in parts {
            if part.iter().fold(false, |any, x| any | is_found(x)) {
                break;
            }
            skipped += LONG_ROW;
        }
        (first + skipped + row[skipped..].iter().take_while(|x| !is_found(x)).count(), best)
    }
}

/// The same where each row of a block is a whole line of at most [`SHORT_LINE`] elements. It reads only the values, and
/// writes the position in each.
pub struct ShortSearch<T, const GREATEST: bool>(PhantomData<T>);

impl<T: Primitive, const GREATEST: bool> ShortSearch<T, GREATEST> {
    pub const KERNEL: &'static Self = &Self(PhantomData);

    /// For contiguous lines of `LEN` elements, which LLVM takes side by side.
    #[inline(always)]
    fn in_lines<const LEN: usize>(values: &[T], out: &mut [MaybeUninit<i64>]) {
        // Positions of 8 bytes would halve the lines in a register.
        let mut places = [0_u32; 64];
        for (lines, out) in values.as_chunks::<LEN>().0.chunks(64).zip(out.chunks_mut(64)) {
            for (line, place) in lines.iter().zip(&mut places) {
                let (mut own, mut best) = (0, line[0]);
                for (at, &value) in (1..).zip(&line[1..]) {
                    let wins = Search::<T, GREATEST>::beats(value, best);
                    (own, best) = (select(wins, at, own), select(wins, value, best));
                }
                *place = own;
            }
            for (out, &place) in out.iter_mut().zip(&places) {
                out.write(place.into());
            }
        }
    }
}

impl<T: Primitive, const GREATEST: bool> Kernel for ShortSearch<T, GREATEST> {
    #[cfg_attr(debug_assertions, inline(never))]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, from) = (tracks[0], tracks[1]);
        // SAFETY: the caller's promise. Where the steps say so, the lines and the positions are contiguous.
        unsafe {
            let values = Matrix::<T>::new(from.grid(), rows, cols);
            let put = |row: usize, place: usize| out.at::<i64>(row, 0).write(place as i64);
            if rows >= LINES
                && (2..=4).contains(&cols)
                && (out.row, from.row, from.col) == (1, cols as isize, 1)
            {
                let (values, out) =
                    (from_raw_parts(from.ptr.cast(), rows * cols), from_raw_parts_mut(out.ptr.cast(), rows));
                Tier::current().run_common(
                    #[inline(always)]
                    || match cols {
                        2 => Self::in_lines::<2>(values, out),
                        3 => Self::in_lines::<3>(values, out),
                        _ => Self::in_lines::<4>(values, out),
                    },
                );
            } else if rows >= LINES {
                Search::<T, GREATEST>::each_side_by_side(&values, |row, (place, _)| put(row, place));
            } else {
                (0..rows).for_each(|row| put(row, Search::<T, GREATEST>::in_line(values.row(row)).0));
            }
        }
        false
    }
}

impl<T: Primitive, const GREATEST: bool> Kernel for Search<T, GREATEST> {
    #[cfg_attr(debug_assertions, inline(never))]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise. Each element of the block has a total, which is initialised.
        let (totals, values) = unsafe {
            (
                Matrix::<Cell<Found<T>>>::new(tracks[0].grid(), rows, cols),
                Matrix::<T>::new(tracks[1].grid(), rows, cols),
            )
        };
        // Each row is made one line, all of whose elements have the same total.
        let (mut totals, mut values, mut positions) = (totals, values, tracks[2].grid());
        if totals.grid().col != 0 {
            (totals, values, positions) = (totals.transposed(), values.transposed(), positions.transposed());
        }
        let (rows, cols) = (values.rows(), values.cols());
        let offer = |row: usize, (col, value): (usize, T)| {
            let found = Found { position: positions.at::<u8>(row, col).addr() as i64, value };
            totals.row(row)[col]
                .update(|total| if total.position == i64::MAX { found } else { Self::better(total, found) });
        };
        if totals.grid().col != 0 {
            (0..cols).for_each(|col| (0..rows).for_each(|row| offer(row, (col, values.row(row)[col]))));
        } else if values.grid().col == 1 && cols >= if rows < LINES { LONG_ROW } else { LONE_ROW } {
            for row in 0..rows {
                let line = values.row(row).as_slice().expect("a contiguous row");
                let best = Tier::current().run_common(
                    #[inline(always)]
                    || Self::in_long_row(line),
                );
                offer(row, best);
            }
        } else if rows >= LINES && u32::try_from(cols).is_ok() {
            Self::each_side_by_side(&values, offer);
        } else if (values.grid().row, values.grid().col) == (1, rows as isize)
            && (LONE_ROW..=u32::MAX as usize).contains(&cols)
        {
            Self::each_interleaved(&values, offer);
        } else {
            (0..rows).for_each(|row| offer(row, Self::in_line(values.row(row))));
        }
        false
    }
}
