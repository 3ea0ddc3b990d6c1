//! Iterators over the views along axis 0.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;

use super::{RawView, Tensor, View, ViewMut};
use crate::element::AnyElement;
use crate::shape::{Outer, Shape};

/// The positions that are left on axis 0 of a valid view. The part at each is valid too.
#[derive(Clone)]
struct Remaining<T, S: Shape> {
    first: RawView<T, S>,
    stride: isize,
    left: Range<usize>,
}

impl<T: AnyElement, S: Shape> Remaining<T, S> {
    #[inline]
    fn of(whole: RawView<T, impl Outer<Inner = S>>) -> Self {
        let (mut extents, mut strides) = (S::Index::default(), S::Strides::default());
        extents.as_mut().copy_from_slice(&whole.shape().as_ref()[1..]);
        strides.as_mut().copy_from_slice(&whole.strides.as_ref()[1..]);
        let first = RawView { ptr: whole.ptr, extents, strides, layout: whole.layout.inner() };
        Self { first, stride: whole.strides.as_ref()[0], left: 0..whole.shape().as_ref()[0] }
    }

    /// The part at the position that `take` removes.
    #[inline]
    fn take(&mut self, take: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<RawView<T, S>> {
        // SAFETY: the position is on the axis, whose stride is 0 if there are no elements.
        let ptr = unsafe { self.first.ptr.offset(take(&mut self.left)? as isize * self.stride) };
        Some(RawView { ptr, ..self.first })
    }
}

macro_rules! iterators {
    ($($(#[$attribute:meta])* $name:ident of $view:ident: $shared:ident;)*) => {$(
        #[doc = concat!("A [`", stringify!($view), "`] of shape `S` for each position on axis 0.")]
        $(#[$attribute])*
        pub struct $name<'a, T, S: Shape>(Remaining<T, S>, PhantomData<$view<'a, T, S>>);

        // SAFETY: it acts as the view that it came from.
        unsafe impl<T: $shared, S: Shape> Send for $name<'_, T, S> {}
        // SAFETY: as above.
        unsafe impl<T: Sync, S: Shape> Sync for $name<'_, T, S> {}

        impl<'a, T: AnyElement, S: Shape> $name<'a, T, S> {
            #[inline]
            pub(super) fn of(whole: $view<'a, T, impl Outer<Inner = S>>) -> Self {
                Self(Remaining::of(whole.raw), PhantomData)
            }

            #[inline]
            fn lend(&mut self, take: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<$view<'a, T, S>> {
                // SAFETY: the whole gave its elements up for `'a`, and each position is taken once.
                Some(unsafe { $view::from_raw(self.0.take(take)?) })
            }
        }

        impl<'a, T: AnyElement, S: Shape> Iterator for $name<'a, T, S> {
            type Item = $view<'a, T, S>;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                self.lend(Range::next)
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                self.lend(|left| left.nth(n))
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.left.size_hint()
            }
        }

        impl<T: AnyElement, S: Shape> DoubleEndedIterator for $name<'_, T, S> {
            #[inline]
            fn next_back(&mut self) -> Option<Self::Item> {
                self.lend(Range::next_back)
            }
        }

        impl<T: AnyElement, S: Shape> ExactSizeIterator for $name<'_, T, S> {}
        impl<T: AnyElement, S: Shape> FusedIterator for $name<'_, T, S> {}

        impl<T: AnyElement, S: Shape> fmt::Debug for $name<'_, T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("left", &self.0.left).finish()
            }
        }
    )*};
}

iterators! {
    #[derive(Clone)]
    OuterIter of View: Sync;
    OuterIterMut of ViewMut: Send;
}

macro_rules! methods {
    ($([$($life:lifetime)?] $owner:ty: $method:ident(&$($mutable:ident)?) -> $name:ident<$borrow:lifetime> = $lent:ident;)*) => {$(
        impl<$($life,)? T: AnyElement, S: Shape> $owner {
            /// A view for each position on axis 0, such as the rows of a matrix.
            #[inline]
            pub fn $method(&$($mutable)? self) -> $name<$borrow, T, S::Inner>
            where
                S: Outer,
            {
                $name::of(self.$lent())
            }
        }
    )*};
}

methods! {
    [] Tensor<T, S>: outer_iter(&) -> OuterIter<'_> = view;
    [] Tensor<T, S>: outer_iter_mut(&mut) -> OuterIterMut<'_> = view_mut;
    ['a] View<'a, T, S>: outer_iter(&) -> OuterIter<'a> = view;
    [] ViewMut<'_, T, S>: outer_iter(&) -> OuterIter<'_> = view;
    [] ViewMut<'_, T, S>: outer_iter_mut(&mut) -> OuterIterMut<'_> = view_mut;
}
