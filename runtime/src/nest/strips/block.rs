//! Computes a formula on one strip of a block.

use std::mem::MaybeUninit;

use super::cut::Strip;
use super::node::{Action, LEAST, Node, ROOM};
use crate::nest::function::Facts;
use crate::nest::{Form, MAX_INPUTS};
use crate::routine::Track;
use crate::routine::pack::{Grid, copy};
use crate::simd::{SimdLevel, Tier, vacant};

/// The strips of longer formulas are shorter, to fit their room.
const LONGEST: usize = 1024;

/// One call of a nest. All its methods ask that it be as [`Block::new`] was promised, that each strip lie within it and have at
/// most `len` elements, and that each room be one of its own.
pub(super) struct Block {
    formula: *const u8,
    pub root: &'static Node,
    /// With the steps of the form.
    tracks: [MaybeUninit<Track>; 1 + MAX_INPUTS],
    pub planes: usize,
    pub rows: usize,
    pub cols: usize,
    /// The most elements in a strip.
    pub len: usize,
    pub fault: bool,
}

impl Block {
    /// It leaves room for `spare` strips of the formula's type. The taps of a fold become its planes.
    ///
    /// # Safety
    /// As for [`store`](super::store).
    pub unsafe fn new(
        formula: *const u8,
        root: &'static Node,
        form: &Form,
        tracks: &[Track],
        [rows, cols]: [usize; 2],
        spare: usize,
    ) -> Self {
        let (out, most) = (&tracks[0], ROOM / (spare * root.size + root.room) / LEAST * LEAST);
        let planes = if form.has_planes { out.planes } else { 1 };
        // A strip has one plane. Only the order of a total's terms must stay.
        let swaps = form.taps() > 1 || planes > rows && out.plane != 0 && (rows == 1 || out.row != 0);
        let (planes, rows) = if swaps { (rows, planes) } else { (planes, rows) };
        let (own, len) = ([const { MaybeUninit::uninit() }; 1 + MAX_INPUTS], most.min(LONGEST));
        let (mut block, mut k) =
            (Self { formula, root, tracks: own, planes, rows, cols, len, fault: false }, 0);
        while k < form.count {
            let track = block.tracks[k].write(tracks[k]);
            (track.row, track.col, track.lane) = form.operands[k].steps(track);
            if swaps {
                (track.plane, track.row) = (track.row, track.plane);
            }
            k += 1;
        }
        block
    }

    #[inline(always)]
    pub unsafe fn track(&self, operand: usize) -> &Track {
        // SAFETY: each operand has one.
        unsafe { self.tracks[operand].assume_init_ref() }
    }

    /// Where an operand's elements of that size are, in the order of the strip's values.
    unsafe fn spot(&self, operand: usize, size: usize, strip: &Strip) -> Spot {
        // SAFETY: the caller's promise.
        let &Track { ptr, plane, row, col, lane, .. } = unsafe { self.track(operand) };
        // An axis of extent 1 may have any stride, but has only the position 0.
        let offset = strip.plane as isize * plane
            + strip.row as isize * row
            + strip.col as isize * col
            + strip.lane as isize * lane;
        let (ptr, row, col) = (
            ptr.wrapping_offset(offset * size as isize),
            if strip.rows > 1 { row } else { 0 },
            if strip.cols > 1 { col } else { 0 },
        );
        if strip.is_turned || strip.cols == 1 {
            Spot { grid: Grid { ptr, row: col, col: row }, rows: strip.cols, cols: strip.rows }
        } else {
            Spot { grid: Grid { ptr, row, col }, rows: strip.rows, cols: strip.cols }
        }
    }

    /// The contiguous elements of an operand: in place, or else copied to `room`.
    pub unsafe fn read(&self, operand: usize, size: usize, strip: &Strip, room: *mut u8) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe {
            let from = self.spot(operand, size, strip);
            if from.is_dense() {
                return from.grid.ptr;
            }
            if from.grid.row == 0 && from.grid.col == 0 {
                room.copy_from_nonoverlapping(from.grid.ptr, size);
                repeat_first(room, size, strip.rows * strip.cols);
            } else {
                copy(Tier::BASELINE, size, from.rows, from.cols, from.grid, from.dense_at(room));
            }
        }
        room
    }

    /// Makes these the elements of the output, unless they are.
    pub unsafe fn write(&self, values: *mut u8, strip: &Strip) {
        // SAFETY: the caller's promise.
        unsafe { self.spot(0, self.root.size, strip).fill(self.root.size, values) }
    }

    /// Makes the formula's values the elements of the output. `room` is the formula's.
    #[inline(always)]
    pub unsafe fn store(&mut self, strip: &Strip, room: *mut u8) {
        // SAFETY: the caller's promise, and only the last operation writes the output.
        unsafe {
            let to = self.spot(0, self.root.size, strip);
            if to.is_dense() && matches!(self.root.action, Action::Applied { .. }) {
                self.values(strip, room, to.grid.ptr);
            } else {
                to.fill(self.root.size, self.values(strip, room, room));
            }
        }
    }

    /// The formula's values. They are put at `out`, unless they are an operand's own. `room` is the formula's.
    ///
    /// `out` is a room, perhaps the same. Only for an [`Action::Applied`] may it be the output, since any other may write past
    /// the end of the strip.
    #[inline(always)]
    pub unsafe fn values(&mut self, strip: &Strip, room: *mut u8, out: *mut u8) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.values_of(self.root, self.formula, strip, room, out) }
    }

    /// The same for a node of the formula `above`.
    unsafe fn values_of(
        &mut self,
        node: &Node,
        above: *const u8,
        strip: &Strip,
        room: *mut u8,
        out: *mut u8,
    ) -> *mut u8 {
        let (formula, count) = (above.wrapping_add(node.offset), strip.rows * strip.cols);
        // SAFETY: the caller's promise. A node describes its formula, and its room holds those of its arguments.
        unsafe {
            match node.action {
                Action::Operand(operand) => return self.read(operand, node.size, strip, out),
                Action::Constant(write) => {
                    write(formula, out);
                    repeat_first(out, node.size, count);
                }
                Action::Applied { each, offset, facts, arguments } => {
                    let (mut own, mut start, mut k) = ([out; 4], node.start_of_arguments(arguments), 0);
                    while k < arguments.len() {
                        let room = room.wrapping_add(start * self.len);
                        own[k] = self.values_of(&arguments[k], formula, strip, room, room);
                        (start, k) = (start + arguments[k].size, k + 1);
                    }
                    let native = const { SimdLevel::Baseline.rounds_natively() };
                    let facts = Facts { native, lane: strip.lane as isize, ..facts };
                    self.fault |= each(formula.wrapping_add(offset), facts, out, &own, count);
                }
            }
        }
        out
    }
}

/// The elements of one operand in a strip. The stride along an axis of extent 1 is 0.
struct Spot {
    grid: Grid,
    rows: usize,
    cols: usize,
}

impl Spot {
    #[inline(always)]
    fn is_dense(&self) -> bool {
        (self.cols == 1 || self.grid.col == 1) && (self.rows == 1 || self.grid.row == self.cols as isize)
    }

    #[inline(always)]
    fn dense_at(&self, ptr: *mut u8) -> Grid {
        Grid { ptr, row: self.cols as isize, col: 1 }
    }

    /// Copies contiguous values of that size here, unless they are here.
    ///
    /// # Safety
    /// As for [`copy`].
    #[inline(always)]
    unsafe fn fill(&self, size: usize, values: *mut u8) {
        if self.grid.ptr != values {
            // SAFETY: the caller's promise.
            unsafe { copy(Tier::BASELINE, size, self.rows, self.cols, self.dense_at(values), self.grid) };
        }
    }
}

/// Repeats the first element of a room, at least `count` times.
///
/// # Safety
/// That element has this size, and is initialised. The room is aligned to 16 bytes, and holds `count` rounded up to [`LEAST`].
unsafe fn repeat_first(room: *mut u8, size: usize, count: usize) {
    // SAFETY: the caller's promise. Each turn writes 32 bytes, and so at most `LEAST` elements.
    unsafe {
        let repeated = match size {
            1 => *room as u128 * (u128::MAX / u8::MAX as u128),
            2 => *(room as *const u16) as u128 * (u128::MAX / u16::MAX as u128),
            4 => *(room as *const u32) as u128 * (u128::MAX / u32::MAX as u128),
            8 => *(room as *const u64) as u128 * (u128::MAX / u64::MAX as u128),
            _ => *(room as *const u128),
        };
        let (mut pair, end) = (room as *mut u128, room.wrapping_add(size * count) as *mut u128);
        while pair < end {
            let places = vacant::<_, 2>(pair);
            places[0].value = repeated;
            places[1].value = repeated;
            pair = pair.wrapping_offset(2);
        }
    }
}
