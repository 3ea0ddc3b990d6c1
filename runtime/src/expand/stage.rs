//! A stage: one operation of a statement. It runs where it stands, or for a batch when a sample asks for it.

use std::marker::PhantomData;

use super::held::{Held, held};
use super::source::{Expected, Source};
use crate::element::{Constancy, DType, Number, Primitive, Promote};
use crate::error::Result;
use crate::nest::{Pattern, Patterned};
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::typing::kind::Kind;
use crate::typing::value::Type;

/// An operation on borrowed sources.
pub trait Operation: Expected + Copy {
    /// Its value in the sample of `cx`. `text` names it in the errors of work that is deferred.
    fn run<'s>(self, cx: Cx<'s>, text: &'static str) -> Result<Value<'s>>
    where
        Self: 's;

    /// Its value, if it is an operation on constants.
    #[inline(always)]
    fn constant(self) -> Option<Number> {
        None
    }
}

/// The value of a stage, with the pattern `P`.
pub struct Staged<'a, P> {
    outcome: Outcome<'a>,
    pattern: PhantomData<P>,
}

// SAFETY: an expansion may await in braces while it holds one. Elements in memory are plain data that nothing writes.
// A target's, and whatever is deferred or batched, can be reached only in the context that made them.
unsafe impl<P> Send for Staged<'_, P> {}
// SAFETY: as above.
unsafe impl<P> Sync for Staged<'_, P> {}

#[derive(Clone, Copy)]
enum Outcome<'a> {
    Constant(Number),
    Single(Value<'a>),
    Batched(&'a dyn Source, Cx<'a>),
}

impl<P: Patterned> Expected for Staged<'_, P> {
    type Pattern<A: Axes> = P;
}

impl<P> Source for Staged<'_, P> {
    #[inline(always)]
    fn value<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        match self.outcome {
            Outcome::Constant(number) => settled(number, cx),
            Outcome::Single(value) => value.vouched(cx),
            Outcome::Batched(each, owner) => {
                cx.vouch(owner.identity());
                each.value(cx)
            }
        }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Outcome::Constant(number) = self.outcome { Some(number) } else { None }
    }
}

fn settled(number: Number, cx: Cx<'_>) -> Value<'_> {
    cx.put(number).map_or_else(|error| cx.stand_in(error, DType::I32), |number| number.value(cx))
}

/// An operation that each sample runs for itself.
struct PerSample<O> {
    operation: O,
    text: &'static str,
    dtype: DType,
    pattern: &'static Pattern,
}

// SAFETY: only its `Staged` reaches it, in the samples of its own statement. They share its sources and its formula,
// which are `Sync`.
unsafe impl<O: Operation> Sync for PerSample<O> {}

impl<O: Operation> Source for PerSample<O> {
    fn value<'s>(&'s self, cx: Cx<'s>) -> Value<'s> {
        let run =
            || self.operation.run(cx, self.text).and_then(|value| value.typed(self.dtype, self.pattern));
        // SAFETY: this is in the owner's context, and like all that it borrows it outlives the statement's samples.
        unsafe {
            cx.once(std::ptr::from_ref(self).cast(), self.dtype, &|| {
                run().map_err(|error| cx.blame(error, self.text))
            })
        }
    }
}

/// Runs an operation whose value has the given type.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn stage<'a, O: Operation + 'a, T: Promote<Nature: Constancy>, A: Axes, K: Kind>(
    cx: Cx<'a>,
    text: &'static str,
    _: Type<T, A, K>,
    operation: O,
) -> Result<Held<Staged<'a, O::Pattern<A>>, T, A, K>> {
    let (dtype, pattern) = (T::Settled::DTYPE, <O::Pattern<A>>::PATTERN);
    let outcome = if const { T::Nature::IS_CONSTANT } {
        Outcome::Constant(operation.constant().expect("a constant has a value"))
    } else if const { K::BATCHED } {
        Outcome::Batched(cx.put(PerSample { operation, text, dtype, pattern })?, cx)
    } else {
        let value = match operation.run(cx, text) {
            Ok(value) => value.typed(dtype, pattern),
            Err(error) => Err(error),
        };
        match value {
            Ok(value) => Outcome::Single(value),
            Err(error) => return Err(cx.blame(error, text)),
        }
    };
    Ok(held(Staged { outcome, pattern: PhantomData }))
}

/// Like [`stage`], for a value that reaches no result or target. It is only type-checked, unless it is a constant.
pub fn unused<'a, O: Operation + 'a, T: Promote<Nature: Constancy>, A: Axes, K: Kind>(
    _: Cx<'a>,
    _: &'static str,
    _: Type<T, A, K>,
    operation: O,
) -> Result<Held<Staged<'a, O::Pattern<A>>, T, A, K>> {
    let constant = if const { T::Nature::IS_CONSTANT } { operation.constant() } else { None };
    Ok(held(Staged {
        outcome: constant.map_or(Outcome::Single(Value::NOTHING), Outcome::Constant),
        pattern: PhantomData,
    }))
}
