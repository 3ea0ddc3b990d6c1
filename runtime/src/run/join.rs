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
use crate::schedule::limits::SMALL;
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

/// Replaces `x` by some runs of its axis in `slot`, one after another. A few dense elements take one copy for each run.
#[inline(always)]
fn rejoin<'a, R: Rank, const RUNS: usize>(
    cx: Cx<'a>,
    x: &mut Value<'a, R>,
    slot: usize,
    runs: [Run; RUNS],
) -> Result<()> {
    let (mut outer, mut size, mut inner) = (1_usize, 1, 1_usize);
    each_slot!(own in R::SLOTS => match own.cmp(&slot) {
        Ordering::Less => outer = outer.saturating_mul(x.size(own)),
        Ordering::Equal => size = x.size(own),
        Ordering::Greater => inner = inner.saturating_mul(x.size(own)),
    });
    let total = runs.iter().fold(0_usize, |total, run| total.saturating_add(run.len));
    let count = total.saturating_mul(outer).saturating_mul(inner);
    let is_block = |run: &Run| (run.step == 1) | (run.len <= 1);
    if !x.is_dense() || !runs.iter().all(is_block) || !(1..=SMALL).contains(&count) || cx.is_crowded(count) {
        let whole = &x.untyped();
        *x = join(cx, &runs.map(|run| (whole, run)), slot, x.layout)?.reread();
        return Ok(());
    }
    super::took("rejoined");
    let (copying, first) = (Copying(x.dtype.size()), x.first());
    let (place, mut done) = (cx.allocate(count, copying.0)?, 0);
    let track = |ptr: *mut u8, size: usize, start: usize| Track {
        row: (size * inner) as isize,
        ..Track::of(ptr.wrapping_add(start * inner * copying.0))
    };
    // SAFETY: each run lies within the axis, and together they fill the memory, which is new.
    unsafe {
        for run in runs.iter().filter(|run| run.len > 0) {
            copying.run(&[track(place, total, done), track(first, size, run.start)], outer, run.len * inner);
            done += run.len;
        }
        each_slot!(own in R::SLOTS => x.set(own, if own == slot { total } else { x.size(own) }, 0));
        x.move_to(place);
    }
    Ok(())
}

/// Moves the elements of `x` along an axis.
#[inline(never)]
pub fn roll<'a, R: Rank>(cx: Cx<'a>, x: &mut Value<'a, R>, shift: i128, axis: i32) -> Result<()> {
    cx.check()?;
    let axis = x.shape().axis(axis)?;
    let slot = x.shape().slot_of(axis);
    let size = x.size(slot);
    let moved = Bounds::Wrapped.locate(shift, axis, size.max(1))?.unwrap_or(0);
    rejoin(cx, x, slot, [Run { start: size - moved, len: moved, step: 1 }, Run::whole(size - moved)])
}

/// `value` is the constant, if it is not zero.
#[inline(never)]
pub fn pad<'a, R: Rank>(
    cx: Cx<'a>,
    x: &mut Value<'a, R>,
    [before, after]: [usize; 2],
    axis: i32,
    mode: Padding,
    value: Option<&Value<'a>>,
) -> Result<()> {
    cx.check()?;
    let axis = x.shape().axis(axis)?;
    let slot = x.shape().slot_of(axis);
    let (size, last) = (x.size(slot), x.size(slot).saturating_sub(1));
    let extends = size > 0 || mode == Padding::Constant || before + after == 0;
    ensure!(extends, Shape, "axis {axis} of shape {} is empty, and only a constant can pad it", x.shape());
    let margin = |len: usize, start: usize, step: isize| match mode {
        Padding::Constant => Margin::Made(len),
        Padding::Reflect | Padding::Wrap if len > last => Margin::Made(len),
        _ => Margin::Own(Run { start, len, step }),
    };
    let margins = match mode {
        Padding::Reflect => [margin(before, before, -1), margin(after, last.saturating_sub(1), -1)],
        Padding::Wrap => [margin(before, size.saturating_sub(before), 1), margin(after, 0, 1)],
        _ => [margin(before, 0, 0), margin(after, last, 0)],
    };
    if let [Margin::Own(before), Margin::Own(after)] = margins {
        return rejoin(cx, x, slot, [before, Run::whole(size), after]);
    }
    *x = surround(cx, &x.untyped(), margins, axis, mode, value)?.reread();
    Ok(())
}

/// What `pad` adds on one side: a run of the value itself, or that many elements that are made for it.
#[derive(Clone, Copy)]
enum Margin {
    Own(Run),
    Made(usize),
}

fn surround<'a>(
    cx: Cx<'a>,
    x: &Value<'a>,
    margins: [Margin; 2],
    axis: usize,
    mode: Padding,
    value: Option<&Value<'a>>,
) -> Result<Value<'a>> {
    let (extents, mut made) = (&x.extents, [None, None]);
    for (side, (made, margin)) in made.iter_mut().zip(margins).enumerate() {
        if let Margin::Made(len) = margin {
            *made = Some(match (mode, value) {
                (Padding::Constant, Some(value)) => value.broadcast_to(extents.resized(axis, len)?)?,
                (Padding::Constant, None) => Value::zeros(x.dtype, extents.resized(axis, len)?),
                _ => periodic(cx, x, axis, mode, [-(len as i128), extents[axis] as i128][side], len)?,
            });
        }
    }
    let piece = |side: usize| match margins[side] {
        Margin::Own(run) => (x, run),
        Margin::Made(len) => (made[side].as_ref().unwrap_or(x), Run::whole(len)),
    };
    join(cx, &[piece(0), (x, Run::whole(extents[axis])), piece(1)], extents.slot_of(axis), x.layout)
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
