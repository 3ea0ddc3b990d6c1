//! Complex numbers, Fourier transforms and linear algebra.

#[macro_use]
#[allow(dead_code, unused_macros, reason = "it is that of the language tests")]
#[path = "../language/support.rs"]
mod support;
#[allow(dead_code, reason = "only the peak is needed")]
#[path = "../counting/mod.rs"]
mod counting;
#[path = "../../examples/support/mel.rs"]
mod mel;

mod complex;
mod fourier;
mod linalg;
mod numpy;
