//! Copies past the cache. An ordinary store first reads its line, which doubles the traffic of an output
//! that is too large to stay there.

use super::pack::Grid;
use crate::simd::Tier;

/// Shorter rows leave too many cache lines partly written.
pub const SHORTEST_ROW: usize = 512;

/// Whether this tier has such stores.
pub fn is_supported(tier: Tier) -> bool {
    cfg!(target_arch = "x86_64") && tier.has_common()
}

/// Copies `rows` by `cols` elements of `size` bytes.
///
/// # Safety
/// As for [`pack::copy`](super::pack::copy), with contiguous rows on both sides. The tier [`is_supported`],
/// and this thread drops a [`Fence`] before anything else uses `to`.
pub unsafe fn copy(tier: Tier, size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    let is_dense = from.row == cols as isize && to.row == from.row;
    let (rows, bytes) = if is_dense { (1, rows * cols * size) } else { (rows, cols * size) };
    tier.run_common(
        &mut [(); 0],
        #[inline(always)]
        |_, _| {
            for row in 0..rows as isize {
                let start = |grid: Grid| grid.ptr.wrapping_offset(row * grid.row * size as isize);
                // SAFETY: the caller's promise.
                unsafe { copy_row(start(from), start(to), bytes) };
            }
        },
    );
}

/// # Safety
/// The CPU has AVX2. `bytes` can be read at `from` and written at `to`, and do not overlap.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn copy_row(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::*;
    let head = (to.addr().wrapping_neg() % 16).min(bytes);
    let mut at = head;
    // SAFETY: the caller's promise. Each store is aligned to its own size, and ends within `bytes`.
    unsafe {
        if head > 0 {
            to.copy_from_nonoverlapping(from, head);
        }
        let half = |at: usize| _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
        let whole =
            |at: usize| _mm256_stream_si256(to.add(at).cast(), _mm256_loadu_si256(from.add(at).cast()));
        while !to.add(at).addr().is_multiple_of(64) && at + 16 <= bytes {
            half(at);
            at += 16;
        }
        while at + 64 <= bytes {
            whole(at);
            whole(at + 32);
            at += 64;
        }
        while at + 16 <= bytes {
            half(at);
            at += 16;
        }
        if at < bytes {
            to.add(at).copy_from_nonoverlapping(from.add(at), bytes - at);
        }
    }
}

/// # Safety
/// `bytes` can be read at `from` and written at `to`, and do not overlap.
#[cfg(not(target_arch = "x86_64"))]
unsafe fn copy_row(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from_nonoverlapping(from, bytes) }
}

/// When dropped, also by a panic, orders this thread's copies before whatever it does next.
pub struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: SSE is part of the baseline.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
