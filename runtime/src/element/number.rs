//! One number of any type, at full width: a constant, an index, an extent.

#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "complex")]
use num_complex::{Complex32, Complex64};

use super::{DType, Primitive, with_primitive};
use crate::error::{Error, Result, error};

/// The exact value of a constant or of one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
    #[cfg(feature = "complex")]
    Complex([f64; 2]),
}

/// What `i128` arithmetic gives when it overflows. Like the next, it is turned into an error by whatever
/// uses the constant, so it never enters a second operation.
pub(super) const OVERFLOWED: i128 = i128::MIN;
/// What `i128` arithmetic gives for a zero divisor.
pub(super) const DIVIDED_BY_ZERO: i128 = i128::MIN + 1;

impl Number {
    #[inline(always)]
    pub fn of<T: Primitive>(value: T) -> Self {
        #[cfg(feature = "complex")]
        if T::DTYPE.is_complex() {
            return Self::Complex(value.parts_as());
        }
        if T::DTYPE.is_float() { Self::Float(value.cast_to()) } else { Self::Int(value.cast_to()) }
    }

    /// Converts as `as` does.
    #[inline(always)]
    pub fn cast<T: Primitive>(self) -> T {
        match self {
            Self::Int(value) => T::of_i128(value),
            Self::Float(value) => T::of_f64(value),
            #[cfg(feature = "complex")]
            Self::Complex(parts) => T::of_parts(parts),
        }
    }

    /// Converts as a constant does: an integer must fit.
    #[inline(always)]
    pub fn convert<T: Primitive>(self) -> Result<T> {
        match self {
            Self::Int(value) if value <= DIVIDED_BY_ZERO || value < T::LIMITS.0 || value > T::LIMITS.1 => {
                Err(refusal(value, T::DTYPE))
            }
            _ => Ok(self.cast()),
        }
    }

    /// # Safety
    /// `ptr` points to an element of type `dtype`.
    pub unsafe fn read(ptr: *const u8, dtype: DType) -> Self {
        // SAFETY: the caller's promise.
        with_primitive!(any T = dtype => Self::of(unsafe { ptr.cast::<T>().read() }))
    }

    /// Converts as [`Number::convert`] does, and stores the element.
    ///
    /// # Safety
    /// `ptr` is valid for writing an element of type `dtype`.
    pub unsafe fn write(self, ptr: *mut u8, dtype: DType) -> Result<()> {
        // SAFETY: the caller's promise.
        with_primitive!(any T = dtype => unsafe { ptr.cast::<T>().write(self.convert()?) });
        Ok(())
    }
}

#[cold]
fn refusal(value: i128, dtype: DType) -> Error {
    match value {
        OVERFLOWED => error!(Overflow, "arithmetic on integer constants overflows i128"),
        DIVIDED_BY_ZERO => error!(DivideByZero, "an integer constant is divided by zero"),
        _ => error!(Overflow, "the constant {value} does not fit in {dtype}"),
    }
}
