//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.
//!
//! `isa` has the instruction sets that copies and products are written over, and `lanes` the registers of the math
//! functions.

mod isa;
pub mod lanes;
mod prefetch;
mod proof;
mod tier;

pub use isa::{HALF, Isa};
pub use prefetch::{prefetch, prefetch_far};
pub(crate) use proof::compiled_for;
#[cfg(target_arch = "x86_64")]
pub use proof::{Avx2, Avx512};
pub use proof::{Portable, Proof};
pub use tier::{Body, SimdLevel, Tier, simd_level};
