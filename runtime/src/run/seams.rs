//! Runs a map of joins without copying them. It is cut at their seams, so that each box reads one piece of each in place.

use super::deferred::Deferred;
use super::produce::Sink;
use super::scratch::Scratch;
use super::value::Value;
use super::work::{Nest, Work};
use crate::error::Result;
use crate::nest::{Expect, Walk, Walks};
use crate::schedule::Part;
use crate::schedule::limits::{LEAST_BOX, LEAST_CUT_ROW, MOST_BOXES};

/// Why a part of a value cannot be read in place.
pub(super) enum Obstacle {
    /// Another piece starts after that many elements along that slot.
    Seam { slot: usize, before: usize },
    /// It must be computed.
    Work,
}

impl Value<'_> {
    /// Where a part of a ready value is, if that lies in memory or within one piece of each join on the way there.
    fn in_place(&self, part: &Part) -> Result<Walk, Obstacle> {
        let (offset, strides) = part.under(&self.strides);
        let Some(deferred) = self.pending() else { return Ok(Walk { strides, ..self.walk().moved(offset) }) };
        let located = deferred.locate(self.offset + offset, &part.sizes, &strides);
        match deferred.in_place(&located.part) {
            Ok(walk) => {
                let (offset, strides) = located.view(&walk.strides);
                Ok(Walk { strides, ..walk.moved(offset) })
            }
            Err(Obstacle::Seam { slot: seam, before }) => {
                let (_, slot, is_backward) =
                    located.moving().find(|&(own, ..)| own == seam).expect("a part moves across its seam");
                Err(Obstacle::Seam {
                    slot,
                    before: if is_backward { part.sizes[slot] - before } else { before },
                })
            }
            Err(Obstacle::Work) => Err(Obstacle::Work),
        }
    }
}

impl<'a> Deferred<'a> {
    /// Where a part of its result is, if it is a join and that lies in one piece, which is in place.
    #[inline]
    pub(super) fn in_place(&self, part: &Part) -> Result<Walk, Obstacle> {
        let Work::Join(slot) = self.work else { return Err(Obstacle::Work) };
        let (mut part, mut pieces) = (*part, self.inputs);
        while part.start[slot] >= pieces[0].size(slot) {
            (part.start[slot], pieces) = (part.start[slot] - pieces[0].size(slot), &pieces[1..]);
        }
        let left = pieces[0].size(slot) - part.start[slot];
        if (part.sizes[slot] - 1) * part.steps[slot] >= left {
            return Err(Obstacle::Seam { slot, before: left.div_ceil(part.steps[slot]) });
        }
        pieces[0].in_place(&part)
    }

    /// Whether all that its map waits for are joins of memory, whose seams leave a few large boxes.
    pub(super) fn is_cut_at_seams(&self, nest: &Nest<'a>) -> bool {
        let (form, whole) = (nest.form, Part::whole(self.domain.slots()));
        if !self.profile.get().has_join || form.is_ordered || form.is_routine || form.is_padded {
            return false;
        }
        let (mut left, cols) = ((self.domain.count() / LEAST_BOX).min(MOST_BOXES), whole.sizes[form.col()]);
        let is_whole = |part: &Part, slot: usize| part.sizes[slot] == whole.sizes[slot];
        self.each_box(&whole, &mut |part, _| {
            let suits = left > 0
                && form.whole().iter().all(|slot| is_whole(part, slot))
                && (is_whole(part, form.col()) || cols >= LEAST_CUT_ROW);
            left = left.saturating_sub(1);
            Ok(suits)
        })
        .unwrap_or(false)
    }

    /// Writes a part of its result, box by box. `sink` is that of the whole.
    ///
    /// # Safety
    /// As for [`Deferred::compute`], and no input overlaps the sink. The nest is its own, and it
    /// [is cut at seams](Deferred::is_cut_at_seams). The part skips no element, and has all of what the nest takes whole.
    pub(super) unsafe fn map_boxes(
        &self,
        nest: &Nest<'a>,
        part: &Part,
        sink: &Sink,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        super::took("seams");
        let form = nest.form;
        let is_done = self.each_box(part, &mut |part, walks| {
            walks[0] = sink.walk.from(&part.start);
            let accepts = |(walk, expect): (&Walk, &Expect)| {
                expect.accepts(&walk.strides, &part.sizes, form.col(), form.width)
            };
            // SAFETY: the caller's promise, and the box lies within the part.
            unsafe {
                if walks.iter().zip(&form.operands).all(accepts) {
                    scratch.sweep(self.call(nest), form, &form.order[..form.loops], &part.sizes, walks)?;
                } else {
                    let mark = scratch.mark();
                    self.map(nest, part, &Sink::new(walks[0]), scratch)?;
                    scratch.release(mark, true);
                }
            }
            Ok(true)
        })?;
        assert!(is_done, "a part of a box is a box");
        Ok(())
    }

    /// Calls `visit` with each box of a part and the walks of its nest, of which the output's is left to it. Stops, and
    /// gives false, once that does or an input must be computed.
    fn each_box(
        &self,
        part: &Part,
        visit: &mut dyn FnMut(&Part, &mut Walks) -> Result<bool>,
    ) -> Result<bool> {
        let mut walks = Walks::new();
        walks.push(Walk::UNUSED);
        for input in self.inputs {
            match input.in_place(part) {
                Ok(walk) => walks.push(walk),
                Err(Obstacle::Work) => return Ok(false),
                Err(Obstacle::Seam { slot, before }) => {
                    let (mut first, mut rest) = (*part, *part);
                    first.sizes[slot] = before;
                    (rest.start[slot], rest.sizes[slot]) =
                        (part.start[slot] + before, part.sizes[slot] - before);
                    return Ok(self.each_box(&first, visit)? && self.each_box(&rest, visit)?);
                }
            }
        }
        visit(part, &mut walks)
    }
}
