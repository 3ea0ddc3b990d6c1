//! Runs a region without the planner, if [`Quick`] finds its operands suitable.
//!
//! Code in the caller is the fastest to enter and the slowest to compile, so there are three degrees:
//!
//! | Name | For | In the caller | A call costs |
//! |---|---|---|---|
//! | `small` | A small static shape | All of it | Nothing |
//! | `few` | Up to four inputs | The look at their shapes | 10 to 40 ns |
//! | `line` | More inputs, and sums | Nothing | 100 ns, a third of [`crate::plan::direct`] |

use std::mem::MaybeUninit;

use super::node::Node;
use super::quick::{Destination, MAX_INPUTS, Quick, Slot, product};
use super::region::Region;
use crate::element::{DType, Element, Primitive};
use crate::error::Result;
use crate::kernel::{Input, Kernel, Lane, Spread, run_line};
use crate::plan::build::{Arg, Description};
use crate::plan::threads::is_too_short;
use crate::shape::Shape;
use crate::shape::axes::Axes;
use crate::simd::{SimdLevel, Tier};
use crate::tensor::{Tensor, index_of};

/// A static shape of up to this many elements is computed in the caller, with no dispatch.
const INLINE: usize = 32;
/// So is a shorter run-time shape that is assigned. It would not fill one step of a tier's loop.
const SHORT_LINE: usize = 32;
/// The most inputs for which the caller looks at run-time shapes itself.
const FEW_INPUTS: usize = 4;

pub const fn is_small<A: Axes>() -> bool {
    matches!(A::SIZE, Some(1..=INLINE))
}

pub const fn has_few_inputs<N: Node>() -> bool {
    !N::COPIES && N::INPUTS <= FEW_INPUTS
}

/// The result of a region whose axes `A` are small.
#[inline(always)]
pub fn evaluate_small<N: Node<Value: Element>, A: Axes, S: Shape>(
    region: &Region<N>,
) -> Option<Tensor<N::Value, S>> {
    let mut slots = [Slot::EMPTY; MAX_INPUTS];
    let extents = bind_small::<N, A>(region, None, &mut slots)?;
    // SAFETY: the extents are those of an operand and agree with the shape. The tensor is new.
    unsafe {
        Tensor::filled(index_of::<S>(extents).ok()?, |out| run_small(region, &slots, out, product(extents)))
    }
    .ok()
}

/// Folds the values of a region whose axes `A` are small, neighbours first, so that the error of a sum grows
/// with the logarithm of its length.
///
/// # Safety
/// The region does not read its output.
#[inline(always)]
pub unsafe fn fold_small<N: Node, A: Axes>(
    region: &Region<N>,
    fold: impl Fn(N::Value, N::Value) -> N::Value,
) -> Option<N::Value> {
    let (mut slots, mut values) = ([Slot::EMPTY; MAX_INPUTS], [N::Value::of_i64(0); INLINE]);
    let len = product(bind_small::<N, A>(region, None, &mut slots)?);
    // SAFETY: the caller's promise, and `values` has room for a small shape.
    unsafe { run_small(region, &slots, values.as_mut_ptr(), len) };
    for level in 0..INLINE.ilog2() {
        for pair in 0..INLINE >> (level + 1) {
            let (left, right) = (pair << (level + 1), (2 * pair + 1) << level);
            if right < len {
                values[left] = fold(values[left], values[right]);
            }
        }
    }
    Some(values[0])
}

/// Writes a region whose axes `A` are small, and tells whether it could.
///
/// # Safety
/// `target` may be written, and no operand overlaps it but one that says so.
#[inline(always)]
pub unsafe fn write_small<N: Node, A: Axes>(region: &Region<N>, target: Destination<'_>) -> bool {
    let mut slots = [Slot::EMPTY; MAX_INPUTS];
    let Some(extents) = bind_small::<N, A>(region, Some(target), &mut slots) else { return false };
    // SAFETY: the caller's promise.
    unsafe { run_small(region, &slots, target.0.cast(), product(extents)) };
    true
}

#[inline(always)]
fn bind_small<'a, N: Node, A: Axes>(
    region: &'a Region<N>,
    target: Option<Destination<'a>>,
    slots: &mut [Slot],
) -> Option<&'a [usize]> {
    let mut quick = Quick::new(target, slots);
    region.tree.bind(&mut quick, 0);
    let extents = quick.extents.unwrap_or_default();
    if quick.usable && is_small::<A>() && Some(product(extents)) == A::SIZE { Some(extents) } else { None }
}

/// # Safety
/// `slots` are the region's. `out` has room for `len` elements, at most [`INLINE`], which is the count of its
/// extents. It holds the target if the region reads that.
#[inline(always)]
unsafe fn run_small<N: Node>(region: &Region<N>, slots: &[Slot; MAX_INPUTS], out: *mut N::Value, len: usize) {
    // An input may be the target, so nothing is written until all is read.
    let mut values = [MaybeUninit::<N::Value>::uninit(); INLINE];
    for (at, value) in values.iter_mut().enumerate().take(len) {
        let mut inputs = [MaybeUninit::<Input>::uninit(); MAX_INPUTS];
        for (input, slot) in inputs.iter_mut().zip(slots).take(N::INPUTS) {
            // Its extents end those of the output, so it repeats with the period of its length. A needless
            // remainder would keep the loop scalar.
            let at = if slot.len == len { at } else { at % slot.len };
            input.write(Input::rows(slot.first.wrapping_add(at * slot.size), 0));
        }
        let lane = baseline_lane(inputs.as_ptr().cast(), 0, out.wrapping_add(at).cast());
        // SAFETY: the caller's promise.
        value.write(unsafe { region.tree.value(&lane, 0, &mut false) });
    }
    // SAFETY: the caller's promise, and `len` values were written.
    unsafe { out.copy_from_nonoverlapping(values.as_ptr().cast(), len) };
}

#[inline(always)]
fn baseline_lane(inputs: *const Input, col: usize, current: *const u8) -> Lane {
    Lane {
        inputs,
        row: 0,
        col,
        spread: Spread::None,
        native: Lane::rounds_natively(SimdLevel::Baseline),
        current,
    }
}

/// Whether the inputs form one line with the output, which is too short for threads.
#[inline(always)]
fn is_line(quick: &Quick<'_, '_>, inputs: usize, dtype: DType) -> bool {
    quick.usable
        && quick.uniform
        && is_too_short(product(quick.extents.unwrap_or_default()), (inputs + 1) * dtype.size(), quick.opaque)
}

/// Writes a region that [`has_few_inputs`], or gives it back. It is passed by value so that only the
/// branches that lend it out have to store it.
///
/// # Safety
/// As for [`write_small`].
#[inline(always)]
pub unsafe fn write_few<N: Node>(region: Region<N>, target: Destination<'_>) -> Option<Region<N>> {
    let mut slots = [Slot::EMPTY; FEW_INPUTS];
    let (mut quick, (out, dtype, extents)) = (Quick::new(Some(target), &mut slots), target);
    region.tree.bind(&mut quick, 0);
    if !is_line(&quick, N::INPUTS, dtype) {
        return Some(region);
    }
    // SAFETY: the caller's promise, and each input is as long as the target.
    unsafe {
        if product(extents) < SHORT_LINE {
            let [a, b, c, d] = slots;
            let inputs = [
                Input::rows(a.first, 0),
                Input::rows(b.first, 0),
                Input::rows(c.first, 0),
                Input::rows(d.first, 0),
            ];
            run_short(&region, &inputs, std::slice::from_raw_parts_mut(out.cast(), product(extents)));
        } else {
            run(&{ region }, &{ slots }[..N::INPUTS], out, N::Value::DTYPE, product(extents));
        }
    }
    None
}

/// As a parameter, `out` is known to overlap no input, which spares the loop its checks.
///
/// # Safety
/// `inputs` are the region's, and are as long as `out`, which holds the target if the region reads that.
#[inline(always)]
unsafe fn run_short<N: Node>(
    region: &Region<N>,
    inputs: &[Input; FEW_INPUTS],
    out: &mut [MaybeUninit<N::Value>],
) {
    let mut col = 0;
    while col < out.len() {
        let lane = baseline_lane(inputs.as_ptr(), col, out[col].as_ptr().cast());
        // SAFETY: the caller's promise.
        out[col] = MaybeUninit::new(unsafe { region.tree.value(&lane, 0, &mut false) });
        col += 1;
    }
}

/// The result of any region of type `T`.
///
/// # Safety
/// The region does not read its output.
pub unsafe fn evaluate_line<T: Element, S: Shape>(region: Arg<'_>) -> Option<Result<Tensor<T, S>>> {
    let mut slots = [Slot::EMPTY; MAX_INPUTS];
    let (kernel, inputs, extents) = bind_line(region, None, T::DTYPE, &mut slots)?;
    // SAFETY: the caller's promise, and the inputs form a line.
    unsafe { fill_line(kernel?, &slots[..inputs], extents) }
}

/// Like [`evaluate_line`], for a region that [`has_few_inputs`].
///
/// # Safety
/// The region does not read its output.
#[inline(always)]
pub unsafe fn evaluate_few<N: Node<Value: Element>, S: Shape>(
    region: &Region<N>,
) -> Option<Result<Tensor<N::Value, S>>> {
    let mut slots = [Slot::EMPTY; FEW_INPUTS];
    let mut quick = Quick::new(None, &mut slots);
    region.tree.bind(&mut quick, 0);
    let (is_line, extents) = (is_line(&quick, N::INPUTS, N::Value::DTYPE), quick.extents.unwrap_or_default());
    // SAFETY: the caller's promise, and the inputs form a line.
    if is_line { unsafe { fill_line(region, &slots[..N::INPUTS], extents) } } else { None }
}

/// # Safety
/// `kernel` gives `T` from the inputs in `slots`, each of which has these extents, and does not read its output.
#[inline(never)]
unsafe fn fill_line<T: Element, S: Shape>(
    kernel: &dyn Kernel,
    slots: &[Slot],
    extents: &[usize],
) -> Option<Result<Tensor<T, S>>> {
    let index = index_of::<S>(extents).ok()?;
    // SAFETY: the extents are those of an operand and agree with the shape. The tensor is new.
    Some(unsafe {
        Tensor::filled(index, |out: *mut T| run(kernel, slots, out.cast(), T::DTYPE, product(extents)))
    })
}

/// Writes any region, and tells whether it could.
///
/// # Safety
/// As for [`write_small`].
pub unsafe fn write_line(region: Arg<'_>, target: Destination<'_>) -> bool {
    let (mut slots, (out, dtype, _)) = ([Slot::EMPTY; MAX_INPUTS], target);
    let Some((Some(kernel), inputs, extents)) = bind_line(region, Some(target), dtype, &mut slots) else {
        return false;
    };
    // SAFETY: the caller's promise, and each input is as long as the target.
    unsafe { run(kernel, &slots[..inputs], out, dtype, product(extents)) };
    true
}

/// The kernel unless the region only copies, the number of its inputs and their extents, if they form a line.
pub fn bind_line<'a>(
    region: Arg<'a>,
    target: Option<Destination<'a>>,
    dtype: DType,
    slots: &mut [Slot],
) -> Option<(Option<&'a dyn Kernel>, usize, &'a [usize])> {
    let description = &mut Description::new();
    let (mut quick, mut inputs) = (Quick::new(target, slots), 0);
    (region.describe(description) && description.dtype() == dtype).then_some(())?;
    for (source, dtype) in description.inputs() {
        quick.bind(inputs, source.access(), dtype);
        quick.usable.then_some(())?;
        inputs += 1;
    }
    quick.opaque = description.is_opaque();
    (!description.may_fault() && is_line(&quick, inputs, dtype))
        .then(|| (description.kernel(), inputs, quick.extents.unwrap_or_default()))
}

/// # Safety
/// As for [`Kernel::run`], with inputs and an output of `len` contiguous elements.
#[inline(never)]
unsafe fn run(kernel: &dyn Kernel, slots: &[Slot], out: *mut u8, dtype: DType, len: usize) {
    let mut inputs = [MaybeUninit::<Input>::uninit(); MAX_INPUTS];
    for (at, slot) in slots.iter().enumerate() {
        inputs[at].write(Input::rows(slot.first, 0));
    }
    // SAFETY: the caller's promise, and that many inputs were written.
    unsafe {
        let inputs = std::slice::from_raw_parts_mut(inputs.as_mut_ptr().cast(), slots.len());
        run_line(kernel, Tier::current(), inputs, |at| slots[at].size, out, dtype.size(), len);
    }
}
