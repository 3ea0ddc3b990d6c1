//! Runs a small statement with one call and no graph, if it is one region over views that form a block.
//!
//! A graph and its plan cost about a microsecond. Nothing here reports an error: whatever is in doubt is
//! left to them.

use smallvec::SmallVec;

use super::build::{Arg, Cursor, Description, Item, Selector};
use super::threads::is_too_short;
use crate::element::Number;
use crate::error::{Error, Result};
use crate::kernel::{Input, MAX_SPREAD, Output, Spreading, run_line};
use crate::ops::pack::{self, Grid};
use crate::simd::Tier;
use crate::strided::{Extents, Layout, MAX_RANK, Memory};
use crate::tensor::Buffer;

const MOST_INPUTS: usize = 8;
/// Many short rows are better packed into long ones.
const SHORT_ROW: usize = 32;
const MOST_SHORT_ROWS: usize = 64;

/// Something that is left to the planner, which may be an error.
struct Declined;

impl From<Error> for Declined {
    fn from(_: Error) -> Self {
        Self
    }
}

/// The elements that a subscript of numbers and slices selects, in one sample.
pub fn view(whole: Memory, selector: &Selector<'_>, sample: usize) -> Option<Memory> {
    let Selector::Subscript(items) = *selector else { return None };
    let used = items.iter().filter(|item| !matches!(item, Item::Newaxis(_) | Item::Ellipsis)).count();
    let mut cursor = Cursor::new(whole.extents, whole.layout, used).ok()?;
    for item in items {
        cursor.step(item, |part| integer(part, sample).ok_or(Declined)).ok()?;
    }
    let layout = cursor.finish().ok().filter(|_| !cursor.dropped)?;
    let (offset, strides) = cursor.map.apply(&whole.strides);
    Some(Memory { ptr: whole.at(offset), extents: cursor.map.extents().ok()?, strides, layout, ..whole })
}

fn integer(source: Arg<'_>, sample: usize) -> Option<i128> {
    if let Some(number) = source.constant() {
        return number.convert().ok();
    }
    let memory =
        source.memory(sample).filter(|memory| memory.extents.rank() == 0 && memory.dtype.is_integer())?;
    // SAFETY: a tensor of rank 0 has one element.
    Some(unsafe { Number::read(memory.ptr, memory.dtype) }.cast())
}

/// A region that cannot fail midway.
pub struct Direct<'d, 'a>(&'d Description<'a>);

/// The operands of one sample as rows and columns. The last grid is the output's.
struct Block {
    rows: usize,
    cols: usize,
    grids: SmallVec<[(Grid, usize); MOST_INPUTS + 1]>,
}

type Operands = SmallVec<[Memory; MOST_INPUTS + 1]>;

impl<'d, 'a> Direct<'d, 'a> {
    /// Describes `source` in `room`.
    pub fn of(source: Arg<'a>, room: &'d mut Description<'a>) -> Option<Self> {
        (source.describe(room) && !room.may_fault() && room.inputs().count() <= MOST_INPUTS)
            .then_some(Self(room))
    }

    /// The value in one sample, if it can be computed this way.
    ///
    /// # Safety
    /// The region does not read its output.
    pub unsafe fn evaluate(&self, sample: usize) -> Option<Result<Buffer>> {
        let (mut operands, mut extents) = (Operands::new(), Extents::SCALAR);
        self.inputs(sample, &mut operands)?;
        for input in &operands {
            extents = input.extents.broadcast(&extents).ok()?;
        }
        operands.push(Memory::dense(std::ptr::null_mut(), self.0.dtype(), extents));
        let mut block = Block::new();
        self.fit(&operands, &mut block)?;
        // SAFETY: the buffer is new, is laid out as the last operand is, and the block covers it.
        Some(unsafe {
            Buffer::filled(self.0.dtype(), extents, Layout::NONE, |out| {
                self.run(&block, out.ptr);
                Ok(())
            })
        })
    }

    /// Tells whether one sample can be written this way, and does so if `commits`.
    ///
    /// # Safety
    /// `target` may be written, and no input that is [memory](super::build::Source::memory) overlaps it.
    pub unsafe fn write(&self, sample: usize, target: Memory, commits: bool) -> Option<()> {
        let (mut operands, mut block) = (Operands::new(), Block::new());
        self.inputs(sample, &mut operands).filter(|()| target.dtype == self.0.dtype())?;
        operands.iter().try_for_each(|input| input.extents.fill(&target.extents)).ok()?;
        operands.push(target);
        self.fit(&operands, &mut block)?;
        if commits {
            // SAFETY: the caller's promise.
            unsafe { self.run(&block, target.ptr) };
        }
        Some(())
    }

    #[inline(always)]
    fn inputs(&self, sample: usize, operands: &mut Operands) -> Option<()> {
        for (source, dtype) in self.0.inputs() {
            operands
                .push(source.memory(sample).filter(|input| input.dtype == dtype && input.layout.is_none())?);
        }
        Some(())
    }

    /// Merges the axes into rows and columns that suit the region. The inputs broadcast to the last operand.
    fn fit(&self, operands: &[Memory], block: &mut Block) -> Option<()> {
        let (out, inputs) = operands.split_last()?;
        // The innermost slot of the columns and of the rows, and their numbers.
        let (mut slots, mut sizes, mut used) = ([MAX_RANK - 1; 2], [1; 2], 0);
        for (slot, &size) in out.extents.slots().iter().enumerate().rev().filter(|&(_, &size)| size != 1) {
            let continues = |at: usize| {
                operands
                    .iter()
                    .all(|x| x.strides[slot] == x.strides[slots[at]].wrapping_mul(sizes[at] as isize))
            };
            if used == 0 || !continues(used - 1) {
                *slots.get_mut(used)? = slot;
                used += 1;
            }
            sizes[used - 1] *= size;
        }
        let [cols, rows] = sizes;
        let bytes = operands.iter().map(|x| x.dtype.size()).sum();
        let is_small = rows * cols > 0 && is_too_short(rows * cols, bytes, self.0.is_opaque());
        (is_small && (cols >= SHORT_ROW || rows <= MOST_SHORT_ROWS)).then_some(())?;

        (block.rows, block.cols) = (rows, cols);
        for x in operands {
            let (row, col) = (
                if rows > 1 { x.strides[slots[1]] } else { 0 },
                if cols > 1 { x.strides[slots[0]] } else { 1 },
            );
            block.grids.push((Grid { ptr: x.ptr, row, col }, x.dtype.size()));
        }
        let Some(kernel) = self.0.kernel() else { return Some(()) };
        let (grid, _) = block.grids[inputs.len()];
        let spread = block.grids.iter().filter(|(grid, _)| grid.col == 0).count();
        let most_spread = match kernel.spreading() {
            Spreading::One if Tier::current().has_common() => 1,
            Spreading::Several if Tier::current().has_common() && cols <= MAX_SPREAD => MOST_INPUTS,
            _ => 0,
        };
        let is_dense = grid.col == 1 && (rows == 1 || grid.row == cols as isize);
        (is_dense && spread <= most_spread && block.grids.iter().all(|(grid, _)| matches!(grid.col, 0 | 1)))
            .then_some(())
    }

    /// # Safety
    /// `block` was fitted to this region. Its output starts at `out`, may be written, and overlaps no input.
    unsafe fn run(&self, block: &Block, out: *mut u8) {
        let (tier, rows, cols, grids) = (Tier::current(), block.rows, block.cols, &block.grids[..]);
        let Some((&(to, size), from)) = grids.split_last() else { return };
        // SAFETY: the caller's promise, and `fit` has checked what a kernel needs of its rows.
        unsafe {
            let Some(kernel) = self.0.kernel() else {
                return pack::copy(tier, size, rows, cols, from[0].0, Grid { ptr: out, ..to });
            };
            let mut inputs = SmallVec::<[Input; MOST_INPUTS]>::new();
            for &(grid, size) in from {
                let step = grid.row * size as isize;
                inputs.push(if grid.col == 0 {
                    Input::spread(grid.ptr, step)
                } else {
                    Input::rows(grid.ptr, step)
                });
            }
            if rows == 1 {
                run_line(kernel, tier, &mut inputs, |at| from[at].1, out, size, cols);
            } else {
                kernel.run(tier, &inputs, Output { ptr: out, rows, cols });
            }
        }
    }
}

impl Block {
    #[inline(always)]
    fn new() -> Self {
        Self { rows: 0, cols: 0, grids: SmallVec::new() }
    }
}
