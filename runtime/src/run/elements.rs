//! Gives the elements of a value to whoever needs them in memory, and computes them if need be.

use super::context::{Context, Cx, room};
use super::deferred::{Deferred, admit};
use super::produce::Sink;
use super::scratch::Scratch;
use super::store::{release, retain};
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::Number;
use crate::error::{Result, ensure};
use crate::nest::{Form, Walk, copy};
use crate::routine::Copying;
use crate::schedule::limits::{HEAVY, SCRATCH, SMALL, SMALL_SCRATCH};
use crate::schedule::{Located, Part, Tiles, count, grow};
use crate::shape::rank::Rank;
use crate::strided::{MAX_RANK, Memory};
use crate::tensor::Buffer;

/// Copies elements outside any statement.
///
/// # Safety
/// `from` may be read, and `to` is as for [`Value::write_to`].
pub unsafe fn copy_memory(from: &Memory, to: &Memory) -> Result<()> {
    let mut room = room::<1>();
    // SAFETY: the caller's promise.
    unsafe { Value::of(from).write_to(&Context::new(false, &mut room), to) }
}

impl<'a> Value<'a> {
    /// Writes the elements to new memory of their type.
    ///
    /// # Safety
    /// `out` is distinct elements that may be written, and overlaps nothing that the value reads. The value broadcasts
    /// to its extents.
    pub(crate) unsafe fn write_to(mut self, cx: Cx<'a>, out: &Memory) -> Result<()> {
        admit(cx, None, std::slice::from_mut(&mut self))?;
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
        admit(cx, None, std::slice::from_mut(&mut self))?;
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
    #[inline(always)]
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
        admit(cx, None, std::slice::from_mut(&mut self))?;
        retain(&[self]);
        if self.extents.count() > SMALL && self.is_zero() {
            super::took("zeroed");
            return Ok(Buffer::zeroed(self.dtype, self.extents)?.named(self.layout));
        }
        // What is stored on the way is then freed before the buffer is taken.
        if let Some(deferred) = self.pending().filter(|deferred| self.is_all_of(deferred)) {
            deferred.make_ready(cx).map_err(|error| error.during(deferred.text))?;
        }
        // SAFETY: the buffer is new and has the value's type and extents, and all of it is written.
        unsafe {
            Buffer::filled(self.dtype, self.extents, self.layout, |memory| self.write_retained(cx, &memory))
        }
    }

    /// Whether a normalised value repeats one element whose bits are zero. The allocator gives those without touching a page.
    fn is_zero(&self) -> bool {
        // SAFETY: a value in memory that is not empty has its first element.
        let bytes = || unsafe { std::slice::from_raw_parts(self.first(), self.dtype.size()) };
        self.deferred.is_none()
            && self.extents.count() > 0
            && self.own_extents().count() == 1
            && bytes().iter().all(|&byte| byte == 0)
    }

    /// The one element of a value of rank 0.
    #[inline(never)]
    pub(crate) fn item(self, cx: Cx<'a>) -> Result<Number> {
        cx.check()?;
        ensure!(self.extents.rank() == 0, Shape, "expected one number, found shape {}", self.extents);
        // SAFETY: a tensor of rank 0 has one element.
        Ok(unsafe { Number::read(self.in_memory(cx)?.first(), self.dtype) })
    }

    fn inspect_tiles(
        mut self,
        cx: Cx<'a>,
        inspect: &mut dyn FnMut(*const u8, usize) -> Result<()>,
    ) -> Result<()> {
        admit(cx, None, std::slice::from_mut(&mut self))?;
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
        grow(&mut tile, own.slots(), (0..MAX_RANK).rev(), SMALL_SCRATCH / 4 / self.dtype.size());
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
