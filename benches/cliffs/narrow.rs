//! Last axes of 1 to 8, as in points, colours and boxes.
//!
//! The hand loops know the width when they are compiled, as their author would. `tensor_expr!` does not.

use harness::{Cores, Matrix, Row, Value, Vector, hand};
use tensor_expr::tensor_expr;

use crate::row::row;

const POINTS: usize = 20_000;

pub fn rows() -> Vec<Row> {
    let widths = [
        of_width::<1>,
        of_width::<2>,
        of_width::<3>,
        of_width::<4>,
        of_width::<5>,
        of_width::<6>,
        of_width::<7>,
        of_width::<8>,
    ];
    widths.into_iter().flat_map(|rows| rows()).collect()
}

/// The operands: points, a value for each coordinate, and a weight for each point.
struct Cloud {
    x: Matrix,
    centre: Vector,
    weight: Matrix,
}

impl Cloud {
    fn points<const WIDTH: usize>(&self) -> &[[f32; WIDTH]] {
        self.x.as_slice().as_chunks().0
    }
}

type Kernel<Out> = fn(&mut Matrix<Out>, &Cloud);

fn case<Out: Value>(
    name: &str,
    width: usize,
    shape: [usize; 2],
    ours: Kernel<Out>,
    hand: fn(Cores, &mut [Out], &Cloud),
) -> Row {
    row(format!("{name}_{width}"), move |mut bench| {
        let x = bench.uniform([POINTS, width], 0.0..1.0);
        let cloud = Cloud { x, centre: bench.floats([width]), weight: bench.floats([POINTS, 1]) };
        bench
            .contest(Matrix::<Out>::zeros(shape))
            .tolerance(Out::TOLERANCE * 10.0)
            .ours(|out| ours(out, &cloud))
            .hand(|out, cores| hand(cores, out.as_mut_slice(), &cloud))
            .run()
    })
}

// These do not depend on the width, so each is compiled once.
const MINUS_ROW: Kernel<f32> = |out, cloud| tensor_expr!(out = cloud.x - cloud.centre);
const TIMES_COLUMN: Kernel<f32> = |out, cloud| tensor_expr!(out = cloud.x * cloud.weight);
const FLIPPED: Kernel<f32> = |out, cloud| tensor_expr!(out = cloud.x[:, ::-1]);
const UNIT: Kernel<f32> =
    |out, cloud| tensor_expr!(out = cloud.x / sqrt(sum(cloud.x * cloud.x, axis = -1, keepdims = true)));
const PLANAR: Kernel<f32> = |out, cloud| tensor_expr!(out = cloud.x.T);
const FIRST: Kernel<f32> = |out, cloud| tensor_expr!(out = cloud.x[:, :1] * 2);
const SUM_LAST: Kernel<f32> = |out, cloud| tensor_expr!(out = sum(cloud.x, axis = -1, keepdims = true));
const SUM_FIRST: Kernel<f32> = |out, cloud| tensor_expr!(out = sum(cloud.x, axis = 0));
const ARGMAX: Kernel<usize> = |out, cloud| tensor_expr!(out = argmax(cloud.x, axis = -1, keepdims = true));

fn of_width<const WIDTH: usize>() -> Vec<Row> {
    let (whole, column) = ([POINTS, WIDTH], [POINTS, 1]);
    vec![
        case("minus_row", WIDTH, whole, MINUS_ROW, |cores, out, cloud| {
            let centre: [f32; WIDTH] = std::array::from_fn(|k| cloud.centre[[k]]);
            map_points(cores, out, cloud, move |x: [f32; WIDTH]| std::array::from_fn(|k| x[k] - centre[k]));
        }),
        case("times_column", WIDTH, whole, TIMES_COLUMN, |_, out, cloud| {
            for ((out, x), weight) in
                out.as_chunks_mut().0.iter_mut().zip(cloud.points::<WIDTH>()).zip(cloud.weight.as_slice())
            {
                *out = x.map(|x| x * weight);
            }
        }),
        case("flipped", WIDTH, whole, FLIPPED, |cores, out, cloud| {
            map_points(cores, out, cloud, |x: [f32; WIDTH]| std::array::from_fn(|k| x[WIDTH - 1 - k]));
        }),
        case("unit", WIDTH, whole, UNIT, |cores, out, cloud| {
            map_points(cores, out, cloud, |x: [f32; WIDTH]| {
                let length = x.iter().map(|x| x * x).sum::<f32>().sqrt();
                x.map(|x| x / length)
            });
        }),
        case("planar", WIDTH, [WIDTH, POINTS], PLANAR, |cores, out, cloud| {
            cores.rows(out, POINTS, |k, plane| Cores::One.map(plane, cloud.points::<WIDTH>(), |x| x[k]));
        }),
        case("first", WIDTH, column, FIRST, |cores, out, cloud| {
            cores.map(out, cloud.points::<WIDTH>(), |x| x[0] * 2.0)
        }),
        case("sum_last", WIDTH, column, SUM_LAST, |cores, out, cloud| {
            cores.map(out, cloud.points::<WIDTH>(), |x| x.iter().sum())
        }),
        case("sum_first", WIDTH, [1, WIDTH], SUM_FIRST, |_, out, cloud| {
            let add = |a: [f32; WIDTH], b: [f32; WIDTH]| std::array::from_fn(|k| a[k] + b[k]);
            out.copy_from_slice(&hand::fold(cloud.points(), [0.0; WIDTH], add));
        }),
        case("argmax", WIDTH, column, ARGMAX, |cores, out, cloud| {
            cores.map(out, cloud.points::<WIDTH>(), |x| hand::argmax(&x))
        }),
    ]
}

#[inline(always)]
fn map_points<const WIDTH: usize>(
    cores: Cores,
    out: &mut [f32],
    cloud: &Cloud,
    function: impl Fn([f32; WIDTH]) -> [f32; WIDTH] + Sync,
) {
    cores.map(out.as_chunks_mut().0, cloud.points(), function);
}
