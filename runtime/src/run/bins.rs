//! `bincount` and `histogram`. Each counts its elements as they are computed, and stores none.

use std::slice;

use super::context::Cx;
use super::value::Value;
use crate::element::{DType, Ordered, with_primitive};
use crate::error::{Result, ensure, error};
use crate::routine::bins::{count_between, count_numbers, space_evenly};
use crate::routine::instance;
use crate::strided::Extents;

/// The `u64` counts that `add` makes of the elements of `x`, which have the type `T`.
fn counted<'a, T: Ordered>(
    cx: Cx<'a>,
    mut x: Value<'a>,
    bins: usize,
    mut add: impl FnMut(&[T], &mut [u64]) -> Result<()>,
) -> Result<Value<'a>> {
    assert!(x.dtype == T::DTYPE, "the element type of what is counted");
    let (extents, counts) = (Extents::new(&[bins])?, cx.filled(bins, 0_u64)?);
    x.normalise();
    // SAFETY: a run holds that many elements of the value's type.
    x.inspect(cx, &mut |run, len| add(unsafe { slice::from_raw_parts(run.cast(), len) }, counts))?;
    // What only repeats has been seen once.
    let repeats = x.extents.count() / x.own_extents().count().max(1);
    counts.iter_mut().for_each(|count| *count *= repeats as u64);
    // SAFETY: the counts are initialised, and are in the context's memory.
    Ok(unsafe { Value::dense(counts.as_mut_ptr().cast(), DType::U64, extents.slots(), 1) })
}

instance! {
    /// `bincount`.
    Counting: for<'a> fn(Cx<'a>, Value<'a>, usize) -> Result<Value<'a>> =
        |dtype| with_primitive!(optional integer T = dtype => bincount::<T>)
}

instance! {
    /// `histogram`.
    Binning: for<'a> fn(Cx<'a>, Value<'a>, usize, [f64; 2]) -> Result<Value<'a>> =
        |dtype| with_primitive!(optional float T = dtype => histogram::<T>)
}

fn bincount<'a, T: Ordered>(cx: Cx<'a>, ids: Value<'a>, bins: usize) -> Result<Value<'a>> {
    let refusal = |id| error!(Index, "index {id} is out of bounds for {bins} bins");
    counted::<T>(cx, ids, bins, |ids, counts| count_numbers(ids, counts).map_err(refusal))
}

fn histogram<'a, T: Ordered>(
    cx: Cx<'a>,
    x: Value<'a>,
    bins: usize,
    [low, high]: [f64; 2],
) -> Result<Value<'a>> {
    ensure!(bins > 0, Shape, "a histogram needs at least one bin, not 0");
    ensure!(
        low < high && low.is_finite() && high.is_finite(),
        Shape,
        "the range of a histogram must be finite and rise, but it runs from {low} to {high}"
    );
    let edges = cx.filled(bins + 1, T::of_i64(0))?;
    space_evenly(edges, low, high);
    counted(cx, x, bins, |values, counts| {
        count_between(values, edges, counts);
        Ok(())
    })
}
