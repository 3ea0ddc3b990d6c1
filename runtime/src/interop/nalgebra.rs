//! `nalgebra`'s matrices, vectors and views as operands and targets of rank 2.
//!
//! Its storage traits are `unsafe`, and promise initialised elements in one allocation at the strides that they give.

use std::ptr::NonNull;

use nalgebra::{Const, Matrix, RawStorage, RawStorageMut};

use crate::element::AnyElement;
use crate::error::unwrap;
use crate::expand::{Operand, target};
use crate::shape::{Dim, Dyn, Fixed};
use crate::strided::{Extents, Layout};
use crate::tensor::{RawView, View, ViewMut};

/// `Const<N>` or `Dyn`.
pub trait Size: nalgebra::Dim {
    type Axis: Dim;
}

impl Size for nalgebra::Dyn {
    type Axis = Dyn;
}

impl<const N: usize> Size for Const<N> {
    type Axis = Fixed<N>;
}

/// A valid view of the elements of a matrix with these extents and strides, which start at `first`.
#[inline(always)]
fn raw_of<T: AnyElement, R: Size, C: Size>(
    extents: (usize, usize),
    strides: (usize, usize),
    first: *mut T,
) -> RawView<T, (R::Axis, C::Axis)> {
    let extents = <[usize; 2]>::from(extents);
    // With strides of 0 or no elements, nothing else bounds them.
    unwrap(Extents::new(&extents));
    let strides = <[usize; 2]>::from(strides).map(|stride| stride as isize);
    RawView::strided(NonNull::new(first).unwrap_or(NonNull::dangling()), extents, strides, Layout::NONE)
}

#[diagnostic::do_not_recommend]
impl<'a, T: AnyElement, R: Size, C: Size, S: RawStorage<T, R, C>> Operand<'a> for Matrix<T, R, C, S> {
    type Holder = View<'a, T, (R::Axis, C::Axis)>;
    #[inline(always)]
    fn holder(&'a self) -> Self::Holder {
        // SAFETY: the view is valid, and the matrix is borrowed for `'a`.
        unsafe { View::from_raw(raw_of::<T, R, C>(self.shape(), self.strides(), self.as_ptr().cast_mut())) }
    }
}

target!([T: AnyElement, R: Size, C: Size, S: RawStorageMut<T, R, C>] Matrix<T, R, C, S> => T, (R::Axis, C::Axis), |matrix| {
    let is_contiguous = matrix.data.is_contiguous();
    let raw = raw_of::<T, R, C>(matrix.shape(), matrix.strides(), matrix.as_mut_ptr());
    if !is_contiguous {
        unwrap(raw.memory().check_disjoint());
    }
    // SAFETY: the view is valid, its elements are distinct, and the matrix stays mutably borrowed.
    unsafe { ViewMut::from_raw(raw) }
});
