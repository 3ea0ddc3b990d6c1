//! The nodes of an elementwise formula. rustc inlines a tree of them into one loop body.
//!
//! A formula holds only its run-time constants and closures. Its inputs are numbered, and come from a [`Position`].

use std::marker::PhantomData;
#[cfg(debug_assertions)]
use std::mem::offset_of;

use super::MAX_INPUTS;
use super::function::{Facts, Function};
use super::position::Position;
#[cfg(debug_assertions)]
use super::strips::{self, Action, Node};
use super::summary::Summary;
use crate::element::{DType, Literals, Number, Primitive};
use crate::routine::range::End;

/// An elementwise expression.
pub trait Formula: Sync {
    type Value: Primitive;
    /// The literals that it stands for, if any.
    type Literals: Literals;
    const SUMMARY: Summary;
    /// Itself, for a debug build to compute in [`strips`].
    #[cfg(debug_assertions)]
    const NODE: Node = Node::FUSED;

    /// Its value, if that is plainly the same everywhere.
    #[inline(always)]
    fn uniform(&self) -> Option<Self::Value> {
        None
    }

    /// Whether it may divide by zero. A divisor that is one value is checked here, once.
    #[inline(always)]
    fn may_fault(&self) -> bool {
        false
    }

    /// Its value at one position. A zero divisor sets `fault`.
    ///
    /// # Safety
    /// `at` has the inputs that the summary lists. If that lists the current element, it is initialised and has each
    /// type that is listed.
    unsafe fn value(&self, at: &Position, fault: &mut bool) -> Self::Value;

    /// If it [narrows](Summary::narrows), its value before that step.
    ///
    /// # Safety
    /// As for [`Formula::value`].
    #[inline(always)]
    unsafe fn wide(&self, at: &Position, fault: &mut bool) -> f32 {
        // SAFETY: the caller's promise.
        unsafe { self.value(at, fault) }.cast_to()
    }

    /// Its value times the factor for that end, if it is a float.
    ///
    /// # Safety
    /// As for [`Formula::value`].
    #[inline(always)]
    unsafe fn scaled(&self, at: &Position, fault: &mut bool, end: End) -> Self::Value {
        // SAFETY: the caller's promise.
        let [re, im] = unsafe { self.value(at, fault) }.parts_as::<f64>();
        let factor = end.factor::<Self::Value>().cast_to::<f64>();
        Primitive::of_parts([re * factor, im * factor])
    }
}

/// The node of a formula that is [uniform](Formula::uniform).
#[cfg(debug_assertions)]
const fn constant<F: Formula>() -> Node {
    unsafe fn write<F: Formula>(formula: *const u8, out: *mut u8) {
        // SAFETY: a node is given its own formula, and room for a value.
        unsafe { *out.cast() = (*formula.cast::<F>()).uniform().expect("it is uniform") };
    }
    Node::of::<F::Value>(Action::Constant(write::<F>))
}

/// The input with this number.
pub struct Leaf<T, const INPUT: usize>(pub(crate) PhantomData<T>);

impl<T: Primitive, const INPUT: usize> Formula for Leaf<T, INPUT> {
    type Value = T;
    type Literals = ();
    const SUMMARY: Summary = {
        assert!(INPUT < MAX_INPUTS && size_of::<T>() == T::DTYPE.size());
        Summary { reads: (T::DTYPE as u64 + 1) << (4 * INPUT), copies: true, ..Summary::NOTHING }
    };
    #[cfg(debug_assertions)]
    const NODE: Node = Node::of::<T>(Action::Operand(1 + INPUT));

    #[inline(always)]
    unsafe fn value(&self, at: &Position, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { at.read(1 + INPUT) }
    }
}

/// A list of constants, which is converted to `T` before any loop. `Claims` are its extreme literals.
pub struct ListLeaf<List, T, Claims>(pub(crate) Marker<(List, T, Claims)>);

/// Names a type without holding one, and so is always `Sync`.
type Marker<X> = PhantomData<fn() -> X>;

impl<List: Formula, T: Primitive, Claims: Literals> Formula for ListLeaf<List, T, Claims> {
    type Value = T;
    type Literals = Claims;
    const SUMMARY: Summary = {
        assert!(List::SUMMARY.copies && size_of::<T>() == T::DTYPE.size(), "a list is one input");
        Summary { reads: (T::DTYPE as u64 + 1) << (4 * List::SUMMARY.first_input()), ..List::SUMMARY }
    };
    #[cfg(debug_assertions)]
    const NODE: Node = Node::of::<T>(Action::Operand(1 + Self::SUMMARY.first_input()));

    #[inline(always)]
    unsafe fn value(&self, at: &Position, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { at.read(const { 1 + Self::SUMMARY.first_input() }) }
    }
}

/// One value. If `Known` is a literal, the loop is compiled with it, which turns a division into shifts.
pub struct Splat<T, Known>(pub(crate) T, pub(crate) PhantomData<fn() -> Known>);

impl<T: Primitive, Known: Literals> Formula for Splat<T, Known> {
    type Value = T;
    type Literals = Known;
    const SUMMARY: Summary = Summary::NOTHING;
    #[cfg(debug_assertions)]
    const NODE: Node = constant::<Self>();

    #[inline(always)]
    fn uniform(&self) -> Option<T> {
        Some(self.get())
    }

    #[inline(always)]
    unsafe fn value(&self, _: &Position, _: &mut bool) -> T {
        self.get()
    }
}

impl<T: Primitive, Known: Literals> Splat<T, Known> {
    /// The literal, if it is an integer that a debug build converts without a call.
    const SMALL: Option<i64> = match Known::VALUE {
        Some(Number::Int(value)) if value as i64 as i128 == value => Some(value as i64),
        _ => None,
    };

    #[inline(always)]
    fn get(&self) -> T {
        if const { Known::VALUE.is_none() } {
            self.0
        } else if const { Self::SMALL.is_some() } {
            T::of_i64(const { if let Some(value) = Self::SMALL { value } else { 0 } })
        } else {
            const { if let Some(literal) = Known::VALUE { literal } else { Number::Int(0) } }.cast()
        }
    }
}

/// The element of the target that is about to be overwritten. It is the `x` on the right of `x = f(x)` if it
/// `IS_OPERAND`, and else the left side of `+=`.
#[derive(Clone, Copy)]
pub struct Current<T, const IS_OPERAND: bool> {
    /// If the compiler sees that `max(x, 0)` may store the old element back, it makes the store conditional, which
    /// is many times slower. Merging an operand with this hides that.
    pub(super) zero: T,
}

impl<T: Primitive, const IS_OPERAND: bool> Current<T, IS_OPERAND> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { zero: T::of_i64(0) }
    }
}

impl<T: Primitive, const IS_OPERAND: bool> Formula for Current<T, IS_OPERAND> {
    type Value = T;
    type Literals = ();
    const SUMMARY: Summary = Summary { current: 1 << T::DTYPE as u16, ..Summary::NOTHING };
    #[cfg(debug_assertions)]
    const NODE: Node = Node::of::<T>(Action::Operand(0));

    #[inline(always)]
    unsafe fn value(&self, at: &Position, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        let current: T = unsafe { *(&raw const at.current as *const T) };
        if IS_OPERAND { current.merged(self.zero) } else { current }
    }
}

/// How a [`Cast`] was asked for.
pub const PROMOTED: u8 = 0;
pub const EXPLICIT: u8 = 1;
pub const SATURATING: u8 = 2;

/// Spares a debug build the calls of a conversion.
#[repr(C)]
union Relabelled<From: Copy, To: Copy> {
    from: From,
    to: To,
}

/// Converts a value to `T`.
pub struct Convert<T, const SATURATES: bool>(PhantomData<T>);

impl<From: Primitive, T: Primitive, const SATURATES: bool> Function<(From,)> for Convert<T, SATURATES> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (value,): (From,), _: Facts) -> T {
        // Only generic code gets this far.
        const {
            assert!(
                T::DTYPE.is_complex() || !From::DTYPE.is_complex(),
                "a complex number is cast to a real type"
            )
        };
        if const { SATURATES } { value.saturate_to() } else { value.cast_to() }
    }
}

pub struct Cast<Inner, T, const HOW: u8>(pub(crate) Inner, pub(crate) PhantomData<T>);

impl<Inner: Formula, T: Primitive, const HOW: u8> Cast<Inner, T, HOW> {
    const IS_NEEDLESS: bool =
        Inner::Value::DTYPE as u8 == T::DTYPE as u8 && size_of::<Inner::Value>() == size_of::<T>();
    #[cfg(debug_assertions)]
    const ARGUMENTS: &[Node] = &[Inner::NODE.at(offset_of!(Self, 0))];

    #[inline(always)]
    fn convert(value: Inner::Value) -> T {
        if const { HOW == SATURATING } {
            Convert::<T, true>(PhantomData).call((value,), Facts::NONE)
        } else {
            Convert::<T, false>(PhantomData).call((value,), Facts::NONE)
        }
    }
}

impl<Inner: Formula, T: Primitive, const HOW: u8> Formula for Cast<Inner, T, HOW> {
    type Value = T;
    type Literals = ();
    const SUMMARY: Summary = Summary {
        copies: Inner::SUMMARY.copies && Self::IS_NEEDLESS,
        is_wrapped: HOW == PROMOTED && matches!((Inner::Value::DTYPE, T::DTYPE), (DType::U64, DType::I64)),
        is_whole: !Inner::Value::DTYPE.is_inexact(),
        narrows: match (Inner::Value::DTYPE, T::DTYPE) {
            (DType::F32, DType::F16) => true,
            (DType::F16, DType::F16) => Inner::SUMMARY.narrows,
            _ => false,
        },
        ..Inner::SUMMARY
    };
    #[cfg(debug_assertions)]
    const NODE: Node = match () {
        _ if Self::IS_NEEDLESS => Self::ARGUMENTS[0],
        _ if Inner::NODE.is_constant() => constant::<Self>(),
        _ if HOW == SATURATING => {
            Node::plain::<T>(strips::unary::<Convert<T, true>, Inner::Value>, Self::ARGUMENTS)
        }
        _ => Node::plain::<T>(strips::unary::<Convert<T, false>, Inner::Value>, Self::ARGUMENTS),
    };

    #[inline(always)]
    fn uniform(&self) -> Option<T> {
        Some(Self::convert(self.0.uniform()?))
    }

    #[inline(always)]
    fn may_fault(&self) -> bool {
        (const { Inner::SUMMARY.traps }) && self.0.may_fault()
    }

    #[inline(always)]
    unsafe fn value(&self, at: &Position, fault: &mut bool) -> T {
        // SAFETY: the caller's promise.
        let value = unsafe { self.0.value(at, fault) };
        if const { Self::IS_NEEDLESS } {
            // SAFETY: types with one tag and one size hold the same values.
            return unsafe { Relabelled { from: value }.to };
        }
        #[cfg(all(feature = "half", target_arch = "x86_64"))]
        if const { matches!(Inner::Value::DTYPE, DType::F16) } {
            // SAFETY: the nest runs on the level of its position.
            return Cast::<Splat<f32, ()>, T, HOW>::convert(unsafe {
                super::f16c::widen(at.level, value.cast_to())
            });
        }
        Self::convert(value)
    }

    #[inline(always)]
    unsafe fn wide(&self, at: &Position, fault: &mut bool) -> f32 {
        // SAFETY: the caller's promise.
        unsafe {
            if const { Self::IS_NEEDLESS } {
                self.0.wide(at, fault)
            } else {
                self.0.value(at, fault).cast_to()
            }
        }
    }
}

/// A function applied to a tuple of formulas.
pub struct Apply<F, Arguments> {
    pub(crate) function: F,
    pub(crate) arguments: Arguments,
}

macro_rules! arities {
    ($($each:ident $Last:ident $last:tt [$($Own:ident $k:tt),*];)*) => {$(
        impl<F, $($Own: Formula),*> Apply<F, ($($Own,)*)> {
            const FACTS: Facts = Facts {
                literal: $Last::Literals::VALUE.is_some(),
                wrapped: $(($Own::SUMMARY.is_wrapped as u8) << $k)|*,
                ..Facts::NONE
            };
            #[cfg(debug_assertions)]
            const ARGUMENTS: &[Node] = &[$($Own::NODE.at(offset_of!(Self, arguments.$k))),*];
        }

        impl<F: Function<($($Own::Value,)*)>, $($Own: Formula),*> Formula for Apply<F, ($($Own,)*)> {
            type Value = F::Value;
            type Literals = ();
            const SUMMARY: Summary = Summary {
                operations: 1,
                is_opaque: F::OPAQUE,
                has_floats: $Last::Value::DTYPE.is_inexact(),
                traps: F::TRAPS,
                is_wary: F::OPAQUE || F::TRAPS && $Last::Literals::VALUE.is_none(),
                ..Summary::NOTHING
            }$(.and($Own::SUMMARY))*;
            #[cfg(debug_assertions)]
            const NODE: Node = Node::of::<F::Value>(Action::Applied {
                each: strips::$each::<F, $($Own::Value),*>,
                offset: offset_of!(Self, function),
                facts: Self::FACTS,
                arguments: Self::ARGUMENTS,
            });

            #[inline(always)]
            fn uniform(&self) -> Option<F::Value> {
                if const { F::OPAQUE } { None } else { Some(self.function.call(($(self.arguments.$k.uniform()?,)*), Self::FACTS)) }
            }

            #[inline(always)]
            fn may_fault(&self) -> bool {
                (const { F::TRAPS }) && self.arguments.$last.uniform().is_none_or(|divisor| divisor == Primitive::of_i64(0))
                    $(|| const { $Own::SUMMARY.traps } && self.arguments.$k.may_fault())*
            }

            #[inline(always)]
            unsafe fn value(&self, at: &Position, fault: &mut bool) -> F::Value {
                // SAFETY: the caller's promise, and the summary covers each argument's.
                let arguments = unsafe { ($(self.arguments.$k.value(at, fault),)*) };
                if const { F::TRAPS } {
                    *fault |= arguments.$last == Primitive::of_i64(0);
                }
                let (literal, wrapped) = (const { Self::FACTS.literal }, const { Self::FACTS.wrapped });
                self.function.call(arguments, Facts { native: at.rounds_natively, literal, wrapped, lane: at.lane })
            }
        }
    )*};
}

arities! {
    unary A 0 [A 0];
    binary B 1 [A 0, B 1];
    ternary C 2 [A 0, B 1, C 2];
    quaternary D 3 [A 0, B 1, C 2, D 3];
}
