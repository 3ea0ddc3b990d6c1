//! Routines over slices and blocks. They know nothing of shapes or statements.
//!
//! Those that a statement can run in tiles are a [`Kernel`], as its own compiled nests are.

pub mod bins;
pub mod combine;
pub mod contraction;
mod extreme;
#[cfg(feature = "fft")]
pub mod fourier;
mod grid;
pub mod indexed;
mod instance;
mod kernel;
#[cfg(feature = "linalg")]
pub mod linalg;
mod lookup;
pub mod mask;
pub mod math;
pub mod matmul;
pub mod ordered;
pub mod pack;
pub mod quantile;
pub mod ramp;
pub mod random;
pub mod range;
pub mod scan;
pub mod search;
pub mod sort;
#[cfg(test)]
mod testing;

pub use instance::Instance;
pub(crate) use instance::{chosen, instance};
pub use kernel::{Accumulator, Kernel, Scale, Track};
pub use pack::Copying;
