//! The containers: owned tensors, borrowed views, and batches of either.

mod any;
mod batch;
mod buffer;
mod common;
mod iter;
mod outer;
mod owned;
mod print;
mod raw;
mod refusal;
mod storage;
mod view;
mod view_mut;

pub use any::AnyTensor;
#[cfg(feature = "safetensors")]
pub use any::check_element;
pub use batch::Batch;
pub use buffer::Buffer;
pub use common::{Sample, SampleMut};
pub use iter::{Iter, IterMut};
pub use outer::{OuterIter, OuterIterMut};
pub use owned::Tensor;
pub use raw::{RawView, check_type};
pub use storage::{Storage, reserved};
pub use view::View;
pub use view_mut::ViewMut;
