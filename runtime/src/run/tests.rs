//! Each faster way of running a statement gives the right values, and is taken where it should be.

use std::cell::RefCell;

use crate::simd::Tier;
use crate::{Fixed, Tensor, shape, tensor_expr, try_tensor_expr};

type Matrix = Tensor<i32, shape![_, _]>;

thread_local! {
    static WAYS: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn note(way: &'static str) {
    WAYS.with_borrow_mut(|ways| ways.push(way));
}

/// The ways that this thread has taken since the last call, each once.
fn ways() -> Vec<&'static str> {
    let mut ways = WAYS.take();
    ways.sort_unstable();
    ways.dedup();
    ways
}

fn matrix(rows: usize, cols: usize) -> Matrix {
    Tensor::from_fn([rows, cols], |[i, j]| (i * 1000 + j) as i32)
}

#[track_caller]
fn assert_elements(found: &Matrix, shape: [usize; 2], element: impl Fn(usize, usize) -> i32) {
    assert_eq!(*found, Tensor::from_fn(shape, |[i, j]| element(i, j)));
}

#[test]
fn small_statements_never_reach_the_adapter() {
    let (a, mut y, i) = (matrix(6, 8), vec![3, 0, 0], 2);
    tensor_expr!(y[i] = 2 * y[i - 2] + sum(a[i, :i]) as i32);
    tensor_expr!(y[1] -= a[1, :1] @ y[:1]);
    assert_eq!(y, [3, -3000, 4007]);
    assert_elements(&tensor_expr!(a[1:, ::-1] - max(a, axis = 0)), [5, 8], |i, j| {
        (i * 1000 + 7) as i32 - 4000 - 2 * j as i32
    });
    assert_elements(&tensor_expr!(roll(a, 1, axis = 1)), [6, 8], |i, j| a[[i, (j + 7) % 8]]);
    assert_elements(&tensor_expr!(a[:2, :2] @ a[:2, :5]), [2, 5], |i, j| {
        a[[i, 0]] * a[[0, j]] + a[[i, 1]] * a[[1, j]]
    });
    assert_eq!(tensor_expr!(argmax(a)).item(), 47);
    assert_eq!(ways(), ["rejoined"]);
}

#[test]
fn small_gathers_and_scatters_never_reach_the_adapter() {
    let (a, ids, mut sums) = (matrix(4, 3), vec![3, -4, 3], Matrix::zeros([4, 3]));
    assert_elements(&tensor_expr!(a[ids]), [3, 3], |i, j| a[[[3, 0, 3][i], j]]);
    tensor_expr!(sums[ids] += a[:3]);
    assert_eq!(sums.to_vec(), [1000, 1001, 1002, 0, 0, 0, 0, 0, 0, 2000, 2002, 2004]);
    assert_eq!(ways(), ["taken"]);
}

#[test]
fn rows_of_any_length_are_taken_by_any_index() {
    for cols in (1..70).chain([255, 256, 257, 300]) {
        let table = Tensor::from_fn([256, cols], |[i, j]| (i * 7 + j) as u8);
        let wanted = Tensor::from_fn([2, 3, cols], |[i, j, k]| table[[255 - 40 * i - j, k]]);
        let bytes = Tensor::from_fn([2, 3], |[i, j]| (255 - 40 * i - j) as u8);
        let (words, from_the_end) = tensor_expr!((bytes as u32, bytes as i64 - 256));
        ways();
        assert_eq!(tensor_expr!(table[bytes]), wanted);
        assert_eq!(tensor_expr!(table[words]), wanted);
        assert_eq!(tensor_expr!(table[from_the_end]), wanted);
        assert_eq!(ways(), ["taken"]);
        assert_eq!(tensor_expr!(table[::-1][255 - words[1]]), tensor_expr!(wanted[1]));
    }
}

#[test]
fn an_index_that_is_taken_is_still_checked() {
    let table = [1.0_f32, 2.0, 3.0];
    let (high, huge, low) = (vec![0_u32, u32::MAX], vec![0_usize, usize::MAX], vec![0_i32, -4]);
    let errors = [try_tensor_expr!(table[high]), try_tensor_expr!(table[huge]), try_tensor_expr!(table[low])];
    for (error, index) in errors.into_iter().zip([u32::MAX.into(), usize::MAX as i128, -4]) {
        let message = error.unwrap_err().to_string();
        assert!(
            message.contains(&format!("index {index} is out of bounds for axis 0 with size 3")),
            "{message}"
        );
    }
}

#[test]
fn each_axis_of_a_dense_value_is_rolled() {
    let x = Tensor::from_fn([3, 4, 5], |[i, j, k]| (100 * i + 10 * j + k) as i16);
    for shift in -6_i64..7 {
        let back = |at: usize, size: i64| (at as i64 - shift).rem_euclid(size) as usize;
        let rolled = tensor_expr!(roll(roll(roll(x, shift, axis = 0), shift, axis = 1), shift, axis = -1));
        assert_eq!(rolled, Tensor::from_fn([3, 4, 5], |[i, j, k]| x[[back(i, 3), back(j, 4), back(k, 5)]]));
    }
    assert_eq!(ways(), ["rejoined"]);
}

#[test]
fn each_axis_of_a_dense_value_is_padded() {
    let x = Tensor::from_fn([3, 4, 5], |[i, j, k]| (100 * i + 10 * j + k) as i16);
    let padded = tensor_expr! {
        let wrapped = pad(x, [2, 1], axis = 0, mode = "wrap");
        pad(pad(wrapped, [1, 0], axis = 1, mode = "edge"), [1, 1], axis = 2, mode = "reflect")
    };
    let element = |[i, j, k]: [usize; 3]| x[[(i + 1) % 3, j.max(1) - 1, [1, 0, 1, 2, 3, 4, 3][k]]];
    assert_eq!((padded, ways()), (Tensor::from_fn([6, 5, 7], element), vec!["rejoined"]));
}

#[test]
fn a_mask_over_rows_is_entered_directly() {
    let (mut a, flags, row) = (matrix(3, 300), [true, false, true], matrix(1, 300));
    tensor_expr!(a[flags] -= row[0]);
    assert_elements(&a, [3, 300], |i, j| (i * 1000 + j * (i % 2)) as i32);
    assert_eq!(ways(), [""; 0]);
}

#[test]
fn shifted_views_of_a_value_are_computed_together() {
    let a = matrix(300, 260);
    let found =
        tensor_expr! { let square = a % 97 * (a % 89); square[:, 2:] - square[:, :-2] + square[:, 1:-1] };
    let square = |i: usize, j: usize| a[[i, j]] % 97 * (a[[i, j]] % 89);
    assert_elements(&found, [300, 258], |i, j| square(i, j + 2) - square(i, j) + square(i, j + 1));
    assert!(ways().contains(&"spanned"));
    let found = tensor_expr! { let square = a % 97 * (a % 89); square[:, 200:] - square[:, :60] };
    assert_elements(&found, [300, 60], |i, j| square(i, j + 200) - square(i, j));
    assert!(!ways().contains(&"spanned"));
}

#[test]
fn a_sum_of_grouped_rows_is_entered_directly() {
    let (a, weights) = (Tensor::from_fn([190, 9], |[i, j]| (i + j) as f32), Tensor::full([190], 2.0_f32));
    let wanted: Vec<_> = (0..9).map(|j| (190 * 189 + 380 * j) as f32).collect();
    assert_eq!(tensor_expr!(weights @ a).to_vec(), wanted);
    assert_eq!(ways(), [""; 0]);
}

#[test]
fn sums_of_many_rows_are_entered_directly() {
    let x = Tensor::from_fn([9, 11, 7, 3], |[i, j, k, l]| ((i + j + k + l) % 5) as f32);
    assert_eq!(tensor_expr!(sum(x)).item(), x.iter().sum::<f32>());
    // In one chain, each of these ones would be lost beside the first row.
    let y = Tensor::from_fn([3000, 20], |[i, j]| if i == 0 { (1 << 28) as f32 } else { (j % 2) as f32 });
    let sums = tensor_expr!(sum(y, axis = 0) - y[0]);
    assert!(sums.iter().enumerate().all(|(j, &sum)| (sum - (j % 2 * 2999) as f32).abs() < 250.0), "{sums}");
    assert_eq!(ways(), [""; 0]);
}

#[test]
fn a_power_takes_its_one_exponent_as_it_is() {
    for rows in [1, 5, 400] {
        let x = Tensor::from_fn((rows, Fixed::<3>), |[i, j]| (1 + 3 * i + j) as f64);
        let (exponent, exponents) = (0.37, Tensor::full((rows, Fixed::<3>), 0.37));
        assert_eq!(tensor_expr!(pow(x, exponent)), tensor_expr!(pow(x, exponents)));
    }
    assert_eq!(ways(), [""; 0]);
}

#[test]
fn a_mask_keeps_narrow_elements_in_order() {
    for len in [31, 32, 39, 1000, 9001] {
        let shorts = Tensor::from_fn([len], |[at]| (at * at * 31) as u16);
        let bytes = tensor_expr!(shorts as u8);
        let wanted: Vec<_> = shorts.iter().copied().filter(|short| short % 7 < 3).collect();
        assert_eq!(tensor_expr!(shorts[shorts % 7 < 3]).to_vec(), wanted);
        assert!(
            tensor_expr!(bytes[shorts % 7 < 3]).iter().copied().eq(wanted.iter().map(|&short| short as u8))
        );
    }
}

#[test]
fn a_mask_alone_makes_no_list_of_positions() {
    let (a, mut b) = (matrix(2, 3), matrix(2, 3));
    assert_eq!(tensor_expr!(a[a % 2 == 1]).to_vec(), [1, 1001]);
    tensor_expr!(b[a > 1] = 7);
    assert_eq!((b.to_vec(), ways()), (vec![0, 1, 7, 7, 7, 7], vec![]));
    tensor_expr!(b[a > 1] += a[a > 1]);
    assert_eq!((b.to_vec(), ways()), (vec![0, 1, 9, 1007, 1008, 1009], vec![]));
}

#[test]
fn a_write_of_what_the_same_mask_keeps_is_one_blend() {
    for (rows, cols) in [(7, 9), (400, 201)] {
        let (a, mut b) = (matrix(rows, cols), Matrix::full([rows, cols], 5));
        tensor_expr!(b[a % 3 == 0] += a[a % 3 == 0]);
        assert_elements(&b, [rows, cols], |i, j| if a[[i, j]] % 3 == 0 { 5 + a[[i, j]] } else { 5 });
        assert!(!ways().contains(&"expanded mask"));
        tensor_expr!(b[a == 3 || a == 4] = a[a == 1 || a == 2]);
        assert_eq!(b.as_slice()[2..5], [5, 1, 2]);
        assert!(ways().contains(&"expanded mask"));
    }
}

#[test]
fn contiguous_rows_are_entered_directly_at_a_larger_size() {
    let a = matrix(100, 300);
    assert_elements(&tensor_expr!(a + a[0]), [100, 300], |i, j| (i * 1000 + 2 * j) as i32);
    assert_eq!(ways(), [""; 0]);
    assert_elements(&tensor_expr!(a.T + 1), [300, 100], |i, j| a[[j, i]] + 1);
    assert_eq!(ways(), ["adapter", "pack"]);
}

#[test]
fn a_small_write_copies_the_inputs_that_it_overlaps() {
    let (before, mut a) = (matrix(5, 9), matrix(5, 9));
    tensor_expr!(a = a[:, 2, None] + a[3]);
    assert_elements(&a, [5, 9], |i, j| before[[i, 2]] + before[[3, j]]);
    tensor_expr!(a[0, 1:-1] = a[0, :-2] - a[0, 2:]);
    assert_eq!(a.as_slice()[..9], [3002, -2, -2, -2, -2, -2, -2, -2, 3010]);
    assert_eq!(ways(), ["apart"]);
    let mut cube = Tensor::from_fn([3, 2, 4], |[i, j, k]| (100 * i + 10 * j + k) as i32);
    tensor_expr!(cube[1:, :, 1:] += cube[:-1, ::-1, :-1]);
    assert_eq!(cube.as_slice()[16..], [200, 311, 313, 315, 210, 311, 313, 315]);
    assert_eq!(ways(), ["apart"]);
}

#[test]
fn a_small_stencil_in_place_reads_only_old_planes() {
    for extents in [[3, 3, 3], [5, 3, 3], [3, 6, 3], [4, 3, 7], [4, 5, 3], [5, 4, 6]] {
        let old = Tensor::from_fn(extents, |[i, j, k]| (100 * i * i + 10 * j * j + k * k) as i32);
        let (mut wanted, mut cube) = (old.clone(), old.clone());
        tensor_expr!(wanted[1:-1, 1:-1, 1:-1] += old[:-2, 1:-1, 1:-1] - old[1:-1, 2:, :-2]);
        tensor_expr!(cube[1:-1, 1:-1, 1:-1] += cube[:-2, 1:-1, 1:-1] - cube[1:-1, 2:, :-2]);
        assert_eq!(cube, wanted);
        let before = cube.clone();
        tensor_expr!(wanted[1:] = before[:-1] + before[0, :, 1, None]; cube[1:] = cube[:-1] + cube[0, :, 1, None]);
        assert_eq!((cube, ways()), (wanted, vec!["apart"]));
    }
}

#[test]
fn operands_that_turn_out_to_be_columns_are_not_packed() {
    let (a, column) = (matrix(70, 50), matrix(70, 1));
    assert_elements(&tensor_expr!(a - column), [70, 50], |_, j| j as i32);
    assert_eq!(ways(), ["adapter", if Tier::current().has_common() { "as it lies" } else { "pack" }]);
    let mut out = matrix(70, 50);
    tensor_expr!(out = a - column);
    assert_elements(&out, [70, 50], |_, j| j as i32);
    assert_eq!(ways().is_empty(), Tier::current().has_common());
    // A column of a matrix has the stride that rows would go on with, and one of the target is read before it is written.
    tensor_expr!(out = a - a[:, :1]);
    tensor_expr!(out = a - out[:, 9:10]);
    assert_elements(&out, [70, 50], |i, j| a[[i, j]] - 9);
    ways();
    assert_elements(&tensor_expr!(column - a), [70, 50], |_, j| -(j as i32));
    assert_eq!(ways(), ["adapter", "pack"]);
}

#[test]
fn a_region_that_is_permuted_writes_its_planes_itself() {
    for (height, width) in [(1, 1), (3, 7), (250, 170)] {
        let image = Tensor::from_fn((height, width, Fixed::<3>), |[y, x, c]| (y * 1000 + x * 3 + c) as i32);
        let wanted = Tensor::from_fn((Fixed::<3>, height, width), |[c, y, x]| {
            image[[y, width - 1 - x, c]] * (c as i32 + 1)
        });
        let mut written = Tensor::<i32, _>::zeros((Fixed::<3>, height, width));
        tensor_expr!(#![serial] written = permute(image[:, ::-1] * [1, 2, 3], [2, 0, 1]));
        assert_eq!(written, wanted);
        assert_eq!(tensor_expr!(#![serial] permute(image[:, ::-1] * [1, 2, 3], [2, 0, 1])), wanted);
        assert!(!ways().contains(&"buffer"), "{height} by {width}");
    }
}

#[test]
fn the_calls_of_one_tile_serve_the_others() {
    let a = matrix(401, 333);
    let centred = tensor_expr!(#![serial] a - max(a + 1, axis = 1, keepdims = true));
    assert_elements(&centred, [401, 333], |_, j| j as i32 - 333);
    assert!(ways().contains(&"tape"));
}

#[test]
fn a_tape_serves_large_tiles_that_go_backwards() {
    let a = matrix(60, 9001);
    let turned = tensor_expr!(#![serial] (a * 2)[::-1, ::-1] + 1);
    assert_elements(&turned, [60, 9001], |i, j| 2 * a[[59 - i, 9000 - j]] + 1);
    assert!(ways().contains(&"tape"));
}

#[test]
fn the_tiles_at_the_ends_of_rows_have_a_tape_of_their_own() {
    let a = matrix(60, 5003);
    let sums = tensor_expr!(#![serial] let b = a * 2; b[1:] + b[:-1]);
    assert_elements(&sums, [59, 5003], |i, j| 2 * (a[[i, j]] + a[[i + 1, j]]));
    // Each row has three whole tiles and a shorter one.
    assert_eq!(WAYS.take().iter().filter(|&&way| way == "tape").count(), 4 * 59);
}

#[test]
fn a_tile_within_one_piece_of_a_join_reads_it_in_place() {
    let b = matrix(9000, 30);
    let found = tensor_expr!(#![serial] roll(b, 1, axis = 0) + max(b, axis = 1)[:, None]);
    assert_elements(&found, [9000, 30], |i, j| b[[(i + 8999) % 9000, j]] + b[[i, 29]]);
    let ways = ways();
    assert!(ways.contains(&"piece") && !ways.contains(&"tape"), "{ways:?}");
}

#[test]
fn a_map_of_joins_is_cut_at_their_seams() {
    for (rows, cols) in [(130, 97), (900, 701)] {
        let a = matrix(rows, cols);
        let at = |i: usize, j: usize| a[[i % rows, j % cols]];
        macro_rules! check {
            ($shape:expr, $element:expr; $($statement:tt)*) => {
                assert_elements(&tensor_expr!(#![serial] $($statement)*), $shape, $element);
                assert!(ways().contains(&"seams"), "{}", stringify!($($statement)*));
                assert_elements(&tensor_expr!($($statement)*), $shape, $element);
                ways();
            };
        }
        check!([rows, cols], |i, j| at(i, j + cols - 1) * 2 + at(i, j + 1) - at(i + 5, j);
            roll(a, 1, axis = 1) * 2 + roll(a, -1, axis = 1) - roll(a, -5, axis = 0));
        check!([rows, cols], |i, j| at(i + 2, 2 * cols + 2 - j) + 1;
            roll(roll(a, -2, axis = 0), -3, axis = 1)[:, ::-1] + 1);
        check!([rows, cols], |i, j| at(2 * rows - 1 - 2 * i, j) + at(i, j);
            concat([a, a], axis = 0)[::-2] + a);
        // A margin of constants, or one that runs backwards, is packed.
        check!([rows + 3, cols], |i, j| if (2..rows + 2).contains(&i) { at(i - 2, j) + 1 } else { 8 };
            pad(a, [2, 1], axis = 0, value = 7) + 1);
        check!([rows, cols + 3], |i, j| at(i, j.abs_diff(3)) + 1;
            pad(a, [3, 0], axis = 1, mode = "reflect") + 1);
    }
}

#[test]
fn short_rows_and_a_target_that_is_read_are_not_cut_at_seams() {
    let a = matrix(9000, 5);
    assert_elements(&tensor_expr!(#![serial] roll(a, -1, axis = 1) + 1), [9000, 5], |i, j| {
        a[[i, (j + 1) % 5]] + 1
    });
    assert!(!ways().contains(&"seams"));
    let (old, mut b) = (matrix(300, 200), matrix(300, 200));
    tensor_expr!(#![serial] b += roll(b, -1, axis = 0) + roll(old, -1, axis = 1));
    assert_elements(&b, [300, 200], |i, j| old[[i, j]] + old[[(i + 1) % 300, j]] + old[[i, (j + 1) % 200]]);
}

#[test]
fn a_long_row_stays_whole_beside_its_totals() {
    let a = matrix(70, 9001);
    let centred =
        tensor_expr!(#![serial] a - max(a, axis = 1, keepdims = true) + min(a, axis = 1, keepdims = true));
    assert_elements(&centred, [70, 9001], |i, j| a[[i, j]] - 9000);
    assert_eq!(WAYS.take().iter().filter(|&&way| way == "adapter").count(), 1);
}

#[test]
fn totals_are_stored_where_tiles_cut_their_rows() {
    let (a, mut turned) = (matrix(100, 3000), Matrix::zeros([3000, 100]));
    tensor_expr!(#![serial] turned.T = a - max(a, axis = 1, keepdims = true));
    assert_elements(&turned, [3000, 100], |j, _| j as i32 - 2999);
    assert_eq!(WAYS.take().iter().filter(|&&way| way == "adapter").count(), 2);
}

#[test]
fn stages_that_stream_from_memory_take_short_tiles() {
    for (rows, is_long) in [(9001, false), (300_001, true)] {
        let a = matrix(rows, 7);
        let centred = tensor_expr!(#![serial] a - max(a + 1, axis = 1, keepdims = true));
        assert_elements(&centred, [rows, 7], |_, j| j as i32 - 7);
        assert_eq!(ways().contains(&"shortened"), is_long);
    }
    let (a, mut totals) = (matrix(50, 90_001), vec![1; 90_001]);
    tensor_expr!(#![serial] totals += max(a, axis = 0));
    assert!(totals.iter().copied().eq(49_001..139_002) && !ways().contains(&"shortened"));
}

#[test]
fn channels_are_joined_as_planes() {
    let a = matrix(9000, 2);
    let swapped = tensor_expr!(#![serial] concat([a[:, 1:] + 1, a[:, :1] + 2], axis = -1));
    assert_elements(&swapped, [9000, 2], |i, j| a[[i, 1 - j]] + 1 + j as i32);
    assert!(ways().contains(&"planes"));
}

#[test]
fn a_stack_of_formulas_is_one_nest() {
    let a = matrix(9000, 2);
    let swapped = tensor_expr!(#![serial] stack([a[:, 1] + 1, a[:, 0] + 2], axis = 1));
    assert_elements(&swapped.into_dyn(), [9000, 2], |i, j| a[[i, 1 - j]] + 1 + j as i32);
    let ways = ways();
    assert!(ways.contains(&"lanes") && !ways.contains(&"planes"), "{ways:?}");
    let error = crate::try_tensor_expr!(stack([a[:, 1] + 1, a[:1, 0]], axis = 1)).unwrap_err();
    assert!(error.to_string().contains("cannot stack shapes [9000] and [1]"), "{error}");
}

#[test]
fn a_stored_value_takes_the_memory_of_one_that_is_freed() {
    let ones = Tensor::full([40_000], 1_i64);
    let sums = tensor_expr!(#![serial] cumsum(cumsum(cumsum(cumsum(ones) - 1) * 0 + 1)) + 1);
    assert_eq!(sums[[39_999]], 40_000 * 40_001 / 2 + 1);
    assert!(ways().contains(&"reuse"));
}

#[test]
fn rows_are_added_in_groups_of_four() {
    // One after another, each 1 would be lost beside 2^24.
    let terms = Tensor::from_fn([5, 20], |[i, _]| [16_777_216.0_f32, 0.0, 1.0, 1.0, 4.0][i]);
    assert_eq!(tensor_expr!(sum(terms, axis = 0)).to_vec(), [16_777_222.0; 20]);
    let (weights, scale) = (vec![0.5_f32; 5], 2.0_f32);
    assert_eq!(tensor_expr!(scale * weights @ terms).to_vec(), [16_777_222.0; 20]);
    let stack = Tensor::from_fn((3, 5, Fixed::<8>), |[_, i, _]| terms[[i, 0]]);
    assert_eq!(tensor_expr!(sum(stack[:1], axis = 1)).to_vec(), [16_777_222.0; 8]);
    assert!(tensor_expr!(all(sum(stack[:, 1:], axis = 1) == 6)).item());
}

#[test]
fn a_sum_of_many_short_rows_counts_each_once_and_keeps_its_chains_short() {
    for shape @ [planes, rows, cols] in [[20, 5, 3], [3, 64, 2], [5, 65, 9], [40_000, 3, 2], [7, 30_001, 3]] {
        let a = Tensor::from_fn(shape, |[i, j, k]| (i + 2 * j + 3 * k) as i64);
        let weights = Tensor::from_fn((rows, Fixed::<1>), |[j, _]| j as i64 % 5);
        let wanted: i64 = a.iter().enumerate().map(|(at, &x)| x * (at / cols % rows % 5) as i64).sum();
        assert_eq!(tensor_expr!(#![serial] sum(a * weights)).item(), wanted);
        assert_eq!(ways().contains(&"adapter"), planes * rows > 1000);
        assert_eq!(tensor_expr!(sum(a as f64 * weights)).item(), wanted as f64);
        let (tenths, ones) = (Tensor::full(shape, 0.1_f32), Tensor::full((rows, Fixed::<1>), 1.0_f32));
        let mean = tensor_expr!(mean(tenths * ones)).item();
        assert!((mean - 0.1).abs() < 2e-7, "{mean} for {shape:?}");
        ways();
    }
}

#[test]
fn picked_rows_are_summed_where_they_lie() {
    for (words, cols) in [(50, 116), (3000, 33)] {
        let table = Tensor::from_fn([words, cols], |[i, j]| (i % 100 * 4 + j) as f32);
        let ids = Tensor::from_fn((300, Fixed::<4>), |[i, j]| ((i * 7 + j * 13) % words) as i32 - 9);
        let picked = tensor_expr!(table[ids]);
        macro_rules! check {
            ($($function:ident $axis:tt)*) => {$(
                assert_eq!(tensor_expr!(#![serial] $function(table[ids], axis = $axis)), tensor_expr!($function(picked, axis = $axis)));
                assert!(ways().contains(&"bag"));
            )*};
        }
        check!(sum 1 mean 1 sum 0 sum [0, 1]);
        assert_eq!(tensor_expr!(max(table[ids], axis = 1)), tensor_expr!(max(picked, axis = 1)));
        assert_eq!(tensor_expr!(sum(table[ids], axis = 2)), tensor_expr!(sum(picked, axis = 2)));
        assert!(!ways().contains(&"bag"));
        let part = tensor_expr!(let totals = sum(table[ids], axis = 1); totals[::-7, 5]);
        assert_eq!(part, tensor_expr!(sum(picked, axis = 1)[::-7, 5]));
    }
    let (table, ids) = (Tensor::full([2, 100], f64::MAX), Tensor::full([200, 4], 1_u8));
    assert_eq!(tensor_expr!(#![serial] mean(table[ids], axis = 1)), Tensor::full([200, 100], f64::MAX));
    assert!(ways().contains(&"rescue"));
}

#[test]
fn operands_that_each_lack_an_axis_are_contracted() {
    let (a, b) = (matrix(90, 70), matrix(50, 70));
    let nearest = tensor_expr!(#![serial] min(a[:, None] - 2 * b, axis = -1));
    assert_elements(&nearest, [90, 50], |i, j| a[[i, 69]] - 2 * b[[j, 69]]);
    assert_eq!(ways(), ["adapter", "contraction"]);
}

#[test]
fn the_width_of_a_contraction_leaves_its_bits() {
    let a = Tensor::from_fn([70, 150], |[i, k]| ((i * 31 + k * 17) as f32).sin());
    let b = Tensor::from_fn([45, 150], |[j, k]| ((j * 13 + k * 7) as f32).cos());
    let all = tensor_expr!(#![serial] sum((a[:, None] - b) ** 2, axis = -1));
    for cols in [7, 15, 16, 17, 33] {
        let some = tensor_expr!(#![serial] sum((a[:, None] - b[:cols]) ** 2, axis = -1));
        assert_eq!(some, tensor_expr!(all[:, :cols]));
    }
    assert!(ways().contains(&"contraction"));
}

#[test]
fn few_columns_of_a_tall_table_are_picked_in_turn() {
    for (rows, ids) in [(17, vec![2]), (600, vec![4, 0, 4]), (30_001, vec![1, 3, 2, 0, 4, 4, 1, 0])] {
        let a = matrix(rows, 5);
        assert_elements(&tensor_expr!(a[::-1, ids]), [rows, ids.len()], |i, j| a[[rows - 1 - i, ids[j]]]);
    }
}

#[test]
fn costly_work_on_bytes_is_a_table() {
    let image = Tensor::from_fn((260, 90, Fixed::<3>), |[y, x, c]| (y * 31 + x * 7 + c) as u8);
    let bytes = Tensor::from_fn([256], |[byte]| byte as u8);
    let mut out = image.clone();
    macro_rules! check {
        ($x:ident => $($formula:tt)*) => {
            let $x = &bytes;
            let entries = tensor_expr!($($formula)*);
            assert!(!ways().contains(&"table"));
            let $x = &image;
            let found = tensor_expr!(#![serial] $($formula)*).into_vec();
            assert!(ways().contains(&"table"));
            assert!(found.iter().zip(image.as_slice()).all(|(&found, &byte)| found == entries[[byte.into()]]));
        };
    }
    check!(x => saturate::<u8>((x - 128) * 1.3 + 140));
    check!(x => saturate::<u8>(255 * pow(x / max(x), 2.2)));
    check!(x => log(x + 1.0) * x);
    tensor_expr!(#![serial] out[1:] = (out[:-1] * 0.5) as u8);
    assert!(out.as_slice()[270..].iter().zip(image.as_slice()).all(|(&found, &byte)| found == byte / 2));
    assert!(ways().contains(&"table"));
    let (line, gain) = (image.to_vec(), vec![0.5_f32]);
    let halves = tensor_expr!((line[:, None] * gain) as u8).into_vec();
    assert!(halves.iter().zip(&line).all(|(&half, &byte)| half == byte / 2));
    let mixed = tensor_expr!(#![serial] (image[1:] * 0.5 + image[:-1] * 0.5) as u8);
    assert_eq!((mixed[[0, 0, 0]], ways().contains(&"table")), (15, false));
}

#[test]
fn the_ends_of_an_order_are_found_without_a_sort() {
    let a = Tensor::from_fn([3, 4001], |[i, j]| ((j * 7919 + i) % 4001 / 2) as i32);
    let (sorted, order) = tensor_expr!((sort(a), argsort(a)));
    assert!(!ways().contains(&"narrowed"));
    let same = tensor_expr!((
        all(sort(a)[:, :5] == sorted[:, :5]),
        all(argsort(a)[1:, ::-1][:, 2:9:3] == order[1:, ::-1][:, 2:9:3]),
        all(a[0][argsort(a[0])[-4:]] == sorted[0, -4:]),
    ));
    assert!(same.0.item() && same.1.item() && same.2.item() && ways().contains(&"narrowed"));
}

#[test]
fn any_and_all_stop_at_their_answer() {
    let mut a = matrix(3000, 1000);
    for (row, col) in [(0, 5), (1500, 999), (2999, 999)] {
        a[[row, col]] = -1;
        assert!(tensor_expr!(#![serial] any(a < 0)).item() && !tensor_expr!(all(a >= 0)).item());
        assert_eq!(tensor_expr!(nonzero(any(a < 0, axis = 1))).to_vec(), [row]);
        assert!(ways().contains(&"answered"));
        a[[row, col]] = 0;
    }
    assert!(!tensor_expr!(any(a < 0)).item() && !ways().contains(&"answered"));
    assert!(crate::try_tensor_expr!(any(7 % (a - 2_999_998) >= 0)).is_err());
}

#[test]
fn values_are_spread_through_a_mask_with_no_list() {
    let (a, mut b) = (matrix(70, 90), matrix(70, 90));
    let (mask, values) = tensor_expr!((a % 7 < 3 && a > 20_000, -a[a % 7 < 3 && a > 20_000]));
    tensor_expr!(b[mask] += 2 * values);
    assert_elements(&b, [70, 90], |i, j| if mask[[i, j]] { -a[[i, j]] } else { a[[i, j]] });
    let ways = ways();
    assert!(ways.contains(&"expanded mask") && !ways.contains(&"listed mask"), "{ways:?}");
}

#[test]
fn zeros_come_from_the_allocator() {
    let rows = 200;
    assert_elements(&tensor_expr!(zeros::<i32>([rows, 300])).into_dyn(), [200, 300], |_, _| 0);
    assert_eq!(ways(), ["zeroed"]);
    assert_eq!(tensor_expr!(zeros::<u8>([rows, 300, 3]))[[9, 9, 2]], 0);
    assert_eq!(ways(), ["zeroed"]);
    assert!(tensor_expr!(full([rows, 300], -0.0))[[9, 9]].is_sign_negative() && !ways().contains(&"zeroed"));
}

#[cfg(feature = "rayon")]
#[test]
fn threads_share_a_scatter_and_keep_its_order() {
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
        let ids = Tensor::from_fn([400_000], |[i]| (i * i % 50) as i32 - 25);
        let (mut counts, mut alone) = (Matrix::full([50, 2], 9), Matrix::full([50, 2], 9));
        tensor_expr!(counts[::-1][ids] -= [1, 2]);
        assert!(ways().contains(&"private tables"));
        tensor_expr!(#![serial] alone[::-1][ids] -= [1, 2]);
        assert_eq!(counts, alone);

        let rows = Tensor::from_fn([9000, 200], |[i, j]| 1.0 / (1 + i + j) as f32);
        let (mut sums, mut alone) = (Tensor::full([50, 200], 0.1_f32), Tensor::full([50, 200], 0.1_f32));
        tensor_expr!(sums[::-1][dropped(ids[:9000])] += rows);
        assert!(ways().contains(&"shares"));
        tensor_expr!(#![serial] alone[::-1][dropped(ids[:9000])] += rows);
        assert_eq!(sums, alone);
        tensor_expr!(sums[:, :40][ids[:9000]] += rows[:, :40]);
        assert!(!ways().contains(&"shares"));
    });
}

#[test]
fn only_a_mean_or_a_spread_that_leaves_its_range_is_rescued() {
    let mut x = Tensor::from_fn([4000, 32], |[i, j]| (i + j % 2) as f32);
    let spread = |x: &Tensor<f32, shape![_, _]>| tensor_expr!(#![serial] x / std(x, axis = 1)[:, None]);
    assert_eq!(spread(&x), tensor_expr!(x * 2));
    assert!(!ways().contains(&"rescue"));
    tensor_expr!(x[3000] = (arange(32) % 2) * f32::MAX);
    assert_eq!(spread(&x)[[3000, 1]], 2.0);
    let ways = ways();
    assert!(ways.contains(&"rescue") && ways.contains(&"tape"), "{ways:?}");
}

#[test]
fn the_calls_of_one_task_of_a_plain_map_serve_the_others() {
    for [rows, cols] in [[1, 900_001], [1201, 751], [3, 300_007]] {
        let (a, mut out) = (matrix(rows + 1, cols + 1), Matrix::zeros([rows, cols]));
        ways();
        tensor_expr!(#![serial] out = a[1:, 1:] + a[:-1, :-1]);
        assert_eq!(ways(), ["adapter", "tape"]);
        tensor_expr!(out += a[1:, :-1] - a[:-1, 1:]);
        assert_elements(&out, [rows, cols], |i, j| 2 * a[[i, j]] + 2000);
    }
}
