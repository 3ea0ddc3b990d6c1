//! The program that `build_times.py` builds under each profile. It prints a label and milliseconds per line.

use std::hint::black_box;
use std::time::Instant;

use tensor_expr::{Fixed, Tensor, tensor_expr};

fn time<Out>(label: &str, call: impl Fn() -> Out) {
    let once = |_| {
        let start = Instant::now();
        black_box(call());
        start.elapsed()
    };
    let fastest = (0..5).map(once).min().expect("five runs");
    println!("{label}\t{:.2}", fastest.as_secs_f64() * 1e3);
}

fn main() {
    let x = Tensor::from_fn([1024, 1024], |[i, j]| (i * j % 101) as f32 / 101.0);
    let img = Tensor::from_fn((1080, 1920, Fixed::<3>), |[i, j, k]| (i + j + k) as u8);
    let (mean, std) = ([123.7_f32, 116.3, 103.5], [58.4_f32, 57.1, 57.4]);
    time("plain loop, 1M", || x.as_slice().iter().map(|x| x * x + x).collect::<Vec<_>>());
    time("`x * x + x`, 1M", || tensor_expr!(#![serial] x * x + x));
    time("normalise 1080p", || tensor_expr!(#![serial] (img - mean) / std));
    time("`exp`, 1M", || tensor_expr!(#![serial] exp(x)));
    time("`sum`, 1M", || tensor_expr!(#![serial] sum(x)));
    time("`@`, 256³", || tensor_expr!(#![serial] x[:256, :256] @ x[:256, :256]));
}
