//! Writes through a mask.

use std::hint::{black_box, select_unpredictable};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use wide::bytemuck::Pod;

use super::{PIECE, SHORT, each_true, is_blank};
use crate::element::{Largest, Primitive, with_size};
use crate::routine::combine::{Combine, combine_row, fills_a_window};
use crate::routine::grid::{Line, pieces};
use crate::routine::{Copying, Kernel, Track};
use crate::simd::{PAGE, Tier, one_turn_at_a_time, prefetch, prefetches_eagerly};

/// A line of this many elements is likely to come from memory, and is asked for a [`PAGE`] ahead.
const LONG_LINE: usize = 32 << 10;

/// Writes an element of `out` for each flag, which is the next of `from` where that is true. Gives the number that it took.
fn expand<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> usize {
    let (done, mut taken) = match Tier::current().has_common() {
        // SAFETY: on this architecture the common tier has AVX2.
        #[cfg(target_arch = "x86_64")]
        true if matches!(size_of::<T>(), 4 | 8) && flags.len() >= SHORT => unsafe {
            super::avx2::expand(flags, from, out)
        },
        _ => (0, 0),
    };
    for (place, &flag) in out[done..].iter_mut().zip(&flags[done..]) {
        place.write(from.get(taken).copied().unwrap_or(T::zeroed()));
        taken += usize::from(flag);
    }
    taken
}

/// Gives a [`Blend`] the next of `count` contiguous values for each true flag.
///
/// # Safety
/// The kernel takes the values and the row `out`, whose elements have that size. That has one for each flag.
pub unsafe fn blend_in_turn(
    blend: &dyn Kernel,
    size: usize,
    flags: &[bool],
    first: *const u8,
    count: usize,
    out: Track,
) {
    let (mut room, mut taken) = ([const { MaybeUninit::<Largest>::uninit() }; PIECE], 0);
    for (number, flags) in flags.chunks(PIECE).enumerate().filter(|(_, flags)| !is_blank(flags)) {
        let spread = room.as_mut_ptr().cast::<u8>();
        let out = out.moved((number * PIECE) as isize * out.col, size);
        // SAFETY: the caller's promise. There is room for a piece of any type, all of which is written.
        unsafe {
            taken += with_size!(T = size => expand::<T>(
                flags,
                &from_raw_parts(first.cast(), count)[taken..],
                from_raw_parts_mut(spread.cast(), flags.len()),
            ));
            blend.run(&[out, Track::of(spread), Track::of(flags.as_ptr().cast_mut().cast())], 1, flags.len());
        }
    }
}

/// Gives a [`Blend`] contiguous short rows as one, with the flag of each repeated. A branch for each would often be mispredicted.
///
/// # Safety
/// As the kernel asks, whose elements have that size. The output is contiguous, and the mask is the same along each row, which
/// is shorter than [`SHORT`].
#[inline(never)]
unsafe fn blend_pixels(blend: &dyn Kernel, size: usize, tracks: &[Track], rows: usize, cols: usize) {
    let (out, values, mask) = (&tracks[0], &tracks[1], &tracks[2]);
    let (mut flags, mut room) = (
        [const { MaybeUninit::<bool>::uninit() }; PIECE + SHORT],
        [const { MaybeUninit::<Largest>::uninit() }; PIECE],
    );
    let is_flat = matches!(values.col, 0 | 1) && values.continues(cols);
    for part in pieces(rows, PIECE / cols) {
        let from = |track: &Track| track.moved(part.start as isize * track.row, size);
        let packed = Track { row: cols as isize, ..Track::of(room.as_mut_ptr().cast()) };
        // SAFETY: the caller's promise. There is room for a piece of values, and each flag is written before it is read.
        unsafe {
            let (first, step) = (mask.at::<bool>(part.start, 0), mask.row);
            // Each word reaches into later rows, which then write their own. So the last words of all rows come first.
            for word in (0..cols.div_ceil(8)).rev() {
                for at in 0..part.len() {
                    let repeated = u64::from(*first.offset(at as isize * step)) * (u64::MAX / 255);
                    flags.as_mut_ptr().add(at * cols + 8 * word).cast::<u64>().write_unaligned(repeated);
                }
            }
            if !is_flat && (values.row != 0 || part.start == 0) {
                Copying(size).run(&[packed, from(values)], part.len(), cols);
            }
            let values = if is_flat { from(values) } else { packed };
            blend.run(&[from(out), values, Track::of(flags.as_mut_ptr().cast())], 1, part.len() * cols);
        }
    }
}

/// Combines values into the elements where a mask is true. Its inputs are the values and the mask, with any steps.
pub struct Blend<T, C>(pub PhantomData<(T, C)>);

impl<T: Primitive, C: Combine<T>> Kernel for Blend<T, C> {
    #[cfg_attr(debug_assertions, inline(never))]
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let (out, values, mask) = (&tracks[0], &tracks[1], &tracks[2]);
            if mask.col == 0 && fills_a_window::<T>(out, values, cols) {
                Self::whole_rows(tracks, rows, cols)
            } else if rows * cols < SHORT / 2 {
                (0..rows).for_each(|row| Self::singly(tracks, row, cols))
            } else if (out.col, mask.col) == (1, 1) && matches!(values.col, 0 | 1) {
                (0..rows).for_each(|row| Self::in_line(out.at(row, 0), values, row, mask.at(row, 0), cols))
            } else {
                self.otherwise(tracks, rows, cols)
            }
        }
        false
    }
}

impl<T: Primitive, C: Combine<T>> Blend<T, C> {
    /// # Safety
    /// As for [`Kernel::run`], and the block has that row.
    #[inline(always)]
    unsafe fn singly(tracks: &[Track], row: usize, cols: usize) {
        let (out, values, mask) = (tracks[0], tracks[1], tracks[2]);
        // SAFETY: the caller's promise.
        (0..cols).for_each(|col| unsafe {
            let old = *out.at(row, col);
            *out.at(row, col) =
                [old, C::combine(old, *values.at(row, col))][usize::from(*mask.at::<bool>(row, col))];
            one_turn_at_a_time();
        });
    }

    /// # Safety
    /// As for [`Kernel::run`]. The mask is the same along each row, which [fills a window](fills_a_window).
    #[inline(always)]
    unsafe fn whole_rows(tracks: &[Track], rows: usize, cols: usize) {
        Tier::current().run_common(
            #[inline(always)]
            // SAFETY: the caller's promise.
            move || unsafe {
                let (out, values, mask) = (tracks[0], tracks[1], tracks[2]);
                each_true(
                    Line::new(mask.ptr.cast(), mask.row, rows),
                    #[inline(always)]
                    |row| combine_row::<T, C>(out.at(row, 0), &values, row, cols),
                )
            },
        )
    }

    /// # Safety
    /// There are that many contiguous flags and elements of `out`, which may be written. That row of the values is
    /// contiguous too, or is one element.
    #[inline(always)]
    unsafe fn in_line(out: *mut T, values: &Track, row: usize, flags: *const bool, cols: usize) {
        let (new, step) = (values.at::<T>(row, 0), values.col);
        // SAFETY: the caller's promise.
        unsafe {
            Tier::current().run_on(
                from_raw_parts_mut(out, cols),
                #[inline(always)]
                move |_, line| {
                    // If the compiler sees the old element stored back, it uses a masked store. On AMD that is up to twice as slow.
                    let zero = black_box(T::of_i64(0));
                    let (first, flags) = (*new, from_raw_parts(flags, cols));
                    // A piece of a known length would be unrolled whole, which is a tenth slower outside the first caches.
                    let (piece, asks) = (black_box(PIECE), cols >= LONG_LINE && !prefetches_eagerly());
                    let mut end = 0;
                    while end < cols {
                        let start = end;
                        end = cols.min(start + piece);
                        let (line, flags) = (&mut line[start..end], &flags[start..end]);
                        if is_blank(flags) {
                            continue;
                        }
                        if asks {
                            prefetch(line.as_ptr().cast::<u8>().wrapping_add(PAGE), PIECE * size_of::<T>());
                            prefetch(flags.as_ptr().cast::<u8>().wrapping_add(PAGE), PIECE);
                        }
                        for (col, (old, &flag)) in line.iter_mut().zip(flags).enumerate() {
                            let new = if step == 0 { first } else { *new.add(start + col) };
                            *old = select_unpredictable(flag, C::combine(*old, new), old.merged(zero));
                        }
                    }
                },
            )
        }
    }

    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(never)]
    unsafe fn otherwise(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, mask) = (tracks[0], tracks[2]);
        let is_short = mask.col == 0 && cols < SHORT;
        // SAFETY: the caller's promise, and the size is that of `T`.
        unsafe {
            if is_short && rows * cols >= SHORT && out.col == 1 && out.continues(cols) {
                return blend_pixels(self, size_of::<T>(), tracks, rows, cols);
            }
            for row in (0..rows).filter(|&row| mask.col != 0 || is_short || *mask.at::<bool>(row, 0)) {
                Self::singly(tracks, row, cols);
            }
        }
    }
}
