//! A mask as an index: the elements that it keeps, their positions, or its flags laid along a target.

use std::mem::MaybeUninit;
use std::slice;

use super::context::Cx;
use super::deferred::defer;
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::{DType, Primitive};
use crate::error::{Error, Result, error};
use crate::nest::{Expect, Form};
use crate::routine::indexed::Axis;
use crate::routine::{Kernel, Track, mask};
use crate::schedule::limits::{DIRECT, INDEX_COST, SMALL};
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{Bounds, Extents, LAST, Layout, MAX_RANK, Strides, each_slot, flat_stride, reach};

pub struct Mask<'a> {
    flags: Value<'a>,
    /// The same, if they are contiguous and are not the target's.
    ready: Option<&'a [bool]>,
    /// The strides of the axes that it covers, in its own slots.
    covered: Strides,
    /// The one stride that walks all of those, if there is one.
    stride: Option<isize>,
    /// The slot of the selection after the one that it gives.
    pub end: usize,
}

impl<'a> Mask<'a> {
    /// For the axes of `source` from the slot `from`.
    #[inline(always)]
    pub fn new<From: Rank, R: Rank>(
        source: &Value<'a, From>,
        flags: &Value<'a, R>,
        from: usize,
        end: usize,
    ) -> Result<Self> {
        #[cold]
        fn refusal(source: Extents, mask: Extents, from: usize) -> Error {
            let (sizes, axis) = (&source.slots()[from..from + mask.rank()], from - source.slot_of(0));
            error!(Shape, "a mask of shape {mask} does not fit the extents {sizes:?} from axis {axis}")
        }
        let (after, mut covered, mut fits) = (from + flags.rank(), [0; MAX_RANK], true);
        each_slot!(slot in R::SLOTS => {
            covered[slot] = source.stride(after + slot - MAX_RANK);
            fits &= source.size(after + slot - MAX_RANK) == flags.size(slot);
        });
        if !fits {
            return Err(refusal(source.shape(), flags.shape(), from));
        }
        let is_ready = flags.is_dense()
            & flags.target_of.is_none()
            & (flags.dtype == DType::Bool)
            & (flags.shape().count() > 0);
        // SAFETY: these are the mask's elements.
        let ready =
            is_ready.then(|| unsafe { slice::from_raw_parts(flags.first().cast(), flags.shape().count()) });
        Ok(Self { flags: flags.ranked(), ready, covered, stride: flat_stride(&flags.shape(), &covered), end })
    }

    #[inline(always)]
    pub fn flat_stride(&self) -> Option<isize> {
        self.stride
    }

    /// Its flags in row-major order. They stay for as long as the context.
    #[inline(always)]
    fn in_order(&self, cx: Cx<'a>) -> Result<&'a [bool]> {
        if let Some(flags) = self.ready { Ok(flags) } else { in_order(cx, &self.flags) }
    }

    /// Replaces the one element of `line` by those that it keeps of the line from there with that stride.
    #[inline(always)]
    pub fn compress<R: Rank>(&self, cx: Cx<'a>, line: &mut Value<'a, R>, stride: isize) -> Result<()> {
        let (flags, size) = (self.in_order(cx)?, line.dtype.size());
        if line.deferred.is_some() || flags.len() > SMALL {
            line.set(LAST, flags.len(), stride);
            *line = put_off(cx, line.untyped(), flags)?.reread();
            return Ok(());
        }
        let kept = cx.allocate(flags.len(), size)?;
        // SAFETY: the line has an element for each flag. The temporary is new, and has room for all.
        unsafe {
            line.set(LAST, mask::keep(flags, (line.first(), stride), size, kept, flags.len()), 0);
            line.move_to(kept);
        }
        Ok(())
    }

    /// Replaces the one element of `line` by all that it covers from there, in row-major order.
    #[inline(always)]
    pub fn flatten<R: Rank>(&self, cx: Cx<'a>, line: &mut Value<'a, R>) -> Result<()> {
        match self.stride {
            Some(stride) => line.set(LAST, self.len(), stride),
            None => {
                let mut all = Value { extents: self.flags.extents, strides: self.covered, ..line.untyped() };
                *line = all.reshape(cx, &[self.len() as i128])?.ranked();
            }
        }
        Ok(())
    }

    /// A line with an element for each flag, in the mask's own shape.
    pub fn unflatten(&self, line: &Value<'a>) -> Value<'a> {
        let strides = self.flags.extents.row_major().map(|step| step * line.stride(LAST));
        Value { extents: self.flags.extents, strides, layout: Layout::NONE, ..*line }
    }

    /// The number of its flags.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.flags.extents.count()
    }

    /// The operands of a [`Blend`](mask::Blend), with its rows and columns, if that can run at once. `view` is one element,
    /// or one row, for the first flag. Where it is one element, `values` are that or a line with one for each flag.
    /// Where it is a row, they are one element or such a row.
    #[inline(always)]
    pub fn admits<R: Rank>(
        &self,
        view: &Value<'a, R>,
        values: &Value<'a>,
    ) -> Option<([Track; 3], usize, usize)> {
        assert!(R::SLOTS == 1 || R::SLOTS == 2 && self.end == LAST, "a mask of elements or of rows");
        let (flags, stride, row) = (self.ready?, self.stride?, view.size(LAST));
        let is_plain = values.deferred.is_none() & values.target_of.is_none() & values.layout.is_none();
        if !is_plain | !(1..=DIRECT).contains(&flags.len().saturating_mul(row)) {
            return None;
        }
        let values = Track {
            col: if values.size(LAST) == 1 { 0 } else { values.stride(LAST) },
            ..Track::of(values.first())
        };
        let (out, own) = (Track::of(view.first()), Track::of(flags.as_ptr().cast_mut().cast()));
        Some(if R::SLOTS == 1 {
            ([Track { col: stride, ..out }, values, own], 1, flags.len())
        } else {
            let out = Track { row: stride, col: view.stride(LAST), ..out };
            ([out, values, Track { row: 1, col: 0, ..own }], flags.len(), row)
        })
    }

    /// Blends `values`, one for each true flag, into the line that starts at the one element of `view`, if it `commits`.
    ///
    /// # Safety
    /// The kernel is a [`Blend`](mask::Blend) for the type of both. The line has that stride, an element for each flag, and
    /// may be written.
    pub unsafe fn expand(
        &self,
        cx: Cx<'a>,
        blend: &dyn Kernel,
        view: &Value<'a>,
        stride: isize,
        values: &Value<'a>,
        commits: bool,
    ) -> Result<()> {
        super::took("expanded mask");
        let flags = self.in_order(cx)?;
        let count = mask::count(flags);
        values.extents.fill(&Extents::of_checked(&[count]))?;
        values.layout.merge(view.layout)?;
        let first = values.contiguous(cx)?;
        if commits {
            let out = Track { col: stride, ..Track::of(view.first()) };
            // SAFETY: the caller's promise. Neither the flags nor the values are the target's.
            unsafe { mask::blend_in_turn(blend, view.dtype.size(), flags, first, count, out) };
        }
        Ok(())
    }

    /// The index that it stands for, its axis, and the offset of position 0 on that.
    pub fn list(&self, cx: Cx<'a>) -> Result<(Line<'a>, Axis, isize)> {
        super::took("listed mask");
        let (flags, extents, dtype) = (self.in_order(cx)?, &self.flags.extents, usize::DTYPE);
        let (index, size, stride, low) = match self.stride {
            Some(stride) => (listed(cx, flags, |out| mask::positions(flags, out))?, flags.len(), stride, 0),
            None => {
                let (low, high) = reach(extents, &self.covered);
                let offset = |at| (extents.offset_of(at, &self.covered) - low) as usize;
                (
                    listed(cx, flags, |out| _ = mask::compress(flags, out, offset))?,
                    (high - low) as usize + 1,
                    1,
                    low,
                )
            }
        };
        Ok((index, Axis { dtype, bounds: Bounds::Strict, size, stride }, low))
    }

    /// Whether a selection of that rank has room for the axes that it covers.
    #[inline]
    pub fn fits_in(&self, rank: usize) -> bool {
        rank + self.flags.rank() <= MAX_RANK + 1
    }

    /// Makes the masked axes of `view` whole, and lays the values and its flags along it.
    pub fn spread(&self, view: &mut Value<'a>, [values, flags]: &mut [Value<'a>; 2]) -> Result<()> {
        *flags = self.flags.ranked();
        for _ in 1..flags.rank() {
            view.insert_axis(self.end - 1);
            values.insert_axis(self.end - 1);
        }
        each_slot!(slot in flags.rank() => view.set(slot + self.end - MAX_RANK, flags.size(slot), self.covered[slot]));
        (self.end..MAX_RANK).for_each(|_| flags.insert_axis(LAST));
        Extents::try_slots(*view.sizes(), view.rank()).map(drop)
    }
}

type Line<'a> = Value<'a, N<1>>;

/// The elements of a mask in row-major order. They stay for as long as the context.
fn in_order<'a>(cx: Cx<'a>, mask: &Value<'a>) -> Result<&'a [bool]> {
    assert!(mask.dtype == DType::Bool, "the element type of a mask");
    let first =
        if mask.deferred.is_some() { mask.in_memory(cx)?.contiguous(cx) } else { mask.contiguous(cx) }?;
    let len = mask.extents.count();
    // SAFETY: these are the mask's elements, and none of a target's.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(first.cast(), len) } })
}

/// What `flags` keep of a line that has an element for each, to be computed in tiles.
fn put_off<'a>(cx: Cx<'a>, line: Value<'a>, flags: &'a [bool]) -> Result<Value<'a>> {
    let (Value { dtype, layout, .. }, tally) = (line, mask::tally(flags));
    let first = cx.allocate(tally.len(), size_of::<usize>())?.cast::<usize>();
    // SAFETY: the memory is new, and has room for the tally. The kernel is given the inputs that it asks for, and has an
    // element for each true flag.
    unsafe {
        let before = slice::from_raw_parts(
            first,
            tally.enumerate().map(|(at, total)| first.add(at).write(total)).count(),
        );
        let extents = Extents::of_checked(&before[before.len() - 1..]);
        let kernel = cx.put(mask::Keep { flags, before, stride: line.stride(LAST), size: dtype.size() })?;
        let inputs = &mut [Value { extents, strides: [0; MAX_RANK], ..line }, Value::positions(extents)];
        defer(cx, Work::Nest(Nest::new(kernel, KEEP)), inputs, extents, layout, dtype, "")
    }
}

const KEEP: &Form = &{
    let mut form = Form { cost: INDEX_COST, ..Form::with_fixed(1) };
    form.operands[2] = Expect::FIXED;
    form
};

/// A line of `usize` in the context's memory, which `fill` writes with an element for each true flag.
#[inline(always)]
fn listed<'a>(cx: Cx<'a>, flags: &[bool], fill: impl FnOnce(&mut [MaybeUninit<usize>])) -> Result<Line<'a>> {
    let count = mask::count(flags);
    let first = cx.allocate(count, size_of::<usize>())?;
    // SAFETY: the memory is new, has that room, and is filled before it is read.
    unsafe {
        fill(slice::from_raw_parts_mut(first.cast(), count));
        Ok(Value::dense(first, usize::DTYPE, &[count; MAX_RANK], 1))
    }
}

/// The `usize` positions of true in a mask, in row-major order.
pub fn nonzero<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<Value<'a>> {
    let flags = in_order(cx, &mask)?;
    Ok(listed(cx, flags, |out| mask::positions(flags, out))?.ranked())
}
