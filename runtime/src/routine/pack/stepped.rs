//! Gathers every second, third or fourth element, such as one channel of an image.
//!
//! The source has gaps, so this code must not load registers from it. It states a scalar loop with a
//! constant stride, which the compiler may vectorise by its own rules.

use std::mem::MaybeUninit;
use std::slice;

use wide::bytemuck::Pod;

use super::block::{Block, Side};
use super::runs;
use crate::simd::bytes::Vector;

/// Shorter rows would never reach the vector loop.
pub const MIN_COLS: usize = 16;

/// The elements that a backward gather reverses at a time.
const CHUNK: usize = 1024;

/// Copies rows whose source stride is small.
///
/// # Safety
/// The CPU supports `V`. `block` is valid for `T`, with contiguous destination rows and a source column
/// stride of 2, 3 or 4 elements, of either sign.
pub unsafe fn gather<V: Vector, T: Pod>(block: &Block) {
    let step = block.from.col / size_of::<T>() as isize;
    let forward = match step.abs() {
        2 => forward::<V, T, 2>,
        3 => forward::<V, T, 3>,
        _ => forward::<V, T, 4>,
    };
    if step > 0 {
        // SAFETY: each row is valid, and has the stride that `forward` was chosen for.
        return block.for_each_row(|from, to| unsafe { forward(from.cast(), to.cast(), block.cols) });
    }

    // The compiler does not vectorise a backward loop with gaps, so go forwards and reverse the result.
    let mut buffer = MaybeUninit::<[T; CHUNK]>::uninit();
    let buffer = buffer.as_mut_ptr().cast::<T>();
    for row in 0..block.rows {
        for col in (0..block.cols).step_by(CHUNK) {
            let mut part = block.part((row, col), 1, CHUNK.min(block.cols - col));
            let last = part.cols - 1;
            // SAFETY: the part's last element has its lowest address, and the part fits the buffer. Once
            // filled, the buffer read backwards is a valid source for it.
            unsafe {
                forward(part.from.at(0, last).cast(), buffer, part.cols);
                part.from = Side { ptr: buffer.add(last).cast(), row: 0, col: -part.to.col };
                runs::reverse::<V, T>(&part);
            }
        }
    }
}

/// # Safety
/// The CPU supports `V`. `len` elements are readable at `from`, `STEP` apart, and as many others are
/// writable at `to`.
unsafe fn forward<V: Vector, T: Pod, const STEP: usize>(from: *const T, to: *mut T, len: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        V::enter(
            from,
            #[inline(always)]
            move |from| {
                for (at, to) in
                    slice::from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), len).iter_mut().enumerate()
                {
                    to.write(from.add(at * STEP).read());
                }
            },
        );
    }
}
