//! Sorts 64-bit words: keys of 8 bytes, keys with their positions, and whatever no other sort takes.
//!
//! AVX-512 sorts them in registers. Elsewhere long inputs get a radix sort on their leading bits, and the rest goes to the
//! standard library's unstable sort.

use std::collections::TryReserveError;

use super::network::{self, SHORT};
use crate::simd::Tier;

/// Below this length, counting digits costs more than comparing words.
const RADIX_FROM: usize = 128;
/// Beyond this length, the words and their spare copy outgrow the cache.
const CACHED_WORDS: usize = 1 << 18;
const MAX_PASSES: usize = 4;
const MAX_DIGIT_BITS: u32 = 11;

/// Scratch for sorting words.
#[derive(Debug, Default)]
pub struct WordSorter {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "there is one tier"))]
    pub tier: Tier,
    spare: Vec<u64>,
    counts: Vec<usize>,
}

/// The least and the greatest of some keys.
#[inline(always)]
pub fn bounds(keys: &[u64]) -> (u64, u64) {
    keys.iter().fold((u64::MAX, 0), |(least, most), &key| (least.min(key), most.max(key)))
}

/// The number of bits that `value` needs.
pub fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Makes `scratch` at least `len` long, without aborting if the memory is refused.
pub fn grow<T: Copy + Default>(scratch: &mut Vec<T>, len: usize) -> Result<&mut [T], TryReserveError> {
    if scratch.len() < len {
        scratch.clear();
        scratch.try_reserve_exact(len)?;
        scratch.resize(len, T::default());
    }
    Ok(&mut scratch[..len])
}

impl WordSorter {
    /// Sorts `words`. Any that are equal above their lowest `settled` bits must be in order already.
    ///
    /// `wasted` only affects speed: it is how many leading bits are expected to tell few words apart.
    pub fn sort(&mut self, words: &mut [u64], settled: u32, wasted: u32) -> Result<(), TryReserveError> {
        // The standard sort finishes in one pass if the input is in order or in reverse.
        let is_long = words.len() >= RADIX_FROM && !words.is_sorted() && !words.is_sorted_by(|a, b| a >= b);
        let digits = is_long.then(|| Radix::choose(words, settled, wasted)).flatten();
        #[cfg(target_arch = "x86_64")]
        if let Some(isa) = self
            .tier
            .avx512()
            .filter(|_| is_long && digits.is_none_or(|digits| digits.shift > settled || digits.passes > 1))
        {
            super::quick::sort(isa, words);
            return Ok(());
        }
        let Some(digits) = digits else {
            words.sort_unstable();
            return Ok(());
        };
        let counts = grow(&mut self.counts, digits.passes << digits.bits)?;
        digits.count(words, counts);
        if digits.passes == 1 && digits.shift == 0 {
            write_counted(words, digits.least, counts);
            return Ok(());
        }
        digits.distribute(words, grow(&mut self.spare, words.len())?, counts);
        if digits.shift > settled {
            let leading = |word: u64| (word - digits.least) >> digits.shift;
            for run in words.chunk_by_mut(|&a, &b| leading(a) == leading(b)) {
                match run {
                    [_] => {}
                    [a, b] => (*a, *b) = (*a.min(b), *a.max(b)),
                    // The run's range is narrower by the digits' bits, which bounds the recursion.
                    _ => self.sort(run, settled, 0)?,
                }
            }
        }
        Ok(())
    }
}

/// Rebuilds the words from the number of times that each value from `least` upwards occurs.
fn write_counted(words: &mut [u64], least: u64, counts: &[usize]) {
    let mut start = 0;
    for (offset, &count) in counts.iter().enumerate() {
        // Only values that do not occur can wrap.
        words[start..start + count].fill(least.wrapping_add(offset as u64));
        start += count;
    }
}

/// Whether a sample has so many repeats that the standard sort, which sets repeats aside, is faster.
fn has_few_values(words: &[u64]) -> bool {
    let mut sample = std::array::from_fn(|i| words[words.len() / SHORT * i]);
    network::sort(&mut sample, SHORT);
    sample.windows(2).filter(|pair| pair[0] == pair[1]).count() >= SHORT / 2
}

/// The digits of a radix sort: `passes` fields of `bits` bits in `word - least`, the lowest at `shift`.
#[derive(Clone, Copy)]
struct Radix {
    least: u64,
    shift: u32,
    bits: u32,
    passes: usize,
}

impl Radix {
    /// Radix that tell most of the unsorted `words` apart, or none if comparing is faster.
    fn choose(words: &[u64], settled: u32, wasted: u32) -> Option<Self> {
        let (least, most) = bounds(words);
        let least = least >> settled << settled;
        let top = bit_length(most - least);
        let log_len = words.len().ilog2();
        let widest = log_len.clamp(8, MAX_DIGIT_BITS);
        // With 16 times as many digit values as words, few are left to tie.
        let wanted = (top - settled).min(wasted + log_len + 4);
        let passes = wanted.div_ceil(widest).min(MAX_PASSES as u32);
        let bits = (top - settled).div_ceil(passes).min(widest);
        let shift = top.saturating_sub(passes * bits).max(settled);
        if passes > 1 && (log_len <= 3 * passes || has_few_values(words)) {
            return None;
        }
        if passes > 1 && wasted == 0 && words.len() > CACHED_WORDS {
            // One pass through memory leaves runs that are then sorted within the cache.
            return Some(Self { least, shift: top - 8, bits: 8, passes: 1 });
        }
        Some(Self { least, shift, bits, passes: passes as usize })
    }

    #[inline(always)]
    fn of(self, word: u64, pass: usize) -> usize {
        ((word - self.least) >> (self.shift + pass as u32 * self.bits)) as usize & ((1 << self.bits) - 1)
    }

    /// Fills one histogram for each pass.
    fn count(self, words: &[u64], counts: &mut [usize]) {
        counts.fill(0);
        match self.passes {
            1 => self.count_passes::<1>(words, counts),
            2 => self.count_passes::<2>(words, counts),
            3 => self.count_passes::<3>(words, counts),
            _ => self.count_passes::<MAX_PASSES>(words, counts),
        }
    }

    fn count_passes<const PASSES: usize>(self, words: &[u64], counts: &mut [usize]) {
        for &word in words {
            for pass in 0..PASSES {
                counts[(pass << self.bits) + self.of(word, pass)] += 1;
            }
        }
    }

    /// Sorts stably by each digit in turn, from the lowest.
    fn distribute(self, words: &mut [u64], spare: &mut [u64], counts: &mut [usize]) {
        let (mut from, mut to) = (words, spare);
        let mut is_in_spare = false;
        for (pass, next) in counts.chunks_exact_mut(1 << self.bits).enumerate() {
            if next[self.of(from[0], pass)] == from.len() {
                continue;
            }
            let mut start = 0;
            for count in next.iter_mut() {
                start += std::mem::replace(count, start);
            }
            for &word in from.iter() {
                let slot = &mut next[self.of(word, pass)];
                to[*slot] = word;
                *slot += 1;
            }
            (from, to, is_in_spare) = (to, from, !is_in_spare);
        }
        if is_in_spare {
            to.copy_from_slice(from);
        }
    }
}
