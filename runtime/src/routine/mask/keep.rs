//! Reads through a mask.

use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use wide::bytemuck::Pod;

use super::{PIECE, SHORT, compress, count, is_blank};
use crate::element::with_size;
use crate::routine::{Kernel, Track};
#[cfg(target_arch = "x86_64")]
use crate::simd::SimdLevel;
use crate::simd::Tier;

/// Like [`compress`], for contiguous elements.
fn compress_slice<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> usize {
    let mut kept = 0;
    for (flags, from) in flags.chunks(PIECE).zip(from.chunks(PIECE)) {
        if kept == out.len() {
            break;
        } else if is_blank(flags) {
            continue;
        }
        let (done, more) = match Tier::current().level() {
            _ if size_of::<T>() > 8 => (0, 0),
            // SAFETY: the tier has those instructions.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 if size_of::<T>() >= 4 => unsafe {
                super::avx512::compress(flags, from, &mut out[kept..])
            },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 | SimdLevel::Avx512 => unsafe {
                super::avx2::compress(flags, from, &mut out[kept..])
            },
            _ => (0, 0),
        };
        kept += more;
        kept += compress(&flags[done..], &mut out[kept..], |at| from[done + at]);
    }
    kept
}

/// Writes what the true flags keep of a line with that stride, until `count` elements of that size are written. Gives the
/// number that it has kept.
///
/// # Safety
/// The line has an element for each flag. `out` is apart from both, and has that room.
pub unsafe fn keep(
    flags: &[bool],
    (first, stride): (*const u8, isize),
    size: usize,
    out: *mut u8,
    count: usize,
) -> usize {
    // SAFETY: the caller's promise, and the type has the size of an element.
    with_size!(T = size => unsafe {
        let out = from_raw_parts_mut(out.cast(), count);
        if stride == 1 && flags.len() >= SHORT {
            compress_slice::<T>(flags, from_raw_parts(first.cast(), flags.len()), out)
        } else {
            compress(flags, out, |at| *first.cast::<T>().offset(at as isize * stride))
        }
    })
}

/// Gives any part of what a mask keeps of a line. Its inputs are the line's first element, and the positions among
/// those that are kept, as the addresses of bytes that are not there.
pub struct Keep<'a> {
    pub flags: &'a [bool],
    /// What [`tally`] gives for those.
    pub before: &'a [usize],
    /// The line's stride, and the size of an element.
    pub stride: isize,
    pub size: usize,
}

/// The number of true flags before each [`PIECE`], and then in all.
pub fn tally(flags: &[bool]) -> impl ExactSizeIterator<Item = usize> {
    let (mut pieces, mut total) = (flags.chunks(PIECE), 0);
    (0..pieces.len() + 1).map(move |_| {
        let next = total + pieces.next().map_or(0, count);
        std::mem::replace(&mut total, next)
    })
}

impl Keep<'_> {
    /// The flag that keeps the element at `position`.
    fn flag_of(&self, position: usize) -> usize {
        let piece = self.before.partition_point(|&before| before <= position) - 1;
        let (mut at, mut left) = (piece * PIECE, position - self.before[piece]);
        while let Some(own) =
            self.flags[at..].first_chunk::<32>().map(|flags| count(flags)).filter(|&own| own <= left)
        {
            (at, left) = (at + 32, left - own);
        }
        self.later(at, left)
    }

    /// The true flag that has `skipped` others between `at` and itself.
    fn later(&self, mut at: usize, mut skipped: usize) -> usize {
        while skipped > 0 || !self.flags[at] {
            (at, skipped) = (at + 1, skipped - usize::from(self.flags[at]));
        }
        at
    }
}

impl Kernel for Keep<'_> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, line, positions, size) = (tracks[0], tracks[1], tracks[2], self.size as isize);
        assert!(rows == 1 && positions.col >= 0, "a mask keeps a line");
        let (mut at, element) = (self.flag_of(positions.ptr.addr()), |at| {
            line.ptr.wrapping_offset(at as isize * self.stride * size)
        });
        // SAFETY: the caller's promise, and each flag that is found has an element.
        unsafe {
            if (out.col, positions.col) == (1, 1) {
                keep(&self.flags[at..], (element(at), self.stride), self.size, out.ptr, cols);
                return false;
            }
            for col in 0..cols as isize {
                at = if col == 0 { at } else { self.later(at, positions.col as usize) };
                out.ptr.offset(col * out.col * size).copy_from_nonoverlapping(element(at), self.size);
            }
        }
        false
    }
}
