//! The direct way into a nest: small operands in memory, with the extents and steps that its form expects.
//!
//! This is inlined into the caller, where the form is a constant and most of it folds away. It words no error:
//! whatever is in doubt is left to the adapter.

use std::mem::MaybeUninit;
use std::slice;

use super::context::Cx;
use super::inputs::Inputs;
use super::outline::divided_by_zero;
use super::value::Value;
use crate::error::Result;
use crate::nest::{CHAIN, Compiled, Form, Formed, Walk, copy, sweep};
use crate::routine::{Copying, Kernel, Track};
use crate::schedule::count;
use crate::schedule::limits::{DIRECT, SMALL, most_at_once};
use crate::shape::rank::Rank;
use crate::strided::{Extents, LAST, MAX_RANK, Sizes, each_slot};

/// Whether the nest of `form` can run at once on `inputs`. `sizes` start as the form's, and end as the extents of its
/// loops. `rounds` says that it sums floats.
#[inline(always)]
pub fn admits<'a>(
    cx: Cx<'_>,
    form: &Form,
    inputs: &impl Inputs<'a>,
    sizes: &mut Sizes,
    rounds: bool,
) -> bool {
    let fits = inputs.suit(form, sizes, false);
    fits & is_light(cx, form, sizes, rounds, merges(form, inputs, sizes))
}

/// Whether all the loops of the inputs go on where the one before ends. A new output's then do too.
#[inline(always)]
fn merges<'a>(form: &Form, inputs: &impl Inputs<'a>, sizes: &Sizes) -> bool {
    form.is_mergeable && inputs.join(form, form.all_loops(), sizes)
}

/// Whether nothing has failed, and there are few elements but some, and no long chain of additions.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_light(cx: Cx<'_>, form: &Form, sizes: &Sizes, rounds: bool, merges: bool) -> bool {
    let (mut count, mut chain, mut fits) = (1_usize, 1_usize, !cx.has_failed());
    let most = most_at_once(form, sizes, merges);
    each_slot!(slot in MAX_RANK => {
        // With each extent small, and the product looked at each time, nothing wraps unnoticed.
        count = count.wrapping_mul(sizes[slot]);
        fits &= (sizes[slot] <= DIRECT) & (count.wrapping_sub(1) < DIRECT);
        let is_held = form.holds_rows && slot == form.order[1];
        let terms = if is_held { sizes[slot].wrapping_add(CHAIN - 1) / CHAIN } else { sizes[slot] };
        chain = chain.wrapping_mul(if form.chained.has(slot) { terms } else { 1 });
    });
    fits & (count <= most) & (!rounds | merges | (chain <= form.chains * CHAIN))
}

/// Like [`admits`], for a nest that writes `target`. It sets a bit of `overlaps` for each operand that may overlap that.
#[inline(always)]
pub fn admits_write<'a, S: Formed, R: Rank>(
    cx: Cx<'_>,
    inputs: &impl Inputs<'a>,
    target: &Value<'_, R>,
    sizes: &mut Sizes,
    overlaps: &mut u32,
) -> bool {
    let (form, expect) = (S::FORM, &S::FORM.operands[0]);
    // An unrolled nest reads everything before it writes.
    let fits = inputs.suit(form, sizes, !form.is_unrolled)
        & target.suits(form, expect, sizes, false)
        & is_light(
            cx,
            form,
            sizes,
            false,
            merges(form, inputs, sizes) & target.track(expect).continues(sizes[form.col()]),
        );
    if const { !S::FORM.may_overlap() } {
        return fits;
    }
    *overlaps = inputs.overlaps(form, target.span(expect));
    // A batch must know of all memory before it writes, and only the adapter tells it.
    fits & ((*overlaps == 0) | const { S::FORM.is_plain() || S::FORM.writes_dense() } & cx.sample.is_none())
}

/// Runs a nest. A zero divisor is an error of the operation `division`.
///
/// # Safety
/// [`admits`] has passed these inputs and `sizes`. `out` has the extents and steps of the form, may be written, and is
/// initialised if the form updates. It is new and `overlaps` is 0, or [`admits_write`] has given that for it.
#[inline(always)]
pub unsafe fn enter<'a, K: Compiled, R: Rank>(
    cx: Cx<'_>,
    kernel: &K,
    inputs: &impl Inputs<'a>,
    out: &Value<'_, R>,
    overlaps: u32,
    sizes: &Sizes,
    division: &'static str,
) -> Result<()> {
    let (form, expect) = (K::Form::FORM, &K::Form::FORM.operands[0]);
    let _busy;
    if const { K::Form::FORM.summary.is_opaque } {
        _busy = cx.busy();
    }
    let (stacked, lined) = const { (K::Form::FORM.stacked(), K::Form::FORM.lined()) };
    let stacks = const { K::Form::FORM.stacked() != 0 }
        && out.joins(form, expect, stacked, sizes) & inputs.join(form, stacked, sizes);
    let lines = const { K::Form::FORM.lined() != 0 }
        && out.joins(form, expect, lined, sizes) & inputs.join(form, lined, sizes) & !stacks;
    let cols = sizes[form.col()];
    let merges = const { K::Form::FORM.may_merge() }
        && out.track(expect).continues(cols) & inputs.continue_after(form, cols);
    // SAFETY: the caller's promise.
    let fault = unsafe {
        if const { K::Form::FORM.may_overlap() && !K::Form::FORM.is_plain() } && overlaps != 0 {
            sweep_apart(cx, kernel, form, &{ *sizes }, inputs.walks(form, out.walk_in(expect)).as_mut())?
        } else if const { K::Form::FORM.loops > 2 + K::Form::FORM.has_planes as usize } && !stacks & !lines {
            sweep(
                kernel,
                form,
                &form.order[..form.loops],
                &{ *sizes },
                inputs.walks(form, out.walk_in(expect)).as_mut(),
            )
        } else {
            let mut out = out.track(expect);
            let (mut rows, mut cols) = (if form.loops > 1 { sizes[form.order[1]] } else { 1 }, cols);
            if const { K::Form::FORM.loops > 2 } {
                let outer = turns(form, !0b11, sizes);
                (out.planes, rows) = if stacks { (1, outer * rows) } else { (outer, rows) };
            }
            if const { K::Form::FORM.lined() != 0 } && lines {
                (out.planes, rows, cols) = (1, turns(form, !lined, sizes), turns(form, lined, sizes));
            } else if const { K::Form::FORM.may_merge() } && merges {
                (rows, cols) = (1, rows * cols);
            }
            let mut tracks = inputs.tracks(form, out);
            if const { K::Form::FORM.lined() & 0b10 != 0 } && lines {
                planes_as_rows(tracks.as_mut());
            }
            if const { K::Form::FORM.is_unrolled } {
                kernel.run_unrolled(tracks.as_mut(), rows, cols)
            } else if const { K::Form::FORM.may_overlap() && K::Form::FORM.is_plain() } && overlaps != 0 {
                run_apart(cx, kernel, form, tracks.as_mut(), overlaps, [rows, cols])?
            } else {
                kernel.run(tracks.as_mut(), rows, cols)
            }
        }
    };
    if const { K::Form::FORM.summary.traps } && fault { Err(divided_by_zero(division)) } else { Ok(()) }
}

/// The turns that the loops whose bits are set take together.
#[cfg_attr(not(debug_assertions), inline(always))]
fn turns(form: &Form, loops: u8, sizes: &Sizes) -> usize {
    let mut turns = 1;
    each_slot!(own in MAX_RANK => if own < form.loops && loops >> own & 1 == 1 {
        turns *= sizes[form.order[own]];
    });
    turns
}

#[inline(always)]
fn planes_as_rows(tracks: &mut [Track]) {
    let mut k = 0;
    while k < tracks.len() {
        (tracks[k].row, k) = (tracks[k].plane, k + 1);
    }
}

/// Runs a kernel on copies of the inputs that overlap its output, or into a copy of that if it is smaller. Inputs are
/// copied only where there is one plane.
///
/// # Safety
/// As for [`Kernel::run`], but for those inputs, which have the output's type. The form is plain.
unsafe fn run_apart(
    cx: Cx<'_>,
    kernel: &dyn Kernel,
    form: &Form,
    tracks: &mut [Track],
    overlaps: u32,
    [rows, cols]: [usize; 2],
) -> Result<bool> {
    super::took("apart");
    let (copying, target) = (Copying::of(form.dtype().size()), tracks[0]);
    let own = |track: &Track| [if track.row == 0 { 1 } else { rows }, if track.col == 0 { 1 } else { cols }];
    let numbers = || (1..).take(tracks.len() - 1).filter(|k| overlaps >> k & 1 == 1);
    let stale: usize = numbers().map(|k| own(&tracks[k])).map(|[rows, cols]| rows * cols).sum();
    let planes = if form.has_planes { target.planes } else { 1 };
    let copied = if stale <= rows * cols && planes == 1 { overlaps } else { 1 };
    let copy_planes = |to: &Track, from: &Track, [rows, cols]: [usize; 2]| {
        for plane in 0..planes as isize {
            let [to, from] =
                [to.moved(plane * to.plane, copying.0), from.moved(plane * from.plane, copying.0)];
            // SAFETY: one is an operand, and the other its copy.
            unsafe { copying.between(&to, &from, rows, cols) };
        }
    };
    // SAFETY: the caller's promise. Each copy is new, has the steps of a plain form, and is filled before it is read.
    unsafe {
        for (k, track) in tracks.iter_mut().enumerate().filter(|(k, _)| copied >> k & 1 == 1) {
            let [rows, cols] = own(track);
            let (row, col) = (if rows > 1 { cols as isize } else { 0 }, (track.col != 0).into());
            let (ptr, plane) = (cx.allocate(planes * rows * cols, copying.0)?, (rows * cols) as isize);
            let old = std::mem::replace(track, Track { ptr, row, col, lane: 0, plane, planes });
            if k > 0 || form.updates {
                copy_planes(track, &old, [rows, cols]);
            }
        }
        let fault = kernel.run(tracks, rows, cols);
        if copied == 1 {
            copy_planes(&target, &tracks[0], [rows, cols]);
        }
        Ok(fault)
    }
}

/// Runs a kernel into a dense copy of its output, which its inputs may overlap.
///
/// # Safety
/// As for [`sweep`], but for that overlap. The form [writes dense](Form::writes_dense) elements.
unsafe fn sweep_apart(
    cx: Cx<'_>,
    kernel: &dyn Kernel,
    form: &Form,
    sizes: &Sizes,
    walks: &mut [Walk],
) -> Result<bool> {
    super::took("apart");
    let target = walks[0];
    walks[0] = Walk::dense(cx.allocate(count(sizes), target.size)?, target.size, sizes);
    // SAFETY: the caller's promise. The copy is new, and is filled before it is read.
    unsafe {
        if form.updates {
            copy(&target, &walks[0], sizes);
        }
        let fault = sweep(kernel, form, &form.order[..form.loops], sizes, walks);
        copy(&walks[0], &target, sizes);
        Ok(fault)
    }
}

/// Whether there are few elements, but some.
#[inline(always)]
pub fn is_small(extents: &Extents) -> bool {
    extents.count().wrapping_sub(1) < SMALL
}

/// Like [`admits`], for a routine, which takes any strides, on `inputs` that broadcast to `extents`.
#[inline(always)]
pub fn admits_routine<R: Rank>(inputs: &[Value<'_, R>], extents: &Extents) -> bool {
    is_small(extents) && inputs.iter().all(|input| input.deferred.is_none())
}

/// Runs a routine, which cannot fail.
///
/// # Safety
/// [`admits_routine`] has passed the inputs. They and `out` are as the kernel asks, throughout `extents`.
#[inline(always)]
pub unsafe fn enter_routine<R: Rank>(
    kernel: &dyn Kernel,
    form: &Form,
    extents: &Extents,
    out: Walk,
    inputs: &[Value<'_, R>],
) {
    let (sizes, cols) = (extents.slots(), extents.slots()[LAST]);
    let stacks = |Walk { strides, .. }: Walk| {
        let mut stacks = true;
        each_slot!(slot in R::SLOTS => if slot < LAST - 1 && sizes[slot] > 1 {
            stacks &= (sizes[slot + 1] > 1) & (strides[slot] == strides[slot + 1].wrapping_mul(sizes[slot + 1] as isize));
        });
        stacks
    };
    let rows = sizes[..LAST].iter().product::<usize>();
    // SAFETY: the caller's promise. Axes that stack are the rows of one block, and that is one row if each goes on where
    // the one before ends.
    unsafe {
        if extents.rank() > 2 && !(stacks(out) && inputs.iter().all(|input| stacks(input.walk_now()))) {
            let mut walks = [out; 2 + MAX_RANK];
            walks[1..].iter_mut().zip(inputs).for_each(|(walk, input)| *walk = input.walk_now());
            sweep(
                kernel,
                form,
                &form.order[..extents.rank()],
                &{ *extents.slots() },
                &walks[..=inputs.len()],
            );
        } else {
            let mut tracks = [const { MaybeUninit::uninit() }; 2 + MAX_RANK];
            let mut continues = tracks[0].write(out.track()).continues(cols);
            for (track, input) in tracks[1..].iter_mut().zip(inputs) {
                continues &= track.write(input.walk_now().track()).continues(cols);
            }
            let (rows, cols) = if continues & form.cols.is_none() { (1, rows * cols) } else { (rows, cols) };
            kernel.run(
                slice::from_raw_parts(tracks.as_ptr().cast(), tracks[..=inputs.len()].len()),
                rows,
                cols,
            );
        }
    }
}
