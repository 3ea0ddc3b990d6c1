//! Stable sorting of one strided line at a time.
//!
//! Each element becomes an unsigned key (see `key`), so that all types and both directions share the sorts of
//! integers, such as that of 64-bit `words`. Those need not be stable. Equal keys are equal elements, except for zeros
//! and NaNs, which are put back afterwards; and `argsort` keeps each position in the low bits of its word.
//! Short lines keep their words on the stack, and go through a `network`. Longer ones get a `quick` sort where the tier
//! has the registers for it. Else narrow elements are sorted as they are, by their `digits`. The `ends` of an order need
//! no sort.

mod digits;
mod ends;
mod key;
mod keys;
mod network;
#[cfg(target_arch = "x86_64")]
mod quick;
#[cfg(target_arch = "x86_64")]
mod registers;
#[cfg(test)]
mod tests;
mod words;

use std::cell::Cell;
use std::collections::TryReserveError;
use std::mem::MaybeUninit;

use super::grid::Line;
use super::instance;
use crate::element::DType;
use digits::Digits;
pub(super) use key::Keyed;
use keys::Keys;
use network::SHORT;
pub use words::grow;
use words::{WordSorter, bit_length, bounds};

/// Sorts lines, and keeps its scratch memory from one to the next.
///
/// The order is stable in both directions. NaN counts as the largest value, and -0 equals +0.
#[derive(Debug, Default)]
pub struct Sorter {
    words: Vec<u64>,
    word_sorter: WordSorter,
    counts: Vec<usize>,
}

/// What is wanted of a line's order.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub dtype: DType,
    pub sorting: Sorting,
    pub descending: bool,
    /// Whether it is the `usize` position that each element came from, and not the element with its own bits.
    pub positions: bool,
    /// If only that many ranks are wanted: whether they are the last, and not the first.
    pub ends: Option<(usize, bool)>,
}

/// A sort fails only if its scratch memory is refused.
type Reserved = Result<(), TryReserveError>;

/// Where the sorted elements or positions go.
type Target<'a, T> = Line<'a, Cell<MaybeUninit<T>>>;

#[inline(always)]
fn put<T>(to: &Target<'_, T>, rank: usize, value: T) {
    to[rank].set(MaybeUninit::new(value));
}

/// Writes what `decode` makes of each word.
#[inline(always)]
fn fill<T>(to: &Target<'_, T>, words: &[impl Copy + Into<u64>], decode: impl Fn(u64) -> T) {
    assert!(words.len() == to.len());
    to.zip(
        words,
        #[inline(always)]
        |place, &word| place.set(MaybeUninit::new(decode(word.into()))),
    );
}

type ForType = unsafe fn(&mut Sorter, &Order, usize, (*const u8, isize), (*mut u8, isize)) -> Reserved;

instance! {
    /// The sort of a type. A signed integer is sorted as its bits, with the first flipped.
    Sorting: ForType = |dtype| match dtype {
        DType::Bool | DType::U8 | DType::I8 => Some(Sorter::sort_as::<u8>),
        DType::U16 | DType::I16 => Some(Sorter::sort_as::<u16>),
        DType::U32 | DType::I32 => Some(Sorter::sort_as::<u32>),
        DType::U64 | DType::I64 => Some(Sorter::sort_as::<u64>),
        DType::F32 => Some(Sorter::sort_as::<f32>),
        DType::F64 => Some(Sorter::sort_as::<f64>),
        _ => None,
    }
}

impl Sorter {
    /// Writes the order of `len` elements. Each line is its first element and its stride. If scratch memory is refused,
    /// nothing is written.
    ///
    /// # Safety
    /// `from` has `len` aligned, initialised elements of the order's type. `to` has aligned room for what is wanted, which
    /// is no more. The two do not overlap.
    pub unsafe fn sort(
        &mut self,
        order: &Order,
        len: usize,
        from: (*const u8, isize),
        to: (*mut u8, isize),
    ) -> Reserved {
        // SAFETY: the caller's promise, and the instance is for a type of that size.
        unsafe { order.sorting.on(order.dtype)(self, order, len, from, to) }
    }

    /// # Safety
    /// As for [`Sorter::sort`], with elements like `T`.
    unsafe fn sort_as<T: Keyed>(
        &mut self,
        order: &Order,
        len: usize,
        from: (*const u8, isize),
        to: (*mut u8, isize),
    ) -> Reserved {
        let (flip, count) =
            (key_flip(order.dtype, order.descending), order.ends.map_or(len, |(count, _)| count));
        // SAFETY: the caller's promise. Only the target with the wanted type is used.
        let (elements, values, positions): (Line<'_, T>, Target<'_, T>, Target<'_, usize>) = unsafe {
            (
                Line::new(from.0.cast(), from.1, len),
                Line::new(to.0.cast(), to.1, if order.positions { 0 } else { count }),
                Line::new(to.0.cast(), to.1, if order.positions { count } else { 0 }),
            )
        };
        let Some((_, are_last)) = order.ends else {
            return if order.positions {
                self.argsort_lane(elements, flip, positions)
            } else {
                self.sort_lane(elements, flip, values)
            };
        };
        for (turn, i) in ends::ends(Keys { elements, flip }, count, are_last)?.enumerate() {
            let rank = if are_last { count - 1 - turn } else { turn };
            if order.positions { put(&positions, rank, i) } else { put(&values, rank, elements[i]) }
        }
        Ok(())
    }

    #[inline(always)]
    fn sort_lane<T: Keyed>(&mut self, elements: Line<'_, T>, flip: u64, to: Target<'_, T>) -> Reserved {
        let line = Keys { elements, flip };
        if line.len() > 3 {
            return self.sort_keys(line, to);
        }
        line.three_ranks()
            .into_iter()
            .enumerate()
            .take(line.len())
            .for_each(|(i, rank)| put(&to, rank, elements[i]));
        Ok(())
    }

    #[inline(always)]
    fn argsort_lane<T: Keyed>(
        &mut self,
        elements: Line<'_, T>,
        flip: u64,
        to: Target<'_, usize>,
    ) -> Reserved {
        let line = Keys { elements, flip };
        if line.len() > 3 {
            return self.sort_positions(line, to);
        }
        line.three_ranks().into_iter().enumerate().take(line.len()).for_each(|(i, rank)| put(&to, rank, i));
        Ok(())
    }

    #[inline(never)]
    fn sort_keys<T: Keyed>(&mut self, line: Keys<'_, T>, to: Target<'_, T>) -> Reserved {
        let mut is_lossy = false;
        let mut short;
        let keys = if line.len() <= SHORT {
            short = line.short_words(|i| {
                is_lossy |= line.elements[i].is_lossy();
                line.key(i)
            });
            network::sort(&mut short, line.len());
            &short[..line.len()]
        } else if line.is_sorted() {
            (0..line.len()).for_each(|i| put(&to, i, line.elements[i]));
            return Ok(());
        } else {
            #[cfg(target_arch = "x86_64")]
            if let (4, Some(isa)) = (size_of::<T>(), self.word_sorter.tier.avx2()) {
                return self.sort_in_registers(isa, line, to);
            }
            if line.len() >= digits::least_len(size_of::<T>()) {
                return self.sort_by_digits(line, to);
            }
            is_lossy = line.copy_keys(&mut self.words)?;
            self.word_sorter.sort(&mut self.words, 0, T::WASTED_BITS)?;
            &self.words
        };
        write_keys(line, keys, is_lossy, to);
        Ok(())
    }

    /// The elements have 32 bits, and so have their keys.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn sort_in_registers<T: Keyed>(
        &mut self,
        isa: crate::simd::Avx2,
        line: Keys<'_, T>,
        to: Target<'_, T>,
    ) -> Reserved {
        let words = grow(&mut self.words, line.len().div_ceil(2))?;
        let (keys, tier) =
            (&mut wide::bytemuck::cast_slice_mut::<_, u32>(words)[..line.len()], self.word_sorter.tier);
        crate::simd::compiled_for!(isa, {
            let mut is_lossy = false;
            line.elements.zip(
                &mut *keys,
                #[inline(always)]
                |element, key| {
                    is_lossy |= element.is_lossy();
                    *key = (element.key() ^ line.flip) as u32;
                },
            );
            match tier.avx512() {
                Some(wider) => quick::sort(wider, keys),
                None => quick::sort(isa, keys),
            }
            write_keys(line, keys, is_lossy, to);
        });
        Ok(())
    }

    /// The passes go back and forth between the target and a spare line, and end in the target.
    fn sort_by_digits<T: Keyed>(&mut self, line: Keys<'_, T>, to: Target<'_, T>) -> Reserved {
        let (len, mut digits) = (line.len(), Digits::of(line, &mut self.counts)?);
        if size_of::<T>() == 1 {
            for (key, ranks) in (0..).zip(digits.ranks(len)) {
                ranks.for_each(|rank| put(&to, rank, T::from_key(key ^ line.flip)));
            }
            return Ok(());
        }
        let passes = digits.passes(len);
        let words = grow(&mut self.words, if passes.len() > 1 { size_of::<T>() * len / 8 + 1 } else { 0 })?;
        // SAFETY: the words have room for the line if it is not empty, and are aligned for any element.
        let spare: Target<'_, T> =
            unsafe { Line::new(words.as_mut_ptr().cast(), 1, if words.is_empty() { 0 } else { len }) };
        let mut from = line;
        for (left, &pass) in (0..passes.len()).rev().zip(&passes) {
            let to = if left % 2 == 0 { to } else { spare };
            digits.distribute(pass, len, |i| from.key(i), |rank, i| put(&to, rank, from.elements[i]));
            // SAFETY: the pass has written each rank, and the next one writes the other line.
            from.elements = unsafe { to.cast() };
        }
        Ok(())
    }

    #[inline(never)]
    fn sort_positions<T: Keyed>(&mut self, line: Keys<'_, T>, to: Target<'_, usize>) -> Reserved {
        let mut short;
        let (words, position_bits) = if line.len() <= SHORT {
            // 64-bit keys give up their low bits to the positions, and an insertion sort makes up for it.
            let is_wide = size_of::<T>() == 8;
            let shifted = |key: u64| if is_wide { key & !(SHORT as u64 - 1) } else { key * SHORT as u64 };
            short = line.short_words(|i| shifted(line.key(i)) | i as u64);
            network::sort(&mut short, line.len());
            if is_wide {
                insert_ties(&mut short[..line.len()], line);
            }
            (&short[..line.len()], SHORT.ilog2())
        } else if line.is_sorted() {
            (0..line.len()).for_each(|i| put(&to, i, i));
            return Ok(());
        } else if size_of::<T>() == 1 && line.len() >= digits::least_len(1) {
            Digits::of(line, &mut self.counts)?.distribute(
                0,
                line.len(),
                |i| line.key(i),
                |rank, i| put(&to, rank, i),
            );
            return Ok(());
        } else {
            line.copy_keys(&mut self.words)?;
            let position_bits = bit_length(line.len() as u64 - 1);
            order_positions(&mut self.word_sorter, &mut self.words, position_bits, T::WASTED_BITS, &|i| {
                line.key(i)
            })?;
            (&self.words[..], position_bits)
        };
        fill(&to, words, |word| (word & ((1 << position_bits) - 1)) as usize);
        Ok(())
    }
}

/// Writes the elements of a line from their sorted keys.
#[inline(always)]
fn write_keys<T: Keyed>(
    line: Keys<'_, T>,
    keys: &[impl Copy + Into<u64>],
    is_lossy: bool,
    to: Target<'_, T>,
) {
    fill(
        &to,
        keys,
        #[inline(always)]
        |key| T::from_key(key ^ line.flip),
    );
    if is_lossy {
        restore_bits(line, keys, to);
    }
}

/// Overwrites the sorted zeros and NaNs with the line's own, in their original order.
#[cold]
fn restore_bits<T: Keyed>(line: Keys<'_, T>, keys: &[impl Copy + Into<u64>], to: Target<'_, T>) {
    for shared in T::SHARED_KEYS.iter().map(|key| key ^ line.flip) {
        let ranks = keys.partition_point(|&key| key.into() < shared)
            ..keys.partition_point(|&key| key.into() <= shared);
        for (rank, i) in ranks.zip((0..line.len()).filter(|&i| line.key(i) == shared)) {
            put(&to, rank, line.elements[i]);
        }
    }
}

/// Finishes sorting the words of a short line, which are in order but for the low bits of their keys.
#[inline(always)]
fn insert_ties<T: Keyed>(words: &mut [u64], line: Keys<'_, T>) {
    let key = |word: u64| line.key(word as usize % SHORT);
    for mut at in 1..words.len() {
        while at > 0 && key(words[at - 1]) > key(words[at]) {
            words.swap(at - 1, at);
            at -= 1;
        }
    }
}

/// Replaces the keys in `words` by words whose low `position_bits` are the positions in stable order.
///
/// A key that does not fit above its position loses its low bits. The few that then tie are fetched again
/// through `key_at`.
fn order_positions(
    sorter: &mut WordSorter,
    words: &mut [u64],
    position_bits: u32,
    wasted_bits: u32,
    key_at: &dyn Fn(usize) -> u64,
) -> Reserved {
    let (least, most) = bounds(words);
    let dropped = (bit_length(most - least) + position_bits).saturating_sub(u64::BITS);
    let mut lost = 0;
    for (position, word) in words.iter_mut().enumerate() {
        lost |= (*word - least) & ((1 << dropped) - 1);
        *word = (*word - least) >> dropped << position_bits | position as u64;
    }
    sorter.sort(words, position_bits, wasted_bits)?;
    if lost == 0 {
        return Ok(());
    }
    break_ties(sorter, words, position_bits, dropped, &|position| key_at(position) - least)
}

/// Sorts each run of words that tie above their positions by the lowest `dropped` bits of their keys.
fn break_ties(
    sorter: &mut WordSorter,
    words: &mut [u64],
    position_bits: u32,
    dropped: u32,
    key_at: &dyn Fn(usize) -> u64,
) -> Reserved {
    // This is 0 unless the line has more than 2^32 elements.
    let still_dropped = dropped.saturating_sub(u64::BITS - position_bits);
    for run in words.chunk_by_mut(|a, b| (a ^ b) >> position_bits == 0).filter(|run| run.len() > 1) {
        for word in run.iter_mut() {
            let position = *word & ((1 << position_bits) - 1);
            let low_bits = key_at(position as usize) & ((1 << dropped) - 1);
            *word = low_bits >> still_dropped << position_bits | position;
        }
        sorter.sort(run, position_bits, 0)?;
        if still_dropped > 0 {
            break_ties(sorter, run, position_bits, still_dropped, key_at)?;
        }
    }
    Ok(())
}

/// The bits to flip in a key: the sign of a signed integer, and all of them to descend.
#[inline(always)]
fn key_flip(dtype: DType, descending: bool) -> u64 {
    let all = u64::MAX >> (64 - 8 * dtype.size());
    let is_signed = matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64);
    (if is_signed { all ^ (all >> 1) } else { 0 }) ^ (if descending { all } else { 0 })
}
