//! The loops that fold a formula. LLVM may not reorder floats, so a fold along the columns is written out with several
//! totals.

use super::fold::{Fold, Totals};
use super::form::{MAX_HELD, MAX_LANES};
use super::formula::Current;
use super::loops::{Compiled, FoldNest, Variant, block, store};
use super::position::Position;
use super::register::Register;
use super::{Formed, Formula, Summary};
use crate::element::Primitive;
use crate::routine::Track;
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, SimdLevel};
use std::hint::black_box;

impl<F: Formula, S: Formed, O: Fold> Body for FoldNest<F, S, O> {
    type Operand = Track;
    /// A [`Register`] has 256 bits. Only sums of whole rows gain enough from more to pay for another copy.
    const LEVELS: (SimdLevel, SimdLevel) =
        (Baseline, if Self::IS_GROUPED && !S::FORM.reduced.has(S::FORM.col()) { Avx512 } else { Avx2 });

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let first = Position::first(S::FORM, level, tracks.as_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            if const { S::FORM.holds_totals } {
                return self.fold_columns(first, rows);
            }
            let mut current = Current::new();
            if const { O::SELECTS && S::FORM.updates && !S::FORM.is_unrolled } {
                current.zero = black_box(current.zero);
            }
            if const { S::FORM.reduced.has(S::FORM.col()) } {
                return self.fold_rows(first, rows, cols, current.zero);
            }
            let (mut at, mut fault) = (first, false);
            // Several rows at a time spare the totals most of their loads and stores, and keep memory busier.
            while const { Self::IS_GROUPED } && rows as isize - at.row >= GROUP && tracks[0].row == 0 {
                fault |= store::<_, S>(
                    &Totalled::<_, _, _, true> { nest: self, current },
                    at,
                    at.row as usize + 1,
                    cols,
                );
                at.row += GROUP;
            }
            fault | store::<_, S>(&Totalled::<_, _, _, false> { nest: self, current }, at, rows, cols)
        }
    }
}

impl<F: Formula, S: Formed, O: Fold> Compiled for FoldNest<F, S, O> {
    type Form = S;

    const VARIANT: Option<Variant<Self>> = Self::TILED;

    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { Body::run(self, Baseline, tracks, rows, cols) }
    }
}

/// The rows that are added to their totals together.
const GROUP: isize = 4;

/// The new total at a position whose column is kept, after its row or a [`GROUP`] from there.
struct Totalled<'a, F: Formula, S, O, const IS_GROUP: bool> {
    nest: &'a FoldNest<F, S, O>,
    current: Current<F::Value, true>,
}

impl<F: Formula, S: Formed, O: Fold, const IS_GROUP: bool> Formula for Totalled<'_, F, S, O, IS_GROUP> {
    type Value = F::Value;
    type Literals = ();
    const SUMMARY: Summary = Summary::NOTHING;

    #[inline(always)]
    unsafe fn value(&self, at: &Position, fault: &mut bool) -> F::Value {
        // SAFETY: the caller's promise, and a form that updates has initialised totals.
        unsafe {
            let mut own = self.nest.over_lanes(*at, fault);
            if IS_GROUP {
                let mut row = {
                    #[inline(always)]
                    |k: isize| self.nest.over_lanes(Position { row: at.row + k, ..*at }, fault)
                };
                own = O::combine(O::combine(own, row(1)), O::combine(row(2), row(3)));
            }
            if const { S::FORM.updates } { O::combine(self.current.value(at, fault), own) } else { own }
        }
    }
}

/// Repeats `$body` for each lane that the output has. A loop would take LLVM long to remove where there is only one.
macro_rules! each_lane {
    ($lane:ident => $body:expr) => {{
        let mut $lane = 0;
        loop {
            $body;
            $lane += 1;
            if const { Self::LANES == 1 } || $lane == Self::LANES {
                break;
            }
        }
    }};
}

/// The most steps that are added to a row's totals before they are joined.
const CHAIN: usize = 64;
/// The columns after which `any` and `all` look whether they have their answer.
const GLANCE: isize = 1024;

impl<F: Formula, S: Formed, O: Fold> FoldNest<F, S, O> {
    const LANES: usize = S::FORM.kept_lanes();
    /// Whether a row is spread over registers of totals. Integers and extremes are left to LLVM, which may reorder them.
    const IS_SPREAD: bool = F::Value::DTYPE.is_float() && size_of::<F::Value>() >= 4 && !O::SELECTS;
    /// Whether rows are added a [`GROUP`] at a time. A longer formula gains too little for a second loop.
    const IS_GROUPED: bool = O::ADDS
        && S::FORM.loops > 1
        && S::FORM.reduced.has(S::FORM.order[1])
        && S::FORM.whole().0 == 0
        && !matches!(S::FORM.domain.extents[S::FORM.order[1]], Some(..4))
        && F::SUMMARY.reads >> 8 == 0;
    /// Whether a row ends at its answer. One that may divide by zero must go on, to report that.
    const STOPS: bool =
        Totals::<F::Value, O>::ACCUMULATOR.answer.is_some() && Self::LANES == 1 && !F::SUMMARY.traps;
    /// The totals in a register.
    const WIDTH: usize = size_of::<Register>() / size_of::<F::Value>();
    /// The registers in a short step, which holds whole columns.
    const SHORT: usize = if Self::LANES == 3 { 3 } else { 1 };
    /// The registers in a long step, which hides the latency of an addition. A long formula hides it anyway.
    const LONG: usize = if Self::LANES == 3 || F::SUMMARY.reads >> 16 != 0 { Self::SHORT } else { 4 };

    /// The value at a position, folded over the lanes if they are reduced.
    ///
    /// # Safety
    /// As for [`Formula::value`], in each lane.
    #[inline(always)]
    unsafe fn over_lanes(&self, mut at: Position, fault: &mut bool) -> F::Value {
        // SAFETY: the caller's promise.
        unsafe {
            let mut total = self.0.value(&at, fault);
            while const { S::FORM.width > Self::LANES } && at.lane + 1 < const { S::FORM.width as isize } {
                at.lane += 1;
                total = O::combine(total, self.0.value(&at, fault));
            }
            total
        }
    }

    /// The columns that fill that many registers.
    const fn columns(registers: usize) -> isize {
        (registers * Self::WIDTH / Self::LANES) as isize
    }

    /// Adds the next columns to the first `count` registers, and moves on.
    ///
    /// # Safety
    /// Those columns are within the block, and the registers hold totals.
    #[inline(always)]
    unsafe fn step(&self, at: &mut Position, count: usize, totals: &mut [Register; 4], fault: &mut bool) {
        let mut register = 0;
        while register < count {
            // SAFETY: the caller's promise.
            unsafe {
                let values = Register::from_fn(
                    #[inline(always)]
                    |k| {
                        let k = register * Self::WIDTH + k;
                        let (col, lane) = (at.col + (k / Self::LANES) as isize, (k % Self::LANES) as isize);
                        self.over_lanes(Position { col, lane, ..*at }, fault)
                    },
                );
                totals[register] = totals[register].combine::<F::Value, O>(values, at.level);
            }
            register += 1;
        }
        at.col += Self::columns(count);
    }

    /// Folds whole steps of the columns before `end`, and gives the total of each lane.
    ///
    /// # Safety
    /// Those columns are within the block, and the values are floats.
    #[inline(always)]
    unsafe fn fold_steps(&self, at: &mut Position, end: isize, fault: &mut bool) -> [F::Value; MAX_LANES] {
        let mut totals = [Register::splat(O::identity::<F::Value>()); 4];
        // SAFETY: the caller's promise. Each step ends within the row, and each total lies within its register.
        unsafe {
            if const { Self::LONG > Self::SHORT } && end - at.col >= Self::columns(Self::LONG) {
                while end - at.col >= Self::columns(Self::LONG) {
                    self.step(at, Self::LONG, &mut totals, fault);
                }
                let [a, b, c, d] = totals;
                let (even, odd) =
                    (a.combine::<F::Value, O>(c, at.level), b.combine::<F::Value, O>(d, at.level));
                totals[0] = even.combine::<F::Value, O>(odd, at.level);
            }
            while end - at.col >= Self::columns(Self::SHORT) {
                self.step(at, Self::SHORT, &mut totals, fault);
            }
            // The columns of a short step are joined in pairs.
            let mut row = [O::identity(); MAX_LANES];
            each_lane!(lane => {
                macro_rules! joined {
                    ($col:expr;) => {{
                        let k = $col * Self::LANES + lane;
                        totals[k / Self::WIDTH].get::<F::Value>(k % Self::WIDTH)
                    }};
                    ($col:expr; $apart:literal $($further:literal)*) => {{
                        let near = joined!($col; $($further)*);
                        if const { $apart < Self::columns(Self::SHORT) } {
                            O::combine(near, joined!(($col + $apart); $($further)*))
                        } else {
                            near
                        }
                    }};
                }
                row[lane] = joined!(0; 1 2 4);
            });
            row
        }
    }

    /// Folds all rows into the totals of a few static columns, which stay in registers for a chain of rows at a time.
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`. The form [holds its totals](super::Form::holds_totals).
    #[inline(always)]
    unsafe fn fold_columns(&self, mut at: Position, rows: usize) -> bool {
        let (count, mut fault) = (const { S::FORM.unit() / S::FORM.width * Self::LANES }, false);
        let place = |at: Position, k: usize| Position {
            col: (k / Self::LANES) as isize,
            lane: (k % Self::LANES) as isize,
            ..at
        };
        // SAFETY: the caller's promise. Every row has the same totals, which are initialised.
        unsafe {
            while at.row < rows as isize {
                let (mut totals, end) =
                    ([O::identity::<F::Value>(); MAX_HELD], rows.min(at.row as usize + CHAIN));
                while at.row < end as isize {
                    let mut k = 0;
                    while k < count {
                        totals[k] = O::combine(totals[k], self.over_lanes(place(at, k), &mut fault));
                        k += 1;
                    }
                    at.row += 1;
                }
                let mut k = 0;
                while k < count {
                    let total = place(Position { row: 0, ..at }, k).of::<F::Value>(0);
                    (*total, k) = (O::combine(*total, totals[k]), k + 1);
                }
            }
        }
        fault
    }

    /// Folds each row. The order of operations depends only on the number of columns. `zero` is that of a [`Current`].
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`.
    #[inline(always)]
    unsafe fn fold_rows(&self, mut at: Position, rows: usize, cols: usize, zero: F::Value) -> bool {
        let [rows, cols] = block::<S>(rows, cols);
        let (cols, mut fault) = (cols as isize, false);
        // SAFETY: the caller's promise.
        unsafe {
            while at.row < rows as isize {
                let mut row = [O::identity::<F::Value>(); MAX_LANES];
                at.col = 0;
                while const { Self::IS_SPREAD } && cols - at.col >= Self::columns(Self::SHORT) {
                    let end = cols.min(at.col + Self::columns(Self::LONG * CHAIN));
                    let totals = self.fold_steps(&mut at, end, &mut fault);
                    each_lane!(lane => row[lane] = O::combine(row[lane], totals[lane]));
                }
                let mut rest = [O::key(O::identity::<F::Value>()); MAX_LANES];
                loop {
                    let end = if const { Self::STOPS } { cols.min(at.col + GLANCE) } else { cols };
                    while at.col < end {
                        each_lane!(lane => {
                            let value = self.over_lanes(Position { lane: lane as isize, ..at }, &mut fault);
                            rest[lane] = O::combine_keys(rest[lane], O::key(value));
                        });
                        at.col += 1;
                    }
                    if const { !Self::STOPS } || end == cols || rest[0] != O::identity() {
                        break;
                    }
                }
                each_lane!(lane => {
                    let rest = O::value(rest[lane]);
                    let total = if const { Self::IS_SPREAD } { O::combine(row[lane], rest) } else { rest };
                    let place = Position { col: 0, lane: lane as isize, ..at }.of::<F::Value>(0);
                    place.write(if const { S::FORM.updates } { O::combine((*place).merged(zero), total) } else { total });
                });
                at.row += 1;
            }
        }
        fault
    }
}
