//! The paths that only certain sizes and strides take: ordered tiles, sums in registers, short searches and vast targets.

use tensor_expr::{Batch, Fixed, Tensor, tensor_expr, try_tensor_expr};

use crate::support::{Array, Case, assert_same, for_each_shape, for_each_shape_within, on_threads};

#[test]
fn a_shifted_target_is_read_before_it_is_overwritten() {
    for_each_shape_within::<3>(100_000, |case, shape| {
        let old = case.array::<i32>(&shape, -999..=999);
        // On each axis, the written part starts at `to` and the read part at `from`.
        let [to, from] = [(); 2].map(|()| shape.map(|size| case.below(size.min(2) + 1)));
        let len: [usize; 3] = std::array::from_fn(|k| shape[k] - to[k].max(from[k]));
        let part = |start: [usize; 3]| {
            let positions = |k: usize| (start[k]..start[k] + len[k]).collect::<Vec<_>>();
            (0..3).fold(Array::positions(&shape), |part, k| part.take(k, &positions(k)))
        };
        let (places, read) = (part(to), part(from).map(|at| old.data[at]));
        let ([a, b, c], [i, j, k], [l, m, n]) = (to, from, len);
        case.note(format!("from {from:?} to {to:?}"));

        let mut t = old.placed::<3>(case);
        tensor_expr!(t[a:a + l, b:b + m, c:c + n] = t[i:i + l, j:j + m, k:k + n]);
        t.assert_holds(&old.updated(&places, &read, |_, new| new));

        let mut t = old.placed::<3>(case);
        tensor_expr!(t[a:a + l, b:b + m, c:c + n] -= 2 * t[i:i + l, j:j + m, k:k + n] + t[a:a + l, b:b + m, c:c + n]);
        t.assert_holds(&old.updated(&places, &read, |_, new| -2 * new));
    });
}

#[test]
fn a_target_is_read_by_the_loop_that_overwrites_it() {
    for_each_shape_within::<3>(400_000, |case, shape| {
        let shapes = [shape, case.broadcastable(shape)];
        let [a, b] = shapes.map(|shape| case.array::<i32>(&shape, -99..=99));
        let (want, y) = (a.zip(&b, |a, b| if a > b { a * b } else { b - a }), b.dense::<3>());
        let (mut strided, mut dense) = (a.placed::<3>(case), a.dense::<3>());
        tensor_expr!(strided = where(strided > y, strided * y, y - strided));
        strided.assert_holds(&want);
        let mut samples = Batch::from(vec![dense.clone(), dense.clone()]);
        tensor_expr!(dense = where(dense > y, dense * y, y - dense));
        tensor_expr!(samples = where(samples > y, samples * y, y - samples));
        samples.into_iter().chain([dense]).for_each(|got| assert_same(got, &want));
    });
}

#[test]
fn reads_on_both_sides_of_a_target_see_its_old_values() {
    let old: Vec<i64> = (0..100_000).map(|n| n * n % 1009).collect();
    let mut x = old.clone();
    tensor_expr!(x[1:-1] = x[:-2] - x[2:]);
    let want: Vec<_> = old.windows(3).map(|three| three[0] - three[2]).collect();
    assert_eq!(x[1..99_999], want);
}

#[test]
fn dense_operands_broadcast_along_rows_and_columns() {
    for_each_shape_within::<3>(120_000, |case, shape| {
        let shapes = [shape, case.broadcastable(shape), case.broadcastable(shape)];
        let [a, b, c] = shapes.map(|shape| case.array::<i32>(&shape, -999..=999));
        let [mut x, y, z] = [&a, &b, &c].map(Array::dense::<3>);
        assert_same(tensor_expr!(y - x), &b.zip(&a, |b, a| b - a));
        assert_same(tensor_expr!(x * y + z), &a.zip(&b, |a, b| a * b).zip(&c, |ab, c| ab + c));
        tensor_expr!(x += y * z);
        assert_same(x, &a.zip(&b.zip(&c, |b, c| b * c), |a, bc| a + bc));
    });
}

#[test]
fn a_late_small_sample_that_does_not_fit_leaves_all_unwritten() {
    let sample = |len: usize| Tensor::from_fn([len], |[i]| i as i32);
    let source: Batch<_> = [5, 3, 4].map(sample).into_iter().collect();
    let starts: Batch<_> = [2, 0, 1].map(Tensor::<u8, ()>::scalar).into_iter().collect();
    let mut out: Batch<_> = [3, 3, 3].map(sample).into_iter().collect();
    tensor_expr!(out = source[starts:] * 10 + starts);
    let want = [[22, 32, 42], [0, 10, 20], [11, 21, 31]];
    assert!(out.iter().map(Tensor::to_vec).eq(want));

    let wider: Batch<_> = [3, 3, 4].map(sample).into_iter().collect();
    let error = try_tensor_expr!(out = wider + 1).unwrap_err();
    assert!(error.to_string().contains("sample 2"), "{error}");
    assert!(out.iter().map(Tensor::to_vec).eq(want));
}

#[test]
fn sums_of_products_count_each_element_once_on_each_axis() {
    for_each_shape::<3>(|case, shape| {
        let shapes = [shape, case.broadcastable(shape), case.broadcastable(shape)];
        let [a, b, c] = shapes.map(|shape| case.array::<f64>(&shape, -9..=9));
        let [x, y, z] = [&a, &b, &c].map(Array::dense::<3>);
        let (two, total) = (b.zip(&a, |b, a| b * a), |lane: &[f64]| lane.iter().sum::<f64>() + 0.0);
        let three = two.zip(&c, |ab, c| ab - c);
        let flat = |sums: Array<f64>| sums.data;
        assert_eq!(tensor_expr!(sum(y * x, axis = 1)).to_vec(), flat(two.reduce(&[1], total)));
        assert_eq!(tensor_expr!(sum(x * y, axis = 2)).to_vec(), flat(two.reduce(&[2], total)));
        assert_eq!(tensor_expr!(sum(x * y - z, axis = 0)).to_vec(), flat(three.reduce(&[0], total)));
        assert_eq!(tensor_expr!(sum(x * y - z)).to_vec(), flat(three.reduce(&[0, 1, 2], total)));
    });
}

#[test]
fn sums_count_a_row_or_column_as_often_as_it_repeats() {
    for_each_shape::<3>(|case, shape @ [l, m, n]| {
        let part = case.broadcastable(shape);
        let a = case.array::<i64>(&part, -9..=9);
        let (x, whole) = (a.dense::<3>(), a.zip(&Array::positions(&shape), |a, _| 2 * a));
        let want = |axes: &[usize]| whole.reduce(axes, |lane| lane.iter().sum::<i64>()).data;
        assert_eq!(tensor_expr!(sum(broadcast_to(x, [l, m, n]) * 2, axis = 0)).to_vec(), want(&[0]));
        assert_eq!(tensor_expr!(sum(broadcast_to(x * 2, [l, m, n]), axis = 1)).to_vec(), want(&[1]));
        assert_eq!(tensor_expr!(sum(full([l, m, n], 2) * x, axis = 2)).to_vec(), want(&[2]));
        assert_eq!(tensor_expr!(sum(full([l, m, n], 2) * x)).to_vec(), want(&[0, 1, 2]));
    });
    let row: Vec<f32> = (0..64).map(|at| (at % 2) as f32).collect();
    assert_eq!(tensor_expr!(var(broadcast_to(row, [4, 64]))).item(), 0.25);
}

#[test]
fn short_rows_give_their_first_extreme_or_nan() {
    for cols in 1..=18 {
        let mut values = Case::new(cols as u64).array::<f32>(&[400 + cols, cols], -2..=2);
        values.data.iter_mut().step_by(23).for_each(|value| *value = f32::NAN);
        let x = values.dense::<2>();
        let first = |extreme: fn(f32, f32) -> f32| -> Vec<_> {
            let position = |row: &[f32]| {
                let best = row.iter().copied().reduce(extreme)?;
                row.iter().position(|x| x.is_nan()).or(row.iter().position(|&x| x == best))
            };
            values.data.chunks(cols).filter_map(position).collect()
        };
        assert_eq!(tensor_expr!(argmax(x, axis = 1)).to_vec(), first(f32::max), "{cols} columns");
        assert_eq!(tensor_expr!(argmin(x, axis = -1)).to_vec(), first(f32::min), "{cols} columns");
    }
}

#[test]
fn a_vast_target_is_written_whole_and_its_margins_are_spared() {
    let (height, width) = (701, 1003);
    let byte = |[i, j, k]: [usize; 3]| (i * 7 + j * 3 + k * 50) as u8;
    let img = Tensor::from_fn((height, width, Fixed::<3>), byte);
    let mut out = Tensor::full([3, height, width + 2], -1.0_f32);
    on_threads(3, || tensor_expr!(out[:, :, 1:-1] = permute(img[:, ::-1] * 0.5, [2, 0, 1])));
    let want = |[k, i, j]: [usize; 3]| match j {
        1..=1003 => f32::from(byte([i, width - j, k])) * 0.5,
        _ => -1.0,
    };
    assert!(out.as_slice() == Tensor::from_fn(out.shape(), want).as_slice());

    // Bytes start and end at any address.
    let source: Vec<u8> = (0..(8 << 20) + 77).map(|n: usize| (n % 251) as u8).collect();
    let mut bytes = vec![255_u8; source.len() + 6];
    tensor_expr!(bytes[3:-3] = source[::-1] + 1u8);
    let want = [255; 3].into_iter().chain(source.iter().rev().map(|byte| byte + 1)).chain([255; 3]);
    assert!(bytes.iter().copied().eq(want));
}

#[test]
fn short_lines_are_summed_whole_at_every_length() {
    for len in (0..70).chain([2047, 2048, 2049, 4100, 16_384, 16_385]) {
        let mut case = Case::new(len as u64);
        let [a, b] = [(); 2].map(|()| case.array::<i16>(&[len], -20..=20));
        let [x, y] = [&a, &b].map(Array::dense::<1>);
        let dot: i64 = a.data.iter().zip(&b.data).map(|(a, b)| i64::from(a * b)).sum();
        let wide = tensor_expr!((x * y) as f32);
        let got = tensor_expr!((sum(x * y), sum(wide, axis = 0), mean(x as f64 * y), sum(wide) - wide));
        assert_eq!((got.0.item(), got.1.item()), (dot, dot as f32), "length {len}");
        assert_eq!(got.2.item().to_string(), (dot as f64 / len as f64).to_string(), "length {len}");
        assert!(got.3.to_vec().into_iter().eq(wide.as_slice().iter().map(|own| dot as f32 - own)));
    }
}

#[test]
fn a_few_static_columns_are_totalled_over_any_number_of_rows() {
    for rows in [3, 64, 65, 1024, 1025, 5000, 70_001] {
        let element = |i: usize, j: usize| ((i * 7 + j * 3) % 23) as f32 - 9.0;
        let wide = Tensor::from_fn((rows, Fixed::<8>), |[i, j]| element(i, j));
        let pairs = Tensor::from_fn((rows, Fixed::<2>, Fixed::<3>), |[i, j, k]| element(i, 3 * j + k));
        let column = |j: usize| (0..rows).map(move |i| element(i, j));
        let sums: Vec<f32> = (0..8).map(|j| column(j).sum()).collect();
        let least: Vec<f32> = (0..8).map(|j| column(j).fold(f32::MAX, f32::min)).collect();
        assert_eq!(tensor_expr!(sum(wide, axis = 0)).to_vec(), sums);
        assert_eq!(tensor_expr!(min(wide, axis = 0)).to_vec(), least);
        assert_eq!(tensor_expr!(sum(pairs[:, ::-1], axis = 0)[::-1]).to_vec(), sums[..6]);
        let twos = vec![2.0_f32; rows];
        assert_eq!(tensor_expr!(wide[:, 1:3].T @ twos).to_vec(), [2.0 * sums[1], 2.0 * sums[2]]);
    }
    let tenths = Tensor::full((1 << 20, Fixed::<8>), 0.1_f32);
    assert!(tensor_expr!(all(abs(mean(tenths, axis = 0) - 0.1) < 1e-6)).item());
}

#[test]
fn a_long_line_that_is_read_in_parts_counts_each_element_once() {
    for len in [4095, 4096, 8191, 8192, 8193, 8223, 8224, 20_011, 32_768, 70_001] {
        let x = Tensor::from_fn([2, len], |[i, j]| (i + j % 101) as f32);
        let want = [0, 1].map(|i| (0..len).map(|j| i + j % 101).sum::<usize>());
        assert_eq!(tensor_expr!(sum(x, axis = 1)).to_vec(), want.map(|sum| sum as f32), "{len}");
        assert_eq!(tensor_expr!(sum(x as f64, axis = 1)).to_vec(), want.map(|sum| sum as f64), "{len}");
    }
}

#[test]
fn the_extremes_of_channels_find_a_nan_in_any_pixel() {
    for len in 1..80 {
        let mut x = Tensor::from_fn((len, Fixed::<3>), |[i, c]| ((i * 37 + c) % len) as f32 - 9.0);
        x[[len * 2 / 3, 1]] = -f32::NAN;
        let (least, greatest) = tensor_expr!((min(x, axis = 0), max(x, axis = 0)));
        let column = |c: usize| (0..len).map(|i| x[[i, c]]).collect::<Vec<_>>().into_iter();
        assert_eq!(
            [least[[0]], greatest[[2]]],
            [column(0).fold(f32::MAX, f32::min), column(2).fold(f32::MIN, f32::max)]
        );
        assert!(least[[1]].is_nan() && greatest[[1]].is_nan(), "{len}");
    }
}
