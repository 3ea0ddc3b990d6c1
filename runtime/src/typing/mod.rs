//! Result types, and the rules whose failures are the language's compile errors.

#![forbid(unsafe_code)]
#![allow(clippy::type_complexity, reason = "these signatures are computations on types")]

#[cfg(feature = "complex")]
pub mod complex;
pub mod cursor;
pub mod explain;
pub mod kind;
#[cfg(feature = "linalg")]
mod matrix;
pub mod refusal;
pub mod rule;
pub mod value;
