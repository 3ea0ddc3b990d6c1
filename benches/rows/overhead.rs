//! Small statements, where what a call costs before its loop starts matters most.

use std::hint::black_box;

use harness::{Bench, Matrix, Outcome, Row, Vector};
use tensor_expr::tensor_expr;

use crate::arithmetic::mul_add;

pub fn call_rows() -> Vec<Row> {
    vec![
        Row::new("mul_add_tiny", 1.0 / 3.0, |bench| mul_add(bench, 16)).label("`a * b + c`, 16"),
        Row::new("recurrence", 0.5, recurrence).label("`y[i] = 0.5 * y[i - 1] + x[i]`, 1000 times"),
        Row::new("substitution", 0.5, substitution).label("`x[i] -= a[i, :i] @ x[:i]`, 64 times"),
        Row::new("small_product", 0.5, small_product).label("`a @ b`, 8 by 8"),
        Row::new("centre_rows", 0.5, centre_rows).label("`x - mean(x, axis = 1)[:, None]`, `[4, 32]`"),
        Row::new("small_gather", 0.25, small_gather).label("`table[ids]`, 32"),
        Row::new("row_views", 1.0 / 3.0, row_views).label("`outer_iter()`, 1000 rows"),
        Row::new("view_elements", 0.8, view_elements).label("`for v in view`, 4096"),
    ]
}

fn row_views(mut bench: Bench) -> Outcome {
    let x = bench.floats([1000, 7]);
    bench
        .contest(Vector::<f32>::zeros([1000]))
        .ours(|out| out.iter_mut().zip(x.outer_iter()).for_each(|(out, row)| *out = black_box(row)[[3]]))
        .hand(|out, _| {
            let rows = x.as_slice().chunks_exact(x.shape()[1]);
            out.as_mut_slice().iter_mut().zip(rows).for_each(|(out, row)| *out = black_box(row)[3]);
        })
        .run()
}

fn view_elements(bench: Bench) -> Outcome {
    bench
        .contest(Matrix::<f32>::full([64, 64], 1.0))
        .ours(|out| {
            for element in black_box(out.view_mut()) {
                *element = element.abs();
            }
        })
        .hand(|out, _| black_box(out.as_mut_slice()).iter_mut().for_each(|element| *element = element.abs()))
        .run()
}

fn recurrence(mut bench: Bench) -> Outcome {
    let x = bench.floats([1000]);
    bench
        .contest(Vector::<f32>::zeros([1000]))
        .ours(|y| (1..x.len()).for_each(|i| tensor_expr!(y[i] = 0.5 * y[i - 1] + x[i])))
        .hand(|y, _| {
            let (x, y) = (x.as_slice(), y.as_mut_slice());
            (1..x.len()).for_each(|i| y[i] = 0.5 * y[i - 1] + x[i]);
        })
        .run()
}

fn substitution(mut bench: Bench) -> Outcome {
    let (a, b) = (bench.uniform::<f32, _>([64, 64], 0.0..0.01), bench.uniform::<f32, _>([64], 1.0..2.0));
    bench
        .contest(Vector::<f32>::zeros([64]))
        .ours(|x| {
            tensor_expr!(x = b);
            (0..b.len()).for_each(|i| tensor_expr!(x[i] -= a[i, :i] @ x[:i]));
        })
        .hand(|x, _| {
            let x = x.as_mut_slice();
            x.copy_from_slice(b.as_slice());
            for (i, row) in a.as_slice().chunks_exact(b.len()).enumerate() {
                x[i] -= row.iter().zip(&x[..i]).map(|(a, x)| a * x).sum::<f32>();
            }
        })
        .run()
}

fn small_product(mut bench: Bench) -> Outcome {
    let [a, b] = [(); 2].map(|()| bench.uniform::<f32, _>([8, 8], 0.0..1.0));
    bench
        .contest(Matrix::<f32>::zeros([8, 8]))
        .ours(|out| tensor_expr!(out = a @ b))
        .hand(|out, _| {
            let side = a.shape()[0];
            for (out, left) in out.as_mut_slice().chunks_exact_mut(side).zip(a.as_slice().chunks_exact(side))
            {
                out.fill(0.0);
                for (scale, right) in left.iter().zip(b.as_slice().chunks_exact(side)) {
                    out.iter_mut().zip(right).for_each(|(out, right)| *out += scale * right);
                }
            }
        })
        .run()
}

fn centre_rows(mut bench: Bench) -> Outcome {
    let x = bench.floats([4, 32]);
    bench
        .contest(Matrix::<f32>::zeros([4, 32]))
        .ours(|out| tensor_expr!(out = x - mean(x, axis = 1)[:, None]))
        .hand(|out, _| {
            let width = x.shape()[1];
            for (out, row) in out.as_mut_slice().chunks_exact_mut(width).zip(x.as_slice().chunks_exact(width))
            {
                let mean = row.iter().sum::<f32>() / width as f32;
                out.iter_mut().zip(row).for_each(|(out, x)| *out = x - mean);
            }
        })
        .run()
}

fn small_gather(mut bench: Bench) -> Outcome {
    let (table, ids) = (bench.floats([100]), bench.uniform::<u32, _>([32], 0.0..100.0));
    bench
        .contest(Vector::<f32>::zeros([32]))
        .ours(|out| tensor_expr!(out = table[ids]))
        .hand(|out, _| {
            let table = table.as_slice();
            out.as_mut_slice()
                .iter_mut()
                .zip(ids.as_slice())
                .for_each(|(out, &id)| *out = table[id as usize]);
        })
        .run()
}

#[cfg(feature = "ndarray")]
pub fn interop_rows() -> Vec<Row> {
    fn ndarray_operands(mut bench: Bench, len: usize) -> Outcome {
        let [a, b, c] = [(); 3].map(|()| bench.floats([len]));
        let [p, q, r] = [&a, &b, &c].map(crate::arrays::array);
        bench
            .contest(Vector::<f32>::zeros([len]))
            .ours(|out| tensor_expr!(out = p * q + r))
            .baseline(|out| tensor_expr!(out = a * b + c))
            .run()
    }

    let row = |len: usize| {
        Row::new(format!("ndarray_{len}"), 0.9, move |bench| ndarray_operands(bench, len))
            .label(format!("`a * b + c` on ndarray views, {len}"))
    };
    vec![row(4096), row(1 << 20)]
}
