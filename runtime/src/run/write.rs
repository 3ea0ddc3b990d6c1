//! Assignment in two halves. The first does all that can fail, and removes every read of elements that will be stale.
//! The second writes.

use std::cmp::Ordering;

use super::context::Cx;
use super::deferred::{Deferred, Profile, admit};
use super::produce::Sink;
use super::store::{new_walk, release, retain};
use super::table::{row_of, tabulated};
use super::value::Value;
use super::work::{Nest, Typed, Work};
use crate::error::Result;
use crate::nest::Walk;
use crate::schedule::limits::{DIRECT, SMALL, TABLED_ROW};
use crate::strided::{MAX_RANK, Memory, Slots};

/// Elements that a statement may write, and that are distinct.
pub struct Target<'a> {
    pub value: Value<'a>,
    /// If not, everything is checked and all memory is obtained, but nothing is written.
    pub commits: bool,
}

/// Assigns a formula that its guard has not admitted. Nothing is written if `is_dropped`.
#[inline(never)]
pub(super) fn assign<'a>(
    cx: Cx<'a>,
    typed: &Typed<'_, 'a>,
    inputs: &mut [Value<'a>],
    target: &Target<'a>,
    is_dropped: bool,
) -> Result<()> {
    let (selection, nest, outline) = (&target.value, &typed.nest(inputs), typed.outline);
    cx.check()?;
    assert_eq!(nest.form.operands[0].dtype, Some(selection.dtype), "the element type of a target");
    let (extents, layout) = outline.meet(&nest.form.summary, inputs, Some(selection))?;
    if let Err(error) = extents.fill(&selection.extents) {
        // Where the formula reads its target, an operation in it is the first to fail.
        outline.meet_in_order(inputs, Some(selection))?;
        let grows = extents.rank() == selection.rank() && extents.count() > selection.extents.count();
        return Err(if grows {
            error.advising("a target is never resized, so replace it in Rust: `t = tensor_expr!(..)`")
        } else {
            error
        });
    }
    layout.merge(selection.layout)?;
    typed.conform(&selection.extents)?;
    // SAFETY: the inputs and the target have the types of the form, and the inputs broadcast to the target.
    unsafe {
        if is_dropped {
            return Ok(());
        }
        if selection.extents.count() > DIRECT && row_of(&selection.extents, &selection.strides) >= TABLED_ROW
        {
            admit(cx, Some(nest.form), inputs)?;
            if let Some((lookup, mut inputs)) =
                tabulated(cx, nest, inputs, &selection.extents, selection.dtype)?
            {
                return write(cx, &lookup, &mut inputs, target);
            }
        }
        write(cx, nest, inputs, target)
    }
}

/// Runs a nest over a target.
///
/// # Safety
/// The kernel has the form of the nest, takes `inputs`, which broadcast to the target, and gives the target's type.
pub(super) unsafe fn write<'a>(
    cx: Cx<'a>,
    nest: &Nest<'_>,
    inputs: &mut [Value<'a>],
    target: &Target<'a>,
) -> Result<()> {
    cx.check()?;
    let out = target.value.memory();
    if out.extents.count() == 0 {
        return Ok(());
    }
    admit(cx, Some(nest.form), inputs)?;
    let (mut sink, sizes) = (Sink::new(Walk::of(&out)), out.extents.slots());
    let is_apart = inputs.iter().all(|input| input.deferred.is_none() && input.target_of.is_none());
    if is_apart && target.commits && nest.fault.is_none() && nest.suits_as_it_lies(inputs, sizes, &sink.walk)
    {
        let _busy = cx.busy();
        // SAFETY: the caller's promise, and no input is the target's.
        return unsafe { nest.run_as_it_lies(inputs, sizes, &sink.walk, "") };
    }
    retain(inputs);
    let overlap = Overlap { cx, out: &out, is_scattered: nest.form.operands[0].is_fixed, walk: 0 };
    let is_safe = overlap.remove(nest, inputs, &mut sink)? && nest.fault.is_none();
    let root = Deferred::new(cx, Work::Nest(*nest), inputs, out.extents, out.dtype, "");
    let direct = root.pending().next().and_then(|(_, input, deferred)| {
        let is_atomic =
            !matches!(deferred.work, Work::Whole(whole) if !whole.is_atomic() || cx.sample.is_some());
        let may =
            nest.form.summary.copies && is_atomic && !deferred.reads_target && deferred.users.get() == 1;
        Some((deferred, may.then(|| input.filling(deferred, &out))??))
    });
    // SAFETY: the caller's promise. The temporary is new and holds the old elements if the nest reads them. Otherwise
    // nothing can fail midway, and what reads the target does so as the sink allows.
    unsafe {
        if !is_safe {
            let result = if nest.form.updates {
                target.value.copied(cx)?
            } else {
                Value::temporary(cx, out.dtype, out.extents)?
            };
            root.produce(cx, &Sink::new(Walk::of(&result.memory())))?;
            if target.commits {
                result.write_to(cx, &out)?;
            }
        } else if !target.commits {
            direct.map_or(&root, |(deferred, _)| deferred).rehearse(cx)?;
        } else if let Some((deferred, walk)) = direct {
            deferred.produce(cx, &Sink::new(walk)).map_err(|error| error.during(deferred.text))?;
        } else {
            root.produce(cx, &sink)?;
        }
    }
    if target.commits {
        release(inputs);
    }
    Ok(())
}

impl Deferred<'_> {
    /// Whether computing it during a write could fail midway, or read what is stale.
    fn is_hazard(&self) -> bool {
        self.may_fault || self.reads_target
    }

    /// Obtains what [`Deferred::produce`] would, or notes in the sample that it will be needed.
    fn rehearse(&self, cx: Cx<'_>) -> Result<()> {
        self.make_ready(cx)?;
        cx.scratch(self.needs_heap(), 0);
        // A large reduction takes memory for its segments.
        if self.domain != self.extents && self.domain.count() > SMALL {
            cx.note_heap();
        }
        Ok(())
    }
}

/// Whether a value is a small part of a hazard, which is then not worth storing whole.
fn is_better_copied(value: &Value<'_>) -> bool {
    value.pending().is_some_and(|deferred| {
        deferred.is_hazard() && value.own_extents().count() < deferred.extents.count() / 2
    })
}

/// Finds what reads the elements that a statement writes.
struct Overlap<'o, 'a> {
    cx: Cx<'a>,
    out: &'o Memory,
    /// Whether any element of the whole target may be written.
    is_scattered: bool,
    /// Marks the deferred values that have been found to be in step.
    walk: u64,
}

impl<'a> Overlap<'_, 'a> {
    /// Whether a value in memory may read an element that is written. A table may be read anywhere.
    fn touches(&self, value: &Value<'_>, is_table: bool) -> bool {
        value.target_of.is_some() && (is_table || self.is_scattered || value.memory().may_overlap(self.out))
    }

    /// How far a value's elements are from those written at the same positions, if that is the same everywhere.
    fn shift(&self, value: &Value<'_>, is_table: bool) -> Option<Ordering> {
        (!is_table && !self.is_scattered && value.strides == self.out.strides)
            .then(|| value.first().cmp(&self.out.ptr))
    }

    /// Whether the addresses of the target rise in row-major order.
    fn is_row_major(&self) -> bool {
        let strides = self.out.strides.iter().filter(|&&stride| stride != 0);
        strides.clone().is_sorted_by(|a, b| a > b) && strides.clone().all(|&stride| stride > 0)
    }

    /// Stores or copies the inputs that would fail midway or go stale, and sets how the sink must be written. Gives
    /// false if the whole result is better computed apart.
    fn remove(mut self, nest: &Nest<'_>, inputs: &mut [Value<'a>], sink: &mut Sink) -> Result<bool> {
        let is_table = |k: usize| nest.form.operands[1 + k].is_fixed;
        let (mut shifts, mut copied, mut reads_deferred) = ([false; 3], 0_usize, false);
        for (k, input) in inputs.iter_mut().enumerate() {
            if !is_table(k) && is_better_copied(input) {
                let copy = input.snapshot(self.cx)?;
                release(&[std::mem::replace(input, copy)]);
            } else if let Some(deferred) = input.pending().filter(|deferred| deferred.is_hazard()) {
                self.walk = self.walk.max(new_walk());
                self.secure(input, deferred)?;
                reads_deferred |= input.pending().is_some();
            } else if self.touches(input, is_table(k)) {
                match self.shift(input, is_table(k)) {
                    Some(shift) => shifts[(shift as isize + 1) as usize] = true,
                    None => copied = copied.saturating_add(input.own_extents().count()),
                }
            }
        }
        let [behind, in_step, ahead] = shifts;
        if behind || ahead {
            // Tiles follow the addresses if the target is in row-major order, and so are the nest's loops.
            let is_outer = (nest.form.col() + 1..MAX_RANK)
                .all(|slot| nest.form.whole().has(slot) || self.out.extents.slots()[slot] == 1);
            if behind && ahead || reads_deferred || !self.is_row_major() || !is_outer {
                return Ok(false);
            }
        }
        if !self.is_scattered && copied >= self.out.extents.count() {
            return Ok(false);
        }
        for (k, input) in inputs.iter_mut().enumerate() {
            if input.deferred.is_none()
                && self.touches(input, is_table(k))
                && self.shift(input, is_table(k)).is_none()
            {
                *input = input.snapshot(self.cx)?;
            }
        }
        *sink = Sink {
            is_buffered: behind || in_step || ahead,
            is_ordered: behind || ahead,
            is_backward: behind,
            ..*sink
        };
        Ok(true)
    }

    /// Stores a deferred value, or some under it, so that what is left reads the target only in step and cannot fail.
    fn secure(&self, view: &Value<'_>, deferred: &Deferred<'_>) -> Result<()> {
        let is_elementwise = deferred.domain == deferred.extents
            && view.is_all_of(deferred)
            && view.sizes() == self.out.extents.slots();
        let is_in_step = |nest: &Nest<'_>| {
            let mut inputs = deferred
                .inputs
                .iter()
                .zip(&nest.form.operands[1..])
                .filter(|(input, _)| input.deferred.is_none());
            // In any other order, a tile may cut across lanes that this nest reads whole.
            (nest.form.whole() == Slots(0) || self.is_row_major())
                && inputs.all(|(input, expect)| {
                    !self.touches(input, expect.is_fixed)
                        || self.shift(input, expect.is_fixed) == Some(Ordering::Equal)
                })
        };
        match &deferred.work {
            Work::Nest(nest)
                if is_elementwise
                    && !deferred.inputs.iter().any(is_better_copied)
                    && nest.fault.is_none()
                    && is_in_step(nest) =>
            {
                if deferred.profile.get().walk != self.walk {
                    for (k, input, inner) in deferred.pending().filter(|(.., inner)| inner.is_hazard()) {
                        if nest.form.operands[1 + k].is_fixed {
                            inner.store(self.cx).map(drop)
                        } else {
                            self.secure(input, inner)
                        }?;
                    }
                    deferred.profile.update(|profile| Profile { walk: self.walk, ..profile });
                }
                Ok(())
            }
            _ => deferred.store(self.cx).map(drop),
        }
    }
}
