//! `concat`, `stack`, `roll`, `pad` and `windows`, alone and feeding each other.

use tensor_expr::tensor_expr;

use crate::support::{Array, Case, Slice, assert_close, assert_same, for_each_shape_within};

fn rolled<T: Copy>(a: &Array<T>, shift: i64, axis: usize) -> Array<T> {
    let size = a.shape[axis] as i64;
    a.take(axis, &(0..size).map(|at| (at - shift).rem_euclid(size) as usize).collect::<Vec<_>>())
}

/// `source` maps a position outside the axis, and its size, to one inside.
fn padded(a: &Array<i32>, [before, after]: [i64; 2], axis: usize, source: fn(i64, i64) -> i64) -> Array<i32> {
    let size = a.shape[axis] as i64;
    a.take(axis, &(-before..size + after).map(|at| source(at, size) as usize).collect::<Vec<_>>())
}

fn edge(at: i64, size: i64) -> i64 {
    at.clamp(0, size - 1)
}

fn reflect(at: i64, size: i64) -> i64 {
    let period = (2 * size - 2).max(1);
    at.rem_euclid(period).min(period - at.rem_euclid(period))
}

fn windows<T: Copy>(a: &Array<T>, size: usize, step: usize, axis: usize) -> Array<T> {
    let starts: Vec<_> =
        (0..a.shape[axis]).step_by(step).filter(|start| start + size <= a.shape[axis]).collect();
    let positions: Vec<_> = starts.iter().flat_map(|&start| start..start + size).collect();
    let order: Vec<_> = (0..=a.shape.len()).filter(|&k| k != axis + 1).chain([axis + 1]).collect();
    a.take(axis, &positions).split_axis(axis, &[starts.len(), size]).permute(&order)
}

fn numbers(case: &mut Case, shape: &[usize]) -> Array<i32> {
    case.array(shape, -9999..=9999)
}

#[test]
fn concat_joins_uneven_parts_on_any_axis() {
    for_each_shape_within::<3>(200_000, |case, shape| {
        let (axis, mut second, mut third) = (case.below(3), shape, shape);
        (second[axis], third[axis]) = (case.below(2), case.below(shape[axis] + 1));
        let (a, b, c) = (numbers(case, &shape), case.array::<u8>(&second, 0..=255), numbers(case, &third));
        let (x, y, z) = (a.placed::<3>(case), b.placed::<3>(case), c.placed::<3>(case));
        let got = match axis {
            0 => tensor_expr!(concat([x, y, -z], axis = 0)),
            1 => tensor_expr!(concat([x, y, -z], axis = 1)),
            _ => tensor_expr!(concat([x, y, -z], axis = 2)),
        };
        assert_same(got, &Array::concat(&[&a, &b.map(i32::from), &c.map(|c| -c)], axis));
    });
}

#[test]
fn a_stack_can_be_sliced_reduced_and_reshaped() {
    for_each_shape_within::<2>(100_000, |case, shape @ [m, n]| {
        let (a, b) = (numbers(case, &shape), numbers(case, &shape));
        let (x, y, s) = (a.placed::<2>(case), b.placed::<2>(case), Slice::any(case, 3));
        let stack = |axis| Array::concat(&[&a.unsqueeze(axis), &b.unsqueeze(axis), &a.unsqueeze(axis)], axis);
        let got = tensor_expr!(stack([x, y, x], axis = -1)[..., s.start:s.stop:s.step]);
        assert_same(got, &stack(2).take(2, &s.positions));
        assert_same(tensor_expr!(max(stack([x, y], axis = 0), axis = 0)), &a.zip(&b, i32::max));
        assert_same(
            tensor_expr!(reshape(stack([x, y, x], axis = 1), [m * 3, n])),
            &stack(1).reshape(&[m * 3, n]),
        );
    });
}

#[test]
fn a_periodic_stencil_is_right_into_a_result_and_in_place() {
    for_each_shape_within::<2>(200_000, |case, shape| {
        let (a, [p, q]) = (numbers(case, &shape), shape.map(|n| case.between(-2 * n as i64, 2 * n as i64)));
        let mut u = a.placed::<2>(case);
        let want = rolled(&a, 1, 0).zip(&rolled(&a, -1, 1), |a, b| a + b * 2);
        let want = want.zip(&rolled(&rolled(&a, p, 0), q, 1), |a, b| a - b);
        let got = tensor_expr!(
            roll(u, 1, axis = 0) + roll(u, -1, axis = 1) * 2 - u.roll(p, axis = 0).roll(q, axis = 1)
        );
        assert_same(got, &want);
        tensor_expr!(
            u += roll(u, 1, axis = 0) + roll(u, -1, axis = 1) * 2 - u.roll(p, axis = 0).roll(q, axis = 1)
        );
        u.assert_holds(&a.zip(&want, |a, b| a + b));
    });
}

#[test]
fn every_padding_mode_follows_numpy_also_past_one_period() {
    for_each_shape_within::<2>(120_000, |case, shape| {
        let shape = shape.map(|size| size.max(1));
        let (a, margins @ [p, q]) = (numbers(case, &shape), [(); 2].map(|()| case.pick(&[0, 1, 1, 2, 3, 7])));
        let x = a.placed::<2>(case);
        assert_same(tensor_expr!(pad(x, [p, q], axis = 0, mode = "edge")), &padded(&a, margins, 0, edge));
        assert_same(
            tensor_expr!(pad(x, [p, q], axis = 1, mode = "reflect")),
            &padded(&a, margins, 1, reflect),
        );
        let got =
            tensor_expr!(pad(x + 1, [p, q], axis = 0, mode = "wrap").pad([q, p], axis = 1, mode = "reflect"));
        assert_same(
            got,
            &padded(&padded(&a, margins, 0, i64::rem_euclid), [q, p], 1, reflect).map(|x| x + 1),
        );
        let [before, after] = margins.map(|len| Array::scalar(-5).broadcast(&[shape[0], len as usize]));
        assert_same(
            tensor_expr!(pad(x, [p, q], axis = 1, value = -5)),
            &Array::concat(&[&before, &a, &after], 1),
        );
    });
}

#[test]
fn windows_overlap_and_filter_a_padded_signal() {
    for_each_shape_within::<2>(160_000, |case, shape| {
        let shape = shape.map(|size| size.max(1));
        let (size, step) = (1 + case.below(5), 1 + case.below(3));
        let (a, b) = (numbers(case, &shape), numbers(case, &[size]));
        let (x, taps) = (a.placed::<2>(case), b.placed::<1>(case));
        assert_same(tensor_expr!(windows(x, size, axis = 0, step = step)), &windows(&a, size, step, 0));
        let got = tensor_expr!(sum(
            windows(pad(x, [2, 1], axis = 1, mode = "edge"), size, axis = 1) * taps,
            axis = 2
        ));
        let terms = windows(&padded(&a, [2, 1], 1, edge), size, 1, 1).zip(&b, |a, b| (a * b) as i64);
        assert_same(got, &terms.reduce(&[2], |lane| lane.iter().sum()));
    });
}

#[test]
fn parts_may_hold_math_gathers_and_reductions() {
    for_each_shape_within::<2>(120_000, |case, shape @ [m, _]| {
        let (a, b) = (case.reals(&shape), case.reals(&[m, 1]));
        let index = case.array::<i64>(&[m], 0..=m.max(1) as i64 - 1);
        let (x, y, i) = (a.placed::<2>(case), b.placed::<2>(case), index.placed::<1>(case));
        let got = tensor_expr! {
            let joined = concat([x[i] * exp(y), sum(abs(x), axis = 1, keepdims = true), exp(y)], axis = 1);
            joined / sum(abs(joined), axis = 1, keepdims = true) + roll(joined, 1, axis = 0)
        };
        let (a, grown) = (a.map(f64::from), b.map(|b| (b as f64).exp()));
        let norms =
            |a: &Array<f64>| a.reduce(&[1], |lane| lane.iter().map(|x| x.abs()).sum::<f64>()).unsqueeze(1);
        let joined = Array::concat(&[&a.gather(0, &index).zip(&grown, |a, b| a * b), &norms(&a), &grown], 1);
        assert_close(
            got,
            &joined.zip(&norms(&joined), |a, b| a / b).zip(&rolled(&joined, 1, 0), |a, b| a + b),
            1e-5,
        );
    });
}

#[test]
fn formulas_are_stacked_as_lanes_into_a_result_and_in_place() {
    for_each_shape_within::<2>(120_000, |case, shape @ [m, n]| {
        let narrow = case.broadcastable(shape);
        let (a, b) = (numbers(case, &[m, n, 2]), case.array::<u8>(&narrow, 0..=255));
        let (mut x, y) = (a.placed::<3>(case), b.placed::<2>(case));
        let (first, second) = (a.index(2, 0), a.index(2, 1));
        let sum = first.zip(&b, |a, b| a + i32::from(b));
        let stack = |parts: &[&Array<i32>], axis: usize| {
            let parts: Vec<_> = parts.iter().map(|part| part.unsqueeze(axis)).collect();
            Array::concat(&parts.iter().collect::<Vec<_>>(), axis)
        };
        let parts = [&sum, &second, &first.zip(&second, |a, b| a * b), &first];
        assert_same(
            tensor_expr!(stack([x[..., 0] + y, x[..., 1], x[..., 0] * x[..., 1], x[..., 0]], axis = 2)),
            &stack(&parts, 2),
        );
        assert_same(tensor_expr!(stack([x[..., 0] + y, x[..., 1]], axis = 1)), &stack(&parts[..2], 1));
        assert_same(tensor_expr!(stack([x[..., 1], x[..., 0] + y, x[..., 0]], axis = -1)[..., 1]), &sum);
        tensor_expr!(x = stack([x[..., 1], x[..., 0] + y], axis = -1));
        x.assert_holds(&stack(&[&second, &sum], 2));
    });
}

#[test]
fn static_windows_are_folded_in_every_layout() {
    for_each_shape_within::<3>(80_000, |case, shape @ [c, ..]| {
        let (a, k) = (case.array::<i64>(&shape, -999..=999), case.array::<i64>(&[c, 3, 3], -9..=9));
        let (x, weights) = (a.placed::<3>(case), k.placed::<3>(case));
        let (total, greatest) =
            (|lane: &[i64]| lane.iter().sum::<i64>(), |lane: &[i64]| *lane.iter().max().unwrap());
        let products =
            windows(&windows(&a, 3, 1, 1), 3, 1, 2).zip(&k.reshape(&[c, 1, 1, 3, 3]), |a, k| a * k);
        let (each, all) = tensor_expr! {
            let terms = windows(windows(x, 3, axis = 1), 3, axis = 2);
            (sum(terms * weights[:, None, None], axis = [3, 4]), sum(terms * weights[:, None, None], axis = [0, 3, 4]))
        };
        assert_same(each, &products.reduce(&[3, 4], total));
        assert_same(all, &products.reduce(&[0, 3, 4], total));
        let pooled = tensor_expr!(max(
            windows(windows(x, 3, axis = 0, step = 2), 2, axis = 1, step = 2),
            axis = [3, 4]
        ));
        assert_same(pooled, &windows(&windows(&a, 3, 2, 0), 2, 2, 1).reduce(&[3, 4], greatest));
    });
}

#[test]
fn a_reshape_pools_planes_and_pixels() {
    for_each_shape_within::<2>(20_000, |case, [m, n]| {
        let a = case.array::<i32>(&[2 * m, 2 * n, 3], -999..=999).map(|a| a as f32);
        let (x, mean) = (a.placed::<3>(case), |lane: &[f32]| lane.iter().sum::<f32>() / lane.len() as f32);
        let want = a.reshape(&[m, 2, n, 2, 3]).reduce(&[1, 3], mean);
        assert_same(tensor_expr!(mean(reshape(x, [m, 2, n, 2, 3]), axis = [1, 3])), &want);
        assert_same(tensor_expr!(mean(reshape(x, [m, 2, n, 2, { 3 }]), axis = [1, 3])), &want);
        assert_same(tensor_expr!(mean(reshape(x[..., 1], [m, 2, n, 2]), axis = [1, 3])), &want.index(2, 1));
        assert_same(
            tensor_expr!(mean(reshape(x, [4, m, n, 3]), axis = 0)),
            &a.reshape(&[4, m, n, 3]).reduce(&[0], mean),
        );
    });
}
