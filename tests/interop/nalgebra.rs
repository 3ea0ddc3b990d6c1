//! `nalgebra`'s matrices as operands and targets.

use nalgebra::{DMatrix, DMatrixView, DVector, Matrix2x3, Matrix3, RowVector3, Vector3};
use tensor_expr::{ErrorKind, Tensor, shape, tensor, tensor_expr, try_tensor_expr};

#[test]
fn static_sizes_are_kept_and_vectors_have_two_axes() {
    let (m, v) = (Matrix2x3::new(1, 2, 3, 4, 5, 6), Vector3::new(1, 10, 100));
    let product: Tensor<i32, shape![2, 1]> = tensor_expr!(m @ v);
    assert_eq!(product, tensor![[321], [654]]);
    let (row, column) = (RowVector3::new(1, 2, 3), DVector::from_vec(vec![10, 20]));
    let sums: Tensor<i32, shape![_, 3]> = tensor_expr!(row + column);
    assert_eq!(sums, tensor![[11, 12, 13], [21, 22, 23]]);
}

#[test]
fn large_matrices_agree_with_nalgebra() {
    let a = DMatrix::from_fn(70, 45, |i, j| ((3 * i + j) % 11) as f64);
    let (b, mut out) = (&a.transpose(), DMatrix::zeros(70, 70));
    tensor_expr!(out = a @ b + 1);
    assert_eq!(out, (&a * b).add_scalar(1.0));
}

#[test]
fn views_are_read_and_written_where_they_lie() {
    let mut m = DMatrix::from_fn(4, 5, |i, j| (10 * i + j) as i32);
    let stepped = m.view_with_steps((0, 1), (2, 2), (1, 2));
    assert_eq!(tensor_expr!(stepped), tensor![[1, 4], [21, 24]]);
    let mut want = m.clone();
    want.row_mut(2).add_scalar_mut(100);
    let mut row = m.row_mut(2);
    tensor_expr!(row += 100);
    assert_eq!(m, want);
}

#[test]
fn a_target_may_be_read_in_another_order() {
    fn turn(m: &mut Matrix3<f32>) {
        tensor_expr!(m = m.T);
    }
    let original = Matrix3::from_fn(|i, j| (3 * i + j) as f32);
    let mut m = original;
    turn(&mut m);
    assert_eq!(m, original.transpose());
}

#[test]
fn empty_and_mismatched_matrices() {
    let (none, mut m) = (DMatrix::<f32>::zeros(0, 3), DMatrix::<f32>::zeros(2, 3));
    assert_eq!(tensor_expr!(sum(none, axis = 0)), tensor![0.0, 0.0, 0.0]);
    assert_eq!(try_tensor_expr!(m += none).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
#[should_panic(expected = "overflows")]
fn a_view_with_too_many_elements_is_refused() {
    let repeated =
        DMatrixView::<u8, nalgebra::Dyn, nalgebra::Dyn>::from_slice_with_strides(&[1], usize::MAX, 2, 0, 0);
    tensor_expr!(repeated[0, 0]);
}
