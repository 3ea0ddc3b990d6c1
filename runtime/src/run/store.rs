//! Decides which deferred values are stored, and frees each after its last use.
//!
//! A value is computed by the tiles that read it, unless that would be impossible or would repeat work.

use std::alloc::Layout;
use std::sync::atomic::{AtomicU64, Ordering};

use super::context::Cx;
use super::contraction::Contraction;
use super::deferred::{Deferred, Profile};
use super::fold::Tree;
use super::produce::Sink;
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::Largest;
use crate::error::Result;
use crate::nest::{Form, Walk};
use crate::schedule::limits::{
    CLOSURE_COST, HEAVY, LEAST_TILE, MODEST, MOST_REPEATED, OVER_CONTRACTED, SCRATCH, TASK_COST, TILE_BYTES,
};
use crate::schedule::{Located, Part, count};
use crate::strided::{LAST, MAX_RANK, Sizes};
use crate::tensor::Storage;

/// A number that no other walk over deferred values has.
pub(super) fn new_walk() -> u64 {
    static WALKS: AtomicU64 = AtomicU64::new(1);
    WALKS.fetch_add(1, Ordering::Relaxed)
}

/// Counts an operation on `inputs` among their users, until it calls [`release`].
pub(super) fn retain(inputs: &[Value<'_>]) {
    inputs.iter().filter_map(|input| input.deferred).for_each(Deferred::retain);
}

pub(super) fn release(inputs: &[Value<'_>]) {
    release_into(inputs, &mut None);
}

/// The largest memory that falls free is left in `spare`.
fn release_into(inputs: &[Value<'_>], spare: &mut Option<Storage>) {
    for deferred in inputs.iter().filter_map(|input| input.deferred) {
        deferred.users.set(deferred.users.get() - 1);
        if deferred.users.get() == 0 {
            match deferred.stored.take().and(deferred.holding) {
                Some(holding) => *spare = larger(spare.take(), holding.storage.take()),
                None => release_into(deferred.inputs, spare),
            }
        }
    }
}

fn larger(one: Option<Storage>, other: Option<Storage>) -> Option<Storage> {
    one.into_iter().chain(other).max_by_key(|storage| storage.layout().size())
}

impl<'a> Deferred<'a> {
    fn retain(&self) {
        if self.users.replace(self.users.get().saturating_add(1)) == 0 && self.stored().is_none() {
            retain(self.inputs);
        }
    }

    /// Stores its result for as long as its context lives.
    pub(super) fn keep(&self, cx: Cx<'_>) -> Result<*mut u8> {
        self.retain();
        self.store(cx)
    }

    /// Stores its result for as long as it has users, of which there is one now.
    pub(super) fn store(&self, cx: Cx<'_>) -> Result<*mut u8> {
        self.store_in(cx, &mut None)
    }

    /// Takes the `spare` memory if that fits. An allocator would give its pages back, and then fault them in again.
    fn store_in(&self, cx: Cx<'_>, spare: &mut Option<Storage>) -> Result<*mut u8> {
        if let Some(first) = self.stored() {
            return Ok(first);
        }
        // Its inputs come first, so that a chain holds no more than two results at a time.
        let mut store = || {
            self.store_inputs(cx, spare)?;
            let (count, element) = (self.extents.count(), self.dtype.layout());
            let wanted = Layout::from_size_align(count.saturating_mul(element.size()), element.align());
            let is_little = wanted.as_ref().is_ok_and(|wanted| wanted.size() <= SCRATCH);
            let fitting =
                if is_little { None } else { spare.take().filter(|spare| Ok(spare.layout()) == wanted) };
            let mut storage = fitting
                .inspect(|_| super::took("reuse"))
                .map_or_else(|| Storage::on_heap(count, element, false), Ok)?;
            cx.note_heap();
            let sink = Sink::new(Walk::dense(storage.as_mut_ptr(), element.size(), self.extents.slots()));
            // SAFETY: nothing else uses the memory, which has the result's type and extents.
            unsafe { self.produce_ready(cx, &sink) }.map(|()| storage)
        };
        let mut storage = store().map_err(|error| error.during(self.text))?;
        let first = storage.as_mut_ptr();
        self.holding.expect("only a root has no holding").storage.set(Some(storage));
        self.stored.set(Some(first));
        release_into(self.inputs, spare);
        Ok(first)
    }

    /// Stores what cannot be computed in its tiles, or should not be.
    pub(super) fn make_ready(&self, cx: Cx<'_>) -> Result<()> {
        self.store_inputs(cx, &mut None)
    }

    fn store_inputs(&self, cx: Cx<'_>, spare: &mut Option<Storage>) -> Result<()> {
        while self.pending().next().is_some() {
            self.measure(new_walk());
            match self.survey(self.extents.slots(), new_walk(), true) {
                Ok(()) => return Ok(()),
                Err(deferred) => deferred.store_in(cx, spare)?,
            };
        }
        self.measure_self(0);
        Ok(())
    }

    /// Works out its profile and those under it.
    fn measure(&self, walk: u64) {
        for (.., input) in self.pending() {
            if input.profile.get().walk != walk {
                input.measure(walk);
            }
            input.profile.update(|profile| Profile { met: profile.met + 1, ..profile });
        }
        self.measure_self(walk);
    }

    #[inline]
    fn measure_self(&self, walk: u64) {
        let mut own = Profile { walk, ..Profile::default() };
        let (is_join, mut deepest) = (matches!(self.work, Work::Join(_)), 0);
        for input in self.inputs {
            let mut cost = input.dtype.size();
            if let Some(deferred) = input.pending() {
                let theirs = deferred.profile.get();
                let share = self.share(input);
                cost = cost.saturating_add(if is_join { theirs.cost } else { theirs.cost / share });
                if share == 1 || is_join {
                    own.weight += if is_join { 0 } else { input.dtype.size() };
                    deepest =
                        deepest.max(if deferred.domain == deferred.extents { theirs.weight } else { 0 });
                }
                own.reserve = own.reserve.max(theirs.reserve + deferred.own_scratch());
                own.footprint = own.footprint.max(theirs.footprint);
                own.contracted = own.contracted.max(deferred.contracted_results());
                own.ample = own.ample.max(theirs.ample);
                own.rounds |= theirs.rounds;
                own.has_table |= theirs.has_table;
                own.line = own.line.max(if deferred.is_lines() {
                    deferred.extents.slots()[LAST]
                } else {
                    theirs.line
                });
                own.has_fold |= theirs.has_fold || deferred.domain != deferred.extents;
                own.has_join |= theirs.has_join || matches!(deferred.work, Work::Join(_));
            } else if !input.base.is_null() {
                own.footprint = own.footprint.max(input.own_extents().count());
            }
            own.cost = if is_join { own.cost.max(cost) } else { own.cost.saturating_add(cost) };
        }
        own.weight = if self.is_lines() { 0 } else { own.weight + deepest };
        own.rounds |= matches!(self.work, Work::Nest(Nest { folding: Some(folding), .. }) if folding.accumulator.rounds);
        let extra = match &self.work {
            Work::Nest(Nest { form, .. }) => {
                own.has_table |= form.operands[1].is_fixed;
                form.cost + if form.summary.is_opaque { CLOSURE_COST } else { 0 }
            }
            Work::Lines(lines) => lines.cost,
            _ => 0,
        };
        let terms = if self.domain == self.extents { 1 } else { self.domain.count() / self.extents.count() };
        own.cost = own.cost.saturating_add(extra).saturating_mul(terms).saturating_add(self.dtype.size());
        if let Some(contraction) = self.as_contraction() {
            (own.cost, own.contracted) =
                (contraction.cost(), if contraction.is_slight() { 0 } else { OVER_CONTRACTED.0 });
            (own.weight, own.ample) = (0, contraction.ample_scratch(own.cost));
        }
        self.profile.set(own);
    }

    /// The elements of its domain for each of an input's own. What repeats so is likely to be a small part of a tile.
    fn share(&self, input: &Value<'_>) -> usize {
        (self.domain.count() / input.own_extents().count().max(1)).max(1)
    }

    fn is_lines(&self) -> bool {
        matches!(self.work, Work::Lines(_))
    }

    fn as_contraction(&self) -> Option<Contraction<'_, 'a>> {
        if let Work::Nest(nest) = &self.work { self.contraction(nest) } else { None }
    }

    /// How many of its results a tile should have for the sake of a contraction, or 0.
    fn contracted_results(&self) -> usize {
        match self.profile.get().contracted {
            wanted if wanted == 0 || self.as_contraction().is_some() => wanted,
            wanted => (wanted / (self.domain.count() / self.extents.count())).max(OVER_CONTRACTED.1),
        }
    }

    /// The scratch memory that it needs beside its inputs' and its output, also where a part must be cropped.
    pub(super) fn own_scratch(&self) -> usize {
        match &self.work {
            Work::Nest(nest) => self.least_scratch(nest) + nest.form.unit() * size_of::<Largest>() + 256,
            Work::Lines(_) => {
                let input = self.inputs[0].size(LAST) * self.inputs[0].dtype.size();
                input.max(TILE_BYTES) + self.extents.slots()[LAST] * self.dtype.size() + 256
            }
            _ => 0,
        }
    }

    /// Follows the first tile of a part with these `sizes` to every input, and gives the first value that must be stored.
    fn survey(&self, sizes: &Sizes, walk: u64, is_root: bool) -> Result<(), &'a Deferred<'a>> {
        self.profile.update(|profile| Profile { walk, ..profile });
        let Some((.., first)) = self.pending().next() else { return Ok(()) };
        let mut part = Part::whole(sizes);
        let mut tile = match &self.work {
            Work::Whole(_) => return Err(first),
            Work::Join(_) => *sizes,
            Work::Lines(_) => self.lines_in(sizes),
            Work::Nest(nest) => {
                nest.form.whole().iter().for_each(|slot| part.widen(slot, self.extents.slots()[slot]));
                match &nest.folding {
                    Some(folding) => *Tree::new(self, nest, folding, &part, SCRATCH).tile(),
                    None => {
                        // A nest for a transposed target is given one.
                        let mut out = Walk::dense(std::ptr::null_mut(), 0, &part.sizes);
                        if nest.form.width == 1 && !nest.form.is_routine {
                            out.strides[nest.form.col()] = 1;
                        }
                        self.tiling(nest, &part, &Sink::new(out), SCRATCH).tile
                    }
                }
            }
        };
        // Costly results are shared among tasks in smaller pieces than the tile.
        let mut is_narrow = false;
        if is_root && !self.is_lines() {
            let (task, before) = (self.task(&tile, Form::ANY.order), count(&tile));
            (0..MAX_RANK)
                .filter(|&slot| sizes[slot] > 1)
                .for_each(|slot| tile[slot] = tile[slot].min(task[slot]));
            is_narrow = count(&tile) < before.min(LEAST_TILE);
        }
        let own_scratch = self.own_scratch();
        for (k, input, deferred) in self.pending() {
            // A reduction cuts its own tasks better than that.
            let is_own_root = is_narrow
                && deferred.profile.get().cost > TASK_COST / LEAST_TILE
                && input.own_extents().count() == deferred.extents.count()
                && deferred.extents.count() <= MODEST;
            let located = Located::of(deferred.extents.slots(), input.offset, input.sizes(), &input.strides);
            let Some(located) = located.filter(|_| !is_own_root && !self.stores(k, input, deferred, &tile))
            else {
                return Err(deferred);
            };
            let mut sizes = [1; MAX_RANK];
            for (own, slot, _) in located.moving() {
                sizes[own] = tile[slot].min(located.part.sizes[own]);
            }
            // Each piece of a line would compute all of it.
            if deferred.is_lines() && sizes[LAST] < located.part.sizes[LAST] {
                return Err(deferred);
            }
            if deferred.profile.get().walk != walk {
                deferred.survey(&sizes, walk, false)?;
            }
            // These shrink when something under the input is stored, so that is looked for first.
            let theirs = deferred.profile.get();
            if theirs.reserve + deferred.own_scratch() + own_scratch > SCRATCH / 2
                || theirs.met > 1 && theirs.cost / self.share(input) > MOST_REPEATED
            {
                return Err(deferred);
            }
        }
        Ok(())
    }

    /// Whether input number `k`, a view of `deferred`, is better stored than computed in tiles like `tile`.
    fn stores(&self, k: usize, input: &Value<'_>, deferred: &Deferred<'a>, tile: &Sizes) -> bool {
        let (theirs, users) = (deferred.profile.get(), deferred.users.get());
        let is_heavy = theirs.cost >= HEAVY;
        let is_modest = deferred.extents.count() <= MODEST.max(theirs.footprint.saturating_mul(2));
        if theirs.contracted > 0 {
            // Its tiles are too large to share, and only a plain nest asks for such tiles. A small result stays in the cache.
            let is_plain =
                matches!(&self.work, Work::Nest(nest) if !nest.form.is_ordered && nest.form.tile.is_none());
            let is_product = matches!(&deferred.work, Work::Nest(nest) if nest.form.tile.is_some() && nest.form.is_routine);
            let is_small =
                deferred.as_contraction().is_some() && deferred.extents.count() <= 2 * OVER_CONTRACTED.0;
            if !is_plain || is_small || users > 1 && (is_modest || is_product) {
                return true;
            }
        }
        let repeats = |slot: usize, size: usize| input.strides[slot] == 0 && size > 1;
        let is_repeated = match &self.work {
            // It reads each element for a whole tile of totals.
            Work::Nest(nest) if nest.form.tile.is_some() => is_heavy,
            Work::Nest(nest) if !nest.form.operands[1 + k].is_fixed => {
                let domain = self.domain.slots();
                (0..MAX_RANK).any(|slot| repeats(slot, domain[slot]) && tile[slot] < domain[slot])
                    && (is_heavy || is_modest)
            }
            Work::Join(_) | Work::Lines(_) => (0..MAX_RANK).any(|slot| repeats(slot, input.sizes()[slot])),
            _ => true,
        };
        // One tile shares a value among its users only if all want the same elements.
        let is_part = input.own_extents().count() < deferred.extents.count();
        let is_shared = (users > theirs.met || users > 1 && is_part) && !(is_part && deferred.is_lazy);
        is_repeated || matches!(deferred.work, Work::Whole(_)) || is_shared && is_heavy && is_modest
    }
}
