//! The items of a subscript, as types. Their literals, and the axes that they use and give, are known to rustc.

use smallvec::SmallVec;

use super::held::Held;
use super::source::{Arg, Source, integer};
use crate::element::{DType, Primitive, Promote};
use crate::error::Result;
use crate::nest::route::{MAX_MOVES, Move};
use crate::run::cursor::Cursor;
use crate::run::pick::{self, Picks, Stand};
use crate::run::{Cx, Value};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::strided::{Bounds, Run};

/// A number or an index in a subscript: `()` for none, an [`Int`], or a reference to a source.
pub trait Argument: Copy {
    /// As a step: its value, if that is known.
    const STEP: Option<isize> = None;
    /// As an index.
    const MOVE: Move = Move::Pick { covers: 1, gives: 0 };

    fn integer<'s>(self, cx: Cx<'s>) -> Result<Option<i128>>
    where
        Self: 's;

    /// As a bound or a step of a slice.
    #[inline(always)]
    fn part<'s>(self, cx: Cx<'s>) -> Result<Option<isize>>
    where
        Self: 's,
    {
        Ok(self.integer(cx)?.map(Run::part))
    }

    /// Its value as an index with axes on the slot `from`, and what that does outside the axis.
    fn index<'s>(self, _: Cx<'s>, _: &Cursor<'s>, _from: usize, _: Bounds) -> Result<(Value<'s>, Bounds)>
    where
        Self: 's,
    {
        unreachable!("an index with axes is a source")
    }
}

impl Argument for () {
    const STEP: Option<isize> = Some(1);

    #[inline(always)]
    fn integer<'s>(self, _: Cx<'s>) -> Result<Option<i128>>
    where
        Self: 's,
    {
        Ok(None)
    }
}

/// An integer literal.
#[derive(Clone, Copy)]
pub struct Int<const VALUE: i128>;

impl<const VALUE: i128> Argument for Int<VALUE> {
    const STEP: Option<isize> = Some(Run::part(VALUE));

    #[inline(always)]
    fn integer<'s>(self, _: Cx<'s>) -> Result<Option<i128>>
    where
        Self: 's,
    {
        Ok(Some(VALUE))
    }
}

impl<H: Source, T: Promote, A: Axes, K> Argument for &Held<H, T, A, K> {
    const MOVE: Move = match T::Repr::DTYPE {
        DType::Bool => Move::Pick { covers: A::Len::VALUE, gives: 1 },
        _ => Move::Pick { covers: 1, gives: A::Len::VALUE },
    };

    #[inline(always)]
    fn integer<'s>(self, cx: Cx<'s>) -> Result<Option<i128>>
    where
        Self: 's,
    {
        Ok(Some(integer(&self.0, cx)?))
    }

    #[inline(always)]
    fn index<'s>(
        self,
        cx: Cx<'s>,
        cursor: &Cursor<'s>,
        from: usize,
        bounds: Bounds,
    ) -> Result<(Value<'s>, Bounds)>
    where
        Self: 's,
    {
        let (index, bounds) = match self.0.items() {
            Some(items) => listed(cx, items, bounds, cursor.axis(from), cursor.size(from))?,
            None => (self.0.value(cx), bounds),
        };
        index.has_rank(A::Len::VALUE)?;
        let is_mask = index.dtype() == DType::Bool;
        assert!(
            A::Len::VALUE > 0 && is_mask == (T::Repr::DTYPE == DType::Bool),
            "the element type of an index"
        );
        Ok((index, bounds))
    }
}

fn listed<'s>(
    cx: Cx<'s>,
    items: &[Arg<'s>],
    bounds: Bounds,
    axis: usize,
    size: usize,
) -> Result<(Value<'s>, Bounds)> {
    let items = items.iter().map(|&item| integer(item, cx)).collect::<Result<SmallVec<[_; 8]>>>()?;
    pick::listed(cx, &items, bounds, axis, size)
}

/// Where an item stands. All of it is constant after inlining.
#[derive(Clone, Copy)]
pub struct At {
    /// The next slot of the operand, and of the selection.
    pub from: usize,
    pub to: usize,
    /// The number of axes that `...` stands for.
    pub skipped: usize,
    /// In `at`, the number of axes that the indices share.
    pub shared: Option<usize>,
    /// The number of the next index with axes, and how many there are.
    pub index: usize,
    pub indices: usize,
}

/// One entry of a subscript.
pub trait Item: Copy {
    const MOVE: Move;

    fn apply<'s, const N: usize>(
        self,
        cx: Cx<'s>,
        cursor: &mut Cursor<'s>,
        picks: &mut Picks<'s, N>,
        at: At,
    ) -> Result<()>
    where
        Self: 's;
}

/// Defines items. A row gives the type, its move, and what it does to the cursor.
macro_rules! items {
    ($this:ident, $cx:ident, $cursor:ident, $picks:ident, $at:ident; $([$($generics:tt)*] $t:ty: $move:expr => $body:expr;)*) => {$(
        impl<$($generics)*> Item for $t {
            const MOVE: Move = $move;

            #[inline(always)]
            #[allow(unused_variables, reason = "most items need only some of these")]
            fn apply<'s, const N: usize>($this, $cx: Cx<'s>, $cursor: &mut Cursor<'s>, $picks: &mut Picks<'s, N>, $at: At) -> Result<()>
            where
                Self: 's,
            {
                $body;
                Ok(())
            }
        }
    )*};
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
#[derive(Clone, Copy)]
pub struct Index<X>(pub X, pub Bounds);
/// A new axis with this letter as its name, or with none for 0.
#[derive(Clone, Copy)]
pub struct Newaxis<const NAME: u8>;
#[derive(Clone, Copy)]
pub struct Ellipsis;

items! {
    self, cx, cursor, picks, at;
    [] All: Move::Walk(Some(1)) => cursor.keep(at.from, at.to, 1);
    [] Ellipsis: Move::Ellipsis => cursor.keep(at.from, at.to, at.skipped);
    [const NAME: u8] Newaxis<NAME>: Move::Insert(if NAME == 0 { None } else { Some(NAME) }) => cursor.insert(at.to, 1);
    [A: Argument, B: Argument, C: Argument] Slice<A, B, C>: Move::Walk(C::STEP) =>
        cursor.slice(at.from, at.to, self.0.part(cx)?, self.1.part(cx)?, self.2.part(cx)?.unwrap_or(1))?;
    [A: Argument, B: Argument] Range<A, B>: Move::Walk(Some(1)) =>
        cursor.range(at.from, at.to, self.0.integer(cx)?, self.1.integer(cx)?, self.2)?;
    [X: Argument] Index<X>: X::MOVE => if const { X::MOVE.gives(0) == 0 } {
        cursor.pin(at.from, self.0.integer(cx)?.unwrap_or(0), self.1)?
    } else {
        let (gives, (index, bounds)) = (at.shared.unwrap_or(X::MOVE.gives(0)), self.0.index(cx, cursor, at.from, self.1)?);
        let stand = Stand { number: at.index, count: at.indices, from: at.from, end: at.to + gives };
        assert!(at.indices < N, "a list, tensor or mask cannot give a view");
        picks.add(cx, cursor, index, bounds, stand)?;
        cursor.insert(at.to, gives)
    };
}

/// A list of items: `()`, or the first and the rest.
pub trait Items: Copy {
    const MOVES: [Option<Move>; MAX_MOVES];
    /// The most axes that any index gives.
    const WIDEST: usize;
    /// The number of indices that give any.
    const INDICES: usize;

    fn apply<'s, const N: usize>(
        self,
        cx: Cx<'s>,
        cursor: &mut Cursor<'s>,
        picks: &mut Picks<'s, N>,
        at: At,
    ) -> Result<()>
    where
        Self: 's;
}

impl Items for () {
    const MOVES: [Option<Move>; MAX_MOVES] = [None; MAX_MOVES];
    const WIDEST: usize = 0;
    const INDICES: usize = 0;

    #[inline(always)]
    fn apply<'s, const N: usize>(
        self,
        _: Cx<'s>,
        _: &mut Cursor<'s>,
        _: &mut Picks<'s, N>,
        _: At,
    ) -> Result<()>
    where
        Self: 's,
    {
        Ok(())
    }
}

impl<First: Item, Rest: Items> Items for (First, Rest) {
    const MOVES: [Option<Move>; MAX_MOVES] = {
        let [a, b, c, d, e, f, g, h, i, j, k, l, None] = Rest::MOVES else {
            panic!("a subscript has too many items")
        };
        [Some(First::MOVE), a, b, c, d, e, f, g, h, i, j, k, l]
    };
    const WIDEST: usize =
        if First::MOVE.gives(0) > Rest::WIDEST { First::MOVE.gives(0) } else { Rest::WIDEST };
    const INDICES: usize = First::MOVE.picks() as usize + Rest::INDICES;

    #[inline(always)]
    fn apply<'s, const N: usize>(
        self,
        cx: Cx<'s>,
        cursor: &mut Cursor<'s>,
        picks: &mut Picks<'s, N>,
        at: At,
    ) -> Result<()>
    where
        Self: 's,
    {
        self.0.apply(cx, cursor, picks, at)?;
        let to = if at.shared.is_some() { at.to } else { at.to + First::MOVE.gives(at.skipped) };
        let (from, index) =
            (at.from + First::MOVE.covers(at.skipped), at.index + const { First::MOVE.picks() as usize });
        self.1.apply(cx, cursor, picks, At { from, to, index, ..at })
    }
}
