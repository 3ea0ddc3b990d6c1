//! The operators that folds apply, each on scalars and on every register.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use wide::bytemuck::{Pod, cast};
use wide::{f32x4, f64x2, i8x16, i16x8, i32x4, i64x2, u8x16, u16x8, u32x4, u64x2};

#[cfg(target_arch = "x86_64")]
use crate::simd::bytes::Avx2;
use crate::simd::bytes::{Portable, Vector};

/// A commutative operator on one element type.
pub trait Operator {
    type Element: Pod;
    /// The element that changes nothing, or `None` if meeting an element twice changes nothing either.
    const PADDING: Option<Self::Element>;

    fn scalar(a: Self::Element, b: Self::Element) -> Self::Element;
    fn portable(a: Portable, b: Portable) -> Portable;
    #[cfg(target_arch = "x86_64")]
    fn avx2(a: Avx2, b: Avx2) -> Avx2;
}

/// A register that operators work on.
pub trait Lanes: Vector {
    /// Applies `Op` lane by lane.
    fn apply<Op: Operator>(self, other: Self) -> Self;
}

impl Lanes for Portable {
    #[inline(always)]
    fn apply<Op: Operator>(self, other: Self) -> Self {
        Op::portable(self, other)
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for Avx2 {
    #[inline(always)]
    fn apply<Op: Operator>(self, other: Self) -> Self {
        Op::avx2(self, other)
    }
}

/// Defines operators. A row gives the element type, its `wide` type and the padding, and then the operator
/// on scalars, on the `wide` type and on AVX2's.
macro_rules! operators {
    (|$a:ident, $b:ident| $(
        $name:ident($element:ty, $wide:ty, $padding:expr): $scalar:expr, $portable:expr, $avx2:expr;
    )*) => {$(
        pub struct $name;

        impl Operator for $name {
            type Element = $element;
            const PADDING: Option<$element> = $padding;

            #[inline(always)]
            fn scalar($a: $element, $b: $element) -> $element {
                $scalar
            }

            #[inline(always)]
            fn portable(a: Portable, b: Portable) -> Portable {
                let ($a, $b): ($wide, $wide) = (cast(a), cast(b));
                cast::<$wide, _>($portable)
            }

            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn avx2(a: Avx2, b: Avx2) -> Avx2 {
                let ($a, $b) = (cast(a), cast(b));
                // SAFETY: the operands prove AVX2.
                cast(unsafe { $avx2 })
            }
        }
    )*};
}

operators! { |a, b|
    // Negative zero is the identity of addition: `0.0 + -0.0` is `0.0`.
    SumF32(f32, f32x4, Some(-0.0)): a + b, a + b, _mm256_add_ps(a, b);
    SumF64(f64, f64x2, Some(-0.0)): a + b, a + b, _mm256_add_pd(a, b);
    Sum64(u64, u64x2, Some(0)): a.wrapping_add(b), a + b, _mm256_add_epi64(a, b);
    ProdF32(f32, f32x4, Some(1.0)): a * b, a * b, _mm256_mul_ps(a, b);
    ProdF64(f64, f64x2, Some(1.0)): a * b, a * b, _mm256_mul_pd(a, b);
    Prod64(u64, u64x2, Some(1)): a.wrapping_mul(b), a * b, multiply_64(a, b);

    MinU8(u8, u8x16, None): a.min(b), a.min(b), _mm256_min_epu8(a, b);
    MaxU8(u8, u8x16, None): a.max(b), a.max(b), _mm256_max_epu8(a, b);
    MinI8(i8, i8x16, None): a.min(b), a.min(b), _mm256_min_epi8(a, b);
    MaxI8(i8, i8x16, None): a.max(b), a.max(b), _mm256_max_epi8(a, b);
    MinU16(u16, u16x8, None): a.min(b), a.min(b), _mm256_min_epu16(a, b);
    MaxU16(u16, u16x8, None): a.max(b), a.max(b), _mm256_max_epu16(a, b);
    MinI16(i16, i16x8, None): a.min(b), a.min(b), _mm256_min_epi16(a, b);
    MaxI16(i16, i16x8, None): a.max(b), a.max(b), _mm256_max_epi16(a, b);
    MinU32(u32, u32x4, None): a.min(b), a.min(b), _mm256_min_epu32(a, b);
    MaxU32(u32, u32x4, None): a.max(b), a.max(b), _mm256_max_epu32(a, b);
    MinI32(i32, i32x4, None): a.min(b), a.min(b), _mm256_min_epi32(a, b);
    MaxI32(i32, i32x4, None): a.max(b), a.max(b), _mm256_max_epi32(a, b);
    MinU64(u64, u64x2, None): a.min(b), a.min(b), _mm256_blendv_epi8(a, b, above_u64(a, b));
    MaxU64(u64, u64x2, None): a.max(b), a.max(b), _mm256_blendv_epi8(b, a, above_u64(a, b));
    MinI64(i64, i64x2, None): a.min(b), a.min(b), _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(a, b));
    MaxI64(i64, i64x2, None): a.max(b), a.max(b), _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a, b));

    // A NaN stays a NaN when more bits are set. x86 returns its second operand if either is a NaN, so one
    // of the two orders returns the NaN; without one they agree, but for the sign of a zero.
    MinF32(f32, f32x4, None): if a < b || a.is_nan() { a } else { b },
        a.fast_min(b) | a.is_nan() | b.is_nan(), _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
    MaxF32(f32, f32x4, None): if a > b || a.is_nan() { a } else { b },
        a.fast_max(b) | a.is_nan() | b.is_nan(), _mm256_or_ps(_mm256_max_ps(a, b), _mm256_max_ps(b, a));
    MinF64(f64, f64x2, None): if a < b || a.is_nan() { a } else { b },
        a.fast_min(b) | a.is_nan() | b.is_nan(), _mm256_or_pd(_mm256_min_pd(a, b), _mm256_min_pd(b, a));
    MaxF64(f64, f64x2, None): if a > b || a.is_nan() { a } else { b },
        a.fast_max(b) | a.is_nan() | b.is_nan(), _mm256_or_pd(_mm256_max_pd(a, b), _mm256_max_pd(b, a));
}

/// The wrapping product of 64-bit lanes, from products of their 32-bit halves.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn multiply_64(a: __m256i, b: __m256i) -> __m256i {
    let (a_high, b_high) = (_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
    let cross = _mm256_add_epi64(_mm256_mul_epu32(a_high, b), _mm256_mul_epu32(a, b_high));
    _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(cross))
}

/// All ones where `a > b` as unsigned 64-bit lanes. AVX2 compares only signed ones.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn above_u64(a: __m256i, b: __m256i) -> __m256i {
    let sign = _mm256_set1_epi64x(i64::MIN);
    _mm256_cmpgt_epi64(_mm256_xor_si256(a, sign), _mm256_xor_si256(b, sign))
}
