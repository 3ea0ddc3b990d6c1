//! The tiles of a [contraction](crate::routine::contraction): a matrix product, or a fold that has its form.
//!
//! Only the number of terms in a tile decides its bits, and that is fixed. The rows and the columns fit the memory.

use super::compute::{fetch, share_of};
use super::deferred::Deferred;
use super::scratch::Scratch;
use super::tiling::Tiling;
use super::work::{Folding, Nest};
use crate::error::Result;
use crate::nest::{Form, Tile, Walk, Walks, each_block};
use crate::routine::contraction::{Depth, MOST_OPERANDS};
use crate::routine::{Scale, Track};
use crate::schedule::limits::{CONTRACTED, TASK_COST, UNCACHED};
use crate::schedule::{Part, count, grow};
use crate::simd::LINE;
use crate::strided::{MAX_RANK, Sizes};

/// The most tiles whose totals are added in sequence.
pub(super) const LEAF: usize = 16;

/// A deferred value that is a contraction.
pub(super) struct Contraction<'c, 'a> {
    deferred: &'c Deferred<'a>,
    nest: &'c Nest<'a>,
    folding: &'c Folding,
    tile: &'c Tile,
    row: usize,
    col: usize,
    /// The longest of the reduced slots. A tile has one position along the others.
    depth: usize,
    /// The number of terms in each total.
    terms: usize,
}

impl<'a> Deferred<'a> {
    pub(super) fn contraction<'c>(&'c self, nest: &'c Nest<'a>) -> Option<Contraction<'c, 'a>> {
        let (tile, folding, [col, row, ..]) =
            (nest.form.tile.as_ref()?, nest.folding.as_ref()?, nest.form.order);
        let depth = folding.reduced.iter().max_by_key(|&slot| self.domain.slots()[slot])?;
        let terms = self.domain.count() / self.extents.count();
        Some(Contraction { deferred: self, nest, folding, tile, row, col, depth, terms })
    }
}

impl<'a> Contraction<'_, 'a> {
    fn is_right(&self, input: usize) -> bool {
        self.nest.form.is_right(1 + input)
    }

    /// Whether an input is turned, so that it is contiguous along the depth.
    fn turns(&self, input: usize) -> bool {
        let step = |slot: usize| self.deferred.inputs[input].strides[slot].unsigned_abs();
        self.tile.turns_left
            && (1..step(self.depth)).contains(&step(self.row))
            && self.deferred.domain.slots()[self.col] >= self.tile.cols / 2
    }

    /// The tile with one total.
    fn unit(&self) -> Sizes {
        let depth = self.deferred.domain.slots()[self.depth].min(self.tile.depth);
        std::array::from_fn(|slot| if slot == self.depth { depth } else { 1 })
    }

    /// The scratch memory that a tile's inputs take, and that its totals do.
    fn scratch(&self, tile: &Sizes) -> (usize, usize) {
        let inputs = self.deferred.inputs.iter().enumerate().map(|(k, input)| {
            let copies = usize::from(input.pending().is_some()) + usize::from(self.turns(k));
            copies * (count(&share_of(tile, &input.strides)) * input.dtype.size() + LINE)
        });
        let totals = count(tile) / tile[self.depth] * self.folding.accumulator.size + LINE;
        let levels = if self.is_direct() {
            0
        } else {
            self.leaves().next_power_of_two().ilog2() as usize + self.folding.outer_levels()
        };
        (inputs.sum(), levels * totals)
    }

    /// The number of chains of tiles in each total.
    pub fn leaves(&self) -> usize {
        let sizes = self.deferred.domain.slots();
        (self.terms / sizes[self.depth] * sizes[self.depth].div_ceil(self.tile.depth)).div_ceil(LEAF)
    }

    /// Whether the right inputs are so few that a tile of any size repays reading them.
    pub fn is_slight(&self) -> bool {
        self.deferred.domain.slots()[self.col].saturating_mul(self.terms) <= 32
    }

    /// Whether its totals are its results, and can be added up where those go.
    pub fn is_direct(&self) -> bool {
        self.folding.scale == Scale::NONE && (self.leaves() == 1 || !self.folding.accumulator.rounds)
    }

    /// The scratch memory with which it has the tiles that it would like, if a total has that cost.
    pub fn ample_scratch(&self, cost: usize) -> usize {
        let (inputs, totals) = self.scratch(&self.best_tile(self.deferred.extents.slots(), cost));
        inputs + totals
    }

    pub fn least_scratch(&self) -> usize {
        let (inputs, totals) = self.scratch(&self.unit());
        inputs + totals
    }

    /// The cost of one total. Each element that is read serves a tile of them.
    pub fn cost(&self) -> usize {
        let (sizes, size) = (self.deferred.domain.slots(), self.deferred.dtype.size());
        let each = if self.nest.form.is_routine { size / 4 } else { size / 2 };
        let fetched = self.deferred.inputs.iter().map(|input| {
            let (size, elements) = (input.dtype.size(), input.own_extents().count());
            let read = if elements >= UNCACHED.0 / size { UNCACHED.1 * size } else { size };
            let cost = input.pending().map_or(read, |input| size + input.profile.get().cost);
            let shares = count(sizes) / count(&share_of(sizes, &input.strides));
            self.terms.saturating_mul(cost) / shares.min(self.tile.rows)
        });
        fetched.fold(self.terms.saturating_mul(each.max(1)), usize::saturating_add).saturating_add(size)
    }

    fn best_tile(&self, sizes: &Sizes, cost: usize) -> Sizes {
        let (inputs, mut tile) = (self.deferred.inputs, self.unit());
        let (depth, reduced) = (std::mem::replace(&mut tile[self.depth], 1), self.folding.reduced);
        let kept: Sizes = std::array::from_fn(|slot| if reduced.has(slot) { 1 } else { sizes[slot] });
        let is_like_rows =
            |&slot: &usize| (0..inputs.len()).all(|k| !self.is_right(k) || inputs[k].strides[slot] == 0);
        // A shallow tile is bound by its stores, which should be long runs.
        let rows = self.tile.rows.min(32.max(4 * depth));
        grow(&mut tile, &kept, (0..=self.row).rev().filter(is_like_rows), rows);
        let is_fetched = |k: usize| !self.is_right(k) && (self.turns(k) || inputs[k].pending().is_some());
        let cols = self.tile.cols * if (0..inputs.len()).any(is_fetched) { 2 } else { 1 };
        let elements = (count(&tile) * cols).max(CONTRACTED.min(TASK_COST / cost.max(1)));
        grow(&mut tile, &kept, (0..MAX_RANK).rev(), elements);
        tile[self.depth] = depth;
        tile
    }

    /// The tiles of a part of the domain, in `room` bytes of scratch memory.
    pub fn tiling(&self, part: &Part, room: usize) -> Tiling {
        let (profile, reduced) = (self.deferred.profile.get(), self.folding.reduced);
        let mut tile = self.best_tile(&part.sizes, profile.cost);
        // The deferred inputs are left more than they need, so that they do not cut the tile finely.
        let spare = room.saturating_sub(if profile.reserve > 0 { profile.reserve + room / 8 } else { 0 });
        loop {
            let (inputs, totals) = self.scratch(&tile);
            let is_outer = |slot: usize| slot != self.row && slot != self.col;
            let cut = (0..MAX_RANK).filter(|&slot| !reduced.has(slot) && tile[slot] > 1);
            match cut.max_by_key(|&slot| (is_outer(slot), tile[slot])) {
                Some(slot) if inputs + totals > spare => tile[slot] = tile[slot].div_ceil(2),
                _ => return Tiling::of_contraction(tile, room.saturating_sub(totals)),
            }
        }
    }

    /// Writes the totals of one tile to `out`, or `adds` them. The scratch memory stays taken.
    ///
    /// # Safety
    /// As for [`Deferred::compute`]. `tile` is one of the tiling's, within the domain, and `out` has its totals.
    pub unsafe fn run(
        &self,
        tile: &Part,
        out: Walk,
        adds: bool,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        super::took("contraction");
        // Its tiles are too large to gain from a tape.
        if scratch.rehearsal.is_some() {
            scratch.spoil();
            return Ok(());
        }
        let (mut walks, mut sizes) = (Walks::from_iter([out]), tile.sizes);
        for (k, input) in self.deferred.inputs.iter().enumerate() {
            // SAFETY: the caller's promise. The copy is new, and holds the input's share of the tile.
            walks.push(unsafe {
                let walk = fetch(input, tile, scratch)?;
                if self.turns(k) {
                    self.turned(&walk, &share_of(&sizes, &walk.strides), scratch)?
                } else {
                    walk
                }
            });
        }
        let depth = Depth { len: std::mem::replace(&mut sizes[self.depth], 1), adds };
        let (cols, mut rows, mut row) = (std::mem::replace(&mut sizes[self.col], 1), 1, self.row);
        for slot in (0..self.col).rev() {
            let is_shared = (1..walks.len()).all(|k| !self.is_right(k - 1) || walks[k].strides[slot] == 0);
            let continues = |walk: &Walk| walk.strides[slot] == walk.strides[row].wrapping_mul(rows as isize);
            if sizes[slot] > 1 && is_shared && (rows == 1 || walks.iter().all(continues)) {
                row = if rows == 1 { slot } else { row };
                rows *= std::mem::replace(&mut sizes[slot], 1);
            }
        }
        let mut tracks = [Track::of(out.ptr); MOST_OPERANDS];
        for (track, Walk { strides, .. }) in tracks.iter_mut().zip(&walks) {
            (track.row, track.col, track.lane) = (strides[row], strides[self.col], strides[self.depth]);
        }
        tracks[0].lane = depth.lane();
        each_block(&Form::ANY, &Form::ANY.order, &sizes, &walks, |stack, outer, inner| {
            let (planes, inner) = if self.nest.form.has_planes { (inner, 1) } else { (1, inner) };
            for (outer, inner) in
                (0..outer as isize).flat_map(|outer| (0..inner as isize).map(move |inner| (outer, inner)))
            {
                for ((track, own), walk) in tracks.iter_mut().zip(stack).zip(&walks) {
                    track.ptr = own.moved(outer * own.row + inner * own.col, walk.size).ptr;
                    (track.plane, track.planes) = (own.col, planes);
                }
                // SAFETY: the caller's promise, and each block lies within the tile. No such kernel divides.
                unsafe { self.nest.kernel.run(&tracks[..walks.len()], rows, cols) };
            }
        });
        Ok(())
    }

    /// A copy that is contiguous along the depth.
    ///
    /// # Safety
    /// `from` can be read within `sizes`, for which there is scratch memory.
    unsafe fn turned(&self, from: &Walk, sizes: &Sizes, scratch: &mut Scratch<'_, 'a>) -> Result<Walk> {
        super::took("pack");
        let (mut strides, mut len) = ([0; MAX_RANK], 1);
        for slot in [self.depth].into_iter().chain((0..MAX_RANK).rev().filter(|&slot| slot != self.depth)) {
            (strides[slot], len) = (if sizes[slot] > 1 { len as isize } else { 0 }, len * sizes[slot]);
        }
        let to = Walk { ptr: scratch.take(len * from.size), size: from.size, strides };
        // SAFETY: the caller's promise, and the memory is new.
        unsafe { scratch.copy(from, &to, sizes) }.map(|()| to)
    }
}
