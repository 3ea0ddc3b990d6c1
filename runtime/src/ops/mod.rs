//! Routines over slices and blocks, compiled once in the library. They know nothing of graphs or shapes.

pub mod math;
