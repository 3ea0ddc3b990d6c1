//! Values that are made from nothing: ranges, random numbers and the extents of a value.

use super::context::Cx;
use super::deferred::defer;
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::nest::Form;
use crate::routine::Kernel;
use crate::routine::ramp::Ramp;
use crate::routine::random::Uniform;
use crate::schedule::limits::RANDOM_COST;
use crate::strided::{Extents, Layout};

/// # Safety
/// The kernel has that form, takes [positions](Value::positions), and gives that type.
unsafe fn of_positions<'a>(
    cx: Cx<'a>,
    (kernel, form): (&'a dyn Kernel, &'static Form),
    positions: Value<'a>,
    dtype: DType,
) -> Result<Value<'a>> {
    let work = Work::Nest(Nest::new(kernel, form));
    // SAFETY: the caller's promise.
    unsafe { defer(cx, work, &mut [positions], positions.extents, Layout::NONE, dtype, "") }
}

pub(super) fn ramp<'a>(cx: Cx<'a>, kernel: Ramp, positions: Value<'a>) -> Result<Value<'a>> {
    let dtype = if matches!(kernel, Ramp::Positions) { DType::I64 } else { DType::F64 };
    // SAFETY: a ramp takes positions, and gives that type.
    unsafe { of_positions(cx, (cx.put(kernel)?, const { &Form::with_fixed(1) }), positions, dtype) }
}

/// Floats from 0 up to 1, each of which depends only on the kernel and on its row-major position.
pub fn uniform(cx: Cx<'_>, kernel: Uniform, extents: Extents) -> Result<Value<'_>> {
    let form = const { &Form { cost: RANDOM_COST, ..Form::with_fixed(1) } };
    // SAFETY: it takes positions, and gives its own type.
    unsafe { of_positions(cx, (cx.put(kernel)?, form), Value::positions(extents), kernel.dtype) }
}

/// `0..count` in `i64`, for a type whose largest value is `limit`.
pub fn arange(cx: Cx<'_>, count: usize, limit: i128) -> Result<Value<'_>> {
    ensure!(
        count as i128 - 1 <= limit,
        Overflow,
        "a range of {count} values passes {limit}, the largest of its type"
    );
    ramp(cx, Ramp::Positions, Value::positions(Extents::new(&[count])?))
}

/// In `f64`.
pub fn linspace(cx: Cx<'_>, start: f64, stop: f64, count: usize) -> Result<Value<'_>> {
    ramp(
        cx,
        Ramp::Between { start, stop, last: count.saturating_sub(1) },
        Value::positions(Extents::new(&[count])?),
    )
}

pub fn shape<'a>(cx: Cx<'a>, extents: &Extents) -> Result<Value<'a>> {
    Value::filled(cx, DType::I64, Extents::of_checked(&[extents.rank()]), &|axis| {
        Number::Int(extents[axis] as i128)
    })
}
