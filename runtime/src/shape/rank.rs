//! The room that a value's extents and strides take.

use super::nat::N;

/// The number of axes of a value, if its type gives that. Inlined code then moves no more than it must.
///
/// # Safety
/// `Extents` starts with `SLOTS` of `usize`, which may be changed, and `Strides` is as many `isize`. No other
/// rank has as many slots and `Extents` of the same size.
pub unsafe trait Rank: 'static {
    type Extents: Copy;
    type Strides: Copy;
    /// The number of last slots that it stores.
    const SLOTS: usize;

    /// That many axes of one element. Panics if that is not this rank.
    fn ones(rank: usize) -> (Self::Extents, Self::Strides);
    fn of(extents: &Self::Extents) -> usize;
}

// SAFETY: these are such arrays.
unsafe impl<const K: usize> Rank for N<K> {
    type Extents = [usize; K];
    type Strides = [isize; K];
    const SLOTS: usize = K;

    #[inline(always)]
    fn ones(rank: usize) -> ([usize; K], [isize; K]) {
        assert!(rank == K, "the rank of a value");
        ([1; K], [0; K])
    }

    #[inline(always)]
    fn of(_: &[usize; K]) -> usize {
        K
    }
}
