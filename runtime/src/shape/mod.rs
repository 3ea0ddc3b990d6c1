//! Shapes as types, and the arithmetic that rustc does on them.
//!
//! The arithmetic is not trusted for memory safety: run-time extents are always checked too. It only
//! decides what compiles and what type a result has.

pub mod axes;
pub mod bits;
pub mod broadcast;
pub mod nat;
pub mod rank;
#[doc(hidden)]
pub mod table;

use std::fmt::Debug;

use axes::{Axes, Extent, One};
use broadcast::{AssignsTo, Broadcast, BroadcastExtent, FillsExtent};

/// An axis whose extent is known only at run time; `_` in [`shape!`](crate::shape!).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dyn;

/// An axis of extent `N`. As a value it stands in shape arguments: `(h, w, Fixed::<3>)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed<const N: usize>;

/// [`Dyn`] or [`Fixed`].
pub trait Dim:
    Extent<Dim = Self> + BroadcastExtent<Self, Out = Self> + BroadcastExtent<One, Out = Self> + FillsExtent<Self>
{
}
impl Dim for Dyn {}
impl<const N: usize> Dim for Fixed<N> {}

/// A shape type: a tuple of up to six [`Dyn`] and [`Fixed`], usually written with
/// [`shape!`](crate::shape!). Sealed.
///
/// The bound `S: Shape` alone allows elementwise operations on tensors of that shape and on scalars, and
/// reductions over all axes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape",
    note = "a shape has at most 6 axes, and is written like `shape![_, 3]`"
)]
pub trait Shape: Sealed + Copy + Send + Sync + 'static {
    /// `[usize; R]`, where `R` is the rank: the extents, or the position of an element.
    type Index: Array<usize>;
    /// `[isize; R]`: the distance between neighbours on each axis, in elements.
    type Strides: Array<isize>;
    /// The shape of this rank in which every axis is [`Dyn`].
    type Dynamic: Shape<Index = Self::Index, Strides = Self::Strides>;
    #[doc(hidden)]
    type Ones: Axes
        + ToShape
        + Broadcast<Self::Axes, Out = Self::Axes>
        + Broadcast<Self::Ones, Out = Self::Ones>
        + Broadcast<(), Out = Self::Ones>
        + AssignsTo<Self::Axes>;
    #[doc(hidden)]
    type Axes: Axes<Ones = Self::Ones>
        + ToShape<Shape = Self>
        + Broadcast<Self::Ones, Out = Self::Axes>
        + Broadcast<Self::Axes, Out = Self::Axes>
        + Broadcast<(), Out = Self::Axes>
        + AssignsTo<Self::Axes>;
    #[doc(hidden)]
    const STATIC: &'static [Option<usize>];
}

pub trait Sealed {}

/// An array whose length is a rank.
pub trait Array<T>: Copy + Debug + Default + Eq + AsRef<[T]> + AsMut<[T]> + Send + Sync + 'static {}
impl<T: Copy + Debug + Eq + Send + Sync + 'static, const R: usize> Array<T> for [T; R] where Self: Default {}

/// The public shape of a list of axes.
#[diagnostic::on_unimplemented(
    message = "this has more than 6 axes, which is the limit",
    label = "too many axes"
)]
pub trait ToShape {
    type Shape: Shape;
    /// The list itself. A list that is too long has none, which silences the errors that would follow.
    type Checked;
}

/// A shape argument: `[usize; R]`, or a tuple of `usize` and [`Fixed`].
///
/// It is sealed, because containers trust the extents to agree with the shape type:
///
/// ```compile_fail,E0277
/// struct Short;
/// impl tensor_expr::IntoShape for Short {
///     type Shape = tensor_expr::shape![1000];
///     fn extents(self) -> [usize; 1] {
///         [1]
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape argument",
    note = "write up to 6 `usize` extents, as `[h, w]` or `(h, w, Fixed::<3>)`"
)]
pub trait IntoShape: SealedArgument {
    /// The shape type that it gives.
    type Shape: Shape;
    #[doc(hidden)]
    fn extents(self) -> <Self::Shape as Shape>::Index;
}

pub trait SealedArgument {}

/// One entry of a tuple that is a shape argument.
pub trait IntoDim {
    type Dim: Dim;
    fn extent(self) -> usize;
}

impl IntoDim for usize {
    type Dim = Dyn;
    fn extent(self) -> usize {
        self
    }
}

impl<const N: usize> IntoDim for Fixed<N> {
    type Dim = Self;
    fn extent(self) -> usize {
        N
    }
}

/// The list of these axes, which starts with the last.
macro_rules! list {
    ($done:ty;) => { $done };
    ($done:ty; $first:ty $(, $rest:ty)*) => { list!(($first, $done); $($rest),*) };
}

macro_rules! dynamic {
    ($axis:ident) => {
        Dyn
    };
}

macro_rules! ranks {
    ($($rank:literal: $($axis:ident $k:tt)*;)*) => {$(
        impl<$($axis: Dim),*> Sealed for ($($axis,)*) {}

        #[diagnostic::do_not_recommend]
        impl<$($axis: Dim),*> Shape for ($($axis,)*) {
            type Index = [usize; $rank];
            type Strides = [isize; $rank];
            type Dynamic = ($(dynamic!($axis),)*);
            type Ones = <Self::Axes as Axes>::Ones;
            type Axes = list!((); $($axis),*);
            const STATIC: &'static [Option<usize>] = &[$($axis::SIZE),*];
        }

        #[diagnostic::do_not_recommend]
        impl<$($axis: Extent),*> ToShape for list!((); $($axis),*) {
            type Shape = ($($axis::Dim,)*);
            type Checked = Self;
        }

        impl SealedArgument for [usize; $rank] {}
        impl<$($axis: IntoDim),*> SealedArgument for ($($axis,)*) {}

        #[diagnostic::do_not_recommend]
        impl IntoShape for [usize; $rank] {
            type Shape = ($(dynamic!($axis),)*);
            fn extents(self) -> Self {
                self
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($axis: IntoDim),*> IntoShape for ($($axis,)*) {
            type Shape = ($($axis::Dim,)*);
            fn extents(self) -> [usize; $rank] {
                [$(self.$k.extent()),*]
            }
        }
    )*};
}

ranks! {
    0: ;
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}

/// A shape with at least one axis.
#[diagnostic::on_unimplemented(message = "a tensor of rank 0 has no first axis to walk along")]
pub trait Outer: Shape {
    /// The shape without axis 0.
    type Inner: Shape;
}

/// A shape with room for one more axis.
#[diagnostic::on_unimplemented(message = "this would have more than 6 axes, which is the limit")]
pub trait Prepend: Shape {
    /// The shape with `First` as axis 0.
    type With<First: Dim>: Shape;
}

macro_rules! outer_axes {
    ($([$($axis:ident)*])*) => {$(
        impl<First: Dim, $($axis: Dim),*> Outer for (First, $($axis,)*) {
            type Inner = ($($axis,)*);
        }
        impl<$($axis: Dim),*> Prepend for ($($axis,)*) {
            type With<First: Dim> = (First, $($axis,)*);
        }
    )*};
}
outer_axes!([] [A] [A B] [A B C] [A B C D] [A B C D E]);

macro_rules! extents {
    ($([$($generics:tt)*] $t:ty => $dim:ty, $size:expr;)*) => {$(
        impl<$($generics)*> Extent for $t {
            type Dim = $dim;
            type Dropped<Rest: Axes> = (Self, Rest);
            type Kept = Self;
            type IsFree = bits::Yes;
            const SIZE: Option<usize> = $size;
        }
    )*};
}

extents! {
    [] Dyn => Dyn, None;
    [const N: usize] Fixed<N> => Self, Some(N);
    [] One => Fixed<1>, Some(1);
}

/// Writes a shape type: `shape![_, N, 3]` is `(Dyn, Fixed<N>, Fixed<3>)`.
///
/// ```
/// use tensor_expr::{Fixed, Tensor, shape};
///
/// let image: Tensor<u8, shape![_, _, 3]> = Tensor::zeros((480, 640, Fixed::<3>));
/// assert_eq!(image.shape(), [480, 640, 3]);
/// ```
#[macro_export]
macro_rules! shape {
    ($($axes:tt)*) => { $crate::__private::shape!($crate; $($axes)*) };
}
