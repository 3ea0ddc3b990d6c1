//! Routines over slices and blocks. They know nothing of graphs or shapes.
//!
//! All are compiled once, in the library, except `indexed::scatter`, which takes the caller's operator.

pub mod extreme;
pub mod fold;
pub mod indexed;
mod lookup;
pub mod math;
pub mod matmul;
pub mod pack;
pub mod scan;
pub mod sort;
pub mod stream;
#[cfg(test)]
mod testing;
