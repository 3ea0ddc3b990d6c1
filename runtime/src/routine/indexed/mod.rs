//! Gather and scatter over one block.
//!
//! The table's track is that of position 0 on each indexed axis. One contiguous index is followed [directly](Direct).
//! Others are first turned into offsets, a few hundred at a time, so only that step depends on their types. A kernel's
//! indices have been checked, for the error. These loops still bound every position, since a `map` closure may give
//! another value the second time.

mod check;
mod gather;
mod scatter;
mod take;

use std::hint::{black_box, select_unpredictable};
use std::mem::MaybeUninit;
use std::slice;

use super::Track;
use super::grid::Line;
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::Tier;
use crate::strided::Bounds;
pub use check::{are_positions, first_outside};
pub use gather::Gather;
pub use scatter::Scatter;
pub use take::Take;

/// The offsets that are worked out in one step. A byte numbers them.
const STEP: usize = 1 << u8::BITS;
/// Fewer than this are followed before vectors would be ready.
const FEW_INDICES: usize = 32;
/// The offset of a dropped write.
const DROPPED: isize = isize::MIN;
/// How far ahead picked rows are requested from memory: in bytes, and at most in rows. Only the start of a long one is.
const AHEAD: (usize, usize) = (8 << 10, 32);
/// A table with fewer elements is likely to be in the cache.
const FAR: usize = 64 << 10;

/// The axis that an index picks from. It is not empty.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The type of the index.
    pub dtype: DType,
    pub bounds: Bounds,
    pub size: usize,
    pub stride: isize,
}

impl Axis {
    /// No less than its size, nor than the distance of any offset.
    fn reach(self) -> usize {
        self.size.saturating_mul(self.stride.unsigned_abs().max(1))
    }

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

/// The one index of a block, where it needs no offsets beforehand.
#[derive(Clone, Copy)]
pub struct Direct {
    first: *const u8,
    /// The size of one index.
    width: usize,
    /// That of the axis.
    size: usize,
}

impl Direct {
    /// Contiguous indices from `first`, if they have 4 or 8 bytes, or cannot leave the axis.
    #[inline(always)]
    pub fn new(axis: &Axis, first: *const u8) -> Option<Self> {
        let width = axis.dtype.size();
        let fits = match width {
            ..4 => axis.dtype == DType::U8 && axis.size >= 256,
            _ => axis.bounds == Bounds::Strict && (width == 8 || i32::try_from(axis.size).is_ok()),
        };
        fits.then_some(Self { first, width, size: axis.size })
    }

    /// The one index that picks whole rows, if it is contiguous and the table does not move with them.
    #[inline(always)]
    fn of_rows(axes: &[Axis], indices: &[Track], table: &Track) -> Option<Self> {
        let ([axis], [index @ Track { row: 1, col: 0, .. }], 0) = (axes, indices, table.row) else {
            return None;
        };
        Self::new(axis, index.ptr)
    }

    /// The one index of the first row, if it is contiguous and alone moves along each row.
    #[inline(always)]
    fn along_rows(axes: &[Axis], indices: &[Track], table: &Track) -> Option<Self> {
        let ([axis], [index @ Track { col: 1, .. }], 0) = (axes, indices, table.col) else { return None };
        Self::new(axis, index.ptr)
    }

    /// The indices that many elements further.
    #[inline(always)]
    fn moved(self, offset: isize) -> Self {
        Self { first: self.first.wrapping_offset(offset * self.width as isize), ..self }
    }

    /// Calls `transfer` with the number and the position of each of `len` indices, of which it reads a `GROUP` at a time.
    /// Tells whether each was a position as it stands. If not, it has been given some position of the axis, which is the
    /// right one if the index has been checked.
    ///
    /// # Safety
    /// There are that many, and the axis is not empty.
    #[inline(always)]
    unsafe fn each<const GROUP: usize>(self, len: usize, mut transfer: impl FnMut(usize, isize)) -> bool {
        // A call would push the loop's variables out of their registers.
        #[cold]
        #[inline]
        fn from_the_end(index: i64, size: usize, are_plain: &mut bool) -> usize {
            *are_plain = false;
            // LLVM would compute this for every index, if it could see that one.
            size.saturating_sub(black_box(index).unsigned_abs() as usize).min(size - 1)
        }
        let (size, mut are_plain) = (self.size, true);
        let mut position = |index: i64| match (index as u64) < size as u64 {
            true => index as isize,
            false => from_the_end(index, size, &mut are_plain) as isize,
        };
        macro_rules! each {
            ($I:ty, $position:expr) => {{
                // SAFETY: the caller's promise.
                let indices = unsafe { slice::from_raw_parts(self.first.cast::<$I>(), len) };
                let (groups, rest) = indices.as_chunks::<GROUP>();
                for (at, &group) in (0..).step_by(GROUP).zip(groups) {
                    for k in 0..GROUP {
                        transfer(at + k, $position(group[k].into()));
                    }
                }
                for (at, &index) in (len - rest.len()..).zip(rest) {
                    transfer(at, $position(index.into()));
                }
            }};
        }
        match self.width {
            1 => each!(u8, |byte: isize| byte),
            4 => each!(i32, position),
            _ => each!(i64, position),
        }
        are_plain
    }
}

/// The elements that one step picks: `offsets` belong to the columns of one row, or to whole rows.
struct Picked<'a> {
    row: usize,
    col: usize,
    offsets: &'a [isize],
    is_whole_rows: bool,
    /// The numbers of the offsets that are not dropped, if those are of whole rows and any may be.
    kept: Option<&'a [u8]>,
    /// Whether the table has at least [`FAR`] elements.
    is_far: bool,
}

impl Picked<'_> {
    /// Calls `transfer` with the row and the offset of each whole row that is kept, which has that many bytes. No hardware
    /// prefetcher can guess those, so `request` is given them earlier, with the number of bytes to ask for.
    #[inline(always)]
    fn each_row(&self, bytes: usize, request: impl Fn(usize, isize, usize), transfer: impl Fn(usize, isize)) {
        let (len, bytes) = (self.kept.map_or(self.offsets.len(), <[u8]>::len), bytes.clamp(1, AHEAD.0 / 4));
        let ahead =
            if self.is_far || self.kept.is_some() { (AHEAD.0 / bytes).min(AHEAD.1).min(len) } else { 0 };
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

/// Calls `transfer` with each step of a block, in row-major order. Offsets outside a [share](Scatter::within) are
/// dropped.
///
/// # Safety
/// `indices` cover the block, and have the types of `axes`.
unsafe fn each_step(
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
    let (mut offsets, mut others) = ([MaybeUninit::uninit(); STEP], [MaybeUninit::uninit(); STEP]);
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
