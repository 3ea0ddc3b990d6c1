//! Elementwise work, in its three roles: a value that another operation reads, a result, and an assignment.
//!
//! Each enters its nest directly if the guard admits it, and else hands the same nest to the adapter.

use std::marker::PhantomData;

use super::context::Cx;
use super::deferred::{Deferred, Nest, Work, admit, conform, defer};
use super::guard;
use super::outline::Outline;
use super::produce::Sink;
use super::store::{release, retain};
use super::value::Value;
use super::write::{self, Target};
use crate::element::{DType, Element, Primitive};
use crate::error::Result;
use crate::nest::{
    Compiled, Form, Formed, Formula, MapNest, Pattern, Patterned, Patterns, Routine, Summary, Walk,
};
use crate::routine::math::{Function, Math};
use crate::schedule::limits::MATH_COST;
use crate::shape::Shape;
use crate::strided::Extents;
use crate::tensor::{Buffer, Tensor, index_of};

/// The form that writes the formula `F` of `Inputs` to `Out`.
struct Storing<F, Inputs, Out>(PhantomData<(F, Inputs, Out)>);

impl<F: Formula, Inputs: Patterns, Out: Patterned> Formed for Storing<F, Inputs, Out> {
    const FORM: &'static Form = &Form::map(F::SUMMARY, F::Value::DTYPE, Inputs::ALL, Out::PATTERN);
}

/// Panics if a formula reads the element that it overwrites. Only a forged call can fail this.
#[inline(always)]
pub(super) fn assert_is_no_update<F: Formula>() {
    if const { F::SUMMARY.current != 0 } {
        panic!("only an assignment can read the element that it overwrites");
    }
}

/// A formula's nest, for the adapter.
#[inline(always)]
pub(super) fn adapted<'a, F: Formula, K: Compiled>(
    formula: &F,
    kernel: &'a K,
    outline: &Outline,
) -> Nest<'a> {
    Nest {
        fault: if formula.may_fault() { Some(outline.division) } else { None },
        ..Nest::new(kernel, K::Form::FORM, 0)
    }
}

/// The value of a formula of `inputs`, which has the dense pattern `Out`.
#[inline(always)]
pub fn value<'a, F: Formula, Inputs: Patterns + 'a, Out: Patterned + 'a, const N: usize>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: [Value<'a>; N],
    outline: &Outline,
) -> Result<Value<'a>> {
    assert_is_no_update::<F>();
    if const { F::SUMMARY.copies } {
        return Ok(inputs[const { F::SUMMARY.first_input() % 16 }]);
    }
    assert!(
        const { size_of::<F::Value>() == F::Value::DTYPE.size() },
        "only a constant is wider than its tag"
    );
    let kernel = MapNest::<F, Storing<F, Inputs, Out>>::of(formula);
    computed(
        cx,
        kernel,
        formula.may_fault() || F::SUMMARY.is_opaque,
        inputs,
        outline,
        #[inline(always)]
        || adapted(formula, kernel, outline),
    )
}

/// Runs a kernel into a temporary, or defers the `nest` of it, as it must if that [`is_lazy`](Nest::is_lazy).
#[inline(always)]
fn computed<'a, K: Compiled + 'a, const N: usize>(
    cx: Cx<'a>,
    kernel: &K,
    is_lazy: bool,
    inputs: [Value<'a>; N],
    outline: &Outline,
    nest: impl FnOnce() -> Nest<'a>,
) -> Result<Value<'a>> {
    let sizes = guard::domain::<K::Form, N>(&inputs);
    if is_lazy || !guard::admits::<K::Form, N>(&inputs, &sizes, false) {
        // SAFETY: the nest is the kernel's own.
        return Ok(unsafe { adapt_value(cx, &nest(), outline, &mut { inputs }) }?.computed());
    }
    let (rank, dtype) = const { (K::Form::FORM.domain.rank, K::Form::FORM.dtype()) };
    let out = Value::temporary(cx, dtype, Extents::of_slots(sizes, rank))?;
    // SAFETY: the guard has admitted the inputs, and the temporary is new and dense.
    unsafe { guard::enter(cx, kernel, &inputs, (&out, 0), &sizes, outline) }?;
    Ok(out)
}

/// # Safety
/// The kernel has the form of the nest, which is typed and does not update.
#[inline(never)]
unsafe fn adapt_value<'a>(
    cx: Cx<'a>,
    nest: &Nest<'a>,
    outline: &Outline,
    inputs: &mut [Value<'a>],
) -> Result<Value<'a>> {
    let (domain, layout) = outline.meet(&nest.form.summary, inputs, None)?;
    conform(nest.form, &domain)?;
    // SAFETY: the caller's promise. The inputs have the types of the form, and broadcast to the domain.
    Ok(unsafe { defer(cx, Work::Nest(*nest), inputs, domain, nest.form.dtype(), outline.text) }?
        .named(layout))
}

/// The form of a math function of `N` values of type `T`, all with the dense pattern `Out`.
struct Applying<T, Out, const N: usize>(PhantomData<(T, Out)>);

impl<T: Primitive, Out: Patterned, const N: usize> Formed for Applying<T, Out, N> {
    const FORM: &'static Form = &{
        let reads = (T::DTYPE as u64 + 1) * if N == 1 { 0x1 } else { 0x11 };
        let inputs: [Pattern; N] = [*Out::PATTERN; N];
        let mut form = Form::map(Summary { reads, ..Summary::NOTHING }, T::DTYPE, &inputs, Out::PATTERN);
        form.cols = None;
        form
    };
}

/// A math function of one or two `inputs` of type `T`, which has the dense pattern `Out`.
#[inline(always)]
pub fn math<'a, T: Primitive, Out: Patterned + 'a, const N: usize>(
    cx: Cx<'a>,
    function: Function,
    inputs: [Value<'a>; N],
) -> Result<Value<'a>> {
    assert!(
        matches!((function, N), (Function::Unary(_), 1) | (Function::Binary(_), 2)),
        "the inputs of a math function"
    );
    let kernel = cx.put(Routine::<_, Applying<T, Out, N>>(Math(function, T::DTYPE), PhantomData))?;
    let nest = || Nest::new(kernel, Applying::<T, Out, N>::FORM, MATH_COST * size_of::<T>());
    computed(cx, kernel, false, inputs, Outline::NONE, nest)
}

/// The value of a formula of `inputs`, as a new tensor with the dense pattern `Out`.
#[inline(always)]
pub fn result<'a, F: Formula<Value: Element>, Inputs: Patterns, Out: Patterned, S: Shape, const N: usize>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: [Value<'a>; N],
    outline: &Outline,
) -> Result<Tensor<F::Value, S>> {
    assert_is_no_update::<F>();
    let kernel = MapNest::<F, Storing<F, Inputs, Out>>::of(formula);
    let sizes = guard::domain::<Storing<F, Inputs, Out>, N>(&inputs);
    if !guard::admits::<Storing<F, Inputs, Out>, N>(&inputs, &sizes, false) {
        // SAFETY: the nest is the kernel's own.
        return unsafe { adapt_tensor(cx, &adapted(formula, kernel, outline), outline, &mut { inputs }) };
    }
    cx.check()?;
    let extents = Extents::of_slots(sizes, const { Out::PATTERN.rank });
    // SAFETY: the extents are small and agree with the shape. The guard has admitted the inputs, and the nest fills
    // the tensor, which is new and dense.
    unsafe {
        Tensor::try_filled(
            index_of::<S>(&extents)?,
            #[inline(always)]
            |first: *mut F::Value| {
                guard::enter(
                    cx,
                    kernel,
                    &inputs,
                    (&Value::dense(first.cast(), F::Value::DTYPE, extents), 0),
                    &sizes,
                    outline,
                )
            },
        )
    }
}

/// # Safety
/// As for [`adapt_value`].
#[inline(never)]
unsafe fn adapt_tensor<'a, T: Element, S: Shape>(
    cx: Cx<'a>,
    nest: &Nest<'a>,
    outline: &Outline,
    inputs: &mut [Value<'a>],
) -> Result<Tensor<T, S>> {
    // SAFETY: the caller's promise.
    Tensor::from_buffer(unsafe { adapt_result(cx, nest, outline, inputs) }?)
}

/// # Safety
/// As for [`adapt_value`].
unsafe fn adapt_result<'a>(
    cx: Cx<'a>,
    nest: &Nest<'a>,
    outline: &Outline,
    inputs: &mut [Value<'a>],
) -> Result<Buffer> {
    cx.check()?;
    let (summary, dtype): (_, DType) = (&nest.form.summary, nest.form.dtype());
    let (domain, layout) = outline.meet(summary, inputs, None)?;
    if summary.copies {
        return inputs[summary.first_input()].into_buffer(cx);
    }
    conform(nest.form, &domain)?;
    admit(cx, inputs)?;
    retain(inputs);
    let root = (domain.count() > 0)
        .then(|| Deferred::new(cx, Work::Nest(*nest), inputs, domain, dtype, outline.text));
    root.iter().try_for_each(|root| root.make_ready(cx))?;
    // SAFETY: the caller's promise. The inputs broadcast to the buffer, which is new, and which the nest fills.
    let buffer = unsafe {
        Buffer::filled(dtype, domain, layout, |memory| {
            root.iter().try_for_each(|root| root.produce_ready(cx, &Sink::new(Walk::of(&memory))))
        })
    };
    release(inputs);
    buffer
}

/// Writes a formula of `inputs` to a target with the pattern `Out`, unless that `is_dropped`.
#[inline(always)]
pub fn assign<'a, F: Formula, Inputs: Patterns, Out: Patterned, const N: usize>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: [Value<'a>; N],
    outline: &Outline,
    target: Target<'a>,
    is_dropped: bool,
) -> Result<()> {
    if const {
        F::SUMMARY.current & !(1 << F::Value::DTYPE as u16) != 0
            || size_of::<F::Value>() != F::Value::DTYPE.size()
    } {
        panic!("the element type of a target");
    }
    let kernel = MapNest::<F, Storing<F, Inputs, Out>>::of(formula);
    // SAFETY: the nest is the kernel's own, and a target may be written.
    unsafe {
        let admitted = guard::admits_write::<Storing<F, Inputs, Out>, N>(cx, &inputs, &target.value);
        let (Some(overlaps), false) = (admitted, is_dropped | formula.may_fault()) else {
            let nest = adapted(formula, kernel, outline);
            return write::assign(cx, &nest, outline, &mut { inputs }, &{ target }, is_dropped);
        };
        cx.check()?;
        if target.commits {
            guard::enter(cx, kernel, &inputs, (&target.value, overlaps), target.value.sizes(), outline)
        } else {
            Ok(())
        }
    }
}
