//! The safe loops that the benchmarks' hand-written baselines are built from.

use crate::Cores;

/// `a * b + c`.
#[inline(always)]
pub fn mul_add(cores: Cores, out: &mut [f32], operands: [&[f32]; 3]) {
    cores.map3(out, operands, |a, b, c| a * b + c);
}

/// Combines a term of each pair of elements. Eight accumulators let a float reduction be vectorised.
#[inline(always)]
fn fold_pairs<X: Copy, R: Copy>(
    [a, b]: [&[X]; 2],
    identity: R,
    term: impl Fn(X, X) -> R,
    combine: impl Fn(R, R) -> R,
) -> R {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let tail = a_tail.iter().zip(b_tail).fold(identity, |total, (&a, &b)| combine(total, term(a, b)));
    if a.is_empty() {
        return tail;
    }
    let mut lanes = [identity; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            lanes[lane] = combine(lanes[lane], term(a[lane], b[lane]));
        }
    }
    lanes.into_iter().fold(tail, combine)
}

/// Combines the elements, with eight accumulators.
#[inline(always)]
pub fn fold<T: Copy>(x: &[T], identity: T, combine: impl Fn(T, T) -> T) -> T {
    fold_pairs([x, x], identity, |x, _| x, combine)
}

/// The sum.
#[inline]
pub fn sum(x: &[f32]) -> f32 {
    fold(x, 0.0, |a, b| a + b)
}

/// The larger. It ignores NaN, which makes it one instruction.
#[inline(always)]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The largest element.
#[inline]
fn max(x: &[f32]) -> f32 {
    fold(x, f32::NEG_INFINITY, larger)
}

/// The position of the first largest element.
#[inline]
pub fn argmax(x: &[f32]) -> usize {
    x.iter().enumerate().fold((0, x[0]), |best, (at, &x)| if x > best.1 { (at, x) } else { best }).0
}

/// The mean and the variance, in two passes.
#[inline]
pub fn moments(x: &[f32]) -> (f32, f32) {
    let mean = sum(x) / x.len() as f32;
    (mean, fold_pairs([x, x], 0.0, |x, _| (x - mean) * (x - mean), |a, b| a + b) / x.len() as f32)
}

/// The sum of the squared differences.
#[inline]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    fold_pairs([a, b], 0.0, |a, b| (a - b) * (a - b), |a, b| a + b)
}

/// `out += x`.
#[inline]
pub fn add_to(out: &mut [f32], x: &[f32]) {
    out.iter_mut().zip(x).for_each(|(out, x)| *out += x);
}

/// The softmax of one row.
#[inline]
pub fn softmax(out: &mut [f32], x: &[f32]) {
    let top = max(x);
    Cores::One.map(out, x, |x| (x - top).exp());
    let scale = 1.0 / sum(out);
    out.iter_mut().for_each(|out| *out *= scale);
}

/// Gives `work` the flat position and the value of each element of `out`, whose rows have `width` elements,
/// and its partner in the transpose of `x`. Small tiles keep both in cache.
#[inline(always)]
pub fn transposed<T: Copy + Send + Sync>(
    cores: Cores,
    out: &mut [T],
    width: usize,
    x: &[T],
    work: impl Fn(usize, &mut T, T) + Sync,
) {
    const TILE: usize = 32;
    let height = x.len() / width;
    cores.parts(out, TILE * width, |first, part| {
        for (band, rows) in part.chunks_mut(TILE * width).enumerate() {
            for left in (0..width).step_by(TILE) {
                for (i, row) in ((first + band) * TILE..).zip(rows.chunks_exact_mut(width)) {
                    for j in left..width.min(left + TILE) {
                        work(i * width + j, &mut row[j], x[j * height + i]);
                    }
                }
            }
        }
    });
}
