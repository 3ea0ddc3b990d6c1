//! Values that are put together: from pieces by `concat`, `stack`, `roll` and `pad`, or from nothing as ranges are.

use super::context::Cx;
use super::cursor::Cursor;
use super::deferred::{Nest, Work, defer};
use super::pick::Picks;
use super::value::Value;
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::nest::Form;
use crate::nest::route::Route;
use crate::routine::ramp::Ramp;
use crate::strided::{Bounds, Extents, Layout, Run};

/// What `pad` adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Padding {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

pub fn concat<'a>(cx: Cx<'a>, parts: &mut [Value<'a>], axis: i32) -> Result<Value<'a>> {
    let (first, mut names) = (parts[0].extents, Layout::NONE);
    let axis = first.axis(axis)?;
    for &Value { extents: theirs, layout, .. } in &*parts {
        let fits =
            theirs.rank() == first.rank() && (0..first.rank()).all(|k| k == axis || theirs[k] == first[k]);
        ensure!(fits, Shape, "cannot join shapes {first} and {theirs} along axis {axis}");
        names = names.merge(layout)?;
    }
    let layout = parts[0].layout;
    join(cx, parts, axis, layout)
}

pub fn stack<'a>(cx: Cx<'a>, parts: &mut [Value<'a>], axis: i32) -> Result<Value<'a>> {
    let first = parts[0].extents;
    let axis = Extents::new(&[1; 7][..=first.rank()])?.axis(axis)?;
    for part in &mut *parts {
        ensure!(part.extents == first, Shape, "cannot stack shapes {first} and {}", part.extents);
        *part = part.with_axis_at(first.slot_of(axis) - 1);
    }
    join(cx, parts, axis, Layout::NONE)
}

/// `parts` differ only along `axis`.
fn join<'a>(cx: Cx<'a>, parts: &mut [Value<'a>], axis: usize, layout: Layout) -> Result<Value<'a>> {
    let Value { dtype, extents: first, .. } = parts[0];
    assert!(parts.iter().all(|part| part.dtype == dtype), "joining different element types");
    let extents =
        first.resized(axis, parts.iter().fold(0, |total, part| part.extents[axis].saturating_add(total)))?;
    // Empty pieces are dropped in place.
    let mut count = 0;
    for at in 0..parts.len() {
        if parts[at].extents[axis] > 0 {
            if count != at {
                parts[count] = parts[at];
            }
            count += 1;
        }
    }
    let pieces = &mut parts[..count];
    let joined = match *pieces {
        [only] => only,
        // SAFETY: the pieces have one type, and fill the extents along that slot.
        _ => unsafe { defer(cx, Work::Join(first.slot_of(axis)), pieces, extents, dtype, "") }?,
    };
    Ok(joined.named(layout))
}

pub fn roll<'a>(cx: Cx<'a>, x: Value<'a>, shift: i128, axis: i32) -> Result<Value<'a>> {
    let axis = x.extents.axis(axis)?;
    let (size, slot) = (x.extents[axis], x.extents.slot_of(axis));
    let moved = Bounds::Wrapped.locate(shift, axis, size.max(1))?.unwrap_or(0);
    let tail = x.sliced(slot, Run { start: size - moved, len: moved, step: 1 })?;
    join(cx, &mut [tail, x.sliced(slot, Run::whole(size - moved))?], axis, x.layout)
}

/// `value` is the constant, if it is not zero.
pub fn pad<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    [before, after]: [usize; 2],
    axis: i32,
    mode: Padding,
    value: Option<Value<'a>>,
) -> Result<Value<'a>> {
    let (extents, axis) = (x.extents, x.extents.axis(axis)?);
    let (size, slot) = (extents[axis], extents.slot_of(axis));
    let extends = size > 0 || mode == Padding::Constant || before + after == 0;
    ensure!(extends, Shape, "axis {axis} of shape {extents} is empty, and only a constant can pad it");
    let margin = |len: usize, is_before: bool| {
        let last = size.saturating_sub(1);
        let (start, step) = match (mode, is_before) {
            (Padding::Constant, _) => {
                return value
                    .unwrap_or(Value::zeros(x.dtype, Extents::SCALAR))
                    .broadcast_to(extents.resized(axis, len)?);
            }
            (Padding::Edge, _) => (if is_before { 0 } else { last }, 0),
            (_, true) if len > last => return periodic(cx, x, axis, mode, -(len as i128), len),
            (_, false) if len > last => return periodic(cx, x, axis, mode, size as i128, len),
            (Padding::Reflect, true) => (len, -1),
            (Padding::Reflect, false) => (last.saturating_sub(1), -1),
            (Padding::Wrap, true) => (size - len, 1),
            (Padding::Wrap, false) => (0, 1),
        };
        x.sliced(slot, Run { start, len, step })
    };
    join(cx, &mut [margin(before, true)?, x, margin(after, false)?], axis, x.layout)
}

/// `len` elements from position `first` of the endless repetition, or reflection, of an axis.
fn periodic<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    axis: usize,
    mode: Padding,
    first: i128,
    len: usize,
) -> Result<Value<'a>> {
    let (inner, slot) = (x.extents[axis].saturating_sub(2), x.extents.slot_of(axis));
    let way_back = x.sliced(
        slot,
        Run { start: inner, len: if mode == Padding::Reflect { inner } else { 0 }, step: -1 },
    )?;
    let period = join(cx, &mut [x, way_back], axis, Layout::NONE)?;
    let start = first.rem_euclid(period.extents[axis] as i128) as usize;
    let positions = Value { offset: start as isize, ..Value::positions(Extents::new(&[len])?) };
    Extents::new(&[start + len])?;
    let (index, mut cursor, mut picks) =
        (ramp(cx, Ramp::Positions, positions)?, Cursor::new(period), Picks::default());
    picks.add(cx, &cursor, index, Bounds::Wrapped, slot, slot + 1)?;
    cursor.insert(slot, 1);
    picks.gather(cx, cursor.finish(&Route::reversal(0, x.extents.rank()))?, "")
}

fn ramp<'a>(cx: Cx<'a>, kernel: Ramp, positions: Value<'a>) -> Result<Value<'a>> {
    let (nest, dtype) = (
        Nest::new(cx.put(kernel)?, const { &Form::with_fixed(1) }, 0),
        if matches!(kernel, Ramp::Positions) { DType::I64 } else { DType::F64 },
    );
    // SAFETY: a ramp takes positions, and gives that type.
    unsafe { defer(cx, Work::Nest(nest), &mut [positions], positions.extents, dtype, "") }
}

/// `0..count` in `i64`, for a type whose largest value is `limit`.
pub fn arange(cx: Cx<'_>, count: usize, limit: i128) -> Result<Value<'_>> {
    ensure!(
        count as i128 - 1 <= limit,
        Overflow,
        "a range of {count} values passes {limit}, the largest of its type"
    );
    ramp(cx, Ramp::Positions, Value::positions(Extents::new(&[count])?))
}

/// In `f64`.
pub fn linspace(cx: Cx<'_>, start: f64, stop: f64, count: usize) -> Result<Value<'_>> {
    ramp(
        cx,
        Ramp::Between { start, stop, last: count.saturating_sub(1) },
        Value::positions(Extents::new(&[count])?),
    )
}

pub fn shape<'a>(cx: Cx<'a>, extents: &Extents) -> Result<Value<'a>> {
    Value::filled(cx, DType::I64, Extents::of_checked(&[extents.rank()]), &|axis| {
        Number::Int(extents[axis] as i128)
    })
}

impl<'a> Value<'a> {
    /// The same elements as a dense value of their own, which is computed in tiles if it is large.
    pub(super) fn gathered(self, cx: Cx<'a>) -> Result<Self> {
        // SAFETY: the one piece is the whole.
        unsafe { defer(cx, Work::Join(crate::strided::LAST), &mut [self], self.extents, self.dtype, "") }
    }
}
