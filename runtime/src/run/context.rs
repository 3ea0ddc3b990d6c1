//! The state of one macro call, or of one sample in it: its first error, and the memory of its small values.

use std::alloc::Layout;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::num::NonZeroUsize;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

use super::threads::Threads;
use crate::error::{Error, Result};
use crate::schedule::limits::{CROWDED, ROOMY, SMALL, SMALL_BYTES};
use crate::tensor::Storage;

/// The unit of a context's room, to which all that it gives out is aligned.
type Word = MaybeUninit<u128>;
/// When the room runs out, small requests share a holding of this size.
const LEAST_HOLDING: usize = 1000;

/// The room for a context, of that many words.
#[inline(always)]
pub fn room<const WORDS: usize>() -> MaybeUninit<[u128; WORDS]> {
    MaybeUninit::uninit()
}

/// Tells a context from any other.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity(NonZeroUsize);

/// A context that outlives all values made with it.
pub type Cx<'a> = &'a Context<'a>;

/// Keeps the first error until the statement ends, so that no stage needs a `Result`. Zeros stand in for what has failed.
pub struct Context<'r> {
    error: ManuallyDrop<Cell<Option<Error>>>,
    /// The next free byte, and the number left.
    room: Cell<(*mut u8, usize)>,
    /// The newest of a list.
    holdings: Cell<*const Holding>,
    /// Whether a loop is running, which may call the user's closure.
    is_busy: Cell<bool>,
    /// The address of its room, which no other context has.
    pub(super) address: Identity,
    /// That of the macro call's context. It is not touched while its samples run.
    pub(crate) identity: Identity,
    pub(super) threads: Threads,
    pub(super) sample: Option<&'r InBatch<'r>>,
    borrow: PhantomData<&'r mut [Word]>,
}

// SAFETY: it owns its holdings and borrows its room, and a sample's context never leaves the function that made it.
unsafe impl Send for Context<'_> {}

/// A context's flag, and what that was before.
pub(super) struct Busy<'c>(&'c Cell<bool>, bool);

impl Drop for Busy<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// Memory that is freed with its context, if not before.
pub(super) struct Holding {
    pub storage: Cell<Option<Storage>>,
    older: *const Holding,
    /// The words of the heap that the context had taken for its own memory by then.
    taken: usize,
}

/// What the context of one sample knows of its batch.
pub(super) struct InBatch<'r> {
    pub index: usize,
    /// Guards the macro call's deferred values.
    pub shared: &'r Mutex<()>,
    /// Whether the sample has taken memory from the heap, other than scratch memory.
    pub took_heap: Cell<bool>,
    pub took_scratch: Cell<bool>,
    /// The newest of a list of the values that this sample has worked out.
    pub known: Cell<*const ()>,
}

impl<'r> Context<'r> {
    #[inline(always)]
    pub fn new<const WORDS: usize>(serial: bool, room: &'r mut MaybeUninit<[u128; WORDS]>) -> Self {
        const { assert!(WORDS > 0) };
        let address = Identity(NonNull::from_ref(room).addr());
        Self {
            address,
            identity: address,
            error: ManuallyDrop::new(Cell::new(None)),
            room: Cell::new((room.as_mut_ptr().cast(), size_of_val(room))),
            holdings: Cell::new(ptr::null()),
            is_busy: Cell::new(false),
            threads: if serial { Threads::Serial } else { Threads::Pool },
            sample: None,
            borrow: PhantomData,
        }
    }

    /// Keeps an error, unless there was an earlier one.
    #[cold]
    pub(crate) fn fail(&self, error: Error) {
        self.error.set(Some(self.error.take().unwrap_or(error)));
    }

    /// The error of the operation `text`, unless there was an earlier one, which may have caused it.
    #[cold]
    pub(crate) fn blame(&self, error: Error, text: &'static str) -> Error {
        self.error.take().unwrap_or(error).during(text)
    }

    /// Keeps what [`Context::blame`] gives.
    #[cold]
    pub(crate) fn refuse(&self, error: Error, text: &'static str) {
        self.fail(self.blame(error, text));
    }

    #[inline(always)]
    pub(super) fn has_failed(&self) -> bool {
        // SAFETY: no reference into the cell exists.
        unsafe { (*self.error.as_ptr()).is_some() }
    }

    /// Reports the error that was kept, if any.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.has_failed() { self.error.take().map_or(Ok(()), Err) } else { Ok(()) }
    }

    /// Panics unless a value of the call `owner` may be used now. No expansion fails this. It keeps a closure from
    /// reaching, through hidden items, the target or the temporaries of the loop that calls it.
    #[inline(always)]
    pub(crate) fn vouch(&self, owner: Identity) {
        #[cold]
        fn refuse() -> ! {
            panic!("a value is used outside its statement")
        }
        if self.is_busy.get() | (owner != self.identity) {
            refuse();
        }
    }

    /// Notes, for as long as the result is kept, that loops are running which may call the user's closure.
    #[inline(always)]
    pub(super) fn busy(&self) -> Busy<'_> {
        Busy(&self.is_busy, self.is_busy.replace(true))
    }

    /// Uninitialised memory for `count` elements, which lives as long as the context.
    #[inline]
    pub(crate) fn allocate(&self, count: usize, size: usize) -> Result<*mut u8> {
        self.try_allocate(count, size).map(NonNull::as_ptr).ok_or_else(|| Storage::refusal(count, size))
    }

    #[inline(always)]
    pub(super) fn try_allocate(&self, count: usize, size: usize) -> Option<NonNull<u8>> {
        match count.checked_mul(size) {
            Some(bytes) if bytes <= self.room.get().1 => self.take(bytes),
            _ => self.allocate_on_heap(count, size),
        }
    }

    /// Takes from the room, which has that many bytes left.
    #[inline(always)]
    fn take(&self, bytes: usize) -> Option<NonNull<u8>> {
        let ((next, left), bytes) = (self.room.get(), bytes.next_multiple_of(size_of::<Word>()));
        self.room.set((next.wrapping_add(bytes), left - bytes));
        NonNull::new(next)
    }

    /// Memory for a temporary of at most [`DIRECT`](crate::schedule::limits::DIRECT) elements, unless that is better
    /// computed in tiles. If it has totals, their terms have `folded` bytes.
    #[inline(always)]
    pub(super) fn try_store(&self, bytes: usize, folded: usize) -> Option<NonNull<u8>> {
        if bytes <= self.room.get().1 { self.take(bytes) } else { self.store_on_heap(bytes, folded) }
    }

    #[inline(never)]
    fn store_on_heap(&self, bytes: usize, folded: usize) -> Option<NonNull<u8>> {
        let held = bytes + self.taken() * size_of::<Word>();
        // A result as large as the terms may follow. With it, an allocator would give pages back after each statement, unless
        // the result alone is large enough to raise its threshold for that.
        let is_trimmed = (ROOMY..2 * ROOMY).contains(&folded) && folded + held > 2 * ROOMY;
        if (bytes <= SMALL_BYTES || held <= ROOMY) && !is_trimmed {
            self.allocate_on_heap(bytes, 1)
        } else {
            None
        }
    }

    /// The holding's record is at its own start, and its elements at the next cache line.
    #[inline(never)]
    fn allocate_on_heap(&self, count: usize, size: usize) -> Option<NonNull<u8>> {
        const HEADER: usize = size_of::<Holding>() + 64;
        let words =
            count.saturating_mul(size).saturating_add(HEADER).max(LEAST_HOLDING).div_ceil(size_of::<Word>());
        let mut storage = Storage::on_heap(words, Layout::new::<Word>(), false).ok()?;
        let start = storage.as_mut_ptr();
        // SAFETY: the storage is aligned for the record, and has room for it. The context takes the storage out of
        // the record before it frees it.
        unsafe {
            start.cast::<Holding>().write(Holding {
                storage: Cell::new(Some(storage)),
                older: self.holdings.get(),
                taken: self.taken() + words,
            })
        };
        self.holdings.set(start.cast());
        self.note_heap();
        let first = start.wrapping_add(HEADER - (start.addr() + HEADER) % 64);
        let next = first.wrapping_add((count * size).next_multiple_of(size_of::<Word>()));
        let left = start.addr() + words * size_of::<Word>() - next.addr();
        if left > self.room.get().1 {
            self.room.set((next, left));
        }
        NonNull::new(first)
    }

    #[inline]
    fn taken(&self) -> usize {
        // SAFETY: a holding lives as long as its context.
        unsafe { self.holdings.get().as_ref() }.map_or(0, |holding| holding.taken)
    }

    /// Whether it holds so many temporaries that one of `count` more elements would fall out of the cache.
    #[inline(always)]
    pub(super) fn is_crowded(&self, count: usize) -> bool {
        count > SMALL / 8 && self.taken() > CROWDED / size_of::<Word>()
    }

    /// The `room` for scratch memory, if that is needed on the heap, which a sample then notes.
    pub(super) fn scratch(&self, is_needed: bool, room: usize) -> Option<usize> {
        self.sample.inspect(|sample| sample.took_scratch.update(|took| took | is_needed));
        is_needed.then_some(room)
    }

    pub(super) fn note_heap(&self) {
        self.sample.inspect(|sample| sample.took_heap.set(true));
    }

    /// Moves a value that owns nothing into the context's memory.
    #[inline]
    pub(crate) fn put<X>(&self, value: X) -> Result<&X> {
        self.put_with(|| value)
    }

    /// The same for a large value, which is then built in its place.
    #[inline(always)]
    pub(super) fn put_with<X>(&self, value: impl FnOnce() -> X) -> Result<&X> {
        const { assert!(align_of::<X>() <= align_of::<Word>() && !std::mem::needs_drop::<X>()) };
        let place = self.allocate(size_of::<X>(), 1)?.cast::<X>();
        // SAFETY: the place is new, is aligned for `X`, and has room for it.
        unsafe {
            place.write(value());
            Ok(&*place)
        }
    }

    /// Copies a slice into the context's memory.
    pub(super) fn put_all<X: Copy>(&self, values: &[X]) -> Result<&[X]> {
        const { assert!(align_of::<X>() <= align_of::<Word>()) };
        let place = self.allocate(size_of_val(values), 1)?.cast::<X>();
        // SAFETY: the place is new, is aligned for `X`, and has room for them all.
        unsafe {
            place.copy_from_nonoverlapping(values.as_ptr(), values.len());
            Ok(std::slice::from_raw_parts(place, values.len()))
        }
    }

    /// `len` copies of a value in the context's memory.
    #[allow(clippy::mut_from_ref, reason = "the memory is new")]
    pub(super) fn filled<X: Copy>(&self, len: usize, value: X) -> Result<&mut [X]> {
        const { assert!(align_of::<X>() <= align_of::<Word>()) };
        let place = self.allocate(len, size_of::<X>())?.cast::<X>();
        // SAFETY: the place is new, is aligned for `X`, has room for them all, and is filled before it is read.
        unsafe {
            (0..len).for_each(|at| place.add(at).write(value));
            Ok(std::slice::from_raw_parts_mut(place, len))
        }
    }

    /// A holding that is empty so far.
    pub(super) fn holding(&self) -> Result<&Holding> {
        let place = self.allocate(size_of::<Holding>(), 1)?.cast::<Holding>();
        // SAFETY: the place is new, is aligned for a holding, and lives until the holdings after it have been freed.
        unsafe {
            place.write(Holding {
                storage: Cell::new(None),
                taken: self.taken(),
                older: self.holdings.replace(place),
            });
            Ok(&*place)
        }
    }

    #[inline(never)]
    fn free(&mut self) {
        self.error.take();
        let mut next = self.holdings.get();
        while !next.is_null() {
            // SAFETY: a holding lies in the room, in its own storage or in that of an older holding, which is still there.
            let (storage, older) = unsafe { ((*next).storage.take(), (*next).older) };
            drop(storage);
            next = older;
        }
    }
}

impl Drop for Context<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.error.get_mut().is_some() || !self.holdings.get().is_null() {
            self.free();
        }
    }
}
