//! Writes through indices.

use super::offsets::{DROPPED, each_step};
use super::{Axis, Direct, FAR};
use crate::element::Primitive;
use crate::routine::combine::{Combine, Merge, combine_row, fills_a_window};
use crate::routine::{Kernel, Track};
use crate::simd::{Tier, one_turn_at_a_time, prefetch, spurns_requests};

/// Fewer elements than this are written before offsets and vectors would be ready.
const FEW: usize = 64;
/// The CPU reaches ahead to several rows of up to this many bytes, so nothing is gained by asking for them.
const SHORT_BYTES: usize = 128;
/// The same for longer rows in a table that is mostly in a cache: the bytes of a row, and of the table. A CPU that
/// [spurns requests](spurns_requests) gains nothing there with rows of any length.
const CACHED_BYTES: (usize, usize) = (448, 4 << 20);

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
    #[cfg_attr(debug_assertions, inline(never))]
    unsafe fn run_as<T: Primitive, C: Combine<T>>(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (table, values, indices) = (&tracks[0], &tracks[1], &tracks[2..]);
        // SAFETY: every offset that is not dropped is that of a position on its axis.
        unsafe {
            let update = |place: *mut T, value: T| *place = C::combine(*place, value);
            if let (Some(direct), None, 0 | 1, 1) =
                (Direct::along_rows(self.axes, indices, table), self.share, values.col, self.axes[0].stride)
            {
                for row in 0..rows {
                    let (entries, first) = (table.at::<T>(row, 0), values.at::<T>(row, 0));
                    let direct = direct.moved(row as isize * indices[0].row);
                    if let (0, value) = (values.col, *first) {
                        direct.each::<1>(cols, |_, offset| update(entries.offset(offset), value));
                    } else {
                        direct.each::<1>(cols, |col, offset| update(entries.offset(offset), *first.add(col)));
                    }
                }
                return;
            }
            if let (Some(direct), None) = (Direct::of_rows(self.axes, indices, table, rows), self.share) {
                let (table, values, stride) = (*table, *values, self.axes[0].stride);
                let (reach, bytes) = (self.axes[0].reach(), cols * size_of::<T>());
                let is_cached =
                    (bytes <= CACHED_BYTES.0 || spurns_requests()) && reach < CACHED_BYTES.1 / size_of::<T>();
                let is_near = reach < FAR || bytes <= SHORT_BYTES || is_cached;
                if fills_a_window::<T>(&table, &values, cols) && is_near {
                    return Tier::current().run_common(
                        #[inline(always)]
                        move || {
                            direct.each::<1>(
                                rows,
                                #[inline(always)]
                                move |row, position| {
                                    combine_row::<T, C>(
                                        table.ptr.cast::<T>().offset(position * stride),
                                        &values,
                                        row,
                                        cols,
                                    )
                                },
                            );
                        },
                    );
                } else if let (2..=4, 1, 1) = (cols, table.col, values.col) {
                    // A loop would take longer to start than a pixel or a point takes in all.
                    direct.each::<1>(rows, move |row, position| {
                        let (old, new) =
                            (table.ptr.cast::<T>().offset(position * stride), values.at::<T>(row, 0));
                        let put = |col: usize| update(old.add(col), *new.add(col));
                        [0, 1, 2, 3].into_iter().filter(|&col| col < 2 || col < cols).for_each(put);
                    });
                    return;
                } else if rows * cols < FEW {
                    direct.each::<1>(rows, move |row, position| {
                        for col in 0..cols {
                            update(table.at::<T>(0, col).offset(position * stride), *values.at(row, col));
                            one_turn_at_a_time();
                        }
                    });
                    return;
                }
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
                } else if fills_a_window::<T>(&table, &values, cols) {
                    Tier::current().run_common(
                        #[inline(always)]
                        move || {
                            picked.each_row(
                                cols * size_of::<T>(),
                                #[inline(always)]
                                |row, offset, bytes| {
                                    prefetch(table.at::<T>(row, 0).wrapping_offset(offset).cast(), bytes);
                                    prefetch(values.at::<T>(row, 0).cast(), bytes * values.col as usize);
                                },
                                #[inline(always)]
                                |row, offset| {
                                    combine_row::<T, C>(
                                        table.at::<T>(row, 0).offset(offset),
                                        &values,
                                        row,
                                        cols,
                                    )
                                },
                            )
                        },
                    );
                } else {
                    kept.for_each(|(k, offset)| (0..cols).for_each(|col| put(picked.row + k, col, offset)));
                }
            });
        }
    }
}
