//! Element types: their run-time tags, promotion, constants, casts and scalar arithmetic.

mod arithmetic;
#[cfg(feature = "complex")]
mod complex;
pub mod default_float;
mod dtype;
#[cfg(feature = "half")]
mod half;
#[doc(hidden)]
mod literal;
#[doc(hidden)]
mod number;
mod primitive;
mod promotion;
mod real;

use std::fmt::{Debug, Display};

#[cfg(feature = "complex")]
use num_complex::Complex;

pub use arithmetic::{Algebra, Arithmetic, Bitwise, Integer, Multiply};
pub use default_float::DefaultFloat;
pub use dtype::{DType, Eight, Largest};
pub(crate) use dtype::{with_primitive, with_size};
#[cfg(feature = "half")]
pub use half::Half;
pub use literal::{FitIn, FloatLit, Lit, Literals, magnitude};
pub use number::Number;
pub use primitive::{Ordered, Primitive};
pub use promotion::{
    Constancy, Constant, FloatConstant, FloatList, IntConstant, IntList, Listed, Promote, PromotesTo, Typed,
    With,
};
pub(crate) use real::two_to;
pub use real::{Divisible, Real};

/// A type that tensors hold: an [`Element`], or with the `complex` feature `Complex<f32>` or `Complex<f64>`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type",
    label = "expected `bool`, an integer of up to 64 bits, `f32` or `f64`"
)]
pub trait AnyElement:
    Primitive
    + Promote<
        Repr = Self,
        Settled = Self,
        Nature = Typed,
        Provenance = default_float::Named<Self>,
        Tabled = Self,
    > + PromotesTo<Self>
    + Debug
    + Display
    + Default
{
}

/// An element type with an order and casts: `bool`, the integers up to 64 bits, `f32` and `f64`, and with the `half`
/// feature `f16` and `bf16`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a real element type",
    label = "expected `bool`, an integer of up to 64 bits, `f32` or `f64`"
)]
pub trait Element: AnyElement + Ordered + Promote<PartType = Self> {}

/// How a float promotes beside complex numbers.
#[cfg(feature = "complex")]
pub trait BesideComplex:
    Sized
    + Promote<With<Complex<Self>> = Complex<Self>>
    + Promote<With<Complex<f32>> = Complex<Self>>
    + Promote<With<Complex<f64>> = Complex<f64>>
    + Promote<With<Complex<DefaultFloat<f32>>> = Complex<Self>>
{
}
#[cfg(not(feature = "complex"))]
pub trait BesideComplex {}

impl BesideComplex for f32 {}
impl BesideComplex for f64 {}

/// Declares `Float` with the promotion rules that `f32` and `f64` share, so that generic code needs no
/// bounds of its own.
macro_rules! float {
    ($($storage:ty),*) => {
        float!(
            @ WithBool WithU8 WithU16 WithU32 WithU64 WithUsize WithI8 WithI16 WithI32 WithI64 WithIsize WithF32
            WithInt WithFloat WithDefault;
            bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 IntConstant FloatConstant IntList FloatList
            $($storage)*
        );
    };
    (@ $($column:ident)*; $($yielding:ty)*) => {
        /// `f32` or `f64`, for code that is generic over precision. Sealed.
        ///
        /// ```
        /// use tensor_expr::{Float, Shape, Tensor, tensor, tensor_expr};
        ///
        /// fn leaky_relu<T: Float, S: Shape>(x: &Tensor<T, S>, slope: T) -> Tensor<T, S> {
        ///     tensor_expr!(where(x > 0, x, x * slope))
        /// }
        /// assert_eq!(leaky_relu(&tensor![-2.0_f64, 3.0], 0.5).to_vec(), [-1.0, 3.0]);
        /// ```
        #[diagnostic::on_unimplemented(message = "expected `f32` or `f64`, found `{Self}`")]
        pub trait Float:
            Element
            + num_traits::Float
            + Real
            + BesideComplex
            + PromotesTo<f64>
            + Promote<Real = Self, Total = Self, With<Self> = Self, WithF64 = f64, $($column = Self),*>
            // Rust 1.90 takes `With` only once in each bound.
            + Promote<With<f64> = f64>
            + Promote<With<DefaultFloat<f32>> = Self, FloatWidth = Self, Averaged = Self>
            $(+ Promote<With<$yielding> = Self>)*
        {
        }

        // Every float type accepts these in an assignment.
        $(
            #[diagnostic::do_not_recommend]
            impl<T: Float> PromotesTo<T> for $yielding {}
        )*
    };
}
#[cfg(not(feature = "half"))]
float!();
#[cfg(feature = "half")]
float!(::half::f16, ::half::bf16);

#[diagnostic::do_not_recommend]
impl Float for f32 {}
#[diagnostic::do_not_recommend]
impl Float for f64 {}
