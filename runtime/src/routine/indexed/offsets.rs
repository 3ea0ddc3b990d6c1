//! Turns indices of any types into offsets, a few hundred at a time.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice;

use super::{Axis, Direct, FAR};
use crate::element::{Primitive, with_primitive};
use crate::routine::Track;
use crate::routine::grid::Line;
use crate::simd::{Tier, spurns_requests};
use crate::strided::Bounds;

/// The offsets that are worked out in one step. A byte numbers them.
pub const STEP: usize = 1 << u8::BITS;
/// Fewer than this are followed before vectors would be ready.
const FEW_INDICES: usize = 32;
/// The offset of a dropped write.
pub const DROPPED: isize = isize::MIN;
/// How far ahead picked rows are requested from memory: in bytes, and at most in rows. Only the start of a long one is.
const AHEAD: (usize, usize) = (8 << 10, 32);

impl Axis {
    /// Writes the offset of each index.
    fn locate<I: Primitive>(self, indices: Line<'_, I>, offsets: &mut [MaybeUninit<isize>]) {
        assert!(indices.len() == offsets.len());
        let (last, size) = (self.size as i64 - 1, self.size as i64);
        let counted = move |index: I| {
            let near: i64 = index.saturate_to();
            let position = near + (near >> 63 & size);
            // Both signs are clear only within the axis.
            position & !((position | last.wrapping_sub(position)) >> 63)
        };
        if let (Bounds::Strict, Some(indices), Ok(_)) =
            (self.bounds, indices.as_slice(), i32::try_from(self.reach()))
        {
            // Vectors compare and multiply 64 bits slowly, and a valid index loses nothing.
            let (size, stride) = (size as i32, self.stride as i32);
            return Tier::current().run_on(
                offsets,
                #[inline(always)]
                move |_, offsets| {
                    for (offset, &index) in offsets.iter_mut().zip(indices) {
                        let near: i32 = index.cast_to();
                        let position = (near.wrapping_add(near >> 31 & size) as u32).min(size as u32 - 1);
                        offset.write((position as i32).wrapping_mul(stride) as isize);
                    }
                },
            );
        }
        match self.bounds {
            Bounds::Strict => self.place(indices, offsets, |index| Some(counted(index))),
            Bounds::Clamped => {
                self.place(indices, offsets, |index| Some(index.saturate_to::<i64>().clamp(0, last)))
            }
            Bounds::Dropped => self.place(indices, offsets, |index| {
                Some(index.saturate_to()).filter(|near| (0..size).contains(near))
            }),
            // Most periodic indices are within one period of the axis, and need no division.
            Bounds::Wrapped => self.place(indices, offsets, |index| match index.saturate_to::<i64>() {
                near if near < -size => Some(near.rem_euclid(size)),
                near if near > last => Some((index.cast_to::<u64>() % size as u64) as i64),
                _ => Some(counted(index)),
            }),
        }
    }

    /// Writes the offset of the `position` of each index, if it has one.
    #[inline(always)]
    fn place<I: Copy>(
        self,
        indices: Line<'_, I>,
        offsets: &mut [MaybeUninit<isize>],
        position: impl Fn(I) -> Option<i64>,
    ) {
        for (at, offset) in offsets.iter_mut().enumerate() {
            offset.write(position(indices[at]).map_or(DROPPED, |position| position as isize * self.stride));
        }
    }
}

/// The elements that one step picks: `offsets` belong to the columns of one row, or to whole rows.
pub struct Picked<'a> {
    pub row: usize,
    pub col: usize,
    pub offsets: &'a [isize],
    pub is_whole_rows: bool,
    /// The numbers of the offsets that are not dropped, if those are of whole rows and any may be.
    kept: Option<&'a [u8]>,
    /// Whether some indexed axis reaches over [`FAR`] elements.
    is_far: bool,
}

impl Picked<'_> {
    /// Calls `transfer` with the row and the offset of each whole row that is kept, which has that many bytes. No hardware
    /// prefetcher can guess those, so `request` is given them earlier, with the number of bytes to ask for.
    #[inline(always)]
    pub fn each_row(
        &self,
        bytes: usize,
        request: impl Fn(usize, isize, usize),
        transfer: impl Fn(usize, isize),
    ) {
        let (len, bytes) = (self.kept.map_or(self.offsets.len(), <[u8]>::len), bytes.clamp(1, AHEAD.0 / 4));
        let distance = if spurns_requests() { AHEAD.0 / 2 } else { AHEAD.0 };
        let ahead =
            if self.is_far || self.kept.is_some() { (distance / bytes).min(AHEAD.1).min(len) } else { 0 };
        let number = |at: usize| self.kept.map_or(at, |kept| kept[at].into());
        for at in 0..len + ahead {
            if ahead > 0 && at < len {
                request(self.row + number(at), self.offsets[number(at)], bytes);
            }
            if let Some(at) = at.checked_sub(ahead) {
                transfer(self.row + number(at), self.offsets[number(at)]);
            }
        }
    }
}

/// Lists the numbers of the offsets that are not dropped, without a branch on each.
fn list_kept<'r>(offsets: &[isize], room: &'r mut [u8; STEP]) -> &'r [u8] {
    let mut len = 0;
    for (number, &offset) in (0..=u8::MAX).zip(offsets) {
        room[len % STEP] = number;
        len += usize::from(offset != DROPPED);
    }
    &room[..len]
}

/// Calls `transfer` with each step of a block, in row-major order. Offsets outside a [share](super::Scatter::within) are
/// dropped.
///
/// # Safety
/// `indices` cover the block, and have the types of `axes`.
pub unsafe fn each_step(
    axes: &[Axis],
    share: Option<(isize, usize)>,
    indices: &[Track],
    rows: usize,
    cols: usize,
    transfer: &dyn Fn(Picked<'_>),
) {
    let is_whole_rows = indices.iter().all(|index| index.col == 0);
    let (lines, len) = if is_whole_rows { (1, rows) } else { (rows, cols) };
    let is_repeated = len <= STEP && indices.iter().all(|index| index.row == 0);
    let is_far = axes.iter().any(|axis| axis.reach() >= FAR);
    let may_drop = axes.iter().any(|axis| axis.bounds == Bounds::Dropped);
    let (mut offsets, mut others) =
        ([const { MaybeUninit::uninit() }; STEP], [const { MaybeUninit::uninit() }; STEP]);
    for line in 0..lines {
        for start in (0..len).step_by(STEP) {
            let ((row, col), count) =
                (if is_whole_rows { (start, 0) } else { (line, start) }, STEP.min(len - start));
            // SAFETY: these indices are in the block, and `locate` initialises every offset that it is given.
            let offsets = unsafe {
                for (k, (axis, index)) in
                    axes.iter().zip(indices).enumerate().filter(|_| line == 0 || !is_repeated)
                {
                    let step = if is_whole_rows { index.row } else { index.col };
                    let direct = Direct::new(axis, index.ptr)
                        .filter(|_| count < FEW_INDICES && step == 1 && !may_drop);
                    if let (Some(direct), stride) = (direct, axis.stride) {
                        direct.moved(row as isize * index.row + col as isize * index.col).each::<1>(
                            count,
                            |at, position| {
                                let offset = offsets.get_unchecked_mut(at);
                                let sum = if k == 0 { 0 } else { offset.assume_init() };
                                offset.write(sum + position * stride);
                            },
                        );
                        continue;
                    }
                    let own = &mut (if k == 0 { &mut offsets } else { &mut others })[..count];
                    with_primitive!(integer I = axis.dtype => axis.locate::<I>(Line::new(index.at(row, col), step, count), own));
                    let pairs = offsets.iter_mut().zip(&others).take(if k == 0 { 0 } else { count });
                    let pairs = pairs.map(|(sum, own)| (sum.assume_init_mut(), own.assume_init()));
                    if may_drop {
                        pairs.for_each(|(sum, own)| {
                            *sum = if *sum == DROPPED || own == DROPPED { DROPPED } else { *sum + own }
                        });
                    } else {
                        pairs.for_each(|(sum, own)| *sum += own);
                    }
                }
                slice::from_raw_parts_mut(offsets.as_mut_ptr().cast::<isize>(), count)
            };
            if let Some((least, len)) = share {
                let own = |offset: isize| {
                    select_unpredictable((offset.wrapping_sub(least) as usize) < len, offset, DROPPED)
                };
                offsets.iter_mut().for_each(|offset| *offset = own(*offset));
            }
            let mut room = (is_whole_rows && (may_drop || share.is_some())).then_some([0; STEP]);
            let kept = room.as_mut().map(|room| list_kept(offsets, room));
            transfer(Picked { row, col, offsets, is_whole_rows, kept, is_far });
        }
    }
}
