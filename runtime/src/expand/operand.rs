//! What can be an operand.

use std::ptr::NonNull;

use super::source::{Source, natural_pattern};
use crate::element::AnyElement;
use crate::error::unwrap;
use crate::run::batch::Samples;
use crate::run::{Cx, Value};
use crate::shape::rank::Rank;
use crate::shape::{Dyn, Fixed, Prepend, Shape};
use crate::strided::{Extents, LAST, Layout, each_slot};
use crate::tensor::{Batch, RawView, Sample, Tensor, View, ViewMut};
use crate::typing::kind::{Batched, Single};

/// A tensor, or something that can be viewed as one, for the borrow `'a`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand",
    label = "not a tensor or a number",
    note = "an operand is a `Tensor`, `View`, `ViewMut` or `Batch`, a number of up to 64 bits, a `bool`, or an array, slice or `Vec` of numbers or of arrays",
    note = "a function with a name goes first, as in `map(name, x)`: `x.map(name)` takes it for an operand",
    note = "generic elements need the bound `T: Float`"
)]
#[cfg_attr(
    not(feature = "ndarray"),
    diagnostic::on_unimplemented(note = "an `ndarray` array needs the feature `ndarray`")
)]
#[cfg_attr(
    feature = "ndarray",
    diagnostic::on_unimplemented(
        note = "an `ArrayD` needs a rank: call `.into_dimensionality::<Ix2>()` on it, or on its view"
    )
)]
#[cfg_attr(not(feature = "image"), diagnostic::on_unimplemented(note = "an image needs the feature `image`"))]
#[cfg_attr(
    feature = "image",
    diagnostic::on_unimplemented(
        note = "a `DynamicImage` needs a pixel type: call `.to_rgb8()` or `.into_rgb8()` on it"
    )
)]
pub trait Operand<'a> {
    type Holder: Lender;
    fn holder(&'a self) -> Self::Holder;
}

/// A holder of borrowed elements, and their static type.
pub trait Lender: Source {
    type Element: AnyElement;
    type Shape: Shape;
    type Kind;
}

/// A holder whose elements can be read for `'a`, even after it is gone.
#[diagnostic::on_unimplemented(
    message = "only a tensor, array or batch outside the macro can be borrowed",
    label = "this has no elements to view"
)]
pub trait Lends<'a>: Source {}

natural_pattern!([T, S: Shape] View<'_, T, S>; [T, S: Shape] &Tensor<T, S>; [X] Each<'_, X>);

impl<T: AnyElement, S: Shape> Source for View<'_, T, S> {
    #[inline]
    fn read<'s, R: Rank>(&'s self, _: Cx<'s>) -> Value<'s, R> {
        // SAFETY: a view borrows its elements.
        unsafe { Value::of_view(self.as_raw()) }
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        Samples { count: None, bytes: count::<S>(self.as_raw().parts().1).wrapping_mul(size_of::<T>()) }
    }
}

impl<T: AnyElement, S: Shape> Lender for View<'_, T, S> {
    type Element = T;
    type Shape = S;
    type Kind = Single;
}

#[diagnostic::do_not_recommend]
impl<'a, T: AnyElement, S: Shape> Lends<'a> for View<'a, T, S> {}

/// A tensor is lent as it is, which spares the caller the making of a view.
impl<T: AnyElement, S: Shape> Source for &Tensor<T, S> {
    #[inline]
    fn read<'s, R: Rank>(&'s self, _: Cx<'s>) -> Value<'s, R> {
        let (first, extents, layout) = self.parts();
        // SAFETY: these are the elements of a tensor that is borrowed.
        unsafe { Value::lent::<S>(first, T::DTYPE, extents, None, layout) }
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        Samples { count: None, bytes: count::<S>(self.parts().1) * size_of::<T>() }
    }
}

impl<T: AnyElement, S: Shape> Lender for &Tensor<T, S> {
    type Element = T;
    type Shape = S;
    type Kind = Single;
}

#[diagnostic::do_not_recommend]
impl<'a, T: AnyElement, S: Shape> Lends<'a> for &'a Tensor<T, S> {}

#[inline(always)]
fn count<S: Shape>(extents: &S::Index) -> usize {
    let mut count = 1;
    each_slot!(slot in const { S::STATIC.len() } => count *= extents.as_ref()[LAST - slot]);
    count
}

/// The samples of a batch.
pub struct Each<'a, X>(&'a [X]);

pub(super) fn samples_of<X: Sample>(samples: &[X]) -> Samples {
    let bytes = |sample: &X| sample.raw().len().saturating_mul(size_of::<X::Element>());
    Samples { count: Some(samples.len()), bytes: samples.iter().map(bytes).fold(0, usize::saturating_add) }
}

impl<X: Sample> Source for Each<'_, X> {
    #[inline]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        // SAFETY: the batch is borrowed.
        unsafe { Value::of_view(&self.0[cx.sample_index()].raw()) }
    }

    fn samples(&self) -> Samples {
        samples_of(self.0)
    }
}

impl<X: Sample> Lender for Each<'_, X> {
    type Element = X::Element;
    type Shape = X::Shape;
    type Kind = Batched;
}

#[diagnostic::do_not_recommend]
impl<'a, X: Sample> Lends<'a> for Each<'a, X> {}

/// An element, or nested arrays of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type, or nested arrays of one",
    label = "expected numbers or `bool`",
    note = "a target is a `Tensor`, `ViewMut` or `Batch`, or an array, slice or `Vec` of numbers or of arrays; `.into_bytes()` makes one of a `String`"
)]
pub trait Nested {
    type Element: AnyElement;
    type Shape: Shape;
}

#[diagnostic::do_not_recommend]
impl<T: AnyElement> Nested for T {
    type Element = T;
    type Shape = ();
}

#[diagnostic::do_not_recommend]
impl<X: Nested<Shape: Prepend>, const N: usize> Nested for [X; N] {
    type Element = X::Element;
    type Shape = <X::Shape as Prepend>::With<Fixed<N>>;
}

/// Copies nested arrays into a tensor.
#[inline]
#[track_caller]
pub fn from_nested<X: Nested<Element = T, Shape = S>, T: AnyElement, S: Shape>(array: X) -> Tensor<T, S> {
    let first = NonNull::from(&array).cast();
    // SAFETY: nested arrays are their elements in row-major order, and all of them are copied.
    unwrap(unsafe {
        let view = nested::<T, S>(first, 0);
        Tensor::try_filled(view.shape(), |out: *mut T| {
            out.copy_from_nonoverlapping(first.as_ptr(), view.len());
            Ok(())
        })
    })
}

pub(super) type SliceShape<X> = <<X as Nested>::Shape as Prepend>::With<Dyn>;

/// Describes nested arrays, with `len` on the axis that is `Dyn`, if there is one.
#[inline]
pub(super) fn nested<T: AnyElement, S: Shape>(first: NonNull<T>, len: usize) -> RawView<T, S> {
    let mut extents = S::Index::default();
    for (size, wanted) in extents.as_mut().iter_mut().zip(S::STATIC) {
        *size = wanted.unwrap_or(len);
    }
    // Arrays that take no memory can have any other extents.
    if S::STATIC.contains(&Some(0)) {
        unwrap(Extents::new(extents.as_ref()));
    }
    RawView::dense(first, extents, Layout::NONE)
}

macro_rules! operands {
    ($a:lifetime; $([$($generics:tt)*] $t:ty => $holder:ty, |$this:ident| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$a, $($generics)*> Operand<$a> for $t {
            type Holder = $holder;
            #[inline(always)]
            fn holder(&$a self) -> $holder {
                let $this = self;
                $body
            }
        }
    )*};
}

operands! {
    'a;
    [T: AnyElement, S: Shape] Tensor<T, S> => &'a Self, |tensor| tensor;
    ['v, T: AnyElement, S: Shape] View<'v, T, S> => Self, |view| *view;
    [T: AnyElement, S: Shape] ViewMut<'_, T, S> => View<'a, T, S>, |view| view.view();
    [X: Sample + 'a] Batch<X> => Each<'a, X>, |batch| Each(batch);
    // SAFETY: a `bool` is one element, borrowed for `'a`.
    [] bool => View<'a, bool, ()>, |flag| unsafe { View::from_raw(nested(flag.into(), 0)) };
    [X: Nested<Shape: Prepend>, const N: usize] [X; N] => View<'a, X::Element, <Self as Nested>::Shape>,
        // SAFETY: nested arrays are their elements in row-major order, borrowed for `'a`.
        |array| unsafe { View::from_raw(nested(NonNull::from(array).cast(), 0)) };
    [X: Nested<Shape: Prepend>] [X] => View<'a, X::Element, SliceShape<X>>,
        // SAFETY: as for arrays.
        |slice| unsafe { View::from_raw(nested(NonNull::from(slice).cast(), slice.len())) };
    [X: Nested<Shape: Prepend>] Vec<X> => View<'a, X::Element, SliceShape<X>>, |vec| vec.as_slice().holder();
    ['r, X: Operand<'r> + ?Sized] &'r X => X::Holder, |reference| X::holder(reference);
    [X: Operand<'a> + ?Sized] &mut X => X::Holder, |reference| X::holder(reference);
    [X: Operand<'a> + ?Sized] Box<X> => X::Holder, |pointer| X::holder(pointer);
    [X: Operand<'a> + ?Sized] std::rc::Rc<X> => X::Holder, |pointer| X::holder(pointer);
    [X: Operand<'a> + ?Sized] std::sync::Arc<X> => X::Holder, |pointer| X::holder(pointer);
}

/// Unlike a real number, it is no constant, and keeps its type.
#[cfg(feature = "complex")]
#[diagnostic::do_not_recommend]
impl<'a, T: crate::element::Float> Operand<'a> for num_complex::Complex<T> {
    type Holder = View<'a, Self, ()>;

    #[inline(always)]
    fn holder(&'a self) -> Self::Holder {
        // SAFETY: it is one element, borrowed for `'a`.
        unsafe { View::from_raw(nested(self.into(), 0)) }
    }
}
