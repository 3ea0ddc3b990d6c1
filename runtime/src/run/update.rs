//! Combines values into the selected elements of a target, and does so through a mask with no list of its positions.

use std::marker::PhantomData;
use std::slice;

use super::context::Cx;
use super::guard;
use super::mask::Mask;
use super::outline::divided_by_zero;
use super::value::Value;
use super::work::Nest;
use super::write::{Target, write};
use crate::element::Primitive;
use crate::error::Result;
use crate::nest::Form;
use crate::routine::Kernel;
use crate::routine::combine::Combine;
use crate::routine::mask::Blend;
use crate::schedule::limits::LONG_MASKED;
use crate::shape::rank::Rank;
use crate::strided::{LAST, MAX_RANK};

const BLEND: &Form = &Form { updates: true, ..Form::ANY };

/// How a selection is written.
#[derive(Clone, Copy)]
pub struct Manner {
    /// As in a [`Target`].
    pub commits: bool,
    /// Whether nothing of the selection may be touched.
    pub is_dropped: bool,
    /// Whether a value of zero is an error.
    pub divides: bool,
    /// Whether the values were read through the same mask, and are [uncut](super::pick::Picks::gather).
    pub is_uncut: bool,
}

/// A [`Blend`] for elements of the type `T`.
pub struct Blending<T> {
    pub(super) kernel: &'static dyn Kernel,
    element: PhantomData<T>,
}

impl<T: Primitive> Blending<T> {
    pub const fn with<C: Combine<T> + 'static>() -> Self {
        Self { kernel: &Blend::<T, C>(PhantomData), element: PhantomData }
    }
}

/// Writes through a mask with no list of its positions, and tells whether it could. It can if the value is the same for
/// each of those, or if the mask covers all of the selection. If not, the values are no longer uncut.
///
/// # Safety
/// The kernel is a [`Blend`] for the type of `view` and `values`.
#[inline(always)]
pub(super) unsafe fn try_blend<'a, R: Rank>(
    cx: Cx<'a>,
    kernel: &dyn Kernel,
    mask: &Mask<'a>,
    view: &Value<'a, R>,
    values: &mut Value<'a>,
    how: Manner,
) -> Result<bool> {
    let is_simple = (values.rank() <= 1) & !how.divides & !how.is_dropped;
    let is_line = is_simple & (R::SLOTS == 1);
    let is_rows = is_simple & (R::SLOTS == 2) & (mask.end == LAST) & !how.is_uncut;
    if how.is_uncut {
        assert!(values.rank() == 1 && values.size(LAST) == mask.len(), "an element for each flag");
    }
    // SAFETY: the caller's promise. What is admitted has an element for each flag, and is apart from the target.
    unsafe {
        let fits = (is_line | is_rows) & (values.size(LAST) == 1)
            | is_line & how.is_uncut
            | is_rows & (values.size(LAST) == view.size(LAST));
        if fits & how.commits
            && let Some((tracks, rows, cols)) = mask.admits(view, values)
        {
            kernel.run(&tracks, rows, cols);
            return Ok(true);
        }
        adapt_blend(cx, kernel, mask, &mut view.ranked(), values, how, is_line)
    }
}

/// # Safety
/// As for [`try_blend`].
unsafe fn adapt_blend<'a>(
    cx: Cx<'a>,
    kernel: &dyn Kernel,
    mask: &Mask<'a>,
    view: &mut Value<'a>,
    values: &mut Value<'a>,
    how: Manner,
    is_line: bool,
) -> Result<bool> {
    if how.is_uncut && !is_line {
        mask.compress(cx, values, values.stride(LAST))?;
    }
    let (mut inputs, layout) = ([*values, Value::NOTHING], view.layout);
    let row: usize = view.sizes()[mask.end..].iter().product();
    if how.is_uncut && is_line {
        mask.spread(view, &mut inputs)?;
        inputs[0] = mask.unflatten(values);
    } else if values.size(mask.end - 1) == 1
        && mask.fits_in(view.rank())
        && row < LONG_MASKED
        && !how.is_dropped
    {
        values.extents.fill(&view.extents)?;
        mask.spread(view, &mut inputs)?;
    } else if let (Some(stride), true) = (mask.flat_stride(), is_line) {
        // SAFETY: the caller's promise, and that stride walks the axes that the mask covers.
        return unsafe { mask.expand(cx, kernel, view, stride, values, how.commits) }.map(|()| true);
    } else {
        return Ok(false);
    }
    values.layout.merge(layout)?;
    // SAFETY: the caller's promise, and the values and the flags now broadcast to the view.
    unsafe { combine(cx, &Nest::new(kernel, BLEND), &inputs, view, how).map(|()| true) }
}

/// Runs a kernel that updates a target.
///
/// # Safety
/// As for [`write`].
#[inline]
pub(super) unsafe fn combine<'a, R: Rank>(
    cx: Cx<'a>,
    nest: &Nest<'_>,
    inputs: &[Value<'a, R>],
    target: &Value<'a, R>,
    Manner { commits, divides, .. }: Manner,
) -> Result<()> {
    let is_apart = inputs.iter().all(|input| input.target_of.is_none());
    // SAFETY: the caller's promise. No input that is admitted overlaps the target.
    unsafe {
        if divides || !is_apart || !guard::admits_routine(inputs, &target.shape()) {
            let (inputs, target) =
                (&mut untyped(inputs)[..inputs.len()], &Target { value: target.untyped(), commits });
            if divides {
                check_divisors(cx, &mut inputs[0], target)?;
            }
            write(cx, nest, inputs, target)?;
        } else if commits {
            guard::enter_routine(nest.kernel, nest.form, &target.shape(), target.walk_now(), inputs);
        }
    }
    Ok(())
}

/// Replaces integers by a copy of them, and checks that none is zero, unless there is nothing to divide.
fn check_divisors<'a>(cx: Cx<'a>, divisors: &mut Value<'a>, target: &Target<'a>) -> Result<()> {
    if target.value.extents.count() == 0 {
        return Ok(());
    }
    divisors.normalise();
    *divisors = divisors.snapshot(cx)?;
    let size = divisors.dtype.size();
    divisors.inspect(cx, &mut |run, len| {
        // SAFETY: a run holds that many integers of this size.
        let bytes = unsafe { slice::from_raw_parts(run, len * size) };
        let is_nonzero = |number: &[u8]| number.iter().any(|&byte| byte != 0);
        if bytes.chunks(size).all(is_nonzero) { Ok(()) } else { Err(divided_by_zero("")) }
    })
}

/// The inputs of a gather or a scatter, as the adapter takes them.
#[inline(never)]
pub(super) fn untyped<'a, R: Rank>(inputs: &[Value<'a, R>]) -> [Value<'a>; 1 + MAX_RANK] {
    let mut all = [Value::NOTHING; 1 + MAX_RANK];
    for (place, input) in all.iter_mut().zip(inputs) {
        *place = input.untyped();
    }
    all
}
