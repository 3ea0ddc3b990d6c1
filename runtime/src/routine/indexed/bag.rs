//! Adds picked elements to totals as they lie in their table, as in `sum(table[ids], axis = 1)`.

use std::marker::PhantomData;

use arrayvec::ArrayVec;
use num_traits::Float;

use super::Axis;
use super::offsets::{Picked, each_step};
use crate::element::Primitive;
use crate::routine::range::{End, Rescue};
use crate::routine::{Kernel, Track};
use crate::simd::{Tier, one_turn_at_a_time};
use crate::strided::MAX_RANK;

/// The fewest columns that are added in registers.
const NARROW: usize = 16;

/// Its output is totals of the float type `T`, and its inputs are those of a [`Gather`](super::Gather) over `axes`. It
/// takes planes.
#[derive(Clone, Copy)]
struct Adding<'a, T> {
    axes: &'a [Axis],
    /// The end of the range from which each term is scaled away, if any.
    end: Option<End>,
    element: PhantomData<T>,
}

/// The kernel that adds, and its rescue.
#[derive(Clone, Copy)]
pub struct Bag<'a, T>([Adding<'a, T>; 2]);

impl<'a, T: Primitive + Float> Bag<'a, T> {
    pub fn new(axes: &'a [Axis]) -> Self {
        Self([None, Some(End::High)].map(|end| Adding { axes, end, element: PhantomData }))
    }

    pub fn adding(&self) -> &dyn Kernel {
        &self.0[0]
    }
}

impl<T: Primitive + Float> Rescue for Bag<'_, T> {
    /// Only squares can reach the low end.
    fn kernel(&self, _: End, _: bool) -> &dyn Kernel {
        &self.0[1]
    }

    fn squares(&self) -> bool {
        false
    }
}

impl<T: Primitive + Float> Kernel for Adding<'_, T> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (totals, table, planes) = (tracks[0], tracks[1], tracks[0].planes);
        let has_bags = (totals.row, totals.col, table.row, table.col) == (0, 1, 0, 1)
            && tracks[2..].iter().all(|index| index.col == 0)
            && cols >= NARROW
            && self.end.is_none();
        // The offsets of many planes are worked out at once, if the indices go on from one to the next.
        let goes_on = |track: &Track| track.plane == track.row.wrapping_mul(rows as isize);
        let together = if has_bags && tracks[1..].iter().all(goes_on) { planes } else { 1 };
        let sizes = [size_of::<T>(); 2].into_iter().chain(self.axes.iter().map(|axis| axis.dtype.size()));
        let mut own: ArrayVec<_, { 2 + MAX_RANK }> = tracks.iter().copied().collect();
        for _ in 0..planes / together {
            // SAFETY: the caller's promise. Every offset is that of a position on its axis.
            unsafe {
                each_step(self.axes, None, &own[2..], together * rows, cols, &|picked| match has_bags {
                    true => Self::add_bags(&own[0], own[1].ptr.cast(), picked, rows, cols),
                    false => self.add_singly(&own[0], &own[1], picked, cols),
                })
            };
            for (track, size) in own.iter_mut().zip(sizes.clone()) {
                *track = track.moved(track.plane, size);
            }
        }
        false
    }
}

impl<T: Primitive + Float> Adding<'_, T> {
    /// Adds each `len` picked rows to the totals of a plane of their own.
    ///
    /// # Safety
    /// The rows, which are at those offsets from `table`, and the totals have `cols` contiguous elements, at least [`NARROW`].
    unsafe fn add_bags(totals: &Track, table: *const T, picked: Picked<'_>, len: usize, cols: usize) {
        Tier::current().run_common(
            #[inline(always)]
            move || {
                let (mut plane, mut room, mut left) =
                    (picked.row / len, len - picked.row % len, picked.offsets);
                while !left.is_empty() {
                    let (bag, rest) = left.split_at(room.min(left.len()));
                    // SAFETY: the caller's promise.
                    unsafe {
                        let totals = totals.ptr.cast::<T>().offset(plane as isize * totals.plane);
                        match cols >= 2 * NARROW {
                            true => Self::add_bag::<{ 2 * NARROW }>(totals, table, bag, cols),
                            false => Self::add_bag::<NARROW>(totals, table, bag, cols),
                        }
                    }
                    (plane, room, left) = (plane + 1, len, rest);
                }
            },
        );
    }

    /// Each window of totals stays in registers. The last overlaps another, and is read before that is written.
    ///
    /// # Safety
    /// As for [`Adding::add_bags`], with at least `WIDTH` columns.
    #[inline(always)]
    unsafe fn add_bag<const WIDTH: usize>(totals: *mut T, table: *const T, bag: &[isize], cols: usize) {
        // SAFETY: the caller's promise, and each window ends within its row.
        unsafe {
            let window = {
                #[inline(always)]
                |first: usize| {
                    let mut own = *totals.add(first).cast::<[T; WIDTH]>();
                    for &offset in bag {
                        let terms = &*table.offset(offset).add(first).cast::<[T; WIDTH]>();
                        (0..WIDTH).for_each(|k| own[k] = own[k] + terms[k]);
                        one_turn_at_a_time();
                    }
                    own
                }
            };
            let last = window(cols - WIDTH);
            for first in (0..cols - WIDTH).step_by(WIDTH) {
                *totals.add(first).cast() = window(first);
            }
            *totals.add(cols - WIDTH).cast() = last;
        }
    }

    /// # Safety
    /// As for [`Kernel::run`], in the step that has `picked` these.
    unsafe fn add_singly(&self, totals: &Track, table: &Track, picked: Picked<'_>, cols: usize) {
        let factor = self.end.map_or(T::one(), End::factor);
        // SAFETY: the caller's promise.
        let add = |row, col, offset| unsafe {
            *totals.at(row, col) =
                *totals.at::<T>(row, col) + *table.at::<T>(row, col).offset(offset) * factor;
        };
        for (k, &offset) in picked.offsets.iter().enumerate() {
            match picked.is_whole_rows {
                true => (0..cols).for_each(|col| add(picked.row + k, col, offset)),
                false => add(picked.row, picked.col + k, offset),
            }
        }
    }
}
