//! Products of a matrix and a vector, in either order, and dot products.
//!
//! These are bound by reading the matrix, so it is read in place and along its unit stride: as dot products
//! when that is the summed axis, and as a weighted sum of columns otherwise. Long sums are added up in
//! chunks, which keeps their rounding error small.

use std::mem::MaybeUninit;

use super::lanes::{Lanes, Number, on_widest};
use super::operand::{Operand, Product};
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

/// `out[i * out_stride] = sum(matrix[i, p] * vector[p * vector_stride])`, over `i < len` and `p < k`.
///
/// It is *valid* when `len` and `k` are at least 1, those inputs are initialised, and those outputs are
/// writable and overlap no input.
#[derive(Clone, Copy)]
struct MatVec<T> {
    len: usize,
    k: usize,
    matrix: Operand<T>,
    vector: *const T,
    vector_stride: isize,
    out: *mut T,
    out_stride: usize,
}

/// Whether the columns of `b` are best treated as separate vectors.
#[inline(always)]
fn has_few_columns<T>(product: &Product<T>) -> bool {
    product.n <= FEW_VECTORS && product.k >= FEW_VECTORS_DEPTH && product.a.col == 1
}

/// Whether the rows of `a` are best treated as separate vectors.
#[inline(always)]
fn has_few_rows<T>(product: &Product<T>) -> bool {
    product.m <= FEW_VECTORS && product.k >= FEW_VECTORS_DEPTH && product.b.row == 1
}

/// Whether [`multiply`] is the best kernel for `product`.
#[inline(always)]
pub fn suits<T>(product: &Product<T>) -> bool {
    product.m == 1 || product.n == 1 || has_few_columns(product) || has_few_rows(product)
}

/// # Safety
///
/// `product` is valid and its `k` is at least 1.
#[inline(never)]
pub unsafe fn multiply<T: Number>(tier: Tier, product: &Product<T>) {
    let Product { m, k, n, a, b, out } = *product;
    if (m, n, a.col, b.row) == (1, 1, 1, 1) && k <= CHUNK {
        // SAFETY: both operands are `k` contiguous elements, and `on_widest` picks a vector that `tier` has.
        return unsafe { on_widest!(tier, T, k, short_dot(k, a.ptr, b.ptr, out)) };
    }
    let by_columns = match (m, n) {
        (1, 1) => a.col.unsigned_abs() == 1,
        (_, 1) => true,
        (1, _) => false,
        _ => has_few_columns(product),
    };
    // The other way round is the same work transposed: `out.T = b.T @ a.T`.
    let (matrix, len, out_stride, vectors, count, out_step) =
        if by_columns { (a, m, n, b, n, 1) } else { (b.transposed(), n, 1, a.transposed(), m, n) };
    // Long rows are also taken a few at a time, so that each is read from end to end in one stream.
    let has_long_rows = k > CHUNK && matrix.col == 1 && vectors.row == 1;
    let slab = if count == 1 && !has_long_rows { len } else { (SLAB / k).max(1).next_multiple_of(4) };
    let mut i = 0;
    while i < len {
        for v in 0..count {
            let job = MatVec {
                len: slab.min(len - i),
                k,
                matrix: matrix.starting_at(i, 0),
                vector: vectors.at(0, v),
                vector_stride: vectors.row,
                out: out.wrapping_add(i * out_stride + v * out_step),
                out_stride,
            };
            // SAFETY: `job` is a part of one row or column of the valid product.
            unsafe { run(tier, job) };
        }
        i += slab;
    }
}

/// # Safety
///
/// `job` is valid.
#[inline(always)]
unsafe fn run<T: Number>(tier: Tier, mut job: MatVec<T>) {
    if job.matrix.col == -1 {
        // Walking both operands backwards sums the same terms with a unit stride.
        job.matrix = Operand { col: 1, ..job.matrix.starting_at(0, job.k - 1) };
        job.vector = job.weight(job.k - 1);
        job.vector_stride = job.vector_stride.wrapping_neg();
    }
    let MatVec { len, k, matrix, out_stride, .. } = job;
    let is_column_major = match matrix.col {
        1 => k == 1,
        col => len >= 4 && matrix.row.unsigned_abs() < col.unsigned_abs(),
    };
    // SAFETY: `job` is valid. `on_widest` picks a vector that `tier` has, and only one lane unless the
    // stride is 1.
    unsafe {
        if is_column_major && out_stride == 1 {
            on_widest!(tier, T, if matrix.row == 1 { len } else { 1 }, column_sums(&job));
        } else {
            on_widest!(tier, T, if matrix.col == 1 { k } else { 1 }, row_dots(&job));
        }
    }
}

impl<T> MatVec<T> {
    /// The address of element `p` of the vector.
    #[inline(always)]
    fn weight(&self, p: usize) -> *const T {
        self.vector.wrapping_offset(self.vector_stride.wrapping_mul(p as isize))
    }
}

/// A dot product without the set-up of [`row_dots`], which would take longer than a short one.
///
/// # Safety
///
/// `a` and `b` have `k` contiguous elements, `out` is writable, and the CPU has `V`.
#[inline(always)]
unsafe fn short_dot<V: Lanes>(k: usize, a: *const V::Element, b: *const V::Element, out: *mut V::Element) {
    // SAFETY: the caller's promise.
    unsafe {
        V::enter(
            #[inline(always)]
            move || out.write(dots::<V, 1, 4>(Operand { ptr: a, row: 0, col: 1 }, b, k)[0]),
        );
    }
}

/// Computes `job` as one dot product for each row.
///
/// # Safety
///
/// `job` is valid and the CPU has `V`. The matrix has unit column stride, unless `V` has one lane.
#[inline(always)]
unsafe fn row_dots<V: Lanes>(job: &MatVec<V::Element>) {
    // SAFETY: each call gets rows below `len` and a chunk within `k`, with that chunk of the vector made
    // contiguous. The chunk at `p == 0` initialises the outputs that later ones add to.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let MatVec { len, k, matrix, out, out_stride, .. } = *job;
                let matrix = Operand { col: if V::WIDTH == 1 { matrix.col } else { 1 }, ..matrix };
                let mut copy = MaybeUninit::<[V::Element; CHUNK]>::uninit();
                let copy = copy.as_mut_ptr().cast::<V::Element>();
                for p in (0..k).step_by(CHUNK) {
                    let depth = CHUNK.min(k - p);
                    let mut vector = job.weight(p);
                    if job.vector_stride != 1 {
                        (0..depth).for_each(|q| copy.add(q).write(*job.weight(p + q)));
                        vector = copy;
                    }
                    let put = |i: usize, sum: V::Element| {
                        let to = out.add(i * out_stride);
                        to.write(if p == 0 { sum } else { sum.plus(*to) });
                    };
                    for i in (0..len / 4).map(|group| group * 4) {
                        let sums = dots::<V, 4, 2>(matrix.starting_at(i, p), vector, depth);
                        (0..4).for_each(|r| put(i + r, sums[r]));
                    }
                    for i in len / 4 * 4..len {
                        put(i, dots::<V, 1, 4>(matrix.starting_at(i, p), vector, depth)[0]);
                    }
                }
            },
        );
    }
}

/// The dot products of `ROWS` rows with `vector`, each in `CHAINS` independent sums to hide their latency.
///
/// # Safety
///
/// The rows and the contiguous `vector` have `depth` elements. Otherwise as for [`row_dots`].
#[inline(always)]
unsafe fn dots<V: Lanes, const ROWS: usize, const CHAINS: usize>(
    matrix: Operand<V::Element>,
    vector: *const V::Element,
    depth: usize,
) -> [V::Element; ROWS] {
    // SAFETY: each loop tests that what it reads from `p` onwards ends by `depth`.
    unsafe {
        let mut sums = [[V::zero(); CHAINS]; ROWS];
        let mut p = 0;
        while depth - p >= CHAINS * V::WIDTH {
            for chain in 0..CHAINS {
                for (r, sums) in sums.iter_mut().enumerate() {
                    sums[chain] = sums[chain].plus_product(V::load(matrix.at(r, p)), V::load(vector.add(p)));
                }
                p += V::WIDTH;
            }
        }
        for chain in 0..CHAINS - 1 {
            if depth - p >= V::WIDTH {
                for (r, sums) in sums.iter_mut().enumerate() {
                    sums[chain] = sums[chain].plus_product(V::load(matrix.at(r, p)), V::load(vector.add(p)));
                }
                p += V::WIDTH;
            }
        }
        let mut totals = [V::Element::ZERO; ROWS];
        for (total, sums) in totals.iter_mut().zip(sums) {
            let mut sum = sums[0];
            for &chain in &sums[1..] {
                sum = sum.plus(chain);
            }
            *total = sum.total();
        }
        for p in p..p + depth % V::WIDTH {
            for (r, total) in totals.iter_mut().enumerate() {
                *total = total.plus_product(*matrix.at(r, p), *vector.add(p));
            }
        }
        totals
    }
}

/// Computes `job` as a weighted sum of the columns of the matrix.
///
/// # Safety
///
/// `job` is valid, its `out_stride` is 1, its `len` is at least `V::WIDTH`, and the CPU has `V`. The matrix
/// has unit row stride, unless `V` has one lane.
#[inline(always)]
unsafe fn column_sums<V: Lanes>(job: &MatVec<V::Element>) {
    // SAFETY: each call gets columns below `k` and a run of rows within `len`. The last run takes the
    // remainder, so each is at least a vector long and fits `partial`. Sums are zeroed before they are read.
    unsafe {
        V::enter(
            #[inline(always)]
            move || {
                let MatVec { len, k, matrix, out, .. } = *job;
                let matrix = Operand { row: if V::WIDTH == 1 { matrix.row } else { 1 }, ..matrix };
                let mut partial = MaybeUninit::<[[V::Element; RUN]; 2]>::uninit();
                let partial = partial.as_mut_ptr().cast::<V::Element>();
                let mut i = 0;
                while i < len {
                    let run = if len - i < 2 * RUN { len - i } else { RUN };
                    for start in (0..k).step_by(CHUNK) {
                        let sums = if start == 0 { out.add(i) } else { partial };
                        sums.write_bytes(0, run);
                        let (mut p, end) = (start, k.min(start + CHUNK));
                        while end - p >= 8 {
                            add_columns::<V, 8>(job, p, matrix.starting_at(i, p), run, sums);
                            p += 8;
                        }
                        for p in p..end {
                            add_columns::<V, 1>(job, p, matrix.starting_at(i, p), run, sums);
                        }
                        if start > 0 {
                            (0..run).for_each(|r| *out.add(i + r) = (*out.add(i + r)).plus(*partial.add(r)));
                        }
                    }
                    i += run;
                }
            },
        );
    }
}

/// Adds the first `COLUMNS` of `columns` to `sums`, weighted by the vector of `job` from element `p` on.
///
/// # Safety
///
/// Those weights exist. The columns and the initialised `sums` have `run` elements, at least `V::WIDTH`.
/// Otherwise as for [`column_sums`].
#[inline(always)]
unsafe fn add_columns<V: Lanes, const COLUMNS: usize>(
    job: &MatVec<V::Element>,
    p: usize,
    columns: Operand<V::Element>,
    run: usize,
    sums: *mut V::Element,
) {
    // SAFETY: no vector starts after `last`, so each ends by `run`.
    unsafe {
        let mut weights = [V::zero(); COLUMNS];
        for (c, weight) in weights.iter_mut().enumerate() {
            *weight = V::splat(job.weight(p + c));
        }
        // The last vector may overlap the one before it, so it reads its old sums before that one is stored.
        let last = run - V::WIDTH;
        let ending = V::load(sums.add(last)).plus(weighted(columns, last, &weights));
        let mut i = 0;
        while i < last {
            V::load(sums.add(i)).plus(weighted(columns, i, &weights)).store(sums.add(i));
            i += V::WIDTH;
        }
        ending.store(sums.add(last));
    }
}

/// The weighted sum of the vectors that begin at row `i` of `columns`.
///
/// # Safety
///
/// Those vectors are readable, one for each weight, and the CPU has `V`.
#[inline(always)]
unsafe fn weighted<V: Lanes, const COLUMNS: usize>(
    columns: Operand<V::Element>,
    i: usize,
    weights: &[V; COLUMNS],
) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        let mut sum = V::zero();
        for (c, &weight) in weights.iter().enumerate() {
            sum = sum.plus_product(V::load(columns.at(i, c)), weight);
        }
        sum
    }
}
