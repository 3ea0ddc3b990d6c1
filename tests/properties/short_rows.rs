//! Rows of every short length, which are taken in windows that overlap: extremes, masks, scatters and small products.

use tensor_expr::{Fixed, Tensor, View, ViewMut, tensor_expr};

use crate::support::{Edge, Pages};

fn lengths() -> impl Iterator<Item = (usize, Edge)> {
    (1..=70).flat_map(|cols| [(cols, Edge::Start), (cols, Edge::End)])
}

macro_rules! extremes {
    ($($name:ident: $t:ty;)*) => {$(
        #[test]
        fn $name() {
            // Row `k` has the special value in column `k`.
            for ((cols, edge), special) in lengths().flat_map(|case| {
                [<$t>::NAN, -<$t>::NAN, <$t>::INFINITY, -500.0].map(|special| (case, special))
            }) {
                let element = |row: usize, col: usize| if row == col { special } else { ((row * 7 + col * 5) % 11) as $t - 4.0 };
                let memory = Pages::new(&Tensor::from_fn([cols, cols], |[row, col]| element(row, col)).into_vec(), edge);
                let x = View::from_slice([cols, cols], &memory).unwrap();
                let (least, greatest) = tensor_expr!((min(x, axis = 1), max(x, axis = 1)));
                for row in 0..cols {
                    let line = || (0..cols).map(|col| element(row, col));
                    if special.is_nan() {
                        assert!(least[[row]].is_nan() && greatest[[row]].is_nan(), "{row} of {cols}");
                    } else {
                        assert_eq!(Some(least[[row]]), line().reduce(<$t>::min), "{row} of {cols}");
                        assert_eq!(Some(greatest[[row]]), line().reduce(<$t>::max), "{row} of {cols}");
                    }
                }
            }
        }
    )*};
}

extremes! {
    tail_of_a_row_may_hold_its_extreme_in_f32: f32;
    tail_of_a_row_may_hold_its_extreme_in_f64: f64;
}

#[test]
fn tail_windows_and_channels_keep_a_nan_to_themselves() {
    for at in 0..6 * 20 * 2 {
        let flat = |[y, x, c]: [usize; 3]| (y * 20 + x) * 2 + c;
        let x =
            Tensor::from_fn((6, 20, Fixed::<2>), |i| if flat(i) == at { f32::NAN } else { flat(i) as f32 });
        let (pooled, channels, pixels) = tensor_expr! {
            let blocks = windows(windows(x[..., 0], 3, axis = 0), 3, axis = 1);
            (max(blocks, axis = [2, 3]), min(x, axis = [0, 1]), max(x, axis = 2))
        };
        let known = |value: f32| Some(value as usize).filter(|_| !value.is_nan());
        for (y, col) in (0..4).flat_map(|y| (0..18).map(move |col| (y, col))) {
            let has_nan = (0..9).any(|k| flat([y + k / 3, col + k % 3, 0]) == at);
            assert_eq!(known(pooled[[y, col]]), (!has_nan).then(|| flat([y + 2, col + 2, 0])), "NaN at {at}");
        }
        assert!((0..2).all(|c| known(channels[[c]]) == (at % 2 != c).then_some(c)), "NaN at {at}");
        assert!(
            pixels.iter().enumerate().all(|(k, &most)| known(most) == (at / 2 != k).then_some(2 * k + 1))
        );
    }
}

macro_rules! rows {
    ($($name:ident: $t:ty;)*) => {$(
        #[test]
        fn $name() {
            for ((cols, edge), rows) in lengths().flat_map(|case| [1, 5, 75].map(|rows| (case, rows))) {
                let old = Tensor::from_fn([rows, cols], |[row, col]| ((row + col) % 9) as $t);
                let new = Tensor::from_fn([rows, cols], |[row, col]| ((2 * row + col) % 5) as $t);
                let flags: Vec<bool> = (0..rows).map(|row| row % 3 != 1).collect();
                let ids: Vec<i32> = (0..rows as i32).map(|row| -1 - row / 2).collect();
                let mut memory = Pages::new(old.as_slice(), edge);
                let mut out = ViewMut::from_slice([rows, cols], &mut memory).unwrap();
                tensor_expr! {
                    out[flags] += 3;
                    out[flags[::-1]] += new[0];
                    out[ids] += new;
                    out[ids] += 1;
                }
                let wanted = Tensor::from_fn([rows, cols], |[row, col]| {
                    let scattered = (0..rows).filter(|k| rows - 1 - k / 2 == row).map(|k| new[[k, col]] + 1 as $t);
                    old[[row, col]]
                        + (3 * u8::from(flags[row])) as $t
                        + new[[0, col]] * u8::from(flags[rows - 1 - row]) as $t
                        + scattered.sum::<$t>()
                });
                assert_eq!(out.to_vec(), wanted.into_vec(), "{rows} by {cols}");
            }
        }
    )*};
}

rows! {
    tail_of_a_row_of_bytes_is_combined_once: u8;
    tail_of_a_row_of_f32_is_combined_once: f32;
    tail_of_a_row_of_i64_is_combined_once: i64;
}

#[test]
fn tail_of_a_long_line_is_blended() {
    for (len, edge) in [(511, Edge::End), (40_001, Edge::End), (40_001, Edge::Start)] {
        let flags = Pages::new(&(0..len).map(|at| at % 3 == 0 && at / 1024 != 2).collect::<Vec<_>>(), edge);
        let mut out = Pages::new(&vec![2.0_f32; len], edge);
        tensor_expr!(out[flags] *= 3);
        assert!((0..len).all(|at| out[at] == if flags[at] { 6.0 } else { 2.0 }));
    }
}

#[test]
fn tail_points_are_multiplied_by_a_static_matrix_at_any_stride() {
    macro_rules! check {
        ($($inner:literal $cols:literal;)*) => {$(for len in (1..20).chain([3000, 40_000]) {
            let b = Tensor::from_fn((Fixed::<$inner>, Fixed::<$cols>), |[k, j]| (3 * k + j) as f32 - 4.0);
            let element = |i: usize, k: usize| ((5 * i + 3 * k) % 17) as u8;
            let wanted = Tensor::from_fn((len, Fixed::<$cols>), |[i, j]| {
                (0..$inner).map(|k| f32::from(element(i, k)) * b[[k, j]]).sum::<f32>()
            });
            let points = Tensor::from_fn((len, Fixed::<$inner>), |[i, k]| element(i, k));
            assert_eq!(tensor_expr!(points @ b), wanted, "{len} by {}", $inner);
            assert_eq!(tensor_expr!((points + points) @ b / 2), wanted);
            // The type of a view says nothing of its strides, which here are those of planes.
            let planes = Tensor::from_fn([$inner, len], |[k, i]| element(i, k)).into_vec();
            let turned = View::from_strided((len, Fixed::<$inner>), [1, len as isize], 0, &planes).unwrap();
            assert_eq!(tensor_expr!(turned @ b), wanted, "{len} by {}, turned", $inner);
        })*};
    }
    check!(2 2; 3 3; 4 3; 3 4; 4 4;);
}

#[test]
fn a_small_product_has_each_of_its_columns() {
    for (m, k, n) in (1..14).flat_map(|m| (1..10).flat_map(move |k| (4..10).map(move |n| (m, k, n)))) {
        let a = Tensor::from_fn([2, m, k], |[s, i, p]| (s + i + 2 * p) as f64);
        let b = Tensor::from_fn([2, n, k], |[s, j, p]| (s + 3 * j) as f64 - p as f64);
        let wanted =
            Tensor::from_fn([2, m, n], |[s, i, j]| (0..k).map(|p| a[[s, i, p]] * b[[s, j, p]]).sum::<f64>());
        assert_eq!(tensor_expr!(a @ b.mT), wanted, "{m} by {k} by {n}");
    }
}

#[test]
fn a_stack_of_matrices_meets_one_column_each() {
    for (count, rows, inner) in [(1, 1, 1), (3, 5, 11), (400, 11, 11), (2, 70, 300)] {
        let a = Tensor::from_fn([count, rows, inner], |[s, i, k]| ((s + 2 * i + k) % 7) as f64);
        let b = Tensor::from_fn([count, inner], |[s, k]| ((s + 3 * k) % 5) as f64);
        let total = |[s, i]: [usize; 2]| (0..inner).map(|k| a[[s, i, k]] * b[[s, k]]).sum::<f64>();
        assert_eq!(tensor_expr!((a @ b[..., None])[..., 0]), Tensor::from_fn([count, rows], total));
    }
}

#[test]
fn inner_axes_are_summed_as_one_only_where_they_continue() {
    let x = Tensor::from_fn([5, 3, 4, 6], |[p, i, j, k]| (p * 1000 + i * 100 + j * 10 + k) as i64);
    let weights = Tensor::from_fn([5], |[p]| p as i64 - 1);
    for (rows, cols) in [(4, 6), (3, 6), (4, 5), (1, 6), (4, 1)] {
        let total = |[i, j, k]: [usize; 3]| (0..5).map(|p| x[[p, i, j, k]] * weights[[p]]).sum::<i64>();
        let found = tensor_expr!(sum(x[:, :, :rows, :cols] * weights[:, None, None, None], axis = 0));
        assert_eq!(found, Tensor::from_fn([3, rows, cols], total), "{rows} by {cols}");
    }
    let (one, rows) = (Tensor::full([1, 1, 1], 2_i64), 21);
    assert_eq!(tensor_expr!(sum(broadcast_to(one, [3, rows, 1]), axis = 0)), Tensor::full([rows, 1], 6));
    let taps = Tensor::from_fn((Fixed::<5>, 9, Fixed::<4>), |[p, i, k]| (p * 100 + i * 10 + k) as i64);
    for step in 1..3 {
        let wanted = Tensor::from_fn((9_usize.div_ceil(step), Fixed::<4>), |[i, k]| {
            (1000 + 50 * i * step + 5 * k) as i64
        });
        assert_eq!(tensor_expr!(sum(taps[:, ::step], axis = 0)), wanted);
    }
}

#[test]
fn tail_pixels_share_a_condition_or_a_bound() {
    macro_rules! check {
        ($($lanes:literal $t:ty;)*) => {$(for len in 1..140 {
            let pixels = Tensor::from_fn((len, Fixed::<$lanes>), |[at, lane]| ((at * 3 + lane * 5) % 13) as $t);
            let bounds = Tensor::from_fn([len], |[at]| (at % 7) as $t);
            let mut out = Tensor::full((len, Fixed::<$lanes>), 9 as $t);
            tensor_expr!(out += where(bounds[:, None] > 2, min(pixels, bounds[:, None]), pixels[0]));
            let wanted = Tensor::from_fn((len, Fixed::<$lanes>), |[at, lane]| match (pixels[[at, lane]], bounds[[at]]) {
                (_, bound) if bound <= 2 as $t => 9 as $t + pixels[[0, lane]],
                (pixel, bound) => 9 as $t + if pixel < bound { pixel } else { bound },
            });
            assert_eq!(out, wanted, "{len} by {}", $lanes);
        })*};
    }
    check!(2 f64; 3 f32; 3 u8; 4 f32;);
}

#[test]
fn tail_channels_have_their_own_sums() {
    macro_rules! check {
        ($($lanes:literal $t:ty;)*) => {$(for len in (1..80).chain([600, 5000]) {
            let x = Tensor::from_fn((len, Fixed::<$lanes>), |[at, lane]| ((at * 3 + lane * 5) % 13) as $t);
            let centre = Tensor::from_fn((Fixed::<$lanes>,), |[lane]| lane as $t);
            let total = |lane: usize| (0..len).map(|at| (x[[at, lane]] - lane as $t).powi(2)).sum::<$t>();
            let found = tensor_expr!(sum((x - centre) * (x - centre), axis = 0));
            assert_eq!(found.to_vec(), (0..$lanes).map(total).collect::<Vec<_>>(), "{len} by {}", $lanes);
        })*};
    }
    check!(2 f32; 3 f32; 3 f64; 4 f32; 4 f64;);
}

#[test]
fn windows_of_short_rows_are_summed_as_a_line_only_where_those_continue() {
    let x = Tensor::from_fn([27, 6], |[i, j]| (i * 10 + j) as f32);
    for (size, cols) in [(6, 6), (6, 5), (1, 6), (27, 6), (3, 1)] {
        let wanted =
            Tensor::from_fn([28 - size, cols], |[i, j]| (0..size).map(|k| x[[i + k, j]]).sum::<f32>());
        assert_eq!(tensor_expr!(sum(windows(x[:, :cols], size, axis = 0), axis = -1)), wanted);
    }
}

#[test]
fn long_rows_are_added_once_at_every_alignment() {
    // The last case is shared among threads.
    for (rows, cols) in (60..=110).map(|cols| (40, cols)).chain([(9000, 101)]) {
        let ids: Vec<i32> = (0..rows as i32).map(|row| row * 7 % 23).collect();
        let new = Tensor::from_fn([rows, cols], |[row, col]| ((2 * row + col) % 5) as f32);
        let mut want = Tensor::<f32, _>::zeros([20, cols + 1]);
        for (row, &id) in ids.iter().enumerate().filter(|&(_, &id)| id < 20) {
            (0..cols).for_each(|col| want[[id as usize, col]] += new[[row, col]]);
        }
        let mut out = Tensor::<f32, _>::zeros([23, cols + 1]);
        tensor_expr!(out[ids, :-1] += new);
        assert_eq!(tensor_expr!(out[:20]), want, "{cols}");
        let mut out = Tensor::<f32, _>::zeros([20, cols + 1]);
        tensor_expr!(out[dropped(ids), :-1] += new);
        assert_eq!(out, want, "{cols}");
    }
}

#[test]
fn the_first_extreme_is_found_among_few_columns_or_many_rows() {
    for (few, many) in
        [1, 2, 3, 7, 15, 16, 17].into_iter().flat_map(|few| [32, 127, 128, 131, 3001].map(|many| (few, many)))
    {
        // Each value comes up many times, and line 1 has two NaNs near its end.
        let element = |line: usize, at: usize| {
            if line == 1 && at + 2 >= many { f64::NAN } else { ((at * 7 + line * 5 + 3) % 29) as f64 }
        };
        let first = |line, wanted| (0..many).position(|at| element(line, at) == wanted).unwrap();
        let want = |wanted| {
            (0..few).map(|line| if line == 1 { many - 2 } else { first(line, wanted) }).collect::<Vec<_>>()
        };
        let tall = Tensor::from_fn([many, few], |[at, line]| element(line, at));
        let wide = Tensor::from_fn([few, many], |[line, at]| element(line, at));
        assert_eq!(tensor_expr!(argmax(tall, axis = 0)).to_vec(), want(28.0), "{many} by {few}");
        assert_eq!(tensor_expr!(argmin(tall as f32, axis = 0)).to_vec(), want(0.0), "{many} by {few}");
        assert_eq!(tensor_expr!(argmin(wide, axis = 1)).to_vec(), want(0.0), "{few} by {many}");
    }
}

#[test]
fn stepped_pixels_are_read_and_written_whole() {
    for (cols, edge) in lengths() {
        let element = |[y, x, c]: [usize; 3]| (y * 91 + x * 3 + c) as u8;
        let mut memory = Pages::new(Tensor::from_fn([3, cols, 3], element).as_slice(), edge);
        let mut image = ViewMut::from_slice((3, cols, Fixed::<3>), &mut memory).unwrap();
        let (halved, thinned) = tensor_expr!((image[::2, ::2], image[:, ::-5]));
        assert_eq!(
            halved,
            Tensor::from_fn((2, cols.div_ceil(2), Fixed::<3>), |[y, x, c]| element([2 * y, 2 * x, c]))
        );
        let backwards = |[y, x, c]: [usize; 3]| element([y, cols - 1 - 5 * x, c]);
        assert_eq!(thinned, Tensor::from_fn((3, cols.div_ceil(5), Fixed::<3>), backwards));
        tensor_expr!(image[:, ::5] = thinned);
        let want =
            |[y, x, c]: [usize; 3]| if x % 5 == 0 { backwards([y, x / 5, c]) } else { element([y, x, c]) };
        assert_eq!(image.to_vec(), Tensor::from_fn([3, cols, 3], want).into_vec(), "{cols}");
    }
}
