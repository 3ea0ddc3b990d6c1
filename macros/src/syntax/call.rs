//! What takes arguments: functions, methods, extern stages and the user's own functions.

use proc_macro2::{Delimiter, Group, Ident, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result, Token, bracketed, parenthesized, token};

use super::habits::refuse_word;
use super::operator::expression;
use super::rust::{element_type, is_closure, rust_expression, rust_text};
use super::symbol::{eat, peek};
use super::tree::{Argument, Call, Code, Expr, Extern, Invoke, Kind, listed};
use super::{Scope, operand, separated};

/// Whether the name that comes next is followed by `(` or `::<`.
pub fn starts_call(input: ParseStream<'_>) -> bool {
    let rest = input.fork();
    let named = rest.call(Ident::parse_any).is_ok();
    named
        && (rest.peek(token::Paren)
            || eat(&rest, "::").is_some() && turbofish(&rest).is_ok() && rest.peek(token::Paren))
}

/// Whether what follows a `.` is no method and no transpose.
pub fn starts_field(input: ParseStream<'_>) -> bool {
    !starts_call(input) && input.cursor().ident().is_none_or(|(name, _)| name != "T" && name != "mT")
}

fn turbofish(input: ParseStream<'_>) -> Result<TokenStream> {
    input.parse::<Token![<]>()?;
    let element = element_type(input, false)?;
    input.parse::<Token![>]>()?;
    Ok(element)
}

pub fn parenthesised<'a>(input: ParseStream<'a>) -> Result<syn::parse::ParseBuffer<'a>> {
    let content;
    parenthesized!(content in input);
    Ok(content)
}

pub fn list(input: ParseStream<'_>, scope: Scope) -> Result<Vec<Expr>> {
    let scope = scope.bracketed(input)?;
    let content;
    bracketed!(content in input);
    Ok(separated(&content, |input| expression(input, scope))?.0)
}

pub fn call(input: ParseStream<'_>, scope: Scope, receiver: Option<Expr>) -> Result<Expr> {
    let (name, scope) = (input.call(Ident::parse_any)?, scope.bracketed(input)?);
    let element = eat(input, "::").map(|_| turbofish(input)).transpose()?;
    let mut text = receiver.as_ref().map_or(String::new(), |receiver| format!("{}.", receiver.text));
    text += &element.as_ref().map_or(name.to_string(), |element| format!("{name}::<{element}>"));

    let mut call = Call {
        name: name.to_string(),
        element,
        arguments: receiver.into_iter().collect(),
        options: Vec::new(),
    };
    let (texts, _) = separated(&parenthesised(input)?, |input| argument(input, scope, &mut call))?;
    Expr::new(Kind::Call(call), name.span(), format!("{text}({})", texts.join(", ")))
}

/// Adds the next argument to `call`, and gives its text.
fn argument(input: ParseStream<'_>, scope: Scope, call: &mut Call) -> Result<String> {
    if is_closure(input) || call.name == "map" && call.arguments.is_empty() {
        if input.cursor().ident().is_some_and(|(word, _)| word == "lambda") {
            refuse_word(input)?;
        }
        let function = rust(input)?;
        let text = function.text.clone();
        call.arguments.push(function);
        return Ok(text);
    }
    if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
        let (name, _) = (input.call(Ident::parse_any)?, input.parse::<Token![=]>()?);
        let value = expression(input, scope)?;
        let text = format!("{name} = {}", value.text);
        call.options.push((name, value));
        return Ok(text);
    }
    let value = expression(input, scope)?;
    if !call.options.is_empty() {
        return Err(value.error("an argument without a name must come before those with one"));
    }
    let text = value.text.clone();
    call.arguments.push(value);
    Ok(text)
}

pub fn external(input: ParseStream<'_>, scope: Scope) -> Result<Expr> {
    let span = input.parse::<Token![extern]>()?.span;
    if !input.peek(token::Paren) {
        return Err(Error::new(span, "an extern stage is written like `extern(f, x) -> f32[n, 3]`"));
    }
    let content = &parenthesised(input)?;
    let function = rust_expression(content)?;
    content.parse::<Option<Token![,]>>()?;
    let (inputs, _) = separated(content, |input| expression(input, scope))?;
    if eat(input, "->").is_none() {
        return Err(Error::new(
            span,
            "an extern stage declares its result, as in `extern(f, x) -> f32[n, 3]`",
        ));
    }
    let output = |input: ParseStream<'_>| Ok((element_type(input, false)?, list(input, scope)?));
    let is_tuple = input.peek(token::Paren);
    let outputs = if is_tuple { separated(&parenthesised(input)?, output)?.0 } else { vec![output(input)?] };
    let text = format!(
        "extern({}{}{})",
        rust_text(&function),
        if inputs.is_empty() { "" } else { ", " },
        listed(&inputs)
    );
    Expr::new(Kind::Extern(Extern { function: Code::of(function), inputs, outputs, is_tuple }), span, text)
}

/// Whether `!(` comes next. A function that is called outside a program puts its definition between the two.
pub fn starts_invoke(input: ParseStream<'_>) -> bool {
    peek(input, "!") && (input.peek2(token::Paren) || input.peek2(token::Brace) && input.peek3(token::Paren))
}

pub fn invoke(input: ParseStream<'_>, scope: Scope, path: Expr) -> Result<Expr> {
    input.parse::<Token![!]>()?;
    let known =
        input.peek(token::Brace).then(|| input.parse::<Group>()).transpose()?.map(|braces| braces.stream());
    let argument = |input: ParseStream<'_>| {
        let place = place(&input.fork(), scope);
        let value = if is_closure(input) { rust(input)? } else { expression(input, scope)? };
        if peek(input, "=") {
            return Err(value.error("the arguments of a `tensor_fn!` have no names; give them in order"));
        }
        Ok(Argument { place: place.filter(|_| matches!(value.kind, Kind::Subscript(..))), value })
    };
    let (arguments, _) = separated(&parenthesised(input)?, argument)?;
    let texts: Vec<_> = arguments.iter().map(|argument| argument.value.text.as_str()).collect();
    let text = format!("{}!({})", path.text, texts.join(", "));
    // Such a call's name is its definition's token.
    let span = arguments.first().filter(|_| known.is_some()).map_or(path.span, |first| first.value.span);
    let Kind::Operand(name) = path.kind else { return Err(path.error("expected a function")) };
    Expr::new(Kind::Invoke(Invoke { path: name.head, known, arguments }), span, text)
}

/// The argument that comes next, if it is a name or a path with nothing but fields and Rust's brackets.
fn place(input: ParseStream<'_>, scope: Scope) -> Option<Expr> {
    if input.cursor().group(Delimiter::None).is_some()
        && !input.peek2(token::Bracket)
        && !input.peek2(Token![.])
    {
        let group = input.parse::<Group>().ok()?;
        let inner = |input: ParseStream<'_>| {
            place(input, scope.deeper(input)?).ok_or_else(|| input.error("no place"))
        };
        return inner.parse2(group.stream()).ok().filter(|_| input.is_empty() || peek(input, ","));
    }
    let mut value = operand::path(input, scope).ok()?;
    while !input.is_empty() && !peek(input, ",") {
        value = if operand::skip_index(&input.fork()) {
            operand::index(input, value).ok()?
        } else {
            eat(input, ".").filter(|_| starts_field(input))?;
            operand::field(input, value).ok()?
        };
    }
    Some(value)
}

/// A closure, or another Rust expression.
fn rust(input: ParseStream<'_>) -> Result<Expr> {
    let (span, function) = (input.span(), rust_expression(input)?);
    let text = rust_text(&function);
    Expr::new(Kind::Rust(Code::of(function)), span, text)
}
