//! Loops that add up a kernel's values in registers, instead of storing them for a fold.
//!
//! Floats cannot be reordered by the compiler, so the lanes are written out as short arrays. The order of
//! additions depends only on the size of the block.

use super::block::inlined;
use super::spread::{Arity, Spread, run_spread};
use super::{Input, Lane, Output};
use crate::element::{DType, Primitive};
use crate::simd::Tier;

/// The partial sums that each row gives, and the width of a step is four times that.
pub const PARTIALS: usize = 8;
const STEP: usize = 4 * PARTIALS;

/// Which sums a block gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Sums {
    /// [`PARTIALS`] for each row, which add up to its sum.
    OfRows,
    /// One for each column.
    OfColumns,
}

/// Writes the sums of `body` over the block `out` to its pointer.
///
/// # Safety
/// The pointer is valid for writing those sums, which nothing else reads or writes meanwhile. `inputs` are
/// spread only as the arity `A` allows.
#[inline(always)]
pub unsafe fn sum_block<A: Arity, T: Primitive>(
    tier: Tier,
    inputs: &[Input],
    out: Output,
    sums: Sums,
    body: impl Fn(Lane) -> T,
) {
    let (Output { ptr, rows, cols }, first) = (out, inputs.as_ptr());
    let len = if sums == Sums::OfRows { rows * PARTIALS } else { cols };
    // SAFETY: the caller's promise.
    let out = unsafe { std::slice::from_raw_parts_mut(ptr.cast::<std::mem::MaybeUninit<T>>(), len) };
    let block = inlined(
        #[inline(always)]
        move |tier: Tier, out: &mut [std::mem::MaybeUninit<T>], spread| {
            let values =
                Values { body: &body, inputs: first, spread, native: Lane::rounds_natively(tier.level()) };
            // SAFETY: `out` has room for these sums.
            unsafe {
                match sums {
                    Sums::OfRows => values.sum_rows(rows, cols, out.as_mut_ptr().cast()),
                    Sums::OfColumns => values.sum_columns(rows, cols, out.as_mut_ptr().cast()),
                }
            }
        },
    );
    if run_spread::<A, _, _>(tier, inputs, out, &block).is_none() {
        tier.run_common(
            out,
            #[inline(always)]
            |tier, out| block(tier, out, Spread::None),
        );
    }
}

/// `T` is a type that sums give. Generic callers cannot promise more than `Primitive`.
#[inline(always)]
pub fn plus<T: Primitive>(a: T, b: T) -> T {
    match T::DTYPE {
        DType::F32 => T::of_f32(a.cast_to::<f32>() + b.cast_to::<f32>()),
        DType::F64 => T::of_f64(a.cast_to::<f64>() + b.cast_to::<f64>()),
        _ => T::of_u64(a.cast_to::<u64>().wrapping_add(b.cast_to())),
    }
}

struct Values<'a, Body> {
    body: &'a Body,
    spread: Spread,
    inputs: *const Input,
    native: bool,
}

impl<T: Primitive, Body: Fn(Lane) -> T> Values<'_, Body> {
    /// Adding it changes nothing, not even the sign of a zero.
    #[inline(always)]
    fn nothing() -> T {
        T::of_f32(-0.0)
    }

    /// Adds the values from `col` on to `totals`.
    #[inline(always)]
    fn add_to(&self, totals: &mut [T], row: usize, col: usize) {
        let (inputs, native, mut at) = (self.inputs, self.native, 0);
        while at < totals.len() {
            let lane =
                Lane { inputs, row, col: col + at, spread: self.spread, native, current: std::ptr::null() };
            totals[at] = plus(totals[at], (*self.body)(lane));
            at += 1;
        }
    }

    /// # Safety
    /// `out` has room for [`PARTIALS`] values for each row.
    #[inline(always)]
    unsafe fn sum_rows(&self, rows: usize, cols: usize, out: *mut [T; PARTIALS]) {
        for row in 0..rows {
            let (mut chains, mut col) = ([[Self::nothing(); PARTIALS]; 4], 0);
            while col + STEP <= cols {
                let [a, b, c, d] = &mut chains;
                self.add_to(a, row, col);
                self.add_to(b, row, col + PARTIALS);
                self.add_to(c, row, col + 2 * PARTIALS);
                self.add_to(d, row, col + 3 * PARTIALS);
                col += STEP;
            }
            let [mut totals, b, c, d] = chains;
            for at in 0..PARTIALS {
                totals[at] = plus(plus(totals[at], b[at]), plus(c[at], d[at]));
            }
            while col + PARTIALS <= cols {
                self.add_to(&mut totals, row, col);
                col += PARTIALS;
            }
            // SAFETY: the caller's promise.
            let totals = unsafe {
                out.add(row).write(totals);
                &mut *out.add(row)
            };
            self.add_to(&mut totals[..cols % PARTIALS], row, col);
        }
    }

    /// # Safety
    /// `out` has room for a value for each column.
    #[inline(always)]
    unsafe fn sum_columns(&self, rows: usize, cols: usize, out: *mut T) {
        if cols < STEP {
            let mut totals = [Self::nothing(); STEP];
            for row in 0..rows {
                self.add_to(&mut totals[..cols], row, 0);
            }
            // SAFETY: the caller's promise.
            return unsafe { out.copy_from_nonoverlapping(totals.as_ptr(), cols) };
        }
        let mut next = 0;
        while next < cols {
            // The last step overlaps its neighbour, and gives the same sums there.
            let (col, mut totals) = (next.min(cols - STEP), [[Self::nothing(); PARTIALS]; 4]);
            for row in 0..rows {
                let [a, b, c, d] = &mut totals;
                self.add_to(a, row, col);
                self.add_to(b, row, col + PARTIALS);
                self.add_to(c, row, col + 2 * PARTIALS);
                self.add_to(d, row, col + 3 * PARTIALS);
            }
            // SAFETY: these columns are within the block.
            unsafe { out.add(col).cast::<[[T; PARTIALS]; 4]>().write(totals) };
            next += STEP;
        }
    }
}
