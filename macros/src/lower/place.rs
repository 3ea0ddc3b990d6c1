//! Which expressions are selections, and so may be places: targets, or what a view borrows.

use super::functions::{Function, function};
use crate::syntax::{Expr, Kind};

/// The functions that only a subscript takes.
pub const SUBSCRIPT_WORDS: [&str; 4] = ["clamped", "wrapped", "dropped", "newaxis"];

/// What a selection is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Write,
    View,
    ViewMut,
}

impl Purpose {
    /// The functions that may lead to it, beside subscripts, `at` and transposes.
    pub fn functions(self) -> &'static [&'static str] {
        let all = &["diagonal", "reshape", "squeeze", "unsqueeze", "flip", "broadcast_to", "windows"];
        match self {
            Self::Write => &all[..1],
            Self::ViewMut => &all[..5],
            Self::Read | Self::View => all,
        }
    }
}

/// What `expr` selects from, if it is or may be a selection.
pub fn base_of(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        Kind::Subscript(base, _) => Some(base),
        Kind::Call(call) if SUBSCRIPT_WORDS.contains(&call.name.as_str()) => None,
        Kind::Call(call) => {
            let selects = function(&call.name, 0) == Some(Function::Selection)
                || Purpose::View.functions().contains(&call.name.as_str());
            call.arguments.first().filter(|_| selects)
        }
        _ => None,
    }
}

/// What is left of `expr` without its selections.
pub fn root_of(expr: &Expr) -> &Expr {
    std::iter::successors(Some(expr), |expr| base_of(expr)).last().unwrap_or(expr)
}
