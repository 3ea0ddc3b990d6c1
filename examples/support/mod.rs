//! What the examples share: a comparison, made-up data, and reading and writing pictures.

#![allow(dead_code, reason = "each example uses only a part")]

#[cfg(feature = "image")]
pub mod picture;

use tensor_expr::{Float, IntoShape, Shape, Tensor, tensor_expr};

/// Panics unless the shapes are equal and no elements differ by more than `tolerance`. NaN fails.
#[track_caller]
pub fn assert_close<T: Float, S: Shape>(got: &Tensor<T, S>, want: &Tensor<T, S>, tolerance: f64) {
    assert_eq!(got.shape().as_ref(), want.shape().as_ref(), "the shapes differ");
    let worst = tensor_expr!(max(abs(got - want) as f64)).item();
    assert!(worst <= tolerance, "a difference of {worst} is above {tolerance}:\n{got}\n{want}");
}

/// Repeatable numbers, spread evenly between -1 and 1.
pub fn noise<S: Shape>(shape: impl IntoShape<Shape = S>, seed: u64) -> Tensor<f32, S> {
    let mut state = seed;
    Tensor::from_fn(shape, |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    })
}
