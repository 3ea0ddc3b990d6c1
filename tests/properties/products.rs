//! Matrix products. Small whole numbers keep float results exact.

use tensor_expr::tensor_expr;

use crate::support::{Array, Value, assert_same, for_each_shape_within};

/// Both have at least two axes.
fn product(a: &Array<i64>, b: &Array<i64>) -> Array<i64> {
    let terms = a.unsqueeze(a.shape.len()).zip(&b.unsqueeze(b.shape.len() - 2), |a, b| a * b);
    terms.reduce(&[terms.shape.len() - 2], |lane| lane.iter().sum())
}

macro_rules! matrix_products {
    ($($name:ident: $t:ty;)*) => {$(
        #[test]
        fn $name() {
            for_each_shape_within::<3>(300_000, |case, [m, k, n]| {
                let [a, b] = [[m, k], [k, n]].map(|shape| case.array::<i64>(&shape, -4..=4));
                let [x, y] = [&a, &b].map(|array| array.map(<$t>::of).placed::<2>(case));
                assert_same(tensor_expr!(x @ y), &product(&a, &b).map(<$t>::of));
            });
        }
    )*};
}

matrix_products! {
    f32_matrices_multiply_at_any_strides: f32;
    f64_matrices_multiply_at_any_strides: f64;
    i32_matrices_multiply_at_any_strides: i32;
    byte_matrices_multiply_and_wrap: u8;
}

#[test]
fn vectors_multiply_from_either_side() {
    for_each_shape_within::<2>(200_000, |case, shape @ [m, n]| {
        let [a, b, c] = [&shape[..], &[m], &[n]].map(|shape| case.array::<i64>(shape, -4..=4));
        let (x, [u, v]) =
            (a.map(f32::of).placed::<2>(case), [&b, &c].map(|v| v.map(f32::of).placed::<1>(case)));
        assert_same(tensor_expr!(x @ v), &product(&a, &c.unsqueeze(1)).index(1, 0).map(f32::of));
        assert_same(tensor_expr!(u @ x), &product(&b.unsqueeze(0), &a).index(0, 0).map(f32::of));
        assert_eq!(tensor_expr!(v @ v).item(), c.data.iter().map(|c| c * c).sum::<i64>() as f32);
    });
}

#[test]
fn leading_axes_broadcast() {
    for_each_shape_within::<5>(200_000, |case, [p, q, m, k, n]| {
        let ([r, s], [t]) = (case.broadcastable([p, q]), case.broadcastable([q]));
        let [a, b, c] =
            [&[r, s, m, k][..], &[t, k, n], &[k, n]].map(|shape| case.array::<i64>(shape, -4..=4));
        let (x, y) = (a.map(f32::of).placed::<4>(case), b.map(f32::of).placed::<3>(case));
        assert_same(tensor_expr!(x @ y + 1), &product(&a, &b).map(|x| x as f32 + 1.0));
        let z = c.placed::<2>(case);
        assert_same(tensor_expr!((x * 2) @ z), &product(&a, &c).map(|x| x as f32 * 2.0));
    });
}

#[test]
fn a_product_may_overwrite_its_own_factor() {
    for_each_shape_within::<1>(200_000, |case, [count]| {
        let n = (count as f64).cbrt() as usize;
        let a = case.array::<i64>(&[n, n], -4..=4);
        let mut x = a.map(f64::of).placed::<2>(case);
        tensor_expr!(x = x @ x.T);
        x.assert_holds(&product(&a, &a.permute(&[1, 0])).map(f64::of));
    });
}
