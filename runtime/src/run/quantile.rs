//! `quantile` and `median`: reductions that need all the elements of a total at once.

use super::axis::each_line;
use super::context::Cx;
use super::deferred::defer;
use super::value::Value;
use super::work::{Whole, Work};
use crate::element::with_primitive;
use crate::error::{Result, ensure, error};
use crate::nest::{Walk, copy};
use crate::routine::quantile::{self, Ranked};
use crate::routine::sort::grow;
use crate::schedule::limits::SEARCH_COST;
use crate::strided::{Extents, Memory, Slots};

struct Quantile {
    reduced: Slots,
    share: f64,
}

/// The value `share` of the way through the order over the `reduced` slots. Those stay, with extent 1.
#[inline(never)]
pub fn quantile<'a>(
    cx: Cx<'a>,
    x: Value<'a>,
    reduced: Slots,
    share: f64,
    text: &'static str,
) -> Result<Value<'a>> {
    cx.check()?;
    ensure!((0.0..=1.0).contains(&share), Index, "the quantile {share} is not between 0 and 1");
    let work = Work::Whole(cx.put(Quantile { reduced, share })?);
    // SAFETY: it writes one element of the input's type for each total, and refuses any type but the floats.
    unsafe { defer(cx, work, &mut [x], x.extents.collapsed(reduced), x.layout, x.dtype, text) }
}

impl Quantile {
    /// # Safety
    /// As for [`Whole::compute`], with elements of `T`.
    unsafe fn compute_as<T: Ranked>(
        &self,
        cx: Cx<'_>,
        from: &Memory,
        out: &Memory,
        cost: usize,
    ) -> Result<()> {
        let terms = from.extents.collapsed(Slots(!self.reduced.0));
        let len = terms.count();
        cx.note_heap();
        each_line(cx.threads, out.extents.count(), cost, &|words: &mut Vec<T::Key>, first, count| {
            let words = grow(words, len)
                .map_err(|_| error!(TooLarge, "cannot allocate the memory to order {len} elements"))?;
            for total in first..first + count {
                let line = Walk::of(from).moved(out.extents.offset_of(total, &from.strides));
                // SAFETY: the caller's promise. The words have room for the terms, and each total is written once.
                unsafe {
                    if len > 0 {
                        copy(
                            &line,
                            &Walk::dense(words.as_mut_ptr().cast(), size_of::<T>(), terms.slots()),
                            terms.slots(),
                        );
                    }
                    out.at(total as isize).cast::<T>().write(quantile::quantile(words, self.share));
                }
            }
            Ok(())
        })
    }
}

impl Whole for Quantile {
    fn cost(&self, inputs: &[Value<'_>], _: &Extents) -> usize {
        inputs[0].extents.count().saturating_mul(SEARCH_COST)
    }

    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()> {
        let (from, cost) = (&inputs[0].memory(), self.cost(inputs, &out.extents));
        // SAFETY: the caller's promise, and that is the type of both.
        with_primitive!(float T = out.dtype => unsafe { self.compute_as::<T>(cx, from, out, cost) })
    }
}
