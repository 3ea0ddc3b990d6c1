//! Gather and scatter over one block.
//!
//! The table's track is that of position 0 on each indexed axis. The indices are first turned into offsets from
//! there, a few hundred at a time, so only that step depends on their types. They are validated beforehand, for the
//! error. These loops still bound every position, since a `map` closure may give another value the second time.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice;

use num_traits::{PrimInt, WrappingSub};

use super::grid::Line;
use super::{Kernel, Track, lookup};
use crate::element::{DType, Primitive, with_primitive};
use crate::simd::{Tier, prefetch};
use crate::strided::Bounds;

/// The offsets that are worked out in one step.
const STEP: usize = 256;
/// The offset of a dropped write.
const DROPPED: isize = isize::MIN;
/// How many rows ahead a picked row is requested from memory.
const AHEAD: usize = 4;
/// From this many bytes, a row is worth a call and a prefetch of its own.
const LONG_ROW: usize = 64;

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

/// Reads the picked elements. Its inputs are the table and an index for each axis, none of them dropped.
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    /// The size of an element.
    pub size: usize,
    pub axes: &'a [Axis],
}

impl Kernel for Gather<'_> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise, and each type has the size of the elements.
        unsafe {
            match self.size {
                1 => self.run_as::<u8>(tracks, rows, cols),
                2 => self.run_as::<u16>(tracks, rows, cols),
                4 => self.run_as::<u32>(tracks, rows, cols),
                _ => self.run_as::<u64>(tracks, rows, cols),
            }
        }
        false
    }
}

impl Gather<'_> {
    /// # Safety
    /// As for [`Kernel::run`], with elements like `T`.
    unsafe fn run_as<T: Copy>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, table, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset is that of a position on its axis, and a byte table has 256 entries.
        unsafe {
            if is_byte_table(self.axes, indices, table) && out.col == 1 {
                for row in 0..rows {
                    let (bytes, entries) =
                        (slice::from_raw_parts(indices[0].at::<u8>(row, 0), cols), table.at::<T>(row, 0));
                    if size_of::<T>() == 1 {
                        lookup::bytes(
                            Tier::current(),
                            &*entries.cast(),
                            bytes,
                            slice::from_raw_parts_mut(out.at(row, 0), cols),
                        );
                    } else {
                        bytes.iter().enumerate().for_each(|(col, &byte)| {
                            *out.at::<T>(row, 0).add(col) = *entries.add(byte.into())
                        });
                    }
                }
                return;
            }
            if let (Some(direct), 1) = (Direct::of(self.axes, indices, table), out.col) {
                for row in 0..rows {
                    let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, 0));
                    direct.each(row, cols, |col, offset| *first.add(col) = *entries.offset(offset));
                }
                return;
            }
            each_step(self.axes, None, indices, rows, cols, &move |picked| {
                // As captures, these would be read again after each write.
                let (table, out, cols) = (*table, *out, cols);
                let (row, offsets) = (picked.row, picked.offsets.iter().copied().enumerate());
                let read = |row, col, offset| *table.at::<T>(row, col).wrapping_offset(offset);
                let is_contiguous = (table.col, out.col) == (1, 1);
                match cols {
                    _ if !picked.is_whole_rows && (table.col, out.col) == (0, 1) => {
                        let (entries, first) = (table.at::<T>(row, 0), out.at::<T>(row, picked.col));
                        offsets.for_each(|(k, offset)| *first.add(k) = *entries.offset(offset));
                    }
                    _ if !picked.is_whole_rows => {
                        offsets.for_each(|(k, offset)| {
                            *out.at(row, picked.col + k) = read(row, picked.col + k, offset)
                        });
                    }
                    2 if is_contiguous => copy_rows::<T, 2>(&out, &table, &picked),
                    3 if is_contiguous => copy_rows::<T, 3>(&out, &table, &picked),
                    4 if is_contiguous => copy_rows::<T, 4>(&out, &table, &picked),
                    _ if is_contiguous => offsets.for_each(|(k, offset)| {
                        prefetch_row::<T>(&table, &picked, k, cols);
                        out.at::<T>(row + k, 0)
                            .copy_from_nonoverlapping(table.at::<T>(row + k, 0).offset(offset), cols);
                    }),
                    _ => offsets.for_each(|(k, offset)| {
                        (0..cols).for_each(|col| *out.at(row + k, col) = read(row + k, col, offset))
                    }),
                }
            });
        }
    }
}

/// # Safety
/// The picked rows are `COLS` contiguous elements like `T`, in the table and in the output.
#[inline(always)]
unsafe fn copy_rows<T: Copy, const COLS: usize>(out: &Track, table: &Track, picked: &Picked<'_>) {
    for (row, &offset) in (picked.row..).zip(picked.offsets) {
        // SAFETY: the caller's promise.
        unsafe { *out.at::<T>(row, 0).cast::<[T; COLS]>() = *table.at::<T>(row, 0).offset(offset).cast() };
    }
}

/// Adds that many elements at the second pointer to those at the first.
pub type Merge = unsafe fn(*mut u8, *const u8, usize);

/// How a new value joins the element that it lands on.
pub trait Combine<T>: Sync {
    /// See [`Scatter::merge`].
    const MERGE: Option<Merge>;

    fn combine(old: T, new: T) -> T;
}

/// Combines values into the picked elements, in row-major order. Its output is the table, and its inputs are the
/// values and an index for each axis.
#[derive(Clone, Copy)]
pub struct Scatter<'a> {
    pub axes: &'a [Axis],
    /// If it writes only some offsets from position 0: the least, and how many.
    share: Option<(isize, usize)>,
    /// Adds one table to another, if a table that starts as zeros can collect its writes in any order.
    pub merge: Option<Merge>,
    typed: unsafe fn(&Scatter<'_>, &[Track], usize, usize),
}

impl Kernel for Scatter<'_> {
    #[inline(always)]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (self.typed)(self, tracks, rows, cols) };
        false
    }
}

impl<'a> Scatter<'a> {
    #[inline(always)]
    pub fn new<T: Primitive, C: Combine<T>>(axes: &'a [Axis]) -> Self {
        // SAFETY: whoever runs the kernel promises what this asks.
        let typed: unsafe fn(&Scatter<'_>, &[Track], usize, usize) =
            |this, tracks, rows, cols| unsafe { this.run_as::<T, C>(tracks, rows, cols) };
        Self { axes, share: None, merge: C::MERGE, typed }
    }

    /// The same for only `len` offsets from `least`.
    pub fn within(&self, least: isize, len: usize) -> Self {
        Self { share: Some((least, len)), ..*self }
    }

    /// # Safety
    /// As for [`Kernel::run`], with elements of `T`.
    unsafe fn run_as<T: Primitive, C: Combine<T>>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (table, values, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset that is not dropped is that of a position on its axis, and a byte table has 256 entries.
        unsafe {
            let update = |place: *mut T, value: T| *place = C::combine(*place, value);
            if is_byte_table(self.axes, indices, table) && values.col == 0 && self.share.is_none() {
                for row in 0..rows {
                    let (entries, value) = (table.at::<T>(row, 0), *values.at(row, 0));
                    let bytes = slice::from_raw_parts(indices[0].at::<u8>(row, 0), cols);
                    bytes.iter().for_each(|&byte| update(entries.add(byte.into()), value));
                }
                return;
            }
            if let (Some(direct), None, 0 | 1) =
                (Direct::of(self.axes, indices, table), self.share, values.col)
            {
                for row in 0..rows {
                    let (entries, first) = (table.at::<T>(row, 0), values.at::<T>(row, 0));
                    if let (0, value) = (values.col, *first) {
                        direct.each(row, cols, |_, offset| update(entries.offset(offset), value));
                    } else {
                        direct.each(row, cols, |col, offset| update(entries.offset(offset), *first.add(col)));
                    }
                }
                return;
            }
            each_step(self.axes, self.share, indices, rows, cols, &move |picked| {
                // As captures, these would be read again after each write.
                let (table, values, cols) = (*table, *values, cols);
                let kept =
                    picked.offsets.iter().copied().enumerate().filter(|&(_, offset)| offset != DROPPED);
                let put =
                    |row, col, offset| update(table.at::<T>(row, col).offset(offset), *values.at(row, col));
                if !picked.is_whole_rows && table.col == 0 {
                    let (entries, first) =
                        (table.at::<T>(picked.row, 0), values.at::<T>(picked.row, picked.col));
                    let step = values.col;
                    kept.for_each(|(k, offset)| {
                        update(entries.offset(offset), *first.offset(k as isize * step))
                    });
                } else if !picked.is_whole_rows {
                    kept.for_each(|(k, offset)| put(picked.row, picked.col + k, offset));
                } else if let (2..=4, 1, 0, 1) = (cols, table.col, table.row, values.col) {
                    // A loop would take longer to start than a pixel or a point takes in all.
                    let (entries, mut new) = (table.ptr.cast::<T>(), values.at::<T>(picked.row, 0));
                    for &offset in picked.offsets {
                        if offset != DROPPED {
                            let put = |col: usize| update(entries.offset(offset).add(col), *new.add(col));
                            [0, 1, 2, 3].into_iter().filter(|&col| col < 2 || col < cols).for_each(put);
                        }
                        new = new.wrapping_offset(values.row);
                    }
                } else if matches!((table.col, values.col), (1, 0 | 1))
                    && cols * size_of::<T>() >= LONG_ROW / 2
                {
                    Tier::current().run_common(
                        #[inline(always)]
                        move || {
                            for (k, offset) in kept {
                                prefetch_row::<T>(&table, &picked, k, cols);
                                let (old, new) = (
                                    table.at::<T>(picked.row + k, 0).offset(offset),
                                    values.at::<T>(picked.row + k, 0),
                                );
                                let old = slice::from_raw_parts_mut(old, cols);
                                if values.col == 0 {
                                    let new = *new;
                                    old.iter_mut().for_each(|old| *old = C::combine(*old, new));
                                } else {
                                    combine_row::<T, C>(old, slice::from_raw_parts(new, cols));
                                }
                            }
                        },
                    );
                } else {
                    kept.for_each(|(k, offset)| (0..cols).for_each(|col| put(picked.row + k, col, offset)));
                }
            });
        }
    }
}

/// A row is often short. In pieces that are read before they are written, it needs no test for an overlap.
#[inline(always)]
fn combine_row<T: Copy, C: Combine<T>>(old: &mut [T], new: &[T]) {
    let ((pieces, rest), (theirs, last)) = (old.as_chunks_mut::<8>(), new.as_chunks::<8>());
    for (old, &new) in pieces.iter_mut().zip(theirs) {
        let mut own = *old;
        (0..8).for_each(|k| own[k] = C::combine(own[k], new[k]));
        *old = own;
    }
    rest.iter_mut().zip(last).for_each(|(old, &new)| *old = C::combine(*old, new));
}

/// Whether each of `len` integers is a position below `size` as it stands.
///
/// # Safety
/// `first` points to that many contiguous elements of `dtype`.
#[inline]
pub unsafe fn are_positions(dtype: DType, first: *const u8, len: usize, size: usize) -> bool {
    /// For the bits of signed or unsigned integers. Any with the top bit set fails.
    #[inline(always)]
    fn are_below<I: PrimInt + WrappingSub + Primitive>(indices: &[I], size: usize) -> bool {
        let last: I = (size as i64 - 1).saturate_to();
        let signs = {
            #[inline(always)]
            move || indices.iter().fold(I::zero(), |signs, index| signs | *index | last.wrapping_sub(index))
        };
        (if indices.len() < 32 { signs() } else { Tier::current().run_common(signs) }) >= I::zero()
    }
    // SAFETY: the caller's promise.
    unsafe {
        match dtype.size() {
            1 => {
                dtype == DType::U8 && size >= 256
                    || are_below::<i8>(slice::from_raw_parts(first.cast(), len), size)
            }
            2 => {
                dtype == DType::U16 && size >= 1 << 16
                    || are_below::<i16>(slice::from_raw_parts(first.cast(), len), size)
            }
            4 => are_below::<i32>(slice::from_raw_parts(first.cast(), len), size),
            _ => are_below::<i64>(slice::from_raw_parts(first.cast(), len), size),
        }
    }
}

/// The first of `len` integers that is outside `low..=high`.
///
/// # Safety
/// As for [`are_positions`].
pub unsafe fn first_outside(
    dtype: DType,
    first: *const u8,
    len: usize,
    (low, high): (i128, i128),
) -> Option<i128> {
    with_primitive!(integer I = dtype => {
        // SAFETY: the caller's promise.
        let indices = unsafe { slice::from_raw_parts(first.cast::<I>(), len) };
        let extremes = Tier::current().run_common(#[inline(always)] || {
            indices.iter().fold((I::MAX, I::MIN), |(least, most), &index| (least.min(index), most.max(index)))
        });
        let is_outside = |index: &i128| !(low..=high).contains(index);
        if !is_outside(&extremes.0.into()) && !is_outside(&extremes.1.into()) {
            return None;
        }
        indices.iter().map(|&index| index.into()).find(is_outside)
    })
}
