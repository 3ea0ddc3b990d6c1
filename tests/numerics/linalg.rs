//! The types and errors of linear algebra, and matrices at the ends of the range.

use num_complex::{Complex32, c32};
use tensor_expr::{Batch, Fixed, Tensor, shape, tensor, tensor_expr};

use crate::support::pool;

#[test]
fn types_keep_what_is_known() {
    let (a, b) = (tensor![[2_u8, 0], [0, 4]], [2.0_f64, 2.0]);
    assert_gives!({ solve(a, b) } => f64[2], [1.0, 0.5]);
    assert_gives!({ inv(a) } => f32[2, 2], [[0.5, 0.0], [0.0, 0.25]]);
    assert_gives!({ det(a * Complex32::I) * 1 + 0 } => Complex32[], c32(-8.0, 0.0));
    assert_gives!({ inv(a + 1)[0, 0] + 0 * b[0] } => f64[], 0.35714285714285715);
    let tall = Tensor::full((5, Fixed::<3>, Fixed::<2>), 1.0_f32);
    type Pair<A, B> = (Tensor<f32, A>, Tensor<f32, B>);
    let _: Pair<shape![_, 3, _], shape![_, _, 2]> = tensor_expr!(qr(tall));
    let _: Pair<shape![2], shape![2, 2]> = tensor_expr!(eigh(a));
    let (u, values, vt) = tensor_expr!(svd(a));
    let _: Pair<shape![2, _], shape![_, 2]> = (u, vt);
    assert_eq!(values.to_vec(), [4.0, 2.0]);
    assert_shape!({ lstsq(tall, tall) } => f32[_, 2, 2], [5, 2, 2]);
    assert_shape!({ cholesky(a[:, :{ 2 }]) } => f32[2, 2], [2, 2]);
}

#[test]
fn a_matrix_without_a_result_is_named_and_nothing_is_written() {
    for n in [3, 9] {
        let mut a = tensor_expr!(broadcast_to(eye::<f64>(n), [2, 4, n, n])).into_dyn();
        a[[1, 2, 1, 1]] = 0.0;
        let before = a.clone();
        assert_fails!({ a = inv(a * 2) } => Singular, "matrix at [1, 2] is singular: pivot 1 is zero", "inv(a * 2)");
        assert_eq!(a, before);
        assert_fails!({ solve(a[1, 2], ones::<f32>([n])) } => Singular, "matrix is singular");
        assert_fails!({ cholesky(a) } => Singular, "[1, 2] is not positive definite: pivot 1");
        assert_eq!(tensor_expr!(det(a[1])).to_vec(), [1.0, 1.0, 0.0, 1.0]);
        for odd in [f64::NAN, f64::INFINITY] {
            a[[0, 1, 2, 0]] = odd;
            let mut pivotless = tensor_expr!(a[1, 2] * 0);
            pivotless[[1, 2]] = odd;
            assert!(tensor_expr!(det(pivotless)).item().is_nan());
            assert_fails!({ svd(a) } => Singular, "[0, 1] has an element that is NaN or infinite");
            assert_fails!({ eigh(a) } => Singular, "NaN");
            assert_fails!({ cholesky(a[0]) } => Singular, "[1] is not positive definite");
        }
    }
    let (wide, mut samples) = (Tensor::full([2, 3], 1.0), Batch::from(vec![tensor![[2.0]], tensor![[0.0]]]));
    assert_fails!({ samples = inv(samples) } => Singular, "(sample 1)");
    assert_eq!(samples[0], tensor![[2.0]]);
    assert_fails!({ inv(wide) } => Shape, "square matrices, found shape [2, 3]");
    assert_fails!({ lstsq(wide, wide[0]) } => Shape, "shape [3] does not fit matrices of shape [2, 3]");
}

#[test]
fn the_scale_of_a_matrix_costs_no_digits() {
    let a = tensor_expr!(random_normal::<f64>(5, [40, 40]));
    let factors = |a: &Tensor<f64, shape![40, 40]>| tensor_expr!(let (_, s, _) = svd(a); let (w, _) = eigh(a); let (_, r) = qr(a); concat([s, w, diagonal(r)]));
    for scale in [2_f64.powi(900), 2_f64.powi(-900)] {
        let (scaled, plain) = (factors(&tensor_expr!(a * scale)), factors(&a));
        assert_eq!(tensor_expr!(scaled / scale), plain);
    }
    for n in [4, 8] {
        let diagonal = tensor_expr!(eye::<f64>(n) * where(arange(n) < n / 2, 1e300, 1e-300));
        assert!((tensor_expr!(det(diagonal)).item() - 1.0).abs() < 1e-14);
    }
}

#[test]
fn a_fit_to_many_single_precision_points_keeps_its_weak_directions() {
    let fit = tensor_expr! {
        let t = arange(20_000)[:, None] / 20_000;
        let powers = t ** arange(4);
        lstsq(powers, powers @ [1.0, -2.0, 3.0, 4.0])
    };
    assert!(tensor_expr!(max(abs(fit - [1, -2, 3, 4]))).item() < 1e-4, "{fit}");
}

#[test]
fn threads_share_a_stack_and_keep_its_bits() {
    let (a, b) =
        tensor_expr!((random_normal::<f32>(1, [30_000, 3, 3]), random_normal::<f32>(2, [30_000, 3, 1])));
    let alone = tensor_expr!(#![serial] solve(a, b));
    assert_eq!(pool(3).install(|| tensor_expr!(solve(a, b))), alone);
    assert!(tensor_expr!(all(abs(a @ alone - b) <= 1e-5 * (abs(a) @ abs(alone)))).item());
}

#[test]
fn least_squares_keep_a_singular_value_down_to_the_cut_off() {
    for (small, wanted) in [(1e-6, 3.0), (1e-13, 3.0), (1e-15, 3.0), (1e-16, 0.0), (1e-200, 0.0), (0.0, 0.0)]
    {
        let (a, b) = (tensor![[1.0_f64, 0.0], [0.0, small], [0.0, 0.0]], [2.0, 3.0 * small, 7.0]);
        let x = tensor_expr!(lstsq(a, b));
        assert!((x[[0]] - 2.0).abs() < 1e-14 && (x[[1]] - wanted).abs() < 1e-14, "{small}: {x}");
    }
}
