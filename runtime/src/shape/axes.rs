//! A shape as a list that traits can walk: `shape![2, _, 3]` is `(Fixed<3>, (Dyn, (Fixed<2>, ())))`.
//!
//! The last axis comes first, because broadcasting aligns at the end. Every function here is total, giving
//! `Dyn` or `()` past the end, so that a mistake is reported once, by the check that is meant for it.

use super::nat::{N, Nat};
use super::{Dim, Dyn};

/// One axis in a list: a [`Dim`], [`One`] or [`Reduced`].
pub trait Extent: Copy + Default + Send + Sync + 'static {
    /// The axis in a public shape.
    type Dim: Dim;
    /// `Rest` with this axis in front, unless it is [`Reduced`].
    type Dropped<Rest: Axes>: Axes;
    /// This axis, or [`One`] if it is [`Reduced`].
    type Kept: Extent;
    /// Whether it is not [`Reduced`].
    type IsFree;
    const SIZE: Option<usize>;
}

/// `Fixed<1>`, inside an expansion. Impls for `Fixed<1>` would overlap those for `Fixed<N>`; these do not.
#[derive(Clone, Copy, Default)]
pub struct One;

/// An axis that a reduction has claimed.
#[derive(Clone, Copy, Default)]
pub struct Reduced;

impl Extent for Reduced {
    type Dim = Dyn;
    type Dropped<Rest: Axes> = Rest;
    type Kept = One;
    type IsFree = super::bits::No;
    const SIZE: Option<usize> = None;
}

/// A list of axes.
pub trait Axes: 'static {
    type Head: Extent;
    type Tail: Axes;
    type Len: Nat;
    /// This list, then `Rest`: `(A, ())::Then<(B, ())>` is `(A, (B, ()))`.
    type Then<Rest: Axes>: Axes;
    /// This list reversed, then `Rest`.
    type FlippedOnto<Rest: Axes>: Axes;
    /// Without the [`Reduced`] axes.
    type Dropped: Axes;
    /// With [`One`] for each [`Reduced`] axis.
    type Kept: Axes;
    /// With [`One`] for every axis.
    type Ones: Axes;
    /// The static extents of the last six axes, in the order in which they are written. Missing axes count as 1.
    const SLOTS: [Option<usize>; 6];
}

impl Axes for () {
    type Head = Dyn;
    type Tail = ();
    type Len = N<0>;
    type Then<Rest: Axes> = Rest;
    type FlippedOnto<Rest: Axes> = Rest;
    type Dropped = ();
    type Kept = ();
    type Ones = ();
    const SLOTS: [Option<usize>; 6] = [Some(1); 6];
}

impl<Head: Extent, Tail: Axes> Axes for (Head, Tail) {
    type Head = Head;
    type Tail = Tail;
    type Len = <Tail::Len as Nat>::Next;
    type Then<Rest: Axes> = (Head, Tail::Then<Rest>);
    type FlippedOnto<Rest: Axes> = Tail::FlippedOnto<(Head, Rest)>;
    type Dropped = Head::Dropped<Tail::Dropped>;
    type Kept = (Head::Kept, Tail::Kept);
    type Ones = (One, Tail::Ones);
    const SLOTS: [Option<usize>; 6] = {
        let [_, a, b, c, d, e] = Tail::SLOTS;
        [a, b, c, d, e, Head::SIZE]
    };
}

pub type Head<List> = <List as Axes>::Head;
pub type Tail<List> = <List as Axes>::Tail;
pub type Len<List> = <List as Axes>::Len;
pub type Then<List, Rest> = <List as Axes>::Then<Rest>;
pub type Flipped<List> = <List as Axes>::FlippedOnto<()>;
pub type Skip<Count, List> = <Count as Nat>::Skip<List>;
pub type Take<Count, List> = <Count as Nat>::Take<List>;
/// That many `Dyn` axes.
pub type Dynamic<Count> = Take<Count, ()>;
/// `List` with `New` in place of the entry at `Place`.
pub type Replace<List, Place, New> = Then<Take<Place, List>, (New, Tail<Skip<Place, List>>)>;
pub type Insert<List, Place, New> = Then<Take<Place, List>, (New, Skip<Place, List>)>;
pub type Remove<List, Place> = Then<Take<Place, List>, Tail<Skip<Place, List>>>;
