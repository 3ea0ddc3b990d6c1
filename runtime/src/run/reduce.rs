//! Reductions: a formula is folded in its own nest, and searches and `prod` by the library's.

use std::marker::PhantomData;

use arrayvec::ArrayVec;

use super::bag::bag;
use super::context::Cx;
use super::deferred::defer;
use super::guard;
use super::inputs::Inputs;
use super::map::assert_is_no_update;
use super::outline::Outline;
use super::value::Value;
use super::work::{Folding, Nest, Typed, Work};
use crate::element::{DType, Number, Primitive};
use crate::error::{Result, error};
use crate::nest::fold::{Fold, Prod, Sum, Totals, finish};
use crate::nest::in_order::InOrder;
use crate::nest::{Compiled, FoldNest, Form, Formed, Formula, Patterned, Patterns, Walk};
use crate::routine::range::Rescue;
use crate::routine::search::{SHORT_LINE, Search, ShortSearch};
use crate::routine::{Accumulator, Kernel, Scale};
use crate::schedule::count;
use crate::schedule::limits::DIRECT;
use crate::shape::rank::Rank;
use crate::strided::{Extents, LAST, Layout, MAX_RANK, Sizes, Slots, each_slot};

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

    /// What is left to do after a nest that perhaps `divides`.
    #[inline(always)]
    fn after(self, divides: bool) -> Self {
        if divides { Self::Total(None) } else { self }
    }

    #[inline(always)]
    fn scale(self, terms: usize, is_watched: bool) -> Scale {
        let Self::Mean { ddof, takes_root } = self else { return Scale { is_watched, ..Scale::NONE } };
        let divisor = match ddof {
            0 => terms as isize as f64,
            _ if terms as i128 > ddof.max(0) => (terms as i128).saturating_sub(ddof) as f64,
            _ => f64::NAN,
        };
        Scale { divisor, takes_root, is_watched }
    }
}

/// Some axes of a value: a bit for each that is counted from the start, and for each that is counted from the end.
pub const fn slots_of(from_start: u8, from_end: u8, rank: usize) -> Slots {
    let all = (((1_u16 << rank) - 1) << (MAX_RANK - rank)) as u8;
    Slots((from_start << (MAX_RANK - rank) | from_end.reverse_bits() >> (8 - MAX_RANK)) & all)
}

/// The form that folds the formula `F` of inputs with the patterns `Own`, whose value has the pattern `Domain`, over those axes.
pub struct Reducing<F, Own, Domain, const FROM_START: u8, const FROM_END: u8>(PhantomData<(F, Own, Domain)>);

impl<F: Formula, Own: Patterns, Domain: Patterned, const FROM_START: u8, const FROM_END: u8> Formed
    for Reducing<F, Own, Domain, FROM_START, FROM_END>
{
    const FORM: &'static Form = &Form::fold(
        F::SUMMARY,
        F::Value::DTYPE,
        Own::ALL,
        Domain::PATTERN,
        slots_of(FROM_START, FROM_END, Domain::PATTERN.rank),
    );
}

/// A reduction that its guard has not admitted.
pub struct Folded<'o, 'a> {
    typed: Typed<'o, 'a>,
    accumulator: &'static Accumulator,
    how: Finish,
    rescue: Option<&'a dyn Rescue>,
    /// Whether it is a sum or a mean, and whether its nest then divides each total itself.
    adds: bool,
    divides: bool,
}

/// Folds a formula of `inputs` with `O`, in the form `S`, which is for that formula. The reduced axes stay, with extent 1.
/// What the guard does not admit is given to `adapt`.
#[inline(always)]
pub fn fold<'o, 'a, F: Formula, S: Formed + 'a, O: Fold, R: Rank>(
    cx: Cx<'a>,
    formula: &'a F,
    inputs: &impl Inputs<'a>,
    outline: &'o Outline,
    how: Finish,
    text: &'static str,
    adapt: impl FnOnce(Folded<'o, 'a>, Cx<'a>, &mut [Value<'a>]) -> Result<Value<'a>>,
) -> Value<'a, R> {
    assert_is_no_update::<F>();
    if const { S::FORM.summary.reads != F::SUMMARY.reads || size_of::<F::Value>() != S::FORM.dtype().size() }
    {
        panic!("the form of a reduction");
    }
    let (kernel, accumulator) = (FoldNest::<F, S, O>::of(formula), Totals::<F::Value, O>::ACCUMULATOR);
    let (dtype, mut sizes) = (F::Value::DTYPE, S::SIZES);
    let divides = const { FoldNest::<F, S, O>::DIVISOR.is_some() };
    // A contraction repays the adapter sooner.
    let is_admitted = guard::admits(cx, S::FORM, inputs, &mut sizes, accumulator.rounds)
        && (const { FoldNest::<F, S, O>::VARIANT.is_none() } || count(&sizes) <= DIRECT / 2);
    let mut kept = sizes;
    let terms = collapse(&mut kept, S::FORM);
    'direct: {
        let size = size_of::<F::Value>();
        let room = if is_admitted { cx.try_store(count(&kept) * size, count(&sizes) * size) } else { None };
        let Some(first) = room else { break 'direct };
        let (first, len) = (first.as_ptr(), count(&kept));
        // SAFETY: the guard has admitted the inputs. The totals are new and dense, and are started if the nest adds to them.
        unsafe {
            let out = Value::dense(first, dtype, &kept, const { S::FORM.domain.rank });
            if const { S::FORM.updates && S::FORM.has_few_totals() } {
                Totals::<F::Value, O>::start(first, len);
            } else if const { S::FORM.updates } {
                (accumulator.start)(first, len);
            }
            // A zero divisor is an error only if the totals are used, which the adapter finds out.
            if guard::enter(cx, kernel, inputs, &out, 0, &sizes, "").is_err() {
                break 'direct;
            }
            let scale = how.after(divides).scale(terms, const { FoldNest::<F, S, O>::RESCUE.is_some() });
            let is_in_doubt = if const { S::FORM.has_few_totals() } {
                finish::<F::Value>(first, len, scale)
            } else {
                scale != Scale::NONE && (accumulator.finish)(first, len, scale)
            };
            if !is_in_doubt {
                return out;
            }
        }
    }
    let folded = Folded {
        typed: Typed::new(kernel, const { F::SUMMARY.traps } && formula.may_fault(), outline),
        accumulator,
        how,
        rescue: if let Some(rescue) = FoldNest::<F, S, O>::RESCUE { Some(rescue(kernel)) } else { None },
        adds: O::ADDS,
        divides,
    };
    Value::<R>::settled(cx, text, dtype, adapt(folded, cx, inputs.untyped().as_mut())).computed()
}

/// Sets the reduced slots to 1, and gives the number of terms in each total.
#[inline(always)]
fn collapse(sizes: &mut Sizes, form: &Form) -> usize {
    let mut terms = 1_usize;
    each_slot!(slot in form.domain.rank => if form.reduced.has(slot) {
        (terms, sizes[slot]) = (terms.wrapping_mul(sizes[slot]), 1);
    });
    terms
}

impl<'a> Folded<'_, 'a> {
    pub(super) fn form(&self) -> &'static Form {
        self.typed.form()
    }

    #[inline(never)]
    pub fn adapt(self, cx: Cx<'a>, inputs: &mut [Value<'a>]) -> Result<Value<'a>> {
        let (Self { typed, accumulator, how, rescue, .. }, form) = (&self, self.form());
        let ((domain, layout), text) = (typed.domain(cx, inputs)?, typed.outline.text);
        let folding = Some(Folding { accumulator, reduced: form.reduced, scale: Scale::NONE });
        if self.adds
            && form.summary.copies
            && let Some((nest, picked)) = bag(cx, inputs[form.summary.first_input()], form.reduced)?
        {
            let nest = Nest { folding, rescue: rescue.and(nest.rescue), ..nest };
            let picked = &mut picked.iter().copied().collect::<ArrayVec<_, { 1 + MAX_RANK }>>();
            // SAFETY: these are the inputs of a gather whose result is the domain, and has the type of the totals.
            return unsafe { reduce(cx, nest, picked, domain, layout, form.dtype(), *how, text) };
        }
        let nest = Nest { folding, rescue: *rescue, ..typed.nest(inputs) };
        // SAFETY: the inputs have the types of the form, and broadcast to the domain.
        unsafe { reduce(cx, nest, inputs, domain, layout, form.dtype(), how.after(self.divides), text) }
    }
}

/// # Safety
/// As for [`defer`], but there may be no terms.
#[allow(clippy::too_many_arguments, reason = "they are those of `defer`")]
unsafe fn reduce<'a>(
    cx: Cx<'a>,
    mut nest: Nest<'a>,
    inputs: &mut [Value<'a>],
    domain: Extents,
    layout: Layout,
    dtype: DType,
    how: Finish,
    text: &'static str,
) -> Result<Value<'a>> {
    let folding = nest.folding.as_mut().expect("a reduction folds");
    let terms = domain.collapsed(Slots(!folding.reduced.0)).count();
    if terms == 0 {
        let nothing = match how {
            Finish::Total(Some(0)) => {
                return Ok(Value::zeros(dtype, domain.collapsed(folding.reduced)).named(layout));
            }
            Finish::Total(Some(identity)) => Number::Int(identity.into()),
            Finish::Total(None) => {
                return Err(error!(Empty, "there is no extreme over an empty axis of shape {domain}"));
            }
            Finish::Mean { .. } => Number::Float(f64::NAN),
        };
        let all = Value::filled(cx, dtype, Extents::SCALAR, &|_| nothing)?
            .broadcast_to(domain.collapsed(folding.reduced));
        return Ok(all?.named(layout));
    }
    folding.scale = how.scale(terms, nest.rescue.is_some());
    // SAFETY: the caller's promise, and there are terms.
    unsafe { defer(cx, Work::Nest(nest), inputs, domain, layout, dtype, text) }
}

const SEARCH: &Form = &Form { updates: true, cost: 8, ..Form::with_fixed(2) };
/// Its tiles hold whole lines, so it needs no totals but its results.
const SHORT_SEARCH: &Form = &Form { cols: Some(SHORT_LINE), updates: false, ..*SEARCH };

/// The `i64` position of each least or `GREATEST` element of type `T`, in row-major order over the `reduced` slots.
/// Those stay, with extent 1.
#[inline(never)]
pub fn search<'a, T: Primitive, R: Rank, const GREATEST: bool>(
    cx: Cx<'a>,
    x: &Value<'a, R>,
    reduced: Slots,
) -> Result<Value<'a, R>> {
    assert!(x.dtype == T::DTYPE && size_of::<T>() == T::DTYPE.size(), "the element type of a search");
    const { assert!(!T::DTYPE.is_complex(), "complex numbers have no order") };
    let (kernel, accumulator, form): (&dyn Kernel, _, _) =
        if reduced == Slots(1 << LAST) && (2..=SHORT_LINE).contains(&x.size(LAST)) {
            (ShortSearch::<T, GREATEST>::KERNEL, Totals::<i64, Sum>::ACCUMULATOR, SHORT_SEARCH)
        } else {
            (Search::<T, GREATEST>::KERNEL, Search::<T, GREATEST>::ACCUMULATOR, SEARCH)
        };
    let inputs = [*x, Value::positions(x.shape().collapsed(Slots(!reduced.0))).ranked()];
    let folding = Folding { accumulator, reduced, scale: Scale::NONE };
    // SAFETY: a search takes values of its type and their positions, and leaves `i64`.
    unsafe { by_routine(cx, (kernel, form), folding, inputs, DType::I64, Finish::Total(None)) }
}

const IN_ORDER: &Form = &Form { updates: true, is_ordered: true, cost: 32, ..Form::ANY };

/// The product of elements of type `T`, in row-major order over the `reduced` slots. Those stay, with extent 1.
#[inline(never)]
pub fn multiplied<'a, T: Primitive, R: Rank>(
    cx: Cx<'a>,
    x: &Value<'a, R>,
    reduced: Slots,
) -> Result<Value<'a, R>> {
    assert!(x.dtype == T::DTYPE && size_of::<T>() == T::DTYPE.size(), "the element type of a product");
    let accumulator = const { &Accumulator { rounds: false, ..*Totals::<T, Prod>::ACCUMULATOR } };
    let (kernel, folding) =
        (&InOrder::<T>(PhantomData), Folding { accumulator, reduced, scale: Scale::NONE });
    // SAFETY: the kernel takes values of that type, and leaves the same.
    unsafe { by_routine(cx, (kernel, IN_ORDER), folding, [*x], T::DTYPE, Finish::Total(Some(1))) }
}

/// Folds the first input with a kernel of the library.
///
/// # Safety
/// The kernel has that form, and takes these inputs, which broadcast to the first. Its accumulator leaves that type.
#[inline(always)]
unsafe fn by_routine<'a, R: Rank, const INPUTS: usize>(
    cx: Cx<'a>,
    (kernel, form): (&'a dyn Kernel, &'static Form),
    folding: Folding,
    inputs: [Value<'a, R>; INPUTS],
    dtype: DType,
    how: Finish,
) -> Result<Value<'a, R>> {
    let (x, accumulator) = (&inputs[0], folding.accumulator);
    let (domain, kept) = (x.shape(), x.shape().collapsed(folding.reduced));
    // SAFETY: the caller's promise. The totals are new, and are started if the kernel updates them.
    unsafe {
        if !guard::admits_routine(&inputs, &domain) {
            let nest = Nest { folding: Some(folding), ..Nest::new(kernel, form) };
            return Ok(
                reduce(cx, nest, &mut inputs.map(Value::untyped), domain, x.layout, dtype, how, "")?.ranked()
            );
        }
        let totals =
            Value::<R>::dense(cx.allocate(kept.count(), accumulator.size)?, dtype, kept.slots(), x.rank());
        if form.updates {
            (accumulator.start)(totals.base, kept.count());
        }
        guard::enter_routine(
            kernel,
            form,
            &domain,
            Walk { size: accumulator.size, ..totals.walk_now() },
            &inputs,
        );
        if form.updates {
            (accumulator.finish)(totals.base, kept.count(), Scale::NONE);
        }
        Ok(totals.named(x.layout))
    }
}
