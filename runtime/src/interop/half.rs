//! `op=` on `f16` and `bf16` targets. The types themselves are in `element`.
//!
//! This is the one place where an operator meets a storage type. `f32` has more than twice the digits of
//! either, so computing in it and rounding again gives the correctly rounded result.

use half::{bf16, f16};

use crate::element::Primitive;
use crate::nest::operator::{Add, Div, Mul, Rem, Sub};
use crate::nest::{Facts, Function};
use crate::typing::rule::DividesByZero;

macro_rules! updates {
    ($($t:ident)*) => {$(
        updates!($t: Add Sub Mul Div Rem);
        #[diagnostic::do_not_recommend]
        impl DividesByZero for $t {}
    )*};
    ($t:ident: $($operator:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Function<($t, $t)> for $operator {
            type Value = $t;
            #[inline(always)]
            fn call(&self, (old, new): ($t, $t), facts: Facts) -> $t {
                $t::of_f32(Function::<(f32, f32)>::call(self, (old.cast_to(), new.cast_to()), facts))
            }
        }
    )*};
}
updates!(f16 bf16);
