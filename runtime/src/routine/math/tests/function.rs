//! The functions under test, as one list.

use std::fmt;

use crate::routine::math::{Binary, Unary};

/// A function of either arity. A unary one ignores its second argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Unary(Unary),
    Binary(Binary),
}

impl Function {
    pub fn all() -> impl Iterator<Item = Self> {
        Unary::ALL.iter().copied().map(Self::Unary).chain(Binary::ALL.iter().copied().map(Self::Binary))
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Unary(function) => format!("{function:?}"),
            Self::Binary(function) => format!("{function:?}"),
        };
        f.pad(&name.to_lowercase())
    }
}
