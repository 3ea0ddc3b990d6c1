//! Folds of operands that each lack an axis of the result, and products amid other work. Whole numbers keep floats exact.

use tensor_expr::{Tensor, tensor_expr};

use crate::support::{Array, Value, assert_same, for_each_shape_within, on_threads};

fn total(lane: &[i64]) -> i64 {
    lane.iter().sum()
}

/// `a` is `[m, k]` and `b` is `[k, n]`.
fn product(a: &Array<i64>, b: &Array<i64>) -> Array<i64> {
    a.unsqueeze(2).zip(b, |a, b| a * b).reduce(&[1], total)
}

#[test]
fn distances_fold_in_tiles() {
    for_each_shape_within::<3>(400_000, |case, [m, n, k]| {
        let [a, b, c] = [&[m, k][..], &[n, k], &[k]].map(|shape| case.array::<i64>(shape, -4..=4));
        let apart = a.unsqueeze(1).zip(&b, |a, b| a - b);
        let (x, y, w) = (
            a.map(f32::of).placed::<2>(case),
            b.map(i8::of).placed::<2>(case),
            c.map(f64::of).placed::<1>(case),
        );
        assert_same(
            tensor_expr!(sum((x[:, None] - y) ** 2, axis = -1)),
            &apart.map(|d| d * d).reduce(&[2], total).map(f32::of),
        );
        let weighted = apart.zip(&c, |d, c| d.abs() * c).reduce(&[2], total);
        assert_same(tensor_expr!(sum(abs(x[:, None] - y) * w, axis = -1)), &weighted.map(f64::of));
        if k > 0 {
            let furthest = apart.reduce(&[2], |lane| *lane.iter().max().unwrap());
            assert_same(tensor_expr!(max(x[:, None] - y, axis = -1)), &furthest.map(f32::of));
            assert_same(tensor_expr!(max(x[:, None] as i32 - y, axis = -1)), &furthest.map(i32::of));
            let means = apart.reduce(&[2], total).map(|sum| sum as f32 / k as f32);
            assert_same(tensor_expr!(mean(x[:, None] - y, axis = -1)), &means);
        }
    });
}

#[test]
fn several_axes_are_folded_beside_a_stack() {
    for_each_shape_within::<5>(400_000, |case, [s, m, n, j, k]| {
        let [a, b] = [&[s, m, 1, j, k][..], &[s, 1, n, j, k]].map(|shape| case.array::<i64>(shape, -4..=4));
        let [x, y] = [a.index(2, 0), b.index(1, 0)].map(|array| array.map(i32::of).placed::<4>(case));
        let want = a.zip(&b, |a, b| a * b).reduce(&[3, 4], total);
        assert_same(tensor_expr!(sum(x[:, :, None] * y[:, None], axis = [3, 4])), &want);
    });
}

#[test]
fn computed_factors_are_converted_piece_by_piece() {
    for_each_shape_within::<3>(400_000, |case, [m, k, n]| {
        let [a, b] = [[m, k], [n, k]].map(|shape| case.array::<i64>(&shape, -4..=4));
        let (x, y) = (a.map(i16::of).placed::<2>(case), b.map(f32::of).placed::<2>(case));
        let want = product(&a.map(|a| a + 1), &b.map(|b| 2 * b).permute(&[1, 0])).map(f32::of);
        assert_same(tensor_expr!((x + 1) @ (2 * y).T), &want);
        assert_same(tensor_expr!(((2 * y) @ (x + 1).T).T), &want);
    });
}

#[test]
fn a_large_product_is_used_tile_by_tile() {
    let case = &mut crate::support::Case::new(1);
    for [m, k, n] in [[601, 3, 259], [300, 9, 531], [3, 5, 30_011], [30_011, 5, 3]] {
        let [a, b, c] = [&[m, k][..], &[k, n], &[n]].map(|shape| case.array::<i64>(shape, -4..=4));
        let ([x, y], bias) =
            ([&a, &b].map(|array| array.map(f32::of).placed::<2>(case)), c.map(f32::of).placed::<1>(case));
        let (want, backwards) = (product(&a, &b).zip(&c, |p, c| p + c), product(&a, &b).reversed(1));
        assert_same(tensor_expr!(max(x @ y + bias, 0)), &want.map(|p| f32::of(p.max(0))));
        assert_same(tensor_expr!(sum(x @ y + bias, axis = 1)), &want.reduce(&[1], total).map(f32::of));
        assert_same(
            tensor_expr!((x @ y)[:, ::-1].T + 1),
            &backwards.permute(&[1, 0]).map(|p| f32::of(p + 1)),
        );
        assert_same(tensor_expr!((x @ y)[2, ::-1]), &backwards.index(0, 2).map(f32::of));
        let mut out = want.map(f32::of).placed::<2>(case);
        tensor_expr!(out[:, ::-1] = x @ y);
        out.assert_holds(&backwards.map(f32::of));
    }
}

#[test]
fn four_leading_axes_broadcast() {
    for_each_shape_within::<6>(100_000, |case, [p, q, r, m, k, n]| {
        let [a, b] = [[m, k], [k, n]].map(|[rows, cols]| {
            let [p, q, r, s] = case.broadcastable([p, q, r, 2]);
            case.array::<i64>(&[p, q, r, s, rows, cols], -4..=4)
        });
        let want = a.unsqueeze(6).zip(&b.unsqueeze(4), |a, b| a * b).reduce(&[5], total);
        let [x, y] = [&a, &b].map(|array| array.map(f32::of).placed::<6>(case));
        assert_same(tensor_expr!(x @ y), &want.map(f32::of));
    });
}

#[test]
fn deep_products_keep_their_bits_on_any_number_of_threads() {
    for [m, k, n] in [[13, 70_001, 17], [3, 70_001, 9], [530, 300, 131]] {
        let a = Tensor::from_fn([m, k], |[_, p]| 0.1 + (p % 7) as f32 / 100.0);
        let b = Tensor::full([k, n], 0.3_f32);
        let exact: f64 = a.as_slice()[..k].iter().map(|&a| f64::from(a) * f64::from(0.3_f32)).sum();
        let both = || [tensor_expr!(a @ b), tensor_expr!(sum(a[:, :, None] * b, axis = 1))];
        let alone = on_threads(1, both);
        assert_eq!(on_threads(3, both), alone);
        for totals in alone.map(Tensor::into_vec) {
            assert!(totals.iter().all(|&total| total == totals[0]), "equal rows differ in {m} by {n}");
            assert!((f64::from(totals[0]) / exact - 1.0).abs() < 4e-6, "{} for {exact}", totals[0]);
        }
    }
}

#[test]
fn a_shifted_target_is_read_before_a_product_is_added_to_it() {
    let before = Tensor::from_fn([301, 701], |[i, j]| (i * 1000 + j) as i32);
    let (a, b) = (Tensor::full([300, 2], 1), Tensor::from_fn([2, 700], |[_, j]| j as i32));
    let [mut down, mut up] = [before.clone(), before.clone()];
    tensor_expr!(down[1:, :-1] = down[:-1, 1:] + a @ b);
    tensor_expr!(up[:-1, 1:] = up[1:, :-1] + a @ b);
    let shifted = |by: i32| Tensor::from_fn([300, 700], |[i, j]| before[[i, j]] + by + 2 * j as i32);
    assert_eq!(tensor_expr!((down[1:, :-1], up[:-1, 1:])), (shifted(1), shifted(1000)));
}
