//! A region that a sum reads. Only these are compiled with loops that add up their values.

use super::held::{Held, held};
use super::node::Node;
use super::region::{Region, visit_inputs};
use crate::element::Number;
use crate::error::Result;
use crate::kernel::{Input, Kernel, Lane, Output, Spreading, Summing, Sums, sum_block};
use crate::plan::Id;
use crate::plan::build::{Arg, Builder, Description, Source};
use crate::simd::Tier;

/// With more inputs, storing the values costs little beside computing them.
const MOST_INPUTS: usize = 4;

pub struct Summed<N>(pub(super) Region<N>);

#[inline(always)]
pub fn summed<N, T, A, K>(region: Held<Region<N>, T, A, K>) -> Held<Summed<N>, T, A, K> {
    held(Summed(region.0))
}

impl<N: Node> Summing for Summed<N> {
    unsafe fn sum(&self, tier: Tier, inputs: &[Input], out: Output, sums: Sums) {
        // SAFETY: the caller's promise: these are the inputs that the tree described.
        unsafe {
            sum_block::<Region<N>, _>(
                tier,
                inputs,
                out,
                sums,
                #[inline(always)]
                |lane: Lane| self.0.tree.value(&lane, 0, &mut false),
            );
        }
    }
}

impl<N: Node> Kernel for Summed<N> {
    fn spreading(&self) -> Spreading {
        self.0.spreading()
    }

    unsafe fn run(&self, tier: Tier, inputs: &[Input], out: Output) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.0.run(tier, inputs, out) }
    }

    fn summing(&self) -> Option<&dyn Summing> {
        if const { N::INPUTS <= MOST_INPUTS } { Some(self) } else { None }
    }
}

impl<N: Node> Source for Summed<N> {
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        builder.region(self)
    }

    fn describe<'a>(&'a self, description: &mut Description<'a>) -> bool {
        // SAFETY: this kernel computes the region's tree.
        unsafe { self.0.describe_with(self, description) }
    }

    fn visit_inputs<'a>(&'a self, visit: &mut dyn FnMut(Arg<'a>)) {
        visit_inputs(self, visit);
    }

    fn constant(&self) -> Option<Number> {
        self.0.constant()
    }
}
