//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.
//!
//! `isa` has the instruction sets that copies and products are written over, and `lanes` the registers of the math
//! functions.

mod isa;
pub mod lanes;
mod prefetch;
mod tier;

#[cfg(target_arch = "x86_64")]
use isa::avx2::Avx2;
pub(crate) use isa::compiled_for;
pub use isa::{HALF, Isa, Portable};
pub use prefetch::prefetch;
pub use tier::{Body, SimdLevel, Tier, simd_level};
