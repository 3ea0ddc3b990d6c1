//! Applies a subscript: each item narrows one axis in place, and a route then puts the axes in their new slots.

use super::context::Cx;
use super::pick::cannot_drop;
use super::value::Value;
use crate::error::{Error, Result, error};
use crate::nest::route::Route;
use crate::shape::rank::Rank;
use crate::strided::each_slot;

/// What the selectors of one value have met so far.
pub struct Cursor<'p, 'a, P> {
    pub cx: Cx<'a>,
    text: &'static str,
    /// Whether an index was dropped or refused. The selection's elements must then not be touched.
    pub is_dropped: bool,
    is_target: bool,
    pub picker: &'p mut P,
}

impl<'p, 'a, P> Cursor<'p, 'a, P> {
    /// `text` names the operation in its errors.
    #[inline(always)]
    pub fn new(cx: Cx<'a>, text: &'static str, is_target: bool, picker: &'p mut P) -> Self {
        Self { cx, text, is_dropped: false, is_target, picker }
    }

    /// Leaves an error with the context, and drops the selection.
    #[inline(always)]
    pub fn refuse(&mut self, error: Error) {
        self.cx.refuse(error, self.text);
        self.is_dropped = true;
    }

    /// Drops the selection of a target, for an index outside its axis.
    #[inline(always)]
    pub fn skip(&mut self) {
        if self.is_target { self.is_dropped = true } else { self.refuse(cannot_drop()) }
    }

    /// [Isolates](Value::isolate) a value before windows or a gather, which have all of it stored.
    #[inline(always)]
    pub fn isolate<R: Rank>(&self, value: &mut Value<'a, R>) {
        if value.deferred.is_some() {
            let mut own = value.untyped();
            let isolated = own.isolate(self.cx).map(|()| own);
            *value = Value::<R>::settled(self.cx, self.text, value.dtype, isolated).computed();
        }
    }

    /// The axes of a subscript's route, with their names.
    #[inline(always)]
    pub fn finish<R: Rank, To: Rank>(&mut self, value: &Value<'a, R>, route: &Route) -> Value<'a, To> {
        #[cold]
        fn refusal(rank: usize) -> Error {
            error!(Layout, "a named new axis needs a layout, but the other {rank} have no names")
        }
        if route.names_an_axis && value.rank() > 0 && value.layout.is_none() {
            self.refuse(refusal(value.rank()));
        }
        value.routed_with_names(route)
    }

    /// Gives the context's error. A selection that was refused has left one, unless a forged call has taken it.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        self.cx.check()?;
        assert!(!self.is_dropped, "a selection is used after its error");
        Ok(())
    }

    /// Makes a selection fit to be read. Zeros stand in for one that was refused.
    #[inline(always)]
    pub fn read<R: Rank>(&self, view: &mut Value<'a, R>) {
        if self.is_dropped {
            (view.base, view.offset, view.deferred) = (Value::NOTHING.base, 0, None);
            each_slot!(slot in R::SLOTS => view.set(slot, view.size(slot), 0));
        }
    }
}
