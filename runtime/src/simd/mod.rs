//! Instruction tiers: which one the CPU has, and how a routine is compiled for each.
//!
//! `isa` has the instruction sets that copies and products are written over, and `lanes` the registers of the math
//! functions.

mod debug;
mod hint;
mod isa;
pub mod lanes;
#[cfg(target_arch = "x86_64")]
mod orders;
mod proof;
mod room;
mod tier;

pub use debug::{IS_DEBUG, borrowed, vacant};
pub use hint::{LINE, PAGE, one_turn_at_a_time, prefetch, prefetch_far, prefetches_eagerly};
pub use isa::{HALF, Isa};
#[cfg(target_arch = "x86_64")]
pub use orders::{RANKS, SET_FIRST};
pub(crate) use proof::compiled_for;
#[cfg(target_arch = "x86_64")]
pub use proof::{Avx2, Avx512};
pub use proof::{Portable, Proof};
pub use room::Room;
pub use tier::{Body, Need, SimdLevel, Tier, simd_level, spurns_requests};
