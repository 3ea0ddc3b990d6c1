//! Reductions, scans, sorts and products.

use tensor_expr::{Tensor, tensor_expr};

use crate::support::grid;

const X: [[u8; 3]; 2] = [[200, 100, 0], [200, 1, 3]];

#[test]
fn sums_and_products_widen_integers() {
    let (signed, floats) = ([-100_i8, -100], [0.5_f32, 4.0]);
    assert_gives!({ sum(X) } => u64[], 504);
    assert_gives!({ prod(X, axis = 0) } => u64[3], [40_000, 100, 0]);
    assert_gives!({ sum(X > 2, dim = -1, keepdims = true) } => u64[2, 1], [[2], [2]]);
    assert_gives!({ sum(signed) } => i64[], -200);
    assert_gives!({ prod(floats) } => f32[], 2.0);
    assert_gives!({ cumsum(X, axis = 1) } => u64[2, 3], [[200, 300, 300], [200, 201, 204]]);
}

#[test]
fn moments_are_floats_and_take_degrees_of_freedom() {
    let (x, two) = ([1.0_f64, 5.0], 2);
    assert_gives!({ mean(X, axis = [1, 0]) } => f32[], 84.0);
    assert_gives!({ mean(X > 0, axis = 0) } => f32[3], [1.0, 1.0, 0.5]);
    assert_gives!({ std(x) } => f64[], 2.0);
    assert_gives!({ var(x, ddof = 1) } => f64[], 8.0);
    assert_gives!({ var(x, ddof = two) } => f64[], f64::NAN);
}

#[test]
fn nan_and_then_the_first_of_equals_wins_an_extreme() {
    let x = [0.0, f32::NAN, 9.0, f32::NAN];
    assert_gives!({ min(X, axis = 1) } => u8[2], [0, 1]);
    assert_gives!({ argmax(X, axis = 0) } => usize[3], [0, 0, 1]);
    assert_gives!({ argmin(X.T) } => usize[], 4);
    assert_gives!({ max(x) } => f32[], f32::NAN);
    assert_gives!({ argmin(x) } => usize[], 1);
}

#[test]
fn an_empty_axis_gives_the_identity_or_an_error() {
    let x = grid(2, 0);
    assert_gives!({ sum(x, axis = 1) + prod(x) } => i64[_], [1, 1]);
    assert_gives!({ all(x > 0) && !any(x > 0) } => bool[], true);
    assert_gives!({ mean(x) } => f32[], f32::NAN);
    assert_shape!({ max(x, axis = 0) } => i32[_], [0]);
    assert_shape!({ softmax(sort(x, axis = 1), axis = 1) } => f32[_, _], [2, 0]);
    assert_fails!({ max(x, axis = 1) } => Empty, "[2, 0]");
    assert_fails!({ argmin(x) } => Empty);
}

#[test]
fn softmax_survives_large_and_infinitely_negative_scores() {
    let scores = [1e30_f32, f32::NEG_INFINITY, 1e30];
    assert_gives!({ softmax(scores, axis = 0) } => f32[3], [0.5, 0.0, 0.5]);
}

#[test]
fn sorting_is_stable_and_takes_the_zeros_as_equal() {
    let x = [0.0_f32, f32::NAN, -0.0, -1.0];
    assert_gives!({ sort(x, axis = 0) } => f32[4], [-1.0, 0.0, -0.0, f32::NAN]);
    assert_gives!({ argsort(x, axis = 0, descending = true) } => usize[4], [1, 0, 2, 3]);
    assert_gives!({ nonzero(x == 0) } => usize[_], [0, 2]);
}

#[test]
fn products_follow_numpy_for_vectors_and_stacks() {
    let (m, v, stack) = ([[1, 2], [3, 4], [5, 6]], [0.5_f32, 1.0], Tensor::full([4, 1, 3], 1_i8));
    assert_gives!({ m @ v } => f32[3], [2.5, 5.5, 8.5]);
    assert_gives!({ matmul(m[:, 0], m) } => i32[2], [35, 44]);
    assert_shape!({ stack @ m } => i32[_, _, 2], [4, 1, 2]);
    let (wide, tall) = (grid(2, 0), grid(0, 3));
    assert_eq!(tensor_expr!(wide @ tall), Tensor::<i32, _>::zeros([2, 3]));
    assert_fails!({ tall @ wide } => Shape, "[0, 3]", "[2, 0]");
}

#[test]
fn a_small_static_total_broadcasts_its_inputs_and_checks_them() {
    let (m, row, mut short) = ([[1_u8, 2, 3], [4, 5, 6]], [1.0_f32, 0.0, 2.0], vec![1.0_f32]);
    assert_gives!({ sum(m * row) } => f32[], 23.0);
    assert_gives!({ mean(m, axis = [0, 1]) } => f32[], 3.5);
    assert_gives!({ sum(m * short) } => f32[], 21.0);
    short.push(2.0);
    assert_fails!({ sum(m * short) } => Shape, "[2, 3]", "[2]");
    assert_fails!({ sum(idiv(m, m - 1)) } => DivideByZero);
    assert_fails!({ sum(row, axis = "W") } => Layout);
}

#[test]
fn a_small_static_total_is_added_in_pairs() {
    // One after another, each 1 would be lost.
    let mut x = [1.0_f32; 20];
    x[0] = 16_777_216.0;
    assert_eq!(tensor_expr!(sum(x)).item(), 16_777_234.0);
}

#[test]
fn a_nan_of_either_sign_wins_an_extreme_wherever_it_stands() {
    macro_rules! check {
        ($($t:ident)*) => {$(
            for (len, at) in [(1, 0), (7, 6), (100, 0), (100, 63), (100, 99)] {
                let mut x = vec![$t::INFINITY; len];
                x[len / 2] = $t::NEG_INFINITY;
                assert_eq!(tensor_expr!(min(x)).item(), $t::NEG_INFINITY);
                assert_eq!(tensor_expr!(max(-x)).item(), $t::INFINITY);
                // The NaNs nearest to infinity, and furthest from it.
                for nan in [$t::from_bits($t::INFINITY.to_bits() + 1), $t::from_bits(!0)] {
                    for nan in [nan, -nan] {
                        x[at] = nan;
                        assert!(tensor_expr!(min(x)).item().is_nan() && tensor_expr!(max(x)).item().is_nan());
                    }
                }
            }
        )*};
    }
    check!(f32 f64);
}

#[test]
fn a_tensor_without_axes_is_its_own_total() {
    let x = Tensor::scalar(-3_i32);
    assert_eq!(tensor_expr!(max(abs(x)) + sum(x * x)).item(), 12);
}
