//! Values that are put together from pieces: `concat`, `stack`, `roll`, `pad`, `repeat` and `tile`.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use smallvec::SmallVec;

use super::context::Cx;
use super::deferred::defer;
use super::generated::ramp;
use super::guard;
use super::pick::{Picker, Picks};
use super::value::Value;
use super::work::Work;
use crate::element::DType;
use crate::error::{Result, ensure};
use crate::nest::route::{Route, slot_of};
use crate::nest::{MAX_LANES, Walk, copy};
use crate::routine::ramp::Ramp;
use crate::routine::{Copying, Kernel, Track};
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{Bounds, Extents, LAST, Layout, MAX_RANK, Run, each_slot};

/// What `pad` adds.
#[derive(Clone, Copy, PartialEq)]
pub enum Padding {
    Constant,
    Edge,
    Reflect,
    Wrap,
}

/// The elements of a value that a run takes along the joined axis.
type Piece<'v, 'a> = (&'v Value<'a>, Run);

pub fn concat<'a>(cx: Cx<'a>, parts: &[Value<'a>], axis: i32) -> Result<Value<'a>> {
    let (first, mut names) = (&parts[0].extents, Layout::NONE);
    let axis = first.axis(axis)?;
    for Value { extents, layout, .. } in parts {
        check_joined(first, extents, axis)?;
        names = names.merge(*layout)?;
    }
    let pieces: SmallVec<[_; 4]> = parts.iter().map(|part| (part, Run::whole(part.extents[axis]))).collect();
    join(cx, &pieces, first.slot_of(axis), parts[0].layout)
}

pub fn check_joined(first: &Extents, other: &Extents, axis: usize) -> Result<()> {
    let fits = other.rank() == first.rank() && (0..first.rank()).all(|k| k == axis || other[k] == first[k]);
    ensure!(fits, Shape, "cannot join shapes {first} and {other} along axis {axis}");
    Ok(())
}

pub fn stack<'a>(cx: Cx<'a>, parts: &mut [Value<'a>], axis: i32) -> Result<Value<'a>> {
    let (first, slot) = (parts[0].extents, slot_of(axis, parts[0].rank() + 1));
    for part in &mut *parts {
        check_stacked(&first, &part.extents)?;
        part.insert_axis(slot);
    }
    let mut pieces = SmallVec::<[_; 4]>::new();
    parts.iter().for_each(|part| pieces.push((part, Run::whole(1))));
    join(cx, &pieces, slot, Layout::NONE)
}

pub(super) fn check_stacked(first: &Extents, other: &Extents) -> Result<()> {
    ensure!(first == other, Shape, "cannot stack shapes {first} and {other}");
    Ok(())
}

/// The values of `pieces` differ only along `slot`.
fn join<'a>(cx: Cx<'a>, pieces: &[Piece<'_, 'a>], slot: usize, layout: Layout) -> Result<Value<'a>> {
    if pieces[0].0.rank() <= 2 {
        join_from::<{ LAST - 1 }>(cx, pieces, slot, layout)
    } else {
        join_from::<0>(cx, pieces, slot, layout)
    }
}

/// The same where no slot before `FIRST` is used, which halves the time of a small join.
fn join_from<'a, const FIRST: usize>(
    cx: Cx<'a>,
    pieces: &[Piece<'_, 'a>],
    slot: usize,
    layout: Layout,
) -> Result<Value<'a>> {
    let (first, mut total, mut is_in_memory) = (pieces[0].0, 0_usize, true);
    for (value, run) in pieces {
        assert!(value.dtype == first.dtype, "joining different element types");
        (total, is_in_memory) = (total.saturating_add(run.len), is_in_memory & value.deferred.is_none());
    }
    // With a plain `if`, LLVM stores to the slot by its number, and the next load of the array waits for that.
    let sized = |size: usize| {
        std::array::from_fn(|own| {
            if own < FIRST { 1 } else { select_unpredictable(own == slot, size, first.size(own)) }
        })
    };
    let extents = Extents::try_slots(sized(total), first.extents.rank())?;
    // A piece that is not empty: its offset, its strides and its sizes.
    let pieces = pieces.iter().filter(|(_, run)| run.len > 0).map(|&(value, run)| {
        let step = |own: usize| {
            if own < FIRST {
                0
            } else {
                value.stride(own).wrapping_mul(if own == slot { run.step } else { 1 })
            }
        };
        let offset = value.offset.wrapping_add(value.strides[slot].wrapping_mul(run.start as isize));
        (value, offset, std::array::from_fn(step), sized(run.len))
    });
    if !is_in_memory || !guard::is_small(&extents) || cx.is_crowded(extents.count()) {
        let mut values = SmallVec::<[_; 4]>::new();
        for (value, offset, strides, sizes) in pieces {
            values.push(Value {
                offset,
                strides,
                extents: Extents::of_slots(sizes, extents.rank()),
                ..*value
            });
        }
        // SAFETY: the pieces have one type, and fill the extents along that slot.
        return Ok(unsafe { adapt(cx, &mut values, slot, first.dtype, extents) }?.named(layout));
    }
    let size = first.dtype.size();
    let mut place = Walk::dense(cx.allocate(extents.count(), size)?, size, extents.slots());
    let base = place.ptr;
    for (value, offset, strides, sizes) in pieces {
        // SAFETY: the run lies within its value, and has its own part of the memory, which is new.
        unsafe { copy(&Walk { ptr: value.base, size, strides }.moved(offset), &place, &sizes) };
        place.ptr = place.moved(sizes[slot] as isize * place.strides[slot]).ptr;
    }
    Ok(Value { base, strides: place.strides, layout, ..Value::zeros(first.dtype, extents) })
}

/// # Safety
/// The pieces have that type, are not empty along `slot`, and fill `extents`.
unsafe fn adapt<'a>(
    cx: Cx<'a>,
    pieces: &mut [Value<'a>],
    slot: usize,
    dtype: DType,
    extents: Extents,
) -> Result<Value<'a>> {
    let rank = extents.rank() as i32;
    // SAFETY: the caller's promise, which holds as well with the last axis first.
    unsafe {
        match pieces.len() {
            1 => Ok(pieces[0]),
            // Channels are joined as planes, whose rows are long, and are interleaved by whoever reads them.
            count @ 2..=MAX_LANES if slot == LAST && rank > 1 && count == extents.slots()[LAST] => {
                super::took("planes");
                let turned = |by: i32| {
                    let numbers: SmallVec<[_; MAX_RANK]> = (0..rank).map(|axis| (axis + by) % rank).collect();
                    Route::permutation(&numbers, numbers.len())
                };
                pieces.iter_mut().for_each(|piece| *piece = piece.routed(&turned(rank - 1)));
                let planes = pieces[0].extents.resized(0, count)?;
                Ok(adapt(cx, pieces, planes.slot_of(0), dtype, planes)?.routed(&turned(1)))
            }
            _ => defer(cx, Work::Join(slot), pieces, extents, Layout::NONE, dtype, ""),
        }
    }
}

/// Moves the elements of `x` along an axis. A few dense ones take two copies.
#[inline(never)]
pub fn roll<'a, R: Rank>(cx: Cx<'a>, x: &mut Value<'a, R>, shift: i128, axis: i32) -> Result<()> {
    cx.check()?;
    let extents = x.shape();
    let axis = extents.axis(axis)?;
    let (slot, count) = (extents.slot_of(axis), extents.count());
    let (mut outer, mut size, mut inner) = (1, 1, 1);
    each_slot!(own in R::SLOTS => match own.cmp(&slot) {
        Ordering::Less => outer *= x.size(own),
        Ordering::Equal => size = x.size(own),
        Ordering::Greater => inner *= x.size(own),
    });
    let moved = Bounds::Wrapped.locate(shift, axis, size.max(1))?.unwrap_or(0);
    if !x.is_dense() || !guard::is_small(&extents) || cx.is_crowded(count) {
        let (tail, head) = (Run { start: size - moved, len: moved, step: 1 }, Run::whole(size - moved));
        let whole = &x.untyped();
        *x = join(cx, &[(whole, tail), (whole, head)], slot, x.layout)?.reread();
        return Ok(());
    }
    super::took("rolled");
    let (copying, first) = (Copying(x.dtype.size()), x.first());
    let place = cx.allocate(count, copying.0)?;
    let track = |ptr: *mut u8, start: usize| Track {
        row: (size * inner) as isize,
        ..Track::of(ptr.wrapping_add(start * inner * copying.0))
    };
    // SAFETY: each run lies within the axis on both sides, and the two fill the memory, which is new.
    unsafe {
        copying.run(&[track(place, moved), track(first, 0)], outer, (size - moved) * inner);
        if moved > 0 {
            copying.run(&[track(place, 0), track(first, size - moved)], outer, moved * inner);
        }
        x.move_to(place);
    }
    Ok(())
}

/// `value` is the constant, if it is not zero.
pub fn pad<'a>(
    cx: Cx<'a>,
    x: &Value<'a>,
    [before, after]: [usize; 2],
    axis: i32,
    mode: Padding,
    value: Option<&Value<'a>>,
) -> Result<Value<'a>> {
    let (extents, axis) = (&x.extents, x.extents.axis(axis)?);
    let (size, last) = (extents[axis], extents[axis].saturating_sub(1));
    let extends = size > 0 || mode == Padding::Constant || before + after == 0;
    ensure!(extends, Shape, "axis {axis} of shape {extents} is empty, and only a constant can pad it");
    // A margin is a run of `x`, or all of a value that is made for it.
    let (mut made, is_made) =
        ([None, None], |len: usize| mode == Padding::Constant || mode != Padding::Edge && len > last);
    for (made, (len, first)) in made.iter_mut().zip([(before, -(before as i128)), (after, size as i128)]) {
        if is_made(len) {
            *made = Some(match (mode, value) {
                (Padding::Constant, Some(value)) => value.broadcast_to(extents.resized(axis, len)?)?,
                (Padding::Constant, None) => Value::zeros(x.dtype, extents.resized(axis, len)?),
                _ => periodic(cx, x, axis, mode, first, len)?,
            });
        }
    }
    let runs = match mode {
        Padding::Reflect => [(before, -1), (last.saturating_sub(1), -1)],
        Padding::Wrap => [(size.saturating_sub(before), 1), (0, 1)],
        _ => [(0, 0), (last, 0)],
    };
    let margin = |at: usize, len: usize| match &made[at] {
        Some(made) => (made, Run::whole(len)),
        None => (x, Run { start: runs[at].0, len, step: runs[at].1 }),
    };
    join(cx, &[margin(0, before), (x, Run::whole(size)), margin(1, after)], extents.slot_of(axis), x.layout)
}

/// `len` elements from position `first` of the endless repetition, or reflection, of an axis.
fn periodic<'a>(
    cx: Cx<'a>,
    x: &Value<'a>,
    axis: usize,
    mode: Padding,
    first: i128,
    len: usize,
) -> Result<Value<'a>> {
    let (inner, slot) = (x.extents[axis].saturating_sub(2), x.extents.slot_of(axis));
    let way_back = Run { start: inner, len: if mode == Padding::Reflect { inner } else { 0 }, step: -1 };
    let period = join(cx, &[(x, Run::whole(x.extents[axis])), (x, way_back)], slot, Layout::NONE)?;
    let start = first.rem_euclid(period.extents[axis] as i128) as usize;
    let positions = Value { offset: start as isize, ..Value::positions(Extents::new(&[len])?) };
    Extents::new(&[start + len])?;
    let (index, mut picks) =
        (ramp(cx, Ramp::Positions, positions)?.ranked::<N<1>>(), Picks::<N<MAX_RANK>>::new());
    let mut view = period.routed::<N<MAX_RANK>>(&Route::reversal(0, MAX_RANK));
    picks.add(cx, &view, &index, Bounds::Wrapped, (slot, slot + 1))?;
    view.set(slot, 1, 0);
    picks.gather(cx, &mut view, "", false)?;
    Ok(view.routed(&Route::reversal(0, x.rank())))
}

/// Each element along an axis `count` times in a row, or all of the axis that often if it `tiles`.
pub fn repeat<'a>(cx: Cx<'a>, mut x: Value<'a>, count: usize, axis: i32, tiles: bool) -> Result<Value<'a>> {
    let axis = x.extents.axis(axis)?;
    let extents = x.extents.resized(axis, x.extents[axis].saturating_mul(count))?;
    if extents.count() == 0 {
        return Ok(Value::zeros(x.dtype, extents).named(x.layout));
    }
    // Merging the other axes leaves room for the new one, whatever the rank.
    let (len, outer, inner) =
        (x.extents[axis], x.extents[..axis].iter().product(), x.extents[axis + 1..].iter().product());
    let lengths = |times| if tiles { [outer, times, len, inner] } else { [outer, len, times, inner] };
    let once = x.reshape(cx, &lengths(1).map(|size| size as i128))?;
    let all = once.broadcast_to(Extents::new(&lengths(count))?)?.gathered(cx)?;
    Ok(Value { extents, strides: extents.row_major(), layout: x.layout, ..all })
}

impl<'a> Value<'a> {
    /// The same elements as a dense value of their own, which is computed in tiles if it is large.
    pub(super) fn gathered(self, cx: Cx<'a>) -> Result<Self> {
        // SAFETY: the one piece is the whole.
        unsafe { defer(cx, Work::Join(LAST), &mut [self], self.extents, Layout::NONE, self.dtype, "") }
    }
}
