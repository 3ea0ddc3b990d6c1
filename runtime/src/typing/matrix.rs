//! The types of linear algebra, which works on the last two axes.

use super::kind::Kind;
use super::value::{Type, any};
use crate::element::{Promote, With};
use crate::shape::ToShape;
use crate::shape::axes::{Axes, Head, Tail};
use crate::shape::broadcast::{AgreeExtent, Product};

/// `Rows` and `Cols` can be equal, and are then `Side`.
#[diagnostic::on_unimplemented(
    message = "this needs square matrices, but the shape is `{Self}`",
    label = "the last two axes differ",
    note = "`lstsq` solves with a matrix of any shape"
)]
pub trait IsSquare<Rows, Cols, Side> {}
#[diagnostic::do_not_recommend]
impl<Shape, Rows: AgreeExtent<Cols, Out = Side>, Cols, Side> IsSquare<Rows, Cols, Side> for Shape {}

/// A solution has the axes of the `Transposed` matrix times the right side.
#[diagnostic::on_unimplemented(
    message = "a right side of shape `{Self}` does not fit matrices of shape `{Matrix}`",
    label = "the shapes do not match",
    note = "matrices `[.., m, n]` take `[m]` or `[.., m, k]`; for a stack of vectors, write `b[..., None]`"
)]
pub trait Solves<Matrix, Transposed, Right, Out> {}
#[diagnostic::do_not_recommend]
impl<Shape, Matrix, Transposed: Product<Right, Out = Out>, Right, Out> Solves<Matrix, Transposed, Right, Out>
    for Shape
{
}

type Stack<A> = Tail<Tail<A>>;

impl<T: Promote, A: Axes + ToShape, K: Kind> Type<T, A, K> {
    #[inline(always)]
    pub fn square<Side>(self) -> Type<T, (Side, (Side, Stack<A>)), K>
    where
        A::Shape: IsSquare<Head<A::Tail>, A::Head, Side>,
    {
        any()
    }

    #[inline(always)]
    pub fn solution<U: Promote, B: ToShape, L: Kind, Out>(
        self,
        _: Type<U, B, L>,
    ) -> Type<With<T, U>, Out, K::Join<L>>
    where
        B::Shape: Solves<A::Shape, (Head<A::Tail>, (A::Head, Stack<A>)), B, Out>,
    {
        any()
    }

    /// Without the last two axes.
    #[inline(always)]
    pub fn stack(self) -> Type<T, Stack<A>, K> {
        any()
    }
}
