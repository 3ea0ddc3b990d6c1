//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.

pub mod lanes;
mod prefetch;
mod tier;

pub use prefetch::prefetch;
pub use tier::{SimdLevel, Tier, simd_level};
