//! Memory on the stack that starts a cache line.

use std::mem::MaybeUninit;

/// That many bytes.
#[repr(align(64))]
pub struct Room<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Room<BYTES> {
    /// A function that returned it would take the room twice in a debug build.
    pub const UNINIT: Self = Self(MaybeUninit::uninit());

    #[inline(always)]
    pub fn first(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}
