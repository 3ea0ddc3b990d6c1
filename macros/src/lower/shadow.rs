//! Refuses Rust code that names a `let` of the program.
//!
//! Braces and closures cannot see such a value. After `let x = x - mean(x)`, the `x` of `{ peak(&x) }` would
//! silently be the caller's variable.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::{Error, Result};

use crate::syntax::Name;

pub fn refuse(code: &TokenStream, is_bound: impl Fn(&Name) -> bool) -> Result<()> {
    let found = Variables::of(code);
    match found.used.iter().find(|name| is_bound(&Name::of(name)) && !found.declared.contains(name)) {
        Some(name) => Err(Error::new(
            name.span(),
            format!(
                "braces and closures are plain Rust, and cannot see this program's `let {name}`; \
                 use it outside them, or rename it if you mean the Rust variable"
            ),
        )),
        None => Ok(()),
    }
}

/// The names in some Rust code, judged by the tokens around them. Any that might be a pattern is `declared`.
#[derive(Default)]
struct Variables {
    used: Vec<Ident>,
    declared: Vec<Ident>,
}

impl Variables {
    fn of(code: &TokenStream) -> Self {
        let (mut found, mut pending) = (Self::default(), vec![(code.clone(), false)]);
        while let Some((code, is_pattern)) = pending.pop() {
            let tokens: Vec<_> = code.into_iter().collect();
            let symbol = |at: Option<usize>| match tokens.get(at?)? {
                TokenTree::Punct(punct) => Some(punct.as_char()),
                _ => None,
            };
            // Arms, parameters and patterns with alternatives all stand before a `=>` or a `|`.
            let is_end = |at: usize| match symbol(Some(at)) {
                Some('|') => true,
                Some('=') => symbol(Some(at + 1)) == Some('>'),
                _ => false,
            };
            let (last_end, mut declares) = ((0..tokens.len()).rfind(|&at| is_end(at)).unwrap_or(0), false);
            for (at, token) in tokens.iter().enumerate() {
                let is_pattern = is_pattern || declares || at < last_end;
                match token {
                    TokenTree::Group(group) => pending.push((group.stream(), is_pattern)),
                    TokenTree::Punct(punct) => declares &= !['=', ';'].contains(&punct.as_char()),
                    TokenTree::Ident(word) if word == "let" || word == "for" || word == "fn" => {
                        declares = true
                    }
                    TokenTree::Ident(word) if word == "in" => declares = false,
                    TokenTree::Ident(name) if is_pattern => found.declared.push(name.clone()),
                    TokenTree::Ident(name) => {
                        let [far, before, after, beyond] =
                            [-2, -1, 1, 2].map(|by| symbol(at.checked_add_signed(by)));
                        let is_member =
                            before == Some('.') && far != before || [far, before] == [Some(':'); 2];
                        let is_item = after == Some(':')
                            || after == Some('!') && beyond != Some('=')
                            || before == Some('\'')
                            || matches!(tokens.get(at + 1), Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
                        found.used.extend((!is_member && !is_item).then(|| name.clone()));
                    }
                    TokenTree::Literal(_) => {}
                }
            }
        }
        found
    }
}
