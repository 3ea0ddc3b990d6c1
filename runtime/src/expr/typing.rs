//! The static type of a value, and how each library function changes it.
//!
//! A [`Type`] holds nothing. The macro chains these methods, each spanned at the token that it checks, and
//! rustc does the rest. A method either checks or computes, and computing never fails, so a mistake gives
//! one error.

use std::marker::PhantomData;

use super::kind::{Kind, Single};
use super::operator::Condition;
use crate::element::{Arithmetic, Element, Integer, Promote, Real};
use crate::shape::ToShape;
use crate::shape::axes::{
    self, Axes, Extent, Flipped, Head, Insert, Len, Reduced, Remove, Replace, Skip, Tail,
};
use crate::shape::bits::{No, Yes};
use crate::shape::broadcast::{Agree, AgreeExtent, AssignsTo, Broadcast};
use crate::shape::nat::{AxisNumber, Exceeds, Locate, Minus, N, Nat};

/// Elements of type `T`, with the axes `A`, of the `Kind` `K`.
pub struct Type<T, A, K>(PhantomData<fn() -> (T, A, K)>);

impl<T, A, K> Clone for Type<T, A, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A, K> Copy for Type<T, A, K> {}

#[inline(always)]
pub(super) const fn any<T, A, K>() -> Type<T, A, K> {
    Type(PhantomData)
}

impl<T: Promote> Type<T, (), Single> {
    /// One value of type `T`.
    pub const SCALAR: Self = any();
}

impl<T, A, K> Type<T, A, K> {
    /// Itself, so that a type can stand where a value does.
    pub fn ty(self) -> Self {
        self
    }
}

/// The type in which a function of one argument reads it.
pub type Read<T> = <T as Promote>::With<T>;
type Place<const AXIS: i32, A> = <AxisNumber<AXIS> as Locate>::Place<Len<A>>;

/// The element type.
impl<T: Promote, A, K: Kind> Type<T, A, K> {
    #[inline(always)]
    pub fn of<New: Element>(self) -> Type<New, A, K> {
        any()
    }

    /// With a constant as `i32` or `f32`.
    #[inline(always)]
    pub fn settled(self) -> Type<T::Settled, A, K> {
        any()
    }

    /// As a computation reads it.
    #[inline(always)]
    pub fn read(self) -> Type<Read<T>, A, K> {
        any()
    }

    #[inline(always)]
    pub fn numeric(self) -> Self
    where
        T::Repr: Arithmetic,
    {
        any()
    }

    #[inline(always)]
    pub fn real(self) -> Type<T::Real, A, K>
    where
        <T::Real as Promote>::Repr: Real,
    {
        any()
    }

    #[inline(always)]
    pub fn boolean(self) -> Self
    where
        T::Repr: Condition,
    {
        any()
    }

    #[inline(always)]
    pub fn total(self) -> Type<T::Total, A, K> {
        any()
    }

    /// Checks that a literal zero may divide values of this type.
    #[inline(always)]
    pub fn divided_by_zero(self)
    where
        T::Repr: DividesByZero,
    {
    }

    /// Takes an integer argument, such as an extent, which may differ from sample to sample.
    #[inline(always)]
    pub fn integer<U: Promote<Repr: Integer>, B: IsScalar, L: Kind>(
        self,
        _: Type<U, B, L>,
    ) -> Type<T, A, K::Join<L>> {
        any()
    }

    /// Takes any scalar argument.
    #[inline(always)]
    pub fn scalar_argument<U, B: IsScalar, L: Kind>(self, _: Type<U, B, L>) -> Type<T, A, K::Join<L>> {
        any()
    }

    /// Takes an argument that changes only the kind.
    #[inline(always)]
    pub fn argument<U, B, L: Kind>(self, _: Type<U, B, L>) -> Type<T, A, K::Join<L>> {
        any()
    }

    #[inline(always)]
    pub fn broadcast<U: Promote, B, L: Kind>(self, _: Type<U, B, L>) -> Type<T::With<U>, A::Out, K::Join<L>>
    where
        A: Broadcast<B>,
    {
        any()
    }

    /// Joins a part of `concat` or `stack`.
    #[inline(always)]
    pub fn agree<U: Promote, B, L: Kind>(self, _: Type<U, B, L>) -> Type<T::With<U>, A::Out, K::Join<L>>
    where
        A: Agree<B>,
    {
        any()
    }

    #[inline(always)]
    pub fn product<U: Promote, B, L: Kind>(self, _: Type<U, B, L>) -> Type<T::With<U>, A::Out, K::Join<L>>
    where
        A: Product<B>,
    {
        any()
    }
}

/// The checks on axes.
impl<T, A: Axes, K> Type<T, A, K> {
    #[inline(always)]
    pub fn has_axis<const AXIS: i32, const RANK: usize>(self, _: AxisNumber<AXIS>)
    where
        A: Axes<Len = N<RANK>>,
        AxisNumber<AXIS>: Locate,
        N<RANK>: Nat,
        Exceeds<<AxisNumber<AXIS> as Locate>::Needs, N<RANK>>: AxisExists<AXIS, RANK>,
    {
    }

    #[inline(always)]
    pub fn has_rank<const WANTED: usize, const RANK: usize>(self, _: N<WANTED>)
    where
        A: Axes<Len = N<RANK>>,
        N<RANK>: RankIs<WANTED, RANK>,
    {
    }

    #[inline(always)]
    pub fn has_one_axis<const RANK: usize>(self)
    where
        A: Axes<Len = N<RANK>>,
        N<RANK>: OneAxis<RANK>,
    {
    }

    #[inline(always)]
    pub fn has_at_least<const WANTED: usize, const RANK: usize>(self, _: N<WANTED>)
    where
        A: Axes<Len = N<RANK>>,
        N<WANTED>: Nat,
        N<RANK>: Nat,
        Exceeds<N<WANTED>, N<RANK>>: EnoughAxes<WANTED, RANK>,
    {
    }

    #[inline(always)]
    pub fn fills<U, B, L>(self, _: Type<U, B, L>)
    where
        A: AssignsTo<B>,
    {
    }

    /// Checks the limit on rank. Past it, what follows is not checked.
    #[inline(always)]
    pub fn limited(self) -> Type<T, A::Checked, K>
    where
        A: ToShape,
    {
        any()
    }

    /// With no axes.
    #[inline(always)]
    pub fn scalar(self) -> Type<T, (), K> {
        any()
    }

    /// With one more axis at the end.
    #[inline(always)]
    pub fn push<E: Extent>(self, _: E) -> Type<T, (E, A), K> {
        any()
    }

    #[inline(always)]
    pub fn reversed(self) -> Type<T, Flipped<A>, K> {
        any()
    }

    #[inline(always)]
    pub fn last_two_swapped(self) -> Type<T, (Head<A::Tail>, (A::Head, Tail<A::Tail>)), K> {
        any()
    }

    /// With every axis `Dyn`, and `Fewer` fewer.
    #[inline(always)]
    pub fn dynamic<Fewer: Nat>(self, _: Fewer) -> Type<T, axes::Dynamic<Minus<A::Len, Fewer>>, K> {
        any()
    }

    /// One axis that is as long as the rank.
    #[inline(always)]
    pub fn extents(self) -> Type<i64, (<A::Len as Nat>::Extent, ()), K> {
        any()
    }

    #[inline(always)]
    pub fn axis<const AXIS: i32>(self, _: AxisNumber<AXIS>) -> Head<Skip<Place<AXIS, A>, A>>
    where
        AxisNumber<AXIS>: Locate,
    {
        Default::default()
    }

    #[inline(always)]
    pub fn replace<const AXIS: i32, E: Extent>(
        self,
        _: AxisNumber<AXIS>,
        _: E,
    ) -> Type<T, Replace<A, Place<AXIS, A>, E>, K>
    where
        AxisNumber<AXIS>: Locate,
    {
        any()
    }

    /// With a new axis, whose number in the result is `AXIS`.
    #[inline(always)]
    pub fn insert<const AXIS: i32, E: Extent>(
        self,
        _: AxisNumber<AXIS>,
        _: E,
    ) -> Type<T, Insert<A, Place<AXIS, (E, A)>, E>, K>
    where
        AxisNumber<AXIS>: Locate,
    {
        any()
    }

    #[inline(always)]
    pub fn squeeze<const AXIS: i32>(self, _: AxisNumber<AXIS>) -> Type<T, Remove<A, Place<AXIS, A>>, K>
    where
        AxisNumber<AXIS>: Locate,
        Head<Skip<Place<AXIS, A>, A>>: MayBeOne,
    {
        any()
    }

    /// Marks an axis as reduced.
    #[inline(always)]
    pub fn claim<const AXIS: i32>(
        self,
        _: AxisNumber<AXIS>,
    ) -> Type<T, Replace<A, Place<AXIS, A>, Reduced>, K>
    where
        AxisNumber<AXIS>: Locate,
        <Head<Skip<Place<AXIS, A>, A>> as Extent>::IsFree: Unclaimed<AXIS>,
    {
        any()
    }

    #[inline(always)]
    pub fn dropped(self) -> Type<T, A::Dropped, K> {
        any()
    }

    #[inline(always)]
    pub fn kept(self) -> Type<T, A::Kept, K> {
        any()
    }

    #[inline(always)]
    pub fn ones(self) -> Type<T, A::Ones, K> {
        any()
    }
}

#[diagnostic::on_unimplemented(
    message = "expected one number, found a tensor with axes",
    label = "this must have rank 0"
)]
pub trait IsScalar {}
#[diagnostic::do_not_recommend]
impl IsScalar for () {}

#[diagnostic::on_unimplemented(
    message = "this divides values of type `{Self}` by zero",
    label = "the divisor is 0"
)]
pub trait DividesByZero {}
#[diagnostic::do_not_recommend]
impl<T: Real> DividesByZero for T {}

#[diagnostic::on_unimplemented(
    message = "axis {AXIS} is out of bounds for a tensor of rank {RANK}",
    label = "no such axis"
)]
pub trait AxisExists<const AXIS: i32, const RANK: usize> {}
#[diagnostic::do_not_recommend]
impl<const AXIS: i32, const RANK: usize> AxisExists<AXIS, RANK> for No {}

#[diagnostic::on_unimplemented(
    message = "this needs a tensor of rank {WANTED}, but its rank is {RANK}",
    label = "wrong rank"
)]
pub trait RankIs<const WANTED: usize, const RANK: usize> {}
#[diagnostic::do_not_recommend]
impl<const RANK: usize> RankIs<RANK, RANK> for N<RANK> {}

#[diagnostic::on_unimplemented(
    message = "this works along one axis, but the tensor has {RANK}",
    label = "the axis is not known",
    note = "name it, as in `axis = 0`, or flatten with `reshape(x, [-1])`"
)]
pub trait OneAxis<const RANK: usize> {}
#[diagnostic::do_not_recommend]
impl<const RANK: usize> OneAxis<RANK> for N<1> {}

#[diagnostic::on_unimplemented(
    message = "this needs at least {WANTED} axes, but the tensor has {RANK}",
    label = "too few axes"
)]
pub trait EnoughAxes<const WANTED: usize, const RANK: usize> {}
#[diagnostic::do_not_recommend]
impl<const WANTED: usize, const RANK: usize> EnoughAxes<WANTED, RANK> for No {}

#[diagnostic::on_unimplemented(
    message = "axis {AXIS} is already among the reduced axes",
    label = "given twice"
)]
pub trait Unclaimed<const AXIS: i32> {}
#[diagnostic::do_not_recommend]
impl<const AXIS: i32> Unclaimed<AXIS> for Yes {}

#[diagnostic::on_unimplemented(
    message = "cannot squeeze an axis of size `{Self}`",
    label = "its size must be 1"
)]
pub trait MayBeOne {}
#[diagnostic::do_not_recommend]
impl<E: AgreeExtent<axes::One>> MayBeOne for E {}

/// The axes of a matrix product.
#[diagnostic::on_unimplemented(
    message = "a matrix product needs at least one axis on each side",
    label = "use `*` for a scalar"
)]
pub trait Product<Other> {
    type Out: Axes;
}

impl<Inner: AgreeExtent<Theirs>, Rest: Axes, Theirs> Product<(Theirs, ())> for (Inner, Rest) {
    type Out = Rest;
}

impl<Inner: AgreeExtent<Theirs>, Cols: Extent, Theirs, Stack: Axes> Product<(Cols, (Theirs, Stack))>
    for (Inner, ())
{
    type Out = (Cols, Stack);
}

impl<Inner: AgreeExtent<Theirs>, Rows: Extent, Ours: Broadcast<Stack>, Cols: Extent, Theirs, Stack>
    Product<(Cols, (Theirs, Stack))> for (Inner, (Rows, Ours))
{
    type Out = (Cols, (Rows, Ours::Out));
}
