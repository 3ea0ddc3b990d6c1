//! Re-indexings that strides can express: slices, transposes, new axes, broadcasts, windows, some reshapes.

use std::ops::Range;

use super::{Extents, MAX_RANK, Run, Strides};
use crate::error::{Result, ensure};

/// Maps the positions of a new tensor to those of an old one. It is built one new axis at a time.
#[derive(Clone, Copy, Default)]
pub struct Reindex {
    /// For each old slot, the index at the new origin.
    start: [usize; MAX_RANK],
    /// For each new axis: its size, the old slot that it walks, and by what step.
    sizes: [usize; MAX_RANK],
    walks: [(usize, isize); MAX_RANK],
    rank: usize,
}

impl Reindex {
    /// Keeps `range` of one slot of `extents`, and all of the others.
    pub fn narrowing(extents: &Extents, slot: usize, range: Range<usize>) -> Self {
        Self::slicing(extents, slot, Run { start: range.start, len: range.len(), step: 1 })
    }

    /// Keeps `run` of one slot of `extents`, and all of the others.
    pub fn slicing(extents: &Extents, slot: usize, run: Run) -> Self {
        let mut map = Self::default();
        for old in extents.slot_of(0)..MAX_RANK {
            let run = if old == slot { run } else { Run::whole(extents.slots()[old]) };
            map.walk(old, run).expect("the rank is unchanged");
        }
        map
    }

    /// Adds an axis that walks an old slot.
    #[inline]
    pub fn walk(&mut self, slot: usize, run: Run) -> Result<()> {
        ensure!(self.rank < MAX_RANK, Shape, "the result would have more than {MAX_RANK} axes");
        self.start[slot] += run.start;
        self.sizes[self.rank] = run.len;
        self.walks[self.rank] = (slot, if run.len > 1 { run.step } else { 0 });
        self.rank += 1;
        Ok(())
    }

    /// Adds the whole of an old axis.
    #[inline]
    pub fn keep(&mut self, old: &Extents, axis: usize) -> Result<()> {
        self.walk(old.slot_of(axis), Run::whole(old[axis]))
    }

    /// Adds an axis along which nothing changes.
    #[inline]
    pub fn repeat(&mut self, len: usize) -> Result<()> {
        self.walk(0, Run { start: 0, len, step: 0 })
    }

    /// Holds an old slot at one index.
    #[inline]
    pub fn pin(&mut self, slot: usize, index: usize) {
        self.start[slot] = index;
    }

    /// The number of new axes so far.
    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn extents(&self) -> Result<Extents> {
        Extents::new(&self.sizes[..self.rank])
    }

    /// The offset of the new origin, and the new strides.
    #[inline]
    pub fn apply(&self, old: &Strides) -> (isize, Strides) {
        // An empty slice may start past the end, and a part of a join reaches far outside its own elements.
        // Nothing is read there, and an offset that is read comes out right even if a term of it wraps.
        let moves = self.start.iter().zip(old).map(|(&index, stride)| stride.wrapping_mul(index as isize));
        let mut strides = [0; MAX_RANK];
        for (stride, &(slot, step)) in strides[MAX_RANK - self.rank..].iter_mut().zip(&self.walks) {
            *stride = old[slot].wrapping_mul(step);
        }
        (moves.fold(0, isize::wrapping_add), strides)
    }
}

/// The strides that lay `new` over the same elements in row-major order, if there are any. Both extents
/// have the same count.
pub fn reshaped(old: &Extents, strides: &Strides, new: &Extents) -> Option<Strides> {
    let mut result = [0; MAX_RANK];
    if old.count() == 0 {
        return Some(result);
    }
    let mut sources = old.slots().iter().zip(strides).rev().filter(|&(&size, _)| size > 1);
    // The part of a run of evenly spaced elements that no new axis has taken yet.
    let (mut left, mut stride) = (1, 0_isize);
    for (slot, &size) in new.slots().iter().enumerate().rev().filter(|&(_, &size)| size > 1) {
        while left % size != 0 {
            let (&next_size, &next_stride) = sources.next()?;
            if left == 1 {
                stride = next_stride;
            } else if Some(next_stride) != stride.checked_mul(left as isize) {
                return None;
            }
            left *= next_size;
        }
        result[slot] = stride;
        (left, stride) = (left / size, stride.wrapping_mul(size as isize));
    }
    Some(result)
}
