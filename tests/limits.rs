//! Programs near the limits compile, and run on the stack of a spawned thread, also in a debug build.

use tensor_expr::{tensor, tensor_expr};

/// Calls `tensor_expr!` on a start, a part that is doubled once for each `*`, and an end.
macro_rules! repeated {
    ([$($start:tt)*] [$($part:tt)*] [] $($end:tt)*) => { tensor_expr!($($start)* $($part)* $($end)*) };
    ($start:tt [$($part:tt)*] [* $($more:tt)*] $($end:tt)*) => {
        repeated!($start [$($part)* $($part)*] [$($more)*] $($end)*)
    };
}

fn on_small_stack(work: fn() -> Vec<i32>) -> Vec<i32> {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap()
}

#[test]
fn an_expression_of_256_terms() {
    let sum = || {
        let x = tensor![1_i32, 2];
        repeated!([0] [+ x[::-1]] [* * * * * * * *]).to_vec()
    };
    assert_eq!(on_small_stack(sum), [512, 256]);
}

#[test]
fn a_chain_of_256_lets() {
    let chain = || {
        let x = tensor![1_i32, 2];
        repeated!([let a = x;] [let a = roll(a, 1) + 1;] [* * * * * * * *] a).to_vec()
    };
    assert_eq!(on_small_stack(chain), [257, 258]);
}

#[test]
fn a_chain_of_64_stages() {
    let chain = || {
        let x = tensor![1.0_f32, 1.0];
        repeated!([x] [.softmax()] [* * * * * *] as f64 * 2).to_vec().iter().map(|&v| v as i32).collect()
    };
    assert_eq!(on_small_stack(chain), [1, 1]);
}

#[test]
fn a_program_of_256_assignments() {
    let updates = || {
        let (mut x, step) = (vec![0_i32, 0], [1, 2]);
        repeated!([] [x += step;] [* * * * * * * *]);
        x
    };
    assert_eq!(on_small_stack(updates), [256, 512]);
}
