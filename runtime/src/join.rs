//! Joins a slice of tensors, or the samples of a batch, into one tensor.

use std::fmt::Display;

use crate::element::{AnyElement, Primitive};
use crate::error::{Error, Result, ensure, error};
use crate::run::elements::copy_memory;
use crate::run::join::check_joined;
use crate::shape::{Dyn, Prepend, Shape};
use crate::strided::{Extents, Layout, Memory};
use crate::tensor::{Batch, Buffer, Sample, Tensor};

impl<T: AnyElement, S: Shape> Tensor<T, S> {
    /// Joins any number of tensors or views along an axis, which counts from the end if negative. Every axis of the
    /// result is `Dyn`, and it has the first part's layout.
    ///
    /// No parts is an `Empty` error. A missing axis, or other extents that differ, is a `Shape` error. Layouts
    /// that conflict are a `Layout` error.
    ///
    /// ```
    /// use tensor_expr::{Tensor, tensor};
    ///
    /// let parts = vec![Tensor::full([1, 2], 7), Tensor::full([2, 2], 8)];
    /// assert_eq!(Tensor::concat(&parts, 0)?, tensor![[7, 7], [8, 8], [8, 8]]);
    /// # Ok::<(), tensor_expr::Error>(())
    /// ```
    pub fn concat<X: Sample<Element = T, Shape: Shape<Dynamic = S>>>(
        parts: &[X],
        axis: impl TryInto<i32> + Display + Copy,
    ) -> Result<Self, Error> {
        let parts = parts.iter().map(|part| part.raw().memory());
        let first = parts.clone().next().ok_or_else(|| error!(Empty, "there are no parts to join"))?;
        let axis =
            axis.try_into().map_err(|_| error!(Shape, "shape {} has no axis {axis}", first.extents))?;
        let (axis, mut total, mut names) = (first.extents.axis(axis)?, 0_usize, Layout::NONE);
        for part in parts.clone() {
            check_joined(&first.extents, &part.extents, axis)?;
            (total, names) = (total.saturating_add(part.extents[axis]), names.merge(part.layout)?);
        }
        let (extents, mut start) = (first.extents.resized(axis, total)?, 0);
        let write = |whole: Memory| {
            parts.into_iter().try_for_each(|part| {
                let place = whole.narrowed(extents.slot_of(axis), start..start + part.extents[axis]);
                start += part.extents[axis];
                // SAFETY: the part is borrowed, and has the type and the extents of its place in the result.
                unsafe { copy_memory(&part, &place) }
            })
        };
        // SAFETY: the places of the parts cover the result.
        Self::from_buffer(unsafe { Buffer::filled(T::DTYPE, extents, first.layout, write)? })
    }
}

type Stacked<X> = Tensor<<X as Sample>::Element, <<X as Sample>::Shape as Prepend>::With<Dyn>>;

impl<X: Sample<Shape: Prepend>> Batch<X> {
    /// One tensor with the samples along a new axis 0, and no layout. Samples of different extents are a
    /// `Shape` error. An empty batch gives 0 for every `Dyn` extent.
    pub fn stack(&self) -> Result<Stacked<X>, Error> {
        for (at, sample) in self.iter().enumerate() {
            let (first, shape) = (self[0].raw().shape(), sample.raw().shape());
            ensure!(
                shape == first,
                Shape,
                "cannot stack sample {at} of shape {shape:?} on sample 0 of shape {first:?}"
            );
        }
        self.pad_stack(Default::default())
    }

    /// Like [`stack`](Self::stack), but each axis takes the largest extent of any sample, and the others are
    /// followed by `fill`.
    pub fn pad_stack(&self, fill: X::Element) -> Result<Stacked<X>, Error> {
        let mut sizes: Vec<_> =
            [self.len()].into_iter().chain(X::Shape::STATIC.iter().map(|size| size.unwrap_or(0))).collect();
        for sample in self {
            sizes[1..]
                .iter_mut()
                .zip(sample.raw().shape().as_ref())
                .for_each(|(size, &theirs)| *size = theirs.max(*size));
        }
        let (dtype, extents) = (X::Element::DTYPE, Extents::new(&sizes)?);
        let fill = Memory::dense(std::ptr::from_ref(&fill).cast_mut().cast(), dtype, Extents::SCALAR);
        let write = |whole: Memory| {
            self.iter().enumerate().try_for_each(|(at, sample)| {
                let (place, sample) = (whole.narrowed(extents.slot_of(0), at..at + 1), sample.raw().memory());
                let axes = (1..extents.rank()).map(|axis| extents.slot_of(axis));
                let corner =
                    axes.fold(place, |corner, slot| corner.narrowed(slot, 0..sample.extents.slots()[slot]));
                // SAFETY: both are borrowed elements of the result's type that broadcast to their place in it.
                unsafe {
                    if corner.extents != place.extents {
                        copy_memory(&fill, &place)?;
                    }
                    copy_memory(&sample, &corner)
                }
            })
        };
        // SAFETY: each sample's place is covered by the sample, or else by the fill first.
        Tensor::from_buffer(unsafe { Buffer::filled(dtype, extents, Layout::NONE, write)? })
    }
}
