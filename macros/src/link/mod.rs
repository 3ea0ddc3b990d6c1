//! Finds the user's functions, which a procedural macro cannot look up.
//!
//! A definition is a `macro_rules!` that hands over its own tokens. A caller lists the paths that it calls. Each of
//! those macros adds its *reply* and calls the next, and the last calls `resume!`, which starts the caller's work anew.
//! A definition asks in the same way where it stands, and keeps its callees in its own reply.

mod check;
mod define;
mod recursion;

use std::collections::HashMap;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Result, bracketed};

pub use define::{block, definition};

use crate::hygiene::Answers;
use crate::lower::{Defined, Library};
use crate::syntax::{self, Callee};

/// rustc shows this when a name is that of some other macro.
const QUESTION: &str = "only a tensor_fn! can be called here; put a Rust macro in braces";
/// Each takes a level of rustc's recursion limit.
const MAX_CALLEES: usize = 100;

/// The code that asks for the replies of `callees`, unless none is needed. `job` names the macro that had `input`.
pub fn question(
    runtime: &TokenTree,
    callees: &[Callee],
    job: &str,
    input: &TokenStream,
) -> Result<Option<TokenStream>> {
    let paths: Vec<_> =
        callees.iter().filter(|callee| callee.known.is_none()).map(|callee| &callee.path).collect();
    if let Some(extra) = paths.get(MAX_CALLEES) {
        let message = format!("a program or a body may name at most {MAX_CALLEES} different functions");
        return Err(Error::new_spanned(extra, message));
    }
    Ok(paths.split_first().map(|(first, later)| {
        quote!(#first! { #QUESTION { #([#later])* [#runtime::__private::resume] } #job { #input } })
    }))
}

/// What `resume!` is given.
pub struct Resumed {
    pub job: String,
    pub input: TokenStream,
    pub replies: Vec<TokenStream>,
}

pub fn resumed(input: ParseStream<'_>) -> Result<Resumed> {
    let (_, _, job) = (input.parse::<TokenTree>()?, input.parse::<Group>()?, input.parse::<syn::LitStr>()?);
    Ok(Resumed { job: job.value(), input: input.parse::<Group>()?.stream(), replies: groups(input)? })
}

/// The contents of all groups that are left.
fn groups(input: ParseStream<'_>) -> Result<Vec<TokenStream>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse::<Group>().map(|group| group.stream())))
        .collect()
}

/// The functions that some calls reach.
#[derive(Default)]
struct Reached {
    /// For each callee, the hidden name of its macro, which no other has.
    names: Vec<Ident>,
    /// Each function once: that name, and `{ name [answers] [names of its callees] fn .. }`.
    entries: Vec<(Ident, TokenStream)>,
}

impl Reached {
    /// A reply is the entries of a function and of all that it reaches. It is empty if the definition has an error.
    fn of(callees: &[Callee], replies: Vec<TokenStream>) -> Result<Self> {
        let (mut reached, mut replies) = (Self::default(), replies.into_iter());
        for callee in callees {
            let entries =
                groups.parse2(callee.known.clone().or_else(|| replies.next()).unwrap_or_default())?;
            let name =
                |entry: &TokenStream| syn::parse2::<Ident>(entry.clone().into_iter().take(1).collect());
            let broken = || Error::new_spanned(&callee.path, "this function has an error in its definition");
            reached.names.push(name(entries.first().ok_or_else(broken)?)?);
            for entry in entries {
                let name = name(&entry)?;
                if reached.entries.iter().all(|(other, _)| *other != name) {
                    reached.entries.push((name, entry));
                }
            }
        }
        Ok(reached)
    }
}

/// The functions that `callees` have replied with.
pub fn library(callees: &[Callee], replies: Vec<TokenStream>) -> Result<Library> {
    let Reached { names, entries } = Reached::of(callees, replies)?;
    let numbers: HashMap<_, _> =
        entries.iter().zip(0..).map(|((name, _), number)| (name.to_string(), number)).collect();
    let numbered = |callees: &[Callee], names: &[Ident]| {
        let number =
            |(callee, name): (&Callee, &Ident)| Some((callee.key.clone(), *numbers.get(&name.to_string())?));
        callees.iter().zip(names).filter_map(number).collect()
    };
    let entry = |input: ParseStream<'_>| {
        let (_, answers, list) = (input.parse::<Ident>()?, input.parse::<Answers>()?, &brackets(input)?);
        let names = std::iter::from_fn(|| list.parse::<Ident>().ok()).collect::<Vec<_>>();
        let mut function = syntax::function(input)?;
        answers.apply(function.names().0);
        Ok(Defined { callees: numbered(&function.body.callees(), &names), function })
    };
    let functions = entries.iter().map(|(_, tokens)| entry.parse2(tokens.clone())).collect::<Result<_>>()?;
    Ok(Library { callees: numbered(callees, &names), functions })
}

fn brackets<'a>(input: ParseStream<'a>) -> Result<syn::parse::ParseBuffer<'a>> {
    let content;
    bracketed!(content in input);
    Ok(content)
}
