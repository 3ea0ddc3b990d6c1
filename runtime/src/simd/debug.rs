//! What keeps a loop quick in a debug build, where nothing may be optimised.

use std::mem::transmute;

/// Whether plain loops take the place of those that are quick only when optimised. The library's own tests are of the latter.
pub const IS_DEBUG: bool = cfg!(all(debug_assertions, not(test)));

/// `&*ptr`, without the tests of null and of alignment that a debug build would add.
///
/// # Safety
/// As for that.
#[inline(always)]
#[allow(clippy::transmute_ptr_to_ref, reason = "that is its purpose")]
pub unsafe fn borrowed<'a, T>(ptr: *const T) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { if cfg!(debug_assertions) { transmute::<*const T, &T>(ptr) } else { &*ptr } }
}

/// A `MaybeUninit` that is written without a call.
#[repr(C)]
pub union Vacant<T: Copy> {
    pub value: T,
    nothing: (),
}

/// The same as [`borrowed`], for that many elements that are to be written.
///
/// # Safety
/// As for `&mut *ptr` of each, but it may be uninitialised.
#[inline(always)]
#[allow(clippy::transmute_ptr_to_ref, reason = "that is its purpose")]
pub unsafe fn vacant<'a, T: Copy, const COUNT: usize>(ptr: *mut T) -> &'a mut [Vacant<T>; COUNT] {
    // SAFETY: the caller's promise.
    unsafe { if cfg!(debug_assertions) { transmute::<*mut T, &mut _>(ptr) } else { &mut *(ptr as *mut _) } }
}
