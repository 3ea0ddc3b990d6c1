//! Working memory for one thread's tiles.

use std::alloc::Layout;
use std::mem::MaybeUninit;

use crate::error::Result;
use crate::nest::Walk;
use crate::schedule::Part;
use crate::schedule::limits::{SCRATCH, SHARED_SCRATCH, SMALL_SCRATCH};
use crate::tensor::Storage;

/// Each piece is aligned to a cache line, which may waste this much.
pub const LINE: usize = 64;
/// The most shared values that one tile keeps.
const MOST_SHARED: usize = 16;

#[repr(align(64))]
struct Line {
    _bytes: [u8; LINE],
}

/// Memory from which pieces are taken in order, and given back together.
#[derive(Clone, Copy)]
struct Stack {
    next: *mut u8,
    left: usize,
}

impl Stack {
    #[inline]
    fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        let (piece, bytes) = (self.next, bytes.next_multiple_of(LINE));
        *self = Self { next: piece.wrapping_add(bytes), left: self.left.checked_sub(bytes)? };
        Some(piece)
    }
}

/// A part of a deferred value that has been computed for the current tile.
#[derive(Clone, Copy)]
struct Known {
    value: *const (),
    part: Part,
    walk: Walk,
}

pub struct Scratch {
    own: Stack,
    shared: Stack,
    known: [MaybeUninit<Known>; MOST_SHARED],
    count: usize,
}

/// A state to which scratch memory can go back.
#[derive(Clone, Copy)]
pub struct Mark(Stack, Stack, usize);

impl Scratch {
    fn new(first: *mut u8, own: usize, shared: usize) -> Self {
        let (own, shared) =
            (Stack { next: first, left: own }, Stack { next: first.wrapping_add(own), left: shared });
        Self { own, shared, known: [const { MaybeUninit::uninit() }; MOST_SHARED], count: 0 }
    }

    /// No memory at all.
    #[inline]
    pub fn none() -> Self {
        Self::new(std::ptr::null_mut(), 0, 0)
    }

    /// Calls `work` with [`SMALL_SCRATCH`] bytes on the stack.
    #[inline(never)]
    pub fn on_stack(work: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut lines = [const { MaybeUninit::<Line>::uninit() }; SMALL_SCRATCH / LINE];
        work(&mut Self::new(lines.as_mut_ptr().cast(), SMALL_SCRATCH, 0))
    }

    /// The memory for [`Scratch::within`].
    pub fn allocate() -> Result<Storage> {
        Storage::on_heap(SCRATCH + SHARED_SCRATCH + LINE, Layout::new::<u8>(), false)
    }

    /// # Safety
    /// `first` is the start of memory from [`Scratch::allocate`], which nothing else uses while this does.
    pub unsafe fn within(first: *mut u8) -> Self {
        Self::new(first.wrapping_add(first.addr().wrapping_neg() % LINE), SCRATCH, SHARED_SCRATCH)
    }

    /// The bytes that can still be taken.
    #[inline]
    pub fn room(&self) -> usize {
        self.own.left
    }

    #[inline]
    pub fn take(&mut self, bytes: usize) -> *mut u8 {
        self.own.take(bytes).expect("a tile is sized to its scratch memory")
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.own, self.shared, self.count)
    }

    /// Gives back what was taken since `mark`. Shared values stay, unless another tile follows.
    #[inline]
    pub fn release(&mut self, mark: Mark, has_next_tile: bool) {
        self.own = mark.0;
        if has_next_tile {
            (self.shared, self.count) = (mark.1, mark.2);
        }
    }

    /// Room that outlasts the operation that asks for it, if any is left.
    pub fn take_shared(&mut self, bytes: usize) -> Option<*mut u8> {
        self.shared.take(bytes)
    }

    /// Notes that a part of `value` is in memory from [`Scratch::take_shared`].
    pub fn remember(&mut self, value: *const (), part: &Part, walk: Walk) {
        if let Some(entry) = self.known.get_mut(self.count) {
            entry.write(Known { value, part: *part, walk });
            self.count += 1;
        }
    }

    pub fn recall(&self, value: *const (), part: &Part) -> Option<Walk> {
        // SAFETY: the first `count` entries have been written.
        let known = self.known[..self.count].iter().map(|known| unsafe { known.assume_init_ref() });
        known
            .filter(|known| known.value == value)
            .find_map(|known| Some(known.walk.from(&known.part.position_of(part)?)))
    }
}
