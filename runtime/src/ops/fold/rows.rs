//! Folds each row to one element.
//!
//! A row is first folded to one register, lane by lane. The last load overlaps its neighbour, with the
//! lanes already seen replaced by padding. Short rows go four at a time and share the steps across lanes.

use std::slice;

use wide::bytemuck::{Pod, cast_slice};

use super::block::{Block, few};
use super::kernels::Kernels;
use super::operator::{Lanes, Operator};
use crate::simd::bytes::HALF;

/// The most registers in a row for [`short`], which adds them in one chain.
const SHORT: usize = 16;

/// The most registers in a row for [`long`], whose chains are an eighth as long.
const SEGMENT: usize = 256;

/// Folds rows of any length.
///
/// # Safety
/// The CPU supports `kernels`, and `block` is valid for their element type. `out` has an element for each
/// row, initialised if `accumulate`, and overlaps no row.
#[inline(always)]
pub unsafe fn fold(kernels: &Kernels, block: &Block, out: *mut u8, accumulate: bool) {
    let mut done = 0;
    while done < block.bytes {
        let bytes = (block.bytes - done).min(SEGMENT * kernels.width);
        let segment = Block { first: block.first.wrapping_add(done), bytes, ..*block };
        let fitting = kernels.fitting(bytes);
        let kernel = if bytes <= SHORT * fitting.width { fitting.short_rows } else { fitting.long_rows };
        // SAFETY: the segment is part of the block and suits the kernel. The first one initialises `out`.
        unsafe { kernel(&segment, out, accumulate || done > 0) };
        done += bytes;
    }
}

/// Folds rows that are shorter than any register.
///
/// # Safety
/// As for [`fold`], with rows of fewer than 16 bytes.
pub unsafe fn scalar<Op: Operator>(block: &Block, out: *mut u8, accumulate: bool) {
    let (block, cols) = (*block, few::<Op>(block));
    for row in 0..block.rows {
        let from = block.row(row).cast::<Op::Element>();
        // SAFETY: the row has `cols >= 1` elements, and `out` has one for it.
        unsafe {
            let total = (1..cols).fold(from.read(), |total, col| Op::scalar(total, from.add(col).read()));
            finish::<Op, 1>([total], out, row, accumulate);
        }
    }
}

/// Folds rows four at a time.
///
/// # Safety
/// As for [`fold`], with rows of at least one register.
pub unsafe fn short<V: Lanes, Op: Operator>(block: &Block, out: *mut u8, accumulate: bool) {
    // SAFETY: every load lies within a row of the block, and only the results of its rows are written.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let block = *block;
                let tail = Tail::<V>::new(block.bytes);
                let (mut a, mut row) = (block.first, 0);
                while row < block.rows {
                    // A leftover row stands in for all four, so every row is folded in the same order.
                    let whole = block.rows - row >= 4;
                    let apart = if whole { block.stride } else { 0 };
                    let (b, c, d) = (a.offset(apart), a.offset(2 * apart), a.offset(3 * apart));
                    let mut totals =
                        [tail.load::<Op>(a), tail.load::<Op>(b), tail.load::<Op>(c), tail.load::<Op>(d)];
                    let mut at = 0;
                    while at < tail.at {
                        totals = apply_each::<V, Op>(totals, [a.add(at), b.add(at), c.add(at), d.add(at)]);
                        at += V::BYTES;
                    }
                    let results = across_four::<V, Op>(totals);
                    if whole {
                        finish::<Op, 4>(results, out, row, accumulate);
                        (a, row) = (d.wrapping_offset(block.stride), row + 4);
                    } else {
                        finish::<Op, 1>([results[0]], out, row, accumulate);
                        (a, row) = (a.wrapping_offset(block.stride), row + 1);
                    }
                }
            },
        );
    }
}

/// Folds rows one at a time, in four chains.
///
/// # Safety
/// As for [`fold`], with rows of more than four registers.
pub unsafe fn long<V: Lanes, Op: Operator>(block: &Block, out: *mut u8, accumulate: bool) {
    // SAFETY: every load starts before `tail.at`, so it lies within the row, and `out` has an element for it.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let (block, width) = (*block, V::BYTES);
                let tail = Tail::<V>::new(block.bytes);
                for row in 0..block.rows {
                    let from = block.row(row);
                    let four = |at: usize| {
                        [
                            from.add(at),
                            from.add(at + width),
                            from.add(at + 2 * width),
                            from.add(at + 3 * width),
                        ]
                    };
                    let mut totals = load_each::<V>(four(0));
                    let mut at = 4 * width;
                    while at + 7 * width < tail.at {
                        let pairs = apply_each::<V, Op>(load_each(four(at)), four(at + 4 * width));
                        for chain in 0..4 {
                            totals[chain] = totals[chain].apply::<Op>(pairs[chain]);
                        }
                        at += 8 * width;
                    }
                    let mut rest = tail.load::<Op>(from);
                    while at < tail.at {
                        rest = rest.apply::<Op>(V::load(from.add(at)));
                        at += width;
                    }
                    let [a, b, c, d] = totals;
                    let total = a.apply::<Op>(b).apply::<Op>(c.apply::<Op>(d)).apply::<Op>(rest);
                    let total = across_parts::<V, Op>(across_halves::<V, Op>(total), 1);
                    finish::<Op, 1>(leading(&total), out, row, accumulate);
                }
            },
        );
    }
}

/// The last register of a row.
#[derive(Clone, Copy)]
struct Tail<V> {
    /// Its offset. The registers before it start at multiples of the width, and the last may overlap it.
    at: usize,
    /// Ones in the bytes that they cover.
    seen: V,
}

impl<V: Lanes> Tail<V> {
    /// # Safety
    /// The CPU supports `V`, and `bytes >= V::BYTES`.
    #[inline(always)]
    unsafe fn new(bytes: usize) -> Self {
        static EDGE: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
        let overlap = bytes.wrapping_neg() % V::BYTES;
        // SAFETY: `overlap < V::BYTES <= 32`, so the load lies within `EDGE`.
        Self { at: bytes - V::BYTES, seen: unsafe { V::load(EDGE.as_ptr().cast::<u8>().add(32 - overlap)) } }
    }

    /// # Safety
    /// `row` has the length that `self` was made for.
    #[inline(always)]
    unsafe fn load<Op: Operator>(self, row: *const u8) -> V {
        // SAFETY: the register ends where the row does, and `seen` proves that the CPU supports it.
        unsafe {
            let last = V::load(row.add(self.at));
            match Op::PADDING {
                Some(padding) => self.seen.choose(V::splat(padding), last),
                None => last,
            }
        }
    }
}

/// # Safety
/// The CPU supports `V`, and a register is readable at each address.
#[inline(always)]
unsafe fn load_each<V: Lanes>([a, b, c, d]: [*const u8; 4]) -> [V; 4] {
    // SAFETY: the caller's promise.
    unsafe { [V::load(a), V::load(b), V::load(c), V::load(d)] }
}

/// Combines each of four registers with one from memory.
///
/// # Safety
/// A register is readable at each address.
#[inline(always)]
unsafe fn apply_each<V: Lanes, Op: Operator>([a, b, c, d]: [V; 4], from: [*const u8; 4]) -> [V; 4] {
    // SAFETY: the caller's promise; the registers prove that the CPU supports them.
    let [e, f, g, h] = unsafe { load_each(from) };
    [a.apply::<Op>(e), b.apply::<Op>(f), c.apply::<Op>(g), d.apply::<Op>(h)]
}

/// Folds each of four registers to an element.
#[inline(always)]
fn across_four<V: Lanes, Op: Operator>([a, b, c, d]: [V; 4]) -> [Op::Element; 4] {
    if size_of::<Op::Element>() == 8 {
        let [a, b] = leading(&across_halves::<V, Op>(merge::<V, Op>(a, b)));
        let [c, d] = leading(&across_halves::<V, Op>(merge::<V, Op>(c, d)));
        return [a, b, c, d];
    }
    let all = merge::<V, Op>(merge::<V, Op>(a, c), merge::<V, Op>(b, d));
    leading(&across_parts::<V, Op>(across_halves::<V, Op>(all), 4))
}

/// The first elements of a register.
#[inline(always)]
fn leading<V: Lanes, T: Pod, const COUNT: usize>(lanes: &V) -> [T; COUNT] {
    *cast_slice(slice::from_ref(lanes)).first_chunk().expect("half a register holds them")
}

/// Halves the lanes of two registers, and alternates what is left of each in one.
#[inline(always)]
fn merge<V: Lanes, Op: Operator>(a: V, b: V) -> V {
    let [low, high] = a.zip::<Op::Element>(b);
    low.apply::<Op>(high)
}

#[inline(always)]
fn across_halves<V: Lanes, Op: Operator>(lanes: V) -> V {
    if V::BYTES > HALF { lanes.apply::<Op>(lanes.swap_halves()) } else { lanes }
}

/// Folds the groups of `group` elements in the first half into the first group.
#[inline(always)]
fn across_parts<V: Lanes, Op: Operator>(lanes: V, group: usize) -> V {
    let (kept, mut lanes) = (group * size_of::<Op::Element>(), lanes);
    if kept <= 8 {
        lanes = lanes.apply::<Op>(lanes.zip::<u64>(lanes)[1]);
    }
    if kept <= 4 {
        lanes = lanes.apply::<Op>(lanes.shift_down(4));
    }
    if kept <= 2 {
        lanes = lanes.apply::<Op>(lanes.shift_down(2));
    }
    if kept <= 1 {
        lanes = lanes.apply::<Op>(lanes.shift_down(1));
    }
    lanes
}

/// Writes the results of `COUNT` rows from `row` on.
///
/// # Safety
/// `out` has those elements, which are initialised if `accumulate`.
#[inline(always)]
unsafe fn finish<Op: Operator, const COUNT: usize>(
    mut totals: [Op::Element; COUNT],
    out: *mut u8,
    row: usize,
    accumulate: bool,
) {
    // SAFETY: the caller's promise.
    unsafe {
        let out = out.cast::<Op::Element>().add(row);
        if accumulate {
            for (at, total) in totals.iter_mut().enumerate() {
                *total = Op::scalar(out.add(at).read(), *total);
            }
        }
        out.cast::<[Op::Element; COUNT]>().write(totals);
    }
}
