//! From a tree to a graph: pastes in the bodies of functions, resolves names, checks what tokens alone can show, and
//! decides which values are stored.

mod advice;
mod arguments;
mod call;
mod composed;
mod depth;
mod einsum;
mod floats;
mod functions;
mod graph;
mod inline;
mod literal;
mod lowerer;
mod place;
mod select;
mod small;
mod spellings;
mod stage;
mod statement;
mod storage;
mod substitute;
mod value;

pub use advice::refuse_unknown;
pub use graph::*;
pub use inline::{Defined, Library};
pub use place::root_of;
pub use statement::program;
