//! Extern stages, and each optional integration against the real library.

#[cfg(feature = "approx")]
mod approx;
#[cfg(feature = "cblas")]
mod cblas;
#[cfg(feature = "dlpack")]
mod dlpack;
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
mod stages;
