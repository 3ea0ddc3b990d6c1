//! From a tree to a graph: resolves names and functions, checks what tokens alone can show, and decides
//! which values are stored.

mod arguments;
mod call;
mod functions;
mod graph;
mod select;
mod statement;
mod storage;
mod value;

pub use graph::*;
pub use statement::program;
