//! Reading and writing `f16` and `bf16`, beside the faster of the `half` crate's two ways: converting each
//! element, or whole slices.

use std::process::ExitCode;
use std::time::Duration;

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use half::{bf16, f16};
use harness::{Bench, Group, Row, Vector};
use tensor_expr::tensor_expr;

/// Small enough for the cache, so that conversion is what is timed.
const LEN: usize = 1 << 14;

macro_rules! group {
    ($half:ident) => {{
        fn inputs(bench: &mut Bench) -> (Vec<f32>, Vec<$half>) {
            let wide: Vector<f32> = bench.uniform([LEN], -100.0..100.0);
            (wide.to_vec(), tensor_expr!(wide as $half).into_vec())
        }
        /// The harness compares answers as bits.
        fn halves(bits: &mut Vector<u16>) -> &mut [$half] {
            bits.as_mut_slice().reinterpret_cast_mut()
        }

        let read = Row::new("read", 1.0, |mut bench| {
            let (_, x) = inputs(&mut bench);
            bench
                .contest(Vector::<f32>::zeros([LEN]))
                .ours(|out| tensor_expr!(out = x))
                .baseline(|out| x.convert_to_f32_slice(out.as_mut_slice()))
                .baseline(|out| out.as_mut_slice().iter_mut().zip(&x).for_each(|(out, x)| *out = x.to_f32()))
                .run()
        });
        let write = Row::new("write", 1.0, |mut bench| {
            let (x, _) = inputs(&mut bench);
            bench
                .contest(Vector::<u16>::zeros([LEN]))
                .ours(|out| {
                    let out = halves(out);
                    tensor_expr!(out = x as $half)
                })
                .baseline(|out| halves(out).convert_from_f32_slice(&x))
                .baseline(|out| {
                    halves(out).iter_mut().zip(&x).for_each(|(out, &x)| *out = $half::from_f32(x))
                })
                .run()
        });
        let fused = Row::new("fused", 1.0, |mut bench| {
            let [(_, a), (_, b)] = [inputs(&mut bench), inputs(&mut bench)];
            let (mut wide_a, mut wide_b) = (vec![0.0; LEN], vec![0.0; LEN]);
            bench
                .contest(Vector::<u16>::zeros([LEN]))
                .ours(|out| {
                    let out = halves(out);
                    tensor_expr!(out = (a * 0.5 + b) as $half)
                })
                .baseline(|out| {
                    a.convert_to_f32_slice(&mut wide_a);
                    b.convert_to_f32_slice(&mut wide_b);
                    wide_b.iter_mut().zip(&wide_a).for_each(|(b, a)| *b += a * 0.5);
                    halves(out).convert_from_f32_slice(&wide_b);
                })
                .baseline(|out| {
                    for ((out, a), b) in halves(out).iter_mut().zip(&a).zip(&b) {
                        *out = $half::from_f32(a.to_f32() * 0.5 + b.to_f32());
                    }
                })
                .run()
        });
        Group::new(stringify!($half), [read, write, fused].map(|row| row.label("16K"))).against("half")
    }};
}

fn main() -> ExitCode {
    harness::run(Duration::from_millis(300), [group!(f16), group!(bf16)])
}
