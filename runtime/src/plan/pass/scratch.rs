//! Working memory for one thread's share of a pass.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use crate::error::Result;
use crate::tensor::Storage;

/// Enough for the blocks of all but transposes and very long programs.
const ON_STACK: usize = 20 << 10;

#[repr(align(64))]
struct Line {
    _bytes: [u8; 64],
}

/// Uninitialised memory aligned to a cache line. Being on the stack, it is safe from re-entry.
pub struct Scratch;

impl Scratch {
    /// Calls `work` with room for `bytes`.
    #[inline]
    pub fn with(bytes: usize, work: impl FnOnce(*mut u8) -> Result<()>) -> Result<()> {
        let mut stack = [const { MaybeUninit::<Line>::uninit() }; ON_STACK / 64];
        let mut heap = if bytes > ON_STACK {
            Some(Storage::on_heap(bytes.div_ceil(64), Layout::new::<Line>(), false)?)
        } else {
            None
        };
        work(heap.as_mut().map_or(stack.as_mut_ptr().cast(), Storage::as_mut_ptr))
    }
}
