//! A fold of operands that each lack an axis of the result, such as `sum((x[:, None] - c) ** 2, axis = -1)`.
//!
//! It runs as a [contraction](crate::routine::contraction), so that each element that is loaded serves several totals.

use std::marker::PhantomData;

use super::fold::Fold;
use super::form::{CHAIN, Expect, Tile};
use super::loops::{FoldNest, Loops, Variant, strips_or};
use super::position::Position;
use super::register::{Bits, Register};
#[cfg(debug_assertions)]
use super::strips::{self, TermOrder};
use super::{Form, Formed, Formula};
use crate::routine::contraction::{BLOCK_BYTES, Depth, MOST_OPERANDS, Tiler, rows_from, vector_groups};
use crate::routine::{Kernel, Track};
use crate::simd::SimdLevel::{Avx2, Avx512, Baseline};
use crate::simd::{Body, SimdLevel, Tier};
use crate::strided::MAX_RANK;

/// With two registers for each row, eight totals leave as many registers to the formula.
const ROWS: usize = 4;

impl Form {
    /// The same fold as a contraction, if it is one.
    const fn tiled(&self) -> Option<Self> {
        let (out, mut form) = (self.operands[0], *self);
        if self.is_unrolled
            || self.count > MOST_OPERANDS
            || out.size < 4
            || self.has_complex()
            || self.summary.is_opaque
            || self.summary.traps
        {
            return None;
        }
        let (mut col, mut row) = (MAX_RANK, MAX_RANK);
        // The columns are the last axis that is kept, and the rows the nearest that no input has beside them.
        while row > 0 {
            row -= 1;
            if out.varies.has(row) && col == MAX_RANK {
                col = row;
            } else if out.varies.has(row) && self.parts(row, col) {
                let (mut at, width) = (1, size_of::<Register>() / out.size);
                while at < self.count {
                    let expect = &mut form.operands[at];
                    (expect.col, expect.lane) = (Some(expect.varies.has(col) as isize), None);
                    (expect.taps, at) = (None, at + 1);
                }
                (form.order[0], form.order[1], form.operands[0].col) = (col, row, Some(1));
                let tile = Some(Tile { rows: 256, cols: 64, depth: 4 * CHAIN, turns_left: true });
                let is_large = !matches!(self.domain.extents[col], Some(cols) if cols < width)
                    && !matches!(self.domain.extents[row], Some(..ROWS));
                let form = Self { width: 1, cols: None, rows: 1, has_planes: false, tile, ..form };
                let form = Self { updates: true, holds_totals: false, ..form };
                return if is_large { Some(form) } else { None };
            }
        }
        None
    }

    /// Whether no input varies along both slots.
    const fn parts(&self, row: usize, col: usize) -> bool {
        let (mut parts, mut at) = (true, 1);
        while at < self.count {
            let Expect { varies, .. } = self.operands[at];
            (parts, at) = (parts && !(varies.has(row) && varies.has(col)), at + 1);
        }
        parts
    }

    /// Whether an operand is a right input of a contraction.
    pub const fn is_right(&self, operand: usize) -> bool {
        matches!(self.operands[operand].col, Some(1))
    }

    /// A bit for each of those.
    pub const fn rights(&self) -> u32 {
        let (mut bits, mut at) = (0, 1);
        while at < self.count {
            (bits, at) = (bits | (self.is_right(at) as u32) << at, at + 1);
        }
        bits
    }
}

/// The loops of the fold with the form `S`, as a contraction in registers of `B`. Those do not change its bits.
#[repr(transparent)]
struct TileNest<F, S, O, B = Bits>(F, PhantomData<fn(B) -> (S, O)>);

impl<F: Formula, S: Formed, O: Fold> FoldNest<F, S, O> {
    pub(super) const TILED: Option<Variant<Self>> = match TileNest::<F, S, O>::FORM {
        Form { tile: Some(_), .. } => Some((Self::tiled, TileNest::<F, S, O>::FORM)),
        _ => None,
    };

    fn tiled(&self) -> &dyn Kernel {
        // SAFETY: both nests are transparent.
        unsafe { &*std::ptr::from_ref(self).cast::<TileNest<F, S, O>>() }
    }
}

impl<F: Formula, S: Formed, O: Fold, B: Copy> TileNest<F, S, O, B> {
    const FORM: &'static Form = &if let Some(form) = S::FORM.tiled() { form } else { *S::FORM };
    const WIDTH: usize = size_of::<B>() / size_of::<F::Value>();
    const SIZES: [usize; MOST_OPERANDS] = {
        let (mut sizes, mut at) = ([0; MOST_OPERANDS], 0);
        while at < MOST_OPERANDS {
            (sizes[at], at) = (if at < S::FORM.count { S::FORM.operands[at].size } else { 0 }, at + 1);
        }
        sizes
    };
    const LOOPS: Loops<Self> = strips_or!(F, Self::enter);

    /// # Safety
    /// As for its [`Body::run`], and the tier has these registers.
    #[inline(always)]
    unsafe fn enter(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { Tier::current().enter(self, tracks, rows, cols) }
    }

    /// # Safety
    /// As for its [`Body::run`], and the formula fits.
    #[cfg(debug_assertions)]
    unsafe fn in_strips(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (Depth { len, adds }, order) = (Depth::of(&tracks[0]), FoldNest::<F, S, O>::ORDER);
        let order =
            &TermOrder { lanes: len, steps: None, groups: false, holds: false, updates: adds, ..order };
        // SAFETY: the caller's promise. The terms are the lanes, and no two rows have the same totals.
        unsafe { strips::fold((&raw const self.0).cast(), &F::NODE, Self::FORM, order, tracks, [rows, cols]) }
    }

    /// # Safety
    /// As for [`Kernel::run`], and the tier has these registers.
    #[inline(always)]
    unsafe fn feed(&self, tracks: &[Track], rows: usize, cols: usize) {
        // SAFETY: the caller's promise, and the tiler gives the loops what they ask.
        unsafe {
            let kernel = &|tracks: &[Track], rows, cols| _ = Self::LOOPS(self, tracks, rows, cols);
            let (sizes, rights) = (&Self::SIZES, const { Self::FORM.rights() });
            Tiler { kernel, sizes, rights, width: Self::WIDTH, chain: CHAIN, streams: false }
                .run(tracks, rows, cols);
        }
    }
}

// Four right inputs of 8 bytes, under totals of 4 in the widest registers.
const _: () = assert!((MOST_OPERANDS - 1) * 8 * CHAIN * 2 * 64 / 4 <= BLOCK_BYTES);

impl<F: Formula, S: Formed, O: Fold> Kernel for TileNest<F, S, O> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise. Both nests are transparent, and the tier has the registers.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if const { !F::SUMMARY.is_rare } && cols >= 2 * Self::WIDTH && Tier::current().avx512().is_some()
            {
                let wide = std::ptr::from_ref(self).cast::<TileNest<F, S, O, super::register::WideBits>>();
                (*wide).feed(tracks, rows, cols);
                return false;
            }
            self.feed(tracks, rows, cols);
        }
        false
    }
}

impl<F: Formula, S: Formed, O: Fold, B: Copy> Body for TileNest<F, S, O, B> {
    type Operand = Track;
    const LEVELS: (SimdLevel, SimdLevel) = match size_of::<B>() > size_of::<Bits>() {
        true => (Avx512, Avx512),
        false => (Baseline, if F::SUMMARY.is_rare { Baseline } else { Avx2 }),
    };

    /// The operands are as a [`Tiler`] gives them.
    #[inline(always)]
    unsafe fn run(&self, level: SimdLevel, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // With these steps as constants, a right input is loaded once for all the rows.
        let mut own = [tracks[0]; MOST_OPERANDS];
        for (k, (own, track)) in own.iter_mut().zip(&tracks[..const { Self::FORM.count }]).enumerate() {
            *own = Track {
                row: if const { Self::FORM.rights() } >> k & 1 == 1 { 0 } else { track.row },
                ..*track
            };
        }
        let (depth, start) = (Depth::of(&own[0]), Position::first(Self::FORM, level, own.as_ptr()));
        for first in (0..rows).step_by(ROWS) {
            let rows = rows_from::<ROWS>(first, rows);
            for cols in vector_groups(cols, Self::WIDTH, 2) {
                // Repeats `$body` with each total, and its first position.
                macro_rules! each_total {
                    ($totals:ident, $total:ident, $at:ident => $body:expr) => {
                        let mut k = 0;
                        while k < 2 * ROWS {
                            let $at =
                                Position { row: rows[k / 2] as isize, col: cols[k % 2] as isize, ..start };
                            let $total = &mut $totals[k];
                            $body;
                            k += 1;
                        }
                    };
                }
                let mut totals = [Register::<B>::splat(O::identity::<F::Value>()); 2 * ROWS];
                // SAFETY: the caller's promise, and these rows and vectors lie within the block.
                unsafe {
                    for lane in 0..depth.len as isize {
                        each_total!(totals, total, at => {
                            let values = Register::from_fn(
                                #[inline(always)]
                                |k| self.0.value(&Position { col: at.col + k as isize, lane, ..at }, &mut false),
                            );
                            *total = total.combine::<F::Value, O>(values, level);
                        });
                    }
                    // All loads come before any store, or an element that appears twice would be added twice.
                    if depth.adds {
                        each_total!(totals, total, at => {
                            *total = total.combine::<F::Value, O>(at.of::<F::Value>(0).cast::<Register<B>>().read_unaligned(), level);
                        });
                    }
                    each_total!(totals, total, at => at.of::<F::Value>(0).cast::<Register<B>>().write_unaligned(*total));
                }
            }
        }
        false
    }
}
