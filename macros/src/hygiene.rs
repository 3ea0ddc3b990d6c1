//! Finds which names of one spelling are one variable. Under another macro they need not be.
//!
//! A procedural macro cannot see hygiene, but the metavariables of `macro_rules!` obey it. So a program is first sent
//! through such a macro, whose metavariables are the first of each spelling. It gives a number for each name that is
//! that variable, and leaves `$name` for any other. Those are asked about again while one of them is a `let`'s. Any
//! that are left count as separate variables, which is always safe.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Result, Token, bracketed, token};

use crate::syntax::Name;

/// For each name of a program, in order: the number of its variable, if that is known.
#[derive(Default)]
pub struct Answers(Vec<Option<usize>>);

/// `[0 $x 2]`, or nothing before the first question.
impl Parse for Answers {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut answers = Vec::new();
        if input.peek(token::Bracket) {
            let content;
            bracketed!(content in input);
            while !content.is_empty() {
                let is_open = content.parse::<Option<Token![$]>>()?.is_some();
                answers.push(content.parse::<TokenTree>()?.to_string().parse().ok().filter(|_| !is_open));
            }
        }
        Ok(Self(answers))
    }
}

impl Answers {
    /// Whether no question has been asked yet.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The rest of the input, which is the program. After a question it comes back in braces.
    pub fn program(&self, input: ParseStream<'_>) -> Result<TokenStream> {
        if self.is_empty() { input.parse() } else { Ok(input.parse::<Group>()?.stream()) }
    }

    /// The final answers for these names.
    pub fn of(names: &[&mut Name]) -> TokenStream {
        let numbers = names.iter().map(|name| number(name.variable));
        quote!([#(#numbers)*])
    }

    /// Gives each name its variable. One with no answer is a variable of its own.
    pub fn apply(&self, names: Vec<&mut Name>) {
        for (at, name) in names.into_iter().enumerate() {
            name.variable = self.0.get(at).copied().flatten().unwrap_or(at);
        }
    }
}

/// Gives each name its variable, or else gives the code that asks for more answers, through a macro of the name `asker`.
/// `call` writes a call of ours from its answers and its program.
pub fn resolve(
    (names, bindings): (Vec<&mut Name>, usize),
    Answers(mut answers): Answers,
    (asker, program): (&Ident, &TokenStream),
    call: impl FnOnce(TokenStream, TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    let candidates = if answers.is_empty() { names.len() } else { bindings };
    answers.resize(names.len(), None);
    let mut open = BTreeMap::<&str, Vec<usize>>::new();
    for at in (0..names.len()).filter(|&at| answers[at].is_none() && names[at].spelling != "_") {
        open.entry(&names[at].spelling).or_default().push(at);
    }
    open.retain(|_, places| places.len() > 1 && places[0] < candidates);
    let asked: Vec<_> = open.values().map(|places| places[0]).collect();
    let questions = (0..names.len()).map(|at| match answers[at] {
        None if open.contains_key(names[at].spelling.as_str()) => metavariable(&names[at].ident),
        known => number(known.unwrap_or(at)),
    });
    let questions: TokenStream = questions.collect();
    if asked.is_empty() {
        Answers(answers).apply(names);
        return None;
    }
    let (matchers, numbers): (Vec<_>, Vec<_>) =
        asked.into_iter().map(|at| (metavariable(&names[at].ident), number(at))).unzip();
    let rest = metavariable(&Ident::new("__program", Span::mixed_site()));
    let answers = TokenTree::from(Group::new(Delimiter::Bracket, questions));
    let call = call(answers.into(), rest.clone());
    // Outside the braces, the matcher would drop the invisible groups around substituted expressions.
    Some(quote! {
        macro_rules! #asker {
            (#(#matchers:tt)* #rest:tt) => { #call };
        }
        #asker! { #(#numbers)* { #program } }
    })
}

fn metavariable(name: &Ident) -> TokenStream {
    let dollar = Punct::new('$', Spacing::Alone);
    quote!(#dollar #name)
}

fn number(number: usize) -> TokenStream {
    TokenTree::from(Literal::usize_unsuffixed(number)).into()
}
