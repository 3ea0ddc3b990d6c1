//! The kinds of work that the adapter runs: a nest, a join, a function of lines, or an operation that needs all of its inputs at once.

use std::ops::Range;

use super::context::Cx;
use super::outline::Outline;
use super::value::Value;
use crate::error::Result;
use crate::nest::{Compiled, Expect, Form, Formed};
use crate::routine::indexed::{Axis, Scatter};
use crate::routine::range::Rescue;
use crate::routine::{Accumulator, Kernel, Scale};
use crate::schedule::Part;
use crate::schedule::limits::{FEW_TILED, LONG_SPLIT};
use crate::simd::Tier;
use crate::strided::{Extents, LAST, Layout, MAX_RANK, Memory, Slots};
use crate::tensor::check_type;

/// A kernel, and what must be known to feed it.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    pub kernel: &'a dyn Kernel,
    pub form: &'static Form,
    /// The text of a division that may meet a zero.
    pub fault: Option<&'static str>,
    pub folding: Option<Folding>,
    /// It has one if its totals are watched.
    pub rescue: Option<&'a dyn Rescue>,
    pub indexing: Option<Indexing<'a>>,
}

/// What a kernel that follows indices is.
#[derive(Clone, Copy)]
pub enum Indexing<'a> {
    Gather(&'a [Axis]),
    Scatter(&'a Scatter<'a>),
}

impl<'a> Nest<'a> {
    /// Whether it must wait until it is known which elements are wanted, since any other might make it fail.
    pub fn is_lazy(&self) -> bool {
        self.fault.is_some() || self.folding.is_none() && self.form.summary.is_opaque
    }

    pub fn new(kernel: &'a dyn Kernel, form: &'static Form) -> Self {
        Self { kernel, form, fault: None, folding: None, rescue: None, indexing: None }
    }
}

/// A nest whose form gives the type of each operand, and which its guard has not admitted. It can be fed any inputs
/// that pass [`Typed::domain`].
pub struct Typed<'o, 'a> {
    kernel: &'a dyn Kernel,
    form: &'static Form,
    variant: Option<(&'a dyn Kernel, &'static Form)>,
    may_fault: bool,
    pub outline: &'o Outline,
}

impl<'o, 'a> Typed<'o, 'a> {
    #[inline(always)]
    pub fn new<K: Compiled>(kernel: &'a K, may_fault: bool, outline: &'o Outline) -> Self {
        let variant = if let Some((other, form)) = K::VARIANT { Some((other(kernel), form)) } else { None };
        Self { kernel, form: K::Form::FORM, variant, may_fault, outline }
    }

    pub fn form(&self) -> &'static Form {
        self.form
    }

    /// The nest that suits `inputs`.
    pub fn nest(&self, inputs: &[Value<'_>]) -> Nest<'a> {
        let is_column =
            |(input, expect): (&Value<'_>, &Expect)| expect.col != Some(0) || input.size(LAST) == 1;
        let size = |slot: usize| inputs.iter().map(|input| input.size(slot)).max().unwrap_or(1);
        let suits = |(_, form): &(_, &Form)| match form.tile {
            None if form.is_routine => size(form.col()) >= LONG_SPLIT,
            None => Tier::current().has_common() && inputs.iter().zip(&form.operands[1..]).all(is_column),
            Some(_) => {
                let (cols, rows) = (size(form.order[0]), size(form.order[1]));
                cols >= FEW_TILED.1 && rows >= FEW_TILED.0
            }
        };
        let (kernel, form) = self.variant.filter(suits).unwrap_or((self.kernel, self.form));
        Nest { fault: self.may_fault.then_some(self.outline.division), ..Nest::new(kernel, form) }
    }

    /// The extents to which `inputs` broadcast, and their names.
    pub fn domain(&self, cx: Cx<'_>, inputs: &[Value<'_>]) -> Result<(Extents, Layout)> {
        cx.check()?;
        let (domain, layout) = self.outline.meet(&self.form.summary, inputs, None)?;
        self.conform(&domain).map(|()| (domain, layout))
    }

    /// Checks that the form's static extents are those of `domain`.
    pub fn conform(&self, domain: &Extents) -> Result<()> {
        let own = &self.form.domain;
        check_type(
            &domain.slots()[MAX_RANK - own.rank.max(domain.rank())..],
            &own.extents[MAX_RANK - own.rank..],
        )
    }
}

/// What makes a nest a reduction.
#[derive(Clone, Copy)]
pub struct Folding {
    pub accumulator: &'static Accumulator,
    pub reduced: Slots,
    pub scale: Scale,
}

impl Folding {
    /// How often the totals of a tile are held, beside the levels of their tree. A rescue keeps the first results.
    pub fn outer_levels(&self) -> usize {
        1 + usize::from(self.scale.is_watched)
    }
}

/// An operation that needs all of its inputs in memory, and gives all of its result at once.
pub trait Whole {
    /// The cost of computing `out`.
    fn cost(&self, inputs: &[Value<'_>], out: &Extents) -> usize;

    /// Whether it obtains all its memory before it writes, so that it can write a target.
    fn is_atomic(&self) -> bool {
        false
    }

    /// Less work on the same inputs, if its result is wanted only in `part`.
    fn narrowed<'a>(&self, _: Cx<'a>, _inputs: &[Value<'_>], _part: &Part) -> Result<Option<Narrowed<'a>>> {
        Ok(None)
    }

    /// # Safety
    /// `inputs` are those that it was made for. `out` is dense and not empty, has the result's type and extents, may
    /// be written, and overlaps no input.
    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()>;
}

/// An operation that gives only a range of another's result along one slot.
pub struct Narrowed<'a> {
    pub work: &'a dyn Whole,
    pub slot: usize,
    pub range: Range<usize>,
}

/// A function of each line of one input along the last slot. The input has the result's other extents.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    /// Each element of its block is a line, whose step is the track's `lane`.
    pub kernel: &'a dyn Kernel,
    /// The cost of one element of the result.
    pub cost: usize,
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// The inputs broadcast to the domain, and have the kernel's types.
    Nest(Nest<'a>),
    /// The inputs follow each other along this slot, and have the result's type and its other extents.
    Join(usize),
    #[cfg_attr(not(feature = "fft"), allow(dead_code, reason = "only transforms are such"))]
    Lines(Lines<'a>),
    Whole(&'a dyn Whole),
}
