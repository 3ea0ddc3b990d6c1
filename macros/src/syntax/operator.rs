//! Prefix and infix operators, and their precedence.

use proc_macro2::{Delimiter, Span};
use syn::buffer::Cursor;
use syn::parse::ParseStream;
use syn::{Result, Token};

use super::Scope;
use super::primary::postfix;
use super::rust::element_type;
use super::symbol::{after, eat, peek, require_more};
use super::tree::{Call, Expr, Kind};
use crate::host::is_editor;

const COMPARISON: u8 = 3;

/// Each operator with its precedence. A symbol comes before those that it starts with.
#[rustfmt::skip]
const INFIX: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("<<", 7), (">>", 7),
    ("==", COMPARISON), ("!=", COMPARISON), ("<=", COMPARISON), (">=", COMPARISON), ("<", COMPARISON), (">", COMPARISON),
    ("|", 4), ("^", 5), ("&", 6), ("+", 8), ("-", 8), ("*", 9), ("/", 9), ("%", 9), ("@", 9),
];

const ASSIGNING: [&str; 11] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ""];

fn next_assignment(input: ParseStream<'_>) -> Option<&'static str> {
    let assigns = |operator: &&str| peek(input, &format!("{operator}="));
    ASSIGNING.into_iter().find(assigns).filter(|_| !peek(input, "=="))
}

/// Takes `=` or `op=`, and gives `op`.
pub fn assignment(input: ParseStream<'_>) -> Option<(&'static str, Span)> {
    next_assignment(input).and_then(|operator| Some((operator, eat(input, &format!("{operator}="))?)))
}

pub fn expression(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    infix(input, scope, 1)
}

fn infix(input: ParseStream<'_>, scope: Scope, loosest: u8) -> Result<Expr> {
    let (mut left, mut compared) = (cast(input, scope)?, false);
    loop {
        if let Some(symbol) = ["**", "@"].into_iter().find(|symbol| peek(input, &format!("{symbol}="))) {
            return Err(input.error(format!("there is no `{symbol}=`; write `t = t {symbol} v`")));
        }
        let next = INFIX.into_iter().find(|(symbol, _)| peek(input, symbol));
        let next = next.filter(|&(_, level)| level >= loosest && next_assignment(input).is_none());
        let Some((symbol, level)) = next else { return Ok(left) };
        if compared && level == COMPARISON {
            return Err(
                input.error("comparisons cannot be chained; write `(a < x) & (x < b)`, with the parentheses")
            );
        }
        compared = level == COMPARISON;
        let span = eat(input, symbol).unwrap_or(left.span);
        require_more(input, symbol, span)?;
        let right = infix(input, scope, level + 1)?;
        let text = format!("{} {symbol} {}", left.text, right.text);
        left = Expr::call(symbol, span, vec![left, right], text)?;
    }
}

fn cast(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let mut value = prefix(input, scope)?;
    while let Some(keyword) = input.parse::<Option<Token![as]>>()? {
        require_more(input, "as", keyword.span)?;
        let element = element_type(input, scope.in_subscript)?;
        let text = format!("{} as {element}", value.text);
        let call =
            Call { name: "as".into(), element: Some(element), arguments: vec![value], options: Vec::new() };
        value = Expr::new(Kind::Call(call), keyword.span, text)?;
        if after_stars(input).is_some() {
            return Err(input.error(format!(
                "`**` cannot follow a cast; write `({}) ** ..` for a power, or drop the second `*` for a product",
                value.text
            )));
        }
    }
    Ok(value)
}

fn prefix(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    for symbol in ["-", "+", "!", "~"] {
        if let Some(span) = eat(input, symbol) {
            require_more(input, symbol, span)?;
            let value = prefix(input, scope.deeper(input)?)?;
            let text = format!("{symbol}{}", value.text);
            return Expr::call(symbol, span, vec![value], text);
        }
    }
    if let Some(span) = eat(input, "&") {
        let mutable = input.parse::<Option<Token![mut]>>()?.is_some();
        let place = Box::new(prefix(input, scope.deeper(input)?)?);
        let text = format!("&{}{}", if mutable { "mut " } else { "" }, place.text);
        return Expr::new(Kind::Borrow { mutable, place }, span, text);
    }
    if peek(input, "*") {
        return Err(input.error("references are looked through; drop the `*`"));
    }
    power(input, scope)
}

/// What follows the two stars of a power, if those come next.
fn after_stars<'a>(input: ParseStream<'a>) -> Option<Cursor<'a>> {
    after(input.cursor(), "*").and_then(|rest| after(rest, "*")).filter(|_| !peek(input, "**="))
}

fn power(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let base = postfix(input, scope)?;
    let Some(exponent) = after_stars(input) else { return Ok(base) };
    // rustfmt writes `a ** b` as `a * *b`, which only a literal leaves unambiguous.
    let unsigned = after(exponent, "-").unwrap_or(exponent);
    let unsigned =
        unsigned.group(Delimiter::None).map_or(unsigned, |(inside, ..)| after(inside, "-").unwrap_or(inside));
    // rust-analyzer parts the two stars of every `**`, so it leaves this check to rustc.
    if !peek(input, "**") && unsigned.literal().is_none() && !is_editor() {
        return Err(input.error(
            "`a * *b` is ambiguous; write `pow(a, b)` for a power, or drop the second `*` for a product",
        ));
    }
    let span = eat(input, "*").and(eat(input, "*")).unwrap_or(base.span);
    require_more(input, "**", span)?;
    let exponent = prefix(input, scope.deeper(input)?)?;
    let text = format!("{} ** {}", base.text, exponent.text);
    Expr::call("**", span, vec![base, exponent], text)
}
