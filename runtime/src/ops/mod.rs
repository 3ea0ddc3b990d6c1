//! Routines over slices and blocks, compiled once in the library. They know nothing of graphs or shapes.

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
