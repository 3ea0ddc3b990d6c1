//! The nodes of a region's tree. rustc inlines a tree into one loop body.
//!
//! Shapes are no part of these types, so expressions of one form share their machine code.

use std::marker::PhantomData;

use super::quick::Quick;
use crate::element::{DType, Literals, Primitive};
use crate::kernel::Lane;
use crate::plan::build::{Arg, Description};

/// An elementwise expression. `describe`, `bind` and `value` all take its inputs in the same order.
pub trait Node: Sync {
    type Value: Primitive;
    /// The literals that it stands for, if any.
    type Literals: Literals;
    /// The number of tensors that it reads.
    const INPUTS: usize;
    /// The types as which it reads the element that it is about to overwrite: a bit for each, by [`bit_of`].
    const CURRENT: u16 = 0;
    /// Whether it is its one input, unchanged.
    const COPIES: bool = false;
    /// Whether it is a 64-bit unsigned value that promotion has wrapped into a signed type.
    const WRAPPED: bool = false;
    /// Whether its last step rounds an `f32` to `f16`.
    const NARROWS: bool = false;

    fn describe<'a>(&'a self, region: &mut Description<'a>);

    /// Gives `quick` its inputs, the first of them at `slot`.
    fn bind<'a>(&'a self, quick: &mut Quick<'a, '_>, slot: usize);

    /// Its value, if that is plainly the same everywhere.
    #[inline(always)]
    fn uniform(&self) -> Option<Self::Value> {
        None
    }

    /// Its value at one position. A zero divisor sets `fault`.
    ///
    /// # Safety
    /// From `slot` on, `lane` has the inputs that `describe` lists. If the tree holds [`Current`], the
    /// lane's current element is initialised and has each type in [`CURRENT`](Self::CURRENT).
    unsafe fn value(&self, lane: &Lane, slot: usize, fault: &mut bool) -> Self::Value;

    /// If it [`NARROWS`](Self::NARROWS), its value before that step.
    ///
    /// # Safety
    /// As for [`Node::value`].
    #[inline(always)]
    unsafe fn wide(&self, lane: &Lane, slot: usize, fault: &mut bool) -> f32 {
        // SAFETY: the caller's promise.
        unsafe { self.value(lane, slot, fault) }.cast_to()
    }
}

/// An input.
pub struct Leaf<'a, T> {
    pub(super) source: Arg<'a>,
    pub(super) element: PhantomData<T>,
}

impl<T: Primitive> Node for Leaf<'_, T> {
    type Value = T;
    type Literals = ();
    const INPUTS: usize = 1;
    const COPIES: bool = true;

    #[inline(always)]
    fn describe<'a>(&'a self, region: &mut Description<'a>) {
        region.input(self.source, T::DTYPE);
    }

    #[inline(always)]
    fn bind<'a>(&'a self, quick: &mut Quick<'a, '_>, slot: usize) {
        quick.bind(slot, self.source.access(), T::DTYPE);
    }

    #[inline(always)]
    unsafe fn value(&self, lane: &Lane, slot: usize, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { lane.get(slot) }
    }
}

/// A list of constants, which the planner converts to `T`. `Claims` are its extreme literals.
pub struct Listed<List, T, Claims>(pub(super) List, pub(super) PhantomData<fn() -> (T, Claims)>);

impl<List: Node, T: Primitive, Claims: Literals> Node for Listed<List, T, Claims> {
    type Value = T;
    type Literals = Claims;
    const INPUTS: usize = 1;
    const COPIES: bool = true;

    fn describe<'a>(&'a self, region: &mut Description<'a>) {
        assert!(List::COPIES, "a list is one input");
        self.0.describe(region);
        region.retype(T::DTYPE);
    }

    #[inline(always)]
    fn bind<'a>(&'a self, quick: &mut Quick<'a, '_>, _: usize) {
        quick.usable = false;
    }

    #[inline(always)]
    unsafe fn value(&self, lane: &Lane, slot: usize, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { lane.get(slot) }
    }
}

/// One value. If `Known` is a literal, the loop is compiled with it, which turns a division into shifts.
pub struct Splat<T, Known>(pub(super) T, pub(super) PhantomData<fn() -> Known>);

impl<T: Primitive, Known: Literals> Node for Splat<T, Known> {
    type Value = T;
    type Literals = Known;
    const INPUTS: usize = 0;

    #[inline(always)]
    fn describe<'a>(&'a self, region: &mut Description<'a>) {
        region.scalar();
    }

    #[inline(always)]
    fn bind<'a>(&'a self, _: &mut Quick<'a, '_>, _: usize) {}

    #[inline(always)]
    fn uniform(&self) -> Option<T> {
        Some(match Known::VALUE {
            Some(literal) => T::of_i128(literal),
            None => self.0,
        })
    }

    #[inline(always)]
    unsafe fn value(&self, _: &Lane, _: usize, _: &mut bool) -> T {
        match Known::VALUE {
            Some(literal) => T::of_i128(literal),
            None => self.0,
        }
    }
}

pub const fn bit_of<T: Primitive>() -> u16 {
    1 << T::DTYPE as u16
}

/// The element of the target that is about to be overwritten. It is the `x` on the right of `x = f(x)` if it
/// `IS_OPERAND`, and else the left side of `+=`.
pub struct Current<T, const IS_OPERAND: bool> {
    /// If the compiler sees that `max(x, 0)` may store the old element back, it makes the store conditional, which
    /// is many times slower. Merging an operand with this hides that.
    zero: T,
}

impl<T: Primitive, const IS_OPERAND: bool> Current<T, IS_OPERAND> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { zero: T::of_i64(0) }
    }
}

impl<T: Primitive, const IS_OPERAND: bool> Node for Current<T, IS_OPERAND> {
    type Value = T;
    type Literals = ();
    const INPUTS: usize = 0;
    const CURRENT: u16 = bit_of::<T>();

    #[inline(always)]
    fn describe<'a>(&'a self, region: &mut Description<'a>) {
        if IS_OPERAND { region.target() } else { region.scalar() }
    }

    #[inline(always)]
    fn bind<'a>(&'a self, _: &mut Quick<'a, '_>, _: usize) {}

    #[inline(always)]
    unsafe fn value(&self, lane: &Lane, _: usize, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        let current: T = unsafe { *lane.current.cast() };
        if IS_OPERAND { current.merged(self.zero) } else { current }
    }
}

/// How a [`Cast`] was asked for.
pub const PROMOTED: u8 = 0;
pub const EXPLICIT: u8 = 1;
pub const SATURATING: u8 = 2;

pub struct Cast<Inner, T, const HOW: u8>(pub(super) Inner, pub(super) PhantomData<T>);

impl<Inner: Node, T: Primitive, const HOW: u8> Cast<Inner, T, HOW> {
    const IS_NEEDLESS: bool =
        Inner::Value::DTYPE as u8 == T::DTYPE as u8 && size_of::<Inner::Value>() == size_of::<T>();

    #[inline(always)]
    fn convert(value: Inner::Value) -> T {
        if const { HOW == SATURATING } { value.saturate_to() } else { value.cast_to() }
    }
}

impl<Inner: Node, T: Primitive, const HOW: u8> Node for Cast<Inner, T, HOW> {
    type Value = T;
    type Literals = ();
    const INPUTS: usize = Inner::INPUTS;
    const CURRENT: u16 = Inner::CURRENT;
    const COPIES: bool = Inner::COPIES && Self::IS_NEEDLESS;
    const WRAPPED: bool =
        HOW == PROMOTED && matches!((Inner::Value::DTYPE, T::DTYPE), (DType::U64, DType::I64));
    const NARROWS: bool = match (Inner::Value::DTYPE, T::DTYPE) {
        (DType::F32, DType::F16) => true,
        (DType::F16, DType::F16) => Inner::NARROWS,
        _ => false,
    };

    #[inline(always)]
    fn describe<'a>(&'a self, region: &mut Description<'a>) {
        self.0.describe(region);
    }

    #[inline(always)]
    fn bind<'a>(&'a self, quick: &mut Quick<'a, '_>, slot: usize) {
        self.0.bind(quick, slot);
    }

    #[inline(always)]
    fn uniform(&self) -> Option<T> {
        Some(Self::convert(self.0.uniform()?))
    }

    #[inline(always)]
    unsafe fn value(&self, lane: &Lane, slot: usize, fault: &mut bool) -> T {
        // SAFETY: the caller's promise.
        let value = unsafe { self.0.value(lane, slot, fault) };
        #[cfg(all(feature = "half", target_arch = "x86_64"))]
        if const { matches!(Inner::Value::DTYPE, DType::F16) && !Self::IS_NEEDLESS } {
            return Cast::<Splat<f32, ()>, T, HOW>::convert(lane.widen(value));
        }
        Self::convert(value)
    }

    #[inline(always)]
    unsafe fn wide(&self, lane: &Lane, slot: usize, fault: &mut bool) -> f32 {
        // SAFETY: the caller's promise.
        unsafe {
            if const { Self::IS_NEEDLESS } {
                self.0.wide(lane, slot, fault)
            } else {
                self.0.value(lane, slot, fault).cast_to()
            }
        }
    }
}

/// What an operator may know of its loop and its arguments. All of it is constant after inlining.
#[derive(Clone, Copy)]
pub struct Facts {
    /// See [`Lane::native`].
    pub native: bool,
    /// Whether the last argument is a literal.
    pub literal: bool,
    /// [`Node::WRAPPED`] of the first and the last argument.
    pub wrapped: (bool, bool),
}

/// A function of a tuple of values.
pub trait Function<Arguments>: Sync {
    type Value: Primitive;
    /// Whether a zero as the last argument is an error.
    const TRAPS: bool = false;
    /// Whether it is the user's closure.
    const OPAQUE: bool = false;

    fn call(&self, arguments: Arguments, facts: Facts) -> Self::Value;
}

/// A function applied to a tuple of nodes.
pub struct Apply<F, Arguments> {
    pub(super) function: F,
    pub(super) arguments: Arguments,
    pub(super) text: &'static str,
}

macro_rules! arities {
    ($($arity:literal: $First:ident $Last:ident $last:tt [$($Node:ident $k:tt $($Before:ident)*),*];)*) => {$(
        impl<F: Function<($($Node::Value,)*)>, $($Node: Node),*> Apply<F, ($($Node,)*)> {
            /// A divisor that is one value is checked once, and then the statement cannot fail midway.
            #[inline(always)]
            fn may_fault(&self) -> bool {
                if const { F::TRAPS } { self.arguments.$last.uniform().is_none_or(|divisor| divisor == Primitive::of_i64(0)) } else { false }
            }
        }

        impl<F: Function<($($Node::Value,)*)>, $($Node: Node),*> Node for Apply<F, ($($Node,)*)> {
            type Value = F::Value;
            type Literals = ();
            const INPUTS: usize = 0 $(+ $Node::INPUTS)*;
            const CURRENT: u16 = 0 $(| $Node::CURRENT)*;

            #[inline(always)]
            fn describe<'a>(&'a self, region: &mut Description<'a>) {
                $(self.arguments.$k.describe(region);)*
                region.apply($arity, self.text, self.may_fault(), F::OPAQUE);
            }

            #[inline(always)]
            fn bind<'a>(&'a self, quick: &mut Quick<'a, '_>, slot: usize) {
                $(self.arguments.$k.bind(quick, slot $(+ $Before::INPUTS)*);)*
                quick.usable &= !self.may_fault();
                // A slow closure can be worth threads at any size.
                quick.opaque |= F::OPAQUE;
            }

            #[inline(always)]
            unsafe fn value(&self, lane: &Lane, slot: usize, fault: &mut bool) -> F::Value {
                // SAFETY: the caller's promise, and each argument's inputs follow those of the ones before it.
                let arguments = unsafe { ($(self.arguments.$k.value(lane, slot $(+ $Before::INPUTS)*, fault),)*) };
                if const { F::TRAPS } {
                    *fault |= arguments.$last == Primitive::of_i64(0);
                }
                let (literal, wrapped) = const { ($Last::Literals::VALUE.is_some(), ($First::WRAPPED, $Last::WRAPPED)) };
                self.function.call(arguments, Facts { native: lane.native, literal, wrapped })
            }
        }
    )*};
}

arities! {
    1: A A 0 [A 0];
    2: A B 1 [A 0, B 1 A];
    3: A C 2 [A 0, B 1 A, C 2 A B];
    4: A D 3 [A 0, B 1 A, C 2 A B, D 3 A B C];
}
