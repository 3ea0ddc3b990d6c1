//! Reductions, products and programs of several statements.

use harness::{Bench, Cores, Matrix, Outcome, Row, Vector, hand};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayViewMut2, Axis, Zip, aview1, s};
use tensor_expr::{Tensor, tensor_expr};

use crate::arrays::{array, array_mut, for_each};

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("sum_all", 1.1, sum_all).label("`sum(x)`, 4096²"),
        Row::new("sum_columns", 1.15, sum_columns).label("`sum(x, axis = 0)`, 4096²"),
        Row::new("softmax", 3.3, softmax).label("softmax written with `let`, `[4096, 1024]`"),
        Row::new("layer_norm", 1.2, layer_norm).label("layer norm written with `let`, `[4096, 768]`"),
        Row::new("distances", 1.6, distances).label("squared distances, `[20000, 64]` against 32"),
        Row::new("matmul", 5.0, matmul).label("`a @ b + 10`, 1024 by 128 by 235"),
        Row::new("contraction", 2.4, contraction).label("`(a[:, :, None] * b).sum(axis = 1)`, 256³"),
    ]
}

fn sum_all(mut bench: Bench) -> Outcome {
    let x: Matrix = bench.uniform([4096, 4096], 0.0..1.0);
    bench
        .contest([0.0_f32])
        .tolerance(1e-4)
        .ours(|out| *out = [tensor_expr!(sum(x)).item()])
        .hand(|out, cores| *out = [cores.reduce(x.as_slice(), 1, hand::sum, |a, b| a + b)])
        .ndarray(|out, cores| *out = [cores.reduce(x.as_slice(), 1, |part| aview1(part).sum(), |a, b| a + b)])
        .run()
}

fn sum_columns(mut bench: Bench) -> Outcome {
    let x: Matrix = bench.uniform([4096, 4096], 0.0..1.0);
    let width = x.shape()[1];
    let add_rows = |rows: &[f32]| {
        let mut totals = vec![0.0; width];
        rows.chunks_exact(width).for_each(|row| hand::add_to(&mut totals, row));
        totals
    };
    let merge = |mut a: Vec<f32>, b: Vec<f32>| {
        hand::add_to(&mut a, &b);
        a
    };
    bench
        .contest(Vector::<f32>::zeros([width]))
        .ours(|out| tensor_expr!(out = sum(x, axis = 0)))
        .hand(|out, cores| {
            out.as_mut_slice().copy_from_slice(&cores.reduce(x.as_slice(), width, add_rows, merge))
        })
        .ndarray(|out, _| array_mut(out).assign(&array(&x).sum_axis(Axis(0))))
        .run()
}

fn softmax(mut bench: Bench) -> Outcome {
    let x: Matrix = bench.uniform([4096, 1024], -5.0..5.0);
    let width = x.shape()[1];
    bench
        .contest(Matrix::<f32>::zeros(x.shape()))
        .ours(|out| {
            tensor_expr! {
                let e = exp(x - max(x, axis = -1, keepdims = true));
                out = e / sum(e, axis = -1, keepdims = true)
            }
        })
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), width, |i, out| {
                hand::softmax(out, &x.as_slice()[i * width..][..width])
            });
        })
        .ndarray(|out, cores| {
            let (mut out, x) = (array_mut(out), array(&x));
            for_each!(cores, Zip::from(out.rows_mut()).and(x.rows()), |mut out, x| {
                let top = x.fold(f32::NEG_INFINITY, |top, &x| hand::larger(top, x));
                out.zip_mut_with(&x, |out, x| *out = (x - top).exp());
                out *= 1.0 / out.sum();
            });
        })
        .run()
}

fn layer_norm(mut bench: Bench) -> Outcome {
    let (x, gain, bias) = (bench.floats([4096, 768]), bench.floats([768]), bench.floats([768]));
    let width = x.shape()[1];
    bench
        .contest(Matrix::<f32>::zeros(x.shape()))
        .ours(|out| {
            tensor_expr! {
                let centred = x - mean(x, axis = -1, keepdims = true);
                let variance = mean(centred * centred, axis = -1, keepdims = true);
                out = centred * rsqrt(variance + 1e-5) * gain + bias
            }
        })
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), width, |i, out| {
                let x = &x.as_slice()[i * width..][..width];
                let (mean, variance) = hand::moments(x);
                let scale = 1.0 / (variance + 1e-5).sqrt();
                Cores::One.map3(out, [x, gain.as_slice(), bias.as_slice()], |x, gain, bias| {
                    (x - mean) * scale * gain + bias
                });
            });
        })
        .ndarray(|out, cores| {
            let (mut out, x, gain, bias) = (array_mut(out), array(&x), array(&gain), array(&bias));
            for_each!(cores, Zip::from(out.rows_mut()).and(x.rows()), |mut out, x| {
                let mean = x.sum() / width as f32;
                out.zip_mut_with(&x, |out, x| *out = x - mean);
                let scale = 1.0 / (out.dot(&out) / width as f32 + 1e-5).sqrt();
                Zip::from(out)
                    .and(gain)
                    .and(bias)
                    .for_each(|out, gain, bias| *out = *out * scale * gain + bias);
            });
        })
        .run()
}

fn distances(mut bench: Bench) -> Outcome {
    let (x, c) = (bench.floats([20000, 64]), bench.floats([32, 64]));
    let [centres, width] = c.shape();
    bench
        .contest(Matrix::<f32>::zeros([x.shape()[0], centres]))
        .ours(|out| tensor_expr! { out = sum((x[:, None] - c) ** 2, axis = -1) })
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), centres, |i, out| {
                let point = &x.as_slice()[i * width..][..width];
                for (out, centre) in out.iter_mut().zip(c.as_slice().chunks_exact(width)) {
                    *out = hand::squared_distance(point, centre);
                }
            });
        })
        .ndarray(|out, cores| {
            // With the centres along the inner loop, it needs no reduction and is vectorised.
            let (mut out, x, by_feature) = (array_mut(out), array(&x), array(&c).reversed_axes());
            let by_feature = by_feature.as_standard_layout();
            for_each!(cores, Zip::from(out.rows_mut()).and(x.rows()), |mut out, point| {
                out.fill(0.0);
                Zip::from(point).and(by_feature.rows()).for_each(|&x, centres| {
                    Zip::from(&mut out).and(centres).for_each(|out, c| *out += (x - c) * (x - c));
                });
            });
        })
        .run()
}

/// `a @ b + offset`, in the loop order that reads and writes whole rows.
fn hand_product(cores: Cores, out: &mut Matrix, a: &Matrix, b: &Matrix, offset: f32) {
    let [depth, width] = b.shape();
    cores.rows(out.as_mut_slice(), width, |i, out| {
        out.fill(offset);
        for (&a, b) in a.as_slice()[i * depth..][..depth].iter().zip(b.as_slice().chunks_exact(width)) {
            Cores::One.update(out, b, |out, b| *out += a * b);
        }
    });
}

fn matmul(mut bench: Bench) -> Outcome {
    let (a, b) = (bench.floats([1024, 128]), bench.floats([128, 235]));
    let width = b.shape()[1];
    bench
        .contest(Tensor::<f32, _>::zeros([a.shape()[0], width]))
        .ours(|out| tensor_expr!(out = a @ b + 10))
        .hand(|out, cores| hand_product(cores, out, &a, &b, 10.0))
        .ndarray(|out, cores| {
            cores.parts(out.as_mut_slice(), width, |first, part| {
                let mut out =
                    ArrayViewMut2::from_shape([part.len() / width, width], part).expect("whole rows");
                out.fill(10.0);
                general_mat_mul(
                    1.0,
                    &array(&a).slice(s![first..first + out.nrows(), ..]),
                    &array(&b),
                    1.0,
                    &mut out,
                );
            });
        })
        .run()
}

/// This row measures a fused broadcast and sum, so no rival swaps it for the GEMM call that `matmul` times.
fn contraction(mut bench: Bench) -> Outcome {
    let [a, b] = [(); 2].map(|()| bench.floats([256, 256]));
    bench
        .contest(Tensor::<f32, _>::zeros(a.shape()))
        .ours(|out| tensor_expr!(out = (a[:, :, None] * b).sum(axis = 1)))
        .hand(|out, cores| hand_product(cores, out, &a, &b, 0.0))
        .ndarray(|out, cores| {
            let (mut out, a, b) = (array_mut(out), array(&a), array(&b));
            for_each!(cores, Zip::from(out.rows_mut()).and(a.rows()), |mut out, a| {
                out.fill(0.0);
                Zip::from(a).and(b.rows()).for_each(|&a, b| out.scaled_add(a, &b));
            });
        })
        .run()
}
