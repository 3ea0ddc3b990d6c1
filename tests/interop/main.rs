//! Extern stages, and each optional integration against the real library.

#[cfg(feature = "cblas")]
mod cblas;
#[cfg(feature = "dlpack")]
mod dlpack;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
mod stages;
