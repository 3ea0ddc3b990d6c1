//! NumPy-style array maths, checked at compile time and fused into SIMD loops.

pub mod element;
pub mod ops;
pub mod simd;

pub use simd::{SimdLevel, simd_level};
