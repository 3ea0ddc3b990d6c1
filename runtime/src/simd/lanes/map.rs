//! Runs a function of lanes over slices of any length.
//!
//! Each function has one loop per tier and type. A tail goes through that same loop, as an overlapping step
//! or in a padded buffer, so a result cannot depend on its position and the function is compiled only once.
//! The AVX-512 loop takes only whole steps. It leaves the rest to the AVX2 loop, which gives the same bits.

use std::mem::MaybeUninit;

use super::register::{LaneFloat, Register};
use super::vector::Reals;
use crate::simd::{Portable, Tier, compiled_for};

/// An elementwise function of `N` arguments. No lane of its result may depend on another lane.
pub trait LaneFunction<const N: usize> {
    /// The registers of one step: a `Pair`, or a `Quad`, which is about a tenth faster and takes twice as long to
    /// compile.
    type Step<R: Register>: Register<Scalar = R::Scalar, Isa = R::Isa>;

    /// The function's value. It must be `#[inline(always)]`, and so must all that it calls.
    fn eval<R: Register>(args: [Reals<R>; N]) -> Reals<R>;
}

/// The most elements per step of a loop that takes tails.
const MAX_STEP: usize = 32;

/// Writes `F` of the `inputs` to every element of `out`. Panics unless all lengths are equal.
#[inline(always)]
pub fn map<F: LaneFunction<N>, T: LaneFloat, const N: usize>(
    tier: Tier,
    inputs: [&[T]; N],
    out: &mut [MaybeUninit<T>],
) {
    match tier.avx2() {
        #[cfg(target_arch = "x86_64")]
        Some(isa) => {
            let own =
                (const { tail_width::<F::Step<T::Avx2>>() }, &loop_of::<F, F::Step<T::Avx2>, T, N>(isa) as _);
            match (tier.avx512(), <F::Step<T::Avx512>>::WIDTH) {
                (Some(isa), width) if out.len() >= width => {
                    with_narrower_tail(
                        (width, &loop_of::<F, F::Step<T::Avx512>, T, N>(isa)),
                        own,
                        inputs,
                        out,
                    );
                }
                _ => with_tail(own, inputs, out),
            }
        }
        _ => {
            let width = const { tail_width::<F::Step<T::Portable>>() };
            with_tail((width, &loop_of::<F, F::Step<T::Portable>, T, N>(Portable)), inputs, out);
        }
    }
}

const fn tail_width<R: Register>() -> usize {
    assert!(R::WIDTH.is_power_of_two() && R::WIDTH <= MAX_STEP);
    R::WIDTH
}

#[inline(always)]
fn loop_of<F: LaneFunction<N>, R: Register<Scalar = T>, T, const N: usize>(
    isa: R::Isa,
) -> impl Fn(&[&[T]; N], &mut [MaybeUninit<T>]) {
    move |inputs, out| compiled_for!(isa, steps::<F, R, N>(isa, inputs, out))
}

/// The number of elements in a step, and a loop that computes the whole steps at the start of its output.
type Steps<'a, T, const N: usize> = (usize, &'a dyn Fn(&[&[T]; N], &mut [MaybeUninit<T>]));

#[inline(always)]
fn check_lengths<T>(inputs: &[&[T]], len: usize) {
    for input in inputs {
        assert_eq!(input.len(), len, "an input and the output differ in length");
    }
}

/// Runs `steps` over at least one step, and `narrower` over what is left.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
fn with_narrower_tail<T: LaneFloat, const N: usize>(
    (width, steps): Steps<'_, T, N>,
    narrower: Steps<'_, T, N>,
    inputs: [&[T]; N],
    out: &mut [MaybeUninit<T>],
) {
    check_lengths(&inputs, out.len());
    steps(&inputs, out);
    let left = out.len() & (width - 1);
    if left > 0 {
        let first = out.len() - left.max(narrower.0);
        with_tail(narrower, inputs.map(|input| &input[first..]), &mut out[first..]);
    }
}

/// Runs `steps` over any length. All functions share this code.
#[inline(never)]
fn with_tail<T: LaneFloat, const N: usize>(
    (width, steps): Steps<'_, T, N>,
    inputs: [&[T]; N],
    out: &mut [MaybeUninit<T>],
) {
    check_lengths(&inputs, out.len());
    if let Some(last) = out.len().checked_sub(width) {
        steps(&inputs, out);
        if last & (width - 1) != 0 {
            steps(&inputs.map(|input| &input[last..]), &mut out[last..]);
        }
        return;
    }
    // Padding of 1 sends few functions down their slower paths.
    let (mut padded, mut results) = ([[T::one(); MAX_STEP]; N], [const { MaybeUninit::uninit() }; MAX_STEP]);
    for (buffer, input) in padded.iter_mut().zip(inputs) {
        buffer[..input.len()].copy_from_slice(input);
    }
    steps(&padded.each_ref().map(|buffer| &buffer[..]), &mut results[..width]);
    out.copy_from_slice(&results[..out.len()]);
}

#[inline(always)]
fn steps<F: LaneFunction<N>, R: Register, const N: usize>(
    _proof: R::Isa,
    &inputs: &[&[R::Scalar]; N],
    out: &mut [MaybeUninit<R::Scalar>],
) {
    assert!(inputs.iter().all(|input| input.len() >= out.len()));
    for (step, out) in out.chunks_exact_mut(R::WIDTH).enumerate() {
        // SAFETY: every slice has this whole step. A register is that many scalars (`Register` invariant 1), and the
        // CPU has its instructions (invariant 2).
        unsafe {
            let mut args = [Reals(inputs[0].as_ptr().cast::<R>().add(step).read_unaligned()); N];
            for k in 1..N {
                args[k] = Reals(inputs[k].as_ptr().cast::<R>().add(step).read_unaligned());
            }
            out.as_mut_ptr().cast::<R>().write_unaligned(F::eval(args).0);
        }
    }
}
