//! The stages that work on each lane along one axis: sorting and cumulative sums.

use crate::error::{Result, error};
use crate::ops::scan;
use crate::ops::sort::Sorter;
use crate::plan::threads::Threads;
use crate::simd::Tier;
use crate::strided::Memory;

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
