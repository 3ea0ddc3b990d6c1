//! The same few operations on every element type, in cache.

use harness::{Cores, Matrix, Row, Value, hand};
use tensor_expr::{Tensor, tensor_expr};

use crate::row::row;

const SIDE: usize = 200;

type Kernel<T, Out> = fn(&mut Matrix<Out>, &Matrix<T>, &Matrix<T>);

/// Sets `ours` beside `hand`, on two square operands.
fn pair<T: Value, Out: Value>(
    name: &str,
    out_side: usize,
    ours: Kernel<T, Out>,
    hand: impl Fn(Cores, &mut [Out], [&[T]; 2]) + Sync + 'static,
) -> Row {
    let element = std::any::type_name::<T>();
    // No number is zero, so that all can be divisors. Half of the `bool`s are true.
    let range = if element == "bool" { 0.0..2.0 } else { 1.0..100.0 };
    row(format!("{element}_{name}"), move |mut bench| {
        let [a, b]: [Matrix<T>; 2] = [(); 2].map(|()| bench.uniform([SIDE, SIDE], range.clone()));
        let slices = [&a, &b].map(Tensor::as_slice);
        bench
            .contest(Matrix::<Out>::zeros([out_side, out_side]))
            .ours(|out| ours(out, &a, &b))
            .hand(|out, cores| hand(cores, out.as_mut_slice(), slices))
            .run()
    })
}

fn elementwise<T: Value, Out: Value>(
    name: &str,
    ours: Kernel<T, Out>,
    scalar: impl Fn(T, T) -> Out + Sync + 'static,
) -> Row {
    pair(name, SIDE, ours, move |cores, out, operands| cores.map2(out, operands, &scalar))
}

fn reduction<T: Value, Out: Value>(name: &str, ours: Kernel<T, Out>, total: fn(&[T]) -> Out) -> Row {
    pair(name, 1, ours, move |_, out, [a, _]| out[0] = total(a))
}

/// Moving elements, which every type can do.
macro_rules! moves {
    ($t:ty) => {
        vec![
            pair::<$t, $t>("reversed", SIDE, |out, a, _| tensor_expr!(out = a[::-1, ::-1]), |_, out, [a, _]| {
                out.iter_mut().zip(a.iter().rev()).for_each(|(out, &a)| *out = a);
            }),
            pair::<$t, $t>("transposed", SIDE, |out, a, _| tensor_expr!(out = a.T), |cores, out, [a, _]| {
                hand::transposed(cores, out, a.len().isqrt(), a, |_, out, a| *out = a);
            }),
        ]
    };
}

macro_rules! numbers {
    ($t:ty, $mul_add:expr, $total:ty, $sum:expr) => {{
        let mut rows = vec![
            elementwise::<$t, $t>("mul_add", |out, a, b| tensor_expr!(out = a * b + a), $mul_add),
            elementwise::<$t, $t>("idiv", |out, a, b| tensor_expr!(out = idiv(a, b)), |a, b| a / b),
            elementwise::<$t, $t>("max", |out, a, b| tensor_expr!(out = max(a, b)), hand::larger),
            elementwise::<$t, bool>("less", |out, a, b| tensor_expr!(out = a < b), |a, b| a < b),
            elementwise::<$t, f32>("to_f32", |out, a, _| tensor_expr!(out = a as f32), |a, _| a as f32),
            reduction::<$t, $total>("sum", |out, a, _| tensor_expr!(out = sum(a)), $sum),
            reduction::<$t, $t>(
                "largest",
                |out, a, _| tensor_expr!(out = max(a)),
                |a| hand::fold(a, a[0], hand::larger),
            ),
        ];
        rows.extend(moves!($t));
        rows
    }};
}

macro_rules! integers {
    ($total:ty: $($t:ident)*) => {
        [$({
            let mut rows = numbers!($t, |a, b| a.wrapping_mul(b).wrapping_add(a), $total, |a| a.iter().map(|&a| a as $total).sum());
            rows.push(elementwise::<f32, $t>(concat!("to_", stringify!($t)), |out, a, _| tensor_expr!(out = a as $t), |a, _| a as $t));
            rows
        }),*]
    };
}

macro_rules! floats {
    ($($t:ident)*) => {
        [$(numbers!($t, |a, b| a * b + a, $t, |a| hand::fold(a, 0.0, |a, b| a + b))),*]
    };
}

fn bools() -> Vec<Row> {
    let mut rows = vec![
        elementwise::<bool, bool>("logic", |out, a, b| tensor_expr!(out = a & !b), |a, b| a & !b),
        elementwise::<bool, f32>(
            "where",
            |out, a, _| tensor_expr!(out = where(a, 1.5, 2.5)),
            |a, _| if a { 1.5 } else { 2.5 },
        ),
        reduction::<bool, u64>(
            "sum",
            |out, a, _| tensor_expr!(out = sum(a)),
            |a| a.iter().map(|&a| u64::from(a)).sum(),
        ),
    ];
    rows.extend(moves!(bool));
    rows
}

pub fn rows() -> Vec<Row> {
    let (unsigned, signed) = (integers!(u64: u8 u16 u32 u64 usize), integers!(i64: i8 i16 i32 i64 isize));
    [bools()].into_iter().chain(unsigned).chain(signed).chain(floats!(f32 f64)).flatten().collect()
}
