//! What the operators of a formula implement.

use crate::element::Primitive;

/// What an operator may know of its loop and its arguments. All of it is constant after inlining.
#[derive(Clone, Copy)]
pub struct Facts {
    /// Whether the tier has a rounding instruction.
    pub native: bool,
    /// Whether the last argument is a literal.
    pub literal: bool,
    /// A bit for each argument that [is wrapped](super::Summary::is_wrapped).
    pub wrapped: u8,
    /// The lane that it computes.
    pub lane: isize,
}

impl Facts {
    /// What holds anywhere.
    pub const NONE: Self = Self { native: false, literal: false, wrapped: 0, lane: 0 };
}

/// A function of a tuple of values.
pub trait Function<Arguments>: Sync {
    type Value: Primitive;
    /// Whether a zero as the last argument is an error.
    const TRAPS: bool = false;
    /// Whether it is the user's closure.
    const OPAQUE: bool = false;
    /// Whether it adds or subtracts its last argument.
    const ADDS: bool = false;

    fn call(&self, arguments: Arguments, facts: Facts) -> Self::Value;
}
