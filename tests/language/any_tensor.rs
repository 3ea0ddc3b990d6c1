//! `AnyTensor`.

use tensor_expr::{AnyTensor, DType, ErrorKind, Tensor, shape, tensor, tensor_expr};

use crate::support::{assert_error, grid};

#[test]
fn it_gives_back_the_same_memory_and_names() {
    let x = grid(20, 3).with_layout("NC").unwrap();
    let (first, any) = (x.as_slice().as_ptr(), AnyTensor::from(x));
    assert_eq!((any.dtype(), any.shape(), any.layout()), (DType::I32, &[20, 3][..], "NC"));
    assert_eq!(format!("{any:?}"), r#"shape=[20, 3], type=i32, layout="NC""#);
    assert_eq!(any.view::<i32, shape![_, _]>().unwrap(), grid(20, 3));
    let x: Tensor<i32, shape![_, 3]> = any.into_typed().unwrap();
    assert_eq!((x.as_slice().as_ptr(), x.layout()), (first, "NC"));
}

#[test]
fn errors_name_both_sides() {
    let any = AnyTensor::from(grid(2, 3));
    assert_error(any.view::<u32, shape![_, _]>(), ErrorKind::Type, &["i32", "u32"]);
    assert_error(any.cast::<f32, shape![_]>(), ErrorKind::Shape, &["[2, 3]", "shape![_]"]);
    assert_error(
        any.clone().into_typed::<i32, shape![_, 4]>(),
        ErrorKind::Shape,
        &["[2, 3]", "shape![_, 4]"],
    );
    assert_error(any.into_typed::<f32, shape![_, _]>(), ErrorKind::Type, &["i32", "f32"]);
}

#[test]
fn a_cast_is_that_of_the_language() {
    let x = tensor![-1.5_f64, 0.0, 300.7, f64::NAN, 1e30].with_layout("T").unwrap();
    let any = AnyTensor::from(x.clone());
    assert_eq!(any.cast::<u8, shape![5]>().unwrap(), tensor![0, 0, 255, 0, 255]);
    assert_eq!(any.cast::<bool, shape![_]>().unwrap(), tensor_expr!(x as bool));
    assert_eq!(any.cast::<i64, shape![_]>().unwrap().layout(), "T");
    assert_eq!(AnyTensor::from(Tensor::scalar(-1_i8)).cast::<usize, ()>().unwrap().item(), usize::MAX);
}

#[test]
fn equal_ones_have_one_type_shape_and_value() {
    let any = AnyTensor::from(tensor![0.0_f32, 1.0]);
    assert_eq!(any.clone(), tensor![-0.0_f32, 1.0].into());
    for other in [tensor![0.0_f64, 1.0].into(), tensor![[0.0_f32, 1.0]].into(), tensor![0.0_f32, 2.0].into()]
    {
        assert_ne!(any, other);
    }
}
