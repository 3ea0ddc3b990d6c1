//! What an error says, where it panics, and what it leaves alone.

use std::cell::Cell;

use tensor_expr::{Tensor, tensor_expr, try_tensor_expr};

use crate::support::{grid, panic_message, pool};

#[test]
fn a_message_quotes_the_operation_that_failed_and_no_more() {
    let (a, b, bad, zeros) = (grid(2, 3), grid(2, 4), 9, vec![0]);
    assert_fails!({ 1 + a * b } => Shape, "[2, 3]", "[2, 4]", "`a * b`");
    assert_fails!({ exp(a[0, bad]) * 2 } => Index, "index 9", "axis 1", "size 3", "`a[0, bad]`");
    assert_fails!({ sum(a % zeros + 1) } => DivideByZero, "`a % zeros`");
}

#[test]
fn a_dropped_axis_that_breaks_a_broadcast_is_pointed_out() {
    let (a, b) = (grid(2, 3), grid(2, 4));
    assert_fails!({ a - mean(a, axis = 1) } => Shape, "[2, 3]", "[2]", "`keepdims = true`");
    assert!(!try_tensor_expr!(a - b).unwrap_err().to_string().contains("keepdims"));
}

#[test]
fn a_panic_has_the_errors_message_and_the_callers_line() {
    thread_local!(static PLACE: Cell<Option<(bool, u32)>> = const { Cell::new(None) });
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        PLACE.set(info.location().map(|place| (place.file() == file!(), place.line())));
        usual(info);
    }));
    let (mut x, bad) = (grid(2, 2), 2);
    let message = try_tensor_expr!(x[bad]).unwrap_err().to_string();
    assert_eq!((panic_message(|| tensor_expr!(x[bad])), PLACE.get()), (message, Some((true, line!()))));
    let place_of = |_: String| PLACE.get();
    assert_eq!(place_of(panic_message(|| tensor_expr!(x[bad] = 1))), Some((true, line!())));
    assert_eq!(place_of(panic_message(|| x[[0, 2]])), Some((true, line!())));
    assert_eq!(place_of(panic_message(|| Tensor::full([usize::MAX], 0))), Some((true, line!())));
}

#[test]
fn an_error_converts_to_a_boxed_one() {
    fn run(at: usize) -> Result<i32, Box<dyn std::error::Error + Send + Sync>> {
        let x = [5];
        Ok(try_tensor_expr!(x[at])?.item())
    }
    assert_eq!(run(0).unwrap(), 5);
    assert!(run(1).unwrap_err().to_string().contains("index 1"));
}

#[test]
fn nothing_is_written_when_the_last_of_millions_of_indices_is_bad() {
    let (mut t, mut indices) = (vec![0_u32; 100], vec![7_u8; 3_000_000]);
    *indices.last_mut().unwrap() = 100;
    pool(3).install(|| assert_fails!({ t[indices] += 1 } => Index, "index 100", "size 100"));
    assert_eq!(t, [0; 100]);
}

#[test]
fn nothing_is_written_when_a_reduction_meets_a_zero_divisor_in_its_last_row() {
    let (mut t, mut x) = (Tensor::full([300, 200], 5_i64), Tensor::full([300, 200], 1_i64));
    x[[299, 199]] = 0;
    assert_fails!({ t = x * sum(idiv(7, x), axis = 1, keepdims = true) } => DivideByZero);
    assert_fails!({ t[:, 0] = sum(idiv(7, x), axis = 1) } => DivideByZero);
    assert_fails!({ t = concat([x[:1], idiv(7, x[1:])], axis = 0) } => DivideByZero);
    assert_eq!(t, Tensor::full([300, 200], 5));
}
