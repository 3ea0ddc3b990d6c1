//! Shares a large scatter among threads, so that each element ends as if one thread had made the writes in order.
//!
//! Sums of integers may be taken in any order, so each thread counts into a table of its own. For any other write, each
//! task goes through all the indices, and makes those writes that land in its share of the target.

use std::sync::{Mutex, PoisonError};

use super::context::Cx;
use super::deferred::Deferred;
use super::produce::Sink;
use super::scratch::Scratch;
use super::threads::Shared;
use super::work::Nest;
use crate::error::Result;
use crate::nest::{Form, Walk};
use crate::routine::combine::Merge;
use crate::routine::indexed::Scatter;
use crate::schedule::limits::{DISTANT_TABLE, LEAST_STREAMED, PRIVATE_TABLE, SCRATCH, SHARED_ROW};
use crate::schedule::{Part, Tiles};
use crate::strided::{MAX_RANK, reach_of};
use crate::tensor::Storage;

/// The least offset that some axes reach, and the number from there to the greatest. Each is a size and a stride.
fn span(axes: impl Iterator<Item = (usize, isize)>) -> (isize, usize) {
    let (least, greatest) = reach_of(axes);
    (least, greatest.abs_diff(least) + 1)
}

impl<'a> Deferred<'a> {
    /// # Safety
    /// As for [`Deferred::produce`], and it is ready. The nest is its own, and has that kernel.
    pub(super) unsafe fn scatter(
        &self,
        cx: Cx<'_>,
        nest: &Nest<'a>,
        scatter: &Scatter<'_>,
        sink: &Sink,
    ) -> Result<()> {
        let (sizes, Walk { size, strides, .. }) = (self.domain.slots(), sink.walk);
        let cost = self.profile.get().cost.saturating_mul(self.domain.count());
        let threads = if cx.sample.is_some() { 1 } else { cx.threads.for_cost(cost) };
        let indexed = || scatter.axes.iter().map(|axis| (axis.size, axis.stride));
        let others =
            || (0..MAX_RANK).filter(|&slot| strides[slot] != 0).map(|slot| (sizes[slot], strides[slot]));
        let ((least, len), (row, rows)): (_, (usize, usize)) = (
            span(indexed().chain(others())),
            (others().map(|(size, _)| size).product(), indexed().map(|(size, _)| size).product()),
        );
        let is_private = len == rows * row && len <= PRIVATE_TABLE.min(self.domain.count() / (4 * threads));
        let is_streamed = self.domain.count().saturating_mul(size) >= LEAST_STREAMED;
        let repaid = row * size / if is_streamed { SHARED_ROW.1 } else { SHARED_ROW.0 };
        let shares = threads.min(rows).min(repaid.max(if len * size >= DISTANT_TABLE { 4 } else { 1 }));
        // SAFETY: the caller's promise. A table that has as many places as elements has no gaps.
        unsafe {
            match scatter.merge {
                Some(merge) if threads > 1 && is_private && !self.profile.get().rounds => {
                    self.in_private_tables(cx, nest, sink, merge, (least, len), cost)
                }
                _ if shares > 1 && self.pending().next().is_none() => {
                    self.in_shares(cx, nest, scatter, sink, span(indexed()), shares, cost)
                }
                _ => self.in_tasks(cx, sink),
            }
        }
    }

    /// # Safety
    /// As for [`Deferred::scatter`]. The target is all `len` elements from the offset `least`, and has that `merge`.
    unsafe fn in_private_tables(
        &self,
        cx: Cx<'_>,
        nest: &Nest<'a>,
        sink: &Sink,
        merge: Merge,
        (least, len): (isize, usize),
        cost: usize,
    ) -> Result<()> {
        super::took("private tables");
        let (sizes, alone) = (self.domain.slots(), Mutex::new(()));
        let tasks = Tiles::new(sizes, &self.task(sizes, Form::ANY.order));
        // SAFETY: the tasks only read the deferred values, whose kernels are `Sync`. One thread at a time has the target.
        let shared = unsafe { Shared::new((self, nest, sink.walk)) };
        cx.threads.share(tasks.len(), cost, &|turns| {
            let &(this, nest, target) = shared.get();
            let mut storage = Storage::on_heap(len, this.dtype.layout(), true)?;
            let own = Walk { ptr: storage.as_mut_ptr(), ..target }.moved(-least);
            Scratch::with(Some(SCRATCH), &mut |scratch| {
                let mark = scratch.mark();
                turns.take(&mut |task| {
                    let (start, sizes) = tasks.get(task);
                    let part = &Part::whole(&sizes).within(&start, &sizes);
                    // SAFETY: the caller's promise, and the table is laid out as the target is.
                    unsafe { this.map(nest, part, &Sink::new(own.from(&start)), scratch)? };
                    scratch.release(mark, true);
                    Ok(())
                })
            })?;
            let _alone = alone.lock().unwrap_or_else(PoisonError::into_inner);
            // SAFETY: the caller's promise, and no other thread has the target now.
            unsafe { merge(target.moved(least).ptr, storage.as_ptr(), len) };
            Ok(())
        })
    }

    /// # Safety
    /// As for [`Deferred::scatter`], and no input is pending. The indices reach `len` offsets from `least`.
    #[allow(clippy::too_many_arguments, reason = "they are those of `scatter`, and its findings")]
    unsafe fn in_shares(
        &self,
        cx: Cx<'_>,
        nest: &Nest<'a>,
        scatter: &Scatter<'_>,
        sink: &Sink,
        (least, len): (isize, usize),
        shares: usize,
        cost: usize,
    ) -> Result<()> {
        super::took("shares");
        let each = len.div_ceil(shares);
        // SAFETY: the tasks only read the inputs. Indices with different offsets pick different elements of the target.
        let shared = unsafe { Shared::new((self, nest, sink)) };
        cx.threads.share(shares, cost, &|turns| {
            let &(this, nest, sink) = shared.get();
            turns.take(&mut |share| {
                let kernel = &scatter.within(least + (share * each) as isize, each);
                // SAFETY: the caller's promise, and a scatter takes its operands as they lie.
                unsafe {
                    Nest { kernel, ..*nest }.run_as_it_lies(
                        this.inputs,
                        this.domain.slots(),
                        &sink.walk,
                        this.text,
                    )
                }
            })
        })
    }
}
