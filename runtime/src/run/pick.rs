//! Lists, index tensors and masks: checks them, and gathers or scatters through them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use smallvec::SmallVec;

use super::context::Cx;
use super::cursor::{Cursor, Selection, cannot_drop};
use super::deferred::{Nest, Work, defer};
use super::value::Value;
use super::write::{Target, write};
use crate::element::{DType, Number, Primitive, with_primitive};
use crate::error::{Result, ensure};
use crate::nest::Form;
use crate::routine::Kernel;
use crate::routine::indexed::{Axis, Combine, Gather, Scatter, first_outside};
use crate::routine::mask::{self, Blend};
use crate::schedule::limits::INDEX_COST;
use crate::strided::{Bounds, Extents, LAST, Layout, MAX_RANK, Strides, reach, reshaped};

/// One index, which has been checked.
#[derive(Clone, Copy)]
struct Pick<'a> {
    index: Value<'a>,
    /// The axis that it picks from. A mask has none until its positions are found.
    axis: Axis,
    /// For a mask: the strides of the axes that it covers, in its own slots.
    covered: Strides,
    /// The slot of the selection after the last that it gives.
    end: usize,
}

/// The inputs of a gather or a scatter, and the axis of each index among them.
type Placed<'a> = (SmallVec<[Value<'a>; 4]>, SmallVec<[Axis; MAX_RANK]>);

/// The indices of one subscript that are no single numbers.
#[derive(Default)]
pub struct Picks<'a> {
    all: SmallVec<[Pick<'a>; 2]>,
    /// Whether an indexed axis is empty, so that every index was dropped.
    is_void: bool,
}

impl<'a> Picks<'a> {
    /// Takes an integer tensor or a mask for the axes from the slot `from`. Its own end before the slot `end`.
    #[inline(never)]
    pub fn add(
        &mut self,
        cx: Cx<'a>,
        cursor: &Cursor<'a>,
        index: Value<'a>,
        bounds: Bounds,
        from: usize,
        end: usize,
    ) -> Result<()> {
        let (whole, number, extents) = (&cursor.from, cursor.axis(from), index.extents);
        let (axis, mut covered) = (
            Axis { dtype: index.dtype, bounds, size: whole.sizes()[from], stride: whole.strides[from] },
            [0; MAX_RANK],
        );
        if index.dtype == DType::Bool {
            let sizes = &whole.sizes()[from..from + extents.rank()];
            ensure!(
                *extents == *sizes,
                Shape,
                "a mask of shape {extents} does not fit the extents {sizes:?} from axis {number}"
            );
            covered[extents.slot_of(0)..].copy_from_slice(&whole.strides[from..from + extents.rank()]);
        } else {
            let (allowed, limits) =
                (bounds.allowed(axis.size), with_primitive!(integer I = index.dtype => I::LIMITS));
            if limits.0 < allowed.0 || limits.1 > allowed.1 {
                index.inspect(cx, &mut |run, len| {
                    // SAFETY: a run holds that many elements of the index's type.
                    let outside = unsafe { first_outside(index.dtype, run, len, allowed) };
                    outside.map_or(Ok(()), |index| bounds.locate(index, number, axis.size).map(drop))
                })?;
            }
            self.is_void |= axis.size == 0;
        }
        self.all.push(Pick { index, axis, covered, end });
        Ok(())
    }

    /// Like [`Picks::add`], for a list. That keeps its integers at full width, so that any bad one is an `Index` error.
    pub fn add_list(
        &mut self,
        cx: Cx<'a>,
        cursor: &Cursor<'a>,
        items: &[i128],
        bounds: Bounds,
        from: usize,
        end: usize,
    ) -> Result<()> {
        let positions =
            items.iter().map(|&item| bounds.locate(item, cursor.axis(from), cursor.from.sizes()[from]));
        let positions = positions.collect::<Result<SmallVec<[_; 8]>>>()?;
        let position = |at: usize| Number::Int(positions[at].map_or(-1, |position| position as i128));
        let index = Value::filled(cx, DType::I64, Extents::new(&[items.len()])?, &position)?;
        self.add(
            cx,
            cursor,
            index,
            if positions.contains(&None) { Bounds::Dropped } else { Bounds::Strict },
            from,
            end,
        )
    }

    /// Turns masks into positions and lays each index along its axes of `view`, which gets their extents. The indices
    /// follow `first` among the inputs that this gives.
    fn place(&self, cx: Cx<'a>, view: &mut Value<'a>, first: Value<'a>) -> Result<Placed<'a>> {
        let (mut inputs, mut axes, mut sizes) =
            (SmallVec::<[_; 4]>::from_slice(&[first]), SmallVec::new(), *view.sizes());
        let mut shared: Option<(usize, Extents)> = None;
        for pick in &self.all {
            let (mut index, axis) = if pick.index.dtype == DType::Bool {
                pick.positions(cx, view)?
            } else {
                (pick.index, pick.axis)
            };
            // The indices of `at` end together, and broadcast.
            let extents = shared
                .filter(|&(end, _)| end == pick.end)
                .map_or(Ok(index.extents), |(_, theirs)| theirs.broadcast(&index.extents))?;
            shared = Some((pick.end, extents));
            let slots = pick.end - extents.rank()..pick.end;
            assert!(
                slots.clone().all(|slot| view.strides[slot] == 0 && slot >= view.extents.slot_of(0)),
                "an index has its own axes"
            );
            sizes[slots].copy_from_slice(&extents);
            (pick.end..MAX_RANK).for_each(|_| index = index.with_axis_at(LAST));
            inputs.push(index);
            axes.push(axis);
        }
        view.extents = Extents::new(&sizes[view.extents.slot_of(0)..])?;
        inputs[1..].iter().try_for_each(|index| index.extents.fill(&view.extents))?;
        Ok((inputs, axes))
    }

    /// The one index, if it is a mask.
    fn only_mask(&self) -> Option<&Pick<'a>> {
        self.all.first().filter(|pick| self.all.len() == 1 && pick.index.dtype == DType::Bool)
    }

    /// Reads the selection.
    #[inline(never)]
    pub fn gather(&self, cx: Cx<'a>, selection: Selection<'a>, text: &'static str) -> Result<Value<'a>> {
        let mut view = selection.read()?;
        if let Some(pick) = self.only_mask().filter(|_| view.extents.rank() == 1)
            && let Some(stride) = pick.flat_stride()
        {
            return Ok(pick.compress(cx, view, stride)?.named(view.layout));
        }
        let (mut inputs, axes) = self.place(cx, &mut view, Value::NOTHING)?;
        if view.extents.count() > 0 && axes.iter().any(|axis| axis.bounds == Bounds::Dropped) {
            return Err(cannot_drop());
        }
        inputs[0] = view;
        let kernel = cx.put(Gather { size: view.dtype.size(), axes: cx.put_all(&axes)? })?;
        let nest = Nest::new(kernel, const { &Form::with_fixed(1) }, INDEX_COST);
        // SAFETY: the view is at position 0 of each axis. An index of an empty axis was refused unless it is empty too.
        Ok(unsafe { defer(cx, Work::Nest(nest), &mut inputs, view.extents, view.dtype, text) }?
            .named(view.layout))
    }

    /// Combines `values` into the selection of a target. `divides` says that a value of zero is an error.
    #[inline(always)]
    pub fn scatter<T: Primitive, C: Combine<T>>(
        &self,
        cx: Cx<'a>,
        selection: Selection<'a>,
        values: Value<'a>,
        divides: bool,
        commits: bool,
    ) -> Result<()> {
        assert!(selection.view.dtype == T::DTYPE && values.dtype == T::DTYPE, "the element type of a target");
        let with_kernel: &WithKernel<'_> = &|axes, write| match axes {
            Some(axes) => write(&Scatter::<T, C>(axes, PhantomData)),
            None => write(&Blend::<T, C>(PhantomData)),
        };
        // SAFETY: the kernels are for the type of the target and of the values.
        unsafe { self.write(cx, selection, values, divides, commits, with_kernel) }
    }

    /// # Safety
    /// `with_kernel` gives the [`Scatter`] over those axes, or the [`Blend`], for the type of the view and the values.
    /// The view may be written.
    #[inline(never)]
    unsafe fn write(
        &self,
        cx: Cx<'a>,
        selection: Selection<'a>,
        mut values: Value<'a>,
        divides: bool,
        commits: bool,
        with_kernel: &WithKernel<'_>,
    ) -> Result<()> {
        let mut view = selection.view;
        // If the value is the same for each true position of one mask, no list of positions is needed.
        let blend = self.only_mask().filter(|pick| {
            values.sizes()[pick.end - 1] == 1
                && view.extents.rank() + pick.index.extents.rank() <= MAX_RANK + 1
        });
        let (mut inputs, axes) = if blend.is_some() {
            (SmallVec::from_slice(&[values]), SmallVec::new())
        } else {
            self.place(cx, &mut view, values)?
        };
        values.extents.fill(&view.extents)?;
        values.layout.merge(view.layout)?;
        if let Some(pick) = blend {
            let mask;
            (view, values, mask) = pick.spread(view, values)?;
            inputs = SmallVec::from_slice(&[values, mask]);
        }
        if selection.is_dropped || self.is_void || view.extents.count() == 0 {
            return cx.check();
        }
        if divides {
            inputs[0] = nonzero_divisors(cx, inputs[0])?;
        }
        let form = if blend.is_some() {
            const { &Form { updates: true, ..Form::ANY } }
        } else {
            const { &Form { updates: true, is_ordered: true, ..Form::with_fixed(0) } }
        };
        with_kernel(blend.is_none().then_some(&axes), &mut |kernel| {
            let (nest, mut inputs) = (Nest::new(kernel, form, 0), SmallVec::<[_; 4]>::from_slice(&inputs));
            // SAFETY: the caller's promise, and the inputs broadcast to the view.
            unsafe { write(cx, &nest, &mut inputs, &Target { value: view, commits }) }
        })
    }
}

type WithKernel<'k> =
    dyn Fn(Option<&[Axis]>, &mut dyn for<'n> FnMut(&'n (dyn Kernel + 'n)) -> Result<()>) -> Result<()> + 'k;

/// A copy of integers, none of which is zero.
fn nonzero_divisors<'a>(cx: Cx<'a>, mut divisors: Value<'a>) -> Result<Value<'a>> {
    divisors.normalise();
    let (divisors, size) = (divisors.snapshot(cx)?, divisors.dtype.size());
    divisors.inspect(cx, &mut |run, len| {
        // SAFETY: a run holds that many integers of this size.
        let bytes = unsafe { slice::from_raw_parts(run, len * size) };
        ensure!(
            bytes.chunks(size).all(|n| n.iter().any(|&byte| byte != 0)),
            DivideByZero,
            "an integer is divided by zero"
        );
        Ok(())
    })?;
    Ok(divisors)
}

/// The elements of a mask in row-major order.
fn flags<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<&'a [bool]> {
    assert_eq!(mask.dtype, DType::Bool, "the element type of a mask");
    let (mask, len) = (mask.contiguous(cx)?, mask.extents.count());
    // SAFETY: these are the mask's elements, and none of a target's.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(mask.first().cast(), len) } })
}

/// A line with an element for each true position of a mask, which `fill` writes. `T` has the size of `dtype`.
#[inline(always)]
fn kept<'a, T>(
    cx: Cx<'a>,
    mask: Value<'a>,
    dtype: DType,
    fill: impl FnOnce(&[bool], &mut [MaybeUninit<T>]),
) -> Result<Value<'a>> {
    let flags = flags(cx, mask)?;
    let count = mask::count(flags);
    let line = Value::temporary(cx, dtype, Extents::new(&[count + 1])?)?;
    // SAFETY: the temporary is new, and has room for one more than is kept.
    fill(flags, unsafe { slice::from_raw_parts_mut(line.base.cast(), count + 1) });
    Ok(Value { extents: Extents::of_checked(&[count]), ..line })
}

/// The `usize` positions of true in a mask, in row-major order.
pub fn nonzero<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<Value<'a>> {
    kept(cx, mask, usize::DTYPE, |flags, out| mask::compress(flags, out, |at| at))
}

impl<'a> Pick<'a> {
    /// The one stride that walks all the axes that a mask covers, if there is one.
    fn flat_stride(&self) -> Option<isize> {
        let extents = &self.index.extents;
        Some(reshaped(extents, &self.covered, &Extents::of_checked(&[extents.count()]))?[LAST])
    }

    /// The elements of `view` that a mask keeps, if they lie `stride` apart and there are no other axes.
    fn compress(&self, cx: Cx<'a>, view: Value<'a>, stride: isize) -> Result<Value<'a>> {
        let all = Value {
            extents: Extents::of_checked(&[self.index.extents.count()]),
            strides: [0, 0, 0, 0, 0, stride],
            ..view
        }
        .in_memory(cx)?;
        let (first, stride) = (all.first(), all.strides[LAST]);
        macro_rules! like {
            ($t:ty) => {
                // SAFETY: there is an element of this size for each flag.
                kept(cx, self.index, view.dtype, |flags, out| unsafe {
                    if stride == 1 {
                        mask::compress_slice::<$t>(
                            flags,
                            slice::from_raw_parts(first.cast(), flags.len()),
                            out,
                        )
                    } else {
                        mask::compress(flags, out, |at| *first.cast::<$t>().offset(at as isize * stride))
                    }
                })
            };
        }
        match view.dtype.size() {
            1 => like!(u8),
            2 => like!(u16),
            4 => like!(u32),
            _ => like!(u64),
        }
    }

    /// The index that a mask stands for, and its axis. `view` moves to position 0 of that.
    fn positions(&self, cx: Cx<'a>, view: &mut Value<'a>) -> Result<(Value<'a>, Axis)> {
        let (extents, axis) =
            (&self.index.extents, Axis { dtype: usize::DTYPE, bounds: Bounds::Strict, ..self.axis });
        if let Some(stride) = self.flat_stride() {
            return Ok((nonzero(cx, self.index)?, Axis { size: extents.count(), stride, ..axis }));
        }
        let (low, high) = reach(extents, &self.covered);
        view.offset += low;
        let offset = |at| (extents.offset_of(at, &self.covered) - low) as usize;
        let offsets = kept(cx, self.index, axis.dtype, |flags, out| mask::compress(flags, out, offset))?;
        Ok((offsets, Axis { size: (high - low) as usize + 1, stride: 1, ..axis }))
    }

    /// The view with the masked axes whole, and the values and the mask laid along it.
    fn spread(
        &self,
        mut view: Value<'a>,
        mut values: Value<'a>,
    ) -> Result<(Value<'a>, Value<'a>, Value<'a>)> {
        let (mut mask, width) = (self.index, self.index.extents.rank());
        for _ in 1..width {
            (view, values) = (view.with_axis_at(self.end - 1), values.with_axis_at(self.end - 1));
        }
        let mut sizes = *view.sizes();
        sizes[self.end - width..self.end].copy_from_slice(&mask.extents);
        view.strides[self.end - width..self.end].copy_from_slice(&self.covered[MAX_RANK - width..]);
        (view.extents, view.layout) = (Extents::new(&sizes[view.extents.slot_of(0)..])?, Layout::NONE);
        (self.end..MAX_RANK).for_each(|_| mask = mask.with_axis_at(LAST));
        [mask, values].iter().try_for_each(|input| input.extents.fill(&view.extents))?;
        Ok((view, values, mask))
    }
}
