//! Compares every kind of copy with a plain loop, against fences and with canaries in the gaps.

use std::slice;

use super::{Grid, Matrix, copy, copy_plainly, densely};
use crate::routine::testing::{Fenced, Random};
use crate::simd::{Room, Tier};

#[cfg(feature = "complex")]
const SIZES: [usize; 5] = [1, 2, 4, 8, 16];
#[cfg(not(feature = "complex"))]
const SIZES: [usize; 4] = [1, 2, 4, 8];
const CANARY: u8 = 0xa5;

/// A row stride and a column stride.
type Strides = (isize, isize);

/// The elements that a layout spans, and the position among them of its first.
fn span(rows: usize, cols: usize, (row, col): Strides) -> (usize, isize) {
    let (down, along) = (row * (rows as isize - 1), col * (cols as isize - 1));
    (down.unsigned_abs() + along.unsigned_abs() + 1, -down.min(0) - along.min(0))
}

struct Checker {
    source: Fenced,
    target: Fenced,
}

impl Checker {
    fn new() -> Self {
        let (mut source, mut random) = (Fenced::new(1, 1 << 20), Random::new(2));
        source.bytes().fill_with(|| random.bits() as u8);
        Self { source, target: Fenced::new(1, 1 << 20) }
    }

    /// Copies between two layouts for every size, on every tier and as a debug build does, with each side against each of its fences.
    fn check(&self, rows: usize, cols: usize, from: Strides, to: Strides) {
        let ((from_len, from_first), (to_len, to_first)) = (span(rows, cols, from), span(rows, cols, to));
        for size in SIZES {
            for at_end in [false, true] {
                let source = self.source.place(from_len * size, at_end);
                let target = self.target.place(to_len * size, at_end);
                let grid = |start: *mut u8, first: isize, (row, col): Strides| Grid {
                    ptr: start.wrapping_offset(first * size as isize),
                    row,
                    col,
                };
                let (from_grid, to_grid) = (grid(source, from_first, from), grid(target, to_first, to));
                let mut want = vec![CANARY; to_len * size];
                // SAFETY: both layouts lie within their own stretches, and `want` is as long as the target.
                unsafe {
                    reference_copy(size, rows, cols, from_grid, grid(want.as_mut_ptr(), to_first, to));
                    for tier in Tier::all().map(Some).chain([None]) {
                        target.write_bytes(CANARY, want.len());
                        match tier {
                            Some(tier) => copy(tier, size, rows, cols, from_grid, to_grid),
                            None => copy_plainly(size, rows, cols, from_grid, to_grid),
                        }
                        let same = slice::from_raw_parts(target, want.len()) == want;
                        assert!(same, "{tier:?}, size {size}, {rows} by {cols}, from {from:?} to {to:?}");
                    }
                }
            }
        }
    }

    fn pack(&self, rows: usize, cols: usize, from: Strides) {
        self.check(rows, cols, from, (cols as isize, 1));
    }

    fn pack_and_unpack(&self, rows: usize, cols: usize, strides: Strides) {
        self.pack(rows, cols, strides);
        self.check(rows, cols, (cols as isize, 1), strides);
    }
}

/// # Safety
/// As for [`copy`].
unsafe fn reference_copy(size: usize, rows: usize, cols: usize, from: Grid, to: Grid) {
    for row in 0..rows as isize {
        for col in 0..cols as isize {
            let at = |grid: Grid| grid.ptr.wrapping_offset((row * grid.row + col * grid.col) * size as isize);
            // SAFETY: the caller's promise.
            unsafe { at(to).copy_from(at(from), size) };
        }
    }
}

#[test]
fn rows_with_small_strides_are_exact_at_every_length() {
    let checker = Checker::new();
    for cols in (1..=70).chain([127, 128, 129, 130, 257, 1023, 1024, 1025, 2100]) {
        for step in [1, -1, 2, -2, 3, -3, 4, -4, 5] {
            checker.pack_and_unpack(2, cols, (5 * cols as isize + 1, step));
        }
    }
}

#[test]
fn splats_fill_every_width() {
    let checker = Checker::new();
    for cols in (1..=70).chain([129, 300]) {
        for row in [0, 1, -1, 3] {
            checker.pack(3, cols, (row, 0));
            checker.check(3, cols, (row, 0), (cols as isize + 2, 1));
            checker.check(3, cols, (row, 0), (-3 * cols as isize, 2));
        }
    }
}

#[test]
fn short_dense_rows_are_mirrored_swapped_spread_and_tiled() {
    let checker = Checker::new();
    for cols in (2..=9).chain([15, 16, 17, 31]) {
        for rows in 1..=if cols <= 4 { 70 } else { 36 } {
            let width = cols as isize;
            for strides in [(-width, 1), (width, -1), (1, 0), (0, 1), (0, -2)] {
                checker.pack(rows, cols, strides);
            }
        }
        checker.pack_and_unpack(50, cols, (-(cols as isize), 1));
        checker.pack_and_unpack(50, cols, (cols as isize, -1));
    }
}

#[test]
fn channels_are_split_and_merged_in_any_direction() {
    let checker = Checker::new();
    for rows in 2..=17 {
        let lengths = if rows <= 4 { 1..=70 } else { 63..=66 };
        for cols in lengths.chain([81 + rows]) {
            let pixel = rows as isize;
            for strides in [(1, pixel), (1, -pixel), (-1, pixel), (1, pixel + 1)] {
                checker.pack_and_unpack(rows, cols, strides);
            }
        }
    }
}

#[test]
fn transposes_are_exact_at_every_edge() {
    let checker = Checker::new();
    for edge in 1..=35 {
        checker.pack_and_unpack(edge, 33, (1, 41));
        checker.pack_and_unpack(17, edge, (-1, 41));
    }
    for (rows, cols) in [(64, 64), (70, 131), (150, 67)] {
        checker.pack_and_unpack(rows, cols, (1, -160));
    }
    checker.pack_and_unpack(20, 37, (2, 100));
    // Such strides cut the block into patches.
    for (rows, cols, from, to) in [(17, 65, 512, 512), (35, 131, 41, -1024), (70, 33, 512, 256)] {
        checker.check(rows, cols, (1, from), (to, 1));
    }
}

#[test]
fn random_layouts_match_a_plain_loop() {
    let (checker, mut random) = (Checker::new(), Random::new(3));
    for _ in 0..500 {
        let (rows, cols) = (1 + random.below(24), 1 + random.below(24));
        let mut layout = |may_repeat: bool| {
            let by_rows = random.below(2) == 0;
            let inner = [1, 1, 1, 2, 3, 7][random.below(6)];
            let outer = inner * if by_rows { cols } else { rows } + [0, 0, 1, 5][random.below(4)];
            let mut sign = || [1, 1, -1, 0][random.below(3 + usize::from(may_repeat))];
            let (inner, outer) = (inner as isize * sign(), outer as isize * sign());
            if by_rows { (outer, inner) } else { (inner, outer) }
        };
        checker.check(rows, cols, layout(true), layout(false));
    }
}

#[test]
fn the_stride_of_a_single_row_or_column_is_ignored() {
    let checker = Checker::new();
    checker.check(1, 40, (isize::MAX, 1), (isize::MIN, 1));
    checker.check(40, 1, (-1, isize::MIN), (1, isize::MAX));
    checker.check(1, 1, (isize::MAX, isize::MAX), (0, 0));
}

#[test]
fn the_gaps_between_lines_are_never_touched() {
    const LINES: usize = 35;
    let (fenced, checker) = (Fenced::new(LINES, 1), Checker::new());
    for (tier, size) in Tier::all().flat_map(|tier| SIZES.map(|size| (tier, size))) {
        for len in (1..=18).chain([31, 33, 65]) {
            for (step, at_end, by_rows) in [1, -1, 3].into_iter().flat_map(|step| {
                [(step, false, false), (step, false, true), (step, true, false), (step, true, true)]
            }) {
                let (elements, first) = span(1, len, (0, step));
                let ptr = fenced.place(elements * size, at_end).wrapping_offset(first * size as isize);
                let pitch = (fenced.pitch() / size) as isize;
                let (rows, cols, lines) = if by_rows {
                    (LINES, len, Grid { ptr, row: pitch, col: step })
                } else {
                    (len, LINES, Grid { ptr, row: step, col: pitch })
                };
                let bytes = rows * cols * size;
                let (source, target) = (checker.source.place(bytes, true), checker.target.place(bytes, true));
                let dense = |ptr| Grid { ptr, row: cols as isize, col: 1 };
                // SAFETY: each line lies within its own stretch, as do the two dense blocks.
                let same = unsafe {
                    target.write_bytes(CANARY, bytes);
                    copy(tier, size, rows, cols, dense(source), lines);
                    copy(tier, size, rows, cols, lines, dense(target));
                    slice::from_raw_parts(source, bytes) == slice::from_raw_parts(target, bytes)
                };
                assert!(same, "{tier:?}, size {size}, {rows} by {cols}, step {step}");
            }
        }
    }
}

/// Two rows of three, which are the same elements.
fn repeated_row(row: &[u32; 3]) -> Matrix<'_, u32> {
    // SAFETY: each row is the borrowed one.
    unsafe { Matrix::new(Grid { ptr: row.as_ptr().cast_mut().cast(), row: 0, col: 1 }, 2, 3) }
}

#[test]
fn a_room_holds_a_dense_copy_that_just_fits() {
    let mut room = Room::<24>::UNINIT;
    let copy = densely(Tier::current(), &repeated_row(&[1, 2, 3]).transposed(), &mut room);
    assert_eq!([0, 1, 2].map(|row| copy.row(row).as_slice().unwrap()), [[1, 1], [2, 2], [3, 3]]);
    let rows = [[1_u32, 2, 3], [4, 5, 6]];
    let last = rows.as_ptr().wrapping_add(1).cast_mut().cast();
    // SAFETY: these are the borrowed rows, from the last to the first.
    let flipped = unsafe { Matrix::<u32>::new(Grid { ptr: last, row: -3, col: 1 }, 2, 3) };
    let copy = densely(Tier::current(), &flipped, &mut room);
    assert_eq!([0, 1].map(|row| copy.row(row).as_slice().unwrap()), [[4, 5, 6], [1, 2, 3]]);
}

#[test]
#[should_panic(expected = "assertion failed")]
fn a_room_refuses_a_matrix_that_does_not_fit() {
    densely(Tier::current(), &repeated_row(&[1, 2, 3]), &mut { Room::<23>::UNINIT });
}

#[test]
#[should_panic(expected = "assertion failed")]
fn a_part_cannot_leave_its_matrix() {
    repeated_row(&[1, 2, 3]).part(0..2, 1..4);
}
