//! Worked examples of the language, through the public API.

#[macro_use]
mod support;

mod any_tensor;
mod assignment;
mod batches;
mod constants;
mod containers;
mod default_floats;
mod elementwise;
mod errors;
mod functions;
mod generics;
mod hidden;
mod hygiene;
mod iterators;
mod layouts;
mod library;
mod limits;
mod map;
mod operands;
mod places;
mod printing;
mod programs;
mod reductions;
mod shapes;
mod subscripts;
mod true_values;
mod types;
mod views;
