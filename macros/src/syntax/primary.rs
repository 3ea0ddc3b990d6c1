//! What binds tighter than any operator: literals, brackets, operands and calls, and what follows them.

use proc_macro2::{Delimiter, Ident, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Result, Token, token};

use super::call::{call, external, invoke, list, parenthesised, starts_call, starts_field, starts_invoke};
use super::habits::{refuse_word, unexpected};
use super::operator::expression;
use super::rust::generic_arguments;
use super::symbol::{eat, peek};
use super::tree::{Expr, Kind, listed};
use super::{Scope, number, operand, separated, subscript};

pub fn postfix(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let mut value = primary(input, scope)?;
    loop {
        value = if matches!(value.kind, Kind::Operand(_)) && starts_index(input) {
            operand::index(input, value)?
        } else if input.peek(token::Bracket) {
            subscript::parse(input, scope, value)?
        } else if !peek(input, "..") && eat(input, ".").is_some() {
            member(input, scope, value)?
        } else {
            return Ok(value);
        };
    }
}

/// Whether brackets come next, and then a field.
pub fn starts_index(input: ParseStream<'_>) -> bool {
    let rest = input.fork();
    let count = std::iter::from_fn(|| operand::skip_index(&rest).then_some(())).count();
    count > 0 && !peek(&rest, "..") && eat(&rest, ".").is_some() && starts_field(&rest)
}

fn primary(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let span = input.span();
    if input.cursor().group(Delimiter::None).is_some() {
        return substituted(input, scope.bracketed(input)?);
    }
    refuse_word(input)?;
    if let Some(literal) = number::literal(input)? {
        let text = literal.to_token_stream().to_string();
        Expr::new(Kind::Literal(literal), span, text)
    } else if input.peek(token::Paren) {
        parentheses(input, scope.bracketed(input)?)
    } else if input.peek(token::Bracket) {
        let items = list(input, scope)?;
        let text = format!("[{}]", listed(&items));
        Expr::new(Kind::List(items), span, text)
    } else if input.peek(token::Brace) {
        operand::escape(input)
    } else if input.peek(Token![extern]) {
        external(input, scope.bracketed(input)?)
    } else if input.peek(Ident::peek_any) && starts_call(input) {
        call(input, scope, None)
    } else if input.peek(Ident::peek_any)
        || peek(input, "::") && !scope.in_subscript
        || starts_qualified_path(input)
    {
        let path = operand::path(input, scope)?;
        if starts_invoke(input) {
            invoke(input, scope.bracketed(input)?, path)
        } else {
            operand::refuse_call(input, &path).map(|()| path)
        }
    } else {
        Err(input.error("expected an operand, a number or a function"))
    }
}

/// An expression that `macro_rules!` has substituted, which acts as if it were in parentheses.
fn substituted(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let tokens = match input.parse()? {
        TokenTree::Group(group) => group.stream(),
        other => other.into(),
    };
    let whole = |input: ParseStream<'_>| {
        let value = expression(input, scope)?;
        if input.is_empty() { Ok(value) } else { Err(unexpected(input, "an operator")) }
    };
    whole.parse2(tokens)
}

fn parentheses(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let (span, content) = (input.span(), &parenthesised(input)?);
    let (mut items, has_comma) = separated(content, |input| expression(input, scope))?;
    let text = format!("({})", listed(&items));
    match items.pop() {
        Some(only) if items.is_empty() && !has_comma => Expr::new(only.kind, only.span, text),
        last => Expr::new(Kind::Tuple(items.into_iter().chain(last).collect()), span, text),
    }
}

/// Whether something like `<T as Bounded>::MAX` comes next.
pub fn starts_qualified_path(input: ParseStream<'_>) -> bool {
    let rest = input.fork();
    peek(&rest, "<") && generic_arguments(&rest).is_ok() && peek(&rest, "::")
}

/// What follows a `.`: a method, a transpose or a field.
fn member(input: ParseStream<'_>, scope: Scope, receiver: Expr) -> Result<Expr> {
    if starts_field(input) {
        operand::field(input, receiver)
    } else if starts_call(input) {
        call(input, scope, Some(receiver))
    } else {
        let name = input.parse::<Ident>()?;
        let text = format!("{}.{name}", receiver.text);
        Expr::call(&format!(".{name}"), name.span(), vec![receiver], text)
    }
}
