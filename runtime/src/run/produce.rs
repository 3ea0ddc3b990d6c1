//! Computes all of a value into memory: shares its tiles among threads, and gives it to whoever needs its elements.

use super::context::Cx;
use super::deferred::{Deferred, Folding, Nest, Work, admit};
use super::fold::Tree;
use super::scratch::{LINE, Scratch};
use super::store::{release, retain};
use super::tape::Tape;
use super::threads::Shared;
use super::value::Value;
use crate::element::Number;
use crate::error::{Result, ensure};
use crate::nest::{Form, Walk, copy};
use crate::routine::Copying;
use crate::schedule::limits::{
    DIRECT, FEW_TASKS, HEAVY, JOINED_TASK_COST, SCRATCH, SMALL, SMALL_SCRATCH, TAPED, TASK_COST,
};
use crate::schedule::{Located, Part, Tiles, count, grow};
use crate::shape::rank::Rank;
use crate::strided::{MAX_RANK, Memory, Sizes};
use crate::tensor::{Buffer, Storage};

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
        let _busy = cx.busy();
        // SAFETY: the caller's promise, and the value is ready.
        unsafe {
            match &self.work {
                Work::Whole(whole) => {
                    whole.compute(cx, self.inputs, &Memory::dense(sink.walk.ptr, self.dtype, self.extents))
                }
                _ if !self.needs_heap() => Scratch::with(None, &mut |scratch| {
                    self.compute(&Part::whole(self.extents.slots()), sink, scratch)
                }),
                _ => self.in_tasks(cx, sink),
            }
        }
    }

    /// Whether it may take scratch memory from the heap.
    pub(super) fn needs_heap(&self) -> bool {
        self.domain.count() > if self.domain == self.extents { DIRECT } else { SMALL }
            || !self.fits_the_stack()
    }

    fn fits_the_stack(&self) -> bool {
        self.pending().next().is_none()
            && !matches!(&self.work, Work::Nest(nest) if self.least_scratch(nest) > SMALL_SCRATCH)
    }

    /// Cuts the result into tasks. They depend on its cost alone, and so no bit depends on the number of threads.
    ///
    /// # Safety
    /// As for [`Deferred::produce`], and it is ready.
    #[inline(never)]
    unsafe fn in_tasks(&self, cx: Cx<'_>, sink: &Sink) -> Result<()> {
        let (sizes, each) = (self.extents.slots(), self.profile.get().cost);
        let (whole, cost) = (Part::whole(sizes), each.saturating_mul(self.extents.count()));
        let (mut task, mut tile, mut order) = ([1; MAX_RANK], *sizes, [5, 4, 3, 2, 1, 0]);
        // A sample may have to do with the memory that its batch has obtained.
        let room =
            if cx.sample.is_some() { SCRATCH } else { self.profile.get().scratch().next_multiple_of(LINE) };
        let mut needs_heap = !self.fits_the_stack();
        match &self.work {
            Work::Nest(nest @ Nest { folding: Some(folding), .. }) => {
                let tree = Tree::new(self, nest, folding, &whole, SCRATCH);
                if tree.kept.len() < FEW_TASKS / 4 && tree.reduced.len() > 1 && cost >= 2 * TASK_COST {
                    // SAFETY: the caller's promise.
                    return unsafe { self.in_segments(cx, &tree, folding, &sink.walk, cost) };
                }
                (tile, needs_heap) = (tree.kept.get(0).1, true);
                // Short rows are cut finer than the nest needs, but long ones only where it cuts them.
                let is_fine = |slot: usize| slot == nest.form.col() || nest.form.whole().has(slot);
                task = std::array::from_fn(|slot| if is_fine(slot) { tile[slot] } else { 1 });
            }
            Work::Nest(nest) if sink.is_ordered || nest.form.is_ordered => task = *sizes,
            Work::Nest(nest) => {
                let tiling = self.tiling(nest, &whole, sink, room);
                if tiling.tile != *sizes {
                    (task, tile, needs_heap) = (tiling.tile, tiling.tile, true);
                }
                nest.form.whole().iter().for_each(|slot| task[slot] = sizes[slot]);
                order[..tiling.order().len()].copy_from_slice(tiling.order());
                order[tiling.order().len()..].fill(tiling.order()[0]);
            }
            _ => {}
        }
        let task_cost = if self.profile.get().has_join { JOINED_TASK_COST } else { TASK_COST };
        grow(&mut task, sizes, order, (task_cost / each).max(self.extents.count() >> 12));
        let tile: Sizes = std::array::from_fn(|slot| tile[slot].min(task[slot]).min(sizes[slot]));
        let (tiles, each) = (Tiles::new(sizes, &tile), count(&task) / count(&tile));
        let room = cx.scratch(needs_heap, room);
        // SAFETY: the tasks only read the deferred values, whose kernels are `Sync`, and each writes its own elements.
        let shared = unsafe { Shared::new((self, sink)) };
        cx.threads.share(tiles.len().div_ceil(each), cost, &|turns| {
            let &(this, sink) = shared.get();
            let compute = |start: &Sizes, sizes: &Sizes, scratch: &mut Scratch<'_, 'a>| {
                let (sink, mark) = (Sink { walk: sink.walk.from(start), ..*sink }, scratch.mark());
                // SAFETY: the caller's promise, and the sink is narrowed as the part is.
                unsafe { this.compute(&whole.within(start, sizes), &sink, scratch) }
                    .map(|()| scratch.release(mark, true))
            };
            Scratch::with(room, &mut |scratch| {
                let mut tape = Tape::default();
                let is_taped = needs_heap
                    && tiles.len() >= TAPED
                    && tape.record(sizes, &tile, &|ptr| scratch.holds(ptr), &mut |start, calls| {
                        compute(start, &tile, &mut scratch.rehearsing(calls))
                    })?;
                turns.take(&mut |task| {
                    (task * each..tiles.len().min((task + 1) * each)).try_for_each(|number| {
                        match tiles.get(number) {
                            // SAFETY: as above, and the tape was recorded in this scratch memory.
                            (start, sizes) if is_taped && sizes == tile => unsafe { tape.play(&start) },
                            (start, sizes) => compute(&start, &sizes, scratch),
                        }
                    })
                })
            })
        })
    }

    /// Computes a reduction that has few results, with the terms of each shared among tasks.
    ///
    /// # Safety
    /// As for [`Deferred::produce`], and it is ready.
    unsafe fn in_segments(
        &self,
        cx: Cx<'_>,
        tree: &Tree<'_, 'a>,
        folding: &Folding,
        out: &Walk,
        cost: usize,
    ) -> Result<()> {
        let (tiles, terms) = (tree.kept.len(), tree.reduced.len());
        let segments = (cost / TASK_COST / tiles).clamp(1, FEW_TASKS / tiles).min(terms);
        let bytes = (count(&tree.kept.get(0).1) * folding.accumulator.size).next_multiple_of(64);
        let mut storage =
            Storage::on_heap(tiles * segments * bytes / 8, std::alloc::Layout::new::<u64>(), false)?;
        cx.note_heap();
        // SAFETY: the tasks only read the deferred values, whose kernels are `Sync`, and each writes its own totals.
        let shared = unsafe { Shared::new((tree, storage.as_mut_ptr())) };
        let totals =
            |tile: usize, segment: usize| shared.get().1.wrapping_add((tile * segments + segment) * bytes);
        let begin = |segment: usize| terms / segments * segment + (terms % segments).min(segment);
        cx.threads.share(tiles * segments, cost, &|turns| {
            let tree = shared.get().0;
            Scratch::with(Some(SCRATCH), &mut |scratch| {
                let mark = scratch.mark();
                turns.take(&mut |number| {
                    let (tile, segment) = (number % tiles, number / tiles);
                    let range = begin(segment)..begin(segment + 1);
                    // SAFETY: the caller's promise, and these totals have room for any tile.
                    unsafe { tree.total(&tree.kept.get(tile), range, totals(tile, segment), scratch)? };
                    scratch.release(mark, true);
                    Ok(())
                })
            })
        })?;
        (0..tiles).map(|number| (number, tree.kept.get(number))).try_for_each(|(number, tile)| {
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
                tree.deliver(&tile, totals(number, 0), out, &mut Scratch::none())
            }
        })
    }
}

impl<'a> Value<'a> {
    /// Writes the elements to new memory of their type.
    ///
    /// # Safety
    /// `out` is distinct elements that may be written, and overlaps nothing that the value reads. The value broadcasts
    /// to its extents.
    pub(crate) unsafe fn write_to(mut self, cx: Cx<'a>, out: &Memory) -> Result<()> {
        admit(cx, std::slice::from_mut(&mut self))?;
        retain(&[self]);
        // SAFETY: the caller's promise.
        unsafe { self.write_retained(cx, out) }
    }

    /// # Safety
    /// As for [`Value::write_to`]. The value has been admitted and retained, and is released here.
    unsafe fn write_retained(self, cx: Cx<'a>, out: &Memory) -> Result<()> {
        let (inputs, sink) = ([self], Sink::new(Walk::of(out)));
        // SAFETY: the caller's promise.
        unsafe {
            match self.pending().map(|deferred| (deferred, self.filling(deferred, out))) {
                _ if out.extents.count() == 0 => {}
                None if out.extents.count() <= SMALL => copy(&self.walk(), &sink.walk, out.extents.slots()),
                Some((deferred, Some(walk))) if deferred.users.get() == 1 => {
                    deferred.produce(cx, &Sink::new(walk)).map_err(|error| error.during(deferred.text))?
                }
                _ => Deferred::new(cx, copying(self.dtype.size()), &inputs, out.extents, self.dtype, "")
                    .produce(cx, &sink)?,
            }
        }
        release(&inputs);
        Ok(())
    }

    /// Where `deferred` must write to fill `out` with this view of it, if the view is all of it, and either keeps the order
    /// or has the steps for which its nest was compiled.
    pub(super) fn filling(&self, deferred: &Deferred<'_>, out: &Memory) -> Option<Walk> {
        let (own, is_in_order) =
            (deferred.extents.slots(), self.offset == 0 && self.strides == self.extents.row_major());
        if self.sizes() != out.extents.slots()
            || self.own_extents().count() != count(own)
            || out.extents.count() != count(own)
        {
            return None;
        }
        if is_in_order && out.is_dense() {
            return Some(Walk::dense(out.ptr, out.dtype.size(), own));
        }
        let (offset, strides) =
            Located::of(own, self.offset, self.sizes(), &self.strides)?.placed(&out.strides);
        let suits = match &deferred.work {
            Work::Whole(_) => false,
            Work::Nest(Nest { form, folding: None, .. })
                if form.width > 1 && form.operands[0].lane.is_none() =>
            {
                form.operands[0].accepts(&strides, own, form.col(), form.width)
            }
            _ => is_in_order,
        };
        suits.then(|| Walk { strides, ..Walk::of(out).moved(offset) })
    }

    /// The same elements in memory. They are computed now if need be, and stay for as long as the context.
    pub(crate) fn in_memory(mut self, cx: Cx<'a>) -> Result<Self> {
        admit(cx, std::slice::from_mut(&mut self))?;
        match self.deferred {
            Some(deferred)
                if self.own_extents().count() < deferred.extents.count() && deferred.stored().is_none() =>
            {
                self.snapshot(cx)
            }
            Some(deferred) => Ok(Self { base: deferred.keep(cx)?, deferred: None, ..self }),
            None => Ok(self),
        }
    }

    /// A copy of a normalised value. What only repeats is stored once.
    pub(super) fn snapshot(self, cx: Cx<'a>) -> Result<Self> {
        let mut own = Self { extents: self.own_extents(), ..self }.copied(cx)?;
        own.normalise();
        Ok(Self { extents: self.extents, ..own })
    }

    /// A contiguous copy, in row-major order.
    pub(super) fn copied(self, cx: Cx<'a>) -> Result<Self> {
        let copy = Self::temporary(cx, self.dtype, self.extents)?;
        // SAFETY: the temporary is new, and has these extents.
        unsafe { self.write_to(cx, &copy.memory())? };
        Ok(copy.named(self.layout))
    }

    /// The first of the elements, contiguous and in row-major order. They are copied only if need be, or if they are a
    /// target's.
    pub(crate) fn contiguous(&self, cx: Cx<'a>) -> Result<*mut u8> {
        Ok(if self.is_dense() && self.target_of.is_none() { self.first() } else { self.copied(cx)?.base })
    }

    /// The same with the extents and the names.
    pub(crate) fn dense_memory(&self, cx: Cx<'a>) -> Result<Memory> {
        Ok(Memory { layout: self.layout, ..Memory::dense(self.contiguous(cx)?, self.dtype, self.extents) })
    }

    /// The elements in a buffer of their own.
    #[inline(never)]
    pub(crate) fn into_buffer(mut self, cx: Cx<'a>) -> Result<Buffer> {
        admit(cx, std::slice::from_mut(&mut self))?;
        retain(&[self]);
        // What is stored on the way is then freed before the buffer is taken.
        if let Some(deferred) = self.pending().filter(|deferred| self.is_all_of(deferred)) {
            deferred.make_ready(cx).map_err(|error| error.during(deferred.text))?;
        }
        // SAFETY: the buffer is new and has the value's type and extents, and all of it is written.
        unsafe {
            Buffer::filled(self.dtype, self.extents, self.layout, |memory| self.write_retained(cx, &memory))
        }
    }

    /// The one element of a value of rank 0.
    #[inline(never)]
    pub(crate) fn item(self, cx: Cx<'a>) -> Result<Number> {
        ensure!(self.extents.rank() == 0, Shape, "expected one number, found shape {}", self.extents);
        // SAFETY: a tensor of rank 0 has one element.
        Ok(unsafe { Number::read(self.in_memory(cx)?.first(), self.dtype) })
    }

    fn inspect_tiles(
        mut self,
        cx: Cx<'a>,
        inspect: &mut dyn FnMut(*const u8, usize) -> Result<()>,
    ) -> Result<()> {
        admit(cx, std::slice::from_mut(&mut self))?;
        let own = self.own_extents();
        // Whatever is stored on the way will be wanted again.
        let inputs = [self];
        retain(&inputs);
        let (root, mut tile) =
            (Deferred::new(cx, copying(self.dtype.size()), &inputs, own, self.dtype, ""), [1; MAX_RANK]);
        root.make_ready(cx)?;
        if let Some(deferred) = self.pending().filter(|deferred| {
            deferred.profile.get().cost >= HEAVY && deferred.extents.count() <= own.count()
        }) {
            deferred.store(cx)?;
            root.make_ready(cx)?;
        }
        grow(&mut tile, own.slots(), (0..MAX_RANK).rev(), SMALL_SCRATCH / 2 / self.dtype.size());
        let (tiles, whole, needs_heap) =
            (Tiles::new(own.slots(), &tile), Part::whole(own.slots()), !root.fits_the_stack());
        let _busy = cx.busy();
        Scratch::with(cx.scratch(needs_heap, SCRATCH), &mut |scratch| {
            let (run, mark) = (scratch.take(count(&tile) * root.dtype.size()), scratch.mark());
            (0..tiles.len()).map(|number| tiles.get(number)).try_for_each(|(start, sizes)| {
                let sink = Sink::new(Walk::dense(run, root.dtype.size(), &sizes));
                // SAFETY: the root is ready, and the run has room for a tile.
                unsafe { root.compute(&whole.within(&start, &sizes), &sink, scratch)? };
                scratch.release(mark, true);
                inspect(run, count(&sizes))
            })
        })
    }
}

impl<'a, R: Rank> Value<'a, R> {
    /// Calls `inspect` with the distinct elements in row-major order, as pointers to runs and their lengths.
    #[inline(always)]
    pub(super) fn inspect(
        &self,
        cx: Cx<'a>,
        inspect: &mut dyn FnMut(*const u8, usize) -> Result<()>,
    ) -> Result<()> {
        match self.shape().count() {
            0 => Ok(()),
            count if self.is_dense() => inspect(self.first(), count),
            _ => self.untyped().inspect_tiles(cx, inspect),
        }
    }
}

/// The work of copying one input.
fn copying<'a>(size: usize) -> Work<'a> {
    Work::Nest(Nest::new(Copying::of(size), Form::COPY))
}
