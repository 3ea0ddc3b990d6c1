//! The extents of one tensor.

use std::fmt;
use std::ops::Deref;

use super::MAX_RANK;
use crate::error::{Result, ensure, error};

/// The distance between neighbours in each slot, in elements. It is 0 wherever the extent is below 2.
pub type Strides = [isize; MAX_RANK];

/// An extent for each slot.
pub type Sizes = [usize; MAX_RANK];

/// A set of slots, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slots(pub u8);

impl Slots {
    #[inline]
    pub fn matching(test: impl Fn(usize) -> bool) -> Self {
        Self((0..MAX_RANK).fold(0, |bits, slot| bits | (test(slot) as u8) << slot))
    }

    #[inline(always)]
    pub const fn has(self, slot: usize) -> bool {
        self.0 >> slot & 1 == 1
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..MAX_RANK).filter(move |&slot| self.has(slot))
    }
}

/// Up to [`MAX_RANK`] extents, which it derefs to. The product of those that are not zero fits in `isize`,
/// so no product of some of them overflows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extents {
    slots: [usize; MAX_RANK],
    rank: usize,
}

impl Extents {
    pub const SCALAR: Self = Self { slots: [1; MAX_RANK], rank: 0 };

    pub fn new(sizes: &[usize]) -> Result<Self> {
        ensure!(sizes.len() <= MAX_RANK, Shape, "shape {sizes:?} has more than {MAX_RANK} axes");
        let product = sizes.iter().try_fold(1_usize, |product, &size| product.checked_mul(size.max(1)));
        ensure!(
            product.is_some_and(|n| n <= isize::MAX as usize),
            TooLarge,
            "the size of shape {sizes:?} overflows"
        );
        Ok(Self::of_checked(sizes))
    }

    /// For sizes that have passed [`Extents::new`], or a part of them.
    #[inline]
    pub fn of_checked(sizes: &[usize]) -> Self {
        let first = MAX_RANK - sizes.len();
        let slots = std::array::from_fn(|slot| if slot < first { 1 } else { sizes[slot - first] });
        Self { slots, rank: sizes.len() }
    }

    /// For slots that keep the promise of this type, and hold 1 before the first of `rank` axes.
    #[inline(always)]
    pub fn of_slots(slots: Sizes, rank: usize) -> Self {
        Self { slots, rank }
    }

    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of elements.
    #[inline(always)]
    pub fn count(&self) -> usize {
        let [a, b, c, d, e, f] = self.slots;
        a * b * c * d * e * f
    }

    #[inline(always)]
    pub fn slots(&self) -> &[usize; MAX_RANK] {
        &self.slots
    }

    #[inline]
    pub fn slot_of(&self, axis: usize) -> usize {
        MAX_RANK - self.rank + axis
    }

    /// Resolves an axis number, which counts from the end if negative.
    pub fn axis(&self, number: i32) -> Result<usize> {
        let axis = if number < 0 { number + self.rank as i32 } else { number };
        ensure!((0..self.rank as i32).contains(&axis), Shape, "shape {self} has no axis {number}");
        Ok(axis as usize)
    }

    /// With a slot cut down to `size`.
    #[inline]
    pub fn narrowed(mut self, slot: usize, size: usize) -> Self {
        self.slots[slot] = self.slots[slot].min(size);
        self
    }

    /// With an axis of any other size.
    pub fn resized(mut self, axis: usize, size: usize) -> Result<Self> {
        self.slots[self.slot_of(axis)] = size;
        Self::new(&self)
    }

    /// With extent 1 in these slots, also where it was 0.
    #[inline]
    pub fn collapsed(mut self, slots: Slots) -> Self {
        slots.iter().for_each(|slot| self.slots[slot] = 1);
        self
    }

    pub fn broadcast(&self, other: &Self) -> Result<Self> {
        if self == other || other.rank == 0 {
            return Ok(*self);
        }
        let mut joined = Self { slots: self.slots, rank: self.rank.max(other.rank) };
        for (size, &theirs) in joined.slots.iter_mut().zip(&other.slots) {
            if *size == 1 {
                *size = theirs;
            } else if theirs != 1 && theirs != *size {
                return Err(error!(Shape, "shapes {self} and {other} do not broadcast"));
            }
        }
        if joined == *self || joined == *other { Ok(joined) } else { Self::new(&joined) }
    }

    /// Checks that a value of these extents broadcasts to exactly `target`.
    pub fn fill(&self, target: &Self) -> Result<()> {
        let fits = self.slots.iter().zip(&target.slots).all(|(&size, &wanted)| size == 1 || size == wanted);
        ensure!(fits && self.rank <= target.rank, Shape, "shape {self} does not broadcast to shape {target}");
        Ok(())
    }

    /// The offset, under `strides`, of the element that is number `flat` in row-major order.
    #[inline]
    pub fn offset_of(&self, mut flat: usize, strides: &Strides) -> isize {
        let mut offset = 0;
        for (&size, stride) in self.slots.iter().zip(strides).rev().filter(|&(&size, _)| size > 1) {
            offset += (flat % size) as isize * stride;
            flat /= size;
        }
        offset
    }

    /// The strides of a contiguous row-major tensor.
    #[inline]
    pub fn row_major(&self) -> Strides {
        let (mut strides, mut step) = ([0; MAX_RANK], 1);
        for slot in (0..MAX_RANK).rev() {
            strides[slot] = if self.slots[slot] > 1 { step } else { 0 };
            step *= self.slots[slot] as isize;
        }
        strides
    }
}

impl Deref for Extents {
    type Target = [usize];
    #[inline]
    fn deref(&self) -> &[usize] {
        &self.slots[MAX_RANK - self.rank..]
    }
}

impl fmt::Display for Extents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}
