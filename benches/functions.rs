//! Every math function in `f32` and `f64`, beside a loop over std's. Std has no `erf`, so that is libm's.

use std::ops::Range;
use std::process::ExitCode;
use std::time::Duration;

use harness::{Cores, Group, Row, Value, Vector};
use tensor_expr::{Tensor, tensor_expr};

/// Small enough for the cache, and too large for the branch predictor to learn.
const LEN: usize = 1 << 16;

type Kernel<T> = fn(&mut Vector<T>, &Vector<T>, &Vector<T>);

/// A function of one argument ignores its second.
fn row<T: Value>(
    name: &str,
    range: Range<f64>,
    ours: Kernel<T>,
    scalar: impl Fn(T, T) -> T + Sync + 'static,
) -> Row {
    let label = format!("64K from {} to {}", range.start, range.end);
    let row = Row::new(name, 1.0, move |mut bench| {
        let [x, y]: [Vector<T>; 2] = [range.clone(), -3.0..3.0].map(|range| bench.uniform([LEN], range));
        bench
            .contest(Vector::<T>::zeros([LEN]))
            .ours(|out| ours(out, &x, &y))
            .hand(|out, cores: Cores| cores.map2(out.as_mut_slice(), [&x, &y].map(Tensor::as_slice), &scalar))
            .run()
    });
    row.label(label)
}

macro_rules! rows {
    ($t:ty; $($function:ident($x:ident $(, $y:ident)?) in $range:expr => $scalar:expr;)*) => {
        vec![$(
            row::<$t>(
                stringify!($function),
                $range,
                |out, $x, _y| {
                    $(let $y = _y;)?
                    tensor_expr!(out = $function($x $(, $y)?));
                },
                |$x, _y| {
                    $(let $y = _y;)?
                    $scalar
                },
            )
        ),*]
    };
}

macro_rules! group {
    ($t:ty) => {{
        let rows = rows! {
            $t;
            fabs(x) in -100.0..100.0 => x.abs();
            floor(x) in -100.0..100.0 => x.floor();
            ceil(x) in -100.0..100.0 => x.ceil();
            trunc(x) in -100.0..100.0 => x.trunc();
            round(x) in -100.0..100.0 => x.round();
            sqrt(x) in 0.01..100.0 => x.sqrt();
            rsqrt(x) in 0.01..100.0 => 1.0 / x.sqrt();
            cbrt(x) in -100.0..100.0 => x.cbrt();
            exp(x) in -10.0..10.0 => x.exp();
            exp2(x) in -10.0..10.0 => x.exp2();
            expm1(x) in -5.0..5.0 => x.exp_m1();
            log(x) in 0.01..100.0 => x.ln();
            log2(x) in 0.01..100.0 => x.log2();
            log10(x) in 0.01..100.0 => x.log10();
            log1p(x) in -0.9..10.0 => x.ln_1p();
            sin(x) in -100.0..100.0 => x.sin();
            cos(x) in -100.0..100.0 => x.cos();
            tan(x) in -100.0..100.0 => x.tan();
            asin(x) in -1.0..1.0 => x.asin();
            acos(x) in -1.0..1.0 => x.acos();
            atan(x) in -10.0..10.0 => x.atan();
            sinh(x) in -5.0..5.0 => x.sinh();
            cosh(x) in -5.0..5.0 => x.cosh();
            tanh(x) in -5.0..5.0 => x.tanh();
            asinh(x) in -100.0..100.0 => x.asinh();
            acosh(x) in 1.0..100.0 => x.acosh();
            atanh(x) in -0.99..0.99 => x.atanh();
            erf(x) in -3.0..3.0 => libm::Libm::<$t>::erf(x);
            sigmoid(x) in -10.0..10.0 => 1.0 / (1.0 + (-x).exp());
            pow(x, y) in 0.1..10.0 => x.powf(y);
            fpow(x, y) in 0.1..10.0 => x.powf(y);
            atan2(x, y) in -3.0..3.0 => x.atan2(y);
        };
        Group::new(stringify!($t), rows).against("std")
    }};
}

fn main() -> ExitCode {
    harness::run(Duration::from_millis(150), [group!(f32), group!(f64)])
}
