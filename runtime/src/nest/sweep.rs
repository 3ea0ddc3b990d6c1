//! Runs a kernel over any number of axes. It merges those that continue each other.

use std::mem::MaybeUninit;

use super::{Expect, Form, MAX_INPUTS};
use crate::routine::{Copying, Kernel, Track};
use crate::strided::{Extents, LAST, MAX_RANK, Memory, Sizes, Strides};

/// A block with fewer elements than this looks for a longer loop to be its rows.
const SMALL_BLOCK: usize = 256;

/// How one operand moves along each slot.
#[derive(Clone, Copy)]
pub struct Walk {
    pub ptr: *mut u8,
    /// The size of an element.
    pub size: usize,
    pub strides: Strides,
}

/// Those of a nest's output and inputs.
pub type Walks = arrayvec::ArrayVec<Walk, { 1 + MAX_INPUTS }>;

impl Walk {
    pub const UNUSED: Self = Self { ptr: std::ptr::null_mut(), size: 0, strides: [0; MAX_RANK] };

    #[inline]
    pub fn of(memory: &Memory) -> Self {
        Self { ptr: memory.ptr, size: memory.dtype.size(), strides: memory.strides }
    }

    /// Contiguous elements in row-major order, with stride 0 wherever there is only one.
    #[inline]
    pub fn dense(ptr: *mut u8, size: usize, sizes: &Sizes) -> Self {
        Self { ptr, size, strides: Extents::of_slots(*sizes, MAX_RANK).row_major() }
    }

    /// Its track over the last two slots.
    #[inline(always)]
    pub fn track(&self) -> Track {
        Track { row: self.strides[LAST - 1], col: self.strides[LAST], ..Track::of(self.ptr) }
    }

    /// The same walk from the element at `start`.
    #[inline]
    pub fn from(self, start: &Sizes) -> Self {
        self.moved((0..MAX_RANK).map(|slot| start[slot] as isize * self.strides[slot]).sum())
    }

    /// The same walk from `offset` elements further.
    #[inline]
    pub fn moved(self, offset: isize) -> Self {
        Self { ptr: self.ptr.wrapping_offset(offset.wrapping_mul(self.size as isize)), ..self }
    }
}

impl Expect {
    /// Where an element of a block is, for an operand with this track.
    #[inline]
    pub fn address(&self, track: &Track, row: usize, col: usize) -> *mut u8 {
        let (down, along, _) = self.steps(track);
        track.moved(row as isize * down + col as isize * along, self.size).ptr
    }

    /// Whether these strides have the expected steps, if the columns are the slot `col` and there are `width` lanes.
    #[inline]
    pub fn accepts(&self, strides: &Strides, sizes: &Sizes, col: usize, width: usize) -> bool {
        let has = |step: Option<isize>, slot: usize| {
            sizes[slot] == 1 || step.is_none_or(|step| step == strides[slot])
        };
        has(self.col, col)
            && (width == 1 || has(self.lane, LAST))
            && self.taps.is_none_or(|slot| strides[slot] == 1)
    }
}

/// Runs `kernel` on every element of `sizes`, and tells whether it met a zero divisor. `order` lists the slots from
/// the columns outwards.
///
/// # Safety
/// The kernel has this form. `walks` are its output and its inputs, which are as [`Kernel::run`] asks throughout
/// `sizes`. Those are not empty, are 1 in every slot but the lanes' that is not listed, and have the form's static
/// columns and lanes.
pub unsafe fn sweep(
    kernel: &dyn Kernel,
    form: &Form,
    order: &[usize],
    sizes: &Sizes,
    walks: &[Walk],
) -> bool {
    // With the number of operands as a constant, the work around a small kernel takes half as long.
    #[inline(always)]
    unsafe fn over(kernel: &dyn Kernel, form: &Form, order: &[usize], sizes: &Sizes, walks: &[Walk]) -> bool {
        let mut fault = false;
        each_block(form, order, sizes, walks, |tracks, rows, cols| {
            // SAFETY: the caller's promise, and each block lies within `sizes`.
            fault |= unsafe { kernel.run(tracks, rows, cols) }
        });
        fault
    }
    // SAFETY: the caller's promise.
    unsafe {
        match walks.len() {
            2 => over(kernel, form, order, sizes, &walks[..2]),
            3 => over(kernel, form, order, sizes, &walks[..3]),
            4 => over(kernel, form, order, sizes, &walks[..4]),
            _ => over(kernel, form, order, sizes, walks),
        }
    }
}

/// Calls `run` with the tracks, the rows and the columns of each block of a [`sweep`].
#[inline(always)]
pub fn each_block(
    form: &Form,
    order: &[usize],
    sizes: &Sizes,
    walks: &[Walk],
    mut run: impl FnMut(&[Track], usize, usize),
) {
    // The slot whose strides each loop takes, and its length. Static rows stay the rows.
    let (mut loops, fixed) = ([(order[0], 1); MAX_RANK], 1 + usize::from(form.rows > 1));
    (loops[0].1, loops[1]) = (sizes[order[0]], (order[fixed - 1], form.rows));
    let mut count = fixed;
    'slots: for &slot in order[fixed..].iter().filter(|&&slot| sizes[slot] > 1) {
        let continues = |&(inner, len): &(usize, usize)| {
            (fixed == 1 || inner != order[1])
                && walks
                    .iter()
                    .all(|walk| walk.strides[slot] == walk.strides[inner].wrapping_mul(len as isize))
        };
        let suits =
            |(walk, expect): (&Walk, &Expect)| expect.col.is_none_or(|step| step == walk.strides[slot]);
        let first = (if form.is_ordered { count - 1 } else { 0 }).max(form.cols.is_some().into());
        // Another slot can take the place of a single column, if it is kept or folded as that is.
        let is_alike = form.reduced.has(slot) == form.reduced.has(order[0]);
        if first == 0 && loops[0].1 == 1 && is_alike && walks.iter().zip(&form.operands).all(suits) {
            loops[0] = (slot, sizes[slot]);
            continue;
        }
        for inner in &mut loops[first..count] {
            if inner.1 > 1 && continues(inner) {
                inner.1 *= sizes[slot];
                continue 'slots;
            }
        }
        (loops[count], count) = ((slot, sizes[slot]), count + 1);
    }
    if count > fixed + 1 && !form.is_ordered {
        // A copy can transpose, if its rows are the loop along which its input is contiguous.
        let across = (fixed..count)
            .find(|&at| form.summary.copies && !form.holds_rows && walks[1].strides[loops[at].0].abs() == 1);
        // A routine that folds needs the terms of a total in one block, or it would update that for each.
        let is_term = |at: usize| form.is_routine && form.updates && walks[0].strides[loops[at].0] == 0;
        let terms = || {
            (fixed..count)
                .find(|&at| is_term(at) && !is_term(0) && loops[0].1 * loops[at].1 >= SMALL_BLOCK / 8)
        };
        // The nearest that is long enough, since the rows of a far one may all compete for one set of the cache.
        let block = |&at: &usize| (loops[0].1 * form.rows * loops[at].1).min(SMALL_BLOCK);
        let next = across.or_else(terms).or_else(|| (fixed..count).rev().max_by_key(block)).unwrap_or(fixed);
        loops.swap(fixed, next);
    }

    let own = 2 + usize::from(form.has_planes);
    let ([(col, cols), (row, rows), (plane, planes), ..], outer) = (loops, &loops[own..count.max(own)]);
    let mut tracks = [const { MaybeUninit::uninit() }; 1 + MAX_INPUTS];
    for (track, Walk { ptr, strides, .. }) in tracks.iter_mut().zip(walks) {
        track.write(Track {
            ptr: *ptr,
            row: if rows > 1 { strides[row] } else { 0 },
            col: strides[col],
            lane: strides[LAST],
            plane: strides[plane],
            planes: if form.has_planes { planes } else { 1 },
        });
    }
    // SAFETY: one was written for each walk.
    let tracks: &mut [Track] =
        unsafe { std::slice::from_raw_parts_mut(tracks.as_mut_ptr().cast(), tracks[..walks.len()].len()) };
    let mut index = [0; MAX_RANK];
    'blocks: loop {
        run(tracks, rows, cols);
        for (at, &(slot, len)) in index.iter_mut().zip(outer) {
            let step = if *at + 1 < len { 1 } else { -(*at as isize) };
            for (track, walk) in tracks.iter_mut().zip(walks) {
                track.ptr = track.moved(step * walk.strides[slot], walk.size).ptr;
            }
            *at = at.wrapping_add_signed(step);
            if step == 1 {
                continue 'blocks;
            }
        }
        return;
    }
}

/// The slots of `sizes` that hold several elements, from the smallest stride to the largest, and their number. There
/// is at least one.
#[inline]
pub fn by_stride(sizes: &Sizes, strides: &Strides) -> ([usize; MAX_RANK], usize) {
    let (mut order, mut count) = ([LAST; MAX_RANK], 0);
    for slot in (0..MAX_RANK).rev().filter(|&slot| sizes[slot] > 1) {
        let mut at = count;
        while at > 0 && strides[order[at - 1]].unsigned_abs() > strides[slot].unsigned_abs() {
            (order[at], at) = (order[at - 1], at - 1);
        }
        (order[at], count) = (slot, count + 1);
    }
    (order, count.max(1))
}

/// Copies elements of one size.
///
/// # Safety
/// `sizes` are not empty. Within them, `from` can be read, and `to` is distinct elements apart from those, which may
/// be written.
#[inline(always)]
pub unsafe fn copy(from: &Walk, to: &Walk, sizes: &Sizes) {
    // SAFETY: the caller's promise, and a copy takes any steps.
    unsafe {
        if let [1, 1, 1, 1, rows, cols] = *sizes {
            Copying::of(to.size).run(&[to.track(), from.track()], rows, cols);
        } else {
            let (order, count) = by_stride(sizes, &to.strides);
            sweep(Copying::of(to.size), Form::COPY, &order[..count], sizes, &[*to, *from]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_of_a_small_block_are_the_nearest_loop_that_is_long_enough() {
        let rows_of = |sizes: Sizes| {
            // Its gaps keep the loops from merging.
            let (walk, mut found) = (Walk::dense(std::ptr::null_mut(), 4, &sizes.map(|size| size + 1)), 0);
            each_block(&Form::ANY, &Form::ANY.order, &sizes, &[walk], |_, rows, _| found = rows);
            found
        };
        let cases = [[1, 1, 64, 20, 16, 16], [1, 1, 64, 20, 4, 16], [1, 1, 64, 20, 4, 2]];
        assert_eq!(cases.map(rows_of), [16, 20, 64]);
    }
}
