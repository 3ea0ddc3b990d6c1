//! The library's functions on a thousand and a million `f32`. `rivals/library.py` checks and times them beside NumPy.
//!
//! The baseline of `topk` is a plain scan, that of a matrix product is `@`, and that of a `tensor_fn!` is its body.

#[macro_use]
mod beside_numpy;

use std::process::ExitCode;
use std::time::Duration;

use harness::{Bench, Group, Matrix, Row, Vector};
use tensor_expr::{Tensor, shape, tensor_expr};

/// `rivals/library.py` draws the same, in this order.
struct Inputs {
    n: usize,
    /// That of a square with about `n` elements.
    side: usize,
    x: Vector,
    y: Vector,
    m: Matrix,
    w: Matrix,
    /// Below `side`.
    ids: Vector<i64>,
    points: Tensor<f32, shape![_, 3]>,
    /// `side` elements in order.
    table: Vector,
    /// Like `x`, with NaN for a tenth.
    holes: Vector,
}

impl Inputs {
    fn draw(bench: &mut Bench, n: usize) -> Self {
        let side = (n as f64).sqrt().round() as usize;
        let (x, y, m, w) =
            (bench.floats([n]), bench.floats([n]), bench.floats([side, side]), bench.floats([side, side]));
        let (ids, points) =
            (bench.uniform([n], 0.0..side as f64), bench.floats((n / 3, tensor_expr::Fixed::<3>)));
        let (table, holes) = tensor_expr!((sort(m[0]), where(y > 0.8, f32::NAN, x)));
        Self { n, side, x, y, m, w, ids, points, table, holes }
    }
}

/// The positions of the ten largest, as one would find them by hand.
fn scan(x: &Vector) -> Vector<usize> {
    let mut best = [(f32::NEG_INFINITY, 0); 10];
    for (at, &value) in x.as_slice().iter().enumerate() {
        if value > best[9].0 {
            let place = best.partition_point(|&(other, _)| other >= value);
            best.copy_within(place..9, place + 1);
            best[place] = (value, at);
        }
    }
    Tensor::from_fn([10], |[rank]| best[rank].1)
}

fn group(name: &'static str, size: usize) -> Group {
    let rows = rows! {
        size;
        sign(x) { sign(x) };
        relu(x) { relu(x) };
        copysign(x, y) { copysign(x, y) };
        hypot(x, y) { hypot(x, y) };
        logaddexp(x, y) { logaddexp(x, y) };
        round_even(x) { round_even(x) };
        erfc(x) { erfc(x) };
        softplus(x) { softplus(x) };
        is_inf(x) { is_inf(x) };
        is_close(x, y) { is_close(x, y, atol = 0.5) };
        lerp(x, y) { lerp(x, y, 0.3) };
        silu(x) { silu(x) };
        gelu(x) { gelu(x) };
        gelu_tanh(x) { gelu_tanh(x) };
        logsumexp(m) { logsumexp(m, axis = 1) };
        norm(x) { norm(x) };
        median(x) { median(x) };
        quantile(m) { quantile(m, 0.9, axis = 0) };
        nansum(holes) { nansum(holes) };
        nanmean(holes) { nanmean(holes) };
        nanmin(holes) { nanmin(holes) };
        nanmax(holes) { nanmax(holes) };
        log_softmax(m) { log_softmax(m, axis = 1) };
        cumprod(x) { cumprod(x) };
        topk(x) { let (_, positions) = topk(x, 10); positions } 0.5 of scan(x);
        take_along_axis(m, ids, side) { take_along_axis(m, reshape(ids[:side * (side - 1)], [side, -1]), axis = 1) };
        searchsorted(table, x) { searchsorted(table, x) };
        interp(x, table, m) { interp(x, table, m[1]) };
        isin(ids) { isin(ids, ids[:20]) };
        isin_floats(x, side) { isin(x, x[:side]) };
        unique(ids) { unique(ids) };
        unique_floats(x) { unique(x) };
        bincount(ids, side) { bincount(ids, side) };
        histogram(x) { histogram(x, 100, [-1, 1]) };
        diff(x) { diff(x) };
        flip(m) { flip(m, axis = 1) };
        repeat(x) { repeat(x, 2) };
        tile(x) { tile(x, 2) };
        triu(m) { triu(m) };
        tril(m) { tril(m) };
        diagonal(m) { diagonal(m) };
        trace(m) { trace(m) };
        ones(n) { ones::<f32>([n]) };
        eye(side) { eye::<f32>(side) };
        outer(table) { outer(table, table) };
        cross(points) { cross(points, points[::-1]) };
        random_uniform(n) { random_uniform::<f32>(1, [n]) };
        random_uniform_f64(n) { random_uniform::<f64>(1, [n]) };
        random_normal(n) { random_normal::<f32>(1, [n]) };
        random_normal_f64(n) { random_normal::<f64>(1, [n]) };
        einsum_product(m, w) { einsum("ij,kj->ik", m, w) } 0.9 of tensor_expr!(m @ w.T);
        einsum_stacked(m, w) { einsum("...ij,...jk->...ik", m, w) } 0.9 of tensor_expr!(m @ w);
        einsum_rows(m, w) { einsum("ij,ij->i", m, w) };
        einsum_columns(m, w) { einsum("ij,ij->j", m, w) };
        einsum_chain(m, w, table) { einsum("ij,jk,k->i", m, w, table) };
        imported(m, table) { shelf::rms_norm!(m + 1, table) } 0.9 of tensor_expr! {
            let x = m + 1;
            x * rsqrt(mean(x * x, axis = -1, keepdims = true) + shelf::EPSILON) * table
        };
    };
    Group::new(name, rows).against("baseline")
}

fn main() -> ExitCode {
    harness::run(Duration::from_millis(100), [group("1K", 1000), group("1M", 1_000_000)])
}
