//! A finished tree: a kernel, and the source that puts it in a graph.

use super::context::Context;
use super::held::{Held, held};
use super::node::{Node, bit_of};
use super::term::{Expr, Nature, Term, fold};
use super::typing::Type;
use crate::element::{FitIn, Number, Primitive, Promote};
use crate::error::Result;
use crate::kernel::{Arity, Input, Kernel, Lane, Output, Spreading, map_block};
use crate::plan::Id;
use crate::plan::build::{Arg, Builder, Description, Source};
use crate::simd::Tier;

pub struct Region<N> {
    pub(super) tree: N,
    /// A constant's value is not of an element type, and is computed before any loop.
    is_constant: bool,
}

impl<N: Node> Region<N> {
    /// A region that does not read its output.
    #[inline(always)]
    pub(super) fn new(tree: N, is_constant: bool) -> Self {
        if const { N::CURRENT != 0 } {
            panic!("only an assignment can read the element that it overwrites");
        }
        Self { tree, is_constant }
    }

    /// A region that may read the element that it overwrites, as its own type.
    #[inline(always)]
    pub(super) fn updating(tree: N) -> Self {
        if const { N::CURRENT & !bit_of::<N::Value>() != 0 } {
            panic!("the element type of a target");
        }
        Self { tree, is_constant: false }
    }
}

impl<N: Node> Arity for Region<N> {
    const INPUTS: usize = N::INPUTS;
}

impl<N: Node> Kernel for Region<N> {
    fn spreading(&self) -> Spreading {
        const { Spreading::of(N::INPUTS) }
    }

    unsafe fn run(&self, tier: Tier, inputs: &[Input], out: Output) -> bool {
        #[cfg(all(feature = "half", target_arch = "x86_64"))]
        if const { N::NARROWS && N::CURRENT == 0 } {
            // SAFETY: the caller's promise.
            return unsafe { self.run_narrowing(tier, inputs, out) };
        }
        // SAFETY: the caller's promise: these are the inputs that the tree described.
        unsafe {
            map_block::<Self, _>(
                tier,
                inputs,
                out,
                #[inline(always)]
                |lane: Lane, fault: &mut bool| self.tree.value(&lane, 0, fault),
            )
        }
    }
}

#[cfg(all(feature = "half", target_arch = "x86_64"))]
impl<N: Node> Region<N> {
    /// # Safety
    /// As for [`Kernel::run`], with a tree that narrows and does not hold `Current`.
    unsafe fn run_narrowing(&self, tier: Tier, inputs: &[Input], out: Output) -> bool {
        // SAFETY: the caller's promise. Each piece lies within the block, and `map_block` fills it.
        unsafe {
            crate::kernel::narrow_block(tier, out, &|row, col, piece| {
                map_block::<Self, _>(
                    tier,
                    inputs,
                    piece,
                    #[inline(always)]
                    move |lane: Lane, fault: &mut bool| {
                        let (row, col) = (row + lane.row, col + lane.col);
                        self.tree.wide(&Lane { row, col, ..lane }, 0, fault)
                    },
                )
            })
        }
    }
}

pub(super) fn visit_inputs<'a>(region: Arg<'a>, visit: &mut dyn FnMut(Arg<'a>)) {
    let description = &mut Description::new();
    region.describe(description);
    description.inputs().for_each(|(source, _)| visit(source));
}

impl<N: Node> Source for Region<N> {
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        if const { N::INPUTS == 0 } && self.is_constant {
            return builder.settled(fold(&self.tree).expect("a constant has a value"));
        }
        builder.region(self)
    }

    fn visit_inputs<'a>(&'a self, visit: &mut dyn FnMut(Arg<'a>)) {
        visit_inputs(self, visit);
    }

    fn describe<'a>(&'a self, description: &mut Description<'a>) -> bool {
        // SAFETY: this is the region's own kernel.
        unsafe { self.describe_with(self, description) }
    }

    #[inline(always)]
    fn constant(&self) -> Option<Number> {
        fold(&self.tree)
    }
}

impl<N: Node> Region<N> {
    /// # Safety
    /// `kernel` computes this region's tree.
    #[inline(always)]
    pub(super) unsafe fn describe_with<'a>(
        &'a self,
        kernel: &'a impl Kernel,
        description: &mut Description<'a>,
    ) -> bool {
        if const { size_of::<N::Value>() != N::Value::DTYPE.size() } {
            return false;
        }
        self.tree.describe(description);
        let kernel: Option<&dyn Kernel> = if const { N::COPIES } { None } else { Some(kernel) };
        // SAFETY: the caller's promise.
        unsafe { description.computed_by(kernel, N::Value::DTYPE) };
        !self.is_constant
    }
}

/// Ends a region.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hold<N: Node, T: Promote<Nature: Nature>, A, K>(x: Expr<N, T, A, K>) -> Held<Region<N>, T, A, K> {
    held(Region::new(x.0, T::Nature::IS_CONSTANT))
}

/// Ends a region in the element type of a stage.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn hold_as<T: Promote<Nature: Nature>, A, K, X: Term<Literals: FitIn<T::Repr>>>(
    cx: &Context,
    text: &'static str,
    _: Type<T, A, K>,
    x: X,
) -> Held<Region<X::As<T::Repr>>, T, X::Axes, X::Kind> {
    held(Region::new(x.convert(cx, text), T::Nature::IS_CONSTANT))
}

/// The value of a `let`: a constant stays one, and a list settles.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn name<
    T: Promote<Nature: Nature>,
    X: Term<Type: Promote<Nature: Nature<Keeping<X::Type> = T>>, Literals: FitIn<T::Repr>>,
>(
    cx: &Context,
    text: &'static str,
    x: X,
) -> Held<Region<X::As<T::Repr>>, T, X::Axes, X::Kind> {
    hold_as(cx, text, super::typing::any::<T, (), ()>(), x)
}
