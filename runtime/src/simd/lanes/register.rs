//! The few operations that a tier must supply, and the facts about `f32` and `f64` that routines need.

use crate::element::Primitive;
use crate::simd::{Portable, Proof};

/// `f32` or `f64`.
pub trait LaneFloat: num_traits::Float + Into<f64> + Primitive {
    /// The number of stored bits in the significand.
    const FRACTION_BITS: u32;
    /// What the exponent field holds for 1.0.
    const BIAS: u32;
    /// The register of the baseline tier.
    type Portable: Register<Scalar = Self, Isa = Portable>;
    /// The register of the AVX2 tier.
    #[cfg(target_arch = "x86_64")]
    type Avx2: Register<Scalar = Self, Isa = crate::simd::Avx2>;
    /// The register of the AVX-512 tier.
    #[cfg(target_arch = "x86_64")]
    type Avx512: Register<Scalar = Self, Isa = crate::simd::Avx512>;
}

/// A constant that differs between the two float types.
#[derive(Clone, Copy)]
pub struct PerType<T> {
    /// The value for `f32`.
    pub single: T,
    /// The value for `f64`.
    pub double: T,
}

impl<T: Copy> PerType<T> {
    /// The value for the lanes of `R`.
    #[inline(always)]
    pub const fn of<R: Register>(self) -> T {
        if size_of::<R::Scalar>() == size_of::<f32>() { self.single } else { self.double }
    }
}

/// A SIMD register of floats. A comparison gives a mask: all ones in a lane where it holds, else zeros.
///
/// Its operands are borrowed, since a debug build would copy them at each layer.
///
/// # Safety
///
/// 1. The type is laid out as `WIDTH` scalars with no padding, and every bit pattern is valid.
/// 2. The methods are sound on any CPU that has `Self::Isa`. They can be safe because a value proves
///    that: only `map` makes one from nothing, and it holds the proof.
pub unsafe trait Register: Copy {
    /// The type of one lane.
    type Scalar: LaneFloat;
    /// The instructions that the methods use.
    type Isa: Proof;
    /// The number of lanes.
    const WIDTH: usize = size_of::<Self>() / size_of::<Self::Scalar>();
    /// Whether `mul_add` rounds once.
    const FUSED: bool;

    /// `value`, rounded to the scalar type, in every lane. `self` is only the proof of the tier.
    fn splat(&self, value: f64) -> Self;
    /// The sum.
    fn add(&self, other: &Self) -> Self;
    /// The difference.
    fn sub(&self, other: &Self) -> Self;
    /// The product.
    fn mul(&self, other: &Self) -> Self;
    /// The quotient.
    fn div(&self, other: &Self) -> Self;
    /// `self * factor + term`; see `FUSED`.
    fn mul_add(&self, factor: &Self, term: &Self) -> Self;
    /// The square root.
    fn sqrt(&self) -> Self;
    /// `limit` where `self` is above it, else `self`, so a NaN stays.
    fn at_most(&self, limit: &Self) -> Self;
    /// `limit` where `self` is below it, else `self`, so a NaN stays.
    fn at_least(&self, limit: &Self) -> Self;

    /// The mask of `self < other`.
    fn lt(&self, other: &Self) -> Self;
    /// The mask of `self <= other`.
    fn le(&self, other: &Self) -> Self;
    /// The mask of `self == other`.
    fn eq(&self, other: &Self) -> Self;
    /// `yes` where the mask `self` is set, else `no`.
    fn select(&self, yes: &Self, no: &Self) -> Self;
    /// Whether the mask `self` is set in every lane.
    fn all(&self) -> bool;

    /// `self & other`.
    fn and(&self, other: &Self) -> Self;
    /// `self & !other`.
    fn and_not(&self, other: &Self) -> Self;
    /// `self | other`.
    fn or(&self, other: &Self) -> Self;
    /// `self ^ other`.
    fn xor(&self, other: &Self) -> Self;
    /// The wrapping sum of the bit patterns.
    fn add_bits(&self, other: &Self) -> Self;
    /// The wrapping difference of the bit patterns.
    fn sub_bits(&self, other: &Self) -> Self;
    /// Each bit pattern shifted left.
    fn shl(&self, count: u32) -> Self;
    /// Each bit pattern shifted right, filling with zeros.
    fn shr(&self, count: u32) -> Self;
}
