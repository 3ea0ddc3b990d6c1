//! `Display` and `Debug`.

use tensor_expr::{Tensor, View, tensor, tensor_expr};

use crate::support::grid;

#[test]
fn display_nests_brackets_and_aligns_columns() {
    assert_eq!(grid(2, 2).to_string(), "[[ 0,  1],\n [10, 11]]");
    assert_eq!(tensor![[[1], [2]], [[3], [4]]].to_string(), "[[[1],\n  [2]],\n\n [[3],\n  [4]]]");
    assert_eq!(tensor![true, false].to_string(), "[ true, false]");
    assert_eq!(Tensor::scalar(1.0_f32).to_string(), "1.0");
    assert_eq!(grid(3, 0).to_string(), "[]");
}

#[test]
fn a_precision_applies_to_floats_only() {
    assert_eq!(format!("{:.2}", tensor![0.126, -1.0]), "[ 0.13, -1.00]");
    assert_eq!(format!("{:.2}", tensor![12345]), "[12345]");
}

#[test]
fn a_view_prints_in_logical_order() {
    let x = grid(2, 2);
    assert_eq!(tensor_expr!(&x[:, ::-1]).to_string(), "[[ 1,  0],\n [11, 10]]");
}

#[test]
fn debug_adds_the_shape_type_and_layout() {
    let x = tensor![[1_u8, 2]].with_layout("HW").unwrap();
    assert_eq!(format!("{x:?}"), r#"[[1, 2]], shape=[1, 2], type=u8, layout="HW""#);
}

#[test]
fn the_middle_of_a_large_tensor_is_left_out() {
    let x = Tensor::from_fn([2000], |[i]| i as u16);
    assert_eq!(x.to_string(), "[   0,    1,    2, ..., 1997, 1998, 1999]");
    let endless = View::from_strided([1 << 15, 1 << 15], [0, 0], 0, &[7]).unwrap().to_string();
    assert_eq!(endless.lines().collect::<Vec<_>>()[2..4], [" [7, 7, 7, ..., 7, 7, 7],", " ...,"]);
    assert_eq!(endless.lines().count(), 7);
}
