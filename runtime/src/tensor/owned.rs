//! Owned tensors.

use std::marker::PhantomData;
use std::ptr::NonNull;

use arrayvec::ArrayVec;

use super::raw::{RawView, advance, check_len, index_of};
use super::{Buffer, Storage, View, ViewMut};
use crate::element::AnyElement;
use crate::error::{Error, Result, unwrap};
use crate::shape::{Dyn, IntoShape, Shape};
use crate::strided::{Extents, Layout, MAX_RANK};

/// Owned elements, contiguous and in row-major order.
///
/// Up to 64 bytes of elements sit in the value itself. More are on the heap, whatever the shape type.
///
/// ```
/// use tensor_expr::{Tensor, tensor_expr};
///
/// let x = Tensor::from_fn([2, 3], |[i, j]| (10 * i + j) as i32);
/// assert_eq!(x[[1, 2]], 12);
/// assert_eq!(tensor_expr!(x[1] + 1).to_vec(), [11, 12, 13]);
/// ```
pub struct Tensor<T, S: Shape> {
    /// Was made for elements laid out like `T`. It holds a valid one for each position in `extents`, which
    /// agree with `S` and pass `Extents::new`.
    storage: Storage,
    extents: S::Index,
    pub(super) layout: Layout,
    element: PhantomData<T>,
}

impl<T: AnyElement, S: Shape> Tensor<T, S> {
    /// Takes `elements` in row-major order, without a copy. A length that differs from the shape's is a
    /// `Shape` error.
    pub fn from_vec(shape: impl IntoShape<Shape = S>, elements: Vec<T>) -> Result<Self, Error> {
        Self::of_vec(shape.extents().as_ref(), elements)
    }

    pub(crate) fn of_vec(extents: &[usize], elements: Vec<T>) -> Result<Self> {
        let extents = index_of::<S>(extents)?;
        check_len(extents.as_ref(), elements.len())?;
        Ok(Self { storage: Storage::from_vec(elements), extents, layout: Layout::NONE, element: PhantomData })
    }

    /// A tensor of zeros, or of `false`.
    ///
    /// # Panics
    /// If it is too large.
    #[track_caller]
    pub fn zeros(shape: impl IntoShape<Shape = S>) -> Self {
        unwrap(Self::zeroed(shape.extents().as_ref()))
    }

    #[inline]
    fn zeroed(extents: &[usize]) -> Result<Self> {
        Self::from_buffer(Buffer::zeroed(T::DTYPE, Extents::new(extents)?)?)
    }

    /// A tensor with `value` everywhere.
    ///
    /// # Panics
    /// If it is too large.
    #[track_caller]
    pub fn full(shape: impl IntoShape<Shape = S>, value: T) -> Self {
        unwrap(Self::generate(shape.extents(), || value))
    }

    /// Calls `element` with each index, in row-major order.
    ///
    /// # Panics
    /// If the tensor is too large.
    #[track_caller]
    pub fn from_fn(shape: impl IntoShape<Shape = S>, mut element: impl FnMut(S::Index) -> T) -> Self {
        let (extents, mut index) = (shape.extents(), S::Index::default());
        unwrap(Self::generate(extents, || {
            let value = element(index);
            advance(index.as_mut(), extents.as_ref());
            value
        }))
    }

    fn generate(extents: S::Index, mut next: impl FnMut() -> T) -> Result<Self> {
        let count = Extents::new(extents.as_ref())?.count();
        // SAFETY: the extents are checked, and all `count` elements are written.
        unsafe {
            Self::try_filled(extents, |out| {
                (0..count).for_each(|at| out.add(at).write(next()));
                Ok(())
            })
        }
    }

    /// # Safety
    /// `extents` agree with `S` and pass `Extents::new`, and `fill` writes every element unless it fails.
    #[inline(always)]
    pub(crate) unsafe fn try_filled(
        extents: S::Index,
        fill: impl FnOnce(*mut T) -> Result<()>,
    ) -> Result<Self> {
        let mut storage = Storage::new(extents.as_ref().iter().product(), T::DTYPE.layout())?;
        fill(storage.as_mut_ptr().cast())?;
        Ok(Self { storage, extents, layout: Layout::NONE, element: PhantomData })
    }

    pub(crate) fn from_buffer(buffer: Buffer) -> Result<Self> {
        assert_eq!(buffer.dtype, T::DTYPE, "the element type of a result");
        let extents = index_of::<S>(&buffer.extents)?;
        Ok(Self { storage: buffer.storage, extents, layout: buffer.layout, element: PhantomData })
    }

    /// The first element, the extents and the layout. Unlike a view, these need no strides to be worked out.
    #[inline(always)]
    pub(crate) fn parts(&self) -> (*const u8, &S::Index, Layout) {
        (self.storage.as_ptr(), &self.extents, self.layout)
    }

    /// Like [`Tensor::parts`], with elements that may be written.
    #[inline(always)]
    pub(crate) fn parts_mut(&mut self) -> (*mut u8, &S::Index, Layout) {
        (self.storage.as_mut_ptr(), &self.extents, self.layout)
    }

    /// Borrows the elements.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, S> {
        let first = self.storage.as_ptr().cast_mut().cast();
        // SAFETY: the storage is not null, holds these elements, and stays borrowed.
        unsafe { View::from_raw(RawView::dense(NonNull::new_unchecked(first), self.extents, self.layout)) }
    }

    /// Borrows the elements mutably.
    #[inline(always)]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, S> {
        let first = self.storage.as_mut_ptr().cast();
        // SAFETY: the storage is not null, holds these elements, and stays mutably borrowed.
        unsafe { ViewMut::from_raw(RawView::dense(NonNull::new_unchecked(first), self.extents, self.layout)) }
    }

    /// The elements in row-major order.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the invariant on `storage`.
        unsafe { std::slice::from_raw_parts(self.storage.as_ptr().cast(), self.len()) }
    }

    /// The elements in row-major order.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        let len = self.len();
        // SAFETY: the invariant on `storage`.
        unsafe { std::slice::from_raw_parts_mut(self.storage.as_mut_ptr().cast(), len) }
    }

    /// The elements in row-major order. Those on the heap are not copied.
    pub fn into_vec(self) -> Vec<T> {
        let len = self.len();
        let Storage::Heap(block) = self.storage else { return self.as_slice().to_vec() };
        let (first, bytes) = block.into_raw();
        // SAFETY: the block has the layout of an array of `T`, of which `len` are valid, and the `Vec` is now
        // its one owner.
        unsafe { Vec::from_raw_parts(first.cast(), len, bytes / size_of::<T>()) }
    }

    /// The same tensor under another shape type of this rank. Extents that differ are a `Shape` error;
    /// to keep the tensor in that case, call this on its [`view`](Self::view).
    pub fn with_shape<New: Shape<Index = S::Index, Strides = S::Strides>>(
        self,
    ) -> Result<Tensor<T, New>, Error> {
        let extents = index_of::<New>(self.extents.as_ref())?;
        Ok(Tensor { storage: self.storage, extents, layout: self.layout, element: PhantomData })
    }

    /// The same elements in the same order under another shape, with no copy and no layout. Another number of
    /// elements is a `Shape` error.
    pub fn reshape<New: Shape>(self, shape: impl IntoShape<Shape = New>) -> Result<Tensor<T, New>, Error> {
        let extents = shape.extents();
        check_len(extents.as_ref(), self.len())?;
        Ok(Tensor { storage: self.storage, extents, layout: Layout::NONE, element: PhantomData })
    }

    pub(super) fn into_buffer(self) -> Buffer {
        let extents = Extents::of_checked(self.extents.as_ref());
        Buffer { storage: self.storage, dtype: T::DTYPE, extents, layout: self.layout }
    }
}

/// Zeros, with an extent of 0 on each `Dyn` axis.
impl<T: AnyElement, S: Shape> Default for Tensor<T, S> {
    fn default() -> Self {
        let sizes: ArrayVec<_, MAX_RANK> = S::STATIC.iter().map(|size| size.unwrap_or(0)).collect();
        unwrap(Self::zeroed(&sizes))
    }
}

/// Takes the allocation.
impl<T: AnyElement> From<Vec<T>> for Tensor<T, (Dyn,)> {
    fn from(elements: Vec<T>) -> Self {
        unwrap(Self::from_vec([elements.len()], elements))
    }
}

impl<T: AnyElement> FromIterator<T> for Tensor<T, (Dyn,)> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T: AnyElement> Tensor<T, ()> {
    /// A tensor of rank 0.
    pub fn scalar(value: T) -> Self {
        Self::full((), value)
    }

    /// The one element.
    #[inline]
    pub fn item(&self) -> T {
        self.as_slice()[0]
    }
}

impl<T: AnyElement, S: Shape> Clone for Tensor<T, S> {
    fn clone(&self) -> Self {
        // SAFETY: the extents are this tensor's, and all its elements are copied.
        let copy = unsafe {
            Self::try_filled(self.extents, |out| {
                out.copy_from_nonoverlapping(self.as_slice().as_ptr(), self.len());
                Ok(())
            })
        };
        Self { layout: self.layout, ..super::refusal::cloned(copy) }
    }
}
