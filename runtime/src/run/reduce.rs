//! Reductions: a formula is folded in its own nest, and the position of an extreme is found by the library's.

use std::marker::PhantomData;

use super::context::Cx;
use super::deferred::{Folding, Nest, Work, conform, defer};
use super::guard;
use super::map::{adapted, assert_is_no_update};
use super::outline::Outline;
use super::value::Value;
use crate::element::{DType, Number, Primitive};
use crate::error::{Result, error};
use crate::nest::fold::{Fold, Totals, finish};
use crate::nest::{FoldNest, Form, Formed, Formula, Patterned, Patterns, Walk};
use crate::routine::search::Search;
use crate::routine::{Accumulator, Scale};
use crate::strided::{Extents, Layout, MAX_RANK, Sizes, Slots, each_slot};

/// What a reduction makes of its totals.
#[derive(Clone, Copy)]
pub enum Finish {
    /// The totals themselves. This is the value of no elements, if there is one.
    Total(Option<i8>),
    /// The mean with this many degrees of freedom taken away, or its root.
    Mean { ddof: i128, takes_root: bool },
}

impl Finish {
    pub const MEAN: Self = Self::Mean { ddof: 0, takes_root: false };

    #[inline(always)]
    fn scale(self, terms: usize) -> Scale {
        let Self::Mean { ddof, takes_root } = self else { return Scale::NONE };
        let divisor = match ddof {
            0 => terms as isize as f64,
            _ if terms as i128 > ddof.max(0) => (terms as i128).saturating_sub(ddof) as f64,
            _ => f64::NAN,
        };
        Scale { divisor: Some(divisor), takes_root }
    }
}

/// Some axes of a value: a bit for each that is counted from the start, and for each that is counted from the end.
pub const fn slots_of(from_start: u8, from_end: u8, rank: usize) -> Slots {
    let all = (((1_u16 << rank) - 1) << (MAX_RANK - rank)) as u8;
    Slots((from_start << (MAX_RANK - rank) | from_end.reverse_bits() >> (8 - MAX_RANK)) & all)
}

/// The form that folds the formula `F` of `Inputs`, whose value has the pattern `Domain`, over those axes.
pub struct Reducing<F, Inputs, Domain, const FROM_START: u8, const FROM_END: u8>(
    PhantomData<(F, Inputs, Domain)>,
);

impl<F: Formula, Inputs: Patterns, Domain: Patterned, const FROM_START: u8, const FROM_END: u8> Formed
    for Reducing<F, Inputs, Domain, FROM_START, FROM_END>
{
    const FORM: &'static Form = &Form::fold(
        F::SUMMARY,
        F::Value::DTYPE,
        Inputs::ALL,
        Domain::PATTERN,
        slots_of(FROM_START, FROM_END, Domain::PATTERN.rank),
    );
}

/// Folds a formula of `inputs` with `O`, in the form `S`, which is for that formula. The reduced axes stay, with extent 1.
#[inline(always)]
pub fn fold<'a, F: Formula, S: Formed + 'a, O: Fold, const N: usize>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: [Value<'a>; N],
    outline: &Outline,
    how: Finish,
) -> Result<Value<'a>> {
    let sizes = guard::domain::<S, N>(&inputs);
    if admits::<F, S, O, N>(&inputs, &sizes) {
        // SAFETY: the guard has admitted them.
        return unsafe { enter::<F, S, O, N>(cx, formula, &inputs, &sizes, outline, how) };
    }
    Ok(adapt(cx, &Folded::of::<F, S, O>(formula, outline), outline, &mut { inputs }, how)?.computed())
}

#[inline(always)]
pub(super) fn admits<F: Formula, S: Formed, O: Fold, const N: usize>(
    inputs: &[Value<'_>; N],
    sizes: &Sizes,
) -> bool {
    assert_is_no_update::<F>();
    assert!(
        const { S::FORM.summary.reads == F::SUMMARY.reads && size_of::<F::Value>() == S::FORM.dtype().size() }
    );
    guard::admits::<S, N>(inputs, sizes, const { Totals::<F::Value, O>::ACCUMULATOR.rounds })
}

/// # Safety
/// [`admits`] has passed the inputs.
#[inline(always)]
pub(super) unsafe fn enter<'a, F: Formula, S: Formed, O: Fold, const N: usize>(
    cx: Cx<'a>,
    formula: &F,
    inputs: &[Value<'a>; N],
    sizes: &Sizes,
    outline: &Outline,
    how: Finish,
) -> Result<Value<'a>> {
    let (mut kept, mut terms) = (*sizes, 1);
    each_slot!(slot in const { S::FORM.domain.rank } => if S::FORM.reduced.has(slot) {
        terms *= std::mem::replace(&mut kept[slot], 1);
    });
    let out = Value::temporary(cx, F::Value::DTYPE, Extents::of_slots(kept, const { S::FORM.domain.rank }))?;
    let (accumulator, len) = (Totals::<F::Value, O>::ACCUMULATOR, out.extents.count());
    // SAFETY: the caller's promise. The totals are new and dense, and are started if the nest adds to them.
    unsafe {
        if const { S::FORM.updates && S::FORM.has_few_totals() } {
            Totals::<F::Value, O>::start(out.base, len);
        } else if const { S::FORM.updates } {
            (accumulator.start)(out.base, len);
        }
        guard::enter(cx, FoldNest::<F, S, O>::of(formula), inputs, (&out, 0), sizes, outline)?;
        if const { S::FORM.has_few_totals() } {
            finish::<F::Value>(out.base, len, how.scale(terms));
        } else if let Finish::Mean { .. } = how {
            (accumulator.finish)(out.base, len, how.scale(terms));
        }
    }
    Ok(out)
}

/// The nest of a typed form, with its own accumulator.
pub(super) struct Folded<'a>(Nest<'a>, &'static Accumulator);

impl<'a> Folded<'a> {
    #[inline(always)]
    pub fn of<F: Formula, S: Formed + 'a, O: Fold>(formula: &'a F, outline: &Outline) -> Self {
        Self(adapted(formula, FoldNest::<F, S, O>::of(formula), outline), Totals::<F::Value, O>::ACCUMULATOR)
    }
}

#[inline(never)]
pub(super) fn adapt<'a>(
    cx: Cx<'a>,
    Folded(nest, accumulator): &Folded<'a>,
    outline: &Outline,
    inputs: &mut [Value<'a>],
    how: Finish,
) -> Result<Value<'a>> {
    let (domain, layout) = outline.meet(&nest.form.summary, inputs, None)?;
    conform(nest.form, &domain)?;
    let folding = Folding { accumulator, reduced: nest.form.reduced, scale: Scale::NONE };
    // SAFETY: the inputs have the types of the form, and broadcast to the domain.
    Ok(unsafe {
        reduce(
            cx,
            Nest { folding: Some(folding), ..*nest },
            inputs,
            domain,
            nest.form.dtype(),
            how,
            outline.text,
        )
    }?
    .named(layout))
}

/// # Safety
/// As for [`defer`], but there may be no terms.
unsafe fn reduce<'a>(
    cx: Cx<'a>,
    mut nest: Nest<'a>,
    inputs: &mut [Value<'a>],
    domain: Extents,
    dtype: DType,
    how: Finish,
    text: &'static str,
) -> Result<Value<'a>> {
    let folding = nest.folding.as_mut().expect("a reduction folds");
    let terms = folding.reduced.iter().map(|slot| domain.slots()[slot]).product();
    if terms == 0 {
        let nothing = match how {
            Finish::Total(Some(identity)) => Number::Int(identity.into()),
            Finish::Total(None) => {
                return Err(error!(Empty, "there is no extreme over an empty axis of shape {domain}"));
            }
            Finish::Mean { .. } => Number::Float(f64::NAN),
        };
        return Value::filled(cx, dtype, Extents::SCALAR, &|_| nothing)?
            .broadcast_to(domain.collapsed(folding.reduced));
    }
    folding.scale = how.scale(terms);
    // SAFETY: the caller's promise, and there are terms.
    unsafe { defer(cx, Work::Nest(nest), inputs, domain, dtype, text) }
}

const SEARCH: &Form = &Form { updates: true, ..Form::with_fixed(2) };

/// The `i64` position of each least or `GREATEST` element of type `T`, in row-major order over the `reduced` slots.
/// Those stay, with extent 1.
#[inline(always)]
pub fn search<'a, T: Primitive, const GREATEST: bool>(
    cx: Cx<'a>,
    x: Value<'a>,
    reduced: Slots,
) -> Result<Value<'a>> {
    assert!(x.dtype == T::DTYPE && size_of::<T>() == T::DTYPE.size(), "the element type of a search");
    let (kernel, accumulator) = (Search::<T, GREATEST>::KERNEL, Search::<T, GREATEST>::ACCUMULATOR);
    let inputs = [x.named(Layout::NONE), Value::positions(x.extents.collapsed(Slots(!reduced.0)))];
    // SAFETY: a search takes values of its type and their positions. Its totals are new and are started, and it leaves
    // `i64` in their place.
    let found = unsafe {
        if guard::admits_routine(&inputs, &x.extents) {
            let kept = x.extents.collapsed(reduced);
            let found = Value::dense(cx.allocate(kept.count(), accumulator.size)?, DType::I64, kept);
            (accumulator.start)(found.base, kept.count());
            guard::enter_routine(
                kernel,
                SEARCH,
                &x.extents,
                Walk { size: accumulator.size, ..found.walk_now() },
                &inputs,
                2,
            );
            (accumulator.finish)(found.base, kept.count(), Scale::NONE);
            found
        } else {
            let folding = Some(Folding { accumulator, reduced, scale: Scale::NONE });
            let nest = Nest { folding, ..Nest::new(kernel, SEARCH, 8) };
            reduce(cx, nest, &mut { inputs }, x.extents, DType::I64, Finish::Total(None), "")?.computed()
        }
    };
    Ok(found.named(x.layout))
}
