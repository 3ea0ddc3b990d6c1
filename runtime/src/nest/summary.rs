//! What is known of a formula at compile time.

use crate::element::DType;

/// The facts from which the form of a nest is chosen.
#[derive(Clone, Copy)]
pub struct Summary {
    /// Four bits for each input: 0 if it is not read, and else one more than its [`DType`].
    pub reads: u64,
    /// The types as which it reads the element that it is about to overwrite: a bit for each [`DType`].
    pub current: u16,
    /// The number of its operations.
    pub operations: u16,
    /// Whether it is its one input, unchanged.
    pub copies: bool,
    /// Whether it calls the user's closure.
    pub is_opaque: bool,
    /// Whether it computes with floats.
    pub has_floats: bool,
    /// Whether it divides integers.
    pub traps: bool,
    /// Whether an element that nobody wants could make it fail: it calls a closure, or divides by other than a literal.
    pub is_wary: bool,
    /// Whether it is a 64-bit unsigned value that promotion has wrapped into a signed type.
    pub is_wrapped: bool,
    /// Whether its last step rounds an `f32` to `f16`.
    pub narrows: bool,
    /// Whether its last step converts an integer, so that no sum of it can overflow a float.
    pub is_whole: bool,
    /// Whether it is the square of what [`Formula::scaled`](super::Formula::scaled) scales.
    pub is_square: bool,
    /// Whether it seldom runs, and is compiled for the baseline alone.
    pub is_rare: bool,
}

impl Summary {
    pub const NOTHING: Self = Self {
        reads: 0,
        current: 0,
        operations: 0,
        copies: false,
        is_opaque: false,
        has_floats: false,
        traps: false,
        is_wary: false,
        is_wrapped: false,
        narrows: false,
        is_whole: false,
        is_square: false,
        is_rare: false,
    };

    /// The type as which an input is read, if it is.
    #[inline(always)]
    pub const fn dtype_of(&self, input: usize) -> Option<DType> {
        match self.reads >> (4 * input) & 15 {
            0 => None,
            code => Some(DType::ALL[code as usize - 1]),
        }
    }

    /// The lowest number of an input that is read.
    #[inline(always)]
    pub const fn first_input(&self) -> usize {
        self.reads.trailing_zeros() as usize / 4
    }

    /// All four bits of each input that is read.
    pub const fn inputs(&self) -> u64 {
        ((self.reads | self.reads >> 1 | self.reads >> 2 | self.reads >> 3) & (u64::MAX / 15)) * 15
    }

    /// Of an operation on both.
    pub const fn and(self, other: Self) -> Self {
        assert!((self.reads ^ other.reads) & self.inputs() & other.inputs() == 0, "an input has one type");
        Self {
            reads: self.reads | other.reads,
            current: self.current | other.current,
            operations: self.operations.saturating_add(other.operations),
            is_opaque: self.is_opaque | other.is_opaque,
            has_floats: self.has_floats | other.has_floats,
            traps: self.traps | other.traps,
            is_wary: self.is_wary | other.is_wary,
            ..Self::NOTHING
        }
    }
}
