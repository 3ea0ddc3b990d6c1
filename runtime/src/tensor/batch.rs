//! Batches: samples of one rank and differing extents.

use std::ops::{Deref, DerefMut};

use super::refusal::cloning;
use super::{OuterIterMut, Sample, SampleMut, View, ViewMut, reserved};
use crate::element::AnyElement;
use crate::error::{Error, Result, error, unwrap};
use crate::shape::{Outer, Shape};

/// Samples of one type and rank, whose extents may differ. It derefs to a slice of them.
///
/// A statement that names a batch runs once for each sample, in parallel.
///
/// ```
/// use tensor_expr::{Batch, Tensor, tensor_expr};
///
/// let clips: Batch<_> = [3, 1].map(|n| Tensor::full([n], 2.0_f32)).into_iter().collect();
/// let gains = Batch::from(vec![Tensor::scalar(0.5_f32), Tensor::scalar(4.0)]);
/// let scaled = tensor_expr!(clips * gains);
/// assert_eq!(scaled.pad_stack(0.0)?.to_vec(), [1.0, 1.0, 1.0, 8.0, 0.0, 0.0]);
/// # Ok::<(), tensor_expr::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Batch<X>(Vec<X>);

impl<X> Batch<X> {
    /// The samples at the positions in `order`, which may repeat. One past the end is an `Index` error, and a
    /// lack of memory is `TooLarge`.
    pub fn permute(&self, order: &[usize]) -> Result<Self, Error>
    where
        X: Clone,
    {
        let missing = |at| error!(Index, "index {at} is out of bounds for a batch of {} samples", self.len());
        let mut samples = reserved(order.len())?;
        cloning(|| {
            order.iter().try_for_each(|&at| {
                self.get(at).map(|sample| samples.push(sample.clone())).ok_or_else(|| missing(at))
            })
        })?;
        Ok(Self(samples))
    }

    /// The samples.
    pub fn into_vec(self) -> Vec<X> {
        self.0
    }
}

impl<'a, T: AnyElement, S: Shape> Batch<View<'a, T, S>> {
    /// Views each position on axis 0 of a tensor or view as a sample.
    ///
    /// # Panics
    /// If there are too many to list, as there can be when each is empty.
    #[track_caller]
    pub fn from_outer(whole: &'a impl Sample<Element = T, Shape: Outer<Inner = S>>) -> Self {
        unwrap(listed(whole.as_view().outer_iter()))
    }
}

impl<'a, T: AnyElement, S: Shape> Batch<ViewMut<'a, T, S>> {
    /// Views each position on axis 0 as a writable sample, so that results land in one dense buffer.
    ///
    /// # Panics
    /// As [`Batch::from_outer`] does.
    #[track_caller]
    pub fn from_outer_mut(whole: &'a mut impl SampleMut<Element = T, Shape: Outer<Inner = S>>) -> Self {
        // SAFETY: the elements of `whole` are distinct, and mutably borrowed for `'a`.
        unwrap(listed(OuterIterMut::of(unsafe { ViewMut::from_raw(whole.raw_mut()) })))
    }
}

fn listed<X>(parts: impl ExactSizeIterator<Item = X>) -> Result<Batch<X>> {
    let mut samples = reserved(parts.len())?;
    samples.extend(parts);
    Ok(Batch(samples))
}

impl<X> Default for Batch<X> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<X> From<Vec<X>> for Batch<X> {
    fn from(samples: Vec<X>) -> Self {
        Self(samples)
    }
}

impl<X> FromIterator<X> for Batch<X> {
    fn from_iter<I: IntoIterator<Item = X>>(samples: I) -> Self {
        Self(samples.into_iter().collect())
    }
}

impl<X> IntoIterator for Batch<X> {
    type Item = X;
    type IntoIter = std::vec::IntoIter<X>;
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, X> IntoIterator for &'a Batch<X> {
    type Item = &'a X;
    type IntoIter = std::slice::Iter<'a, X>;
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<X> Deref for Batch<X> {
    type Target = [X];
    fn deref(&self) -> &[X] {
        &self.0
    }
}

impl<X> DerefMut for Batch<X> {
    fn deref_mut(&mut self) -> &mut [X] {
        &mut self.0
    }
}
