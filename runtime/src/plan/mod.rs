//! The planner: from a graph of operations to loops over cache-sized blocks. None of it is generic.
//!
//! In order of dependency:
//! - [`graph`] holds the operations of one statement on one sample, and [`remap`] re-indexes them;
//! - [`pass`] compiles an elementwise part of a graph to steps on blocks;
//! - [`run`] orders the passes, and gives each a destination;
//! - [`build`] turns the language's operations into graph nodes, and makes every run-time check;
//! - [`direct`] does without all that, for a small statement that needs no plan;
//! - [`statement`] chooses between the two, for one sample or a batch.

pub mod build;
pub mod direct;
mod graph;
mod pass;
mod remap;
mod run;
pub mod statement;
pub mod threads;

pub use graph::Id;
