//! One pass over memory: a loop nest, and the steps that compute a block of it.
//!
//! A [`Nest`] orders and merges the axes, and names two of them the rows and columns of a block. A
//! [`Program`] lists the steps, with a packing step wherever strides do not suit a kernel. A [`Runner`]
//! holds one thread's scratch memory and runs the steps on a block.

mod nest;
mod program;
mod runner;
mod scratch;

pub use nest::{Block, Nest, Walk};
pub use program::{Program, Step, Work, Write};
pub use runner::Runner;
