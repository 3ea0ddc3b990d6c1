//! Complex numbers, transforms and linear algebra. `rivals/library.py numerics` checks and times them beside NumPy.

#[macro_use]
mod beside_numpy;
#[path = "../examples/support/mel.rs"]
mod mel;

use std::process::ExitCode;
use std::time::Duration;

use harness::{Bench, Group, Matrix, Row, Vector};
use num_complex::{Complex32, Complex64};
use tensor_expr::{Fixed, Tensor, shape, tensor_expr};

/// `rivals/library.py` draws the same, in this order.
struct Inputs {
    n: usize,
    x: Vector,
    z: Vector<Complex32>,
    w: Vector<Complex32>,
    wide: Vector<Complex64>,
    /// Of about `n` elements, in a square.
    image: Tensor<Complex32, shape![_, _]>,
    /// Of a side of 32 or 512.
    a: Tensor<f64, shape![_, _]>,
    single: Matrix,
    definite: Tensor<f64, shape![_, _]>,
    b: Vector<f64>,
    /// A tenth of `n` systems.
    stack: Tensor<f64, shape![_, 3, 3]>,
    sides: Tensor<f64, shape![_, 3, 1]>,
    hann: Vector,
    filters: Matrix,
}

impl Inputs {
    fn draw(bench: &mut Bench, n: usize) -> Self {
        let (side, rank) = ((n as f64).sqrt().round() as usize, if n > 1000 { 512 } else { 32 });
        let (x, y, m) = (bench.floats([n]), bench.floats([n]), bench.floats([side, side]));
        let (a, b) = (bench.uniform::<f64, _>([rank, rank], -1.0..1.0), bench.uniform([rank], -1.0..1.0));
        let stack = bench.uniform((n / 10, Fixed::<3>, Fixed::<3>), -1.0..1.0);
        let sides = bench.uniform((n / 10, Fixed::<3>, Fixed::<1>), -1.0..1.0);
        let (z, w, wide, image) =
            tensor_expr!((complex(x, y), complex(y[::-1], x), complex(x as f64, y), complex(m, m.T)));
        let (single, definite) = tensor_expr!((a as f32, a @ a.T + eye::<f64>(rank)));
        let (hann, filters) = (mel::hann(400), mel::filters(400, 16_000, 80));
        Self { n, x, z, w, wide, image, a, single, definite, b, stack, sides, hann, filters }
    }
}

fn group(name: &'static str, size: usize) -> Group {
    let rows = rows! {
        size;
        multiply_add(z, w) { z * w + z };
        conjugate_product(z, w) { z * conj(w) };
        divide(z, w) { z / w };
        divide_f64(wide) { (wide + 1) / (wide - 2) };
        modulus(z) { abs(z) };
        power_spectrum(z) { abs(z) ** 2 };
        angle(z) { angle(z) };
        exp(z) { exp(z) };
        log(z) { log(z) };
        sqrt(z) { sqrt(z) };
        pow(z, w) { z ** w };
        spectrogram(x, hann) { abs(rfft(windows(x, 400, step = 160) * hann)) ** 2 };
        log_mel(x, hann, filters) { mel::log_mel!(x, hann, 160, filters) };
        fft(z) { fft(z) };
        fft_f64(wide) { fft(wide) };
        fft_prime(z) { fft(z[:997]) };
        ifft(z) { ifft(z) };
        rfft(x) { rfft(x) };
        irfft(z, n) { irfft(z, n) };
        fft_rows(image) { fft(image) };
        fft_columns(image) { fft(image, axis = 0) };
        complex_product(image) { image @ image };
        solve(a, b) { solve(a, b) };
        inv(a) { inv(a) };
        det(a) { det(a / 8) };
        cholesky(definite) { cholesky(definite) };
        qr(a) { qr(a) };
        eigh(a) { eigh(a) };
        svd(a) { svd(a) };
        svd_f32(single) { svd(single) };
        lstsq(a, b) { lstsq(a, b) };
        solve_stacked(stack, sides) { solve(stack, sides) };
        inv_stacked(stack) { inv(stack) };
        det_stacked(stack) { det(stack) };
    };
    Group::new(name, rows)
}

fn main() -> ExitCode {
    harness::run(Duration::from_millis(100), [group("1K", 1000), group("1M", 1_000_000)])
}
