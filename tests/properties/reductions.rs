//! Reductions, scans and sorts along every choice of axes. Small whole numbers keep float sums exact.

use tensor_expr::tensor_expr;

use crate::support::{Array, Case, assert_close, assert_same, for_each_shape, for_each_shape_within};

/// Expands `$check!(axes)` for each set of three axes, and runs one at random, or all on a small shape.
macro_rules! on_axis_sets {
    ($case:ident, $shape:ident, $check:ident: $($axes:tt)*) => {{
        let sets = [$(&$axes[..]),*];
        let (chosen, is_small) = ($case.pick(&sets), $shape.iter().product::<usize>() < 20_000);
        $(if is_small || chosen == $axes {
            $case.note(format!("axes {:?}", $axes));
            $check!($axes);
        })*
    }};
    ($case:ident, $shape:ident, $check:ident) => {
        on_axis_sets!($case, $shape, $check: [0] [1] [2] [0, 1] [0, 2] [1, 2] [0, 1, 2])
    };
}

#[test]
fn float_sums_count_each_element_once() {
    for_each_shape::<3>(|case, shape| {
        let a = case.array::<f32>(&shape, -9..=9);
        let x = a.placed::<3>(case);
        macro_rules! check {
            ($axes:tt) => {
                assert_same(tensor_expr!(sum(x, axis = $axes)), &a.reduce(&$axes, |lane| lane.iter().sum()))
            };
        }
        on_axis_sets!(case, shape, check);
    });
}

#[test]
fn sums_of_a_broadcast_expression_widen_their_integers() {
    for_each_shape_within::<3>(250_000, |case, shape| {
        let shapes = [case.broadcastable(shape), case.broadcastable(shape)];
        let [a, b] = shapes.map(|shape| case.array::<u8>(&shape, 0..=255));
        let (x, y, terms) = (a.placed::<3>(case), b.placed::<3>(case), a.zip(&b, |a, b| (a ^ b) as u64));
        macro_rules! check {
            ($axes:tt) => {
                assert_same(
                    tensor_expr!(sum(x ^ y, axis = $axes)),
                    &terms.reduce(&$axes, |lane| lane.iter().sum()),
                )
            };
        }
        on_axis_sets!(case, shape, check);
    });
}

#[test]
fn alternate_axes_of_five_reduce_together() {
    for_each_shape_within::<5>(250_000, |case, shape| {
        let a = case.array::<i64>(&shape, -999..=999);
        let x = a.placed::<5>(case);
        macro_rules! check {
            ($axes:tt) => {
                assert_same(tensor_expr!(sum(x, axis = $axes)), &a.reduce(&$axes, |lane| lane.iter().sum()))
            };
        }
        on_axis_sets!(case, shape, check: [0, 2, 4] [1, 3] [0, 1, 4] [2]);
    });
}

#[test]
fn extremes_and_truth_tests_miss_no_element() {
    for_each_shape_within::<3>(300_000, |case, shape| {
        let shape = shape.map(|size| size.max(1));
        let a = case.array::<i32>(&shape, -(1 << 30)..=1 << 30);
        let (x, limit) = (a.placed::<3>(case), a.data[case.below(a.data.len())]);
        macro_rules! check {
            ($axes:tt) => {
                let most = a.reduce(&$axes, |lane| *lane.iter().max().unwrap());
                assert_same(tensor_expr!(max(x, axis = $axes)), &most);
                assert_same(tensor_expr!(all(x < limit, axis = $axes)), &most.map(|most| most < limit));
            };
        }
        on_axis_sets!(case, shape, check: [0] [2] [0, 2] [0, 1, 2]);
    });
}

/// Numbers with many ties, and sometimes a few NaNs.
fn with_ties(case: &mut Case, shape: &[usize]) -> Array<f32> {
    let (limit, has_nan) = (case.pick(&[2, 50, 100_000]), case.one_in(3));
    case.array::<f32>(shape, -limit..=limit).map(|x| if has_nan && x == 1.0 { f32::NAN } else { x })
}

#[test]
fn the_first_extreme_or_nan_gives_the_position() {
    let first_least = |lane: &[f32]| {
        let is_better =
            |at: usize, best: usize| !lane[best].is_nan() && (lane[at].is_nan() || lane[at] < lane[best]);
        (0..lane.len()).fold(0, |best, at| if is_better(at, best) { at } else { best })
    };
    for_each_shape_within::<3>(200_000, |case, shape| {
        let shape = shape.map(|size| size.max(1));
        let a = with_ties(case, &shape);
        let x = a.placed::<3>(case);
        macro_rules! check {
            ([$axis:tt]) => {
                assert_same(tensor_expr!(argmin(x, axis = $axis)), &a.reduce(&[$axis], first_least));
                assert_same(
                    tensor_expr!(min(x, axis = $axis)),
                    &a.reduce(&[$axis], |lane| lane[first_least(lane)]),
                );
            };
        }
        on_axis_sets!(case, shape, check: [0] [1] [2]);
        assert_eq!(tensor_expr!(argmax(-x)).item(), first_least(&a.data));
    });
}

#[test]
fn integer_products_wrap() {
    for_each_shape_within::<2>(100_000, |case, shape| {
        let a = case.array::<i16>(&shape, -99..=99).map(|x| x | 1);
        let x = a.placed::<2>(case);
        let product = |lane: &[i16]| lane.iter().fold(1_i64, |product, &x| product.wrapping_mul(x.into()));
        assert_same(tensor_expr!(prod(x, axis = 0)), &a.reduce(&[0], product));
        assert_same(tensor_expr!(prod(x, axis = 1)), &a.reduce(&[1], product));
    });
}

#[test]
fn variance_ignores_an_offset_on_any_axes() {
    let variance = |lane: &[f32]| {
        let mean = lane.iter().map(|&x| x as f64).sum::<f64>() / lane.len() as f64;
        lane.iter().map(|&x| (x as f64 - mean) * (x as f64 - mean)).sum::<f64>() / lane.len() as f64
    };
    for_each_shape_within::<3>(200_000, |case, shape| {
        let a = case.reals(&shape).map(|x| x + 1000.0);
        let x = a.placed::<3>(case);
        macro_rules! check {
            ($axes:tt) => {
                assert_close(tensor_expr!(var(x, axis = $axes)), &a.reduce(&$axes, variance), 1e-5)
            };
        }
        on_axis_sets!(case, shape, check: [0] [1] [2] [1, 2] [0, 1, 2]);
    });
}

#[test]
fn running_sums_follow_each_axis() {
    let running = |lane: &[i16]| {
        let mut totals: Vec<_> = lane.iter().map(|&x| x as i64).collect();
        (1..totals.len()).for_each(|at| totals[at] += totals[at - 1]);
        totals
    };
    for_each_shape_within::<3>(150_000, |case, shape| {
        let a = case.array::<i16>(&shape, -999..=999);
        let x = a.placed::<3>(case);
        macro_rules! check {
            ([$axis:tt]) => {
                assert_same(tensor_expr!(cumsum(x, axis = $axis)), &a.map_lanes($axis, running))
            };
        }
        on_axis_sets!(case, shape, check: [0] [1] [2]);
    });
}

#[test]
fn sorts_are_stable_in_both_directions_with_nan_largest() {
    let order = |lane: &[f32], sign: i64| {
        let mut order: Vec<_> = (0..lane.len()).collect();
        order.sort_by_key(|&at| sign * if lane[at].is_nan() { i64::MAX } else { lane[at] as i64 });
        order
    };
    for_each_shape_within::<2>(20_000, |case, shape| {
        let a = with_ties(case, &shape);
        let x = a.placed::<2>(case);
        let sorted = a.map_lanes(1, |lane| order(lane, 1).into_iter().map(|at| lane[at]).collect());
        assert_same(tensor_expr!(sort(x, axis = 1)), &sorted);
        assert_same(
            tensor_expr!(argsort(x, axis = 0, descending = true)),
            &a.map_lanes(0, |lane| order(lane, -1)),
        );
    });
}
