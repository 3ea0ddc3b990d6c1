//! A box within a tensor, and the way from a view to the box that it shows.

use crate::strided::{MAX_RANK, Sizes, Strides};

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
    /// For each slot of the view that moves: the slot of the part, and whether it walks that backwards.
    pub axes: [Option<(usize, bool)>; MAX_RANK],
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
    pub fn of(whole: &Sizes, offset: isize, sizes: &Sizes, strides: &Strides) -> Option<Self> {
        let (mut part, mut axes) = (Part::whole(&[1; MAX_RANK]), [None; MAX_RANK]);
        let (mut row_major, mut step) = ([0; MAX_RANK], 1);
        for slot in (0..MAX_RANK).rev() {
            (row_major[slot], step) = (step, step * whole[slot]);
        }
        let (mut rest, moving) = (offset as usize, (0..MAX_RANK).filter(|&slot| whole[slot] > 1));
        for slot in moving.clone() {
            (part.start[slot], rest) = divided(rest, row_major[slot]);
        }
        for slot in (0..MAX_RANK).filter(|&slot| sizes[slot] > 1 && strides[slot] != 0) {
            let (distance, is_backward) = (strides[slot].unsigned_abs(), strides[slot] < 0);
            let own = moving.clone().find(|&own| row_major[own] <= distance)?;
            let (step, rest) = divided(distance, row_major[own]);
            let reach = step * (sizes[slot] - 1);
            let first = part.start[own].checked_sub(if is_backward { reach } else { 0 })?;
            (rest == 0 && part.sizes[own] == 1 && first + reach < whole[own]).then_some(())?;
            (part.start[own], part.sizes[own], part.steps[own]) = (first, sizes[slot], step);
            axes[slot] = Some((own, is_backward));
        }
        Some(Self { part, axes })
    }

    /// The view's offset and strides, once the part lies in memory with the `strides` that are given.
    pub fn view(&self, strides: &Strides) -> (isize, Strides) {
        let (mut offset, mut own) = (0, [0; MAX_RANK]);
        for (slot, (old, is_backward)) in self.moving() {
            own[slot] = if is_backward { -strides[old] } else { strides[old] };
            offset += if is_backward { (self.part.sizes[old] - 1) as isize * strides[old] } else { 0 };
        }
        (offset, own)
    }

    /// The reverse of [`Located::view`]: the part's offset and strides, if the view is to have these.
    pub fn placed(&self, strides: &Strides) -> (isize, Strides) {
        let (mut offset, mut own) = (0, [0; MAX_RANK]);
        for (slot, (old, is_backward)) in self.moving() {
            own[old] = if is_backward { -strides[slot] } else { strides[slot] };
            offset += if is_backward { (self.part.sizes[old] - 1) as isize * strides[slot] } else { 0 };
        }
        (offset, own)
    }

    fn moving(&self) -> impl Iterator<Item = (usize, (usize, bool))> {
        self.axes.into_iter().enumerate().filter_map(|(slot, axis)| Some((slot, axis?)))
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
