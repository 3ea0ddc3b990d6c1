//! What rust-analyzer is given beside an expansion. rustc never sees any of it.
//!
//! An editor knows a token only by where the expansion has it. But an expansion reads a repeated operand once, has no
//! variable for a `let`, and is nothing but an error while the program is half typed. So each name is mentioned again.

#[cfg(test)]
mod tests;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Result;

use crate::host::is_editor;
use crate::syntax::{self, Declaration, Mention, NEW_AXIS, Name, Operand};

/// A program whose names are to be mentioned, if an editor is asking.
#[derive(Default)]
pub struct Mentions {
    program: Option<TokenStream>,
    /// A program passes through the macro again after each question.
    is_first_pass: bool,
}

impl Mentions {
    pub fn of_program(program: &TokenStream, is_first_pass: bool) -> Self {
        Self { program: is_editor().then(|| program.clone()), is_first_pass }
    }

    /// The macro's output. An error has whatever type is expected, so that no other follows from it.
    pub fn beside(self, expansion: Result<TokenStream>) -> TokenStream {
        match (self.program, expansion) {
            (Some(program), Ok(expansion)) if self.is_first_pass => {
                let block = block(Vec::new(), program, false);
                // As a statement, a call of a macro that cannot be found would have the type `()`.
                quote!({ #block (#expansion) })
            }
            (Some(program), Err(error)) => {
                let (block, error) = (block(Vec::new(), program, true), error.into_compile_error());
                quote!({ #block #error; { fn unknown<T>() -> T { loop {} } unknown() } })
            }
            (_, expansion) => expansion.unwrap_or_else(syn::Error::into_compile_error),
        }
    }
}

/// An item that mentions the parameters and the body of a function, if an editor is asking.
pub fn definition(declaration: &Declaration) -> Option<TokenStream> {
    is_editor().then(|| item(declaration))
}

fn item(declaration: &Declaration) -> TokenStream {
    let contents = |delimiter| {
        declaration.tokens.clone().into_iter().find_map(|token| match token {
            TokenTree::Group(group) if group.delimiter() == delimiter => Some(group.stream()),
            _ => None,
        })
    };
    let [parameters, body] =
        [Delimiter::Parenthesis, Delimiter::Brace].map(|of| contents(of).unwrap_or_default());
    let block = block(names(parameters).collect(), body, false);
    quote!(const _: () = #block;)
}

fn names(tokens: TokenStream) -> impl Iterator<Item = Ident> {
    tokens.into_iter().filter_map(|token| syn::parse2(token.into()).ok())
}

/// Borrows each operand, and declares each parameter and `let`. Only an expansion that `has_failed` lacks the Rust code.
pub fn block(parameters: Vec<Ident>, program: TokenStream, has_failed: bool) -> TokenStream {
    let (mut code, mut bound) = (TokenStream::new(), Vec::new());
    for mention in parameters.into_iter().map(Mention::Let).chain(syntax::skim(program)) {
        let is_bound = |name: &Ident| bound.contains(&Name::of(name).spelling);
        let own = |tokens| names(tokens).filter(is_bound).map(Ident::into_token_stream).collect();
        let places: Vec<TokenStream> = match mention {
            Mention::Let(name) => {
                code.extend(quote!(let #name = TensorExprValue;));
                bound.push(Name::of(&name).spelling);
                continue;
            }
            Mention::Type(tokens) => own(tokens),
            Mention::Rust(rust) if has_failed => {
                let free = rust.free.into_iter().map(|name| name.ident.into_token_stream());
                free.filter(|name| !may_be_type(name)).collect()
            }
            Mention::Rust(_) => continue,
            Mention::Argument(operand) if operand.members.is_empty() && may_be_type(&operand.head) => {
                own(operand.head)
            }
            Mention::Operand(operand) | Mention::Argument(operand) => match operand.fixed_extent() {
                Some(extent) => own(extent),
                None => places(&operand, is_bound),
            },
        };
        code.extend(quote!(#(let _ = &#places;)*));
    }
    quote!({
        /// A value that exists only inside the macro.
        #[allow(dead_code)]
        struct TensorExprValue;
        #[allow(unused, nonstandard_style)]
        if false { #code }
    })
}

/// The operand, or only its variables if one of them is the program's own, whose fields are not known.
fn places(operand: &Operand, is_bound: impl Fn(&Ident) -> bool) -> Vec<TokenStream> {
    let variables = || operand.variable.iter().chain(&operand.free).map(|name| &name.ident);
    if variables().any(is_bound) {
        variables().map(ToTokens::to_token_stream).collect()
    } else if NEW_AXIS.contains(&operand.head.to_string().as_str()) {
        Vec::new()
    } else {
        vec![operand.tokens()]
    }
}

/// Whether a path ends like an element type, a type parameter or a name in camel case.
fn may_be_type(path: &TokenStream) -> bool {
    let last = path.clone().into_iter().last().map(|name| name.to_string()).unwrap_or_default();
    syntax::is_primitive(&last)
        || last == ">"
        || last.starts_with(char::is_uppercase) && (last.len() == 1 || last.contains(char::is_lowercase))
}
