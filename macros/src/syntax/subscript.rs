//! What stands between the brackets of `x[..]`.

use proc_macro2::{Delimiter, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Result, bracketed};

use super::operator::expression;
use super::symbol::{eat, peek};
use super::tree::{Expr, Item, Kind};
use super::{Scope, separated};

pub fn parse(input: ParseStream<'_>, scope: Scope, base: Expr) -> Result<Expr> {
    let (span, scope) = (input.span(), scope.deeper(input)?);
    let content;
    bracketed!(content in input);
    let (items, _) = separated(&content, |input| Ok((input.span(), item(input, scope)?)))?;
    let texts: Vec<_> = items.iter().map(|(_, item)| item.text()).collect();
    let text = format!("{}[{}]", base.text, texts.join(", "));
    let items = items.into_iter().map(|(span, item)| (item, span)).collect();
    Expr::new(Kind::Subscript(Box::new(base), items), span, text)
}

/// Whether the item that comes next has a `..`. It is then no slice, and a `::` in it belongs to a path.
pub fn is_range(input: ParseStream<'_>) -> bool {
    let rest = input.fork();
    while !peek(&rest, "..") {
        if peek(&rest, ",") || rest.parse::<TokenTree>().is_err() {
            return false;
        }
    }
    true
}

fn item(input: ParseStream<'_>, scope: Scope) -> Result<Item> {
    if let Some((inside, ..)) = input.cursor().group(Delimiter::None) {
        // A range that `macro_rules!` has substituted.
        let substituted =
            |inside: ParseStream<'_>| Ok(is_range(inside).then(|| item(inside, scope.deeper(inside)?)));
        if let Ok(Some(range)) = substituted.parse2(inside.token_stream()) {
            return input.parse::<TokenTree>().and(range);
        }
    }
    let scope = Scope { in_subscript: !is_range(input), ..scope };
    let part = || {
        let is_absent = input.is_empty() || [",", ":", "..", ";"].iter().any(|symbol| peek(input, symbol));
        if is_absent { Ok(None) } else { expression(input, scope).map(Some) }
    };
    if eat(input, "...").is_some() {
        return Ok(Item::Ellipsis);
    }
    let start = part()?;
    let item = if eat(input, ":").is_some() {
        let stop = part()?;
        Item::Slice([start, stop, if eat(input, ":").is_some() { part()? } else { None }])
    } else if eat(input, "..=").is_some() {
        let end = part()?.ok_or_else(|| input.error("`..=` needs an end"))?;
        Item::Range { bounds: [start, Some(end)], inclusive: true }
    } else if eat(input, "..").is_some() {
        Item::Range { bounds: [start, part()?], inclusive: false }
    } else {
        Item::Index(start.ok_or_else(|| input.error("a subscript is missing; write `:` for a whole axis"))?)
    };
    if peek(input, ";") {
        return Err(input.error("a range takes no step; write the slice `start:stop:step`"));
    }
    Ok(item)
}
