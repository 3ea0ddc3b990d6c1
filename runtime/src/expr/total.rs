//! The sum or mean of a short, contiguous value, computed where it stands. A dot product then needs no planner.

use std::ptr;

use super::call::Stage;
use super::held::{Held, held};
use super::kind::Kind;
use super::node::Node;
use super::quick::{MAX_INPUTS, Slot, product};
use super::shortcut::{bind_line, fold_small, is_small};
use super::summed::Summed;
use crate::element::{DType, Primitive};
use crate::error::Result;
use crate::kernel::{Input, Output, PARTIALS, Sums, plus};
use crate::ops::fold::{self, Fold};
use crate::plan::Id;
use crate::plan::build::{Access, Arg, Builder, Source};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::simd::Tier;
use crate::strided::{Extents, Memory};

/// A line is added up in parts of this length, and these one after another. Both keep the chains of additions as
/// short as the planner's.
const PART: usize = 2048;
const MOST_PARTS: usize = 8;

/// A reduction, and its result if that is known already.
pub struct Total<'a, T> {
    stage: Stage<'a>,
    value: Option<T>,
}

/// Tries to compute `stage`, which is the sum or the mean of `x`, if that leaves no axis.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn total<'a, N: Node, T, U, Left: Axes, A: Axes, K: Kind, L>(
    stage: Held<Stage<'a>, T, Left, K>,
    x: &Held<Summed<N>, U, A, L>,
    is_mean: bool,
) -> Held<Total<'a, N::Value>, T, Left, K> {
    let sum = if const { K::BATCHED || Left::Len::VALUE > 0 } {
        None
    } else if const { is_small::<A>() } {
        // SAFETY: a region that is held does not read its output.
        unsafe { fold_small::<N, A>(&x.0.0, plus) }.zip(A::SIZE)
    } else {
        let mut sum = N::Value::of_i64(0);
        // SAFETY: as above, and `sum` has room for an element with its tag.
        unsafe { sum_line(&x.0, N::Value::DTYPE, (&raw mut sum).cast()) }.map(|len| (sum, len))
    };
    let mean = |sum: N::Value, len| match N::Value::DTYPE {
        DType::F32 => N::Value::of_f32(sum.cast_to::<f32>() / len as f32),
        _ => N::Value::of_f64(sum.cast_to::<f64>() / len as f64),
    };
    held(Total { stage: stage.0, value: sum.map(|(sum, len)| if is_mean { mean(sum, len) } else { sum }) })
}

/// Writes the sum of a region, and gives its length, if its inputs form a short line.
///
/// # Safety
/// The region does not read its output. `sum` may be written as a `dtype`.
unsafe fn sum_line(region: Arg<'_>, dtype: DType, sum: *mut u8) -> Option<usize> {
    let (mut slots, tier) = ([Slot::EMPTY; MAX_INPUTS], Tier::current());
    let (kernel, count, extents) = bind_line(region, None, dtype, &mut slots)?;
    let (len, slots) = (product(extents), &slots[..count]);
    (dtype.is_total() && (1..=MOST_PARTS * PART).contains(&len)).then_some(())?;
    // SAFETY: the caller's promise. Each input has `len` elements of the type that the region takes, and the
    // region cannot fault.
    unsafe {
        let Some(kernel) = kernel else {
            fold::each_row(tier, Fold::Sum, dtype, 1, len, slots[0].first, 0, sum, false);
            return Some(len);
        };
        let summing = kernel.summing().filter(|_| tier.has_common())?;
        let (mut inputs, mut partials) = ([Input::rows(ptr::null(), 0); MAX_INPUTS], [0_u64; PARTIALS]);
        let partials = partials.as_mut_ptr().cast();
        for start in (0..len).step_by(PART) {
            for (input, slot) in inputs.iter_mut().zip(slots) {
                *input = Input::rows(slot.first.add(start * slot.size), 0);
            }
            let part = Output { ptr: partials, rows: 1, cols: PART.min(len - start) };
            summing.sum(tier, &inputs[..count], part, Sums::OfRows);
            fold::each_row(tier, Fold::Sum, dtype, 1, PARTIALS, partials, 0, sum, start > 0);
        }
    }
    Some(len)
}

impl<T: Primitive> Source for Total<'_, T> {
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        match self.memory(0) {
            Some(memory) => Ok(builder.load(&memory)),
            None => self.stage.build(builder),
        }
    }

    fn visit_inputs<'a>(&'a self, visit: &mut dyn FnMut(Arg<'a>)) {
        self.stage.visit_inputs(visit);
    }

    fn memory(&self, _: usize) -> Option<Memory> {
        Some(Memory::dense(ptr::from_ref(self.value.as_ref()?).cast_mut().cast(), T::DTYPE, Extents::SCALAR))
    }

    #[inline(always)]
    fn access(&self) -> Access<'_> {
        self.value
            .as_ref()
            .map_or(Access::Planned, |value| Access::Dense(ptr::from_ref(value).cast(), T::DTYPE, &[]))
    }
}
