//! Rearranges rows of at most 16 bytes, several to a shuffle, when source and destination are both dense.
//!
//! One loop serves every arrangement and element size, which differ only in their shuffle indices. A step
//! writes 16 bytes but advances by whole rows, so the next step overwrites its excess.

use wide::bytemuck::Pod;

use super::block::{Block, load_halves, repeated, store_halves};
use super::scalar;
use crate::simd::{HALF, Isa, compiled_for};

/// How the destination's rows come from a dense source.
#[derive(Clone, Copy)]
enum Arrangement {
    /// The rows are in reverse order, as in a mirrored image.
    Mirror,
    /// Each row is reversed, as from RGB to BGR.
    Swap,
    /// Each row repeats one element.
    Spread,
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
    const fn new(arrangement: Arrangement, size: usize, cols: usize) -> Self {
        let row_bytes = size * cols;
        let (lead, source_row_bytes) = match arrangement {
            Arrangement::Mirror => (HALF - row_bytes, row_bytes),
            Arrangement::Swap => (row_bytes - size, row_bytes),
            Arrangement::Spread => (0, size),
        };
        let rows = HALF / row_bytes;
        let mut indices = [0; HALF];
        let mut at = 0;
        while at < rows * row_bytes {
            let (row, col, byte) = (at / row_bytes, at % row_bytes / size, at % size);
            let element = match arrangement {
                Arrangement::Mirror => lead - row * row_bytes + col * size,
                Arrangement::Swap => lead + row * row_bytes - col * size,
                Arrangement::Spread => row * size,
            };
            indices[at] = (element + byte) as u8;
            at += 1;
        }
        Self { indices, lead: lead as u8, rows: rows as u8, reach: HALF.div_ceil(source_row_bytes) as u8 }
    }

    /// The steps for an element size, by the number of columns less one and then by arrangement.
    const fn table(size: usize) -> [[Self; 3]; HALF] {
        let mut table = [[Self::new(Arrangement::Spread, size, 1); 3]; HALF];
        let mut cols = 1;
        while cols * size <= HALF {
            table[cols - 1] = [
                Self::new(Arrangement::Mirror, size, cols),
                Self::new(Arrangement::Swap, size, cols),
                Self::new(Arrangement::Spread, size, cols),
            ];
            cols += 1;
        }
        table
    }
}

/// Copies a block of short rows that has one of the arrangements.
#[inline(always)]
pub fn try_copy<I: Isa, T: Pod>(isa: I, block: &Block<T>) -> bool {
    let (rows, cols, from, to) = block.grids();
    if !(I::SHUFFLES && block.fills_rows() && cols * size_of::<T>() <= HALF) {
        return false;
    }
    let arrangement = match (from.row, from.col) {
        (row, 1) if row == -to.row => Arrangement::Mirror,
        (row, -1) if row == to.row => Arrangement::Swap,
        (1, 0) => Arrangement::Spread,
        _ => return false,
    };
    let step = &const { &Step::table(size_of::<T>()) }[cols - 1][arrangement as usize];
    let done = compiled_for!(isa, {
        let (rows, _, from, to) = block.grids();
        let (half_rows, halves) = (usize::from(step.rows), I::BYTES / HALF);
        let reach = (halves - 1) * half_rows + usize::from(step.reach);
        let (from_apart, to_apart) = (half_rows as isize * from.row, half_rows as isize * to.row);
        let (indices, lead, mut row) = (repeated(step.indices), usize::from(step.lead), 0);
        while row + reach <= rows {
            // SAFETY: each half starts at a row from which at least `step.reach` remain. Both sides are dense, so
            // those rows fill the 16 bytes that it loads and the 16 that it stores.
            unsafe {
                let bytes = load_halves(from.at::<T>(row, 0).byte_sub(lead), from_apart);
                store_halves(isa.shuffle(bytes, indices), to.at::<T>(row, 0), to_apart);
            }
            row += halves * half_rows;
        }
        row
    });
    if done < rows {
        scalar::copy(&block.part(done..rows, 0..cols));
    }
    true
}
