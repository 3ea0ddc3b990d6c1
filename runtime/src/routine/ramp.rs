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
                        let value = evenly(start, stop, last);
                        line.for_each(|(col, at)| *out.at(row, col) = value(at));
                    }
                }
            }
        }
        false
    }
}

/// The value at each position, from `start` at 0 to `stop` at `last`, as NumPy spaces them.
#[inline]
pub fn evenly(start: f64, stop: f64, last: usize) -> impl Fn(usize) -> f64 {
    // Halves keep the width finite.
    let scale = if (stop - start).is_finite() { 1.0 } else { 2.0 };
    let (first, step) = (start / scale, (stop / scale - start / scale) / last.max(1) as f64);
    move |at| match at {
        0 => start,
        _ if at == last => stop,
        _ => (first + at as i64 as f64 * step) * scale,
    }
}
