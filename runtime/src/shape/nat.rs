//! Small counts as types: ranks, and places in a list of axes.

use super::Fixed;
use super::axes::{Axes, Extent, One};
use super::bits::{Bit, No, Yes};
use super::rank::Rank;

/// The count `K`.
#[derive(Clone, Copy, Default)]
pub struct N<const K: usize>;

/// A count from 0 to 15. Arithmetic saturates at both ends.
pub trait Nat: Rank + Copy + Default {
    type Next: Nat;
    type Previous: Nat;
    type Positive: Bit;
    /// An axis of this size.
    type Extent: Extent;
    type Plus<Other: Nat>: Nat;
    /// `Other` minus this count.
    type TakenFrom<Other: Nat>: Nat;
    /// `List` without this many first entries.
    type Skip<List: Axes>: Axes;
    /// This many first entries of `List`.
    type Take<List: Axes>: Axes;
    const VALUE: usize;
}

impl Nat for N<0> {
    type Next = N<1>;
    type Previous = Self;
    type Positive = No;
    type Extent = Fixed<0>;
    type Plus<Other: Nat> = Other;
    type TakenFrom<Other: Nat> = Other;
    type Skip<List: Axes> = List;
    type Take<List: Axes> = ();
    const VALUE: usize = 0;
}

macro_rules! extent {
    (1) => { One };
    ($k:tt) => { Fixed<$k> };
}

macro_rules! counts {
    ($previous:tt $k:tt $next:tt $($rest:tt)*) => {
        impl Nat for N<$k> {
            type Next = N<$next>;
            type Previous = N<$previous>;
            type Positive = Yes;
            type Extent = extent!($k);
            type Plus<Other: Nat> = <N<$previous> as Nat>::Plus<Other::Next>;
            type TakenFrom<Other: Nat> = <N<$previous> as Nat>::TakenFrom<Other::Previous>;
            type Skip<List: Axes> = <N<$previous> as Nat>::Skip<List::Tail>;
            type Take<List: Axes> = (List::Head, <N<$previous> as Nat>::Take<List::Tail>);
            const VALUE: usize = $k;
        }
        counts!($k $next $($rest)*);
    };
    ($last:tt $again:tt) => {};
}
counts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 15);

pub type Plus<A, B> = <A as Nat>::Plus<B>;
pub type Minus<A, B> = <B as Nat>::TakenFrom<A>;
/// [`Yes`] if `A` is greater than `B`.
pub type Exceeds<A, B> = <Minus<A, B> as Nat>::Positive;
/// [`Yes`] if `A` is not `B`.
pub type Differs<A, B> = <Exceeds<A, B> as Bit>::Or<Exceeds<B, A>>;

/// The axis number `K` as the user wrote it.
#[derive(Clone, Copy)]
pub struct AxisNumber<const K: i32>;

/// Finds an axis in a list, which starts with the last axis: axis 0 of rank 3 is at place 2.
pub trait Locate {
    /// The least rank that has this axis.
    type Needs: Nat;
    type Place<Rank: Nat>: Nat;
}

macro_rules! axis_numbers {
    ($($k:literal $negative:literal $needs:literal,)*) => {$(
        impl Locate for AxisNumber<$k> {
            type Needs = N<$needs>;
            type Place<Rank: Nat> = Minus<Rank, N<$needs>>;
        }
        impl Locate for AxisNumber<$negative> {
            type Needs = N<$needs>;
            type Place<Rank: Nat> = N<$k>;
        }
    )*};
}
axis_numbers!(0 -1 1, 1 -2 2, 2 -3 3, 3 -4 4, 4 -5 5, 5 -6 6,);
