//! Values that read no elements: ranges and shapes.

use super::Builder;
use crate::element::{DType, Number};
use crate::error::{Result, ensure};
use crate::kernel::Routine;
use crate::plan::graph::Id;
use crate::strided::Extents;

impl Builder<'_> {
    /// `0..count` in `i64`, for a type whose largest value is `limit`.
    pub fn arange(&mut self, count: usize, limit: i128) -> Result<Id> {
        ensure!(
            count as i128 - 1 <= limit,
            Overflow,
            "a range of {count} values passes {limit}, the largest of its type"
        );
        let extents = Extents::new(&[count])?;
        Ok(self.positions(extents, 0, extents.row_major()))
    }

    /// In `f64`.
    pub fn linspace(&mut self, start: f64, stop: f64, count: usize) -> Result<Id> {
        let positions = self.arange(count, i128::MAX)?;
        // SAFETY: a ramp takes one `i64`, and gives `f64`.
        unsafe {
            self.routine(Routine::Ramp { start, stop, last: count as i64 - 1 }, DType::F64, &[positions])
        }
    }

    pub fn shape(&mut self, x: Id) -> Result<Id> {
        let extents = self[x].extents;
        self.filled(DType::I64, Extents::of_checked(&[extents.rank()]), |axis| {
            Number::Int(extents[axis] as i128)
        })
    }
}
