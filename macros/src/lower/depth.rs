//! Bounds the size of a program, and the depth of the graph that a statement runs, since the runtime builds it by recursion.
//!
//! In a debug build, a level takes up to 16 KB of stack. An expression is refused if it is too deep by itself.
//! A chain of `let`s is not, because one is stored whenever it grows too deep.

use syn::{Error, Result};

use super::graph::{Graph, Id, Op};
use super::storage::Unit;
use crate::syntax::Expr;

/// The most operands and operations in one program. rustc's time grows faster than their number.
pub const MAX_NODES: usize = 1500;
/// The most stages on a path through one expression.
const MAX_STAGES: usize = 64;
/// Depth is counted in fused operations, of which about this many make a region, which is one level.
const LEVEL: usize = 16;
/// A deeper `let` is stored.
const MAX_LAZY_DEPTH: usize = 32 * LEVEL;

pub fn too_many_nodes(expr: &Expr) -> Error {
    expr.error(format!("a program has at most {MAX_NODES} operands and operations; split this one"))
}

pub fn limit(graph: &Graph, units: &mut [Unit]) -> Result<()> {
    let mut uses = vec![0; graph.nodes.len()];
    units.iter().flat_map(|unit| &unit.uses).for_each(|&id| uses[id] += 1);
    let (mut stages, mut depths) = (Vec::new(), Vec::new());
    for (id, node) in graph.nodes.iter().enumerate() {
        let inputs = node.op.inputs();
        let most = |counts: &[usize]| inputs.iter().map(|&input: &Id| counts[input]).max().unwrap_or(0);
        let (chained, mut depth) = match node.op {
            Op::Math { .. } | Op::Select(..) | Op::Stage(_) => (most(&stages) + 1, most(&depths) + LEVEL),
            Op::Let(..) if uses[id] > 1 => (0, most(&depths) + LEVEL),
            Op::Let(..) => (0, most(&depths)),
            _ => (most(&stages), most(&depths) + 1),
        };
        if chained > MAX_STAGES {
            let message = format!(
                "this chains more than {MAX_STAGES} functions and subscripts; name a part with `let`"
            );
            return Err(Error::new(node.span, message));
        }
        if depth > MAX_LAZY_DEPTH
            && let Some(unit) = units.iter_mut().find(|unit| unit.binding == Some(id))
        {
            (unit.is_deep, depth) = (true, 0);
        }
        stages.push(chained);
        depths.push(depth);
    }
    Ok(())
}
