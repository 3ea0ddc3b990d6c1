//! Runs a graph.
//!
//! [`schedule`] decides what is computed when, with help from [`slabs`]. The other modules each run one kind
//! of pass, on inputs that are ready.

mod lanes;
mod product;
mod reduce;
mod schedule;
mod slabs;
mod store;
mod stream;

pub use store::Sink;
pub use stream::{Scatter, ScatterBlock};
