//! Compiles the elementwise nodes of a graph to steps on a block.
//!
//! Each step works in the smallest [`Frame`] that holds its value, so what is constant along a row is
//! computed once for the row. Where a value's strides do not suit its consumer, a packing step is put between.

use smallvec::SmallVec;

use super::nest::{Nest, Walk};
use crate::kernel::{Kernel, MAX_SPREAD, PARTIALS, Spreading, Summing, Sums};
use crate::ops::indexed::Pick;
use crate::ops::stream;
use crate::plan::graph::{Base, Graph, Id, Ids, Op};
use crate::plan::threads::CLOSURE_COST;
use crate::simd::Tier;
use crate::strided::Memory;

/// The scratch memory of a block should leave room in the first-level cache for what streams through.
const SCRATCH_BYTES: usize = 16 << 10;
/// The size of a block that needs no scratch memory.
const DIRECT_BLOCK: usize = 16 << 10;

/// Whether a value changes from row to row of a block, and from column to column.
#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    pub rows: bool,
    pub cols: bool,
}

#[derive(Clone, Copy)]
pub enum Work<'p> {
    Load {
        walk: usize,
    },
    Position {
        walk: usize,
    },
    /// `inputs` is a range of [`Program::edges`].
    Map {
        kernel: &'p dyn Kernel,
        fault: Option<&'static str>,
        inputs: (usize, usize),
    },
    Gather {
        walk: usize,
        index: usize,
        pick: Pick,
    },
    Pack {
        from: usize,
    },
    /// A map whose value is only these sums of it.
    Sum {
        kernel: &'p dyn Summing,
        sums: Sums,
        inputs: (usize, usize),
    },
}

#[derive(Clone, Copy)]
pub struct Step<'p> {
    pub work: Work<'p>,
    /// The size of an element.
    pub size: usize,
    pub frame: Frame,
    /// Where its value is kept, in bytes from the start of scratch memory.
    pub place: usize,
}

/// How the last step reaches a destination.
#[derive(Clone, Copy)]
pub struct Write {
    pub walk: usize,
    /// The last step writes there itself. Otherwise its value is copied.
    pub direct: bool,
    /// The last step's kernel reads what it overwrites.
    pub updates: bool,
    /// The copy bypasses the cache. Before [`Program::compile`]: it may.
    pub streams: bool,
}

pub struct Program<'p> {
    pub nest: Nest,
    pub steps: SmallVec<[Step<'p>; 16]>,
    /// The inputs of kernels: a step, and whether it is spread along the kernel's rows.
    pub edges: SmallVec<[(usize, bool); 24]>,
    pub write: Option<Write>,
    /// The scratch memory that a thread needs.
    pub bytes: usize,
    /// The cost of one element, in the unit of [`crate::plan::threads`].
    pub cost: usize,
    /// The most elements that every kernel can take in one run.
    longest_line: usize,
    /// The nodes of the pass, and for each its walk if it is a leaf, and then its step.
    nodes: Ids,
    numbers: Ids,
}

impl<'p> Program<'p> {
    #[inline]
    pub fn new() -> Self {
        Self {
            nest: Nest::new(),
            steps: SmallVec::new(),
            edges: SmallVec::new(),
            write: None,
            bytes: 0,
            cost: 0,
            longest_line: usize::MAX,
            nodes: Ids::new(),
            numbers: Ids::new(),
        }
    }

    /// Gives the nest a walk for each leaf among `nodes`, which hold no pending stage and no split.
    pub fn read(&mut self, graph: &Graph<'_>, nodes: &[Id]) {
        self.nodes.extend_from_slice(nodes);
        for &id in nodes {
            self.numbers.push(self.nest.walks.len());
            if let Op::Leaf(leaf) = graph[id].op {
                let ptr = match leaf.base {
                    Base::Memory(ptr) | Base::Table(ptr) => ptr,
                    Base::Position => std::ptr::null_mut(),
                    Base::Stage => panic!("a stage is read before it has run"),
                };
                self.nest.walks.push(Walk {
                    ptr,
                    size: graph[id].dtype.size(),
                    offset: leaf.offset,
                    strides: leaf.strides,
                });
            }
        }
    }

    /// Adds a walk for memory that the pass writes.
    pub fn add_walk(&mut self, memory: &Memory) -> usize {
        self.nest.walks.push(Walk {
            ptr: memory.ptr,
            size: memory.dtype.size(),
            offset: 0,
            strides: memory.strides,
        });
        self.nest.walks.len() - 1
    }

    /// The step that gives a node's value.
    pub fn step_of(&self, id: Id) -> usize {
        self.numbers[self.nodes.binary_search(&id).expect("the node is in the pass")]
    }

    /// The frame of a value that fills the block.
    pub fn whole(&self) -> Frame {
        Frame { rows: self.nest.sizes[self.nest.row] > 1, cols: true }
    }

    /// Whether a kernel in this frame runs once over all rows, rather than row by row.
    #[inline]
    pub fn is_one_line(&self, frame: Frame) -> bool {
        !frame.cols || frame.rows && self.nest.is_flat()
    }

    /// Makes the steps, once the nest is arranged. With `write`, the last node goes to that walk.
    pub fn compile(&mut self, graph: &'p Graph<'_>, write: Option<Write>) {
        self.write = write.map(|write| Write { streams: false, ..write });
        for at in 0..self.nodes.len() {
            let (node, inputs) = (&graph[self.nodes[at]], graph.inputs(self.nodes[at]));
            let (size, last) = (node.dtype.size(), write.filter(|_| at + 1 == self.nodes.len()));
            self.cost += size;
            self.numbers[at] = match &node.op {
                Op::Leaf(leaf) => self.leaf(leaf.base, self.numbers[at], size),
                Op::Fused { kernel, fault, opaque } => {
                    self.cost += if *opaque { CLOSURE_COST } else { 0 };
                    self.map(*kernel, *fault, inputs, size, last)
                }
                Op::Routine(routine) => {
                    self.cost += if routine.is_heavy() { 16 * size } else { 0 };
                    self.map(routine, None, inputs, size, last)
                }
                Op::Gather { pick, .. } => {
                    let (table, index) = (self.step_of(inputs[0]), self.step_of(inputs[1]));
                    let Work::Load { walk } = self.steps[table].work else { panic!("a table is a leaf") };
                    self.cost += 16;
                    let frame = self.frame_of(inputs, last);
                    let index = if last.is_some() && self.is_overwritten(index) {
                        self.pack(index, frame)
                    } else {
                        index
                    };
                    self.push(Work::Gather { walk, index, pick: *pick }, size, frame)
                }
                Op::Split | Op::Stage(_) => panic!("splits and stages are resolved before a pass"),
            };
        }
    }

    #[inline]
    fn push(&mut self, work: Work<'p>, size: usize, frame: Frame) -> usize {
        self.steps.push(Step { work, size, frame, place: 0 });
        self.steps.len() - 1
    }

    fn leaf(&mut self, base: Base, walk: usize, size: usize) -> usize {
        let ours = self.nest.walks[walk];
        let frame = Frame { rows: ours.strides[self.nest.row] != 0, cols: ours.strides[self.nest.col] != 0 };
        if base == Base::Position {
            return self.push(Work::Position { walk }, size, frame);
        }
        // An operand that is named twice is packed once.
        let same = |step: &Step<'_>| {
            let Work::Load { walk } = step.work else { return false };
            let theirs = &self.nest.walks[walk];
            (theirs.ptr, theirs.offset, theirs.size) == (ours.ptr, ours.offset, ours.size)
                && theirs.strides == ours.strides
        };
        self.steps.iter().position(same).unwrap_or_else(|| self.push(Work::Load { walk }, size, frame))
    }

    /// The frame of a step with these inputs. If it is the last, this also settles how it writes.
    fn frame_of(&mut self, inputs: &[Id], last: Option<Write>) -> Frame {
        let mut frame = Frame { rows: false, cols: false };
        for &input in inputs {
            let theirs = self.steps[self.step_of(input)].frame;
            frame = Frame { rows: frame.rows | theirs.rows, cols: frame.cols | theirs.cols };
        }
        // One short row is not worth a frame: packing it for the next step would cost more.
        if frame.cols && self.nest.is_flat() || last.is_some_and(|write| write.updates || frame.cols) {
            frame = self.whole();
        }
        if let Some(write) = last {
            let direct = frame == self.whole() && self.walk_spacing(write.walk, frame) == Some(1);
            let streams = direct && write.streams && self.gains_by_streaming(write.walk);
            self.write = Some(Write { direct: direct && !streams, streams, ..write });
        }
        frame
    }

    /// Streaming needs the value in scratch memory, which slows a loop that only passes memory through.
    fn gains_by_streaming(&self, walk: usize) -> bool {
        let Nest { row, col, sizes, walks, .. } = &self.nest;
        let (Walk { size, strides, .. }, whole) = (&walks[walk], self.whole());
        let is_long = sizes[*col] * size >= stream::SHORTEST_ROW || strides[*row] == sizes[*col] as isize;
        let is_plain = |at: usize| {
            matches!(self.steps[at].work, Work::Load { .. }) && self.spacing(at, whole) == Some(1)
        };
        let read: usize = self.steps.iter().filter(|step| step.frame == whole).map(|step| step.size).sum();
        is_long
            && (read < *size || !(0..self.steps.len()).all(is_plain))
            && stream::is_supported(Tier::current())
    }

    fn map(
        &mut self,
        kernel: &'p dyn Kernel,
        fault: Option<&'static str>,
        inputs: &[Id],
        size: usize,
        last: Option<Write>,
    ) -> usize {
        let (frame, first) = (self.frame_of(inputs, last), self.edges.len());
        let mut spreading = if Tier::current().has_common() { kernel.spreading() } else { Spreading::Never };
        for &input in inputs {
            let step = self.step_of(input);
            let edge = match self.spacing(step, frame) {
                _ if last.is_some() && self.is_overwritten(step) => (self.pack(step, frame), false),
                Some(1) => (step, false),
                Some(0) if spreading == Spreading::One => {
                    spreading = Spreading::Never;
                    (step, true)
                }
                Some(0) if spreading == Spreading::Several => {
                    self.longest_line = MAX_SPREAD;
                    (step, true)
                }
                _ => (self.pack(step, frame), false),
            };
            self.edges.push(edge);
        }
        self.push(Work::Map { kernel, fault, inputs: (first, self.edges.len()) }, size, frame)
    }

    /// Whether a step reads what the last one writes directly. An output must not be an input.
    fn is_overwritten(&self, step: usize) -> bool {
        let origin = |walk: &Walk| walk.ptr.wrapping_offset(walk.offset.wrapping_mul(walk.size as isize));
        let (Work::Load { walk }, Some(write)) = (self.steps[step].work, self.write) else { return false };
        write.direct && origin(&self.nest.walks[walk]) == origin(&self.nest.walks[write.walk])
    }

    /// The distance between the elements of a step that a kernel in `frame` would read one after another.
    fn spacing(&self, step: usize, frame: Frame) -> Option<isize> {
        let own = self.steps[step].frame;
        match self.steps[step].work {
            Work::Load { walk } => self.walk_spacing(walk, frame),
            _ if own == frame => Some(1),
            _ if self.is_one_line(frame) => (!own.rows && !own.cols).then_some(0),
            _ => Some(own.cols as isize),
        }
    }

    fn walk_spacing(&self, walk: usize, frame: Frame) -> Option<isize> {
        let Nest { row, col, sizes, walks, .. } = &self.nest;
        let (row, col, cols) = (walks[walk].strides[*row], walks[walk].strides[*col], sizes[*col]);
        match frame {
            Frame { rows: false, cols: false } => Some(1),
            Frame { rows: true, cols: false } => Some(row),
            _ if self.is_one_line(frame) => (row == col * cols as isize).then_some(col),
            _ => Some(if cols == 1 { 1 } else { col }),
        }
    }

    /// A step with the value of `from` in contiguous rows, for a kernel in `frame`.
    fn pack(&mut self, from: usize, frame: Frame) -> usize {
        let Step { size, frame: own, .. } = self.steps[from];
        let frame = if self.is_one_line(frame) { frame } else { Frame { rows: own.rows, cols: true } };
        let made = |step: &Step<'_>| {
            matches!(step.work, Work::Pack { from: theirs } if theirs == from) && step.frame == frame
        };
        self.steps.iter().position(made).unwrap_or_else(|| {
            self.cost += size;
            self.push(Work::Pack { from }, size, frame)
        })
    }

    /// A step that gives a node's value with contiguous rows, which also follow each other if they are short.
    pub fn contiguous(&mut self, id: Id) -> usize {
        let (step, whole) = (self.step_of(id), self.whole());
        if self.spacing(step, whole) == Some(1) { step } else { self.pack(step, whole) }
    }

    /// Lets the whole of a block be read before any of it is written. `root` is the last node.
    pub fn write_through_scratch(&mut self, root: Id) {
        self.write = self.write.map(|write| Write { direct: false, ..write });
        if matches!(self.steps[self.step_of(root)].work, Work::Load { .. }) {
            self.pack(self.step_of(root), self.whole());
        }
    }

    /// Makes a step give its `sums` instead, if its kernel can. It must fill the block: a row that only repeats
    /// is computed once, and would be counted once.
    pub fn sum_in_place(&mut self, step: usize, sums: Sums) -> bool {
        let Work::Map { kernel, fault: None, inputs } = self.steps[step].work else { return false };
        let fills = self.steps[step].frame == self.whole() && !self.nest.is_flat();
        let summing = kernel.summing().filter(|_| fills && Tier::current().has_common());
        summing.map(|kernel| self.steps[step].work = Work::Sum { kernel, sums, inputs }).is_some()
    }

    fn needs_scratch(&self, at: usize) -> bool {
        let is_direct = at + 1 == self.steps.len() && self.write.is_some_and(|write| write.direct);
        !is_direct && !matches!(self.steps[at].work, Work::Load { .. })
    }

    /// Chooses the size of a block, with no more than `line` elements in one run of a kernel.
    pub fn cut(&mut self, line: usize) {
        let kept = (0..self.steps.len()).filter(|&at| self.needs_scratch(at)).map(|at| &self.steps[at]);
        let kept = kept.filter(|step| !matches!(step.work, Work::Sum { .. }));
        let bytes: usize =
            kept.map(|step| if step.frame.cols { step.size } else { step.frame.rows as usize }).sum();

        let elements =
            SCRATCH_BYTES.checked_div(bytes).map_or(DIRECT_BLOCK, |count| count.clamp(256, 4096) / 64 * 64);
        self.nest.cut(elements, line.min(self.longest_line));
    }

    /// Like [`Program::place`], with blocks that follow the order of the loops. For that, one that has several
    /// rows must have them whole.
    pub fn place_in_order(&mut self) {
        if self.nest.tiles[self.nest.col] < self.nest.sizes[self.nest.col] {
            self.nest.tiles[self.nest.row] = 1;
        }
        self.place();
    }

    /// Places the steps' values in scratch memory, once the size of a block is final.
    pub fn place(&mut self) {
        let (rows, cols) = (self.nest.tiles[self.nest.row], self.nest.tiles[self.nest.col]);
        for at in 0..self.steps.len() {
            if self.needs_scratch(at) {
                let Step { size, frame, place, work } = &mut self.steps[at];
                let (rows, cols) = match work {
                    Work::Sum { sums: Sums::OfRows, .. } => (rows, PARTIALS),
                    Work::Sum { .. } => (1, cols),
                    _ => (rows, cols),
                };
                *place = self.bytes;
                self.bytes += (*size * if frame.rows { rows } else { 1 } * if frame.cols { cols } else { 1 })
                    .next_multiple_of(64);
            }
        }
    }
}
