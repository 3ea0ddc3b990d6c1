//! An operation that has been checked but not computed. Its consumer asks it for one tile at a time, or has it stored.

use std::cell::Cell;
use std::sync::PoisonError;

use super::context::{Cx, Holding, Identity};
use super::produce::Sink;
use super::table::tabulated;
use super::value::Value;
use super::work::{Narrowed, Nest, Work};
use crate::element::DType;
use crate::error::Result;
use crate::nest::{Form, Walk};
use crate::schedule::Located;
use crate::schedule::limits::{
    FETCHED_AHEAD, FOLDS_FETCHED_AHEAD, LEAST_JOINED_TILE, LEAST_TILE, MOST_SCRATCH, SCRATCH, SMALL,
};
use crate::strided::{Extents, LAST, Layout, Slots};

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
    /// Whether it is elementwise, and it or such an input [is lazy](Nest::is_lazy).
    pub(super) is_lazy: bool,
    /// Whether it, or a deferred input, reads the statement's target.
    pub(super) reads_target: bool,
    /// The context that made it.
    owner: Identity,
    /// Holds its stored result. The root of a statement has none.
    pub(super) holding: Option<&'a Holding>,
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
    /// Whether it or a value under it reads a table.
    pub has_table: bool,
    /// The longest line of a function of lines under it, or 0.
    pub line: usize,
    /// Whether there is a fold under it.
    pub has_fold: bool,
    /// Whether it or a value under it is a fold that rounds, whose bits depend on the tiles that ask for it.
    pub rounds: bool,
    /// The elements that a tile should have for the sake of a contraction under it, or 0.
    pub contracted: usize,
    /// The scratch memory that such a contraction would like.
    pub ample: usize,
}

impl Profile {
    /// The elements that a tile should have at least.
    pub fn least_tile(&self) -> usize {
        self.contracted.max(self.line.next_multiple_of(64)).max(if self.has_join {
            LEAST_JOINED_TILE
        } else {
            LEAST_TILE
        })
    }

    /// Whether each tile should ask for the memory of the next. A gather waits for memory itself, and is slowed by that.
    pub fn looks_ahead(&self) -> bool {
        let is_worth = |(cost, footprint)| self.cost >= cost && self.footprint >= footprint;
        !self.has_table
            && (is_worth(FETCHED_AHEAD) || self.has_fold && FOLDS_FETCHED_AHEAD.into_iter().any(is_worth))
    }

    /// The same for an operand whose tiles each run forwards but follow each other backwards, as under `(a * b)[::-1]`. The CPU
    /// foresees none of those, however light the work.
    pub fn looks_back(&self) -> bool {
        !self.has_table && self.footprint >= FETCHED_AHEAD.1
    }

    /// The scratch memory with which it can have its [least tile](Profile::least_tile).
    pub fn scratch(&self) -> usize {
        let tiles = 2 * self.least_tile() * self.weight;
        (tiles + self.reserve + self.ample * 5 / 4).clamp(SCRATCH, MOST_SCRATCH)
    }
}

impl<'a> Deferred<'a> {
    /// The operation at the root of a statement. `inputs` have been [admitted](admit).
    #[inline(always)]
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
        let (mut reads_target, mut is_lazy) = (false, matches!(work, Work::Nest(nest) if nest.is_lazy()));
        for input in inputs {
            may_fault |= input.deferred.is_some_and(|input| input.may_fault);
            is_lazy |= input.pending().is_some_and(|input| input.is_lazy);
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
            is_lazy: is_lazy && extents == domain && !matches!(work, Work::Whole(_) | Work::Lines(_)),
            reads_target,
            owner: cx.address,
            holding: None,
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

    /// Whether that context has made it.
    pub(super) fn is_owned_by(&self, cx: Cx<'_>) -> bool {
        self.owner == cx.address
    }

    /// The slots that its work takes only whole.
    pub(super) fn whole(&self) -> Slots {
        match &self.work {
            Work::Nest(nest) => nest.form.whole(),
            Work::Lines(_) => Slots(1 << LAST),
            _ => Slots(0),
        }
    }

    /// The inputs that are yet to be computed, with their operations.
    pub(super) fn pending(&self) -> impl Iterator<Item = (usize, &'a Value<'a>, &'a Deferred<'a>)> + use<'a> {
        self.inputs.iter().enumerate().filter_map(|(k, input)| Some((k, input, input.pending()?)))
    }
}

/// Readies values to be the inputs of an operation in `cx`, which has this form if it is a nest.
#[inline]
pub(super) fn admit<'a>(cx: Cx<'a>, form: Option<&Form>, inputs: &mut [Value<'a>]) -> Result<()> {
    for (k, input) in (1..).zip(inputs) {
        // Each side of a product is given the other's inputs too, which need not broadcast to it.
        if form.is_some_and(|form| form.operands[k].dtype.is_none()) {
            *input = Value::NOTHING;
        }
        input.normalise();
        if input.deferred.is_some() {
            // A table is read beyond the elements that it shows.
            if !form.is_some_and(|form| form.operands[k].is_fixed) {
                input.isolate(cx)?;
            }
            input.claim(cx)?;
        }
    }
    Ok(())
}

impl<'a> Value<'a> {
    /// Makes a part of a lazy value a deferred value of its own. Whatever then stores it computes no other element. The
    /// same goes for the ends of a sorted one.
    pub(crate) fn isolate(&mut self, cx: Cx<'a>) -> Result<()> {
        self.normalise();
        let own = self.own_extents();
        let is_part = |deferred: &&Deferred<'_>| {
            (1..deferred.extents.count()).contains(&own.count()) && deferred.is_owned_by(cx)
        };
        let Some(deferred) = self.deferred.filter(is_part) else { return Ok(()) };
        if deferred.is_lazy {
            *self = self.apart(cx)?;
        } else if let (Work::Whole(whole), None) = (deferred.work, deferred.stored())
            && let Some(mut located) =
                Located::of(deferred.extents.slots(), self.offset, self.sizes(), &self.strides)
            && let Some(Narrowed { work, slot, range }) =
                whole.narrowed(cx, deferred.inputs, &located.part)?
        {
            super::took("narrowed");
            let extents = &deferred.extents.narrowed(slot, range.len());
            let less = put_off(cx, Work::Whole(work), deferred.inputs, extents, self.dtype, deferred.text)?;
            located.part.start[slot] -= range.start;
            let (first, strides) = located.part.under(&less.strides);
            let (offset, strides) = located.view(&strides);
            *self = Self { deferred: less.deferred, offset: first + offset, strides, ..*self };
        }
        Ok(())
    }

    /// Its own elements as a deferred value, which can be stored without the rest of what it is a view of.
    pub(super) fn apart(mut self, cx: Cx<'a>) -> Result<Self> {
        self.normalise();
        self.claim(cx)?;
        let own = self.own_extents();
        let part = put_off(cx, Work::Join(LAST), &[Self { extents: own, ..self }], &own, self.dtype, "")?;
        Ok(Self { extents: self.extents, layout: self.layout, ..part })
    }

    /// Checks that it may be computed in `cx`. What the samples of a batch share is stored, by the first that needs it.
    fn claim(&mut self, cx: Cx<'a>) -> Result<()> {
        let Some(deferred) = self.deferred else { return Ok(()) };
        cx.vouch(if deferred.owner == cx.address { cx.identity } else { deferred.owner });
        if let Some(sample) = cx.sample.filter(|_| deferred.owner != cx.address) {
            let _alone = sample.shared.lock().unwrap_or_else(PoisonError::into_inner);
            let took = (sample.took_heap.get(), sample.took_scratch.get());
            (self.base, self.deferred) = (deferred.keep(cx)?, None);
            // No sample will ask for this memory again.
            sample.took_heap.set(took.0);
            sample.took_scratch.set(took.1);
        }
        Ok(())
    }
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
    admit(cx, if let Work::Nest(nest) = work { Some(nest.form) } else { None }, inputs)?;
    if let Work::Nest(nest) = &work
        && let Some((lookup, inputs)) = tabulated(cx, nest, inputs, &domain, dtype)?
    {
        return Ok(put_off(cx, Work::Nest(lookup), &inputs, &domain, dtype, text)?.named(layout));
    }
    let count = domain.count();
    let is_cheap = || match work {
        Work::Whole(whole) => whole.cost(inputs, &domain) <= 64 * SMALL,
        Work::Nest(nest) => !nest.is_lazy(),
        Work::Join(_) | Work::Lines(_) => true,
    };
    let is_in_memory = || inputs.iter().all(|input| input.pending().is_none());
    if count > 0 && !(count <= SMALL && !cx.is_crowded(count) && is_cheap() && is_in_memory()) {
        return Ok(put_off(cx, work, inputs, &domain, dtype, text)?.named(layout));
    }
    let root = Deferred::new(cx, work, inputs, domain, dtype, text);
    if count == 0 {
        return Ok(Value::zeros(dtype, root.extents).named(layout));
    }
    let result = Value::temporary(cx, dtype, root.extents)?;
    // SAFETY: the caller's promise, and the temporary is new.
    unsafe { root.produce(cx, &Sink::new(Walk::dense(result.base, dtype.size(), result.sizes())))? };
    Ok(result.named(layout))
}

/// The value of an operation that is computed later.
#[inline(always)]
fn put_off<'a>(
    cx: Cx<'a>,
    work: Work<'a>,
    inputs: &[Value<'a>],
    domain: &Extents,
    dtype: DType,
    text: &'static str,
) -> Result<Value<'a>> {
    let (holding, inputs) = (Some(cx.holding()?), cx.put_all(inputs)?);
    let deferred =
        cx.put_with(|| Deferred { holding, ..Deferred::new(cx, work, inputs, *domain, dtype, text) })?;
    Ok(Value {
        deferred: Some(deferred),
        strides: deferred.extents.row_major(),
        ..Value::zeros(dtype, deferred.extents)
    })
}
