//! Stable sorting of one strided lane at a time.
//!
//! Each element becomes an unsigned key (see `key`), so that all types and both directions share one sort of
//! 64-bit words (see `words`). That sort need not be stable. Equal keys are equal elements, except for zeros
//! and NaNs, which are put back afterwards; and `argsort` keeps each position in the low bits of its word.
//! Short lanes keep their words on the stack, and go through a `network`.

mod key;
mod lane;
mod network;
#[cfg(test)]
mod tests;
mod words;

use std::cell::Cell;
use std::collections::TryReserveError;
use std::mem::MaybeUninit;

use super::grid::Line;
use crate::element::DType;
use key::Keyed;
use lane::Lane;
use network::SHORT;
use words::{WordSorter, bit_length, bounds};

/// Sorts lanes, and keeps its scratch memory from one to the next.
///
/// The order is stable in both directions. NaN counts as the largest value, and -0 equals +0.
#[derive(Debug, Default)]
pub struct Sorter {
    words: Vec<u64>,
    word_sorter: WordSorter,
}

/// A sort fails only if its scratch memory is refused.
type Outcome = Result<(), TryReserveError>;

/// Where the sorted elements or positions go.
type Target<'a, T> = Line<'a, Cell<MaybeUninit<T>>>;

#[inline(always)]
fn put<T>(to: &Target<'_, T>, rank: usize, value: T) {
    to[rank].set(MaybeUninit::new(value));
}

/// Writes what `decode` makes of each word.
#[inline(always)]
fn fill<T>(to: &Target<'_, T>, words: &[u64], decode: impl Fn(u64) -> T) {
    assert!(words.len() == to.len());
    (0..to.len()).for_each(|rank| put(to, rank, decode(words[rank])));
}

/// Calls `$sorter.$method::<T>`, where `T` is the type whose keys order `$dtype`.
macro_rules! by_type {
    ($dtype:ident, $sorter:ident.$method:ident $arguments:tt) => {
        match $dtype {
            DType::Bool | DType::U8 | DType::I8 => $sorter.$method::<u8> $arguments,
            DType::U16 | DType::I16 => $sorter.$method::<u16> $arguments,
            DType::U32 | DType::I32 => $sorter.$method::<u32> $arguments,
            DType::U64 | DType::I64 => $sorter.$method::<u64> $arguments,
            DType::F32 => $sorter.$method::<f32> $arguments,
            DType::F64 => $sorter.$method::<f64> $arguments,
            DType::F16 | DType::Bf16 => unreachable!("{:?} is widened before it is sorted", $dtype),
        }
    };
}

impl Sorter {
    /// Writes the `len` elements at `from` to `to`, in order and each with its own bits.
    ///
    /// Strides count elements. If scratch memory is refused, nothing is written.
    ///
    /// # Safety
    ///
    /// `from` has `len` aligned, initialised elements of `dtype`, `from_stride` apart. `to` has aligned room
    /// for as many, `to_stride` apart. The two do not overlap.
    ///
    /// # Panics
    ///
    /// If `dtype` is `F16` or `Bf16`.
    #[allow(clippy::too_many_arguments, reason = "two strided lanes, as the caller holds them")]
    pub unsafe fn sort(
        &mut self,
        dtype: DType,
        descending: bool,
        len: usize,
        from: *const u8,
        from_stride: isize,
        to: *mut u8,
        to_stride: isize,
    ) -> Outcome {
        let flip = key_flip(dtype, descending);
        // SAFETY: the caller vouches for both lanes, and `by_type` picks a type of the size of `dtype`.
        unsafe {
            by_type!(
                dtype,
                self.sort_lane(
                    Line::new(from.cast(), from_stride, len),
                    flip,
                    Line::new(to.cast(), to_stride, len)
                )
            )
        }
    }

    /// Like [`Sorter::sort`], but writes the position in the lane that each element came from.
    ///
    /// # Safety
    ///
    /// As for [`Sorter::sort`], except that the elements at `to` are `usize`.
    ///
    /// # Panics
    ///
    /// If `dtype` is `F16` or `Bf16`.
    #[allow(clippy::too_many_arguments, reason = "two strided lanes, as the caller holds them")]
    pub unsafe fn argsort(
        &mut self,
        dtype: DType,
        descending: bool,
        len: usize,
        from: *const u8,
        from_stride: isize,
        to: *mut u8,
        to_stride: isize,
    ) -> Outcome {
        let flip = key_flip(dtype, descending);
        // SAFETY: as in `sort`.
        unsafe {
            by_type!(
                dtype,
                self.argsort_lane(
                    Line::new(from.cast(), from_stride, len),
                    flip,
                    Line::new(to.cast(), to_stride, len)
                )
            )
        }
    }

    #[inline(always)]
    fn sort_lane<T: Keyed>(&mut self, elements: Line<'_, T>, flip: u64, to: Target<'_, T>) -> Outcome {
        let lane = Lane { elements, flip };
        if lane.len() > 3 {
            return self.sort_keys(lane, to);
        }
        lane.three_ranks()
            .into_iter()
            .enumerate()
            .take(lane.len())
            .for_each(|(i, rank)| put(&to, rank, elements[i]));
        Ok(())
    }

    #[inline(always)]
    fn argsort_lane<T: Keyed>(&mut self, elements: Line<'_, T>, flip: u64, to: Target<'_, usize>) -> Outcome {
        let lane = Lane { elements, flip };
        if lane.len() > 3 {
            return self.sort_positions(lane, to);
        }
        lane.three_ranks().into_iter().enumerate().take(lane.len()).for_each(|(i, rank)| put(&to, rank, i));
        Ok(())
    }

    #[inline(never)]
    fn sort_keys<T: Keyed>(&mut self, lane: Lane<'_, T>, to: Target<'_, T>) -> Outcome {
        let mut is_lossy = false;
        let mut short;
        let keys = if lane.len() <= SHORT {
            short = lane.short_words(|i| {
                is_lossy |= lane.elements[i].is_lossy();
                lane.key(i)
            });
            network::sort(&mut short, lane.len());
            &short[..lane.len()]
        } else if lane.is_sorted() {
            (0..lane.len()).for_each(|i| put(&to, i, lane.elements[i]));
            return Ok(());
        } else {
            is_lossy = lane.copy_keys(&mut self.words)?;
            self.word_sorter.sort(&mut self.words, 0, T::WASTED_BITS)?;
            &self.words
        };
        fill(&to, keys, |key| T::from_key(key ^ lane.flip));
        if is_lossy {
            restore_bits(lane, keys, to);
        }
        Ok(())
    }

    #[inline(never)]
    fn sort_positions<T: Keyed>(&mut self, lane: Lane<'_, T>, to: Target<'_, usize>) -> Outcome {
        let mut short;
        let (words, position_bits) = if lane.len() <= SHORT {
            // 64-bit keys give up their low bits to the positions, and an insertion sort makes up for it.
            let is_wide = size_of::<T>() == 8;
            let shifted = |key: u64| if is_wide { key & !(SHORT as u64 - 1) } else { key * SHORT as u64 };
            short = lane.short_words(|i| shifted(lane.key(i)) | i as u64);
            network::sort(&mut short, lane.len());
            if is_wide {
                insert_ties(&mut short[..lane.len()], lane);
            }
            (&short[..lane.len()], SHORT.ilog2())
        } else if lane.is_sorted() {
            (0..lane.len()).for_each(|i| put(&to, i, i));
            return Ok(());
        } else {
            lane.copy_keys(&mut self.words)?;
            let position_bits = bit_length(lane.len() as u64 - 1);
            order_positions(&mut self.word_sorter, &mut self.words, position_bits, T::WASTED_BITS, &|i| {
                lane.key(i)
            })?;
            (&self.words[..], position_bits)
        };
        fill(&to, words, |word| (word & ((1 << position_bits) - 1)) as usize);
        Ok(())
    }
}

/// Overwrites the sorted zeros and NaNs with the lane's own, in their original order.
#[cold]
fn restore_bits<T: Keyed>(lane: Lane<'_, T>, keys: &[u64], to: Target<'_, T>) {
    for shared in T::SHARED_KEYS.iter().map(|key| key ^ lane.flip) {
        let ranks = keys.partition_point(|&key| key < shared)..keys.partition_point(|&key| key <= shared);
        for (rank, i) in ranks.zip((0..lane.len()).filter(|&i| lane.key(i) == shared)) {
            put(&to, rank, lane.elements[i]);
        }
    }
}

/// Finishes sorting the words of a short lane, which are in order but for the low bits of their keys.
#[inline(always)]
fn insert_ties<T: Keyed>(words: &mut [u64], lane: Lane<'_, T>) {
    let key = |word: u64| lane.key(word as usize % SHORT);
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
) -> Outcome {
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
) -> Outcome {
    // This is 0 unless the lane has more than 2^32 elements.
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
