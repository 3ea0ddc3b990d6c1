//! Strided input and output lanes, which hold the sort's pointer arithmetic.

use std::collections::TryReserveError;

use super::key::Keyed;
use super::network::SHORT;

/// The elements to sort.
#[derive(Clone, Copy)]
pub struct Lane<T> {
    ptr: *const T,
    stride: isize,
    len: usize,
    /// The bits that are flipped in every key.
    pub flip: u64,
}

impl<T: Keyed> Lane<T> {
    /// # Safety
    ///
    /// `ptr` has `len` aligned, initialised elements, `stride` apart, for as long as the lane is used.
    #[inline(always)]
    pub unsafe fn new(ptr: *const u8, stride: isize, len: usize, flip: u64) -> Self {
        Self { ptr: ptr.cast(), stride, len, flip }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(self, i: usize) -> T {
        assert!(i < self.len);
        // SAFETY: `new` was promised every element below `len`.
        unsafe { *self.ptr.offset(i as isize * self.stride) }
    }

    #[inline(always)]
    pub fn key(self, i: usize) -> u64 {
        self.get(i).key() ^ self.flip
    }

    /// Whether the elements are in order as they stand.
    #[inline(always)]
    pub fn is_sorted(self) -> bool {
        (0..self.len).is_sorted_by_key(|i| self.key(i))
    }

    /// The stable ranks in a lane of at most three, for which even a network is too much set-up.
    #[inline(always)]
    pub fn three_ranks(self) -> [usize; 3] {
        let key = |i| if i < self.len { self.key(i) } else { u64::MAX };
        let (a, b, c) = (key(0), key(1), key(2));
        let (b_a, c_a, c_b) = (usize::from(b < a), usize::from(c < a), usize::from(c < b));
        [b_a + c_a, 1 - b_a + c_b, 2 - c_a - c_b]
    }

    /// Replaces `keys` by those of this lane, and tells whether any element may not survive the round trip.
    #[inline(never)]
    pub fn copy_keys(self, keys: &mut Vec<u64>) -> Result<bool, TryReserveError> {
        keys.clear();
        keys.try_reserve_exact(self.len)?;
        let mut is_lossy = false;
        for (i, key) in keys.spare_capacity_mut()[..self.len].iter_mut().enumerate() {
            is_lossy |= self.get(i).is_lossy();
            key.write(self.key(i));
        }
        // SAFETY: the loop has just initialised that many.
        unsafe { keys.set_len(self.len) };
        Ok(is_lossy)
    }

    /// `word(i)` for each element of a lane of at most [`SHORT`], padded for a network.
    #[inline(always)]
    pub fn short_words(self, mut word: impl FnMut(usize) -> u64) -> [u64; SHORT] {
        let mut words = [u64::MAX; SHORT];
        for (i, slot) in words[..self.len].iter_mut().enumerate() {
            *slot = word(i);
        }
        words
    }
}

/// Where the sorted elements or positions go.
#[derive(Clone, Copy)]
pub struct Target<T> {
    ptr: *mut T,
    stride: isize,
}

impl<T: Copy> Target<T> {
    #[inline(always)]
    pub fn new(ptr: *mut u8, stride: isize) -> Self {
        Self { ptr: ptr.cast(), stride }
    }

    /// # Safety
    ///
    /// The target has an aligned, writable element `i`.
    #[inline(always)]
    pub unsafe fn put(self, i: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.ptr.offset(i as isize * self.stride).write(value) }
    }

    /// Writes what `decode` makes of each word.
    ///
    /// # Safety
    ///
    /// The target has an aligned, writable element for each word.
    #[inline(always)]
    pub unsafe fn fill(self, words: &[u64], decode: impl Fn(u64) -> T) {
        for (i, &word) in words.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { self.put(i, decode(word)) };
        }
    }
}
