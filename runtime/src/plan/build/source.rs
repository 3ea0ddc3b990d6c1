//! The interface between an expansion's values and the graph.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::tree::Tree;
use crate::element::{DType, Number};
use crate::error::{Result, ensure, error};
use crate::plan::graph::{Graph, Id};
use crate::plan::threads::Threads;
use crate::strided::{Extents, Memory};

/// A value in an expansion: an operand, or an operation on other sources.
///
/// The graph's invariants rest on each implementation, so the trait cannot be named outside the crate.
pub trait Source: Sync {
    /// Adds the value for the builder's sample. An operand needs only its `constant` or its `memory`.
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        builder.operand(self.constant(), self.memory(builder.sample))
    }

    fn visit_inputs<'a>(&'a self, _visit: &mut dyn FnMut(Arg<'a>)) {}

    /// Its size, if it is itself a batch.
    fn samples(&self) -> Option<Samples> {
        None
    }

    /// Its value at full width, if that depends on no tensor.
    fn constant(&self) -> Option<Number> {
        None
    }

    /// Its elements in one sample, if they are in memory already. A read of the target gives none.
    fn memory(&self, _sample: usize) -> Option<Memory> {
        None
    }

    /// Lists its inputs and operations, and tells whether it is a region that has a loop or copies an input.
    fn describe<'a>(&'a self, _description: &mut Description<'a>) -> bool {
        false
    }

    #[inline(always)]
    fn access(&self) -> Access<'_> {
        Access::Planned
    }

    /// Its items, if it is a list of numbers.
    fn items(&self) -> Option<&[Arg<'_>]> {
        None
    }
}

pub type Arg<'a> = &'a dyn Source;
pub type Description<'a> = Tree<'a, Arg<'a>>;

/// How a source can be read without the planner.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    /// It cannot.
    Planned,
    /// As contiguous elements with this type and these extents, and no layout.
    Dense(*const u8, DType, &'a [usize]),
    /// As the statement's target.
    Target,
}

/// The size of a batch.
#[derive(Clone, Copy)]
pub struct Samples {
    pub count: usize,
    pub bytes: usize,
}

impl Source for Number {
    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        Some(*self)
    }
}

/// A graph under construction, which it derefs to.
pub struct Builder<'a> {
    graph: Graph<'a>,
    /// A source that is used twice is one node.
    built: SmallVec<[(Arg<'a>, Id); 16]>,
    /// Outside a sample it is past the end of any batch, which therefore cannot be read.
    sample: usize,
    target: Option<Arg<'a>>,
    pub(super) reads_target: bool,
    /// The number of samples in the statement.
    pub(in crate::plan) samples: usize,
}

impl<'a> Builder<'a> {
    #[inline]
    pub(in crate::plan) fn new(
        threads: Threads,
        target: Option<Arg<'a>>,
        spare: &'a mut [MaybeUninit<u64>],
    ) -> Self {
        Self {
            graph: Graph::new(threads, spare),
            built: SmallVec::new(),
            sample: usize::MAX,
            target,
            reads_target: false,
            samples: 1,
        }
    }

    /// Starts on a sample, with what `shared` has built for all of them.
    pub(in crate::plan) fn start_sample(&mut self, sample: usize, shared: &'a Builder<'_>) {
        self.graph.restart_from(&shared.graph);
        self.samples = shared.samples;
        self.built.clear();
        self.built.extend_from_slice(&shared.built);
        (self.sample, self.reads_target, self.graph.has_run) = (sample, false, false);
    }

    fn operand(&mut self, constant: Option<Number>, memory: Option<Memory>) -> Result<Id> {
        match constant {
            Some(number) => self.settled(number),
            None => Ok(self.load(&memory.expect("a batch is read only in one of its samples"))),
        }
    }

    /// The value of the statement's target, before the statement.
    pub fn target(&mut self) -> Result<Id> {
        self.reads_target = true;
        self.whole_target()
    }

    /// Like [`Builder::target`], for a caller that will not read its elements.
    pub(super) fn whole_target(&mut self) -> Result<Id> {
        self.node(self.target.expect("the target of a statement that has none"))
    }

    pub fn node(&mut self, source: Arg<'a>) -> Result<Id> {
        if let Some(&(_, id)) = self.built.iter().find(|(built, _)| std::ptr::eq(*built, source)) {
            return Ok(id);
        }
        let id = source.build(self)?;
        self.built.push((source, id));
        Ok(id)
    }

    /// The node for a kernel's input. A list takes the kernel's type; anything else must have it.
    #[inline]
    pub fn typed(&mut self, source: Arg<'a>, dtype: DType) -> Result<Id> {
        let id = match source.items() {
            Some(items) => self.list(items, dtype)?,
            None => self.node(source)?,
        };
        assert_eq!(self[id].dtype, dtype, "the element type of an input");
        Ok(id)
    }

    pub fn list(&mut self, items: &'a [Arg<'a>], dtype: DType) -> Result<Id> {
        let numbers = items.iter().map(|&item| self.number(item)).collect::<Result<SmallVec<[_; 8]>>>()?;
        self.filled(dtype, Extents::new(&[items.len()])?, |at| numbers[at])
    }

    /// A constant where nothing decides its type.
    pub fn settled(&mut self, value: Number) -> Result<Id> {
        self.constant(value, if matches!(value, Number::Int(_)) { DType::I32 } else { DType::F32 })
    }

    pub fn constant(&mut self, value: Number, dtype: DType) -> Result<Id> {
        self.filled(dtype, Extents::SCALAR, |_| value)
    }

    /// A small tensor whose elements convert as constants do.
    pub(super) fn filled(
        &mut self,
        dtype: DType,
        extents: Extents,
        element: impl Fn(usize) -> Number,
    ) -> Result<Id> {
        let memory = self.temporary(dtype, extents)?;
        for at in 0..extents.count() {
            // SAFETY: the temporary has room for each of these elements.
            unsafe { element(at).write(memory.at(at as isize), dtype)? };
        }
        Ok(self.load(&memory))
    }

    /// Zeros that take no memory. Being empty, they also stand in for any value without elements.
    pub fn zeros(&mut self, dtype: DType, extents: Extents) -> Id {
        static ZERO: u64 = 0;
        let zero = Memory::dense(std::ptr::from_ref(&ZERO).cast_mut().cast(), dtype, Extents::SCALAR);
        self.load(&Memory { extents, ..zero })
    }

    /// The value of a source of rank 0.
    #[inline]
    pub fn number(&mut self, source: Arg<'a>) -> Result<Number> {
        match source.constant() {
            Some(number) => number.convert::<i128>().map(|_| number),
            None => self.node(source).and_then(|id| self.item(id)),
        }
    }

    pub(super) fn item(&mut self, id: Id) -> Result<Number> {
        ensure!(self[id].extents.rank() == 0, Shape, "expected one number, found shape {}", self[id].extents);
        let memory = self.materialize(id)?;
        // SAFETY: a tensor of rank 0 has one element.
        Ok(unsafe { Number::read(memory.ptr, memory.dtype) })
    }

    #[inline]
    pub fn integer(&mut self, source: Arg<'a>) -> Result<i128> {
        Ok(self.number(source)?.cast())
    }

    /// An integer that counts elements. `what` names it in an error.
    pub fn size(&mut self, source: Arg<'a>, what: &str) -> Result<usize> {
        size_of(self.integer(source)?, what)
    }
}

pub(super) fn size_of(size: i128, what: &str) -> Result<usize> {
    ensure!(size >= 0, Shape, "{what} {size} is negative");
    isize::try_from(size)
        .map(|size| size as usize)
        .map_err(|_| error!(TooLarge, "{what} {size} is too large"))
}

impl<'a> Deref for Builder<'a> {
    type Target = Graph<'a>;
    #[inline]
    fn deref(&self) -> &Graph<'a> {
        &self.graph
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.graph
    }
}
