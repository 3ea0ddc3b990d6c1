//! The one loop that every kernel runs, compiled once for each tier.

use std::mem::MaybeUninit;

use super::Input;
use super::spread::{Arity, Spread, run_spread};
use crate::element::Primitive;
use crate::simd::{SimdLevel, Tier};

/// Where a kernel writes: contiguous rows, one after another.
#[derive(Clone, Copy)]
pub struct Output {
    pub ptr: *mut u8,
    pub rows: usize,
    pub cols: usize,
}

/// One position in a block. After inlining, all but the row and column are constants.
pub struct Lane {
    pub inputs: *const Input,
    pub row: usize,
    pub col: usize,
    pub spread: Spread,
    /// Whether the tier has a rounding instruction.
    pub native: bool,
    /// The element about to be overwritten.
    pub current: *const u8,
}

impl Lane {
    /// Whether code compiled for `level` can round floats with one instruction.
    #[inline(always)]
    pub const fn rounds_natively(level: SimdLevel) -> bool {
        !matches!(level, SimdLevel::Baseline) || cfg!(any(target_feature = "sse4.1", target_arch = "aarch64"))
    }

    /// # Safety
    /// There is an input at `slot`, of type `T`, that covers this position.
    #[inline(always)]
    pub unsafe fn get<T: Primitive>(&self, slot: usize) -> T {
        // SAFETY: the caller's promise. Zeros are a valid value of every element type.
        unsafe {
            let input = &*self.inputs.add(slot);
            if matches!(self.spread, Spread::Only(spread) if spread == slot) {
                return *input.fill.offset(self.row as isize * input.fill_step).cast();
            }
            let value = *input.row::<T>(self.row).add(self.col);
            match self.spread {
                Spread::Unknown => {
                    value.merged(*input.fill.offset(self.row as isize * input.fill_step).cast())
                }
                _ => value,
            }
        }
    }
}

/// Writes `body`'s value to every position of `out`, and tells whether it raised its flag.
///
/// # Safety
/// `out` is valid for writing elements of type `T`, which nothing else reads or writes meanwhile. `inputs`
/// are spread only as the arity `A` allows.
#[inline(always)]
pub unsafe fn map_block<A: Arity, T>(
    tier: Tier,
    inputs: &[Input],
    out: Output,
    body: impl Fn(Lane, &mut bool) -> T,
) -> bool {
    let (Output { ptr, rows, cols }, first) = (out, inputs.as_ptr());
    // SAFETY: the caller's promise.
    let out = unsafe { std::slice::from_raw_parts_mut(ptr.cast::<MaybeUninit<T>>(), rows * cols) };
    let block = inlined(
        #[inline(always)]
        move |tier: Tier, out: &mut [MaybeUninit<T>], spread| {
            let (native, mut fault) = (Lane::rounds_natively(tier.level()), false);
            let (mut place, mut row) = (out.as_mut_ptr().cast::<T>(), 0);
            // Plain loops compile faster than ranges, and run faster in a debug build.
            while row < rows {
                let mut col = 0;
                while col < cols {
                    // SAFETY: `place` is the start of row `row` of `out`, and `col` is within it.
                    unsafe {
                        let current = place.add(col);
                        current.write(body(
                            Lane { inputs: first, row, col, spread, native, current: current.cast() },
                            &mut fault,
                        ));
                    }
                    col += 1;
                }
                (place, row) = (place.wrapping_add(cols), row + 1);
            }
            fault
        },
    );
    match run_spread::<A, _, _>(tier, inputs, out, &block) {
        Some(fault) => fault,
        None => {
            let plain = inlined(
                #[inline(always)]
                |tier: Tier, out: &mut [MaybeUninit<T>]| block(tier, out, Spread::None),
            );
            if const { A::IS_FOR_EVERY_TIER } { tier.run_on(out, plain) } else { tier.run_narrow(out, plain) }
        }
    }
}

/// A closure can take an attribute only as an argument.
#[inline(always)]
pub(super) fn inlined<F>(closure: F) -> F {
    closure
}
