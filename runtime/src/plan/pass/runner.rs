//! Runs a program's steps on one block after another.

use smallvec::SmallVec;

use super::nest::Block;
use super::program::{Frame, Program, Step, Work};
use super::scratch::Scratch;
use crate::error::{Result, error};
use crate::kernel::{Input, Kernel, Output, run_line};
use crate::ops::pack::{self, Grid};
use crate::ops::{indexed, stream};
use crate::simd::Tier;

/// Where a step's value is for the current block.
#[derive(Clone, Copy)]
struct Value {
    grid: Grid,
    /// What a packing step last copied. An operand that repeats, such as a channel mean, is packed once.
    packed: (*mut u8, usize, usize),
}

/// One thread's state in a pass.
pub struct Runner<'r, 'p> {
    program: &'r Program<'p>,
    scratch: *mut u8,
    values: SmallVec<[Value; 16]>,
    inputs: SmallVec<[Input; 18]>,
    pub tier: Tier,
}

impl Runner<'_, '_> {
    /// Calls `work` with a runner, and with `extra` bytes of aligned scratch memory for its own use.
    #[inline]
    pub fn with(
        program: &Program<'_>,
        extra: usize,
        work: impl FnOnce(&mut Runner<'_, '_>, *mut u8) -> Result<()>,
    ) -> Result<()> {
        let _fence = program.write.filter(|write| write.streams).map(|_| stream::Fence);
        Scratch::with(program.bytes + extra, |scratch| {
            let nowhere = Value { grid: Grid { ptr: scratch, row: 0, col: 0 }, packed: (scratch, 0, 0) };

            let mut runner = Runner {
                program,
                scratch,
                values: SmallVec::new(),
                inputs: SmallVec::new(),
                tier: Tier::current(),
            };
            runner.values.resize(program.steps.len(), nowhere);
            work(&mut runner, scratch.wrapping_add(program.bytes))
        })
    }

    /// The value of a step in the block that was last run.
    #[inline]
    pub fn value(&self, step: usize) -> Grid {
        self.values[step].grid
    }

    /// Runs every step, and writes the last if the program has a destination.
    ///
    /// # Safety
    /// `block` is one of the nest's blocks, and the graph's invariants hold for the nest's extents. No other
    /// thread uses this block's part of the destination.
    pub unsafe fn run(&mut self, block: &Block) -> Result<()> {
        let Program { nest, steps, write, .. } = self.program;
        let destination = write.map(|write| (write, nest.grid(write.walk, block)));
        for (at, step) in steps.iter().enumerate() {
            let (rows, cols) =
                (if step.frame.rows { block.rows } else { 1 }, if step.frame.cols { block.cols } else { 1 });
            let ptr = self.scratch.wrapping_add(step.place);
            let own =
                Grid { ptr, row: (step.frame.rows as usize * cols) as isize, col: step.frame.cols as isize };
            let last = destination.filter(|_| at + 1 == steps.len());
            let out = last.filter(|(write, _)| write.direct).map_or(own, |(_, grid)| grid);
            self.values[at].grid = out;
            // SAFETY: leaves are in bounds (graph invariant 2), kernels get their types (3), and `place` gave
            // this step room for its frame. A direct destination has contiguous rows and is no input.
            unsafe {
                match step.work {
                    Work::Load { walk } => self.values[at].grid = nest.grid(walk, block),
                    Work::Position { walk } => {
                        count(nest.offset(walk, block), nest.grid(walk, block), rows, cols, ptr)
                    }
                    Work::Pack { from } => self.pack(at, from, rows, cols),
                    Work::Gather { walk, index, pick } => {
                        let (index, table) = (self.value(index), nest.grid(walk, block));
                        let values = Grid { col: 1, ..out };
                        indexed::gather(
                            self.tier,
                            step.size,
                            indexed::Block { rows, cols, pick, index, table, values },
                        );
                    }
                    Work::Sum { kernel, sums, inputs } => {
                        self.gather_inputs(inputs);
                        kernel.sum(self.tier, &self.inputs, Output { ptr, rows, cols }, sums);
                    }
                    Work::Map { kernel, fault, inputs } => {
                        self.gather_inputs(inputs);
                        if let Some((_, old)) = last.filter(|(write, _)| write.updates && !write.direct) {
                            pack::copy(self.tier, step.size, rows, cols, old, own);
                        }
                        if self.map(kernel, step, inputs.0, out, rows, cols) {
                            let error = error!(DivideByZero, "an integer is divided by zero");
                            return Err(error.during(fault.unwrap_or_default()));
                        }
                    }
                }
            }
        }
        if let Some((write, grid)) = destination.filter(|(write, _)| !write.direct) {
            let last = steps.len() - 1;
            let copy = if write.streams { stream::copy } else { pack::copy };
            // SAFETY: the value covers the block, and the caller lets this thread write it. A program that streams
            // has contiguous rows on both sides, and `with` holds a fence for it.
            unsafe { copy(self.tier, steps[last].size, block.rows, block.cols, self.value(last), grid) };
        }
        Ok(())
    }

    /// # Safety
    /// The grids of both steps are current.
    unsafe fn pack(&mut self, at: usize, from: usize, rows: usize, cols: usize) {
        let (steps, source) = (&self.program.steps, self.value(from));
        let Value { grid, packed } = &mut self.values[at];
        // Memory stays as it is until its own block is written. Scratch changes under the same address.
        if *packed != (source.ptr, rows, cols) || !matches!(steps[from].work, Work::Load { .. }) {
            *packed = (source.ptr, rows, cols);
            // SAFETY: the caller's promise.
            unsafe {
                pack::copy(
                    self.tier,
                    steps[at].size,
                    rows,
                    cols,
                    source,
                    Grid { row: cols as isize, col: 1, ..*grid },
                )
            };
        }
    }

    #[inline(always)]
    fn gather_inputs(&mut self, (first, end): (usize, usize)) {
        self.inputs.clear();
        for &(from, spread) in &self.program.edges[first..end] {
            let grid = self.values[from].grid;
            let row = grid.row * self.program.steps[from].size as isize;
            self.inputs.push(if spread { Input::spread(grid.ptr, row) } else { Input::rows(grid.ptr, row) });
        }
    }

    /// # Safety
    /// The inputs from edge `first` on are gathered, and `out` has room for the step.
    unsafe fn map(
        &mut self,
        kernel: &dyn Kernel,
        step: &Step<'_>,
        first: usize,
        out: Grid,
        rows: usize,
        cols: usize,
    ) -> bool {
        let Frame { rows: has_rows, .. } = step.frame;
        // SAFETY: the caller's promise. `compile` has made each input contiguous along these lines.
        unsafe {
            if !has_rows || self.program.is_one_line(step.frame) {
                let Program { steps, edges, .. } = self.program;
                let size_of_input = |at: usize| steps[edges[first + at].0].size;
                return run_line(
                    kernel,
                    self.tier,
                    &mut self.inputs,
                    size_of_input,
                    out.ptr,
                    step.size,
                    rows * cols,
                );
            }
            if out.row == cols as isize {
                return kernel.run(self.tier, &self.inputs, Output { ptr: out.ptr, rows, cols });
            }
            (0..rows as isize).any(|row| {
                let ptr = out.ptr.offset(row * out.row * step.size as isize);
                let fault = kernel.run(self.tier, &self.inputs, Output { ptr, rows: 1, cols });
                self.inputs.iter_mut().for_each(Input::advance);
                fault
            })
        }
    }
}

/// Writes the offsets of a block.
///
/// # Safety
/// `out` has room for `rows * cols` values of `i64`.
unsafe fn count(first: isize, steps: Grid, rows: usize, cols: usize, out: *mut u8) {
    for row in 0..rows {
        let mut offset = (first + row as isize * steps.row) as i64;
        for col in 0..cols {
            // SAFETY: the caller's promise.
            unsafe { out.cast::<i64>().add(row * cols + col).write(offset) };
            offset = offset.wrapping_add(steps.col as i64);
        }
    }
}
