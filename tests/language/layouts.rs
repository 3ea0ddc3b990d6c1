//! Axis names.

use tensor_expr::{ErrorKind, Fixed, Tensor, shape, tensor, tensor_expr};

use crate::support::{assert_error, grid};

fn image() -> Tensor<u8, shape![_, _, 3]> {
    Tensor::full((2, 4, Fixed::<3>), 1).with_layout("HWC").unwrap()
}

macro_rules! assert_layouts {
    ($({ $($program:tt)* } $want:literal),* $(,)?) => {$(
        assert_eq!(tensor_expr!($($program)*).layout(), $want, stringify!($want));
    )*};
}

#[test]
fn names_follow_subscripts() {
    let (x, square) = (image(), [[0]]);
    assert_layouts! {
        { x[0, ::-1] } "WC",
        { &x[..., 0] } "HW",
        { x[[1, 0], :, [true, false, true]] } "HWC",
        { x[newaxis("F")] } "FHWC",
        { x[None] } "",
        { x[square] } "",
        { x[x[..., 0] > 0] } "",
    }
}

#[test]
fn names_follow_arithmetic_and_functions() {
    let (x, gains, frames) = (image(), tensor![1, 2, 3].with_layout("C").unwrap(), [[[[1]]]]);
    assert_layouts! {
        { gains * exp(x) + 1 } "HWC",
        { x + frames } "",
        { x.T } "CWH",
        { x.mT } "HCW",
        { sum(x, axis = 1) } "HC",
        { max(x, axis = 1, keepdims = true) } "HWC",
        { sort(roll(cumsum(x, axis = 0), 1, axis = 1), axis = 2) } "HWC",
        { concat([pad(x, [1, 1], axis = 0), x], axis = 0) } "HWC",
        { reshape(x, [2, 4, 3]) } "",
        { stack([x, x], axis = 0) } "",
    }
}

#[test]
fn axes_can_be_chosen_by_name() {
    let x = image();
    assert_gives!({ sum(x, axis = "HW") } => u64[_], [8, 8, 8]);
    assert_shape!({ permute(x, "CHW") } => u8[_, _, _], [3, 2, 4]);
    assert_eq!(tensor_expr!(permute(x, "CHW")).layout(), "CHW");
    assert_fails!({ sum(x, axis = "D") } => Layout, "HWC", "D");
    let twice = grid(2, 2).with_layout("NN").unwrap();
    assert_fails!({ sum(twice, axis = "N") } => Layout, "NN");
}

#[test]
fn conflicting_names_are_an_error_and_a_target_keeps_its_own() {
    let (mut x, mut plain) = (grid(2, 2).with_layout("HW").unwrap(), grid(2, 2));
    assert_fails!({ x + x.T } => Layout, "HW", "WH");
    assert_fails!({ x = x.T } => Layout, "HW", "WH");
    assert_fails!({ x += x[:, 0] } => Layout, "HW", "\"H\"");
    assert_fails!({ concat([x, x.T], axis = 0) } => Layout);
    assert_fails!({ plain[newaxis("F")] } => Layout);
    tensor_expr!(plain = x; x = plain);
    assert_eq!((x.layout(), plain.layout(), &x), ("HW", "", &grid(2, 2)));
}

#[test]
fn a_layout_has_one_ascii_letter_for_each_axis() {
    for bad in ["H", "HWC", "H1", "é"] {
        assert_error(grid(1, 1).with_layout(bad), ErrorKind::Layout, &[bad]);
    }
    assert_eq!(image().view().with_layout("").unwrap().layout(), "");
    assert_eq!(image().clone().into_dyn().layout(), "HWC");
}
