//! Type promotion, as a table that rustc evaluates.
//!
//! `A::With<B>` asks `B` for its entry in the column of `A`: `u8::With<i8>` is `i8::WithU8`, which is `i16`.
//! A trait with a type parameter would need a bound for each pair in generic code. This form needs none.

#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "complex")]
use num_complex::Complex;

use super::default_float::{DefaultFloat, Defaulted, Named, Origin, Unsettled};
use super::{AnyElement, Element, Float, Primitive};

/// An integer constant. It is computed in `i128` and promotes as `i32`.
pub enum IntConstant {}
/// A float constant. It is computed in `f64` and promotes as a default float.
pub enum FloatConstant {}
/// A list of integer constants.
pub enum IntList {}
/// A list of constants with a float among them.
pub enum FloatList {}

/// The nature of an ordinary value: it converts element by element, in the loop.
pub enum Typed {}
/// The nature of a constant: it converts once, and must fit.
pub enum Constant {}
/// The nature of a list of constants: each converts as a constant does.
pub enum Listed {}

/// Tells [`Constant`] from the other natures.
pub trait Constancy {
    const IS_CONSTANT: bool = false;
    const IS_LIST: bool = false;
    type IfTyped<Yes: Primitive, No: Primitive>: Primitive;
}

impl Constancy for Typed {
    type IfTyped<Yes: Primitive, No: Primitive> = Yes;
}
impl Constancy for Listed {
    const IS_LIST: bool = true;
    type IfTyped<Yes: Primitive, No: Primitive> = No;
}
impl Constancy for Constant {
    const IS_CONSTANT: bool = true;
    type IfTyped<Yes: Primitive, No: Primitive> = No;
}

/// The promoted type of two values.
pub type With<T, U> = <T as Promote>::With<<U as Promote>::Tabled>;

macro_rules! columns {
    ($($column:ident)*) => {
        /// The type of an expression's elements: an [`AnyElement`], a [`DefaultFloat`], a complex one or a kind of constant.
        #[diagnostic::on_unimplemented(message = "`{Self}` is not an element type")]
        pub trait Promote: 'static {
            /// The type in which values are held.
            type Repr: Primitive;
            /// The element type that it becomes when nothing else decides.
            type Settled: AnyElement;
            /// [`Typed`], [`Constant`] or [`Listed`].
            type Nature;
            type Provenance: Origin;
            /// Itself, or for any default float the one that the table has.
            type Tabled: Promote;
            /// The type in which a default float is computed, if it is converted to this one.
            type FloatWidth: Float;
            /// The type of its mean.
            type Averaged: Promote<Nature = Typed>;
            /// `Yes` if it is an element type without fractions.
            type IfWhole<Yes: Primitive, No: Primitive>: Primitive;
            /// The type in which it is compared with `Other`. That is `V`, except that an integer and constants keep theirs.
            type Compared<Other: Promote<Nature: Constancy>, V: Primitive>: Primitive;
            /// The type of a float function of it. That of `bool` is `bool`, which such functions refuse.
            type Real: Promote;
            /// The type of its sum.
            type Total: AnyElement;
            /// The type of its real part.
            type PartType: Promote;
            /// The promoted type.
            type With<Other: Promote>: Promote;
            $(type $column: Promote;)*
        }

        /// A complex type promotes as its parts do. `P` is a float or a default float.
        #[cfg(feature = "complex")]
        #[diagnostic::do_not_recommend]
        impl<P: Promote> Promote for Complex<P> {
            type Repr = Complex<P::FloatWidth>;
            type Settled = Complex<P::FloatWidth>;
            type Nature = Typed;
            type Provenance = <P::Provenance as Origin>::OfComplex;
            type Tabled = Complex<P::Tabled>;
            type FloatWidth = P::FloatWidth;
            type Averaged = Complex<P::Averaged>;
            type IfWhole<Yes: Primitive, No: Primitive> = No;
            type Compared<Other: Promote<Nature: Constancy>, V: Primitive> = V;
            type Real = Complex<P::Real>;
            type Total = Complex<P::FloatWidth>;
            type PartType = P;
            type With<Other: Promote> = Complex<P::With<Other::PartType>>;
            $(type $column = Complex<P::$column>;)*
        }
    };
}
columns!(
    WithBool WithU8 WithU16 WithU32 WithU64 WithUsize WithI8 WithI16 WithI32 WithI64 WithIsize WithF32 WithF64
    WithInt WithFloat WithDefault
);

/// The default float of the table.
type Df = DefaultFloat<f32>;

/// Declares element types, each with its row of the table.
macro_rules! elements {
    ($($t:ident $column:ident $row:tt $real:ident $total:ident $kind:tt;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl AnyElement for $t {}

        #[diagnostic::do_not_recommend]
        impl Element for $t {}

        #[diagnostic::do_not_recommend]
        impl Promote for $t {
            type Repr = Self;
            type Settled = Self;
            type Nature = Typed;
            type Provenance = Named<Self>;
            type Tabled = Self;
            type Real = $real;
            type Total = $total;
            type PartType = Self;
            type With<Other: Promote> = Other::$column;
            type WithInt = Self::WithI32;
            type WithFloat = Self::WithDefault;
            kind!($kind);
            entries!($row);
        }
    )*};
}

/// What follows from whether an element type is whole, or is computed as this float.
macro_rules! kind {
    (whole) => {
        type WithDefault = Df;
        type FloatWidth = f32;
        type Averaged = DefaultFloat<f64>;
        type IfWhole<Yes: Primitive, No: Primitive> = Yes;
        type Compared<Other: Promote<Nature: Constancy>, V: Primitive> =
            <Other::Nature as Constancy>::IfTyped<V, Self>;
    };
    ($float:ty) => {
        type WithDefault = $float;
        type FloatWidth = $float;
        type Averaged = $float;
        type Compared<Other: Promote<Nature: Constancy>, V: Primitive> = V;
        type IfWhole<Yes: Primitive, No: Primitive> = No;
    };
}

/// One row of the table: given in full, or the same as another type's.
macro_rules! entries {
    ($row:tt) => {
        entries!(
            $row WithBool WithU8 WithU16 WithU32 WithU64 WithUsize WithI8 WithI16 WithI32 WithI64 WithIsize
            WithF32 WithF64
        );
    };
    ([$($entry:ty)*] $($column:ident)*) => {
        $(type $column = $entry;)*
    };
    ($like:ident $($column:ident)*) => {
        $(type $column = <$like as Promote>::$column;)*
    };
}

elements! {
    // The type, its column, what it gives beside each type in this same order, its float and sum types, and its kind.
    bool  WithBool   [bool  u8    u16   u32   u64   usize i8    i16   i32   i64   isize f32   f64] bool u64 whole;
    u8    WithU8     [u8    u8    u16   u32   u64   u64   i16   i16   i32   i64   i64   f32   f64] Df u64 whole;
    u16   WithU16    [u16   u16   u16   u32   u64   u64   i32   i32   i32   i64   i64   f32   f64] Df u64 whole;
    u32   WithU32    [u32   u32   u32   u32   u64   u64   i64   i64   i64   i64   i64   f32   f64] Df u64 whole;
    u64   WithU64    [u64   u64   u64   u64   u64   u64   i64   i64   i64   i64   i64   f32   f64] Df u64 whole;
    usize WithUsize  [usize u64   u64   u64   u64   usize i64   i64   i64   i64   i64   f32   f64] Df u64 whole;
    i8    WithI8     [i8    i16   i32   i64   i64   i64   i8    i16   i32   i64   i64   f32   f64] Df i64 whole;
    i16   WithI16    [i16   i16   i32   i64   i64   i64   i16   i16   i32   i64   i64   f32   f64] Df i64 whole;
    i32   WithI32    [i32   i32   i32   i64   i64   i64   i32   i32   i32   i64   i64   f32   f64] Df i64 whole;
    i64   WithI64    [i64   i64   i64   i64   i64   i64   i64   i64   i64   i64   i64   f32   f64] Df i64 whole;
    isize WithIsize  [isize i64   i64   i64   i64   i64   i64   i64   i64   i64   isize f32   f64] Df i64 whole;
    f32   WithF32    [f32   f32   f32   f32   f32   f32   f32   f32   f32   f32   f32   f32   f64] f32 f32 f32;
    f64   WithF64    [f64   f64   f64   f64   f64   f64   f64   f64   f64   f64   f64   f64   f64] f64 f64 f64;
}

// A storage type promotes as `f32`, even beside itself.
#[cfg(feature = "half")]
elements! {
    f16  WithF32 f32 f32 f32 f32;
    bf16 WithF32 f32 f32 f32 f32;
}

#[diagnostic::do_not_recommend]
impl<W: Float> Promote for DefaultFloat<W> {
    type Repr = W;
    type Settled = W;
    type Nature = Typed;
    type Provenance = Defaulted<W>;
    type Tabled = Df;
    type FloatWidth = W;
    type Averaged = Df;
    type Compared<Other: Promote<Nature: Constancy>, V: Primitive> = V;
    type IfWhole<Yes: Primitive, No: Primitive> = No;
    type Real = Df;
    type Total = f32;
    type PartType = Self;
    type With<Other: Promote> = Other::WithDefault;
    type WithInt = Df;
    type WithFloat = Df;
    type WithDefault = Df;
    entries!([Df Df Df Df Df Df Df Df Df Df Df f32 f64]);
}

macro_rules! constant_rows {
    ($(
        $t:ident: $nature:ident $origin:ident in $repr:ident like $like:ident, $column:ident,
        $int:ident $float:ident $real:ident;
    )*) => {$(
        #[diagnostic::do_not_recommend]
        impl Promote for $t {
            type Repr = $repr;
            type Settled = <$like as Promote>::Settled;
            type Nature = $nature;
            type Provenance = $origin<Self>;
            type Tabled = Self;
            type FloatWidth = f32;
            type Averaged = <$like as Promote>::Averaged;
            type IfWhole<Yes: Primitive, No: Primitive> = No;
            type Compared<Other: Promote<Nature: Constancy>, V: Primitive> = Other::IfWhole<$repr, V>;
            type Real = $real;
            type Total = <$like as Promote>::Total;
            type PartType = Self;
            type With<Other: Promote> = Other::$column;
            type WithInt = $int;
            type WithFloat = $float;
            type WithDefault = Df;
            entries!($like);
        }
    )*};
}

constant_rows! {
    IntConstant: Constant Named in i128 like i32, WithInt, IntConstant FloatConstant FloatConstant;
    FloatConstant: Constant Unsettled in f64 like Df, WithFloat, FloatConstant FloatConstant FloatConstant;
    IntList: Listed Named in i64 like i32, WithI32, i32 Df Df;
    FloatList: Listed Unsettled in f64 like Df, WithDefault, Df Df Df;
}

/// A value of this type may be assigned to a `Target`.
pub trait PromotesTo<Target> {}

macro_rules! promotes_to {
    ($($t:ty => $($target:ty)*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl PromotesTo<$target> for $t {}
    )*)*};
}

#[diagnostic::do_not_recommend]
impl<T: Float, W> PromotesTo<T> for DefaultFloat<W> {}

#[cfg(feature = "complex")]
#[diagnostic::do_not_recommend]
impl<T: Float, V: Promote<PartType: PromotesTo<T>>> PromotesTo<Complex<T>> for V {}

// The other rows for any `Float` target stand beside that trait.
promotes_to! {
    bool => bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    u8 => u8 u16 u32 u64 usize i16 i32 i64 isize;
    u16 => u16 u32 u64 usize i32 i64 isize;
    u32 => u32 u64 usize i64 isize;
    u64 => u64 usize i64 isize;
    usize => u64 usize i64 isize;
    i8 => i8 i16 i32 i64 isize;
    i16 => i16 i32 i64 isize;
    i32 => i32 i64 isize;
    i64 => i64 isize;
    isize => i64 isize;
    f64 => f64;
    IntConstant => u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    IntList => u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
}

#[cfg(feature = "half")]
promotes_to! {
    f16 => f16;
    bf16 => bf16;
    IntConstant => f16 bf16;
    FloatConstant => f16 bf16;
    IntList => f16 bf16;
    FloatList => f16 bf16;
}
