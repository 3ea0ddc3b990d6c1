//! Computes a part of a deferred value, tile by tile, on one thread.
//!
//! Every function here needs the value to be *ready*: a survey has found nothing more to store, and has left the
//! scratch memory that each value needs in its profile.

use std::ptr;

use super::deferred::Deferred;
use super::produce::Sink;
use super::scratch::Scratch;
use super::tape::Call;
use super::tiling::Tiling;
use super::value::Value;
use super::work::{Lines, Nest, Work};
use crate::error::Result;
use crate::nest::{Expect, Form, Walk, Walks};
use crate::schedule::{Located, Part, Tiles, count, grow};
use crate::strided::{LAST, MAX_RANK, Sizes, Strides};

impl<'a> Deferred<'a> {
    /// Writes a part of its result.
    ///
    /// # Safety
    /// It is ready, and `scratch` has the room that its profile asks for. `part` lies within its extents. The sink
    /// has the part's sizes and the result's type, and is as [`Deferred::produce`] asks.
    pub(super) unsafe fn compute(
        &self,
        part: &Part,
        sink: &Sink,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.work {
                _ if self.is_cut(part) => self.crop(part, &sink.walk, scratch),
                Work::Join(slot) => self.join(*slot, part, &sink.walk, scratch),
                Work::Lines(lines) => self.lines(lines, part, &sink.walk, scratch),
                Work::Nest(nest @ Nest { folding: Some(folding), .. }) => {
                    self.fold(nest, folding, part, &sink.walk, scratch)
                }
                Work::Nest(nest) => self.map(nest, part, sink, scratch),
                Work::Whole(_) => panic!("a value is stored before it is read"),
            }
        }
    }

    /// Whether a part lacks some of what its work takes only whole.
    fn is_cut(&self, part: &Part) -> bool {
        self.whole().iter().any(|slot| part.sizes[slot] != self.extents.slots()[slot])
    }

    /// Computes whole lanes, static columns or lines, and keeps the part that is wanted.
    ///
    /// # Safety
    /// As for [`Deferred::compute`].
    unsafe fn crop(&self, part: &Part, out: &Walk, scratch: &mut Scratch<'_, 'a>) -> Result<()> {
        let (size, whole, mut wide) = (self.dtype.size(), self.whole(), *part);
        whole.iter().for_each(|slot| wide.widen(slot, self.extents.slots()[slot]));
        let mut tile = std::array::from_fn(|slot| if whole.has(slot) { wide.sizes[slot] } else { 1 });
        let spare = scratch.room().saturating_sub(self.profile.get().reserve + self.own_scratch());
        grow(&mut tile, &wide.sizes, (0..MAX_RANK).rev(), spare / 4 / size);
        let (tiles, mark) = (Tiles::new(&wide.sizes, &tile), scratch.mark());
        for (start, sizes) in (0..tiles.len()).map(|number| tiles.get(number)) {
            let (all, mut wanted) =
                (Walk::dense(scratch.take(count(&sizes) * size), size, &sizes), Part::whole(&sizes));
            for slot in whole.iter() {
                (wanted.start[slot], wanted.sizes[slot], wanted.steps[slot]) =
                    (part.start[slot], part.sizes[slot], part.steps[slot]);
            }
            let (offset, strides) = wanted.under(&all.strides);
            // SAFETY: the caller's promise. The buffer is new, and the wanted elements are among those computed into it.
            unsafe {
                self.compute(&wide.within(&start, &sizes), &Sink::new(all), scratch)?;
                scratch.copy(&Walk { strides, ..all.moved(offset) }, &out.from(&start), &wanted.sizes)?;
            }
            scratch.release(mark, tiles.len() > 1);
        }
        Ok(())
    }

    /// Runs a function of lines on a few lines of its input at a time.
    ///
    /// # Safety
    /// As for [`Deferred::compute`], and the part has whole lines.
    unsafe fn lines(
        &self,
        lines: &Lines<'a>,
        part: &Part,
        out: &Walk,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        super::took("lines");
        let (input, mut wide) = (&self.inputs[0], *part);
        wide.widen(LAST, input.size(LAST));
        let (tiles, mark) = (Tiles::new(&wide.sizes, &self.lines_in(&wide.sizes)), scratch.mark());
        for (start, mut sizes) in (0..tiles.len()).map(|number| tiles.get(number)) {
            // SAFETY: the caller's promise, and the tile has whole lines of the input.
            unsafe {
                let walks = [out.from(&start), fetch(input, &wide.within(&start, &sizes), scratch)?];
                sizes[LAST] = 1;
                scratch.sweep(
                    Call::Run(lines.kernel, ""),
                    &Form::ANY,
                    &Form::ANY.order[1..],
                    &sizes,
                    &walks,
                )?;
            }
            scratch.release(mark, tiles.len() > 1);
        }
        Ok(())
    }

    /// Writes each input's share of the part.
    ///
    /// # Safety
    /// As for [`Deferred::compute`].
    unsafe fn join(&self, slot: usize, part: &Part, out: &Walk, scratch: &mut Scratch<'_, 'a>) -> Result<()> {
        let (first, step) = (part.start[slot], part.steps[slot]);
        // The number of the part's positions that come before `end`.
        let before = |end: usize| {
            let distance = end.saturating_sub(first);
            (if step == 1 { distance } else { distance.div_ceil(step) }).min(part.sizes[slot])
        };
        let mut begin = 0;
        if part.sizes[slot] < self.extents.slots()[slot] {
            scratch.spoil();
        }
        for input in self.inputs {
            let (end, mut piece) = (begin + input.sizes()[slot], *part);
            let (low, high) = (before(begin), before(end));
            if low < high {
                (piece.start[slot], piece.sizes[slot]) = (first + low * step - begin, high - low);
                let ((offset, strides), out) =
                    (piece.under(&input.strides), out.moved(low as isize * out.strides[slot]));
                // SAFETY: the caller's promise. The piece lies within this input, which does not repeat itself if it
                // is pending, and has its own elements of the output.
                unsafe {
                    match input.pending() {
                        None => scratch.copy(
                            &Walk { strides, ..input.walk().moved(offset) },
                            &out,
                            &piece.sizes,
                        )?,
                        Some(deferred) => {
                            let located = deferred.locate(input.offset + offset, &piece.sizes, &strides);
                            let (offset, strides) = located.placed(&out.strides);
                            deferred.compute(
                                &located.part,
                                &Sink::new(Walk { strides, ..out.moved(offset) }),
                                scratch,
                            )?;
                        }
                    }
                }
            }
            begin = end;
        }
        Ok(())
    }

    /// Where a part is, if this is a join and the part lies in one piece that is in memory and has contiguous rows.
    fn piece_with(&self, part: &Part, scratch: &mut Scratch<'_, 'a>) -> Option<Walk> {
        let walk = self.in_place(part).ok().filter(|walk| part.sizes[LAST] > 1 && walk.strides[LAST] == 1)?;
        super::took("piece");
        scratch.spoil();
        Some(walk)
    }

    #[inline(always)]
    pub(super) fn locate(&self, offset: isize, sizes: &Sizes, strides: &Strides) -> Located {
        Located::of(self.extents.slots(), offset, sizes, strides)
            .expect("a value that shows no box has been stored")
    }

    /// # Safety
    /// As for [`Deferred::compute`].
    pub(super) unsafe fn map(
        &self,
        nest: &Nest<'a>,
        part: &Part,
        sink: &Sink,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let tiling = self.tiling(nest, part, sink, scratch.room());
        let (tiles, mark, expect) =
            (Tiles::new(&part.sizes, &tiling.tile), scratch.mark(), &nest.form.operands[0]);
        for number in 0..tiles.len() {
            let (start, sizes) = tiles.get(if sink.is_backward { tiles.len() - 1 - number } else { number });
            let (tile, out) = (part.within(&start, &sizes), sink.walk.from(&start));
            // SAFETY: the caller's promise. The buffer is new, and holds the old elements if the nest reads them.
            unsafe {
                if tiling.packs & 1 == 0
                    && expect.accepts(&out.strides, &sizes, tiling.order()[0], nest.form.width)
                {
                    self.run_tile(nest, &tiling, &tile, out, scratch)?;
                } else {
                    super::took("buffer");
                    let buffer = lay_out(expect, nest.form.width, &tiling, &sizes, &out, scratch);
                    if nest.form.updates {
                        scratch.copy(&out, &buffer, &sizes)?;
                    }
                    self.run_tile(nest, &tiling, &tile, buffer, scratch)?;
                    scratch.copy(&buffer, &out, &sizes)?;
                }
            }
            scratch.release(mark, tiles.len() > 1);
        }
        Ok(())
    }

    /// Brings each input's share of a tile into the form of the nest, and runs that. The scratch memory stays taken.
    ///
    /// # Safety
    /// As for [`Deferred::compute`]. `tile` is one of the tiling's, within the domain, and the nest accepts `out`.
    pub(super) unsafe fn run_tile(
        &self,
        nest: &Nest<'a>,
        tiling: &Tiling,
        tile: &Part,
        out: Walk,
        scratch: &mut Scratch<'_, 'a>,
    ) -> Result<()> {
        let (form, mut walks) = (nest.form, Walks::new());
        debug_assert!(form.operands[0].accepts(&out.strides, &tile.sizes, tiling.order()[0], form.width));
        walks.push(out);
        // SAFETY: the caller's promise. Each input broadcasts to the domain, and ends up with the steps of the form.
        unsafe {
            self.fetch_overlaps(tile, scratch)?;
            for (k, input) in (1..).zip(self.inputs) {
                let (walk, expect) = (fetch(input, tile, scratch)?, &form.operands[k]);
                let is_packed = tiling.packs >> k & 1 == 1
                    || !expect.accepts(&walk.strides, &tile.sizes, tiling.order()[0], form.width);
                walks.push(if is_packed && expect.dtype.is_some() {
                    pack(expect, form.width, tiling, &tile.sizes, &walk, scratch)?
                } else {
                    walk
                });
            }
            scratch.sweep(self.call(nest), form, tiling.order(), &tile.sizes, &walks)
        }
    }

    /// Computes once what several inputs show of one value, if those are shifted by little, as in a stencil.
    ///
    /// # Safety
    /// As for [`Deferred::run_tile`].
    #[inline]
    unsafe fn fetch_overlaps(&self, tile: &Part, scratch: &mut Scratch<'_, 'a>) -> Result<()> {
        for (k, input, deferred) in self.pending().filter(|(.., own)| own.may_be_spanned()) {
            let is_view = |other: &&Value<'a>| other.deferred.is_some_and(|other| ptr::eq(other, deferred));
            let others = || self.inputs[k + 1..].iter().filter(is_view);
            if self.inputs[..k].iter().any(|other| is_view(&other))
                || others().all(|other| other.offset == input.offset)
            {
                continue;
            }
            let part_of = |view: &Value<'a>| {
                let (offset, strides) = tile.under(&view.strides);
                deferred.locate(view.offset + offset, &tile.sizes, &strides).part
            };
            let first = part_of(input);
            if let Some(all) = others().try_fold(first, |all, other| all.spanning(&part_of(other)))
                && 2 * count(&all.sizes) <= 3 * count(&first.sizes)
                && deferred.piece_with(&all, scratch).is_none()
                && scratch.recall(ptr::from_ref(deferred).cast(), &all).is_none()
            {
                // SAFETY: the caller's promise, and a span of two parts lies within their value.
                _ = unsafe { deferred.shared(&all, scratch)? }.inspect(|_| super::took("spanned"));
            }
        }
        Ok(())
    }

    /// Whether it is shared, and nobody can tell if elements between those that are wanted are computed too.
    fn may_be_spanned(&self) -> bool {
        self.users.get() > 1
            && !self.may_fault
            && !self.is_lazy
            && !self.profile.get().has_fold
            && self.domain == self.extents
    }

    /// Computes a part for all its users in this tile, if there is room for that.
    ///
    /// # Safety
    /// As for [`Deferred::compute`].
    unsafe fn shared(&self, part: &Part, scratch: &mut Scratch<'_, 'a>) -> Result<Option<Walk>> {
        let Some(first) = scratch.take_shared(count(&part.sizes) * self.dtype.size()) else {
            return Ok(None);
        };
        let walk = Walk::dense(first, self.dtype.size(), &part.sizes);
        // SAFETY: the caller's promise, and the memory is new.
        unsafe { self.compute(part, &Sink::new(walk), scratch)? };
        scratch.remember(ptr::from_ref(self).cast(), part, walk);
        Ok(Some(walk))
    }

    pub(super) fn call<'k>(&self, nest: &Nest<'k>) -> Call<'k> {
        Call::Run(nest.kernel, nest.fault.unwrap_or(self.text))
    }
}

/// Where a value's elements for a tile are, once any that are pending have been computed.
///
/// # Safety
/// The value is ready, and broadcasts to extents that hold `tile`.
pub(super) unsafe fn fetch<'a>(
    value: &Value<'a>,
    tile: &Part,
    scratch: &mut Scratch<'_, 'a>,
) -> Result<Walk> {
    let (offset, strides) = tile.under(&value.strides);
    let Some(deferred) = value.pending() else { return Ok(Walk { strides, ..value.walk().moved(offset) }) };
    let (located, key) =
        (deferred.locate(value.offset + offset, &tile.sizes, &strides), ptr::from_ref(deferred).cast());
    let (part, size, is_shared) = (&located.part, value.dtype.size(), deferred.users.get() > 1);
    let known =
        deferred.piece_with(part, scratch).or_else(|| is_shared.then(|| scratch.recall(key, part)).flatten());
    // SAFETY: the caller's promise, and the memory is new.
    let walk = unsafe {
        match if known.is_none() && is_shared { deferred.shared(part, scratch)? } else { known } {
            Some(walk) => walk,
            None => {
                let walk = Walk::dense(scratch.take(count(&part.sizes) * size), size, &part.sizes);
                deferred.compute(part, &Sink::new(walk), scratch)?;
                walk
            }
        }
    };
    let (offset, strides) = located.view(&walk.strides);
    Ok(Walk { strides, ..walk.moved(offset) })
}

/// Scratch memory for an operand that is `like` this one, with the steps that a nest expects.
fn lay_out(
    expect: &Expect,
    width: usize,
    tiling: &Tiling,
    sizes: &Sizes,
    like: &Walk,
    scratch: &mut Scratch<'_, '_>,
) -> Walk {
    let (slot, width) = (tiling.order()[0], width as isize);
    let cols = sizes[slot] as isize;
    let (col, lane) = match (expect.col, expect.lane) {
        (Some(col), Some(lane)) => (col, lane),
        (Some(col), None) => (col, (cols * col.abs()).max(1)),
        (None, lane) => ((width * lane.map_or(1, isize::abs)).max(1), lane.unwrap_or(1)),
    };
    let (mut strides, reaches) = ([0; MAX_RANK], [(cols - 1) * col, (width - 1) * lane]);
    strides[LAST] = lane;
    strides[slot] = col;
    let mut len = (reaches[0].abs() + reaches[1].abs() + 1).max(cols * col.abs());
    for (at, &slot) in tiling.order()[1..].iter().filter(|&&slot| sizes[slot] > 1).enumerate() {
        if expect.taps == Some(slot) {
            // They fit between two columns, as the form was chosen.
            strides[slot] = 1;
        } else if like.strides[slot] != 0 || tiling.is_flat && at == 0 {
            (strides[slot], len) = (len, len * sizes[slot] as isize);
        }
    }
    Walk { ptr: scratch.take(len as usize * like.size), size: like.size, strides }
        .moved(-reaches[0].min(0) - reaches[1].min(0))
}

/// Copies an input to scratch memory, with the steps that a nest expects.
///
/// # Safety
/// `from` can be read within `sizes`.
unsafe fn pack(
    expect: &Expect,
    width: usize,
    tiling: &Tiling,
    sizes: &Sizes,
    from: &Walk,
    scratch: &mut Scratch<'_, '_>,
) -> Result<Walk> {
    super::took("pack");
    let to = lay_out(expect, width, tiling, sizes, from, scratch);
    let mut sizes = share_of(sizes, &to.strides);
    // The lanes of neighbouring windows share their places, and are copied one after another.
    let overlaps = width > 1 && to.strides[tiling.order()[0]].abs() < width as isize * to.strides[LAST].abs();
    for lane in 0..if overlaps { std::mem::replace(&mut sizes[LAST], 1) as isize } else { 1 } {
        // SAFETY: the caller's promise. The memory is new, and holds these elements, which are distinct.
        unsafe {
            scratch.copy(
                &from.moved(lane * from.strides[LAST]),
                &to.moved(lane * to.strides[LAST]),
                &sizes,
            )?
        };
    }
    Ok(to)
}

/// An operand's share of `sizes`.
pub(super) fn share_of(sizes: &Sizes, strides: &Strides) -> Sizes {
    std::array::from_fn(|slot| if strides[slot] == 0 { 1 } else { sizes[slot] })
}
