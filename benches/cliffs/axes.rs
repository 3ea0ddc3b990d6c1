//! Reductions and scans along each axis of a cube, and of shapes in which one axis is short.
//!
//! A hand loop sees the input as slabs, one for each position before the axis. A slab has a row for each
//! position on the axis, and a column for each position after it. One column makes it a plain slice.

use harness::{Cores, Row, Value, hand};
use tensor_expr::{Tensor, shape, tensor_expr};

use crate::row::row;

type Cube<T> = Tensor<T, shape![_, _, _]>;
type Kernel<Out> = fn(&mut Cube<Out>, &Cube<f32>);

const SHAPES: [[usize; 3]; 4] = [[100, 100, 100], [4, 500, 500], [500, 4, 500], [500, 500, 4]];

macro_rules! on_each_axis {
    ($function:ident $(, $keepdims:ident)?) => {
        [
            |out, x| tensor_expr!(out = $function(x, axis = 0 $(, $keepdims = true)?)),
            |out, x| tensor_expr!(out = $function(x, axis = 1 $(, $keepdims = true)?)),
            |out, x| tensor_expr!(out = $function(x, axis = 2 $(, $keepdims = true)?)),
        ]
    };
}

pub fn rows() -> Vec<Row> {
    let sweeps = [
        sweep("sum", Axis::Reduced, on_each_axis!(sum, keepdims), sum),
        sweep("max", Axis::Reduced, on_each_axis!(max, keepdims), max),
        sweep("var", Axis::Reduced, on_each_axis!(var, keepdims), var),
        sweep("argmax", Axis::Reduced, on_each_axis!(argmax, keepdims), argmax),
        sweep("cumsum", Axis::Kept, on_each_axis!(cumsum), cumsum),
        sweep("softmax", Axis::Kept, on_each_axis!(softmax), softmax),
    ];
    sweeps.into_iter().flatten().collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Reduced,
    Kept,
}

fn sweep<Out: Value>(
    name: &str,
    fate: Axis,
    ours: [Kernel<Out>; 3],
    per_slab: impl Fn(&mut [Out], &[f32], usize) + Copy + Sync + 'static,
) -> Vec<Row> {
    let case = |shape: [usize; 3], axis: usize| {
        row(format!("{name}_{axis}_of_{}x{}x{}", shape[0], shape[1], shape[2]), move |mut bench| {
            let x: Cube<f32> = bench.uniform(shape, 0.0..1.0);
            let mut out_shape = shape;
            if fate == Axis::Reduced {
                out_shape[axis] = 1;
            }
            let columns: usize = shape[axis + 1..].iter().product();
            let slab = shape[axis] * columns;
            bench
                .contest(Cube::<Out>::zeros(out_shape))
                .ours(|out| ours[axis](out, &x))
                .hand(|out, cores| {
                    let x = x.as_slice();
                    cores.rows(out.as_mut_slice(), out_shape[axis] * columns, |at, out| {
                        per_slab(out, &x[at * slab..][..slab], columns)
                    });
                })
                .run()
        })
    };
    SHAPES.into_iter().flat_map(|shape| [0, 1, 2].map(|axis| case(shape, axis))).collect()
}

#[inline(always)]
fn fold(out: &mut [f32], slab: &[f32], identity: f32, combine: impl Fn(f32, f32) -> f32 + Sync) {
    if let [out] = out {
        *out = hand::fold(slab, identity, combine);
        return;
    }
    out.fill(identity);
    slab.chunks_exact(out.len())
        .for_each(|row| Cores::One.update(out, row, |out, x| *out = combine(*out, x)));
}

#[inline(always)]
fn sum(out: &mut [f32], slab: &[f32], _: usize) {
    fold(out, slab, 0.0, |a, b| a + b);
}

#[inline(always)]
fn max(out: &mut [f32], slab: &[f32], _: usize) {
    fold(out, slab, f32::NEG_INFINITY, hand::larger);
}

#[inline(always)]
fn var(out: &mut [f32], slab: &[f32], columns: usize) {
    if let [out] = out {
        *out = hand::moments(slab).1;
        return;
    }
    let (mut totals, scale) = (vec![0.0; columns], columns as f32 / slab.len() as f32);
    sum(&mut totals, slab, columns);
    out.fill(0.0);
    for row in slab.chunks_exact(columns) {
        out.iter_mut()
            .zip(row)
            .zip(&totals)
            .for_each(|((out, x), total)| *out += (x - total * scale).powi(2) * scale);
    }
}

#[inline(always)]
fn argmax(out: &mut [usize], slab: &[f32], columns: usize) {
    if let [out] = out {
        *out = hand::argmax(slab);
        return;
    }
    let mut tops = vec![f32::NEG_INFINITY; columns];
    for (i, row) in slab.chunks_exact(columns).enumerate() {
        for ((out, top), &x) in out.iter_mut().zip(&mut tops).zip(row) {
            *out = std::hint::select_unpredictable(x > *top, i, *out);
            *top = hand::larger(x, *top);
        }
    }
}

#[inline(always)]
fn cumsum(out: &mut [f32], slab: &[f32], columns: usize) {
    if columns == 1 {
        let mut total = 0.0;
        for (out, x) in out.iter_mut().zip(slab) {
            total += x;
            *out = total;
        }
        return;
    }
    out[..columns].copy_from_slice(&slab[..columns]);
    for start in (columns..slab.len()).step_by(columns) {
        let (done, rest) = out.split_at_mut(start);
        Cores::One.map2(rest, [&done[start - columns..], &slab[start..]], |total, x| total + x);
    }
}

#[inline(always)]
fn softmax(out: &mut [f32], slab: &[f32], columns: usize) {
    if columns == 1 {
        return hand::softmax(out, slab);
    }
    let mut per_column = vec![0.0; columns];
    max(&mut per_column, slab, columns);
    for (out, row) in out.chunks_exact_mut(columns).zip(slab.chunks_exact(columns)) {
        Cores::One.map2(out, [row, &per_column], |x, top| (x - top).exp());
    }
    sum(&mut per_column, out, columns);
    out.chunks_exact_mut(columns)
        .for_each(|out| Cores::One.update(out, &per_column, |out, total| *out /= total));
}
