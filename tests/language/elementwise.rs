//! Operators, functions and broadcasting.

use tensor_expr::{Fixed, Tensor, tensor, tensor_expr};

use crate::support::grid;

#[test]
fn integers_wrap() {
    let (x, minus_one) = ([i8::MIN, i8::MAX], [-1_i8]);
    assert_gives!({ x + x } => i8[2], [0, -2]);
    assert_gives!({ abs(-x) } => i8[2], [i8::MIN, i8::MAX]);
    assert_gives!({ idiv(x, minus_one) + x % minus_one } => i8[2], [i8::MIN, -i8::MAX]);
}

#[test]
fn each_division_rounds_its_own_way() {
    let (a, b) = ([7, -7, 7, -7], [2, 2, -2, -2]);
    assert_gives!({ a / b } => f32[4], [3.5, -3.5, -3.5, 3.5]);
    assert_gives!({ idiv(a, b) } => i32[4], [3, -3, -3, 3]);
    assert_gives!({ a % b } => i32[4], [1, -1, 1, -1]);
    assert_gives!({ floor_div(a, b) } => i32[4], [3, -4, -4, 3]);
    assert_gives!({ floor_mod(a, b) } => i32[4], [1, 1, -1, -1]);
    assert_gives!({ floor_mod(a, 2.5) + idiv(a, 2.0) } => f32[4], [5.5, -3.0, 5.5, -3.0]);
}

#[test]
fn powers_of_integers_are_integers() {
    let (bases, exponents) = ([2, 1, -1, 0, 3], [-1, -5, -3, -1, 4]);
    assert_gives!({ pow(bases, exponents) } => i32[5], [0, 1, -1, 0, 81]);
    assert_gives!({ fpow(bases[0], exponents[0]) } => f32[], 0.5);
}

#[test]
fn shifts_keep_the_left_type_and_wrap_their_count() {
    let (x, counts) = ([-128_i8, 1], [9_u64, 7]);
    assert_gives!({ x >> counts } => i8[2], [-64, 0]);
    assert_gives!({ x << counts } => i8[2], [0, -128]);
    assert_gives!({ ~x ^ !x | 1i8 } => i8[2], [1, 1]);
}

#[test]
fn nan_propagates_through_min_max_and_clamp() {
    let x = [f32::NAN, -1.0, 3.0, f32::INFINITY];
    assert_gives!({ max(1, x) } => f32[4], [f32::NAN, 1.0, 3.0, f32::INFINITY]);
    assert_gives!({ min(x, 1) } => f32[4], [f32::NAN, -1.0, 1.0, 1.0]);
    assert_gives!({ clamp(x, 2, 1) } => f32[4], [f32::NAN, 1.0, 1.0, 1.0]);
    assert_gives!({ is_nan(x) || !is_finite(x) && x != x } => bool[4], [true, false, false, false]);
}

#[test]
fn rounding_keeps_the_sign_of_zero_and_takes_ties_away() {
    let x = [-0.25_f64, 2.5, -1.5];
    assert_gives!({ round(x) } => f64[3], [-0.0, 3.0, -2.0]);
    assert_gives!({ ceil(x) } => f64[3], [-0.0, 3.0, -1.0]);
    assert_gives!({ floor(x) + trunc(x) * 10 } => f64[3], [-1.0, 22.0, -12.0]);
}

#[test]
fn a_product_is_fused_with_a_sum_only_on_request() {
    let x = vec![1.0 + f32::EPSILON; 64];
    assert_eq!(tensor_expr!(x * x - x * x).to_vec(), [0.0; 64]);
    assert_eq!(tensor_expr!(mul_add(x, x, -(x * x))).to_vec(), [f32::EPSILON * f32::EPSILON; 64]);
}

#[test]
fn each_math_function_is_the_one_that_it_names() {
    let x = [0.625_f64];
    macro_rules! check {
        ($($name:ident $want:expr),*) => {$(
            let got: f64 = tensor_expr!($name(x))[[0]];
            assert!((got / $want(x[0]) - 1.0).abs() < 1e-14, "{} gives {got}", stringify!($name));
        )*};
    }
    check! {
        cbrt f64::cbrt, exp f64::exp, exp2 f64::exp2, expm1 f64::exp_m1, log f64::ln, ln f64::ln,
        log2 f64::log2, log10 f64::log10, log1p f64::ln_1p,
        sin f64::sin, cos f64::cos, tan f64::tan, asin f64::asin,
        acos f64::acos, atan f64::atan, sinh f64::sinh, cosh f64::cosh, tanh f64::tanh, asinh f64::asinh,
        atanh f64::atanh, rsqrt |x: f64| 1.0 / x.sqrt(), sigmoid |x: f64| 1.0 / (1.0 + (-x).exp()),
        erf |_| 0.623_240_882_188_418
    }
    assert!((tensor_expr!(acosh(x + 1))[[0]] - 1.625_f64.acosh()).abs() < 1e-14);
    assert!((tensor_expr!(atan2(x, -2))[[0]] - x[0].atan2(-2.0)).abs() < 1e-14);
    assert_gives!({ exp([0u8]) } => f32[1], [1.0]);
}

#[test]
fn broadcasting_keeps_whatever_is_static() {
    let (column, row, free) = (tensor![[1], [2]], tensor![10, 20, 30], grid(1, 1));
    assert_gives!({ column + row } => i32[2, 3], [[11, 21, 31], [12, 22, 32]]);
    assert_gives!({ column + free } => i32[2, _], [[1], [2]]);
    let nothing = Tensor::<i32, _>::zeros((0, Fixed::<1>));
    assert_shape!({ nothing + row } => i32[_, 3], [0, 3]);
}

#[test]
fn a_math_function_broadcasts_an_argument_of_fewer_axes() {
    for len in [1, 3, 100, 20_000] {
        let (x, k) = (Tensor::from_fn([2, len], |[i, j]| (i + j % 5) as i32), 3);
        let exponents = Tensor::from_fn([len], |[j]| (j % 3) as i32);
        let power =
            |exponent: &dyn Fn(usize) -> u32| Tensor::from_fn([2, len], |[i, j]| x[[i, j]].pow(exponent(j)));
        assert_eq!(tensor_expr!(pow(x, k)), power(&|_| 3));
        assert_eq!(tensor_expr!(pow(x[1], k)).to_vec(), power(&|_| 3).as_slice()[len..]);
        assert_eq!(tensor_expr!(pow(x, exponents)), power(&|j| j as u32 % 3));
        assert_eq!(
            tensor_expr!(pow(k, x[0])).to_vec(),
            (0..len).map(|j| 3_i32.pow(j as u32 % 5)).collect::<Vec<_>>()
        );
        let fours = vec![4.0_f32; len];
        assert!(tensor_expr!(all(abs(fours * *-0.5 - 0.5) < 1e-6)).item());
    }
}
