//! Finds a function that calls itself, directly or through others of its block.

use proc_macro2::TokenStream;
use syn::Error;
use syn::parse::Parser;

use crate::syntax::{self, Declaration, Function};

/// For each definition of a block: its name, and the paths that it calls.
pub struct Calls(Vec<(String, Vec<TokenStream>)>);

impl Calls {
    pub fn of(block: &[Declaration]) -> Self {
        let paths =
            |mut function: Function| function.body.callees().into_iter().map(|callee| callee.path).collect();
        let calls =
            |own: &Declaration| syntax::function.parse2(own.tokens.clone()).map(paths).unwrap_or_default();
        Self(block.iter().map(|declaration| (declaration.name.to_string(), calls(declaration))).collect())
    }

    /// The error for a definition that reaches itself. It then calls nothing, so a cycle is reported once.
    pub fn recursion(&mut self, start: usize) -> Option<Error> {
        let number = |path: &TokenStream| {
            let text = path.to_string().replace(' ', "");
            self.0.iter().position(|(name, _)| name == text.trim_start_matches("self::"))
        };
        let returns = |path: &&TokenStream| {
            let (mut seen, mut pending) = (Vec::new(), Vec::from_iter(number(path)));
            while let Some(at) = pending.pop() {
                if !seen.contains(&at) {
                    seen.push(at);
                    pending.extend(self.0[at].1.iter().filter_map(number));
                }
            }
            seen.contains(&start)
        };
        let (name, paths) = &self.0[start];
        let message = format!(
            "this call leads back to `{name}`; a function is pasted into its caller, so it cannot recurse"
        );
        let error = Error::new_spanned(paths.iter().find(returns)?, message);
        self.0[start].1.clear();
        Some(error)
    }
}
