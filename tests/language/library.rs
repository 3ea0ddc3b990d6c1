//! The types, layouts, empty cases and errors of the library's functions. `tests/numpy` has their values.

use tensor_expr::{Batch, Float, Shape, Tensor, shape, tensor, tensor_expr};

use crate::support::{grid, pool};

const NAN: f32 = f32::NAN;
const INF: f32 = f32::INFINITY;

#[test]
fn static_extents_are_kept_unless_an_axis_is_resized() {
    let (x, v, n) = (tensor![[1, 5, 2], [4, 3, 6]], tensor![1_u8, 2, 3], 2);
    assert_shape!({ flip(cumprod(x, axis = 0), axis = 1) } => i64[2, 3], [2, 3]);
    assert_shape!({ diff(x) } => i32[2, _], [2, 2]);
    assert_shape!({ tile(repeat(x, 2, axis = 0), 2, axis = 0) } => i32[_, 3], [8, 3]);
    assert_shape!({ triu(x[:1]) } => i32[1, 3], [1, 3]);
    assert_shape!({ diagonal(x[None]) } => i32[1, _], [1, 2]);
    assert_shape!({ outer(v, x[:, 0]) } => i32[3, 2], [3, 2]);
    assert_shape!({ cross(x, v) } => i32[2, 3], [2, 3]);
    assert_shape!({ eye::<f64>(3) + ones::<f32>([n, 1, 1]) } => f64[_, 3, 3], [2, 3, 3]);
    assert_shape!({ let (values, _) = topk(x, 2); values } => i32[2, _], [2, 2]);
    assert_shape!({ take_along_axis(x, argsort(x)[:, :1], axis = 1) } => i32[2, 1], [2, 1]);
    assert_shape!({ histogram(x, 4, [0, 9]) + bincount(v, n + 2) } => u64[4], [4]);
    assert_shape!({ median(x, axis = 0, keepdims = true) + logsumexp(x, axis = 0) } => f32[1, 3], [1, 3]);
    assert_shape!({ searchsorted(v, x) * isin(x, v) } => usize[2, 3], [2, 3]);
    assert_shape!({ random_normal::<f32>(1, [n, 3]) } => f32[_, 3], [2, 3]);
    assert_shape!({ einsum("ij,kj->ki", x, { grid(1, 3) }) } => i32[_, 2], [1, 2]);
    assert_shape!({ einsum("...j,j->j...", { grid(1, 3) }, v) } => i32[3, _], [3, 1]);
    assert_gives!({ einsum("i,j->", v, v) } => u8[], 36);
}

#[test]
fn default_floats_are_computed_in_the_width_of_their_use() {
    let (ids, zero) = (tensor![1, 2, 10], tensor![0.0_f64]);
    assert_gives!({ zero + norm(ids) } => f64[1], [105.0_f64.sqrt()]);
    assert_gives!({ zero + quantile(ids / 3, 1) + nanmean(ids) * 0 } => f64[1], [10.0 / 3.0]);
    assert_gives!({ zero + interp(1, [0, 3], [0, 1]) } => f64[1], [1.0 / 3.0]);
    assert_gives!({ zero + einsum("i,i,i", ids / 3, [1, 0, 0], ids) } => f64[1], [1.0 / 3.0]);
    assert_gives!({ zero + lerp(0, 1, 0.1) * relu(1) + unique(ids * 0.1)[0] } => f64[1], [0.2]);
    assert_gives!({ isin(zero + 0.1, ids / 10) } => bool[1], [true]);
    assert_gives!({ #![float = f64] hypot(ids[:1], 1) } => f64[1], [2.0_f64.sqrt()]);
}

#[test]
fn generic_floats_and_shapes_are_accepted() {
    fn all_of<T: Float, S: Shape>(x: &Tensor<T, S>) -> Tensor<T, S> {
        tensor_expr!(
            relu(x) * sign(gelu(x) + silu(x) + softplus(x)) + median(x) + nanmax(x) + 0 * logsumexp(x)
        )
    }
    fn noise<T: Float>(x: &Tensor<T, shape![_, 2]>) -> Tensor<T, shape![_, 2]> {
        tensor_expr!(einsum("ij,jk,kl", x, eye::<T>(2), eye::<T>(2)) + 0 * random_normal::<T>(1, [2]))
    }
    assert_eq!(all_of(&tensor![[1.0_f64, -3.0]]), tensor![[1.0, 0.0]]);
    assert_eq!(noise(&Tensor::full((1, tensor_expr::Fixed::<2>), 2.0_f32)).to_vec(), [2.0, 2.0]);
}

#[test]
fn nothing_has_a_defined_result() {
    let (x, m) = (Vec::<f32>::new(), Tensor::<f32, _>::zeros([2, 0]));
    assert_gives!({ [logsumexp(x), norm(x), median(x), quantile(x, 0), nansum(x), nanmean(x)] } => f32[6], [-INF, 0.0, NAN, NAN, 0.0, NAN]);
    assert_gives!({ logsumexp(m, axis = 1) } => f32[_], [-INF, -INF]);
    assert_gives!({ trace(m) + einsum("ij,kj->i", m, m) + einsum("ij,kj", m, m)[0] } => f32[_], [0.0, 0.0]);
    assert_gives!({ searchsorted(x, [1, 2]) + isin([1, 2], x) + histogram(x, 2, [0, 1]) + bincount(x as u8, 2) } => u64[2], [0, 0]);
    assert_shape!({ concat([unique(m), diff(x), cumprod(x), log_softmax(x), repeat(x, 2), tile([1.0], 0), interp(x, [0], [0])]) } => f32[_], [0]);
    assert_shape!({ let (values, _) = topk(m, 3); triu(values) } => f32[_, _], [2, 0]);
    assert_shape!({ median(m, axis = 0) } => f32[_], [0]);
    assert_fails!({ nanmax(x) } => Empty);
    assert_fails!({ interp([1], x, x) } => Empty, "no points");
}

#[test]
fn bad_arguments_are_named() {
    let (x, v, minus) = (grid(2, 3), vec![0, 1, 2, 3], -1);
    assert_fails!({ quantile(x, 1.5) } => Index, "1.5", "quantile(x, 1.5)");
    assert_fails!({ quantile(x[:0], NAN, axis = 1) } => Index, "NaN");
    assert_fails!({ topk(x, minus) } => Shape, "-1", "topk(x, minus)");
    assert_fails!({ repeat(v, minus) } => Shape, "-1");
    assert_fails!({ tile(v, i64::MAX) } => TooLarge);
    assert_fails!({ eye::<f32>(minus) } => Shape, "-1");
    assert_fails!({ random_normal::<f32>(0, [minus]) } => Shape, "-1");
    assert_fails!({ bincount(v, 3) } => Index, "index 3", "3 bins");
    assert_fails!({ bincount(v - 1, 9) } => Index, "index -1");
    assert_fails!({ bincount(v, i64::MAX) } => TooLarge);
    assert_fails!({ histogram(v, minus + 1, [0, 1]) } => Shape, "one bin");
    assert_fails!({ histogram(v, 2, [1, 1]) } => Shape, "from 1 to 1");
    assert_fails!({ histogram(v, 2, [0, INF]) } => Shape, "inf");
    assert_fails!({ interp(x, v, v[1:]) } => Shape, "4 positions", "3 values");
    assert_fails!({ take_along_axis(x, x, axis = 1) } => Index, "index 10", "axis 1");
    assert_fails!({ take_along_axis(x, x.T * 0, axis = 1) } => Shape, "[2, 3]", "[3, 2]");
    assert_fails!({ cross(v, x) } => Shape, "[4]", "cross(v, x)");
    assert_fails!({ einsum("ij,jk", x, x) } => Shape, "'j'", "3 and 2");
    assert_fails!({ einsum("bij,bkj->bik", x[None], stack([x, x])[:minus + 3]) } => Shape, "'b'", "1 and 2");
    assert_fails!({ einsum("ii", x) } => Shape, "'i'");
    assert_fails!({ einsum("...,...", x, v) } => Shape, "3 and 4");
}

#[test]
fn a_u64_beside_a_signed_type_keeps_its_true_value() {
    let (hashes, signed) = (tensor![1, 5, u64::MAX], tensor![-1_i32, 5]);
    assert_gives!({ searchsorted(hashes, signed, right = true) } => usize[2], [0, 2]);
    assert_gives!({ searchsorted(signed, hashes) } => usize[3], [1, 1, 2]);
    assert_gives!({ isin(hashes, signed) } => bool[3], [false, true, false]);
    assert_gives!({ isin(signed, hashes) } => bool[2], [false, true]);
    assert_gives!({ isin(signed, hashes[2:]) } => bool[2], [false, false]);
}

#[test]
fn functions_with_an_axis_keep_the_layout() {
    let x = grid(2, 3).with_layout("HW").unwrap();
    let all = tensor_expr!((
        flip(cumprod(diff(x), axis = 0), axis = 0),
        tile(repeat(x, 2, axis = 0), 2, axis = 1),
        log_softmax(take_along_axis(x, x * 0, axis = 0), axis = 1),
        median(x, axis = "W") + logsumexp(x, axis = "W") + nanmin(x, axis = "W"),
    ));
    assert_eq!([all.0.layout(), all.1.layout(), all.2.layout(), all.3.layout()], ["HW", "HW", "HW", "H"]);
    let (values, positions) = tensor_expr!(topk(x, 1));
    assert_eq!([values.layout(), positions.layout()], ["HW"; 2]);
}

#[test]
fn each_sample_of_a_batch_is_worked_alone() {
    let (x, ks) = (Batch::from(vec![grid(2, 3), grid(3, 4)]), tensor![1, 2]);
    let k = Batch::from_outer(&ks);
    macro_rules! each {
        ($x:ident $k:ident; $({ $($program:tt)* })*) => {$(
            let all = tensor_expr!($($program)*);
            for (at, sample) in all.iter().enumerate() {
                let ($x, $k) = (&$x[at], &$k[at]);
                assert_eq!(*sample, tensor_expr!($($program)*), "{}", stringify!($($program)*));
            }
        )*};
    }
    each! {
        x k;
        { let (values, at) = topk(x % 4, k); values + at }
        { quantile(x, k / 4, axis = 1) + trace(triu(x, k = k)) + nanmean(x) }
        { unique(repeat(x % 5, k, axis = 0)) }
        { bincount(x % 3, k + 2) + histogram(x, k + 2, [0, k * 9]) }
        { interp(2.5, x[0] * k, x[1]) + searchsorted(x[1], 11) + isin(x, [2, 11]) }
        { einsum("ij,kj,k", x, x, x[:, k]) + einsum("ij,j", x, x[k]) }
        { random_uniform::<f32>(k, [3]) + random_normal::<f32>(k, [shape(x)[0], 1]) }
    }
}

#[test]
fn the_target_may_be_read_by_any_function() {
    let mut x = grid(3, 3);
    tensor_expr!(x = einsum("ij->ji", x));
    tensor_expr!(x[0] = searchsorted(x[0], x[0] + 1) as i32 + take_along_axis(x[0], [2, 1, 0]));
    tensor_expr!(x = tril(flip(x, axis = 0)) + trace(x) as i32 * 0);
    assert_eq!(x.to_vec(), [2, 0, 0, 1, 11, 0, 21, 12, 3]);
}

#[test]
fn a_random_element_depends_only_on_its_seed_and_position() {
    let n = 300_001;
    let whole = tensor_expr!(#![serial] random_uniform::<f32>(-5, [n]));
    assert_eq!(pool(3).install(|| tensor_expr!(random_uniform::<f32>({ u64::MAX - 4 }, [n]))), whole);
    assert_eq!(tensor_expr!(random_uniform::<f32>(-5, [n])[3::7] + 0), tensor_expr!(whole[3::7]));
    assert_eq!(
        tensor_expr!(random_uniform::<f32>(-5, [n - 1, 3])[1:9999, 1:].T),
        tensor_expr!(reshape(whole[:29997], [-1, 3])[1:, 1:].T)
    );
    let (wide, normal) = tensor_expr!((random_uniform::<f64>(1, [n]), random_normal::<f64>(1, [n])));
    assert_eq!(tensor_expr!(random_uniform::<f64>(1, [n])[1:] * 1), tensor_expr!(wide[1:]));
    let moments = tensor_expr!([
        mean(whole) - 0.5,
        var(wide) - 1 / 12,
        mean(normal),
        var(normal) - 1,
        mean(normal * wide)
    ]);
    assert!(tensor_expr!(all(abs(moments) < 0.01) && min(whole) >= 0 && max(whole) < 1).item(), "{moments}");
}

#[test]
fn a_mean_that_skips_nan_is_as_safe_as_the_plain_one() {
    let (x, ids) = (
        tensor![[3e38_f32, NAN, 3e38, NAN], [5.0, 5.0, NAN, 5.0], [INF, 1.0, NAN, 1.0]],
        [1_i64 << 40, 3, -(1 << 40)],
    );
    assert_gives!({ nanmean(x, axis = 1) } => f32[3], [3e38, 5.0, INF]);
    assert_gives!({ nanmean(ids) } => f32[], 1.0);
}
