//! Selectors: subscripts, transposes and the functions that only re-index, as values and on the way to a target.

use std::marker::PhantomData;

use super::item::{Argument, At, Items};
use super::source::{Expected, Input};
use super::stage::Operation;
use crate::error::Result;
use crate::nest::route::{MAX_MOVES, Move, Route, slot_of};
use crate::nest::{Pattern, Patterned};
use crate::run::cursor::{Cursor, Selection};
use crate::run::pick::Picks;
use crate::run::view::size_of;
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::strided::MAX_RANK;
use crate::typing::value::Type;

/// What a selector does to the axes, whatever their number.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "it exists only at compile time")]
pub enum Plan {
    Subscript([Option<Move>; MAX_MOVES], bool),
    /// The numbers of the axes, and how many there are.
    Permutation([i32; MAX_RANK], usize),
    /// Reverses that many last axes, or all.
    Reversal(Option<usize>),
    /// A permutation that is known only at run time.
    Named,
    Windows(i32, Option<isize>),
    Insertion(i32),
    Removal(i32),
}

/// A way to select from a value.
pub trait Selector: Copy {
    const PLAN: Plan;
    /// The number of its lists, index tensors and masks.
    const INDICES: usize = 0;

    /// `route` is the plan's, for the `rank` of `from`. Indices that are no single numbers are added to `picks`.
    #[inline(always)]
    fn select<'s, const N: usize>(
        self,
        _: Cx<'s>,
        from: Value<'s>,
        route: &'static Route,
        _rank: usize,
        _: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        Ok(whole(from.routed_with_names(route)))
    }
}

/// A selector that reaches no element twice, except through an index tensor. Only these lead to a target.
pub trait Distinct: Selector {}

#[inline(always)]
fn whole(view: Value<'_>) -> Selection<'_> {
    Selection { view, is_dropped: false }
}

/// The pattern of what `S` selects from `From`, which has the axes `A`.
pub struct Selected<From, S, A>(PhantomData<(From, S, A)>);

/// The route of `S` on `From`.
struct Routed<From, S>(PhantomData<(From, S)>);

impl<From: Patterned, S: Selector> Routed<From, S> {
    const ROUTE: &'static Route = &match (S::PLAN, From::PATTERN.rank) {
        (Plan::Subscript(moves, paired), rank) => Route::subscript(&moves, rank, paired),
        (Plan::Permutation(numbers, count), rank) => Route::permutation(numbers.split_at(count).0, rank),
        (Plan::Reversal(Some(count)), rank) => Route::reversal(count, rank),
        (Plan::Reversal(None), rank) => Route::reversal(rank, rank),
        (Plan::Named, rank) => Route::reversal(0, rank),
        (Plan::Windows(axis, step), rank) => Route::windows(axis, step, rank),
        (Plan::Insertion(axis), rank) => Route::insertion(axis, rank),
        (Plan::Removal(axis), rank) => Route::removal(1 << slot_of(axis, rank), rank),
    };

    #[inline(always)]
    fn select<'s, const N: usize>(
        selector: S,
        cx: Cx<'s>,
        from: Value<'s>,
        picks: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        S: 's,
    {
        from.has_rank(const { From::PATTERN.rank })?;
        selector.select(cx, from, Self::ROUTE, const { From::PATTERN.rank }, picks)
    }
}

impl<From: Patterned, S: Selector, A: Axes> Patterned for Selected<From, S, A> {
    const PATTERN: &'static Pattern = &match S::PLAN {
        Plan::Named => Pattern { rank: From::PATTERN.rank, extents: A::SLOTS, steps: [None; MAX_RANK] },
        _ => Routed::<From, S>::ROUTE.pattern(From::PATTERN, A::SLOTS),
    };
}

/// The items of a subscript, or the indices of `at` if they are `PAIRED`.
#[derive(Clone, Copy)]
pub struct Subscript<I, const PAIRED: bool>(pub I);

impl<I: Items, const PAIRED: bool> Selector for Subscript<I, PAIRED> {
    const PLAN: Plan = Plan::Subscript(I::MOVES, PAIRED);
    const INDICES: usize = I::INDICES;

    #[inline(always)]
    fn select<'s, const N: usize>(
        self,
        cx: Cx<'s>,
        from: Value<'s>,
        route: &'static Route,
        rank: usize,
        picks: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        let mut cursor = Cursor::new(if PAIRED { from.named(Default::default()) } else { from });
        let shared = if PAIRED { Some(I::WIDEST) } else { None };
        let (from, to, skipped) = (MAX_RANK - rank, MAX_RANK - route.rank, route.skipped);
        self.0.apply(
            cx,
            &mut cursor,
            picks,
            At { from, to, skipped, shared, index: 0, indices: I::INDICES },
        )?;
        cursor.finish(route)
    }
}

/// `.T`.
#[derive(Clone, Copy)]
pub struct Reversed;

impl Selector for Reversed {
    const PLAN: Plan = Plan::Reversal(None);
}

/// `.mT`.
#[derive(Clone, Copy)]
pub struct LastTwoSwapped;

impl Selector for LastTwoSwapped {
    const PLAN: Plan = Plan::Reversal(Some(2));
}

/// `permute`. Each hexadecimal digit is 8 more than the number of an axis, and the first is the lowest.
#[derive(Clone, Copy)]
pub struct Permuted<const DIGITS: u32>;

impl<const DIGITS: u32> Selector for Permuted<DIGITS> {
    const PLAN: Plan = {
        let (mut numbers, mut count) = ([0; MAX_RANK], 0);
        while DIGITS >> (4 * count) != 0 {
            (numbers[count], count) = ((DIGITS >> (4 * count) & 15) as i32 - 8, count + 1);
        }
        Plan::Permutation(numbers, count)
    };
}

/// `permute` by the names of the axes.
#[derive(Clone, Copy)]
pub struct Named(pub &'static str);

impl Selector for Named {
    const PLAN: Plan = Plan::Named;

    fn select<'s, const N: usize>(
        self,
        _: Cx<'s>,
        from: Value<'s>,
        _: &'static Route,
        _: usize,
        _: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        from.permuted_by(self.0).map(whole)
    }
}

impl<I: Items, const PAIRED: bool> Distinct for Subscript<I, PAIRED> {}
impl Distinct for Reversed {}
impl Distinct for LastTwoSwapped {}
impl<const DIGITS: u32> Distinct for Permuted<DIGITS> {}
impl Distinct for Named {}

/// `windows`, with their size and step.
#[derive(Clone, Copy)]
pub struct Windows<const AXIS: i32, Size, Step>(pub Size, pub Step);

impl<const AXIS: i32, Size: Argument, Step: Argument> Selector for Windows<AXIS, Size, Step> {
    const PLAN: Plan = Plan::Windows(AXIS, Step::STEP);

    #[inline(always)]
    fn select<'s, const N: usize>(
        self,
        cx: Cx<'s>,
        from: Value<'s>,
        route: &'static Route,
        rank: usize,
        _: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        let size = size_of(self.0.integer(cx)?.unwrap_or(1), "the window size")?;
        let step = size_of(self.1.integer(cx)?.unwrap_or(1), "the step")?;
        Ok(whole(from.windows(route, slot_of(AXIS, rank), size, step)?))
    }
}

/// `unsqueeze`, and `squeeze` if it `REMOVES`.
#[derive(Clone, Copy)]
pub struct UnitAxis<const AXIS: i32, const REMOVES: bool>;

impl<const AXIS: i32, const REMOVES: bool> Selector for UnitAxis<AXIS, REMOVES> {
    const PLAN: Plan = if REMOVES { Plan::Removal(AXIS) } else { Plan::Insertion(AXIS) };

    #[inline(always)]
    fn select<'s, const N: usize>(
        self,
        _: Cx<'s>,
        from: Value<'s>,
        route: &'static Route,
        rank: usize,
        _: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        if REMOVES {
            from.can_squeeze(slot_of(AXIS, rank))?;
        }
        Ok(whole(from.routed(route)))
    }
}

/// Runs `$body` with room for that many indices, which is a constant.
macro_rules! with_picks {
    ($picks:ident for $count:expr => $body:expr) => {
        if const { $count == 1 } {
            let mut $picks = Picks::<2>::new();
            $body
        } else if const { $count == 2 } {
            let mut $picks = Picks::<3>::new();
            $body
        } else if const { $count > 2 } {
            let mut $picks = Picks::<7>::new();
            $body
        } else {
            unreachable!("a subscript that picks has an index")
        }
    };
}
pub(super) use with_picks;

/// Reads what the selector `S` selects from `X`.
#[derive(Clone, Copy)]
pub struct Select<X, S>(pub X, pub S);

impl<X: Input, S: Selector> Expected for Select<X, S> {
    type Pattern<A: Axes> = Selected<X::Pattern, S, A>;
}

impl<X: Input, S: Selector> Operation for Select<X, S> {
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, text: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        let from = self.0.settled(cx);
        if const { S::INDICES == 0 } {
            return Routed::<X::Pattern, S>::select(self.1, cx, from, &mut Picks::<0>::new())?.read();
        }
        with_picks!(picks for S::INDICES => {
            let selection = Routed::<X::Pattern, S>::select(self.1, cx, from, &mut picks)?;
            Ok(picks.gather(cx, selection, text)?.computed())
        })
    }
}

/// The selectors from an operand to a target or a view: `()`, or [`Then`].
pub trait Path: Copy {
    type Pattern<From: Patterned>: Patterned;
    /// Those of its last selector.
    const INDICES: usize = 0;

    /// Only the last selector is given `picks`.
    fn follow<'s, From: Patterned, const N: usize>(
        self,
        cx: Cx<'s>,
        from: Value<'s>,
        picks: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's;
}

impl Path for () {
    type Pattern<From: Patterned> = From;

    #[inline(always)]
    fn follow<'s, From: Patterned, const N: usize>(
        self,
        _: Cx<'s>,
        from: Value<'s>,
        _: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        Ok(whole(from))
    }
}

/// A path and one more selector, which gives a value of this type.
#[derive(Clone, Copy)]
pub struct Then<Before, S, Ty>(pub Before, pub S, pub Ty);

impl<Before: Path, S: Distinct, T, A: Axes, K> Path for Then<Before, S, Type<T, A, K>> {
    type Pattern<From: Patterned> = Selected<Before::Pattern<From>, S, A>;
    const INDICES: usize = S::INDICES;

    #[inline(always)]
    fn follow<'s, From: Patterned, const N: usize>(
        self,
        cx: Cx<'s>,
        from: Value<'s>,
        picks: &mut Picks<'s, N>,
    ) -> Result<Selection<'s>>
    where
        Self: 's,
    {
        let before = self.0.follow::<From, 0>(cx, from, &mut Picks::new())?;
        let own = Routed::<Before::Pattern<From>, S>::select(self.1, cx, before.view, picks)?;
        Ok(Selection { is_dropped: before.is_dropped | own.is_dropped, ..own })
    }
}
