//! Transforms against their definition, their types and errors, and the memory that they take.

use std::f64::consts::TAU;

use num_complex::{Complex32, Complex64, c32};
use tensor_expr::{Batch, Fixed, Tensor, tensor_expr};

use crate::counting::usage;
use crate::mel;
use crate::support::pool;

#[test]
fn each_length_gives_the_sums_of_the_definition() {
    for n in (1..=70).chain([127, 360]) {
        let x = tensor_expr!(random_normal::<f64>(n, [n]));
        let term = |k: usize, j: usize| x[[j]] * Complex64::cis(-TAU * (j * k % n) as f64 / n as f64);
        let want = Tensor::from_fn([n], |[k]| (0..n).map(|j| term(k, j)).sum::<Complex64>());
        let errors = tensor_expr!([
            max(abs(fft(x) - want)),
            max(abs(rfft(x) - want[:idiv(n, 2) + 1])),
            max(abs(ifft(want) - x)),
            max(abs(irfft(want, n) - x)),
        ]);
        assert!(errors.iter().all(|&error| error < 1e-12), "{n}: {errors}");
    }
}

#[test]
fn types_keep_what_is_known() {
    let x = Tensor::full((Fixed::<3>, Fixed::<4>), 1_u8).with_layout("CT").unwrap();
    assert_shape!({ fft(x) } => Complex32[3, 4], [3, 4]);
    assert_shape!({ ifft(x as f64, axis = 0) } => Complex64[3, 4], [3, 4]);
    assert_shape!({ rfft(x) } => Complex32[3, _], [3, 3]);
    assert_shape!({ irfft(x, 5, axis = 0) } => f32[5, 4], [5, 4]);
    assert_eq!(tensor_expr!(rfft(x)).layout(), "CT");
    let (lines, lengths) = (
        Batch::from(vec![tensor_expr!(x[0, :2]), tensor_expr!(x[0, 2:])]),
        Batch::from(vec![Tensor::scalar(1), Tensor::scalar(2)]),
    );
    assert_eq!(tensor_expr!(rfft(lines))[1].to_vec(), [c32(2.0, 0.0), c32(0.0, 0.0)]);
    assert_eq!(tensor_expr!(irfft(lines, lengths))[1].to_vec(), [1.0, 0.0]);
}

#[test]
fn a_length_of_zero_or_beyond_memory_is_an_error() {
    let (x, negative) = (Tensor::<f32, _>::zeros([0, 4]), -1);
    assert_shape!({ rfft(x) } => Complex32[_, _], [0, 3]);
    assert_fails!({ fft(x, axis = 0) } => Shape, "axis 0 of shape [0, 4] is empty");
    assert_fails!({ irfft(x, 0) } => Shape, "0 samples");
    assert_fails!({ irfft(x, negative) } => Shape, "-1");
    assert_fails!({ irfft([1.0, 2.0], { 1_usize << 50 }) } => TooLarge);
    assert_shape!({ irfft(x, { 1_usize << 50 }) } => f32[_, _], [0, 1 << 50]);
}

#[test]
fn a_transform_may_overwrite_its_input() {
    for rows in [2, 3000] {
        let mut z = tensor_expr!(complex(random_normal::<f32>(1, [rows, 30]), 1));
        let want = tensor_expr!(fft(z[::-1]));
        tensor_expr!(z = fft(z[::-1]));
        assert_eq!(z, want);
        let mut turned = Tensor::<Complex32, _>::zeros([30, rows]);
        tensor_expr!(turned.T[:] = ifft(z + 1));
        assert_eq!(tensor_expr!(turned.T), tensor_expr!(let mut y = z + 1; ifft(y)));
    }
}

#[test]
fn a_spectrogram_stores_neither_its_frames_nor_their_spectra() {
    let x = tensor_expr!(random_normal::<f32>(3, [800_000]));
    for len in [400, 2048] {
        let (hann, filters) = (mel::hann(len), mel::filters(len, 16_000, 80));
        let power = || tensor_expr!(#![serial] abs(rfft(windows(x, len, step = 160) * hann)) ** 2);
        let stored = tensor_expr!(let mut frames = windows(x, len, step = 160) * hann; let mut spectra = rfft(frames); abs(spectra) ** 2);
        assert_eq!(power(), stored);
        let shared = pool(3).install(|| tensor_expr!(pow(abs(rfft(windows(x, len, step = 160) * hann)), 2)));
        assert_eq!(shared, stored);
        let bytes = 4 * stored.len() as isize;
        assert!(usage(power).peak < bytes + (1 << 20), "{len}");
        assert!(
            usage(|| tensor_expr!(#![serial] mel::log_mel!(x, hann, 160, filters))).peak < bytes + (4 << 20),
            "{len}"
        );
    }
}
