//! The types of complex values, their special values, and the containers that hold them.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use num_complex::{Complex, Complex32, Complex64, c32, c64};
use tensor_expr::{
    AnyElement, AnyTensor, Batch, DType, Element, ErrorKind, Fixed, Float, Tensor, npy, shape, tensor,
    tensor_expr,
};

use crate::support::{assert_error, pool};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[test]
fn a_real_type_beside_a_complex_one_promotes_as_the_floats_do() {
    let (z, w, i) = ([c32(1.0, 2.0)], [c64(0.0, 1.0)], Complex64::I);
    let (bytes, wide, gain) = ([2_u8], [2.0_f64], 0.5_f64);
    assert_gives!({ z * bytes + 1 } => Complex32[1], [c32(3.0, 4.0)]);
    assert_gives!({ gain * z } => Complex32[1], [c32(0.5, 1.0)]);
    assert_gives!({ wide + z } => Complex64[1], [c64(3.0, 2.0)]);
    assert_gives!({ z * w } => Complex64[1], [c64(-2.0, 1.0)]);
    assert_gives!({ z * i } => Complex64[1], [c64(-2.0, 1.0)]);
    assert_gives!({ bytes as Complex64 } => Complex64[1], [c64(2.0, 0.0)]);
    assert_gives!({ w as Complex32 } => Complex32[1], [c32(0.0, 1.0)]);
    assert_gives!({ complex(bytes, 1) } => Complex32[1], [c32(2.0, 1.0)]);
    assert_gives!({ abs(complex(wide, 1.5)) } => f64[1], [2.5]);
    assert_gives!({ [i, 2] } => Complex64[2], [i, c64(2.0, 0.0)]);
    assert_gives!({ full([2], i) + eye::<Complex32>(2)[0] } => Complex64[2], [c64(1.0, 1.0), i]);
    assert_gives!({ real(bytes) + imag(bytes) + conj(bytes) } => u8[1], [4]);
    assert_gives!({ angle(-wide) } => f64[1], [PI]);
    assert_gives!({ map(|z| z.inv(), w) } => Complex64[1], [c64(0.0, -1.0)]);
}

#[test]
fn complex_values_of_default_floats_take_the_width_of_their_use() {
    let (one, mut out) = ([1.0_f64], [Complex64::ZERO]);
    assert_gives!({ complex(0.1, arange(1) + 0.2) } => Complex32[1], [c32(0.1, 0.2)]);
    assert_gives!({ complex(0.1, arange(1) + 0.2) * one } => Complex64[1], [c64(0.1, 0.2)]);
    assert_gives!({ #![float = f64] complex(0.1, 0.2) } => Complex64[], c64(0.1, 0.2));
    assert_gives!({ imag(sum(full([2], complex(0, 0.1)))) + 0 * one } => f64[1], [0.2]);
    tensor_expr!(out = exp(complex(0, arange(1) + 1)));
    assert!((out[0] - Complex64::cis(1.0)).norm() < 1e-15);
    tensor_expr!(let turn = fft(arange(1) + 0.1); out = turn * Complex64::ONE + turn);
    assert_eq!(out, [c64(0.2, 0.0)]);
}

/// Checks a function of `z` on rows of an argument and its value, and on their conjugates. `$slack` is relative.
macro_rules! assert_values {
    ($T:ty, $z:ident => { $($program:tt)* }, $slack:expr, $rows:expr) => {
        for (sign, ([a, b], [c, d])) in [1.0, -1.0].into_iter().flat_map(|sign| $rows.map(|row: ([f64; 2], [f64; 2])| (sign, row))) {
            let $z = vec![Complex::new(a as $T, (sign * b) as $T); 37];
            let (got, want) = (tensor_expr!($($program)*), Complex::new(c as $T, (sign * d) as $T));
            let agrees = |got: $T, own: $T| match own {
                _ if own.is_nan() => got.is_nan(),
                _ if own == 0.0 || own.is_infinite() => got.to_bits() == own.to_bits(),
                _ => (got - own).abs() <= $slack * <$T>::EPSILON * own.abs(),
            };
            assert!(got.iter().all(|got| agrees(got.re, want.re) && agrees(got.im, want.im)), "{:?} gives {:?}, not {want:?}", $z[0], got[[0]]);
        }
    };
}

#[test]
fn roots_and_logarithms_follow_c99() {
    let roots = [
        ([-4.0, 0.0], [0.0, 2.0]),
        ([0.0, 0.0], [0.0, 0.0]),
        ([-0.0, 0.0], [0.0, 0.0]),
        ([3.0, 4.0], [2.0, 1.0]),
        ([1.0, INF], [INF, INF]),
        ([NAN, INF], [INF, INF]),
        ([-INF, 1.0], [0.0, INF]),
        ([INF, 1.0], [INF, 0.0]),
        ([INF, NAN], [INF, NAN]),
        ([NAN, 1.0], [NAN, NAN]),
    ];
    let logarithms = [
        ([-1.0, 0.0], [0.0, PI]),
        ([-0.0, 0.0], [-INF, PI]),
        ([0.0, 0.0], [-INF, 0.0]),
        ([1.0, INF], [INF, FRAC_PI_2]),
        ([-INF, 1.0], [INF, PI]),
        ([INF, INF], [INF, FRAC_PI_4]),
        ([INF, NAN], [INF, NAN]),
        ([1.0, NAN], [NAN, NAN]),
    ];
    let powers = [
        ([0.0, 0.0], [1.0, 0.0]),
        ([INF, 0.0], [INF, 0.0]),
        ([NAN, 0.0], [NAN, 0.0]),
        ([1.0, INF], [NAN, NAN]),
    ];
    macro_rules! each {
        ($($T:ty)*) => {$(
            assert_values!($T, z => { sqrt(z) }, 0.0, roots);
            assert_values!($T, z => { log(z) }, 2.0, logarithms);
            assert_values!($T, z => { exp(z) }, 0.0, powers);
        )*};
    }
    each!(f32 f64);
    let cut = [c64(-1.0, 0.0), c64(-1.0, -0.0)];
    assert_gives!({ angle(cut) } => f64[2], [PI, -PI]);
}

#[test]
fn nothing_overflows_on_the_way_to_a_finite_answer() {
    macro_rules! each {
        ($($T:ident $edge:literal)*) => {$({
            let (most, least) = (f64::from($T::MAX), f64::from($T::from_bits(1 << 10)));
            let rows = [most / 8.0, least, 1.0].map(|size| ([3.0 * size, 4.0 * size], [3.0, 4.0]));
            assert_values!($T, z => { z / abs(z) * 5 }, 2.0, rows);
            let rows = [most, least].map(|size| ([size, size], [0.0, 1.0]));
            assert_values!($T, z => { let q = z / conj(z); complex(abs(real(q)), imag(q)) }, 2.0, rows);
            let (cos, sin) = (2_f64.powf(0.25) * (PI / 8.0).cos(), 2_f64.powf(0.25) * (PI / 8.0).sin());
            let rows = [most, least].map(|size| ([size, size], [size.sqrt() * cos, size.sqrt() * sin]));
            assert_values!($T, z => { sqrt(z) }, 4.0, rows);
            let rows = [most, least].map(|size| ([size, size], [size.ln() + 2_f64.ln() / 2.0, FRAC_PI_4]));
            assert_values!($T, z => { log(z) }, 4.0, rows);
            let half = ($edge / 2.0_f64).exp();
            assert_values!($T, z => { exp(z) }, 8.0, [([$edge, 0.75], [half * 0.75_f64.cos() * half, half * 0.75_f64.sin() * half])]);
            assert_values!($T, z => { full([1], mean(z)) }, 8.0, [([most, most / 2.0], [most, most / 2.0])]);
        })*};
    }
    each!(f32 89.0 f64 710.0);
    let (one, divisors) = (c64(1.0, -1.0), [c64(0.0, 0.0), c64(INF, 1.0), c64(1e-200, 0.0)]);
    let quotients = tensor_expr!(one / divisors);
    assert_eq!(quotients.as_slice()[..2], [c64(INF, -INF), Complex64::ZERO]);
    assert!((quotients[[2]] / 1e200 - one).norm() < 1e-15);
    assert_values!(f32, z => { log(z) }, 4.0, [([1.0, 2_f64.powi(-14)], [2_f64.powi(-29), 2_f64.powi(-14)])]);
}

#[test]
fn whole_powers_are_exact_and_those_of_zero_are_numpys() {
    let (z, zero, exponents) =
        (c32(1.0, 1.0), Complex64::ZERO, [c64(0.0, 0.0), c64(1.5, 2.0), c64(-1.0, 0.0)]);
    assert_gives!({ z ** [8, 3, 0] } => Complex32[3], [c32(16.0, -0.0), c32(-2.0, 2.0), c32(1.0, 0.0)]);
    assert_gives!({ zero ** exponents } => Complex64[3], [c64(1.0, 0.0), zero, c64(NAN, NAN)]);
}

#[test]
fn a_target_takes_real_and_complex_values_at_any_size() {
    for len in [3, 100_003] {
        let mut z = Tensor::from_fn((len, Fixed::<2>), |[i, j]| c64((i % 1000) as f64, j as f64));
        let (old, gains) = (z.clone(), [2_u8, 3]);
        tensor_expr!(z *= gains; z[1:] -= z[:-1] * Complex32::I; z[0] = 0.5; z = z / 2);
        let scaled = |i: usize, j: usize| old[[i, j]] * f64::from(gains[j]);
        let want = |[i, j]: [usize; 2]| {
            if i == 0 { c64(0.5, 0.0) } else { scaled(i, j) - scaled(i - 1, j) * Complex64::I }
        };
        assert_eq!(z, Tensor::from_fn([len, 2], |at| want(at) / 2.0));
        assert_eq!(tensor_expr!(sum(old, axis = 0))[[1]], old.iter().skip(1).step_by(2).sum());
    }
}

#[test]
fn elements_that_are_aligned_only_as_floats_are_moved_whole() {
    let floats = Vec::from_iter((0..8001).map(|k| k as f32));
    // SAFETY: a complex number is two floats, with their alignment.
    let z = unsafe { std::slice::from_raw_parts(floats[1..].as_ptr().cast::<Complex32>(), 4000) };
    let turned = tensor_expr!(reshape(z, [40, 100]).T);
    assert_eq!(turned, Tensor::from_fn([100, 40], |[i, j]| z[100 * j + i]));
    assert_eq!(tensor_expr!(z[real(z) > 4000]).to_vec(), z[2000..]);
    assert_eq!(tensor_expr!(z[arange(4000)]).to_vec(), z);
}

#[test]
fn sums_ignore_the_number_of_threads() {
    let z = tensor_expr!(exp(complex(0, arange(900_001) * 0.37)));
    let totals = [1, 3].map(|threads| pool(threads).install(|| tensor_expr!((sum(z), mean(z * z)))));
    assert_eq!(totals[0], totals[1]);
    let exact: Complex64 = z.iter().map(|z| c64(z.re, z.im)).sum();
    assert!((c64(totals[0].0.item().re, totals[0].0.item().im) - exact).norm() < 1e-2);
}

#[test]
fn generic_code_keeps_its_bounds() {
    fn mirrored<T: AnyElement>(x: &Tensor<T, shape![_]>) -> Tensor<T, shape![_]> {
        tensor_expr!(x[::-1])
    }
    fn lesser<T: Element, U: Element>(x: &[T], y: &[U]) -> Tensor<f32, shape![_]> {
        assert!(x[0] <= x[0] || y[0] > y[0]);
        tensor_expr!(where(x < y, x, y) as f32 + argsort(x))
    }
    fn turned<T: Float>(x: &[T], angle: T) -> Tensor<Complex<T>, shape![_]> {
        tensor_expr!(x * exp(complex(0, angle)) * 2)
    }
    assert_eq!(mirrored(&vec![Complex32::I, Complex32::ONE].into()).to_vec(), [Complex32::ONE, Complex32::I]);
    assert_eq!(lesser(&[3_u8, 1], &[2_i16, 5]).to_vec(), [3.0, 1.0]);
    assert_eq!(turned(&[1.5], 0.0).to_vec(), [c64(3.0, 0.0)]);
}

#[test]
fn a_float_whose_type_is_still_open_is_not_taken_for_complex() {
    let x = Tensor::full([2], 1.5);
    assert_eq!(tensor_expr!((sin(x + x) > 0) as u8 + sort(x * 2) as u8).to_vec(), [4, 4]);
}

#[test]
fn containers_and_files_hold_complex_elements() {
    let z = tensor![[c32(1.0, -2.0), c32(0.5, 0.0)]];
    assert_eq!(format!("{z:?}"), "[[  1-2i, 0.5+0i]], shape=[1, 2], type=Complex<f32>");
    let batch = Batch::from(vec![z.clone(), z.clone()]);
    assert_eq!(tensor_expr!(conj(batch) * 2).stack().unwrap()[[1, 0, 0]], c32(2.0, 4.0));

    let mut bytes = Vec::new();
    npy::write(&mut bytes, &z).unwrap();
    let any = npy::read(&bytes[..]).unwrap();
    assert_eq!((any.dtype(), &any), (DType::Complex32, &AnyTensor::from(z)));
    assert_eq!(any.cast::<Complex64, shape![_, _]>().unwrap()[[0, 0]], c64(1.0, -2.0));
    assert_error(any.cast::<f32, shape![_, _]>(), ErrorKind::Type, &["Complex<f32>, not f32"]);

    let (order, data) = (bytes.windows(3).position(|code| code == b"<c8").unwrap(), bytes.len() - 16);
    bytes[order] = b'>';
    bytes[data..].chunks_mut(4).for_each(<[u8]>::reverse);
    assert_eq!(npy::read(&bytes[..]).unwrap(), any);
}

#[cfg(feature = "safetensors")]
#[test]
fn safetensors_has_only_the_narrow_type() {
    use tensor_expr::safetensors;
    let (folder, z) = (tempfile::tempdir().unwrap(), tensor![c32(1.0, -2.0)]);
    let path = folder.path().join("z.safetensors");
    safetensors::save(&path, [("z", &z)]).unwrap();
    assert_error(
        safetensors::save(&path, [("w", &tensor![Complex64::I])]),
        ErrorKind::File,
        &["Complex<f64>", "\"w\""],
    );
    assert_eq!(safetensors::load(&path).unwrap()["z"], z.into());
}
