//! Elementwise expressions on operands of any strides.

use tensor_expr::tensor_expr;

use crate::support::{Array, Slice, Value, assert_close, assert_same, for_each_shape, for_each_shape_within};

#[test]
fn float_arithmetic_has_the_bits_of_scalar_rust() {
    for_each_shape::<3>(|case, shape| {
        let shapes = [shape, case.broadcastable(shape), case.broadcastable(shape)];
        let [a, b, c] = shapes.map(|shape| case.reals(&shape));
        let [x, y, z] = [&a, &b, &c].map(|array| array.placed::<3>(case));
        assert_same(tensor_expr!(x * y + z), &a.zip(&b, |a, b| a * b).zip(&c, |ab, c| ab + c));
    });
}

#[test]
fn operands_of_different_sizes_and_ranks_meet_in_one_loop() {
    for_each_shape::<3>(|case, shape| {
        let (rows, line) = (case.broadcastable([shape[1], shape[2]]), case.broadcastable([shape[2]]));
        let a = case.array::<u8>(&shape, 0..=255);
        let (b, c) = (case.array::<i16>(&rows, -99..=99), case.array::<f64>(&line, -99..=99));
        let (x, y, z) = (a.placed::<3>(case), b.placed::<2>(case), c.placed::<1>(case));
        let want = a.zip(&b, |a, b| a as i16 - b).zip(&c, |ab, c| if ab > 100 { ab as f64 } else { c });
        assert_same(tensor_expr!(where(x - y > 100, x - y, z)), &want);
    });
}

#[test]
fn operands_that_only_broadcast_against_each_other_give_the_outer_shape() {
    for_each_shape::<4>(|case, shape| {
        let left = case.broadcastable(shape);
        let right: [_; 4] =
            std::array::from_fn(|k| if left[k] == 1 || case.one_in(4) { shape[k] } else { 1 });
        let [a, b] = [left, right].map(|shape| case.array::<i32>(&shape, -999..=999));
        let (x, y) = (a.placed::<4>(case), b.placed::<4>(case));
        assert_same(tensor_expr!(x * 1000 - y), &a.zip(&b, |a, b| a * 1000 - b));
    });
}

#[test]
fn six_axes_broadcast_and_permute() {
    for_each_shape_within::<6>(100_000, |case, shape| {
        let [a, b] = [shape, case.broadcastable(shape)].map(|shape| case.array::<i64>(&shape, -999..=999));
        let (x, y) = (a.placed::<6>(case), b.placed::<6>(case));
        let want = a.zip(&b, |a, b| a ^ b).permute(&[3, 5, 0, 2, 1, 4]);
        assert_same(tensor_expr!(permute(x ^ y, [3, 5, 0, 2, 1, 4])), &want);
    });
}

fn copies_keep_every_element<T: Value>() {
    for_each_shape_within::<3>(150_000, |case, shape| {
        let a = case.array::<T>(&shape, 0..=1 << 20);
        let x = a.placed::<3>(case);
        assert_same(tensor_expr!(x[]), &a);
    });
}

#[test]
fn copies_keep_every_element_of_each_width() {
    copies_keep_every_element::<u8>();
    copies_keep_every_element::<i16>();
    copies_keep_every_element::<f32>();
    copies_keep_every_element::<u64>();
}

#[test]
fn slices_select_what_python_does_from_operands_and_from_expressions() {
    for_each_shape::<3>(|case, shape| {
        let [a, b] = [shape, case.broadcastable(shape)].map(|shape| case.array::<i32>(&shape, -999..=999));
        let (x, y) = (a.placed::<3>(case), b.placed::<3>(case));
        let [r, s, t] = shape.map(|size| Slice::any(case, size));
        let cut =
            |array: &Array<i32>| array.take(0, &r.positions).take(1, &s.positions).take(2, &t.positions);
        let got = tensor_expr!(x[r.start:r.stop:r.step, s.start:s.stop:s.step, t.start:t.stop:t.step]);
        assert_same(got, &cut(&a));
        let got =
            tensor_expr!((x - y)[r.start:r.stop:r.step, s.start:s.stop:s.step][..., t.start:t.stop:t.step]);
        assert_same(got, &cut(&a.zip(&b, |a, b| a - b)));
    });
}

#[test]
fn a_matrix_adds_to_a_transpose() {
    for_each_shape::<2>(|case, [m, n]| {
        let (a, b) = (case.reals(&[m, n]), case.reals(&[n, m]));
        let (x, y) = (a.dense::<2>(), b.dense::<2>());
        assert_same(tensor_expr!(x + y.T), &a.zip(&b.permute(&[1, 0]), |a, b| a + b));
    });
}

#[test]
fn interleaved_channels_are_mirrored_normalised_and_separated() {
    for_each_shape_within::<2>(150_000, |case, [h, w]| {
        let channels = case.pick(&[1, 2, 3, 3, 3, 4, 5, 8]);
        let a = case.array::<u8>(&[h, w, channels], 0..=255);
        let (b, c) = (case.reals(&[channels]), case.array::<f32>(&[channels], 1..=99));
        let (img, mean, std) = (a.dense::<3>(), b.dense::<1>(), c.dense::<1>());
        let want = a.zip(&b, |a, b| a as f32 - b).zip(&c, |x, c| x / c);
        assert_same(tensor_expr!((img - mean) / std), &want);
        let got = tensor_expr!(permute((img[:, ::-1] - mean) / std, [2, 0, 1]));
        assert_same(got, &want.reversed(1).permute(&[2, 0, 1]));
    });
}

#[test]
fn channels_of_one_image_combine_and_planes_interleave() {
    for_each_shape_within::<2>(200_000, |case, [h, w]| {
        let channels = case.pick(&[3, 3, 4]);
        let a = case.array::<u8>(&[h, w, channels], 0..=255);
        let (img, [r, g, b]) = (a.placed::<3>(case), [0, 1, 2].map(|channel| a.index(2, channel)));
        let want = r.zip(&g, |r, g| r as i32 * 77 + g as i32 * 150).zip(&b, |rg, b| rg + b as i32 * 29);
        assert_same(tensor_expr!(img[..., 0] * 77 + img[..., 1] * 150 + img[..., 2] * 29), &want);
        let planes = a.permute(&[2, 0, 1]).dense::<3>();
        assert_same(tensor_expr!(permute(planes, [1, 2, 0])), &a);
    });
}

#[test]
fn math_stages_agree_with_dense_runs_whatever_the_strides_and_broadcasts() {
    for_each_shape_within::<3>(120_000, |case, shape| {
        let [a, b] = [shape, case.broadcastable(shape)].map(|shape| case.reals(&shape));
        let (x, y) = (a.placed::<3>(case), b.placed::<3>(case));
        let got = tensor_expr!(exp(x * 0.5) * cos(y) + y);
        let want = a.zip(&b, |a, b| (a as f64 * 0.5).exp() * (b as f64).cos() + b as f64);
        assert_close(got.clone(), &want, 1e-5);
        let (x, y) = (a.data, b.broadcast(&shape).data);
        assert_eq!(got.as_slice(), tensor_expr!(exp(x * 0.5) * cos(y) + y).as_slice());
    });
}

#[test]
fn an_expression_of_more_operands_than_one_loop_takes_keeps_them_all() {
    for_each_shape_within::<2>(100_000, |case, shape| {
        let shapes = [shape, case.broadcastable(shape), case.broadcastable(shape)];
        let [a, b, c] = shapes.map(|shape| case.array::<i64>(&shape, -9..=9));
        let [x, y, z] = [&a, &b, &c].map(|array| array.placed::<2>(case));
        let got = tensor_expr! {
            x * y + y * z + z * x + x * x - y * y + z * z + (x - y) * (y - z) * (z - x) + x[::-1] * y[:, ::-1]
        };
        let terms = a
            .zip(&b, |x, y| (x, y))
            .zip(&c, |(x, y), z| x * y + y * z + z * x + x * x - y * y + z * z + (x - y) * (y - z) * (z - x));
        assert_same(got, &terms.zip(&a.reversed(0).zip(&b.reversed(1), |x, y| x * y), |a, b| a + b));
    });
}

#[test]
fn closures_and_divisions_see_matching_elements() {
    for_each_shape_within::<3>(120_000, |case, shape| {
        let divisors = case.broadcastable(shape);
        let (a, b) = (case.array::<i32>(&shape, -999..=999), case.array::<u8>(&divisors, 1..=255));
        let (x, y) = (a.placed::<3>(case), b.placed::<3>(case));
        let got = tensor_expr!(map(|a, b| a as i64 * b as i64, x, y) + x % y);
        assert_same(got, &a.zip(&b, |a, b| (a * b as i32 + a % b as i32) as i64));
    });
}

#[test]
fn reshape_follows_logical_order_whatever_the_strides() {
    for_each_shape_within::<3>(150_000, |case, shape @ [p, q, r]| {
        let [a, b] = [shape, case.broadcastable(shape)].map(|shape| case.array::<i32>(&shape, -999..=999));
        let (x, y) = (a.placed::<3>(case), b.placed::<3>(case));
        let [m, n] = case.pick(&[[p * q, r], [p, q * r], [q, p * r], [r * q, p], [1, p * q * r]]);
        assert_same(tensor_expr!(reshape(x, [m, n])), &a.reshape(&[m, n]));
        let want = a.zip(&b, |a, b| a + b).reshape(&[m, n]).permute(&[1, 0]);
        assert_same(tensor_expr!(reshape(x + y, [m, n]).T), &want);
    });
}
