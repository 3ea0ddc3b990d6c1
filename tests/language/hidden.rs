//! Safe code can name whatever expansions do. A forged type or call gets an error or a panic, never access to
//! the wrong memory.

use tensor_expr::__private::item::{All, Ellipsis, Index};
use tensor_expr::__private::methods::*;
use tensor_expr::__private::select::{Subscript, Then};
use tensor_expr::__private::{
    Context, DefaultFloat, Floats, N, Number, Outline, assign, assigned, binary, call, cast, detach,
    evaluate, operator, overwritten, region, room, share, stage, typed, view, written,
};
use tensor_expr::ErrorKind;

use crate::support::{assert_error, panic_message};

const OUTLINE: &Outline = &Outline { text: "", division: "", steps: &[] };
const F32: Floats<DefaultFloat<f32>> = Floats::SINGLE;

/// Makes `$cx` the context of a macro call.
macro_rules! context {
    ($cx:ident) => {
        let mut room = room::<16>();
        let $cx = &Context::new(false, &mut room);
    };
}

#[test]
fn a_forged_static_shape_is_checked_against_the_elements() {
    context!(cx);
    let (short, long) = (vec![1_u8], [0_u8; 8]);
    let forged =
        short.probe_tensor_expr_operand().operand().retyped(long.probe_tensor_expr_operand().operand().ty());
    let sum = binary(cx, "", operator::Add, share(N::<0>, &forged), share(N::<0>, &forged), (F32, F32));
    assert_error(evaluate(cx, &[], sum, F32, (&forged,), OUTLINE), ErrorKind::Shape, &["[1]", "8"]);
    assert_error(view(cx, "", &[], &forged, (), forged.ty()), ErrorKind::Shape, &["[1]", "8"]);
}

#[test]
fn a_forged_element_type_is_checked_against_the_elements() {
    context!(cx);
    let (bytes, longs) = ([2_u8; 4], [0_u64; 4]);
    let (bytes, longs) =
        (bytes.probe_tensor_expr_operand().operand(), longs.probe_tensor_expr_operand().operand());
    let rolled = || _ = stage(cx, "", longs.ty(), call::Roll(&bytes, &Number::Int(0), 0));
    assert!(panic_message(rolled).contains("element type"));
    let found = || _ = stage(cx, "", longs.ty(), call::Nonzero(bytes.arg()));
    assert!(panic_message(found).contains("element type"));
    let forged = || evaluate(cx, &[], share(N::<0>, &longs), F32, (&bytes,), OUTLINE);
    assert!(panic_message(forged).contains("element type"));
}

#[test]
fn a_formula_checks_the_inputs_that_it_is_given() {
    context!(cx);
    let x = [2_u8; 4];
    let x = x.probe_tensor_expr_operand().operand();
    let sum = || binary(cx, "", operator::Add, share(N::<0>, &x), share(N::<1>, &x), (F32, F32));
    assert_eq!(evaluate(cx, &[], sum(), F32, (&x, &x), OUTLINE).unwrap().as_slice(), [4; 4]);
    let y = [2_u8; 3];
    let y = y.probe_tensor_expr_operand().operand();
    assert_error(evaluate(cx, &[], sum(), F32, (&x, &y), OUTLINE), ErrorKind::Shape, &["[4]", "[3]"]);
}

#[test]
fn a_view_cannot_be_forged_from_a_gather() {
    context!(cx);
    let (x, index) = ([1_u8, 2], [1_u8, 1]);
    let (x, index) = (x.probe_tensor_expr_operand().operand(), index.probe_tensor_expr_operand().operand());
    let path = Then((), Subscript::<_, false>((Index(&index), ())), x.ty());
    assert!(panic_message(|| view(cx, "", &[], &x, path, x.ty())).contains("view"));
}

#[test]
fn an_operand_that_claims_to_be_the_target_cannot_be_read_without_one() {
    context!(cx);
    let x = [1_u8, 2];
    let forged = detach(cx, "", true, x.probe_tensor_expr_operand().operand()).unwrap();
    assert!(
        panic_message(|| evaluate(cx, &[], share(N::<0>, &forged), F32, (&forged,), OUTLINE))
            .contains("target")
    );
}

#[test]
fn only_an_assignment_to_its_type_can_read_an_overwritten_element() {
    context!(cx);
    let (longs, mut bytes) = ([1_u64, 2], [0_u8; 2]);
    let forged = || overwritten(true, longs.probe_tensor_expr_operand().operand());
    assert!(panic_message(|| evaluate(cx, &[], forged(), F32, (), OUTLINE)).contains("only an assignment"));
    let formula = forged();
    let stored = || _ = stage(cx, "", formula.ty(), region(&formula, (), OUTLINE));
    assert!(panic_message(stored).contains("only an assignment"));
    let target = written(cx, bytes.as_assignment_target());
    let value = (assigned(cx, "", target.ty(), cast::<u8, _, _>(cx, "", forged(), F32), F32), target.ty());
    let forged =
        || assign(cx, &[], &target, (), (operator::Replace, true), (value.0, value.1, false), (), OUTLINE);
    assert!(panic_message(forged).contains("element type"));
}

#[test]
fn a_target_cannot_be_read_in_another_call() {
    context!(cx);
    context!(other);
    let mut x = [1_u8, 2];
    let target = written(cx, x.as_assignment_target());
    let forged = || evaluate(other, &[], share(N::<0>, &target), F32, (&target,), OUTLINE);
    assert!(panic_message(forged).contains("outside its statement"));
}

#[test]
fn a_mask_on_forged_axes_is_checked_against_the_target() {
    context!(cx);
    let (mut t, mask) = ([[[0_u8; 64]; 2]; 2], [true, false]);
    let (mask, target) = (mask.probe_tensor_expr_operand().operand(), written(cx, t.as_assignment_target()));
    let items = (Ellipsis, (All, (Index(&mask), ())));
    let (path, one) = (Then((), Subscript::<_, false>(items), target.ty()), typed(1_u8));
    let value = (one.ty(), assigned(cx, "", target.ty(), one, F32));
    let result =
        assign(cx, &[], &target, path, (operator::Replace, true), (value.1, value.0, false), (), OUTLINE);
    assert_error(result, ErrorKind::Shape, &["[2]", "[64]"]);
}
