//! Converts between dense pixels of 2, 3 or 4 channels and one plane for each channel.
//!
//! With `N` channels, `N` registers of pixels hold the same bytes as one register from each plane. Each
//! output is therefore the union of one shuffle of every input. Element size and mirroring change only the
//! shuffle indices.

use wide::bytemuck::Pod;

use super::block::{Block, cover};
use crate::simd::bytes::{HALF, Vector};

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
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, and has 2 to 4 rows, each of at least `V::BYTES` bytes.
/// The planes' side has a column stride of 1 element. The pixels' side has a row stride of 1 element, and
/// a column stride of `rows` elements, of either sign.
pub unsafe fn convert<V: Vector, T: Pod, const MERGE: bool>(block: &Block) {
    let mirrored = usize::from(if MERGE { block.to.col < 0 } else { block.from.col < 0 });
    let size = size_of::<T>();
    // SAFETY: the caller's promise; the indices are the ones for this block.
    unsafe {
        match block.rows {
            2 => mix::<V, 2, MERGE>(block, size, &const { &indices(size_of::<T>(), MERGE) }[mirrored]),
            3 => mix::<V, 3, MERGE>(block, size, &const { &indices(size_of::<T>(), MERGE) }[mirrored]),
            _ => mix::<V, 4, MERGE>(block, size, &const { &indices(size_of::<T>(), MERGE) }[mirrored]),
        }
    }
}

/// # Safety
/// As for [`convert`], with `N` rows of elements of `size` bytes.
unsafe fn mix<V: Vector, const N: usize, const MERGE: bool>(
    block: &Block,
    size: usize,
    indices: &Indices<N>,
) {
    // SAFETY: `cover` keeps each step's `V::BYTES / size` pixels within the block. They fill one register
    // of each plane. The pixels of each half are dense, so they fill `N` halves from their lowest address.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let (pixels, planes) = if MERGE { (block.to, block.from) } else { (block.from, block.to) };
                let step = if pixels.col < 0 { -(N as isize) } else { N as isize };
                let apart = step * HALF as isize;
                let lowest = pixels.ptr.offset(if step < 0 { apart - pixels.col } else { 0 });
                let mut shuffles = [[V::zeroed(); N]; N];
                for (shuffle, indices) in shuffles.as_flattened_mut().iter_mut().zip(indices.as_flattened()) {
                    *shuffle = V::load_halves(indices.as_ptr(), 0);
                }
                let bytes = block.cols * size;
                cover(
                    bytes,
                    V::BYTES,
                    #[inline(always)]
                    |at| {
                        let packed = |part: usize| lowest.offset(at as isize * step).add(part * HALF);
                        let plane = |part: usize| planes.at(part, 0).add(at);
                        let mut inputs = [V::zeroed(); N];
                        for (part, input) in inputs.iter_mut().enumerate() {
                            *input = if MERGE {
                                V::load(plane(part))
                            } else {
                                V::load_halves(packed(part), apart)
                            };
                        }
                        for (part, shuffles) in shuffles.iter().enumerate() {
                            let mut output = V::zeroed();
                            for input in 0..N {
                                output = output.or(inputs[input].shuffle(shuffles[input]));
                            }
                            if MERGE {
                                output.store_halves(packed(part), apart)
                            } else {
                                output.store(plane(part))
                            }
                        }
                    },
                );
            },
        );
    }
}
