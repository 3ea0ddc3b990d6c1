//! The three ways in which two static shapes meet: broadcasting, assignment and exact agreement.

use super::axes::{Axes, Extent, One};
use super::{Dyn, Fixed};

/// Two axes broadcast: `Fixed<3>` with `Dyn` gives `Fixed<3>`, and `One` with `Dyn` gives `Dyn`.
#[diagnostic::on_unimplemented(
    message = "cannot broadcast an axis of size `{Self}` against one of size `{Other}`",
    label = "the shapes of these operands do not match",
    note = "shapes align at their last axis, and sizes must be equal or 1"
)]
pub trait BroadcastExtent<Other> {
    type Out: Extent;
}

/// An axis of a value broadcasts to the axis `Target` of an assignment.
#[diagnostic::on_unimplemented(
    message = "cannot fill an axis of size `{Target}` with one of size `{Self}`",
    label = "the shape of this value does not fit",
    note = "shapes align at their last axis, and the value's sizes must equal the target's or be 1"
)]
pub trait FillsExtent<Target> {}

/// Two axes can be equal, and are then `Out`.
#[diagnostic::on_unimplemented(
    message = "an axis of size `{Self}` must equal one of size `{Other}` here",
    label = "the sizes differ"
)]
pub trait AgreeExtent<Other> {
    type Out: Extent;
}

macro_rules! pairs {
    ($name:ident { $([$($generics:tt)*] $left:ty, $right:ty $(=> $out:ty)?;)* }) => {$(
        #[diagnostic::do_not_recommend]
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
#[diagnostic::on_unimplemented(
    message = "these shapes are not known to broadcast",
    note = "a generic `S: Shape` combines only with itself and with scalars"
)]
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
#[diagnostic::on_unimplemented(
    message = "this value has more axes than its target",
    label = "too many axes",
    note = "a target is never resized; index or reduce the value first"
)]
pub trait AssignsTo<Target> {}

impl<Target> AssignsTo<Target> for () {}
impl<Head: FillsExtent<TargetHead>, Tail: AssignsTo<TargetTail>, TargetHead, TargetTail>
    AssignsTo<(TargetHead, TargetTail)> for (Head, Tail)
{
}

/// Two lists of axes can be equal, and are then `Out`.
#[diagnostic::on_unimplemented(
    message = "these operands must have the same number of axes",
    label = "the ranks differ"
)]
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
