//! Masks: counting, the positions of true, and writes through one.

use std::hint::{black_box, select_unpredictable};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use wide::bytemuck::{Pod, cast_slice};

use super::indexed::Combine;
use super::{Kernel, Track};
use crate::element::Primitive;
use crate::simd::Tier;

/// A write skips this many flags at a time if none is true.
const PIECE: usize = 512;
/// Fewer flags than this are taken one by one.
const SHORT: usize = 32;

#[inline(always)]
fn any(flags: &[bool]) -> bool {
    flags.iter().fold(0, |any, &flag| any | u8::from(flag)) != 0
}

/// The number of true flags.
#[inline]
pub fn count(flags: &[bool]) -> usize {
    let (words, rest) = cast_slice::<_, u8>(flags).as_chunks::<8>();
    // Each byte of a sum counts its own flags, and one product adds those up while they are below 256.
    let of = |words: &[[u8; 8]]| {
        words.iter().map(|&word| u64::from_ne_bytes(word)).sum::<u64>().wrapping_mul(u64::MAX / 255) >> 56
    };
    let (pieces, last) = words.as_chunks::<16>();
    (pieces.iter().map(|piece| of(piece)).sum::<u64>() + of(last)) as usize
        + rest.iter().fold(0, |sum, flag| sum + flag) as usize
}

/// Writes `value(at)` for each true flag. Each is written whether or not it is kept, until `out` is full. Gives the
/// number that it has kept.
#[inline(always)]
pub fn compress<T>(flags: &[bool], out: &mut [MaybeUninit<T>], value: impl Fn(usize) -> T) -> usize {
    let mut kept = 0;
    for (first, chunk) in (0..).step_by(64).zip(flags.chunks(64)) {
        if chunk.len() < 64 || any(&chunk[..64]) {
            for (at, &flag) in (first..).zip(chunk) {
                let Some(place) = out.get_mut(kept) else { return kept };
                place.write(value(at));
                kept += usize::from(flag);
            }
        }
    }
    kept
}

/// Like [`compress`], for the positions themselves.
pub fn positions(flags: &[bool], out: &mut [MaybeUninit<usize>]) {
    compress(flags, out, |at| at);
}

/// Like [`compress`], for contiguous elements.
fn compress_slice<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> usize {
    let mut kept = 0;
    for (flags, from) in flags.chunks(PIECE).zip(from.chunks(PIECE)) {
        if kept == out.len() {
            break;
        } else if flags.len() == PIECE && !any(&flags[..16]) && !any(&flags[..PIECE]) {
            continue;
        }
        let (done, more) = match Tier::current().has_common() {
            // SAFETY: on this architecture the common tier has AVX2.
            #[cfg(target_arch = "x86_64")]
            true if size_of::<T>() >= 4 => unsafe { avx2::compress(flags, from, &mut out[kept..]) },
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
    macro_rules! like {
        ($t:ty) => {
            // SAFETY: the caller's promise, and the type has the size of an element.
            unsafe {
                let out = from_raw_parts_mut(out.cast(), count);
                if stride == 1 && flags.len() >= SHORT {
                    compress_slice::<$t>(flags, from_raw_parts(first.cast(), flags.len()), out)
                } else {
                    compress(flags, out, |at| *first.cast::<$t>().offset(at as isize * stride))
                }
            }
        };
    }
    match size {
        1 => like!(u8),
        2 => like!(u16),
        4 => like!(u32),
        _ => like!(u64),
    }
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

/// Writes an element of `out` for each flag, which is the next of `from` where that is true. Gives the number that it took.
fn expand<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> usize {
    let (done, mut taken) = match Tier::current().has_common() {
        // SAFETY: on this architecture the common tier has AVX2.
        #[cfg(target_arch = "x86_64")]
        true if size_of::<T>() >= 4 && flags.len() >= SHORT => unsafe { avx2::expand(flags, from, out) },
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
    let (mut room, mut taken) = ([MaybeUninit::<u64>::uninit(); PIECE], 0);
    for (number, flags) in
        flags.chunks(PIECE).enumerate().filter(|(_, flags)| flags.len() < PIECE || any(flags))
    {
        let spread = room.as_mut_ptr().cast::<u8>();
        macro_rules! like {
            ($t:ty) => {
                expand::<$t>(
                    flags,
                    &from_raw_parts(first.cast(), count)[taken..],
                    from_raw_parts_mut(spread.cast(), flags.len()),
                )
            };
        }
        let out = Track { ptr: out.ptr.wrapping_offset((number * PIECE * size) as isize * out.col), ..out };
        // SAFETY: the caller's promise. There is room for a piece of any type, all of which is written.
        unsafe {
            taken += match size {
                1 => like!(u8),
                2 => like!(u16),
                4 => like!(u32),
                _ => like!(u64),
            };
            blend.run(&[out, Track::of(spread), Track::of(flags.as_ptr().cast_mut().cast())], 1, flags.len());
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use wide::bytemuck::{Pod, cast_slice};

    /// For each byte and each of its bits, the number of lower ones that are set.
    static RANKS: [[u8; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            table[at / 8][at % 8] = ((at / 8) & ((1 << (at % 8)) - 1)).count_ones() as u8;
            at += 1;
        }
        table
    };

    /// For each byte, the numbers of its set bits.
    static SET_BITS: [[u8; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 256 * 8 {
            let (byte, bit) = (at / 8, at % 8);
            if byte >> bit & 1 == 1 {
                table[byte][RANKS[byte][bit] as usize] = bit as u8;
            }
            at += 1;
        }
        table
    };

    /// Compresses whole registers of 4-byte or 8-byte elements for as long as `out` has room for one. Gives the number
    /// of flags that it has read, and of elements that it has kept.
    #[target_feature(enable = "avx2")]
    pub fn compress<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
        let (lanes, mut done, mut kept) = (32 / size_of::<T>(), 0, 0);
        for (flags, from) in flags.chunks_exact(lanes).zip(from.chunks_exact(lanes)) {
            let Some(place) = out.get_mut(kept..kept + lanes) else { break };
            let (words, count) = bits(flags);
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(SET_BITS[words])));
            // SAFETY: both slices have 32 bytes.
            unsafe {
                let values = _mm256_loadu_si256(from.as_ptr().cast());
                _mm256_storeu_si256(place.as_mut_ptr().cast(), _mm256_permutevar8x32_epi32(values, order));
            }
            (done, kept) = (done + lanes, kept + count);
        }
        (done, kept)
    }

    /// The reverse of [`compress`], for as long as `from` has a register left.
    #[target_feature(enable = "avx2")]
    pub fn expand<T: Pod>(flags: &[bool], from: &[T], out: &mut [MaybeUninit<T>]) -> (usize, usize) {
        let (lanes, mut done, mut taken) = (32 / size_of::<T>(), 0, 0);
        for (flags, place) in flags.chunks_exact(lanes).zip(out.chunks_exact_mut(lanes)) {
            let Some(from) = from.get(taken..taken + lanes) else { break };
            let (words, count) = bits(flags);
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(RANKS[words])));
            // SAFETY: both slices have 32 bytes.
            unsafe {
                let values = _mm256_loadu_si256(from.as_ptr().cast());
                _mm256_storeu_si256(place.as_mut_ptr().cast(), _mm256_permutevar8x32_epi32(values, order));
            }
            (done, taken) = (done + lanes, taken + count);
        }
        (done, taken)
    }

    /// For the 4 or 8 flags of a register: a bit for each of its 4-byte words, and the number that are true.
    #[inline(always)]
    fn bits(flags: &[bool]) -> (usize, usize) {
        let mut bytes = [0; 8];
        bytes[..flags.len()].copy_from_slice(cast_slice(flags));
        let top = |factor: u64| (u64::from_le_bytes(bytes).wrapping_mul(factor) >> 56) as usize;
        (
            top(if flags.len() == 8 { 0x0102_0408_1020_4080 } else { 0x030C_30C0 << 32 }),
            top(0x0101_0101_0101_0101),
        )
    }
}

/// Combines the next value into each element whose flag is true. Each line is its first element and its stride.
///
/// # Safety
/// There is a value for each true flag, and at least one. `out` is apart from those, and has an element for each flag.
#[inline(always)]
pub unsafe fn blend_singly<T: Copy, C: Combine<T>>(
    flags: &[bool],
    values: (*const T, isize),
    out: (*mut T, isize),
) {
    let mut next = values.0;
    for (at, &flag) in (0..).zip(flags) {
        // SAFETY: the caller's promise. A false flag reads the first value, and keeps the old element.
        unsafe {
            let (place, new) = (out.0.offset(at * out.1), *select_unpredictable(flag, next, values.0));
            let both = [*place, C::combine(*place, new)];
            *place = both[usize::from(flag)];
        }
        next = next.wrapping_offset(isize::from(flag) * values.1);
    }
}

/// Combines values into the elements where a mask is true. Its inputs are the values and the mask, with any steps.
pub struct Blend<T, C>(pub PhantomData<(T, C)>);

impl<T: Primitive, C: Combine<T>> Kernel for Blend<T, C> {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, values, mask) = (tracks[0], tracks[1], tracks[2]);
        // If the compiler sees the old element stored back, it uses a masked store, which is slow on AMD.
        let zero = black_box(T::of_i64(0));
        let blend = move |flag: bool, old: T, new: T| {
            select_unpredictable(flag, C::combine(old, new), old.merged(zero))
        };
        for row in 0..rows {
            // SAFETY: the caller's promise, and each element is within this row.
            unsafe {
                let (flags, new) = (mask.at::<bool>(row, 0), values.at::<T>(row, 0));
                let line = move || std::slice::from_raw_parts_mut(out.at::<T>(row, 0), cols);
                match (out.col, mask.col, values.col) {
                    (_, 0, _) if !*flags => {}
                    (1, 0, 0) => line().iter_mut().for_each(|old| *old = C::combine(*old, *new)),
                    (1, 1, step @ (0 | 1)) => Tier::current().run_common(
                        #[inline(always)]
                        move || {
                            let (first, flags) = (*new, from_raw_parts(flags, cols));
                            for (start, line) in (0..).step_by(PIECE).zip(line().chunks_mut(PIECE)) {
                                let flags = &flags[start..start + line.len()];
                                if flags.len() == PIECE && !any(&flags[..16]) && !any(&flags[..PIECE]) {
                                    continue;
                                }
                                for (col, (old, &flag)) in line.iter_mut().zip(flags).enumerate() {
                                    *old = blend(
                                        flag,
                                        *old,
                                        if step == 0 { first } else { *new.add(start + col) },
                                    );
                                }
                            }
                        },
                    ),
                    _ => (0..cols).for_each(|col| {
                        *out.at(row, col) =
                            blend(*mask.at(row, col), *out.at(row, col), *values.at(row, col));
                    }),
                }
            }
        }
        false
    }
}
