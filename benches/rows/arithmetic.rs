//! Plain arithmetic on floats: contiguous, sliced, transposed and broadcast.

use std::hint::black_box;

use harness::{Bench, Cores, Outcome, Row, Vector, hand};
use ndarray::{Zip, aview_mut1, aview1, s};
use rayon::prelude::*;
use tensor_expr::{Tensor, tensor_expr};

use crate::arrays::{array, array_mut, for_each};

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("mul_add_4k", 0.9, |bench| mul_add(bench, 4096)).label("`a * b + c`, 4096"),
        Row::new("mul_add_16m", 1.0, |bench| mul_add(bench, 1 << 24)).label("`a * b + c`, 16M"),
        Row::new("mul_add_new", 1.8, mul_add_new).label("`a * b + c`, 16M, into a new tensor"),
        Row::new("particle", 0.9, particle).label("`p += v * dt` on `[f32; 3]`"),
        Row::new("stencil", 1.1, stencil).label("five-point stencil, 2048²"),
        Row::new("add_transposed", 3.2, add_transposed).label("`a + b.T`, 2048²"),
        Row::new("minus_column", 0.9, minus_column).label("`[256, 64]` minus `[256, 1]`"),
    ]
}

pub fn mul_add(mut bench: Bench, len: usize) -> Outcome {
    let [a, b, c] = [(); 3].map(|()| bench.floats([len]));
    let slices = [&a, &b, &c].map(Tensor::as_slice);
    let arrays = [&a, &b, &c].map(array);
    bench
        .contest(Vector::<f32>::zeros([len]))
        .ours(|out| tensor_expr!(out = a * b + c))
        .hand(|out, cores| hand::mul_add(cores, out.as_mut_slice(), slices))
        .ndarray(|out, cores| {
            let zip = Zip::from(array_mut(out)).and(arrays[0]).and(arrays[1]).and(arrays[2]);
            for_each!(cores, zip, |out, a, b, c| *out = a * b + c);
        })
        .run()
}

fn mul_add_new(mut bench: Bench) -> Outcome {
    let [a, b, c] = [(); 3].map(|()| bench.floats([1 << 24]));
    let wrap = |elements: Vec<f32>| Tensor::from_vec([elements.len()], elements).expect("the lengths agree");
    bench
        .contest(Vector::<f32>::zeros([0]))
        .ours(|out| *out = tensor_expr!(a * b + c))
        .hand(|out, cores| {
            let [a, b, c] = [&a, &b, &c].map(Tensor::as_slice);
            *out = wrap(match cores {
                Cores::One => a.iter().zip(b).zip(c).map(|((a, b), c)| a * b + c).collect(),
                Cores::All => (a, b, c).into_par_iter().map(|(a, b, c)| a * b + c).collect(),
            });
        })
        .ndarray(|out, cores| {
            let zip = Zip::from(array(&a)).and(array(&b)).and(array(&c));
            let result = match cores {
                Cores::One => zip.map_collect(|a, b, c| a * b + c),
                Cores::All => zip.par_map_collect(|a, b, c| a * b + c),
            };
            *out = wrap(result.into_raw_vec_and_offset().0);
        })
        .run()
}

fn particle(mut bench: Bench) -> Outcome {
    let [start, v] = [(); 2].map(|()| [(); 3].map(|()| bench.draw::<f32>(-1.0..1.0)));
    let dt = black_box(0.01_f32);
    bench
        .contest(start)
        .ours(move |p| tensor_expr!(p += v * dt))
        .baseline(move |p| p.iter_mut().zip(v).for_each(|(p, v)| *p += v * dt))
        .ndarray(move |p, _| aview_mut1(p).scaled_add(dt, &aview1(&v)))
        .run()
}

fn stencil(mut bench: Bench) -> Outcome {
    let u = bench.floats([2048, 2048]);
    let [height, width] = u.shape();
    let laplacian =
        |up: f32, down: f32, left: f32, right: f32, centre: f32| up + down + left + right - 4.0 * centre;
    bench
        .contest(Tensor::<f32, _>::zeros([height - 2, width - 2]))
        .ours(|out| tensor_expr!(out = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]))
        .hand(|out, cores| {
            cores.rows(out.as_mut_slice(), width - 2, |i, out| {
                let from = |row: usize, column: usize| &u.as_slice()[(i + row) * width + column..][..out.len()];
                let (up, down, left, right, centre) = (from(0, 1), from(2, 1), from(1, 0), from(1, 2), from(1, 1));
                for j in 0..out.len() {
                    out[j] = laplacian(up[j], down[j], left[j], right[j], centre[j]);
                }
            });
        })
        .ndarray(|out, cores| {
            let u = array(&u);
            let from = |row: usize, column: usize| u.slice(s![row..row + height - 2, column..column + width - 2]);
            let zip = Zip::from(array_mut(out)).and(from(0, 1)).and(from(2, 1)).and(from(1, 0)).and(from(1, 2));
            for_each!(cores, zip.and(from(1, 1)), |out, &up, &down, &left, &right, &centre| {
                *out = laplacian(up, down, left, right, centre);
            });
        })
        .run()
}

fn add_transposed(mut bench: Bench) -> Outcome {
    let [a, b] = [(); 2].map(|()| bench.floats([2048, 2048]));
    bench
        .contest(Tensor::<f32, _>::zeros(a.shape()))
        .ours(|out| tensor_expr!(out = a + b.T))
        .hand(|out, cores| {
            let (width, a) = (a.shape()[1], a.as_slice());
            hand::transposed(cores, out.as_mut_slice(), width, b.as_slice(), |at, out, b| *out = a[at] + b);
        })
        .ndarray(|out, cores| {
            let zip = Zip::from(array_mut(out)).and(array(&a)).and(array(&b).reversed_axes());
            for_each!(cores, zip, |out, a, b| *out = a + b);
        })
        .run()
}

fn minus_column(mut bench: Bench) -> Outcome {
    let (x, column) = (bench.floats([256, 64]), bench.floats([256, 1]));
    let width = x.shape()[1];
    bench
        .contest(Tensor::<f32, _>::zeros(x.shape()))
        .ours(|out| tensor_expr!(out = x - column))
        .baseline(|out| {
            let rows = out.as_mut_slice().chunks_exact_mut(width).zip(x.as_slice().chunks_exact(width));
            for ((out, x), &offset) in rows.zip(column.as_slice()) {
                Cores::One.map(out, x, |x| x - offset);
            }
        })
        .ndarray(|out, _| {
            let (mut out, x, column) = (array_mut(out), array(&x), array(&column));
            Zip::from(out.rows_mut()).and(x.rows()).and(column.column(0)).for_each(|out, x, &offset| {
                Zip::from(out).and(x).for_each(|out, x| *out = x - offset);
            });
        })
        .run()
}
