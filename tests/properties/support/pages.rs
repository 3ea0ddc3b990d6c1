//! Elements beside memory that must not be touched. Off Unix they are an ordinary allocation.

use std::ops::{Deref, DerefMut};

/// The end of the elements that touches a guard page.
#[derive(Clone, Copy, Debug)]
pub enum Edge {
    Start,
    End,
}

pub struct Pages<T> {
    elements: *mut [T],
    _memory: Memory,
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl<T: Send> Send for Pages<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pages<T> {}

impl<T: Copy> Pages<T> {
    pub fn new(elements: &[T], edge: Edge) -> Self {
        let (memory, first) = Memory::new(size_of_val(elements), edge);
        // SAFETY: `first` is aligned for any element, and has room for these.
        unsafe { first.cast::<T>().copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        Self { elements: std::ptr::slice_from_raw_parts_mut(first.cast(), elements.len()), _memory: memory }
    }

    pub fn as_ptr(&self) -> *mut [T] {
        self.elements
    }
}

impl<T> Deref for Pages<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        // SAFETY: `new` initialised them.
        unsafe { &*self.elements }
    }
}

impl<T> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: `new` initialised them.
        unsafe { &mut *self.elements }
    }
}

#[cfg(unix)]
struct Memory(*mut libc::c_void, usize);

#[cfg(unix)]
impl Memory {
    fn new(bytes: usize, edge: Edge) -> (Self, *mut u8) {
        // SAFETY: the mapping is new, and all but its first and last pages are opened.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let (open, flags) = (bytes.max(1).next_multiple_of(page), libc::MAP_PRIVATE | libc::MAP_ANON);
            let start = libc::mmap(std::ptr::null_mut(), open + 2 * page, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(start.byte_add(page), open, libc::PROT_READ | libc::PROT_WRITE), 0);
            let skipped = if let Edge::End = edge { open - bytes } else { 0 };
            (Self(start, open + 2 * page), start.byte_add(page + skipped).cast())
        }
    }
}

#[cfg(unix)]
impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that nothing else uses.
        unsafe { libc::munmap(self.0, self.1) };
    }
}

#[cfg(not(unix))]
struct Memory {
    _words: Vec<u64>,
}

#[cfg(not(unix))]
impl Memory {
    fn new(bytes: usize, _: Edge) -> (Self, *mut u8) {
        let mut words = vec![0; bytes.div_ceil(8)];
        let first = words.as_mut_ptr().cast();
        (Self { _words: words }, first)
    }
}
