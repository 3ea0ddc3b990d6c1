//! The loops that are compiled for a statement.
//!
//! A [`Formula`] is a tree of elementwise operations. A [`Pattern`] is what the types say about one operand. From
//! the patterns, rustc works out a [`Form`]: which axis each loop walks, and each operand's step along it. A
//! [`MapNest`] or a [`FoldNest`] is a formula in loops of one form.

mod ahead;
mod align;
mod chains;
mod choice;
#[cfg(all(feature = "half", target_arch = "x86_64"))]
mod f16c;
mod flat;
pub mod fold;
mod form;
pub mod formula;
mod function;
pub mod in_order;
mod loops;
pub mod operator;
mod pattern;
mod position;
mod register;
mod rescue;
pub mod route;
pub mod spread;
mod store;
#[cfg(debug_assertions)]
pub mod strips;
mod summary;
mod sweep;
mod tiled;
mod totals;
mod true_values;

pub use form::{CHAIN, Expect, Form, Formed, MAX_LANES, Stretched, Tile};
pub use formula::Formula;
pub use function::{Facts, Function};
pub use loops::{Compiled, FoldNest, MapNest, Routine};
pub use pattern::{Dense, OfTarget, Pattern, Patterned, Patterns};
pub use summary::Summary;
pub use sweep::{Walk, Walks, by_stride, copy, each_block, sweep};

/// The most inputs of one nest. The macro cuts a longer expression.
pub const MAX_INPUTS: usize = 16;

/// Calls the macro `$each` for every number of inputs, with a type name and the number of each input.
macro_rules! each_arity {
    ($each:ident) => {
        each_arity!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 O 13 P 14 Q 15);
    };
    ($each:ident [$($done:tt)*] $($Next:ident $k:tt $($rest:tt)*)?) => {
        $each!($($done)*);
        $crate::nest::each_arity!(@ $each [$($done)*] $($Next $k $($rest)*)?);
    };
    (@ $each:ident $done:tt) => {};
    (@ $each:ident [$($done:tt)*] $Next:ident $k:tt $($rest:tt)*) => {
        each_arity!($each [$($done)* $Next $k] $($rest)*);
    };
}
pub(crate) use each_arity;
