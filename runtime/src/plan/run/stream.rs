//! The passes that take elements in row-major order: inspecting a value, and scattering one.

use crate::error::Result;
use crate::ops::indexed::{self, Pick};
use crate::plan::graph::{Graph, Id};
use crate::plan::pass::{Program, Runner};
use crate::simd::Tier;
use crate::strided::{Extents, Memory};

/// [`indexed::scatter`] for one element type and operator.
pub type ScatterBlock = unsafe fn(Tier, indexed::Block);

/// Values to be combined into the positions that an index picks.
#[derive(Clone, Copy)]
pub struct Scatter {
    /// Has the extents of the selection, and is in bounds together with any position of `pick`.
    pub table: Memory,
    pub index: Id,
    pub pick: Pick,
    pub values: Id,
    pub combine: ScatterBlock,
}

/// Calls `inspect` with each contiguous run of the last of `nodes`.
///
/// # Safety
/// `nodes` are ready, and broadcast to `extents`, which are not empty.
pub unsafe fn inspect(
    graph: &Graph<'_>,
    nodes: &[Id],
    extents: &Extents,
    inspect: &(dyn Fn(*const u8, usize) -> Result<()> + Sync),
) -> Result<()> {
    let mut program = Program::new();
    program.read(graph, nodes);
    program.nest.arrange(extents, |_, _| 0);
    program.compile(graph, None);
    let step = program.contiguous(nodes[nodes.len() - 1]);
    program.cut(2048);
    program.place_in_order();

    let (nest, size) = (&program.nest, program.steps[step].size as isize);
    graph.threads.split(nest.count(|_| true), nest.block_len() * program.cost, &|range| {
        Runner::with(&program, 0, |runner, _| {
            nest.visit(
                |_| true,
                Default::default(),
                range,
                |block| {
                    // SAFETY: the caller's promise.
                    unsafe { runner.run(block)? };
                    let grid = runner.value(step);
                    if nest.is_flat() {
                        return inspect(grid.ptr, block.rows * block.cols);
                    }
                    (0..block.rows as isize).try_for_each(|row| {
                        inspect(grid.ptr.wrapping_offset(row * grid.row * size), block.cols)
                    })
                },
            )
        })
    })
}

/// Runs on one thread, since repeated positions must be written in order.
///
/// # Safety
/// `nodes` are ready, hold the index and the values, and read nothing of the table, which the statement may
/// write and which is not empty. `combine` is for the type of the table and the values.
pub unsafe fn scatter(graph: &Graph<'_>, nodes: &[Id], scatter: &Scatter) -> Result<()> {
    let mut program = Program::new();
    program.read(graph, nodes);
    let walk = program.add_walk(&scatter.table);
    program.nest.arrange(&scatter.table.extents, |_, _| 0);
    program.compile(graph, None);
    let index = program.step_of(scatter.index);
    let moves_rows = !program.steps[index].frame.cols && !program.nest.is_flat();
    let values =
        if moves_rows { program.contiguous(scatter.values) } else { program.step_of(scatter.values) };
    program.cut(usize::MAX);
    program.place_in_order();

    let nest = &program.nest;
    Runner::with(&program, 0, |runner, _| {
        nest.visit(
            |_| true,
            Default::default(),
            0..nest.count(|_| true),
            |block| {
                // SAFETY: the caller's promise.
                unsafe {
                    runner.run(block)?;
                    let (index, values, table) =
                        (runner.value(index), runner.value(values), nest.grid(walk, block));
                    let (rows, cols, pick) = (block.rows, block.cols, scatter.pick);
                    (scatter.combine)(runner.tier, indexed::Block { rows, cols, pick, index, table, values });
                }
                Ok(())
            },
        )
    })
}
