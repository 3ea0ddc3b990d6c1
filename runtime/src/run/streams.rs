//! Shortens the tiles of a statement whose stages stream from memory.
//!
//! Each stage reads only some of the operands, and the CPU's prefetcher rests on the others meanwhile. With short tiles it
//! follows all of them at once, as it does in one loop.

use arrayvec::ArrayVec;

use super::deferred::{Deferred, Profile};
use super::store::new_walk;
use super::tiling::Tiling;
use super::work::Nest;
use crate::nest::MAX_LANES;
use crate::schedule::limits::{HIDING_COST, LEAST_STREAMED, STAGES_PER_FOLD, STREAMED_PER_STAGE, UNCACHED};
use crate::schedule::{count, grow};
use crate::strided::{LAST, Sizes};

/// Large operands in memory: where each starts, and the most bytes that any view shows of it.
type Streams = ArrayVec<(*mut u8, usize), 16>;

impl Deferred<'_> {
    /// The tile for all of a map that is ready. It is shortened only along a slot that is cut anyway, so that nothing more
    /// is computed twice.
    pub(super) fn shortened(&self, nest: &Nest<'_>, tiling: &Tiling) -> Sizes {
        let (sizes, mut tile) = (self.extents.slots(), tiling.tile);
        if let Some(slot) = tiling.order().iter().copied().rfind(|&slot| tile[slot] > 1)
            && tile[slot] < sizes[slot]
            && !tiling.transposes
            && let Some(elements) = self.streamed_tile(nest).filter(|&elements| elements < count(&tile))
        {
            super::took("shortened");
            tile[slot] = 1;
            let most = elements.next_multiple_of(count(&tile));
            grow(&mut tile, sizes, [slot], most);
        }
        tile
    }

    /// The elements that a tile should have, if memory is what it waits for.
    fn streamed_tile(&self, nest: &Nest<'_>) -> Option<usize> {
        let (profile, len) = (self.profile.get(), self.extents.count());
        // A tile over a join is not taped, and takes too long to work out. Contractions and lines need large ones.
        // So do folds of many rows, which would read narrow strips.
        let is_even = profile.footprint / MAX_LANES <= len;
        if self.pending().next().is_none()
            || !is_even
            || profile.has_join
            || profile.contracted + profile.line > 0
        {
            return None;
        }
        let mut streams = Streams::new();
        let stages = self.list_streams(new_walk(), &mut streams)?;
        let written = if nest.form.operands[0].is_fixed { 0 } else { len.saturating_mul(self.dtype.size()) };
        let bytes = streams.iter().fold(written, |sum, &(_, bytes)| sum.saturating_add(bytes));
        let waits = bytes >= LEAST_STREAMED && profile.cost.saturating_mul(len) / HIDING_COST < bytes;
        waits.then(|| len.div_ceil(bytes.div_ceil(stages.max(4) * STREAMED_PER_STAGE)))
    }

    /// Lists those of the stages that this `walk` has not met yet, and gives their number. Gives none if a
    /// stream is transposed, since a short tile would use little of each cache line.
    fn list_streams(&self, walk: u64, streams: &mut Streams) -> Option<usize> {
        self.profile.update(|profile| Profile { walk, ..profile });
        let mut stages = if self.domain == self.extents { 1 } else { STAGES_PER_FOLD };
        for input in self.inputs {
            let bytes = input.own_extents().count().saturating_mul(input.dtype.size());
            let base = input.deferred.and_then(Deferred::stored).unwrap_or(input.base);
            match input.pending() {
                Some(deferred) if deferred.profile.get().walk != walk => {
                    stages += deferred.list_streams(walk, streams)?
                }
                None if bytes >= UNCACHED.0 && !base.is_null() => {
                    (input.strides[LAST].unsigned_abs() <= MAX_LANES).then_some(())?;
                    match streams.iter_mut().find(|(other, _)| *other == base) {
                        Some((_, most)) => *most = bytes.max(*most),
                        None => _ = streams.try_push((base, bytes)),
                    }
                }
                _ => {}
            }
        }
        Some(stages)
    }
}
