//! The operators of reductions.
//!
//! They take any [`Primitive`], since typing has already refused the wrong ones with a message of its own.

use std::marker::PhantomData;
use std::ptr;

#[cfg(debug_assertions)]
use super::strips::{self, Loop};
use super::{Facts, Function};
use crate::element::{DType, Primitive};
use crate::routine::range::End;
use crate::routine::{Accumulator, Copying, Kernel, Scale, Track};
use crate::simd::Tier;

/// An operator that may be applied in any order.
pub trait Fold: Sync + 'static {
    /// Whether it gives the greater of its arguments, or the lesser, if it gives one at all.
    const GREATER: Option<bool>;
    const SELECTS: bool = Self::GREATER.is_some();
    const ADDS: bool;
    /// Whether its totals are then divided by their numbers of terms.
    const AVERAGES: bool = false;

    /// The value that changes nothing.
    fn identity<T: Primitive>() -> T;
    fn combine<T: Primitive>(a: T, b: T) -> T;

    /// Like [`Fold::combine`], but an extreme of `f32` or `f64` gives `a` if either is NaN, and is then one instruction.
    #[inline(always)]
    fn combine_numbers<T: Primitive>(a: T, b: T) -> T {
        if const { !Self::SELECTS || !matches!(T::DTYPE, DType::F32 | DType::F64) } {
            return Self::combine(a, b);
        }
        let (old, new) = (a.in_order(), b.in_order());
        if if const { matches!(Self::GREATER, Some(true)) } { new > old } else { new < old } { b } else { a }
    }

    /// The total of [`Fold::combine_numbers`], given whether any term was NaN.
    #[inline(always)]
    fn with_nan<T: Primitive>(total: T, has_nan: bool) -> T {
        if const { Self::SELECTS && T::DTYPE.is_float() } && has_nan { T::of_f32(f32::NAN) } else { total }
    }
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
    ($T:ident, $a:ident, $b:ident; $($(#[$doc:meta])* $name:ident: $adds:literal, $greater:expr, $identity:expr, $combine:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Fold for $name {
            const GREATER: Option<bool> = $greater;
            const ADDS: bool = $adds;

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

/// The same on the parts of complex numbers, for which `$body` is given.
macro_rules! or_complex {
    ($T:ident, $a:ident $operator:tt $b:ident, $wrapping:ident, $body:expr) => {
        if const { matches!($T::DTYPE, DType::Complex32) } {
            let ($a, $b) = ($a.parts_as::<f32>(), $b.parts_as::<f32>());
            $T::of_parts($body)
        } else if const { matches!($T::DTYPE, DType::Complex64) } {
            let ($a, $b) = ($a.parts_as::<f64>(), $b.parts_as::<f64>());
            $T::of_parts($body)
        } else {
            arithmetic!($T, $a $operator $b, $wrapping)
        }
    };
}

folds! {
    T, a, b;
    /// Its identity is negative zero, since `0.0 + -0.0` is `0.0`.
    Sum: true, None, T::of_parts([-0.0_f32; 2]), or_complex!(T, a + b, wrapping_add, [a[0] + b[0], a[1] + b[1]]);
    Prod: false, None, T::of_i64(1),
        or_complex!(T, a * b, wrapping_mul, [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]);
    /// Also `all`.
    Least: false, Some(false), T::extreme(true),
        if const { matches!(T::DTYPE, DType::Bool) } { (a.cast_to::<bool>() & b.cast_to::<bool>()).cast_to() } else { a.lesser(b) };
    /// Also `any`.
    Greatest: false, Some(true), T::extreme(false), if const { matches!(T::DTYPE, DType::Bool) } { a.merged(b) } else { a.greater(b) };
}

/// A [`Sum`] that is then divided by its number of terms.
#[derive(Clone, Copy)]
pub struct Mean;

impl Fold for Mean {
    const GREATER: Option<bool> = None;
    const ADDS: bool = true;
    const AVERAGES: bool = true;

    #[inline(always)]
    fn identity<T: Primitive>() -> T {
        Sum::identity()
    }

    #[inline(always)]
    fn combine<T: Primitive>(a: T, b: T) -> T {
        Sum::combine(a, b)
    }
}

/// A difference or a quotient of floats.
pub struct Relative<const WHICH: u8>;
pub const DIFFERENCE: u8 = 0;
pub const QUOTIENT: u8 = 1;

impl<T: Primitive, const WHICH: u8> Function<(T, T)> for Relative<WHICH> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (a, b): (T, T), _: Facts) -> T {
        if WHICH == QUOTIENT {
            arithmetic!(T, a / b, wrapping_div)
        } else {
            arithmetic!(T, a - b, wrapping_sub)
        }
    }
}

/// Fewer totals than this are done before a loop for their tier would have started.
const FEW: usize = 16;

/// The totals of the fold `O` in the type `T`.
pub struct Totals<T, O>(PhantomData<(T, O)>);

#[cfg(debug_assertions)]
impl<T: Primitive, O: Fold> Function<(T, T)> for Totals<T, O> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (a, b): (T, T), _: Facts) -> T {
        O::combine(a, b)
    }
}

impl<T: Primitive, O: Fold> Totals<T, O> {
    #[cfg(debug_assertions)]
    pub const COMBINE: Loop = strips::binary::<Self, T, T>;

    pub const ACCUMULATOR: &'static Accumulator = &Accumulator {
        size: size_of::<T>(),
        rounds: T::DTYPE.is_inexact() && !O::SELECTS,
        answer: if let (DType::Bool, Some(answer)) = (T::DTYPE, O::GREATER) {
            Some(answer as u8)
        } else {
            None
        },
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
        unsafe {
            if len < 2 * FEW {
                return Self::start(totals, len);
            }
            let identity = &mut O::identity::<T>();
            Copying(size_of::<T>()).run(
                &[Track::of(totals), Track { col: 0, ..Track::of(ptr::from_mut(identity).cast()) }],
                1,
                len,
            );
        }
    }

    unsafe fn join(totals: *mut u8, others: *const u8, len: usize) {
        let (totals, others) = (totals.cast::<T>(), others.cast::<T>());
        // SAFETY: an accumulator is given `len` totals at each pointer.
        (0..len).for_each(|at| unsafe { *totals.add(at) = O::combine(*totals.add(at), *others.add(at)) });
    }
}

/// Divides float totals, and takes their roots, as `scale` says. Tells whether a watched result is in doubt.
///
/// # Safety
/// There are `len` totals of `T`, which may be written.
#[inline(always)]
pub unsafe fn finish<T: Primitive>(totals: *mut u8, len: usize, scale: Scale) -> bool {
    if const { !T::DTYPE.is_float() } {
        // SAFETY: the caller's promise.
        return const { T::DTYPE.is_complex() } && unsafe { finish_many::<T>(totals, len, scale) };
    }
    // SAFETY: the caller's promise.
    let totals = unsafe { std::slice::from_raw_parts_mut(totals.cast::<T>(), len) };
    if scale.divisor != 1.0 {
        divide(totals, T::of_f64(scale.divisor));
    }
    if scale.takes_root {
        // The root in `f64`, rounded again, is the correctly rounded `f32`.
        totals.iter_mut().for_each(|total| *total = T::of_f64(total.cast_to::<f64>().sqrt()));
    }
    scale.is_watched && (End::High.has_any(totals) || scale.takes_root && End::Low.has_any(totals))
}

#[inline(always)]
fn divide<T: Primitive>(totals: &mut [T], divisor: T) {
    // The reciprocal of a power of two is exact.
    if totals.len() > 4 && divisor.cast_to::<f64>().to_bits() << 12 == 0 {
        let factor = Relative::<QUOTIENT>.call((T::of_i64(1), divisor), Facts::NONE);
        totals.iter_mut().for_each(|total| *total = Prod::combine(*total, factor));
    } else {
        totals
            .iter_mut()
            .for_each(|total| *total = Relative::<QUOTIENT>.call((*total, divisor), Facts::NONE));
    }
}

/// The library has this for both float types, on each tier.
unsafe fn finish_many<T: Primitive>(totals: *mut u8, len: usize, scale: Scale) -> bool {
    // SAFETY: an accumulator is given `len` totals.
    unsafe { finish_floats(T::DTYPE.part(), totals, len * T::DTYPE.parts(), scale) }
}

/// # Safety
/// As for [`finish`], with totals of that type.
unsafe fn finish_floats(dtype: DType, totals: *mut u8, len: usize, scale: Scale) -> bool {
    let body = {
        #[inline(always)]
        // SAFETY: the caller's promise.
        move || unsafe {
            match dtype {
                DType::F32 => finish::<f32>(totals, len, scale),
                DType::F64 => finish::<f64>(totals, len, scale),
                _ => false,
            }
        }
    };
    if len < FEW {
        body()
    } else {
        Tier::current().run(
            #[inline(always)]
            move |_| body(),
        )
    }
}
