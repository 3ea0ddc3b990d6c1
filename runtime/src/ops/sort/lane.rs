//! Strided input and output lanes, which hold the sort's pointer arithmetic.

use std::collections::TryReserveError;

use super::key::Keyed;

/// The longest lane that is sorted by comparing all pairs, which has no branch to mispredict.
pub const SHORT: usize = 20;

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

    /// Calls `visit(rank, i)` for each element of a lane of at most [`SHORT`]. Each rank below `len` occurs
    /// once.
    #[inline(always)]
    pub fn for_each_rank(self, visit: impl FnMut(usize, usize)) {
        // Padding to a fixed size removes the inner loops, which would cost more than the comparisons.
        match self.len {
            0..=4 => self.rank_padded::<4>(visit),
            5..=8 => self.rank_padded::<8>(visit),
            9..=12 => self.rank_padded::<12>(visit),
            _ => self.rank_padded::<SHORT>(visit),
        }
    }

    #[inline(always)]
    fn rank_padded<const PADDED: usize>(self, mut visit: impl FnMut(usize, usize)) {
        let mut keys = [u64::MAX; PADDED];
        for (i, key) in keys.iter_mut().enumerate().take(self.len) {
            *key = self.key(i);
        }
        let ranks = ranks(&keys, self.len);
        for (i, &rank) in ranks[..self.len].iter().enumerate() {
            visit(rank.into(), i);
        }
    }
}

/// The stable rank of each of the first `len` keys. The rest must be `u64::MAX`.
#[inline]
fn ranks<const PADDED: usize>(keys: &[u64; PADDED], len: usize) -> [u8; PADDED] {
    let mut ranks = [0; PADDED];
    // Equal keys count the same number of smaller ones, and take the places from there in turn.
    let mut taken = [0; PADDED];
    for (rank, key) in ranks.iter_mut().zip(keys).take(len) {
        let smaller = keys.iter().fold(0, |count, other| count + usize::from(other < key));
        *rank = smaller as u8 + taken[smaller];
        taken[smaller] += 1;
    }
    ranks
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
