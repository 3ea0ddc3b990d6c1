//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.

pub mod lanes;
mod tier;

pub use tier::{SimdLevel, Tier, simd_level};
