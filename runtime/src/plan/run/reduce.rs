//! The pass that reduces an elementwise value, without storing it.
//!
//! The result is cut into tiles. For each, the blocks along the reduced loops are folded a few at a time,
//! and those partial results are joined as a binary tree. The tree depends only on extents and strides, so
//! the error of a sum grows with log n, and its bits are the same on any number of threads.

use std::ops::Range;

use crate::element::DType;
use crate::error::Result;
use crate::kernel::{PARTIALS, Sums};
use crate::ops::fold::{self, Fold};
use crate::ops::pack::{self, Grid};
use crate::plan::graph::{Graph, Id};
use crate::plan::pass::{Block, Nest, Program, Runner, Step, Walk, Work};
use crate::plan::threads::{self, Threads};
use crate::strided::{Extents, MAX_RANK, Memory};

/// The most columns, and rows, that one call of a fold takes: its additions are partly sequential.
const LINE: usize = 2048;
const ROWS: usize = 32;
/// A fold cuts a longer line itself, which is cheaper where no step needs the small blocks.
const DIRECT_LINE: usize = 8 * LINE;
/// The most blocks that are folded one after another.
const LEAF_BLOCKS: usize = 16;
/// A reduced axis shorter than this is not worth the horizontal step at the end of each row.
const SHORT_REDUCED: usize = 16;

/// Folds the last of `nodes` along the slots in which `out` has extent 1.
///
/// # Safety
/// `nodes` are ready, and broadcast to `extents`, which are not empty. `out` has their type, one that `fold`
/// takes, and may be written.
pub unsafe fn reduce(
    graph: &Graph<'_>,
    nodes: &[Id],
    extents: &Extents,
    fold: Fold,
    out: &Memory,
) -> Result<()> {
    let mut program = Program::new();
    program.read(graph, nodes);
    let walk = program.add_walk(out);
    program.nest.arrange(extents, |walks, slot| nearest_stride(&walks[..walk], slot));
    choose_block(&mut program.nest, walk);
    program.compile(graph, None);
    let step = program.contiguous(nodes[nodes.len() - 1]);
    let strides = program.nest.walks[walk].strides;
    let reduced = strides.map(|stride| stride == 0);
    let is_summed = fold == Fold::Sum
        && program.sum_in_place(step, if reduced[program.nest.col] { Sums::OfRows } else { Sums::OfColumns });
    let is_direct = matches!(program.steps[..], [Step { work: Work::Load { .. }, .. }]);
    program.cut(if is_direct && reduced[program.nest.col] { DIRECT_LINE } else { LINE });

    let nest = &mut program.nest;
    let (folds_rows, folds_cols) = (reduced[nest.row], reduced[nest.col]);
    if folds_rows && !nest.is_flat() {
        nest.tiles[nest.row] = nest.tiles[nest.row].min(ROWS);
    }
    // The additions that one block makes in sequence: one for each row, and for each part of a long line.
    let parts = if folds_cols { nest.tiles[nest.col].div_ceil(LINE) } else { 1 };
    let chain = parts * if folds_rows { nest.tiles[nest.row].min(ROWS) } else { 1 };
    let width =
        if folds_cols { if folds_rows { 1 } else { nest.tiles[nest.row] } } else { nest.tiles[nest.col] };
    program.place();

    let blocks = program.nest.count(|at| reduced[at]);
    let tree = Tree {
        program: &program,
        step,
        is_summed,
        fold,
        dtype: out.dtype,
        reduced,
        leaf: (ROWS / chain).clamp(1, LEAF_BLOCKS),
        partial_bytes: (width * out.dtype.size()).next_multiple_of(64),
        levels: 2 + blocks.ilog2() as usize,
        threads: graph.threads,
    };
    let (nest, tile_cost) = (&program.nest, blocks.saturating_mul(tree.block_cost()));
    graph.threads.split(nest.count(|at| !reduced[at]), tile_cost, &|tiles| {
        tree.with_runner(|runner, partial| {
            nest.visit(
                |at| !reduced[at],
                Default::default(),
                tiles,
                |tile| {
                    let Grid { ptr, row, col } = nest.grid(walk, tile);
                    let to = Grid { ptr, row: 0, col: if folds_cols { row } else { col } };
                    // SAFETY: the caller's promise. Each tile has its own part of `out`.
                    unsafe {
                        tree.fold(runner, tile, 0..blocks, partial)?;
                        pack::copy(
                            runner.tier,
                            out.dtype.size(),
                            1,
                            tree.width(tile),
                            Grid { ptr: partial, row: 0, col: 1 },
                            to,
                        );
                    }
                    Ok(())
                },
            )
        })
    })
}

/// Ranks a slot by the operand that is closest to contiguous along it.
fn nearest_stride(walks: &[Walk], slot: usize) -> usize {
    let moving = walks.iter().filter(|walk| !walk.ptr.is_null() && walk.strides[slot] != 0);
    moving.map(|walk| walk.strides[slot].unsigned_abs()).min().unwrap_or(usize::MAX)
}

/// Chooses rows and columns so that at least one of the two is reduced.
fn choose_block(nest: &mut Nest, out: usize) {
    let (strides, sizes) = (nest.walks[out].strides, nest.sizes);
    let kept = (0..MAX_RANK).rev().find(|&at| strides[at] != 0);
    match kept {
        Some(kept) if kept == nest.col => nest.choose_rows(|at| strides[at] == 0),
        Some(kept) if sizes[nest.col] < SHORT_REDUCED && sizes[kept] > sizes[nest.col] => {
            (nest.row, nest.col, nest.transposes) = (nest.col, kept, true);
        }
        _ => {
            nest.choose_rows(|_| true);
            // Few points against many make small blocks. The many become the rows, inside which the few take turns.
            let longer = (0..nest.row).rev().find(|&at| strides[at] != 0 && sizes[at] >= 4 * sizes[nest.row]);
            let is_small = nest.walks[out].strides == strides
                && strides[nest.row] != 0
                && sizes[nest.row] * sizes[nest.col] <= LINE
                && !nest.transposes
                && !nest.is_flat();
            nest.row = longer.filter(|_| is_small).unwrap_or(nest.row);
        }
    }
}

struct Tree<'t, 'p> {
    program: &'t Program<'p>,
    step: usize,
    /// Whether the step gives sums of the block, rather than the block.
    is_summed: bool,
    fold: Fold,
    dtype: DType,
    reduced: [bool; MAX_RANK],
    leaf: usize,
    partial_bytes: usize,
    levels: usize,
    threads: Threads,
}

/// The address of a partial result that one task owns.
struct Partial(*mut u8);
// SAFETY: only the task that is given it uses it, until that task is joined.
unsafe impl Send for Partial {}

impl Tree<'_, '_> {
    fn block_cost(&self) -> usize {
        self.program.nest.block_len() * (self.program.cost + self.dtype.size())
    }

    /// The number of results in a tile.
    fn width(&self, tile: &Block) -> usize {
        let nest = &self.program.nest;
        if !self.reduced[nest.col] {
            tile.cols
        } else if self.reduced[nest.row] {
            1
        } else {
            tile.rows
        }
    }

    /// Calls `work` with a runner, and room for a partial result on each level of the tree.
    fn with_runner(&self, work: impl FnOnce(&mut Runner<'_, '_>, *mut u8) -> Result<()>) -> Result<()> {
        Runner::with(self.program, self.levels * self.partial_bytes, work)
    }

    /// Folds `blocks` of a tile into `partial`, using the levels after it as scratch.
    ///
    /// # Safety
    /// As for [`reduce`], and `partial` is followed by enough levels for that many blocks.
    unsafe fn fold(
        &self,
        runner: &mut Runner<'_, '_>,
        tile: &Block,
        blocks: Range<usize>,
        partial: *mut u8,
    ) -> Result<()> {
        // SAFETY: the caller's promise. Each half has at most half the blocks, rounded up, so one level less.
        unsafe {
            if blocks.len() <= self.leaf {
                let mut started = false;
                return self.program.nest.visit(
                    |at| self.reduced[at],
                    tile.origin,
                    blocks,
                    |block| {
                        runner.run(block)?;
                        self.fold_block(runner, block, partial, std::mem::replace(&mut started, true));
                        Ok(())
                    },
                );
            }
            let middle = blocks.start + blocks.len() / 2;
            let (first, second, next) =
                (blocks.start..middle, middle..blocks.end, partial.add(self.partial_bytes));
            if self.threads.for_cost(blocks.len().saturating_mul(self.block_cost())) > 1 {
                let (ours, theirs) = (Partial(partial), Partial(next));
                threads::join(
                    move || self.fold_apart(tile, first, ours),
                    move || self.fold_apart(tile, second, theirs),
                )?;
            } else {
                self.fold(runner, tile, first, partial)?;
                self.fold(runner, tile, second, next)?;
            }
            fold::each_column(
                runner.tier,
                self.fold,
                self.dtype,
                1,
                self.width(tile),
                next,
                0,
                partial,
                true,
            );
        }
        Ok(())
    }

    /// [`Tree::fold`] with a runner of its own.
    ///
    /// # Safety
    /// As for [`reduce`], and `result` has room for one partial result.
    #[inline(never)]
    unsafe fn fold_apart(&self, tile: &Block, blocks: Range<usize>, result: Partial) -> Result<()> {
        self.with_runner(|runner, partial| {
            // SAFETY: the caller's promise, and `with_runner` gives every level.
            unsafe {
                self.fold(runner, tile, blocks, partial)?;
                result.0.copy_from_nonoverlapping(partial, self.width(tile) * self.dtype.size());
            }
            Ok(())
        })
    }

    /// # Safety
    /// `runner` has just run `block`. `partial` has room for the tile, and holds a result if `started`.
    unsafe fn fold_block(&self, runner: &Runner<'_, '_>, block: &Block, partial: *mut u8, started: bool) {
        let (nest, Grid { ptr, row, .. }) = (&self.program.nest, runner.value(self.step));
        let (tier, fold, dtype, Block { rows, cols, .. }) = (runner.tier, self.fold, self.dtype, *block);
        let (rows, cols, row, is_dense) = match (self.is_summed, self.reduced[nest.col]) {
            (false, _) => (rows, cols, row, nest.is_flat()),
            (true, true) => (rows, PARTIALS, PARTIALS as isize, true),
            (true, false) => (1, cols, 0, true),
        };
        // SAFETY: the step's rows are contiguous, and follow each other if `is_dense`.
        unsafe {
            if !self.reduced[nest.col] {
                fold::each_column(tier, fold, dtype, rows, cols, ptr, row, partial, started);
            } else if !self.reduced[nest.row] {
                fold::each_row(tier, fold, dtype, rows, cols, ptr, row, partial, started);
            } else if is_dense {
                fold::each_row(tier, fold, dtype, 1, rows * cols, ptr, 0, partial, started);
            } else {
                for at in 0..rows as isize {
                    let line = ptr.offset(at * row * dtype.size() as isize);
                    fold::each_row(tier, fold, dtype, 1, cols, line, 0, partial, started || at > 0);
                }
            }
        }
    }
}
