//! Tensors in files. Each format reads and writes its own header, and shares the rest.

mod disk;
mod elements;
#[cfg(feature = "npy")]
pub mod npy;
#[cfg(feature = "safetensors")]
pub mod safetensors;
mod savable;

pub use savable::Savable;
