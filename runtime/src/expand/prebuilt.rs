//! The generic loops that a debug build of the library compiles for common types, so that a profile can optimise them without the
//! user's code.
//!
//! Nothing reads these tables. rustc links a user's crate to the library's copy of any function that is never inlined.

use std::marker::PhantomData;

use super::root::Combining;
use crate::nest::fold::{DIFFERENCE, Greatest, Least, Mean, Prod, QUOTIENT, Relative, Sum, Totals};
use crate::nest::formula::Convert;
use crate::nest::in_order::InOrder;
use crate::nest::operator::*;
use crate::nest::spread::{HalfOffset, SquaredDistance};
use crate::nest::strips::{Loop, binary, quaternary, ternary, unary};
use crate::routine::Kernel;
use crate::routine::indexed::{Axis, Scatter};
use crate::routine::mask::Blend;
use crate::routine::search::{Search, ShortSearch};

/// A row gives some types and what to compile with each as `T`.
macro_rules! tables {
    ($Item:ty: $($types:tt => $($item:expr),*;)*) => {
        $(tables!(@ $Item, $types, [$($item),*]);)*
    };
    (@ $Item:ty, [$($Own:ty),*], $items:tt) => {$(
        const _: () = {
            type T = $Own;
            #[allow(dead_code, reason = "the compiler is its reader")]
            static TABLE: &[$Item] = &$items;
        };
    )*};
}

/// The loops of operators whose arguments are all of the type `T`.
macro_rules! operators {
    ($($types:tt => [$($One:ty),*] [$($Two:ty),*] [$($Three:ty),*];)*) => {
        tables!(Loop: $($types => $(unary::<$One, T>,)* $(binary::<$Two, T, T>,)* $(ternary::<$Three, T, T, T>,)* binary::<Replace, T, T>;)*);
    };
}

operators! {
    [f32, f64, u8, i16, u16, i32, u32, i64, u64] =>
        [Square, Neg, Abs, Relu] [Add, Sub, Mul, Prod, Min, Max, Eq, Ne, Lt, Le, Gt, Ge] [Clamp];
    [f32, f64] =>
        [Sqrt, Floor, Ceil, Trunc, Round, RoundEven, Sign, Fabs, Floated, IsNan, IsInf, IsFinite, NanToZero]
        [Div, Rem, FloorMod, Copysign, Hypot, Raise<2>, Raise<3>, RaiseToHalf, Relative<DIFFERENCE>, Relative<QUOTIENT>, HalfOffset<T>]
        [MulAdd, Lerp, SquaredDistance<T>];
    [u8, i32, u32, i64] => [Not] [Idiv, Rem, FloorDiv, FloorMod, BitAnd, BitOr, BitXor, Shl, Shr] [];
    [bool] => [Not] [And, Or, BitAnd, BitOr, BitXor] [];
}

tables! { Loop:
    [bool, u8, i8, i16, u16, i32, u32, i64, u64, f32, f64] =>
        unary::<Convert<f32, false>, T>, unary::<Convert<f64, false>, T>, unary::<Convert<i32, false>, T>,
        unary::<Convert<i64, false>, T>, unary::<Convert<u64, false>, T>, unary::<Convert<u8, false>, T>;
    [u8, i8, i16, u16] => unary::<Convert<T, true>, f32>, unary::<Convert<T, true>, i32>;
    [u8, i16, u16, i32, u32, i64] =>
        binary::<Eq, T, i128>, binary::<Ne, T, i128>, binary::<Lt, T, i128>,
        binary::<Le, T, i128>, binary::<Gt, T, i128>, binary::<Ge, T, i128>;
    [f32, f64, u8, i32, i64] =>
        ternary::<Choose, bool, T, T>, binary::<ByLane, T, T>, ternary::<ByLane, T, T, T>, quaternary::<ByLane, T, T, T, T>;
    [f32, f64, i32, i64, u64] => Totals::<T, Sum>::COMBINE;
    [f32, f64] => Totals::<T, Mean>::COMBINE;
    [f32, f64, bool, u8, i16, u16, i32, i64] => Totals::<T, Least>::COMBINE, Totals::<T, Greatest>::COMBINE;
}

#[cfg(feature = "half")]
tables! { Loop:
    [half::f16, half::bf16] => unary::<Convert<f32, false>, T>, unary::<Convert<T, false>, f32>;
}

tables! { &dyn Kernel:
    [f32, f64] =>
        Search::<T, true>::KERNEL, Search::<T, false>::KERNEL, ShortSearch::<T, true>::KERNEL, ShortSearch::<T, false>::KERNEL,
        &InOrder::<T>(PhantomData), &Blend::<T, Combining<Add, false>>(PhantomData);
    [f32, f64, u8, i32] => &Blend::<T, Combining<Replace, false>>(PhantomData);
}

tables! { fn(&'static [Axis]) -> Scatter<'static>:
    [f32, f64, i32] => Scatter::new::<T, Combining<Replace, false>>, Scatter::new::<T, Combining<Add, false>>;
}
