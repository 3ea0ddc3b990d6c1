//! Lists, index tensors and masks: checks them, and gathers or scatters through them.

use std::marker::PhantomData;
use std::slice;

use smallvec::SmallVec;

use super::context::Cx;
use super::deferred::{Nest, Work, defer};
use super::mask::Mask;
use super::value::Value;
use super::write::{Target, write};
use crate::element::{DType, Number, Primitive, with_primitive};
use crate::error::{Error, Result, ensure, error};
use crate::nest::Form;
use crate::routine::Kernel;
use crate::routine::indexed::{Axis, Combine, Gather, Scatter, first_outside};
use crate::routine::mask::Blend;
use crate::schedule::limits::INDEX_COST;
use crate::strided::{Bounds, Extents, MAX_RANK, Sizes};

const GATHER: &Form = &Form::with_fixed(1);
const SCATTER: &Form = &Form { updates: true, is_ordered: true, ..Form::with_fixed(0) };
const BLEND: &Form = &Form { updates: true, ..Form::ANY };

/// The indices of one subscript that are no single numbers. They have been checked.
pub struct Picks<'a> {
    /// A place for the table or the values, and then each index, laid along its slots of the selection.
    inputs: SmallVec<[Value<'a>; 1 + MAX_RANK]>,
    axes: SmallVec<[Axis; MAX_RANK]>,
    /// How many there will be.
    count: usize,
    /// The extents that the indices give, and 1 elsewhere.
    sizes: Sizes,
    /// How far position 0 of the axes lies from the selection's first element.
    offset: isize,
    /// The one index, if it is a mask. Its positions may not be needed.
    mask: Option<Mask<'a>>,
}

impl<'a> Picks<'a> {
    #[inline]
    pub fn new(count: usize) -> Self {
        Self {
            inputs: SmallVec::new(),
            axes: SmallVec::new(),
            count,
            sizes: [1; MAX_RANK],
            offset: 0,
            mask: None,
        }
    }

    /// Takes the next index, an integer tensor or a mask, for the axes of `source` from the slot `from`. Its own axes end
    /// before the slot `end` of the selection.
    pub fn add(
        &mut self,
        cx: Cx<'a>,
        source: &Value<'a>,
        index: Value<'a>,
        bounds: Bounds,
        (from, end): (usize, usize),
    ) -> Result<()> {
        if index.dtype == DType::Bool {
            self.mask = Some(Mask::new(source, index, from, end)?);
            return if self.count == 1 { Ok(()) } else { self.list_mask(cx) };
        }
        let (dtype, size, axis) = (index.dtype, source.size(from), from - source.extents.slot_of(0));
        let (allowed, limits) = (bounds.allowed(size), with_primitive!(integer I = dtype => I::LIMITS));
        if limits.0 < allowed.0 || limits.1 > allowed.1 {
            index.inspect(cx, &mut |run, len| {
                // SAFETY: a run holds that many elements of the index's type.
                let outside = unsafe { first_outside(dtype, run, len, allowed) };
                outside.map_or(Ok(()), |index| bounds.locate(index, axis, size).map(drop))
            })?;
        }
        self.lay(index, Axis { dtype, bounds, size, stride: source.stride(from) }, end)
    }

    /// Turns the mask, if there is one, into its positions.
    fn list_mask(&mut self, cx: Cx<'a>) -> Result<()> {
        let Some(mask) = self.mask.take() else { return Ok(()) };
        let (positions, axis, offset) = mask.positions(cx)?;
        self.offset += offset;
        self.lay(positions, axis, mask.end)
    }

    /// Lays an index along the slots before `end`. Those of `at` end together, and broadcast.
    fn lay(&mut self, mut index: Value<'a>, axis: Axis, end: usize) -> Result<()> {
        let own = end - index.rank();
        for (slot, &theirs) in (own..).zip(&*index.extents) {
            if self.sizes[slot] == 1 {
                self.sizes[slot] = theirs;
            } else if theirs != 1 && theirs != self.sizes[slot] {
                let first = self.sizes.iter().position(|&size| size != 1).unwrap_or(0).min(own);
                Extents::of_checked(&self.sizes[first..end]).broadcast(&index.extents)?;
            }
        }
        index.end_at(end);
        if self.inputs.is_empty() {
            self.inputs.push(Value::NOTHING);
        }
        self.inputs.push(index);
        self.axes.push(axis);
        Ok(())
    }

    /// Gives `view`, which is at position 0 of each indexed axis, the extents of the indices.
    fn spread(&mut self, cx: Cx<'a>, view: &mut Value<'a>) -> Result<()> {
        self.list_mask(cx)?;
        assert!(!self.axes.is_empty(), "a subscript that picks has an index");
        for slot in (view.extents.slot_of(0)..MAX_RANK).filter(|&slot| self.sizes[slot] != 1) {
            view.set(slot, self.sizes[slot], 0);
        }
        view.offset += self.offset;
        Extents::try_slots(*view.sizes(), view.rank()).map(drop)
    }

    /// Reads the selection. `view` has extent 1 on the axes that the indices give.
    pub fn gather(&mut self, cx: Cx<'a>, mut view: Value<'a>, text: &'static str) -> Result<Value<'a>> {
        cx.check()?;
        if let Some(mask) = &self.mask
            && let (1, Some(stride)) = (view.rank(), mask.flat_stride())
        {
            return Ok(mask.compress(cx, &view, stride)?.named(view.layout));
        }
        self.spread(cx, &mut view)?;
        if view.extents.count() > 0 && self.axes.iter().any(|axis| axis.bounds == Bounds::Dropped) {
            return Err(cannot_drop());
        }
        self.inputs[0] = view;
        let nest = Nest::new(
            cx.put(Gather { size: view.dtype.size(), axes: cx.put_all(&self.axes)? })?,
            GATHER,
            INDEX_COST,
        );
        // SAFETY: the view is at position 0 of each axis. An index of an empty axis was refused unless it is empty too.
        Ok(unsafe { defer(cx, Work::Nest(nest), &mut self.inputs, view.extents, view.dtype, text) }?
            .named(view.layout))
    }

    /// Combines `values` into the selection of a target, unless that `is_dropped`. `divides` says that a value of zero is
    /// an error.
    #[inline(never)]
    pub fn scatter<T: Primitive, C: Combine<T>>(
        &mut self,
        cx: Cx<'a>,
        mut target: Target<'a>,
        values: Value<'a>,
        is_dropped: bool,
        divides: bool,
    ) -> Result<()> {
        assert!(target.value.dtype == T::DTYPE && values.dtype == T::DTYPE, "the element type of a target");
        if !self.prepare(cx, &mut target.value, values, is_dropped, divides)? {
            return Ok(());
        }
        let (scatter, blend) = (Scatter::<T, C>(&self.axes, PhantomData), Blend::<T, C>(PhantomData));
        let (kernel, form): (&dyn Kernel, _) =
            if self.mask.is_some() { (&blend, BLEND) } else { (&scatter, SCATTER) };
        // SAFETY: the kernel is for the type of the target and of the values, and the inputs broadcast to the view.
        unsafe { write(cx, &Nest::new(kernel, form, 0), &mut self.inputs, &target) }
    }

    /// Readies the inputs of a scatter, and tells whether there is anything to write. The mask stays if the value is the
    /// same for each of its true positions, since no list of those is then needed.
    fn prepare(
        &mut self,
        cx: Cx<'a>,
        view: &mut Value<'a>,
        mut values: Value<'a>,
        is_dropped: bool,
        divides: bool,
    ) -> Result<bool> {
        cx.check()?;
        if !self.mask.as_ref().is_some_and(|mask| values.size(mask.end - 1) == 1 && mask.can_spread(view)) {
            self.spread(cx, view)?;
        }
        values.extents.fill(&view.extents)?;
        values.layout.merge(view.layout)?;
        if is_dropped || self.axes.iter().any(|axis| axis.size == 0) {
            return Ok(false);
        }
        if let Some(mask) = &self.mask {
            self.inputs.extend([Value::NOTHING, mask.spread(view, &mut values)?]);
        }
        self.inputs[0] =
            if divides && view.extents.count() > 0 { nonzero_divisors(cx, values)? } else { values };
        Ok(true)
    }
}

#[cold]
pub(super) fn cannot_drop() -> Error {
    error!(Index, "only a target can drop an index")
}

/// A copy of integers, none of which is zero.
fn nonzero_divisors<'a>(cx: Cx<'a>, mut divisors: Value<'a>) -> Result<Value<'a>> {
    divisors.normalise();
    let (divisors, size) = (divisors.snapshot(cx)?, divisors.dtype.size());
    divisors.inspect(cx, &mut |run, len| {
        // SAFETY: a run holds that many integers of this size.
        let bytes = unsafe { slice::from_raw_parts(run, len * size) };
        let is_nonzero = |number: &[u8]| number.iter().any(|&byte| byte != 0);
        ensure!(bytes.chunks(size).all(is_nonzero), DivideByZero, "an integer is divided by zero");
        Ok(())
    })?;
    Ok(divisors)
}

/// A list of indices on the `axis` of that `size`, as positions. It keeps its integers at full width until here, so that
/// any bad one is an `Index` error.
pub fn listed<'a>(
    cx: Cx<'a>,
    items: &[i128],
    bounds: Bounds,
    axis: usize,
    size: usize,
) -> Result<(Value<'a>, Bounds)> {
    let positions = items.iter().map(|&item| bounds.locate(item, axis, size));
    let positions = positions.collect::<Result<SmallVec<[_; 8]>>>()?;
    let position = |at: usize| Number::Int(positions[at].map_or(-1, |position| position as i128));
    let index = Value::filled(cx, DType::I64, Extents::new(&[items.len()])?, &position)?;
    Ok((index, if positions.contains(&None) { Bounds::Dropped } else { Bounds::Strict }))
}
