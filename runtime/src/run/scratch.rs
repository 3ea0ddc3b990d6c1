//! Working memory for one thread's tiles.

use std::alloc::Layout;
use std::cell::Cell;
use std::mem::MaybeUninit;

use super::tape::{Call, Calls};
use crate::error::Result;
use crate::nest::{Form, Walk, by_stride, each_block};
use crate::routine::{Copying, Track};
use crate::schedule::Part;
use crate::schedule::limits::{SCRATCH, SHARED_SCRATCH, SMALL_SCRATCH, SMALL_SHARED_SCRATCH};
use crate::simd::{LINE, Room};
use crate::strided::Sizes;
use crate::tensor::Storage;

/// The most shared values that one tile keeps.
const MOST_SHARED: usize = 16;

thread_local! {
    /// The memory that this thread has obtained beforehand, while no loop has it.
    static RESERVE: Cell<Option<Storage>> = const { Cell::new(None) };
}

/// Scratch memory of [`SCRATCH`] bytes, which this thread's loops can count on until this is dropped.
pub struct Reserve(Option<Storage>);

impl Reserve {
    pub fn new() -> Result<Self> {
        allocate(SCRATCH).map(|memory| Self::holding(Some(memory)))
    }

    /// Holds what the thread had until now, and gives it `memory`.
    fn holding(memory: Option<Storage>) -> Self {
        Self(RESERVE.try_with(|reserve| reserve.replace(memory)).ok().flatten())
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        _ = RESERVE.try_with(|reserve| reserve.set(self.0.take()));
    }
}

fn allocate(room: usize) -> Result<Storage> {
    Storage::on_heap(room + SHARED_SCRATCH + LINE, Layout::new::<u8>(), false)
}

/// Memory from which pieces are taken in order, each from the start of a cache line, and given back together.
#[derive(Clone, Copy)]
struct Arena {
    next: *mut u8,
    left: usize,
}

impl Arena {
    #[inline]
    fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        let (piece, bytes) = (self.next, bytes.next_multiple_of(LINE));
        *self = Self { next: piece.wrapping_add(bytes), left: self.left.checked_sub(bytes)? };
        Some(piece)
    }
}

/// A part of a deferred value that has been computed for the current tile.
#[derive(Clone, Copy)]
struct Computed {
    value: *const (),
    part: Part,
    walk: Walk,
}

/// The memory, and the way in which kernels are called in it.
pub struct Scratch<'t, 'k> {
    /// If there are any, calls are added to these and not made.
    pub rehearsal: Option<&'t mut Calls<'k>>,
    /// The coming calls that a tape has already made. The last of them has left a result in doubt.
    pub made: usize,
    own: Arena,
    shared: Arena,
    known: [MaybeUninit<Computed>; MOST_SHARED],
    count: usize,
}

/// A state to which scratch memory can go back.
#[derive(Clone, Copy)]
pub struct Mark(Arena, Arena, usize);

impl<'k> Scratch<'_, 'k> {
    fn new(first: *mut u8, own: usize, shared: usize) -> Self {
        let (own, shared) =
            (Arena { next: first, left: own }, Arena { next: first.wrapping_add(own), left: shared });
        Self {
            rehearsal: None,
            made: 0,
            own,
            shared,
            known: [const { MaybeUninit::uninit() }; MOST_SHARED],
            count: 0,
        }
    }

    /// The memory that is left, for calls that are only listed.
    pub fn rehearsing<'t>(&self, calls: &'t mut Calls<'k>) -> Scratch<'t, 'k> {
        Scratch {
            rehearsal: Some(calls),
            own: self.own,
            shared: self.shared,
            ..Scratch::new(self.own.next, 0, 0)
        }
    }

    /// Whether calls are made now, so that their results can be looked at.
    #[inline]
    pub fn is_live(&self) -> bool {
        self.rehearsal.is_none() && self.made == 0
    }

    /// Notes that another tile may need other calls.
    pub fn spoil(&mut self) {
        self.rehearsal.iter_mut().for_each(|calls| calls.is_spoilt = true);
    }

    /// Whether an address lies in the memory that is left.
    pub fn holds(&self, ptr: *mut u8) -> bool {
        (self.own.next..self.shared.next.wrapping_add(self.shared.left)).contains(&ptr)
    }

    /// # Safety
    /// As for [`Call::perform`].
    #[inline]
    pub unsafe fn perform(
        &mut self,
        call: Call<'k>,
        tracks: &[Track],
        rows: usize,
        cols: usize,
    ) -> Result<bool> {
        if let Some(calls) = &mut self.rehearsal {
            calls.push(call, tracks, rows, cols);
            Ok(false)
        } else if self.made > 0 {
            self.made -= 1;
            Ok(self.made == 0)
        } else {
            // SAFETY: the caller's promise.
            unsafe { call.perform(tracks, rows, cols) }
        }
    }

    /// # Safety
    /// As for [`sweep`](crate::nest::sweep), with the kernel of `call`.
    pub unsafe fn sweep(
        &mut self,
        call: Call<'k>,
        form: &Form,
        order: &[usize],
        sizes: &Sizes,
        walks: &[Walk],
    ) -> Result<()> {
        let mut result = Ok(());
        each_block(form, order, sizes, walks, |tracks, rows, cols| {
            // SAFETY: the caller's promise.
            if let Err(error) = unsafe { self.perform(call, tracks, rows, cols) } {
                result = Err(error);
            }
        });
        result
    }

    /// # Safety
    /// As for [`copy`](crate::nest::copy).
    pub unsafe fn copy(&mut self, from: &Walk, to: &Walk, sizes: &Sizes) -> Result<()> {
        let (order, count) = by_stride(sizes, &to.strides);
        // SAFETY: the caller's promise, and a copy takes any steps.
        unsafe {
            self.sweep(Call::Run(Copying::of(to.size), ""), Form::COPY, &order[..count], sizes, &[*to, *from])
        }
    }

    /// Calls `work` with that much `room`, or for `None` with [`SMALL_SCRATCH`] bytes on the stack.
    #[inline(never)]
    pub fn with(room: Option<usize>, work: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let Some(room) = room else {
            let mut room = Room::<{ SMALL_SCRATCH + SMALL_SHARED_SCRATCH }>::UNINIT;
            return work(&mut Self::new(room.first(), SMALL_SCRATCH, SMALL_SHARED_SCRATCH));
        };
        let (mut reserve, mut own) = (Reserve::holding(None), None);
        let first = match &mut reserve.0 {
            Some(memory) if room <= SCRATCH => memory.as_mut_ptr(),
            _ => own.insert(allocate(room)?).as_mut_ptr(),
        };
        work(&mut Self::new(first.wrapping_add(first.addr().wrapping_neg() % LINE), room, SHARED_SCRATCH))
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
            entry.write(Computed { value, part: *part, walk });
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
