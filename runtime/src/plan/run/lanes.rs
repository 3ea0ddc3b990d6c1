//! The stages that work on each lane along one axis: sorting, cumulative sums and short searches.

use crate::error::{Result, error};
use crate::ops::fold::Fold;
use crate::ops::sort::Sorter;
use crate::ops::{extreme, scan};
use crate::plan::threads::Threads;
use crate::simd::Tier;
use crate::strided::{MAX_RANK, Memory};

/// # Safety
/// `from` can be read. `out` may be written, has the same extents, which are not empty, and has the type of
/// `from`, or `usize` for `positions`.
pub unsafe fn sort(
    threads: Threads,
    from: &Memory,
    out: &Memory,
    slot: usize,
    descending: bool,
    positions: bool,
) -> Result<()> {
    let (len, lanes) = (from.extents.slots()[slot], from.extents.narrowed(slot, 1));
    let sort = if positions { Sorter::argsort } else { Sorter::sort };
    threads.split(lanes.count(), len.saturating_mul(64 * (len.ilog2() as usize + 1)), &|range| {
        let mut sorter = Sorter::default();
        range.into_iter().try_for_each(|lane| {
            let [source, place] = [from, out].map(|memory| memory.at(lanes.offset_of(lane, &memory.strides)));
            // SAFETY: the caller's promise. Each lane has its own part of `out`.
            unsafe {
                sort(
                    &mut sorter,
                    from.dtype,
                    descending,
                    len,
                    source,
                    from.strides[slot],
                    place,
                    out.strides[slot],
                )
            }
            .map_err(|_| error!(TooLarge, "cannot allocate the memory to sort {len} elements"))
        })
    })
}

/// # Safety
/// `data` is dense and not empty, holds a type that sums give, and may be written.
pub unsafe fn cumsum(threads: Threads, data: &Memory, slot: usize) -> Result<()> {
    let sizes = data.extents.slots();
    let (outer, len, inner) =
        (sizes[..slot].iter().product(), sizes[slot], sizes[slot + 1..].iter().product::<usize>());
    threads.split(outer, (len * inner).saturating_mul(32), &|range| {
        let first = data.at((range.start * len * inner) as isize);
        // SAFETY: the caller's promise. Each range has its own part of `data`.
        unsafe { scan::cumsum(Tier::current(), data.dtype, [range.len(), len, inner], first) };
        Ok(())
    })
}

/// # Safety
/// `from` is dense, not empty, and can be read. `out` is dense, may be written, and has an `i64` for each row.
pub unsafe fn extremes(threads: Threads, fold: Fold, from: &Memory, out: &Memory) -> Result<()> {
    let cols = from.extents.slots()[MAX_RANK - 1];
    threads.split(out.extents.count(), 64 * cols, &|rows| {
        let (first, place) = (from.at((rows.start * cols) as isize), out.at(rows.start as isize));
        // SAFETY: the caller's promise. Each range has its own part of `out`.
        unsafe { extreme::positions(fold, from.dtype, cols, first, place.cast(), rows.len()) };
        Ok(())
    })
}
