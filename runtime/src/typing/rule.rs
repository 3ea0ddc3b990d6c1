//! The traits that word type errors. Each is a rule of the language, and its message says what broke it.
//!
//! Three habits keep a mistake to one short error:
//! - What the user should read is a parameter of the trait. A rule that rests on others has one blanket impl
//!   that is `do_not_recommend`, so that rustc reports the rule and not the step at which it failed.
//! - `Self` is the type that rustc learns last. Otherwise it would infer the rest from the only impl that
//!   fits, and report mismatched types.
//! - A rule gives the type that the expansion goes on with. After a failure that type is unknown, and rustc
//!   says nothing of what depends on it.

use super::kind::{Batched, Single};
use crate::element::{AnyElement, Integer, Promote, PromotesTo, Real, Typed};
use crate::nest::Function;
use crate::shape::axes::{Extent, One};
use crate::shape::bits::{No, Yes};
use crate::shape::broadcast::{Agree, AgreeExtent, AssignsTo, Broadcast, Product};
use crate::shape::nat::N;
use crate::shape::{Fixed, ToShape};

/// A list of axes as the user writes it.
pub type ShapeOf<A> = <A as ToShape>::Shape;

/// Declares rules that hold for the shapes `Left` and `Self` if their lists of axes have a relation, which gives `Out`.
/// That is unknown after a failure, so rustc does not suggest the rule as a bound on the user's generic shape.
macro_rules! shape_rules {
    ($($(#[$attribute:meta])* $name:ident: $relation:ident;)*) => {$(
        $(#[$attribute])*
        pub trait $name<Left, LeftAxes, RightAxes, Out> {}

        #[diagnostic::do_not_recommend]
        impl<Right, Left, LeftAxes, RightAxes, Out> $name<Left, LeftAxes, RightAxes, Out> for Right
        where
            LeftAxes: $relation<RightAxes, Out = Out>,
        {
        }
    )*};
}

shape_rules! {
    #[diagnostic::on_unimplemented(
        message = "cannot broadcast the shapes `{Left}` and `{Self}`",
        label = "the shapes do not match",
        note = "shapes align at their last axis, where sizes must be equal or 1; `x[:, None]` adds an axis of size 1, and `keepdims = true` keeps a reduced one"
    )]
    Broadcasts: Broadcast;

    #[diagnostic::on_unimplemented(
        message = "a value of shape `{Left}` does not broadcast to the shape `{Self}`",
        label = "the value does not fit",
        note = "shapes align at their last axis; the value may have fewer axes, or size 1 on any, but a target is never resized"
    )]
    Receives: AssignsTo;

    #[diagnostic::on_unimplemented(
        message = "cannot join parts of the shapes `{Left}` and `{Self}`",
        label = "this part differs from those before it",
        note = "parts must have the same axes, except for the size of the one that `concat` joins, which is shown as `Dyn`"
    )]
    Joins: Agree;

    #[diagnostic::on_unimplemented(
        message = "cannot multiply matrices of the shapes `{Left}` and `{Self}`",
        label = "the shapes do not match",
        note = "a product takes `[.., n, k]` or `[k]` on the left, and `[.., k, m]` or `[k]` on the right; `.mT` transposes, and `*` multiplies by a scalar or element by element"
    )]
    Multiplies: Product;
}

/// Declares rules on a rank that hold if a comparison gives [`No`]. `Then<A>` is `A`.
macro_rules! rank_rules {
    ($($(#[$attribute:meta])* $name:ident<$($number:ident: $t:ty),*>;)*) => {$(
        $(#[$attribute])*
        pub trait $name<$(const $number: $t),*> {
            type Then<A>;
        }

        #[diagnostic::do_not_recommend]
        impl<$(const $number: $t),*> $name<$($number),*> for No {
            type Then<A> = A;
        }
    )*};
}

rank_rules! {
    #[diagnostic::on_unimplemented(
        message = "axis {AXIS} is out of bounds for a tensor of rank {RANK}",
        label = "no such axis",
        note = "an integer subscript or a reduction drops an axis; `x[:1]` and `keepdims = true` keep it"
    )]
    AxisExists<AXIS: i32, RANK: usize>;

    #[diagnostic::on_unimplemented(
        message = "this needs a tensor of rank {WANTED}, but its rank is {RANK}",
        label = "wrong number of axes"
    )]
    RankIs<WANTED: usize, RANK: usize>;

    #[diagnostic::on_unimplemented(
        message = "this works along one axis, but the tensor has {RANK}",
        label = "the axis is not given",
        note = "name it, as in `axis = 0`, or flatten with `reshape(x, [-1])`"
    )]
    OneAxis<RANK: usize>;

    #[diagnostic::on_unimplemented(
        message = "this needs at least {WANTED} axes, but the tensor has {RANK}",
        label = "too few axes"
    )]
    EnoughAxes<WANTED: usize, RANK: usize>;

    #[diagnostic::on_unimplemented(
        message = "too many subscripts: {USED} for a tensor of rank {RANK}",
        label = "the tensor has too few axes"
    )]
    FewEnough<USED: usize, RANK: usize>;

    #[diagnostic::on_unimplemented(
        message = "the operands have axes under `...`, but the result has no `...`",
        label = "these axes have no place",
        note = "to sum over them, give them letters"
    )]
    NoUnnamedAxes<>;
}

/// A count of axes that is the number `RANK`, which that of a generic shape is not.
#[diagnostic::on_unimplemented(
    message = "this needs to know the rank of the tensor, but its shape is generic",
    label = "the number of axes is not known",
    note = "`S: Shape` allows elementwise operations and reductions over all axes; for more, write a shape such as `shape![_, N]`"
)]
pub trait KnownRank<const RANK: usize> {}
#[diagnostic::do_not_recommend]
impl<const RANK: usize> KnownRank<RANK> for N<RANK> {}

/// An operator that takes these arguments. The error is that of the bound which the operator puts on them,
/// and without this step rustc would add a listing of the table of operators.
pub trait Accepts<Arguments>: Function<Arguments> {}
impl<Operator: Function<Arguments>, Arguments> Accepts<Arguments> for Operator {}

/// A type of which rustc knows how it promotes, and which is then `Known`. Every type gives `f64` beside `f64`, but
/// `T: Element` does not say so. Nor does what is selected from one, whose width rustc would never finish inferring:
///
/// ```compile_fail,E0277
/// fn twice<T: tensor_expr::Element>(x: &[T], y: &[T]) {
///     tensor_expr::tensor_expr!(where(x < y, x, y) + where(x < y, y, x));
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "cannot compute with the generic type `{Self}`",
    label = "`{Self}` might be any element type",
    note = "the bound `{Self}: Float` allows arithmetic; or cast first, as in `x as f32`"
)]
pub trait Computes<Known> {}
#[diagnostic::do_not_recommend]
impl<T: Promote<WithF64: Same<T, Out = Known>>, Known> Computes<Known> for T {}

/// [`Accepts`], for `op=` on a target of type `T`.
pub trait Updates<T>: Function<(T, T), Value = T> {}
impl<Operator: Function<(T, T), Value = T>, T> Updates<T> for Operator {}

/// A type that the user has written is the element type `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type",
    label = "expected `bool`, an integer of up to 64 bits, `f32` or `f64`"
)]
pub trait Names<T> {}
#[diagnostic::do_not_recommend]
impl<Named: AnyElement, T> Names<T> for Named where Named::Nature: Same<Named, Out = T> {}

/// Gives `T` back, once `Self` is known.
pub trait Same<T> {
    type Out;
}

impl<T> Same<T> for Typed {
    type Out = T;
}

impl<T> Same<T> for f64 {
    type Out = T;
}

#[cfg(feature = "complex")]
impl<T> Same<T> for num_complex::Complex<f64> {
    type Out = T;
}

/// A `Value` may be assigned to a `Target`. `Self` is the element type that the value counts as.
#[diagnostic::on_unimplemented(
    message = "cannot assign a value of type `{Self}` to a target of type `{Target}`",
    label = "`{Self}` does not promote to `{Target}`",
    note = "convert it with `(..) as {Target}`; to an integer type, `saturate` rounds and clamps instead",
    note = "a constant counts as `i32` or `f32`; a suffix, as in `x + 1u8`, gives it another type"
)]
pub trait Assignable<Target, Value> {}
#[diagnostic::do_not_recommend]
impl<Settled, Target, Value: PromotesTo<Target>> Assignable<Target, Value> for Settled {}

/// A value or an index of this kind may be used with a target of kind `Target`.
#[diagnostic::on_unimplemented(
    message = "a batched value or index needs a batch as its target",
    label = "this differs from sample to sample, but the target is one tensor",
    note = "`Batch::from_outer_mut(&mut t)` makes a batch of the positions on axis 0 of `t`"
)]
pub trait Suits<Target> {}
#[diagnostic::do_not_recommend]
impl<Kind, Target> Suits<Target> for Kind where (Kind, Target): SuitedKinds {}

pub trait SuitedKinds {}
impl<Target> SuitedKinds for (Single, Target) {}
impl SuitedKinds for (Batched, Batched) {}

/// The type of an extent, a count or a bound of a slice.
#[diagnostic::on_unimplemented(
    message = "expected an integer, found `{Self}`",
    label = "not an integer",
    note = "`/` gives a float even for integers: `idiv(n, 2)` divides them, and `x as i64` converts"
)]
pub trait Whole {}
#[diagnostic::do_not_recommend]
impl<T: Integer> Whole for T {}

#[diagnostic::on_unimplemented(
    message = "expected one number, found a tensor with axes",
    label = "this must have rank 0"
)]
pub trait IsScalar {}
#[diagnostic::do_not_recommend]
impl IsScalar for () {}

#[diagnostic::on_unimplemented(message = "this divides integers by zero", label = "the divisor is 0")]
pub trait DividesByZero {}
#[diagnostic::do_not_recommend]
impl<T: Real> DividesByZero for T {}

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
impl<E: AgreeExtent<One>> MayBeOne for E {}

/// The extent `Self` is that of vectors in space.
#[diagnostic::on_unimplemented(
    message = "the last axis must have 3 elements, but its extent is `{Self}`",
    label = "not vectors in space"
)]
pub trait MayBeThree<E> {}
#[diagnostic::do_not_recommend]
impl<Own, E: AgreeExtent<Fixed<3>>> MayBeThree<E> for Own {}

/// Two axes of an `einsum` can have one letter, and are then `Out`.
#[diagnostic::on_unimplemented(
    message = "the letter {LETTER} has the extents `{First}` and `{Self}`",
    label = "the extents differ",
    note = "axes with one letter are equally long; only those under `...` broadcast"
)]
pub trait SharesLetter<const LETTER: char, First, FirstExtent, SecondExtent> {
    type Out: Extent;
}
#[diagnostic::do_not_recommend]
impl<const LETTER: char, Second, First, FirstExtent, SecondExtent, Out: Extent>
    SharesLetter<LETTER, First, FirstExtent, SecondExtent> for Second
where
    FirstExtent: AgreeExtent<SecondExtent, Out = Out>,
{
    type Out = Out;
}

/// A program's result is what the code around it wants.
#[diagnostic::on_unimplemented(
    message = "this program gives `{Self}`, but `{Wanted}` is expected",
    label = "the types differ",
    note = "after the macro, `.item()` takes the number out of a tensor of rank 0",
    note = "after the macro, `.into_dyn()` turns `Fixed` axes into `Dyn`, and `.with_shape()?` checks the reverse",
    note = "inside the macro, `as` changes the element type"
)]
pub trait Gives<Wanted> {
    fn given(self) -> Wanted;
}
#[diagnostic::do_not_recommend]
impl<Own> Gives<Own> for Own {
    #[inline(always)]
    fn given(self) -> Own {
        self
    }
}
