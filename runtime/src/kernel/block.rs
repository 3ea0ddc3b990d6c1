//! The one loop that every kernel runs, compiled once for each tier.

use std::mem::MaybeUninit;

use crate::element::Primitive;
use crate::simd::{SimdLevel, Tier};

/// The longest row that a spread input can fill.
pub const MAX_SPREAD: usize = 2048;

#[repr(align(64))]
struct Zeros([u64; MAX_SPREAD]);
static ZEROS: Zeros = Zeros([0; MAX_SPREAD]);

/// One operand of a block. Steps between rows are in bytes.
///
/// An element is the bitwise or of a value from `data` and the row's value from `fill`, and one of the two
/// points at zeros. So one branch-free loop serves both contiguous rows and a broadcast column.
#[derive(Clone, Copy)]
pub struct Input {
    data: *const u8,
    step: isize,
    fill: *const u8,
    fill_step: isize,
}

impl Input {
    /// Rows of contiguous elements.
    #[inline(always)]
    pub fn rows(data: *const u8, step: isize) -> Self {
        Self { data, step, fill: ZEROS.0.as_ptr().cast(), fill_step: 0 }
    }

    /// One value for each row, of at most [`MAX_SPREAD`] columns.
    #[inline(always)]
    pub fn spread(fill: *const u8, fill_step: isize) -> Self {
        Self { data: ZEROS.0.as_ptr().cast(), step: 0, fill, fill_step }
    }

    /// Moves on by one row.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.data = self.data.wrapping_offset(self.step);
        self.fill = self.fill.wrapping_offset(self.fill_step);
    }

    /// Moves on by `bytes` within the row.
    #[inline(always)]
    pub(super) fn skip(&mut self, bytes: usize) {
        self.data = self.data.wrapping_add(bytes);
    }

    /// The start of a row of an input that is not spread.
    #[inline(always)]
    pub fn row<T>(&self, row: usize) -> *const T {
        self.data.wrapping_offset(row as isize * self.step).cast()
    }

    /// Whether rows of `bytes` follow each other without a gap.
    pub fn is_dense(&self, bytes: usize) -> bool {
        self.step == bytes as isize
    }
}

/// Where a kernel writes: contiguous rows, one after another.
#[derive(Clone, Copy)]
pub struct Output {
    pub ptr: *mut u8,
    pub rows: usize,
    pub cols: usize,
}

/// One position in a block. After inlining, all but the row and column are constants.
pub struct Lane {
    pub inputs: *const Input,
    pub row: usize,
    pub col: usize,
    pub spreads: bool,
    /// Whether the tier has a rounding instruction.
    pub native: bool,
    /// The element about to be overwritten.
    pub current: *const u8,
}

impl Lane {
    /// Whether code compiled for `level` can round floats with one instruction.
    #[inline(always)]
    pub const fn rounds_natively(level: SimdLevel) -> bool {
        !matches!(level, SimdLevel::Baseline) || cfg!(any(target_feature = "sse4.1", target_arch = "aarch64"))
    }

    /// # Safety
    /// There is an input at `slot`, of type `T`, that covers this position.
    #[inline(always)]
    pub unsafe fn get<T: Primitive>(&self, slot: usize) -> T {
        // SAFETY: the caller's promise. Zeros are a valid value of every element type.
        unsafe {
            let input = &*self.inputs.add(slot);
            let value = *input.row::<T>(self.row).add(self.col);
            if self.spreads {
                value.merged(*input.fill.offset(self.row as isize * input.fill_step).cast())
            } else {
                value
            }
        }
    }
}

/// Writes `body`'s value to every position of `out`, and tells whether it raised its flag. A body whose
/// inputs may be spread says so in its lane.
///
/// # Safety
/// `out` is valid for writing elements of type `T`, which nothing else reads or writes meanwhile.
#[inline(always)]
pub unsafe fn map_block<T>(
    tier: Tier,
    inputs: &[Input],
    out: Output,
    body: impl Fn(Lane, &mut bool) -> T,
) -> bool {
    let (Output { ptr, rows, cols }, inputs) = (out, inputs.as_ptr());
    // SAFETY: the caller's promise.
    let out = unsafe { std::slice::from_raw_parts_mut(ptr.cast::<MaybeUninit<T>>(), rows * cols) };
    tier.run_on(
        out,
        #[inline(always)]
        move |tier, out| {
            let (native, mut fault) = (Lane::rounds_natively(tier.level()), false);
            let (mut place, mut row) = (out.as_mut_ptr().cast::<T>(), 0);
            // Plain loops compile faster than ranges, and run faster in a debug build.
            while row < rows {
                let mut col = 0;
                while col < cols {
                    // SAFETY: `place` is the start of row `row` of `out`, and `col` is within it.
                    unsafe {
                        let current = place.add(col);
                        let lane = Lane { inputs, row, col, spreads: false, native, current: current.cast() };
                        current.write(body(lane, &mut fault));
                    }
                    col += 1;
                }
                (place, row) = (place.wrapping_add(cols), row + 1);
            }
            fault
        },
    )
}
