//! The state of one macro call.

use std::cell::Cell;

use crate::error::{Error, Result};
use crate::plan::build::Arg;
use crate::plan::statement::Statement;
use crate::plan::threads::Threads;

/// Keeps the first error in a constant until the statement runs, so that no operator needs a `Result`.
pub struct Context {
    error: Cell<Option<Error>>,
    threads: Threads,
}

impl Context {
    #[inline(always)]
    pub fn new(serial: bool) -> Self {
        Self { error: Cell::new(None), threads: if serial { Threads::Serial } else { Threads::Pool } }
    }

    #[cold]
    pub(super) fn fail(&self, error: Error, text: &'static str) {
        let first = self.error.take().unwrap_or(error.during(text));
        self.error.set(Some(first));
    }

    /// Starts a statement, unless one of its constants has failed.
    #[inline(always)]
    pub(super) fn statement<'a>(&self, target: Option<Arg<'a>>) -> Result<Statement<'a>> {
        self.error.take().map_or(Ok(Statement { threads: self.threads, target }), Err)
    }
}
