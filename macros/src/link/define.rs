//! Turns the definitions of a `tensor_fn!` into macros.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result};

use super::recursion::Calls;
use super::{QUESTION, Reached, check, question};
use crate::editor;
use crate::hygiene::{self, Answers};
use crate::syntax::{self, Declaration, Function};

/// Hands each definition to a call of [`definition`] of its own, under its conditions.
pub fn block(runtime: &TokenTree, input: ParseStream<'_>) -> Result<TokenStream> {
    let all = std::iter::from_fn(|| (!input.is_empty()).then(|| syntax::declaration(input)))
        .collect::<Result<Vec<_>>>()?;
    let (mut code, mut calls) = (TokenStream::new(), Calls::of(&all));
    for (at, declaration) in all.iter().enumerate() {
        let is_condition = |brackets: &&Group| {
            brackets.stream().into_iter().next().is_some_and(|name| name.to_string() == "cfg")
        };
        let conditions: Vec<_> = declaration.attributes.iter().filter(is_condition).collect();
        code.extend(editor::definition(declaration).map(|item| quote!(#(# #conditions)* #item)));
        code.extend(match calls.recursion(at) {
            Some(error) => failed(runtime, declaration, error),
            None => quote!(#(# #conditions)* #runtime::__private::define! { #runtime [] #declaration }),
        });
    }
    Ok(code)
}

/// Takes what `hygiene` has found so far, and one definition. `whole` is all that the macro was given.
pub fn definition(
    runtime: &TokenTree,
    input: ParseStream<'_>,
    whole: &TokenStream,
    replies: Option<Vec<TokenStream>>,
) -> Result<TokenStream> {
    let answers = input.parse::<Answers>()?;
    let tokens = answers.program(input)?;
    let declaration = syntax::declaration.parse2(tokens.clone())?;
    let hidden = hidden_name(&declaration.name, whole);
    let define = || {
        let mut function = syntax::function.parse2(declaration.tokens.clone())?;
        let again = |answers, tokens| quote!(#runtime::__private::define! { #runtime #answers #tokens });
        if let Some(question) = hygiene::resolve(function.names(), answers, (&hidden, &tokens), again) {
            return Ok(question);
        }
        check::function(&mut function)?;
        let callees = function.body.callees();
        if let (None, Some(question)) = (&replies, question(runtime, &callees, "define", whole)?) {
            return Ok(question);
        }
        let reached = Reached::of(&callees, replies.unwrap_or_default())?;
        Ok(items(runtime, &declaration, &hidden, &reply(&hidden, function, &declaration.tokens, reached)))
    };
    Ok(define().unwrap_or_else(|error| failed(runtime, &declaration, error)))
}

/// A name that no other definition has, even if a macro has stamped these tokens into two modules or two crates.
fn hidden_name(name: &Ident, tokens: &TokenStream) -> Ident {
    let mut hasher = DefaultHasher::new();
    let package = ["CARGO_CRATE_NAME", "CARGO_PKG_VERSION"].map(|key| std::env::var(key).ok());
    (package, tokens.to_string(), format!("{:?}", Span::call_site())).hash(&mut hasher);
    format_ident!("__tensor_fn_{}_{:016x}", name.unraw(), hasher.finish(), span = Span::call_site())
}

/// The entry of a function that has these `tokens`, and the entries of all that it reaches.
fn reply(hidden: &Ident, mut function: Function, tokens: &TokenStream, reached: Reached) -> TokenStream {
    let (answers, tokens, Reached { names, entries }) =
        (Answers::of(&function.names().0), anchored(tokens.clone()), reached);
    let entries = entries.into_iter().map(|(_, entry)| entry);
    quote!({ #hidden #answers [#(#names)*] #tokens } #({ #entries })*)
}

/// With `$crate` for each `crate` that starts a path. It keeps its span, which is what tells rustc the crate.
fn anchored(tokens: TokenStream) -> TokenStream {
    let (mut out, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), anchored(group.stream()));
                inner.set_span(group.span());
                inner.to_tokens(&mut out);
                continue;
            }
            TokenTree::Ident(word)
                if word == "crate" && tokens.peek().is_some_and(|next| next.to_string() == ":") =>
            {
                let mut dollar = Punct::new('$', Spacing::Alone);
                dollar.set_span(word.span());
                dollar.to_tokens(&mut out);
            }
            _ => {}
        }
        token.to_tokens(&mut out);
    }
    out
}

/// The error, and a macro that says so to its callers. Without one, they would report that it cannot be found.
fn failed(runtime: &TokenTree, declaration: &Declaration, error: Error) -> TokenStream {
    let hidden = hidden_name(&declaration.name, &declaration.tokens);
    let mut silenced = declaration.attributes.clone();
    silenced.push(Group::new(Delimiter::Bracket, quote!(allow(unused_imports))));
    let Declaration { visibility, name, .. } = declaration;
    let stub = Declaration {
        attributes: silenced,
        visibility: visibility.clone(),
        name: name.clone(),
        tokens: TokenStream::new(),
    };
    error
        .into_compile_error()
        .into_iter()
        .chain(items(runtime, &stub, &hidden, &TokenStream::new()))
        .collect()
}

/// The macro, and its public name.
fn items(runtime: &TokenTree, declaration: &Declaration, hidden: &Ident, reply: &TokenStream) -> TokenStream {
    let Declaration { attributes, visibility, name, .. } = declaration;
    let export = (visibility.to_string() == "pub").then(|| quote!(#[doc(hidden)] #[macro_export]));
    let d = Punct::new('$', Spacing::Alone);
    quote! {
        #export
        macro_rules! #hidden {
            (#QUESTION { [#d(#d next:tt)*] #d(#d later:tt)* } #d(#d state:tt)*) => {
                #d(#d next)*! { #QUESTION { #d(#d later)* } #d(#d state)* { #reply } }
            };
            (#d(#d arguments:tt)*) => {
                #runtime::__private::program!(#runtime panic #name! { #reply } (#d(#d arguments)*))
            };
        }
        #(# #attributes)*
        #[doc(inline)]
        #visibility use #hidden as #name;
    }
}
