//! The direct way into a nest: small operands in memory, with the extents and steps that its form expects.
//!
//! All of this is inlined into the caller, where the form is a constant and most of it folds away. Nothing here
//! reports an error: whatever is in doubt is left to the adapter.

use super::context::Cx;
use super::outline::{Outline, divided_by_zero};
use super::value::Value;
use crate::error::Result;
use crate::nest::{Compiled, Expect, Form, Formed, Walk, sweep};
use crate::routine::{Copying, Kernel, Track};
use crate::schedule::limits::{CHAIN, SMALL};
use crate::strided::{Extents, LAST, MAX_RANK, Sizes, each_slot};

/// Repeats `$body` for each of `$count` inputs that the form `$S` reads.
macro_rules! each_input {
    ($k:ident in $count:ident of $S:ty => $body:expr) => {
        $crate::run::guard::each_input!(@ $k, $count, $S, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $k:ident, $count:ident, $S:ty, $body:expr, $($number:literal)*) => {{$(
        if const { $crate::run::guard::Reads::<$S, $count, $number>::IT } {
            let $k: usize = const { if $number < $count { $number } else { 0 } };
            $body;
        }
    )*}};
}

pub(super) use each_input;

pub(super) struct Reads<S, const COUNT: usize, const INPUT: usize>(S);

impl<S: Formed, const COUNT: usize, const INPUT: usize> Reads<S, COUNT, INPUT> {
    pub const IT: bool = INPUT < COUNT && S::FORM.operands[1 + INPUT].dtype.is_some();
}

/// The extents that `inputs` broadcast to, if each has all those that its type lets it have.
#[inline(always)]
pub fn domain<S: Formed, const N: usize>(inputs: &[Value<'_>; N]) -> Sizes {
    let mut sizes = [1; MAX_RANK];
    each_input!(k in N of S => take::<S>(&mut sizes, &inputs[k], &S::FORM.operands[1 + k]));
    sizes
}

#[inline(always)]
fn take<S: Formed>(sizes: &mut Sizes, value: &Value<'_>, expect: &Expect) {
    each_slot!(slot in const { S::FORM.domain.rank } => if expect.varies.has(slot) {
        sizes[slot] = value.sizes()[slot];
    });
}

/// Whether the nest of the form `S` can run at once on `inputs`, over `sizes`. `rounds` says that it sums floats.
#[inline(always)]
pub fn admits<S: Formed, const N: usize>(inputs: &[Value<'_>; N], sizes: &Sizes, rounds: bool) -> bool {
    let (form, mut count, mut chain, mut fits) = (S::FORM, 1_usize, 1_usize, true);
    each_slot!(slot in const { S::FORM.domain.rank } => {
        // With each extent small, and the product looked at each time, nothing wraps unnoticed.
        count = count.wrapping_mul(sizes[slot]);
        fits &= (sizes[slot] <= SMALL) & (count.wrapping_sub(1) < SMALL);
        fits &= form.domain.extents[slot].is_none_or(|size| size == sizes[slot]);
        if form.reduced.has(slot) && slot != form.col() && !form.whole().has(slot) {
            chain = chain.wrapping_mul(sizes[slot]);
        }
    });
    each_input!(k in N of S => fits &= suits::<S>(&inputs[k], &form.operands[1 + k], sizes));
    fits & (!rounds | (chain <= CHAIN))
}

/// Whether one operand is in memory, has no names to check, and has the expected type, extents and steps.
#[inline(always)]
fn suits<S: Formed>(value: &Value<'_>, expect: &Expect, sizes: &Sizes) -> bool {
    let col = const { S::FORM.col() };
    let mut suits = value.deferred.is_none()
        & value.layout.is_none()
        & (expect.dtype == Some(value.dtype))
        & (value.extents.rank() <= const { S::FORM.domain.rank });
    each_slot!(slot in const { S::FORM.domain.rank } => {
        suits &= value.sizes()[slot] == if expect.varies.has(slot) { sizes[slot] } else { 1 };
    });
    if let (Some(step), true) = (expect.col, expect.varies.has(col)) {
        suits &= (value.strides[col] == step) | (sizes[col] == 1);
    }
    if let (Some(step), true) = (expect.lane, const { S::FORM.width > 1 } && expect.varies.has(LAST)) {
        suits &= value.strides[LAST] == step;
    }
    suits
}

/// Like [`admits`], for a nest that writes `target`. Gives a bit for each operand that may overlap that.
#[inline(always)]
pub fn admits_write<S: Formed, const N: usize>(
    cx: Cx<'_>,
    inputs: &[Value<'_>; N],
    target: &Value<'_>,
) -> Option<u32> {
    let fits = admits::<S, N>(inputs, target.sizes(), false)
        & suits::<S>(target, &S::FORM.operands[0], target.sizes());
    let mut overlaps = 0;
    // An unrolled nest reads everything before it writes.
    if const { !S::FORM.is_unrolled } {
        each_input!(k in N of S => if inputs[k].is_of_target() {
            let (ours, theirs) = (span::<S>(&inputs[k]), span::<S>(target));
            overlaps |= (((ours.1 >= theirs.0) & (theirs.1 >= ours.0)) as u32) << (1 + k);
        });
    }
    // A batch must know of all memory before it writes, and only the adapter tells it.
    if fits && (overlaps == 0 || const { S::FORM.is_plain() } && cx.sample.is_none()) {
        Some(overlaps)
    } else {
        None
    }
}

/// The addresses of the lowest and the highest element.
#[inline(always)]
fn span<S: Formed>(value: &Value<'_>) -> (usize, usize) {
    let (mut low, mut high) = (value.first().addr(), value.first().addr());
    each_slot!(slot in const { S::FORM.domain.rank } => {
        let reach = (value.sizes()[slot] as isize - 1).wrapping_mul(value.strides[slot]).wrapping_mul(value.dtype.size() as isize);
        if reach < 0 { low = low.wrapping_add_signed(reach) } else { high = high.wrapping_add_signed(reach) }
    });
    (low, high)
}

/// The stride of an operand along a slot of the nest.
#[inline(always)]
fn stride(value: &Value<'_>, expect: &Expect, slot: usize) -> isize {
    if expect.varies.has(slot) { value.strides[slot] } else { 0 }
}

#[inline(always)]
fn track<S: Formed>(value: &Value<'_>, expect: &Expect) -> Track {
    Track {
        ptr: value.first(),
        row: if const { S::FORM.loops > 1 } { stride(value, expect, const { S::FORM.order[1] }) } else { 0 },
        col: if let Some(step) = expect.col { step } else { stride(value, expect, const { S::FORM.col() }) },
        lane: if let Some(step) = expect.lane { step } else { stride(value, expect, LAST) },
    }
}

#[inline(always)]
fn walk<S: Formed>(value: &Value<'_>, expect: &Expect) -> Walk {
    let mut strides = [0; MAX_RANK];
    each_slot!(slot in const { S::FORM.domain.rank } => strides[slot] = stride(value, expect, slot));
    Walk { ptr: value.first(), size: value.dtype.size(), strides }
}

/// The output and then the inputs, which make one slice.
#[repr(C)]
struct Operands<X, const N: usize>(X, [X; N]);

impl<X, const N: usize> Operands<X, N> {
    #[inline(always)]
    fn all(&mut self) -> &mut [X] {
        // SAFETY: `repr(C)` puts the array right after the first, which has the same type.
        unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(self).cast(), 1 + N) }
    }
}

/// Runs a nest. A zero divisor is an error, which `outline` words.
///
/// # Safety
/// [`admits`] has passed these inputs and `sizes`. `out` has the extents and steps of the form, may be written, and is
/// initialised if the form updates. It is new and `overlaps` is 0, or [`admits_write`] has given that for it.
#[inline(always)]
pub unsafe fn enter<K: Compiled, const N: usize>(
    cx: Cx<'_>,
    kernel: &K,
    inputs: &[Value<'_>; N],
    (out, overlaps): (&Value<'_>, u32),
    sizes: &Sizes,
    outline: &Outline,
) -> Result<()> {
    let form: &Form = K::Form::FORM;
    let was_busy = if const { K::Form::FORM.summary.is_opaque } {
        // The user's closure must not see what stands in for a value that has failed.
        cx.check()?;
        Some(cx.busy())
    } else {
        None
    };
    // SAFETY: the caller's promise.
    let fault = unsafe {
        if const { K::Form::FORM.loops > 2 } {
            let mut walks = Operands(walk::<K::Form>(out, &form.operands[0]), [Walk::UNUSED; N]);
            each_input!(k in N of K::Form => walks.1[k] = walk::<K::Form>(&inputs[k], &form.operands[1 + k]));
            sweep(kernel, form, &form.order[..form.loops], &{ *sizes }, walks.all())
        } else {
            let mut tracks = Operands(track::<K::Form>(out, &form.operands[0]), [Track::UNUSED; N]);
            each_input!(k in N of K::Form => tracks.1[k] = track::<K::Form>(&inputs[k], &form.operands[1 + k]));
            let (mut rows, mut cols) =
                (if const { K::Form::FORM.loops > 1 } { sizes[form.order[1]] } else { 1 }, sizes[form.col()]);
            if const { K::Form::FORM.may_merge() } {
                let mut continues = tracks.0.continues(cols);
                each_input!(k in N of K::Form => continues &= tracks.1[k].continues(cols));
                (rows, cols) = if continues { (1, rows * cols) } else { (rows, cols) };
            }
            if const { K::Form::FORM.is_unrolled } {
                kernel.run_unrolled(tracks.all(), rows, cols)
            } else if overlaps != 0 {
                run_apart(cx, kernel, form, tracks.all(), overlaps, [rows, cols])?
            } else {
                kernel.run(tracks.all(), rows, cols)
            }
        }
    };
    drop(was_busy);
    if const { K::Form::FORM.summary.traps } && fault {
        Err(divided_by_zero(outline.division))
    } else {
        Ok(())
    }
}

/// Runs a kernel on copies of the inputs that overlap its output, or into a copy of that, whichever is less.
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
    let (copying, target) = (Copying::of(form.dtype().size()), tracks[0]);
    let own = |track: &Track| [if track.row == 0 { 1 } else { rows }, if track.col == 0 { 1 } else { cols }];
    let numbers = || (1..).take(tracks.len() - 1).filter(|k| overlaps >> k & 1 == 1);
    let stale: usize = numbers().map(|k| own(&tracks[k])).map(|[rows, cols]| rows * cols).sum();
    let copied = if stale <= rows * cols { overlaps } else { 1 };
    // SAFETY: the caller's promise. Each copy is new, has the steps of a plain form, and is filled before it is read.
    unsafe {
        for (k, track) in tracks.iter_mut().enumerate().filter(|(k, _)| copied >> k & 1 == 1) {
            let [rows, cols] = own(track);
            let (row, col) = (if rows > 1 { cols as isize } else { 0 }, (track.col != 0).into());
            let old = std::mem::replace(
                track,
                Track { ptr: cx.allocate(rows * cols, copying.0)?, row, col, lane: 0 },
            );
            if k > 0 || form.updates {
                copying.run(&[*track, old], rows, cols);
            }
        }
        let fault = kernel.run(tracks, rows, cols);
        if copied == 1 {
            copying.run(&[target, tracks[0]], rows, cols);
        }
        Ok(fault)
    }
}

/// Like [`admits`], for a routine that takes any strides, on `inputs` that broadcast to `extents`.
#[inline(always)]
pub fn admits_routine<const N: usize>(inputs: &[Value<'_>; N], extents: &Extents) -> bool {
    is_small(extents) && inputs.iter().all(|input| input.deferred.is_none())
}

/// Whether there are few elements, but some.
#[inline(always)]
pub fn is_small(extents: &Extents) -> bool {
    extents.count().wrapping_sub(1) < SMALL
}

/// Runs a routine that cannot fail on the first `count` inputs.
///
/// # Safety
/// [`admits_routine`] has passed them. They and `out` are as the kernel asks, throughout `extents`.
#[inline(always)]
pub unsafe fn enter_routine<const N: usize>(
    kernel: &impl Kernel,
    form: &Form,
    extents: &Extents,
    out: Walk,
    inputs: &[Value<'_>; N],
    count: usize,
) {
    let (mut walks, [.., mut rows, mut cols]) = (Operands(out, [Walk::UNUSED; N]), *extents.slots());
    for (walk, input) in walks.1.iter_mut().zip(inputs) {
        *walk = input.walk_now();
    }
    // SAFETY: the caller's promise. Two axes are one block, and one row if the second goes on where the first ends.
    unsafe {
        if extents.rank() > 2 {
            sweep(kernel, form, &form.order[..extents.rank()], &{ *extents.slots() }, &walks.all()[..=count]);
            return;
        }
        let mut tracks = Operands(out.track(), [Track::UNUSED; N]);
        for (own, walk) in tracks.1.iter_mut().zip(&walks.1) {
            *own = walk.track();
        }
        if extents.rank() == 2 && tracks.all().iter().all(|track| track.continues(cols)) {
            (rows, cols) = (1, rows * cols);
        }
        kernel.run(&tracks.all()[..=count], rows, cols);
    }
}
