//! What one subscript picks from one axis.

use crate::error::{Result, ensure, error};

/// Evenly spaced positions on an axis.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: usize,
    pub len: usize,
    pub step: isize,
}

impl Run {
    #[inline]
    pub fn whole(size: usize) -> Self {
        Self { start: 0, len: size, step: 1 }
    }

    /// Python's `start:stop:step`.
    pub fn slice([start, stop, step]: [Option<i128>; 3], size: usize) -> Result<Self> {
        let (size, step) = (size as i128, step.unwrap_or(1));
        ensure!(step != 0, Index, "the step of a slice is 0");
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let clamp = |bound: i128| (if bound < 0 { bound + size } else { bound }).clamp(low, high);
        let start = start.map_or(if step > 0 { low } else { high }, clamp);
        let stop = stop.map_or(if step > 0 { high } else { low }, clamp);
        let distance = (if step > 0 { stop - start } else { start - stop }).max(0) as usize;
        let step = step.clamp(-isize::MAX as i128, isize::MAX as i128) as isize;
        let len = if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) };
        Ok(Self { start: start.max(0) as usize, len, step })
    }

    /// Rust's `start..end` or `start..=end`.
    pub fn range(
        start: Option<i128>,
        end: Option<i128>,
        inclusive: bool,
        axis: usize,
        size: usize,
    ) -> Result<Self> {
        let (first, stop) =
            (start.unwrap_or(0), end.map_or(size as i128, |end| end.saturating_add(inclusive as i128)));
        if first < 0 || end.is_some_and(|end| end < 0) || first > stop || stop > size as i128 {
            let [start, end] = [start, end].map(|bound| bound.map_or(String::new(), |n| n.to_string()));
            let dots = if inclusive { "..=" } else { ".." };
            return Err(error!(
                Index,
                "range {start}{dots}{end} is out of bounds for axis {axis} with size {size}"
            ));
        }
        Ok(Self { start: first as usize, len: (stop - first) as usize, step: 1 })
    }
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
    pub fn allows(self, index: i128, size: usize) -> bool {
        match self {
            Self::Strict => (-(size as i128)..size as i128).contains(&index),
            Self::Clamped | Self::Wrapped => size > 0,
            Self::Dropped => true,
        }
    }

    /// The position that `index` means, or `None` for a dropped write.
    pub fn locate(self, index: i128, axis: usize, size: usize) -> Result<Option<usize>> {
        ensure!(
            self.allows(index, size),
            Index,
            "index {index} is out of bounds for axis {axis} with size {size}"
        );
        let size = size as i128;
        let position = match self {
            Self::Strict => index + if index < 0 { size } else { 0 },
            Self::Clamped => index.clamp(0, size - 1),
            Self::Wrapped => index.rem_euclid(size),
            Self::Dropped => index,
        };
        Ok((0..size).contains(&position).then_some(position as usize))
    }
}
