//! Rearranges rows of at most 16 bytes, several to a shuffle, when source and destination are both dense.
//!
//! One loop serves every pattern and element size, which differ only in their shuffle indices. A step
//! writes 16 bytes but advances by whole rows, so the next step overwrites its excess.

use wide::bytemuck::Pod;

use super::block::Block;
use super::scalar;
use crate::simd::bytes::{HALF, Vector};

/// How the destination's rows come from a dense source.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// The rows are in reverse order, as in a mirrored image.
    Mirror,
    /// Each row is reversed, as from RGB to BGR.
    Swap,
    /// Each row repeats one element.
    Spread,
}

impl Pattern {
    /// The pattern of a block whose destination is dense, if it has one.
    #[inline(always)]
    pub fn of<T>(block: &Block) -> Option<Self> {
        let (size, row_bytes) = (size_of::<T>() as isize, block.to.row);
        match (block.from.row, block.from.col) {
            strides if strides == (-row_bytes, size) => Some(Self::Mirror),
            strides if strides == (row_bytes, -size) => Some(Self::Swap),
            strides if strides == (size, 0) => Some(Self::Spread),
            _ => None,
        }
    }
}

/// One step of the loop, for half a register.
#[derive(Clone, Copy)]
struct Step {
    indices: [u8; HALF],
    /// How many bytes before the step's first source element the load starts.
    lead: u8,
    /// The rows that the step completes.
    rows: u8,
    /// The rows that must remain for its load and store to stay within the block.
    reach: u8,
}

impl Step {
    const fn new(pattern: Pattern, size: usize, cols: usize) -> Self {
        let row_bytes = size * cols;
        let (lead, source_row_bytes) = match pattern {
            Pattern::Mirror => (HALF - row_bytes, row_bytes),
            Pattern::Swap => (row_bytes - size, row_bytes),
            Pattern::Spread => (0, size),
        };
        let rows = HALF / row_bytes;
        let mut indices = [0; HALF];
        let mut at = 0;
        while at < rows * row_bytes {
            let (row, col, byte) = (at / row_bytes, at % row_bytes / size, at % size);
            let element = match pattern {
                Pattern::Mirror => lead - row * row_bytes + col * size,
                Pattern::Swap => lead + row * row_bytes - col * size,
                Pattern::Spread => row * size,
            };
            indices[at] = (element + byte) as u8;
            at += 1;
        }
        Self { indices, lead: lead as u8, rows: rows as u8, reach: HALF.div_ceil(source_row_bytes) as u8 }
    }

    /// The steps for an element size, by the number of columns less one and then by pattern.
    const fn table(size: usize) -> [[Self; 3]; HALF] {
        let mut table = [[Self::new(Pattern::Spread, size, 1); 3]; HALF];
        let mut cols = 1;
        while cols * size <= HALF {
            table[cols - 1] = [
                Self::new(Pattern::Mirror, size, cols),
                Self::new(Pattern::Swap, size, cols),
                Self::new(Pattern::Spread, size, cols),
            ];
            cols += 1;
        }
        table
    }
}

/// Copies a block of short rows.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, and has `pattern` and a dense destination whose rows are
/// at most 16 bytes.
pub unsafe fn rearrange<V: Vector, T: Pod>(block: &Block, pattern: Pattern) {
    let step = &const { &Step::table(size_of::<T>()) }[block.cols - 1][pattern as usize];
    // SAFETY: the caller's promise; `step` is the one for this block, and the rest is a part of it.
    unsafe {
        let done = shuffle_rows::<V>(block, step);
        if done < block.rows {
            scalar::copy::<T>(&block.part((done, 0), block.rows - done, block.cols));
        }
    }
}

/// Copies as many leading rows as whole registers can, and returns their number.
///
/// # Safety
/// As for [`rearrange`], and `step` was made for the block's pattern, element size and columns.
unsafe fn shuffle_rows<V: Vector>(block: &Block, step: &Step) -> usize {
    let mut done = 0;
    // SAFETY: each half starts at a row from which at least `step.reach` remain. Both sides are dense, so
    // those rows fill the 16 bytes that it loads and the 16 that it stores.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            |block| {
                let Block { rows, from, to, .. } = *block;
                let (half_rows, halves) = (usize::from(step.rows), V::BYTES / HALF);
                let reach = (halves - 1) * half_rows + usize::from(step.reach);
                let (from_apart, to_apart) = (half_rows as isize * from.row, half_rows as isize * to.row);
                let (indices, lead) = (V::load_halves(step.indices.as_ptr(), 0), usize::from(step.lead));
                let mut row = 0;
                while row + reach <= rows {
                    let bytes = V::load_halves(from.at(row, 0).sub(lead), from_apart);
                    bytes.shuffle(indices).store_halves(to.at(row, 0), to_apart);
                    row += halves * half_rows;
                }
                done = row;
            },
        );
    }
    done
}
