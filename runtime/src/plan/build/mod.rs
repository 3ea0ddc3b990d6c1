//! Turns the language's operations into graph nodes, for one sample, and makes every run-time check.
//!
//! Building computes as little as it can: only what an extent or an index check depends on.

mod assign;
mod create;
mod cursor;
mod fuse;
mod join;
mod pick;
mod product;
mod reduce;
mod select;
mod selector;
mod source;
mod tree;
mod views;

pub use assign::{Assignment, Indexed, Mode, Prepared};
pub use cursor::Cursor;
pub use join::Padding;
pub use reduce::{Over, Reduction};
pub use selector::{Item, Order, Selector};
pub use source::{Access, Arg, Builder, Description, Samples, Source};
