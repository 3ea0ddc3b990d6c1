//! The operators of reductions.
//!
//! They take any [`Primitive`], since typing has already refused the wrong ones with a message of its own.

use std::marker::PhantomData;

use super::{Facts, Function};
use crate::element::{DType, Primitive};
use crate::routine::{Accumulator, Scale};

/// An operator that may be applied in any order.
pub trait Fold: Sync + 'static {
    /// Whether it gives one of its arguments.
    const SELECTS: bool = false;

    /// The value that changes nothing.
    fn identity<T: Primitive>() -> T;
    fn combine<T: Primitive>(a: T, b: T) -> T;
}

/// Applies a float operator in the type's own precision, or an integer operator that wraps.
macro_rules! arithmetic {
    ($T:ident, $a:ident $operator:tt $b:ident, $wrapping:ident) => {
        if const { matches!($T::DTYPE, DType::F32) } {
            $T::of_f32($a.cast_to::<f32>() $operator $b.cast_to::<f32>())
        } else if const { $T::DTYPE.is_float() } {
            $T::of_f64($a.cast_to::<f64>() $operator $b.cast_to::<f64>())
        } else {
            $T::of_u64($a.cast_to::<u64>().$wrapping($b.cast_to()))
        }
    };
}

macro_rules! folds {
    ($T:ident, $a:ident, $b:ident; $($(#[$doc:meta])* $name:ident: $selects:literal, $identity:expr, $combine:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Fold for $name {
            const SELECTS: bool = $selects;

            #[inline(always)]
            fn identity<$T: Primitive>() -> $T {
                $identity
            }

            #[inline(always)]
            fn combine<$T: Primitive>($a: $T, $b: $T) -> $T {
                $combine
            }
        }

        impl<T: Primitive> Function<(T, T)> for $name {
            type Value = T;

            #[inline(always)]
            fn call(&self, (a, b): (T, T), _: Facts) -> T {
                Self::combine(a, b)
            }
        }
    )*};
}

folds! {
    T, a, b;
    /// Its identity is negative zero, since `0.0 + -0.0` is `0.0`.
    Sum: false, T::of_f32(-0.0), arithmetic!(T, a + b, wrapping_add);
    Prod: false, T::of_i64(1), arithmetic!(T, a * b, wrapping_mul);
    /// Also `all`.
    Least: true, T::extreme(true),
        if const { matches!(T::DTYPE, DType::Bool) } { (a.cast_to::<bool>() & b.cast_to::<bool>()).cast_to() } else { a.lesser(b) };
    /// Also `any`.
    Greatest: true, T::extreme(false), if const { matches!(T::DTYPE, DType::Bool) } { a.merged(b) } else { a.greater(b) };
}

/// The function that a variance adds up, or that `softmax` applies to a value and a total of its row.
pub struct Pair<const WHICH: u8>;
pub const SQUARED_DIFFERENCE: u8 = 0;
pub const DIFFERENCE: u8 = 1;
pub const QUOTIENT: u8 = 2;

impl<T: Primitive, const WHICH: u8> Function<(T, T)> for Pair<WHICH> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (a, b): (T, T), _: Facts) -> T {
        if WHICH == QUOTIENT {
            return arithmetic!(T, a / b, wrapping_div);
        }
        let difference = arithmetic!(T, a - b, wrapping_sub);
        if WHICH == DIFFERENCE { difference } else { Prod::combine(difference, difference) }
    }
}

/// The totals of the fold `O` in the type `T`.
pub struct Totals<T, O>(PhantomData<(T, O)>);

impl<T: Primitive, O: Fold> Totals<T, O> {
    pub const ACCUMULATOR: &'static Accumulator = &Accumulator {
        size: size_of::<T>(),
        rounds: T::DTYPE.is_float() && !O::SELECTS,
        start: Self::start_many,
        join: Self::join,
        finish: finish_many::<T>,
    };

    /// # Safety
    /// There is room for `len` totals.
    #[inline(always)]
    pub unsafe fn start(totals: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        (0..len).for_each(|at| unsafe { totals.cast::<T>().add(at).write(O::identity()) });
    }

    #[inline(never)]
    unsafe fn start_many(totals: *mut u8, len: usize) {
        // SAFETY: an accumulator is given `len` totals.
        unsafe { Self::start(totals, len) }
    }

    unsafe fn join(totals: *mut u8, others: *const u8, len: usize) {
        let (totals, others) = (totals.cast::<T>(), others.cast::<T>());
        // SAFETY: an accumulator is given `len` totals at each pointer.
        (0..len).for_each(|at| unsafe { *totals.add(at) = O::combine(*totals.add(at), *others.add(at)) });
    }
}

/// Divides float totals, and takes their roots, as `scale` says.
///
/// # Safety
/// There are `len` totals of `T`, which may be written.
#[inline(always)]
pub unsafe fn finish<T: Primitive>(totals: *mut u8, len: usize, scale: Scale) {
    let (Some(divisor), true) = (scale.divisor, const { T::DTYPE.is_float() }) else { return };
    // SAFETY: the caller's promise.
    let (totals, divisor) =
        (unsafe { std::slice::from_raw_parts_mut(totals.cast::<T>(), len) }, T::of_f64(divisor));
    totals.iter_mut().for_each(|total| *total = Pair::<QUOTIENT>.call((*total, divisor), Facts::NONE));
    if scale.takes_root {
        // The root in `f64`, rounded again, is the correctly rounded `f32`.
        totals.iter_mut().for_each(|total| *total = T::of_f64(total.cast_to::<f64>().sqrt()));
    }
}

#[inline(never)]
unsafe fn finish_many<T: Primitive>(totals: *mut u8, len: usize, scale: Scale) {
    // SAFETY: an accumulator is given `len` totals.
    unsafe { finish::<T>(totals, len, scale) }
}
