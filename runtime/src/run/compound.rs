//! The functions that are composed of reductions and elementwise work. One copy serves each type and pattern.

use std::marker::PhantomData;

use super::context::Cx;
use super::map;
use super::outline::Outline;
use super::reduce::{Finish, Folded, Reducing, fold, slots_of};
use super::value::Value;
use crate::element::Primitive;
use crate::nest::fold::{DIFFERENCE, Fold, Greatest, Mean, Prod, QUOTIENT, Relative, Sum};
use crate::nest::formula::{Apply, Leaf};
use crate::nest::spread::{HalfOffset, SquaredDistance};
use crate::nest::{Dense, Formed, MAX_LANES, Pattern, Patterned};
use crate::routine::math::{Applied, unary};
use crate::shape::axes::Dynamic;
use crate::shape::nat::N;
use crate::shape::rank::Rank;
use crate::strided::{LAST, MAX_RANK, Run, each_slot};

/// One of the functions of a value of type `T` and a total of its row.
type WithTotal<T, const WHICH: u8> = Apply<Relative<WHICH>, (Leaf<T, 0>, Leaf<T, 1>)>;

const fn with_total<'a, T, const WHICH: u8>() -> &'a WithTotal<T, WHICH> {
    &Apply { function: Relative, arguments: (Leaf(PhantomData), Leaf(PhantomData)) }
}

/// The totals of a reduction of the pattern `P`, with its axes kept.
struct Collapsed<P, const START: u8, const END: u8>(PhantomData<P>);

impl<P: Patterned, const START: u8, const END: u8> Patterned for Collapsed<P, START, END> {
    const PATTERN: &'static Pattern = &P::PATTERN.collapsed(slots_of(START, END, P::PATTERN.rank));
}

/// One element along those axes, as a view.
struct Pivots<P, const START: u8, const END: u8>(PhantomData<P>);

impl<P: Patterned, const START: u8, const END: u8> Patterned for Pivots<P, START, END> {
    const PATTERN: &'static Pattern = &P::PATTERN.pinned(slots_of(START, END, P::PATTERN.rank));
}

/// Dense elements with the extents of the pattern `P`.
type Packed<P> = Collapsed<P, 0, 0>;

/// Folds a value with the pattern `P`.
#[inline(always)]
fn totals<'a, T: Primitive, P: Patterned + 'a, R: Rank, O: Fold, const START: u8, const END: u8>(
    cx: Cx<'a>,
    x: Value<'a, R>,
    how: Finish,
    outline: &Outline,
) -> Value<'a, R> {
    fold::<Leaf<T, 0>, Reducing<Leaf<T, 0>, (P,), Packed<P>, START, END>, O, R>(
        cx,
        &Leaf(PhantomData),
        &(x,),
        outline,
        how,
        outline.text,
        Folded::adapt,
    )
}

/// The form of a variance over the lanes of one input.
type InLanes<T, P, const START: u8, const END: u8> =
    Reducing<SquaredDistance<T, true>, (P,), Packed<P>, START, END>;

/// The mean comes first, so that an offset in the data cancels nothing. The reduced axes stay.
#[inline(always)]
pub fn variance<'a, T: Primitive, P: Patterned + 'a, R: Rank, const START: u8, const END: u8>(
    cx: Cx<'a>,
    x: Value<'a, R>,
    how: Finish,
    text: &'static str,
) -> Value<'a, R> {
    (const {
        let form = InLanes::<T, P, START, END>::FORM;
        match form.reduced.0 == 1 << LAST && matches!(form.width, 2..=MAX_LANES) {
            true => in_lanes::<T, P, R, START, END>,
            false => in_two_passes::<T, P, R, START, END>,
        }
    })(cx, x, how, text)
}

#[inline(always)]
fn in_lanes<'a, T: Primitive, P: Patterned + 'a, R: Rank, const START: u8, const END: u8>(
    cx: Cx<'a>,
    x: Value<'a, R>,
    how: Finish,
    text: &'static str,
) -> Value<'a, R> {
    let formula = &SquaredDistance::<T, true>(PhantomData);
    fold::<_, InLanes<T, P, START, END>, Sum, R>(
        cx,
        formula,
        &(x,),
        &Outline::plain(text),
        how,
        text,
        Folded::adapt,
    )
}

#[inline(never)]
fn in_two_passes<'a, T: Primitive, P: Patterned + 'a, R: Rank, const START: u8, const END: u8>(
    cx: Cx<'a>,
    x: Value<'a, R>,
    how: Finish,
    text: &'static str,
) -> Value<'a, R> {
    let (outline, mut pivot) = (&Outline::plain(text), x);
    if x.shape().count() == 0 {
        pivot = Value::zeros(T::DTYPE, x.shape()).ranked();
    }
    each_slot!(slot in R::SLOTS => if const { slots_of(START, END, R::SLOTS) }.has(slot) {
        // An outlier is a poor pivot, and is most often at the start, the middle or the end.
        pivot.narrow(slot, Run { start: pivot.size(slot) / 8 * 3, len: 1, step: 0 });
    });
    if pivot.deferred.is_some() {
        pivot = Value::settled(cx, text, T::DTYPE, pivot.untyped().apart(cx));
    }
    let half = fold::<_, Reducing<HalfOffset<T>, (P, Pivots<P, START, END>), Packed<P>, START, END>, Mean, R>(
        cx,
        &HalfOffset::<T>(PhantomData),
        &(x, pivot),
        outline,
        Finish::MEAN,
        text,
        Folded::adapt,
    );
    fold::<
        _,
        Reducing<
            SquaredDistance<T>,
            (P, Pivots<P, START, END>, Collapsed<P, START, END>),
            Packed<P>,
            START,
            END,
        >,
        Sum,
        R,
    >(cx, &SquaredDistance::<T>(PhantomData), &(x, pivot, half), outline, how, text, Folded::adapt)
}

#[inline(never)]
pub fn softmax<'a, T: Primitive, P: Patterned + 'a, R: Rank, const START: u8, const END: u8>(
    cx: Cx<'a>,
    x: Value<'a, R>,
    text: &'static str,
) -> Value<'a, R> {
    let (outline, how) = (&Outline::plain(text), Finish::Total(Some(0)));
    let peak = totals::<T, P, R, Greatest, START, END>(cx, x, how, outline);
    let shifted = map::value::<_, (P, Collapsed<P, START, END>), Packed<P>, R, _>(
        cx,
        with_total::<T, DIFFERENCE>(),
        &(x, peak),
        outline,
    );
    let weights = map::math::<T, Packed<P>, R, _>(cx, Applied::of::<unary::Exp>(), &(shifted,), text);
    let total = totals::<T, Packed<P>, R, Sum, START, END>(cx, weights, how, outline);
    map::value::<_, (Packed<P>, Collapsed<P, START, END>), Packed<P>, R, _>(
        cx,
        with_total::<T, QUOTIENT>(),
        &(weights, total),
        outline,
    )
}

/// Six axes, all of which are known only at run time.
type General = Dense<Dynamic<N<MAX_RANK>>>;

type Times<T> = Apply<Prod, (Leaf<T, 0>, Leaf<T, 1>)>;

const fn times<'a, T>() -> &'a Times<T> {
    &Apply { function: Prod, arguments: (Leaf(PhantomData), Leaf(PhantomData)) }
}

/// The product of two values of type `T` with six axes.
pub(super) fn product_of<'a, T: Primitive>(
    cx: Cx<'a>,
    [a, b]: [Value<'a>; 2],
    text: &'static str,
) -> Value<'a> {
    let inputs = &(a.ranked::<N<MAX_RANK>>(), b.ranked::<N<MAX_RANK>>());
    map::value::<_, (General, General), General, N<MAX_RANK>, _>(
        cx,
        times::<T>(),
        inputs,
        &Outline::plain(text),
    )
    .ranked()
}

/// Its sums in that type, over the axes from the `END` whose bits are set. Those stay.
pub(super) fn dot_over<'a, T: Primitive, const END: u8>(
    cx: Cx<'a>,
    [a, b]: [Value<'a>; 2],
    text: &'static str,
) -> Value<'a> {
    let (inputs, outline) = (&(a.ranked::<N<MAX_RANK>>(), b.ranked::<N<MAX_RANK>>()), &Outline::plain(text));
    fold::<_, Reducing<Times<T>, (General, General), General, 0, END>, Sum, N<MAX_RANK>>(
        cx,
        times::<T>(),
        inputs,
        outline,
        Finish::Total(Some(0)),
        text,
        Folded::adapt,
    )
    .ranked()
}
