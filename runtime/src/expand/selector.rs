//! Selectors, as values and on the way to a target or a view. Subscripts and transposes are here.

use std::marker::PhantomData;

use super::input::Input;
use super::source::Expected;
use super::stage::Operation;
use super::subscript::Items;
use crate::element::DType;
use crate::nest::route::{MAX_MOVES, Move, Route, slot_of};
use crate::nest::{Pattern, Patterned};
use crate::run::cursor::Cursor;
use crate::run::pick::{Picker, Picks};
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::rank::Rank;
use crate::strided::MAX_RANK;
use crate::typing::value::Type;

/// What a selector does to the axes, whatever their number.
#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "it exists only at compile time")]
pub enum Effect {
    Subscript([Option<Move>; MAX_MOVES], bool),
    /// The numbers of the axes, and how many there are.
    Permutation([i32; MAX_RANK], usize),
    /// Reverses that many last axes, or all.
    Reversal(Option<usize>),
    /// Nothing about the strides is known until run time.
    Unknown,
    Diagonal,
    Windows(i32, Option<isize>),
    Insertion(i32),
    Removal(i32),
}

impl Effect {
    const fn has_mask(&self) -> bool {
        let (Self::Subscript(moves, _), mut at) = (self, 0) else { return false };
        while at < MAX_MOVES && !matches!(moves[at], Some(Move::Pick { is_mask: true, .. })) {
            at += 1;
        }
        at < MAX_MOVES
    }
}

/// A way to select from a value.
pub trait Selector: Copy {
    const EFFECT: Effect;
    /// The number of its lists, index tensors and masks.
    const INDICES: usize = 0;

    /// `route` is the effect's, for the rank of `from`, which it may change.
    #[inline(always)]
    fn select<'s, R: Rank, To: Rank>(
        self,
        _: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: &mut Value<'s, R>,
        route: &Route,
    ) -> Value<'s, To>
    where
        Self: 's,
    {
        from.routed_with_names(route)
    }

    /// What it selects, if that can be [taken](crate::run::pick::take) at once.
    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, _: Cx<'s>, _: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        None
    }
}

/// A selector or a path that reaches no element twice, except through an index tensor. Only these can be written through.
pub trait Distinct {}

/// The pattern of what `S` selects from `From`, which has the axes `A`.
pub struct Selected<From, S, A>(PhantomData<(From, S, A)>);

/// The route of `S` on `From`.
struct Routed<From, S>(PhantomData<(From, S)>);

impl<From: Patterned, S: Selector> Routed<From, S> {
    const ROUTE: &'static Route = &match (S::EFFECT, From::PATTERN.rank) {
        (Effect::Subscript(moves, paired), rank) => Route::subscript(&moves, rank, paired),
        (Effect::Permutation(numbers, count), rank) => Route::permutation(numbers.split_at(count).0, rank),
        (Effect::Reversal(Some(count)), rank) => Route::reversal(count, rank),
        (Effect::Reversal(None), rank) => Route::reversal(rank, rank),
        (Effect::Unknown, rank) => Route::reversal(0, rank),
        (Effect::Diagonal, rank) => Route::diagonal(rank),
        (Effect::Windows(axis, step), rank) => Route::windows(axis, step, rank),
        (Effect::Insertion(axis), rank) => Route::insertion(axis, rank),
        (Effect::Removal(axis), rank) => Route::removal(1 << slot_of(axis, rank), rank),
    };

    #[inline(always)]
    fn select<'s, R: Rank, To: Rank>(
        selector: S,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: &mut Value<'s, R>,
    ) -> Value<'s, To>
    where
        S: 's,
    {
        if const { R::SLOTS != From::PATTERN.rank } {
            panic!("the rank of a value");
        }
        selector.select(cursor, from, Self::ROUTE)
    }
}

impl<From: Patterned, S: Selector, A: Axes> Patterned for Selected<From, S, A> {
    const PATTERN: &'static Pattern = &match S::EFFECT {
        Effect::Unknown => {
            Pattern { rank: A::Len::VALUE, extents: A::SLOTS, steps: [None; MAX_RANK], ..*From::PATTERN }
        }
        _ => Routed::<From, S>::ROUTE.pattern(From::PATTERN, A::SLOTS),
    };
}

/// The items of a subscript, or the indices of `at` if they are `PAIRED`.
#[derive(Clone, Copy)]
pub struct Subscript<I, const PAIRED: bool>(pub I);

impl<I: Items, const PAIRED: bool> Selector for Subscript<I, PAIRED> {
    const EFFECT: Effect = Effect::Subscript(I::MOVES, PAIRED);
    const INDICES: usize = I::INDICES;

    #[inline(always)]
    fn select<'s, R: Rank, To: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: &mut Value<'s, R>,
        route: &Route,
    ) -> Value<'s, To>
    where
        Self: 's,
    {
        if PAIRED {
            *from = from.named(Default::default());
        }
        self.0.apply(cursor, from, route, 0);
        cursor.finish(from, route)
    }

    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, cx: Cx<'s>, table: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        self.0.take(cx, table)
    }
}

/// `.T`.
#[derive(Clone, Copy)]
pub struct Reversed;

impl Selector for Reversed {
    const EFFECT: Effect = Effect::Reversal(None);
}

/// `.mT`.
#[derive(Clone, Copy)]
pub struct LastTwoSwapped;

impl Selector for LastTwoSwapped {
    const EFFECT: Effect = Effect::Reversal(Some(2));
}

/// `permute`. Each hexadecimal digit is 8 more than the number of an axis, and the first is the lowest.
#[derive(Clone, Copy)]
pub struct Permuted<const DIGITS: u32>;

impl<const DIGITS: u32> Selector for Permuted<DIGITS> {
    const EFFECT: Effect = {
        let (mut numbers, mut count) = ([0; MAX_RANK], 0);
        while DIGITS >> (4 * count) != 0 {
            (numbers[count], count) = ((DIGITS >> (4 * count) & 15) as i32 - 8, count + 1);
        }
        Effect::Permutation(numbers, count)
    };
}

/// `permute` by the names of the axes.
#[derive(Clone, Copy)]
pub struct Named(pub &'static str);

impl Selector for Named {
    const EFFECT: Effect = Effect::Unknown;

    #[inline(always)]
    fn select<'s, R: Rank, To: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: &mut Value<'s, R>,
        route: &Route,
    ) -> Value<'s, To>
    where
        Self: 's,
    {
        match from.untyped().permuted_by(self.0) {
            Ok(view) => view.ranked(),
            Err(error) => {
                cursor.refuse(error);
                from.routed(route)
            }
        }
    }
}

impl<I: Items, const PAIRED: bool> Distinct for Subscript<I, PAIRED> {}
impl Distinct for Reversed {}
impl Distinct for LastTwoSwapped {}
impl<const DIGITS: u32> Distinct for Permuted<DIGITS> {}
impl Distinct for Named {}

/// Reads what the selector `S` selects from `X`. If it is then written through the `SAME` index, and that is a mask, it
/// stays uncut.
#[derive(Clone, Copy)]
pub struct Select<X, S, const SAME: bool>(pub X, pub S);

impl<X: Input, S: Selector, const SAME: bool> Expected for Select<X, S, SAME> {
    type Pattern<A: Axes> = Selected<X::Pattern, S, A>;
}

impl<X: Input, S: Selector, const SAME: bool> Operation for Select<X, S, SAME> {
    #[inline(always)]
    fn run<'s, R: Nat>(self, cx: Cx<'s>, text: &'static str, dtype: DType) -> Value<'s, R>
    where
        Self: 's,
    {
        let from = &mut self.0.settled(cx, dtype);
        if const { S::INDICES == 0 } {
            let none = &mut ();
            let cursor = &mut Cursor::new(cx, text, false, none);
            let mut view = Routed::<X::Pattern, S>::select(self.1, cursor, from);
            cursor.read(&mut view);
            return view;
        }
        assert!(from.dtype() == dtype, "the element type of a value");
        let view = match self.1.take(cx, from) {
            Some(view) => view,
            None => Self::gather(self.1, cx, from, text),
        };
        if const { SAME } { view } else { view.computed() }
    }
}

impl<X: Input, S: Selector, const SAME: bool> Select<X, S, SAME> {
    #[inline(always)]
    fn gather<'s, R: Nat>(
        selector: S,
        cx: Cx<'s>,
        from: &mut Value<'s, X::Rank>,
        text: &'static str,
    ) -> Value<'s, R>
    where
        S: 's,
    {
        let picks = &mut Picks::<R>::new();
        let cursor = &mut Cursor::new(cx, text, false, picks);
        cursor.isolate(from);
        let view = &mut Routed::<X::Pattern, S>::select(selector, cursor, from);
        let gathered =
            if let Err(error) = cursor.check() { Err(error) } else { picks.gather(cx, view, text, SAME) };
        if let Err(error) = gathered {
            cx.refuse(error, text);
            return Value::zero(from.dtype(), R::SLOTS);
        }
        view.reread()
    }
}

/// The selectors from an operand to a target or a view: `()`, or [`Then`].
pub trait Path: Copy {
    type Pattern<From: Patterned>: Patterned;
    type Rank<From: Rank>: Rank;
    /// Those of its last selector. No other may have any.
    const INDICES: usize = 0;
    const HAS_MASK: bool = false;

    fn follow<'s, From: Patterned, R: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: Value<'s, R>,
    ) -> Value<'s, Self::Rank<R>>
    where
        Self: 's;
}

impl Path for () {
    type Pattern<From: Patterned> = From;
    type Rank<From: Rank> = From;

    #[inline(always)]
    fn follow<'s, From: Patterned, R: Rank>(
        self,
        _: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: Value<'s, R>,
    ) -> Value<'s, R>
    where
        Self: 's,
    {
        from
    }
}

/// A path and one more selector, which gives a value of this type.
#[derive(Clone, Copy)]
pub struct Then<Before, S, Ty>(pub Before, pub S, pub Ty);

impl Distinct for () {}
impl<Before: Distinct, S: Distinct, Ty> Distinct for Then<Before, S, Ty> {}

impl<Before: Path, S: Selector, T, A: Axes, K> Path for Then<Before, S, Type<T, A, K>> {
    type Pattern<From: Patterned> = Selected<Before::Pattern<From>, S, A>;
    type Rank<From: Rank> = A::Len;
    const INDICES: usize = S::INDICES;
    const HAS_MASK: bool = S::EFFECT.has_mask();

    #[inline(always)]
    fn follow<'s, From: Patterned, R: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        from: Value<'s, R>,
    ) -> Value<'s, A::Len>
    where
        Self: 's,
    {
        if const { Before::INDICES > 0 } {
            panic!("a list, tensor or mask cannot give a view");
        }
        let before = &mut self.0.follow::<From, R>(cursor, from);
        Routed::<Before::Pattern<From>, S>::select(self.1, cursor, before)
    }
}
