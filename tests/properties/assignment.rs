//! Writes through slices and permutations, also when the value reads the target.

use tensor_expr::{ErrorKind, Tensor, tensor_expr, try_tensor_expr};

use crate::support::{Array, Slice, Value, assert_same, for_each_shape, for_each_shape_within};

fn copies_fill_the_target<T: Value>() {
    for_each_shape_within::<3>(150_000, |case, shape| {
        let source = if case.one_in(2) { shape } else { case.broadcastable(shape) };
        let [old, a] = [shape, source].map(|shape| case.array::<T>(&shape, 0..=1 << 20));
        let (mut t, x) = (old.placed::<3>(case), a.placed::<3>(case));
        tensor_expr!(t = x);
        t.assert_holds(&a.broadcast(&shape));
    });
}

#[test]
fn copies_fill_targets_of_each_width_and_spare_their_gaps() {
    copies_fill_the_target::<u8>();
    copies_fill_the_target::<i16>();
    copies_fill_the_target::<f32>();
    copies_fill_the_target::<u64>();
}

#[test]
fn a_computed_value_broadcasts_into_any_target() {
    for_each_shape::<3>(|case, shape| {
        let shapes = [shape, case.broadcastable(shape), case.broadcastable(shape)];
        let [old, a, b] = shapes.map(|shape| case.array::<i32>(&shape, -999..=999));
        let [mut t, x, y] = [&old, &a, &b].map(|array| array.placed::<3>(case));
        tensor_expr!(t = x * y);
        t.assert_holds(&a.zip(&b, |a, b| a * b).broadcast(&shape));
    });
}

#[test]
fn an_update_touches_each_selected_element_once() {
    for_each_shape::<3>(|case, shape| {
        let [r, s] = [shape[0], shape[2]].map(|size| Slice::any(case, size));
        let places = Array::positions(&shape).take(0, &r.positions).take(2, &s.positions);
        let values = case.broadcastable([r.positions.len(), shape[1], s.positions.len()]);
        let (old, a) = (case.array::<i32>(&shape, -999..=999), case.array::<i16>(&values, -999..=999));
        let (mut t, x) = (old.placed::<3>(case), a.placed::<3>(case));
        tensor_expr!(t[r.start:r.stop:r.step, :, s.start:s.stop:s.step] -= x);
        t.assert_holds(&old.updated(&places, &a.map(i32::from), |old, new| old - new));
    });
}

#[test]
fn a_target_is_read_in_place_by_every_step_of_a_long_value() {
    for_each_shape_within::<3>(100_000, |case, shape| {
        let [old, a] = [shape, case.broadcastable(shape)].map(|shape| case.array::<f32>(&shape, -99..=99));
        let (mut t, x) = (old.placed::<3>(case), a.placed::<3>(case));
        tensor_expr!(t = t * t - x);
        let old = old.zip(&a, |t, x| t * t - x);
        t.assert_holds(&old);
        let dense = old.dense::<3>();
        let waves = Array::of(&tensor_expr!(sin(dense)));
        tensor_expr!(t += sin(t) * t; t = sin(t * 0) + t);
        t.assert_holds(&old.zip(&waves, |t, sine| t + sine * t));
    });
}

#[test]
fn overlapping_slices_are_read_before_they_are_written() {
    for_each_shape::<2>(|case, shape| {
        let lens = shape.map(|size| size.saturating_sub(case.pick(&[0, 1, 1, 2, size / 2])));
        let [[r, s], [u, v]] = [(); 2].map(|()| [0, 1].map(|k| Slice::of_len(case, shape[k], lens[k])));
        let places = Array::positions(&shape).take(0, &r.positions).take(1, &s.positions);
        let old = case.array::<i32>(&shape, -9999..=9999);
        let (mut t, values) = (old.placed::<2>(case), old.take(0, &u.positions).take(1, &v.positions));
        if case.one_in(2) {
            tensor_expr! {
                t[r.start:r.stop:r.step, s.start:s.stop:s.step] =
                    t[u.start:u.stop:u.step, v.start:v.stop:v.step]
            }
            t.assert_holds(&old.updated(&places, &values, |_, new| new));
        } else {
            tensor_expr! {
                t[r.start:r.stop:r.step, s.start:s.stop:s.step] +=
                    t[u.start:u.stop:u.step, v.start:v.stop:v.step] * 2
            }
            t.assert_holds(&old.updated(&places, &values, |old, new| old + new * 2));
        }
    });
}

#[test]
fn a_square_matrix_takes_its_own_transpose_row_and_column() {
    for_each_shape_within::<1>(300_000, |case, [count]| {
        let n = count.isqrt().max(1);
        let old = case.array::<i64>(&[n, n], -9999..=9999);
        let (mut t, k) = (old.placed::<2>(case), case.below(n));
        tensor_expr!(t.T -= t * 2);
        let old = old.zip(&old.permute(&[1, 0]), |t, mirrored| t - mirrored * 2);
        t.assert_holds(&old);
        tensor_expr!(t = t - t[k] + t[:, k, None]);
        t.assert_holds(
            &old.zip(&old.index(0, k), |t, row| t - row).zip(&old.take(1, &[k]), |t, col| t + col),
        );
    });
}

#[test]
fn channels_of_one_image_are_written_from_each_other() {
    for_each_shape_within::<2>(200_000, |case, [h, w]| {
        let shape = [h, w, case.pick(&[2, 3, 3, 4])];
        let old = case.array::<u8>(&shape, 0..=255);
        let (mut img, [to, from]) = (old.placed::<3>(case), [(); 2].map(|()| case.below(shape[2])));
        tensor_expr!(img[..., to] = img[..., from] ^ img[..., 0]);
        let values = old.index(2, from).zip(&old.index(2, 0), |a, b| a ^ b);
        let old = old.updated(&Array::positions(&shape).index(2, to), &values, |_, new| new);
        img.assert_holds(&old);
        tensor_expr!(img = img[..., ::-1]);
        img.assert_holds(&old.reversed(2));
    });
}

#[test]
fn a_reduction_of_the_target_sees_none_of_the_write() {
    for_each_shape_within::<2>(150_000, |case, shape| {
        let old = case.array::<i64>(&shape, -9..=9);
        let mut t = old.placed::<2>(case);
        let total = |array: &Array<i64>, axis| array.reduce(&[axis], |lane| lane.iter().sum::<i64>());
        let want = match case.below(4) {
            0 => {
                tensor_expr!(t -= sum(t, axis = 1, keepdims = true));
                old.zip(&total(&old, 1).unsqueeze(1), |t, sum| t - sum)
            }
            1 => {
                tensor_expr!(t = t - sum(t, axis = 0));
                old.zip(&total(&old, 0), |t, sum| t - sum)
            }
            2 => {
                tensor_expr!(t += sum(t[::-1], axis = 1, keepdims = true));
                old.zip(&total(&old, 1).reversed(0).unsqueeze(1), |t, sum| t + sum)
            }
            _ => {
                tensor_expr!(t = t[::-1] * sum(t, axis = 1, keepdims = true));
                old.reversed(0).zip(&total(&old, 1).unsqueeze(1), |t, sum| t * sum)
            }
        };
        t.assert_holds(&want);
    });
}

#[test]
fn one_zero_divisor_anywhere_leaves_the_target_as_it_was() {
    for_each_shape_within::<3>(300_000, |case, shape| {
        let shape = shape.map(|size| size.max(1));
        let [old, mut a] = [shape, case.broadcastable(shape)].map(|shape| case.array::<i32>(&shape, 1..=999));
        let (mut t, x) = (old.placed::<3>(case), a.placed::<3>(case));
        tensor_expr!(t %= x);
        let old = old.zip(&a, |t, x| t % x);
        let at = if case.one_in(2) { a.data.len() - 1 } else { case.below(a.data.len()) };
        a.data[at] = 0;
        let x = a.placed::<3>(case);
        let result = if case.one_in(2) { try_tensor_expr!(t %= x) } else { try_tensor_expr!(t = idiv(7, x)) };
        assert_eq!(result.unwrap_err().kind(), ErrorKind::DivideByZero);
        t.assert_holds(&old);
    });
}

/// The windows have the target's address and strides, but each reaches into the row before its own.
#[test]
fn a_reduction_of_overlapping_windows_of_the_target_sees_none_of_the_write() {
    let mut t = Tensor::full([400, 100], 1_i64);
    tensor_expr! {
        let pairs = windows(reshape(t, [-1]), 200, axis = 0, step = 100);
        t[1:, ::-1] += sum(pairs[:, ::-1], axis = 1, keepdims = true)
    }
    assert_same(tensor_expr!(t[1:]), &Array::scalar(201).broadcast(&[399, 100]));
}
