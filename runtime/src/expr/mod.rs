//! The only names that expansions use. They are hidden, and no use of them can cause undefined behaviour:
//! types decide what compiles, but the planner checks every element type and extent again when it runs.
//!
//! An expansion has two kinds of value. An [`Expr`](term::Expr) is a tree of elementwise operations that
//! becomes one loop. A [`Held`](held::Held) is an operand, a finished region or a library stage, which the
//! next region borrows. `b / (1 + exp(x * k))` is, in outline:
//!
//! ```text
//! let product = hold(binary(Mul, share(&x), share(&k)));
//! let stage = stage(Call::Unary(Exp, &product));
//! evaluate(binary(Div, share(&b), binary(Add, literal(1), share(&stage))))
//! ```
//!
//! The functions that take a whole tree are not inlined in a debug build. There every inlined call keeps its own
//! copies of the tree in the caller's frame, and a long program would overflow the stack.

#![allow(clippy::type_complexity, reason = "these signatures are computations on types")]

mod call;
mod context;
mod cursor;
mod explain;
mod external;
mod held;
mod kind;
mod list;
mod node;
mod operand;
pub mod operator;
mod place;
mod quick;
mod refusal;
mod region;
mod root;
mod rule;
mod shortcut;
mod stored;
mod summed;
mod term;
mod total;
mod typing;

pub use call::{Call, stage};
pub use context::Context;
pub use cursor::{NextAxis, index, plain};
pub use explain::{Described, explanation};
pub use external::{Frame, Outcome, ViewType, external};
pub use held::{compute_with, overwritten, share};
pub use list::list;
pub use operand::from_nested;
pub use refusal::refusal;
pub use region::{hold, hold_as, name};
pub use root::{assign, evaluate, view, view_mut};
pub use stored::{detach, finish, keep, same_place, still_read, stored, validate};
pub use summed::summed;
pub use tensor_expr_macros::{program, shape};
pub use term::{
    assigned, binary, cast, choose, float, literal, map1, map2, map3, map4, ranged, saturate, shift,
    shift_count, ternary, typed, unary,
};
pub use total::total;
pub use typing::{Type, element};

pub use crate::element::{FloatConstant, IntConstant, Lit, Number, magnitude};
pub use crate::error::{Error, unwrap};
pub use crate::ops::math::{Binary, Unary};
pub use crate::plan::build::{Arg, Item, Order, Over, Padding, Reduction, Selector};
pub use crate::shape::axes::One;
pub use crate::shape::bits::No;
pub use crate::shape::nat::{AxisNumber, N};
pub use crate::shape::table::{Digits, FromEnd, FromStart, digits};
pub use crate::shape::{Dyn, Fixed, Shape};
pub use crate::strided::Bounds;
pub use crate::tensor::{View, ViewMut};

/// The traits whose methods an expansion calls.
pub mod methods {
    pub use super::cursor::Untabled as _;
    pub use super::held::NotOne as _;
    #[cfg(feature = "half")]
    pub use super::operand::HalfOperand as _;
    pub use super::operand::{
        AnyOperand as _, DerefOperand as _, FloatOperand as _, IntOperand as _, NoOperand as _, Probed as _,
    };
    pub use super::place::Target as _;
}

pub(crate) use kind::Single;
pub(crate) use place::{Elements, Place, Target};
#[cfg(feature = "half")]
pub(crate) use {node::Facts, node::Function, rule::DividesByZero};
#[cfg(any(feature = "image", feature = "ndarray"))]
pub(crate) use {operand::Operand, place::target};
