//! Computes a reduction, without storing what it reduces.
//!
//! The result is cut into tiles. For each, the tiles along the reduced slots are folded a few at a time, and those
//! totals are joined as a binary tree. The tree depends only on extents and strides, so the error of a sum grows with
//! log n, and its bits are the same on any number of threads.

use std::ops::Range;

use super::contraction::{Contraction, LEAF};
use super::deferred::Deferred;
use super::produce::Sink;
use super::scratch::Scratch;
use super::tape::Call;
use super::tiling::Tiling;
use super::work::{Folding, Nest};
use crate::element::{DType, Primitive};
use crate::error::Result;
use crate::nest::{CHAIN, Walk};
use crate::routine::Track;
use crate::routine::range::{End, Rescue};
use crate::schedule::{Part, Tiles, count};
use crate::simd::LINE;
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
                if scratch.is_live() && self.is_answered(totals, len) {
                    return Ok(());
                }
                let others = scratch.take(len * accumulator.size);
                self.total(tile, middle..range.end, others, scratch)?;
                scratch.perform(Call::Join(accumulator), &[totals, others].map(Track::of), 1, len)?;
                scratch.release(mark, true);
                return Ok(());
            }
            if self.nest.form.updates && self.contraction.is_none() {
                scratch.perform(Call::Start(accumulator), &[Track::of(totals)], 1, len)?;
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
            if scratch.is_live() && unsafe { self.is_answered(out.ptr, count(&tile.1)) } {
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
        let tiles = if self.nest.form.is_ordered { 1 } else { self.reduced.len() };
        self.contraction.as_ref().map_or(tiles, Contraction::leaves)
    }

    /// The terms of each total in one tile.
    fn chained(&self) -> usize {
        self.folding.reduced.iter().map(|slot| self.tiling.tile[slot]).product()
    }

    /// Turns the totals of a tile into its results, and writes those.
    ///
    /// # Safety
    /// As for [`Tree::total`], and the totals are complete. `out` is the whole part's output, and the totals lie apart from it or in their place.
    pub unsafe fn deliver(
        &self,
        tile @ (start, sizes): &(Sizes, Sizes),
        totals: *mut u8,
        out: &Walk,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let (Folding { accumulator, scale, .. }, out) = (*self.folding, out.from(start));
        // SAFETY: the caller's promise.
        unsafe {
            if scratch.perform(Call::Finish(accumulator, scale), &[Track::of(totals)], 1, count(sizes))? {
                let rescue = self.nest.rescue.expect("a watched fold has a rescue");
                match self.deferred.dtype.part() {
                    DType::F32 => self.rescue::<f32>(rescue, tile, totals.cast(), scratch)?,
                    _ => self.rescue::<f64>(rescue, tile, totals.cast(), scratch)?,
                }
            }
            if totals == out.ptr {
                Ok(())
            } else {
                scratch.copy(&Walk::dense(totals, out.size, sizes), &out, sizes)
            }
        }
    }

    /// Folds a tile again with scaled terms, for those of its results that are in doubt.
    ///
    /// # Safety
    /// As for [`Tree::total`], with the tile's finished `results`, whose parts are `T`.
    #[cold]
    unsafe fn rescue<T: Primitive>(
        &self,
        rescue: &'a dyn Rescue,
        tile: &(Sizes, Sizes),
        results: *mut T,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        super::took("rescue");
        let (Folding { accumulator, scale, .. }, mark) = (*self.folding, scratch.mark());
        let len = count(&tile.1) * self.deferred.dtype.parts();
        // SAFETY: the caller's promise.
        let results = unsafe { std::slice::from_raw_parts_mut(results, len) };
        for end in [End::High].into_iter().chain(scale.takes_root.then_some(End::Low)) {
            if end.has_any(results) {
                let nest = &Nest { kernel: rescue.kernel(end, self.contraction.is_some()), ..*self.nest };
                let tree = Tree { nest, contraction: self.deferred.contraction(nest), ..*self };
                let scaled = scratch.take(len * size_of::<T>());
                // SAFETY: the caller's promise. That kernel has the same form, and a watched fold has room for these totals.
                unsafe {
                    tree.total(tile, 0..self.reduced.len(), scaled, scratch)?;
                    (accumulator.finish)(scaled, count(&tile.1), scale);
                    let is_square = rescue.squares() && !scale.takes_root;
                    end.mend(results, std::slice::from_raw_parts(scaled.cast(), len), is_square);
                }
                scratch.release(mark, false);
            }
        }
        Ok(())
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
