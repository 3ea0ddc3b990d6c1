//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.
//!
//! `bytes` has the registers that copies are written over, and `lanes` those of the math functions.

pub mod bytes;
pub mod lanes;
mod prefetch;
mod tier;

pub use prefetch::prefetch;
pub use tier::{Body, SimdLevel, Tier, simd_level};
