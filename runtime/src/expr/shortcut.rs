//! Runs a region without the planner, once [`Quick`] has found its operands suitable.
//!
//! A region is passed by value throughout. Only the branch that lends it out then has to store it.

use std::mem::MaybeUninit;

use super::node::Node;
use super::quick::{Bound, MAX_INPUTS, Quick};
use super::region::Region;
use crate::kernel::{Input, Kernel, Lane, Output};
use crate::plan::statement::PARALLEL_COST;
use crate::shape::axes::Axes;
use crate::simd::{SimdLevel, Tier};

/// A static shape of up to this many elements is computed in the caller, with no dispatch.
const INLINE: usize = 32;
/// So is a shorter run-time shape, if the region has few inputs. It would not fill one step of a tier's loop.
const SHORT_LINE: usize = 32;
const MOST_INLINED: usize = 4;

/// Whether a region with the axes `A` and `len` elements can take a shortcut.
#[inline(always)]
pub fn applies<N: Node, A: Axes>(quick: &Quick<'_>, len: usize) -> bool {
    if const { matches!(A::SIZE, Some(1..=INLINE)) } {
        return quick.usable && Some(len) == A::SIZE;
    }
    let cost = const { (N::INPUTS + 1) * size_of::<N::Value>() } + if quick.opaque { 64 } else { 0 };
    !N::COPIES && quick.usable && quick.uniform && len < PARALLEL_COST / cost
}

/// # Safety
/// `bound` is this region's, and a shortcut [`applies`]. `out` has room for `len` elements, which is
/// the count of its extents, holds the target if the region reads that, and is otherwise no input.
#[inline(always)]
pub unsafe fn run<N: Node, A: Axes>(region: Region<N>, bound: &Bound, out: *mut N::Value, len: usize) {
    // SAFETY: the caller's promise. `bind` has given a pointer and a period for each input.
    unsafe {
        if const { matches!(A::SIZE, Some(1..=INLINE)) } {
            run_static(&region, bound, out, len);
        } else if const { !N::COPIES && N::INPUTS <= MOST_INLINED } && len < SHORT_LINE {
            let [a, b, c, d, ..] = bound.pointers;
            let inputs = [Input::rows(a, 0), Input::rows(b, 0), Input::rows(c, 0), Input::rows(d, 0)];
            run_short(&region, &inputs, std::slice::from_raw_parts_mut(out.cast(), len));
        } else if const { !N::COPIES } {
            run_line(&{ region }, &{ bound.pointers }[..N::INPUTS], out.cast(), len);
        }
    }
}

#[inline(always)]
fn baseline_lane(inputs: *const Input, col: usize, current: *const u8) -> Lane {
    Lane { inputs, row: 0, col, spreads: false, native: Lane::rounds_natively(SimdLevel::Baseline), current }
}

/// # Safety
/// As for [`run`], with at most [`INLINE`] elements.
#[inline(always)]
unsafe fn run_static<N: Node>(region: &Region<N>, bound: &Bound, out: *mut N::Value, len: usize) {
    // An input may be the target, so nothing is written until all is read.
    let mut values = [MaybeUninit::<N::Value>::uninit(); INLINE];
    for (at, value) in values.iter_mut().enumerate().take(len) {
        let mut inputs = [MaybeUninit::<Input>::uninit(); MAX_INPUTS];
        for (slot, input) in inputs.iter_mut().enumerate().take(N::INPUTS) {
            // Its extents end those of the output, so it repeats with the period of its length.
            let (period, size) = bound.periods[slot];
            input.write(Input::rows(bound.pointers[slot].wrapping_add(at % period * size), 0));
        }
        let lane = baseline_lane(inputs.as_ptr().cast(), 0, out.wrapping_add(at).cast());
        // SAFETY: the caller's promise.
        value.write(unsafe { region.tree.value(&lane, 0, &mut false) });
    }
    // SAFETY: the caller's promise, and `len` values were written.
    unsafe { out.copy_from_nonoverlapping(values.as_ptr().cast(), len) };
}

/// As a parameter, `out` is known to overlap no input, which spares the loop its checks.
///
/// # Safety
/// `inputs` are the region's, and are as long as `out`, which holds the target if the region reads that.
#[inline(always)]
unsafe fn run_short<N: Node>(
    region: &Region<N>,
    inputs: &[Input; MOST_INLINED],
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

/// # Safety
/// As for [`Kernel::run`], with inputs and an output of `len` contiguous elements.
#[inline(never)]
unsafe fn run_line(kernel: &dyn Kernel, pointers: &[*const u8], out: *mut u8, len: usize) {
    let mut inputs = [MaybeUninit::<Input>::uninit(); MAX_INPUTS];
    for (input, &pointer) in inputs.iter_mut().zip(pointers) {
        input.write(Input::rows(pointer, 0));
    }
    // SAFETY: the caller's promise, and that many inputs were written.
    unsafe {
        let inputs = std::slice::from_raw_parts(inputs.as_ptr().cast(), pointers.len().min(MAX_INPUTS));
        kernel.run(Tier::current(), inputs, Output { ptr: out, rows: 1, cols: len });
    }
}
