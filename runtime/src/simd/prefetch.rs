//! A hint to start loading memory.

/// Asks the CPU to bring `bytes` from `ptr` into its cache. Any address is allowed.
#[inline(always)]
pub fn prefetch(ptr: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing and cannot fault, and SSE is part of the baseline.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(ptr.wrapping_add(64 * line).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (ptr, bytes);
}
