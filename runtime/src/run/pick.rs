//! Lists, index tensors and masks: checks them, and gathers or scatters through them.

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::context::Cx;
use super::deferred::defer;
use super::guard;
use super::mask::Mask;
use super::update::{Blending, Manner, combine, try_blend, untyped};
use super::value::{Any, Value};
use super::work::{Indexing, Nest, Work};
use crate::element::{DType, Number, Primitive, with_primitive};
use crate::error::{Error, Result, error};
use crate::nest::Form;
use crate::nest::route::Route;
use crate::routine::combine::Combine;
use crate::routine::indexed::{Axis, Direct, Gather, RowCopy, Scatter, are_positions, first_outside};
use crate::schedule::limits::{INDEX_COST, SMALL};
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{Bounds, Extents, MAX_RANK, Slots, each_slot};

const GATHER: &Form = &Form { cost: INDEX_COST, ..Form::with_fixed(1) };
const SCATTER: &Form = &Form { cost: INDEX_COST, updates: true, is_ordered: true, ..Form::with_fixed(0) };

/// The indices of one subscript that are no single numbers, for a selection of the rank `R`. They have been checked.
pub struct Picks<'a, R: Rank> {
    /// A place for the table or the values, and then each index, laid along its slots of the selection.
    inputs: ArrayVec<Value<'a, R>, { 1 + MAX_RANK }>,
    axes: ArrayVec<Axis, MAX_RANK>,
    /// How far position 0 of the axes lies from the selection's first element.
    offset: isize,
    /// The last index, while it is still a mask. If it is the only one, its positions may not be needed.
    mask: Option<Mask<'a>>,
}

/// What takes the lists, index tensors and masks of a subscript: [`Picks`], or `()` where there may be none.
pub trait Picker<'a> {
    /// Takes the next index, for the axes of `source` from the slot `from`. Its own axes end before the slot `end` of the
    /// selection.
    fn add<From: Rank, Own: Rank>(
        &mut self,
        _: Cx<'a>,
        _source: &Value<'a, From>,
        _index: &Value<'a, Own>,
        _: Bounds,
        _from_end: (usize, usize),
    ) -> Result<()> {
        panic!("a list, tensor or mask cannot give a view")
    }
}

impl Picker<'_> for () {}

impl<'a, R: Rank> Picker<'a> for Picks<'a, R> {
    #[inline(always)]
    fn add<From: Rank, Own: Rank>(
        &mut self,
        cx: Cx<'a>,
        source: &Value<'a, From>,
        index: &Value<'a, Own>,
        bounds: Bounds,
        (from, end): (usize, usize),
    ) -> Result<()> {
        cx.check()?;
        if self.mask.is_some() {
            self.list_mask(cx)?;
        }
        if index.dtype == DType::Bool {
            self.mask = Some(Mask::new(source, index, from, end)?);
            return Ok(());
        }
        // Each use makes its own axis. One that a call also takes would live in memory, and its copy would stall.
        let axis =
            || Axis { dtype: index.dtype, bounds, size: source.size(from), stride: source.stride(from) };
        let count = index.shape().count();
        let is_plain = count <= SMALL && index.is_dense();
        // SAFETY: these are the elements of the index.
        if is_plain && unsafe { are_positions(index.dtype, index.first(), count, source.size(from)) } {
            return self.lay(index, axis(), end);
        }
        self.check(cx, &mut { *index }, axis(), from + source.rank() - MAX_RANK, end)
    }
}

impl<'a, R: Rank> Picks<'a, R> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { inputs: ArrayVec::new(), axes: ArrayVec::new(), offset: 0, mask: None }
    }

    /// Lays an integer index, if all of it lies on the axis with this `number`.
    #[inline(never)]
    fn check<Own: Rank>(
        &mut self,
        cx: Cx<'a>,
        index: &mut Value<'a, Own>,
        axis: Axis,
        number: usize,
        end: usize,
    ) -> Result<()> {
        if index.deferred.is_some() {
            // What the check stores then serves the gather too.
            let mut own = index.untyped();
            own.isolate(cx)?;
            *index = own.ranked();
        }
        if may_refuse(&axis) {
            // SAFETY: a run holds that many elements of the index's type.
            index.inspect(cx, &mut |run, len| unsafe { check_run(&axis, number, run, len) })?;
        }
        self.lay(index, axis, end)
    }

    /// Turns the mask, if there is one, into its positions.
    #[inline(never)]
    fn list_mask(&mut self, cx: Cx<'a>) -> Result<()> {
        let Some(mask) = &self.mask else { return Ok(()) };
        let ((positions, axis, offset), end) = (mask.list(cx)?, mask.end);
        (self.offset, self.mask) = (self.offset + offset, None);
        self.lay(&positions, axis, end)
    }

    /// Lays an index along the slots before `end`. Those of `at` end together, and broadcast. The first input has the
    /// extents that they give so far.
    #[inline(always)]
    fn lay<Own: Rank>(&mut self, index: &Value<'a, Own>, axis: Axis, end: usize) -> Result<()> {
        #[cold]
        fn refusal(ours: Extents, end: usize, theirs: Extents) -> Result<()> {
            let first = ours.slots().iter().position(|&size| size != 1).unwrap_or(0).min(end - theirs.rank());
            Extents::of_checked(&ours.slots()[first..end]).broadcast(&theirs).map(drop)
        }
        if self.inputs.is_empty() {
            self.inputs.push(Value::zero(DType::Bool, R::SLOTS));
        }
        let (all, mut laid) = (&mut self.inputs[0], index.first_as::<R>(R::SLOTS));
        each_slot!(slot in R::SLOTS => if slot < end {
            let own = slot + MAX_RANK - end;
            laid.set(slot, index.size(own), index.stride(own));
            match (all.size(slot), index.size(own)) {
                (1, size) => all.set(slot, size, 0),
                (ours, theirs) if theirs == 1 || theirs == ours => {}
                _ => return refusal(all.shape(), end, index.shape()),
            }
        });
        self.inputs.push(laid);
        self.axes.push(axis);
        Ok(())
    }

    /// Gives a view at position 0 of each indexed axis the extents of the indices, where it does not have them.
    #[inline(always)]
    fn spread(&mut self, cx: Cx<'a>, view: &mut Value<'a, R>) -> Result<()> {
        if self.mask.is_some() {
            self.list_mask(cx)?;
        }
        let all = self.inputs.first().expect("a subscript that picks has an index");
        each_slot!(slot in R::SLOTS => if all.size(slot) != 1 && all.size(slot) != view.size(slot) {
            view.set(slot, all.size(slot), 0);
        });
        view.offset += self.offset;
        Extents::try_slots(*view.shape().slots(), R::SLOTS).map(drop)
    }

    /// Replaces `view`, which has extent 1 on the axes that the indices give, by the selection. If that is a line from a
    /// mask and stays `uncut`, it has an element for each flag, true or not.
    #[inline(never)]
    pub fn gather(
        &mut self,
        cx: Cx<'a>,
        view: &mut Value<'a, R>,
        text: &'static str,
        uncut: bool,
    ) -> Result<()> {
        if let (Some(mask), 1, []) = (&self.mask, R::SLOTS, &self.axes[..]) {
            if uncut {
                return mask.flatten(cx, view);
            } else if let Some(stride) = mask.flat_stride() {
                return mask.compress(cx, view, stride);
            }
        }
        self.spread(cx, view)?;
        let (dtype, extents) = (view.dtype, view.shape());
        if extents.count() > 0 && self.axes.iter().any(|axis| axis.bounds == Bounds::Dropped) {
            return Err(cannot_drop());
        }
        self.inputs[0] = view.reread();
        // SAFETY: the view is at position 0 of each axis. An index of an empty axis was refused unless it is empty too.
        unsafe {
            if !guard::admits_routine(&self.inputs, &extents) {
                *view = adapt_gather(cx, &mut untyped(&self.inputs)[..self.inputs.len()], &self.axes, text)?
                    .ranked();
                return Ok(());
            }
            view.move_to(cx.allocate(extents.count(), dtype.size())?);
            let kernel = &Gather { size: dtype.size(), axes: &self.axes };
            guard::enter_routine(kernel, GATHER, &extents, view.walk_now(), &self.inputs);
        }
        Ok(())
    }

    /// Combines `values` into the selection `view` of a target. There is a kernel to `blend` with if there may be a mask.
    #[inline(never)]
    pub fn scatter<T: Primitive, C: Combine<T>>(
        &mut self,
        cx: Cx<'a>,
        view: &mut Value<'a, R>,
        values: &mut Value<'a>,
        blend: Option<Blending<T>>,
        how: Manner,
    ) -> Result<()> {
        cx.check()?;
        assert!(view.dtype == T::DTYPE && values.dtype == T::DTYPE, "the element type of a target");
        if let (Some(blend), Some(mask), []) = (blend, &self.mask, &self.axes[..])
            // SAFETY: the kernel is for the type of the target and of the values.
            && unsafe { try_blend(cx, blend.kernel, mask, view, values, how)? }
        {
            return Ok(());
        }
        self.spread(cx, view)?;
        values.extents.fill(&view.shape())?;
        values.layout.merge(view.layout)?;
        if how.is_dropped || self.axes.iter().any(|axis| axis.size == 0) {
            return Ok(());
        }
        // SAFETY: the kernels are for the type of the target and of the values, and the inputs broadcast to the view.
        unsafe {
            self.inputs[0] = values.reread_as(R::SLOTS);
            let scatter = &Scatter::new::<T, C>(&self.axes);
            let nest = &Nest { indexing: Some(Indexing::Scatter(scatter)), ..Nest::new(scatter, SCATTER) };
            combine(cx, nest, &self.inputs, view, how)
        }
    }
}

/// The rows of `table` that `index` picks, if both are dense, there are few elements, and each index is a position as it
/// stands. The indices are then checked as they are followed. Whatever else is left to [`Picks`].
#[inline(always)]
pub fn take<'a, R: Rank, Own: Rank, To: Rank>(
    cx: Cx<'a>,
    table: &Value<'a, R>,
    index: &Value<'a, Own>,
) -> Option<Value<'a, To>> {
    if const { R::SLOTS == 0 || R::SLOTS + Own::SLOTS != To::SLOTS + 1 } || cx.has_failed() {
        return None;
    }
    let (first, mut sizes, mut row) = (MAX_RANK - R::SLOTS, [1; MAX_RANK], 1);
    each_slot!(slot in R::SLOTS => if slot > first {
        (sizes[slot], row) = (table.size(slot), row * table.size(slot));
    });
    each_slot!(slot in Own::SLOTS => sizes[slot + 1 - R::SLOTS] = index.size(slot));
    let (len, size) = (index.shape().count(), table.dtype.size());
    let axis =
        Axis { dtype: index.dtype, bounds: Bounds::Strict, size: table.size(first), stride: row as isize };
    let is_plain = table.is_dense() & index.is_dense() & table.layout.is_none() & index.dtype.is_integer();
    if !is_plain | (axis.size == 0) | !(1..=SMALL).contains(&len.saturating_mul(row)) {
        return None;
    }
    let (indices, out) = (Direct::new(&axis, index.first())?, cx.try_allocate(len * row, size)?.as_ptr());
    super::took("taken");
    let bytes = row * size;
    let copy = RowCopy { table: table.first(), stride: bytes as isize, out, step: bytes as isize, bytes };
    // SAFETY: both are dense and not empty, and the rows fill the memory, which is new.
    unsafe { copy.run(indices, len).then(|| Value::dense(out, table.dtype, &sizes, To::SLOTS)) }
}

/// From each line of `x` along an axis, the elements that the same line of `positions` names. The other axes broadcast.
pub fn take_along<'a>(
    cx: Cx<'a>,
    mut x: Value<'a>,
    positions: Value<'a>,
    axis: i32,
    text: &'static str,
) -> Result<Value<'a>> {
    assert!(x.rank() == positions.rank() && positions.dtype != DType::Bool, "the type of an index");
    x.isolate(cx)?;
    let (slot, mut picks) = (x.extents.slot_of(x.extents.axis(axis)?), Picks::<N<MAX_RANK>>::new());
    let others = |value: &Value<'_>| value.extents.collapsed(Slots(1 << slot));
    let lines = others(&x).broadcast(&others(&positions)).map_err(|_| {
        error!(
            Shape,
            "shapes {} and {} do not broadcast on the axes other than {axis}", x.extents, positions.extents
        )
    })?;
    let first = Value { extents: others(&x), ..x }.broadcast_to(lines)?;
    let [mut view, index] =
        [first, positions].map(|value| value.routed::<N<MAX_RANK>>(&Route::reversal(0, MAX_RANK)));
    picks.add(cx, &x, &index, Bounds::Strict, (slot, MAX_RANK))?;
    picks.gather(cx, &mut view, text, false)?;
    Ok(view.routed::<Any>(&Route::reversal(0, x.rank())).named(x.layout))
}

/// Whether the type of an index has any value that is an error on its axis.
fn may_refuse(axis: &Axis) -> bool {
    let (allowed, limits) =
        (axis.bounds.allowed(axis.size), with_primitive!(integer I = axis.dtype => I::LIMITS));
    limits.0 < allowed.0 || limits.1 > allowed.1
}

/// # Safety
/// `first` points to `len` indices of the type of `axis`.
unsafe fn check_run(axis: &Axis, number: usize, first: *const u8, len: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    let outside = unsafe {
        if are_positions(axis.dtype, first, len, axis.size) {
            return Ok(());
        }
        first_outside(axis.dtype, first, len, axis.bounds.allowed(axis.size))
    };
    outside.map_or(Ok(()), |index| axis.bounds.locate(index, number, axis.size).map(drop))
}

/// # Safety
/// `inputs` are those of a [`Gather`] over `axes`, and the first has the extents of the result.
unsafe fn adapt_gather<'a>(
    cx: Cx<'a>,
    inputs: &mut [Value<'a>],
    axes: &[Axis],
    text: &'static str,
) -> Result<Value<'a>> {
    let Value { dtype, extents, layout, .. } = inputs[0];
    let gather = cx.put(Gather { size: dtype.size(), axes: cx.put_all(axes)? })?;
    let nest = Nest { indexing: Some(Indexing::Gather(gather.axes)), ..Nest::new(gather, GATHER) };
    // SAFETY: the caller's promise.
    unsafe { defer(cx, Work::Nest(nest), inputs, extents, layout, dtype, text) }
}

#[cold]
pub(super) fn cannot_drop() -> Error {
    error!(Index, "only a target can drop an index")
}

/// A list of indices on the `axis` of that `size`, as positions, which then have other `bounds`. It keeps its integers at full width until here, so that
/// any bad one is an `Index` error.
pub fn listed<'a>(
    cx: Cx<'a>,
    items: &[i128],
    bounds: &mut Bounds,
    axis: usize,
    size: usize,
) -> Result<Value<'a>> {
    let positions = items.iter().map(|&item| bounds.locate(item, axis, size));
    let positions = positions.collect::<Result<SmallVec<[_; 8]>>>()?;
    let position = |at: usize| Number::Int(positions[at].map_or(-1, |position| position as i128));
    *bounds = if positions.contains(&None) { Bounds::Dropped } else { Bounds::Strict };
    Value::filled(cx, DType::I64, Extents::new(&[items.len()])?, &position)
}
