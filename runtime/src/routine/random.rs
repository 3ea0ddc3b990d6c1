//! Uniform floats from Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! The key is the seed, low word first. The counter is the 64-bit number of a block, low word first, then the stream,
//! then 0. A block's four words give four `f32`, each from the top 24 bits of a word, or two `f64`, each from the top
//! 53 bits of two words, low word first. These bits are promised to every later release.

use std::mem::MaybeUninit;
use std::slice;

use super::{Kernel, Track, instance};
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::Tier;

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: usize = 10;

/// This many blocks are worked together.
const GROUP: usize = 16;

/// Turns the four words of each counter into those of its block. Each is the low half of a `u64`, as a vector multiplies it.
#[inline(always)]
fn philox<const COUNT: usize>([a, b, c, d]: &mut [[u64; COUNT]; 4], mut key: [u32; 2]) {
    for _ in 0..ROUNDS {
        for k in 0..COUNT {
            let (first, second) =
                (MULTIPLIERS[0] * u64::from(a[k] as u32), MULTIPLIERS[1] * u64::from(c[k] as u32));
            (a[k], b[k]) = (second >> 32 ^ b[k] ^ u64::from(key[0]), second);
            (c[k], d[k]) = (first >> 32 ^ d[k] ^ u64::from(key[1]), first);
        }
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
}

/// Floats from 0 up to 1. Its one input holds no memory: the address of each byte in it is a position.
#[derive(Clone, Copy)]
pub struct Uniform {
    pub seed: u64,
    pub stream: u32,
    pub dtype: DType,
    pub generator: Generator,
}

instance! {
    /// What fills a block with the floats of one type.
    Generator: unsafe fn(Uniform, &[Track], usize, usize) =
        |dtype| with_primitive!(optional float T = dtype => Uniform::fill::<T, { 16 / size_of::<T>() }>)
}

impl Uniform {
    /// The floats of `BLOCKS` blocks from the one with that number on, each of which has `COUNT`.
    #[inline(always)]
    fn blocks<T: Primitive, const COUNT: usize, const BLOCKS: usize>(
        self,
        first: usize,
    ) -> [[T; COUNT]; BLOCKS] {
        let (mut words, mut floats) = (
            [[0; BLOCKS], [0; BLOCKS], [self.stream.into(); BLOCKS], [0; BLOCKS]],
            [[T::of_i64(0); COUNT]; BLOCKS],
        );
        for (k, number) in (0..BLOCKS).zip(first as u64..) {
            (words[0][k], words[1][k]) = (number, number >> 32);
        }
        philox(&mut words, [self.seed as u32, (self.seed >> 32) as u32]);
        for k in 0..BLOCKS {
            for at in 0..COUNT {
                floats[k][at] = if COUNT == 4 {
                    T::of_f32((words[at][k] as u32 >> 8) as i32 as f32 / (1 << 24) as f32)
                } else {
                    // No tier below AVX-512 converts a `u64`. The top 52 bits fit the fraction of a float between 1 and 2.
                    let bits = words[2 * at + 1][k] << 32 | u64::from(words[2 * at][k] as u32);
                    let last = if bits >> 11 & 1 == 1 { f64::EPSILON / 2.0 } else { 0.0 };
                    T::of_f64(f64::from_bits(1_f64.to_bits() | bits >> 12) - 1.0 + last)
                };
            }
        }
        floats
    }

    /// Fills `out` from that position on.
    #[inline(always)]
    fn run_of<T: Primitive, const COUNT: usize>(self, mut position: usize, mut out: &mut [MaybeUninit<T>]) {
        while !out.is_empty() {
            let floats = self.blocks::<T, COUNT, GROUP>(position / COUNT);
            let wanted = &floats.as_flattened()[position % COUNT..];
            let (done, rest) = out.split_at_mut(wanted.len().min(out.len()));
            done.iter_mut().zip(wanted).for_each(|(place, &float)| _ = place.write(float));
            (position, out) = (position + done.len(), rest);
        }
    }

    /// # Safety
    /// As for [`Kernel::run`], with an output of `T`, of which a block has `COUNT`.
    unsafe fn fill<T: Primitive, const COUNT: usize>(self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, positions) = (tracks[0], tracks[1]);
        let (rows, cols) =
            if out.continues(cols) & positions.continues(cols) { (1, rows * cols) } else { (rows, cols) };
        for row in 0..rows {
            let position = |col| positions.at::<u8>(row, col).addr();
            if (out.col, positions.col) == (1, 1) && cols >= GROUP / 2 {
                // SAFETY: the caller's promise, and the row is contiguous.
                let line = unsafe { slice::from_raw_parts_mut(out.at(row, 0), cols) };
                Tier::current().run_on(
                    line,
                    #[inline(always)]
                    |_, line| self.run_of::<T, COUNT>(position(0), line),
                );
                continue;
            }
            for (col, position) in (0..cols).map(|col| (col, position(col))) {
                // SAFETY: the caller's promise.
                unsafe {
                    *out.at(row, col) = self.blocks::<T, COUNT, 1>(position / COUNT)[0][position % COUNT]
                };
            }
        }
    }
}

impl Kernel for Uniform {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and the output has that type.
        unsafe { self.generator.on(self.dtype)(*self, tracks, rows, cols) };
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
            let mut words = counter.map(|word: u32| [word.into()]);
            super::philox(&mut words, key);
            assert_eq!(words.map(|[word]| word as u32), want);
        }
    }
}
