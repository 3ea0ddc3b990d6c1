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

    /// Takes the one sample, or all of them.
    fn collect<X, E>(samples: impl Iterator<Item = Result<X, E>>) -> Result<Self::Of<X>, E>;
}

impl Kind for Single {
    const BATCHED: bool = false;
    type Join<Other: Kind> = Other;
    type Of<X> = X;

    #[inline(always)]
    fn collect<X, E>(mut samples: impl Iterator<Item = Result<X, E>>) -> Result<X, E> {
        samples.next().expect("a plain statement has one result")
    }
}

impl Kind for Batched {
    const BATCHED: bool = true;
    type Join<Other: Kind> = Batched;
    type Of<X> = Batch<X>;

    fn collect<X, E>(samples: impl Iterator<Item = Result<X, E>>) -> Result<Batch<X>, E> {
        samples.collect()
    }
}
