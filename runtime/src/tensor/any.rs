//! Owned tensors whose element type and rank are known only at run time.

use std::fmt;

#[cfg(feature = "half")]
use half::{bf16, f16};
#[cfg(feature = "complex")]
use num_complex::{Complex32, Complex64};

use super::raw::index_of;
use super::{Buffer, RawView, Tensor, View, print};
use crate::element::{AnyElement, DType, Primitive, with_primitive};
use crate::error::{Error, Result, ensure};
use crate::shape::Shape;
use crate::strided::Memory;

/// Owned elements whose type and rank are known only at run time, as those of a file are.
///
/// ```
/// use tensor_expr::{AnyTensor, DType, Tensor, shape, tensor};
///
/// let any = AnyTensor::from(tensor![[1_u8, 2, 3]]);
/// assert_eq!((any.dtype(), any.shape()), (DType::U8, &[1, 3][..]));
///
/// let floats: Tensor<f32, shape![_, 3]> = any.cast()?;
/// assert_eq!(floats.to_vec(), [1.0, 2.0, 3.0]);
/// assert!(any.into_typed::<u8, shape![_]>().is_err());
/// # Ok::<(), tensor_expr::Error>(())
/// ```
pub struct AnyTensor(pub(crate) Buffer);

impl AnyTensor {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The extents.
    pub fn shape(&self) -> &[usize] {
        &self.0.extents
    }

    /// The names of the axes, or `""` for none.
    pub fn layout(&self) -> &str {
        self.0.layout.as_str()
    }

    /// The same elements, with no copy. Another element type is a `Type` error, and another rank or static extent is a
    /// `Shape` error. To keep the tensor in those cases, try [`view`](Self::view) first.
    pub fn into_typed<T: AnyElement, S: Shape>(self) -> Result<Tensor<T, S>, Error> {
        check_element::<T>(self.dtype())?;
        Tensor::from_buffer(self.0)
    }

    /// Borrows the elements, with the errors of [`into_typed`](Self::into_typed).
    pub fn view<T: AnyElement, S: Shape>(&self) -> Result<View<'_, T, S>, Error> {
        check_element::<T>(self.dtype())?;
        // SAFETY: a buffer's elements are valid, and it stays borrowed.
        Ok(unsafe { View::from_raw(RawView::of_memory(&self.0.memory())?) })
    }

    /// A copy with each element converted as by `as`. Another rank or static extent is a `Shape` error, and complex
    /// elements for a real type are a `Type` error.
    pub fn cast<T: AnyElement, S: Shape>(&self) -> Result<Tensor<T, S>, Error> {
        if self.dtype().is_complex() && !T::DTYPE.is_complex() {
            check_element::<T>(self.dtype())?;
        }
        let extents = index_of::<S>(self.shape())?;
        // SAFETY: the extents are checked, and each element is written.
        let mut copy = unsafe {
            Tensor::try_filled(extents, |out: *mut T| {
                with_primitive!(any Own = self.dtype() => {
                    self.elements::<Own>().iter().enumerate().for_each(|(at, x)| out.add(at).write(x.cast_to()));
                });
                Ok(())
            })
        }?;
        copy.layout = self.0.layout;
        Ok(copy)
    }

    fn elements<T: Primitive>(&self) -> &[T] {
        assert_eq!(self.dtype(), T::DTYPE, "the element type of a tensor");
        // SAFETY: a buffer's elements are valid and contiguous, and it stays borrowed.
        unsafe { std::slice::from_raw_parts(self.0.storage.as_ptr().cast(), self.0.extents.count()) }
    }
}

pub fn check_element<T: AnyElement>(found: DType) -> Result<()> {
    ensure!(found == T::DTYPE, Type, "the elements are {found}, not {}", T::DTYPE);
    Ok(())
}

/// Copies nothing.
impl<T: AnyElement, S: Shape> From<Tensor<T, S>> for AnyTensor {
    fn from(tensor: Tensor<T, S>) -> Self {
        Self(tensor.into_buffer())
    }
}

impl Clone for AnyTensor {
    fn clone(&self) -> Self {
        let Memory { ptr, dtype, extents, layout, .. } = self.0.memory();
        // SAFETY: both are contiguous with one type and shape, and all elements are copied.
        Self(super::refusal::cloned(unsafe {
            Buffer::filled(dtype, extents, layout, |out| {
                out.ptr.copy_from_nonoverlapping(ptr, extents.count() * dtype.size());
                Ok(())
            })
        }))
    }
}

/// Compares element types, extents and elements.
impl PartialEq for AnyTensor {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype(), self.shape()) == (other.dtype(), other.shape())
            && with_primitive!(any T = self.dtype() => self.elements::<T>() == other.elements::<T>())
    }
}

impl fmt::Debug for AnyTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print::description(f, self.shape(), &self.dtype(), self.layout())
    }
}
