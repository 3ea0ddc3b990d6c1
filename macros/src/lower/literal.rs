//! Literals, and the names of their types.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Lit, Result};

use super::graph::Op;
use crate::syntax::Expr;

/// The node for a literal, which may be `negated`.
pub fn number(literal: &Lit, negated: bool, expr: &Expr) -> Result<Op> {
    let too_large = || expr.error("this literal is too large");
    let typed = || if negated { quote!(-#literal) } else { literal.to_token_stream() };
    let float =
        |digits: &str| digits.parse::<f64>().ok().filter(|value| value.is_finite()).ok_or_else(too_large);
    Ok(match literal {
        Lit::Int(digits) if !digits.suffix().starts_with('f') => {
            // The runtime reserves the two lowest values of `i128`.
            let value = digits
                .base10_parse::<i128>()
                .ok()
                .filter(|value| value.unsigned_abs() < i128::MAX as u128)
                .ok_or_else(too_large)?;
            let value = if negated { -value } else { value };
            if digits.suffix().is_empty() { Op::Int(value) } else { Op::Typed(typed(), Some(value)) }
        }
        Lit::Float(digits) if digits.suffix().is_empty() => {
            Op::Float(float(digits.base10_digits())? * if negated { -1.0 } else { 1.0 })
        }
        Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) => Op::Typed(typed(), None),
        _ => return Err(expr.error("expected a number; text is only for axis names and modes")),
    })
}

/// Whether `-literal` is a literal itself. The negation of an unsigned one wraps instead.
pub fn takes_sign(literal: &Lit) -> bool {
    matches!(literal, Lit::Int(_) | Lit::Float(_)) && !literal.suffix().starts_with('u')
}

/// A primitive type, by a path that the caller's names cannot shadow.
pub fn primitive(name: &str) -> TokenStream {
    let name = quote::format_ident!("{name}");
    quote!(::core::primitive::#name)
}
