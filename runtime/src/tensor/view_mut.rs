//! Mutable views.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::View;
use super::raw::{RawView, check_len};
use crate::element::AnyElement;
use crate::error::{Error, Result};
use crate::shape::{IntoShape, Shape};
use crate::strided::Layout;

/// Mutably borrowed elements, with any strides that keep them apart.
///
/// ```
/// use tensor_expr::{ViewMut, tensor_expr};
///
/// let mut data = [1, 2, 3, 4, 5, 6];
/// let mut matrix = ViewMut::from_slice([2, 3], &mut data)?;
/// tensor_expr!(matrix[:, 0] = 0);
/// assert_eq!(data, [0, 2, 3, 0, 5, 6]);
/// # Ok::<(), tensor_expr::Error>(())
/// ```
pub struct ViewMut<'a, T, S: Shape> {
    /// It is valid. No two indices reach one element, and only this view reaches them, for `'a`. The gaps
    /// between them may belong to another view.
    pub(super) raw: RawView<T, S>,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a mutable view acts as `&'a mut [T]`.
unsafe impl<T: Send, S: Shape> Send for ViewMut<'_, T, S> {}
// SAFETY: as above.
unsafe impl<T: Sync, S: Shape> Sync for ViewMut<'_, T, S> {}

impl<'a, T: AnyElement, S: Shape> ViewMut<'a, T, S> {
    /// # Safety
    /// `raw` is valid. Its elements are distinct, and this view alone may read and write them for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(raw: RawView<T, S>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// Views `data` in row-major order. A length that differs from the shape's is a `Shape` error.
    pub fn from_slice(shape: impl IntoShape<Shape = S>, data: &'a mut [T]) -> Result<Self, Error> {
        let extents = shape.extents();
        check_len(extents.as_ref(), data.len())?;
        // SAFETY: `data` holds exactly these elements, and is mutably borrowed for `'a`.
        Ok(unsafe { Self::from_raw(RawView::dense(NonNull::from(data).cast(), extents, Layout::NONE)) })
    }

    /// As [`View::from_strided`], but strides that might reach an element twice are a `Shape` error too.
    /// Every permuted, stepped or reversed selection of a dense array is accepted.
    pub fn from_strided(
        shape: impl IntoShape<Shape = S>,
        strides: S::Strides,
        offset: usize,
        data: &'a mut [T],
    ) -> Result<Self, Error> {
        let raw = RawView::within(data.into(), shape.extents(), strides, offset)?;
        raw.memory().check_disjoint()?;
        // SAFETY: the elements are distinct and lie within `data`, which is mutably borrowed for `'a`.
        Ok(unsafe { Self::from_raw(raw) })
    }

    /// Borrows the elements.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, S> {
        // SAFETY: nothing can write them while `self` is borrowed.
        unsafe { View::from_raw(self.raw) }
    }

    /// Borrows the elements mutably, for a shorter time.
    #[inline(always)]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, S> {
        ViewMut { raw: self.raw, borrow: PhantomData }
    }

    /// The elements, if they are contiguous and in row-major order.
    pub fn as_slice(&self) -> Option<&[T]> {
        self.view().as_slice()
    }

    /// The elements, if they are contiguous and in row-major order.
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        // SAFETY: these are the view's own elements, and `self` stays borrowed.
        self.raw.as_slice().map(|mut slice| unsafe { slice.as_mut() })
    }

    /// The same view under another shape type of this rank. Extents that differ are a `Shape` error.
    pub fn with_shape<New: Shape<Index = S::Index, Strides = S::Strides>>(
        self,
    ) -> Result<ViewMut<'a, T, New>, Error> {
        Ok(ViewMut { raw: self.raw.with_shape()?, borrow: PhantomData })
    }
}
