//! trybuild turns on the features of `tensor-expr` only by way of a library that asks for them.
