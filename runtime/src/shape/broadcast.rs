//! The ways in which two static shapes meet: broadcasting, assignment, exact agreement and the matrix product.

use super::axes::{Axes, Extent, One};
use super::{Dyn, Fixed};

/// Two axes broadcast: `Fixed<3>` with `Dyn` gives `Fixed<3>`, and `One` with `Dyn` gives `Dyn`.
pub trait BroadcastExtent<Other> {
    type Out: Extent;
}

/// An axis of a value broadcasts to the axis `Target` of an assignment.
pub trait FillsExtent<Target> {}

/// Two axes can be equal, and are then `Out`.
pub trait AgreeExtent<Other> {
    type Out: Extent;
}

macro_rules! pairs {
    ($name:ident { $([$($generics:tt)*] $left:ty, $right:ty $(=> $out:ty)?;)* }) => {$(
        impl<$($generics)*> $name<$right> for $left {
            $(type Out = $out;)?
        }
    )*};
}

pairs!(BroadcastExtent {
    [E: Extent] One, E => E;
    [] Dyn, Dyn => Dyn;
    [] Dyn, One => Dyn;
    [const N: usize] Dyn, Fixed<N> => Fixed<N>;
    [const N: usize] Fixed<N>, Dyn => Self;
    [const N: usize] Fixed<N>, One => Self;
    [const N: usize] Fixed<N>, Fixed<N> => Self;
});

pairs!(FillsExtent {
    [E] One, E;
    [E] Dyn, E;
    [const N: usize] Fixed<N>, Dyn;
    [const N: usize] Fixed<N>, Fixed<N>;
});

pairs!(AgreeExtent {
    [E: Extent] Dyn, E => E;
    [] One, Dyn => One;
    [] One, One => One;
    [const N: usize] Fixed<N>, Dyn => Self;
    [const N: usize] Fixed<N>, Fixed<N> => Self;
});

/// Two lists of axes broadcast to `Out`.
pub trait Broadcast<Other> {
    type Out: Axes;
}

impl<Other: Axes> Broadcast<Other> for () {
    type Out = Other;
}

impl<Head: Extent, Tail: Axes> Broadcast<()> for (Head, Tail) {
    type Out = Self;
}

impl<Head: BroadcastExtent<OtherHead>, Tail: Broadcast<OtherTail>, OtherHead, OtherTail>
    Broadcast<(OtherHead, OtherTail)> for (Head, Tail)
{
    type Out = (Head::Out, Tail::Out);
}

/// A value of these axes broadcasts to `Target`.
pub trait AssignsTo<Target> {
    /// It is `()`, and is there to be inferred as the other relations' results are.
    type Out;
}

impl<Target> AssignsTo<Target> for () {
    type Out = ();
}

impl<Head: FillsExtent<TargetHead>, Tail: AssignsTo<TargetTail>, TargetHead, TargetTail>
    AssignsTo<(TargetHead, TargetTail)> for (Head, Tail)
{
    type Out = ();
}

/// Two lists of axes can be equal, and are then `Out`.
pub trait Agree<Other> {
    type Out: Axes;
}

impl Agree<()> for () {
    type Out = ();
}

impl<Head: AgreeExtent<OtherHead>, Tail: Agree<OtherTail>, OtherHead, OtherTail> Agree<(OtherHead, OtherTail)>
    for (Head, Tail)
{
    type Out = (Head::Out, Tail::Out);
}

/// The axes of a matrix product.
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
