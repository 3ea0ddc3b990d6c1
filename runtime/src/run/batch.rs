//! Runs a statement once for each sample of its batches, each in a context of its own.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::context::{Context, Cx, Identity, InBatch};
use super::scratch::Reserve;
use super::threads::{Shared, Threads};
use super::value::Value;
use super::write::Target;
use crate::error::{Result, ensure};
use crate::nest::{Walk, copy};
use crate::schedule::limits::{SAMPLE_COST, TASK_COST};
use crate::tensor::{Storage, reserved};

/// The room of a sample's context, in words.
const ROOM: usize = 1024;

/// What one operand of a statement holds.
#[derive(Clone, Copy)]
pub struct Samples {
    /// `None` unless it is a batch.
    pub count: Option<usize>,
    /// In all its samples.
    pub bytes: usize,
}

impl Samples {
    pub const NONE: Self = Self { count: None, bytes: 0 };
}

/// The samples of one statement.
pub struct Batches<'b> {
    cx: Cx<'b>,
    count: usize,
    /// The cost of an average sample.
    cost: usize,
}

/// Work on one sample, with what it borrows for as long as the sample's context lives.
pub type Job<'j, J, X> = dyn for<'s> Fn(&'s J, Cx<'s>) -> Result<X> + 'j;

impl<'b> Batches<'b> {
    /// For a statement on `operands`.
    pub fn new(cx: Cx<'b>, operands: &[Samples]) -> Result<Self> {
        cx.check()?;
        cx.vouch(cx.address);
        let count =
            operands.iter().find_map(|operand| operand.count).expect("a batched statement has a batch");
        let mut bytes = 0_usize;
        for &Samples { count: theirs, bytes: own } in operands {
            let other = theirs.unwrap_or(count);
            ensure!(other == count, Batch, "batches of {count} and {other} samples cannot be combined");
            bytes = bytes.saturating_add(own / theirs.unwrap_or(1).max(1));
        }
        Ok(Self { cx, count, cost: bytes.saturating_mul(4).saturating_add(SAMPLE_COST) })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `work` for each sample in order, on this thread.
    pub fn in_order(&self, work: &mut dyn FnMut(Cx<'_>) -> Result<()>) -> Result<()> {
        let (threads, owner, shared) = (self.cx.threads, self.cx.address, Mutex::new(()));
        let _busy = self.cx.busy();
        (0..self.count).try_for_each(|index| in_sample(threads, owner, &sample(index, &shared), work))
    }

    /// Calls `work` for each sample, on any thread. With `has_scratch`, each thread obtains that memory first.
    ///
    /// # Safety
    /// `work` only reads what it captures, but for what is the sample's own.
    unsafe fn in_parallel(&self, has_scratch: bool, work: &dyn Fn(Cx<'_>) -> Result<()>) -> Result<()> {
        let (threads, count, each, shared) =
            (self.cx.threads, self.count, (TASK_COST / self.cost).max(1), Mutex::new(()));
        // SAFETY: the caller's promise. The values that samples share are stored under the lock, and the owner's
        // context is not touched.
        let (work, owner) = (unsafe { Shared::new(work) }, self.cx.address);
        let _busy = self.cx.busy();
        threads.share(count.div_ceil(each), self.cost.saturating_mul(count), &|turns| {
            let _reserve = has_scratch.then(Reserve::new).transpose()?;
            turns.take(&mut |task| {
                let mut indices = task * each..count.min((task + 1) * each);
                indices.try_for_each(|index| {
                    in_sample(threads, owner, &sample(index, &shared), &mut |cx| work.get()(cx))
                })
            })
        })
    }

    /// What `work` gives for each sample.
    ///
    /// # Safety
    /// `job` is made of the sources of one statement, and `work` captures nothing else that is not `Sync`.
    pub unsafe fn collect<J, X: Send>(&self, job: &J, work: &Job<'_, J, X>) -> Result<Vec<X>> {
        let mut places: Vec<Cell<Option<X>>> = reserved(self.count)?;
        places.resize_with(self.count, Cell::default);
        // SAFETY: the caller's promise, and each sample has its own place.
        unsafe {
            self.in_parallel(false, &|cx| {
                work(job, cx).map(|result| places[cx.sample_index()].set(Some(result)))
            })?
        };
        let mut results = reserved(self.count)?;
        results.extend(places.into_iter().filter_map(Cell::into_inner));
        Ok(results)
    }

    /// Rehearses every sample before it writes any. A sample that has needed the heap cannot count on having it again,
    /// so it is written to a copy at once, and that is kept. Any other keeps nothing. Unless it `commits`, that is all.
    ///
    /// # Safety
    /// As for [`Batches::collect`]. `whole` gives a sample's own elements of the target, which may be written.
    pub unsafe fn assign(&self, statement: &dyn Assignment, commits: bool) -> Result<()> {
        let (kept, needs_scratch) = (Mutex::new(Vec::<(usize, Storage)>::new()), AtomicBool::new(false));
        let rehearse = |cx: Cx<'_>| {
            let (whole, sample) = (statement.whole(cx), cx.sample.expect("this is a sample"));
            statement.write(cx, Target { value: whole, commits: false })?;
            if sample.took_heap.get() {
                let mut copy = Storage::new(whole.extents.count(), whole.dtype.layout())?;
                // SAFETY: the copy is new, has the extents of the whole, and is filled before it is read.
                let value =
                    unsafe { Value::dense(copy.as_mut_ptr(), whole.dtype, whole.sizes(), whole.rank()) }
                        .named(whole.layout);
                // SAFETY: as above.
                unsafe { whole.write_to(cx, &value.memory())? };
                statement.write(cx, Target { value, commits: true })?;
                let mut kept = kept.lock().unwrap_or_else(PoisonError::into_inner);
                kept.try_reserve(1)
                    .map_err(|_| Storage::refusal(kept.len() + 1, size_of::<(usize, Storage)>()))?;
                kept.push((sample.index, copy));
            } else if sample.took_scratch.get() {
                needs_scratch.store(true, Relaxed);
            }
            Ok(())
        };
        // SAFETY: the caller's promise, and the rest is behind a lock or atomic.
        unsafe { self.in_parallel(false, &rehearse)? };
        if !commits {
            return Ok(());
        }
        let mut kept = kept.into_inner().unwrap_or_else(PoisonError::into_inner);
        kept.sort_unstable_by_key(|&(index, _)| index);
        let commit = |cx: Cx<'_>| {
            let whole = statement.whole(cx);
            let Ok(at) = kept.binary_search_by_key(&cx.sample_index(), |&(index, _)| index) else {
                return statement.write(cx, Target { value: whole, commits: true });
            };
            if whole.extents.count() > 0 {
                let (first, to) = (kept[at].1.as_ptr().cast_mut(), whole.memory());
                // SAFETY: the copy has the extents of the whole, which may be written.
                unsafe {
                    copy(&Walk::dense(first, to.dtype.size(), whole.sizes()), &Walk::of(&to), whole.sizes())
                };
            }
            Ok(())
        };
        // SAFETY: the caller's promise, and the copies are only read.
        unsafe { self.in_parallel(needs_scratch.into_inner(), &commit) }
    }
}

/// A statement that writes a batch.
pub trait Assignment {
    /// The sample's part of the target, before any subscript.
    fn whole<'s>(&'s self, cx: Cx<'s>) -> Value<'s>;

    /// Runs the statement on `whole`, or on a copy of it.
    fn write<'s>(&'s self, cx: Cx<'s>, whole: Target<'s>) -> Result<()>;
}

fn sample<'r>(index: usize, shared: &'r Mutex<()>) -> InBatch<'r> {
    InBatch {
        index,
        shared,
        took_heap: Cell::new(false),
        took_scratch: Cell::new(false),
        known: Cell::new(std::ptr::null()),
    }
}

fn in_sample(
    threads: Threads,
    owner: Identity,
    sample: &InBatch<'_>,
    work: &mut dyn FnMut(Cx<'_>) -> Result<()>,
) -> Result<()> {
    let mut room = MaybeUninit::<[u128; ROOM]>::uninit();
    let mut cx = Context::new(threads == Threads::Serial, &mut room);
    (cx.sample, cx.identity) = (Some(sample), owner);
    let result = work(&cx);
    cx.check().and(result).map_err(|error| error.in_sample(sample.index))
}

/// One entry of a sample's list.
struct Remembered<'a> {
    source: *const (),
    value: Value<'a>,
    older: *const (),
}

impl<'a> Context<'a> {
    /// The number of its sample.
    pub(crate) fn sample_index(&self) -> usize {
        self.sample.expect("a batch is read only in one of its samples").index
    }

    /// The sample's value of `source`, which is worked out once.
    ///
    /// # Safety
    /// Whatever is at the address `source` stays there for as long as the sample's context, and so does all that its
    /// value borrows.
    pub(crate) unsafe fn once(&'a self, source: *const (), work: &dyn Fn() -> Value<'a>) -> Value<'a> {
        let list = &self.sample.expect("a batch is read only in one of its samples").known;
        // SAFETY: the entries are in this context's memory, and the caller's promise covers their values.
        let entry = |entry: *const ()| unsafe { entry.cast::<Remembered<'a>>().as_ref() };
        if let Some(known) = std::iter::successors(entry(list.get()), |known| entry(known.older))
            .find(|known| known.source == source)
        {
            return known.value;
        }
        let value = work();
        match self.put(Remembered { source, value, older: list.get() }) {
            Ok(known) => list.set(std::ptr::from_ref(known).cast()),
            Err(error) => self.fail(error),
        }
        value
    }
}
