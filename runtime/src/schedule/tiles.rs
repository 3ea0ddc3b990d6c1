//! Cuts extents into tiles.

use std::ops::Range;

use crate::strided::{MAX_RANK, Sizes};

/// The number of elements.
#[inline(always)]
pub fn count(sizes: &Sizes) -> usize {
    sizes[0] * sizes[1] * sizes[2] * sizes[3] * sizes[4] * sizes[5]
}

/// Grows `tile` towards `sizes`, one slot of `order` after another, while it has at most `most` elements.
pub fn grow(tile: &mut Sizes, sizes: &Sizes, order: impl IntoIterator<Item = usize>, most: usize) {
    for slot in order {
        let others = count(tile) / tile[slot];
        if others * sizes[slot] <= most {
            tile[slot] = tile[slot].max(sizes[slot]);
        } else {
            tile[slot] = tile[slot].max(even(sizes[slot], (most / others).max(1)));
            return;
        }
    }
}

/// The size of equal parts of `total`, of at most `most`, so that the last is not a sliver. Long ones leave no
/// scalar tail.
fn even(total: usize, most: usize) -> usize {
    let most = if most >= 64 { most / 64 * 64 } else { most };
    total.div_ceil(total.div_ceil(most)).next_multiple_of(if most >= 64 { 64 } else { 1 })
}

/// The part with that number of `0..len`, cut into `parts` whose lengths differ by at most one.
pub fn portion(len: usize, parts: usize, number: usize) -> Range<usize> {
    let start = |number: usize| len / parts * number + (len % parts).min(number);
    start(number)..start(number + 1)
}

/// The tiles of some extents, numbered in row-major order.
#[derive(Clone, Copy)]
pub struct Tiles {
    sizes: Sizes,
    tile: Sizes,
    counts: Sizes,
}

/// Tiles of one size that follow each other along one slot.
#[derive(Clone, Copy)]
pub struct Series {
    /// Those of the first.
    pub start: Sizes,
    pub sizes: Sizes,
    pub slot: usize,
    pub len: usize,
}

impl Tiles {
    #[inline]
    pub fn new(sizes: &Sizes, tile: &Sizes) -> Self {
        let counts =
            std::array::from_fn(
                |slot| if tile[slot] >= sizes[slot] { 1 } else { sizes[slot].div_ceil(tile[slot]) },
            );
        Self { sizes: *sizes, tile: *tile, counts }
    }

    #[inline]
    pub fn len(&self) -> usize {
        count(&self.counts)
    }

    /// The extents of a whole tile, and of the one that ends each row of tiles, if there are at `least` so many of each.
    pub fn common(&self, least: usize) -> impl Iterator<Item = Sizes> {
        let (first, across) = (self.get(0).1, self.counts.into_iter().rfind(|&count| count > 1).unwrap_or(1));
        let last = Some(self.get(across - 1).1).filter(|&last| last != first && self.len() / across >= least);
        (self.len() >= least).then_some(first).into_iter().chain(last)
    }

    /// The longest series that has the first of these numbers, and no other ones.
    pub fn series(&self, numbers: Range<usize>) -> Series {
        let (start, sizes) = self.get(numbers.start);
        let slot = self.counts.iter().rposition(|&count| count > 1).unwrap_or(0);
        Series {
            start,
            sizes,
            slot,
            len: ((self.sizes[slot] - start[slot]) / sizes[slot]).min(numbers.len()),
        }
    }

    /// The start and the extents of one tile.
    #[inline]
    pub fn get(&self, mut number: usize) -> (Sizes, Sizes) {
        let (mut start, mut sizes) = ([0; MAX_RANK], self.sizes);
        for slot in (0..MAX_RANK).rev().filter(|&slot| self.counts[slot] > 1) {
            let count = self.counts[slot];
            let (at, rest) = if number < count { (number, 0) } else { (number % count, number / count) };
            (start[slot], number) = (at * self.tile[slot], rest);
            sizes[slot] = self.tile[slot].min(self.sizes[slot] - start[slot]);
        }
        (start, sizes)
    }
}
