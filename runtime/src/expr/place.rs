//! What can be written: the target of an assignment or of `&mut`.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::kind::{Batched, Single};
use super::operand::{Nested, SliceShape, nested, samples_of};
use super::typing::{self, Type};
use crate::element::Element;
use crate::plan::build::{Samples, Source};
use crate::shape::{Prepend, Shape};
use crate::strided::Memory;
use crate::tensor::{Batch, RawView, Sample, SampleMut, Tensor, View, ViewMut};

/// A mutable borrow, for `'a`, of the elements that `H` describes. It is no `Held`, so nothing can read it
/// but the statement that takes it.
pub struct Place<'a, H, T, A, K>(pub(super) H, PhantomData<(&'a mut (), Type<T, A, K>)>);

impl<H, T, A, K> Place<'_, H, T, A, K> {
    #[inline(always)]
    pub fn ty(&self) -> Type<T, A, K> {
        typing::any()
    }
}

impl<'a, T: Element, S: Shape> Place<'a, Elements<T, S>, T, S::Axes, Single> {
    #[inline(always)]
    pub(crate) fn of(mut view: ViewMut<'a, T, S>) -> Self {
        Place(Elements(view.raw_mut()), PhantomData)
    }
}

/// A source of distinct elements of type `T`, which its [`Place`] may write.
#[diagnostic::on_unimplemented(
    message = "cannot write through a `View`",
    label = "this is read-only",
    note = "use a `Tensor` or a `ViewMut`; `tensor_expr!(&mut x[..])` makes one"
)]
pub trait Writable<T>: Source {
    /// The first element and the extents, if the elements are dense and have no layout.
    #[inline(always)]
    fn plain(&self) -> Option<(*mut T, &[usize])> {
        None
    }
}

pub struct Elements<T, S: Shape>(RawView<T, S>);

// SAFETY: it stands for a `ViewMut`, and only the planner uses its pointer.
unsafe impl<T: Sync, S: Shape> Sync for Elements<T, S> {}

impl<T: Element, S: Shape> Source for Elements<T, S> {
    fn memory(&self, _: usize) -> Option<Memory> {
        Some(self.0.memory())
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape> Writable<T> for Elements<T, S> {
    #[inline(always)]
    fn plain(&self) -> Option<(*mut T, &[usize])> {
        self.0.plain()
    }
}

/// The samples of a mutably borrowed batch.
pub struct EachMut<X> {
    first: NonNull<X>,
    samples: Samples,
}

// SAFETY: each sample is used by one thread at a time, and holds only plain elements.
unsafe impl<X: Sample> Sync for EachMut<X> {}

impl<X: SampleMut> Source for EachMut<X> {
    fn memory(&self, sample: usize) -> Option<Memory> {
        // SAFETY: the batch is mutably borrowed. One thread at a time has this sample, and uses only the last
        // memory that it has asked for.
        (sample < self.samples.count).then(|| unsafe { self.first.add(sample).as_mut() }.raw_mut().memory())
    }

    fn samples(&self) -> Option<Samples> {
        Some(self.samples)
    }
}

#[diagnostic::do_not_recommend]
impl<X: SampleMut> Writable<X::Element> for EachMut<X> {}

/// Something that may be written. A method call reborrows a `&mut` that is not itself `mut`.
pub trait Target {
    type Holder;
    type Element;
    type Shape: Shape;
    type Kind;

    fn as_assignment_target(
        &mut self,
    ) -> Place<'_, Self::Holder, Self::Element, <Self::Shape as Shape>::Axes, Self::Kind>;
}

/// Implements [`Target`] for a type that gives a `ViewMut`.
macro_rules! target {
    ([$($generics:tt)*] $t:ty $(where [$($bounds:tt)*])? => $element:ty, $shape:ty, |$this:ident| $view:expr) => {
        impl<$($generics)*> $crate::expr::Target for $t $(where $($bounds)*)? {
            type Holder = $crate::expr::Elements<$element, $shape>;
            type Element = $element;
            type Shape = $shape;
            type Kind = $crate::expr::Single;

            #[inline(always)]
            fn as_assignment_target(
                &mut self,
            ) -> $crate::expr::Place<'_, Self::Holder, $element, <$shape as $crate::Shape>::Axes, Self::Kind> {
                let $this = self;
                $crate::expr::Place::of($view)
            }
        }
    };
}
#[cfg(any(feature = "image", feature = "ndarray"))]
pub(crate) use target;

target!([T: Element, S: Shape] Tensor<T, S> => T, S, |tensor| tensor.view_mut());
target!([T: Element, S: Shape] ViewMut<'_, T, S> => T, S, |view| view.view_mut());
// `?Sized` leaves rustc one failed bound to report for a type such as `String`, which it then words as `Nested` does.
target!([X: Nested + ?Sized] X => X::Element, X::Shape, |array| {
    // SAFETY: nested arrays are their elements in row-major order, and stay mutably borrowed.
    unsafe { ViewMut::from_raw(nested(NonNull::from(array).cast(), 0)) }
});
target!([X: Nested<Shape: Prepend>] [X] => X::Element, SliceShape<X>, |slice| {
    let len = slice.len();
    // SAFETY: as for arrays.
    unsafe { ViewMut::from_raw(nested(NonNull::from(slice).cast(), len)) }
});

impl<X: Sample> Target for Batch<X> {
    type Holder = EachMut<X>;
    type Element = X::Element;
    type Shape = X::Shape;
    type Kind = Batched;

    fn as_assignment_target(
        &mut self,
    ) -> Place<'_, EachMut<X>, X::Element, <X::Shape as Shape>::Axes, Batched> {
        Place(EachMut { samples: samples_of(self), first: NonNull::from(&mut **self).cast() }, PhantomData)
    }
}

/// Its holder is not [`Writable`], which gives a clearer error than a missing method.
impl<T: Element, S: Shape> Target for View<'_, T, S> {
    type Holder = ();
    type Element = T;
    type Shape = S;
    type Kind = Single;

    fn as_assignment_target(&mut self) -> Place<'_, (), T, S::Axes, Single> {
        Place((), PhantomData)
    }
}
