//! The procedural macros of `tensor-expr`. Depend on that crate instead.
//!
//! A program passes through three phases, each of which may stop with an error at the user's token:
//! `syntax` parses it, `lower` resolves names and functions and decides what is stored, and `emit` writes
//! calls into the runtime, whose types let rustc check the rest.

#![forbid(unsafe_code)]

mod editor;
mod emit;
#[cfg(test)]
mod fuzz;
mod host;
mod hygiene;
mod link;
mod lower;
mod shape;
mod syntax;
mod table;

use proc_macro::TokenStream;
use proc_macro2::{Ident, Span, TokenStream as Tokens, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};

/// Takes the runtime's path, what `hygiene` has found so far, `panic`, `result` or `explain`, and a program.
#[doc(hidden)]
#[proc_macro]
pub fn program(input: TokenStream) -> TokenStream {
    expand(input.into(), None).into()
}

/// Takes the runtime's path, and the definitions of a `tensor_fn!`, or what `hygiene` has found so far and one of them.
#[doc(hidden)]
#[proc_macro]
pub fn define(input: TokenStream) -> TokenStream {
    definitions(input.into(), None).into()
}

/// Runs one of those two again, with the replies of the functions that it calls.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    let resume = |link::Resumed { job, input, replies }| {
        if job == "define" { definitions(input, Some(replies)) } else { expand(input, Some(replies)) }
    };
    link::resumed.parse(input).map_or_else(syn::Error::into_compile_error, resume).into()
}

fn expand(whole: Tokens, replies: Option<Vec<Tokens>>) -> Tokens {
    let mut mentions = editor::Mentions::default();
    let expand = |input: ParseStream<'_>| {
        let (runtime, answers) = (input.parse::<TokenTree>()?, input.parse::<hygiene::Answers>()?);
        let (mode_name, mode) = (input.fork().parse::<Ident>()?, input.parse()?);
        let tokens = answers.program(input)?;
        mentions = editor::Mentions::of_program(&tokens, answers.is_empty() && replies.is_none());
        let mut program = syntax::program.parse2(tokens.clone())?;
        let again =
            |answers, program| quote!(#runtime::__private::program!(#runtime #answers #mode_name #program));
        let asker = Ident::new("__tensor_expr_names", Span::call_site());
        if let Some(question) = hygiene::resolve(program.names(), answers, (&asker, &tokens), again) {
            return Ok(quote!({ #question }));
        }
        let callees = program.callees();
        if let (None, Some(question)) = (&replies, link::question(&runtime, &callees, "program", &whole)?) {
            return Ok(question);
        }
        let library = link::library(&callees, replies.unwrap_or_default())?;
        Ok(emit::program(&runtime, mode, &lower::program(program, &library)?))
    };
    let expansion = expand.parse2(whole.clone());
    mentions.beside(expansion)
}

fn definitions(whole: Tokens, replies: Option<Vec<Tokens>>) -> Tokens {
    let define = |input: ParseStream<'_>| {
        let runtime = input.parse::<TokenTree>()?;
        if input.peek(syn::token::Bracket) {
            link::definition(&runtime, input, &whole, replies)
        } else {
            link::block(&runtime, input)
        }
    };
    define.parse2(whole.clone()).unwrap_or_else(syn::Error::into_compile_error)
}

/// Takes the runtime's path, `;`, and the axes of a shape type.
#[doc(hidden)]
#[proc_macro]
pub fn shape(input: TokenStream) -> TokenStream {
    shape::expand.parse(input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Writes the runtime's table of extents.
#[doc(hidden)]
#[proc_macro]
pub fn extent_table(_: TokenStream) -> TokenStream {
    table::extent_table().into()
}
