//! The values that loops hold, and the casts between them.
//!
//! Method names here and in the arithmetic traits avoid those of `std` and `num_traits`, because a bound
//! `T: Float` brings them all into the user's scope.

use super::DType;

/// An element, or the `i128` in which integer constants are computed.
pub trait Primitive: Copy + PartialEq + Send + Sync + 'static {
    /// The run-time tag. `i128` is never stored, and has none that fits its size.
    const DTYPE: DType;
    /// The smallest and largest integers that the type takes without an `Overflow` error.
    const LIMITS: (i128, i128);

    /// Rust's `as`, extended to and from `bool`.
    fn cast_to<T: Primitive>(self) -> T;
    fn of_i64(x: i64) -> Self;
    fn of_u64(x: u64) -> Self;
    fn of_i128(x: i128) -> Self;
    fn of_f32(x: f32) -> Self;
    fn of_f64(x: f64) -> Self;

    /// Its real and imaginary parts.
    #[inline(always)]
    fn parts_as<P: Primitive>(self) -> [P; 2] {
        [self.cast_to(), P::of_i64(0)]
    }

    /// A real type takes the first.
    #[inline(always)]
    fn of_parts<P: Primitive>([real, _]: [P; 2]) -> Self {
        real.cast_to()
    }

    /// What `<` compares. For a complex number it is NaN.
    fn in_order(self) -> impl PartialOrd;

    /// Rounds half away from zero and clamps to the integer type `T`.
    fn saturate_to<T: Primitive>(self) -> T;

    /// The bitwise or of two values, one of which is all zeros.
    fn merged(self, other: Self) -> Self;

    /// The greatest value if `is_high`, and else the least. For floats it is infinite.
    #[inline(always)]
    fn extreme(is_high: bool) -> Self {
        if const { Self::DTYPE.is_float() } {
            Self::of_f32(if is_high { f32::INFINITY } else { f32::NEG_INFINITY })
        } else {
            Self::of_i128(if is_high { Self::LIMITS.1 } else { Self::LIMITS.0 })
        }
    }

    /// The smaller value, or NaN if either is.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        // For floats the first line is one instruction, and keeps a NaN in `self`.
        let least = if other.in_order() < self.in_order() { other } else { self };
        if other.is_unordered() { other } else { least }
    }

    /// The larger value, or NaN if either is.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        let greatest = if other.in_order() > self.in_order() { other } else { self };
        if other.is_unordered() { other } else { greatest }
    }

    /// Itself, or `other` if it is NaN.
    #[inline(always)]
    fn or_for_nan(self, other: Self) -> Self {
        if self.is_unordered() { other } else { self }
    }

    /// Whether it is NaN.
    #[inline(always)]
    #[allow(clippy::eq_op, reason = "only NaN differs from itself")]
    fn is_unordered(self) -> bool {
        (const { Self::DTYPE.is_float() }) && self != self
    }
}

/// Any but the complex ones.
#[diagnostic::on_unimplemented(
    message = "this operation needs real numbers, but its arguments are `{Self}`",
    label = "not defined on `{Self}`",
    note = "take `real`, `imag` or `abs` first"
)]
pub trait Ordered: Primitive + PartialOrd {}

#[diagnostic::do_not_recommend]
impl<T: Primitive + PartialOrd> Ordered for T {}

/// Truncates and saturates as `as` does. `as` itself stays scalar in a loop; these comparisons vectorise.
macro_rules! truncate {
    ($x:ident: $float:ty => $int:ty, via $via:ty) => {{
        if const { size_of::<$int>() > 4 } {
            return $x as $int;
        }
        let (low, high, exact) = const {
            let rounded = <$int>::MAX as $float;
            let exact = rounded as i128 == <$int>::MAX as i128;
            (<$int>::MIN as $float, if exact { rounded } else { rounded.next_down() }, exact)
        };
        let inside = if $x > low { $x } else { low };
        let inside = if inside < high { inside } else { high };
        // SAFETY: `inside` is not NaN, and lies within the limits of `$int`, which `$via` holds.
        let whole: $via = unsafe { inside.to_int_unchecked() };
        // Redundant, but it lets the compiler narrow with saturating packs.
        let whole = whole.clamp(<$int>::MIN as $via, <$int>::MAX as $via) as $int;
        let whole = if !exact & ($x > high) { <$int>::MAX } else { whole };
        if (low != 0.0) & $x.is_nan() { 0 } else { whole }
    }};
}

/// Defines those of the conversions `of_*` that have one body.
macro_rules! conversions {
    ($($name:ident: $t:ty),* => |$x:ident| $body:expr) => {$(
        #[inline(always)]
        fn $name($x: $t) -> Self {
            $body
        }
    )*};
}
#[cfg(any(feature = "complex", feature = "half"))]
pub(super) use conversions;

macro_rules! integers {
    ($($t:ty: $dtype:expr, $widen:ident, $via:ty;)*) => {$(
        impl Primitive for $t {
            const DTYPE: DType = $dtype;
            const LIMITS: (i128, i128) = (<$t>::MIN as i128, <$t>::MAX as i128);

            #[inline(always)]
            fn cast_to<T: Primitive>(self) -> T {
                T::$widen(self as _)
            }
            conversions!(of_i64: i64, of_u64: u64, of_i128: i128 => |x| x as Self);
            #[inline(always)]
            fn of_f32(x: f32) -> Self {
                truncate!(x: f32 => $t, via $via)
            }
            #[inline(always)]
            fn of_f64(x: f64) -> Self {
                truncate!(x: f64 => $t, via $via)
            }
            #[inline(always)]
            fn saturate_to<T: Primitive>(self) -> T {
                let (low, high) = const { intersect(Self::LIMITS, T::LIMITS) };
                Ord::min(Ord::max(self, low as $t), high as $t).cast_to()
            }
            #[inline(always)]
            fn in_order(self) -> impl PartialOrd {
                self
            }
            #[inline(always)]
            fn merged(self, other: Self) -> Self {
                self | other
            }
        }
    )*};
}

const fn intersect(a: (i128, i128), b: (i128, i128)) -> (i128, i128) {
    (if a.0 > b.0 { a.0 } else { b.0 }, if a.1 < b.1 { a.1 } else { b.1 })
}

integers! {
    u8: DType::U8, of_u64, i32;
    u16: DType::U16, of_u64, i32;
    u32: DType::U32, of_u64, u32;
    u64: DType::U64, of_u64, u64;
    usize: if usize::BITS == 64 { DType::U64 } else { DType::U32 }, of_u64, usize;
    i8: DType::I8, of_i64, i32;
    i16: DType::I16, of_i64, i32;
    i32: DType::I32, of_i64, i32;
    i64: DType::I64, of_i64, i64;
    isize: if isize::BITS == 64 { DType::I64 } else { DType::I32 }, of_i64, isize;
    i128: DType::I64, of_i128, i128;
}

macro_rules! floats {
    ($($t:ty: $dtype:ident, $widen:ident;)*) => {$(
        impl Primitive for $t {
            const DTYPE: DType = DType::$dtype;
            const LIMITS: (i128, i128) = (i128::MIN, i128::MAX);

            #[inline(always)]
            fn cast_to<T: Primitive>(self) -> T {
                T::$widen(self)
            }
            conversions!(of_i64: i64, of_u64: u64, of_i128: i128, of_f32: f32, of_f64: f64 => |x| x as Self);
            #[inline(always)]
            fn saturate_to<T: Primitive>(self) -> T {
                // With exactly a half, the float just below 0.5 would round up. The cast truncates.
                let nudge = const { <$t>::next_down(0.5) };
                (self + if T::LIMITS.0 == 0 { nudge } else { nudge.copysign(self) }).cast_to()
            }
            #[inline(always)]
            fn in_order(self) -> impl PartialOrd {
                self
            }
            #[inline(always)]
            fn merged(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() | other.to_bits())
            }
        }
    )*};
}

floats! {
    f32: F32, of_f32;
    f64: F64, of_f64;
}

impl Primitive for bool {
    const DTYPE: DType = DType::Bool;
    const LIMITS: (i128, i128) = (0, 1);

    #[inline(always)]
    fn cast_to<T: Primitive>(self) -> T {
        T::of_u64(self as u64)
    }
    conversions!(of_i64: i64, of_u64: u64, of_i128: i128 => |x| x != 0);
    conversions!(of_f32: f32, of_f64: f64 => |x| x != 0.0);
    #[inline(always)]
    fn saturate_to<T: Primitive>(self) -> T {
        self.cast_to()
    }
    #[inline(always)]
    fn in_order(self) -> impl PartialOrd {
        self
    }
    #[inline(always)]
    fn merged(self, other: Self) -> Self {
        self | other
    }
}
