//! An allocator that counts for each thread, and refuses to pass a limit.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub calls: usize,
    pub live: isize,
    pub peak: isize,
}

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(Usage { calls: 0, live: 0, peak: 0 }) });

thread_local!(pub static LIMIT: Cell<isize> = const { Cell::new(isize::MAX) });

fn record(bytes: isize) {
    let Usage { calls, live, peak } = USAGE.get();
    USAGE.set(Usage {
        calls: calls + (bytes > 0) as usize,
        live: live + bytes,
        peak: peak.max(live + bytes),
    });
}

struct Counting;

// SAFETY: every request is refused, or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if USAGE.get().live.saturating_add_unsigned(layout.size()) > LIMIT.get() {
            return std::ptr::null_mut();
        }
        record(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// What `work` allocates, with its result dropped.
pub fn usage<T>(work: impl FnOnce() -> T) -> Usage {
    // Reading `TENSOR_EXPR_SIMD` allocates, once in a process.
    tensor_expr::simd_level();
    USAGE.take();
    drop(work());
    USAGE.get()
}
