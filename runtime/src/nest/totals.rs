//! The loops that fold a formula. LLVM may not reorder floats, so a fold along the columns is written out with several
//! totals.

use super::fold::{Fold, QUOTIENT, Relative, Totals};
use super::form::{CHAIN, GROUP, MAX_HELD, MAX_LANES};
use super::formula::Current;
use super::loops::{Compiled, FoldNest, Variant};
use super::position::Position;
use super::register::Register;
use super::store::{block, store};
#[cfg(debug_assertions)]
use super::strips::{self, TermOrder};
use super::{Facts, Formed, Formula, Function, Summary};
use crate::element::Primitive;
use crate::routine::Track;
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, PAGE, SimdLevel, prefetch, spurns_requests};
use std::hint::black_box;

impl<F: Formula, S: Formed, O: Fold> Body for FoldNest<F, S, O> {
    type Operand = Track;
    /// A [`Register`] has 256 bits. Only sums of whole rows gain enough from more to pay for another copy.
    const LEVELS: (SimdLevel, SimdLevel) = match F::SUMMARY.is_rare {
        true => (Baseline, Baseline),
        false => (
            Baseline,
            if O::ADDS && Self::IS_GROUPED && S::FORM.cols.is_none() && !S::FORM.reduced.has(S::FORM.col()) {
                Avx512
            } else {
                Avx2
            },
        ),
    };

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
            let mut own = self.nest.over_taps(at, fault);
            if IS_GROUP {
                let mut row = {
                    #[inline(always)]
                    |k: isize| self.nest.over_taps(&Position { row: at.row + k, ..*at }, fault)
                };
                own = O::combine(O::combine(own, row(1)), O::combine(row(2), row(3)));
            }
            if const { S::FORM.updates } {
                O::combine(self.current.value(at, fault), own)
            } else {
                FoldNest::<F, S, O>::finished(own)
            }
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

/// From this many bytes, a row of one input is asked for a [`PAGE`] ahead.
const STREAMED: usize = 32 << 10;
/// The columns after which `any` and `all` look whether they have their answer.
const GLANCE: isize = 1024;

impl<F: Formula, S: Formed, O: Fold> FoldNest<F, S, O> {
    const LANES: usize = S::FORM.kept_lanes();
    /// Whether a row is spread over registers of totals. Integers are left to LLVM, which may reorder them.
    const IS_SPREAD: bool =
        Self::columns(Self::SHORT) > 0 && F::Value::DTYPE.is_inexact() && size_of::<F::Value>() >= 4;
    /// Whether the last step of such a row may take some columns again, so that none are left over.
    const OVERLAPS: bool = O::SELECTS && Self::LONG > Self::SHORT && !F::SUMMARY.is_opaque;
    /// Whether its totals are joined by swapping the parts of their register, which LLVM does by itself only for a sum.
    const SWAPS: bool = O::SELECTS && Self::SHORT == 1;
    /// Whether rows are folded a [`GROUP`] at a time. A rescue has the form of its fold, and must keep its chains as short. An
    /// extreme of floats would otherwise wait for its own last total.
    const IS_GROUPED: bool = (O::ADDS || O::SELECTS && F::Value::DTYPE.is_inexact()) && S::FORM.groups_rows();
    /// Whether the totals of its rows are [held](super::Form::holds_rows). An extreme has no chains to keep short.
    const HOLDS_ROWS: bool = S::FORM.holds_rows && !O::SELECTS;
    /// Whether a row ends at its answer. One that may divide by zero must go on, to report that.
    const STOPS: bool =
        Totals::<F::Value, O>::ACCUMULATOR.answer.is_some() && Self::LANES == 1 && !F::SUMMARY.traps;
    /// The totals in a register.
    const WIDTH: usize = size_of::<Register>() / size_of::<F::Value>();
    /// The registers in a short step, which holds whole columns.
    const SHORT: usize = if Self::LANES == 3 { 3 } else { 1 };
    /// The registers in a long step, which hides the latency of an addition. A long formula hides it anyway.
    const LONG: usize =
        if Self::LANES == 3 || F::SUMMARY.reads >> 16 != 0 || F::SUMMARY.is_rare { Self::SHORT } else { 4 };

    /// Whether a long row is [`STREAMED`].
    const STREAMS: bool = Self::LANES == 1
        && Self::LONG == 4
        && F::SUMMARY.inputs().count_ones() == 4
        && matches!(S::FORM.operands[1 + F::SUMMARY.first_input()].col, Some(1))
        && S::FORM.cols.is_none();

    /// The number of that input among the operands, and the size of its elements.
    const STREAM: (usize, usize) = match Self::STREAMS {
        true => (1 + F::SUMMARY.first_input(), S::FORM.operands[1 + F::SUMMARY.first_input()].size),
        false => (0, 0),
    };

    /// The number of terms by which it divides each total itself, if it is a mean of few.
    pub const DIVISOR: Option<usize> =
        if O::AVERAGES && Self::TILED.is_none() && !F::Value::DTYPE.is_complex() {
            S::FORM.terms()
        } else {
            None
        };

    /// All of that, for [`strips`].
    #[cfg(debug_assertions)]
    pub(super) const ORDER: TermOrder = TermOrder {
        combine: Totals::<F::Value, O>::COMBINE,
        accumulator: Totals::<F::Value, O>::ACCUMULATOR,
        lanes: S::FORM.width / Self::LANES,
        steps: match Totals::<F::Value, O>::ACCUMULATOR.rounds {
            _ if S::FORM.holds_totals || !S::FORM.reduced.has(S::FORM.col()) => None,
            false => TermOrder::ANY_STEPS,
            true if Self::IS_SPREAD => {
                TermOrder::steps(Self::columns(Self::SHORT) as usize, Self::columns(Self::LONG) as usize)
            }
            true => TermOrder::NO_STEPS,
        },
        answer: if Self::STOPS { Totals::<F::Value, O>::ACCUMULATOR.answer } else { None },
        groups: Self::IS_GROUPED && !S::FORM.holds_totals && !S::FORM.reduced.has(S::FORM.col()),
        holds: S::FORM.holds_totals || Self::HOLDS_ROWS,
        updates: S::FORM.updates,
        divisor: Self::DIVISOR,
    };

    /// # Safety
    /// As for [`Kernel::run`], and the formula fits.
    #[cfg(debug_assertions)]
    pub(super) unsafe fn in_strips(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let formula = (&raw const self.0).cast();
        // SAFETY: the caller's promise.
        unsafe { strips::fold(formula, &F::NODE, S::FORM, &Self::ORDER, tracks, block::<S>(rows, cols)) }
    }

    #[inline(always)]
    fn finished(total: F::Value) -> F::Value {
        match const { Self::DIVISOR } {
            Some(terms) => Relative::<QUOTIENT>.call((total, F::Value::of_u64(terms as u64)), Facts::NONE),
            None => total,
        }
    }

    /// The value at a position, folded over the lanes if they are reduced, and over the taps.
    ///
    /// # Safety
    /// As for [`Formula::value`], in each of those.
    #[inline(always)]
    unsafe fn over_taps(&self, at: &Position, fault: &mut bool) -> F::Value {
        // SAFETY: the caller's promise.
        unsafe {
            if const { S::FORM.taps() == 1 && S::FORM.width == Self::LANES } {
                return self.0.value(at, fault);
            }
            let (mut total, mut has_nan, mut at) = (O::identity(), false, Position { ..*at });
            if const { S::FORM.taps() == 1 } {
                total = self.over_lanes(&at, fault, &mut has_nan);
            }
            while const { S::FORM.taps() > 1 } && at.row < const { S::FORM.taps() as isize } {
                let own = self.over_lanes(&at, fault, &mut has_nan);
                (total, at.row) =
                    (if at.row == 0 { own } else { O::combine_numbers(total, own) }, at.row + 1);
            }
            O::with_nan(total, has_nan)
        }
    }

    /// The value at a position, folded over the lanes if they are reduced. An extreme passes over a NaN, and notes it.
    ///
    /// # Safety
    /// As for [`Formula::value`], in each lane.
    #[inline(always)]
    unsafe fn over_lanes(&self, at: &Position, fault: &mut bool, has_nan: &mut bool) -> F::Value {
        let (mut total, mut at, first) = (O::identity(), Position { ..*at }, at.lane);
        loop {
            // SAFETY: the caller's promise.
            let term = unsafe { self.0.value(&at, fault) };
            *has_nan |= const { O::SELECTS } && term.is_unordered();
            (total, at.lane) =
                (if at.lane == first { term } else { O::combine_numbers(total, term) }, at.lane + 1);
            if const { S::FORM.width == Self::LANES } || at.lane == const { S::FORM.width as isize } {
                return total;
            }
        }
    }

    /// The columns that fill that many registers.
    const fn columns(registers: usize) -> isize {
        (registers * Self::WIDTH / Self::LANES) as isize
    }

    /// Adds the columns from `at` to the first `count` registers. An extreme leaves its NaNs in the `nans` of a short step
    /// instead.
    ///
    /// # Safety
    /// Those columns are within the block, and the registers hold totals.
    #[inline(always)]
    unsafe fn step(
        &self,
        at: &Position,
        count: usize,
        totals: &mut [Register; 4],
        nans: &mut [Register; 4],
        fault: &mut bool,
    ) {
        let mut register = 0;
        // SAFETY: the caller's promise.
        unsafe {
            if const { Self::SHORT == 3 } {
                // Each of these starts in a lane of its own, which must be a constant.
                self.step_once(at, 0, &mut totals[0], &mut nans[0], fault);
                self.step_once(at, Self::WIDTH, &mut totals[1], &mut nans[1], fault);
                return self.step_once(at, 2 * Self::WIDTH, &mut totals[2], &mut nans[2], fault);
            }
            while register < count {
                let at = &Position { col: at.col + register as isize * const { Self::columns(1) }, ..*at };
                self.step_once(at, 0, &mut totals[register], &mut nans[0], fault);
                register += 1;
            }
        }
    }

    /// Adds to one register, from that many elements after the column of `at`.
    ///
    /// # Safety
    /// As for [`FoldNest::step`].
    #[inline(always)]
    unsafe fn step_once(
        &self,
        at: &Position,
        skipped: usize,
        total: &mut Register,
        nans: &mut Register,
        fault: &mut bool,
    ) {
        // If each were a division of its number, LLVM would not see that the elements are neighbours.
        let (mut col, mut lane) = ((skipped / Self::LANES) as isize, (skipped % Self::LANES) as isize);
        // SAFETY: the caller's promise.
        unsafe {
            let values = Register::from_fn(
                #[inline(always)]
                |_| {
                    let value = self.over_taps(&Position { col: at.col + col, lane, ..*at }, fault);
                    let is_last = const { Self::LANES == 1 } || lane + 1 == Self::LANES as isize;
                    (col, lane) = if is_last { (col + 1, 0) } else { (col, lane + 1) };
                    value
                },
            );
            *total = total.combine_numbers::<F::Value, O>(values, at.level);
            if const { O::SELECTS } {
                *nans = nans.with_nans_of::<F::Value>(values, at.level);
            }
        }
    }

    /// Folds whole steps of a row, and gives each lane's total.
    ///
    /// # Safety
    /// `at` starts a row of the block, whose columns fill a short step, and the values are floats.
    #[inline(always)]
    unsafe fn fold_steps(&self, at: &mut Position, cols: isize, fault: &mut bool) -> [F::Value; MAX_LANES] {
        let nothing = [<Register>::splat(O::identity::<F::Value>()); 4];
        let (mut totals, mut nans) = (nothing, [<Register>::splat(F::Value::of_i64(0)); 4]);
        // SAFETY: the caller's promise. Each step ends within the row, and each total lies within its register.
        unsafe {
            macro_rules! combined {
                ($a:expr, $b:expr) => {
                    $a.combine_numbers::<F::Value, O>($b, at.level)
                };
            }
            let is_streamed = const { Self::STREAMS }
                && cols >= (STREAMED / size_of::<F::Value>()) as isize
                && !spurns_requests();
            let stride = const { Self::columns(Self::LONG) };
            while cols - at.col >= stride {
                let (end, mut chain) = (cols.min(at.col + stride * CHAIN as isize), nothing);
                while end - at.col >= stride {
                    if const { Self::STREAMS } && is_streamed {
                        let (input, size) = const { Self::STREAM };
                        let first = S::FORM.operands[input].address(
                            &*at.tracks.add(input),
                            at.row as usize,
                            at.col as usize,
                        );
                        prefetch(first.wrapping_add(PAGE), stride as usize * size);
                    }
                    self.step(at, Self::LONG, &mut chain, &mut nans, fault);
                    at.col += stride;
                }
                let [a, b, c, d] = chain;
                if const { Self::SHORT > 1 } {
                    (totals[1], totals[2]) = (combined!(totals[1], b), combined!(totals[2], c));
                }
                let first = if const { Self::LONG > Self::SHORT } {
                    combined!(combined!(a, c), combined!(b, d))
                } else {
                    a
                };
                totals[0] = combined!(totals[0], first);
                // Static columns are fewer than a chain, which LLVM does not find out.
                if const { S::FORM.cols.is_some() } {
                    break;
                }
            }
            while const { Self::LONG > Self::SHORT }
                && cols - at.col >= const { if Self::OVERLAPS { 1 } else { Self::columns(1) } }
            {
                if const { Self::OVERLAPS } {
                    at.col = at.col.min(cols - const { Self::columns(1) });
                }
                self.step(at, 1, &mut totals, &mut nans, fault);
                at.col += const { Self::columns(1) };
            }
            // The columns of a short step are joined in pairs.
            let (mut row, mut apart) = ([O::identity(); MAX_LANES], Self::WIDTH / 2);
            while const { Self::SWAPS } && apart >= Self::LANES {
                let swapped = Register::from_fn(
                    #[inline(always)]
                    |k| totals[0].get::<F::Value>(k ^ apart),
                );
                (totals[0], apart) = (combined!(totals[0], swapped), apart / 2);
            }
            each_lane!(lane => {
                macro_rules! joined {
                    ($col:expr;) => {{
                        let k = $col * Self::LANES + lane;
                        totals[k / Self::WIDTH].get::<F::Value>(k % Self::WIDTH)
                    }};
                    ($col:expr; $apart:literal $($further:literal)*) => {{
                        let near = joined!($col; $($further)*);
                        if const { $apart < Self::columns(Self::SHORT) && !Self::SWAPS } {
                            O::combine_numbers(near, joined!(($col + $apart); $($further)*))
                        } else {
                            near
                        }
                    }};
                }
                let (mut has_nan, mut k) = (false, lane);
                while const { O::SELECTS } && k < Self::SHORT * Self::WIDTH {
                    has_nan |= nans[k / Self::WIDTH].get::<F::Value>(k % Self::WIDTH).is_unordered();
                    k += Self::LANES;
                }
                row[lane] = O::with_nan(joined!(0; 1 2 4), has_nan);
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
        let place = |at: &Position, k: usize| Position {
            col: (k / Self::LANES) as isize,
            lane: (k % Self::LANES) as isize,
            ..*at
        };
        // SAFETY: the caller's promise. Every row has the same totals, which are initialised.
        unsafe {
            while at.row < rows as isize {
                let (mut totals, end) =
                    ([O::identity::<F::Value>(); MAX_HELD], rows.min(at.row as usize + CHAIN));
                while at.row < end as isize {
                    let mut k = 0;
                    while k < count {
                        totals[k] = O::combine(totals[k], self.over_taps(&place(&at, k), &mut fault));
                        k += 1;
                    }
                    at.row += 1;
                }
                let mut k = 0;
                while k < count {
                    let total = place(&Position { row: 0, ..at }, k).of::<F::Value>(0);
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
        let (cols, mut held, mut fault) = (cols as isize, [O::identity::<F::Value>(); MAX_LANES], false);
        // SAFETY: the caller's promise.
        unsafe {
            while at.row < rows as isize {
                let mut row = [O::identity::<F::Value>(); MAX_LANES];
                at.col = 0;
                if const { Self::IS_SPREAD } && cols >= const { Self::columns(Self::SHORT) } {
                    row = self.fold_steps(&mut at, cols, &mut fault);
                }
                let (mut rest, mut has_nan) = ([O::identity::<F::Value>(); MAX_LANES], [false; MAX_LANES]);
                loop {
                    let end = if const { Self::STOPS } { cols.min(at.col + GLANCE) } else { cols };
                    while at.col < end {
                        each_lane!(lane => {
                            let value = self.over_taps(&Position { lane: lane as isize, ..at }, &mut fault);
                            rest[lane] = O::combine_numbers(rest[lane], value);
                            has_nan[lane] |= const { O::SELECTS } && value.is_unordered();
                        });
                        at.col += 1;
                    }
                    if const { !Self::STOPS } || end == cols || rest[0] != O::identity() {
                        break;
                    }
                }
                each_lane!(lane => {
                    let total = if const { Self::IS_SPREAD } { O::combine_numbers(row[lane], rest[lane]) } else { rest[lane] };
                    let total = O::with_nan(total, const { O::SELECTS } && has_nan[lane]);
                    held[lane] = if const { Self::HOLDS_ROWS } { O::combine(held[lane], total) } else { total };
                    if const { !Self::HOLDS_ROWS } || at.row as usize % CHAIN == CHAIN - 1 || at.row as usize == rows - 1 {
                        let place = Position { col: 0, lane: lane as isize, ..at }.of::<F::Value>(0);
                        place.write(if const { S::FORM.updates } { O::combine((*place).merged(zero), held[lane]) } else { Self::finished(total) });
                        held[lane] = O::identity();
                    }
                });
                at.row += 1;
            }
        }
        fault
    }
}

#[cfg(test)]
mod tests {
    use crate::{Tensor, tensor_expr};

    #[test]
    fn bytes_are_pooled_with_any_number_of_channels() {
        for channels in 1..10 {
            let image = Tensor::from_fn([6, 9, channels], |[y, x, c]| ((y * 9 + x) * 37 + c * 101) as u8);
            let wanted = |[y, x, c]: [usize; 3]| {
                (0..9).fold(0, |most, k| image[[3 * y + k / 3, 3 * x + k % 3, c]].max(most))
            };
            let (rows, cols) = (2, 3);
            let pooled = tensor_expr!(max(reshape(image, [rows, 3, cols, 3, channels]), axis = [1, 3]));
            assert_eq!(pooled, Tensor::from_fn([rows, cols, channels], wanted));
        }
    }

    #[test]
    fn an_extreme_of_grouped_rows_keeps_each_nan_and_the_first_zero() {
        for rows in 1..11 {
            // Each row has a column of its own for a NaN, and one for the first zero.
            let x = Tensor::from_fn([rows, 2 * rows], |[row, col]| match col.checked_sub(rows) {
                None if row == col => f32::NAN,
                Some(first) if row == first => -0.0,
                Some(first) if row > first => 0.0,
                _ => 1.0,
            });
            for found in [tensor_expr!(min(x, axis = 0)), tensor_expr!(-max(-x, axis = 0))] {
                let (nans, zeros) = found.as_slice().split_at(rows);
                assert!(nans.iter().all(|value| value.is_nan()), "{found}");
                assert!(zeros.iter().all(|value| value.to_bits() == (-0.0_f32).to_bits()), "{found}");
            }
        }
    }
}
