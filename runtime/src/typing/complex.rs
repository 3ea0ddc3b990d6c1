//! The types of complex values, and the checks that keep those from what needs real ones.
//!
//! Beside `f64`, a real type gives `f64`. rustc cannot tell that of a promoted `T: Element`, which is real. So each check
//! is an inherent method of the types that it can reduce, and a trait's method that checks nothing stands in for others.

use num_complex::Complex;

use super::rule::Same;
use super::value::{Type, any};
use crate::element::Promote;

#[diagnostic::on_unimplemented(
    message = "this operation needs real numbers, but its argument is `{Found}`",
    label = "not defined on complex numbers",
    note = "take `real`, `imag` or `abs` first"
)]
pub trait IsReal<Found> {}
#[diagnostic::do_not_recommend]
impl<Found> IsReal<Found> for f64 {}

#[diagnostic::on_unimplemented(
    message = "cannot cast a complex number to `{To}`",
    label = "this would drop the imaginary part",
    note = "take `real`, `imag` or `abs` first"
)]
pub trait CastsTo<To> {}
#[diagnostic::do_not_recommend]
impl<To> CastsTo<To> for f64 {}
#[diagnostic::do_not_recommend]
impl<P> CastsTo<Complex<P>> for Complex<f64> {}
/// With a single candidate, rustc would infer `To` from it and report a mismatch of hidden types instead.
#[diagnostic::do_not_recommend]
impl CastsTo<std::convert::Infallible> for Complex<f64> {}

impl<T: Promote<WithF64: Same<T>>, A, K> Type<T, A, K> {
    #[inline(always)]
    pub fn must_be_real(self)
    where
        T::WithF64: IsReal<T::Settled>,
    {
    }

    #[inline(always)]
    pub fn casts_to<To, B, L>(self, _: Type<To, B, L>)
    where
        T::WithF64: CastsTo<To>,
    {
    }
}

pub trait Generic: Sized {
    #[inline(always)]
    fn must_be_real(self) {}

    #[inline(always)]
    fn casts_to<To>(self, _: To) {}
}

impl<T, A, K> Generic for Type<T, A, K> {}

impl<T: Promote, A, K> Type<T, A, K> {
    #[inline(always)]
    pub fn complex(self) -> Type<Complex<T::PartType>, A, K> {
        any()
    }

    #[inline(always)]
    pub fn part(self) -> Type<T::PartType, A, K> {
        any()
    }
}
