//! Assertions on a program's exact type, value or error.
//!
//! The `=>` in them keeps rustfmt from taking a program for Rust, and spacing out its `**`.

use std::fmt::Debug;

use tensor_expr::{AnyElement, Error, ErrorKind, Shape, Tensor, shape};

/// `assert_gives!({ x + 1 } => i32[_], [2, 3])` checks the element type, the shape type and the elements.
macro_rules! assert_gives {
    ({ $($program:tt)* } => $t:ty[], $want:expr) => {
        assert_gives!(@ { $($program)* }, $t[], tensor_expr::Tensor::scalar($want))
    };
    ({ $($program:tt)* } => $t:ty[$($axes:tt)*], [$($want:tt)*]) => {
        assert_gives!(@ { $($program)* }, $t[$($axes)*], tensor_expr::tensor![$($want)*])
    };
    (@ { $($program:tt)* }, $t:ty[$($axes:tt)*], $want:expr) => {{
        let got = tensor_expr::tensor_expr!($($program)*);
        $crate::support::assert_same::<$t, tensor_expr::shape![$($axes)*], _>(got, $want);
    }};
}

/// `assert_shape!({ x[1:] } => i32[_, 3], [0, 3])` checks the types and the extents.
macro_rules! assert_shape {
    ({ $($program:tt)* } => $t:ty[$($axes:tt)*], $want:expr) => {{
        let got: tensor_expr::Tensor<$t, tensor_expr::shape![$($axes)*]> =
            tensor_expr::tensor_expr!($($program)*);
        assert_eq!(got.shape(), $want);
    }};
}

/// `assert_fails!({ x[i] } => Index, "index 7")` checks the kind, and parts of the message.
macro_rules! assert_fails {
    ({ $($program:tt)* } => $kind:ident $(, $part:expr)*) => {
        $crate::support::assert_error(
            tensor_expr::try_tensor_expr!($($program)*),
            tensor_expr::ErrorKind::$kind,
            &[$($part),*],
        )
    };
}

/// Compares as text, in which NaN equals NaN and the zeros differ.
#[track_caller]
pub fn assert_same<T: AnyElement, S: Shape, Want: Shape>(got: Tensor<T, S>, want: Tensor<T, Want>) {
    assert_eq!(got.shape().as_ref(), want.shape().as_ref(), "the shape");
    assert_eq!(format!("{:?}", got.as_slice()), format!("{:?}", want.as_slice()));
}

#[track_caller]
pub fn assert_error<T: Debug>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

/// The message with which `work` panics.
#[track_caller]
pub fn panic_message<T>(work: impl FnOnce() -> T) -> String {
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).err().expect("a panic");
    payload
        .downcast_ref::<&str>()
        .map_or_else(|| payload.downcast_ref::<String>().unwrap().clone(), |&s| s.into())
}

/// Each element spells its position: 12 is in row 1 and column 2.
pub fn grid(rows: usize, cols: usize) -> Tensor<i32, shape![_, _]> {
    Tensor::from_fn([rows, cols], |[i, j]| (10 * i + j) as i32)
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}
