//! A radix sort of narrow elements as they are, which needs memory for one copy at most.

use std::collections::TryReserveError;
use std::ops::Range;

use smallvec::SmallVec;

use super::key::Keyed;
use super::keys::Keys;
use super::words::grow;

/// The lengths from which elements of 1, 2 and 4 bytes repay their tables of counts.
pub const fn least_len(size: usize) -> usize {
    match size {
        1 | 2 => 256,
        4 => 4096,
        _ => usize::MAX,
    }
}

/// The digits of a key, from the lowest, and the place of the next element for each value of each.
pub struct Digits<'c> {
    bits: usize,
    next: &'c mut [usize],
}

impl<'c> Digits<'c> {
    /// Counts the digits of a line.
    #[inline(always)]
    pub fn of<T: Keyed>(line: Keys<'_, T>, counts: &'c mut Vec<usize>) -> Result<Self, TryReserveError> {
        let (bits, passes) = if size_of::<T>() == 4 { (11, 3) } else { (8, size_of::<T>()) };
        let next = grow(counts, passes << bits)?;
        next.fill(0);
        for key in (0..line.len()).map(|i| line.key(i) as usize) {
            (0..passes).for_each(|pass| next[(pass << bits) + (key >> (pass * bits)) % (1 << bits)] += 1);
        }
        for counts in next.chunks_exact_mut(1 << bits) {
            let mut start = 0;
            counts.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        }
        Ok(Self { bits, next })
    }

    /// Of `len` keys with one digit, the ranks that each of its values takes.
    pub fn ranks(&self, len: usize) -> impl Iterator<Item = Range<usize>> {
        (0..self.next.len()).map(move |key| self.next[key]..self.next.get(key + 1).copied().unwrap_or(len))
    }

    /// The passes whose digit is not the same in all `len` elements.
    pub fn passes(&self, len: usize) -> SmallVec<[usize; 3]> {
        let varies = |&(_, starts): &(usize, &[usize])| starts.iter().any(|start| (1..len).contains(start));
        self.next.chunks_exact(1 << self.bits).enumerate().filter(varies).map(|(pass, _)| pass).collect()
    }

    /// Calls `put` with the rank by one digit and the number of each of `len` keys.
    #[inline(always)]
    pub fn distribute(
        &mut self,
        pass: usize,
        len: usize,
        key: impl Fn(usize) -> u64,
        mut put: impl FnMut(usize, usize),
    ) {
        let (next, shift) = (&mut self.next[pass << self.bits..][..1 << self.bits], pass * self.bits);
        let last = next.len() - 1;
        for i in 0..len {
            let place = &mut next[(key(i) as usize >> shift) & last];
            put(*place, i);
            *place += 1;
        }
    }
}
