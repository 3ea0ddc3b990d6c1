//! A mask as an index: the elements that it keeps, their positions, or its flags laid along a target.

use std::mem::MaybeUninit;
use std::slice;

use super::context::Cx;
use super::value::Value;
use crate::element::{DType, Primitive};
use crate::error::{Error, Result, error};
use crate::routine::indexed::Axis;
use crate::routine::mask;
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{Bounds, Extents, LAST, MAX_RANK, Strides, each_slot, flat_stride, reach};

pub struct Mask<'a> {
    flags: Value<'a>,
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
        Ok(Self { flags: flags.ranked(), covered, stride: flat_stride(&flags.shape(), &covered), end })
    }

    #[inline(always)]
    pub fn flat_stride(&self) -> Option<isize> {
        self.stride
    }

    /// The elements that it keeps of a line, which starts at the one element of `line` and has that stride.
    pub fn compress(&self, cx: Cx<'a>, mut line: Line<'a>, stride: isize) -> Result<Line<'a>> {
        let (flags, dtype) = (in_order(cx, &self.flags)?, line.dtype);
        line.set(LAST, flags.len(), stride);
        if line.deferred.is_some() {
            line = line.untyped().in_memory(cx)?.ranked();
        }
        let (first, stride) = (line.first(), line.stride(LAST));
        macro_rules! like {
            ($t:ty) => {
                // SAFETY: the line has an element for each flag, and the type has the size of one.
                kept(cx, flags, dtype, |out| unsafe {
                    if stride == 1 && !flags.is_empty() {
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
        let kept = match dtype.size() {
            1 => like!(u8),
            2 => like!(u16),
            4 => like!(u32),
            _ => like!(u64),
        };
        Ok(kept?.named(line.layout))
    }

    /// The index that it stands for, its axis, and the offset of position 0 on that.
    pub fn list(&self, cx: Cx<'a>) -> Result<(Line<'a>, Axis, isize)> {
        super::took("listed mask");
        let (flags, extents, dtype) = (in_order(cx, &self.flags)?, &self.flags.extents, usize::DTYPE);
        let (index, size, stride, low) = match self.stride {
            Some(stride) => {
                (kept(cx, flags, dtype, |out| mask::positions(flags, out))?, flags.len(), stride, 0)
            }
            None => {
                let (low, high) = reach(extents, &self.covered);
                let offset = |at| (extents.offset_of(at, &self.covered) - low) as usize;
                (
                    kept(cx, flags, dtype, |out| mask::compress(flags, out, offset))?,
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

/// The elements of a mask in row-major order.
fn in_order<'a>(cx: Cx<'a>, mask: &Value<'a>) -> Result<&'a [bool]> {
    assert!(mask.dtype == DType::Bool, "the element type of a mask");
    let (first, len) = (mask.contiguous(cx)?, mask.extents.count());
    // SAFETY: these are the mask's elements, and none of a target's.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(first.cast(), len) } })
}

/// A line in the context's memory, with an element for each true flag. `fill` writes it with elements like `dtype`, and
/// has room for one more.
#[inline(always)]
fn kept<'a, T>(
    cx: Cx<'a>,
    flags: &[bool],
    dtype: DType,
    fill: impl FnOnce(&mut [MaybeUninit<T>]),
) -> Result<Line<'a>> {
    let count = mask::count(flags);
    let first = cx.allocate(count + 1, size_of::<T>())?;
    // SAFETY: the memory is new, has that room, and is filled before it is read.
    unsafe {
        fill(slice::from_raw_parts_mut(first.cast(), count + 1));
        Ok(Value::dense(first, dtype, &[count; MAX_RANK], 1))
    }
}

/// The `usize` positions of true in a mask, in row-major order.
pub fn nonzero<'a>(cx: Cx<'a>, mask: Value<'a>) -> Result<Value<'a>> {
    let flags = in_order(cx, &mask)?;
    Ok(kept(cx, flags, usize::DTYPE, |out| mask::positions(flags, out))?.ranked())
}
