//! Feeds a kernel that folds *left* inputs, which lack the columns, with *right* ones, which lack the rows.
//!
//! Such a kernel keeps a tile of totals in registers, and walks the *depth*. It reads the left inputs in place, one
//! element at a time, and the right ones as vectors from a block that stays in the cache.

use super::Track;
use super::grid::{Grid, pieces};
use super::pack::copy;
use crate::simd::{Room, Tier};

/// The most operands, with the output.
pub const MOST_OPERANDS: usize = 5;
/// The size of a block of the right inputs. One that fits the first-level cache has runs too short to copy quickly.
pub const BLOCK_BYTES: usize = 64 << 10;
/// The most bytes in one row of that.
const RUN_BYTES: usize = 1 << 10;
/// A right input that spans no more than this is not worth copying.
const COMPACT_BYTES: usize = 16 << 10;
/// The size of the totals that stand in for an output which the kernel cannot write.
const SPARE_BYTES: usize = 8 << 10;

/// The terms of one call. Each input steps along them by the `lane` of its track, and the output's `lane` holds this.
#[derive(Clone, Copy)]
pub struct Depth {
    /// At least 1.
    pub len: usize,
    /// Whether the output holds earlier totals. If not, it may be uninitialised.
    pub adds: bool,
}

impl Depth {
    #[inline(always)]
    pub fn of(out: &Track) -> Self {
        Self { len: out.lane.unsigned_abs(), adds: out.lane < 0 }
    }

    #[inline(always)]
    pub fn lane(self) -> isize {
        if self.adds { -(self.len as isize) } else { self.len as isize }
    }
}

/// A kernel that takes at most `chain` terms and at least `width` columns, which are contiguous in its output and in
/// its right inputs.
pub struct Tiler<'k> {
    pub kernel: &'k dyn Fn(&[Track], usize, usize),
    /// The size of an element of each operand, or 0 if that is not read.
    pub sizes: &'k [usize],
    /// A bit for each right input.
    pub rights: u32,
    pub width: usize,
    pub chain: usize,
    /// Whether contiguous rows are read in place however far apart they lie, since few rows meet them.
    pub streams: bool,
}

impl Tiler<'_> {
    /// Whether the kernel is best given a right input as it lies, for a block that deep.
    #[inline(always)]
    pub fn takes(right: &Track, size: usize, depth: usize) -> bool {
        right.col == 1 && right.lane.unsigned_abs().saturating_mul(size * depth) <= COMPACT_BYTES
    }

    /// Runs the kernel on a block with any steps. Each total adds one chain after another, wherever it lies.
    ///
    /// # Safety
    /// As for [`Kernel::run`](super::Kernel::run), with a [`Depth`]. Twice `width` columns of a chain of the right inputs
    /// fit in [`BLOCK_BYTES`]. Zero bytes are valid elements.
    #[inline(never)]
    pub unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (Depth { len, adds }, count) = (Depth::of(&tracks[0]), tracks.len());
        let is_right = |k: &usize| self.rights >> k & 1 == 1;
        let bytes: usize = (1..count).filter(is_right).map(|k| self.sizes[k]).sum();
        let run = RUN_BYTES.min(BLOCK_BYTES / len.min(self.chain).next_power_of_two());
        let pairs = run / (bytes * 2 * self.width).next_power_of_two();
        let (most, mut block) = (pairs.max(1) * 2 * self.width, Room::<BLOCK_BYTES>::UNINIT);
        for terms in pieces(len, self.chain) {
            let (depth, mut first) = (Depth { len: terms.len(), adds: adds || terms.start > 0 }, 0);
            while first < cols {
                // No block leaves less than a vector.
                let own = match (cols - first).checked_sub(most) {
                    None | Some(0) => cols - first,
                    Some(rest) => most - if rest < self.width { self.width } else { 0 },
                };
                let (wide, mut next) = (own.max(self.width), block.first());
                let mut parts = [Track { lane: depth.lane(), ..tracks[0] }; MOST_OPERANDS];
                parts[0] = parts[0].moved(first as isize * tracks[0].col, self.sizes[0]);
                for k in 1..count {
                    let (track, size) = (&tracks[k], self.sizes[k]);
                    let offset = terms.start as isize * track.lane + first as isize * track.col;
                    parts[k] = track.moved(offset, size);
                    let is_taken = Self::takes(track, size, depth.len) || self.streams && track.col == 1;
                    if is_right(&k) && !(is_taken && own == wide) {
                        let from = Grid { ptr: parts[k].ptr, row: track.lane, col: track.col };
                        parts[k] = Track { lane: wide as isize, ..Track::of(next) };
                        // SAFETY: the caller's promise, and the block has room for each right input, on its own lines.
                        unsafe {
                            next.write_bytes(0, if own < wide { depth.len * wide * size } else { 0 });
                            let to = Grid { ptr: next, row: wide as isize, col: 1 };
                            copy(Tier::current(), size, depth.len, own, from, to);
                            next = next.add((self.chain.min(len) * most * size).next_multiple_of(8));
                        }
                    }
                }
                if own == wide && tracks[0].col == 1 {
                    (self.kernel)(&parts[..count], rows, own);
                } else {
                    // SAFETY: the caller's promise, and the right inputs are now that wide.
                    unsafe { self.run_apart(&parts[..count], rows, own) };
                }
                first += own;
            }
        }
    }

    /// Runs the kernel into a copy of its output.
    ///
    /// # Safety
    /// The inputs are as the kernel asks for at least `width` columns, and the output has `cols`.
    unsafe fn run_apart(&self, tracks: &[Track], rows: usize, cols: usize) {
        let (out, size, mut spare) = (tracks[0], self.sizes[0], Room::<SPARE_BYTES>::UNINIT);
        let (wide, first) = (cols.max(self.width), spare.first());
        let (most, mut own) = (wide.min(SPARE_BYTES / size / 16), [out; MOST_OPERANDS]);
        for part in pieces(cols, most) {
            // The last part is as wide as the others, and only its new columns are copied.
            let (start, to) = (part.start.min(wide - most), Grid { ptr: first, row: most as isize, col: 1 });
            let to = Grid { ptr: first.wrapping_add((part.start - start) * size), ..to };
            for rows in pieces(rows, SPARE_BYTES / size / most) {
                for (k, track) in tracks.iter().enumerate().skip(1) {
                    let offset = rows.start as isize * track.row + start as isize * track.col;
                    own[k] = track.moved(offset, self.sizes[k]);
                }
                own[0] = Track { ptr: first, row: most as isize, col: 1, ..out };
                let offset = rows.start as isize * out.row + part.start as isize * out.col;
                let place = out.moved(offset, size).grid();
                // SAFETY: the caller's promise. The spare totals have room, and are initialised if they are read.
                unsafe {
                    if Depth::of(&out).adds {
                        first.write_bytes(0, rows.len() * most * size);
                        copy(Tier::current(), size, rows.len(), part.len(), place, to);
                    }
                    (self.kernel)(&own[..tracks.len()], rows.len(), most);
                    copy(Tier::current(), size, rows.len(), part.len(), to, place);
                }
            }
        }
    }
}

/// The first columns of the first and the last vector of each tile, for at least `width` columns. A tile has up to `most`
/// vectors, which is 2 or more. Its last may overlap the one before, so that edges need no masks. No two tiles overlap.
#[inline(always)]
pub fn vector_groups(cols: usize, width: usize, most: usize) -> impl Iterator<Item = [usize; 2]> {
    let mut next = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (first, left) = (next, cols - next);
            next += if left <= most * width {
                left
            } else if left < (most + 1) * width {
                (most - 1) * width
            } else {
                most * width
            };
            (left > 0).then(|| [first, next - width])
        },
    )
}

/// `ROWS` rows from `first`. Those past the end repeat the last, whose totals are then stored twice.
#[inline(always)]
pub fn rows_from<const ROWS: usize>(first: usize, rows: usize) -> [usize; ROWS] {
    let (mut own, mut k) = ([first; ROWS], 1);
    while k < ROWS {
        (own[k], k) = ((first + k).min(rows - 1), k + 1);
    }
    own
}
