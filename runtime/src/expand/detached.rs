//! Operands that read the target of their statement, and so must give up their borrow before it is written.

use std::mem::ManuallyDrop;

use super::held::{Held, held};
use super::place::Written;
use super::source::{Expected, Source, natural_pattern};
use super::stored::{Stored, keep};
use crate::element::{Constancy, Number, Promote};
use crate::error::Result;
use crate::nest::OfTarget;
use crate::run::batch::Samples;
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::rank::Rank;
use crate::typing::kind::Kind;

/// An operand that is spelt like the target, without its borrow. It holds a copy if it is a scalar, or another variable
/// of that name, which `macro_rules!` allows.
pub struct Detached(ManuallyDrop<Option<Stored>>);

/// Inlined, the code that frees a copy would keep the optimiser from seeing that there is none.
impl Drop for Detached {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn free(_: Stored) {}
        if let Some(copy) = self.0.take() {
            free(copy);
        }
    }
}

natural_pattern!([] Detached);

impl Source for Detached {
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        self.0.as_ref().expect("the target of a statement that has none").read(cx)
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        if let Some(copy) = &*self.0 { copy.samples() } else { Samples::NONE }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Some(copy) = &*self.0 { copy.constant() } else { None }
    }
}

/// Whether two references are to one variable.
#[inline(always)]
pub fn same_place<X: ?Sized, Y: ?Sized>(x: &X, y: &Y) -> bool {
    std::ptr::addr_eq(x, y) && size_of_val(x) == size_of_val(y) && size_of_val(x) > 0
}

/// A use of a reference, for the borrow checker.
#[inline(always)]
pub fn still_read<X: ?Sized>(_: &X) {}

/// Ends the borrow of an operand, so that the target can be borrowed mutably.
#[inline(always)]
pub fn detach<H: Source, T: Promote<Nature: Constancy>, A, K: Kind>(
    cx: Cx<'_>,
    text: &'static str,
    is_target: bool,
    operand: Held<H, T, A, K>,
) -> Result<Held<Detached, T, A, K>> {
    let is_copied = !is_target || T::Nature::IS_CONSTANT;
    let copy = if is_copied { Some(keep(cx, text, &[operand.samples()], &operand)?.0) } else { None };
    Ok(held(Detached(ManuallyDrop::new(copy))))
}

/// An operand that has been detached, and the target through which it is read.
pub struct Reread<'a, H>(Option<&'a Stored>, &'a H);

#[inline(always)]
pub fn reread<'a, 'p, H, T, A, K, U, B, L>(
    operand: &'a Held<Detached, T, A, K>,
    target: &'a Held<Written<'p, H>, U, B, L>,
) -> Held<Reread<'a, Written<'p, H>>, T, A, K> {
    held(Reread(operand.0.0.as_ref(), &target.0))
}

impl<H> Expected for Reread<'_, H> {
    type Pattern<A: Axes> = OfTarget<A>;
}

impl<H: Source> Source for Reread<'_, H> {
    #[inline(always)]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        if let Some(copy) = self.0 { copy.read(cx).computed() } else { self.1.read(cx) }
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        if let Some(copy) = self.0 { copy.samples() } else { self.1.samples() }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        if let Some(copy) = self.0 { copy.constant() } else { None }
    }
}
