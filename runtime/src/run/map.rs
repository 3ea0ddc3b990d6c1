//! Elementwise work, in its three roles: a value that another operation reads, a result, and an assignment.
//!
//! Each enters its nest directly if the guard admits it, and else hands the same nest to the adapter.

use std::marker::PhantomData;

use super::context::Cx;
use super::deferred::{Deferred, admit, defer};
use super::guard;
use super::inputs::Inputs;
use super::outline::Outline;
use super::produce::Sink;
use super::store::{release, retain};
use super::table::tabulated;
use super::value::Value;
use super::work::{Typed, Work};
use super::write::{self, Target};
use crate::element::{AnyElement, DType, Primitive};
use crate::error::Result;
use crate::nest::{
    Compiled, Dense, Form, Formed, Formula, MapNest, Patterned, Patterns, Routine, Stretched, Summary, Walk,
};
use crate::routine::math::Applied;
use crate::schedule::count;
use crate::schedule::limits::MATH_COST;
use crate::shape::axes::Axes;
use crate::shape::rank::Rank;
use crate::shape::{Shape, ToShape};
use crate::simd::Tier;
use crate::strided::{LAST, MAX_RANK, Sizes, each_slot};
use crate::tensor::{Buffer, Tensor};

/// The form that writes the formula `F` of inputs with the patterns `Own` to `Out`.
struct Storing<F, Own, Out>(PhantomData<(F, Own, Out)>);

impl<F: Formula, Own: Patterns, Out: Patterned> Formed for Storing<F, Own, Out> {
    const FORM: &'static Form = &Form::map(F::SUMMARY, F::Value::DTYPE, Own::ALL, Out::PATTERN);
}

/// The same for a value of which only a part may be wanted.
struct Staging<F, Own, Out>(PhantomData<(F, Own, Out)>);

impl<F: Formula, Own: Patterns, Out: Patterned> Formed for Staging<F, Own, Out> {
    const FORM: &'static Form = &match F::SUMMARY.is_wary {
        true => Form::piecewise(F::SUMMARY, F::Value::DTYPE, Own::ALL, Out::PATTERN),
        false => Form::map(F::SUMMARY, F::Value::DTYPE, Own::ALL, Out::PATTERN),
    };
}

/// Panics if a formula reads the element that it overwrites. Only a forged call can fail this.
#[inline(always)]
pub(super) fn assert_is_no_update<F: Formula>() {
    if const { F::SUMMARY.current != 0 } {
        panic!("only an assignment can read the element that it overwrites");
    }
}

/// The same for a formula whose value is kept for another operation.
#[inline(always)]
pub(super) fn assert_is_stage<F: Formula>() {
    assert_is_no_update::<F>();
    if const { size_of::<F::Value>() != F::Value::DTYPE.size() } {
        panic!("only a constant is wider than its tag");
    }
}

/// The value of a formula of `inputs`, which have the patterns `Own`. It has the dense pattern `Out`.
#[inline(always)]
pub fn value<'a, F: Formula, Own: Patterns + 'a, Out: Patterned + 'a, R: Rank, I: Inputs<'a>>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: &I,
    outline: &Outline,
) -> Value<'a, R> {
    (const { if F::SUMMARY.copies { copy::<F, I, R> } else { compute::<F, Own, Out, I, R> } })(
        cx, formula, inputs, outline,
    )
}

#[inline(always)]
fn copy<'a, F: Formula, I: Inputs<'a>, R: Rank>(
    _: Cx<'a>,
    _: &'a F,
    inputs: &I,
    _: &Outline,
) -> Value<'a, R> {
    inputs.get(const { F::SUMMARY.first_input() })
}

#[inline(always)]
fn compute<'a, F: Formula, Own: Patterns + 'a, Out: Patterned + 'a, I: Inputs<'a>, R: Rank>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: &I,
    outline: &Outline,
) -> Value<'a, R> {
    assert_is_stage::<F>();
    computed(
        cx,
        MapNest::<F, Staging<F, Own, Out>>::of(formula),
        const { F::SUMMARY.traps } && formula.may_fault(),
        inputs,
        outline,
        adapt_value,
    )
}

/// Runs a kernel into a temporary, or else has `adapt` defer it, as it must if its nest
/// [is lazy](super::work::Nest::is_lazy).
#[inline(always)]
pub(super) fn computed<'a, K: Compiled + 'a, R: Rank>(
    cx: Cx<'a>,
    kernel: &'a K,
    may_fault: bool,
    inputs: &impl Inputs<'a>,
    outline: &Outline,
    adapt: impl FnOnce(Cx<'a>, &Typed<'_, 'a>, &mut [Value<'a>]) -> Value<'a, R>,
) -> Value<'a, R> {
    let (form, dtype, mut sizes) = const { (K::Form::FORM, K::Form::FORM.dtype(), K::Form::SIZES) };
    if const { !K::Form::FORM.summary.is_opaque }
        && guard::admits(cx, form, inputs, &mut sizes, false) & !may_fault
        && let Some(first) = cx.try_store(count(&sizes) * form.operands[0].size, 0)
    {
        // SAFETY: the guard has admitted the inputs, and the nest fills the temporary, which is new and has the
        // steps of the form: dense, or in planes. It cannot fail.
        return unsafe {
            let mut out = Value::dense(first.as_ptr(), dtype, &sizes, form.domain.rank);
            if const { K::Form::FORM.operands[0].lane.is_none() } {
                let plane = [sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], 1];
                out = Value::dense(first.as_ptr(), dtype, &plane, form.domain.rank);
                out.set(LAST, form.width, count(&plane) as isize);
            }
            _ = guard::enter(cx, kernel, inputs, &out, 0, &sizes, "");
            out
        };
    }
    adapt(cx, &Typed::new(kernel, may_fault, outline), inputs.untyped().as_mut()).computed()
}

#[inline(never)]
fn adapt_value<'a, R: Rank>(cx: Cx<'a>, typed: &Typed<'_, 'a>, inputs: &mut [Value<'a>]) -> Value<'a, R> {
    Value::settled(cx, typed.outline.text, typed.form().dtype(), deferred(cx, typed, inputs))
}

fn deferred<'a>(cx: Cx<'a>, typed: &Typed<'_, 'a>, inputs: &mut [Value<'a>]) -> Result<Value<'a>> {
    let ((domain, layout), nest) = (typed.domain(cx, inputs)?, typed.nest(inputs));
    // SAFETY: the inputs have the types of the form, and broadcast to the domain. The formula is no update.
    unsafe { defer(cx, Work::Nest(nest), inputs, domain, layout, nest.form.dtype(), typed.outline.text) }
}

/// The summary of a math function of one or two values of that type.
pub const fn reading(dtype: DType, count: usize) -> Summary {
    Summary { reads: (dtype as u64 + 1) * if count == 1 { 0x1 } else { 0x11 }, ..Summary::NOTHING }
}

/// The form of a math function of the inputs `I` of type `T`, with the dense pattern `Out`. Only a
/// second input may be one element, as the exponent of `x ** 0.4` is.
struct Applying<T, Out, I>(PhantomData<(T, Out, I)>);

impl<'a, T: Primitive, Out: Patterned, I: Inputs<'a>> Formed for Applying<T, Out, I> {
    const FORM: &'static Form = &{
        let mut inputs = [*Out::PATTERN; 2];
        if I::SCALARS == 0b10 {
            inputs[1] = *Dense::<()>::PATTERN;
        }
        let form =
            Form::map(reading(T::DTYPE, I::COUNT), T::DTYPE, inputs.split_at(I::COUNT).0, Out::PATTERN);
        Form { cols: None, has_planes: false, is_padded: true, cost: MATH_COST * size_of::<T>(), ..form }
    };
}

/// A math function of values of type `T`, which has the dense pattern `Out`. One copy serves every function.
#[inline(never)]
pub fn math<'a, T: Primitive, Out: Patterned + 'a, R: Rank, I: Inputs<'a> + 'a>(
    cx: Cx<'a>,
    function: Applied<T>,
    inputs: &I,
    text: &'static str,
) -> Value<'a, R> {
    assert!(const { size_of::<T>() == T::DTYPE.size() }, "only a constant is wider than its tag");
    assert!(function.kernel().arity() == I::COUNT, "the inputs of a math function");
    match cx.put(Routine::<_, Applying<T, Out, I>>(function.kernel(), PhantomData)) {
        Ok(kernel) => computed(cx, kernel, false, inputs, &Outline::plain(text), adapt_value),
        Err(error) => Value::settled::<R>(cx, text, T::DTYPE, Err(error)),
    }
}

/// The value of a formula of `inputs`, as a new tensor with the axes `A`.
#[inline(always)]
pub fn result<'a, F: Formula<Value: AnyElement>, Own: Patterns + 'a, A: Axes + ToShape>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: &impl Inputs<'a>,
    outline: &Outline,
) -> Result<Tensor<F::Value, A::Shape>> {
    assert_is_no_update::<F>();
    let (kernel, mut sizes) =
        (MapNest::<F, Storing<F, Own, Dense<A>>>::of(formula), Storing::<F, Own, Dense<A>>::SIZES);
    if !guard::admits(cx, Storing::<F, Own, Dense<A>>::FORM, inputs, &mut sizes, false) {
        return adapt_tensor(
            cx,
            &Typed::new(kernel, const { F::SUMMARY.traps } && formula.may_fault(), outline),
            inputs.untyped().as_mut(),
        );
    }
    // SAFETY: the guard has admitted the inputs, so the extents are small and are the static ones of `A`. And the nest fills
    // the tensor, which is new and dense.
    unsafe {
        Tensor::try_filled(
            shape_of::<A>(&sizes),
            #[inline(always)]
            |first: *mut F::Value| {
                let out = Value::<A::Len>::dense(first.cast(), F::Value::DTYPE, &sizes, A::Len::SLOTS);
                guard::enter(cx, kernel, inputs, &out, 0, &sizes, outline.division)
            },
        )
    }
}

#[inline(always)]
fn shape_of<A: ToShape>(sizes: &Sizes) -> <A::Shape as Shape>::Index {
    let mut shape = <A::Shape as Shape>::Index::default();
    let first = MAX_RANK - const { A::Shape::STATIC.len() };
    each_slot!(slot in const { A::Shape::STATIC.len() } => shape.as_mut()[slot - first] = sizes[slot]);
    shape
}

#[inline(never)]
fn adapt_tensor<'a, T: AnyElement, S: Shape>(
    cx: Cx<'a>,
    typed: &Typed<'_, 'a>,
    inputs: &mut [Value<'a>],
) -> Result<Tensor<T, S>> {
    Tensor::from_buffer(adapt_result(cx, typed, inputs)?)
}

fn adapt_result<'a>(cx: Cx<'a>, typed: &Typed<'_, 'a>, inputs: &mut [Value<'a>]) -> Result<Buffer> {
    let ((domain, layout), nest) = (typed.domain(cx, inputs)?, typed.nest(inputs));
    if nest.form.summary.copies {
        let (form, first) = (nest.form, nest.form.summary.first_input());
        let (input, expect) = (inputs[first], &form.operands[1 + first]);
        // A nest gains only where it reads memory as it lies.
        if form.is_routine
            || input.deferred.is_some()
            || !expect.accepts(&input.strides, domain.slots(), form.col(), form.width)
        {
            return input.into_buffer(cx);
        }
    }
    admit(cx, Some(nest.form), inputs)?;
    let (dtype, lookup) = (nest.form.dtype(), tabulated(cx, &nest, inputs, &domain, nest.form.dtype())?);
    let (nest, inputs) = lookup.as_ref().map_or((nest, &*inputs), |(nest, inputs)| (*nest, inputs));
    retain(inputs);
    let root = (domain.count() > 0)
        .then(|| Deferred::new(cx, Work::Nest(nest), inputs, domain, dtype, typed.outline.text));
    root.iter().try_for_each(|root| root.make_ready(cx))?;
    // SAFETY: the inputs have the types of the form and broadcast to the buffer, which is new, and which the nest fills.
    let buffer = unsafe {
        Buffer::filled(dtype, domain, layout, |memory| {
            root.iter().try_for_each(|root| root.produce_ready(cx, &Sink::new(Walk::of(&memory))))
        })
    };
    release(inputs);
    buffer
}

/// Writes a formula of `inputs` to a target with the pattern `Out`, unless that `is_dropped`. See [`Target`] for `commits`.
#[inline(always)]
pub fn assign<'a, F: Formula, Own: Patterns + 'a, Out: Patterned + 'a, R: Rank, I: Inputs<'a>>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: &I,
    outline: &Outline,
    value: &Value<'a, R>,
    commits: bool,
    is_dropped: bool,
) -> Result<()> {
    if const {
        F::SUMMARY.current & !(1 << F::Value::DTYPE as u16) != 0
            || size_of::<F::Value>() != F::Value::DTYPE.size()
    } {
        panic!("the element type of a target");
    }
    let (kernel, mut sizes) =
        (MapNest::<F, Storing<F, Own, Out>>::of(formula), Storing::<F, Own, Out>::SIZES);
    let (may_fault, mut overlaps) = (const { F::SUMMARY.traps } && formula.may_fault(), 0);
    if !guard::admits_write::<Storing<F, Own, Out>, R>(cx, inputs, value, &mut sizes, &mut overlaps)
        | is_dropped
        | may_fault
    {
        if let Some(stretched) = const { Stretching::<F, Storing<F, Own, Out>, I, R>::ASSIGN }
            && commits & !is_dropped & !may_fault
            && let Some(done) = stretched(cx, formula, &{ *inputs }, &{ *value }, outline.division)
        {
            return done;
        }
        let typed = &Typed::new(kernel, may_fault, outline);
        return adapt_write(cx, typed, inputs.untyped().as_mut(), *value, commits, is_dropped);
    }
    if commits {
        // SAFETY: the guard has admitted the inputs and the target, which may be written.
        unsafe { guard::enter(cx, kernel, inputs, value, overlaps, &sizes, outline.division) }
    } else {
        Ok(())
    }
}

/// The guard of the [`Stretched`] form of `S`, which is tried before the adapter if there is such a form.
struct Stretching<F, S, I, R>(PhantomData<(F, S, I, R)>);

type Attempt<'a, F, I, R> = fn(Cx<'a>, &F, &I, &Value<'a, R>, &'static str) -> Option<Result<()>>;

impl<'a, F: Formula, S: Formed, I: Inputs<'a>, R: Rank> Stretching<F, S, I, R> {
    const ASSIGN: Option<Attempt<'a, F, I, R>> =
        if S::FORM.columns() == 0 { None } else { Some(Self::assign) };

    #[inline(never)]
    fn assign(
        cx: Cx<'a>,
        formula: &F,
        inputs: &I,
        target: &Value<'a, R>,
        division: &'static str,
    ) -> Option<Result<()>> {
        let (kernel, mut sizes, mut overlaps) = (MapNest::<F, Stretched<S>>::of(formula), S::SIZES, 0);
        let is_admitted =
            guard::admits_write::<Stretched<S>, R>(cx, inputs, target, &mut sizes, &mut overlaps);
        // SAFETY: the guard has admitted the inputs and the target, which may be written.
        (is_admitted && overlaps == 0 && Tier::current().has_common())
            .then(|| unsafe { guard::enter(cx, kernel, inputs, target, 0, &sizes, division) })
    }
}

#[inline(never)]
fn adapt_write<'a, R: Rank>(
    cx: Cx<'a>,
    typed: &Typed<'_, 'a>,
    inputs: &mut [Value<'a>],
    value: Value<'a, R>,
    commits: bool,
    is_dropped: bool,
) -> Result<()> {
    write::assign(cx, typed, inputs, &Target { value: value.untyped(), commits }, is_dropped)
}
