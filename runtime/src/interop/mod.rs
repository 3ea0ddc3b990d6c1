//! Other libraries' containers and routines, each behind the feature of its name.

#[cfg(feature = "approx")]
mod approx;
#[cfg(feature = "cblas")]
pub mod cblas;
#[cfg(feature = "dlpack")]
pub mod dlpack;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "serde")]
mod serde;
