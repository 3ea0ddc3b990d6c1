//! Values that are put together: from pieces by `concat`, `stack`, `roll` and `pad`, or from nothing as ranges are.

use smallvec::SmallVec;

use super::context::Cx;
use super::cursor::Cursor;
use super::deferred::{Nest, Work, defer};
use super::guard;
use super::pick::{Picks, Stand};
use super::value::Value;
use crate::element::{DType, Number};
use crate::error::{Error, Result, ensure, error};
use crate::nest::Form;
use crate::nest::route::Route;
use crate::routine::Copying;
use crate::routine::ramp::Ramp;
use crate::strided::{Bounds, Extents, LAST, Layout, Run, Slots};

/// What `pad` adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Padding {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

#[inline(always)]
pub fn concat<'a, const N: usize>(cx: Cx<'a>, parts: [Value<'a>; N], axis: i32) -> Result<Value<'a>> {
    let (first, mut names) = (parts[0].extents, Layout::NONE);
    let axis = first.axis(axis)?;
    for Value { extents: theirs, layout, .. } in parts {
        let others = Slots(1 << first.slot_of(axis));
        if theirs.collapsed(others) != first.collapsed(others) {
            return Err(mismatch("join", first, theirs, Some(axis)));
        }
        names = names.merge(layout)?;
    }
    Ok(join(cx, parts, axis)?.named(parts[0].layout))
}

#[inline(always)]
pub fn stack<'a, const N: usize>(cx: Cx<'a>, mut parts: [Value<'a>; N], axis: i32) -> Result<Value<'a>> {
    let first = parts[0].extents;
    let axis = parts[0].with_axis_at(LAST).extents.axis(axis)?;
    for part in &mut parts {
        if part.extents != first {
            return Err(mismatch("stack", first, part.extents, None));
        }
        *part = part.with_axis_at(first.slot_of(axis) - 1);
    }
    join(cx, parts, axis)
}

#[cold]
fn mismatch(verb: &str, first: Extents, theirs: Extents, axis: Option<usize>) -> Error {
    let along = axis.map_or(String::new(), |axis| format!(" along axis {axis}"));
    error!(Shape, "cannot {verb} shapes {first} and {theirs}{along}")
}

/// `parts` differ only along `axis`.
#[inline(always)]
fn join<'a, const N: usize>(cx: Cx<'a>, parts: [Value<'a>; N], axis: usize) -> Result<Value<'a>> {
    let Value { dtype, extents: first, .. } = parts[0];
    let (slot, mut total) = (first.slot_of(axis), 0_usize);
    for part in &parts {
        assert!(part.dtype == dtype, "joining different element types");
        total = total.saturating_add(part.sizes()[slot]);
    }
    let extents = first.resized(axis, total)?;
    // SAFETY: the parts have one type, and fill the extents along that slot. The temporary is new.
    unsafe {
        if !guard::admits_routine(&parts, &extents) || cx.is_crowded(extents.count()) {
            return adapt(cx, &{ parts }, slot, extents);
        }
        let joined = Value::temporary(cx, dtype, extents)?;
        let mut place = joined.walk_now();
        for part in parts {
            if part.sizes()[slot] > 0 {
                guard::enter_routine(Copying::of(dtype.size()), Form::COPY, &part.extents, place, &[part], 1);
            }
            place = place.moved(part.sizes()[slot] as isize * place.strides[slot]);
        }
        Ok(joined)
    }
}

/// # Safety
/// The parts have one type, and fill `extents` along `slot`.
unsafe fn adapt<'a>(cx: Cx<'a>, parts: &[Value<'a>], slot: usize, extents: Extents) -> Result<Value<'a>> {
    let mut pieces: SmallVec<[_; 4]> = parts.iter().copied().filter(|part| part.sizes()[slot] > 0).collect();
    match pieces[..] {
        [only] => Ok(only.named(Layout::NONE)),
        // SAFETY: the caller's promise.
        _ => unsafe { defer(cx, Work::Join(slot), &mut pieces, extents, parts[0].dtype, "") },
    }
}

#[inline(always)]
pub fn roll<'a>(cx: Cx<'a>, x: Value<'a>, shift: i128, axis: i32) -> Result<Value<'a>> {
    let axis = x.extents.axis(axis)?;
    let (slot, size) = (x.extents.slot_of(axis), x.sizes()[x.extents.slot_of(axis)]);
    let moved = Bounds::Wrapped.locate(shift, axis, size.max(1))?.unwrap_or(0);
    let tail = x.sliced(slot, Run { start: size - moved, len: moved, step: 1 })?;
    Ok(join(cx, [tail, x.sliced(slot, Run::whole(size - moved))?], axis)?.named(x.layout))
}

/// `value` is the constant, if it is not zero.
#[inline(always)]
pub fn pad<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    [before, after]: [usize; 2],
    axis: i32,
    mode: Padding,
    value: Option<Value<'a>>,
) -> Result<Value<'a>> {
    #[cold]
    fn refusal(extents: Extents, axis: usize) -> Error {
        error!(Shape, "axis {axis} of shape {extents} is empty, and only a constant can pad it")
    }
    let axis = x.extents.axis(axis)?;
    if x.sizes()[x.extents.slot_of(axis)] == 0 && mode != Padding::Constant && before + after > 0 {
        return Err(refusal(x.extents, axis));
    }
    let [before, after] =
        [margin(cx, x, axis, mode, value, before, true)?, margin(cx, x, axis, mode, value, after, false)?];
    Ok(join(cx, [before, x, after], axis)?.named(x.layout))
}

/// The `len` elements that `pad` adds at one end.
#[inline(always)]
fn margin<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    axis: usize,
    mode: Padding,
    value: Option<Value<'a>>,
    len: usize,
    is_before: bool,
) -> Result<Value<'a>> {
    let (slot, size) = (x.extents.slot_of(axis), x.sizes()[x.extents.slot_of(axis)]);
    let last = size.saturating_sub(1);
    let (start, step) = match (mode, is_before) {
        (Padding::Constant, _) => {
            return value
                .unwrap_or(Value::zeros(x.dtype, Extents::SCALAR))
                .broadcast_to(x.extents.resized(axis, len)?);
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
    let period = join(cx, [x, way_back], axis)?;
    let start = first.rem_euclid(period.extents[axis] as i128) as usize;
    let positions = Value { offset: start as isize, ..Value::positions(Extents::new(&[len])?) };
    Extents::new(&[start + len])?;
    let (index, mut cursor, mut picks) =
        (ramp(cx, Ramp::Positions, positions)?, Cursor::new(period), Picks::<2>::new());
    picks.add(
        cx,
        &cursor,
        index,
        Bounds::Wrapped,
        Stand { number: 0, count: 1, from: slot, end: slot + 1 },
    )?;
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
        unsafe { defer(cx, Work::Join(LAST), &mut [self], self.extents, self.dtype, "") }
    }
}
