//! Decides the order of passes, and what is stored between them.
//!
//! A set of nodes is *ready* when one pass can compute it: the stages that it reads have run, and it holds
//! no split.

use smallvec::SmallVec;

use super::slabs::{SLAB, Slabs};
use super::store::{self, Sink};
use super::stream::{self, Scatter};
use super::{lanes, product, reduce};
use crate::error::Result;
use crate::plan::graph::{Graph, Id, Ids, Op, Stage};
use crate::strided::{Extents, Memory};

impl Graph<'_> {
    /// Computes `root` into `sink`.
    ///
    /// # Safety
    /// `root` has the sink's type and broadcasts to its extents. Outside stages, whatever reads the sink is in
    /// step with it, or has its `shift`. The sink `updates` exactly if the root's kernel reads its output.
    pub unsafe fn write(&mut self, root: Id, sink: &Sink) -> Result<()> {
        if sink.memory.extents.count() == 0 {
            return Ok(());
        }
        self.has_run = true;
        let mut nodes = self.elementwise(&[root]);
        // SAFETY: the caller's promise. Every stage runs before the pass that writes the sink, except in
        // slabs, which `Slabs::plan` allows only if no slab reads what another writes.
        unsafe {
            if nodes.iter().any(|&id| self.pending(id).is_some()) {
                if let Some(slabs) = Slabs::plan(self, root, sink) {
                    return self.write_slabs(root, sink, &slabs);
                }
                if let Some(stage) = self.whole_stage(root, sink) {
                    return self.run_stage(
                        stage,
                        &Memory::dense(sink.memory.ptr, sink.memory.dtype, self[stage].extents),
                    );
                }
                self.run_stages(&[root])?;
                nodes = self.elementwise(&[root]);
            }
            if let Some(&split) = nodes.iter().rfind(|&&id| matches!(self[id].op, Op::Split)) {
                return self.write_sides(root, sink, split);
            }
            if self.hoist(&nodes[..nodes.len() - sink.updates as usize], &sink.memory.extents)? {
                nodes = self.elementwise(&[root]);
            }
            store::store(self, &nodes, sink)
        }
    }

    /// # Safety
    /// As for [`Graph::write`], and `slabs` was planned for these arguments.
    unsafe fn write_slabs(&mut self, root: Id, sink: &Sink, slabs: &Slabs) -> Result<()> {
        slabs.whole.iter().rev().try_for_each(|&stage| self.force(stage))?;
        let (parent, cost) = (&*self, slabs.row_len.saturating_mul(slabs.rows * 32));
        parent.threads.split(slabs.size.div_ceil(slabs.rows), cost, &|range| {
            let mut graph = Graph::new(parent.threads, &mut []);
            range.into_iter().try_for_each(|slab| {
                let rows = slab * slabs.rows..slabs.size.min((slab + 1) * slabs.rows);
                graph.restart_from(parent);
                slabs.narrow(&mut graph, rows.clone());
                // SAFETY: the graph and the sink are narrowed alike, and each slab has its own rows.
                unsafe {
                    graph.write(root, &Sink { memory: sink.memory.narrowed(slabs.slot, rows), ..*sink })
                }
            })
        })
    }

    /// Writes the two sides of a split apart, so that neither pays for a choice.
    ///
    /// # Safety
    /// As for [`Graph::write`].
    unsafe fn write_sides(&mut self, root: Id, sink: &Sink, split: Id) -> Result<()> {
        let Op::Leaf(position) = self[self.inputs(split)[0]].op else { panic!("a position is a leaf") };
        let slot = position.strides.iter().rposition(|&stride| stride != 0).unwrap_or(0);
        let (first, step, size) =
            (position.offset, position.strides[slot], sink.memory.extents.slots()[slot]);
        // The first index at which the sign of the position differs from its sign at 0.
        let turn = match (first < 0, step.signum()) {
            (true, 1) => first.unsigned_abs().div_ceil(step as usize),
            (false, -1) => first as usize / step.unsigned_abs() + 1,
            _ => size,
        };
        for range in [0..turn.min(size), turn.min(size)..size].into_iter().filter(|range| !range.is_empty()) {
            let part = self.narrow(root, &sink.memory.extents, slot, range.clone());
            // SAFETY: the value and the sink are narrowed alike.
            unsafe { self.write(part, &Sink { memory: sink.memory.narrowed(slot, range), ..*sink })? };
        }
        Ok(())
    }

    /// The stage whose result, element for element, is what the sink is to hold.
    fn whole_stage(&self, root: Id, sink: &Sink) -> Option<Id> {
        let (stage, Op::Leaf(leaf)) = (self.pending(root)?, self[root].op) else { return None };
        let Memory { extents, strides, .. } = sink.memory;
        let same =
            leaf.offset == 0 && leaf.strides == strides && self[stage].extents.count() == extents.count();
        (same && sink.memory.is_dense() && !sink.shared).then_some(stage)
    }

    /// Runs every stage that `roots` read.
    pub fn run_stages(&mut self, roots: &[Id]) -> Result<()> {
        while let Some(shared) = self.heavy_in_several_passes(roots) {
            self.materialize(shared)?;
        }
        for id in self.elementwise(roots) {
            if let Some(stage) = self.pending(id) {
                self.force(stage)?;
            }
        }
        Ok(())
    }

    /// A costly value that more than one pass would compute, and that is small enough to keep in cache.
    fn heavy_in_several_passes(&self, roots: &[Id]) -> Option<Id> {
        const SEVERAL: Option<Id> = Some(Id::MAX);
        let mut passes: SmallVec<[Option<Id>; 32]> = SmallVec::from_elem(None, self.len());
        roots.iter().for_each(|&root| passes[root] = Some(self.len()));
        for id in self.upstream(roots).into_iter().rev() {
            let node = &self[id];
            let pass = match node.op {
                Op::Stage(_) => Some(id),
                // What a split chooses from cannot be computed on its own.
                Op::Split => None,
                _ if passes[id] == SEVERAL && node.heavy && node.extents.count() <= 2 * SLAB => {
                    return Some(id);
                }
                _ => passes[id],
            };
            for &input in self.inputs(id).iter().filter(|_| pass.is_some()) {
                passes[input] =
                    if passes[input].is_none_or(|theirs| Some(theirs) == pass) { pass } else { SEVERAL };
            }
        }
        None
    }

    /// Runs a stage into a temporary, and points its leaves there.
    fn force(&mut self, stage: Id) -> Result<()> {
        let leaves: Ids = (stage..self.len()).filter(|&id| self.pending(id) == Some(stage)).collect();
        if leaves.is_empty() {
            return Ok(());
        }
        let (whole, result) = (self.whole_of(stage), self.temporary(self[stage].dtype, self[stage].extents)?);
        // SAFETY: the temporary is new, and has the type and extents of the stage.
        unsafe { self.write(whole, &Sink::fresh(result))? };
        for id in leaves.into_iter().chain([whole]) {
            if let Op::Leaf(leaf) = self[id].op {
                self.settle(id, result.ptr, leaf.offset, leaf.strides);
            }
        }
        Ok(())
    }

    /// # Safety
    /// `out` is dense and not empty, has the stage's type and extents, and is not read by the graph.
    unsafe fn run_stage(&mut self, id: Id, out: &Memory) -> Result<()> {
        let (Op::Stage(stage), input) = (self[id].op, self.inputs(id)[0]) else { panic!("not a stage") };
        // SAFETY: the caller's promise, and the types and extents with which each stage is built.
        unsafe {
            match stage {
                Stage::Reduce(fold) => {
                    let extents = self[input].extents;
                    let nodes = self.ready(&[input], &extents)?;
                    reduce::reduce(self, &nodes, &extents, fold, out)
                }
                Stage::Extreme(fold) => {
                    let from = self.dense(input)?;
                    lanes::extremes(self.threads, fold, &from, out)
                }
                Stage::Product => {
                    let (a, b) = (self.materialize(input)?, self.materialize(self.inputs(id)[1])?);
                    product::multiply(self.threads, &a, &b, out)
                }
                Stage::Cumsum { slot } => {
                    self.write(input, &Sink::fresh(*out))?;
                    lanes::cumsum(self.threads, out, slot)
                }
                Stage::Sort { slot, descending, positions } => {
                    let from = self.materialize(input)?;
                    lanes::sort(self.threads, &from, out, slot, descending, positions)
                }
            }
        }
    }

    /// Makes `roots` ready for a pass over `extents`, and lists its nodes.
    fn ready(&mut self, roots: &[Id], extents: &Extents) -> Result<Ids> {
        self.has_run = true;
        let mut nodes = self.elementwise(roots);
        if nodes.iter().any(|&id| self.pending(id).is_some()) {
            self.run_stages(roots)?;
            nodes = self.elementwise(roots);
        }
        while let Some(&split) = nodes.iter().rfind(|&&id| matches!(self[id].op, Op::Split)) {
            self.materialize(split)?;
            nodes = self.elementwise(roots);
        }
        Ok(if self.hoist(&nodes, extents)? { self.elementwise(roots) } else { nodes })
    }

    /// Computes, at their own size, the math stages among `nodes` that a pass over `extents` would repeat.
    fn hoist(&mut self, nodes: &[Id], extents: &Extents) -> Result<bool> {
        let mut changed = false;
        for &id in nodes {
            let is_math = matches!(self[id].op, Op::Routine(routine) if routine.is_heavy());
            if is_math && self[id].own_extents().count() <= extents.count() / 2 {
                self.materialize(id)?;
                changed = true;
            }
        }
        Ok(changed)
    }

    /// Stores a node's value unless it is in memory already, and says where it is. What only repeats is
    /// stored once.
    pub fn materialize(&mut self, id: Id) -> Result<Memory> {
        if let Some(stage) = self.pending(id) {
            self.force(stage)?;
        }
        self.memory(id).map_or_else(|| self.snapshot(id), Ok)
    }

    /// Like [`Graph::materialize`], but copies what is in memory too.
    pub fn snapshot(&mut self, id: Id) -> Result<Memory> {
        let own = self.temporary(self[id].dtype, self[id].own_extents())?;
        // SAFETY: the temporary is new, and the node does not vary in the slots that it lacks.
        unsafe { self.write(id, &Sink::fresh(own))? };
        self.settle(id, own.ptr, 0, own.strides);
        Ok(Memory { extents: self[id].extents, layout: self[id].layout, ..own })
    }

    /// A node's elements, contiguous and in row-major order. They are copied only if need be.
    pub fn dense(&mut self, id: Id) -> Result<Memory> {
        if let Some(memory) = self.memory(id).filter(Memory::is_dense) {
            return Ok(memory);
        }
        let copy = self.temporary(self[id].dtype, self[id].extents)?;
        // SAFETY: the temporary is new, and has the node's type and extents.
        unsafe { self.write(id, &Sink::fresh(copy))? };
        Ok(Memory { layout: self[id].layout, ..copy })
    }

    /// Calls `inspect` with a node's elements, as pointers to runs and their lengths. The error is that of
    /// the first run, in row-major order, that fails.
    pub fn inspect(
        &mut self,
        id: Id,
        inspect: &(dyn Fn(*const u8, usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let extents = &self[id].own_extents();
        if extents.count() == 0 {
            return Ok(());
        }
        let nodes = self.ready(&[id], extents)?;
        // SAFETY: the nodes are ready, and the extents are the node's.
        unsafe { stream::inspect(self, &nodes, extents, inspect) }
    }

    /// # Safety
    /// The index and the values broadcast to the table, and outside stages read nothing of it. The statement
    /// may write the table, and `combine` is for its type, which the values have.
    pub unsafe fn scatter(&mut self, scatter: &Scatter) -> Result<()> {
        if scatter.table.extents.count() == 0 {
            return Ok(());
        }
        let nodes = self.ready(&[scatter.index, scatter.values], &scatter.table.extents)?;
        // SAFETY: the caller's promise.
        unsafe { stream::scatter(self, &nodes, scatter) }
    }
}
