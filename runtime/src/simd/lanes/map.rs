//! Runs a function of lanes over slices of any length.
//!
//! Each function has one loop per tier and type. A tail goes through that same loop, as an overlapping step
//! or in a padded buffer, so a result cannot depend on its position and the function is compiled only once.

use std::mem::MaybeUninit;

use super::pair::Pair;
use super::register::{Real, Register};
use super::vector::Lanes;
use crate::simd::Tier;

/// An elementwise function of `N` arguments. No lane of its result may depend on another lane.
pub trait LaneFunction<const N: usize> {
    /// The registers per step: 2, or 4, which is about a tenth faster and takes twice as long to compile.
    const INTERLEAVED: usize;

    /// The function's value. It must be `#[inline(always)]`, and so must all that it calls.
    fn eval<R: Register>(args: [Lanes<R>; N]) -> Lanes<R>;
}

type Quad<R> = Pair<Pair<R>>;

/// The most elements that any loop takes per step.
const MAX_STEP: usize = 32;

/// Writes `F` of the `inputs` to every element of `out`. Panics unless all lengths are equal.
#[inline(always)]
pub fn map<F: LaneFunction<N>, T: Real, const N: usize>(
    tier: Tier,
    inputs: [&[T]; N],
    out: &mut [MaybeUninit<T>],
) {
    Loop::of::<F>(tier).run(inputs, out);
}

/// A compiled loop that this CPU can run. It holds no type of the function, so all share its tail code.
struct Loop<T, const N: usize> {
    steps: unsafe fn([*const T; N], *mut T, usize),
    /// Elements per step: a power of two up to `MAX_STEP`.
    width: usize,
}

impl<T: Real, const N: usize> Loop<T, N> {
    #[inline(always)]
    fn of<F: LaneFunction<N>>(tier: Tier) -> Self {
        const { assert!(matches!(F::INTERLEAVED, 2 | 4)) };
        #[cfg(target_arch = "x86_64")]
        if tier.level() >= crate::simd::SimdLevel::Avx2 {
            return if const { F::INTERLEAVED == 4 } {
                Self { steps: avx2_steps::<F, Quad<T::Avx2>, N>, width: Quad::<T::Avx2>::WIDTH }
            } else {
                Self { steps: avx2_steps::<F, Pair<T::Avx2>, N>, width: Pair::<T::Avx2>::WIDTH }
            };
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = tier;
        if const { F::INTERLEAVED == 4 } {
            Self { steps: steps::<F, Quad<T::Portable>, N>, width: Quad::<T::Portable>::WIDTH }
        } else {
            Self { steps: steps::<F, Pair<T::Portable>, N>, width: Pair::<T::Portable>::WIDTH }
        }
    }

    #[inline(never)]
    fn run(self, inputs: [&[T]; N], out: &mut [MaybeUninit<T>]) {
        for input in inputs {
            assert_eq!(input.len(), out.len(), "an input and the output differ in length");
        }
        let len = out.len();
        if len < self.width {
            return self.run_padded(inputs, out);
        }
        let (starts, out) = (inputs.map(<[T]>::as_ptr), out.as_mut_ptr().cast::<T>());
        let whole = len & !(self.width - 1);
        // SAFETY: `of` chose a loop of a proven tier. Every slice has `len` elements, and `whole` is a
        // multiple of the width that is no greater.
        unsafe { (self.steps)(starts, out, whole) };
        if whole < len {
            let last = len - self.width;
            // SAFETY: as above; this step ends at `len`. `out` overlaps no input, so it may be rewritten.
            unsafe { (self.steps)(starts.map(|start| start.add(last)), out.add(last), self.width) };
        }
    }

    /// For slices of one length that is less than a step.
    fn run_padded(self, inputs: [&[T]; N], out: &mut [MaybeUninit<T>]) {
        // Padding of 1 sends few functions down their slower paths.
        let mut padded = [[T::one(); MAX_STEP]; N];
        for (buffer, input) in padded.iter_mut().zip(inputs) {
            buffer[..input.len()].copy_from_slice(input);
        }
        let mut results = [MaybeUninit::<T>::uninit(); MAX_STEP];
        let starts = padded.each_ref().map(|buffer| buffer.as_ptr());
        // SAFETY: `of` chose a loop of a proven tier, and each buffer holds at least one step.
        unsafe { (self.steps)(starts, results.as_mut_ptr().cast(), self.width) };
        out.copy_from_slice(&results[..out.len()]);
    }
}

/// # Safety
///
/// The CPU has the tier of `R`. `len` is a multiple of its width, and that many elements can be read at each
/// input and written at `out`.
#[inline(always)]
unsafe fn steps<F: LaneFunction<N>, R: Register, const N: usize>(
    inputs: [*const R::Scalar; N],
    out: *mut R::Scalar,
    len: usize,
) {
    const { assert!(R::WIDTH.is_power_of_two() && R::WIDTH <= MAX_STEP) };
    let mut at = 0;
    while at < len {
        // SAFETY: `at + WIDTH <= len`, as both are multiples of the width. A register is that many scalars
        // (`Register` invariant 1), and the caller vouches for its tier (invariant 2).
        unsafe {
            let mut args = [Lanes(inputs[0].add(at).cast::<R>().read_unaligned()); N];
            for i in 1..N {
                args[i] = Lanes(inputs[i].add(at).cast::<R>().read_unaligned());
            }
            out.add(at).cast::<R>().write_unaligned(F::eval(args).0);
        }
        at += R::WIDTH;
    }
}

/// # Safety
///
/// As for [`steps`], on a CPU with AVX2 and FMA.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
unsafe fn avx2_steps<F: LaneFunction<N>, R: Register, const N: usize>(
    inputs: [*const R::Scalar; N],
    out: *mut R::Scalar,
    len: usize,
) {
    // SAFETY: the caller meets the same contract.
    unsafe { steps::<F, R, N>(inputs, out, len) }
}
