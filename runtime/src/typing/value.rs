//! The static type of a value, and how each library function changes it.
//!
//! A [`Type`] holds nothing. The macro chains these methods, each spanned at the token that it checks, and
//! rustc does the rest. Only the bounds from [`rule`](super::rule) can fail, so a mistake gives one error.

use std::marker::PhantomData;

use super::kind::{Kind, Single};
use super::rule::{
    AxisExists, Broadcasts, DividesByZero, EnoughAxes, IsScalar, Joins, KnownRank, MayBeOne, MayBeThree,
    Multiplies, Names, NoUnnamedAxes, OneAxis, RankIs, Receives, Same, SharesLetter, Unclaimed, Whole,
};
use crate::element::default_float::{Floats, Origin, Settled, Under, Valued, Worked};
use crate::element::{Algebra, AnyElement, DType, Divisible, Primitive, Promote, With};
use crate::nest::operator::Condition;
use crate::routine::Instance;
use crate::shape::axes::{
    self, Axes, Extent, Flipped, Head, Insert, Len, Reduced, Remove, Replace, Skip, Tail, Take,
};
use crate::shape::nat::{AxisNumber, Differs, Exceeds, Locate, Minus, N, Nat};
use crate::shape::{Fixed, ToShape};

/// Elements of type `T`, with the axes `A`, of the `Kind` `K`.
pub struct Type<T, A, K>(PhantomData<fn() -> (T, A, K)>);

impl<T, A, K> Clone for Type<T, A, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A, K> Copy for Type<T, A, K> {}

#[inline(always)]
pub const fn any<T, A, K>() -> Type<T, A, K> {
    Type(PhantomData)
}

/// One value of a type that the user has written.
#[inline(always)]
pub fn element<Named: Names<T>, T>() -> Type<T, (), Single> {
    any()
}

/// The extent of two axes that have one letter in an `einsum`.
#[inline(always)]
pub fn letter<const LETTER: char, First: Extent, Second: Extent, Out: Extent>(_: First, _: Second) -> Out
where
    Second::Dim: SharesLetter<LETTER, First::Dim, First, Second, Out = Out>,
{
    Out::default()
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
pub type Read<T> = With<T, T>;
type Needs<const AXIS: i32> = <AxisNumber<AXIS> as Locate>::Needs;
type Place<const AXIS: i32, A> = <AxisNumber<AXIS> as Locate>::Place<Len<A>>;

/// Declares methods that no program can fail, and that are nothing but their signatures. Those that can
/// fail are written out, because rustc quotes them.
macro_rules! steps {
    ($($(#[$doc:meta])* $name:ident $(<$($Given:ident $(: $bound:ident)?),*>)? ($($argument:ty),*) -> $out:ty;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name $(<$($Given $(: $bound)?),*>)? (self $(, _: $argument)*) -> $out {
            any()
        }
    )*};
}

/// The element type.
impl<T: Promote, A, K: Kind> Type<T, A, K> {
    steps! {
        /// As the element type in which it is held.
        plain() -> Type<T::Settled, A, K>;
        /// With a default float as `D`.
        worked<D: Promote>(Floats<D>) -> Type<Worked<T, D>, A, K>;
        /// The same, with a constant as `i32` or `D`.
        settled<D: Valued>(Floats<D>) -> Type<Settled<T, D>, A, K>;
        /// With only a constant changed.
        moved<D: Valued>(Floats<D>) -> Type<<T::Provenance as Origin>::Moved<D>, A, K>;
        /// As a computation reads it.
        read() -> Type<Read<T>, A, K>;
        total<D: Valued>(Floats<D>) -> Type<<T::Provenance as Origin>::Total<D>, A, K>;
        averaged<D: Valued>(Floats<D>) -> Type<<T::Provenance as Origin>::Averaged<D>, A, K>;
        /// With the element type to which it promotes beside another.
        beside<U: Promote, B, L>(Type<U, B, L>) -> Type<With<T, U>, A, K>;
        /// Takes an argument that changes only the kind.
        argument<U, B, L: Kind>(Type<U, B, L>) -> Type<T, A, K::Join<L>>;
    }

    #[inline(always)]
    pub fn of<New: AnyElement>(self) -> Type<New, A, K> {
        any()
    }

    #[inline(always)]
    pub fn numeric(self) -> Self
    where
        T::Repr: Algebra,
    {
        any()
    }

    #[inline(always)]
    pub fn real(self) -> Type<T::Real, A, K>
    where
        <T::Real as Promote>::Repr: Divisible,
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
    pub fn whole(self) -> Self
    where
        T::Settled: Whole,
    {
        any()
    }

    /// The largest integer that this type holds.
    #[inline(always)]
    pub fn limit(self) -> i128 {
        T::Repr::LIMITS.1
    }

    /// The tag of its settled type.
    pub fn dtype(self) -> DType {
        T::Settled::DTYPE
    }

    /// The routine of a stage that works in this type.
    #[inline(always)]
    pub fn instance<I: Instance>(self) -> I {
        I::of::<T::Settled>()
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
    pub fn integer<U: Promote<Settled: Whole>, B: IsScalar, L: Kind>(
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

    #[inline(always)]
    pub fn broadcast<U: Promote, B: ToShape, L: Kind, Out>(
        self,
        _: Type<U, B, L>,
    ) -> Type<With<T, U>, Out, K::Join<L>>
    where
        A: ToShape,
        B::Shape: Broadcasts<A::Shape, A, B, Out>,
    {
        any()
    }

    /// Joins a part of `concat` or `stack`.
    #[inline(always)]
    pub fn agree<U: Promote, B: ToShape, L: Kind, Out>(
        self,
        _: Type<U, B, L>,
    ) -> Type<With<T, U>, Out, K::Join<L>>
    where
        A: ToShape,
        B::Shape: Joins<A::Shape, A, B, Out>,
    {
        any()
    }

    #[inline(always)]
    pub fn product<U: Promote, B: ToShape, L: Kind, Out>(
        self,
        _: Type<U, B, L>,
    ) -> Type<With<T, U>, Out, K::Join<L>>
    where
        A: ToShape,
        B::Shape: Multiplies<A::Shape, A, B, Out>,
    {
        any()
    }
}

impl<T: Promote<WithF64: Same<T>>, A, K> Type<T, A, K> {
    steps! {
        /// Infers the width of the default floats that are converted to it.
        takes(Under<T>) -> Self;
    }
}

/// What stands in for [`Type::takes`] under `T: Element`. There a promoted type does not reduce, and so still names the
/// width that it would decide. rustc would never finish inferring that.
pub trait Unreduced: Sized {
    #[inline(always)]
    fn takes(self, _: Under<f32>) -> Self {
        self
    }
}

impl<T, A, K> Unreduced for Type<T, A, K> {}

/// The axes. In a check, `Checked` is `A`, and is unknown if the check fails.
impl<T, A: Axes, K> Type<T, A, K> {
    steps! {
        /// With no axes.
        scalar() -> Type<T, (), K>;
        /// With one more axis at the end.
        push<E: Extent>(E) -> Type<T, (E, A), K>;
        reversed() -> Type<T, Flipped<A>, K>;
        last_two_swapped() -> Type<T, (Head<A::Tail>, (A::Head, Tail<A::Tail>)), K>;
        /// With every axis `Dyn`, and `Fewer` fewer.
        dynamic<Fewer: Nat>(Fewer) -> Type<T, axes::Dynamic<Minus<A::Len, Fewer>>, K>;
        /// One axis that is as long as the rank.
        extents() -> Type<i64, (<A::Len as Nat>::Extent, ()), K>;
        replace<Axis: Locate, E: Extent>(Axis, E) -> Type<T, Replace<A, Axis::Place<A::Len>, E>, K>;
        /// With the last axis moved, so that its number is `Axis`.
        last_moved_to<Axis: Locate>(Axis) -> Type<T, Insert<A::Tail, Axis::Place<A::Len>, A::Head>, K>;
        dropped() -> Type<T, A::Dropped, K>;
        kept() -> Type<T, A::Kept, K>;
        ones() -> Type<T, A::Ones, K>;
        /// Without that many first and last axes.
        between<Before: Nat, After: Nat>(Before, After) -> Type<T, Take<Minus<Minus<A::Len, After>, Before>, Skip<After, A>>, K>;
        /// With the axes of another type at the end.
        followed_by<U, B: Axes, L>(Type<U, B, L>) -> Type<T, B::Then<A>, K>;
    }

    #[inline(always)]
    pub fn rank(self) -> A::Len {
        Default::default()
    }

    /// For the axes under the `...` of an `einsum` whose result has none.
    #[inline(always)]
    pub fn has_no_unnamed_axes<Checked>(self) -> Type<T, Checked, K>
    where
        <A::Len as Nat>::Positive: NoUnnamedAxes<Then<A> = Checked>,
    {
        any()
    }

    /// With a last axis of 3.
    #[inline(always)]
    pub fn triples(self) -> Type<T, (Fixed<3>, A::Tail), K>
    where
        <A::Head as Extent>::Dim: MayBeThree<A::Head>,
    {
        any()
    }

    #[inline(always)]
    pub fn has_axis<const AXIS: i32, const RANK: usize, Checked>(
        self,
        _: AxisNumber<AXIS>,
    ) -> Type<T, Checked, K>
    where
        A::Len: KnownRank<RANK>,
        AxisNumber<AXIS>: Locate,
        N<RANK>: Nat,
        Exceeds<Needs<AXIS>, N<RANK>>: AxisExists<AXIS, RANK, Then<A> = Checked>,
    {
        any()
    }

    #[inline(always)]
    pub fn has_rank<const WANTED: usize, const RANK: usize, Checked>(
        self,
        _: N<WANTED>,
    ) -> Type<T, Checked, K>
    where
        A::Len: KnownRank<RANK>,
        N<WANTED>: Nat,
        N<RANK>: Nat,
        Differs<N<WANTED>, N<RANK>>: RankIs<WANTED, RANK, Then<A> = Checked>,
    {
        any()
    }

    #[inline(always)]
    pub fn has_one_axis<const RANK: usize, Checked>(self) -> Type<T, Checked, K>
    where
        A::Len: KnownRank<RANK>,
        N<RANK>: Nat,
        Differs<N<1>, N<RANK>>: OneAxis<RANK, Then<A> = Checked>,
    {
        any()
    }

    #[inline(always)]
    pub fn has_at_least<const WANTED: usize, const RANK: usize, Checked>(
        self,
        _: N<WANTED>,
    ) -> Type<T, Checked, K>
    where
        A::Len: KnownRank<RANK>,
        N<WANTED>: Nat,
        N<RANK>: Nat,
        Exceeds<N<WANTED>, N<RANK>>: EnoughAxes<WANTED, RANK, Then<A> = Checked>,
    {
        any()
    }

    #[inline(always)]
    pub fn fills<U, B: ToShape, L, Filled>(self, _: Type<U, B, L>)
    where
        A: ToShape,
        B::Shape: Receives<A::Shape, A, B, Filled>,
    {
    }

    /// Checks the limit on rank.
    #[inline(always)]
    pub fn limited<Checked>(self) -> Type<T, Checked, K>
    where
        A: ToShape<Checked = Checked>,
    {
        any()
    }

    #[inline(always)]
    pub fn axis<Axis: Locate>(self, _: Axis) -> Head<Skip<Axis::Place<A::Len>, A>> {
        Default::default()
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
}
