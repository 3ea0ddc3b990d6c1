//! Products of a matrix and a vector, in either order, and dot products.
//!
//! These are bound by reading the matrix, so it is read in place and along its unit stride: as dot products
//! when that is the summed axis, and as a weighted sum of columns otherwise. Long sums are added up in
//! chunks, which keeps their rounding error small.

use std::mem::MaybeUninit;

use super::lanes::{Lanes, Number, on_widest};
use super::target::{Target, zeroed};
use crate::routine::grid::{Grid, Matrix, pieces};
use crate::routine::pack::Buffer;
use crate::simd::Tier;

/// Elements of a vector that are kept in L1 while the matrix streams past.
const CHUNK: usize = 2048;
/// Sums that are kept in the cache while the columns stream past. Shorter runs cut the streams too often.
const RUN: usize = 4096;
/// Up to this many vectors, a pass for each beats a general product, whose tiles they would not fill.
const FEW_VECTORS: usize = 3;
/// The least depth that repays the sum across lanes at the end of those passes.
const FEW_VECTORS_DEPTH: usize = 32;
/// Elements of the matrix that meet every vector in turn, from the cache after the first.
const SLAB: usize = 16 << 10;

/// Whether the columns of `b` are best treated as separate vectors.
#[inline(always)]
fn has_few_columns<T>(a: &Matrix<'_, T>, b: &Matrix<'_, T>) -> bool {
    b.cols() <= FEW_VECTORS && b.rows() >= FEW_VECTORS_DEPTH && a.grid().col == 1
}

/// Whether [`multiply`] is the best kernel for the product.
#[inline(always)]
pub fn suits<T>(a: &Matrix<'_, T>, b: &Matrix<'_, T>) -> bool {
    a.rows() == 1
        || b.cols() == 1
        || has_few_columns(a, b)
        || has_few_columns(&b.transposed(), &a.transposed())
}

#[inline(always)]
pub fn multiply<T: Number>(tier: Tier, a: &Matrix<'_, T>, b: &Matrix<'_, T>, out: &mut [MaybeUninit<T>]) {
    if (b.cols(), a.grid().col) == (1, 1)
        && let Some(vector) = b.transposed().row(0).as_slice()
        && (2..=CHUNK).contains(&vector.len())
    {
        // The set-up of `row_dots` would take longer than a short product.
        return match out {
            [out] => _ = out.write(on_widest!(tier, T, vector.len(), dot(a, vector))),
            _ => on_widest!(tier, T, vector.len(), put_dots(a, vector, Target::Write(out), 1)),
        };
    }
    let by_columns = match (a.rows(), b.cols()) {
        (1, 1) => a.grid().col.unsigned_abs() == 1,
        (_, 1) => true,
        (1, _) => false,
        _ => has_few_columns(a, b),
    };
    // The other way round is the same work transposed: `out.T = b.T @ a.T`.
    let (mut matrix, mut vectors, steps) =
        if by_columns { (*a, b.transposed(), [b.cols(), 1]) } else { (b.transposed(), *a, [1, b.cols()]) };
    if matrix.grid().col == -1 {
        // Walking both operands backwards sums the same terms with a unit stride.
        (matrix, vectors) =
            (matrix.transposed().flipped().transposed(), vectors.transposed().flipped().transposed());
    }
    let is_column_major = match matrix.grid() {
        Grid { col: 1, .. } => matrix.cols() == 1,
        Grid { row, col, .. } => matrix.rows() >= 4 && row.unsigned_abs() < col.unsigned_abs(),
    };
    if is_column_major && vectors.rows() == 1 {
        column_sums(tier, &matrix.transposed(), &vectors, out);
    } else {
        row_dots(tier, &matrix, &vectors, out, steps);
    }
}

/// The elements of a row of `matrix` that one vector may hold.
#[inline(always)]
fn room<T>(matrix: &Matrix<'_, T>) -> usize {
    if matrix.grid().col == 1 { matrix.cols() } else { 1 }
}

/// Writes the dot product of row `i` of `matrix` and row `v` of `vectors` to `out[i * step + v * vector_step]`.
#[inline(never)]
fn row_dots<T: Number>(
    tier: Tier,
    matrix: &Matrix<'_, T>,
    vectors: &Matrix<'_, T>,
    out: &mut [MaybeUninit<T>],
    [step, vector_step]: [usize; 2],
) {
    let (len, k, mut buffer) = (matrix.rows(), matrix.cols(), Buffer::<{ 8 * CHUNK }>::new());
    let (is_contiguous, mut target) = (vectors.grid().col == 1, Target::new(out, k > CHUNK));
    // Long rows are also taken a few at a time, so that each is read from end to end in one stream.
    let has_long_rows = room(matrix) > CHUNK && is_contiguous;
    let slab =
        if vectors.rows() == 1 && !has_long_rows { len } else { (SLAB / k).max(1).next_multiple_of(4) };
    for rows in pieces(len, slab) {
        for v in 0..vectors.rows() {
            for depth in pieces(k, CHUNK) {
                let (part, vector) =
                    (&matrix.part(rows.clone(), depth.clone()), vectors.part(v..v + 1, depth));
                let vector =
                    vector.row(0).as_slice().or_else(|| buffer.hold(tier, &vector).row(0).as_slice());
                let vector = vector.expect("a dense copy");
                let target = target.starting_at(rows.start * step + v * vector_step);
                on_widest!(tier, T, room(part), put_dots(part, vector, target, step));
            }
        }
    }
}

/// Puts the dot product of each row and `vector` in `target`, `step` apart.
#[inline(always)]
fn put_dots<T: Number, V: Lanes<T>>(
    zero: V,
    matrix: &Matrix<'_, T>,
    vector: &[T],
    target: Target<'_, T>,
    step: usize,
) {
    let (len, rows) = (matrix.rows(), readable::<T, V>(matrix, vector.len()));
    let (out, adds) = target.into_raw(len, 1, step);
    // SAFETY: every row below `len` is readable and has an element in the target, which is initialised if it adds.
    unsafe {
        let put =
            |i: usize, sum: T| out.add(i * step).write(if adds { sum.plus(*out.add(i * step)) } else { sum });
        for i in (0..len / 4).map(|group| group * 4) {
            let sums = dots::<4, 2, T, V>(zero, rows.starting_at::<T>(i, 0), vector);
            (0..4).for_each(|r| put(i + r, sums[r]));
        }
        for i in len / 4 * 4..len {
            put(i, dots::<1, 4, T, V>(zero, rows.starting_at::<T>(i, 0), vector)[0]);
        }
    }
}

/// The dot product of the first row and `vector`.
#[inline(always)]
fn dot<T: Number, V: Lanes<T>>(zero: V, matrix: &Matrix<'_, T>, vector: &[T]) -> T {
    assert!(matrix.rows() > 0);
    // SAFETY: there is a first row, and it is readable.
    unsafe { dots::<1, 4, T, V>(zero, readable::<T, V>(matrix, vector.len()), vector)[0] }
}

/// The dot products of `ROWS` rows with `vector`, each in `CHAINS` independent sums to hide their latency.
///
/// # Safety
/// Those rows are [`readable`] for the length of `vector`.
#[inline(always)]
unsafe fn dots<const ROWS: usize, const CHAINS: usize, T: Number, V: Lanes<T>>(
    zero: V,
    rows: Grid,
    vector: &[T],
) -> [T; ROWS] {
    let (depth, vector) = (vector.len(), vector.as_ptr());
    let (mut sums, mut totals, mut p) = ([[zero; CHAINS]; ROWS], [T::zeroed(); ROWS], 0);
    // SAFETY: each loop tests that what it reads from `p` on ends by `depth`.
    unsafe {
        while depth - p >= CHAINS * V::WIDTH {
            for chain in 0..CHAINS {
                for (r, sums) in sums.iter_mut().enumerate() {
                    sums[chain] =
                        sums[chain].plus_product(zero.load(rows.at(r, p)), zero.load(vector.add(p)));
                }
                p += V::WIDTH;
            }
        }
        for chain in 0..CHAINS - 1 {
            if depth - p >= V::WIDTH {
                for (r, sums) in sums.iter_mut().enumerate() {
                    sums[chain] =
                        sums[chain].plus_product(zero.load(rows.at(r, p)), zero.load(vector.add(p)));
                }
                p += V::WIDTH;
            }
        }
        for (total, sums) in totals.iter_mut().zip(sums) {
            let mut sum = sums[0];
            for &chain in &sums[1..] {
                sum = sum.plus(chain);
            }
            *total = sum.total();
        }
        for p in p..p + depth % V::WIDTH {
            for (r, total) in totals.iter_mut().enumerate() {
                *total = total.plus((*vector.add(p)).times(*rows.at(r, p)));
            }
        }
    }
    totals
}

/// The layout of `matrix`. Panics unless `V` can load any of the first `len` elements of each row.
#[inline(always)]
fn readable<T: Number, V: Lanes<T>>(matrix: &Matrix<'_, T>, len: usize) -> Grid {
    let grid = matrix.grid();
    assert!(len <= matrix.cols() && (V::WIDTH == 1 || grid.col == 1));
    Grid { col: if V::WIDTH == 1 { grid.col } else { 1 }, ..grid }
}

/// Fills `out` with the weighted sum of the columns of a matrix, which are the rows of `columns`.
#[inline(never)]
fn column_sums<T: Number>(
    tier: Tier,
    columns: &Matrix<'_, T>,
    weights: &Matrix<'_, T>,
    out: &mut [MaybeUninit<T>],
) {
    let mut partial = [const { MaybeUninit::uninit() }; RUN];
    for run in pieces(out.len(), RUN) {
        let totals = zeroed(&mut out[run.clone()]);
        for depth in pieces(columns.rows(), CHUNK) {
            let mut later = (depth.start > 0).then(|| zeroed(&mut partial[..run.len()]));
            let sums = later.as_deref_mut().unwrap_or(totals);
            let (part, weights) = (&columns.part(depth.clone(), run.clone()), &weights.part(0..1, depth));
            on_widest!(tier, T, room(part), add_columns(part, weights, sums));
            if let Some(sums) = later {
                totals.iter_mut().zip(sums).for_each(|(total, sum)| *total = total.plus(*sum));
            }
        }
    }
}

/// Adds each row of `columns` to `sums`, weighted by an element of the first row of `weights`.
#[inline(always)]
fn add_columns<T: Number, V: Lanes<T>>(
    zero: V,
    columns: &Matrix<'_, T>,
    weights: &Matrix<'_, T>,
    sums: &mut [T],
) {
    let k = columns.rows();
    let (rows, weights) = (readable::<T, V>(columns, sums.len()), weights.part(0..1, 0..k).grid());
    assert!(sums.len() >= V::WIDTH);
    // SAFETY: all that has just been checked, and each group ends by `k`.
    unsafe {
        for p in (0..k / 8).map(|group| group * 8) {
            add_group::<8, T, V>(zero, rows.starting_at::<T>(p, 0), weights.starting_at::<T>(0, p), sums);
        }
        for p in k / 8 * 8..k {
            add_group::<1, T, V>(zero, rows.starting_at::<T>(p, 0), weights.starting_at::<T>(0, p), sums);
        }
    }
}

/// [`add_columns`] for the first `COUNT` rows.
///
/// # Safety
/// Those rows are [`readable`] for the length of `sums`, which is at least a vector, and each has a weight.
#[inline(always)]
unsafe fn add_group<const COUNT: usize, T: Number, V: Lanes<T>>(
    zero: V,
    rows: Grid,
    weights: Grid,
    sums: &mut [T],
) {
    let (last, sums, mut factors) = (sums.len() - V::WIDTH, sums.as_mut_ptr(), [zero; COUNT]);
    // SAFETY: the caller's promise, and no vector starts after `last`.
    unsafe {
        for (c, factor) in factors.iter_mut().enumerate() {
            *factor = zero.splat(*weights.at(0, c));
        }
        let added = {
            #[inline(always)]
            |i: usize| {
                let mut sum = zero;
                for (c, &factor) in factors.iter().enumerate() {
                    sum = sum.plus_product(zero.load(rows.at(c, i)), factor);
                }
                zero.load(sums.add(i)).plus(sum)
            }
        };
        // The last vector may overlap the one before it, so it reads its old sums before that one is stored.
        let (ending, mut i) = (added(last), 0);
        while i < last {
            added(i).store(sums.add(i));
            i += V::WIDTH;
        }
        ending.store(sums.add(last));
    }
}
