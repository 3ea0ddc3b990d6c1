//! An untyped description of strided elements, and what can be said about where they lie.

use std::ops::Range;

use super::{Extents, Layout, MAX_RANK, Strides};
use crate::element::DType;
use crate::error::{Result, ensure};

/// The lowest and highest offsets that the elements have, relative to the first.
#[inline]
pub fn reach(extents: &Extents, strides: &Strides) -> (isize, isize) {
    reach_of(extents.slots().iter().copied().zip(*strides))
}

/// The same for any axes, each a size and a stride.
#[inline]
pub fn reach_of(axes: impl Iterator<Item = (usize, isize)>) -> (isize, isize) {
    let spans = axes.map(|(size, stride)| size.saturating_sub(1) as isize * stride);
    spans.fold((0, 0), |(low, high), span| (low + span.min(0), high + span.max(0)))
}

/// Where a tensor's elements are. It grants nothing: whoever holds one must know how it may be used.
#[derive(Clone, Copy)]
pub struct Memory {
    /// The element at index zero.
    pub ptr: *mut u8,
    pub dtype: DType,
    pub extents: Extents,
    pub strides: Strides,
    pub layout: Layout,
}

// SAFETY: this is only a description. Each use of `ptr` answers for its own access.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    #[inline]
    pub fn dense(ptr: *mut u8, dtype: DType, extents: Extents) -> Self {
        Self { ptr, dtype, extents, strides: extents.row_major(), layout: Layout::NONE }
    }

    /// Whether the elements are contiguous and in row-major order.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.strides == self.extents.row_major() || self.extents.count() == 0
    }

    /// The address `offset` elements from the first.
    #[inline]
    pub fn at(&self, offset: isize) -> *mut u8 {
        self.ptr.wrapping_offset(offset.wrapping_mul(self.dtype.size() as isize))
    }

    /// The part in `range` of one slot.
    pub fn narrowed(mut self, slot: usize, range: Range<usize>) -> Self {
        self.ptr = self.at(range.start as isize * self.strides[slot]);
        self.extents = self.extents.narrowed(slot, range.len());
        self.strides[slot] *= (range.len() > 1) as isize;
        self
    }

    /// The addresses from the first byte of the lowest element to the last of the highest.
    fn span(&self) -> Range<usize> {
        if self.extents.count() == 0 {
            return 0..0;
        }
        let (low, high) = reach(&self.extents, &self.strides);
        self.at(low).addr()..self.at(high + 1).addr()
    }

    /// False only if no element is in both. Where they overlap, their elements have one size and alignment.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.span(), other.span());
        if ours.start >= theirs.end || theirs.start >= ours.end {
            return false;
        }
        // Two channels of an image interleave, but differ by less than any stride can make up.
        let step = self
            .strides
            .iter()
            .chain(&other.strides)
            .fold(0, |step, stride| gcd(step, stride.unsigned_abs()));
        step == 0 || self.ptr.addr().abs_diff(other.ptr.addr()).is_multiple_of(step * self.dtype.size())
    }

    /// True only if no two indices reach the same element: each stride must step over all that the smaller
    /// ones reach.
    pub fn is_disjoint(&self) -> bool {
        let mut axes: [_; MAX_RANK] =
            std::array::from_fn(|k| (self.strides[k].unsigned_abs(), self.extents.slots()[k]));
        axes.sort_unstable();
        let mut reached = 0;
        self.extents.count() == 0
            || axes.into_iter().filter(|&(_, size)| size > 1).all(|(stride, size)| {
                let clears = stride > reached;
                reached += stride * (size - 1);
                clears
            })
    }

    /// Checks that the elements may be written.
    pub fn check_disjoint(&self) -> Result<()> {
        let (extents, strides) = (&self.extents, &self.strides[self.extents.slot_of(0)..]);
        ensure!(
            self.is_disjoint(),
            Shape,
            "shape {extents} with strides {strides:?} may reach an element twice"
        );
        Ok(())
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
