//! The operations that only re-index a value.

use smallvec::SmallVec;

use super::source::size_of;
use super::{Arg, Builder, Order};
use crate::error::{Result, ensure, error};
use crate::plan::graph::{Id, Op};
use crate::plan::remap::Relay;
use crate::strided::{Extents, Layout, MAX_RANK, Memory, Reindex, Run, reshaped};

/// Re-indexing copies the nodes of a computed value. Past this many it is stored instead, or a chain of
/// stencils would grow exponentially.
const MOST_COPIED: usize = 64;

pub(super) type AxisList = SmallVec<[usize; MAX_RANK]>;

impl<'a> Builder<'a> {
    /// `x` with new extents, or `None` if strides cannot express it.
    pub(super) fn relay(&mut self, x: Id, extents: Extents, relay: Relay<'_>) -> Result<Option<Id>> {
        if extents.count() == 0 {
            let dtype = self[x].dtype;
            return Ok(Some(self.zeros(dtype, extents)));
        }
        if !matches!(self[x].op, Op::Leaf(_)) && self.elementwise(&[x]).len() > MOST_COPIED {
            self.materialize(x)?;
        }
        Ok(self.remap(x, extents, relay))
    }

    pub(super) fn reindex(&mut self, x: Id, map: &Reindex) -> Result<Id> {
        let (extents, relay): (_, Relay<'_>) = (map.extents()?, &|strides| Some(map.apply(strides)));
        if let Some(view) = self.relay(x, extents, relay)? {
            return Ok(view);
        }
        self.materialize(x)?;
        Ok(self.relay(x, extents, relay)?.expect("memory can be re-indexed"))
    }

    /// `run` of one axis.
    pub(super) fn slice(&mut self, x: Id, axis: usize, run: Run) -> Result<Id> {
        let extents = self[x].extents;
        self.reindex(x, &Reindex::slicing(&extents, extents.slot_of(axis), run))
    }

    /// Checks that no axis is given twice.
    pub(super) fn distinct_axes(
        &self,
        x: Id,
        axes: impl Iterator<Item = Result<usize>>,
        by_name: bool,
    ) -> Result<AxisList> {
        let axes = axes.collect::<Result<AxisList>>()?;
        match axes.iter().enumerate().find(|&(at, axis)| axes[..at].contains(axis)) {
            Some((_, axis)) if by_name => {
                Err(error!(Layout, "axis {axis} of {:?} is named twice", self[x].layout.as_str()))
            }
            Some((_, axis)) => Err(error!(Shape, "axis {axis} of shape {} is given twice", self[x].extents)),
            None => Ok(axes),
        }
    }

    pub(super) fn axes_numbered(&self, x: Id, numbers: &[i32]) -> Result<AxisList> {
        self.distinct_axes(x, numbers.iter().map(|&number| self[x].extents.axis(number)), false)
    }

    pub(super) fn axes_named(&self, x: Id, names: &str) -> Result<AxisList> {
        self.distinct_axes(x, names.chars().map(|name| self[x].layout.axis_named(name)), true)
    }

    pub fn permute(&mut self, x: Id, order: Order) -> Result<Id> {
        let (extents, rank) = (self[x].extents, self[x].extents.rank());
        let axes = match order {
            Order::Reversed => (0..rank).rev().collect(),
            Order::LastTwoSwapped => (0..extents.axis(-2)?).chain([rank - 1, rank - 2]).collect(),
            Order::Numbers(numbers) => self.axes_numbered(x, numbers)?,
            Order::Names(names) => self.axes_named(x, names)?,
        };
        ensure!(axes.len() == rank, Shape, "{} axes cannot be a permutation of shape {extents}", axes.len());
        self.keep_axes(x, &axes)
    }

    /// These axes of `x`, with their names. Any other is held at 0, and must not be empty.
    pub(super) fn keep_axes(&mut self, x: Id, axes: &[usize]) -> Result<Id> {
        let (extents, layout, mut map) = (self[x].extents, self[x].layout, Reindex::default());
        axes.iter().try_for_each(|&axis| map.keep(&extents, axis))?;
        let view = self.reindex(x, &map)?;
        Ok(self.named(view, Layout::of_names(axes.iter().map(|&axis| layout.name(axis)))))
    }

    /// `x` with `count` axes of extent 1 before `axis`.
    pub(super) fn insert_axes(&mut self, x: Id, axis: usize, count: usize) -> Result<Id> {
        let (extents, mut map) = (self[x].extents, Reindex::default());
        (0..axis).try_for_each(|axis| map.keep(&extents, axis))?;
        (0..count).try_for_each(|_| map.repeat(1))?;
        (axis..extents.rank()).try_for_each(|axis| map.keep(&extents, axis))?;
        self.reindex(x, &map)
    }

    pub fn unsqueeze(&mut self, x: Id, axis: i32) -> Result<Id> {
        let axis = Extents::new(&[1; MAX_RANK + 1][..=self[x].extents.rank()])?.axis(axis)?;
        self.insert_axes(x, axis, 1)
    }

    pub fn squeeze(&mut self, x: Id, axis: i32) -> Result<Id> {
        let (extents, axis) = (self[x].extents, self[x].extents.axis(axis)?);
        ensure!(
            extents[axis] == 1,
            Shape,
            "cannot squeeze axis {axis} of shape {extents}: its size is not 1"
        );
        let view =
            self.keep_axes(x, &(0..extents.rank()).filter(|&kept| kept != axis).collect::<AxisList>())?;
        Ok(self.named(view, Layout::NONE))
    }

    pub fn extents(&mut self, sizes: &[Arg<'a>]) -> Result<Extents> {
        Extents::new(&sizes.iter().map(|&size| self.size(size, "the extent")).collect::<Result<AxisList>>()?)
    }

    pub fn broadcast_to(&mut self, x: Id, extents: Extents) -> Result<Id> {
        self[x].extents.fill(&extents)?;
        Ok(self.relay(x, extents, &|strides| Some((0, *strides)))?.expect("strides can express a broadcast"))
    }

    /// One of `sizes` may be -1, which takes what is left.
    pub fn reshape(&mut self, x: Id, sizes: &[Arg<'a>]) -> Result<Id> {
        let wanted =
            sizes.iter().map(|&size| self.integer(size)).collect::<Result<SmallVec<[_; MAX_RANK]>>>()?;
        let (old, open) = (self[x].extents, wanted.iter().position(|&size| size == -1));
        let known = wanted
            .iter()
            .enumerate()
            .map(|(at, &size)| size_of(if Some(at) == open { 1 } else { size }, "the extent"));
        let mut new = Extents::new(&known.collect::<Result<AxisList>>()?)?;
        let mismatch =
            || error!(Shape, "cannot reshape the {} elements of shape {old} to {wanted:?}", old.count());
        if let Some(axis) = open {
            new = new.resized(axis, old.count().checked_div(new.count()).ok_or_else(mismatch)?)?;
        }
        if new.count() == old.count() { self.reshape_to(x, new) } else { Err(mismatch()) }
    }

    /// `new` has as many elements as `x`.
    pub(super) fn reshape_to(&mut self, x: Id, new: Extents) -> Result<Id> {
        let old = self[x].extents;
        if let Some(view) = self.relay(x, new, &|strides| Some((0, reshaped(&old, strides, &new)?)))? {
            return Ok(view);
        }
        let dense = self.dense(x)?;
        Ok(self.load(&Memory::dense(dense.ptr, dense.dtype, new)))
    }

    pub fn windows(&mut self, x: Id, axis: i32, size: usize, step: usize) -> Result<Id> {
        let (extents, axis, mut map) = (self[x].extents, self[x].extents.axis(axis)?, Reindex::default());
        ensure!(size > 0 && step > 0, Shape, "windows need a size and a step above 0, not {size} and {step}");
        let count = extents[axis].checked_sub(size).map_or(0, |room| room / step + 1);
        for old in 0..extents.rank() {
            let run = if old == axis {
                Run { start: 0, len: count, step: step as isize }
            } else {
                Run::whole(extents[old])
            };
            map.walk(extents.slot_of(old), run)?;
        }
        map.walk(extents.slot_of(axis), Run::whole(size))?;
        self.reindex(x, &map)
    }
}
