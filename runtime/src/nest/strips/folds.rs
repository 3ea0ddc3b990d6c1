//! Folds strips in the order of the nest in `totals.rs`, so that a sum has the same bits.

use std::slice::from_raw_parts;

use super::block::Block;
use super::cut::{Strip, Strips};
use super::loops::Loop;
use super::node::{FOLD_ROOMS, LEAST, Node, ROOM};
use crate::nest::form::GROUP;
use crate::nest::function::Facts;
use crate::nest::{CHAIN, Form};
use crate::routine::{Accumulator, Scale, Track};
use crate::simd::Room;

/// The order in which a nest takes its terms.
#[derive(Clone, Copy)]
pub struct TermOrder {
    /// The loop of the fold's operator, which has the size 0 and the alignment 1.
    pub combine: Loop,
    pub accumulator: &'static Accumulator,
    /// The lanes that are folded within each column. Those of a contraction are its depth.
    pub lanes: usize,
    /// If each row is folded: the columns of a short and of a long step, which come from [`TermOrder::steps`].
    pub steps: Option<[usize; 2]>,
    /// The byte of a total at which such a row ends.
    pub answer: Option<u8>,
    /// Whether rows with the same totals are added a [`GROUP`] at a time.
    pub groups: bool,
    /// Whether such rows are added a [`CHAIN`] at a time.
    pub holds: bool,
    /// Whether the output has earlier totals.
    pub updates: bool,
    /// If it has none: what each total is divided by.
    pub divisor: Option<usize>,
}

impl TermOrder {
    /// The steps of a fold that does not round.
    pub const ANY_STEPS: Option<[usize; 2]> = Self::steps(4, LEAST);
    /// Those of a row that is added in sequence, since it is too short for either.
    pub const NO_STEPS: Option<[usize; 2]> = Some([usize::MAX; 2]);

    pub const fn steps(short: usize, long: usize) -> Option<[usize; 2]> {
        assert!(long.is_multiple_of(short) && LEAST.is_multiple_of(long), "a strip holds whole steps");
        Some([short, long])
    }
}

/// The rooms of a fold.
const OF_TAPS: usize = 0;
const OF_LANES: usize = 1;
const OF_CHAIN: usize = 2;
const OF_ROW: usize = 3;
const OF_ROWS: usize = FOLD_ROOMS - 1;
const OF_FORMULA: usize = FOLD_ROOMS;
const _: () = assert!(OF_ROW < OF_ROWS && GROUP == 4);

/// Partial totals in a room, which the first terms are copied to.
struct Partial {
    room: *mut u8,
    is_empty: bool,
}

/// Its methods ask what those of its block do.
struct Folder<'o> {
    block: Block,
    order: &'o TermOrder,
    taps: usize,
    rooms: *mut u8,
}

/// Folds a formula's values in a block, and tells whether it met a zero divisor.
///
/// # Safety
/// As for [`store`](super::store). The order is that of the nest.
pub unsafe fn fold(
    formula: *const u8,
    root: &'static Node,
    form: &Form,
    order: &TermOrder,
    tracks: &[Track],
    extents: [usize; 2],
) -> bool {
    let mut room = Room::<ROOM>::UNINIT;
    // SAFETY: the caller's promise, and each strip lies within the block.
    unsafe {
        let block = Block::new(formula, root, form, tracks, extents, FOLD_ROOMS);
        let Block { planes, rows, cols, len, .. } = block;
        let is_shared = block.track(0).row == 0 && rows > 1;
        let mut folder = Folder { block, order, taps: form.taps(), rooms: room.first() };
        let group = if order.groups && is_shared { GROUP as usize } else { 1 };
        let (kept, width) = if order.steps.is_some() { (1, 1) } else { (cols, cols.min(len / group)) };
        let height = match order.steps {
            // Short rows are turned and folded side by side.
            Some(_) if cols > len / 4 => 1,
            Some(_) => len / cols,
            None => len / width / group * group,
        };
        let most_rows = if order.holds { CHAIN } else { rows };
        assert!(
            kept == 1 || order.holds || folder.block.track(0).col != 0,
            "each column that is kept has its own total"
        );
        let all = [planes, rows, kept, form.kept_lanes()];
        let mut strips = Strips::new(all, [if is_shared { most_rows } else { height }, width]);
        while let Some(strip) = strips.next() {
            if is_shared {
                folder.add_rows(strip, height, group);
            } else {
                let totals = folder.totals(strip);
                folder.deliver(totals, strip);
            }
        }
        folder.block.fault
    }
}

impl Folder<'_> {
    /// That of a total.
    #[inline(always)]
    fn size(&self) -> usize {
        self.block.root.size
    }

    #[inline(always)]
    fn room(&self, number: usize) -> *mut u8 {
        self.rooms.wrapping_add(number * self.size() * self.block.len)
    }

    #[inline(always)]
    fn partial(&self, number: usize) -> Partial {
        Partial { room: self.room(number), is_empty: true }
    }

    unsafe fn combine(&self, out: *mut u8, a: *mut u8, b: *mut u8, count: usize) -> *mut u8 {
        // SAFETY: the caller's promise, and any address will do for an operator of no size.
        unsafe { (self.order.combine)(out, Facts::NONE, out, &[a, b, a, b], count) };
        out
    }

    unsafe fn add(&self, totals: &mut Partial, terms: *mut u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if totals.is_empty {
                totals.room.copy_from_nonoverlapping(terms, count * self.size());
            } else {
                self.combine(totals.room, totals.room, terms, count);
            }
        }
        totals.is_empty = false;
    }

    /// Adds the second half of the totals to the first, until `left` remain.
    unsafe fn halve(&self, totals: *mut u8, mut count: usize, left: usize) {
        while count > left {
            count /= 2;
            // SAFETY: the caller's promise.
            unsafe { self.combine(totals, totals, totals.wrapping_add(count * self.size()), count) };
        }
    }

    /// The formula's values, folded over the lanes that are reduced and over the taps.
    unsafe fn terms(&mut self, strip: &Strip) -> *mut u8 {
        let (count, mut at, mut terms) = (strip.rows * strip.cols, *strip, self.rooms);
        // SAFETY: the caller's promise, and the block has those lanes and taps.
        unsafe {
            while at.plane < strip.plane + self.taps {
                let (room, formula) = (
                    self.room(if at.plane == strip.plane { OF_TAPS } else { OF_LANES }),
                    self.room(OF_FORMULA),
                );
                let mut own = self.block.values(&at, formula, room);
                while at.lane + 1 < strip.lane + self.order.lanes {
                    at.lane += 1;
                    let values = self.block.values(&at, formula, formula);
                    own = self.combine(room, own, values, count);
                }
                terms = if at.plane == strip.plane {
                    own
                } else {
                    self.combine(self.room(OF_TAPS), terms, own, count)
                };
                (at.plane, at.lane) = (at.plane + 1, strip.lane);
            }
        }
        terms
    }

    /// What each row adds to the totals of a strip of the output.
    unsafe fn totals(&mut self, strip: &Strip) -> *mut u8 {
        // SAFETY: the caller's promise. Several rows are one strip, and no step crosses the end of a whole one.
        unsafe {
            let Some([short, long]) = self.order.steps else { return self.terms(strip) };
            let (rows, cols) = (strip.rows, self.block.cols);
            let mut row = Progress {
                strip: Strip { cols: 0, is_turned: rows > 1, ..*strip },
                terms: self.rooms,
                col: 0,
            };
            let mut totals = self.partial(OF_ROW);
            while cols - row.col >= long {
                let chain = self.chain(&mut row, CHAIN, long);
                self.halve(chain, long * rows, short * rows);
                self.add(&mut totals, chain, short * rows);
                if let (Some(answer), 1) = (self.order.answer, rows)
                    && from_raw_parts(totals.room, short).contains(&answer)
                {
                    row.col = cols;
                }
            }
            while cols - row.col >= short {
                let terms = self.take(&mut row, short);
                self.add(&mut totals, terms, short * rows);
            }
            if !totals.is_empty {
                self.halve(totals.room, short * rows, rows);
            }
            if row.col < cols {
                let rest = self.chain(&mut row, cols, 1);
                self.add(&mut totals, rest, rows);
            }
            totals.room
        }
    }

    /// The totals of up to `most` steps of that many columns, of which there is at least one.
    unsafe fn chain(&mut self, row: &mut Progress, mut most: usize, cols: usize) -> *mut u8 {
        let mut chain = self.partial(OF_CHAIN);
        while most > 0 && self.block.cols - row.col >= cols {
            // SAFETY: the caller's promise.
            unsafe {
                let terms = self.take(row, cols);
                self.add(&mut chain, terms, cols * row.strip.rows);
            }
            most -= 1;
        }
        chain.room
    }

    /// The terms of the next columns.
    unsafe fn take(&mut self, row: &mut Progress, cols: usize) -> *mut u8 {
        if row.col == row.strip.col + row.strip.cols {
            (row.strip.col, row.strip.cols) = (row.col, self.block.len.min(self.block.cols - row.col));
            // SAFETY: the caller's promise.
            row.terms = unsafe { self.terms(&row.strip) };
        }
        let skipped = (row.col - row.strip.col) * row.strip.rows;
        row.col += cols;
        row.terms.wrapping_add(skipped * self.size())
    }

    /// Adds rows that all have the same totals to those, `height` at a time.
    unsafe fn add_rows(&mut self, rows: &Strip, height: usize, group: usize) {
        let (out, cols) = (&Strip { rows: 1, ..*rows }, rows.cols);
        let (mut totals, mut strip, end) = (self.partial(OF_ROWS), *rows, rows.row + rows.rows);
        // SAFETY: the caller's promise. A fold of such rows updates its totals.
        unsafe {
            if !self.order.holds {
                self.add(&mut totals, self.block.read(0, self.size(), out, self.room(OF_LANES)), cols);
            }
            while strip.row < end {
                strip.rows = height.min(end - strip.row);
                let (first, bytes, mut at) = (self.totals(&strip), cols * self.size(), 0);
                while at < strip.rows {
                    let row = |k: usize| first.wrapping_add((at + k) * bytes);
                    if group > 1 && strip.rows - at >= group {
                        let near = self.combine(self.room(OF_CHAIN), row(0), row(1), cols);
                        let far = self.combine(self.room(OF_ROW), row(2), row(3), cols);
                        self.add(&mut totals, self.combine(near, near, far, cols), cols);
                        at += group;
                    } else {
                        self.add(&mut totals, row(0), cols);
                        at += 1;
                    }
                }
                strip.row += strip.rows;
            }
            if self.order.holds { self.deliver(totals.room, out) } else { self.block.write(totals.room, out) }
        }
    }

    /// Adds totals to those of the output, or makes them its results.
    unsafe fn deliver(&self, mut totals: *mut u8, strip: &Strip) {
        let (room, count) = (self.room(OF_LANES), strip.rows * strip.cols);
        // SAFETY: the caller's promise.
        unsafe {
            // Static columns that are held apart may all have one total.
            if strip.cols > 1 && self.block.track(0).col == 0 {
                let col = &Strip { cols: 1, ..*strip };
                return (0..strip.cols).for_each(|k| self.deliver(totals.wrapping_add(k * self.size()), col));
            }
            if self.order.updates {
                let old = self.block.read(0, self.size(), strip, room);
                totals = self.combine(old, old, totals, count);
            } else if let Some(terms) = self.order.divisor {
                room.copy_from_nonoverlapping(totals, count * self.size());
                (self.order.accumulator.finish)(room, count, Scale { divisor: terms as f64, ..Scale::NONE });
                totals = room;
            }
            self.block.write(totals, strip);
        }
    }
}

/// How far the columns of some rows have been taken.
struct Progress {
    /// The strip whose terms are at hand.
    strip: Strip,
    terms: *mut u8,
    col: usize,
}
