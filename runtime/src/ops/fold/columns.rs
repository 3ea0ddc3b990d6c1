//! Folds each column to one element.
//!
//! Rows are combined lane by lane, several in each pass over the output. A narrow dense block is first
//! read as fewer, wider rows, so that it fills the registers.

use std::mem::MaybeUninit;

use super::block::{Block, few};
use super::kernels::Kernels;
use super::operator::{Lanes, Operator};

/// The rows in one pass. More would outnumber the ways of the cache and the streams of the prefetcher.
const PASS: usize = 8;

/// Up to this many rows are folded in order, whatever their stride.
const CHAIN: usize = 32;

/// Dense blocks with more rows than that, and fewer columns than this, are widened.
const NARROW: usize = 32;

/// A widened row has fewer than twice this many elements. A block of 4096 then has at most 32 such rows.
const WIDE: usize = 128;

/// Room for a widened row of any element type.
#[repr(align(64))]
struct Scratch(MaybeUninit<[u64; 2 * WIDE]>);

/// Folds a block of any shape.
///
/// # Safety
/// The CPU supports `kernels`, and `block` is valid for their element type, with `cols` columns. `out` has
/// an element for each, initialised if `accumulate`, and overlaps no row.
#[inline(always)]
pub unsafe fn fold(kernels: &Kernels, block: &Block, cols: usize, out: *mut u8, accumulate: bool) {
    // SAFETY: the caller's promise, and the condition is what `widened` asks in addition.
    unsafe {
        if cols < NARROW && block.rows > CHAIN && block.stride == block.bytes as isize {
            widened(kernels, block, cols, out, accumulate);
        } else {
            in_passes(kernels, block, out, accumulate);
        }
    }
}

/// Folds [`PASS`] rows at a time.
///
/// # Safety
/// As for [`fold`].
#[inline(always)]
unsafe fn in_passes(kernels: &Kernels, block: &Block, out: *mut u8, accumulate: bool) {
    let kernel = kernels.fitting(block.bytes).columns;
    let (mut start, mut done) = if accumulate { (out.cast_const(), 0) } else { (block.first, 1) };
    loop {
        let end = block.rows.min((done / PASS + 1) * PASS);
        // SAFETY: the rows belong to the block and suit the kernel, and `start` is an initialised row.
        unsafe { kernel(start, &Block { first: block.row(done), rows: end - done, ..*block }, out) };
        if end == block.rows {
            return;
        }
        (start, done) = (out, end);
    }
}

/// Folds groups of rows as single wide rows, and then the one group that results.
///
/// # Safety
/// As for [`fold`]. The block is dense, with more than `2 * PASS` rows and fewer than [`NARROW`] columns.
unsafe fn widened(kernels: &Kernels, block: &Block, cols: usize, out: *mut u8, accumulate: bool) {
    // A power of two, so that a wide row is whole registers when it can be.
    let shift = (WIDE.ilog2() - cols.ilog2()).min((block.rows / PASS).ilog2());
    let (group, groups) = (1 << shift, block.rows >> shift);
    let wide = Block {
        first: block.first,
        rows: groups,
        bytes: block.bytes << shift,
        stride: block.stride << shift,
    };
    let rest = Block { first: wide.row(groups), rows: 1, bytes: block.rows % group * block.bytes, stride: 0 };
    let mut scratch = Scratch(MaybeUninit::uninit());
    let scratch = scratch.0.as_mut_ptr().cast::<u8>();
    // SAFETY: the block is dense, so `wide` and `rest` are its elements. A wide row has fewer than
    // `2 * WIDE`, so it fits the scratch, which the first call fills with `group` dense rows.
    unsafe {
        in_passes(kernels, &wide, scratch, false);
        if rest.bytes > 0 {
            in_passes(kernels, &rest, scratch, true);
        }
        let partial = Block { first: scratch, rows: group, ..*block };
        if group > 2 * PASS {
            widened(kernels, &partial, cols, out, accumulate);
        } else {
            in_passes(kernels, &partial, out, accumulate);
        }
    }
}

/// The column kernel for rows that are shorter than any register.
///
/// # Safety
/// The rows of `block` and the one at `start` are readable, and one at `out` is writable. `out` is `start`
/// or overlaps no row. Rows have fewer than 16 bytes.
pub unsafe fn scalar<Op: Operator>(start: *const u8, block: &Block, out: *mut u8) {
    let (block, cols) = (*block, few::<Op>(block));
    let mut col = 0;
    while col < cols {
        // SAFETY: `col` is within every row.
        unsafe {
            let mut total = start.cast::<Op::Element>().add(col).read();
            for row in 0..block.rows {
                total = Op::scalar(total, block.row(row).cast::<Op::Element>().add(col).read());
            }
            out.cast::<Op::Element>().add(col).write(total);
        }
        col += 1;
    }
}

/// The column kernel for rows of at least one register.
///
/// # Safety
/// As for [`scalar`], but for the length of the rows. The CPU supports `V`.
pub unsafe fn vector<V: Lanes, Op: Operator>(start: *const u8, block: &Block, out: *mut u8) {
    // SAFETY: every strip ends within the row.
    unsafe {
        V::enter(
            block,
            #[inline(always)]
            move |block| {
                let block = *block;
                let last = block.bytes - V::BYTES;
                // The last register may overlap its neighbour, so it is read before `out` changes.
                let [tail] = strip::<V, Op, 1>(start, &block, last);
                let mut at = 0;
                while at + 4 * V::BYTES <= block.bytes {
                    out.add(at).cast::<[V; 4]>().write_unaligned(strip::<V, Op, 4>(start, &block, at));
                    at += 4 * V::BYTES;
                }
                while at < last {
                    strip::<V, Op, 1>(start, &block, at)[0].store(out.add(at));
                    at += V::BYTES;
                }
                tail.store(out.add(last));
            },
        );
    }
}

/// Folds `COUNT` adjacent registers, from byte `at`, of the row at `start` and the rows of `block`.
///
/// # Safety
/// The CPU supports `V`, and those registers are readable.
#[inline(always)]
unsafe fn strip<V: Lanes, Op: Operator, const COUNT: usize>(
    start: *const u8,
    block: &Block,
    at: usize,
) -> [V; COUNT] {
    // SAFETY: the caller's promise.
    unsafe {
        let mut totals = start.add(at).cast::<[V; COUNT]>().read_unaligned();
        let mut from = block.first.wrapping_add(at);
        for _ in 0..block.rows {
            for (register, total) in totals.iter_mut().enumerate() {
                *total = total.apply::<Op>(V::load(from.add(register * V::BYTES)));
            }
            from = from.wrapping_offset(block.stride);
        }
        totals
    }
}
