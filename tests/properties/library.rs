//! The library's functions against plain definitions, at sizes that reach the adapter and its threads.

use tensor_expr::tensor_expr;

use crate::support::{Array, Case, assert_close, assert_same, for_each_shape_within};

fn numbers(case: &mut Case, shape: &[usize]) -> Array<i32> {
    let most = case.pick(&[3, 300, 1 << 30]);
    case.array(shape, -most..=most)
}

fn sorted(elements: &[i32]) -> Vec<i32> {
    let mut sorted = elements.to_vec();
    sorted.sort_unstable();
    sorted
}

#[test]
fn quantiles_interpolate_the_sorted_elements() {
    for_each_shape_within::<3>(200_000, |case, shape| {
        let (a, q) = (case.array::<i32>(&shape, -999..=999), case.below(9) as f64 / 8.0);
        let want = |axes: &[usize]| {
            a.reduce(axes, |terms| {
                let (terms, place) = (sorted(terms), (terms.len() as f64 - 1.0) * q);
                let [low, high] = [place.floor(), place.ceil()]
                    .map(|at| terms.get(at as usize).map_or(f64::NAN, |&v| v.into()));
                low + (high - low) * place.fract()
            })
        };
        let x = a.placed::<3>(case);
        assert_close(tensor_expr!(quantile(x, q, axis = 1)), &want(&[1]), 0.0);
        assert_close(tensor_expr!(quantile(x as f64, q, axis = [0, 2])), &want(&[0, 2]), 0.0);
    });
}

#[test]
fn topk_is_the_start_of_a_stable_order() {
    for_each_shape_within::<2>(200_000, |case, shape| {
        let (a, k) = (numbers(case, &shape), case.pick(&[0, 1, 3, 40]));
        let order = |line: &[i32]| {
            let mut order: Vec<_> = (0..line.len()).collect();
            order.sort_by_key(|&at| !line[at]);
            order
        };
        let (x, first) = (a.placed::<2>(case), shape.map(|size| (0..size.min(k)).collect::<Vec<_>>()));
        let ((values, positions), (_, columns)) =
            (tensor_expr!(topk(x, k)), tensor_expr!(topk(!x, k, axis = 0, largest = false)));
        assert_same(positions, &a.map_lanes(1, order).take(1, &first[1]));
        assert_same(
            values,
            &a.map_lanes(1, |line| sorted(line).into_iter().rev().collect()).take(1, &first[1]),
        );
        assert_same(columns, &a.map_lanes(0, order).take(0, &first[0]));
    });
}

#[test]
fn take_along_axis_picks_from_each_line() {
    for_each_shape_within::<3>(200_000, |case, [l, m, n]| {
        let (len, own) = (1 + case.below(9), case.broadcastable([l, m, n]));
        let (table, indices) = (numbers(case, &[own[0], len, own[2]]), case.indices(&[l, m, n], len));
        let (x, at, whole) =
            (table.placed::<3>(case), indices.placed::<3>(case), table.broadcast(&[l, len, n]));
        let want = Array::positions(&[l, m, n]).zip(&indices, |flat, index| {
            whole.data[(flat / (m * n) * len + index.rem_euclid(len as i64) as usize) * n + flat % n]
        });
        assert_same(tensor_expr!(take_along_axis(x, at, axis = 1)), &want);
        assert_same(
            tensor_expr!(!take_along_axis(permute(!x, [2, 0, 1]), permute(at * 1, [2, 0, 1]), axis = 2)),
            &want.permute(&[2, 0, 1]),
        );
    });
}

#[test]
fn lookups_and_counts_agree_with_searches() {
    for_each_shape_within::<2>(200_000, |case, shape| {
        let len = case.pick(&[0, 1, 2, 7, 100]);
        let (a, b) = (numbers(case, &shape), numbers(case, &[len]));
        let (order, (x, set)) = (sorted(&b.data), (a.placed::<2>(case), b.placed::<1>(case)));
        assert_same(
            tensor_expr!(searchsorted(order, x)),
            &a.map(|v| order.partition_point(|&entry| entry < v)),
        );
        assert_same(
            tensor_expr!(searchsorted(order as f64, x, right = true)),
            &a.map(|v| order.partition_point(|&entry| entry <= v)),
        );
        assert_same(tensor_expr!(isin(!x, !set)), &a.map(|v| order.binary_search(&v).is_ok()));

        let (mut distinct, mut counts) = (sorted(&a.data), [0_u64; 8]);
        distinct.dedup();
        a.data.iter().for_each(|v| counts[(v & 7) as usize] += 1);
        assert_eq!(tensor_expr!(unique(x)).to_vec(), distinct);
        assert_eq!(tensor_expr!(bincount(x & 7, 8)).to_vec(), counts);
        assert_eq!(
            tensor_expr!(histogram(broadcast_to(x & 7, [2, shape(x)[0], shape(x)[1]]), 8, [0, 7])).to_vec(),
            counts.map(|count| 2 * count)
        );
        assert_close(
            tensor_expr!(interp(x as f64, [-2, 0, 4], [1, 0, 8])),
            &a.map(|v| f64::from(v.clamp(-2, 4))).map(|v| (2.0 * v).max(-v / 2.0)),
            0.0,
        );
    });
}

#[test]
fn functions_of_positions_move_the_right_elements() {
    for_each_shape_within::<3>(100_000, |case, shape @ [_, m, n]| {
        let (a, times, k) = (numbers(case, &shape), case.below(4), case.between(-3, 3));
        let (x, along) = (a.placed::<3>(case), |size: usize, source: &dyn Fn(usize) -> usize| {
            (0..size * times).map(source).collect::<Vec<_>>()
        });
        assert_same(tensor_expr!(repeat(x, times, axis = 2)), &a.take(2, &along(n, &|at| at / times)));
        assert_same(tensor_expr!(!tile(!x, times, axis = 1)), &a.take(1, &along(m, &|at| at % m)));
        let upper = Array::positions(&[m, n]).map(|at| (at % n) as i64 - (at / n) as i64 >= k);
        assert_same(tensor_expr!(triu(x, k = k)), &a.zip(&upper, |v, keeps| if keeps { v } else { 0 }));
        let diagonal: Vec<_> = (0..m.min(n)).map(|at| at * (n + 1)).collect();
        assert_same(tensor_expr!(!diagonal(!x)), &a.reshape(&[shape[0], m * n]).take(1, &diagonal));
        let running = |line: &[i32]| {
            let step = |product: &mut i64, &v: &i32| {
                *product = product.wrapping_mul((v | 1).into());
                Some(*product)
            };
            line.iter().scan(1, step).collect()
        };
        assert_same(tensor_expr!(cumprod(x | 1, axis = 1)), &a.map_lanes(1, running));
    });
}

/// The sum of products over all positions of all letters.
fn plain_einsum(subscripts: &str, operands: &[&Array<i32>], size: impl Fn(char) -> usize) -> Array<i32> {
    let (terms, result) = subscripts.split_once("->").unwrap();
    let mut letters: Vec<_> = terms.replace(',', "").chars().collect();
    letters.sort_unstable();
    letters.dedup();
    let shape: Vec<_> = result.chars().map(&size).collect();
    let mut totals = vec![0_i32; shape.iter().product()];
    for mut flat in 0..letters.iter().map(|&letter| size(letter)).product() {
        let mut at = [0; 128];
        letters
            .iter()
            .for_each(|&letter| (at[letter as usize], flat) = (flat % size(letter), flat / size(letter)));
        let place =
            |term: &str| term.chars().fold(0, |place, letter| place * size(letter) + at[letter as usize]);
        totals[place(result)] +=
            terms.split(',').zip(operands).map(|(term, operand)| operand.data[place(term)]).product::<i32>();
    }
    Array::new(&shape, totals)
}

#[test]
fn einsum_is_a_sum_of_products() {
    for_each_shape_within::<3>(30_000, |case, [i, j, k]| {
        let others = [(); 7].map(|()| 1 + case.below(2));
        let size = |letter| {
            if letter < 'i' {
                others[letter as usize - 'a' as usize]
            } else {
                [i, j, k][letter as usize - 'i' as usize]
            }
        };
        macro_rules! check {
            ($($subscripts:literal $(as $plain:literal)?: $($x:ident $rank:literal),*;)*) => {$({
                let plain = [$($plain,)? $subscripts][0];
                let mut terms = plain.split(['-', ',']);
                $(let $x = case.array::<i32>(&terms.next().unwrap().chars().map(size).collect::<Vec<_>>(), -3..=3);)*
                let want = plain_einsum(plain, &[$(&$x),*], size);
                $(let $x = $x.placed::<$rank>(case);)*
                assert_same(tensor_expr!(einsum($subscripts, $(-(-$x)),*)), &want);
            })*};
        }
        check! {
            "ijk->ki": x 3;
            "aija->j": x 4;
            "aij,akj->kai": x 3, y 3;
            "ija,kjb->aibk": x 3, y 3;
            "ijk,kji->j": x 3, y 3;
            "ik,j->kji": x 2, y 1;
            "...ij,j...k->k...i" as "abij,jbk->kabi": x 4, y 3;
            "ij,jk,ka,ab->ib": x 2, y 2, z 2, w 2;
            "ai,aj,ak->ijk": x 2, y 2, z 2;
            "abcdei,abcdfi->abcdfe": x 6, y 6;
            "abcdef,defgij->abcgij": x 6, y 6;
        }
    });
}

/// The distance in units of the last place of `f32`.
fn ulps(got: f32, want: f64) -> f64 {
    let size = (want as f32).abs();
    if got == want as f32 { 0.0 } else { (f64::from(got) - want).abs() / f64::from(size.next_up() - size) }
}

#[test]
fn elementwise_functions_are_accurate_over_the_whole_range() {
    let (case, n) = (&mut Case::new(0), 200_000);
    let mut floats = |most: i64| -> Vec<f32> {
        (0..n)
            .map(|_| {
                (case.between(-most << 16, (most - 22) << 16) as f64 / 65536.0).exp2() as f32
                    * case.pick(&[-1.0, 1.0])
            })
            .collect()
    };
    let (x, y, near) = (floats(149), floats(149), floats(29));
    let got = tensor_expr!(stack([
        hypot(x, y),
        hypot(x, x * 0.7),
        softplus(near),
        round_even(near),
        logaddexp(abs(near), x)
    ]));
    for at in 0..n {
        let [x, part, y, near] = [x[at], x[at] * 0.7, y[at], near[at]].map(f64::from);
        let log_sum = |a: f64, b: f64| a.max(b) + (-(a - b).abs()).exp().ln_1p();
        let want =
            [x.hypot(y), x.hypot(part), log_sum(near, 0.0), near.round_ties_even(), log_sum(near.abs(), x)];
        for (row, (want, bound)) in want.into_iter().zip([2.0, 2.0, 4.0, 0.0, f64::INFINITY]).enumerate() {
            let is_near = (f64::from(got[[row, at]]) - want).abs() < 4e-7 * want.abs().max(1.0);
            assert!(
                is_near && ulps(got[[row, at]], want) <= bound,
                "row {row} at {x}, {y}, {near}: {}",
                got[[row, at]]
            );
        }
    }
    let scales = [1e-320, 1e-200, 1e-100, 1.0, 1e150, 1e200, 1e307_f64];
    assert!(
        tensor_expr!(all(is_close(hypot(3 * scales, 4 * scales), 5 * scales, rtol = 1e-15, atol = 0))).item()
    );
}
