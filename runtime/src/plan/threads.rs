//! When and how work is shared among the threads of the caller's rayon pool.
//!
//! A cost counts bytes passed through a cheap loop, which take roughly 15 ps each in cache.

use std::ops::Range;

use crate::error::Result;

/// Waking a pool takes 10 to 35 µs, so it pays from a little over 2^18 elements of `a * b + c`.
const PARALLEL_COST: usize = 5 << 20;
/// A guess at one call of the user's closure.
pub const CLOSURE_COST: usize = 64;

/// Whether a loop stays on one thread, given the bytes that it moves for each element.
#[inline(always)]
pub fn is_too_short(len: usize, bytes: usize, calls_closure: bool) -> bool {
    len.saturating_mul(bytes + if calls_closure { CLOSURE_COST } else { 0 }) < PARALLEL_COST
}

/// Whether a statement may leave the caller's thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Pool,
    Serial,
}

impl Threads {
    /// How many threads work of this cost should use.
    #[inline]
    pub fn for_cost(self, cost: usize) -> usize {
        if self == Self::Serial || cost < PARALLEL_COST {
            return 1;
        }
        #[cfg(feature = "rayon")]
        return rayon::current_num_threads();
        #[cfg(not(feature = "rayon"))]
        1
    }

    /// Calls `work` on ranges that cover `0..count`, where one item has the cost `each`. The error is that
    /// of the first range that fails.
    #[inline]
    pub fn split(
        self,
        count: usize,
        each: usize,
        work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
    ) -> Result<()> {
        match self.for_cost(count.saturating_mul(each)) {
            1 => work(0..count),
            // Several ranges for each thread let uneven ones balance.
            threads => bisect(0..count, (count / (8 * threads)).max(PARALLEL_COST / 8 / each).max(1), work),
        }
    }
}

fn bisect(
    range: Range<usize>,
    grain: usize,
    work: &(dyn Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    if range.len() <= grain {
        return work(range);
    }
    let middle = range.start + range.len() / 2;
    join(|| bisect(range.start..middle, grain, work), || bisect(middle..range.end, grain, work))
}

/// Runs both, perhaps at once. The first one's error wins.
pub fn join(
    first: impl FnOnce() -> Result<()> + Send,
    second: impl FnOnce() -> Result<()> + Send,
) -> Result<()> {
    #[cfg(feature = "rayon")]
    let (first, second) = rayon::join(first, second);
    #[cfg(not(feature = "rayon"))]
    let (first, second) = (first(), second());
    first.and(second)
}
