//! An operation that has been checked but not computed. Its consumer asks it for one tile at a time, or has it stored.

use std::cell::Cell;
use std::sync::PoisonError;

use super::context::{Block, Cx, Identity};
use super::outline::Outline;
use super::produce::Sink;
use super::value::Value;
use crate::element::DType;
use crate::error::Result;
use crate::nest::{Compiled, Expect, Form, Formed, Walk};
use crate::routine::{Accumulator, Kernel, Scale};
use crate::schedule::limits::{LEAST_JOINED_TILE, LEAST_TILE, MOST_SCRATCH, SCRATCH, SMALL};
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
}

impl<'a> Nest<'a> {
    /// Whether it must wait until it is known which elements are wanted, since any other might make it fail.
    pub fn is_lazy(&self) -> bool {
        self.folding.is_none() && (self.fault.is_some() || self.form.summary.is_opaque)
    }

    pub fn new(kernel: &'a dyn Kernel, form: &'static Form) -> Self {
        Self { kernel, form, fault: None, folding: None }
    }
}

/// A nest whose form gives the type of each operand, and which its guard has not admitted. It can be fed any inputs
/// that pass [`Typed::domain`].
pub struct Typed<'o, 'a> {
    kernel: &'a dyn Kernel,
    form: &'static Form,
    stretched: Option<(&'a dyn Kernel, &'static Form)>,
    may_fault: bool,
    pub outline: &'o Outline,
}

impl<'o, 'a> Typed<'o, 'a> {
    #[inline(always)]
    pub fn new<K: Compiled>(kernel: &'a K, may_fault: bool, outline: &'o Outline) -> Self {
        let stretched =
            if let Some((other, form)) = K::STRETCHED { Some((other(kernel), form)) } else { None };
        Self { kernel, form: K::Form::FORM, stretched, may_fault, outline }
    }

    pub fn form(&self) -> &'static Form {
        self.form
    }

    /// The nest that suits `inputs`.
    pub fn nest(&self, inputs: &[Value<'_>]) -> Nest<'a> {
        let is_column =
            |(input, expect): (&Value<'_>, &Expect)| expect.col != Some(0) || input.size(LAST) == 1;
        let suits = |(_, form): &(_, &Form)| {
            Tier::current().has_common() && inputs.iter().zip(&form.operands[1..]).all(is_column)
        };
        let (kernel, form) = self.stretched.filter(suits).unwrap_or((self.kernel, self.form));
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

/// An operation that needs all of its inputs in memory, and gives all of its result at once.
pub trait Whole {
    /// The cost of computing `out`.
    fn cost(&self, inputs: &[Value<'_>], out: &Extents) -> usize;

    /// Whether it obtains all its memory before it writes, so that it can write a target.
    fn is_atomic(&self) -> bool {
        false
    }

    /// # Safety
    /// `inputs` are those that it was made for. `out` is dense and not empty, has the result's type and extents, may
    /// be written, and overlaps no input.
    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()>;
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// The inputs broadcast to the domain, and have the kernel's types.
    Nest(Nest<'a>),
    /// The inputs follow each other along this slot, and have the result's type and its other extents.
    Join(usize),
    Whole(&'a dyn Whole),
}

/// The cells change only between loops, and on one thread.
pub struct Deferred<'a> {
    pub(super) work: Work<'a>,
    /// They are normalised.
    pub(super) inputs: &'a [Value<'a>],
    /// The extents that its loops walk, which are not empty.
    pub(super) domain: Extents,
    /// Those of its result: the domain, with 1 in any reduced slots.
    pub(super) extents: Extents,
    pub(super) dtype: DType,
    pub(super) text: &'static str,
    /// Whether it, or a deferred input, may divide by zero.
    pub(super) may_fault: bool,
    /// Whether it, or a deferred input, reads the statement's target.
    pub(super) reads_target: bool,
    /// The context that made it.
    owner: Identity,
    /// Holds its stored result. The root of a statement has none.
    pub(super) block: Option<&'a Block>,
    pub(super) stored: Cell<Option<*mut u8>>,
    /// How many running operations still need it.
    pub(super) users: Cell<u32>,
    pub(super) profile: Cell<Profile>,
}

/// What the last survey found out about a deferred value, given what was stored by then.
#[derive(Clone, Copy, Default)]
pub(super) struct Profile {
    /// The number of the last walk that came here, and how many of the users that walk met.
    pub walk: u64,
    pub met: u32,
    /// The cost of one element of its result.
    pub cost: usize,
    /// The scratch memory that one element of its domain fills, with its inputs.
    pub weight: usize,
    /// The scratch memory without which its inputs cannot be computed.
    pub reserve: usize,
    /// The most elements of any operand in memory from which it is computed.
    pub footprint: usize,
    /// Whether there is a join under it.
    pub has_join: bool,
}

impl Profile {
    /// The elements that a tile should have at least.
    pub fn least_tile(&self) -> usize {
        if self.has_join { LEAST_JOINED_TILE } else { LEAST_TILE }
    }

    /// The scratch memory with which it can have them.
    pub fn scratch(&self) -> usize {
        (2 * self.least_tile() * self.weight + self.reserve).clamp(SCRATCH, MOST_SCRATCH)
    }
}

impl<'a> Deferred<'a> {
    /// The operation at the root of a statement. `inputs` have been [admitted](admit).
    #[inline]
    pub(super) fn new(
        cx: Cx<'a>,
        work: Work<'a>,
        inputs: &'a [Value<'a>],
        domain: Extents,
        dtype: DType,
        text: &'static str,
    ) -> Self {
        let (extents, mut may_fault) = match work {
            Work::Nest(Nest { folding: Some(folding), fault, .. }) => {
                (domain.collapsed(folding.reduced), fault.is_some())
            }
            Work::Nest(nest) => (domain, nest.fault.is_some()),
            _ => (domain, false),
        };
        let mut reads_target = false;
        for input in inputs {
            may_fault |= input.deferred.is_some_and(|input| input.may_fault);
            reads_target |=
                input.target_of.is_some() || input.deferred.is_some_and(|input| input.reads_target);
        }
        let (stored, users, profile) = Default::default();
        Self {
            work,
            inputs,
            domain,
            extents,
            dtype,
            text,
            may_fault,
            reads_target,
            owner: cx.address,
            block: None,
            stored,
            users,
            profile,
        }
    }

    /// The first element of its result, if that is in memory.
    #[inline]
    pub(super) fn stored(&self) -> Option<*mut u8> {
        self.stored.get()
    }

    /// The inputs that are yet to be computed, with their operations.
    pub(super) fn pending(&self) -> impl Iterator<Item = (usize, &'a Value<'a>, &'a Deferred<'a>)> + use<'a> {
        self.inputs.iter().enumerate().filter_map(|(k, input)| Some((k, input, input.pending()?)))
    }
}

/// Readies values to be the inputs of an operation in `cx`. What the samples of a batch share is stored, by the first
/// that needs it.
#[inline]
pub(super) fn admit<'a>(cx: Cx<'a>, inputs: &mut [Value<'a>]) -> Result<()> {
    for input in inputs {
        input.normalise();
        let Some(deferred) = input.deferred else { continue };
        cx.vouch(if deferred.owner == cx.address { cx.identity } else { deferred.owner });
        if let Some(sample) = cx.sample.filter(|_| deferred.owner != cx.address) {
            let _alone = sample.shared.lock().unwrap_or_else(PoisonError::into_inner);
            let took = (sample.took_heap.get(), sample.took_scratch.get());
            (input.base, input.deferred) = (deferred.keep(cx)?, None);
            // No sample will ask for this memory again.
            sample.took_heap.set(took.0);
            sample.took_scratch.set(took.1);
        }
    }
    Ok(())
}

/// The result of an operation, with any reduced slots kept, and with that `layout`. It is computed now if it is small and its inputs are in
/// memory.
///
/// # Safety
/// `inputs` are as `work` asks, over `domain`. A reduction has at least one element for each total.
pub(super) unsafe fn defer<'a>(
    cx: Cx<'a>,
    work: Work<'a>,
    inputs: &mut [Value<'a>],
    domain: Extents,
    layout: Layout,
    dtype: DType,
    text: &'static str,
) -> Result<Value<'a>> {
    cx.check()?;
    admit(cx, inputs)?;
    let root = Deferred::new(cx, work, inputs, domain, dtype, text);
    if domain.count() == 0 {
        return Ok(Value::zeros(dtype, root.extents).named(layout));
    }
    let is_cheap = match work {
        Work::Whole(whole) => whole.cost(inputs, &domain) <= 64 * SMALL,
        Work::Nest(nest) => !nest.is_lazy(),
        Work::Join(_) => true,
    };
    if domain.count() <= SMALL
        && !cx.is_crowded(domain.count())
        && is_cheap
        && root.pending().next().is_none()
    {
        let result = Value::temporary(cx, dtype, root.extents)?;
        // SAFETY: the caller's promise, and the temporary is new.
        unsafe { root.produce(cx, &Sink::new(Walk::dense(result.base, dtype.size(), result.sizes())))? };
        return Ok(result.named(layout));
    }
    let deferred = Deferred::new(cx, work, cx.put_all(inputs)?, domain, dtype, text);
    let deferred = cx.put(Deferred { block: Some(cx.block()?), ..deferred })?;
    Ok(Value {
        deferred: Some(deferred),
        layout,
        strides: deferred.extents.row_major(),
        ..Value::zeros(dtype, deferred.extents)
    })
}
