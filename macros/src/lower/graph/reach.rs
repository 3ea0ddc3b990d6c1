//! Which nodes a statement depends on.

use super::{Graph, Id, Op, Outcome, Step, Storage};

impl Graph {
    /// These nodes and those that they are computed from, in the order in which they are written. Nothing is looked for
    /// under a node that `ends` the search.
    pub fn under(&self, nodes: &[Id], ends: impl Fn(Id) -> bool) -> Vec<Id> {
        let (mut is_found, mut pending) = (vec![false; self.nodes.len()], nodes.to_vec());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_found[id], true) && !ends(id) {
                pending.extend(self[id].op.inputs());
            }
        }
        (0..self.nodes.len()).filter(|&id| is_found[id]).collect()
    }

    /// Whether a node is computed from the target of the assignment that uses it.
    pub fn reads_target(&self, id: Id) -> bool {
        let under = self.under(&[id], |id| self[id].op.is_stored());
        under.into_iter().any(|id| matches!(self[id].op, Op::Operand { target: Some(_), .. }))
    }

    /// The nodes that each step names, and then those of the results.
    fn heads(&self) -> impl Iterator<Item = Vec<Id>> {
        let results = self.results.iter().flat_map(|outcome| match outcome {
            Outcome::Value(id) | Outcome::Moved(id) => vec![*id],
            Outcome::View { path, .. } => path.inputs(),
        });
        let steps = self.steps.iter().map(|step| match step {
            Step::Let(id) | Step::Local(id) => self[*id].op.inputs(),
            Step::Assign(assignment) => [vec![assignment.value], assignment.target.inputs()].concat(),
        });
        steps.chain([results.collect()])
    }

    /// For each node, whether it has to be computed.
    pub fn live(&self) -> Vec<bool> {
        let is_lazy = |at: usize| matches!(self.steps.get(at), Some(Step::Let(_)));
        let heads = self.heads().enumerate().filter(|&(at, _)| !is_lazy(at)).flat_map(|(_, heads)| heads);
        let run = (0..self.nodes.len())
            .filter(|&id| matches!(self[id].op, Op::Extern(_) | Op::Let(_, Storage::Kept)));
        let mut is_live = vec![false; self.nodes.len()];
        self.under(&heads.chain(run).collect::<Vec<_>>(), |_| false)
            .into_iter()
            .for_each(|id| is_live[id] = true);
        is_live
    }

    /// For each step, the stored `let`s that nothing reads after it.
    pub fn last_uses(&self) -> Vec<Vec<Id>> {
        let mut last = vec![None; self.nodes.len()];
        for (at, mut heads) in self.heads().enumerate() {
            while !heads.is_empty() {
                let under = self.under(&std::mem::take(&mut heads), |id| self.is_kept(id));
                for id in under {
                    match self[id].op {
                        Op::Output(stage, _) => heads.push(stage),
                        _ if self.is_kept(id) => last[id] = Some(at),
                        _ => {}
                    }
                }
            }
        }
        (0..self.steps.len()).map(|at| (0..last.len()).filter(|&id| last[id] == Some(at)).collect()).collect()
    }
}
