//! Whether time grows linearly: one call on ten times the usual rows, beside a call on each tenth.
//!
//! Both touch the same memory, so a low ratio is the algorithm's doing and not the cache's.

use harness::{Matrix, Row};
use tensor_expr::{Batch, View, ViewMut, shape, tensor_expr};

use crate::row::row;

type Kernel = fn(ViewMut<f32, shape![_, _]>, View<f32, shape![_, _]>);

pub fn rows() -> Vec<Row> {
    vec![
        case("mul_add", [4096, 1024], 1024, |mut out, x| tensor_expr!(out = x * x + 1)),
        case("mirrored", [2048, 1920], 1920, |mut out, x| tensor_expr!(out = x[:, ::-1] + 1)),
        case(
            "overlapping",
            [2048, 1024],
            1024,
            |mut out, x| tensor_expr!(out = x; out[:, 1:] += out[:, :-1]),
        ),
        case("gelu", [1024, 1024], 1024, |mut out, x| tensor_expr!(out = x * sigmoid(1.702 * x))),
        case("gather", [2048, 1024], 1024, |mut out, x| {
            let table: [f32; 256] = std::array::from_fn(|at| at as f32);
            tensor_expr!(out = table[(x * 255) as u8]);
        }),
        case("mask", [4096, 1024], 1024, |mut out, x| tensor_expr!(out[x > 0.5] = 1)),
        case("compress", [1024, 1024], 1024, |mut out, x| tensor_expr!(out[x > 0.5] = x[x > 0.5])),
        case("sum", [4096, 1024], 1, |mut out, x| tensor_expr!(out = sum(x, axis = -1, keepdims = true))),
        case("softmax", [4096, 1024], 1024, |mut out, x| tensor_expr!(out = softmax(x, axis = -1))),
        case("layer_norm", [4096, 768], 768, |mut out, x| {
            tensor_expr!(
                out = (x - mean(x, axis = -1, keepdims = true)) / std(x, axis = -1, keepdims = true)
            );
        }),
        case("cumsum", [2048, 1024], 1024, |mut out, x| tensor_expr!(out = cumsum(x, axis = -1))),
        case("sort", [256, 1024], 1024, |mut out, x| tensor_expr!(out = sort(x, axis = -1))),
        case("distances", [20_000, 64], 32, |mut out, x| {
            let centres = Matrix::from_fn([32, 64], |[i, j]| (i * j % 7) as f32);
            tensor_expr! { out = sum((x[:, None] - centres) ** 2, axis = -1) }
        }),
        case("matmul", [1024, 128], 235, |mut out, x| {
            let weights = Matrix::from_fn([128, 235], |[i, j]| (i * j % 7) as f32);
            tensor_expr!(out = x @ weights + 10);
        }),
        case("batch", [10_000, 64], 64, |mut out, x| {
            let (mut targets, samples) = (Batch::from_outer_mut(&mut out), Batch::from_outer(&x));
            tensor_expr!(targets = samples + 1);
        }),
    ]
}

/// Each row of the kernel's output depends only on that row of its input.
fn case(name: &str, [height, width]: [usize; 2], out_width: usize, kernel: Kernel) -> Row {
    row(name, move |mut bench| {
        let x: Matrix = bench.uniform([10 * height, width], 0.0..1.0);
        let in_tenths = |out: &mut Matrix| {
            for (out, x) in out
                .as_mut_slice()
                .chunks_exact_mut(height * out_width)
                .zip(x.as_slice().chunks_exact(height * width))
            {
                let out = ViewMut::from_slice([height, out_width], out).expect("whole rows");
                kernel(out, View::from_slice([height, width], x).expect("whole rows"));
            }
        };
        bench
            .contest(Matrix::<f32>::zeros([10 * height, out_width]))
            .ours(|out| kernel(out.view_mut(), x.view()))
            .baseline(in_tenths)
            .run()
    })
}
