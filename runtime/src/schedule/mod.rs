//! The arithmetic of cutting work into tiles and tasks, and the sizes at which one way of running a stage gives way
//! to another. Nothing here touches an element.

#![forbid(unsafe_code)]

pub mod limits;
mod part;
mod tiles;

pub use part::{Located, Part};
pub use tiles::{Series, Tiles, count, grow, portion};
