//! What the types say about an operand's extents and strides.
//!
//! Steps are only expectations: a `View` is taken to be dense, though it may have any strides. Each nest is guarded,
//! and an operand that differs is copied into the form that the nest expects.

use std::marker::PhantomData;

use super::{MAX_LANES, each_arity};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::strided::{LAST, MAX_RANK, Slots};

/// The static extents and the expected strides, by slot. `None` is known only at run time.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub rank: usize,
    pub extents: [Option<usize>; MAX_RANK],
    pub steps: [Option<isize>; MAX_RANK],
    /// Whether the elements may be those of the statement's target.
    pub of_target: bool,
    /// The number of first slots that hold what the value itself has one slot later, since an axis was inserted.
    pub shifted: usize,
}

impl Pattern {
    /// Contiguous elements in row-major order.
    pub const fn dense(rank: usize, extents: [Option<usize>; MAX_RANK]) -> Self {
        let (mut pattern, mut step, mut slot) = (
            Self { rank, extents, steps: [Some(0); MAX_RANK], of_target: false, shifted: 0 },
            Some(1_isize),
            MAX_RANK,
        );
        while slot > MAX_RANK - rank {
            slot -= 1;
            if pattern.varies(slot) {
                pattern.steps[slot] = step;
                step = match (step, extents[slot]) {
                    (Some(step), Some(size @ 1..)) => step.checked_mul(size as isize),
                    _ => None,
                };
            }
        }
        pattern
    }

    /// Whether it may have more than one element along a slot.
    pub const fn varies(&self, slot: usize) -> bool {
        !matches!(self.extents[slot], Some(1))
    }

    /// The slots along which it may have more than one element.
    pub const fn varying(&self) -> Slots {
        let (mut slots, mut slot) = (0, MAX_RANK - self.rank);
        while slot < MAX_RANK {
            (slots, slot) = (slots | (self.varies(slot) as u8) << slot, slot + 1);
        }
        Slots(slots)
    }

    /// The slots whose extents it gives.
    pub const fn statics(&self) -> Slots {
        let (mut slots, mut slot) = (0, 0);
        while slot < MAX_RANK {
            (slots, slot) = (slots | (self.extents[slot].is_some() as u8) << slot, slot + 1);
        }
        Slots(slots)
    }

    /// The view of one element along each of `slots`.
    pub const fn pinned(mut self, slots: Slots) -> Self {
        let mut slot = 0;
        while slot < MAX_RANK {
            if slots.has(slot) {
                (self.extents[slot], self.steps[slot]) = (Some(1), Some(0));
            }
            slot += 1;
        }
        self
    }

    /// The dense result of a reduction that keeps the `reduced` slots, with extent 1.
    pub const fn collapsed(&self, reduced: Slots) -> Self {
        Self::dense(self.rank, self.pinned(reduced).extents)
    }

    /// With an axis of extent 1 in `slot`. Those that were at or before it move forward.
    pub const fn with_axis_at(mut self, slot: usize) -> Self {
        let mut at = 0;
        while at < slot {
            (self.extents[at], self.steps[at]) = (self.extents[at + 1], self.steps[at + 1]);
            at += 1;
        }
        (self.extents[slot], self.steps[slot], self.shifted) = (Some(1), Some(0), slot + 1);
        self.rank += (self.rank < MAX_RANK && self.rank + slot >= LAST) as usize;
        self
    }
}

/// A type that stands for a [`Pattern`].
pub trait Patterned {
    const PATTERN: &'static Pattern;
}

/// The patterns of a nest's inputs: a tuple of [`Patterned`] types.
pub trait Patterns {
    const ALL: &'static [Pattern];
}

macro_rules! patterns {
    ($($Own:ident $k:tt)*) => {
        impl<$($Own: Patterned),*> Patterns for ($($Own,)*) {
            const ALL: &'static [Pattern] = &[$(*$Own::PATTERN),*];
        }
    };
}
each_arity!(patterns);

/// Dense elements with the axes `A`. If they are `PLANAR`, a short static last axis is the outermost in memory.
pub struct Dense<A, const PLANAR: bool = false>(PhantomData<A>);

impl<A: Axes, const PLANAR: bool> Patterned for Dense<A, PLANAR> {
    const PATTERN: &'static Pattern = &{
        let mut pattern =
            Pattern::dense(if A::Len::VALUE < MAX_RANK { A::Len::VALUE } else { MAX_RANK }, A::SLOTS);
        if PLANAR && matches!(A::SLOTS, [.., None, Some(2..=MAX_LANES)]) {
            pattern.steps = pattern.collapsed(Slots(1 << LAST)).steps;
            pattern.steps[LAST] = None;
        }
        pattern
    };
}

/// Dense elements with the axes `A`, which may be the target's.
pub struct OfTarget<A>(PhantomData<A>);

impl<A: Axes> Patterned for OfTarget<A> {
    const PATTERN: &'static Pattern = &Pattern { of_target: true, ..*Dense::<A>::PATTERN };
}
