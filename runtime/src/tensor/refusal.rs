//! Lets a caller that knows only `Clone` learn that memory was refused, which `clone` has no way to return.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::error::{Error, Result, unwrap};

thread_local! {
    /// Whether this thread is inside [`cloning`].
    static IS_AWAITED: Cell<bool> = const { Cell::new(false) };
}

struct Refusal(Error);

/// Runs `work`, and gives the error of a tensor in it that could not be cloned. Any other panic goes on.
pub(super) fn cloning<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    let was_awaited = IS_AWAITED.replace(cfg!(panic = "unwind"));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_AWAITED.set(was_awaited);
    outcome.unwrap_or_else(|payload| {
        Err(payload.downcast::<Refusal>().unwrap_or_else(|other| resume_unwind(other)).0)
    })
}

/// A clone. Without one this panics, or leaves silently for [`cloning`].
#[track_caller]
pub(super) fn cloned<X>(clone: Result<X>) -> X {
    match clone {
        Err(error) if IS_AWAITED.get() => resume_unwind(Box::new(Refusal(error))),
        clone => unwrap(clone),
    }
}
