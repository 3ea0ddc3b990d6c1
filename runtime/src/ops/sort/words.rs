//! Sorts 64-bit words, which is all that long lanes of any type come down to.
//!
//! Long inputs get a radix sort on their leading bits. Everything else goes to the standard library's
//! unstable sort, which is slow to compile and so is instantiated only here.

use std::collections::TryReserveError;

/// Below this length, counting digits costs more than comparing words.
const RADIX_FROM: usize = 64;
const MAX_PASSES: usize = 4;
const MAX_DIGIT_BITS: u32 = 11;

/// Scratch for sorting words.
#[derive(Debug, Default)]
pub struct WordSorter {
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
fn grow<T: Copy + Default>(scratch: &mut Vec<T>, len: usize) -> Result<&mut [T], TryReserveError> {
    if scratch.len() < len {
        scratch.clear();
        scratch.try_reserve_exact(len)?;
        scratch.resize(len, T::default());
    }
    Ok(&mut scratch[..len])
}

impl WordSorter {
    /// Sorts `words`. Any that are equal above their lowest `settled` bits must be in order already.
    pub fn sort(&mut self, words: &mut [u64], settled: u32) -> Result<(), TryReserveError> {
        // The standard sort finishes in one pass if the input is in order or in reverse.
        if words.len() < RADIX_FROM || words.is_sorted() || words.is_sorted_by(|a, b| a > b) {
            words.sort_unstable();
            return Ok(());
        }
        let (least, most) = bounds(words);
        let least = least >> settled << settled;
        let Some(digits) = Digits::choose(words.len(), least, bit_length(most - least), settled) else {
            words.sort_unstable();
            return Ok(());
        };
        let counts = grow(&mut self.counts, digits.passes << digits.bits)?;
        digits.count(words, counts);
        if settled == 0 && digits.passes > 1 && has_few_values(counts, digits.passes) {
            words.sort_unstable();
            return Ok(());
        }
        digits.distribute(words, grow(&mut self.spare, words.len())?, counts);
        if digits.shift > settled {
            let leading = |word: u64| (word - least) >> digits.shift;
            for run in words.chunk_by_mut(|&a, &b| leading(a) == leading(b)).filter(|run| run.len() > 1) {
                run.sort_unstable();
            }
        }
        Ok(())
    }
}

/// Whether the digits suggest so few distinct words that the standard sort, which skips repeats, is faster.
fn has_few_values(counts: &[usize], passes: usize) -> bool {
    counts.iter().filter(|&&count| count > 0).nth(16 * passes).is_none()
}

/// The digits of a radix sort: `passes` fields of `bits` bits in `word - least`, the lowest at `shift`.
#[derive(Clone, Copy)]
struct Digits {
    least: u64,
    shift: u32,
    bits: u32,
    passes: usize,
}

impl Digits {
    /// Digits that end at bit `top`, or none if comparing is faster.
    fn choose(len: usize, least: u64, top: u32, settled: u32) -> Option<Self> {
        let log_len = len.ilog2();
        let widest = (log_len - 1).clamp(8, MAX_DIGIT_BITS);
        // These tell nearly all words apart, even if a float's exponent wastes the first dozen.
        let wanted = (top - settled).min(log_len + 13);
        let passes = wanted.div_ceil(widest).min(MAX_PASSES as u32);
        let bits = (top - settled).div_ceil(passes).min(widest);
        let shift = top.saturating_sub(passes * bits).max(settled);
        (log_len >= 2 * passes + 3).then_some(Self { least, shift, bits, passes: passes as usize })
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
