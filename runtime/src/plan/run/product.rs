//! Matrix products: the batch axes, and the division of rows among threads.

use crate::error::Result;
use crate::ops::matmul;
use crate::ops::pack::Grid;
use crate::plan::threads::Threads;
use crate::simd::Tier;
use crate::strided::{MAX_RANK, Memory};

const ROW: usize = MAX_RANK - 2;
const COL: usize = MAX_RANK - 1;

/// # Safety
/// `a` and `b` can be read, and their product has the type and extents of `out`, which is dense, not empty,
/// and may be written.
pub unsafe fn multiply(threads: Threads, a: &Memory, b: &Memory, out: &Memory) -> Result<()> {
    let sizes = out.extents.slots();
    let (m, k, n) = (sizes[ROW], a.extents.slots()[COL], sizes[COL]);
    let matrices: usize = sizes[..ROW].iter().product();
    // A multiply-add costs about two units, and reading an element its size.
    let cost = (m * n)
        .saturating_mul(k)
        .saturating_mul(2)
        .saturating_add(((m + n) * k).saturating_mul(out.dtype.size()))
        + 256;
    // Each part packs `b` again, so there are no more than the threads need.
    let parts = threads.for_cost(cost.saturating_mul(matrices)).div_ceil(matrices).min(m);
    let (rows, tier) = (m.div_ceil(parts), Tier::current());
    threads.split(matrices * parts, cost / parts, &|range| {
        for task in range {
            let (matrix, first) = if parts == 1 { (task, 0) } else { (task / parts, task % parts * rows) };
            let start = |memory: &Memory, row: usize| {
                let ptr = memory.at(out.extents.offset_of(matrix * m * n, &memory.strides)
                    + row as isize * memory.strides[ROW]);
                Grid { ptr, row: memory.strides[ROW], col: memory.strides[COL] }
            };
            if first < m {
                let place = out.at(((matrix * m + first) * n) as isize);
                // SAFETY: the caller's promise. Each task has its own rows of `out`.
                unsafe {
                    matmul::multiply(
                        tier,
                        out.dtype,
                        [rows.min(m - first), k, n],
                        start(a, first),
                        start(b, 0),
                        place,
                    )
                };
            }
        }
        Ok(())
    })
}
