//! The ends of a statement: a new tensor, a view, or a write.

use std::marker::PhantomData;

use super::context::Context;
use super::held::Held;
use super::kind::Kind;
use super::node::{Apply, Current, Facts, Function, Node};
use super::operand::Lends;
use super::operator::Operator;
use super::place::{Place, Writable};
use super::region::Region;
use super::rule::{Suits, Updates};
use super::shortcut;
use super::stored::Stored;
use super::term::{Expr, Term};
use super::typing::Type;
use crate::element::{Element, FitIn, Primitive, Promote};
use crate::error::Result;
use crate::kernel::{Input, Inputs, Kernel, Lane, Output, Spreading, map_block};
use crate::ops::indexed;
use crate::plan::build::{Arg, Assignment, Indexed, Mode, Selector};
use crate::shape::ToShape;
use crate::shape::axes::Axes;
use crate::shape::bits::Bit;
use crate::simd::Tier;
use crate::tensor::{RawView, Tensor, View, ViewMut};

/// Computes a result.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn evaluate<X, T, A, K>(cx: &Context, text: &'static str, x: X) -> Result<K::Of<Tensor<T, A::Shape>>>
where
    X: Term<Type: Promote<Settled = T>, Literals: FitIn<T>, Axes = A, Kind = K>,
    T: Element,
    A: Axes + ToShape,
    K: Kind,
{
    let region = Region::new(x.convert::<T>(cx, text), false);
    if const { !K::BATCHED && shortcut::is_small::<A>() } {
        cx.statement(None)?;
        if let Some(tensor) = shortcut::evaluate_small::<_, A, A::Shape>(&region) {
            return single::<_, K>(Ok(tensor), text);
        }
    } else if const { !K::BATCHED && shortcut::has_few_inputs::<X::As<T>>() } {
        cx.statement(None)?;
        // SAFETY: the region was made without `Current`.
        if let Some(tensor) = unsafe { shortcut::evaluate_few(&region) } {
            return single::<_, K>(tensor, text);
        }
    } else if const { !K::BATCHED && !X::As::<T>::COPIES } {
        // SAFETY: the region was made without `Current`.
        return unsafe { lined_or_planned::<T, A, K>(cx, text, &region) };
    }
    // The move keeps the shortcut from having to store the region.
    planned::<T, A, K>(cx, text, &{ region })
}

/// # Safety
/// As for [`shortcut::evaluate_line`].
#[inline(never)]
unsafe fn lined_or_planned<T: Element, A: ToShape, K: Kind>(
    cx: &Context,
    text: &'static str,
    region: Arg<'_>,
) -> Result<K::Of<Tensor<T, A::Shape>>> {
    cx.statement(None)?;
    // SAFETY: the caller's promise.
    match unsafe { shortcut::evaluate_line(region) } {
        Some(tensor) => single::<_, K>(tensor, text),
        None => planned::<T, A, K>(cx, text, region),
    }
}

/// The result of a statement that is not batched.
#[inline(always)]
fn single<X, K: Kind>(result: Result<X>, text: &'static str) -> Result<K::Of<X>> {
    K::collect(std::iter::once(result.map_err(|error| error.during(text))))
}

#[inline(never)]
fn planned<T: Element, A: ToShape, K: Kind>(
    cx: &Context,
    text: &'static str,
    source: Arg<'_>,
) -> Result<K::Of<Tensor<T, A::Shape>>> {
    Stored::compute(cx, text, source, K::BATCHED)?.typed::<T, A, K>(text)
}

/// Writes `value` to a selection with `operator`. `Picks` says whether the last selector may hold a list,
/// a tensor or a mask.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn assign<H: Writable<T>, T: Element, O, N: Node<Value = T>, A: Axes, Whole, K, L: Suits<K>, Picks: Bit>(
    cx: &Context,
    text: &'static str,
    target: Place<'_, H, T, Whole, K>,
    selectors: &[Selector<'_>],
    _: Picks,
    operator: O,
    value: Expr<N, T, A, L>,
) -> Result<()>
where
    O: Operator + Updates<T> + Default,
{
    if const { Picks::VALUE } {
        let indexed = Indexed {
            scatter: scatter::<T, O>,
            masked: &Masked::<T, O>(operator, PhantomData),
            divides: O::TRAPS,
        };
        // SAFETY: the place is mutably borrowed, and both forms of the operator are for its type.
        unsafe {
            write::<T>(cx, text, &target.0, selectors, &Region::new(value.0, false), Mode::Indexed(indexed))
        }
    } else if const { O::REPLACES } {
        // SAFETY: the place is mutably borrowed.
        unsafe { write_dense::<_, _, A>(cx, text, target.0, selectors, Region::updating(value.0)) }
    } else {
        let tree = Apply { function: operator, arguments: (Current::<T, false>::new(), value.0), text };
        // SAFETY: the place is mutably borrowed.
        unsafe { write_dense::<_, _, A>(cx, text, target.0, selectors, Region::updating(tree)) }
    }
}

/// # Safety
/// `target` may be written.
#[inline(always)]
unsafe fn write_dense<H: Writable<N::Value>, N: Node, A: Axes>(
    cx: &Context,
    text: &'static str,
    target: H,
    selectors: &[Selector<'_>],
    mut region: Region<N>,
) -> Result<()> {
    cx.statement(None)?;
    if selectors.is_empty()
        && let Some((out, extents)) = target.plain()
    {
        let dense = (out.cast(), N::Value::DTYPE, extents);
        // SAFETY: the caller's promise. Any operand but the target itself is borrowed apart from it.
        unsafe {
            if const { shortcut::is_small::<A>() } {
                if shortcut::write_small::<N, A>(&region, dense) {
                    return Ok(());
                }
            } else if const { shortcut::has_few_inputs::<N>() } {
                let Some(unwritten) = shortcut::write_few(region, dense) else { return Ok(()) };
                region = unwritten;
            } else if const { !N::COPIES } && shortcut::write_line(&region, dense) {
                return Ok(());
            }
        }
    }
    let mode = if const { N::CURRENT == 0 } { Mode::Replace } else { Mode::Update };
    // SAFETY: the caller's promise. The moves keep the shortcut from having to store these values.
    unsafe { write::<N::Value>(cx, text, &{ target }, selectors, &{ region }, mode) }
}

/// # Safety
/// The arguments keep the promises of an [`Assignment`] to elements of type `T`.
#[inline(never)]
unsafe fn write<T: Primitive>(
    cx: &Context,
    text: &'static str,
    target: Arg<'_>,
    selectors: &[Selector<'_>],
    value: Arg<'_>,
    mode: Mode<'_>,
) -> Result<()> {
    let assignment = Assignment { target, selectors, value, dtype: T::DTYPE, mode };
    // SAFETY: the caller's promise.
    unsafe { cx.statement(Some(target))?.assign(&assignment) }.map_err(|error| error.during(text))
}

const NO_FACTS: Facts = Facts { native: false, literal: false, wrapped: (false, false) };

/// # Safety
/// As for [`indexed::scatter`].
unsafe fn scatter<T: Element, O: Function<(T, T), Value = T> + Default>(tier: Tier, block: indexed::Block) {
    // SAFETY: the caller's promise.
    unsafe {
        indexed::scatter(
            tier,
            block,
            #[inline(always)]
            |old, new| O::default().call((old, new), NO_FACTS),
        )
    }
}

/// The kernel of `x[mask] op= value`.
struct Masked<T, O>(O, PhantomData<T>);

impl<T: Element, O: Function<(T, T), Value = T>> Kernel for Masked<T, O> {
    fn spreading(&self) -> Spreading {
        Spreading::of(2)
    }

    unsafe fn run(&self, tier: Tier, inputs: &[Input], out: Output) -> bool {
        // If the compiler sees the old element stored back, it uses a masked store, which is slow on AMD.
        let zero = std::hint::black_box(T::of_i64(0));
        // SAFETY: the caller's promise: the inputs are a mask and a value, and `out` is initialised.
        unsafe {
            map_block::<Inputs<2>, _>(
                tier,
                inputs,
                out,
                #[inline(always)]
                |lane: Lane, _: &mut bool| {
                    let old = (*lane.current.cast::<T>()).merged(zero);
                    std::hint::select_unpredictable(
                        lane.get(0),
                        self.0.call((old, lane.get(1)), NO_FACTS),
                        old,
                    )
                },
            )
        }
    }
}

/// The views that `selectors` give, each made by `wrap`.
fn select<T: Element, A: ToShape, K: Kind, X>(
    cx: &Context,
    text: &'static str,
    operand: Arg<'_>,
    selectors: &[Selector<'_>],
    wrap: fn(RawView<T, A::Shape>) -> X,
) -> Result<K::Of<X>> {
    let views = cx.statement(None)?.select(K::BATCHED, operand, selectors);
    let views = views.and_then(|views| {
        // SAFETY: each is a selection of the operand's elements.
        K::collect(views.iter().map(|memory| unsafe { RawView::of_memory(memory) }.map(wrap)))
    });
    views.map_err(|error| error.during(text))
}

/// `&x[..]`.
pub fn view<'a, H: Lends<'a>, T: Element, A: ToShape, Whole, K, L: Kind>(
    cx: &Context,
    text: &'static str,
    operand: &Held<H, T, Whole, K>,
    selectors: &[Selector<'_>],
    _: Type<T, A, L>,
) -> Result<L::Of<View<'a, T, A::Shape>>> {
    // SAFETY: the operand lends its elements for `'a`.
    select::<T, A, L, _>(cx, text, &operand.0, selectors, |raw| unsafe { View::from_raw(raw) })
}

/// `&mut x[..]`.
pub fn view_mut<'a, H: Writable<T>, T: Element, A: ToShape, Whole, K: Kind, L: Suits<K>>(
    cx: &Context,
    text: &'static str,
    target: Place<'a, H, T, Whole, K>,
    selectors: &[Selector<'_>],
    _: Type<T, A, L>,
) -> Result<K::Of<ViewMut<'a, T, A::Shape>>> {
    // SAFETY: the place is mutably borrowed for `'a` and is used up. It has the kind `K`, so each sample
    // gives one view, and no selector reaches an element twice.
    select::<T, A, K, _>(cx, text, &target.0, selectors, |raw| unsafe { ViewMut::from_raw(raw) })
}
