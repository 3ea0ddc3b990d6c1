//! Reductions, and the other functions that work along an axis.
//!
//! Only four folds exist as loops. The rest are graphs of those, which slabs then keep in cache.

use super::Builder;
use super::views::AxisList;
use crate::element::{DType, Number, Primitive};
use crate::error::{Result, ensure};
use crate::kernel::Routine;
use crate::ops::extreme;
use crate::ops::fold::Fold;
use crate::ops::math::Unary;
use crate::plan::graph::{Id, Stage};
use crate::strided::{MAX_RANK, Slots};

/// The axes to reduce.
#[derive(Clone, Copy)]
pub enum Over {
    All,
    Numbers(&'static [i32]),
    Names(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Sum,
    Prod,
    Mean,
    Var,
    Std,
    Min,
    Max,
    /// Gives `i64`, as the next does.
    Argmin,
    Argmax,
    Any,
    All,
}

fn assert_summable(dtype: DType) {
    assert!(dtype.is_total(), "a sum in {dtype:?}");
}

impl Builder<'_> {
    /// `x` already has the type in which the reduction works.
    pub fn reduce(
        &mut self,
        x: Id,
        reduction: Reduction,
        over: Over,
        keepdims: bool,
        ddof: i128,
    ) -> Result<Id> {
        let (extents, layout) = (self[x].extents, self[x].layout);
        let axes = match over {
            Over::All => (0..extents.rank()).collect(),
            Over::Numbers(numbers) => self.axes_numbered(x, numbers)?,
            Over::Names(names) => self.axes_named(x, names)?,
        };
        let slots = Slots::matching(|slot| axes.iter().any(|&axis| extents.slot_of(axis) == slot));
        let result = match reduction {
            Reduction::Sum => self.fold(x, Fold::Sum, slots, Some(0)),
            Reduction::Prod => self.fold(x, Fold::Prod, slots, Some(1)),
            Reduction::Min => self.fold(x, Fold::Min, slots, None),
            Reduction::Max => self.fold(x, Fold::Max, slots, None),
            Reduction::Any => self.fold(x, Fold::Max, slots, Some(0)),
            Reduction::All => self.fold(x, Fold::Min, slots, Some(1)),
            Reduction::Mean => self.average(x, slots, 0),
            Reduction::Var => self.variance(x, slots, ddof),
            Reduction::Std => {
                self.variance(x, slots, ddof).and_then(|x| self.math(Routine::SquareRoot, &[x]))
            }
            Reduction::Argmin => self.position_of(x, Fold::Min, slots),
            Reduction::Argmax => self.position_of(x, Fold::Max, slots),
        }?;
        let result = self.named(result, layout);
        if keepdims {
            return Ok(result);
        }
        self.keep_axes(result, &(0..extents.rank()).filter(|axis| !axes.contains(axis)).collect::<AxisList>())
    }

    fn count_in(&self, x: Id, slots: Slots) -> usize {
        slots.iter().map(|slot| self[x].extents.slots()[slot]).product()
    }

    /// Folds `slots` to extent 1. `identity` is the value for no elements.
    fn fold(&mut self, x: Id, fold: Fold, slots: Slots, identity: Option<i128>) -> Result<Id> {
        let (dtype, extents) = (self[x].dtype, self[x].extents);
        match fold {
            Fold::Sum | Fold::Prod => assert_summable(dtype),
            Fold::Min | Fold::Max => {
                assert!(!matches!(dtype, DType::F16 | DType::Bf16), "a fold in {dtype:?}")
            }
        }
        match self.count_in(x, slots) {
            0 => {
                ensure!(
                    identity.is_some(),
                    Empty,
                    "there is no extreme over an empty axis of shape {extents}"
                );
                let identity = self.constant(Number::Int(identity.unwrap_or_default()), dtype)?;
                self.broadcast_to(identity, extents.collapsed(slots))
            }
            1 => Ok(x),
            _ => Ok(self.stage(Stage::Reduce(fold), dtype, extents.collapsed(slots), &[x])),
        }
    }

    fn average(&mut self, x: Id, slots: Slots, ddof: i128) -> Result<Id> {
        let (sum, count) = (self.fold(x, Fold::Sum, slots, Some(0))?, self.count_in(x, slots) as i128);
        let divisor = if count > ddof.max(0) { count.saturating_sub(ddof) as f64 } else { f64::NAN };
        self.math(|dtype| Routine::DivideBy(divisor, dtype), &[sum])
    }

    /// In two passes, so that an offset in the data cancels nothing.
    fn variance(&mut self, x: Id, slots: Slots, ddof: i128) -> Result<Id> {
        let mean = self.average(x, slots, 0)?;
        let squares = self.math(Routine::SquaredDifference, &[x, mean])?;
        self.average(squares, slots, ddof)
    }

    /// The first position that holds the extreme, which is the least of those that do.
    fn position_of(&mut self, x: Id, fold: Fold, slots: Slots) -> Result<Id> {
        let is_short = slots == Slots(1 << (MAX_RANK - 1))
            && (2..=extreme::LONGEST_ROW).contains(&self.count_in(x, slots));
        if is_short && self.memory(x).is_some_and(|memory| memory.is_dense()) {
            let extents = self[x].extents.collapsed(slots);
            return Ok(self.stage(Stage::Extreme(fold), DType::I64, extents, &[x]));
        }
        let (extreme, dtype) = (self.fold(x, fold, slots, None)?, self[x].dtype);
        let reduced = self[x].extents.collapsed(Slots(!slots.0));
        let positions = self.positions(reduced, 0, reduced.row_major());
        // SAFETY: these are the inputs that the routine documents.
        let matches =
            unsafe { self.routine(Routine::PositionOfMatch(dtype), DType::I64, &[x, extreme, positions])? };
        self.fold(matches, Fold::Min, slots, None)
    }

    pub fn softmax(&mut self, x: Id, axis: i32) -> Result<Id> {
        let (extents, layout) = (self[x].extents, self[x].layout);
        let slots = Slots(1 << extents.slot_of(extents.axis(axis)?));
        let peak = self.fold(x, Fold::Max, slots, Some(0))?;
        let shifted = self.math(Routine::Subtract, &[x, peak])?;
        let weights = self.math(|dtype| Routine::Unary(Unary::Exp, dtype), &[shifted])?;
        let total = self.fold(weights, Fold::Sum, slots, Some(0))?;
        let result = self.math(Routine::Divide, &[weights, total])?;
        Ok(self.named(result, layout))
    }

    pub fn cumsum(&mut self, x: Id, axis: i32) -> Result<Id> {
        assert_summable(self[x].dtype);
        self.along(x, axis, self[x].dtype, |slot| Stage::Cumsum { slot })
    }

    pub fn sort(&mut self, x: Id, axis: i32, descending: bool, positions: bool) -> Result<Id> {
        assert!(!matches!(self[x].dtype, DType::F16 | DType::Bf16), "sorting a storage type");
        let dtype = if positions { usize::DTYPE } else { self[x].dtype };
        self.along(x, axis, dtype, |slot| Stage::Sort { slot, descending, positions })
    }

    fn along(&mut self, x: Id, axis: i32, dtype: DType, stage: impl Fn(usize) -> Stage) -> Result<Id> {
        let (extents, layout) = (self[x].extents, self[x].layout);
        let result = self.stage(stage(extents.slot_of(extents.axis(axis)?)), dtype, extents, &[x]);
        Ok(self.named(result, layout))
    }
}
