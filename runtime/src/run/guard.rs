//! The direct way into a nest: small operands in memory, with the extents and steps that its form expects.
//!
//! All of this is inlined into the caller, where the form is a constant and most of it folds away. Nothing here
//! reports an error: whatever is in doubt is left to the adapter.

use super::context::Cx;
use super::outline::{Outline, divided_by_zero};
use super::value::Value;
use crate::error::Result;
use crate::nest::{Compiled, Expect, Form, Formed, Walk, sweep};
use crate::routine::Track;
use crate::schedule::limits::{CHAIN, SMALL};
use crate::strided::{LAST, MAX_RANK, Sizes, each_slot};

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

/// Like [`admits`], for a nest that writes `target`.
#[inline(always)]
pub fn admits_write<S: Formed, const N: usize>(inputs: &[Value<'_>; N], target: &Value<'_>) -> bool {
    let mut fits = admits::<S, N>(inputs, target.sizes(), false)
        & suits::<S>(target, &S::FORM.operands[0], target.sizes());
    // An unrolled nest reads everything before it writes.
    if const { !S::FORM.is_unrolled } {
        each_input!(k in N of S => if inputs[k].target_of.is_some() {
            let (ours, theirs) = (span::<S>(&inputs[k]), span::<S>(target));
            fits &= (ours.1 < theirs.0) | (theirs.1 < ours.0);
        });
    }
    fits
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
    fn all(&self) -> &[X] {
        // SAFETY: `repr(C)` puts the array right after the first, which has the same type.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), 1 + N) }
    }
}

/// Runs a nest. A zero divisor is an error, which `outline` words.
///
/// # Safety
/// [`admits`] has passed these inputs and `sizes`. `out` has the extents and steps
/// of the form, may be written, and is initialised if the form updates. It is new, or [`admits_write`] has passed it.
#[inline(always)]
pub unsafe fn enter<K: Compiled, const N: usize>(
    cx: Cx<'_>,
    kernel: &K,
    inputs: &[Value<'_>; N],
    out: &Value<'_>,
    sizes: &Sizes,
    outline: &Outline,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let fault = unsafe {
        if const { K::Form::FORM.summary.is_opaque } {
            // The user's closure must not see what stands in for a value that has failed.
            cx.check()?;
            cx.while_busy(
                #[inline(always)]
                || run(kernel, inputs, out, sizes),
            )
        } else {
            run(kernel, inputs, out, sizes)
        }
    };
    if const { K::Form::FORM.summary.traps } && fault {
        Err(divided_by_zero(outline.division))
    } else {
        Ok(())
    }
}

/// # Safety
/// As for [`enter`].
#[inline(always)]
unsafe fn run<K: Compiled, const N: usize>(
    kernel: &K,
    inputs: &[Value<'_>; N],
    out: &Value<'_>,
    sizes: &Sizes,
) -> bool {
    let form: &Form = K::Form::FORM;
    if const { K::Form::FORM.loops > 2 } {
        let mut walks = Operands(walk::<K::Form>(out, &form.operands[0]), [Walk::UNUSED; N]);
        each_input!(k in N of K::Form => walks.1[k] = walk::<K::Form>(&inputs[k], &form.operands[1 + k]));
        // SAFETY: the caller's promise.
        return unsafe { sweep(kernel, form, &form.order[..form.loops], &{ *sizes }, walks.all()) };
    }
    let mut tracks = Operands(track::<K::Form>(out, &form.operands[0]), [Track::UNUSED; N]);
    each_input!(k in N of K::Form => tracks.1[k] = track::<K::Form>(&inputs[k], &form.operands[1 + k]));
    let (mut rows, mut cols) =
        (if const { K::Form::FORM.loops > 1 } { sizes[form.order[1]] } else { 1 }, sizes[form.col()]);
    if const { K::Form::FORM.may_merge() } {
        let mut continues = tracks.0.row == tracks.0.col.wrapping_mul(cols as isize);
        each_input!(k in N of K::Form => continues &= tracks.1[k].row == tracks.1[k].col.wrapping_mul(cols as isize));
        (rows, cols) = if continues { (1, rows * cols) } else { (rows, cols) };
    }
    // SAFETY: the caller's promise.
    unsafe {
        if const { K::Form::FORM.is_unrolled } {
            kernel.run_unrolled(tracks.all(), rows, cols)
        } else {
            kernel.run(tracks.all(), rows, cols)
        }
    }
}
