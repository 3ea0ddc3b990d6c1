//! The procedural macros of `tensor-expr`.
