//! Math functions, alone and inside formulas. The rivals call std, and libm for `erf`.

use std::f64::consts::FRAC_1_SQRT_2;
use std::hint::black_box;
use std::ops::Range;

use harness::{Bench, Cores, Outcome, Row, Value, Vector};
use ndarray::Zip;
use tensor_expr::{Tensor, tensor_expr};

use crate::arrays::{array, array_mut, for_each};

const SHORT: usize = 1 << 16;
const LONG: usize = 1 << 20;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("exp", 4.0, |bench| {
            unary(bench, SHORT, -10.0..10.0, f32::exp, |out, x| tensor_expr!(out = exp(x)))
        })
        .label("`exp`, 64K"),
        Row::new("log", 3.5, |bench| {
            unary(bench, SHORT, 0.01..100.0, f32::ln, |out, x| tensor_expr!(out = log(x)))
        })
        .label("`log`, 64K"),
        Row::new("sin", 6.0, |bench| {
            unary(bench, SHORT, -100.0..100.0, f32::sin, |out, x| tensor_expr!(out = sin(x)))
        })
        .label("`sin`, 64K within ±100"),
        Row::new("tanh", 22.0, |bench| {
            unary(bench, SHORT, -5.0..5.0, f32::tanh, |out, x| tensor_expr!(out = tanh(x)))
        })
        .label("`tanh`, 64K"),
        Row::new("pow", 2.0, pow).label("`x ** y`, 64K"),
        Row::new("exp_f64", 2.6, |bench| {
            unary(bench, SHORT, -10.0..10.0, f64::exp, |out, x| tensor_expr!(out = exp(x)))
        })
        .label("`exp` in `f64`, 64K"),
        Row::new("gelu", 22.0, gelu).label("GELU through `tanh`, 1M"),
        Row::new("black_scholes", 5.0, black_scholes).label("Black-Scholes in `f64`, 1M"),
        Row::new("rotary", 2.1, rotary).label("`x * cos(ang)`, `[32, 1024, 64]` by `[1024, 64]`"),
    ]
}

fn unary<T: Value>(
    mut bench: Bench,
    len: usize,
    range: Range<f64>,
    scalar: impl Fn(T) -> T + Copy + Send + Sync,
    ours: impl Fn(&mut Vector<T>, &Vector<T>),
) -> Outcome {
    let x: Vector<T> = bench.uniform([len], range);
    bench
        .contest(Vector::<T>::zeros([len]))
        .ours(|out| ours(out, &x))
        .hand(|out, cores| cores.map(out.as_mut_slice(), x.as_slice(), scalar))
        .ndarray(|out, cores| {
            for_each!(cores, Zip::from(array_mut(out)).and(array(&x)), |out, &x| *out = scalar(x))
        })
        .run()
}

fn pow(mut bench: Bench) -> Outcome {
    let [x, y]: [Vector; 2] = [0.1..10.0, -3.0..3.0].map(|range| bench.uniform([SHORT], range));
    bench
        .contest(Vector::<f32>::zeros([SHORT]))
        .ours(|out| tensor_expr! { out = x ** y })
        .hand(|out, cores| cores.map2(out.as_mut_slice(), [x.as_slice(), y.as_slice()], f32::powf))
        .ndarray(|out, cores| {
            for_each!(cores, Zip::from(array_mut(out)).and(array(&x)).and(array(&y)), |out, x, &y| *out =
                x.powf(y));
        })
        .run()
}

fn gelu(bench: Bench) -> Outcome {
    let scalar = |x: f32| 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x * x * x)).tanh());
    unary(bench, LONG, -4.0..4.0, scalar, |out, x| {
        tensor_expr!(out = 0.5 * x * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))));
    })
}

fn black_scholes(mut bench: Bench) -> Outcome {
    let [spot, strike, years]: [Vector<f64>; 3] =
        [50.0..150.0, 50.0..150.0, 0.1..2.0].map(|range| bench.uniform([LONG], range));
    let (rate, sigma) = black_box((0.05_f64, 0.2_f64));
    let call = |spot: f64, strike: f64, years: f64| {
        let normal = |d: f64| 0.5 + 0.5 * libm::erf(d * FRAC_1_SQRT_2);
        let spread = sigma * years.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * sigma * sigma) * years) / spread;
        spot * normal(d1) - strike * (-rate * years).exp() * normal(d1 - spread)
    };
    bench
        .contest(Vector::<f64>::zeros([LONG]))
        .ours(|out| {
            tensor_expr! {
                let spread = sigma * sqrt(years);
                let d1 = (log(spot / strike) + (rate + 0.5 * sigma * sigma) * years) / spread;
                let n1 = 0.5 + 0.5 * erf(d1 * FRAC_1_SQRT_2);
                let n2 = 0.5 + 0.5 * erf((d1 - spread) * FRAC_1_SQRT_2);
                out = spot * n1 - strike * exp(-rate * years) * n2
            }
        })
        .hand(|out, cores| {
            cores.map3(out.as_mut_slice(), [&spot, &strike, &years].map(Tensor::as_slice), call)
        })
        .ndarray(|out, cores| {
            let zip = Zip::from(array_mut(out)).and(array(&spot)).and(array(&strike)).and(array(&years));
            for_each!(cores, zip, |out, &spot, &strike, &years| *out = call(spot, strike, years));
        })
        .run()
}

fn rotary(mut bench: Bench) -> Outcome {
    let x = bench.floats([32, 1024, 64]);
    let ang: Tensor<f32, _> = bench.uniform([1024, 64], -3.0..3.0);
    bench
        .contest(Tensor::<f32, _>::zeros(x.shape()))
        .ours(|out| tensor_expr!(out = x * cos(ang)))
        .hand(|out, cores| {
            let mut cosines = vec![0.0; ang.len()];
            cores.map(&mut cosines, ang.as_slice(), f32::cos);
            cores.rows(out.as_mut_slice(), ang.len(), |head, out| {
                Cores::One.map2(out, [&x.as_slice()[head * ang.len()..], &cosines], |x, cosine| x * cosine);
            });
        })
        .ndarray(|out, cores| {
            let (mut out, x, mut cosines) = (array_mut(out), array(&x), array(&ang).to_owned());
            for_each!(cores, Zip::from(&mut cosines), |angle| *angle = angle.cos());
            for_each!(cores, Zip::from(out.outer_iter_mut()).and(x.outer_iter()), |out, x| {
                Zip::from(out).and(x).and(&cosines).for_each(|out, x, cosine| *out = x * cosine);
            });
        })
        .run()
}
