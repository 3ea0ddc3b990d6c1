//! The pass that writes an elementwise value to memory.

use std::cmp::Ordering;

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
    /// The graph reads this memory shifted to higher (`Greater`) or lower addresses, so blocks go in that direction.
    pub shift: Ordering,
}

impl Sink {
    /// Memory that nothing else refers to.
    pub fn fresh(memory: Memory) -> Self {
        Self { memory, updates: false, shared: false, is_vast: false, shift: Ordering::Equal }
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

    /// The one direction in which all that `nodes` read of this memory is shifted, if there is one.
    pub fn shift_of(&self, graph: &Graph<'_>, nodes: &[Id]) -> Option<Ordering> {
        let mut shift = Ordering::Equal;
        for &id in nodes {
            // The sides of a split are written one after the other.
            (!matches!(graph[id].op, Op::Split)).then_some(())?;
            if self.is_read_by(graph, id) {
                let own = graph
                    .memory(id)
                    .filter(|read| read.strides == self.memory.strides)?
                    .ptr
                    .cmp(&self.memory.ptr);
                (own != shift.reverse() || own.is_eq()).then_some(())?;
                shift = shift.then(own);
            }
        }
        Some(shift)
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
/// Whatever reads the sink is in step with it, or has its `shift`.
pub unsafe fn store(graph: &Graph<'_>, nodes: &[Id], sink: &Sink) -> Result<()> {
    if !sink.updates && nodes.len() == 1 && sink.is_in_step_with(graph, nodes[0]) {
        return Ok(());
    }
    let mut program = Program::new();
    program.read(graph, nodes);
    let walk = program.add_walk(&sink.memory);
    program.nest.follow(walk, &sink.memory.extents);
    program.nest.arrange(&sink.memory.extents, |walks, slot| walks[walk].strides[slot] as usize);
    if sink.shift.is_ne() {
        // SAFETY: the caller's promise.
        return unsafe { store_in_order(graph, &mut program, nodes[nodes.len() - 1], walk, sink) };
    }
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

/// Writes one block after another in the direction of the shift, each after it is wholly computed. What a
/// block reads is then never yet overwritten.
///
/// # Safety
/// As for [`store`]. The nest is arranged by the addresses of `walk`, which is the sink's.
unsafe fn store_in_order<'p>(
    graph: &'p Graph<'_>,
    program: &mut Program<'p>,
    root: Id,
    walk: usize,
    sink: &Sink,
) -> Result<()> {
    program.compile(graph, Some(Write { walk, direct: false, updates: sink.updates, streams: false }));
    program.write_through_scratch(root);
    program.cut(usize::MAX);
    program.place_in_order();
    let (nest, count) = (&program.nest, program.nest.count(|_| true));
    Runner::with(program, 0, |runner, _| {
        (0..count).map(|at| if sink.shift.is_lt() { count - 1 - at } else { at }).try_for_each(|at| {
            // SAFETY: the caller's promise, and the order of the blocks.
            nest.visit(|_| true, Default::default(), at..at + 1, |block| unsafe { runner.run(block) })
        })
    })
}
