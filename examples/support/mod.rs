//! What the examples share: a comparison, and reading and writing pictures.

#![allow(dead_code, reason = "each example uses only a part")]

#[cfg(feature = "image")]
pub mod picture;

use tensor_expr::{Float, Shape, Tensor, tensor_expr};

/// Panics unless the shapes are equal and no elements differ by more than `tolerance`. NaN fails.
#[track_caller]
pub fn assert_close<T: Float, S: Shape>(got: &Tensor<T, S>, want: &Tensor<T, S>, tolerance: f64) {
    assert_eq!(got.shape().as_ref(), want.shape().as_ref(), "the shapes differ");
    let worst = tensor_expr!(max(abs(got - want) as f64)).item();
    assert!(worst <= tolerance, "a difference of {worst} is above {tolerance}:\n{got}\n{want}");
}
