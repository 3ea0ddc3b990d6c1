//! The static shape of a subscript, found by moving a cursor over the axes.
//!
//! Only rustc knows whether an index is a scalar, a tensor or a mask, and so which axis the next one meets.

use std::marker::PhantomData;

use super::kind::Kind;
use super::rule::{Broadcasts, FewEnough, IsScalar, KnownRank, ShapeOf, Whole};
use super::value::{self, Type};
use crate::element::{
    Arithmetic, DefaultFloat, Element, FloatConstant, FloatList, IntConstant, IntList, Integer, Promote,
};
use crate::shape::axes::{Axes, Extent, Flipped, One, Skip, Take, Then};
use crate::shape::bits::{Below, Bit, Bits, No, Yes};
use crate::shape::broadcast::Agree;
use crate::shape::nat::{Exceeds, Minus, N, Nat, Plus};
use crate::shape::table::{BitsOf, Bound, SliceLength, Stride, Tabled, ToExtent};
use crate::shape::{Dyn, Fixed, ToShape};

/// `Done` are the result's axes so far, last first. `Left` are the operand's axes to come, next first, and
/// `Axis` is the number of the next. `Picks` says whether there was a list, a tensor or a mask.
pub struct Cursor<T, K, Done, Left, Axis, Picks>(PhantomData<(Type<T, Done, K>, Type<Left, Axis, Picks>)>);

impl<T, K, Done, Left, Axis, Picks> Clone for Cursor<T, K, Done, Left, Axis, Picks> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K, Done, Left, Axis, Picks> Copy for Cursor<T, K, Done, Left, Axis, Picks> {}

/// An integer index, which replaces one axis with its own.
pub enum Positions {}
/// A mask, which replaces as many axes as it has with one.
pub enum Mask {}

#[diagnostic::on_unimplemented(
    message = "cannot index with `{Self}`",
    label = "expected an integer, or a tensor of integers or `bool`",
    note = "`/` gives a float even for integers: `idiv(n, 2)` divides them, and `x as i64` converts"
)]
pub trait IndexElement {}
#[diagnostic::do_not_recommend]
impl<T: Element + Integer> IndexElement for T {}
#[diagnostic::do_not_recommend]
impl IndexElement for bool {}

/// How a type would index. It has one impl for all numbers, so that rustc finds the axes of `x[ids]` while the
/// type of `ids` is still `{integer}`.
pub trait Indexes {
    type Mode: Mode;
}

impl Indexes for bool {
    type Mode = Mask;
}

impl<T: Element + Arithmetic> Indexes for T {
    type Mode = Positions;
}

impl<W> Indexes for DefaultFloat<W> {
    type Mode = Positions;
}

macro_rules! positions {
    ($($t:ty)*) => {$(
        impl Indexes for $t {
            type Mode = Positions;
        }
    )*};
}
positions!(IntConstant FloatConstant IntList FloatList);
#[cfg(feature = "half")]
positions!(half::f16 half::bf16);

/// What an index with the axes `A` does to the operand's.
pub trait Mode {
    type Width<A: Axes>: Nat;
    type Gives<A: Axes>: Axes;
}

impl Mode for Positions {
    type Width<A: Axes> = N<1>;
    type Gives<A: Axes> = A;
}

impl Mode for Mask {
    type Width<A: Axes> = A::Len;
    type Gives<A: Axes> = (Dyn, ());
}

/// An index with the axes `A` may cover the axes `Covered`, which are listed last first.
pub trait Covers<A, Covered> {}
impl<A, Covered> Covers<A, Covered> for Positions {}
impl<A: Agree<Covered>, Covered> Covers<A, Covered> for Mask {}

/// [`Covers`], for the shapes `Self` and `Shape`.
#[diagnostic::on_unimplemented(
    message = "a mask of shape `{Self}` cannot select from axes of shape `{Shape}`",
    label = "the sizes differ",
    note = "a mask has exactly the sizes of the axes that it replaces"
)]
pub trait Selects<Shape, M, A, Covered> {}
#[diagnostic::do_not_recommend]
impl<Own, Shape, M: Covers<A, Covered>, A, Covered> Selects<Shape, M, A, Covered> for Own {}

#[diagnostic::on_unimplemented(
    message = "a mask needs at least one axis",
    label = "this is one `bool`",
    note = "use `where` to choose by a scalar"
)]
pub trait CoversAnAxis {}
#[diagnostic::do_not_recommend]
impl CoversAnAxis for Yes {}

#[diagnostic::on_unimplemented(
    message = "a mask cannot be used here",
    label = "expected integers",
    note = "`nonzero(mask)` gives its positions"
)]
pub trait NotMask {}
#[diagnostic::do_not_recommend]
impl NotMask for Positions {}

/// Classifies an index. Its `Type` then holds the `Mode` in place of the element type.
#[inline(always)]
pub fn index<T: Promote<Settled: IndexElement> + Indexes<Mode = M>, M, A, K>(
    _: Type<T, A, K>,
) -> Type<M, A, K> {
    value::any()
}

impl<M, A, K> Type<M, A, K> {
    /// Checks the argument of `clamped`, `wrapped`, `dropped` or `at`.
    #[inline(always)]
    pub fn positions(self) -> Self
    where
        M: NotMask,
    {
        self
    }

    /// Adds the number of axes that this index covers to `Count`.
    #[inline(always)]
    pub fn widen<Count: Nat>(self, _: Count) -> Plus<M::Width<A>, Count>
    where
        M: Mode,
        A: Axes,
    {
        Default::default()
    }

    /// Starts a subscript that covers `USED` axes.
    #[inline(always)]
    pub fn subscript<const USED: usize, const RANK: usize, Left>(
        self,
        _: N<USED>,
    ) -> Cursor<M, K, (), Left, N<0>, No>
    where
        A: Axes<Len: KnownRank<RANK>>,
        N<USED>: Nat,
        N<RANK>: Nat,
        Exceeds<N<USED>, N<RANK>>: FewEnough<USED, RANK, Then<Flipped<A>> = Left>,
    {
        Cursor(PhantomData)
    }
}

#[diagnostic::on_unimplemented(
    message = "a list, an index tensor or a mask cannot be used here",
    label = "this selection is not a view",
    note = "it gives a copy: drop the `&`, or in a target make it the last subscript"
)]
pub trait Strided {}
#[diagnostic::do_not_recommend]
impl Strided for No {}

/// Checks that a subscript can give a view.
#[inline(always)]
pub fn plain(_: impl Strided) {}

type Passed<T, K, Done, Left, Axis, Picks, Count> =
    Cursor<T, K, Done, Skip<Count, Left>, Plus<Count, Axis>, Picks>;
type Covered<Count, Left> = Flipped<Take<Count, Left>>;

impl<T, K: Kind, Done: Axes, Left: Axes, Axis: Nat, Picks: Bit> Cursor<T, K, Done, Left, Axis, Picks> {
    /// `:` and `::-1`.
    #[inline(always)]
    pub fn keep(self) -> Cursor<T, K, (Left::Head, Done), Left::Tail, Axis::Next, Picks> {
        Cursor(PhantomData)
    }

    /// A slice or a range of the given extent.
    #[inline(always)]
    pub fn slice<E>(self, _: E) -> Cursor<T, K, (E, Done), Left::Tail, Axis::Next, Picks> {
        Cursor(PhantomData)
    }

    #[inline(always)]
    pub fn newaxis(self) -> Cursor<T, K, (One, Done), Left, Axis, Picks> {
        Cursor(PhantomData)
    }

    /// A literal index.
    #[inline(always)]
    pub fn pin(self) -> Cursor<T, K, Done, Left::Tail, Axis::Next, Picks> {
        Cursor(PhantomData)
    }

    /// A run-time bound or step.
    #[inline(always)]
    pub fn bound<U: Promote<Settled: Whole>, A: IsScalar, L: Kind>(
        self,
        _: Type<U, A, L>,
    ) -> Cursor<T, K::Join<L>, Done, Left, Axis, Picks> {
        Cursor(PhantomData)
    }

    /// `...`, before subscripts that cover `After` axes.
    #[inline(always)]
    pub fn ellipsis<After: Nat>(
        self,
        _: After,
    ) -> Passed<
        T,
        K,
        Then<Covered<Minus<Left::Len, After>, Left>, Done>,
        Left,
        Axis,
        Picks,
        Minus<Left::Len, After>,
    > {
        Cursor(PhantomData)
    }

    #[inline(always)]
    pub fn index<M: Mode, A: Axes + ToShape, L: Kind>(
        self,
        _: Type<M, A, L>,
    ) -> Passed<
        T,
        K::Join<L>,
        Then<M::Gives<A>, Done>,
        Left,
        Axis,
        Picks::Or<<A::Len as Nat>::Positive>,
        M::Width<A>,
    >
    where
        <M::Width<A> as Nat>::Positive: CoversAnAxis,
        Covered<M::Width<A>, Left>: ToShape,
        A::Shape: Selects<ShapeOf<Covered<M::Width<A>, Left>>, M, A, Covered<M::Width<A>, Left>>,
    {
        Cursor(PhantomData)
    }

    /// An index of `at`.
    #[inline(always)]
    pub fn pair<M, A: ToShape, L: Kind, Out>(
        self,
        _: Type<M, A, L>,
    ) -> Cursor<T, K::Join<L>, Out, Left::Tail, Axis::Next, Yes>
    where
        Done: ToShape,
        A::Shape: Broadcasts<Done::Shape, Done, A, Out>,
    {
        Cursor(PhantomData)
    }

    /// The selection's type, and whether it picks.
    #[inline(always)]
    pub fn finish(self) -> (Type<T, Left::FlippedOnto<Done>, K>, Picks) {
        (value::any(), Default::default())
    }
}

#[diagnostic::on_unimplemented(
    message = "index {INDEX} is out of bounds for axis {AXIS} with size {SIZE}",
    label = "out of bounds"
)]
pub trait IndexInBounds<const INDEX: i128, const AXIS: usize, const SIZE: usize> {}
#[diagnostic::do_not_recommend]
impl<const INDEX: i128, const AXIS: usize, const SIZE: usize> IndexInBounds<INDEX, AXIS, SIZE> for No {}

#[diagnostic::on_unimplemented(
    message = "range bound {BOUND} is out of bounds for axis {AXIS} with size {SIZE}",
    label = "out of bounds",
    note = "a range is strict, as in Rust; a slice `a:b` clamps, as in Python"
)]
pub trait RangeInBounds<const BOUND: i128, const AXIS: usize, const SIZE: usize> {}
#[diagnostic::do_not_recommend]
impl<const BOUND: i128, const AXIS: usize, const SIZE: usize> RangeInBounds<BOUND, AXIS, SIZE> for No {}

/// The methods for a next axis that is in the table. `Needs` is the least size that the literal allows.
impl<T, K, Done, E, Rest, Picks, const AXIS: usize, const SIZE: usize>
    Cursor<T, K, Done, (E, Rest), N<AXIS>, Picks>
where
    E: Tabled + Extent<Dim = Fixed<SIZE>>,
{
    #[inline(always)]
    pub fn check_index<const INDEX: i128, Needs: Bits>(self)
    where
        Below<BitsOf<E>, Needs>: IndexInBounds<INDEX, AXIS, SIZE>,
    {
    }

    #[inline(always)]
    pub fn check_range<const BOUND: i128, Needs: Bits>(self)
    where
        Below<BitsOf<E>, Needs>: RangeInBounds<BOUND, AXIS, SIZE>,
    {
    }

    /// The extent of a literal slice.
    #[inline(always)]
    pub fn sliced<Start: Bound, Stop: Bound, Step: Stride>(
        self,
    ) -> <SliceLength<BitsOf<E>, Start, Stop, Step> as ToExtent>::Extent
    where
        SliceLength<BitsOf<E>, Start, Stop, Step>: ToExtent,
    {
        Default::default()
    }
}

/// The same methods for any other axis. The inherent ones win where they exist.
pub trait Untabled: Sized {
    #[inline(always)]
    fn check_index<const INDEX: i128, Needs>(self) {}

    #[inline(always)]
    fn check_range<const BOUND: i128, Needs>(self) {}

    #[inline(always)]
    fn sliced<Start, Stop, Step>(self) -> Dyn {
        Dyn
    }
}

impl<T, K, Done, Left, Axis, Picks> Untabled for Cursor<T, K, Done, Left, Axis, Picks> {}

/// The axis that a cursor is at, for the checks that wait until `cargo build`.
pub trait NextAxis {
    const AXIS: usize;
    const SIZE: Option<usize>;
}

impl<T, K, Done, Left: Axes, Axis: Nat, Picks> NextAxis for Cursor<T, K, Done, Left, Axis, Picks> {
    const AXIS: usize = Axis::VALUE;
    const SIZE: Option<usize> = <Left::Head as Extent>::SIZE;
}
