//! Lets ndarray work on the same memory as the other contestants.

use ndarray::{ArrayView, ArrayViewMut, IntoDimension};
use tensor_expr::{Element, Shape, Tensor};

type Dimension<S> = <<S as Shape>::Index as IntoDimension>::Dim;

#[inline]
pub fn array<T: Element, S: Shape<Index: IntoDimension>>(x: &Tensor<T, S>) -> ArrayView<'_, T, Dimension<S>> {
    ArrayView::from_shape(x.shape(), x.as_slice()).expect("a tensor is dense")
}

#[inline]
pub fn array_mut<T: Element, S: Shape<Index: IntoDimension>>(
    x: &mut Tensor<T, S>,
) -> ArrayViewMut<'_, T, Dimension<S>> {
    ArrayViewMut::from_shape(x.shape(), x.as_mut_slice()).expect("a tensor is dense")
}

/// Runs a closure over an `ndarray::Zip`, on one core or on all.
macro_rules! for_each {
    ($cores:expr, $zip:expr, $work:expr) => {
        match $cores {
            harness::Cores::One => $zip.for_each($work),
            harness::Cores::All => $zip.par_for_each($work),
        }
    };
}
pub(crate) use for_each;
