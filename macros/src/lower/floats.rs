//! Finds, for each node, what decides the width in which it is computed if it is a default float.
//!
//! Only rustc knows which nodes are default floats, and which of their users work in `f64`.

use super::graph::{Fold, Fused, Graph, Id, Lookup, Op, Reindexing, Stage, Step, Width};

pub fn decide(graph: &mut Graph) {
    if graph.float.is_some() {
        return;
    }
    let mut uses = vec![Vec::new(); graph.nodes.len()];
    for (at, step) in graph.steps.iter().enumerate() {
        if let Step::Assign(assignment) = step {
            uses[assignment.value].push(Width::Target(at));
        }
    }
    // A node comes after its inputs.
    for id in (0..graph.nodes.len()).rev() {
        let width = match std::mem::take(&mut uses[id]) {
            widths if widths.is_empty() || !gives_its_floats(&graph[id].op) => Width::Plain,
            widths if widths.len() == 1 => widths[0],
            widths => {
                graph.shared_widths.push((id, widths));
                Width::Uses(id)
            }
        };
        graph.nodes[id].width = width;
        for (input, width) in inputs(graph, id) {
            if width != Width::Plain && !uses[input].contains(&width) {
                uses[input].push(width);
            }
        }
    }
}

/// Whether the value is a default float wherever the operation works on those.
fn gives_its_floats(op: &Op) -> bool {
    match op {
        Op::Fused(Fused::Operator("IsNan" | "IsFinite" | "IsInf"), _) => false,
        Op::Fused(fused, _) => {
            matches!(fused, Fused::Operator(_) | Fused::Division(_) | Fused::Raise(_) | Fused::Where)
        }
        Op::Stage(Stage::Reduce(reduce)) => !matches!(reduce.fold, Fold::Position | Fold::Logical),
        Op::Stage(Stage::Sort { positions, .. }) => !positions,
        Op::Stage(Stage::Lookup(lookup, _)) => matches!(lookup, Lookup::Interp),
        Op::Stage(stage) => !matches!(
            stage,
            Stage::Nonzero(_)
                | Stage::Shape(_)
                | Stage::Positions(..)
                | Stage::Leading { .. }
                | Stage::Bincount(_)
                | Stage::Histogram(_)
        ),
        op => matches!(op, Op::List(_) | Op::Math { .. } | Op::Select(..) | Op::Let(..)),
    }
}

/// The inputs of a node that may be floats, with their widths.
fn inputs(graph: &Graph, id: Id) -> Vec<(Id, Width)> {
    let (own, under) = (graph[id].width, Width::Under(id));
    // Beside nothing but literals, a default float gives another.
    let promoted = |inputs: &[Id]| {
        let others = inputs.iter().filter(|&&input| !graph[input].op.is_untyped());
        let width = if others.count() > 1 { under } else { own };
        inputs.iter().map(|&input| (input, width)).collect()
    };
    match &graph[id].op {
        Op::Fused(Fused::Cast(_), inputs) => vec![(inputs[0], under)],
        Op::Fused(Fused::Saturate(_) | Fused::Map(_) | Fused::Shift(_), _) | Op::Extern(_) => Vec::new(),
        Op::Fused(Fused::Where, inputs) => promoted(&inputs[1..]),
        Op::Fused(_, inputs)
        | Op::List(inputs)
        | Op::Math { arguments: inputs, .. }
        | Op::Stage(
            Stage::Join { parts: inputs, .. }
            | Stage::Lookup(_, inputs)
            | Stage::Einsum(_, inputs)
            | Stage::Linalg(_, inputs),
        ) => promoted(inputs),
        Op::Stage(Stage::Matmul(pair)) => promoted(pair),
        Op::Stage(Stage::Linspace(_, [start, stop, _])) => vec![(*start, own), (*stop, own)],
        Op::Stage(Stage::Reindex(x, Reindexing::Pad { value: Some(value), .. })) => {
            vec![(*x, own), (*value, under)]
        }
        op => op.inputs().first().map(|&x| (x, own)).into_iter().collect(),
    }
}
