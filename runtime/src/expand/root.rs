//! The ends of a statement: a new tensor, a view, or a write.

use std::marker::PhantomData;

use super::held::Held;
use super::operand::Lends;
use super::place::{Place, Writable, Written};
use super::select::Path;
use super::source::{Inputs, Source};
use super::term::{Expr, Term};
use crate::element::{Element, FitIn, Primitive, Promote};
use crate::error::Result;
use crate::nest::formula::{Apply, Current};
use crate::nest::operator::Operator;
use crate::nest::{Dense, Facts, Formula, Function};
use crate::routine::indexed::Combine;
use crate::run::batch::{Assignment, Batches, Samples};
use crate::run::cursor::Cursor;
use crate::run::outline::Outline;
use crate::run::pick::Picks;
use crate::run::value::Any;
use crate::run::write::Target;
use crate::run::{Cx, Value, map};
use crate::shape::axes::Axes;
use crate::shape::{Shape, ToShape};
use crate::tensor::{RawView, Tensor, View, ViewMut};
use crate::typing::kind::Kind;
use crate::typing::rule::{Suits, Updates};
use crate::typing::value::Type;

/// Work that gives one result for each sample.
trait Job {
    type Result: Send;

    fn run<'s>(&'s self, cx: Cx<'s>) -> Result<Self::Result>;

    /// The one result, or a batch of them.
    #[inline(always)]
    fn results<K: Kind>(
        &self,
        cx: Cx<'_>,
        text: &'static str,
        operands: &[Samples],
    ) -> Result<K::Of<Self::Result>>
    where
        Self: Sized,
    {
        // SAFETY: a job is made of sources, and of a formula, which is `Sync`.
        let batched = || unsafe { Batches::new(cx, operands)?.collect(self, &Self::run) };
        match K::either(
            #[inline(always)]
            || self.run(cx),
            batched,
        ) {
            Ok(results) => Ok(results),
            Err(error) => Err(cx.blame(error, text)),
        }
    }
}

/// A new tensor with the axes `A` and the shape `S`.
struct Evaluation<'a, F, I, A, S>(&'a F, I, &'static Outline, PhantomData<(A, S)>);

impl<F: Formula<Value: Element>, I: Inputs, A: Axes, S: Shape> Job for Evaluation<'_, F, I, A, S> {
    type Result = Tensor<F::Value, S>;

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>) -> Result<Self::Result> {
        map::result::<F, I::Patterns, Dense<A>, S, A::Len>(
            cx,
            self.0,
            &self.1.values(cx, const { &F::SUMMARY }),
            self.2,
        )
    }
}

/// Computes a result.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn evaluate<X, T, A, K, I: Inputs>(
    cx: Cx<'_>,
    operands: &[Samples],
    x: X,
    inputs: I,
    outline: &'static Outline,
) -> Result<K::Of<Tensor<T, A::Shape>>>
where
    X: Term<Type: Promote<Settled = T>, Literals: FitIn<T>, Axes = A, Kind = K>,
    T: Element,
    A: Axes + ToShape,
    K: Kind,
{
    let formula = x.convert::<T>(cx, outline.text);
    Evaluation::<_, I, A, A::Shape>(&formula, inputs, outline, PhantomData).results::<K>(
        cx,
        outline.text,
        operands,
    )
}

/// Writes a formula on the inputs `I` to what `P` selects from the target `H`, whose axes are `Whole`. With an index
/// tensor, the formula has the axes `A`, and is combined with the operator `O`.
struct Writing<'a, H, P, F, I, Whole, A, O> {
    target: &'a H,
    path: P,
    formula: &'a F,
    inputs: I,
    outline: &'static Outline,
    types: PhantomData<(Whole, A, O)>,
}

impl<H: Source, P: Path, F: Formula, I: Inputs, Whole: Axes, A: Axes, O> Writing<'_, H, P, F, I, Whole, A, O>
where
    O: Function<(F::Value, F::Value), Value = F::Value> + Default,
{
    #[inline(always)]
    fn start<K: Kind>(&self, cx: Cx<'_>, operands: &[Samples]) -> Result<()> {
        if const { K::BATCHED } {
            // SAFETY: the statement is made of sources and a formula, and each sample of its target is its own.
            unsafe { Batches::new(cx, operands)?.assign(self) }
        } else {
            self.run(cx, self.target.read(cx), true)
        }
    }

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>, whole: Value<'s, Whole::Len>, commits: bool) -> Result<()> {
        let (inputs, text) = (&self.inputs.values(cx, const { &F::SUMMARY }), self.outline.text);
        if const { P::INDICES > 0 } {
            let values =
                map::value::<F, I::Patterns, Dense<A>, A::Len>(cx, self.formula, inputs, self.outline);
            let picks = &mut Picks::new(P::INDICES);
            let cursor = &mut Cursor::new(cx, text, Some(picks));
            let target =
                Target { value: self.path.follow::<Dense<Whole>, _>(cursor, whole).untyped(), commits };
            let is_dropped = cursor.is_dropped;
            return picks.scatter::<F::Value, Combining<O>>(
                cx,
                target,
                values.untyped(),
                is_dropped,
                O::TRAPS,
            );
        }
        let cursor = &mut Cursor::new(cx, text, None);
        let target = &self.path.follow::<Dense<Whole>, _>(cursor, whole);
        map::assign::<F, I::Patterns, P::Pattern<Dense<Whole>>, _>(
            cx,
            self.formula,
            inputs,
            self.outline,
            target,
            commits,
            cursor.is_dropped,
        )
    }
}

impl<H: Source, P: Path, F: Formula, I: Inputs, Whole: Axes, A: Axes, O> Assignment
    for Writing<'_, H, P, F, I, Whole, A, O>
where
    O: Function<(F::Value, F::Value), Value = F::Value> + Default,
{
    fn whole<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        self.target.read(cx)
    }

    fn write<'s>(&'s self, cx: Cx<'s>, whole: Target<'s>) -> Result<()> {
        self.run(cx, whole.value.ranked(), whole.commits)
    }
}

/// An operator, as a scatter applies it.
struct Combining<O>(O);

impl<T: Primitive, O: Function<(T, T), Value = T> + Default> Combine<T> for Combining<O> {
    #[inline(always)]
    fn combine(old: T, new: T) -> T {
        O::default().call((old, new), Facts::NONE)
    }
}

/// Writes `value`, whose own axes are `Own`, to what `path` selects, with `operator`.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::too_many_arguments, reason = "an expansion passes each part of the statement")]
pub fn assign<
    H: Writable<T>,
    T: Element,
    O,
    F: Formula<Value = T>,
    A,
    Whole: Axes,
    K: Kind,
    L: Suits<K>,
    P: Path,
    U,
    Own: Axes,
    M,
    I: Inputs,
>(
    cx: Cx<'_>,
    operands: &[Samples],
    target: &Held<Written<'_, H>, T, Whole, K>,
    path: P,
    operator: O,
    (value, _): (Expr<F, T, A, L>, Type<U, Own, M>),
    inputs: I,
    outline: &'static Outline,
) -> Result<()>
where
    O: Operator + Updates<T> + Default,
{
    let (target, types) = (&target.0, PhantomData::<(Whole, Own, O)>);
    let written = if const { P::INDICES > 0 || O::REPLACES } {
        Writing { target, path, formula: &value.0, inputs, outline, types }.start::<K>(cx, operands)
    } else {
        let formula = &Apply { function: operator, arguments: (Current::<T, false>::new(), value.0) };
        Writing { target, path, formula, inputs, outline, types }.start::<K>(cx, operands)
    };
    match written {
        Ok(()) => Ok(()),
        Err(error) => Err(cx.blame(error, outline.text)),
    }
}

/// What `P` selects from `H`, whose axes are `Whole`, with the shape `S`.
struct Viewing<'a, H, P, Whole, T, S: Shape, X>(&'a H, P, fn(RawView<T, S>) -> X, PhantomData<Whole>);

impl<H: Source, P: Path, Whole: Axes, T: Element, S: Shape, X: Send> Job
    for Viewing<'_, H, P, Whole, T, S, X>
{
    type Result = X;

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>) -> Result<X> {
        let cursor = &mut Cursor::new(cx, "", None);
        let mut view = self.1.follow::<Dense<Whole>, Whole::Len>(cursor, self.0.read(cx));
        cursor.read(&mut view);
        cx.check()?;
        // This is a selection of the operand's elements, so it is valid.
        Ok(self.2(RawView::of_memory(&view.ranked::<Any>().memory())?))
    }
}

/// `&x[..]`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn view<'a, H: Lends<'a>, T: Element, A: ToShape, Whole: Axes, K, L: Kind>(
    cx: Cx<'_>,
    text: &'static str,
    operands: &[Samples],
    operand: &Held<H, T, Whole, K>,
    path: impl Path,
    _: Type<T, A, L>,
) -> Result<L::Of<View<'a, T, A::Shape>>> {
    // SAFETY: the operand lends its elements for `'a`.
    Viewing(&operand.0, path, |raw| unsafe { View::from_raw(raw) }, PhantomData::<Whole>)
        .results::<L>(cx, text, operands)
}

/// `&mut x[..]`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn view_mut<'a, H: Writable<T>, T: Element, A: ToShape, Whole: Axes, K: Kind, L: Suits<K>>(
    cx: Cx<'_>,
    text: &'static str,
    operands: &[Samples],
    target: Place<'a, H, T, Whole, K>,
    path: impl Path,
    _: Type<T, A, L>,
) -> Result<K::Of<ViewMut<'a, T, A::Shape>>> {
    let operands = if const { K::BATCHED } { &[&[target.0.samples()], operands].concat() } else { operands };
    // SAFETY: the place is mutably borrowed for `'a` and is used up. It has the kind `K`, so each sample gives one view,
    // and no selector of a path reaches an element twice.
    Viewing(&target.0, path, |raw| unsafe { ViewMut::from_raw(raw) }, PhantomData::<Whole>)
        .results::<K>(cx, text, operands)
}
