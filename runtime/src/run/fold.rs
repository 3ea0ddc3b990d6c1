//! Computes a reduction, without storing what it reduces.
//!
//! The result is cut into tiles. For each, the tiles along the reduced slots are folded a few at a time, and those
//! totals are joined as a binary tree. The tree depends only on extents and strides, so the error of a sum grows with
//! log n, and its bits are the same on any number of threads.

use std::ops::Range;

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
        Self { deferred, nest, folding, part, tiling, kept, reduced }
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
        let leaf = match (self.nest.form.updates, accumulator.rounds) {
            (false, _) => 1,
            (true, true) => (CHAIN / self.tiling.chain.min(self.chained())).clamp(1, 16),
            (true, false) => usize::MAX,
        };
        // SAFETY: the caller's promise. Where the totals of another level lack room, a longer chain takes its place.
        unsafe {
            let has_room =
                scratch.room() >= self.tiling.floor + (len * accumulator.size).next_multiple_of(LINE);
            if range.len() > leaf && (has_room || !self.nest.form.updates) {
                let middle = range.start + range.len() / 2;
                self.total(tile, range.start..middle, totals, scratch)?;
                let others = scratch.take(len * accumulator.size);
                self.total(tile, middle..range.end, others, scratch)?;
                scratch.perform(Action::Join(accumulator), &[totals, others].map(Track::of), 1, len)?;
                scratch.release(mark, true);
                return Ok(());
            }
            if self.nest.form.updates {
                scratch.perform(Action::Start(accumulator), &[Track::of(totals)], 1, len)?;
            }
            for (start, sizes) in range.map(|number| self.reduced.get(number)) {
                let start = std::array::from_fn(|slot| start[slot] + tile.0[slot]);
                let sizes = std::array::from_fn(|slot| sizes[slot] * tile.1[slot]);
                let out = Walk::dense(totals, accumulator.size, &tile.1);
                self.deferred.run_tile(
                    self.nest,
                    &self.tiling,
                    &self.part.within(&start, &sizes),
                    out,
                    scratch,
                )?;
                scratch.release(mark, self.kept.len() * self.reduced.len() > 1);
            }
        }
        Ok(())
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
