//! Iterators over elements, in row-major order.

use std::iter::FusedIterator;
use std::ops::Range;
use std::ptr::NonNull;
use std::{fmt, slice};

use super::{RawView, Tensor, View, ViewMut};
use crate::element::AnyElement;
use crate::shape::Shape;
use crate::strided::{MAX_RANK, each_slot};

/// Gives the address of each element of a valid view once.
#[derive(Clone)]
struct Addresses<T, S: Shape> {
    raw: RawView<T, S>,
    /// The row-major numbers of those that are left, and the index and the offset of the first of them.
    left: Range<usize>,
    index: S::Index,
    offset: isize,
}

impl<T: AnyElement, S: Shape> Addresses<T, S> {
    #[inline]
    fn next(&mut self) -> Option<NonNull<T>> {
        self.left.next()?;
        let (offset, shape, mut carries) = (self.offset, self.raw.shape(), true);
        // A loop would keep the iterator in memory, and a user's loop over contiguous elements would not be vectorised.
        each_slot!(slot in MAX_RANK => if carries && slot < const { S::STATIC.len() } {
            let axis = S::STATIC.len() - 1 - slot;
            let (at, stride) = (&mut self.index.as_mut()[axis], self.raw.strides.as_ref()[axis]);
            carries = *at + 1 == shape.as_ref()[axis];
            self.offset += if carries { -(*at as isize) * stride } else { stride };
            *at = if carries { 0 } else { *at + 1 };
        });
        // SAFETY: that is the offset of an index within the extents.
        Some(unsafe { self.raw.ptr.offset(offset) })
    }

    fn next_back(&mut self) -> Option<NonNull<T>> {
        let (number, memory) = (self.left.next_back()?, self.raw.memory());
        // SAFETY: that is the number of an element.
        Some(unsafe { self.raw.ptr.offset(memory.extents.offset_of(number, &memory.strides)) })
    }
}

#[derive(Clone)]
enum Traversal<Slice, T, S: Shape> {
    Contiguous(Slice),
    Strided(Addresses<T, S>),
}

macro_rules! iterators {
    ($($(#[$attribute:meta])* $name:ident of $view:ident: $item:ty, $borrow:ident, $shared:ident;)*) => {$(
        #[doc = concat!("The elements of a [`", stringify!($view), "`], in row-major order.")]
        $(#[$attribute])*
        pub struct $name<'a, T, S: Shape>(Traversal<slice::$name<'a, T>, T, S>);

        // SAFETY: it acts as the slice's iterator does.
        unsafe impl<T: $shared, S: Shape> Send for $name<'_, T, S> {}
        // SAFETY: as above.
        unsafe impl<T: Sync, S: Shape> Sync for $name<'_, T, S> {}

        impl<'a, T: AnyElement, S: Shape> IntoIterator for $view<'a, T, S> {
            type Item = $item;
            type IntoIter = $name<'a, T, S>;
            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                let raw = self.raw;
                $name(match raw.as_slice() {
                    // SAFETY: these are the view's own elements.
                    Some(ref mut elements) => Traversal::Contiguous(IntoIterator::into_iter(unsafe { elements.$borrow() })),
                    None => Traversal::Strided(Addresses { raw, left: 0..raw.len(), index: Default::default(), offset: 0 }),
                })
            }
        }

        impl<'a, T: AnyElement, S: Shape> Iterator for $name<'a, T, S> {
            type Item = $item;

            #[inline]
            fn next(&mut self) -> Option<$item> {
                match &mut self.0 {
                    Traversal::Contiguous(elements) => elements.next(),
                    // SAFETY: the view gave its elements up for `'a`, and each is met once.
                    Traversal::Strided(addresses) => Some(unsafe { addresses.next()?.$borrow() }),
                }
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                match &self.0 {
                    Traversal::Contiguous(elements) => elements.size_hint(),
                    Traversal::Strided(addresses) => addresses.left.size_hint(),
                }
            }

            #[inline]
            fn fold<B, F: FnMut(B, $item) -> B>(mut self, first: B, step: F) -> B {
                match self.0 {
                    Traversal::Contiguous(elements) => elements.fold(first, step),
                    Traversal::Strided(_) => std::iter::from_fn(|| self.next()).fold(first, step),
                }
            }
        }

        impl<'a, T: AnyElement, S: Shape> DoubleEndedIterator for $name<'a, T, S> {
            #[inline]
            fn next_back(&mut self) -> Option<$item> {
                match &mut self.0 {
                    Traversal::Contiguous(elements) => elements.next_back(),
                    // SAFETY: as for `next`.
                    Traversal::Strided(addresses) => Some(unsafe { addresses.next_back()?.$borrow() }),
                }
            }
        }

        impl<T: AnyElement, S: Shape> ExactSizeIterator for $name<'_, T, S> {}
        impl<T: AnyElement, S: Shape> FusedIterator for $name<'_, T, S> {}

        impl<T: AnyElement, S: Shape> fmt::Debug for $name<'_, T, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("len", &self.len()).finish()
            }
        }
    )*};
}

iterators! {
    #[derive(Clone)]
    Iter of View: &'a T, as_ref, Sync;
    IterMut of ViewMut: &'a mut T, as_mut, Send;
}

/// Defines a method that iterates, and `IntoIterator` for the reference that it takes.
macro_rules! methods {
    ($([$($life:lifetime),*] $owner:ty: $method:ident(&$($mutable:ident)?) -> $iterator:ty = $lent:ident;)*) => {$(
        impl<$($life,)* T: AnyElement, S: Shape> $owner {
            /// References to the elements, in row-major order.
            #[inline]
            #[allow(clippy::needless_lifetimes, reason = "the result of a view's method has another")]
            pub fn $method<'b>(&'b $($mutable)? self) -> $iterator {
                IntoIterator::into_iter(self.$lent())
            }
        }

        impl<$($life,)* 'b, T: AnyElement, S: Shape> IntoIterator for &'b $($mutable)? $owner {
            type Item = <$iterator as Iterator>::Item;
            type IntoIter = $iterator;
            #[inline]
            fn into_iter(self) -> $iterator {
                self.$method()
            }
        }
    )*};
}

methods! {
    [] Tensor<T, S>: iter(&) -> slice::Iter<'b, T> = as_slice;
    [] Tensor<T, S>: iter_mut(&mut) -> slice::IterMut<'b, T> = as_mut_slice;
    ['a] View<'a, T, S>: iter(&) -> Iter<'a, T, S> = view;
    ['a] ViewMut<'a, T, S>: iter(&) -> Iter<'b, T, S> = view;
    ['a] ViewMut<'a, T, S>: iter_mut(&mut) -> IterMut<'b, T, S> = view_mut;
}
