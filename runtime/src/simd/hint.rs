//! Hints to the CPU and to LLVM, which change no result.

/// The bytes of a cache line.
pub const LINE: usize = 64;
/// The bytes of a page. The CPU's own prefetcher stops at the end of each.
pub const PAGE: usize = 4 << 10;

/// Keeps LLVM from vectorising across the turns of the loop that this stands in. It would gather what each turn can load.
#[inline(always)]
pub fn one_turn_at_a_time() {
    // SAFETY: it has no instruction.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags))
    };
}

/// Whether the CPU's own prefetcher runs so far ahead of a loop that updates one line that requests only take time. A
/// Zen 5 loses a tenth by them.
#[inline]
pub fn prefetches_eagerly() -> bool {
    is_amd()
}

#[inline]
pub(super) fn is_amd() -> bool {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    {
        use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
        /// The start of the maker's name, once it is known. In a virtual machine it takes microseconds to ask.
        static MAKER: AtomicU32 = AtomicU32::new(0);
        if MAKER.load(Relaxed) == 0 {
            // SAFETY: every x86-64 CPU has this instruction and its first leaf.
            #[allow(unused_unsafe, reason = "later versions of Rust know that")]
            MAKER.store(unsafe { std::arch::x86_64::__cpuid(0) }.ebx, Relaxed);
        }
        MAKER.load(Relaxed) == u32::from_le_bytes(*b"Auth")
    }
    #[cfg(not(all(target_arch = "x86_64", not(miri))))]
    false
}

/// Asks the CPU to bring `bytes` from `ptr` into its first cache. Any address is allowed.
#[inline(always)]
pub fn prefetch(ptr: *const u8, bytes: usize) {
    hint::<true>(ptr, bytes);
}

/// The same for the second cache, so that it displaces nothing that is in use.
#[inline(always)]
pub fn prefetch_far(ptr: *const u8, bytes: usize) {
    hint::<false>(ptr, bytes);
}

#[inline(always)]
fn hint<const IS_NEAR: bool>(ptr: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.div_ceil(LINE) {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        let line = ptr.wrapping_add(LINE * line).cast();
        // SAFETY: a prefetch reads nothing and cannot fault, and SSE is part of the baseline.
        unsafe {
            if IS_NEAR { _mm_prefetch::<_MM_HINT_T0>(line) } else { _mm_prefetch::<_MM_HINT_T1>(line) }
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (ptr, bytes);
}
