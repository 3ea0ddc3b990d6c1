//! Joins the samples of a batch into one tensor.

use crate::element::Primitive;
use crate::error::{Error, Result, ensure};
use crate::run::context::room;
use crate::run::{Context, Value};
use crate::shape::{Dyn, Prepend, Shape};
use crate::strided::{Extents, Layout, Memory};
use crate::tensor::{Batch, Buffer, Sample, Tensor};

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
        let mut room = room::<1>();
        let cx = &Context::new(false, &mut room);
        let write = |whole: Memory| {
            self.iter().enumerate().try_for_each(|(at, sample)| {
                let (place, sample) = (whole.narrowed(extents.slot_of(0), at..at + 1), sample.raw().memory());
                let axes = (1..extents.rank()).map(|axis| extents.slot_of(axis));
                let corner =
                    axes.fold(place, |corner, slot| corner.narrowed(slot, 0..sample.extents.slots()[slot]));
                // SAFETY: both are borrowed elements of the result's type that broadcast to their place in it.
                unsafe {
                    if corner.extents != place.extents {
                        Value::of(&fill).write_to(cx, &place)?;
                    }
                    Value::of(&sample).write_to(cx, &corner)
                }
            })
        };
        // SAFETY: each sample's place is covered by the sample, or else by the fill first.
        Tensor::from_buffer(unsafe { Buffer::filled(dtype, extents, Layout::NONE, write)? })
    }
}
