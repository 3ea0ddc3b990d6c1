//! The loops of a pass: their order, which of them merge, and how they are cut into blocks.

use std::ops::Range;

use smallvec::SmallVec;

use crate::error::Result;
use crate::ops::pack::Grid;
use crate::strided::{Extents, MAX_RANK, Strides};

/// Rows with fewer columns than this are packed together and run as one.
pub const SHORT: usize = 32;
/// A block should have at least this many elements, or its overhead shows.
const SMALL_BLOCK: usize = 256;
/// Up to this many interleaved channels are separated together, rather than transposed in tiles.
const CHANNELS: usize = 16;
/// Up to this many can also be separated one by one, which is better if a line of them all is this short.
const FEW_CHANNELS: usize = 4;
const SHORT_CHANNELS: usize = 2048;

/// How one operand moves through the nest.
#[derive(Clone, Copy)]
pub struct Walk {
    pub ptr: *mut u8,
    pub size: usize,
    /// In elements, as the strides are. Those are by slot until the nest is made, and then by loop.
    pub offset: isize,
    pub strides: Strides,
}

/// The position of a block on each loop, and its size.
#[derive(Clone, Copy)]
pub struct Block {
    pub origin: [usize; MAX_RANK],
    pub rows: usize,
    pub cols: usize,
}

pub struct Nest {
    /// The extent of each loop, outermost first. Unused ones are in front, with extent 1.
    pub sizes: [usize; MAX_RANK],
    /// How much of each loop a block covers: 1, except for the rows and columns.
    pub tiles: [usize; MAX_RANK],
    pub row: usize,
    pub col: usize,
    /// Whether an operand is read across its rows, which needs large square blocks.
    pub transposes: bool,
    pub walks: SmallVec<[Walk; 12]>,
}

// SAFETY: a nest only describes memory. Each pass answers for its own access.
unsafe impl Sync for Nest {}

impl Nest {
    #[inline]
    pub fn new() -> Self {
        let ones = [1; MAX_RANK];
        Self {
            sizes: ones,
            tiles: ones,
            row: MAX_RANK - 2,
            col: MAX_RANK - 1,
            transposes: false,
            walks: SmallVec::new(),
        }
    }

    /// Makes the loops. They run from the highest `rank` of a slot to the lowest, and in logical order where
    /// it is equal. Neighbours merge where every operand allows it.
    pub fn arrange(&mut self, extents: &Extents, rank: impl Fn(&[Walk], usize) -> usize) {
        let (mut order, mut count) = ([(0, 0); MAX_RANK], 0);
        for slot in (0..MAX_RANK).rev().filter(|&slot| extents.slots()[slot] > 1) {
            let (key, mut at) = (rank(&self.walks, slot), count);
            while at > 0 && order[at - 1].0 > key {
                order[at] = order[at - 1];
                at -= 1;
            }
            order[at] = (key, slot);
            count += 1;
        }
        // Each loop takes the strides of its innermost slot.
        let (mut slots, mut first) = ([0; MAX_RANK], MAX_RANK);
        for &(_, slot) in &order[..count] {
            let continues = |walk: &Walk| {
                Some(walk.strides[slot]) == walk.strides[slots[first]].checked_mul(self.sizes[first] as isize)
            };
            if first == MAX_RANK || !self.walks.iter().all(continues) {
                first -= 1;
                slots[first] = slot;
            }
            self.sizes[first] *= extents.slots()[slot];
        }
        for walk in &mut self.walks {
            walk.strides = std::array::from_fn(|at| if at < first { 0 } else { walk.strides[slots[at]] });
        }
    }

    /// Before [`Nest::arrange`]: walks backwards wherever the operand `leader` does, so that it goes forwards.
    pub fn follow(&mut self, leader: usize, extents: &Extents) {
        for slot in 0..MAX_RANK {
            if self.walks[leader].strides[slot] < 0 {
                for walk in &mut self.walks {
                    walk.offset += (extents.slots()[slot] as isize - 1) * walk.strides[slot];
                    walk.strides[slot] = -walk.strides[slot];
                }
            }
        }
    }

    /// Chooses the rows among the `allowed` loops: one along which a strided operand is contiguous, else the
    /// innermost, or the longest if that gives tiny blocks.
    pub fn choose_rows(&mut self, allowed: impl Fn(usize) -> bool) {
        let candidates =
            || (0..MAX_RANK).rev().filter(|&at| at != self.col && self.sizes[at] > 1 && allowed(at));
        let Some(innermost) = candidates().next() else {
            self.row = (0..MAX_RANK).find(|&at| at != self.col && self.sizes[at] == 1).unwrap_or(self.row);
            return;
        };
        let across = self
            .walks
            .iter()
            .filter(|walk| walk.strides[self.col].abs() > 1 && !walk.ptr.is_null())
            .find_map(|walk| {
                let step = |at: usize| walk.strides[at].unsigned_abs();
                candidates().filter(|&at| (1..step(self.col)).contains(&step(at))).min_by_key(|&at| step(at))
            });
        // A few channels of short lines make tiny blocks. Each gets its own, and they follow each other.
        if let Some(channels) = across.filter(|&at| self.sizes[at] <= FEW_CHANNELS)
            && let Some(lines) = candidates().find(|&at| at != channels)
            && (SHORT..SHORT_CHANNELS / self.sizes[channels]).contains(&self.sizes[self.col])
            && channels < lines
        {
            self.swap_loops(channels, lines);
            self.row = channels;
            return;
        }
        let mut row = across.unwrap_or(innermost);
        if self.sizes[row] * self.sizes[self.col] < SMALL_BLOCK {
            row =
                candidates().fold(row, |best, at| if self.sizes[at] > self.sizes[best] { at } else { best });
        }
        self.transposes = across == Some(row) && !self.is_flat();
        self.row = row;
    }

    pub fn swap_loops(&mut self, a: usize, b: usize) {
        self.sizes.swap(a, b);
        self.walks.iter_mut().for_each(|walk| walk.strides.swap(a, b));
    }

    /// Whether the rows of a block are short, and run as one.
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.sizes[self.col] < SHORT
    }

    /// Sizes the blocks to about `elements`, with no more than `line` in one run of a kernel.
    pub fn cut(&mut self, elements: usize, line: usize) {
        let (rows, cols) = (self.sizes[self.row], self.sizes[self.col]);
        let (tile_rows, tile_cols) = if rows * cols <= elements.min(line) {
            (rows, cols)
        } else if self.is_flat() {
            (whole_vectors(elements.min(line) / cols), cols)
        } else if self.transposes && rows > CHANNELS {
            (128, 128)
        } else if self.transposes {
            (rows, whole_vectors((2 * elements / rows).clamp(64, line)))
        } else {
            let tile_cols = even(cols, elements.min(line));
            (elements / tile_cols, tile_cols)
        };
        self.tiles[self.row] = tile_rows.clamp(1, rows);
        self.tiles[self.col] = tile_cols.min(cols);
    }

    /// The number of elements in a whole block.
    #[inline]
    pub fn block_len(&self) -> usize {
        self.tiles[self.row] * self.tiles[self.col]
    }

    #[inline]
    fn steps(&self, at: usize) -> usize {
        // A division is slow enough to matter on small tensors.
        match self.tiles[at] {
            1 => self.sizes[at],
            tile if tile == self.sizes[at] => 1,
            tile => self.sizes[at].div_ceil(tile),
        }
    }

    /// The number of blocks along the `chosen` loops.
    #[inline]
    pub fn count(&self, chosen: impl Fn(usize) -> bool) -> usize {
        (0..MAX_RANK).filter(|&at| chosen(at)).map(|at| self.steps(at)).product()
    }

    /// Visits `range` of the blocks along the `chosen` loops. The other loops stay at `origin`.
    #[inline]
    pub fn visit(
        &self,
        chosen: impl Fn(usize) -> bool,
        mut origin: [usize; MAX_RANK],
        range: Range<usize>,
        mut work: impl FnMut(&Block) -> Result<()>,
    ) -> Result<()> {
        let loops = || (0..MAX_RANK).rev().filter(|&at| chosen(at));
        let mut rest = range.start;
        for at in loops() {
            if rest > 0 {
                origin[at] = rest % self.steps(at) * self.tiles[at];
                rest /= self.steps(at);
            }
        }
        for _ in range {
            let left = |at: usize| self.tiles[at].min(self.sizes[at] - origin[at]);
            work(&Block { origin, rows: left(self.row), cols: left(self.col) })?;
            for at in loops() {
                origin[at] += self.tiles[at];
                if origin[at] < self.sizes[at] {
                    break;
                }
                origin[at] = 0;
            }
        }
        Ok(())
    }

    /// The offset of an operand at the start of a block.
    #[inline]
    pub fn offset(&self, walk: usize, block: &Block) -> isize {
        let walk = &self.walks[walk];
        block
            .origin
            .iter()
            .zip(&walk.strides)
            .fold(walk.offset, |offset, (&at, stride)| offset + at as isize * stride)
    }

    /// Where an operand's part of a block is.
    #[inline]
    pub fn grid(&self, walk: usize, block: &Block) -> Grid {
        let Walk { ptr, size, strides, .. } = &self.walks[walk];
        let ptr = ptr.wrapping_offset(self.offset(walk, block).wrapping_mul(*size as isize));
        Grid { ptr, row: strides[self.row], col: strides[self.col] }
    }
}

/// Rounds down to a count that leaves no scalar tail.
fn whole_vectors(count: usize) -> usize {
    if count >= 32 { count / 32 * 32 } else { count }
}

/// The size of equal parts of `total`, of at most about `limit`, so that the last is not a sliver.
fn even(total: usize, limit: usize) -> usize {
    if total <= limit { total } else { total.div_ceil(total.div_ceil(limit)).next_multiple_of(64).min(limit) }
}
