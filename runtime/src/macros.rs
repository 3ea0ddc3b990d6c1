//! The public macros, but for `shape!`. Each passes `$crate` on, so that users may rename the dependency.

/// Evaluates a program of array maths. A run-time error panics with its message, located at the call.
///
#[doc = include_str!("../docs/language.md")]
#[macro_export]
macro_rules! tensor_expr {
    ($($program:tt)*) => { $crate::__private::program!($crate panic $($program)*) };
}

/// Like [`tensor_expr!`], but gives `Result<_, Error>`.
///
/// ```
/// use tensor_expr::{ErrorKind, try_tensor_expr};
///
/// let (x, i) = (vec![10, 20, 30], 7);
/// let error = try_tensor_expr!(x[i] + 1).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Index);
/// assert_eq!(error.to_string(), "index 7 is out of bounds for axis 0 with size 3, in `x[i]`");
/// ```
#[macro_export]
macro_rules! try_tensor_expr {
    ($($program:tt)*) => { $crate::__private::program!($crate result $($program)*) };
}

/// Type-checks a program as [`tensor_expr!`] does, evaluates nothing, and gives a `String` that lists its
/// stages and their types. The text may change between releases.
///
/// ```
/// let x = vec![[1.0_f32, 2.0, 3.0]];
/// let text = tensor_expr::explain!(sum(exp(x * 2), axis = -1));
/// assert!(text.contains("x * 2 -> f32[_, 3]"), "{text}");
/// ```
#[macro_export]
macro_rules! explain {
    ($($program:tt)*) => { $crate::__private::program!($crate explain $($program)*) };
}

/// Defines functions that programs call as `name!(..)`, and that are fused into them.
///
#[doc = include_str!("../docs/functions.md")]
#[macro_export]
macro_rules! tensor_fn {
    ($($definitions:tt)*) => { $crate::__private::define! { $crate $($definitions)* } };
}

/// Makes a [`Tensor`](crate::Tensor) with a static shape from nested lists of Rust expressions.
///
/// ```
/// use tensor_expr::{Tensor, shape, tensor};
///
/// let m: Tensor<i32, shape![2, 3]> = tensor![[1, 2, 3], [4, 5, 2 * 3]];
/// assert_eq!(m[[1, 2]], 6);
/// ```
#[macro_export]
macro_rules! tensor {
    ($($rows:tt)*) => { $crate::__private::from_nested([$($rows)*]) };
}
