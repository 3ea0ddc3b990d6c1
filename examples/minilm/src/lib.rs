//! The sentence encoder all-MiniLM-L6-v2, and the others of its family.

mod encoder;
mod hub;
mod text;
mod weights;

pub use hub::{DEFAULT_MODEL, folder_of};
pub use text::TextEncoder;
pub use weights::Encoder;

/// A tensor with two axes.
pub type Matrix<T = f32> = tensor_expr::Tensor<T, tensor_expr::shape![_, _]>;
