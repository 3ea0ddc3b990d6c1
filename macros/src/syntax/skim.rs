//! Finds the operands and the `let`s among any tokens, so that those of a half-typed program can be found too.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Result, Token, token};

use super::call::{starts_call, starts_field};
use super::habits::refuse_word;
use super::primary::{starts_index, starts_qualified_path};
use super::rust::{element_type, generic_arguments, is_closure, rust_expression};
use super::subscript::is_range;
use super::symbol::{eat, peek};
use super::tree::{Code, Kind};
use super::{Operand, Scope, number, operand};

/// What [`skim`] finds, in the order in which it takes effect.
pub enum Mention {
    Operand(Operand),
    /// An argument of the user's own function that is only an operand, or else a type.
    Argument(Operand),
    /// An element type, or what stands in a turbofish.
    Type(TokenStream),
    /// An escape or a closure.
    Rust(Code),
    /// A name that a `let` binds from here on.
    Let(Ident),
}

/// What a pair of brackets belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Subscript,
    Invoke,
    Other,
}

/// Passes over whatever it does not understand.
pub fn skim(program: TokenStream) -> Vec<Mention> {
    let mut found = Vec::new();
    _ = (|input: ParseStream<'_>| level(input, Scope::default(), Within::Other, &mut found)).parse2(program);
    found
}

/// The tokens directly inside one pair of brackets.
fn level(input: ParseStream<'_>, mut scope: Scope, within: Within, found: &mut Vec<Mention>) -> Result<()> {
    let (mut bound, mut starts_item, mut follows_value) = (Vec::new(), true, false);
    while !input.is_empty() {
        let is_first = std::mem::replace(&mut starts_item, peek(input, ","));
        let is_subscript = std::mem::replace(&mut follows_value, input.cursor().punct().is_none());
        if is_first {
            scope.in_subscript = within == Within::Subscript && !is_range(input);
        }
        if eat(input, ";").is_some() {
            found.extend(bound.drain(..).map(Mention::Let));
        } else if input.parse::<Option<Token![let]>>()?.is_some() {
            bound.extend(pattern(input)?);
        } else if is_subscript && input.peek(token::Bracket) {
            inside(&input.parse()?, scope.deeper(input)?, Within::Subscript, found);
        } else if is_first && is_closure(input) {
            found.extend(rust_expression(input).map(|code| Mention::Rust(Code::of(code))));
        } else {
            let (rest, count) = (input.fork(), found.len());
            let is_option =
                is_first && scope.nesting > 0 && input.peek2(Token![=]) && !input.peek2(Token![==]);
            if !is_option && piece(&rest, scope, is_first && within == Within::Invoke, found).is_ok() {
                input.advance_to(&rest);
            } else {
                found.truncate(count);
                input.parse::<TokenTree>()?;
            }
        }
    }
    found.extend(bound.into_iter().map(Mention::Let));
    Ok(())
}

/// The names that follow a `let`.
fn pattern(input: ParseStream<'_>) -> Result<Vec<Ident>> {
    input.parse::<Option<Token![mut]>>()?;
    let tokens = match input.parse::<Option<TokenTree>>()? {
        Some(TokenTree::Group(group)) => group.stream(),
        other => other.into_token_stream(),
    };
    Ok(tokens.into_iter().filter_map(|token| syn::parse2(token.into()).ok()).collect())
}

/// Takes at least one token, or fails.
fn piece(input: ParseStream<'_>, scope: Scope, is_argument: bool, found: &mut Vec<Mention>) -> Result<()> {
    if input.cursor().any_group().is_some() {
        let TokenTree::Group(group) = input.parse()? else { return Ok(()) };
        inside(&group, scope.deeper(input)?, Within::Other, found);
    } else if eat(input, "#").is_some() {
        eat(input, "!");
        input.parse::<Group>()?;
    } else if input.parse::<Option<Token![as]>>()?.is_some() || eat(input, "->").is_some() {
        outputs(input, scope, found)?;
    } else if number::literal(input)?.is_some() {
        // The `e` of `1.e-5` is no name.
    } else if eat(input, "..").is_some() {
        eat(input, ".");
    } else if eat(input, ".").is_some() {
        if !starts_call(input) {
            input.call(Ident::parse_any)?;
        }
    } else if starts_call(input) {
        input.call(Ident::parse_any)?;
        if eat(input, "::").is_some() {
            found.push(Mention::Type(generic_arguments(input)?));
        }
    } else if scope.in_subscript && peek(input, ":") || peek(input, "<") && !starts_qualified_path(input) {
        input.parse::<TokenTree>()?;
    } else {
        named(input, scope, is_argument, found)?;
    }
    Ok(())
}

/// A type, or the typed outputs of an extern stage.
fn outputs(input: ParseStream<'_>, scope: Scope, found: &mut Vec<Mention>) -> Result<()> {
    if !input.peek(token::Paren) {
        found.push(Mention::Type(element_type(input, scope.in_subscript)?));
        return Ok(());
    }
    for token in input.parse::<Group>()?.stream() {
        match token {
            TokenTree::Group(sizes) => inside(&sizes, scope.deeper(input)?, Within::Other, found),
            other => found.push(Mention::Type(other.into())),
        }
    }
    Ok(())
}

fn inside(group: &Group, scope: Scope, within: Within, found: &mut Vec<Mention>) {
    if group.delimiter() == Delimiter::Brace {
        return found.push(Mention::Rust(Code::of(group.stream())));
    }
    _ = (|input: ParseStream<'_>| level(input, scope, within, found)).parse2(group.stream());
}

/// An operand with its fields, or a call of the user's own function.
fn named(input: ParseStream<'_>, scope: Scope, is_argument: bool, found: &mut Vec<Mention>) -> Result<()> {
    refuse_word(input)?;
    let mut value = operand::path(input, scope)?;
    if peek(input, "!") && !peek(input, "!=") {
        eat(input, "!");
        if input.peek(token::Brace) {
            input.parse::<Group>()?;
        }
        if input.peek(token::Paren) {
            inside(&input.parse()?, scope.deeper(input)?, Within::Invoke, found);
        }
        return Ok(());
    }
    loop {
        let rest = input.fork();
        let longer = if starts_index(&rest) {
            operand::index(&rest, value.clone()).ok()
        } else if !peek(&rest, "..") && eat(&rest, ".").is_some() && starts_field(&rest) {
            operand::field(&rest, value.clone()).ok()
        } else {
            None
        };
        let Some(longer) = longer else { break };
        input.advance_to(&rest);
        value = longer;
    }
    if let Kind::Operand(operand) = value.kind {
        let is_whole = is_argument && (input.is_empty() || peek(input, ","));
        found.push(if is_whole { Mention::Argument(operand) } else { Mention::Operand(operand) });
    }
    Ok(())
}
