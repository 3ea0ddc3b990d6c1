//! Cuts a graph with row-wise reductions into slabs of rows, so that all its passes find them in cache.
//!
//! Softmax reads each row for the maximum, for the sum and for the result. Slab by slab, only the first of
//! those reads goes to memory.

use std::ops::Range;

use smallvec::SmallVec;

use super::store::Sink;
use crate::plan::graph::{Base, Graph, Id, Ids, Leaf, Op, Stage};
use crate::strided::MAX_RANK;

/// The elements in a slab. With its temporaries it should fit the second-level cache.
pub const SLAB: usize = 32 << 10;

/// How the slabs use a node.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Unused,
    Whole,
    Cut(usize),
}

pub struct Slabs {
    /// The sink's slot that is cut, its extent, and the rows in each slab.
    pub slot: usize,
    pub size: usize,
    pub rows: usize,
    /// The stages that every slab needs whole.
    pub whole: Ids,
    /// The elements that the largest reduction reads for each row.
    pub row_len: usize,
    uses: SmallVec<[Use; 32]>,
}

impl Slabs {
    /// `None` if slabs would be wrong, or would not help.
    pub fn plan(graph: &Graph<'_>, root: Id, sink: &Sink) -> Option<Self> {
        let slot = (0..MAX_RANK).find(|&slot| sink.memory.extents.slots()[slot] > 1)?;
        let size = sink.memory.extents.slots()[slot];
        let mut uses = SmallVec::from_elem(Use::Unused, root + 1);
        uses[root] = Use::Cut(slot);
        let mut slabs = Self { slot, size, rows: 0, whole: Ids::new(), row_len: 0, uses };
        let mut stages = 0;
        for id in (0..=root).rev() {
            match (slabs.uses[id], graph[id].op) {
                (Use::Unused, _) => continue,
                (Use::Whole, Op::Stage(_)) => {
                    slabs.whole.push(id);
                    continue;
                }
                (_, Op::Stage(_)) => {
                    stages += 1;
                    slabs.row_len = slabs.row_len.max(graph[graph.inputs(id)[0]].extents.count() / size);
                }
                _ => {}
            }
            slabs.admit(graph, id, sink)?;
            for &input in graph.inputs(id) {
                let wanted = slabs.use_of(graph, id, input);
                if ![Use::Unused, wanted].contains(&slabs.uses[input]) {
                    return None;
                }
                slabs.uses[input] = wanted;
            }
        }
        slabs.rows = (SLAB / slabs.row_len.max(1)).max(1);
        let is_one_pass = stages == 1 && graph.pending(root).is_some();
        (stages > 0 && !is_one_pass && slabs.rows < size).then_some(slabs)
    }

    /// Refuses a read of rows that another slab writes, and one that would cut across memory order.
    fn admit(&self, graph: &Graph<'_>, id: Id, sink: &Sink) -> Option<()> {
        // A reduction's input has extents of its own, and longer rows may overlap the sink's other rows.
        let in_step = || {
            let mut sizes = graph[id].extents.slots().iter().zip(sink.memory.extents.slots());
            self.uses[id] == Use::Cut(self.slot)
                && sink.is_in_step_with(graph, id)
                && sizes.all(|(read, written)| read <= written)
        };
        let across = match (self.uses[id], graph.memory(id)) {
            (Use::Cut(slot), Some(read)) => {
                read.strides.iter().any(|stride| stride.unsigned_abs() > read.strides[slot].unsigned_abs())
            }
            _ => false,
        };
        (!across && (!sink.is_read_by(graph, id) || in_step())).then_some(())
    }

    fn use_of(&self, graph: &Graph<'_>, consumer: Id, input: Id) -> Use {
        let Use::Cut(slot) = self.uses[consumer] else { return Use::Whole };
        match graph[consumer].op {
            Op::Leaf(leaf) => self.rows_of_stage(graph, consumer, &leaf, slot).map_or(Use::Whole, Use::Cut),
            Op::Stage(_) => Use::Cut(slot),
            _ if graph[input].varies.has(slot) => Use::Cut(slot),
            _ => Use::Whole,
        }
    }

    /// The outermost slot of the reduction that `leaf` reads, if its row `i` reads only row `i` there.
    fn rows_of_stage(&self, graph: &Graph<'_>, id: Id, leaf: &Leaf, slot: usize) -> Option<usize> {
        let stage = &graph[graph.pending(id)?];
        let outer = (0..MAX_RANK).find(|&slot| stage.extents.slots()[slot] > 1)?;
        let row_len = stage.extents.row_major()[outer];
        let (low, high) = leaf.reach(&graph[id].extents.narrowed(slot, 1));
        let aligned = stage.extents.slots()[outer] == self.size && leaf.strides[slot] == row_len;
        let inside = low >= 0 && high < row_len as i128;
        (matches!(stage.op, Op::Stage(Stage::Reduce(_))) && aligned && inside).then_some(outer)
    }

    /// Narrows a copy of the graph to `rows`, once the whole stages have run.
    pub fn narrow(&self, graph: &mut Graph<'_>, rows: Range<usize>) {
        for (id, used) in self.uses.iter().enumerate() {
            let Use::Cut(slot) = *used else { continue };
            let node = &mut graph[id];
            node.extents = node.extents.narrowed(slot, rows.len());
            if let Op::Leaf(leaf) = &mut node.op {
                // A stage that is still pending is cut too, and starts at the slab's first row.
                if leaf.base != Base::Stage {
                    leaf.offset =
                        leaf.offset.wrapping_add(leaf.strides[slot].wrapping_mul(rows.start as isize));
                }
                leaf.strides[slot] *= (rows.len() > 1) as isize;
            }
        }
    }
}
