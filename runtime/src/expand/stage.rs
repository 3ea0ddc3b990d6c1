//! A stage: one operation of a statement. It runs where it stands, or for a batch when a sample asks for it.

use std::marker::PhantomData;

use super::held::{Held, held};
use super::source::{Erased, Expected, Source};
use crate::element::{Constancy, DType, Number, Primitive, Promote};
use crate::nest::Patterned;
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::rank::Rank;
use crate::typing::kind::Kind;
use crate::typing::value::Type;

/// An operation on borrowed sources.
pub trait Operation: Expected + Copy {
    /// Its value in the sample of `cx`, which should have that type and rank. If it fails, the context keeps the error,
    /// under the name `text`.
    fn run<'s, R: Nat>(self, cx: Cx<'s>, text: &'static str, dtype: DType) -> Value<'s, R>
    where
        Self: 's;

    /// Its value, if it is an operation on constants.
    #[inline(always)]
    fn constant(self, _: Cx<'_>, _text: &'static str) -> Option<Number> {
        None
    }
}

/// The value of a stage, with the pattern `P`. Its nature and its kind say which outcome it has.
pub struct Staged<'a, P, R: Rank, Nature, K>(Outcome<'a, R>, PhantomData<(P, Nature, K)>);

// SAFETY: an expansion may await in braces while it holds one. Elements in memory are plain data that nothing writes.
// A target's, and whatever is deferred or batched, can be reached only in the context that made them.
unsafe impl<P, R: Rank, Nature, K> Send for Staged<'_, P, R, Nature, K> {}
// SAFETY: as above.
unsafe impl<P, R: Rank, Nature, K> Sync for Staged<'_, P, R, Nature, K> {}

enum Outcome<'a, R: Rank> {
    Constant(Number),
    Single(Value<'a, R>),
    Batched(&'a dyn Erased, Cx<'a>),
    /// It was not run, and nothing reads it.
    Skipped,
}

impl<P: Patterned, R: Rank, Nature, K> Expected for Staged<'_, P, R, Nature, K> {
    type Pattern<A: Axes> = P;
}

impl<P, Own: Rank, Nature: Constancy, K: Kind> Source for Staged<'_, P, Own, Nature, K> {
    #[inline(always)]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        if const { Nature::IS_CONSTANT } {
            let Outcome::Constant(number) = &self.0 else { skipped() };
            number.read(cx)
        } else if const { K::BATCHED } {
            let Outcome::Batched(each, owner) = self.0 else { skipped() };
            cx.vouch(owner.identity);
            each.value(cx).ranked()
        } else {
            let Outcome::Single(value) = &self.0 else { skipped() };
            value.vouch(cx);
            value.ranked()
        }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Outcome::Constant(number) = self.0 { Some(number) } else { None }
    }
}

#[cold]
fn skipped() -> ! {
    panic!("a stage is read that has not run")
}

/// An operation that each sample runs for itself.
struct PerSample<O, R> {
    operation: O,
    text: &'static str,
    dtype: DType,
    rank: PhantomData<R>,
}

// SAFETY: only its `Staged` reaches it, in the samples of its own statement. They share its sources and its formula,
// which are `Sync`.
unsafe impl<O: Operation, R> Sync for PerSample<O, R> {}

impl<O: Operation, Own: Nat> Source for PerSample<O, Own> {
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        let run = || self.operation.run::<Own>(cx, self.text, self.dtype).ranked();
        // SAFETY: this is in the owner's context, and like all that it borrows it outlives the statement's samples.
        unsafe { cx.once(std::ptr::from_ref(self).cast(), &run) }.ranked()
    }
}

type Stage<'a, O, T, A, K> =
    Held<Staged<'a, <O as Expected>::Pattern<A>, <A as Axes>::Len, <T as Promote>::Nature, K>, T, A, K>;

/// Runs an operation whose value has the given type.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn stage<'a, O: Operation + 'a, T: Promote<Nature: Constancy>, A: Axes, K: Kind>(
    cx: Cx<'a>,
    text: &'static str,
    ty: Type<T, A, K>,
    operation: O,
) -> Stage<'a, O, T, A, K> {
    let start = const {
        if T::Nature::IS_CONSTANT {
            unused::<O, T, A, K>
        } else if K::BATCHED {
            batched::<O, T, A, K>
        } else {
            single::<O, T, A, K>
        }
    };
    start(cx, text, ty, operation)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn single<'a, O: Operation + 'a, T: Promote, A: Axes, K>(
    cx: Cx<'a>,
    text: &'static str,
    _: Type<T, A, K>,
    operation: O,
) -> Stage<'a, O, T, A, K> {
    held(Staged(Outcome::Single(operation.run(cx, text, T::Settled::DTYPE)), PhantomData))
}

fn batched<'a, O: Operation + 'a, T: Promote, A: Axes, K>(
    cx: Cx<'a>,
    text: &'static str,
    _: Type<T, A, K>,
    operation: O,
) -> Stage<'a, O, T, A, K> {
    let each = cx.put(PerSample { operation, text, dtype: T::Settled::DTYPE, rank: PhantomData::<A::Len> });
    // After a failure no sample runs.
    let each = each.map_err(|error| cx.refuse(error, text));
    held(Staged(each.map_or(Outcome::Skipped, |each| Outcome::Batched(each, cx)), PhantomData))
}

/// Like [`stage`], for a value that reaches no result or target. It is only type-checked, unless it is a constant.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn unused<'a, O: Operation + 'a, T: Promote<Nature: Constancy>, A: Axes, K: Kind>(
    cx: Cx<'a>,
    text: &'static str,
    _: Type<T, A, K>,
    operation: O,
) -> Stage<'a, O, T, A, K> {
    let constant = if const { T::Nature::IS_CONSTANT } { operation.constant(cx, text) } else { None };
    held(Staged(
        if let Some(number) = constant { Outcome::Constant(number) } else { Outcome::Skipped },
        PhantomData,
    ))
}
