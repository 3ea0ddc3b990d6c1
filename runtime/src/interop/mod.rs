//! Other libraries' containers and routines, each behind the feature of its name.

#[cfg(feature = "cblas")]
pub mod cblas;
#[cfg(feature = "dlpack")]
pub mod dlpack;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
