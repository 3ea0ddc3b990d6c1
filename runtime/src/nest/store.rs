//! The loops that store a formula's values.
//!
//! The bodies are scalar, and LLVM vectorises them for each tier. Plain `while` loops compile faster than ranges, and
//! run faster in a debug build.

use std::mem::MaybeUninit;

use super::ahead::ask_for_mirrored;
use super::flat::Flat;
use super::form::MAX_LANES;
use super::position::{Position, stepped};
use super::{Expect, Formed, Formula};
use crate::simd::SimdLevel::Avx512;
use crate::simd::{HALF, one_turn_at_a_time};

/// Stores a formula's values in a block.
///
/// # Safety
/// As for [`Kernel::run`](crate::routine::Kernel::run), with the tracks of `at`.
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
    /// As for [`store`].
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
    /// As for [`Row::plain`]. The form [has flat lanes](super::Form::has_flat_lanes).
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
    /// As for [`store`].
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
    /// As for [`Row::store`]. The form [spreads over its lanes](super::Form::spreads_over_lanes), and the row is contiguous.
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
