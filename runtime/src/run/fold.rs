//! Computes a reduction, without storing what it reduces.
//!
//! The result is cut into tiles. For each, the tiles along the reduced slots are folded a few at a time, and those
//! totals are joined as a binary tree. The tree depends only on extents and strides, so the error of a sum grows with
//! log n, and its bits are the same on any number of threads.

use std::ops::Range;

use super::contraction::{Contraction, LEAF};
use super::deferred::Deferred;
use super::produce::Sink;
use super::scratch::{LINE, Scratch};
use super::tape::Action;
use super::tiling::Tiling;
use super::work::{Folding, Nest};
use crate::error::Result;
use crate::nest::Walk;
use crate::routine::Track;
use crate::schedule::limits::CHAIN;
use crate::schedule::{Part, Tiles, count};
use crate::strided::{MAX_RANK, Sizes};

/// One part of a reduction, cut into tiles.
pub(super) struct Tree<'t, 'a> {
    deferred: &'t Deferred<'a>,
    nest: &'t Nest<'a>,
    pub folding: &'t Folding,
    contraction: Option<Contraction<'t, 'a>>,
    /// The part of the domain.
    part: Part,
    tiling: Tiling,
    /// The tiles of the result.
    pub kept: Tiles,
    /// For each of those, the tiles that it is folded from.
    pub reduced: Tiles,
}

impl<'t, 'a> Tree<'t, 'a> {
    /// For a `part` of the result, in `room` bytes of scratch memory.
    pub fn new(
        deferred: &'t Deferred<'a>,
        nest: &'t Nest<'a>,
        folding: &'t Folding,
        result: &Part,
        room: usize,
    ) -> Self {
        let mut part = *result;
        folding.reduced.iter().for_each(|slot| part.widen(slot, deferred.domain.slots()[slot]));
        let tiling = deferred.tiling(nest, &part, &Sink::new(Walk::UNUSED), room);
        let terms = std::array::from_fn(|slot| if folding.reduced.has(slot) { part.sizes[slot] } else { 1 });
        let (kept, reduced) = (Tiles::new(&result.sizes, &tiling.tile), Tiles::new(&terms, &tiling.tile));
        Self { deferred, nest, folding, contraction: deferred.contraction(nest), part, tiling, kept, reduced }
    }

    /// A tile of the domain.
    pub fn tile(&self) -> &Sizes {
        &self.tiling.tile
    }

    /// Folds the reduced tiles in `range` into the totals of one tile of the result.
    ///
    /// # Safety
    /// As for [`Deferred::compute`], with the scratch memory that the tree was made for. `totals` has room for the tile.
    pub unsafe fn total(
        &self,
        tile: &(Sizes, Sizes),
        range: Range<usize>,
        totals: *mut u8,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let (accumulator, len, mark) = (self.folding.accumulator, count(&tile.1), scratch.mark());
        // SAFETY: the caller's promise. Where the totals of another level lack room, a longer chain takes its place.
        unsafe {
            let has_room =
                scratch.room() >= self.tiling.floor + (len * accumulator.size).next_multiple_of(LINE);
            if range.len() > self.leaf() && (has_room || !self.nest.form.updates) {
                let middle = range.start + range.len() / 2;
                self.total(tile, range.start..middle, totals, scratch)?;
                if scratch.rehearsal.is_none() && self.is_answered(totals, len) {
                    return Ok(());
                }
                let others = scratch.take(len * accumulator.size);
                self.total(tile, middle..range.end, others, scratch)?;
                scratch.perform(Action::Join(accumulator), &[totals, others].map(Track::of), 1, len)?;
                scratch.release(mark, true);
                return Ok(());
            }
            if self.nest.form.updates && self.contraction.is_none() {
                scratch.perform(Action::Start(accumulator), &[Track::of(totals)], 1, len)?;
            }
            self.chain(tile, range, Walk::dense(totals, accumulator.size, &tile.1), scratch)
        }
    }

    /// Folds the reduced tiles in `range` into `out`, one after another.
    ///
    /// # Safety
    /// As for [`Tree::total`]. `out` is as the nest asks.
    unsafe fn chain(
        &self,
        tile: &(Sizes, Sizes),
        range: Range<usize>,
        out: Walk,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let mark = scratch.mark();
        for (turn, (start, sizes)) in range.map(|number| self.reduced.get(number)).enumerate() {
            let start = std::array::from_fn(|slot| start[slot] + tile.0[slot]);
            let part = &self.part.within(&start, &std::array::from_fn(|slot| sizes[slot] * tile.1[slot]));
            // SAFETY: the caller's promise.
            unsafe {
                match &self.contraction {
                    Some(contraction) => contraction.run(part, out, turn > 0, scratch)?,
                    None => self.deferred.run_tile(self.nest, &self.tiling, part, out, scratch)?,
                }
            }
            scratch.release(mark, self.kept.len() * self.reduced.len() > 1);
            // SAFETY: only a contraction has other totals than contiguous ones, and those have no answer.
            if scratch.rehearsal.is_none() && unsafe { self.is_answered(out.ptr, count(&tile.1)) } {
                super::took("answered");
                break;
            }
        }
        Ok(())
    }

    /// Whether no further term can change any of `len` totals, nor raise an error.
    ///
    /// # Safety
    /// If the accumulator has an answer, those totals are contiguous and initialised.
    pub unsafe fn is_answered(&self, totals: *const u8, len: usize) -> bool {
        let answer = self.folding.accumulator.answer.filter(|_| !self.deferred.may_fault);
        // SAFETY: the caller's promise.
        let totals = || unsafe { std::slice::from_raw_parts(totals, len) };
        answer.is_some_and(|answer| totals().iter().all(|&total| total == answer))
    }

    /// The most reduced tiles that are folded one after another.
    fn leaf(&self) -> usize {
        match (self.nest.form.updates, self.folding.accumulator.rounds) {
            (false, _) => 1,
            (true, true) if self.contraction.is_some() => LEAF,
            (true, true) => (CHAIN / self.tiling.chain.min(self.chained())).clamp(1, 16),
            (true, false) => usize::MAX,
        }
    }

    /// The most parts in which the terms of a total are worth sharing among threads.
    pub fn segments(&self) -> usize {
        self.contraction.as_ref().map_or(self.reduced.len(), Contraction::leaves)
    }

    /// The terms of each total in one tile.
    fn chained(&self) -> usize {
        self.folding.reduced.iter().map(|slot| self.tiling.tile[slot]).product()
    }

    /// Turns the totals of a tile into its results, and writes those.
    ///
    /// # Safety
    /// The totals are complete. `out` is the whole part's output, and the totals lie apart from it or in their place.
    pub unsafe fn deliver(
        &self,
        (start, sizes): &(Sizes, Sizes),
        totals: *mut u8,
        out: &Walk,
        scratch: &mut Scratch<'_, '_>,
    ) -> Result<()> {
        let (Folding { accumulator, scale, .. }, out) = (*self.folding, out.from(start));
        // SAFETY: the caller's promise.
        unsafe {
            scratch.perform(Action::Finish(accumulator, scale), &[Track::of(totals)], 1, count(sizes))?;
            if totals == out.ptr {
                Ok(())
            } else {
                scratch.copy(&Walk::dense(totals, out.size, sizes), &out, sizes)
            }
        }
    }
}

impl<'a> Deferred<'a> {
    /// # Safety
    /// As for [`Deferred::compute`].
    pub(super) unsafe fn fold(
        &self,
        nest: &Nest<'a>,
        folding: &Folding,
        part: &Part,
        out: &Walk,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let (tree, size, mark) =
            (Tree::new(self, nest, folding, part, scratch.room()), folding.accumulator.size, scratch.mark());
        for tile @ (start, sizes) in (0..tree.kept.len()).map(|number| tree.kept.get(number)) {
            if tree.contraction.as_ref().is_some_and(Contraction::is_direct) {
                // SAFETY: the caller's promise, and a contraction writes with any strides.
                unsafe { tree.chain(&tile, 0..tree.reduced.len(), out.from(&start), scratch)? };
                continue;
            }
            let dense = Walk::dense(out.ptr, size, &sizes).strides;
            let is_in_place = size == out.size
                && (0..MAX_RANK).all(|slot| sizes[slot] == 1 || dense[slot] == out.strides[slot]);
            let totals = if is_in_place { out.from(&start).ptr } else { scratch.take(count(&sizes) * size) };
            // SAFETY: the caller's promise, and the totals are the tile's own results or are new.
            unsafe {
                tree.total(&tile, 0..tree.reduced.len(), totals, scratch)?;
                tree.deliver(&tile, totals, out, scratch)?;
            }
            scratch.release(mark, false);
        }
        Ok(())
    }
}
