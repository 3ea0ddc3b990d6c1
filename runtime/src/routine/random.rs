//! Uniform floats from Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! The key is the seed, low word first. The counter is the 64-bit number of a block, low word first, then the stream,
//! then 0. A block's four words give four `f32`, each from the top 24 bits of a word, or two `f64`, each from the top
//! 53 bits of two words, low word first. These bits are promised to every later release.

use std::mem::MaybeUninit;
use std::slice;

use super::{Kernel, Track};
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::Tier;

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: usize = 10;

#[inline(always)]
fn philox(mut words: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..ROUNDS {
        let (first, second) = (MULTIPLIERS[0] * u64::from(words[0]), MULTIPLIERS[1] * u64::from(words[2]));
        words = [
            (second >> 32) as u32 ^ words[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ words[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    words
}

/// Floats from 0 up to 1. Its one input holds no memory: the address of each byte in it is a position.
#[derive(Clone, Copy)]
pub struct Uniform {
    pub seed: u64,
    pub stream: u32,
    pub dtype: DType,
}

impl Uniform {
    /// The `COUNT` floats of one block.
    #[inline(always)]
    fn block<T: Primitive, const COUNT: usize>(self, number: u64) -> [T; COUNT] {
        let [a, b, c, d] = philox(
            [number as u32, (number >> 32) as u32, self.stream, 0],
            [self.seed as u32, (self.seed >> 32) as u32],
        );
        let single = |word: u32| T::of_f32((word >> 8) as i32 as f32 / (1 << 24) as f32);
        // Each part converts as an `i32`, for which every tier has an instruction.
        let double = |low: u32, high: u32| {
            let (upper, lower) = ((high >> 1) as i32, ((high & 1) << 21 | low >> 11) as i32);
            T::of_f64((f64::from(upper) + f64::from(lower) / f64::from(1 << 22)) / (1_u64 << 31) as f64)
        };
        let all = if COUNT == 4 {
            [single(a), single(b), single(c), single(d)]
        } else {
            [double(a, b), double(c, d), T::of_i64(0), T::of_i64(0)]
        };
        std::array::from_fn(|k| all[k])
    }

    /// # Safety
    /// As for [`Kernel::run`], with an output of `T`, of which a block has `COUNT`.
    unsafe fn fill<T: Primitive, const COUNT: usize>(self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, positions) = (tracks[0], tracks[1]);
        let (rows, cols) =
            if out.continues(cols) & positions.continues(cols) { (1, rows * cols) } else { (rows, cols) };
        for row in 0..rows {
            let position = |col| positions.at::<u8>(row, col).addr();
            let head = if (out.col, positions.col) == (1, 1) {
                cols.min(position(0).wrapping_neg() % COUNT)
            } else {
                cols
            };
            let (first, whole) = ((position(head) / COUNT) as u64, (cols - head) / COUNT);
            // SAFETY: the caller's promise. The whole blocks are contiguous, and lie within the row.
            unsafe {
                Tier::current().run_on(
                    slice::from_raw_parts_mut(
                        out.at::<T>(row, head.min(cols - 1)).cast::<MaybeUninit<[T; COUNT]>>(),
                        whole,
                    ),
                    #[inline(always)]
                    move |_, blocks| {
                        for (at, block) in blocks.iter_mut().enumerate() {
                            block.write(self.block(first + at as u64));
                        }
                    },
                );
                for col in (0..head).chain(head + whole * COUNT..cols) {
                    *out.at(row, col) =
                        self.block::<T, COUNT>((position(col) / COUNT) as u64)[position(col) % COUNT];
                }
            }
        }
    }
}

impl Kernel for Uniform {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and the output has the type that is matched.
        with_primitive!(float T = self.dtype => unsafe { self.fill::<T, { 16 / size_of::<T>() }>(tracks, rows, cols) });
        false
    }
}

#[cfg(test)]
mod tests {
    /// The known answers that are published with Random123.
    #[test]
    fn philox_gives_the_published_words() {
        for (counter, key, want) in [
            ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
            ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
            (
                [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
                [0xa4093822, 0x299f31d0],
                [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
            ),
        ] {
            assert_eq!(super::philox(counter, key), want);
        }
    }
}
