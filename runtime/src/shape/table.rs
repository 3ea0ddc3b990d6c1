//! Turns `Fixed<0>` to `Fixed<4096>` into [`Bits`] and back, so that `cargo check` can find the length of a
//! literal slice and refuse a literal index.
//!
//! Stable Rust cannot compute with a const parameter, so there is one impl for each size. The limit is
//! build time: coherence checking is quadratic in the size of the table.

use std::marker::PhantomData;

use super::Fixed;
use super::axes::{Extent, One};
use super::bits::{Bit, Bits, DivCeil, Minus, No, Yes};

/// A digit in base 128, from `D0` to `D127`.
pub trait Digit {
    /// Its seven bits, then `Rest`.
    type Then<Rest: Bits>: Bits;
}

/// Splits the lowest digit off a number.
pub trait LowDigit {
    type Digit;
    type Rest;
}

/// An extent in the table.
pub trait Tabled {
    type High: Digit;
    type Low: Digit;
}

/// On a low digit: the extent that it forms with `High`.
pub trait Join<High> {
    type Extent: Extent;
}

tensor_expr_macros::extent_table!();

/// A two-digit number.
pub type Digits<High, Low> = <Low as Digit>::Then<<High as Digit>::Then<()>>;
pub type BitsOf<E> = Digits<<E as Tabled>::High, <E as Tabled>::Low>;

/// The extent with these bits.
pub trait ToExtent {
    type Extent: Extent;
}

impl<Number: LowDigit<Rest: LowDigit>> ToExtent for Number
where
    Number::Digit: Join<<Number::Rest as LowDigit>::Digit>,
{
    type Extent = <Number::Digit as Join<<Number::Rest as LowDigit>::Digit>>::Extent;
}

/// A slice bound that counts from the start of the axis.
pub struct FromStart<Distance>(PhantomData<Distance>);
/// A slice bound that counts from the end of the axis.
pub struct FromEnd<Distance>(PhantomData<Distance>);

/// A bound, clamped to an axis: `FromEnd<2>` on 5 is 3, and `FromStart<9>` on 5 is 5.
pub trait Bound {
    type On<Size: Bits>: Bits;
}

impl<Distance: Bits> Bound for FromStart<Distance> {
    type On<Size: Bits> = Minus<Size, Minus<Size, Distance>>;
}

impl<Distance: Bits> Bound for FromEnd<Distance> {
    type On<Size: Bits> = Minus<Size, Distance>;
}

/// The step of a slice: a number, or `One`, which spares a division that is too deep for rust-analyzer.
pub trait Stride {
    /// How many of `Span` positions it visits.
    type Count<Span: Bits>: Bits;
}

impl Stride for One {
    type Count<Span: Bits> = Span;
}

impl<Low: Bit, High: Bits> Stride for (Low, High) {
    type Count<Span: Bits> = DivCeil<Span, Self>;
}

/// The length of a forward slice. The macro mirrors a backward one first.
pub type SliceLength<Size, Start, Stop, Step> =
    <Step as Stride>::Count<Minus<<Stop as Bound>::On<Size>, <Start as Bound>::On<Size>>>;
