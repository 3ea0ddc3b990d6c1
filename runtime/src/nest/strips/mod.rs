//! How a debug build runs a nest: one operation at a time, over a *strip* of up to 1,024 elements.
//!
//! Unoptimised, a fused loop works out each address anew and takes five times as long as a plain one. And it is compiled in the
//! user's crate, which a profile cannot optimise without the user's own code. A strip needs only one short loop for each operation
//! and type, and the library holds the common ones.
//!
//! The results are the nest's, bit for bit, but for what is unspecified: which NaN it is, and the sign of an extreme that is zero.

mod block;
mod cut;
mod folds;
mod loops;
mod maps;
mod node;
#[cfg(test)]
mod tests;

pub use folds::{TermOrder, fold};
pub use loops::{Loop, binary, quaternary, ternary, unary};
pub use maps::store;
pub use node::{Action, Node};
#[cfg(test)]
pub use tests::are_asked_for;
