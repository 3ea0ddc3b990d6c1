//! A mask as an index: the elements that it keeps, their positions, or its flags laid along a target.

use std::mem::MaybeUninit;
use std::slice;

use super::context::Cx;
use super::value::Value;
use crate::element::{DType, Primitive};
use crate::error::{Result, ensure};
use crate::routine::indexed::Axis;
use crate::routine::mask;
use crate::strided::{Bounds, Extents, LAST, MAX_RANK, Strides, flat_stride, reach};

#[derive(Clone, Copy)]
pub struct Mask<'a> {
    flags: Value<'a>,
    /// The strides of the axes that it covers, in its own slots.
    covered: Strides,
    /// The slot of the selection after the one that it gives.
    pub end: usize,
}

impl<'a> Mask<'a> {
    /// For the axes of `source` from the slot `from`.
    pub fn new(source: &Value<'a>, flags: Value<'a>, from: usize, end: usize) -> Result<Self> {
        let (slots, mut covered) = (from..from + flags.rank(), [0; MAX_RANK]);
        let (sizes, axis) = (&source.sizes()[slots.clone()], from - source.extents.slot_of(0));
        ensure!(
            sizes.iter().eq(&*flags.extents),
            Shape,
            "a mask of shape {} does not fit the extents {sizes:?} from axis {axis}",
            flags.extents
        );
        covered[flags.extents.slot_of(0)..]
            .iter_mut()
            .zip(slots)
            .for_each(|(own, slot)| *own = source.strides[slot]);
        Ok(Self { flags, covered, end })
    }

    /// The one stride that walks all the axes that it covers, if there is one.
    pub fn flat_stride(&self) -> Option<isize> {
        flat_stride(&self.flags.extents, &self.covered)
    }

    /// The elements of `view` that it keeps, if they lie `stride` apart and there are no other axes.
    pub fn compress(&self, cx: Cx<'a>, view: &Value<'a>, stride: isize) -> Result<Value<'a>> {
        let extents = Extents::of_slots([1, 1, 1, 1, 1, self.flags.extents.count()], 1);
        let all = Value { extents, strides: [0, 0, 0, 0, 0, stride], ..*view };
        let all = if all.deferred.is_some() { all.in_memory(cx)? } else { all };
        // SAFETY: there is an element for each flag.
        let kept =
            unsafe { compressed(cx, flags(cx, self.flags)?, all.first(), all.strides[LAST], view.dtype) }?;
        Ok(kept.value(view.dtype))
    }

    /// The index that it stands for, its axis, and the offset of position 0 on that.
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
    pub fn can_spread(&self, view: &Value<'_>) -> bool {
        view.extents.rank() + self.flags.extents.rank() <= MAX_RANK + 1
    }

    /// Makes the masked axes of `view` whole, lays the values along it, and gives the flags, laid along it too.
    pub fn spread(&self, view: &mut Value<'a>, values: &mut Value<'a>) -> Result<Value<'a>> {
        let mut flags = self.flags;
        for _ in 1..flags.rank() {
            view.insert_axis(self.end - 1);
            values.insert_axis(self.end - 1);
        }
        for slot in flags.extents.slot_of(0)..MAX_RANK {
            view.set(slot + self.end - MAX_RANK, flags.size(slot), self.covered[slot]);
        }
        Extents::try_slots(*view.sizes(), view.rank())?;
        flags.end_at(self.end);
        Ok(flags)
    }
}

/// The elements of a mask in row-major order.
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
    fn new<T>(cx: Cx<'_>, flags: &[bool], fill: impl FnOnce(&mut [MaybeUninit<T>])) -> Result<Self> {
        let count = mask::count(flags);
        let first = cx.allocate(count + 1, size_of::<T>())?;
        // SAFETY: the memory is new, and has that room.
        fill(unsafe { slice::from_raw_parts_mut(first.cast(), count + 1) });
        Ok(Self(first, count))
    }

    /// The line as a value of the type that it was filled with.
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
