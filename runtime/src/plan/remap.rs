//! Re-indexes a computed value without computing it, by re-indexing every leaf that it reads.

use std::ops::Range;

use super::graph::{Graph, Id, Ids, Leaf, Op};
use crate::strided::{Extents, Reindex, Strides};

/// From a leaf's strides to the offset of its new origin and its new strides, if strides can express that.
pub type Relay<'f> = &'f dyn Fn(&Strides) -> Option<(isize, Strides)>;

impl Graph<'_> {
    /// A copy of `root` with the new `extents` and no layout. `None` if a leaf cannot follow, or if a split
    /// would no longer be across one axis.
    pub fn remap(&mut self, root: Id, extents: Extents, relay: Relay<'_>) -> Option<Id> {
        if matches!(self[root].op, Op::Leaf(_)) {
            return self.remap_node(root, extents, relay, &Ids::from_slice(self.inputs(root)));
        }
        let old = self.elementwise(&[root]);
        let mut new = Ids::new();
        for &id in &old {
            let renamed = |input: &Id| old.binary_search(input).map_or(*input, |at| new[at]);
            let inputs = self.inputs(id).iter().map(renamed).collect::<Ids>();
            new.push(self.remap_node(id, extents, relay, &inputs)?);
        }
        new.last().copied()
    }

    fn remap_node(&mut self, id: Id, extents: Extents, relay: Relay<'_>, inputs: &[Id]) -> Option<Id> {
        let op = match self[id].op {
            Op::Leaf(leaf) => {
                let (shift, strides) = relay(&leaf.strides)?;
                Op::Leaf(Leaf { offset: leaf.offset.wrapping_add(shift), strides, ..leaf })
            }
            Op::Split => match self.one_sided(inputs[0], &extents) {
                Some(side) => return Some(inputs[side]),
                None if self[inputs[0]].varies.count() > 1 => return None,
                None => Op::Split,
            },
            op => op,
        };
        Some(self.push(op, self[id].dtype, extents, inputs))
    }

    /// Which input a split always chooses within `extents`, if it is always the same.
    fn one_sided(&self, position: Id, extents: &Extents) -> Option<usize> {
        let Op::Leaf(leaf) = self[position].op else { return None };
        let (low, high) = leaf.reach(extents);
        if high < 0 { Some(1) } else { (low >= 0).then_some(2) }
    }

    /// The part of `root`, broadcast to `extents`, that lies in `range` of one slot.
    pub fn narrow(&mut self, root: Id, extents: &Extents, slot: usize, range: Range<usize>) -> Id {
        let map = Reindex::narrowing(extents, slot, range.clone());
        self.remap(root, extents.narrowed(slot, range.len()), &|strides| Some(map.apply(strides)))
            .expect("strides can express a part")
    }
}
