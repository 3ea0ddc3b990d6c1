//! Whether threads ever make a size slower: each statement beside itself under `#![serial]`.

use harness::{Matrix, Row};
use rayon::prelude::*;
use tensor_expr::{Batch, tensor_expr};

use crate::row::count_name;

/// Threads should never lose, so this leaves room only for noise.
const FLOOR: f64 = 0.9;

/// Where the statement is called from.
#[derive(Clone, Copy)]
pub enum Caller {
    Main,
    /// A user's parallel loop, which keeps every thread busy already.
    RayonLoop,
}

type Kernel = fn(&mut Matrix, &Matrix);

macro_rules! with_and_without_threads {
    (|$out:ident, $x:ident| $($program:tt)*) => {
        [|$out, $x| tensor_expr!($($program)*), |$out, $x| tensor_expr!(#![serial] $($program)*)]
    };
}

pub fn rows(caller: Caller) -> Vec<Row> {
    let largest = match caller {
        Caller::Main => 12,
        Caller::RayonLoop => 11,
    };
    let sweep = |name: &str, largest: u32, kernels: [Kernel; 2]| {
        // Sides half-way between powers of two double the elements at each step.
        let sides = (4..=largest).flat_map(|power| [(1 << power) * 5 / 7, 1 << power]);
        sides.map(|side| case(name, caller, side, kernels)).collect::<Vec<_>>()
    };
    let sweeps = [
        sweep("mul_add", largest, with_and_without_threads!(|out, x| out = x * x + 1)),
        sweep("exp", largest, with_and_without_threads!(|out, x| out = exp(x))),
        sweep("transposed", largest, with_and_without_threads!(|out, x| out = x.T)),
        sweep("sum", largest, with_and_without_threads!(|out, x| out[0, 0] = sum(x))),
        sweep("sum_columns", largest, with_and_without_threads!(|out, x| out[0] = sum(x, axis = 0))),
        sweep("softmax", largest, with_and_without_threads!(|out, x| out = softmax(x, axis = -1))),
        sweep("matmul", 9, with_and_without_threads!(|out, x| out = x @ x)),
        sweep(
            "batch",
            largest,
            [
                |out, x| {
                    let (mut targets, samples) = (Batch::from_outer_mut(out), Batch::from_outer(x));
                    tensor_expr!(targets = samples + 1);
                },
                |out, x| {
                    let (mut targets, samples) = (Batch::from_outer_mut(out), Batch::from_outer(x));
                    tensor_expr!(#![serial] targets = samples + 1);
                },
            ],
        ),
    ];
    sweeps.into_iter().flatten().collect()
}

fn case(name: &str, caller: Caller, side: usize, [threaded, serial]: [Kernel; 2]) -> Row {
    Row::new(format!("{name}_{}", count_name(side * side)), FLOOR, move |mut bench| {
        let x: Matrix = bench.uniform([side, side], 0.0..1.0);
        let jobs = match caller {
            Caller::Main => 1,
            Caller::RayonLoop => 2 * rayon::current_num_threads(),
        };
        let call = |kernel: Kernel, outs: &mut Batch<Matrix>| match caller {
            Caller::Main => kernel(&mut outs[0], &x),
            Caller::RayonLoop => outs.par_iter_mut().for_each(|out| kernel(out, &x)),
        };
        bench
            .contest(Batch::from(vec![Matrix::<f32>::zeros([side, side]); jobs]))
            .ours(|outs| call(threaded, outs))
            .baseline(|outs| call(serial, outs))
            .run()
    })
}
