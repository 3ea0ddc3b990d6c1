//! Tensors and batches through `serde`. The form is a stored format, which `docs/files.md` gives.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::element::AnyElement;
use crate::shape::Shape;
use crate::tensor::{Batch, Tensor, View, ViewMut};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tensor")]
struct Record<Extents, Names, Elements> {
    shape: Extents,
    layout: Names,
    data: Elements,
}

struct RowMajor<'a, T, S: Shape>(View<'a, T, S>);

impl<T: AnyElement + Serialize, S: Shape> Serialize for RowMajor<'_, T, S> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        serializer.collect_seq(self.0)
    }
}

macro_rules! serialize {
    ($($container:ty),*) => {$(
        impl<T: AnyElement + Serialize, S: Shape> Serialize for $container {
            fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
                Record { shape: self.shape().as_ref(), layout: self.layout(), data: RowMajor(self.view()) }
                    .serialize(serializer)
            }
        }
    )*};
}
serialize!(Tensor<T, S>, View<'_, T, S>, ViewMut<'_, T, S>);

/// Checks the shape against `S` and the data, and the layout against the rank.
impl<'de, T: AnyElement + Deserialize<'de>, S: Shape> Deserialize<'de> for Tensor<T, S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Record { shape, layout, data } = Record::<Vec<usize>, String, Vec<T>>::deserialize(deserializer)?;
        Self::of_vec(&shape, data).and_then(|tensor| tensor.with_layout(&layout)).map_err(D::Error::custom)
    }
}

impl<X: Serialize> Serialize for Batch<X> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        serializer.collect_seq(self)
    }
}

impl<'de, X: Deserialize<'de>> Deserialize<'de> for Batch<X> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
