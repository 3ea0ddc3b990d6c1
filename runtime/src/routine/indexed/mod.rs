//! Gather and scatter over one block.
//!
//! The table's track is that of position 0 on each indexed axis. One contiguous index, or two in a gather, is followed
//! [directly](Direct). Others are first turned into offsets, a few hundred at a time, so only that step depends on their
//! types. A kernel's indices have been checked, for the error. These loops still bound every position, since a `map`
//! closure may give another value the second time.

mod bag;
mod check;
mod direct;
mod gather;
mod offsets;
#[cfg(target_arch = "x86_64")]
mod registers;
mod scatter;
mod take;

use crate::element::DType;
use crate::strided::Bounds;
pub use bag::Bag;
pub use check::{are_positions, first_outside};
pub use direct::Direct;
pub use gather::Gather;
pub use scatter::Scatter;
pub use take::RowCopy;

/// A table with fewer elements is likely to be in the cache.
const FAR: usize = 64 << 10;

/// The axis that an index picks from. It is not empty.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The type of the index.
    pub dtype: DType,
    pub bounds: Bounds,
    pub size: usize,
    pub stride: isize,
}

impl Axis {
    /// No less than its size, nor than the distance of any offset.
    #[inline]
    fn reach(self) -> usize {
        self.size.saturating_mul(self.stride.unsigned_abs().max(1))
    }
}
