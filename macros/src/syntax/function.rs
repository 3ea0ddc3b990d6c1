//! The definitions in a `tensor_fn!`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result, Token, token};

use super::call::parenthesised;
use super::tree::{Function, Name};
use super::{program, separated};

/// A definition that has only been delimited, so that a mistake in it spares the others.
pub struct Declaration {
    /// The brackets of each.
    pub attributes: Vec<Group>,
    pub visibility: TokenStream,
    pub name: Ident,
    /// From `fn` to the end of the body.
    pub tokens: TokenStream,
}

pub fn declaration(input: ParseStream<'_>) -> Result<Declaration> {
    let mut attributes = Vec::new();
    while input.parse::<Option<Token![#]>>()?.is_some() {
        if input.peek(Token![!]) {
            return Err(input.error("a function runs under its caller's attributes, such as `#![serial]`"));
        }
        attributes.push(input.parse()?);
    }
    let mut visibility = TokenStream::new();
    // It is empty where `macro_rules!` has substituted none.
    while let Some((inside, ..)) = input.cursor().group(Delimiter::None) {
        visibility.extend(inside.token_stream());
        input.parse::<TokenTree>()?;
    }
    if let Some(keyword) = input.parse::<Option<Token![pub]>>()? {
        let restriction = input.peek(token::Paren).then(|| input.parse::<Group>()).transpose()?;
        visibility.extend(quote!(#keyword #restriction));
    }
    let keyword = input.parse::<Token![fn]>().map_err(|error| {
        Error::new(error.span(), "expected a definition, such as `fn scaled(x, gain) { x * gain }`")
    })?;
    let name: Ident = input.parse()?;
    let mut tokens = quote!(#keyword #name);
    while !input.is_empty() {
        let is_body = input.peek(token::Brace);
        input.parse::<TokenTree>()?.to_tokens(&mut tokens);
        if is_body {
            break;
        }
    }
    Ok(Declaration { attributes, visibility, name, tokens })
}

impl ToTokens for Declaration {
    fn to_tokens(&self, out: &mut TokenStream) {
        let Self { attributes, visibility, tokens, .. } = self;
        out.extend(quote!(#(# #attributes)* #visibility #tokens));
    }
}

/// Parses the tokens of a [`Declaration`].
pub fn function(input: ParseStream<'_>) -> Result<Function> {
    const UNTYPED: &str = "a `tensor_fn!` names no types, since it takes any; write `fn f(x, y) { .. }`";
    let (_, name) = (input.parse::<Token![fn]>()?, input.parse::<Ident>()?);
    if input.peek(Token![<]) {
        return Err(input.error(UNTYPED));
    }
    let parameter = |input: ParseStream<'_>| {
        if input.peek(Token![mut]) {
            return Err(input.error("an argument cannot be changed; copy it in the body, with `let mut`"));
        }
        let name = input
            .parse::<Ident>()
            .map_err(|error| Error::new(error.span(), "expected a parameter's name"))?;
        if input.peek(Token![:]) { Err(input.error(UNTYPED)) } else { Ok(Name::of(&name)) }
    };
    let (parameters, _) = separated(&parenthesised(input)?, parameter)?;
    if input.peek(Token![->]) {
        return Err(input.error(UNTYPED));
    }
    if !input.peek(token::Brace) {
        return Err(Error::new(name.span(), format!("`{name}` needs a body in braces")));
    }
    let body = program.parse2(input.parse::<Group>()?.stream())?;
    Ok(Function { name, parameters, body })
}
