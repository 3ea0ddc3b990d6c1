//! The operations of one statement on one sample.
//!
//! Invariants, on which every loop relies:
//! 1. A node comes after its inputs, whose extents broadcast to its own wherever they vary.
//! 2. A [`Leaf`] reaches only valid elements of its base, at every position of the node that uses it. Under
//!    an [`Op::Split`] that holds only where the split chooses it, and for a [`Base::Table`] only together
//!    with a position from its gather.
//! 3. A kernel's inputs and output have the types that it expects.
//! 4. The memory of a leaf outlives the graph, and only the statement's own target is written meanwhile.

use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::threads::Threads;
use crate::element::DType;
use crate::error::Result;
use crate::kernel::{Kernel, Routine};
use crate::ops::fold::Fold;
use crate::ops::indexed::Pick;
use crate::strided::{Extents, Layout, MAX_RANK, Memory, Slots, Strides, reach};
use crate::tensor::Storage;

/// The position of a node in its graph.
pub type Id = usize;
pub type Ids = SmallVec<[Id; 32]>;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub op: Op<'a>,
    pub dtype: DType,
    pub extents: Extents,
    pub layout: Layout,
    /// The slots along which its value may change.
    pub varies: Slots,
    /// Whether a math stage is among the steps that compute it.
    pub heavy: bool,
    edges: (u32, u32),
}

#[derive(Clone, Copy)]
pub enum Op<'a> {
    Leaf(Leaf),
    /// A region of the user's expression. `fault` is the text of a division that may meet a zero.
    Fused {
        kernel: &'a dyn Kernel,
        fault: Option<&'static str>,
        opaque: bool,
    },
    Routine(Routine),
    /// Inputs: a [`Base::Table`] leaf and an index. `span` is the table's range of addresses.
    Gather {
        pick: Pick,
        span: (usize, usize),
    },
    /// Inputs: a [`Base::Position`] leaf that varies along one slot at most, the value where it is negative,
    /// and the value elsewhere.
    Split,
    /// A result that must be stored before it is read, through a [`Base::Stage`] leaf.
    Stage(Stage),
}

/// Strided access to a base.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub base: Base,
    pub offset: isize,
    pub strides: Strides,
}

impl Leaf {
    /// The lowest and highest offsets that it has within `extents`.
    pub fn reach(&self, extents: &Extents) -> (i128, i128) {
        let (low, high) = reach(extents, &self.strides);
        (self.offset as i128 + low, self.offset as i128 + high)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Memory(*mut u8),
    /// Memory that is read only by a gather.
    Table(*mut u8),
    /// The row-major result of the stage that is this node's input.
    Stage,
    /// The `i64` offset itself.
    Position,
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// Its extents are the input's, with 1 in the reduced slots. Those hold at least two elements.
    Reduce(Fold),
    /// The `i64` position of the extreme along the last slot. The input is dense memory.
    Extreme(Fold),
    /// Both inputs have at least two axes.
    Product,
    Cumsum {
        slot: usize,
    },
    Sort {
        slot: usize,
        descending: bool,
        positions: bool,
    },
}

pub struct Graph<'a> {
    nodes: SmallVec<[Node<'a>; 24]>,
    edges: Ids,
    temporaries: Vec<Storage>,
    /// Room on the caller's stack, which spares small temporaries the heap.
    spare: &'a mut [MaybeUninit<u64>],
    pub threads: Threads,
    /// Whether any loop has run. If not, building the graph again costs little and cannot fail.
    pub has_run: bool,
}

// SAFETY: kernels are `Sync`, and the pointers are to memory that invariant 4 keeps valid on any thread.
unsafe impl Send for Graph<'_> {}
// SAFETY: as above.
unsafe impl Sync for Graph<'_> {}

impl<'a> Graph<'a> {
    #[inline]
    pub fn new(threads: Threads, spare: &'a mut [MaybeUninit<u64>]) -> Self {
        Self {
            nodes: SmallVec::new(),
            edges: SmallVec::new(),
            temporaries: Vec::new(),
            spare,
            threads,
            has_run: false,
        }
    }

    /// Starts again from the nodes of `parent`, which keeps its temporaries.
    pub fn restart_from(&mut self, parent: &'a Graph<'_>) {
        self.nodes.clear();
        self.nodes.extend_from_slice(&parent.nodes);
        self.edges.clear();
        self.edges.extend_from_slice(&parent.edges);
        self.temporaries.clear();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn inputs(&self, id: Id) -> &[Id] {
        let (start, end) = self[id].edges;
        &self.edges[start as usize..end as usize]
    }

    /// Adds a node without a layout.
    #[inline]
    pub fn push(&mut self, op: Op<'a>, dtype: DType, extents: Extents, inputs: &[Id]) -> Id {
        let (varies, heavy) = match op {
            Op::Leaf(leaf) => (Slots::matching(|slot| leaf.strides[slot] != 0), false),
            _ => (
                Slots(inputs.iter().fold(0, |slots, &input| slots | self[input].varies.0)),
                matches!(op, Op::Routine(routine) if routine.is_heavy())
                    || inputs.iter().any(|&input| self[input].heavy),
            ),
        };
        let edges = (self.edges.len() as u32, (self.edges.len() + inputs.len()) as u32);
        inputs.iter().for_each(|&input| self.edges.push(input));
        self.nodes.push(Node { op, dtype, extents, layout: Layout::NONE, varies, heavy, edges });
        self.nodes.len() - 1
    }

    /// Adds a leaf for memory that invariant 4 covers.
    #[inline]
    pub fn load(&mut self, memory: &Memory) -> Id {
        let leaf = Leaf { base: Base::Memory(memory.ptr), offset: 0, strides: memory.strides };
        let id = self.push(Op::Leaf(leaf), memory.dtype, memory.extents, &[]);
        self[id].layout = memory.layout;
        id
    }

    /// Adds a leaf whose value is `offset` plus the position times `strides`.
    pub fn positions(&mut self, extents: Extents, offset: isize, strides: Strides) -> Id {
        self.push(Op::Leaf(Leaf { base: Base::Position, offset, strides }), DType::I64, extents, &[])
    }

    /// Adds a stage, and the leaf that reads all of it.
    pub fn stage(&mut self, stage: Stage, dtype: DType, extents: Extents, inputs: &[Id]) -> Id {
        let stage = self.push(Op::Stage(stage), dtype, extents, inputs);
        self.whole_of(stage)
    }

    /// Adds a leaf that reads all of a stage.
    pub fn whole_of(&mut self, stage: Id) -> Id {
        let Node { dtype, extents, .. } = self[stage];
        self.push(
            Op::Leaf(Leaf { base: Base::Stage, offset: 0, strides: extents.row_major() }),
            dtype,
            extents,
            &[stage],
        )
    }

    /// A node with the same value under another layout.
    pub fn named(&mut self, id: Id, layout: Layout) -> Id {
        if self[id].layout == layout {
            return id;
        }
        self.nodes.push(Node { layout, ..self[id] });
        self.nodes.len() - 1
    }

    /// Makes a node read its value from memory from now on.
    pub fn settle(&mut self, id: Id, ptr: *mut u8, offset: isize, strides: Strides) {
        let op = Op::Leaf(Leaf { base: Base::Memory(ptr), offset, strides });
        self[id] = Node { op, heavy: false, edges: (0, 0), ..self[id] };
    }

    /// The elements of a node that reads memory.
    #[inline]
    pub fn memory(&self, id: Id) -> Option<Memory> {
        let Node { op, dtype, extents, layout, .. } = self[id];
        let Op::Leaf(Leaf { base: Base::Memory(ptr), offset, strides }) = op else { return None };
        let memory = Memory { ptr, dtype, extents, strides, layout };
        Some(Memory { ptr: memory.at(offset), ..memory })
    }

    /// Uninitialised dense memory that lives as long as the graph.
    pub fn temporary(&mut self, dtype: DType, extents: Extents) -> Result<Memory> {
        let words = extents.count().saturating_mul(dtype.size()).div_ceil(8);
        let ptr = match self.spare.split_off_mut(..words) {
            Some(room) => room.as_mut_ptr().cast(),
            None => {
                self.temporaries.push(Storage::on_heap(extents.count(), dtype.layout(), false)?);
                self.temporaries.last_mut().map_or(std::ptr::null_mut(), Storage::as_mut_ptr)
            }
        };
        Ok(Memory::dense(ptr, dtype, extents))
    }

    /// The nodes that one pass over `roots` computes or reads, in order.
    #[inline]
    pub fn elementwise(&self, roots: &[Id]) -> Ids {
        self.reachable(roots, false)
    }

    /// Every node on which `roots` depend, in order.
    pub fn upstream(&self, roots: &[Id]) -> Ids {
        self.reachable(roots, true)
    }

    fn reachable(&self, roots: &[Id], through_stages: bool) -> Ids {
        let mut wanted: SmallVec<[bool; 64]> =
            SmallVec::from_elem(false, roots.iter().max().map_or(0, |last| last + 1));
        roots.iter().for_each(|&root| wanted[root] = true);
        let (wanted, mut found) = (&mut wanted[..], Ids::new());
        for id in (0..wanted.len()).rev() {
            if wanted[id] {
                found.push(id);
                if through_stages || !matches!(self[id].op, Op::Leaf(_)) {
                    self.inputs(id).iter().for_each(|&input| wanted[input] = true);
                }
            }
        }
        found.reverse();
        found
    }

    /// The stage that a node reads, if it is such a leaf.
    #[inline]
    pub fn pending(&self, id: Id) -> Option<Id> {
        matches!(self[id].op, Op::Leaf(Leaf { base: Base::Stage, .. })).then(|| self.inputs(id)[0])
    }
}

impl Node<'_> {
    /// Its extents, with 1 wherever it only repeats itself.
    pub fn own_extents(&self) -> Extents {
        (0..MAX_RANK)
            .filter(|&slot| !self.varies.has(slot))
            .fold(self.extents, |own, slot| own.narrowed(slot, 1))
    }
}

impl<'a> Index<Id> for Graph<'a> {
    type Output = Node<'a>;
    #[inline]
    fn index(&self, id: Id) -> &Node<'a> {
        &self.nodes[id]
    }
}

impl IndexMut<Id> for Graph<'_> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        &mut self.nodes[id]
    }
}
