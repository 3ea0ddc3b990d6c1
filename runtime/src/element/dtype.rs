//! The run-time tag of an element type, for the code that is not generic.

/// How an element is stored. `usize` and `isize` share the tag of the integer of their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// Storage only: moved, but converted to `f32` before any arithmetic.
    F16,
    /// Storage only, like `F16`.
    Bf16,
}

impl DType {
    /// The size of one element in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}
