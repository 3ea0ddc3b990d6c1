//! Safe code can name whatever expansions do. A forged type or call gets an error or a panic, never access to
//! the wrong memory.

use tensor_expr::__private::methods::*;
use tensor_expr::__private::{
    Bounds, Call, Context, Item, N, No, Number, Selector, Type, assign, assigned, binary, cast, detach,
    evaluate, hold, index, operator, overwritten, share, stage, typed, view,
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

#[test]
fn only_an_assignment_to_its_type_can_read_an_overwritten_element() {
    let (longs, mut bytes, cx) = ([1_u64, 2], [0_u8; 2], Context::new(false));
    let forged = || overwritten(true, longs.probe_tensor_expr_operand().operand());
    assert!(panic_message(|| evaluate(&cx, "", forged())).contains("only an assignment"));
    assert!(panic_message(|| hold(forged())).contains("only an assignment"));
    let target = bytes.as_assignment_target();
    let value = assigned(&cx, "", target.ty(), cast::<u8, _, _>(&cx, "", forged()));
    assert!(
        panic_message(|| assign(&cx, "", target, &[], No, operator::Replace, value)).contains("element type")
    );
}

#[test]
fn a_mask_on_forged_axes_is_checked_against_the_target() {
    let (mut t, mask, cx) = ([[[0_u8; 64]; 2]; 2], [true, false], Context::new(false));
    let (mask, target) = (mask.probe_tensor_expr_operand().operand(), t.as_assignment_target());
    let items =
        [Item::Ellipsis, Item::Ellipsis, Item::Index(mask.arg(), Bounds::Strict), Item::Slice([None; 3])];
    let picks = target.ty().subscript(N::<1>).pair(index(Type::<u8, (), _>::SCALAR)).finish().1;
    let value = assigned(&cx, "", target.ty(), typed(1_u8));
    let result = assign(&cx, "", target, &[Selector::Subscript(&items)], picks, operator::Replace, value);
    assert_error(result, ErrorKind::Shape, &["[2, 2, 64]"]);
}
