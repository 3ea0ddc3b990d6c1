//! The loops around a formula: one nest that stores its values, and one that folds them.
//!
//! The bodies are scalar, and LLVM vectorises them for each tier. It may not reorder floats, so a fold along the
//! columns is written out with several totals. Plain `while` loops compile faster than ranges, and run faster in a
//! debug build.

use std::hint::black_box;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::fold::Fold;
use super::form::{MAX_LANES, MAX_UNROLLED};
use super::formula::Current;
use super::position::Position;
use super::register::Register;
use super::{Form, Formed, Formula, Stretched, Summary};
use crate::element::Primitive;
use crate::routine::{Copying, Kernel, Track};
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, SimdLevel, Tier};

/// A kernel with the form `Self::Form`.
pub trait Compiled: Kernel {
    type Form: Formed;

    /// The same work in the form [`Stretched`], if that differs. Only a tier that [has](Tier::has_common) it can run it.
    const STRETCHED: Option<Variant<Self>> = None;

    /// Like [`Kernel::run`], but inlined if it is a nest.
    ///
    /// # Safety
    /// As for [`Kernel::run`], but an input of a [`MapNest`] may overlap the output. The form is unrolled.
    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.run(tracks, rows, cols) }
    }
}

/// The way from a kernel to another for the same work, and the form of that.
pub type Variant<K> = (fn(&K) -> &dyn Kernel, &'static Form);

/// The loops of the form `S` that store the formula `F`.
#[repr(transparent)]
pub struct MapNest<F, S>(F, PhantomData<fn() -> S>);

/// The loops of the form `S` that fold the formula `F` with `O`. They write totals, or add to them if the form
/// updates.
#[repr(transparent)]
pub struct FoldNest<F, S, O>(F, PhantomData<fn() -> (S, O)>);

/// A kernel of the library, which its maker has matched to the form `S`.
#[repr(transparent)]
pub struct Routine<K, S>(pub K, pub PhantomData<fn() -> S>);

impl<K: Kernel, S> Kernel for Routine<K, S> {
    #[inline(always)]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.0.run(tracks, rows, cols) }
    }
}

impl<K: Kernel, S: Formed> Compiled for Routine<K, S> {
    type Form = S;
}

macro_rules! nests {
    ($($name:ident [$($fold:ident)?];)*) => {$(
        impl<F: Formula, S: Formed $(, $fold: Fold)?> $name<F, S $(, $fold)?> {
            #[inline(always)]
            pub fn of(formula: &F) -> &Self {
                // SAFETY: the nest is transparent.
                unsafe { &*std::ptr::from_ref(formula).cast() }
            }
        }

        impl<F: Formula, S: Formed $(, $fold: Fold)?> Kernel for $name<F, S $(, $fold)?> {
            #[inline(never)]
            unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
                // SAFETY: the caller's promise.
                unsafe {
                    if const { S::FORM.is_routine } {
                        Copying(size_of::<F::Value>()).run(&[tracks[0], tracks[1 + F::SUMMARY.first_input()]], rows, cols)
                    } else if const { S::FORM.is_unrolled } {
                        Body::run(self, Baseline, tracks, rows, cols)
                    } else {
                        Tier::current().enter(self, tracks, rows, cols)
                    }
                }
            }
        }
    )*};
}

nests! {
    MapNest [];
    FoldNest [O];
}

impl<F: Formula, S: Formed> MapNest<F, S> {
    #[inline(always)]
    fn stretched(&self) -> &dyn Kernel {
        MapNest::<F, Stretched<S>>::of(&self.0)
    }
}

impl<F: Formula, S: Formed> Body for MapNest<F, S> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) =
        if S::FORM.is_stretched { (Avx2, Avx2) } else { (Baseline, Avx512) };

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { store::<F, S>(&self.0, Position::first(S::FORM, level, tracks.as_ptr()), rows, cols) }
    }
}

impl<F: Formula, S: Formed> Compiled for MapNest<F, S> {
    type Form = S;

    const STRETCHED: Option<Variant<Self>> =
        if S::FORM.columns() == 0 { None } else { Some((Self::stretched, Stretched::<S>::FORM)) };

    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut values, mut fault) = ([MaybeUninit::uninit(); MAX_UNROLLED], false);
        let (first, width) = (Position::first(S::FORM, Baseline, tracks.as_ptr()), S::FORM.width);
        let position = |at: usize| Position {
            row: (at / width / cols) as isize,
            col: (at / width % cols) as isize,
            lane: (at % width) as isize,
            ..first
        };
        // SAFETY: the caller's promise. Nothing is written until all is read.
        unsafe {
            let mut at = 0;
            while at < rows * cols * width {
                let mut here = position(at);
                if const { S::FORM.updates } {
                    here.overwrites::<F::Value>(*here.of(0));
                }
                values[at] = MaybeUninit::new(self.0.value(&here, &mut fault));
                at += 1;
            }
            let mut at = 0;
            while at < rows * cols * width {
                *position(at).of(0) = values[at];
                at += 1;
            }
        }
        fault
    }
}

impl<F: Formula, S: Formed, O: Fold> Body for FoldNest<F, S, O> {
    type Operand = Track;
    /// A [`Register`] has 256 bits.
    const LEVELS: (SimdLevel, SimdLevel) =
        (Baseline, if Self::IS_SPREAD && S::FORM.reduced.has(S::FORM.col()) { Avx2 } else { Avx512 });

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let first = Position::first(S::FORM, level, tracks.as_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            if const { S::FORM.reduced.has(S::FORM.col()) } {
                return self.fold_rows(first, rows, cols);
            }
            let mut current = Current::new();
            if const { O::SELECTS && S::FORM.updates && !S::FORM.is_unrolled } {
                current.zero = black_box(current.zero);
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

    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { Body::run(self, Baseline, tracks, rows, cols) }
    }
}

/// Stores a formula's values in a block.
///
/// # Safety
/// As for [`Kernel::run`], with the tracks of `at`.
#[inline(always)]
unsafe fn store<F: Formula, S: Formed>(formula: &F, mut at: Position, rows: usize, cols: usize) -> bool {
    let ([rows, cols], mut fault) = (block::<S>(rows, cols), false);
    while at.row < rows as isize {
        // SAFETY: the caller's promise. Where the steps say so, the row is contiguous.
        unsafe {
            let len = if const { is_contiguous::<S>() } { cols * const { S::FORM.kept_lanes() } } else { 0 };
            fault |= Row::<F, S>::STORE(formula, at, cols, std::slice::from_raw_parts_mut(at.of(0), len));
        }
        at.row += 1;
    }
    fault
}

/// The rows and the columns, as constants where the form gives them. A form with one loop has one row.
#[inline(always)]
fn block<S: Formed>(rows: usize, cols: usize) -> [usize; 2] {
    debug_assert!(S::FORM.loops > 1 || rows == 1);
    [
        if const { S::FORM.loops == 1 } { 1 } else { rows },
        if let Some(cols) = const { S::FORM.cols } { cols } else { cols },
    ]
}

const fn is_contiguous<S: Formed>() -> bool {
    let (out, lanes) = (S::FORM.operands[0], S::FORM.kept_lanes());
    matches!((out.col, out.lane), (Some(col), Some(lane)) if col == lanes as isize && (lanes == 1 || lane == 1))
}

struct Row<F, S>(F, S);

type Store<F, T> = unsafe fn(&F, Position, usize, &mut [MaybeUninit<T>]) -> bool;

impl<F: Formula, S: Formed> Row<F, S> {
    /// rustc would inline a direct call itself, and forget that the row overlaps no input. LLVM remembers that, which
    /// spares the loop its checks.
    const STORE: Store<F, F::Value> = Self::store;

    /// Stores the row of `at`, which is `row` if it is contiguous.
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`.
    #[inline(always)]
    unsafe fn store(formula: &F, mut at: Position, cols: usize, row: &mut [MaybeUninit<F::Value>]) -> bool {
        let (lanes, row, mut fault) =
            (const { S::FORM.kept_lanes() as isize }, row.as_mut_ptr().cast::<F::Value>(), false);
        #[cfg(all(feature = "half", target_arch = "x86_64"))]
        if const { is_contiguous::<S>() && F::SUMMARY.narrows && F::SUMMARY.current == 0 } {
            // SAFETY: the caller's promise.
            return unsafe { super::f16c::store_narrowed::<F>(formula, at, cols, row.cast()) };
        }
        while at.col < cols as isize {
            at.lane = 0;
            loop {
                // SAFETY: the caller's promise, and the output of a form that updates is initialised.
                unsafe {
                    let place = if const { is_contiguous::<S>() } {
                        row.offset(at.col * lanes + at.lane)
                    } else {
                        at.of(0)
                    };
                    if const { S::FORM.updates } {
                        at.overwrites(*place);
                    }
                    *place = formula.value(&at, &mut fault);
                }
                at.lane += 1;
                if const { S::FORM.kept_lanes() == 1 } || at.lane == lanes {
                    break;
                }
            }
            at.col += 1;
        }
        fault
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

impl<F: Formula, S: Formed, O: Fold> FoldNest<F, S, O> {
    const LANES: usize = S::FORM.kept_lanes();
    /// Whether a row is spread over registers of totals. Integers and extremes are left to LLVM, which may reorder them.
    const IS_SPREAD: bool = F::Value::DTYPE.is_float() && size_of::<F::Value>() >= 4 && !O::SELECTS;
    /// Whether rows are added a [`GROUP`] at a time. A longer formula gains too little for a second loop.
    const IS_GROUPED: bool = O::ADDS
        && S::FORM.loops > 1
        && S::FORM.reduced.has(S::FORM.order[1])
        && S::FORM.whole().0 == 0
        && S::FORM.domain.extents[S::FORM.order[1]].is_none()
        && F::SUMMARY.reads >> 8 == 0;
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

    /// Folds each row. The order of operations depends only on the number of columns.
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`.
    #[inline(always)]
    unsafe fn fold_rows(&self, mut at: Position, rows: usize, cols: usize) -> bool {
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
                while at.col < cols {
                    each_lane!(lane => {
                        let value = self.over_lanes(Position { lane: lane as isize, ..at }, &mut fault);
                        rest[lane] = O::combine_keys(rest[lane], O::key(value));
                    });
                    at.col += 1;
                }
                each_lane!(lane => {
                    let rest = O::value(rest[lane]);
                    let total = if const { Self::IS_SPREAD } { O::combine(row[lane], rest) } else { rest };
                    let place = Position { col: 0, lane: lane as isize, ..at }.of::<F::Value>(0);
                    place.write(if const { S::FORM.updates } { O::combine(*place, total) } else { total });
                });
                at.row += 1;
            }
        }
        fault
    }
}
