//! The pass that writes an elementwise value to memory.

use crate::error::Result;
use crate::plan::graph::{Graph, Id, Op};
use crate::plan::pass::{Program, Runner, Write};
use crate::strided::Memory;

/// Memory that a value is written to. Its elements are distinct, and the statement may write them.
#[derive(Clone, Copy)]
pub struct Sink {
    pub memory: Memory,
    /// The root's kernel reads each element before it overwrites it.
    pub updates: bool,
    /// The graph may read this memory too.
    pub shared: bool,
    /// The statement overwrites more memory than the cache will keep.
    pub is_vast: bool,
}

impl Sink {
    /// Memory that nothing else refers to.
    pub fn fresh(memory: Memory) -> Self {
        Self { memory, updates: false, shared: false, is_vast: false }
    }

    /// Whether a node reads elements of this memory.
    pub fn is_read_by(&self, graph: &Graph<'_>, id: Id) -> bool {
        self.shared
            && match graph[id].op {
                Op::Gather { span: (start, end), .. } => {
                    start < self.memory.span().end && self.memory.span().start < end
                }
                _ => graph.memory(id).is_some_and(|read| read.may_overlap(&self.memory)),
            }
    }

    /// Whether a node reads, at each position, the very element that is written there.
    pub fn is_in_step_with(&self, graph: &Graph<'_>, id: Id) -> bool {
        graph
            .memory(id)
            .is_some_and(|read| (read.ptr, read.strides) == (self.memory.ptr, self.memory.strides))
    }
}

/// Writes the last of `nodes` to `sink`.
///
/// # Safety
/// `nodes` are ready, and the last has the sink's type and broadcasts to its extents, which are not empty.
/// Whatever reads the sink is in step with it.
pub unsafe fn store(graph: &Graph<'_>, nodes: &[Id], sink: &Sink) -> Result<()> {
    if !sink.updates && nodes.len() == 1 && sink.is_in_step_with(graph, nodes[0]) {
        return Ok(());
    }
    let mut program = Program::new();
    program.read(graph, nodes);
    let walk = program.add_walk(&sink.memory);
    program.nest.follow(walk, &sink.memory.extents);
    program.nest.arrange(&sink.memory.extents, |walks, slot| walks[walk].strides[slot] as usize);
    program.nest.choose_rows(|_| true);
    program.compile(graph, Some(Write { walk, direct: false, updates: sink.updates, streams: sink.is_vast }));
    program.cut(usize::MAX);
    program.place();

    let nest = &program.nest;
    graph.threads.split(nest.count(|_| true), nest.block_len() * program.cost, &|range| {
        Runner::with(&program, 0, |runner, _| {
            // SAFETY: the caller's promise. Each block is in one range, and has its own part of the sink.
            nest.visit(|_| true, Default::default(), range, |block| unsafe { runner.run(block) })
        })
    })
}
