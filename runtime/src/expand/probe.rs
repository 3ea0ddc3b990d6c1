//! How an expansion finds out which kind of operand it has.

use std::ops::Deref;

use super::held::{Held, held};
use super::operand::{Lender, Operand};
use crate::element::{Element, Float, FloatConstant, IntConstant, Integer, Number};
use crate::shape::Shape;
use crate::typing::kind::Single;

/// An operand of unknown type. For `probe.operand()`, method resolution tries these in turn:
/// 1. by value: an integer, a float or an `Operand`, which exclude each other;
/// 2. by reference: a smart pointer to an `Operand`, or a reference to an array with generic storage;
/// 3. by mutable reference: anything, to report that it is none of those.
///
/// One trait for all integers, and one for all floats, serve a variable whose type is still `{integer}`.
pub struct Probe<'a, X: ?Sized>(&'a X);

/// Makes a `Probe` by a method call, which rustc skips if the operand has an error, and for which it asks
/// for an annotation if the type is not known yet. No type of the user's has a method of this name.
pub trait Probed {
    #[inline(always)]
    fn probe_tensor_expr_operand(&self) -> Probe<'_, Self> {
        Probe(self)
    }
}

impl<X: ?Sized> Probed for X {}

type Lent<H> = Held<H, <H as Lender>::Element, <<H as Lender>::Shape as Shape>::Axes, <H as Lender>::Kind>;

macro_rules! scalars {
    ($($operand:ident $constant:ident $bound:tt;)*) => {$(
        /// `FORM` keeps the impls for a scalar and for references to one from overlapping.
        pub trait $operand<const FORM: u8> {
            fn operand(self) -> Held<Number, $constant, (), Single>;
        }

        scalars!($operand $constant $bound 0 T, |x| *x);
        scalars!($operand $constant $bound 1 &T, |x| **x);
        scalars!($operand $constant $bound 2 &mut T, |x| **x);
        scalars!($operand $constant $bound 3 &&T, |x| ***x);
        scalars!($operand $constant $bound 4 &&mut T, |x| ***x);
    )*};
    ($operand:ident $constant:ident [$($bound:tt)*] $form:literal $t:ty, |$x:ident| $value:expr) => {
        impl<T: $($bound)*> $operand<$form> for Probe<'_, $t> {
            #[inline(always)]
            fn operand(self) -> Held<Number, $constant, (), Single> {
                let $x = self.0;
                held(Number::of($value))
            }
        }
    };
}

scalars! {
    IntOperand IntConstant [Element + Integer];
    FloatOperand FloatConstant [Float];
}

#[cfg(feature = "half")]
scalars! {
    HalfOperand FloatConstant [crate::element::Half];
}

pub trait AnyOperand {
    type Held;
    fn operand(self) -> Self::Held;
}

impl<'a, X: Operand<'a> + ?Sized> AnyOperand for Probe<'a, X> {
    type Held = Lent<X::Holder>;
    #[inline(always)]
    fn operand(self) -> Self::Held {
        held(self.0.holder())
    }
}

pub trait DerefOperand {
    type Held;
    fn operand(self) -> Self::Held;
}

impl<'a, X: Deref<Target: Operand<'a>>> DerefOperand for &Probe<'a, X> {
    type Held = Lent<<X::Target as Operand<'a>>::Holder>;
    #[inline(always)]
    fn operand(self) -> Self::Held {
        held(X::deref(self.0).holder())
    }
}

/// A type that is no `Operand`, since that impl would overlap others, but that lends one.
#[cfg(feature = "ndarray")]
pub trait LentByReference<'a> {
    type Lent: Operand<'a> + ?Sized + 'a;
    fn lent(&'a self) -> &'a Self::Lent;
}

#[cfg(feature = "ndarray")]
pub trait ReferenceOperand {
    type Held;
    fn operand(self) -> Self::Held;
}

#[cfg(feature = "ndarray")]
impl<'a, X: LentByReference<'a>> ReferenceOperand for &Probe<'a, X> {
    type Held = Lent<<X::Lent as Operand<'a>>::Holder>;
    #[inline(always)]
    fn operand(self) -> Self::Held {
        held(self.0.lent().holder())
    }
}

/// Its method is chosen only where its bound fails. rustc cannot infer `Unknown`, and so reports no more.
pub trait NoOperand<'a, X: ?Sized>: Sized {
    fn operand<Unknown>(self) -> Unknown
    where
        X: Operand<'a>,
    {
        unreachable!("an operand has a method that is preferred to this one")
    }
}

impl<'a, X: ?Sized> NoOperand<'a, X> for &mut Probe<'a, X> {}
