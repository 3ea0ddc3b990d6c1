//! Masks: counting, the positions of true, and writes through one.

use std::hint::{black_box, select_unpredictable};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::indexed::Combine;
use super::{Kernel, Track};
use crate::element::Primitive;
use crate::simd::Tier;

/// The number of true flags.
pub fn count(flags: &[bool]) -> usize {
    // A byte can count this many, in whole vectors.
    flags.chunks(192).map(|chunk| usize::from(chunk.iter().map(|&flag| u8::from(flag)).sum::<u8>())).sum()
}

/// Writes `value(at)` for each true flag. Each is written whether or not it is kept, so `out` needs room for one more.
#[inline(always)]
pub fn compress<T>(flags: &[bool], out: &mut [MaybeUninit<T>], value: impl Fn(usize) -> T) {
    let mut kept = 0;
    for (first, chunk) in (0..).step_by(64).zip(flags.chunks(64)) {
        if chunk.iter().fold(false, |any, &flag| any | flag) {
            for (at, &flag) in (first..).zip(chunk) {
                out[kept].write(value(at));
                kept += usize::from(flag);
            }
        }
    }
}

/// Combines values into the elements where a mask is true. Its inputs are the values and the mask, with any steps.
pub struct Blend<T, C>(pub PhantomData<(T, C)>);

impl<T: Primitive, C: Combine<T>> Kernel for Blend<T, C> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, values, mask) = (tracks[0], tracks[1], tracks[2]);
        // If the compiler sees the old element stored back, it uses a masked store, which is slow on AMD.
        let zero = black_box(T::of_i64(0));
        let blend = move |flag: bool, old: T, new: T| {
            select_unpredictable(flag, C::combine(old, new), old.merged(zero))
        };
        for row in 0..rows {
            // SAFETY: the caller's promise, and each element is within this row.
            unsafe {
                let (flags, new) = (mask.at::<bool>(row, 0), values.at::<T>(row, 0));
                let line = || std::slice::from_raw_parts_mut(out.at::<T>(row, 0), cols);
                match (out.col, mask.col, values.col) {
                    (_, 0, _) if !*flags => {}
                    (1, 0, 0) => line().iter_mut().for_each(|old| *old = C::combine(*old, *new)),
                    (1, 1, 0) => Tier::current().run_on(
                        line(),
                        #[inline(always)]
                        |_, line| {
                            let new = *new;
                            line.iter_mut()
                                .enumerate()
                                .for_each(|(col, old)| *old = blend(*flags.add(col), *old, new));
                        },
                    ),
                    _ => (0..cols).for_each(|col| {
                        *out.at(row, col) =
                            blend(*mask.at(row, col), *out.at(row, col), *values.at(row, col));
                    }),
                }
            }
        }
        false
    }
}
