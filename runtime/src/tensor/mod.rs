//! The containers: owned tensors, borrowed views, and batches of either.

mod batch;
mod buffer;
mod common;
mod owned;
mod print;
mod raw;
mod refusal;
mod storage;
mod view;
mod view_mut;

pub use batch::Batch;
pub use buffer::Buffer;
pub use common::{Sample, SampleMut};
pub use owned::Tensor;
pub use raw::{RawView, check_type};
pub use storage::{Storage, reserved};
pub use view::View;
pub use view_mut::ViewMut;
