//! The only names that expansions use. They are hidden, and no use of them can cause undefined behaviour: types decide
//! what compiles and how loops are laid out, but every element type, extent and stride is checked again before one runs.
//!
//! An expansion has two kinds of value. An [`Expr`](term::Expr) is a formula: a tree of elementwise operations on
//! numbered inputs. A [`Held`](held::Held) is a *source*: an operand, or the value of a stage. `b / (1 + exp(x * k))`
//! is, in outline:
//!
//! ```text
//! let formula = binary(Mul, share(0, &x), share(1, &k));
//! let product = stage(region(&formula, (&x, &k)));
//! let power = stage(math(Exp, [&product]));
//! evaluate(binary(Div, share(0, &b), binary(Add, literal(1), share(1, &power))), (&b, &power))
//! ```
//!
//! The functions that take a whole formula are not inlined in a debug build. There every inlined call keeps its own
//! copies of its values in the caller's frame, and a long program would overflow the stack.

#![allow(clippy::type_complexity, reason = "these signatures are computations on types")]

pub mod call;
mod detached;
mod external;
mod held;
mod input;
mod list;
mod operand;
mod place;
#[cfg(debug_assertions)]
mod prebuilt;
mod probe;
mod region;
mod reindex;
mod root;
mod selector;
mod source;
mod stage;
mod stored;
mod subscript;
mod term;

pub use detached::{detach, reread, same_place, still_read};
pub use external::{Outcome, ViewType, external};
pub use held::{compute_with, overwritten, share};
pub use list::list;
pub use operand::from_nested;
pub use place::written;
pub use region::{
    Over, alias, einsum, hold_as, lanes, math, multiplied, name, parts, planar, product, quantile, reduce,
    region, search, sides, softmax, spread,
};
pub use root::{assign, evaluate, expected, view, view_mut};
pub use source::Arg;
pub use stage::{stage, unused};
pub use stored::{finish, free, keep, stored, validate};
pub use tensor_expr_macros::{define, program, resume, shape};
pub use term::{
    assigned, binary, cast, choose, compare, float, literal, map1, map2, map3, map4, ranged, saturate, shift,
    shift_count, ternary, typed, unary,
};

pub use crate::element::default_float::{Floats, floats, same, wider};
pub use crate::element::{DefaultFloat, FloatConstant, IntConstant, Lit, Number, magnitude};
pub use crate::error::{Error, unwrap};
pub use crate::nest::fold::{Greatest, Least, Mean, Sum};
pub use crate::nest::operator;
#[cfg(feature = "fft")]
pub use crate::routine::fourier::Fourier;
#[cfg(feature = "linalg")]
pub use crate::routine::linalg::Linalg;
pub use crate::routine::math::{binary as binary_math, unary as unary_math};
pub use crate::run::Context;
pub use crate::run::context::room;
pub use crate::run::join::Padding;
pub use crate::run::outline::{Outline, Step};
pub use crate::run::reduce::Finish;
pub use crate::shape::axes::One;
pub use crate::shape::bits::No;
pub use crate::shape::nat::{AxisNumber, N};
pub use crate::shape::table::{Digits, FromEnd, FromStart, digits};
pub use crate::shape::{Dyn, Fixed, Shape};
pub use crate::strided::Bounds;
pub use crate::tensor::{View, ViewMut};
pub use crate::typing::cursor::{NextAxis, index, plain};
pub use crate::typing::explain::{Described, explanation};
pub use crate::typing::refusal::refusal;
pub use crate::typing::value::{Type, element, letter};

/// The selectors. Their traits are trusted to stay within a value, and so cannot be named.
pub mod select {
    pub use super::reindex::{Agreeing, Diagonal, Resized, Triples, UnitAxis, Windows};
    pub use super::selector::{LastTwoSwapped, Named, Permuted, Reversed, Select, Subscript, Then};
}

/// The items of a subscript, likewise:
///
/// ```compile_fail,E0405
/// #[derive(Clone, Copy)]
/// struct Forged;
/// impl tensor_expr::__private::item::Argument for Forged {}
/// ```
pub mod item {
    pub use super::subscript::{All, Bounded, Ellipsis, Index, Int, Newaxis, Range, Slice};
}

/// The traits whose methods an expansion calls.
pub mod methods {
    pub use super::held::NotOne as _;
    pub use super::place::Target as _;
    #[cfg(feature = "half")]
    pub use super::probe::HalfOperand as _;
    #[cfg(feature = "ndarray")]
    pub use super::probe::ReferenceOperand as _;
    pub use super::probe::{
        AnyOperand as _, DerefOperand as _, FloatOperand as _, IntOperand as _, NoOperand as _, Probed as _,
    };
    #[cfg(feature = "complex")]
    pub use crate::typing::complex::Generic as _;
    pub use crate::typing::cursor::Untabled as _;
    pub use crate::typing::value::Unreduced as _;
}

pub(crate) use place::{Elements, Place, Target};
#[cfg(feature = "ndarray")]
pub(crate) use probe::LentByReference;
#[cfg(any(feature = "image", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use {operand::Operand, place::target};
