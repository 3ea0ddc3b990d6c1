//! Untyped memory for elements: inline when small, else on the heap in the form that a `Vec` uses.

use std::alloc::{self, Layout};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::NonNull;

use crate::element::AnyElement;
use crate::error::{Error, Result, error};

const INLINE_BYTES: usize = 64;
/// Zeros may be written sparsely, and each write then makes a whole huge page resident. This bounds that waste.
const MOST_HUGE_ZEROS: usize = 128 << 20;

/// Owns memory that starts uninitialised. Inline memory moves with the value.
pub enum Storage {
    Inline([MaybeUninit<u64>; INLINE_BYTES / 8]),
    Heap(Allocation),
}

/// A block from the global allocator, of non-zero size.
pub struct Allocation {
    ptr: NonNull<u8>,
    layout: Layout,
}

// SAFETY: an `Allocation` owns plain bytes, and shares them only through `&self` and `&mut self`.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Gives up the block, as its address and its size in bytes.
    #[inline]
    pub fn into_raw(self) -> (*mut u8, usize) {
        let block = ManuallyDrop::new(self);
        (block.ptr.as_ptr(), block.layout.size())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the global allocator gave this block with this layout.
        unsafe { alloc::dealloc(self.ptr.as_ptr(), self.layout) }
    }
}

impl Storage {
    /// Room for `count` elements with the layout `element`.
    #[inline(always)]
    pub fn new(count: usize, element: Layout) -> Result<Self> {
        if count.saturating_mul(element.size()) <= INLINE_BYTES {
            return Ok(Self::Inline([const { MaybeUninit::uninit() }; INLINE_BYTES / 8]));
        }
        Self::on_heap(count, element, false)
    }

    /// Room that keeps its address when moved, zeroed on request.
    pub fn on_heap(count: usize, element: Layout, zeroed: bool) -> Result<Self> {
        let layout = Layout::from_size_align(count.max(1).saturating_mul(element.size()), element.align())
            .map_err(|_| Self::refusal(count, element.size()))?;
        // SAFETY: elements are never zero-sized, so neither is `layout`.
        let ptr = unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        let ptr = NonNull::new(ptr).ok_or_else(|| Self::refusal(count, element.size()))?;
        let storage = Self::Heap(Allocation { ptr, layout });
        if !zeroed || layout.size() <= MOST_HUGE_ZEROS {
            storage.expect_dense_writes();
        }
        Ok(storage)
    }

    pub fn expect_dense_writes(&self) {
        if let Self::Heap(block) = self {
            advise_huge_pages(block.ptr, block.layout.size());
        }
    }

    /// The error for memory that cannot be had.
    #[cold]
    pub fn refusal(count: usize, size: usize) -> Error {
        error!(TooLarge, "cannot allocate {count} elements of {size} bytes")
    }

    pub fn zeroed(count: usize, element: Layout) -> Result<Self> {
        if count.saturating_mul(element.size()) <= INLINE_BYTES {
            return Ok(Self::Inline([MaybeUninit::new(0); INLINE_BYTES / 8]));
        }
        Self::on_heap(count, element, true)
    }

    pub fn from_vec<T: AnyElement>(elements: Vec<T>) -> Self {
        if elements.capacity() == 0 {
            return Self::Inline([const { MaybeUninit::uninit() }; INLINE_BYTES / 8]);
        }
        let mut elements = ManuallyDrop::new(elements);
        let layout = Layout::array::<T>(elements.capacity()).expect("the Vec has this layout");
        Self::Heap(Allocation {
            ptr: NonNull::new(elements.as_mut_ptr().cast()).expect("a Vec is not null"),
            layout,
        })
    }

    pub fn layout(&self) -> Layout {
        match self {
            Self::Inline(words) => Layout::for_value(words),
            Self::Heap(block) => block.layout,
        }
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *const u8 {
        match self {
            Self::Inline(words) => words.as_ptr().cast(),
            Self::Heap(block) => block.ptr.as_ptr(),
        }
    }

    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        match self {
            Self::Inline(words) => words.as_mut_ptr().cast(),
            Self::Heap(block) => block.ptr.as_ptr(),
        }
    }
}

/// An empty `Vec` with room for `count` samples of a batch.
pub fn reserved<X>(count: usize) -> Result<Vec<X>> {
    let mut samples = Vec::new();
    samples
        .try_reserve_exact(count)
        .map_err(|_| error!(TooLarge, "cannot allocate a batch of {count} samples"))?;
    Ok(samples)
}

/// Page faults dominate the first write to a large block, and huge pages halve its time.
#[cfg(target_os = "linux")]
fn advise_huge_pages(ptr: NonNull<u8>, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    static IS_WANTED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::env::var_os("TENSOR_EXPR_HUGE_PAGES").is_none_or(|value| value != "0")
    });
    if bytes >= 2 * HUGE_PAGE && *IS_WANTED {
        let skipped = ptr.addr().get().wrapping_neg() % HUGE_PAGE;
        let len = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside the block, and the advice changes no contents. It may be refused.
        unsafe { libc::madvise(ptr.as_ptr().add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: NonNull<u8>, _: usize) {}
