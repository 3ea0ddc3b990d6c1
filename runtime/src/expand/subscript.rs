//! The items of a subscript, as types. Their literals, and the axes that they use and give, are known to rustc.

use smallvec::SmallVec;

use super::held::Held;
use super::source::{Arg, Source, integer};
use crate::element::{Constancy, DType, Primitive, Promote};
use crate::error::Result;
use crate::nest::route::{MAX_MOVES, Move, Route};
use crate::run::cursor::Cursor;
use crate::run::pick::{self, Picker};
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::rank::Rank;
use crate::strided::{Bounds, MAX_RANK, Run};

/// A number or an index in a subscript: `()` for none, an [`Int`], or a reference to a source.
pub trait Argument: Copy {
    /// As a step: its value, if that is known.
    const STEP: Option<isize> = None;
    /// As an index.
    const MOVE: Move = Move::Pick { covers: 1, gives: 0, is_mask: false };

    /// If it cannot be had, the context keeps the error.
    fn integer(self, cx: Cx<'_>) -> Option<i128>;

    /// Gives an index with axes to the cursor's picker.
    fn pick<'s, R: Rank>(
        self,
        _: &mut Cursor<'_, 's, impl Picker<'s>>,
        _: &Value<'s, R>,
        _: Bounds,
        _: Stand,
    ) -> Result<()>
    where
        Self: 's,
    {
        unreachable!("an index with axes is a source")
    }

    /// What it picks as a whole subscript, if that can be [taken](pick::take) at once.
    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, _: Cx<'s>, _: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        None
    }
}

impl Argument for () {
    const STEP: Option<isize> = Some(1);

    #[inline(always)]
    fn integer(self, _: Cx<'_>) -> Option<i128> {
        None
    }
}

/// An integer literal.
#[derive(Clone, Copy)]
pub struct Int<const VALUE: i128>;

impl<const VALUE: i128> Argument for Int<VALUE> {
    const STEP: Option<isize> = Some(Run::part(VALUE));

    #[inline(always)]
    fn integer(self, _: Cx<'_>) -> Option<i128> {
        Some(VALUE)
    }
}

impl<H: Source, T: Promote<Nature: Constancy>, A: Axes, K> Argument for &Held<H, T, A, K> {
    const MOVE: Move = match T::Repr::DTYPE {
        DType::Bool => Move::Pick { covers: A::Len::VALUE, gives: 1, is_mask: true },
        _ => Move::Pick { covers: 1, gives: A::Len::VALUE, is_mask: false },
    };

    #[inline(always)]
    fn integer(self, cx: Cx<'_>) -> Option<i128> {
        if const { T::Nature::IS_CONSTANT } {
            return Some(self.0.constant()?.cast());
        }
        integer(&self.0, cx).map_err(|error| cx.fail(error)).ok()
    }

    #[inline(always)]
    fn pick<'s, R: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        source: &Value<'s, R>,
        mut bounds: Bounds,
        stand: Stand,
    ) -> Result<()>
    where
        Self: 's,
    {
        let index: Value<'s, A::Len> = match self.0.items() {
            Some(items) => listed(
                cursor.cx,
                items,
                &mut bounds,
                stand.0 + source.rank() - MAX_RANK,
                source.size(stand.0),
            )?
            .ranked(),
            None => self.0.read(cursor.cx),
        };
        let is_mask = index.dtype() == DType::Bool;
        assert!(
            A::Len::VALUE > 0 && is_mask == (T::Repr::DTYPE == DType::Bool),
            "the element type of an index"
        );
        cursor.picker.add(cursor.cx, source, &index, bounds, stand)
    }

    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, cx: Cx<'s>, table: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        if const { T::Nature::IS_LIST || !T::Repr::DTYPE.is_integer() || A::Len::VALUE == 0 } {
            return None;
        }
        pick::take(cx, table, &self.0.read::<A::Len>(cx))
    }
}

fn listed<'s>(
    cx: Cx<'s>,
    items: &[Arg<'s>],
    bounds: &mut Bounds,
    axis: usize,
    size: usize,
) -> Result<Value<'s>> {
    let items = items.iter().map(|&item| integer(item, cx)).collect::<Result<SmallVec<[_; 8]>>>()?;
    pick::listed(cx, &items, bounds, axis, size)
}

/// Where an item stands: the first old slot that it covers, and the new slot after the last that it gives.
type Stand = (usize, usize);

/// One entry of a subscript.
pub trait Item: Copy {
    const MOVE: Move;

    /// Narrows the axes that it covers.
    #[inline(always)]
    fn apply<'s, R: Rank>(self, _: &mut Cursor<'_, 's, impl Picker<'s>>, _: &mut Value<'s, R>, _: Stand)
    where
        Self: 's,
    {
    }

    /// As [`Argument::take`].
    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, _: Cx<'s>, _: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        None
    }
}

/// `:`.
#[derive(Clone, Copy)]
pub struct All;
/// Start, stop and step.
#[derive(Clone, Copy)]
pub struct Slice<Start, Stop, Step>(pub Start, pub Stop, pub Step);
/// Start and end, and whether the end is included.
#[derive(Clone, Copy)]
pub struct Range<Start, End>(pub Start, pub End, pub bool);
/// An index that must lie on its axis.
#[derive(Clone, Copy)]
pub struct Index<X>(pub X);
/// An index that need not.
#[derive(Clone, Copy)]
pub struct Bounded<X>(pub X, pub Bounds);
/// A new axis with this letter as its name, or with none for 0.
#[derive(Clone, Copy)]
pub struct Newaxis<const NAME: u8>;
#[derive(Clone, Copy)]
pub struct Ellipsis;

impl Item for All {
    const MOVE: Move = Move::Walk(Some(1));
}

impl Item for Ellipsis {
    const MOVE: Move = Move::Ellipsis;
}

impl<const NAME: u8> Item for Newaxis<NAME> {
    const MOVE: Move = Move::Insert(if NAME == 0 { None } else { Some(NAME) });
}

/// Defines the items that narrow an axis. A row gives the type, its move, and what it does.
macro_rules! items {
    ($this:ident, $cursor:ident, $value:ident, $stand:ident; $([$($generics:tt)*] $t:ty: $move:expr => $body:expr $(, { $($more:tt)* })?;)*) => {$(
        impl<$($generics)*> Item for $t {
            const MOVE: Move = $move;

            #[inline(always)]
            fn apply<'s, R: Rank>($this, $cursor: &mut Cursor<'_, 's, impl Picker<'s>>, $value: &mut Value<'s, R>, $stand: Stand)
            where
                Self: 's,
            {
                $body
            }

            $($($more)*)?
        }
    )*};
}

items! {
    self, cursor, value, stand;
    [A: Argument, B: Argument, C: Argument] Slice<A, B, C>: Move::Walk(C::STEP) => {
        let run = self.run(cursor.cx, value.size(stand.0));
        if const { matches!(C::STEP, None | Some(0)) } && run.step == 0 {
            cursor.refuse(Run::refusal());
        }
        value.narrow(stand.0, run);
    };
    [A: Argument, B: Argument] Range<A, B>: Move::Walk(Some(1)) =>
        match self.run(cursor.cx, stand.0 + value.rank() - MAX_RANK, value.size(stand.0)) {
            Ok(run) => value.narrow(stand.0, run),
            Err(error) => cursor.refuse(error),
        };
    [X: Argument] Index<X>: X::MOVE => index(self.0, Bounds::Strict, cursor, value, stand), {
        #[inline(always)]
        fn take<'s, R: Rank, To: Rank>(self, cx: Cx<'s>, table: &Value<'s, R>) -> Option<Value<'s, To>>
        where
            Self: 's,
        {
            self.0.take(cx, table)
        }
    };
    [X: Argument] Bounded<X>: X::MOVE => index(self.0, self.1, cursor, value, stand);
}

impl<A: Argument, B: Argument, C: Argument> Slice<A, B, C> {
    #[inline]
    fn run(self, cx: Cx<'_>, size: usize) -> Run {
        let [start, stop, step] = [self.0.integer(cx), self.1.integer(cx), self.2.integer(cx)];
        Run::slice(start.map(Run::part), stop.map(Run::part), step.map_or(1, Run::part), size)
    }
}

impl<A: Argument, B: Argument> Range<A, B> {
    #[inline]
    fn run(self, cx: Cx<'_>, axis: usize, size: usize) -> Result<Run> {
        Run::range(self.0.integer(cx), self.1.integer(cx), self.2, axis, size)
    }
}

/// Holds an axis at one position, or at position 0 for an index with axes, which the cursor's picker takes.
#[inline(always)]
fn index<'s, X: Argument + 's, R: Rank>(
    index: X,
    bounds: Bounds,
    cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
    value: &mut Value<'s, R>,
    stand: Stand,
) {
    let located = if const { X::MOVE.picks() } {
        index.pick(cursor, value, bounds, stand).map(|()| Some(0))
    } else {
        let index = index.integer(cursor.cx).unwrap_or(0);
        bounds.locate(index, stand.0 + value.rank() - MAX_RANK, value.size(stand.0))
    };
    match located {
        Ok(Some(start)) => value.narrow(stand.0, Run { start, len: 1, step: 0 }),
        Ok(None) => cursor.skip(),
        Err(error) => cursor.refuse(error),
    }
}

/// A list of items: `()`, or the first and the rest.
pub trait Items: Copy {
    const MOVES: [Option<Move>; MAX_MOVES] = [None; MAX_MOVES];
    /// The number of indices that have axes.
    const INDICES: usize = 0;

    /// The first is the item with this `number` in the route.
    #[inline(always)]
    fn apply<'s, R: Rank>(
        self,
        _: &mut Cursor<'_, 's, impl Picker<'s>>,
        _: &mut Value<'s, R>,
        _: &Route,
        _number: usize,
    ) where
        Self: 's,
    {
    }

    /// As [`Argument::take`], if there is one item.
    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, _: Cx<'s>, _: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        None
    }
}

impl Items for () {}

impl<First: Item, Rest: Items> Items for (First, Rest) {
    const MOVES: [Option<Move>; MAX_MOVES] = {
        let [a, b, c, d, e, f, g, h, i, j, k, l, None] = Rest::MOVES else {
            panic!("a subscript has too many items")
        };
        [Some(First::MOVE), a, b, c, d, e, f, g, h, i, j, k, l]
    };
    const INDICES: usize = First::MOVE.picks() as usize + Rest::INDICES;

    #[inline(always)]
    fn apply<'s, R: Rank>(
        self,
        cursor: &mut Cursor<'_, 's, impl Picker<'s>>,
        value: &mut Value<'s, R>,
        route: &Route,
        number: usize,
    ) where
        Self: 's,
    {
        self.0.apply(cursor, value, route.stands[number]);
        self.1.apply(cursor, value, route, number + 1);
    }

    #[inline(always)]
    fn take<'s, R: Rank, To: Rank>(self, cx: Cx<'s>, table: &Value<'s, R>) -> Option<Value<'s, To>>
    where
        Self: 's,
    {
        if const { Rest::MOVES[0].is_none() } { self.0.take(cx, table) } else { None }
    }
}
