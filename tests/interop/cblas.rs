//! The BLAS stages, on OpenBLAS.

use std::error::Error as _;

use tensor_expr::{Batch, Error, ErrorKind, Float, Tensor, cblas, shape, tensor_expr, try_tensor_expr};

#[link(name = "openblas")]
unsafe extern "C" {}

/// Small integers, whose products are exact in any order.
fn matrix<T: Float>(shape: [usize; 2]) -> Tensor<T, shape![_, _]> {
    let integers = Tensor::from_fn(shape, |[i, j]| ((7 * i + 3 * j + i * j) % 11) as i32 - 5);
    tensor_expr!(integers as T)
}

fn check_every_form<T: Float>([m, n, k]: [usize; 3]) {
    let (a, b) = (matrix::<T>([m, k]), matrix::<T>([k, n]));
    let (want, at, bt) = tensor_expr!((a @ b, a.T, b.T));
    let forms = [
        tensor_expr!(extern(cblas::matmul, a, b) -> T[m, n]),
        tensor_expr!(extern(cblas::matmul, at.T, bt.T) -> T[m, n]),
        tensor_expr!(extern(cblas::matmul_tn, at, b) -> T[m, n]),
        tensor_expr!(extern(cblas::matmul_nt, a, bt) -> T[m, n]),
        tensor_expr!(extern(cblas::matmul_tt, at, bt) -> T[m, n]),
    ];
    for (form, got) in forms.iter().enumerate() {
        assert_eq!(got, &want, "form {form}, m {m}, n {n}, k {k}");
    }
}

#[test]
fn every_transpose_agrees_with_the_built_in_product() {
    for sizes in
        [[1, 1, 1], [2, 3, 5], [1, 7, 4], [7, 1, 4], [4, 7, 1], [65, 33, 47], [0, 3, 2], [3, 0, 2], [3, 2, 0]]
    {
        check_every_form::<f32>(sizes);
        check_every_form::<f64>(sizes);
    }
}

#[test]
fn each_sample_of_a_batch_is_multiplied() {
    let xs: Batch<_> = [2, 5].map(|rows| matrix::<f32>([rows, 4])).into_iter().collect();
    let w = matrix::<f32>([4, 3]);
    let got = tensor_expr!(extern(cblas::matmul, xs, w) -> f32[shape(xs)[0], 3] + 10);
    assert_eq!(got[..], tensor_expr!(xs @ w + 10)[..]);
}

#[test]
fn a_direct_call_overwrites_its_output() {
    for k in [0, 3] {
        let (a, b, mut out) = (matrix::<f64>([2, k]), matrix([k, 2]), Tensor::full([2, 2], f64::NAN));
        cblas::matmul(a.view(), b.view(), out.view_mut()).unwrap();
        assert_eq!(out, tensor_expr!(a @ b));
    }
}

#[test]
fn bad_shapes_never_reach_blas() {
    let cause = |error: Error| {
        let cause = error.source().unwrap().downcast_ref::<Error>().unwrap();
        (cause.kind(), cause.to_string())
    };
    let (a, b) = (matrix::<f32>([2, 3]), matrix::<f32>([3, 4]));
    assert_eq!(
        cause(try_tensor_expr!(extern(cblas::matmul_nt, a, b) -> f32[2, 4]).unwrap_err()),
        (ErrorKind::Shape, "cannot multiply shapes [2, 3] and [4, 3]: inner sizes 3 and 4 differ".into())
    );
    assert_eq!(
        cause(try_tensor_expr!(extern(cblas::matmul, a, b) -> f32[4, 2]).unwrap_err()),
        (ErrorKind::Shape, "the product of shapes [2, 3] and [3, 4] has shape [2, 4], not [4, 2]".into())
    );
    let (rows, none) = (1_usize << 31, matrix::<f32>([0, 0]));
    assert_eq!(
        cause(
            try_tensor_expr!(extern(cblas::matmul, zeros::<f32>([rows, 0]), none) -> f32[rows, 0])
                .unwrap_err()
        ),
        (ErrorKind::TooLarge, "extent 2147483648 is beyond the `int` of BLAS".into())
    );
    let reversed = cblas::matmul(tensor_expr!(&a[::-1]), b.view(), Tensor::zeros([2, 4]).view_mut());
    assert_eq!(reversed.unwrap_err().kind(), ErrorKind::Shape);
}
