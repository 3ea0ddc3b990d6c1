//! The run-time tag of an element type, for the code that is not generic.

use std::alloc::Layout;
use std::fmt;

/// An element type as a value. It displays as the Rust type's name.
///
/// `usize` and `isize` count as the integers of their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`
    Bool,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `half::f16`, which is only stored: arithmetic converts it to `f32`.
    F16,
    /// `half::bf16`, likewise.
    Bf16,
    /// `num_complex::Complex<f32>`
    Complex32,
    /// `num_complex::Complex<f64>`
    Complex64,
}

/// Room for one element of any type.
#[cfg(feature = "complex")]
pub type Largest = (u64, u64);
#[cfg(not(feature = "complex"))]
pub type Largest = u64;

impl DType {
    /// Each tag, at the position of its discriminant.
    pub(crate) const ALL: [Self; 15] = {
        use DType::*;
        [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, F16, Bf16, Complex32, Complex64]
    };

    /// The size of one element in bytes.
    #[inline(always)]
    pub const fn size(self) -> usize {
        // The logarithm of each, in four bits. A `match` on a tag that is no constant would become an indirect jump.
        const SHIFTS: u64 = {
            let (mut shifts, mut at) = (0, 0);
            while at < DType::ALL.len() {
                let size = DType::ALL[at].layout().size();
                assert!(size.is_power_of_two());
                (shifts, at) = (shifts | (size.ilog2() as u64) << (4 * at), at + 1);
            }
            shifts
        };
        1 << (SHIFTS >> (4 * self as u32) & 0xF)
    }

    /// The size and alignment of the Rust type.
    #[inline(always)]
    pub(crate) const fn layout(self) -> Layout {
        match self {
            Self::Bool | Self::U8 | Self::I8 => Layout::new::<u8>(),
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => Layout::new::<u16>(),
            Self::U32 | Self::I32 => Layout::new::<u32>(),
            Self::U64 | Self::I64 => Layout::new::<u64>(),
            Self::F32 => Layout::new::<f32>(),
            Self::F64 => Layout::new::<f64>(),
            Self::Complex32 => Layout::new::<[f32; 2]>(),
            Self::Complex64 => Layout::new::<[f64; 2]>(),
        }
    }

    #[inline(always)]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::F16 | Self::Bf16)
    }

    #[inline(always)]
    pub(crate) const fn is_complex(self) -> bool {
        matches!(self, Self::Complex32 | Self::Complex64)
    }

    /// The type of its real part.
    #[inline(always)]
    pub(crate) const fn part(self) -> Self {
        match self {
            Self::Complex32 => Self::F32,
            Self::Complex64 => Self::F64,
            real => real,
        }
    }

    /// The number of its parts.
    #[inline(always)]
    pub(crate) const fn parts(self) -> usize {
        1 + self.is_complex() as usize
    }

    /// Whether it is made of floats.
    #[inline(always)]
    pub(crate) const fn is_inexact(self) -> bool {
        self.part().is_float()
    }

    #[inline(always)]
    pub(crate) const fn is_integer(self) -> bool {
        !self.is_inexact() && !matches!(self, Self::Bool)
    }

    /// Whether a tensor of it can exist with these features.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub(crate) const fn is_enabled(self) -> bool {
        !self.is_complex() || cfg!(feature = "complex")
    }

    /// Whether it is a type that sums give.
    pub(crate) const fn is_total(self) -> bool {
        matches!(self.part(), Self::F32 | Self::F64 | Self::I64 | Self::U64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_complex() {
            true => f.pad(&format!("Complex<{}>", self.part())),
            false => f.pad(&format!("{self:?}").to_lowercase()),
        }
    }
}

/// Evaluates `$body` with `$T` as the Rust type of a [`DType`] of the named group. Any other tag is a bug
/// in the caller, and panics, unless the group is `optional`.
macro_rules! with_primitive {
    (optional $group:ident $T:ident = $dtype:expr => $body:expr) => {
        $crate::element::with_primitive!($group $T = $dtype => Some($body), _ => None)
    };
    (integer $($rest:tt)*) => {
        $crate::element::with_primitive!([U8 u8 U16 u16 U32 u32 U64 u64 I8 i8 I16 i16 I32 i32 I64 i64] $($rest)*)
    };
    (computed $($rest:tt)*) => {
        $crate::element::with_primitive!(
            [Bool bool U8 u8 U16 u16 U32 u32 U64 u64 I8 i8 I16 i16 I32 i32 I64 i64 F32 f32 F64 f64] $($rest)*
        )
    };
    (float $($rest:tt)*) => {
        $crate::element::with_primitive!([F32 f32 F64 f64] $($rest)*)
    };
    (any $($rest:tt)*) => {
        $crate::element::with_primitive!(
            [
                Bool bool U8 u8 U16 u16 U32 u32 U64 u64 I8 i8 I16 i16 I32 i32 I64 i64 F32 f32 F64 f64
                #[cfg(feature = "half")] F16 f16 #[cfg(feature = "half")] Bf16 bf16
                #[cfg(feature = "complex")] Complex32 Complex32 #[cfg(feature = "complex")] Complex64 Complex64
            ]
            $($rest)*
        )
    };
    ([$($(#[$gate:meta])? $tag:ident $t:ident)*] $T:ident = $dtype:expr => $body:expr, $other:pat => $otherwise:expr) => {
        match $dtype {
            $($(#[$gate])? $crate::element::DType::$tag => {
                type $T = $t;
                $body
            })*
            #[allow(unreachable_patterns, reason = "a group may hold every tag")]
            $other => $otherwise,
        }
    };
    ($tags:tt $T:ident = $dtype:expr => $body:expr) => {
        $crate::element::with_primitive!(
            $tags $T = $dtype => $body, other => panic!("this operation is not defined on {other}")
        )
    };
}
pub(crate) use with_primitive;

/// Eight bytes with the alignment of a `Complex<f32>`.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Eight(u64);

// SAFETY: it is the bytes of an integer.
unsafe impl wide::bytemuck::Zeroable for Eight {}
// SAFETY: as above.
unsafe impl wide::bytemuck::Pod for Eight {}

/// Evaluates `$body` with `$T` as plain data that can stand for any element of that size.
macro_rules! with_size {
    ($T:ident = $size:expr => $body:expr) => {
        $crate::element::with_size!(
            [1 => u8, 2 => u16, 4 => u32, #[cfg(feature = "complex")] 16 => [u64; 2], _ => $crate::element::Eight]
            $T = $size => $body
        )
    };
    ([$($(#[$gate:meta])? $bytes:pat => $t:ty),*] $T:ident = $size:expr => $body:expr) => {
        match $size {
            $($(#[$gate])? $bytes => {
                type $T = $t;
                $body
            })*
        }
    };
}
pub(crate) use with_size;
