//! What can be written to a file.

use std::collections::BTreeSet;

use crate::element::AnyElement;
use crate::error::{Result, ensure};
use crate::shape::Shape;
use crate::strided::Memory;
use crate::tensor::{AnyTensor, Sample, Tensor, View, ViewMut};

/// A [`Tensor`], [`View`], [`ViewMut`] or [`AnyTensor`], or a reference to one. Sealed.
///
/// To save tensors of several types in one file, list them as `&dyn Savable`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved",
    note = "save a `Tensor`, `View`, `ViewMut` or `AnyTensor`; `tensor_expr!(&x[...])` gives a view of any operand"
)]
pub trait Savable: InMemory {}

pub trait InMemory {
    /// Valid elements, to be read while `self` is borrowed.
    fn in_memory(&self) -> Memory;
}

macro_rules! savable {
    ($([$($generics:tt)*] $t:ty, |$this:ident| $memory:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Savable for $t {}

        impl<$($generics)*> InMemory for $t {
            fn in_memory(&self) -> Memory {
                let $this = self;
                $memory
            }
        }
    )*};
}

savable! {
    [T: AnyElement, S: Shape] Tensor<T, S>, |tensor| tensor.raw().memory();
    [T: AnyElement, S: Shape] View<'_, T, S>, |view| view.raw().memory();
    [T: AnyElement, S: Shape] ViewMut<'_, T, S>, |view| view.raw().memory();
    [] AnyTensor, |tensor| tensor.0.memory();
    [X: Savable + ?Sized] &mut X, |reference| X::in_memory(reference);
    [X: Savable + ?Sized] &X, |reference| X::in_memory(reference);
}

/// A name, and what to save under it.
pub type Entry<'a> = (&'a str, &'a dyn Savable);

/// Calls `save` with the pairs, unless a name repeats.
pub fn with_entries(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Savable)>,
    save: impl FnOnce(Vec<Entry<'_>>) -> Result<()>,
) -> Result<()> {
    let (pairs, mut names) = (Vec::from_iter(pairs), BTreeSet::new());
    let entries: Vec<Entry<'_>> = pairs.iter().map(|(name, x)| (name.as_ref(), x as _)).collect();
    for &(name, _) in &entries {
        ensure!(names.insert(name), File, "two tensors are named {name:?}");
    }
    save(entries)
}
