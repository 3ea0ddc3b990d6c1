//! What one subscript picks from one axis.
//!
//! All of this is inlined into callers, so each error is built in a function of its own.

use crate::error::{Error, Result, error};

/// Evenly spaced positions on an axis.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: usize,
    pub len: usize,
    pub step: isize,
}

impl Run {
    #[inline(always)]
    pub fn whole(size: usize) -> Self {
        Self { start: 0, len: size, step: 1 }
    }

    /// Python's `start:stop:step`, which is empty if the step is 0. No part is `isize::MIN`; see [`Run::part`].
    #[inline(always)]
    pub fn slice(start: Option<isize>, stop: Option<isize>, step: isize, size: usize) -> Self {
        // A backward slice is the mirror image of a forward one, in which position `p` is `!p`.
        let (flip, size) = (step >> (isize::BITS - 1), size as isize);
        let first = if let Some(start) = start { clamp(start ^ flip, size) } else { 0 };
        let end = if let Some(stop) = stop { clamp(stop ^ flip, size) } else { size };
        let distance = if end > first { (end - first) as usize } else { 0 };
        let len = match step {
            0 => 0,
            1 | -1 => distance,
            _ => distance.div_ceil(step.unsigned_abs()),
        };
        Self { start: (if step < 0 { size - 1 - first } else { first }) as usize, len, step }
    }

    /// The error for a step of 0.
    #[cold]
    pub fn refusal() -> Error {
        error!(Index, "the step of a slice is 0")
    }

    /// A bound or a step, cut down to what can matter on any axis.
    #[inline(always)]
    pub const fn part(part: i128) -> isize {
        const MOST: i128 = isize::MAX as i128;
        (if part > MOST {
            MOST
        } else if part < -MOST {
            -MOST
        } else {
            part
        }) as isize
    }

    /// Rust's `start..end` or `start..=end`.
    #[inline(always)]
    pub fn range(
        start: Option<i128>,
        end: Option<i128>,
        inclusive: bool,
        axis: usize,
        size: usize,
    ) -> Result<Self> {
        let first = if let Some(start) = start { start as u128 } else { 0 };
        let stop = match end {
            Some(end) if end >= 0 => end as u128 + inclusive as u128,
            Some(_) => u128::MAX,
            None => size as u128,
        };
        if first > stop || stop > size as u128 {
            return Err(bad_range(start, end, inclusive, axis, size));
        }
        Ok(Self { start: first as usize, len: (stop - first) as usize, step: 1 })
    }
}

/// The position that a bound of a forward slice means.
#[inline(always)]
fn clamp(bound: isize, size: isize) -> isize {
    if bound < 0 {
        if bound + size < 0 { 0 } else { bound + size }
    } else if bound < size {
        bound
    } else {
        size
    }
}

#[cold]
fn bad_range(start: Option<i128>, end: Option<i128>, inclusive: bool, axis: usize, size: usize) -> Error {
    let [start, end] = [start, end].map(|bound| bound.map_or(String::new(), |n| n.to_string()));
    let dots = if inclusive { "..=" } else { ".." };
    error!(Index, "range {start}{dots}{end} is out of bounds for axis {axis} with size {size}")
}

/// What an index outside its axis does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounds {
    /// It is an error, but for a negative one that counts from the end.
    Strict,
    Clamped,
    Wrapped,
    Dropped,
}

impl Bounds {
    /// The least and the greatest index that are no error.
    #[inline(always)]
    pub fn allowed(self, size: usize) -> (i128, i128) {
        match self {
            Self::Dropped => (i128::MIN, i128::MAX),
            Self::Clamped | Self::Wrapped if size > 0 => (i128::MIN, i128::MAX),
            _ => (-(size as i128), size as i128 - 1),
        }
    }

    /// The position that `index` means, or `None` for a dropped write.
    #[inline(always)]
    pub fn locate(self, index: i128, axis: usize, size: usize) -> Result<Option<usize>> {
        let position = match self {
            Self::Strict if index < 0 => index + size as i128,
            Self::Clamped if size > 0 => index.clamp(0, size as i128 - 1),
            // Most periodic indices are within one period of the axis, and need no division.
            Self::Wrapped if (-(size as i128)..0).contains(&index) => index + size as i128,
            Self::Wrapped if size > 0 && index as u128 >= size as u128 => index.rem_euclid(size as i128),
            _ => index,
        };
        match self {
            _ if (position as u128) < size as u128 => Ok(Some(position as usize)),
            Self::Dropped => Ok(None),
            _ => Err(bad_index(index, axis, size)),
        }
    }
}

#[cold]
fn bad_index(index: i128, axis: usize, size: usize) -> Error {
    error!(Index, "index {index} is out of bounds for axis {axis} with size {size}")
}
