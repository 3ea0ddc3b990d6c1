//! NumPy-style array maths, checked at compile time and fused into SIMD loops.
//!
//! ```
//! use tensor_expr::{Fixed, Tensor, tensor_expr};
//!
//! let mut img = Tensor::full((480, 640, Fixed::<3>), 200_u8);
//! let (mean, std) = ([123.7_f32, 116.3, 103.5], [58.4_f32, 57.1, 57.4]);
//!
//! let chw = tensor_expr!(permute((img[20:-20, ::-1] - mean) / std, [2, 0, 1]));
//! assert_eq!(chw.shape(), [3, 440, 640]);
//!
//! tensor_expr!(img[::2, :, 0] = 255);
//! assert_eq!(img[[2, 5, 0]], 255);
//! ```
//!
//! The page of [`tensor_expr!`] describes the language.

#![cfg_attr(docsrs, feature(doc_cfg))]

// Each module imports only from those before it.
mod error;

mod element;

mod shape;

#[doc(hidden)]
mod strided;

mod tensor;

mod simd;

#[doc(hidden)]
mod routine;

#[doc(hidden)]
mod nest;

mod schedule;

#[doc(hidden)]
mod run;

mod join;

#[doc(hidden)]
mod typing;

#[doc(hidden)]
mod expand;

mod macros;

#[cfg(doctest)]
mod manual;

#[cfg(any(feature = "npy", feature = "safetensors"))]
mod files;

mod interop;

pub use element::{AnyElement, DType, Element, Float};
pub use error::{Error, ErrorKind};
#[cfg(any(feature = "npy", feature = "safetensors"))]
pub use files::Savable;
#[cfg(feature = "npy")]
#[cfg_attr(docsrs, doc(cfg(feature = "npy")))]
pub use files::npy;
#[cfg(feature = "safetensors")]
#[cfg_attr(docsrs, doc(cfg(feature = "safetensors")))]
pub use files::safetensors;
#[cfg(feature = "cblas")]
pub use interop::cblas;
#[cfg(feature = "dlpack")]
pub use interop::dlpack;
pub use shape::{Dyn, Fixed, IntoShape, Shape};
pub use simd::{SimdLevel, simd_level};
pub use tensor::{AnyTensor, Batch, Iter, IterMut, OuterIter, OuterIterMut, Tensor, View, ViewMut};

#[doc(hidden)]
pub mod __private {
    pub use crate::expand::*;
}
