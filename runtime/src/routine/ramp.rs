//! Evenly spaced values.

use super::{Kernel, Track};

/// Its one input holds no memory: the address of each byte in it is a position.
#[derive(Clone, Copy)]
pub enum Ramp {
    /// The positions themselves, as `i64`.
    Positions,
    /// `f64` values from `start`, that end on `stop` at position `last`.
    Between { start: f64, stop: f64, last: usize },
}

impl Kernel for Ramp {
    unsafe fn run(&self, tracks: &[Track], rows: usize, cols: usize) -> bool {
        let (out, positions) = (tracks[0], tracks[1]);
        for row in 0..rows {
            let line = (0..cols).map(|col| (col, positions.at::<u8>(row, col).addr()));
            // SAFETY: the caller's promise, and each element is within the block.
            unsafe {
                match *self {
                    Self::Positions => line.for_each(|(col, at)| *out.at(row, col) = at as i64),
                    Self::Between { start, stop, last } => {
                        let step = (stop - start) / last.max(1) as f64;
                        let value = |at| {
                            if at == 0 {
                                start
                            } else if at == last {
                                stop
                            } else {
                                start + at as i64 as f64 * step
                            }
                        };
                        line.for_each(|(col, at)| *out.at(row, col) = value(at));
                    }
                }
            }
        }
        false
    }
}
