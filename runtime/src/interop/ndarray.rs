//! `ndarray`'s arrays of fixed rank as operands and targets, and conversions both ways.
//!
//! `ndarray` promises what makes a [`RawView`] valid: an aligned pointer that is not null, elements within
//! one allocation, and non-zero extents whose product fits in `isize`. A mutable array's elements are
//! distinct.

use std::ptr::NonNull;

use ndarray::{
    ArcArray, Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, CowArray, Data, Dim, Dimension,
    LayoutRef, ShapeBuilder, StrideShape,
};

use crate::element::AnyElement;
use crate::error::unwrap;
use crate::expand::{LentByReference, Operand, target};
use crate::shape::{IntoShape, Shape};
use crate::strided::{Layout, reach};
use crate::tensor::{RawView, Sample, SampleMut, Tensor, View, ViewMut};

/// `Ix0` to `Ix6`.
pub trait FixedRank: Dimension {
    /// The shape type of this rank in which every axis is `Dyn`.
    type Shape: Shape;
}

#[diagnostic::do_not_recommend]
impl<const R: usize> FixedRank for Dim<[usize; R]>
where
    Self: Dimension,
    [usize; R]: IntoShape,
{
    type Shape = <[usize; R] as IntoShape>::Shape;
}

/// The extents and strides of `array`, at `first`.
#[inline(always)]
fn raw_of<T: AnyElement, D: FixedRank>(first: NonNull<T>, array: &LayoutRef<T, D>) -> RawView<T, D::Shape> {
    let mut extents = <D::Shape as Shape>::Index::default();
    let mut strides = <D::Shape as Shape>::Strides::default();
    extents.as_mut().copy_from_slice(array.shape());
    strides.as_mut().copy_from_slice(array.strides());
    RawView::strided(first, extents, strides, Layout::NONE)
}

fn dimension<D: Dimension>(sizes: impl IntoIterator<Item = usize>) -> D {
    let mut dimension = D::default();
    sizes.into_iter().enumerate().for_each(|(axis, size)| dimension[axis] = size);
    dimension
}

/// `ndarray` builds views from strides that are not negative, so this gives the lowest element, the shape
/// as seen from there, and the axes to invert afterwards.
fn upright<T: AnyElement, S: Shape, D: Dimension>(
    raw: RawView<T, S>,
) -> (*mut T, StrideShape<D>, impl Iterator<Item = Axis>) {
    let memory = raw.memory();
    let (extents, strides) = (memory.extents, memory.strides);
    let stride = move |axis| strides[extents.slot_of(axis)];
    let steps = dimension((0..extents.rank()).map(|axis| stride(axis).unsigned_abs()));
    let shape = dimension::<D>(extents.iter().copied());
    // Given strides of 0, `ndarray` takes an empty mutable view for one that overlaps.
    let shape = if extents.count() == 0 { shape.into() } else { shape.strides(steps) };
    let inverted = (0..extents.rank()).filter(move |&axis| stride(axis) < 0).map(Axis);
    (memory.at(reach(&extents, &strides).0).cast(), shape, inverted)
}

/// Views the same elements, with any strides.
impl<'a, T: AnyElement, S: Shape, D: FixedRank<Shape = S>> From<ArrayView<'a, T, D>> for View<'a, T, S> {
    #[inline(always)]
    fn from(array: ArrayView<'a, T, D>) -> Self {
        // SAFETY: the array's pointer gives a valid view, and its elements are shared for `'a`.
        unsafe { Self::from_raw(raw_of(NonNull::new_unchecked(array.as_ptr().cast_mut()), &array)) }
    }
}

/// Views the same elements, with any strides.
impl<'a, T: AnyElement, S: Shape, D: FixedRank<Shape = S>> From<ArrayViewMut<'a, T, D>>
    for ViewMut<'a, T, S>
{
    #[inline(always)]
    fn from(mut array: ArrayViewMut<'a, T, D>) -> Self {
        // SAFETY: the array's pointer gives a valid view, and it gives up its distinct elements for `'a`.
        unsafe { Self::from_raw(raw_of(NonNull::new_unchecked(array.as_mut_ptr()), &array)) }
    }
}

/// Views the same elements, with any strides. Axis names are dropped.
impl<'a, T: AnyElement, S: Shape> From<View<'a, T, S>> for ArrayView<'a, T, Dim<S::Index>>
where
    Dim<S::Index>: Dimension,
{
    fn from(view: View<'a, T, S>) -> Self {
        let (lowest, shape, inverted) = upright(view.raw());
        // SAFETY: these are the view's elements in another order, and they are shared for `'a`.
        let mut array = unsafe { Self::from_shape_ptr(shape, lowest) };
        inverted.for_each(|axis| array.invert_axis(axis));
        array
    }
}

/// Views the same elements, with any strides. Axis names are dropped.
impl<'a, T: AnyElement, S: Shape> From<ViewMut<'a, T, S>> for ArrayViewMut<'a, T, Dim<S::Index>>
where
    Dim<S::Index>: Dimension,
{
    fn from(mut view: ViewMut<'a, T, S>) -> Self {
        let (lowest, shape, inverted) = upright(view.raw_mut());
        // SAFETY: these are the view's distinct elements in another order, and it gives them up for `'a`.
        let mut array = unsafe { Self::from_shape_ptr(shape, lowest) };
        inverted.for_each(|axis| array.invert_axis(axis));
        array
    }
}

/// Takes the allocation of an array in row-major order. Any other array is copied.
impl<T: AnyElement, S: Shape, D: FixedRank<Shape = S>> From<Array<T, D>> for Tensor<T, S> {
    fn from(array: Array<T, D>) -> Self {
        if !array.is_standard_layout() {
            return crate::tensor_expr!(array);
        }
        let (extents, len) = (array.raw_dim(), array.len());
        // An array that was sliced in place still owns the elements around it.
        let (mut elements, offset) = array.into_raw_vec_and_offset();
        let first = offset.unwrap_or(0);
        elements.truncate(first + len);
        elements.drain(..first);
        unwrap(Self::of_vec(extents.slice(), elements))
    }
}

/// Takes the tensor's allocation. Axis names are dropped.
impl<T: AnyElement, S: Shape> From<Tensor<T, S>> for Array<T, Dim<S::Index>>
where
    Dim<S::Index>: Dimension,
{
    fn from(tensor: Tensor<T, S>) -> Self {
        let shape: Dim<S::Index> = dimension(tensor.shape().as_ref().iter().copied());
        Self::from_shape_vec(shape, tensor.into_vec()).expect("a tensor's elements fill its shape")
    }
}

macro_rules! operands {
    ($($array:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, T: AnyElement, D: FixedRank> Operand<'a> for $array {
            type Holder = View<'a, T, D::Shape>;
            #[inline(always)]
            fn holder(&'a self) -> Self::Holder {
                self.view().into()
            }
        }
    )*};
}
operands!(ArrayRef<T, D>, Array<T, D>, ArcArray<T, D>, CowArray<'_, T, D>, ArrayViewMut<'_, T, D>);

/// As with a `View`, a selection outlives the variable.
#[diagnostic::do_not_recommend]
impl<'v, T: AnyElement, D: FixedRank> Operand<'_> for ArrayView<'v, T, D> {
    type Holder = View<'v, T, D::Shape>;
    #[inline(always)]
    fn holder(&self) -> Self::Holder {
        self.clone().into()
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        /// The argument of a function that is generic over the storage.
        impl<'a, S: Data<Elem: AnyElement>, D: FixedRank + 'a> LentByReference<'a> for $reference {
            type Lent = ArrayRef<S::Elem, D>;
            #[inline(always)]
            fn lent(&'a self) -> &'a Self::Lent {
                self
            }
        }
    )*};
}
references!(&ArrayBase<S, D>, &mut ArrayBase<S, D>);

// Every writable array derefs to this, and a shared one makes its own copy on the way.
target!([T: AnyElement, D: FixedRank] ArrayRef<T, D> => T, D::Shape, |array| array.view_mut().into());
