//! Lists, index tensors and masks: checks them, and gathers or scatters through them.

use std::marker::PhantomData;
use std::slice;

use smallvec::SmallVec;

use super::context::Cx;
use super::cursor::{Cursor, Selection, cannot_drop};
use super::deferred::{Nest, Work, defer};
use super::guard;
use super::mask::Mask;
use super::value::Value;
use super::write::{Target, write};
use crate::element::{DType, Number, Primitive, with_primitive};
use crate::error::{Result, ensure};
use crate::nest::Form;
use crate::routine::Kernel;
use crate::routine::indexed::{Axis, Combine, Gather, Scatter, first_outside};
use crate::routine::mask::Blend;
use crate::schedule::limits::INDEX_COST;
use crate::strided::{Bounds, Extents, MAX_RANK, Sizes, each_slot};

const GATHER: &Form = &Form::with_fixed(1);
const SCATTER: &Form = &Form { updates: true, is_ordered: true, ..Form::with_fixed(0) };
const BLEND: &Form = &Form { updates: true, ..Form::ANY };

/// Where an index stands in its subscript.
#[derive(Clone, Copy)]
pub struct Stand {
    /// Its number among the indices, and how many there are.
    pub number: usize,
    pub count: usize,
    /// The first slot of the operand that it covers.
    pub from: usize,
    /// The slot of the selection after the last that it gives.
    pub end: usize,
}

/// Fewer than `N` indices of one subscript, which are no single numbers and have been checked.
pub struct Picks<'a, const N: usize> {
    /// A place for the table or the values, and then each index, laid along its slots of the selection.
    inputs: [Value<'a>; N],
    axes: [Axis; N],
    count: usize,
    /// The extents that the indices give, and 1 elsewhere.
    sizes: Sizes,
    /// How far position 0 of the axes lies from the selection's first element.
    offset: isize,
    /// The one index, if it is a mask. Its positions may not be needed.
    mask: Option<Mask<'a>>,
}

impl<'a, const N: usize> Picks<'a, N> {
    #[inline(always)]
    pub fn new() -> Self {
        let axes = [Axis { dtype: DType::U8, bounds: Bounds::Strict, size: 1, stride: 0 }; N];
        Self { inputs: [Value::NOTHING; N], axes, count: 0, sizes: [1; MAX_RANK], offset: 0, mask: None }
    }

    /// Takes the next index, which is an integer tensor or a mask.
    #[inline(always)]
    pub fn add(
        &mut self,
        cx: Cx<'a>,
        cursor: &Cursor<'a>,
        index: Value<'a>,
        bounds: Bounds,
        Stand { number, count, from, end }: Stand,
    ) -> Result<()> {
        if index.dtype == DType::Bool {
            let mask = Mask::new(cursor, index, from, end)?;
            self.mask = (count == 1).then_some(mask);
            return if count == 1 { Ok(()) } else { self.add_positions(cx, number, &mask) };
        }
        let (size, stride) = (cursor.from.sizes()[from], cursor.from.strides[from]);
        let (allowed, limits) = (bounds.allowed(size), with_primitive!(integer I = index.dtype => I::LIMITS));
        if limits.0 < allowed.0 || limits.1 > allowed.1 {
            let (dtype, axis) = (index.dtype, cursor.axis(from));
            index.inspect(cx, move |run, len| {
                // SAFETY: a run holds that many elements of the index's type.
                let outside = unsafe { first_outside(dtype, run, len, allowed) };
                outside.map_or(Ok(()), |index| bounds.locate(index, axis, size).map(drop))
            })?;
        }
        self.lay(number, index, Axis { dtype: index.dtype, bounds, size, stride }, end)
    }

    #[inline(always)]
    fn add_positions(&mut self, cx: Cx<'a>, number: usize, mask: &Mask<'a>) -> Result<()> {
        let (positions, axis, offset) = mask.positions(cx)?;
        self.offset += offset;
        self.lay(number, positions, axis, mask.end)
    }

    /// Lays an index along the slots before `end`. Those of `at` end together, and broadcast.
    #[inline(always)]
    fn lay(&mut self, number: usize, index: Value<'a>, axis: Axis, end: usize) -> Result<()> {
        #[cold]
        fn refusal(sizes: Sizes, end: usize, theirs: Extents) -> Result<()> {
            let first = sizes.iter().position(|&size| size != 1).unwrap_or(0).min(end - theirs.rank());
            Extents::of_checked(&sizes[first..end]).broadcast(&theirs).map(drop)
        }
        let laid = index.ending_at(end);
        each_slot!(slot in laid.extents.rank() => match (self.sizes[slot], laid.sizes()[slot]) {
            (1, size) => self.sizes[slot] = size,
            (ours, theirs) if theirs == 1 || theirs == ours => {}
            _ => return refusal(self.sizes, end, index.extents),
        });
        (self.inputs[1 + number], self.axes[number], self.count) = (laid, axis, 1 + number);
        Ok(())
    }

    /// The view at position 0 of each indexed axis, with the extents that the indices give.
    #[inline(always)]
    fn spread(&self, mut view: Value<'a>) -> Result<Value<'a>> {
        assert!(self.count > 0, "a subscript that picks has an index");
        let (mut sizes, rank) = (*view.sizes(), view.extents.rank());
        each_slot!(slot in rank => if self.sizes[slot] != 1 {
            (sizes[slot], view.strides[slot]) = (self.sizes[slot], 0);
        });
        Ok(Value { extents: Extents::try_slots(sizes, rank)?, offset: view.offset + self.offset, ..view })
    }

    /// Reads the selection.
    #[inline(always)]
    pub fn gather(mut self, cx: Cx<'a>, selection: Selection<'a>, text: &'static str) -> Result<Value<'a>> {
        let view = selection.read()?;
        if let Some(mask) = self.mask {
            if let (1, Some(stride)) = (view.extents.rank(), mask.flat_stride()) {
                return Ok(mask.compress(cx, view, stride)?.named(view.layout));
            }
            self.add_positions(cx, 0, &mask)?;
        }
        let (view, count) = (self.spread(view)?, self.count);
        if view.extents.count() > 0 && self.axes.iter().any(|axis| axis.bounds == Bounds::Dropped) {
            return Err(cannot_drop());
        }
        self.inputs[0] = view;
        // SAFETY: the view is at position 0 of each axis. An index of an empty axis was refused unless it is empty too.
        let gathered = unsafe {
            if guard::admits_routine(&self.inputs, &view.extents) {
                let (out, axes) = (Value::temporary(cx, view.dtype, view.extents)?, self.axes);
                let kernel = Gather { size: view.dtype.size(), axes: &axes[..count] };
                guard::enter_routine(&kernel, GATHER, &view.extents, out.walk_now(), &self.inputs, count + 1);
                out
            } else {
                adapt_gather(cx, &mut { self.inputs }[..=count], &{ self.axes }[..count], text)?
            }
        };
        Ok(gathered.named(view.layout))
    }

    /// Combines `values` into the selection of a target. `divides` says that a value of zero is an error.
    #[inline(always)]
    pub fn scatter<T: Primitive, C: Combine<T>>(
        mut self,
        cx: Cx<'a>,
        selection: Selection<'a>,
        values: Value<'a>,
        divides: bool,
        commits: bool,
    ) -> Result<()> {
        let mut view = selection.view;
        assert!(view.dtype == T::DTYPE && values.dtype == T::DTYPE, "the element type of a target");
        // If the value is the same for each true position of one mask, no list of positions is needed.
        let blend = self.mask.filter(|mask| values.sizes()[mask.end - 1] == 1 && mask.can_spread(&view));
        if blend.is_none() {
            if let Some(mask) = self.mask {
                self.add_positions(cx, 0, &mask)?;
            }
            view = self.spread(view)?;
        }
        values.extents.fill(&view.extents)?;
        values.layout.merge(view.layout)?;
        if selection.is_dropped || self.axes.iter().any(|axis| axis.size == 0) {
            return cx.check();
        }
        // SAFETY: the kernels are for the type of the target and of the values, and the inputs broadcast to the view.
        unsafe {
            if let Some(mask) = blend {
                let (value, inputs) = mask.spread(view, values)?;
                return combine(
                    cx,
                    &Blend::<T, C>(PhantomData),
                    BLEND,
                    inputs,
                    2,
                    Target { value, commits },
                    divides,
                );
            }
            self.inputs[0] = values;
            let (axes, target) = (self.axes, Target { value: view, commits });
            let kernel = Scatter::<T, C>(&axes[..self.count], PhantomData);
            combine(cx, &kernel, SCATTER, self.inputs, 1 + self.count, target, divides)
        }
    }
}

/// # Safety
/// `inputs` are those of a [`Gather`] over `axes`, and the first has the extents of the result.
unsafe fn adapt_gather<'a>(
    cx: Cx<'a>,
    inputs: &mut [Value<'a>],
    axes: &[Axis],
    text: &'static str,
) -> Result<Value<'a>> {
    let Value { dtype, extents, .. } = inputs[0];
    let nest = Nest::new(cx.put(Gather { size: dtype.size(), axes: cx.put_all(axes)? })?, GATHER, INDEX_COST);
    // SAFETY: the caller's promise.
    unsafe { defer(cx, Work::Nest(nest), inputs, extents, dtype, text) }
}

/// Runs a kernel that updates a target from the first `count` inputs.
///
/// # Safety
/// As for [`write`].
#[inline(always)]
unsafe fn combine<'a, const N: usize>(
    cx: Cx<'a>,
    kernel: &impl Kernel,
    form: &'static Form,
    inputs: [Value<'a>; N],
    count: usize,
    target: Target<'a>,
    divides: bool,
) -> Result<()> {
    let extents = &target.value.extents;
    // SAFETY: the caller's promise. No input that is admitted overlaps the target.
    unsafe {
        if divides || !guard::admits_routine(&inputs, extents) || inputs.iter().any(Value::is_of_target) {
            return adapt_combine(
                cx,
                &Nest::new(kernel, form, 0),
                &{ inputs }[..count],
                &{ target },
                divides,
            );
        }
        cx.check()?;
        if target.commits {
            guard::enter_routine(kernel, form, extents, target.value.walk_now(), &inputs, count);
        }
    }
    Ok(())
}

/// # Safety
/// As for [`write`].
unsafe fn adapt_combine<'a>(
    cx: Cx<'a>,
    nest: &Nest<'_>,
    inputs: &[Value<'a>],
    target: &Target<'a>,
    divides: bool,
) -> Result<()> {
    let mut inputs = SmallVec::<[_; 4]>::from_slice(inputs);
    if divides && target.value.extents.count() > 0 {
        inputs[0] = nonzero_divisors(cx, inputs[0])?;
    }
    // SAFETY: the caller's promise.
    unsafe { write(cx, nest, &mut inputs, target) }
}

/// A copy of integers, none of which is zero.
fn nonzero_divisors<'a>(cx: Cx<'a>, mut divisors: Value<'a>) -> Result<Value<'a>> {
    divisors.normalise();
    let (divisors, size) = (divisors.snapshot(cx)?, divisors.dtype.size());
    divisors.inspect(cx, |run, len| {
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
