//! From a graph to Rust: a flat list of `let`s, each one call into the runtime's `expand` module.
//!
//! For rustc, every token is located at the user's token that it checks, but has the macro's hygiene, so its names
//! meet none of the user's and lints pass over it.

mod assignment;
mod einsum;
mod external;
mod floats;
mod linalg;
mod lookup;
mod number;
mod operand;
mod reduce;
mod region;
mod reindex;
mod select;
mod source;
mod stage;
mod statement;
mod term;
mod types;
mod writer;

pub use statement::program;
