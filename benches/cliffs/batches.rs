//! Batches of many small samples, where the cost of starting each one shows.

use harness::{Bench, Cores, Matrix, Outcome, Row, Vector, hand};
use tensor_expr::{Batch, Tensor, tensor_expr};

use crate::row::row;

const ELEMENTS: usize = 1 << 18;

pub fn rows() -> Vec<Row> {
    let sweep = |name: &str, run: fn(Bench, usize) -> Outcome| {
        [1, 4, 16, 64, 256, 4096].map(|len| row(format!("{name}_{len}"), move |bench| run(bench, len)))
    };
    let sweeps = [sweep("scale", scale), sweep("new", new_batch), sweep("dense", dense), sweep("sum", sum)];
    sweeps.into_iter().flatten().collect()
}

fn count(len: usize) -> usize {
    (ELEMENTS / len).min(10_000)
}

/// Samples of `len` to `2 * len - 1` elements.
fn ragged(bench: &mut Bench, len: usize) -> Batch<Vector> {
    let sample = |_| {
        let len = bench.draw(len as f64..2.0 * len as f64);
        bench.uniform([len], 0.0..1.0)
    };
    (0..count(len)).map(sample).collect()
}

fn scale(mut bench: Bench, len: usize) -> Outcome {
    let x = ragged(&mut bench, len);
    let gain: Batch<Tensor<f32, ()>> = x.iter().map(|_| bench.floats(())).collect();
    bench
        .contest(x.clone())
        .ours(|out| tensor_expr!(out = x * gain))
        .hand(|out, cores| {
            cores.rows(out, 1, |sample, out| {
                let gain = gain[sample].item();
                Cores::One.map(out[0].as_mut_slice(), x[sample].as_slice(), |x| x * gain);
            });
        })
        .run()
}

fn new_batch(mut bench: Bench, len: usize) -> Outcome {
    let x = ragged(&mut bench, len);
    let shifted = |x: &Vector| {
        Tensor::from_vec(x.shape(), x.as_slice().iter().map(|x| x + 1.0).collect())
            .expect("the lengths agree")
    };
    bench
        .contest(Batch::<Vector>::default())
        .ours(|out| *out = tensor_expr!(x + 1))
        .baseline(|out| *out = x.iter().map(shifted).collect())
        .run()
}

fn dense(mut bench: Bench, len: usize) -> Outcome {
    let x = ragged(&mut bench, len);
    bench
        .contest(Matrix::<f32>::zeros([x.len(), len]))
        .ours(|out| {
            let mut samples = Batch::from_outer_mut(out);
            tensor_expr!(samples = x[:len] + 1);
        })
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), len, |sample, out| {
                Cores::One.map(out, x[sample].as_slice(), |x| x + 1.0)
            });
        })
        .run()
}

fn sum(mut bench: Bench, len: usize) -> Outcome {
    let x = ragged(&mut bench, len);
    bench
        .contest(x.iter().map(|_| Tensor::scalar(0.0_f32)).collect::<Batch<_>>())
        .ours(|out| tensor_expr!(out = sum(x)))
        .hand(|out, cores| {
            cores.rows(out, 1, |sample, out| out[0].as_mut_slice()[0] = hand::sum(x[sample].as_slice()))
        })
        .run()
}
