//! The serde form. Users have stored it, so the fixtures never change.

use serde_json::{from_str, to_string};
use tensor_expr::{Batch, Tensor, shape, tensor, tensor_expr};

const JSON: &str = include_str!("fixtures/tensor.json");
/// A format without names, which pins the order of the fields.
const POSTCARD: &[u8] = include_bytes!("fixtures/tensor.postcard");

#[test]
fn the_fixtures_are_read_and_written_unchanged() {
    let x = tensor![[1.0_f32, -2.5, 0.0], [4.0, 1e-7, 600.0]].with_layout("HW").unwrap();
    let read: [Tensor<f32, shape![_, 3]>; 2] =
        [from_str(JSON).unwrap(), postcard::from_bytes(POSTCARD).unwrap()];
    assert!(read.iter().all(|read| *read == x && read.layout() == "HW"), "{read:?}");
    assert_eq!(to_string(&x).unwrap(), JSON.trim_end());
    assert_eq!(postcard::to_allocvec(&x).unwrap(), POSTCARD);
}

#[test]
fn views_scalars_and_batches_have_that_form() {
    let x = tensor![[1, 2], [3, 4]];
    assert_eq!(
        to_string(&tensor_expr!(&x.T[::-1])).unwrap(),
        r#"{"shape":[2,2],"layout":"","data":[2,4,1,3]}"#
    );
    let (batch, text) =
        (Batch::from(vec![Tensor::scalar(true)]), r#"[{"shape":[],"layout":"","data":[true]}]"#);
    assert_eq!(to_string(&batch).unwrap(), text);
    assert_eq!(from_str::<Batch<Tensor<bool, ()>>>(text).unwrap(), batch);
}

#[cfg(feature = "half")]
#[test]
fn half_floats_are_their_bits() {
    let (x, text) = (tensor![half::f16::ONE], r#"{"shape":[1],"layout":"","data":[15360]}"#);
    assert_eq!(to_string(&x).unwrap(), text);
    assert_eq!(from_str::<Tensor<half::f16, shape![1]>>(text).unwrap(), x);
}

#[test]
fn each_field_is_checked() {
    for (shape, layout, data, message) in [
        ("[2]", "", "[1,2]", "shape [2] does not have the type shape![_, 2]"),
        ("[1,3]", "", "[1,2,3]", "shape [1, 3] does not have the type"),
        ("[2,2]", "", "[1,2]", "needs 4 elements, but 2 were given"),
        ("[4611686018427387904,2]", "", "[]", "overflows"),
        ("[1,2]", "HWC", "[1,2]", "names 3 axes, but there are 2"),
        ("[1,2]", "", "[1,256]", "256"),
    ] {
        let text = format!(r#"{{"shape":{shape},"layout":"{layout}","data":{data}}}"#);
        let error = from_str::<Tensor<u8, shape![_, 2]>>(&text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
