//! The selectors that are written as functions. Each gives the elements other positions, or only checks extents.

use super::input::Input;
use super::selector::{Distinct, Effect, Selector};
use super::source::{Arg, extents, integer};
use super::subscript::Argument;
use crate::element::DType;
use crate::error::{Error, Result, error};
use crate::nest::route::{Route, slot_of};
use crate::run::Value;
use crate::run::cursor::Cursor;
use crate::run::einsum::disagreement;
use crate::run::pick::Picker;
use crate::shape::rank::Rank;
use crate::strided::{Extents, LAST};

/// Defines selectors. A row gives the generics, the type, its effect, and its view.
macro_rules! selectors {
    ($this:ident, $cursor:ident, $from:ident, $route:ident, $R:ident; $([$($generics:tt)*] $t:ty: $effect:expr => $view:expr;)*) => {$(
        impl<$($generics)*> Selector for $t {
            const EFFECT: Effect = $effect;

            #[inline(always)]
            #[allow(unused_variables, reason = "some have no route")]
            fn select<'s, $R: Rank, To: Rank>(
                $this,
                $cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
                $from: &mut Value<'s, $R>,
                $route: &Route,
            ) -> Value<'s, To>
            where
                Self: 's,
            {
                $view
            }
        }
    )*};
}

/// `windows`, with their size and step.
#[derive(Clone, Copy)]
pub struct Windows<const AXIS: i32, Size, Step>(pub Size, pub Step);
/// `unsqueeze`, and `squeeze` if it `REMOVES`.
#[derive(Clone, Copy)]
pub struct UnitAxis<const AXIS: i32, const REMOVES: bool>;
#[derive(Clone, Copy)]
pub struct Diagonal;
/// `reshape` as a view, and `broadcast_to` if it `STRETCHES`.
#[derive(Clone, Copy)]
pub struct Resized<'a, const STRETCHES: bool, const N: usize>(pub &'a [Arg<'a>; N]);
/// Checks that the last axis has three elements.
#[derive(Clone, Copy)]
pub struct Triples;
/// Checks the letters that a value shares with another: each is given with its axis in the value, and in the other.
#[derive(Clone, Copy)]
pub struct Agreeing<Other, const N: usize>(pub Other, pub [(char, i32, i32); N]);

impl<const AXIS: i32, const REMOVES: bool> Distinct for UnitAxis<AXIS, REMOVES> {}
impl Distinct for Diagonal {}
impl<const N: usize> Distinct for Resized<'_, false, N> {}

const UNCHANGED: Effect = Effect::Reversal(Some(0));

selectors! {
    self, cursor, from, route, R;
    [const AXIS: i32, Size: Argument, Step: Argument] Windows<AXIS, Size, Step>: Effect::Windows(AXIS, Step::STEP) => {
        let (size, step) = (self.0.integer(cursor.cx).unwrap_or(1), self.1.integer(cursor.cx).unwrap_or(1));
        cursor.isolate(from);
        let mut view = from.routed(route);
        if let Err(error) = view.slide(const { slot_of(AXIS, R::SLOTS) }, size, step) {
            cursor.refuse(error);
        }
        view
    };

    [const AXIS: i32, const REMOVES: bool] UnitAxis<AXIS, REMOVES>:
    if REMOVES { Effect::Removal(AXIS) } else { Effect::Insertion(AXIS) } => {
        if const { REMOVES } && let Err(error) = from.can_squeeze(slot_of(AXIS, R::SLOTS)) {
            cursor.refuse(error);
        }
        from.routed(route)
    };

    [] Diagonal: Effect::Diagonal => {
        cursor.isolate(from);
        from.diagonal(route)
    };

    [const STRETCHES: bool, const N: usize] Resized<'_, STRETCHES, N>: Effect::Unknown => {
        let (whole, cx) = (from.untyped(), cursor.cx);
        let reshaped = || {
            let mut wanted = [0; N];
            wanted.iter_mut().zip(self.0).try_for_each(|(wanted, &size)| integer(size, cx).map(|size| *wanted = size))?;
            whole.reshape_view(&wanted)
        };
        let view: Result<_> = if STRETCHES { extents(self.0, cx).and_then(|all| whole.broadcast_to(all)) } else { reshaped() };
        view.map(|view| view.ranked()).unwrap_or_else(|error| {
            cursor.refuse(error);
            Value::zero(from.dtype(), N)
        })
    };

    [] Triples: UNCHANGED => {
        if from.size(LAST) != 3 {
            cursor.refuse(no_triples(*from.untyped().extents()));
        }
        from.routed(route)
    };

    [Other: Input, const N: usize] Agreeing<Other, N>: UNCHANGED => {
        let other = self.0.settled(cursor.cx, DType::F64);
        for (letter, ours, theirs) in self.1 {
            let (ours, theirs) = (from.size(slot_of(ours, R::SLOTS)), other.size(slot_of(theirs, Other::Rank::SLOTS)));
            if ours != theirs {
                cursor.refuse(disagreement(letter, ours, theirs));
            }
        }
        from.routed(route)
    };
}

#[cold]
fn no_triples(extents: Extents) -> Error {
    error!(Shape, "the last axis of shape {extents} must have 3 elements")
}
