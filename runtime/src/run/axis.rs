//! The functions that need each line along one axis whole: sorting and running totals.

use std::ops::Range;

use super::context::Cx;
use super::deferred::defer;
use super::threads::Threads;
use super::value::Value;
use super::work::{Narrowed, Whole, Work};
use crate::element::{DType, Primitive, with_primitive};
use crate::error::{Result, error};
use crate::nest::{Walk, copy};
use crate::routine::ordered::drop_repeats;
use crate::routine::scan::{Scan, Scanning};
use crate::routine::sort::{Order, Sorter, Sorting};
use crate::schedule::Part;
use crate::schedule::limits::{FEW_RANKS, TASK_COST};
use crate::simd::Tier;
use crate::strided::{Extents, LAST, Memory};

/// The value of `work` along one axis of `x`.
fn along<'a, W: Whole + 'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    axis: i32,
    dtype: DType,
    text: &'static str,
    work: impl FnOnce(usize) -> W,
) -> Result<Value<'a>> {
    let work = cx.put(work(x.extents.slot_of(x.extents.axis(axis)?)))?;
    // SAFETY: each caller has checked the type of `x`, and gives that of its result.
    unsafe { defer(cx, Work::Whole(work), &mut [x], x.extents, x.layout, dtype, text) }
}

/// Shares `lines` among tasks. A thread does each of its tasks with the `State` that it keeps.
pub(super) fn each_line<State: Default>(
    threads: Threads,
    lines: usize,
    cost: usize,
    work: &(dyn Fn(&mut State, usize, usize) -> Result<()> + Sync),
) -> Result<()> {
    let each = (TASK_COST / (cost / lines).max(1)).max(1);
    threads.share(lines.div_ceil(each), cost, &|turns| {
        let mut state = State::default();
        turns.take(&mut |task| work(&mut state, task * each, each.min(lines - task * each)))
    })
}

/// The order along a slot.
struct Sort(usize, Order);

pub fn sort<'a>(
    cx: Cx<'a>,
    (x, sorting): (Value<'a>, Sorting),
    axis: i32,
    descending: bool,
    positions: bool,
    text: &'static str,
) -> Result<Value<'a>> {
    let dtype = if positions { usize::DTYPE } else { x.dtype };
    along(cx, x, axis, dtype, text, |slot| Sort::of(&x, sorting, slot, descending, positions))
}

/// The first `count` positions of the order along an axis, or all if there are fewer.
pub fn leading<'a>(
    cx: Cx<'a>,
    (x, sorting): (Value<'a>, Sorting),
    count: usize,
    axis: i32,
    descending: bool,
    text: &'static str,
) -> Result<Value<'a>> {
    let slot = x.extents.slot_of(x.extents.axis(axis)?);
    let extents = x.extents.narrowed(slot, count);
    let Some(work) = Sort::of(&x, sorting, slot, descending, true).ends(&x, 0..count) else {
        return Ok(Value { extents, ..sort(cx, (x, sorting), axis, descending, true, text)? });
    };
    // SAFETY: it writes that many positions of each line.
    unsafe { defer(cx, Work::Whole(cx.put(work)?), &mut [x], extents, x.layout, usize::DTYPE, text) }
}

/// The distinct elements in order.
pub fn unique<'a>(
    cx: Cx<'a>,
    (mut x, sorting): (Value<'a>, Sorting),
    text: &'static str,
) -> Result<Value<'a>> {
    let sorted = sort(cx, (x.reshape(cx, &[-1])?, sorting), 0, false, false, text)?.copied(cx)?;
    // SAFETY: the copy is dense, has that type, and is nobody else's yet.
    let len = with_primitive!(computed T = x.dtype => drop_repeats::<T>(unsafe {
        std::slice::from_raw_parts_mut(sorted.first().cast(), sorted.extents.count())
    }));
    Ok(Value { extents: sorted.extents.narrowed(LAST, len), ..sorted })
}

impl Sort {
    fn of(x: &Value<'_>, sorting: Sorting, slot: usize, descending: bool, positions: bool) -> Self {
        // A forged type is refused before any work is deferred.
        _ = sorting.on(x.dtype);
        Self(slot, Order { dtype: x.dtype, sorting, descending, positions, ends: None })
    }

    /// The scan for `ranks`, which are the first or the last of the order of `x`, if that is less work.
    fn ends(&self, x: &Value<'_>, ranks: Range<usize>) -> Option<Self> {
        let &Self(slot, order) = self;
        // A line that repeats one element may be too long for any scan.
        (order.ends.is_none() && x.stride(slot) != 0 && ranks.len() <= x.size(slot) / FEW_RANKS)
            .then_some(Self(slot, Order { ends: Some((ranks.len(), ranks.start > 0)), ..order }))
    }
}

impl Whole for Sort {
    fn cost(&self, inputs: &[Value<'_>], out: &Extents) -> usize {
        let each = if self.1.ends.is_some() { 8 } else { 64 * (out.slots()[self.0].ilog2() as usize + 1) };
        inputs[0].extents.count().saturating_mul(each)
    }

    fn narrowed<'a>(&self, cx: Cx<'a>, inputs: &[Value<'_>], part: &Part) -> Result<Option<Narrowed<'a>>> {
        let (slot, len) = (self.0, inputs[0].size(self.0));
        let (first, end) =
            (part.start[slot], part.start[slot] + (part.sizes[slot] - 1) * part.steps[slot] + 1);
        let range = if end <= len - first { 0..end } else { first..len };
        let Some(work) = self.ends(&inputs[0], range.clone()) else { return Ok(None) };
        Ok(Some(Narrowed { work: cx.put(work)?, slot, range }))
    }

    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()> {
        let (from, &Self(slot, ref order)) = (&inputs[0].memory(), self);
        let (len, lines) = (from.extents.slots()[slot], from.extents.narrowed(slot, 1));
        // The sorter may take memory of its own.
        cx.note_heap();
        each_line(
            cx.threads,
            lines.count(),
            self.cost(inputs, &out.extents),
            &|sorter: &mut Sorter, first, count| {
                (first..first + count).try_for_each(|line| {
                    let [source, place] = [from, out].map(|memory| {
                        (memory.at(lines.offset_of(line, &memory.strides)), memory.strides[slot])
                    });
                    // SAFETY: the caller's promise. Each line has its own part of `out`.
                    unsafe { sorter.sort(order, len, (source.0.cast_const(), source.1), place) }
                        .map_err(|_| error!(TooLarge, "cannot allocate the memory to sort {len} elements"))
                })
            },
        )
    }
}

/// The running sums along a slot, or the products.
struct Running {
    slot: usize,
    scan: Scan,
}

pub fn accumulate<'a>(
    cx: Cx<'a>,
    (x, scanning): (Value<'a>, Scanning),
    axis: i32,
    multiplies: bool,
    text: &'static str,
) -> Result<Value<'a>> {
    assert!(x.dtype.is_total() && !(multiplies && x.dtype.is_complex()), "the element type of a sum");
    let scan = scanning.on(x.dtype)[usize::from(multiplies)];
    along(cx, x, axis, x.dtype, text, |slot| Running { slot, scan })
}

impl Whole for Running {
    fn cost(&self, _: &[Value<'_>], out: &Extents) -> usize {
        out.count().saturating_mul(32)
    }

    fn is_atomic(&self) -> bool {
        true
    }

    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()> {
        let (from, (outer, inner)) = (inputs[0].memory(), out.extents.slots().split_at(self.slot));
        let (lines, len, inner) = (outer.iter().product(), inner[0], inner[1..].iter().product::<usize>());
        // SAFETY: the caller's promise.
        unsafe { copy(&Walk::of(&from), &Walk::of(out), out.extents.slots()) };
        each_line(cx.threads, lines, self.cost(inputs, &out.extents), &|(), first, count| {
            // SAFETY: the caller's promise. Each task has its own part of `out`.
            unsafe {
                (self.scan)(
                    Tier::current(),
                    [count, len, inner * out.dtype.parts()],
                    out.at((first * len * inner) as isize),
                )
            };
            Ok(())
        })
    }
}
