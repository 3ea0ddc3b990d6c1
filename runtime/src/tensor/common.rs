//! What `Tensor`, `View` and `ViewMut` all offer, written once over their views.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::{RawView, Storage, Tensor, View, ViewMut, print};
use crate::element::AnyElement;
use crate::error::{Error, unwrap};
use crate::shape::Shape;
use crate::strided::Layout;

/// A `Tensor`, `View` or `ViewMut`: what a batch holds.
#[diagnostic::on_unimplemented(message = "a batch holds `Tensor`s, `View`s or `ViewMut`s, not `{Self}`")]
pub trait Sample: Sync {
    type Element: AnyElement;
    type Shape: Shape;
    fn as_view(&self) -> View<'_, Self::Element, Self::Shape>;
    /// The elements, to be read while `self` is borrowed.
    fn raw(&self) -> RawView<Self::Element, Self::Shape>;
}

/// A sample that can be written.
#[diagnostic::on_unimplemented(
    message = "cannot write to `{Self}`",
    label = "this is read-only",
    note = "use a `Tensor` or a `ViewMut`; `tensor_expr!(&mut x[..])` makes one"
)]
pub trait SampleMut: Sample {
    /// The elements, which are distinct, to be written while `self` is borrowed.
    fn raw_mut(&mut self) -> RawView<Self::Element, Self::Shape>;
}

#[diagnostic::do_not_recommend]
impl<X: Sample> Sample for &X {
    type Element = X::Element;
    type Shape = X::Shape;
    fn as_view(&self) -> View<'_, X::Element, X::Shape> {
        X::as_view(self)
    }
    #[inline(always)]
    fn raw(&self) -> RawView<X::Element, X::Shape> {
        X::raw(self)
    }
}

macro_rules! common {
    ($($name:ident [$($life:lifetime)?] $noun:literal $($field:ident).+;)*) => {$(
        impl<$($life,)? T: AnyElement, S: Shape> $name<$($life,)? T, S> {
            /// The extents.
            #[inline]
            pub fn shape(&self) -> S::Index {
                self.raw().shape()
            }

            /// The number of elements.
            #[inline]
            pub fn len(&self) -> usize {
                self.raw().len()
            }

            /// Whether an extent is 0.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The names of the axes, such as `"HWC"`, or `""` for none.
            pub fn layout(&self) -> &str {
                self.$($field).+.as_str()
            }

            #[doc = concat!(" The same ", $noun, " with a letter naming each axis,")]
            /// or with no names for `""`. Anything else is a `Layout` error.
            pub fn with_layout(mut self, layout: &str) -> Result<Self, Error> {
                self.$($field).+ = Layout::new(layout, S::STATIC.len())?;
                Ok(self)
            }

            /// A copy of the elements in row-major order.
            ///
            /// # Panics
            /// If the copy is too large, as that of a view with zero strides can be.
            #[track_caller]
            pub fn to_vec(&self) -> Vec<T> {
                let (view, len, mut copy) = (self.view(), self.len(), Vec::new());
                unwrap(copy.try_reserve_exact(len).map_err(|_| Storage::refusal(len, size_of::<T>())));
                match view.as_slice() {
                    Some(elements) => copy.extend_from_slice(elements),
                    None => copy.extend(view),
                }
                copy
            }

            /// The same elements, with every axis [`Dyn`](crate::Dyn).
            pub fn into_dyn(self) -> $name<$($life,)? T, S::Dynamic> {
                self.with_shape().expect("any extents fit `Dyn`")
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($life,)? T: AnyElement, S: Shape> Sample for $name<$($life,)? T, S> {
            type Element = T;
            type Shape = S;
            fn as_view(&self) -> View<'_, T, S> {
                self.view()
            }
            #[inline(always)]
            fn raw(&self) -> RawView<T, S> {
                self.view().raw
            }
        }

        /// Panics if the index is out of bounds.
        impl<$($life,)? T: AnyElement, S: Shape> Index<S::Index> for $name<$($life,)? T, S> {
            type Output = T;
            #[inline]
            #[track_caller]
            fn index(&self, index: S::Index) -> &T {
                self.view().element(index)
            }
        }

        /// Compares extents and elements. Strides, shape types and axis names do not count.
        impl<$($life,)? T: AnyElement, S: Shape, Other> PartialEq<Other> for $name<$($life,)? T, S>
        where
            Other: Sample<Element = T, Shape: Shape<Index = S::Index>>,
        {
            fn eq(&self, other: &Other) -> bool {
                let other = other.as_view();
                self.shape() == other.shape() && self.iter().eq(other)
            }
        }

        impl<$($life,)? T: AnyElement, S: Shape> fmt::Display for $name<$($life,)? T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                print::elements(f, self.view())
            }
        }

        impl<$($life,)? T: AnyElement, S: Shape> fmt::Debug for $name<$($life,)? T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                print::described(f, self.view())
            }
        }
    )*};
}

common! {
    Tensor [] "tensor" layout;
    View ['a] "view" raw.layout;
    ViewMut ['a] "view" raw.layout;
}

macro_rules! writable {
    ($($t:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: AnyElement, S: Shape> SampleMut for $t {
            #[inline(always)]
            fn raw_mut(&mut self) -> RawView<T, S> {
                self.view_mut().raw
            }
        }

        impl<T: AnyElement, S: Shape> IndexMut<S::Index> for $t {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: S::Index) -> &mut T {
                let raw = self.raw_mut();
                // SAFETY: `offset_of` checks the index, so this is one of the elements. `self` stays
                // mutably borrowed.
                unsafe { raw.ptr.offset(raw.offset_of(index)).as_mut() }
            }
        }
    )*};
}
writable!(Tensor<T, S>, ViewMut<'_, T, S>);
