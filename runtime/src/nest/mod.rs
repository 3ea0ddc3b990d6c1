//! The loops that are compiled for a statement.
//!
//! A [`Formula`] is a tree of elementwise operations. A [`Pattern`] is what the types say about one operand. From
//! the patterns, rustc works out a [`Form`]: which axis each loop walks, and each operand's step along it. A
//! [`Nest`] is a formula in loops of one form.

#[cfg(all(feature = "half", target_arch = "x86_64"))]
mod f16c;
pub mod fold;
mod form;
pub mod formula;
mod loops;
pub mod operator;
mod pattern;
mod position;
mod register;
pub mod route;
mod sweep;

pub use form::{Expect, Form, Formed, MAX_LANES};
pub use formula::{Facts, Formula, Function, Summary};
pub use loops::{Compiled, FoldNest, MapNest, Routine};
pub use pattern::{Dense, Pattern, Patterned, Patterns};
pub use sweep::{Walk, by_stride, copy, each_block, sweep};

/// The most inputs of one nest. The macro cuts a longer expression.
pub const MAX_INPUTS: usize = 16;
