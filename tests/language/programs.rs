//! Statements, `let`, tuples, precedence, `#![serial]` and `explain!`.

use std::sync::Mutex;

use tensor_expr::{Tensor, explain, shape, tensor, tensor_expr, try_tensor_expr};

use crate::support::{grid, pool};

#[test]
fn a_program_gives_a_tuple_or_nothing() {
    let mut x = tensor![1, 2];
    let () = tensor_expr!(x += 1;);
    let (twice, total): (Tensor<i32, shape![2]>, Tensor<i64, shape![]>) =
        tensor_expr!(let y = x * 2; (y, sum(y)));
    assert_eq!((twice.to_vec(), total.item()), (vec![4, 6], 10));
    let (first, second) = tensor_expr!(let y = x + 1; (y, y));
    assert_eq!((first.to_vec(), second.to_vec()), (vec![3, 4], vec![3, 4]));
}

#[test]
fn a_let_keeps_the_value_from_before_a_later_write() {
    let (mut a, mut b) = (vec![1, 2], vec![3, 4]);
    tensor_expr!(let old = a; a = b; b = old);
    assert_eq!((&a[..], &b[..]), (&[3, 4][..], &[1, 2][..]));
    assert_gives!({ let part = a[::-1]; let twice = part * 2; a = 0; twice + part + a } => i32[_], [12, 9]);
}

#[test]
fn a_let_is_complete_before_the_write_that_uses_it() {
    let mut x = grid(2, 2);
    tensor_expr!(let turned = x.T * 2; x = turned; x += turned);
    assert_eq!(x, tensor![[0, 40], [4, 44]]);
    tensor_expr!(let big = x > 10; x[big] = 1; x[!big] = 100);
    assert_eq!(x, tensor![[100, 1], [100, 1]]);
}

#[test]
fn a_later_statement_sees_an_earlier_write() {
    let mut x = [1, 2];
    assert_gives!({ x += 1; let y = x * 10; x += 1; x + y } => i32[2], [23, 34]);
}

#[test]
fn a_let_shadows_rust_variables_and_earlier_lets_only_inside_the_program() {
    let x = [1, 2];
    assert_gives!({ let x = x + 1; let y = x; let x = x * 0.5; x + y } => f32[2], [3.0, 4.5]);
    assert_eq!(x, [1, 2]);
}

#[test]
fn a_mutable_let_is_a_copy_that_can_be_assigned_to() {
    let x = grid(1, 3);
    assert_gives!(
        { let mut y = x; y[0, 0] = 7; let z = y; y[:, 1:] += y[:, :-1]; y * 10 + z }
            => i32[_, _], [[77, 81, 32]]
    );
    assert_gives!({ let mut counts = zeros::<u32>([4]); counts[x] += 2; counts } => u32[4], [2, 2, 2, 0]);
    assert_gives!({ let mut y = broadcast_to(x[0, 1], [2]); y[0] = 5; y } => i32[2], [5, 1]);
    assert_eq!(x, grid(1, 3));
}

#[test]
fn statements_before_a_failure_stay_done_and_those_after_it_do_not_run() {
    let (mut x, bad) = (vec![1, 2], 2);
    assert!(try_tensor_expr!(x[0] = 7; x[bad] = 8; x[1] = 9).is_err());
    assert_eq!(x, [7, 2]);
}

#[test]
fn a_failing_let_stops_the_writes_after_it() {
    let (x, bad, mut t) = (vec![1, 2], 2, [0]);
    assert_fails!({ let y = x[bad]; t = 5; y } => Index, "index 2");
    assert_eq!(t, [0]);
}

#[test]
fn operators_bind_as_documented() {
    let (x, t) = ([3], [true]);
    assert_gives!({ -x ** 2 } => i32[1], [-9]);
    assert_gives!({ 2 ** x ** 2 } => i32[1], [512]);
    assert_gives!({ (x + 1) ** -1.0 } => f32[1], [0.25]);
    assert_gives!({ -x as u8 * 2 } => i32[1], [506]);
    assert_gives!({ 1 + x << 2 & 24 ^ 1 | 64 } => i32[1], [81]);
    assert_gives!({ x & 1 == 1 } => bool[1], [true]);
    assert_gives!({ t || t && x<-1 } => bool[1], [true]);
    assert_gives!({ 20 - x - x * x % 5 } => i32[1], [13]);
    assert_gives!({ 2 * x @ x + 1 } => i32[], 19);
}

#[test]
fn a_power_that_rustfmt_has_spaced_is_still_a_power() {
    let x = [2.0_f32];
    assert_gives!({ 3 * x * *2 + x * *-1 } => f32[1], [12.5]);
}

#[test]
fn every_function_is_also_a_method() {
    let x = [-4.0_f32, 9.0];
    assert_gives!({ x.abs().sqrt().clamp(0, 2.5).max(2.25).sum() } => f32[], 4.75);
    assert_gives!({ x.max(axis = 0).saturate::<u8>() } => u8[], 9);
}

#[test]
fn a_serial_program_stays_on_the_callers_thread() {
    let (x, threads) = (vec![1_u8; 200_000], Mutex::new(Vec::new()));
    let record = |x: u8| {
        let mut threads = threads.lock().unwrap();
        threads.push(std::thread::current().id());
        threads.dedup();
        x
    };
    let (caller, total) = pool(4)
        .install(|| (std::thread::current().id(), tensor_expr!(#![serial] sum(map(record, x))).item()));
    assert_eq!((threads.into_inner().unwrap(), total), (vec![caller], 200_000));
}

#[cfg(feature = "rayon")]
#[test]
fn large_work_runs_in_the_callers_pool() {
    let x = vec![0_u8; 200_000];
    let sizes = pool(7).install(|| tensor_expr!(map(|_| rayon::current_num_threads(), x)));
    assert_eq!(sizes, Tensor::full([200_000], 7));
}

#[test]
fn explain_names_stages_and_types_and_evaluates_nothing() {
    let (mut x, bad, escapes) = (vec![[1_u8, 2, 3]], 99, std::cell::Cell::new(0));
    let text = explain!(x[bad] = 0; sum(exp(x * { escapes.replace(1) }), axis = 0));
    for part in ["exp", "sum", "f32[_, 3]", "f32[3]"] {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
    assert_eq!((x, escapes.get()), (vec![[1, 2, 3]], 0));
}

#[test]
fn lets_hold_their_values_through_a_simultaneous_update() {
    let (mut x, mut y) = (vec![1_i32, 2], vec![10_i32, 20]);
    tensor_expr!(let a = x * 2; let b = y + x; x = a; y = b);
    assert_eq!((&x[..], &y[..]), (&[2, 4][..], &[11, 22][..]));
    tensor_expr!(let a = x * 2; let b = a + 1; y += 1; x = b - y);
    assert_eq!(x, [-7, -14]);
    assert_gives!({ let mut p = y; let mut q = y; let d = p * 2; q += 1; p = d - q; p } => i32[_], [11, 22]);
}

#[test]
fn a_let_keeps_its_value_when_rust_code_writes_what_it_read() {
    let mut x = vec![1_i32, 2];
    tensor_expr!(let old = x * 1; x = old + { x.reverse(); 10 });
    assert_eq!(x, [11, 12]);
    tensor_expr!(let old = x; let zero = extern(|_| x[0] = 100) -> i32[1]; x = old + zero);
    assert_eq!(x, [11, 12]);
}

#[test]
fn a_let_is_done_with_its_borrows_before_a_write() {
    let (mut rows, ids) = (vec![vec![1_i32, 2], vec![0, 0]], [1_usize, 0]);
    tensor_expr!(let next = { rows[0] } + 1; { rows[1] } = next);
    assert_eq!(rows[1], [2, 3]);
    let (mut x, mut y) = (vec![5_i32, 6], vec![0_i32, 0]);
    tensor_expr!(let picked = map(|i| x[i], ids); x = picked);
    assert_eq!(x, [6, 5]);
    tensor_expr!(let a = x + 1; y = a; x = 0; let _unused = a * 2;);
    let (tail, total) = tensor_expr!(let a = x + y; (&mut y[argmin(y):], a));
    assert_eq!((tail.to_vec(), total.to_vec()), (vec![6], vec![7, 6]));
}

#[test]
fn a_future_that_awaits_in_braces_can_be_sent() {
    use std::task::{Context, Poll, Waker};

    let future = async {
        let x = vec![0.0_f32, 0.0];
        tensor_expr::tensor_expr!((exp(x[[1]]) + sum(x * [1.0, 2.0])) * { std::future::ready(2.0_f32).await })
            .to_vec()
    };
    let poll = move || std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(std::thread::spawn(poll).join().unwrap(), Poll::Ready(vec![2.0]));
}
