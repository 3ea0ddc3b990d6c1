//! Punctuation, matched by its spelling.

use proc_macro2::{Spacing, Span, TokenTree};
use syn::buffer::Cursor;
use syn::parse::ParseStream;
use syn::{Error, Result};

/// What follows `symbol`, if that comes next, written without spaces.
pub fn after<'a>(mut cursor: Cursor<'a>, symbol: &str) -> Option<Cursor<'a>> {
    for (at, wanted) in symbol.chars().enumerate() {
        // Not `Cursor::punct`, which would look into an expression that `macro_rules!` has substituted.
        let (TokenTree::Punct(punct), rest) = cursor.token_tree()? else { return None };
        if punct.as_char() != wanted || at + 1 < symbol.len() && punct.spacing() == Spacing::Alone {
            return None;
        }
        cursor = rest;
    }
    Some(cursor)
}

pub fn peek(input: ParseStream<'_>, symbol: &str) -> bool {
    after(input.cursor(), symbol).is_some()
}

/// Takes `symbol` if it comes next.
pub fn eat(input: ParseStream<'_>, symbol: &str) -> Option<Span> {
    let span = input.span();
    input.step(|cursor| Ok(after(*cursor, symbol).map_or((None, *cursor), |rest| (Some(span), rest)))).ok()?
}

/// Blames an operator that nothing follows. The end of a program has no token of its own.
pub fn require_more(input: ParseStream<'_>, symbol: &str, span: Span) -> Result<()> {
    if input.is_empty() {
        Err(Error::new(span, format!("expected something after `{symbol}`")))
    } else {
        Ok(())
    }
}
