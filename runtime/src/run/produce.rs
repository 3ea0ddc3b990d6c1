//! Computes all of a deferred value into memory, with its tiles shared among threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;

use super::context::Cx;
use super::deferred::Deferred;
use super::fold::Tree;
use super::outline::divided_by_zero;
use super::scratch::Scratch;
use super::tape::Tape;
use super::threads::Shared;
use super::value::Value;
use super::work::{Indexing, Nest, Work};
use crate::error::Result;
use crate::nest::{Expect, Form, Walk, Walks, sweep};
use crate::schedule::limits::{
    DIRECT, FEW_TASKS, FEW_TOTALS, FUSED_ROW, JOINED_TASK_COST, MEDIUM, PARALLEL_COST, SCRATCH, SMALL,
    SMALL_SCRATCH, TAPED, TASK_COST, most_at_once,
};
use crate::schedule::{Part, Tiles, count, grow, portion};
use crate::simd::LINE;
use crate::strided::{LAST, MAX_RANK, Memory, Sizes, Strides};
use crate::tensor::Storage;

/// Memory that a value is written to.
#[derive(Clone, Copy)]
pub(super) struct Sink {
    pub walk: Walk,
    /// Whether an input overlaps it, so that each tile must be computed before any of it is written.
    pub is_buffered: bool,
    /// Whether a tile reads what its neighbour writes. The tiles then go in row-major order, or `is_backward`.
    pub is_ordered: bool,
    pub is_backward: bool,
}

impl Sink {
    /// Memory that nothing else refers to.
    #[inline]
    pub fn new(walk: Walk) -> Self {
        Self { walk, is_buffered: false, is_ordered: false, is_backward: false }
    }
}

impl Nest<'_> {
    /// Whether it is a map that needs no tiles. The guard refuses such a one where an operand stretches, or has names.
    #[inline]
    pub(super) fn suits_as_it_lies(&self, inputs: &[Value<'_>], sizes: &Sizes, out: &Walk) -> bool {
        let form = self.form;
        let accepts =
            |expect: &Expect, strides: &Strides| expect.accepts(strides, sizes, form.col(), form.width);
        let suits =
            |(input, expect): (&Value<'_>, _)| input.pending().is_none() && accepts(expect, &input.strides);
        self.folding.is_none()
            && count(sizes) <= most_at_once(form, sizes, false)
            && accepts(&form.operands[0], &out.strides)
            && inputs.iter().zip(&form.operands[1..]).all(suits)
    }

    /// A zero divisor is an error of the operation `text`, unless the nest names another.
    ///
    /// # Safety
    /// As for [`sweep`]. It is a map, no input is pending, and it accepts each operand.
    pub(super) unsafe fn run_as_it_lies(
        &self,
        inputs: &[Value<'_>],
        sizes: &Sizes,
        out: &Walk,
        text: &'static str,
    ) -> Result<()> {
        super::took("as it lies");
        let (form, mut walks) = (self.form, Walks::new());
        walks.push(*out);
        inputs.iter().for_each(|input| walks.push(input.walk()));
        // SAFETY: the caller's promise.
        match unsafe { sweep(self.kernel, form, &form.order[..form.loops], sizes, &walks) } {
            true => Err(divided_by_zero(self.fault.unwrap_or(text))),
            false => Ok(()),
        }
    }
}

impl<'a> Deferred<'a> {
    /// Writes all of its result. Only a zero divisor can fail after the first element is written.
    ///
    /// # Safety
    /// Its inputs are retained. The sink has its type and extents, and is distinct elements that may be written, and are
    /// initialised if the nest updates. If it is a [`Work::Whole`], the sink is dense. Whatever reads the sink reads
    /// each element for the tile that writes it, or as its order allows, and if that is a direct input, it is buffered.
    pub(super) unsafe fn produce(&self, cx: Cx<'_>, sink: &Sink) -> Result<()> {
        self.make_ready(cx)?;
        // SAFETY: the caller's promise.
        unsafe { self.produce_ready(cx, sink) }
    }

    /// # Safety
    /// As for [`Deferred::produce`], and it has just been made ready.
    pub(super) unsafe fn produce_ready(&self, cx: Cx<'_>, sink: &Sink) -> Result<()> {
        super::took("adapter");
        let (_busy, sizes) = (cx.busy(), self.domain.slots());
        // SAFETY: the caller's promise, and the value is ready.
        unsafe {
            match &self.work {
                Work::Whole(whole) => {
                    whole.compute(cx, self.inputs, &Memory::dense(sink.walk.ptr, self.dtype, self.extents))
                }
                Work::Nest(nest)
                    if !sink.is_buffered && nest.suits_as_it_lies(self.inputs, sizes, &sink.walk) =>
                {
                    nest.run_as_it_lies(self.inputs, sizes, &sink.walk, self.text)
                }
                _ if !self.needs_heap() => Scratch::with(None, &mut |scratch| {
                    self.compute(&Part::whole(self.extents.slots()), sink, scratch)
                }),
                Work::Nest(nest @ Nest { indexing: Some(Indexing::Scatter(scatter)), .. }) => {
                    self.scatter(cx, nest, scatter, sink)
                }
                _ => self.in_tasks(cx, sink),
            }
        }
    }

    /// Whether it may take scratch memory from the heap.
    pub(super) fn needs_heap(&self) -> bool {
        self.domain.count() > if self.domain == self.extents { DIRECT } else { SMALL }
            || !self.fits_the_stack()
    }

    pub(super) fn fits_the_stack(&self) -> bool {
        self.pending().next().is_none()
            && !matches!(&self.work, Work::Nest(nest) if self.least_scratch(nest) > SMALL_SCRATCH)
    }

    /// Whether it is work of [`MEDIUM`] size whose tiles lose nothing on the stack.
    fn is_medium(&self) -> bool {
        let (Work::Nest(nest), profile) = (&self.work, self.profile.get()) else { return false };
        // A fold of what is gathered needs room for all its terms, and any other for a few whole rows. No tile has all of
        // a long line, whatever its room.
        let (cols, size) = (self.domain.slots()[LAST], self.dtype.size().max(profile.weight / 2).max(4));
        let is_long_line = cols == self.domain.count() && cols > FUSED_ROW.0;
        let has_short_rows = cols <= SMALL_SCRATCH / 5 / size || is_long_line;
        let has_light_folds = !profile.has_table && has_short_rows && profile.footprint <= MEDIUM;
        // The mask or the indices of a selection may be on the heap, as a result would be. Scratch memory beside them would be trimmed.
        let folds_selection = is_long_line && profile.has_table;
        let has_light_inputs =
            (nest.folding.is_none() || folds_selection) && (!profile.has_fold || has_light_folds);
        self.domain.count() <= MEDIUM
            && (has_light_inputs || self.pending().next().is_none())
            && profile.contracted == 0
            && 2 * profile.least_tile() * profile.weight + profile.reserve + self.least_scratch(nest)
                <= SMALL_SCRATCH
    }

    /// The part of the result that one task takes, if its nest works in tiles like `tile`, with its loops in that `order`.
    /// It depends on the cost alone, and so no bit depends on the number of threads.
    pub(super) fn task(&self, tile: &Sizes, order: [usize; MAX_RANK]) -> Sizes {
        let (sizes, profile) = (self.extents.slots(), self.profile.get());
        if profile.cost.saturating_mul(self.extents.count()) < PARALLEL_COST {
            return *sizes;
        }
        let is_kept_whole = |slot: usize| match &self.work {
            Work::Nest(_) if profile.contracted > 0 => true,
            // Short rows are cut finer than the nest needs, but long ones only where it cuts them.
            Work::Nest(nest) if nest.folding.is_some() => {
                slot == nest.form.col() || nest.form.whole().has(slot)
            }
            Work::Nest(nest) => tile != sizes || nest.form.whole().has(slot),
            _ => self.whole().has(slot),
        };
        let mut task =
            std::array::from_fn(|slot| if is_kept_whole(slot) { tile[slot].min(sizes[slot]) } else { 1 });
        let cost = if profile.has_join { JOINED_TASK_COST } else { TASK_COST };
        grow(&mut task, sizes, order, (cost / profile.cost).max(self.extents.count() >> 12));
        task
    }

    /// # Safety
    /// As for [`Deferred::produce`], and it is ready.
    #[inline(never)]
    pub(super) unsafe fn in_tasks(&self, cx: Cx<'_>, sink: &Sink) -> Result<()> {
        let sizes = self.extents.slots();
        let (whole, cost) =
            (Part::whole(sizes), self.profile.get().cost.saturating_mul(self.extents.count()));
        let (mut tile, mut order, mut is_ordered) = (*sizes, Form::ANY.order, false);
        let mut cut = None;
        // A sample may have to do with the memory that its batch has obtained.
        let (is_medium, mut needs_room) = (self.is_medium(), !self.fits_the_stack());
        let room = match cx.sample {
            _ if is_medium => SMALL_SCRATCH,
            Some(_) => SCRATCH,
            None => self.profile.get().scratch().next_multiple_of(LINE),
        };
        match &self.work {
            Work::Nest(nest @ Nest { folding: Some(folding), .. }) => {
                needs_room |= match nest.form.tile {
                    Some(_) => self.profile.get().ample > 0,
                    None => self.extents.count() > FEW_TOTALS,
                };
                let own = if nest.form.tile.is_some() { room } else { room.min(SCRATCH) };
                let tree =
                    Tree::new(self, nest, folding, &whole, if needs_room { own } else { SMALL_SCRATCH });
                if tree.kept.len() < FEW_TASKS / 4 && tree.segments() > 1 && cost >= 2 * TASK_COST {
                    // SAFETY: the caller's promise.
                    return unsafe {
                        self.in_segments(
                            cx,
                            &tree,
                            (needs_room && !is_medium).then_some(own),
                            &sink.walk,
                            cost,
                        )
                    };
                }
                tile = tree.kept.get(0).1;
            }
            Work::Nest(_) if sink.is_ordered => is_ordered = true,
            Work::Nest(nest) => {
                is_ordered = nest.form.is_ordered;
                let tiling = self.tiling(nest, &whole, sink, room);
                needs_room |= tiling.tile != *sizes;
                let lies_well =
                    tiling.packs == 0 && !tiling.transposes && tiling.order()[0] == nest.form.col();
                cut = (lies_well && self.is_cut_at_seams(nest)).then_some(nest);
                if cut.is_none() {
                    tile = self.shortened(nest, &tiling);
                }
                order[..tiling.order().len()].copy_from_slice(tiling.order());
                order[tiling.order().len()..].fill(tiling.order()[0]);
            }
            _ => {}
        }
        let task = if is_ordered { *sizes } else { self.task(&tile, order) };
        let tile: Sizes = std::array::from_fn(|slot| tile[slot].min(task[slot]).min(sizes[slot]));
        let tiles = Tiles::new(sizes, &tile);
        let each = if is_ordered { tiles.len() } else { count(&task) / count(&tile) };
        let (room, profile) = (cx.scratch(needs_room && !is_medium, room), &self.profile.get());
        let is_map = matches!(&self.work, Work::Nest(Nest { folding: None, .. }));
        // SAFETY: the tasks only read the deferred values, whose kernels are `Sync`, and each writes its own elements.
        let shared = unsafe { Shared::new((self, sink, cut)) };
        cx.threads.share(tiles.len().div_ceil(each), cost, &|turns| {
            let &(this, sink, cut) = shared.get();
            let compute = |start: &Sizes, sizes: &Sizes, scratch: &mut Scratch<'_, 'a>| {
                if let Some(nest) = cut {
                    // SAFETY: the caller's promise. A sink that is buffered is among the packs, and no task cuts a static axis.
                    return unsafe { this.map_boxes(nest, &whole.within(start, sizes), sink, scratch) };
                }
                let (sink, mark) = (Sink { walk: sink.walk.from(start), ..*sink }, scratch.mark());
                // SAFETY: the caller's promise, and the sink is narrowed as the part is.
                unsafe { this.compute(&whole.within(start, sizes), &sink, scratch) }
                    .map(|()| scratch.release(mark, true))
            };
            Scratch::with(room, &mut |scratch| {
                let mut tapes = ArrayVec::<_, 2>::new();
                for tile in tiles.common(TAPED).filter(|_| (needs_room || is_map) && cut.is_none()) {
                    let mut tape = Tape::default();
                    if !tape.record(sizes, &tile, &|ptr| scratch.holds(ptr), &mut |start, calls| {
                        compute(start, &tile, &mut scratch.rehearsing(calls))
                    })? {
                        break;
                    }
                    tapes.push((tile, tape));
                }
                turns.take(&mut |task| {
                    let mut numbers = task * each..tiles.len().min((task + 1) * each);
                    while !numbers.is_empty() {
                        let series = &tiles.series(numbers.clone());
                        if let Some((_, tape)) = tapes.iter_mut().find(|(tile, _)| *tile == series.sizes) {
                            // SAFETY: as above, and the tape was recorded in this scratch memory.
                            let Some((done, made)) = (unsafe {
                                tape.play(series, [profile.looks_ahead(), profile.looks_back()])?
                            }) else {
                                numbers.start += series.len;
                                continue;
                            };
                            (numbers.start, scratch.made) = (numbers.start + done, made);
                        }
                        let (start, sizes) = tiles.get(numbers.start);
                        compute(&start, &sizes, scratch)?;
                        numbers.start += 1;
                    }
                    Ok(())
                })
            })
        })
    }

    /// Computes a reduction that has few results, with the terms of each shared among tasks.
    ///
    /// # Safety
    /// As for [`Deferred::produce`], and it is ready. The tree was made for that `room`.
    unsafe fn in_segments(
        &self,
        cx: Cx<'_>,
        tree: &Tree<'_, 'a>,
        room: Option<usize>,
        out: &Walk,
        cost: usize,
    ) -> Result<()> {
        let (tiles, terms, folding) = (tree.kept.len(), tree.reduced.len(), tree.folding);
        let segments = (cost / TASK_COST / tiles).clamp(1, FEW_TASKS / tiles).min(tree.segments());
        let bytes = (count(&tree.kept.get(0).1) * folding.accumulator.size).next_multiple_of(64);
        let mut storage =
            Storage::on_heap(tiles * segments * bytes / 8, std::alloc::Layout::new::<u64>(), false)?;
        cx.note_heap();
        // SAFETY: the tasks only read the deferred values, whose kernels are `Sync`, and each writes its own totals.
        let shared = unsafe { Shared::new((tree, storage.as_mut_ptr())) };
        let totals =
            |tile: usize, segment: usize| shared.get().1.wrapping_add((tile * segments + segment) * bytes);
        let is_answered = [const { AtomicBool::new(false) }; FEW_TASKS];
        cx.threads.share(tiles * segments, cost, &|turns| {
            let tree = shared.get().0;
            Scratch::with(room, &mut |scratch| {
                let mark = scratch.mark();
                turns.take(&mut |number| {
                    let (tile, segment) = (number % tiles, number / tiles);
                    let range = portion(terms, segments, segment);
                    let (own, totals) = (&tree.kept.get(tile), totals(tile, segment));
                    // SAFETY: the caller's promise, and these totals have room for any tile.
                    unsafe {
                        if is_answered[tile].load(Relaxed) {
                            (tree.folding.accumulator.start)(totals, count(&own.1));
                        } else {
                            tree.total(own, range, totals, scratch)?;
                            is_answered[tile].fetch_or(tree.is_answered(totals, count(&own.1)), Relaxed);
                        }
                    }
                    scratch.release(mark, true);
                    Ok(())
                })
            })
        })?;
        // A rescue needs this memory. It is taken before the first tile is written, so that a refusal writes none.
        Scratch::with(room.filter(|_| folding.scale.is_watched), &mut |scratch| {
            (0..tiles).try_for_each(|number| {
                let tile = tree.kept.get(number);
                // SAFETY: every segment's totals are complete, and lie apart from the others and from the output.
                unsafe {
                    for apart in (0..FEW_TASKS.ilog2()).map(|level| 1 << level) {
                        for segment in (apart..segments).step_by(2 * apart) {
                            (folding.accumulator.join)(
                                totals(number, segment - apart),
                                totals(number, segment),
                                count(&tile.1),
                            );
                        }
                    }
                    tree.deliver(&tile, totals(number, 0), out, scratch)
                }
            })
        })
    }
}
