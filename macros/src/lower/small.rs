//! Marks the nodes that are likely to be smaller than the values beside them.
//!
//! In `x / sqrt(sum(x * x, axis = -1, keepdims = true) + eps)`, the divisor reads `x` only through a
//! reduction. As a region of its own it is computed once for each row, and not for each element.

use super::graph::{Graph, Op, Stage};
use super::storage::Unit;

/// The operands under a node, as a bit for each spelling, modulo 64: those inside a reduction, and those outside any.
#[derive(Clone, Copy, Default)]
struct Operands {
    reduced: u64,
    direct: u64,
}

pub fn mark(graph: &mut Graph, units: &[Unit]) {
    let (mut under, mut spellings) = (vec![Operands::default(); graph.nodes.len()], Vec::new());
    for (id, spelling) in units.iter().flat_map(|unit| &unit.reads) {
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
        under[*id].direct = 1 << (spellings.iter().take_while(|&&other| other != spelling).count() % 64);
    }
    for (id, node) in graph.nodes.iter_mut().enumerate() {
        let mut all = under[id];
        for input in node.op.inputs() {
            all = Operands {
                reduced: all.reduced | under[input].reduced,
                direct: all.direct | under[input].direct,
            };
        }
        if matches!(node.op, Op::Stage(Stage::Reduce(_))) {
            all = Operands { reduced: all.reduced | all.direct, direct: 0 };
        }
        (under[id], node.is_small) = (all, all.reduced != 0 && all.reduced & all.direct == 0);
    }
}
