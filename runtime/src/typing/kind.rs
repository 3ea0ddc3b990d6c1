//! Whether a value is one tensor or a batch, as a type.

use crate::tensor::Batch;

pub enum Single {}
pub enum Batched {}

pub trait Kind: 'static {
    const BATCHED: bool;
    /// The kind of an operation on this kind and `Other`.
    type Join<Other: Kind>: Kind;
    /// `X`, or a batch of them.
    type Of<X>;

    /// The one that `single` gives, or the samples that `batched` does.
    fn either<X, E>(
        single: impl FnOnce() -> Result<X, E>,
        batched: impl FnOnce() -> Result<Vec<X>, E>,
    ) -> Result<Self::Of<X>, E>;
}

impl Kind for Single {
    const BATCHED: bool = false;
    type Join<Other: Kind> = Other;
    type Of<X> = X;

    #[inline(always)]
    fn either<X, E>(
        single: impl FnOnce() -> Result<X, E>,
        _: impl FnOnce() -> Result<Vec<X>, E>,
    ) -> Result<X, E> {
        single()
    }
}

impl Kind for Batched {
    const BATCHED: bool = true;
    type Join<Other: Kind> = Batched;
    type Of<X> = Batch<X>;

    fn either<X, E>(
        _: impl FnOnce() -> Result<X, E>,
        batched: impl FnOnce() -> Result<Vec<X>, E>,
    ) -> Result<Batch<X>, E> {
        batched().map(Batch::from)
    }
}
