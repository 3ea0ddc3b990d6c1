//! Runs costly elementwise work on many bytes as a lookup in a table of its 256 values.
//!
//! A value never depends on its position, so the table has the same bits as the work that it replaces.

use super::context::Cx;
use super::deferred::{Deferred, defer};
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::DType;
use crate::error::Result;
use crate::nest::Form;
use crate::routine::indexed::{Axis, Gather};
use crate::schedule::limits::{DIRECT, TABLED_ROW};
use crate::strided::{Bounds, Extents, Layout, MAX_RANK, Slots, Strides};

const ENTRIES: usize = 256;
/// The most stages that are followed down to their bytes.
const MOST_STAGES: usize = 16;

/// Its address tells a lookup from any other work.
static LOOKUP: Form = Form { cost: 4, ..Form::with_fixed(1) };
static BYTES: [u8; ENTRIES] = {
    let (mut bytes, mut at) = ([0; ENTRIES], 0);
    while at < ENTRIES {
        (bytes[at], at) = (at as u8, at + 1);
    }
    bytes
};

/// A lookup and its inputs, if that is faster than `nest`, which gives `dtype` over `domain`. `inputs` have been admitted.
#[inline]
pub(super) fn tabulated<'a>(
    cx: Cx<'a>,
    nest: &Nest<'a>,
    inputs: &[Value<'a>],
    domain: &Extents,
    dtype: DType,
) -> Result<Option<(Nest<'a>, [Value<'a>; 2])>> {
    let is_lookup = |input: &Value<'_>| input.pending().is_some_and(Deferred::is_lookup);
    // A lookup of bytes is vectorised, and one of wider values is not.
    let gains = || {
        nest.form.cost > 0
            || dtype.size() == 1 && nest.form.summary.has_floats
            || inputs.iter().any(is_lookup)
    };
    if domain.count() <= DIRECT || !gains() {
        return Ok(None);
    }
    let mut finder = Finder { domain, bytes: None, stages: 0 };
    let (true, Some(bytes)) = (finder.follows(nest, inputs), finder.bytes) else { return Ok(None) };
    if row_of(domain, &bytes.strides) < TABLED_ROW {
        return Ok(None);
    }
    super::took("table");
    let axes = const { &[Axis { dtype: DType::U8, bounds: Bounds::Strict, size: ENTRIES, stride: 1 }] };
    let table = Value { base: entries(cx, nest, inputs, dtype)?, ..Value::zeros(dtype, *domain) };
    Ok(Some((
        Nest::new(cx.put(Gather { size: dtype.size(), axes })?, &LOOKUP),
        [table, Value { dtype: DType::U8, ..bytes }],
    )))
}

/// The number of elements that are contiguous.
pub(super) fn row_of(extents: &Extents, strides: &Strides) -> usize {
    let mut len = 1;
    for slot in (0..MAX_RANK).rev().filter(|&slot| extents.slots()[slot] > 1) {
        if strides[slot] != len as isize {
            break;
        }
        len *= extents.slots()[slot];
    }
    len
}

impl Deferred<'_> {
    fn is_lookup(&self) -> bool {
        matches!(self.work, Work::Nest(nest) if std::ptr::eq(nest.form, &LOOKUP))
    }
}

fn is_uniform(value: &Value<'_>) -> bool {
    value.strides == [0; MAX_RANK]
        && !value.pending().is_some_and(|deferred| deferred.may_fault || deferred.is_lazy)
}

/// Looks for the one tensor of bytes on which a value depends, element for element.
struct Finder<'s, 'a> {
    domain: &'s Extents,
    bytes: Option<Value<'a>>,
    stages: usize,
}

impl<'a> Finder<'_, 'a> {
    fn follows(&mut self, nest: &Nest<'a>, inputs: &[Value<'a>]) -> bool {
        let form = nest.form;
        let is_map = !form.is_routine && nest.folding.is_none() && !nest.is_lazy() && !form.updates;
        self.stages += 1;
        if std::ptr::eq(form, &LOOKUP) {
            return self.meets(&inputs[1]);
        }
        if !is_map || form.whole() != Slots(0) || self.stages > MOST_STAGES {
            return false;
        }
        // The table is computed along the columns, so each input that varies must be read along them.
        if inputs
            .iter()
            .zip(&form.operands[1..])
            .any(|(input, expect)| expect.col == Some(0) && !is_uniform(input))
        {
            return false;
        }
        let follows = |input: &Value<'a>| match input.pending() {
            _ if is_uniform(input) => true,
            None => matches!(input.dtype, DType::U8 | DType::I8) && self.meets(input),
            Some(deferred @ Deferred { work: Work::Nest(nest), .. }) => {
                input.is_all_of(deferred)
                    && input.sizes() == self.domain.slots()
                    && self.follows(nest, deferred.inputs)
            }
            Some(_) => false,
        };
        inputs.iter().all(follows)
    }

    /// Whether these are the same bytes as any before.
    fn meets(&mut self, bytes: &Value<'a>) -> bool {
        let first = self.bytes.get_or_insert(*bytes);
        bytes.deferred.is_none()
            && bytes.sizes() == self.domain.slots()
            && (first.first(), first.strides, first.target_of)
                == (bytes.first(), bytes.strides, bytes.target_of)
    }
}

/// The values of a nest that a [`Finder`] has followed, for each byte.
fn entries<'a>(cx: Cx<'a>, nest: &Nest<'a>, inputs: &[Value<'a>], dtype: DType) -> Result<*mut u8> {
    if std::ptr::eq(nest.form, &LOOKUP) {
        return Ok(inputs[0].first());
    }
    let mut sizes = [1; MAX_RANK];
    sizes[nest.form.col()] = ENTRIES;
    let (line, mut own) = (Extents::of_slots(sizes, MAX_RANK), smallvec::SmallVec::<[_; 4]>::new());
    for input in inputs {
        let along = |base: *mut u8| Value::row_major(base, input.dtype, line);
        own.push(match input.pending() {
            _ if is_uniform(input) => Value { extents: Extents::SCALAR, ..*input }.in_memory(cx)?,
            Some(deferred @ Deferred { work: Work::Nest(nest), .. }) => {
                along(entries(cx, nest, deferred.inputs, input.dtype)?)
            }
            _ => along(BYTES.as_ptr().cast_mut()),
        });
    }
    // SAFETY: the inputs have the types of the nest's own, and broadcast to the line, which runs along its columns.
    let table = unsafe { defer(cx, Work::Nest(*nest), &mut own, line, Layout::NONE, dtype, "") }?;
    table.contiguous(cx)
}
