//! Contiguous work from one element to 2^26.

use harness::{Bench, Cores, Outcome, Row, Vector, hand};
use tensor_expr::{Tensor, tensor_expr};

use crate::row::{count_name, row};

pub fn rows() -> Vec<Row> {
    let mut every: Vec<usize> =
        (0..=26).map(|power| 1 << power).chain([3, 7, 15, 31, 100, 1000, 100_003]).collect();
    every.sort_unstable();
    let some: Vec<usize> = (0..=26).step_by(2).map(|power| 1 << power).collect();
    let sweep = |name: &str, lens: &[usize], run: fn(Bench, usize) -> Outcome| {
        lens.iter()
            .map(|&len| row(format!("{name}_{}", count_name(len)), move |bench| run(bench, len)))
            .collect::<Vec<_>>()
    };
    let sweeps = [
        sweep("mul_add", &every, mul_add),
        sweep("new", &some, new_tensor),
        sweep("sliced", &some, sliced),
        sweep("exp", &some, exp),
        sweep("sum", &some, sum),
    ];
    sweeps.into_iter().flatten().collect()
}

fn mul_add(mut bench: Bench, len: usize) -> Outcome {
    let [a, b, c] = [(); 3].map(|()| bench.floats([len]));
    let slices = [&a, &b, &c].map(Tensor::as_slice);
    bench
        .contest(Vector::<f32>::zeros([len]))
        .ours(|out| tensor_expr!(out = a * b + c))
        .hand(|out, cores| hand::mul_add(cores, out.as_mut_slice(), slices))
        .run()
}

fn new_tensor(mut bench: Bench, len: usize) -> Outcome {
    let x = bench.floats([len]);
    bench
        .contest(Vector::<f32>::zeros([0]))
        .ours(|out| *out = tensor_expr!(x * 2 + 1))
        .baseline(|out| {
            let elements = x.as_slice().iter().map(|x| x * 2.0 + 1.0).collect();
            *out = Tensor::from_vec([len], elements).expect("the lengths agree");
        })
        .run()
}

fn sliced(mut bench: Bench, len: usize) -> Outcome {
    let x = bench.floats([len + 1]);
    bench
        .contest(Vector::<f32>::zeros([len]))
        .ours(|out| tensor_expr!(out = x[1:] - x[:-1]))
        .hand(|out, cores| {
            cores.map2(out.as_mut_slice(), [&x.as_slice()[1..], x.as_slice()], |next, x| next - x)
        })
        .run()
}

fn exp(mut bench: Bench, len: usize) -> Outcome {
    let x = bench.floats([len]);
    bench
        .contest(x.clone())
        .ours(|out| tensor_expr!(out = exp(x)))
        .hand(|out, cores: Cores| cores.map(out.as_mut_slice(), x.as_slice(), f32::exp))
        .run()
}

fn sum(mut bench: Bench, len: usize) -> Outcome {
    let x: Vector = bench.uniform([len], 0.0..1.0);
    bench
        .contest([0.0_f32])
        .tolerance(1e-3)
        .ours(|out| *out = [tensor_expr!(sum(x)).item()])
        .hand(|out, cores| *out = [cores.reduce(x.as_slice(), 1, hand::sum, |a, b| a + b)])
        .run()
}
