//! Shapes at run time: extents, strides, axis names, and the re-indexings that need no copy.
//!
//! Per-axis data sits in arrays of [`MAX_RANK`] *slots*, aligned at the end: the last axis is always slot
//! 5, and unused slots have extent 1 and stride 0. Broadcasting is then slot by slot.

mod extents;
mod layout;
mod memory;
mod reindex;
mod slice;

pub use extents::{Extents, Slots, Strides};
pub use layout::Layout;
pub use memory::{Memory, reach};
pub use reindex::{Reindex, reshaped};
pub use slice::{Bounds, Run};

/// The most axes that a tensor can have.
pub const MAX_RANK: usize = 6;
