//! Shared views.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::raw::{RawView, check_len};
use crate::element::AnyElement;
use crate::error::{Error, Result};
use crate::shape::{IntoShape, Shape};
use crate::strided::Layout;

/// Borrowed elements with any strides. It is `Copy`.
///
/// ```
/// use tensor_expr::{View, tensor_expr};
///
/// let data = [1, 2, 3, 4, 5, 6];
/// let matrix = View::from_slice([2, 3], &data)?;
/// let last_column = tensor_expr!(&matrix[:, -1]);
/// assert_eq!(last_column.to_vec(), [3, 6]);
/// # Ok::<(), tensor_expr::Error>(())
/// ```
pub struct View<'a, T, S: Shape> {
    /// It is valid. Its elements may be read, and nothing writes them, for `'a`.
    pub(super) raw: RawView<T, S>,
    borrow: PhantomData<&'a T>,
}

// SAFETY: a view acts as `&'a [T]`.
unsafe impl<T: Sync, S: Shape> Send for View<'_, T, S> {}
// SAFETY: as above.
unsafe impl<T: Sync, S: Shape> Sync for View<'_, T, S> {}

impl<T, S: Shape> Clone for View<'_, T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S: Shape> Copy for View<'_, T, S> {}

impl<'a, T: AnyElement, S: Shape> View<'a, T, S> {
    /// # Safety
    /// `raw` is valid. Its elements may be read, and nothing writes them, for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<T, S>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn as_raw(&self) -> &RawView<T, S> {
        &self.raw
    }

    /// Views `data` in row-major order. A length that differs from the shape's is a `Shape` error.
    pub fn from_slice(shape: impl IntoShape<Shape = S>, data: &'a [T]) -> Result<Self, Error> {
        let extents = shape.extents();
        check_len(extents.as_ref(), data.len())?;
        // SAFETY: `data` holds exactly these elements, and is borrowed for `'a`.
        Ok(unsafe { Self::from_raw(RawView::dense(NonNull::from(data).cast(), extents, Layout::NONE)) })
    }

    /// Views the elements `data[offset + i * strides[0] + j * strides[1] ..]`. Strides may be zero or
    /// negative. Reaching outside `data` is a `Shape` error.
    pub fn from_strided(
        shape: impl IntoShape<Shape = S>,
        strides: S::Strides,
        offset: usize,
        data: &'a [T],
    ) -> Result<Self, Error> {
        let raw = RawView::within(data.into(), shape.extents(), strides, offset)?;
        // SAFETY: the elements lie within `data`, which is borrowed for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// A copy of this view, with the same lifetime.
    #[inline(always)]
    pub fn view(&self) -> Self {
        *self
    }

    /// The elements, if they are contiguous and in row-major order.
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: these are the view's own elements.
        self.raw.as_slice().map(|slice| unsafe { slice.as_ref() })
    }

    /// The same view under another shape type of this rank. Extents that differ are a `Shape` error.
    pub fn with_shape<New: Shape<Index = S::Index, Strides = S::Strides>>(
        self,
    ) -> Result<View<'a, T, New>, Error> {
        Ok(View { raw: self.raw.with_shape()?, borrow: PhantomData })
    }

    /// Panics if the index is out of bounds.
    #[inline]
    #[track_caller]
    pub(super) fn element(&self, index: S::Index) -> &'a T {
        // SAFETY: `offset_of` checks the index, so this is one of the view's elements.
        unsafe { self.raw.ptr.offset(self.raw.offset_of(index)).as_ref() }
    }
}
