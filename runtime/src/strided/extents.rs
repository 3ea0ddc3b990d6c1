//! The extents of one tensor.

use std::fmt;
use std::ops::Deref;

use super::{MAX_RANK, each_slot};
use crate::error::{Error, Result, ensure, error};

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
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extents {
    slots: [usize; MAX_RANK],
    rank: usize,
}

impl Extents {
    pub const SCALAR: Self = Self { slots: [1; MAX_RANK], rank: 0 };

    pub fn new(sizes: &[usize]) -> Result<Self> {
        ensure!(sizes.len() <= MAX_RANK, Shape, "shape {sizes:?} has more than {MAX_RANK} axes");
        Self::try_slots(Self::of_checked(sizes).slots, sizes.len())
    }

    /// For slots that hold 1 before the first of `rank` axes.
    #[inline(always)]
    pub fn try_slots(slots: Sizes, rank: usize) -> Result<Self> {
        #[cold]
        fn refusal(extents: Extents) -> Error {
            error!(TooLarge, "the size of shape {extents} overflows")
        }
        let (mut product, mut fits) = (1_usize, true);
        each_slot!(slot in rank => {
            let (next, overflows) = product.overflowing_mul(slots[slot].max(1));
            (product, fits) = (next, fits & !overflows);
        });
        let extents = Self { slots, rank };
        if fits && product <= isize::MAX as usize { Ok(extents) } else { Err(refusal(extents)) }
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

    #[inline(always)]
    pub fn slot_of(&self, axis: usize) -> usize {
        MAX_RANK - self.rank + axis
    }

    /// Resolves an axis number, which counts from the end if negative.
    #[inline(always)]
    pub fn axis(&self, number: i32) -> Result<usize> {
        #[cold]
        fn refusal(extents: Extents, number: i32) -> Error {
            error!(Shape, "shape {extents} has no axis {number}")
        }
        let axis = if number < 0 { number + self.rank as i32 } else { number };
        if (axis as usize) < self.rank { Ok(axis as usize) } else { Err(refusal(*self, number)) }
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
        Self::try_slots(self.slots, self.rank)
    }

    /// With extent 1 in these slots, also where it was 0.
    #[inline(always)]
    pub fn collapsed(mut self, slots: Slots) -> Self {
        each_slot!(slot in MAX_RANK => if slots.has(slot) {
            self.slots[slot] = 1;
        });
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
                return Err(self.clash(other));
            }
        }
        if joined == *self || joined == *other { Ok(joined) } else { Self::new(&joined) }
    }

    /// The error for shapes that do not broadcast. If one starts the other, a reduction has probably dropped an axis.
    #[cold]
    fn clash(&self, other: &Self) -> Error {
        let advice = match self.starts_with(other) || other.starts_with(self) {
            true => {
                ", since they align at their last axis; `x[:, None]` adds an axis, and `keepdims = true` keeps a reduced one"
            }
            false => "",
        };
        error!(Shape, "shapes {self} and {other} do not broadcast{advice}")
    }

    /// Checks that a value of these extents broadcasts to exactly `target`.
    #[inline(always)]
    pub fn fill(&self, target: &Self) -> Result<()> {
        #[cold]
        fn refusal(extents: Extents, target: Extents) -> Error {
            error!(Shape, "shape {extents} does not broadcast to shape {target}")
        }
        let mut fits = self.rank <= target.rank;
        each_slot!(slot in MAX_RANK => fits &= (self.slots[slot] == 1) | (self.slots[slot] == target.slots[slot]));
        if fits { Ok(()) } else { Err(refusal(*self, *target)) }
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

/// Comparing the arrays would call `memcmp`.
impl PartialEq for Extents {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (0..MAX_RANK)
            .fold(self.rank == other.rank, |same, slot| same & (self.slots[slot] == other.slots[slot]))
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
