//! The ends of a statement: a new tensor, a view, or a write.

use std::marker::PhantomData;

use super::held::Held;
use super::input::Inputs;
use super::operand::Lends;
use super::place::{Place, Writable, Written};
use super::selector::{Distinct, Path};
use super::source::Source;
use super::term::{Expr, Term};
use crate::element::default_float::{Floats, Settled, Valued};
use crate::element::{AnyElement, FitIn, Primitive, Promote};
use crate::error::Result;
use crate::nest::fold::{Sum, Totals};
use crate::nest::formula::{Apply, Current};
use crate::nest::operator::Operator;
use crate::nest::{Dense, Facts, Formula, Function};
use crate::routine::combine::{Combine, Merge};
use crate::run::batch::{Assignment, Batches, Samples};
use crate::run::cursor::Cursor;
use crate::run::outline::Outline;
use crate::run::pick::Picks;
use crate::run::update::{Blending, Manner};
use crate::run::value::Any;
use crate::run::write::Target;
use crate::run::{Cx, Value, map};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::{Shape, ToShape};
use crate::tensor::{RawView, Tensor, View, ViewMut};
use crate::typing::kind::Kind;
use crate::typing::rule::{Gives, Suits, Updates};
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

/// A new tensor with the axes `A`.
struct Evaluation<'a, F, I, A>(&'a F, I, &'static Outline, PhantomData<A>);

impl<F: Formula<Value: AnyElement>, I: Inputs, A: Axes + ToShape> Job for Evaluation<'_, F, I, A> {
    type Result = Tensor<F::Value, A::Shape>;

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>) -> Result<Self::Result> {
        map::result::<F, I::Patterns, A>(cx, self.0, &self.1.values(cx, const { &F::SUMMARY }), self.2)
    }
}

/// Computes a result.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn evaluate<X, T, A, K, I: Inputs, D: Valued>(
    cx: Cx<'_>,
    operands: &[Samples],
    x: X,
    _: Floats<D>,
    inputs: I,
    outline: &'static Outline,
) -> Result<K::Of<Tensor<T, A::Shape>>>
where
    Settled<X::Type, D>: Promote<Settled = T>,
    X: Term<Literals: FitIn<T>, Axes = A, Kind = K>,
    T: AnyElement,
    A: Axes + ToShape,
    K: Kind,
{
    let formula = x.convert::<T>(cx, outline.text);
    Evaluation::<_, I, A>(&formula, inputs, outline, PhantomData).results::<K>(cx, outline.text, operands)
}

/// The result of a program. rustc gives the first argument the type that the caller expects, if there is one, so that a
/// mismatch is worded by `Gives`.
#[inline(always)]
pub fn expected<Own: Gives<Wanted>, Wanted>(_: PhantomData<Wanted>, result: Own) -> Wanted {
    result.given()
}

/// Combines the formula `F` on the inputs `I`, by the operator `O`, into what `P` selects from the target `H`. The axes
/// of that are `Whole`, and those of the formula `A`.
struct Writing<'a, H, P, F: Formula, I, Whole, A, O> {
    target: &'a H,
    path: P,
    update: &'a Update<O, F>,
    inputs: I,
    outline: &'static Outline,
    shares_index: bool,
    types: PhantomData<(Whole, A)>,
}

type Update<O, F> = Apply<O, (Current<<F as Formula>::Value, false>, F)>;

impl<H: Source, P: Path, F: Formula, I: Inputs, Whole: Axes, A: Axes, O> Writing<'_, H, P, F, I, Whole, A, O>
where
    O: Operator + Function<(F::Value, F::Value), Value = F::Value> + Default,
{
    #[inline(always)]
    fn single(&self, cx: Cx<'_>, _: &[Samples], commits: bool) -> Result<()> {
        self.run(cx, self.target.read(cx), commits)
    }

    fn batched(&self, cx: Cx<'_>, operands: &[Samples], commits: bool) -> Result<()> {
        // SAFETY: the statement is made of sources and a formula, and each sample of its target is its own.
        unsafe { Batches::new(cx, operands)?.assign(self, commits) }
    }

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>, whole: Value<'s, Whole::Len>, commits: bool) -> Result<()> {
        let run = const {
            if P::INDICES > 0 && O::TRAPS && F::SUMMARY.is_wrapped {
                Self::scatter::<Combining<O, true>>
            } else if P::INDICES > 0 {
                Self::scatter::<Combining<O, false>>
            } else if O::REPLACES {
                Self::replace
            } else {
                Self::update
            }
        };
        run(self, cx, whole, commits)
    }

    #[inline(always)]
    fn replace<'s>(&'s self, cx: Cx<'s>, whole: Value<'s, Whole::Len>, commits: bool) -> Result<()> {
        self.store(cx, &self.update.arguments.1, whole, commits)
    }

    #[inline(always)]
    fn update<'s>(&'s self, cx: Cx<'s>, whole: Value<'s, Whole::Len>, commits: bool) -> Result<()> {
        self.store(cx, self.update, whole, commits)
    }

    #[inline(always)]
    fn store<'s, G: Formula>(
        &'s self,
        cx: Cx<'s>,
        formula: &'s G,
        whole: Value<'s, Whole::Len>,
        commits: bool,
    ) -> Result<()> {
        let none = &mut ();
        let (inputs, cursor) = (
            &self.inputs.values(cx, const { &G::SUMMARY }),
            &mut Cursor::new(cx, self.outline.text, true, none),
        );
        let target = &self.path.follow::<Dense<Whole>, _>(cursor, whole);
        map::assign::<G, I::Patterns, P::Pattern<Dense<Whole>>, _, _>(
            cx,
            formula,
            inputs,
            self.outline,
            target,
            commits,
            cursor.is_dropped,
        )
    }

    #[inline(always)]
    fn scatter<'s, C: Combine<F::Value> + 'static>(
        &'s self,
        cx: Cx<'s>,
        whole: Value<'s, Whole::Len>,
        commits: bool,
    ) -> Result<()> {
        let (inputs, picks) = (&self.inputs.values(cx, const { &F::SUMMARY }), &mut Picks::new());
        let values = map::value::<F, I::Patterns, Dense<A>, A::Len, _>(
            cx,
            &self.update.arguments.1,
            inputs,
            self.outline,
        );
        let cursor = &mut Cursor::new(cx, self.outline.text, true, picks);
        let view = &mut self.path.follow::<Dense<Whole>, _>(cursor, whole);
        let is_uncut = self.shares_index && const { P::HAS_MASK && A::Len::VALUE == 1 };
        let how = Manner { commits, is_dropped: cursor.is_dropped, divides: O::TRAPS, is_uncut };
        let blend = const { if P::HAS_MASK { Some(Blending::with::<C>()) } else { None } };
        picks.scatter::<F::Value, C>(cx, view, &mut values.ranked(), blend, how)
    }
}

impl<H: Source, P: Path, F: Formula, I: Inputs, Whole: Axes, A: Axes, O> Assignment
    for Writing<'_, H, P, F, I, Whole, A, O>
where
    O: Operator + Function<(F::Value, F::Value), Value = F::Value> + Default,
{
    fn whole<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        self.target.read(cx)
    }

    fn write<'s>(&'s self, cx: Cx<'s>, whole: Target<'s>) -> Result<()> {
        self.run(cx, whole.value.ranked(), whole.commits)
    }
}

/// An operator, as a scatter applies it to values that may be [`WRAPPED`](crate::nest::Summary::is_wrapped).
pub(super) struct Combining<O, const WRAPPED: bool>(O);

impl<T: Primitive, O: Function<(T, T), Value = T> + Default, const WRAPPED: bool> Combine<T>
    for Combining<O, WRAPPED>
{
    const MERGE: Option<Merge> =
        if O::ADDS && !T::DTYPE.is_inexact() { Some(Totals::<T, Sum>::ACCUMULATOR.join) } else { None };

    #[inline(always)]
    fn combine(old: T, new: T) -> T {
        O::default().call((old, new), Facts { wrapped: (WRAPPED as u8) << 1, ..Facts::NONE })
    }
}

/// Writes `value`, whose own axes are `Own`, to what `path` selects, with `operator`. If it `shares_index`, it was
/// [selected](super::selector::Select) by the index that ends the path. Unless it `commits`, it only looks for errors.
#[cfg_attr(not(debug_assertions), inline(always))]
#[allow(clippy::too_many_arguments, reason = "an expansion passes each part of the statement")]
pub fn assign<
    H: Writable<T>,
    T: AnyElement,
    O,
    F: Formula<Value = T>,
    A,
    Whole: Axes,
    K: Kind,
    L: Suits<K>,
    P: Path + Distinct,
    U,
    Own: Axes,
    M,
    I: Inputs,
>(
    cx: Cx<'_>,
    operands: &[Samples],
    target: &Held<Written<'_, H>, T, Whole, K>,
    path: P,
    (operator, commits): (O, bool),
    (value, _, shares_index): (Expr<F, T, A, L>, Type<U, Own, M>, bool),
    inputs: I,
    outline: &'static Outline,
) -> Result<()>
where
    O: Operator + Updates<T> + Default,
{
    let update = &Apply { function: operator, arguments: (Current::new(), value.0) };
    let writing = &Writing {
        target: &target.0,
        path,
        update,
        inputs,
        outline,
        shares_index,
        types: PhantomData::<(Whole, Own)>,
    };
    match (const { if K::BATCHED { Writing::batched } else { Writing::single } })(
        writing, cx, operands, commits,
    ) {
        Ok(()) => Ok(()),
        Err(error) => Err(cx.blame(error, outline.text)),
    }
}

/// What `P` selects from `H`, whose axes are `Whole`, with the shape `S`.
struct Viewing<'a, H, P, Whole, T, S: Shape, X>(&'a H, P, fn(RawView<T, S>) -> X, PhantomData<Whole>);

impl<H: Source, P: Path, Whole: Axes, T: AnyElement, S: Shape, X: Send> Job
    for Viewing<'_, H, P, Whole, T, S, X>
{
    type Result = X;

    #[inline(always)]
    fn run<'s>(&'s self, cx: Cx<'s>) -> Result<X> {
        let none = &mut ();
        let cursor = &mut Cursor::new(cx, "", false, none);
        let view = self.1.follow::<Dense<Whole>, Whole::Len>(cursor, self.0.read(cx));
        cursor.check()?;
        // This is a selection of the operand's elements, so it is valid.
        Ok(self.2(RawView::of_memory(&view.ranked::<Any>().memory())?))
    }
}

/// `&x[..]`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn view<'a, H: Lends<'a>, T: AnyElement, A: ToShape, Whole: Axes, K, L: Kind>(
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
pub fn view_mut<'a, H: Writable<T>, T: AnyElement, A: ToShape, Whole: Axes, K: Kind, L: Suits<K>>(
    cx: Cx<'_>,
    text: &'static str,
    operands: &[Samples],
    target: Place<'a, H, T, Whole, K>,
    path: impl Path + Distinct,
    _: Type<T, A, L>,
) -> Result<K::Of<ViewMut<'a, T, A::Shape>>> {
    let operands = if const { K::BATCHED } { &[&[target.0.samples()], operands].concat() } else { operands };
    // SAFETY: the place is mutably borrowed for `'a` and is used up. It has the kind `K`, so each sample gives one view,
    // and no selector of a path reaches an element twice.
    Viewing(&target.0, path, |raw| unsafe { ViewMut::from_raw(raw) }, PhantomData::<Whole>)
        .results::<K>(cx, text, operands)
}
