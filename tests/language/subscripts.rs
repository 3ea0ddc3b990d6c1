//! Reading through indices, slices, ranges, lists, tensors and masks.

use tensor_expr::{Tensor, tensor};

use crate::support::grid;

const X: [[i32; 4]; 3] = [[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]];

#[test]
fn an_integer_drops_its_axis() {
    let (i, j) = (-1_i8, Tensor::scalar(2_usize));
    assert_gives!({ X[1,] } => i32[4], [10, 11, 12, 13]);
    assert_gives!({ X[i, j] } => i32[], 22);
    assert_gives!({ X[..., i - 1] } => i32[3], [2, 12, 22]);
    assert_gives!({ X[argmax(X[:, 0]), 0] } => i32[], 20);
}

#[test]
fn a_literal_slice_of_a_static_axis_is_static() {
    let (n, step) = (1, -2);
    assert_gives!({ X[1:, -1:0:-2] } => i32[2, 2], [[13, 11], [23, 21]]);
    assert_gives!({ X[-99:99:2, 0] } => i32[2], [0, 20]);
    assert_gives!({ X[n:, 0] } => i32[_], [10, 20]);
    assert_gives!({ X[0, n: :step] } => i32[_], [1]);
    assert_shape!({ X[2:1, ::-1] } => i32[0, 4], [0, 4]);
    let long = Tensor::<u8, _>::zeros((tensor_expr::Fixed::<4096>, tensor_expr::Fixed::<4097>));
    assert_shape!({ long[4000::7, 4090:] } => u8[14, _], [14, 7]);
}

#[test]
fn a_rust_range_is_strict_and_static_when_literal() {
    let (x, n, negative) = (grid(3, 4), 5, -1);
    assert_gives!({ x[1..3, ..=0] } => i32[2, 1], [[10], [20]]);
    assert_gives!({ x[2.., ..] } => i32[_, _], [[20, 21, 22, 23]]);
    assert_fails!({ x[:, ..n] } => Index, "..5", "axis 1", "size 4");
    assert_fails!({ x[negative..] } => Index, "-1..");
    assert_fails!({ x[2..n - 4] } => Index, "2..1");
    assert_fails!({ x[..=3] } => Index, "..=3");
}

#[test]
fn lists_and_tensors_select_their_outer_product_in_place() {
    let (ids, k) = (tensor![[0_u8], [3]], 1);
    assert_gives!({ X[[2, k], [0, -1, 0]] } => i32[2, 3], [[20, 23, 20], [10, 13, 10]]);
    assert_gives!({ X[[1], ids] } => i32[1, 2, 1], [[[10], [13]]]);
    assert_gives!({ at(X, [0, 2], ids) } => i32[2, 2], [[0, 20], [3, 23]]);
}

#[test]
fn a_mask_replaces_its_axes_with_one() {
    let (rows, short) = ([true, false, true], vec![true]);
    assert_gives!({ X[X % 11 == 0] } => i32[_], [0, 11, 22]);
    assert_gives!({ X[rows, 1:3] } => i32[_, 2], [[1, 2], [21, 22]]);
    assert_shape!({ X[X[:, 0] < 0] } => i32[_, 4], [0, 4]);
    assert_fails!({ X[short] } => Shape, "[1]", "[3]");
}

#[test]
fn new_axes_have_a_static_extent_of_one() {
    assert_shape!({ X[None, :, newaxis] } => i32[1, 3, 1, 4], [1, 3, 1, 4]);
    assert_shape!({ X[..., None] + X[0] } => i32[3, 4, 4], [3, 4, 4]);
}

#[test]
fn wrappers_choose_what_a_bad_index_means() {
    let (far, huge) = ([-1, 9], [u64::MAX]);
    assert_gives!({ X[clamped(far), wrapped(far)] } => i32[2, 2], [[3, 1], [23, 21]]);
    assert_gives!({ at(X, wrapped(-4), clamped([7, -7])) } => i32[2], [23, 20]);
    assert_gives!({ X[wrapped(huge), clamped(huge)] } => i32[1, 1], [[3]]);
    let empty = grid(0, 2);
    assert_fails!({ empty[clamped(far)] } => Index, "size 0");
    assert_fails!({ empty[wrapped(0)] } => Index, "size 0");
}

#[test]
fn a_bad_index_is_an_error_even_if_nothing_is_selected() {
    let (x, bad, zero) = (grid(0, 2), [2], 0);
    assert_fails!({ x[:, bad] } => Index, "index 2", "axis 1", "size 2");
    assert_fails!({ x[:, 2] } => Index, "index 2");
    assert_fails!({ x[: :zero] } => Index, "step");
}

#[test]
fn a_range_takes_paths_as_bounds() {
    struct Part;
    impl Part {
        const START: usize = 1;
        const END: usize = 3;
    }
    let x = [[0_i32, 1, 2, 3], [4, 5, 6, 7]];
    assert_gives!({ x[::-1, Part::START..Part::END] } => i32[2, _], [[5, 6], [1, 2]]);
    assert_fails!({ x[0, ..=usize::MAX] } => Index, "size 4");
}

#[test]
fn a_mask_keeps_the_right_elements_for_every_pattern_of_eight() {
    let mask: Vec<_> = (0..256 * 8 + 5).map(|at| (at / 8) >> (at % 8) & 1 == 1).collect();
    let (narrow, wide): (Vec<_>, Vec<_>) =
        (0..mask.len()).map(|at| (at as u32, (at as u64) << 33 | 1)).unzip();
    let kept = || (0..mask.len()).filter(|&at| mask[at]);
    assert_eq!(
        tensor_expr::tensor_expr!(narrow[mask]).to_vec(),
        kept().map(|at| narrow[at]).collect::<Vec<_>>()
    );
    assert_eq!(tensor_expr::tensor_expr!(wide[mask]).to_vec(), kept().map(|at| wide[at]).collect::<Vec<_>>());
}
