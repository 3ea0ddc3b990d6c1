//! Gather and scatter over one block.
//!
//! The table's track is that of position 0 on each indexed axis. The indices are first turned into offsets from
//! there, a few hundred at a time, so only that step depends on their types. They are validated beforehand, for the
//! error. These loops still bound every position, since a `map` closure may give another value the second time.

mod check;
mod gather;
mod scatter;

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice;

use super::Track;
use super::grid::Line;
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::{Tier, prefetch};
use crate::strided::Bounds;
pub use check::{are_positions, first_outside};
pub use gather::Gather;
pub use scatter::{Combine, Merge, Scatter};

/// The offsets that are worked out in one step.
const STEP: usize = 256;
/// The offset of a dropped write.
const DROPPED: isize = isize::MIN;
/// How many rows ahead a picked row is requested from memory.
const AHEAD: usize = 4;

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
        if let (Bounds::Strict, Some(indices)) = (self.bounds, indices.as_slice()) {
            return Tier::current().run_on(
                offsets,
                #[inline(always)]
                move |_, offsets| {
                    let positions =
                        offsets.iter_mut().zip(indices.iter().map(|&index| counted(index) as isize));
                    // Vectors multiply 64 bits slowly.
                    if self.stride == 1 {
                        positions.for_each(|(offset, position)| _ = offset.write(position));
                    } else {
                        positions.for_each(|(offset, position)| _ = offset.write(position * self.stride));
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

/// The one index of a row of single elements, where it needs no offsets beforehand.
struct Direct<'a> {
    axis: &'a Axis,
    index: &'a Track,
}

impl<'a> Direct<'a> {
    /// If the index is contiguous, has 4 or 8 bytes, and alone moves along the row, over a contiguous axis.
    #[inline(always)]
    fn of(axes: &'a [Axis], indices: &'a [Track], table: &Track) -> Option<Self> {
        let ([axis], [index]) = (axes, indices) else { return None };
        let fits = axis.dtype.size() == 8 || axis.dtype.size() == 4 && i32::try_from(axis.size).is_ok();
        (fits & (axis.bounds == Bounds::Strict) & (axis.stride == 1) & (index.col == 1) & (table.col == 0))
            .then_some(Self { axis, index })
    }

    /// Calls `transfer` with each column of a row and its offset.
    ///
    /// # Safety
    /// The index has that row, with that many columns.
    #[inline(always)]
    unsafe fn each(&self, row: usize, cols: usize, mut transfer: impl FnMut(usize, isize)) {
        #[cold]
        fn from_the_end(index: i64, size: usize) -> usize {
            size.saturating_sub(index.unsigned_abs() as usize).min(size - 1)
        }
        let size = self.axis.size;
        let mut one = |col: usize, index: i64| {
            let position =
                if (index as u64) < size as u64 { index as usize } else { from_the_end(index, size) };
            transfer(col, position as isize)
        };
        // SAFETY: the caller's promise. An unsigned index that looks negative has been refused.
        unsafe {
            if self.axis.dtype.size() == 4 {
                let first = self.index.at::<i32>(row, 0);
                (0..cols).for_each(|col| one(col, (*first.add(col)).into()));
            } else {
                let first = self.index.at::<i64>(row, 0);
                (0..cols).for_each(|col| one(col, *first.add(col)));
            }
        }
    }
}

/// The elements that one step picks: `offsets` belong to the columns of one row, or to whole rows.
struct Picked<'a> {
    row: usize,
    col: usize,
    offsets: &'a [isize],
    is_whole_rows: bool,
}

/// Calls `transfer` with each step of a block, in row-major order. Offsets outside a [share](Scatter::share) are dropped.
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
                    let own = &mut (if k == 0 { &mut offsets } else { &mut others })[..count];
                    with_primitive!(integer I = axis.dtype => axis.locate::<I>(Line::new(index.at(row, col), step, count), own));
                    for (sum, own) in offsets.iter_mut().zip(&others).take(if k == 0 { 0 } else { count }) {
                        let (a, b) = (sum.assume_init(), own.assume_init());
                        sum.write(if a == DROPPED || b == DROPPED { DROPPED } else { a + b });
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
            transfer(Picked { row, col, offsets, is_whole_rows });
        }
    }
}

/// Asks for the start of a later row, whose address no hardware prefetcher can guess.
#[inline(always)]
fn prefetch_row<T>(table: &Track, picked: &Picked<'_>, k: usize, cols: usize) {
    if let Some(&offset) = picked.offsets.get(k + AHEAD).filter(|&&offset| offset != DROPPED) {
        let first = table.at::<T>(picked.row + k + AHEAD, 0).wrapping_offset(offset);
        prefetch(first.cast(), (cols * size_of::<T>()).min(512));
    }
}

/// Whether the one index is contiguous bytes, for each of which a contiguous table has an entry.
fn is_byte_table(axes: &[Axis], indices: &[Track], table: &Track) -> bool {
    matches!(axes, [Axis { dtype: DType::U8, size: 256.., stride: 1, .. }])
        && (indices[0].col, table.col) == (1, 0)
}
