//! Vectors of floats, for routines that are written once for `f32`, `f64` and every tier.
//!
//! A routine is generic over a [`Register`] and computes with [`Reals`], which adds operators and lets an
//! `f64` constant stand for a vector. [`map()`] runs it over slices. All of it is `#[inline(always)]`, because
//! whatever is not inlined into a tier's loop leaves that tier.

mod formats;
mod map;
mod pair;
mod portable;
mod register;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use map::{LaneFunction, map};
pub use pair::{Pair, Quad};
pub use register::{LaneFloat, PerType, Register};
pub use vector::{Mask, Reals};
