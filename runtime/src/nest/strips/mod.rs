//! How a debug build runs a nest: one operation at a time, over a *strip* of some hundred elements.
//!
//! Unoptimised, a fused loop works out each address anew and takes five times as long as a plain one. And it is compiled in the
//! user's crate, which a profile cannot optimise without losing the user's own debugging. A strip needs only one short loop for
//! each operation and type, most of which the library holds.
//!
//! The results have the same bits as the nest's.

mod folds;
mod loops;
mod node;
#[cfg(test)]
mod tests;
mod walk;

pub use folds::{Order, fold};
pub use loops::{Loop, binary, quaternary, ternary, unary};
pub use node::{Action, Node};
#[cfg(test)]
pub use tests::are_asked_for;
pub use walk::store;

/// Whether they take the place of that formula's nest.
pub const fn replace(root: &Node) -> bool {
    crate::simd::IS_DEBUG && root.fits()
}
