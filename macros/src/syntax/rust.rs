//! The parts of a program that are Rust. They are only delimited here, and rustc parses them.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Result, Token};

use super::symbol::peek;

pub fn is_closure(input: ParseStream<'_>) -> bool {
    input.peek(Token![|]) || input.peek(Token![move])
}

/// The tokens up to the next comma that is not among a closure's parameters or in a turbofish.
pub fn rust_expression(input: ParseStream<'_>) -> Result<TokenStream> {
    let mut tokens = TokenStream::new();
    if is_closure(input) && input.cursor().group(Delimiter::None).is_none() {
        let mut bars = 0;
        while bars < 2 {
            bars += usize::from(peek(input, "|"));
            input.parse::<TokenTree>()?.to_tokens(&mut tokens);
        }
    }
    while !input.is_empty() && !peek(input, ",") {
        let opens_generics = peek(input, "::") && input.peek3(Token![<]);
        if opens_generics {
            input.parse::<Token![::]>()?.to_tokens(&mut tokens);
            tokens.extend(generic_arguments(input)?);
        } else if peek(input, "->") {
            while !input.is_empty() && !input.peek(syn::token::Brace) {
                input.parse::<TokenTree>()?.to_tokens(&mut tokens);
            }
        } else {
            input.parse::<TokenTree>()?.to_tokens(&mut tokens);
        }
    }
    if tokens.is_empty() { Err(input.error("expected a Rust expression")) } else { Ok(tokens) }
}

/// From a `<` to its `>`.
pub fn generic_arguments(input: ParseStream<'_>) -> Result<TokenStream> {
    let (mut tokens, mut open) = (TokenStream::new(), 0);
    loop {
        if peek(input, "->") {
            input.parse::<Token![->]>()?.to_tokens(&mut tokens);
        }
        open += i32::from(peek(input, "<")) - i32::from(peek(input, ">"));
        input.parse::<TokenTree>()?.to_tokens(&mut tokens);
        if open <= 0 {
            return Ok(tokens);
        }
    }
}

/// A type's name or path. In a subscript, `n as i64::2` ends at the colons unless a name follows them.
pub fn element_type(input: ParseStream<'_>, in_subscript: bool) -> Result<TokenStream> {
    if input.cursor().group(Delimiter::None).is_some() {
        return Ok(input.parse::<TokenTree>()?.into());
    }
    let mut tokens = input.parse::<Option<Token![::]>>()?.into_token_stream();
    loop {
        let span = input.span();
        let name = input.call(Ident::parse_any).ok().filter(|name| name != "_");
        name.ok_or_else(|| Error::new(span, "expected an element type, such as `f32`"))?
            .to_tokens(&mut tokens);
        if !peek(input, "::") || in_subscript && !input.peek3(Ident::peek_any) {
            return Ok(tokens);
        }
        input.parse::<Token![::]>()?.to_tokens(&mut tokens);
    }
}

/// Rust code on one line, for messages.
pub fn rust_text(code: &TokenStream) -> String {
    code.to_string().split_whitespace().collect::<Vec<_>>().join(" ").replace(" :: ", "::")
}

/// An expression as a generic argument. Braces around a lone token would raise a lint.
pub fn const_argument(expression: TokenStream, span: proc_macro2::Span) -> TokenStream {
    if expression.clone().into_iter().nth(1).is_none() {
        expression
    } else {
        quote::quote_spanned!(span=> { #expression })
    }
}
