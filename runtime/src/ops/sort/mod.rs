//! Stable sorting of one strided lane at a time.
//!
//! Each element becomes an unsigned key (see `key`), so that all types and both directions share one sort of
//! 64-bit words (see `words`). That sort need not be stable. Equal keys are equal elements, except for zeros
//! and NaNs, which are put back afterwards; and `argsort` keeps each position in the low bits of its word.
//! Short lanes skip all this and count each element's rank.

mod key;
mod lane;
#[cfg(test)]
mod tests;
mod words;

use std::collections::TryReserveError;

use crate::element::DType;
use key::Keyed;
use lane::{Lane, SHORT, Target};
use words::{WordSorter, bit_length, bounds};

/// Sorts lanes, and keeps its scratch memory from one to the next.
///
/// The order is stable in both directions. NaN counts as the largest value, and -0 equals +0.
#[derive(Debug, Default)]
pub struct Sorter {
    words: Vec<u64>,
    word_sorter: WordSorter,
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
    #[allow(clippy::too_many_arguments, reason = "two strided lanes, as the planner holds them")]
    pub unsafe fn sort(
        &mut self,
        dtype: DType,
        descending: bool,
        len: usize,
        from: *const u8,
        from_stride: isize,
        to: *mut u8,
        to_stride: isize,
    ) -> Result<(), TryReserveError> {
        let flip = key_flip(dtype, descending);
        // SAFETY: the caller vouches for both lanes, and `by_type` picks a type of the size of `dtype`.
        unsafe {
            by_type!(
                dtype,
                self.sort_lane(Lane::new(from, from_stride, len, flip), Target::new(to, to_stride))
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
    #[allow(clippy::too_many_arguments, reason = "two strided lanes, as the planner holds them")]
    pub unsafe fn argsort(
        &mut self,
        dtype: DType,
        descending: bool,
        len: usize,
        from: *const u8,
        from_stride: isize,
        to: *mut u8,
        to_stride: isize,
    ) -> Result<(), TryReserveError> {
        let flip = key_flip(dtype, descending);
        // SAFETY: as in `sort`.
        unsafe {
            by_type!(
                dtype,
                self.argsort_lane(Lane::new(from, from_stride, len, flip), Target::new(to, to_stride))
            )
        }
    }

    /// # Safety
    ///
    /// `to` has room for `lane.len` elements, apart from the lane.
    #[inline(always)]
    unsafe fn sort_lane<T: Keyed>(&mut self, lane: Lane<T>, to: Target<T>) -> Result<(), TryReserveError> {
        if lane.len() <= SHORT {
            // SAFETY: ranks are below `lane.len`.
            lane.for_each_rank(|rank, i| unsafe { to.put(rank, lane.get(i)) });
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.sort_long(lane, to) }
    }

    /// # Safety
    ///
    /// As for [`Sorter::sort_lane`].
    #[inline(never)]
    unsafe fn sort_long<T: Keyed>(&mut self, lane: Lane<T>, to: Target<T>) -> Result<(), TryReserveError> {
        let is_lossy = lane.copy_keys(&mut self.words)?;
        self.word_sorter.sort(&mut self.words, 0)?;
        // SAFETY: there is one word for each element.
        unsafe { to.fill(&self.words, |word| T::from_key(word ^ lane.flip)) };
        for key in T::SHARED_KEYS.iter().filter(|_| is_lossy).map(|key| key ^ lane.flip) {
            let start = self.words.partition_point(|&word| word < key);
            let end = self.words.partition_point(|&word| word <= key);
            for (rank, i) in (start..end).zip((0..lane.len()).filter(|&i| lane.key(i) == key)) {
                // SAFETY: `rank` is the position of a word.
                unsafe { to.put(rank, lane.get(i)) };
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Sorter::sort_lane`].
    #[inline(always)]
    unsafe fn argsort_lane<T: Keyed>(
        &mut self,
        lane: Lane<T>,
        to: Target<usize>,
    ) -> Result<(), TryReserveError> {
        if lane.len() <= SHORT {
            // SAFETY: ranks are below `lane.len`.
            lane.for_each_rank(|rank, i| unsafe { to.put(rank, i) });
            return Ok(());
        }
        lane.copy_keys(&mut self.words)?;
        let position_bits = bit_length(lane.len() as u64 - 1);
        order_positions(&mut self.word_sorter, &mut self.words, position_bits, &|i| lane.key(i))?;
        // SAFETY: there is one word for each element.
        unsafe { to.fill(&self.words, |word| (word & ((1 << position_bits) - 1)) as usize) };
        Ok(())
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
    key_at: &dyn Fn(usize) -> u64,
) -> Result<(), TryReserveError> {
    let (least, most) = bounds(words);
    let dropped = (bit_length(most - least) + position_bits).saturating_sub(u64::BITS);
    let mut lost = 0;
    for (position, word) in words.iter_mut().enumerate() {
        lost |= (*word - least) & ((1 << dropped) - 1);
        *word = (*word - least) >> dropped << position_bits | position as u64;
    }
    sorter.sort(words, position_bits)?;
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
) -> Result<(), TryReserveError> {
    // This is 0 unless the lane has more than 2^32 elements.
    let still_dropped = dropped.saturating_sub(u64::BITS - position_bits);
    for run in words.chunk_by_mut(|a, b| (a ^ b) >> position_bits == 0).filter(|run| run.len() > 1) {
        for word in run.iter_mut() {
            let position = *word & ((1 << position_bits) - 1);
            let low_bits = key_at(position as usize) & ((1 << dropped) - 1);
            *word = low_bits >> still_dropped << position_bits | position;
        }
        sorter.sort(run, position_bits)?;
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
