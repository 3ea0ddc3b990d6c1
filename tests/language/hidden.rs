//! Safe code can name whatever expansions do. A forged type or call gets an error or a panic, never access to
//! the wrong memory.

use tensor_expr::__private::methods::*;
use tensor_expr::__private::{
    Bounds, Call, Context, Item, Number, Selector, binary, detach, evaluate, operator, share, stage, view,
};
use tensor_expr::ErrorKind;

use crate::support::{assert_error, panic_message};

#[test]
fn a_forged_static_shape_is_checked_against_the_elements() {
    let (short, long, cx) = (vec![1_u8], [0_u8; 8], Context::new(false));
    let forged =
        short.probe_tensor_expr_operand().operand().retyped(long.probe_tensor_expr_operand().operand().ty());
    let sum = binary(&cx, "", operator::Add, share(&forged), share(&forged));
    assert_error(evaluate(&cx, "", sum), ErrorKind::Shape, &["[1]", "8"]);
    assert_error(view(&cx, "", &forged, &[], forged.ty()), ErrorKind::Shape, &["[1]", "8"]);
}

#[test]
fn a_forged_element_type_is_checked_against_the_elements() {
    let (bytes, longs, cx) = ([2_u8; 4], [0_u64; 4], Context::new(false));
    let (bytes, longs) =
        (bytes.probe_tensor_expr_operand().operand(), longs.probe_tensor_expr_operand().operand());
    let forged = stage("", longs.ty(), Call::Roll { x: bytes.arg(), shift: &Number::Int(0), axis: 0 });
    assert!(panic_message(|| evaluate(&cx, "", share(&forged))).contains("element type"));
    let forged = stage("", longs.ty(), Call::Nonzero(bytes.arg()));
    assert!(panic_message(|| evaluate(&cx, "", share(&forged))).contains("element type"));
}

#[test]
fn a_view_cannot_be_forged_from_a_gather() {
    let (x, index, cx) = ([1_u8, 2], [1_u8, 1], Context::new(false));
    let (x, index) = (x.probe_tensor_expr_operand().operand(), index.probe_tensor_expr_operand().operand());
    let items = [Item::Index(index.arg(), Bounds::Strict)];
    assert_error(view(&cx, "", &x, &[Selector::Subscript(&items)], x.ty()), ErrorKind::Index, &["view"]);
}

#[test]
fn an_operand_that_claims_to_be_the_target_cannot_be_read_without_one() {
    let (x, cx) = ([1_u8, 2], Context::new(false));
    let forged = detach(&cx, "", true, x.probe_tensor_expr_operand().operand()).unwrap();
    assert!(panic_message(|| evaluate(&cx, "", share(&forged))).contains("target"));
}
