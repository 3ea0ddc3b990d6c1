//! Runs the examples of the manual as doctests. The language reference runs as the macro's own page.

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/errors.md")]
mod errors {}

#[doc = include_str!("../docs/migrating.md")]
mod migrating {}

#[cfg(all(feature = "cblas", feature = "dlpack", feature = "half", feature = "image", feature = "ndarray"))]
#[cfg(all(feature = "approx", feature = "nalgebra"))]
#[doc = include_str!("../docs/interop.md")]
mod interop {}

#[cfg(feature = "npy")]
#[doc = include_str!("../docs/tutorial.md")]
mod tutorial {}

#[cfg(all(feature = "npy", feature = "safetensors", feature = "serde"))]
#[doc = include_str!("../docs/files.md")]
mod files {}

#[cfg(all(feature = "fft", feature = "linalg"))]
#[doc = include_str!("../docs/numerics.md")]
mod numerics {}
