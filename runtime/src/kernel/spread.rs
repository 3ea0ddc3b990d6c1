//! Inputs that hold one value for each row, such as a row's maximum, and the loops that are compiled for them.
//!
//! Packing such an input costs a store and a load for each vector, and a loop for every combination costs
//! build time. So there are a few extra loops, for the common tier only.

use super::Input;
use crate::simd::Tier;

/// The number of a kernel's inputs that may be spread.
pub trait Arity {
    const INPUTS: usize;
    /// Whether its plain loop is compiled for AVX-512 too.
    const IS_FOR_EVERY_TIER: bool = true;
}

/// The arity of a library kernel.
pub struct Inputs<const COUNT: usize>;

impl<const COUNT: usize> Arity for Inputs<COUNT> {
    const INPUTS: usize = COUNT;
    const IS_FOR_EVERY_TIER: bool = false;
}

/// Which inputs a kernel lets the planner spread, on the common tier.
#[derive(Clone, Copy, PartialEq)]
pub enum Spreading {
    Never,
    /// Any one of them.
    One,
    /// Any of them, in rows of up to [`MAX_SPREAD`](super::MAX_SPREAD).
    Several,
}

impl Spreading {
    /// A loop for several costs each input a register and an instruction, which a long expression cannot spare.
    pub const fn of(inputs: usize) -> Self {
        match inputs {
            1..=2 => Self::One,
            3..=6 => Self::Several,
            _ => Self::Never,
        }
    }
}

/// What a loop knows of its inputs. It is a constant after inlining.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    None,
    Only(usize),
    Unknown,
}

/// Runs `body` in the loop that suits `inputs`, if any of them is spread.
#[inline(always)]
pub(super) fn run_spread<A: Arity, T, R>(
    tier: Tier,
    inputs: &[Input],
    out: &mut [T],
    body: &impl Fn(Tier, &mut [T], Spread) -> R,
) -> Option<R> {
    macro_rules! run {
        ($spread:expr) => {
            Some(tier.run_common(
                out,
                #[inline(always)]
                |tier, out| body(tier, out, $spread),
            ))
        };
    }
    if const { matches!(Spreading::of(A::INPUTS), Spreading::Never) } {
        return None;
    }
    let first = first_spread(inputs)?;
    if const { matches!(Spreading::of(A::INPUTS), Spreading::Several) } {
        run!(Spread::Unknown)
    } else if const { A::INPUTS == 2 } && first == 1 {
        run!(Spread::Only(1))
    } else {
        run!(Spread::Only(0))
    }
}

fn first_spread(inputs: &[Input]) -> Option<usize> {
    inputs.iter().position(Input::is_spread)
}
