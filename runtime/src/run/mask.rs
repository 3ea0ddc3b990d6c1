//! A mask as an index: the elements that it keeps, their positions, or its flags laid along a target.

use std::mem::MaybeUninit;
use std::slice;

use super::context::Cx;
use super::cursor::Cursor;
use super::value::Value;
use crate::element::{DType, Primitive};
use crate::error::{Error, Result, error};
use crate::routine::indexed::Axis;
use crate::routine::mask;
use crate::strided::{
    Bounds, Extents, LAST, Layout, MAX_RANK, Sizes, Strides, each_slot, flat_stride, reach,
};

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    flags: Value<'a>,
    /// The strides of the axes that it covers, in its own slots.
    covered: Strides,
    /// The slot of the selection after the one that it gives.
    pub end: usize,
}

impl<'a> Mask<'a> {
    /// For the axes from the slot `from`.
    #[inline(always)]
    pub fn new(cursor: &Cursor<'a>, flags: Value<'a>, from: usize, end: usize) -> Result<Self> {
        #[cold]
        fn refusal(mask: Extents, sizes: Sizes, axis: usize) -> Error {
            let sizes = &sizes[mask.slot_of(0)..];
            error!(Shape, "a mask of shape {mask} does not fit the extents {sizes:?} from axis {axis}")
        }
        let (mut sizes, mut covered, mut fits, rank) =
            ([1; MAX_RANK], [0; MAX_RANK], true, flags.extents.rank());
        each_slot!(slot in rank => {
            let theirs = from + slot + rank - MAX_RANK;
            (sizes[slot], covered[slot]) = (cursor.from.sizes()[theirs], cursor.from.strides[theirs]);
            fits &= sizes[slot] == flags.sizes()[slot];
        });
        if fits {
            Ok(Self { flags, covered, end })
        } else {
            Err(refusal(flags.extents, sizes, cursor.axis(from)))
        }
    }

    /// The one stride that walks all the axes that it covers, if there is one.
    #[inline(always)]
    pub fn flat_stride(&self) -> Option<isize> {
        flat_stride(&self.flags.extents, &self.covered)
    }

    /// The elements of `view` that it keeps, if they lie `stride` apart and there are no other axes.
    #[inline(always)]
    pub fn compress(&self, cx: Cx<'a>, view: Value<'a>, stride: isize) -> Result<Value<'a>> {
        let extents = Extents::of_slots([1, 1, 1, 1, 1, self.flags.extents.count()], 1);
        let all = Value { extents, strides: [0, 0, 0, 0, 0, stride], ..view };
        let all = if all.deferred.is_some() { all.in_memory(cx)? } else { all };
        // SAFETY: there is an element for each flag.
        let kept =
            unsafe { compressed(cx, flags(cx, self.flags)?, all.first(), all.strides[LAST], view.dtype) }?;
        Ok(kept.value(view.dtype))
    }

    /// The index that it stands for, its axis, and the offset of position 0 on that.
    #[inline(always)]
    pub fn positions(&self, cx: Cx<'a>) -> Result<(Value<'a>, Axis, isize)> {
        let (flags, dtype, bounds) = (flags(cx, self.flags)?, usize::DTYPE, Bounds::Strict);
        let (kept, size, stride, low) = match self.flat_stride() {
            Some(stride) => (positions(cx, flags)?, flags.len(), stride, 0),
            None => {
                let (low, high) = reach(&self.flags.extents, &self.covered);
                (
                    offsets(cx, flags, self.flags.extents, self.covered, low)?,
                    (high - low) as usize + 1,
                    1,
                    low,
                )
            }
        };
        Ok((kept.value(dtype), Axis { dtype, bounds, size, stride }, low))
    }

    /// Whether `view` has room for the axes that it covers.
    #[inline(always)]
    pub fn can_spread(&self, view: &Value<'_>) -> bool {
        view.extents.rank() + self.flags.extents.rank() <= MAX_RANK + 1
    }

    /// The view with the masked axes whole, and the values and the flags laid along it.
    #[inline(always)]
    pub fn spread(&self, mut view: Value<'a>, mut values: Value<'a>) -> Result<(Value<'a>, [Value<'a>; 2])> {
        let rank = self.flags.extents.rank();
        each_slot!(_slot in rank - 1 => {
            (view, values) = (view.with_axis_at(self.end - 1), values.with_axis_at(self.end - 1));
        });
        let mut sizes = *view.sizes();
        each_slot!(slot in rank => {
            let ours = slot + self.end - MAX_RANK;
            (sizes[ours], view.strides[ours]) = (self.flags.sizes()[slot], self.covered[slot]);
        });
        (view.extents, view.layout) = (Extents::try_slots(sizes, view.extents.rank())?, Layout::NONE);
        Ok((view, [values, self.flags.ending_at(self.end)]))
    }
}

/// The elements of a mask in row-major order.
#[inline(always)]
fn flags<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<&'a [bool]> {
    assert!(mask.dtype == DType::Bool, "the element type of a mask");
    let (first, len) = (mask.contiguous(cx)?.first(), mask.extents.count());
    // SAFETY: these are the mask's elements, and none of a target's.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(first.cast(), len) } })
}

/// A line in the context's memory, with an element for each true flag.
struct Kept(*mut u8, usize);

impl Kept {
    /// `fill` writes the line, and has room for one more.
    #[inline(always)]
    fn new<T>(cx: Cx<'_>, flags: &[bool], fill: impl FnOnce(&mut [MaybeUninit<T>])) -> Result<Self> {
        let count = mask::count(flags);
        let first = cx.allocate(count + 1, size_of::<T>())?;
        // SAFETY: the memory is new, and has that room.
        fill(unsafe { slice::from_raw_parts_mut(first.cast(), count + 1) });
        Ok(Self(first, count))
    }

    /// The line as a value of the type that it was filled with.
    #[inline(always)]
    fn value<'a>(self, dtype: DType) -> Value<'a> {
        let extents = Extents::of_slots([1, 1, 1, 1, 1, self.1], 1);
        Value { base: self.0, strides: [0, 0, 0, 0, 0, 1], ..Value::zeros(dtype, extents) }
    }
}

/// The `usize` positions of true in a mask, in row-major order.
pub fn nonzero<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<Value<'a>> {
    Ok(positions(cx, flags(cx, mask)?)?.value(usize::DTYPE))
}

fn positions(cx: Cx<'_>, flags: &[bool]) -> Result<Kept> {
    Kept::new(cx, flags, |out| mask::positions(flags, out))
}

/// The offset from `low` of each true flag, under `strides`.
fn offsets(cx: Cx<'_>, flags: &[bool], extents: Extents, strides: Strides, low: isize) -> Result<Kept> {
    Kept::new(cx, flags, |out| {
        mask::compress(flags, out, |at| (extents.offset_of(at, &strides) - low) as usize)
    })
}

/// # Safety
/// From `first`, there is an element of `dtype` for each flag, `stride` apart.
unsafe fn compressed(
    cx: Cx<'_>,
    flags: &[bool],
    first: *const u8,
    stride: isize,
    dtype: DType,
) -> Result<Kept> {
    macro_rules! like {
        ($t:ty) => {
            // SAFETY: the caller's promise, and the type has the size of an element.
            Kept::new(cx, flags, |out| unsafe {
                if stride == 1 && !flags.is_empty() {
                    mask::compress_slice::<$t>(flags, slice::from_raw_parts(first.cast(), flags.len()), out)
                } else {
                    mask::compress(flags, out, |at| *first.cast::<$t>().offset(at as isize * stride))
                }
            })
        };
    }
    match dtype.size() {
        1 => like!(u8),
        2 => like!(u16),
        4 => like!(u32),
        _ => like!(u64),
    }
}
