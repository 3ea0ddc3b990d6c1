//! Element types: their run-time tags, promotion, constants, casts and scalar arithmetic.

mod dtype;

pub use dtype::DType;
