//! Converts between dense pixels of 2, 3 or 4 channels and one plane for each channel.
//!
//! With `N` channels, `N` registers of pixels hold the same bytes as one register from each plane. Each
//! output is therefore the union of one shuffle of every input. Element size and mirroring change only the
//! shuffle indices.

use wide::bytemuck::{Pod, Zeroable};

use super::block::{Block, load_halves, repeated, store_halves};
use crate::routine::grid::cover;
use crate::simd::{HALF, Isa, compiled_for};

/// Shuffle indices, by output register and then input register.
type Indices<const N: usize> = [[[u8; HALF]; N]; N];

/// The indices that split pixels into planes or, if `merge`, the inverse: first plain, then mirrored.
const fn indices<const N: usize>(size: usize, merge: bool) -> [Indices<N>; 2] {
    let mut tables = [[[[0x80; HALF]; N]; N]; 2];
    let mut entry = 0;
    while entry < 2 * N * HALF {
        let (mirrored, plane, at) = (entry / (N * HALF), entry / HALF % N, entry % HALF);
        let pixel = if mirrored == 1 { (HALF - 1 - at) / size } else { at / size };
        let packed = (pixel * N + plane) * size + at % size;
        if merge {
            tables[mirrored][packed / HALF][plane][packed % HALF] = at as u8;
        } else {
            tables[mirrored][plane][packed / HALF][at] = (packed % HALF) as u8;
        }
        entry += 1;
    }
    tables
}

/// Copies pixels to planes or, if `MERGE`, planes to pixels. The block's rows are the channels.
#[inline(always)]
pub fn try_copy<I: Isa, T: Pod, const MERGE: bool>(isa: I, block: &Block<T>) -> bool {
    try_mix::<I, T, 2, MERGE>(isa, block)
        || try_mix::<I, T, 3, MERGE>(isa, block)
        || try_mix::<I, T, 4, MERGE>(isa, block)
}

#[inline(always)]
fn try_mix<I: Isa, T: Pod, const N: usize, const MERGE: bool>(isa: I, block: &Block<T>) -> bool {
    let (rows, cols, from, to) = block.grids();
    let (pixels, planes) = if MERGE { (to, from) } else { (from, to) };
    let is_dense = (rows, planes.col, pixels.row, pixels.col.unsigned_abs()) == (N, 1, 1, N);
    if const { !I::SHUFFLES } || !is_dense || cols * size_of::<T>() < I::BYTES {
        return false;
    }
    compiled_for!(isa, {
        let indices = &const { &indices::<N>(size_of::<T>(), MERGE) }[usize::from(pixels.col < 0)];
        let side = HALF / size_of::<T>();
        let (lowest, apart) = (if pixels.col < 0 { side - 1 } else { 0 }, side as isize * pixels.col);
        let mut shuffles = [[I::Bytes::zeroed(); N]; N];
        for (shuffle, indices) in shuffles.as_flattened_mut().iter_mut().zip(indices.as_flattened()) {
            *shuffle = repeated(*indices);
        }
        cover(
            cols,
            I::BYTES / size_of::<T>(),
            #[inline(always)]
            // SAFETY: `cover` keeps each step's pixels within the block. They fill one register of each plane. The
            // pixels of each half are dense, so they fill `N` halves from their lowest address.
            |col| unsafe {
                let packed = |part: usize| pixels.at::<T>(0, col + lowest).add(part * side);
                let plane = |part: usize| planes.at::<T>(part, 0).add(col).cast::<I::Bytes>();
                let mut inputs = [I::Bytes::zeroed(); N];
                for (part, input) in inputs.iter_mut().enumerate() {
                    *input = if const { MERGE } {
                        plane(part).read_unaligned()
                    } else {
                        load_halves(packed(part), apart)
                    };
                }
                for (part, shuffles) in shuffles.iter().enumerate() {
                    let mut output = I::Bytes::zeroed();
                    for input in 0..N {
                        output = isa.or(output, isa.shuffle(inputs[input], shuffles[input]));
                    }
                    if const { MERGE } {
                        store_halves(output, packed(part), apart)
                    } else {
                        plane(part).write_unaligned(output)
                    }
                }
            },
        );
    });
    true
}
