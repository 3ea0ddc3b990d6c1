//! Default floats: the floats that are made from integers, bools and constants alone.
//!
//! One promotes as `f32`, but is computed in `f64` where it is converted to that. Only its user knows which, so each
//! operation is given a [`Floats`] whose width rustc infers later, from that user. Whether a value is a default float
//! never depends on a width, so this has no cycle.

use std::marker::PhantomData;

#[cfg(feature = "complex")]
use num_complex::Complex;

use super::{Float, Promote, Typed};

/// A default float that is held as `W`.
pub struct DefaultFloat<W>(PhantomData<W>);

/// Says that a default float has the type `D` here: a [`DefaultFloat`], or the type of `#![float = ..]`.
pub struct Floats<D>(PhantomData<fn() -> D>);

impl<D> Clone for Floats<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Floats<D> {}

/// The default floats that are converted to `T`.
pub type Under<T> = Floats<DefaultFloat<<T as Promote>::FloatWidth>>;

impl<W> Floats<DefaultFloat<W>> {
    /// With a width that is yet to be inferred.
    pub const OPEN: Self = Self(PhantomData);
}

impl Floats<()> {
    /// Where nothing converts them to `f64`.
    pub const SINGLE: Under<f32> = Floats::OPEN;
    /// With all the digits of a constant.
    pub const DOUBLE: Under<f64> = Floats::OPEN;
}

/// `#![float = T]`. The width of a float is itself, and that of a wrong type spares the user a second error.
#[inline(always)]
pub fn floats<T: Float>() -> Floats<T::FloatWidth> {
    Floats(PhantomData)
}

/// The default floats of a `let` with these two uses.
#[inline(always)]
pub fn wider<A: Float, B: Float>(
    _: Floats<DefaultFloat<A>>,
    _: Floats<DefaultFloat<B>>,
) -> Under<A::With<B>> {
    Floats::OPEN
}

/// Infers the first from the second.
#[inline(always)]
pub fn same<D>(_: Floats<D>, _: Floats<D>) {}

/// The origin of the element type or the integer constant `T`.
pub struct Named<T>(T);
/// The origin of a default float that is held as `W`.
pub struct Defaulted<W>(W);
/// The origin of `T`, which is a float constant or a list with one.
pub struct Unsettled<T>(T);

/// What becomes of a type where default floats are `D`. A bound on `T: Float` cannot promise that for every `D`, but it can
/// name an origin.
pub trait Origin {
    /// A constant stays one.
    type Worked<D: Promote>: Promote;
    /// The type in which a stage works. A constant settles.
    type Settled<D: Valued>: Valued;
    /// The same for a stage that only moves elements, and so leaves a default float as it is held.
    type Moved<D: Valued>: Valued;
    type Total<D: Valued>: Valued;
    type Averaged<D: Valued>: Valued;
    /// That of complex numbers with such parts.
    #[cfg(feature = "complex")]
    type OfComplex: Origin;
}

/// An element type or a default float.
pub trait Valued: Promote<Nature = Typed> {}
impl<T: Promote<Nature = Typed>> Valued for T {}

macro_rules! origins {
    ($($origin:ident<$T:ident: $bound:ident>: $worked:ty, $settled:ty, $moved:ty, $total:ty, $averaged:ty, $complex:ty;)*) => {$(
        impl<$T: $bound> Origin for $origin<$T> {
            type Worked<D: Promote> = $worked;
            type Settled<D: Valued> = $settled;
            type Moved<D: Valued> = $moved;
            type Total<D: Valued> = $total;
            type Averaged<D: Valued> = $averaged;
            #[cfg(feature = "complex")]
            type OfComplex = $complex;
        }
    )*};
}

origins! {
    Named<T: Promote>: T, T::Settled, T::Settled, T::Total, T::Averaged, Named<Complex<T>>;
    Defaulted<W: Float>: D, D, DefaultFloat<W>, D, D, OfParts<Self>;
    Unsettled<T: Promote>: T, D, D, D, D, OfParts<Self>;
}

/// The origin of complex numbers whose parts are default floats with the origin `O`.
#[cfg(feature = "complex")]
pub struct OfParts<O>(O);

#[cfg(feature = "complex")]
origins! {
    OfParts<O: Origin>: Complex<D>, Complex<D>, Complex<O::Moved<D>>, Complex<D>, Complex<D>, Self;
}

pub type Worked<T, D> = <<T as Promote>::Provenance as Origin>::Worked<D>;
pub type Settled<T, D> = <<T as Promote>::Provenance as Origin>::Settled<D>;
/// The element type in which a `T` leaves the program.
pub type Shown<T, D> = <Settled<T, D> as Promote>::Settled;
