//! What can be written: the target of an assignment or of `&mut`.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::held::{Held, held};
use super::operand::{Nested, SliceShape, nested, samples_of};
use super::source::{Source, natural_pattern};
use crate::element::AnyElement;
use crate::run::batch::Samples;
use crate::run::{Cx, Value};
use crate::shape::axes::Len;
use crate::shape::rank::Rank;
use crate::shape::{Prepend, Shape};
use crate::tensor::{Batch, Sample, SampleMut, Tensor, View, ViewMut};
use crate::typing::kind::{Batched, Single};
use crate::typing::value::{self, Type};

/// A mutable borrow, for `'a`, of the elements that `H` describes. It is no `Held`, so nothing can read it
/// but the statement that takes it.
pub struct Place<'a, H, T, A, K>(pub(super) H, PhantomData<(&'a mut (), Type<T, A, K>)>);

impl<H, T, A, K> Place<'_, H, T, A, K> {
    #[inline(always)]
    pub fn ty(&self) -> Type<T, A, K> {
        value::any()
    }
}

impl<'a, T: AnyElement, S: Shape> Place<'a, Elements<T, S>, T, S::Axes, Single> {
    #[inline]
    pub(crate) fn of(mut view: ViewMut<'a, T, S>) -> Self {
        // SAFETY: the place holds the view's borrow, and gives the elements out only as a target's.
        Place(Elements(unsafe { Value::of_view(&view.raw_mut()) }, PhantomData), PhantomData)
    }
}

/// Distinct elements of type `T`, which their [`Place`] may write.
#[diagnostic::on_unimplemented(
    message = "cannot write through a `View`",
    label = "this is read-only",
    note = "use a `Tensor` or a `ViewMut`; `tensor_expr!(&mut x[..])` makes one"
)]
pub trait Writable<T>: Source {}

pub struct Elements<T, S: Shape>(Value<'static, Len<S::Axes>>, PhantomData<T>);

natural_pattern!([H] Written<'_, H>);

// SAFETY: it gives only an address, and only to the `Written` that holds it.
unsafe impl<T, S: Shape> Sync for Elements<T, S> {}

impl<T, S: Shape> Source for Elements<T, S> {
    #[inline(always)]
    fn read<'s, R: Rank>(&'s self, _: Cx<'s>) -> Value<'s, R> {
        self.0.ranked()
    }
}

#[diagnostic::do_not_recommend]
impl<T: AnyElement, S: Shape> Writable<T> for Elements<T, S> {}

/// The samples of a mutably borrowed batch.
pub struct EachMut<X> {
    first: NonNull<X>,
    samples: Samples,
}

// SAFETY: each sample is given only to its own context, by the `Written` or the `view_mut` that holds this.
unsafe impl<X> Sync for EachMut<X> {}

impl<X: SampleMut> Source for EachMut<X> {
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        assert!(Some(cx.sample_index()) < self.samples.count, "a batch is read only in one of its samples");
        // SAFETY: the batch is mutably borrowed for longer than the sample's context lives, and only that context has this
        // sample. It asks once, since a second borrow would end the first.
        unsafe {
            let sample = || Value::of_view(&self.first.add(cx.sample_index()).as_mut().raw_mut());
            cx.once(std::ptr::from_ref(self).cast(), &sample).ranked()
        }
    }

    fn samples(&self) -> Samples {
        self.samples
    }
}

#[diagnostic::do_not_recommend]
impl<X: SampleMut> Writable<X::Element> for EachMut<X> {}

/// The holder of a `View` as a target. No program that has one compiles.
impl Source for () {
    fn read<'s, R: Rank>(&'s self, _: Cx<'s>) -> Value<'s, R> {
        unreachable!("a view is no target")
    }
}

/// The target of a statement in one context. Its value is the only way to its elements.
pub struct Written<'a, H> {
    holder: H,
    owner: Cx<'a>,
}

/// Gives a place to the statement that will write it, and may read it first.
#[inline(always)]
pub fn written<'a, H, T, A, K>(cx: Cx<'a>, place: Place<'a, H, T, A, K>) -> Held<Written<'a, H>, T, A, K> {
    held(Written { holder: place.0, owner: cx })
}

// SAFETY: it reads only the owner's identity, which never changes, and refuses any other context.
unsafe impl<H: Sync> Sync for Written<'_, H> {}

impl<H: Source> Source for Written<'_, H> {
    #[inline(always)]
    fn read<'s, R: Rank>(&'s self, cx: Cx<'s>) -> Value<'s, R> {
        cx.vouch(self.owner.identity);
        let mut value = self.holder.read(cx);
        value.put_in_target(self.owner);
        value
    }

    #[inline(always)]
    fn samples(&self) -> Samples {
        self.holder.samples()
    }
}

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
        impl<$($generics)*> $crate::expand::Target for $t $(where $($bounds)*)? {
            type Holder = $crate::expand::Elements<$element, $shape>;
            type Element = $element;
            type Shape = $shape;
            type Kind = $crate::typing::kind::Single;

            #[inline(always)]
            fn as_assignment_target(
                &mut self,
            ) -> $crate::expand::Place<'_, Self::Holder, $element, <$shape as $crate::Shape>::Axes, Self::Kind> {
                let $this = self;
                $crate::expand::Place::of($view)
            }
        }
    };
}
#[cfg(any(feature = "image", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use target;

impl<T: AnyElement, S: Shape> Target for Tensor<T, S> {
    type Holder = Elements<T, S>;
    type Element = T;
    type Shape = S;
    type Kind = Single;

    #[inline]
    fn as_assignment_target(&mut self) -> Place<'_, Elements<T, S>, T, S::Axes, Single> {
        let (first, extents, layout) = self.parts_mut();
        // SAFETY: the place holds the tensor's borrow, and gives the elements out only as a target's.
        Place(
            Elements(unsafe { Value::lent::<S>(first, T::DTYPE, extents, None, layout) }, PhantomData),
            PhantomData,
        )
    }
}

target!([T: AnyElement, S: Shape] ViewMut<'_, T, S> => T, S, |view| view.view_mut());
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

/// Its holder is not `Writable`, which gives a clearer error than a missing method.
impl<T: AnyElement, S: Shape> Target for View<'_, T, S> {
    type Holder = ();
    type Element = T;
    type Shape = S;
    type Kind = Single;

    fn as_assignment_target(&mut self) -> Place<'_, (), T, S::Axes, Single> {
        Place((), PhantomData)
    }
}
