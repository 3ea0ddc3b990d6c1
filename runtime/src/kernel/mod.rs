//! Kernels: elementwise loops over one block of rows and columns.
//!
//! The planner deals with strides, so a kernel sees only rows that are contiguous or hold one value.

mod block;
#[cfg(all(feature = "half", target_arch = "x86_64"))]
mod f16c;
mod input;
mod routine;
mod spread;
mod sums;

pub use block::{Lane, Output, map_block};
#[cfg(all(feature = "half", target_arch = "x86_64"))]
pub use f16c::narrow_block;
pub use input::{Input, MAX_SPREAD};
pub use routine::{Locate, Routine};
pub use spread::{Arity, Inputs, Spread, Spreading};
pub use sums::{PARTIALS, Sums, plus, sum_block};

use crate::simd::Tier;

/// An elementwise function of some inputs, whose types and own type its maker knows.
pub trait Kernel: Sync {
    /// Which inputs may be [`Input::spread`], if the tier [has the common loops](Tier::has_common).
    fn spreading(&self) -> Spreading;

    /// Computes one block, and tells whether an integer was divided by zero.
    ///
    /// # Safety
    /// `inputs` and `out` have the number and types that this kernel expects, and cover the block. No input
    /// overlaps `out`. If the kernel reads `out`, it is initialised.
    unsafe fn run(&self, tier: Tier, inputs: &[Input], out: Output) -> bool;

    /// The same function, if it can add up its own values. That needs the common tier.
    fn summing(&self) -> Option<&dyn Summing> {
        None
    }
}

/// A kernel that gives the sums of a block in place of its values.
pub trait Summing: Sync {
    /// # Safety
    /// As for [`Kernel::run`], but `out` has room for these `sums`. The kernel does not read `out`, and
    /// divides no integer by zero.
    unsafe fn sum(&self, tier: Tier, inputs: &[Input], out: Output, sums: Sums);
}

/// Runs a kernel on one line of `len` elements of `size` bytes. A store across two cache lines costs several,
/// so a long line is run in two parts, the second aligned.
///
/// # Safety
/// As for [`Kernel::run`]. `size_of_input` gives the size of each input's elements.
#[inline(always)]
pub unsafe fn run_line(
    kernel: &dyn Kernel,
    tier: Tier,
    inputs: &mut [Input],
    size_of_input: impl Fn(usize) -> usize,
    out: *mut u8,
    size: usize,
    len: usize,
) -> bool {
    let head = if len * size < 2048 { 0 } else { (out.addr().wrapping_neg() % 32) >> size.trailing_zeros() };
    // SAFETY: the caller's promise. The two parts cover the line.
    unsafe {
        if head > 0 {
            if kernel.run(tier, inputs, Output { ptr: out, rows: 1, cols: head }) {
                return true;
            }
            inputs.iter_mut().enumerate().for_each(|(at, input)| input.skip(head * size_of_input(at)));
        }
        kernel.run(tier, inputs, Output { ptr: out.add(head * size), rows: 1, cols: len - head })
    }
}
