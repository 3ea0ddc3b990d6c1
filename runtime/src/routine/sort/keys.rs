//! The keys of a strided line.

use std::collections::TryReserveError;

use super::key::Keyed;
use super::network::SHORT;
use super::words::grow;
use crate::routine::grid::Line;

/// The elements to sort.
#[derive(Clone, Copy)]
pub struct Keys<'a, T> {
    pub elements: Line<'a, T>,
    /// The bits that are flipped in every key.
    pub flip: u64,
}

impl<T: Keyed> Keys<'_, T> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.elements.len()
    }

    #[inline(always)]
    pub fn key(self, i: usize) -> u64 {
        self.elements[i].key() ^ self.flip
    }

    /// Whether the elements are in order as they stand.
    #[inline(always)]
    pub fn is_sorted(self) -> bool {
        (0..self.len()).is_sorted_by_key(|i| self.key(i))
    }

    /// The stable ranks in a line of at most three, for which even a network is too much set-up.
    #[inline(always)]
    pub fn three_ranks(self) -> [usize; 3] {
        let key = |i| if i < self.len() { self.key(i) } else { u64::MAX };
        let (a, b, c) = (key(0), key(1), key(2));
        let (b_a, c_a, c_b) = (usize::from(b < a), usize::from(c < a), usize::from(c < b));
        [b_a + c_a, 1 - b_a + c_b, 2 - c_a - c_b]
    }

    /// Replaces `keys` by those of this line, and tells whether any element may not survive the round trip.
    #[inline(never)]
    pub fn copy_keys(self, keys: &mut Vec<u64>) -> Result<bool, TryReserveError> {
        let mut is_lossy = false;
        for (i, key) in grow(keys, self.len())?.iter_mut().enumerate() {
            is_lossy |= self.elements[i].is_lossy();
            *key = self.key(i);
        }
        keys.truncate(self.len());
        Ok(is_lossy)
    }

    /// `word(i)` for each element of a line of at most [`SHORT`], padded for a network.
    #[inline(always)]
    pub fn short_words(self, mut word: impl FnMut(usize) -> u64) -> [u64; SHORT] {
        let mut words = [u64::MAX; SHORT];
        for (i, slot) in words[..self.len()].iter_mut().enumerate() {
            *slot = word(i);
        }
        words
    }
}
