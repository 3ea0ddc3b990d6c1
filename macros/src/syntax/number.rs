//! Literals, among them the floats of Python that Rust's lexer cuts into several tokens.

use proc_macro2::TokenTree;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Lit, LitFloat, Result};

use super::symbol::{eat, peek};

/// Takes the literal that comes next, if one does.
pub fn literal(input: ParseStream<'_>) -> Result<Option<Lit>> {
    let rest = input.fork();
    match pieces(&rest).and_then(|text| syn::parse_str::<LitFloat>(&text).ok()) {
        Some(mut float) => {
            float.set_span(input.span());
            input.advance_to(&rest);
            Ok(Some(Lit::Float(float)))
        }
        None => input.peek(Lit).then(|| input.parse()).transpose(),
    }
}

/// The text of `.5`, `1.e5` or `1.e-5` as Rust would spell it.
fn pieces(input: ParseStream<'_>) -> Option<String> {
    let digits = || match input.parse() {
        Ok(TokenTree::Literal(digits)) => Some(digits.to_string()),
        _ => None,
    };
    let has_point = || !peek(input, "..") && eat(input, ".").is_some();
    if has_point() {
        return Some(format!("0.{}", digits()?));
    }
    let first = digits()?;
    let whole = first.strip_suffix('.').or_else(|| has_point().then_some(&first))?;
    let TokenTree::Ident(exponent) = input.parse().ok()? else { return None };
    let exponent = exponent.to_string();
    match exponent.strip_prefix(['e', 'E'])? {
        "" => {
            let sign = ["-", "+"].into_iter().find(|sign| eat(input, sign).is_some())?;
            Some(format!("{whole}.0e{sign}{}", digits()?))
        }
        power => {
            power.starts_with(|first: char| first.is_ascii_digit()).then(|| format!("{whole}.0e{power}"))
        }
    }
}
