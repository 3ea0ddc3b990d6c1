//! The two nests around a formula, and the loops that store its values.
//!
//! The bodies are scalar, and LLVM vectorises them for each tier. Plain `while` loops compile faster than ranges, and
//! run faster in a debug build.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::ahead::ask_for_mirrored;
use super::align::{aligned, wants_cutting};
use super::chains::{GROUPED_CHAIN, in_chains};
use super::flat::Flat;
use super::fold::{Fold, Totals};
use super::form::{Copied, MAX_LANES, MAX_UNROLLED};
use super::position::{Position, stepped};
#[cfg(debug_assertions)]
use super::strips;
use super::{Expect, Form, Formed, Formula, MAX_INPUTS, Stretched};
use crate::routine::{Copying, Kernel, Track};
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, HALF, Need, SimdLevel, Tier, one_turn_at_a_time};

/// A kernel with the form `Self::Form`.
pub trait Compiled: Kernel {
    type Form: Formed;

    /// The same work in a form that suits some large inputs better: [`Stretched`], which only a tier that
    /// [has](Tier::has_common) it can run, [`Copied`], or a contraction.
    const VARIANT: Option<Variant<Self>> = None;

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
pub struct FoldNest<F, S, O>(pub(super) F, PhantomData<fn() -> (S, O)>);

/// A kernel of the library, which its maker has matched to the form `S`.
#[repr(transparent)]
pub struct Routine<K, S>(pub K, pub PhantomData<fn() -> S>);

impl<K: Kernel, S: Formed> Kernel for Routine<K, S> {
    #[inline(always)]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        const { assert!(!S::FORM.has_planes, "a routine takes one block") };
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

            const LOOPS: unsafe fn(&Self, &[Track], usize, usize) -> bool = match () {
                #[cfg(debug_assertions)]
                _ if strips::take_over(&F::NODE) => Self::in_strips,
                _ if S::FORM.has_planes => Planes::<Self, S>::enter,
                _ => enter::<Self, S>,
            };
        }

        impl<F: Formula, S: Formed $(, $fold: Fold)?> Kernel for $name<F, S $(, $fold)?> {
            #[inline(never)]
            unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
                // SAFETY: the caller's promise.
                unsafe {
                    if const { S::FORM.is_routine } {
                        Copying(size_of::<F::Value>()).between(&tracks[0], &tracks[1 + F::SUMMARY.first_input()], rows, cols);
                        false
                    } else if const { S::FORM.is_unrolled } {
                        Body::run(self, Baseline, tracks, rows, cols)
                    } else if const { S::FORM.writes_lines() } && wants_cutting(&tracks[0], rows, cols, size_of::<F::Value>()) {
                        aligned(self, S::FORM, tracks, rows, cols)
                    } $(else if const { S::FORM.cuts_rows() && Totals::<F::Value, $fold>::ACCUMULATOR.rounds }
                        && rows > GROUPED_CHAIN
                        && tracks[0].row == 0
                        && (tracks[0].col == 1 || cols == 1)
                    {
                        in_chains(self, S::FORM, Totals::<F::Value, $fold>::ACCUMULATOR, tracks, rows, cols)
                    })? else {
                        #[cfg(all(test, debug_assertions))]
                        if strips::are_asked_for(&F::NODE) {
                            return self.in_strips(tracks, rows, cols);
                        }
                        Self::LOOPS(self, tracks, rows, cols)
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

/// With AVX2, LLVM leaves fewer bytes than this to a scalar loop, in which an extreme becomes a branch. The baseline takes
/// four at a time.
const FEW_BYTES: usize = 8;

/// # Safety
/// As `nest` asks, whose form is `S`.
#[inline(always)]
unsafe fn enter<B: Body<Operand = Track>, S: Formed>(
    nest: &B,
    tracks: &[Track],
    rows: usize,
    cols: usize,
) -> bool {
    let tier = if const { S::FORM.has_byte_totals() } && cols < FEW_BYTES {
        Tier::BASELINE
    } else {
        Tier::current()
    };
    // SAFETY: the caller's promise.
    unsafe { tier.enter(nest, tracks, rows, cols) }
}

/// The nest `B`, whose form is `S`, inside a loop over planes.
#[repr(transparent)]
struct Planes<B, S>(B, PhantomData<S>);

impl<B: Body<Operand = Track>, S: Formed> Planes<B, S> {
    /// # Safety
    /// As `nest` asks, in each plane.
    #[inline(always)]
    unsafe fn enter(nest: &B, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and this type is transparent.
        unsafe { enter::<_, S>(&*std::ptr::from_ref(nest).cast::<Self>(), tracks, rows, cols) }
    }
}

impl<B: Body<Operand = Track>, S: Formed> Body for Planes<B, S> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) = B::LEVELS;
    const NEED: Need = B::NEED;

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut room, count) = (MaybeUninit::<[Track; 1 + MAX_INPUTS]>::uninit(), const { S::FORM.count });
        let (mut planes, mut fault) = (tracks[0].planes, false);
        // SAFETY: the caller's promise, and there is room for each track.
        unsafe {
            room.as_mut_ptr().cast::<Track>().copy_from_nonoverlapping(tracks.as_ptr(), count);
            let own = std::slice::from_raw_parts_mut(room.as_mut_ptr().cast::<Track>(), count);
            loop {
                fault |= self.0.run(level, own, rows, cols);
                planes -= 1;
                if planes == 0 {
                    return fault;
                }
                let mut k = 0;
                while k < count {
                    own[k].ptr = own[k].moved(own[k].plane, S::FORM.operands[k].size).ptr;
                    k += 1;
                }
            }
        }
    }
}

impl<F: Formula, S: Formed> MapNest<F, S> {
    /// # Safety
    /// As for [`Kernel::run`], and the formula fits.
    #[cfg(debug_assertions)]
    unsafe fn in_strips(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            strips::store((&raw const self.0).cast(), &F::NODE, S::FORM, tracks, block::<S>(rows, cols))
        }
    }

    #[inline(always)]
    fn stretched(&self) -> &dyn Kernel {
        MapNest::<F, Stretched<S>>::of(&self.0)
    }

    #[inline(always)]
    fn copied(&self) -> &dyn Kernel {
        MapNest::<F, Copied<S>>::of(&self.0)
    }
}

impl<F: Formula, S: Formed> Body for MapNest<F, S> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) = match S::FORM.is_stretched {
        true => (Avx2, Avx2),
        false => (Baseline, if S::FORM.need_of_wide_registers().is_some() { Avx512 } else { Avx2 }),
    };
    const NEED: Need = if let Some(need) = S::FORM.need_of_wide_registers() { need } else { Need::Nothing };

    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { store::<F, S>(&self.0, Position::first(S::FORM, level, tracks.as_ptr()), rows, cols) }
    }
}

impl<F: Formula, S: Formed> Compiled for MapNest<F, S> {
    type Form = S;

    const VARIANT: Option<Variant<Self>> = match S::FORM.columns() {
        _ if S::FORM.splits_stack() => Some((Self::copied, Copied::<S>::FORM)),
        0 => None,
        _ => Some((Self::stretched, Stretched::<S>::FORM)),
    };

    #[inline(always)]
    unsafe fn run_unrolled(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (mut values, mut fault) = ([const { MaybeUninit::uninit() }; MAX_UNROLLED], false);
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

/// Stores a formula's values in a block.
///
/// # Safety
/// As for [`Kernel::run`], with the tracks of `at`.
#[inline(always)]
pub(super) unsafe fn store<F: Formula, S: Formed>(
    formula: &F,
    mut at: Position,
    rows: usize,
    cols: usize,
) -> bool {
    let ([rows, cols], mut fault) = (block::<S>(rows, cols), false);
    while at.row < rows as isize {
        if const { S::FORM.mirrored().is_some() } {
            // SAFETY: the caller's promise.
            unsafe { ask_for_mirrored::<S>(&at, cols) };
        }
        // SAFETY: the caller's promise.
        fault |= unsafe { Row::<F, S>::ANY(formula, at, cols) };
        at.row += 1;
    }
    fault
}

/// The rows and the columns, as constants where the form gives them. A form with one loop has one row, and so has one with taps.
#[inline(always)]
pub(super) fn block<S: Formed>(rows: usize, cols: usize) -> [usize; 2] {
    debug_assert!(S::FORM.loops > 1 || rows == 1);
    [
        if const { S::FORM.loops == 1 || S::FORM.rows > 1 } {
            const { S::FORM.rows / S::FORM.taps() }
        } else {
            rows
        },
        if let Some(cols) = const { S::FORM.cols } { cols } else { cols },
    ]
}

const fn is_contiguous<S: Formed>() -> bool {
    let (out, lanes) = (S::FORM.operands[0], S::FORM.kept_lanes());
    matches!((out.col, out.lane), (Some(col), Some(lane)) if col == lanes as isize && (lanes == 1 || lane == 1))
}

struct Row<F, S>(F, S);

type Line<'l, T> = &'l mut [MaybeUninit<T>];
type Store<F, T> = unsafe fn(&F, Position, usize, Line<T>) -> bool;

impl<F: Formula, S: Formed> Row<F, S> {
    /// rustc would inline a direct call itself, and forget that the row overlaps no input. LLVM remembers that, which
    /// spares the loop its checks.
    const STORE: Store<F, F::Value> =
        if S::FORM.spreads_over_lanes() && is_contiguous::<S>() { Self::store_spread } else { Self::store };

    const ANY: unsafe fn(&F, Position, usize) -> bool = match S::FORM.operands[0] {
        _ if S::FORM.has_flat_lanes() => Self::flat,
        Expect { col: Some(1), lane: None, .. } if S::FORM.reduced.0 == 0 => Self::planar,
        _ => Self::plain,
    };

    /// Stores the row of `at`, from its column on.
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`.
    #[inline(always)]
    unsafe fn plain(formula: &F, at: Position, cols: usize) -> bool {
        let len = if const { is_contiguous::<S>() } { cols * const { S::FORM.kept_lanes() } } else { 0 };
        // SAFETY: the caller's promise. Where the steps say so, the row is contiguous.
        unsafe {
            Self::STORE(
                formula,
                at,
                cols,
                std::slice::from_raw_parts_mut(Position { col: 0, ..at }.of(0), len),
            )
        }
    }

    /// # Safety
    /// As for [`Row::plain`]. The form [has flat lanes](Form::has_flat_lanes).
    #[inline(always)]
    unsafe fn flat(formula: &F, at: Position, cols: usize) -> bool {
        let (group, mut fault) = (const { Flat::<S>::FORM.width / S::FORM.width }, false);
        // SAFETY: the caller's promise. The groups hold the same elements as the first columns.
        unsafe {
            if cols >= group {
                let mut repeats = MaybeUninit::uninit();
                fault = Row::<F, Flat<S>>::plain(
                    formula,
                    Flat::<S>::position(&at, cols, &mut repeats),
                    cols / group,
                );
            }
            fault | Self::plain(formula, Position { col: (cols - cols % group) as isize, ..at }, cols)
        }
    }

    /// # Safety
    /// As for [`Row::plain`]. Each lane of the output is contiguous.
    #[inline(always)]
    unsafe fn planar(formula: &F, at: Position, cols: usize) -> bool {
        /// LLVM's own tests for an overlap would fail wherever rows run backwards.
        #[inline(always)]
        unsafe fn store<F: Formula, S: Formed>(
            (formula, mut at, cols): (&F, Position, usize),
            a: Line<F::Value>,
            b: Line<F::Value>,
            c: Line<F::Value>,
            d: Line<F::Value>,
        ) -> bool {
            let mut fault = false;
            while at.col < cols as isize {
                macro_rules! each {
                    ($($lane:literal $line:ident)*) => {$(
                        if const { $lane < S::FORM.width } {
                            let place = $line.as_mut_ptr().cast::<F::Value>();
                            // SAFETY: the caller's promise, and that is the line of this lane.
                            unsafe { Row::<F, S>::put(formula, &mut Position { lane: $lane, ..at }, stepped(place, at.col), &mut fault) };
                        }
                    )*};
                }
                each!(0 a 1 b 2 c 3 d);
                at.col += 1;
            }
            fault
        }
        // SAFETY: the caller's promise. The elements of an output are distinct, so no two lines overlap.
        unsafe {
            let [a, b, c, d]: [_; MAX_LANES] = std::array::from_fn(|lane| match lane < S::FORM.width {
                true => {
                    std::slice::from_raw_parts_mut(Position { col: 0, lane: lane as isize, ..at }.of(0), cols)
                }
                false => &mut [],
            });
            (const { store::<F, S> as unsafe fn(_, Line<_>, Line<_>, Line<_>, Line<_>) -> bool })(
                (formula, at, cols),
                a,
                b,
                c,
                d,
            )
        }
    }

    /// # Safety
    /// As for [`Formula::value`]. `place` is the output's element there, and is initialised if the form updates.
    #[inline(always)]
    unsafe fn put(formula: &F, at: &mut Position, place: *mut F::Value, fault: &mut bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if const { S::FORM.updates } {
                at.overwrites(*place);
            }
            *place = formula.value(at, fault);
        }
    }

    /// Stores the row of `at`, which is `row` if it is contiguous.
    ///
    /// # Safety
    /// As for [`Kernel::run`], with the tracks of `at`.
    #[inline(always)]
    unsafe fn store(formula: &F, mut at: Position, cols: usize, row: Line<F::Value>) -> bool {
        let (lanes, row, mut fault) =
            (const { S::FORM.kept_lanes() as isize }, row.as_mut_ptr().cast::<F::Value>(), false);
        #[cfg(all(feature = "half", target_arch = "x86_64"))]
        if const { is_contiguous::<S>() && F::SUMMARY.narrows && F::SUMMARY.current == 0 } {
            // SAFETY: the caller's promise.
            return unsafe { super::f16c::store_narrowed::<F>(formula, at, cols, row.cast()) };
        }
        if const { S::FORM.takes_pairs() } && matches!(at.level, Avx512) {
            let (pairs, mut pair) = ((cols - at.col as usize) / 2, 0);
            while pair < pairs {
                let col = at.col + 2 * pair as isize;
                // SAFETY: the caller's promise, and the row is contiguous.
                unsafe {
                    Self::put(formula, &mut Position { col, ..at }, stepped(row, col), &mut fault);
                    Self::put(
                        formula,
                        &mut Position { col: col + 1, ..at },
                        stepped(row, col + 1),
                        &mut fault,
                    );
                }
                pair += 1;
            }
            at.col += 2 * pairs as isize;
        }
        while at.col < cols as isize {
            at.lane = 0;
            loop {
                // SAFETY: the caller's promise, and the output of a form that updates is initialised.
                unsafe {
                    let place = if const { is_contiguous::<S>() } {
                        stepped(row, at.col.wrapping_mul(lanes).wrapping_add(at.lane))
                    } else {
                        at.of(0)
                    };
                    Self::put(formula, &mut at, place, &mut fault);
                }
                at.lane += 1;
                if const { S::FORM.kept_lanes() == 1 } || at.lane == lanes {
                    break;
                }
            }
            at.col += 1;
            if const { S::FORM.takes_columns_singly() } {
                one_turn_at_a_time();
            }
        }
        fault
    }

    /// The same with each lane written out. Given a loop, LLVM would take a condition that all lanes share out of it,
    /// and then branch on that or gather by it. A pixel is computed whole before it is stored, so that its lanes can be one vector.
    /// Below AVX-512, pixels of 16 bytes or more go one at a time: shuffling several apart and together takes twice as long.
    ///
    /// # Safety
    /// As for [`Row::store`]. The form [spreads over its lanes](Form::spreads_over_lanes), and the row is contiguous.
    #[inline(always)]
    unsafe fn store_spread(formula: &F, mut at: Position, cols: usize, row: Line<F::Value>) -> bool {
        let (row, mut fault) = (row.as_mut_ptr().cast::<F::Value>(), false);
        while at.col < cols as isize {
            // SAFETY: the caller's promise, and the row is contiguous.
            let pixel = unsafe { stepped(row, at.col * const { S::FORM.width as isize }) };
            let mut values = [const { MaybeUninit::<F::Value>::uninit() }; MAX_LANES];
            macro_rules! each {
                ($($lane:literal)*) => {$(
                    if const { $lane < S::FORM.width } {
                        at.lane = $lane;
                        // SAFETY: the caller's promise, and the pixel has that lane.
                        unsafe {
                            if const { S::FORM.updates } {
                                at.overwrites(*stepped(pixel, $lane));
                            }
                            values[$lane] = MaybeUninit::new(formula.value(&at, &mut fault));
                        }
                    }
                )*$(
                    if const { $lane < S::FORM.width } {
                        // SAFETY: the same.
                        unsafe { *stepped(pixel, $lane).cast() = values[$lane] };
                    }
                )*};
            }
            each!(0 1 2 3);
            at.col += 1;
            if const { S::FORM.width * size_of::<F::Value>() >= HALF } && !matches!(at.level, Avx512) {
                one_turn_at_a_time();
            }
        }
        fault
    }
}

#[cfg(test)]
mod tests {
    use crate::schedule::limits::LONG_SPLIT;
    use crate::{Fixed, Tensor, tensor_expr};

    #[test]
    fn channels_are_split_and_merged_at_each_length() {
        macro_rules! check {
            ($($lanes:literal $T:ident)*) => {$(for (count, len) in [(1, 1), (16, 8), (3, 70), (9000, 5), (40, LONG_SPLIT - 1), (40, LONG_SPLIT)] {
                let value = |n: usize, at: usize, c: usize| ((7 * n + at + 91 * c) % 251) as $T;
                let pixels = Tensor::from_fn((count, len, Fixed::<$lanes>), |[n, at, c]| value(n, at, c));
                let planes = Tensor::from_fn((count, Fixed::<$lanes>, len), |[n, c, at]| value(n, at, c));
                let mut split = Tensor::full((count, Fixed::<$lanes>, len), 255 as $T);
                let mut merged = Tensor::full((count, len, Fixed::<$lanes>), 255 as $T);
                tensor_expr!(split = pixels.mT; merged = planes.mT);
                assert_eq!((&split, &merged), (&planes, &pixels), "{count} by {len} by {}", $lanes);
                assert_eq!((tensor_expr!(pixels.mT), tensor_expr!(planes.mT)), (planes, pixels));
            })*};
        }
        check!(2 f32 3 u8 4 i16);
    }

    #[test]
    fn each_lane_meets_the_one_value_of_its_pixel() {
        macro_rules! check {
            ($($lanes:literal $T:ident)*) => {$(for len in [1, 9, 9001] {
                let pixels = Tensor::from_fn((len, Fixed::<$lanes>), |[at, c]| (at % 50 + 3 * c) as $T);
                let (weights, mut out) = (Tensor::from_fn([len], |[at]| (at % 7) as $T), pixels.clone());
                tensor_expr!(out -= pixels * weights[:, None]);
                let wanted = |[at, c]: [usize; 2]| pixels[[at, c]] - pixels[[at, c]] * weights[[at]];
                assert_eq!(out, Tensor::from_fn((len, Fixed::<$lanes>), wanted));
            })*};
        }
        check!(2 f32 2 f64 3 f64 4 f32 4 i16);
    }

    #[test]
    fn pairs_of_columns_leave_none_out() {
        for width in (1..70).chain([8200, 8201]) {
            let image = Tensor::from_fn((2, width + 1, Fixed::<3>), |[y, x, c]| (y + 5 * x + 91 * c) as u8);
            let mut out = Tensor::full([2, width], 1.0_f32);
            tensor_expr!(out += 0.5 * image[:, 1:, 0] + image[:, 1:, 2]);
            let channel = |y, x: usize, c| f32::from(image[[y, x + 1, c]]);
            assert_eq!(
                out,
                Tensor::from_fn([2, width], |[y, x]| 1.0 + 0.5 * channel(y, x, 0) + channel(y, x, 2))
            );
        }
    }
}
