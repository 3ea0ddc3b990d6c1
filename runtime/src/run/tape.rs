//! The calls that compute one tile, kept so that other tiles of its size need only move their pointers.
//!
//! Working out those calls takes about 100 ns for each stage, which is as long as a cheap stage runs.

use arrayvec::ArrayVec;

use super::outline::divided_by_zero;
use crate::error::Result;
use crate::routine::{Accumulator, Kernel, Scale, Track};
use crate::schedule::Series;
use crate::simd::prefetch;
use crate::strided::{MAX_RANK, Sizes, Strides};

const MOST_CALLS: usize = 64;
const MOST_TRACKS: usize = 128;
/// The most operands whose next tile is asked for, and the most bytes from one tile to the next.
const MOST_STREAMS: usize = 8;
const LONGEST_STEP: usize = 16 << 10;

/// What is done to one block. Totals are one row, and the first track.
#[derive(Clone, Copy)]
pub enum Call<'k> {
    /// With the text of its division.
    Run(&'k dyn Kernel, &'static str),
    Start(&'static Accumulator),
    Join(&'static Accumulator),
    Finish(&'static Accumulator, Scale),
}

impl Call<'_> {
    /// Tells whether it has finished a result that is in doubt.
    ///
    /// # Safety
    /// As the kernel or the accumulator asks.
    #[inline]
    pub unsafe fn perform(&self, tracks: &[Track], rows: usize, cols: usize) -> Result<bool> {
        // SAFETY: the caller's promise.
        unsafe {
            match *self {
                Self::Run(kernel, text) if kernel.run(tracks, rows, cols) => {
                    return Err(divided_by_zero(text));
                }
                Self::Run(..) => {}
                Self::Start(accumulator) => (accumulator.start)(tracks[0].ptr, cols),
                Self::Join(accumulator) => (accumulator.join)(tracks[0].ptr, tracks[1].ptr, cols),
                Self::Finish(accumulator, scale) => {
                    return Ok((accumulator.finish)(tracks[0].ptr, cols, scale));
                }
            }
        }
        Ok(false)
    }
}

/// Calls in order: each with its rows, its columns and the number of its tracks.
#[derive(Default)]
pub struct Calls<'k> {
    calls: Vec<(Call<'k>, [usize; 3])>,
    tracks: Vec<Track>,
    /// Whether they are too many, or their memory was refused, or another tile may need other ones.
    pub is_spoilt: bool,
}

impl<'k> Calls<'k> {
    /// What tells each call from another, but for its pointers.
    fn shapes(&self) -> impl Iterator<Item = (Option<*const (dyn Kernel + 'k)>, [usize; 3])> {
        let kernel = |call| {
            if let Call::Run(kernel, _) = call { Some(std::ptr::from_ref(kernel)) } else { None }
        };
        self.calls.iter().map(move |&(call, shape)| (kernel(call), shape))
    }

    pub fn push(&mut self, call: Call<'k>, tracks: &[Track], rows: usize, cols: usize) {
        self.is_spoilt |= self.calls.len() == MOST_CALLS || self.tracks.len() + tracks.len() > MOST_TRACKS;
        self.is_spoilt |=
            self.calls.try_reserve(1).is_err() || self.tracks.try_reserve(tracks.len().max(16)).is_err();
        if !self.is_spoilt {
            self.calls.push((call, [rows, cols, tracks.len()]));
            self.tracks.extend_from_slice(tracks);
        }
    }
}

#[derive(Default)]
pub struct Tape<'k> {
    calls: Calls<'k>,
    /// For each track: its pointer in the first tile, and the bytes that it moves with the tile along each slot.
    moves: Vec<(*mut u8, Strides)>,
}

impl<'k> Tape<'k> {
    /// Learns the calls of a `tile` within `sizes`, and tells whether they serve every other. `rehearse` lists those of
    /// the tile at a position, and makes none.
    ///
    /// A view moves evenly with its tile, so one step along each slot shows all. What tiles share with each other or
    /// choose by their position does not, and that is found in the scratch memory, or spoils the calls.
    pub fn record(
        &mut self,
        sizes: &Sizes,
        tile: &Sizes,
        is_scratch: &dyn Fn(*mut u8) -> bool,
        rehearse: &mut dyn FnMut(&Sizes, &mut Calls<'k>) -> Result<()>,
    ) -> Result<bool> {
        let first = &mut self.calls;
        rehearse(&[0; MAX_RANK], first)?;
        if self.moves.try_reserve(first.tracks.len()).is_err() {
            return Ok(false);
        }
        self.moves.extend(first.tracks.iter().map(|track| (track.ptr, [0; MAX_RANK])));
        for slot in (0..MAX_RANK).filter(|&slot| tile[slot] < sizes[slot] && !first.is_spoilt) {
            let next = &mut Calls::default();
            rehearse(&std::array::from_fn(|own| usize::from(own == slot)), next)?;
            if next.is_spoilt || !first.shapes().eq(next.shapes()) {
                return Ok(false);
            }
            for ((ptr, moves), track) in self.moves.iter_mut().zip(&next.tracks) {
                moves[slot] = track.ptr.addr().wrapping_sub(ptr.addr()) as isize;
                if moves[slot] != 0 && is_scratch(*ptr) {
                    return Ok(false);
                }
            }
        }
        Ok(!first.is_spoilt)
    }

    /// Computes a `series` of tiles. If it stops at a result that is in doubt, it gives the number of tiles that are done,
    /// and of the calls that it has made for the next.
    ///
    /// If it `looks_ahead`, it asks for a share of the next tile's memory before each call, since the CPU's own prefetcher rests
    /// while a call works in the cache. If it `looks_back`, it does so for operands whose tiles go backwards.
    ///
    /// # Safety
    /// It has been recorded with success. The calls for those tiles, which have the same size, could be made now.
    pub unsafe fn play(
        &mut self,
        series: &Series,
        [looks_ahead, looks_back]: [bool; 2],
    ) -> Result<Option<(usize, usize)>> {
        let (Calls { calls, tracks, .. }, &Series { start, sizes, slot, len }) = (&mut self.calls, series);
        let step = |moves: &Strides| moves[slot] * sizes[slot] as isize;
        let mut ahead = ArrayVec::<_, MOST_STREAMS>::new();
        for (track, (ptr, moves)) in tracks.iter_mut().zip(&self.moves) {
            track.ptr =
                ptr.wrapping_offset((0..MAX_RANK).map(|slot| start[slot] as isize * moves[slot]).sum());
            let (step, bytes) = (step(moves), step(moves).unsigned_abs());
            let is_asked_for = if step > 0 { looks_ahead } else { looks_back && track.col > 0 };
            if is_asked_for && (1..=LONGEST_STEP).contains(&bytes) {
                let stream = (track.ptr, step, bytes.div_ceil(calls.len()));
                if !ahead.contains(&stream) {
                    _ = ahead.try_push(stream);
                }
            }
        }
        for done in 0..len {
            super::took("tape");
            ahead.iter_mut().for_each(|(next, step, _)| *next = next.wrapping_offset(*step));
            let mut left = &tracks[..];
            for (made, (call, [rows, cols, count])) in calls.iter().enumerate() {
                ahead.iter().for_each(|&(next, _, share)| prefetch(next.wrapping_add(share * made), share));
                // SAFETY: the caller's promise.
                if unsafe { call.perform(&left[..*count], *rows, *cols)? } {
                    return Ok(Some((done, made + 1)));
                }
                left = &left[*count..];
            }
            for (track, (_, moves)) in tracks.iter_mut().zip(&self.moves) {
                track.ptr = track.ptr.wrapping_offset(step(moves));
            }
        }
        Ok(None)
    }
}
