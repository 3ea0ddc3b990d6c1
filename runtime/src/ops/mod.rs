//! Routines over slices and blocks, compiled once in the library. They know nothing of graphs or shapes.

pub mod fold;
pub mod lookup;
pub mod pack;
pub mod matmul;
pub mod scan;
pub mod sort;
pub mod math;
