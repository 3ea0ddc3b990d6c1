//! A box within a tensor, and the way from a view to the box that it shows.

use crate::strided::{MAX_RANK, Sizes, Slots, Strides, each_slot};

/// Along each slot, `sizes` positions from `start`, `steps` apart.
#[derive(Clone, Copy)]
pub struct Part {
    pub start: Sizes,
    pub sizes: Sizes,
    pub steps: Sizes,
}

/// The part of a dense tensor that a view shows.
pub struct Located {
    pub part: Part,
    axes: [Option<(u8, bool)>; MAX_RANK],
}

impl Part {
    #[inline]
    pub fn whole(sizes: &Sizes) -> Self {
        Self { start: [0; MAX_RANK], sizes: *sizes, steps: [1; MAX_RANK] }
    }

    /// The `sizes` elements from number `start` of this part.
    #[inline]
    pub fn within(&self, start: &Sizes, sizes: &Sizes) -> Self {
        Self {
            start: std::array::from_fn(|k| self.start[k] + start[k] * self.steps[k]),
            sizes: *sizes,
            steps: self.steps,
        }
    }

    /// Takes all `size` positions of one slot.
    pub fn widen(&mut self, slot: usize, size: usize) {
        (self.start[slot], self.sizes[slot], self.steps[slot]) = (0, size, 1);
    }

    /// The offset of its first element under `strides`, and its own strides, which are 0 wherever it has one element.
    #[inline]
    pub fn under(&self, strides: &Strides) -> (isize, Strides) {
        let (mut offset, mut own) = (0, [0; MAX_RANK]);
        for slot in 0..MAX_RANK {
            offset += self.start[slot] as isize * strides[slot];
            own[slot] = if self.sizes[slot] > 1 { strides[slot] * self.steps[slot] as isize } else { 0 };
        }
        (offset, own)
    }

    /// The least box that holds both, if neither skips any position.
    pub fn spanning(&self, other: &Self) -> Option<Self> {
        let start: Sizes = std::array::from_fn(|k| self.start[k].min(other.start[k]));
        let end = |part: &Self, k: usize| part.start[k] + part.sizes[k];
        let sizes = std::array::from_fn(|k| end(self, k).max(end(other, k)) - start[k]);
        (self.steps == [1; MAX_RANK] && other.steps == self.steps).then_some(Self { start, sizes, ..*self })
    }

    /// Where `inner` starts among this part's elements, if it is a block of them.
    pub fn position_of(&self, inner: &Self) -> Option<Sizes> {
        let mut start = [0; MAX_RANK];
        for (slot, at) in start.iter_mut().enumerate() {
            let (distance, step) = (inner.start[slot].checked_sub(self.start[slot])?, self.steps[slot]);
            *at = if step == 1 { distance } else { distance / step };
            let is_inside = *at * step == distance && *at + inner.sizes[slot] <= self.sizes[slot];
            (is_inside && (inner.sizes[slot] == 1 || inner.steps[slot] == step)).then_some(())?;
        }
        Some(start)
    }
}

impl Located {
    /// Finds the elements of a view in a row-major tensor of the extents `whole`. `None` if they are no box there, or
    /// if two axes of the view walk one of the tensor's, as windows do.
    #[inline(always)]
    pub fn of(whole: &Sizes, offset: isize, sizes: &Sizes, strides: &Strides) -> Option<Self> {
        let (mut part, mut axes) = (Part::whole(&[1; MAX_RANK]), [None; MAX_RANK]);
        let mut rest = offset as usize;
        // From the first slot on, each takes what is left of the offset, and the axis of the view that walks it.
        let mut left = Slots::matching(|slot| sizes[slot] > 1 && strides[slot] != 0);
        each_slot!(own in MAX_RANK => if whole[own] > 1 {
            let apart = whole[own + 1..].iter().product();
            (part.start[own], rest) = divided(rest, apart);
            let walkers = Slots::matching(|slot| strides[slot].unsigned_abs() >= apart).0 & left.0;
            if walkers != 0 {
                let slot = walkers.is_power_of_two().then_some(walkers.trailing_zeros() as usize)?;
                let (step, beside) = divided(strides[slot].unsigned_abs(), apart);
                let reach = step * (sizes[slot] - 1);
                let first = part.start[own].checked_sub(if strides[slot] < 0 { reach } else { 0 })?;
                (beside == 0 && first + reach < whole[own]).then_some(())?;
                (part.start[own], part.sizes[own], part.steps[own]) = (first, sizes[slot], step);
                (axes[own], left.0) = (Some((slot as u8, strides[slot] < 0)), left.0 ^ walkers);
            }
        });
        (left.0 == 0 && rest == 0).then_some(Self { part, axes })
    }

    /// The view's offset and strides, once the part lies in memory with the `strides` that are given.
    #[inline]
    pub fn view(&self, strides: &Strides) -> (isize, Strides) {
        let (mut offset, mut theirs) = (0, [0; MAX_RANK]);
        for (own, slot, is_backward) in self.moving() {
            theirs[slot] = if is_backward { -strides[own] } else { strides[own] };
            offset += if is_backward { (self.part.sizes[own] - 1) as isize * strides[own] } else { 0 };
        }
        (offset, theirs)
    }

    /// The reverse of [`Located::view`]: the part's offset and strides, if the view is to have these.
    #[inline]
    pub fn placed(&self, strides: &Strides) -> (isize, Strides) {
        let (mut offset, mut ours) = (0, [0; MAX_RANK]);
        for (own, slot, is_backward) in self.moving() {
            ours[own] = if is_backward { -strides[slot] } else { strides[slot] };
            offset += if is_backward { (self.part.sizes[own] - 1) as isize * strides[slot] } else { 0 };
        }
        (offset, ours)
    }

    /// Each slot of the part that moves, the slot of the view that walks it, and whether that goes backwards.
    #[inline(always)]
    pub fn moving(&self) -> impl Iterator<Item = (usize, usize, bool)> {
        (0..MAX_RANK)
            .filter_map(|own| self.axes[own].map(|(slot, is_backward)| (own, slot.into(), is_backward)))
    }
}

/// The quotient and the remainder. The common cases skip the division, which is slow enough to show in a tile.
#[inline]
fn divided(number: usize, divisor: usize) -> (usize, usize) {
    match divisor {
        1 => (number, 0),
        _ if number < divisor => (0, number),
        _ if number == divisor => (1, 0),
        _ => (number / divisor, number % divisor),
    }
}
