//! Finds the variables that Rust code takes from around it, judging by the tokens beside each name.

use std::ops::Range;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// The names that `code` uses as variables where it has not declared them.
pub fn free_variables(code: &TokenStream) -> Vec<Ident> {
    let (mut free, mut pending) = (Vec::new(), vec![(code.clone(), Vec::new())]);
    while let Some((code, outer)) = pending.pop() {
        let line = Line(code.into_iter().collect());
        let declarations = line.declarations();
        for (at, token) in line.0.iter().enumerate() {
            let visible = || {
                let inner = declarations.iter().filter(|declaration| declaration.scope.contains(&at));
                inner.flat_map(|declaration| &declaration.names).chain(&outer)
            };
            match token {
                _ if declarations.iter().any(|declaration| declaration.pattern.contains(&at)) => {}
                TokenTree::Group(group) => pending.push((group.stream(), visible().cloned().collect())),
                TokenTree::Ident(name) if line.is_variable(at) && visible().all(|other| other != name) => {
                    free.push(name.clone());
                }
                _ => {}
            }
        }
    }
    free.retain(|name| name == "self" || syn::parse2::<Ident>(name.to_token_stream()).is_ok());
    free
}

/// The pattern of a `let`, a `for`, parameters or an arm, and the tokens that see its names.
struct Declaration {
    pattern: Range<usize>,
    names: Vec<Ident>,
    scope: Range<usize>,
}

/// The tokens directly inside one pair of brackets.
struct Line(Vec<TokenTree>);

impl Line {
    /// Whether `symbol` is spelt from `offset` tokens after `at`.
    fn has(&self, at: usize, offset: isize, symbol: &str) -> bool {
        symbol.chars().zip(offset..).all(|(wanted, offset)| {
            let token = at.checked_add_signed(offset).and_then(|at| self.0.get(at));
            matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == wanted)
        })
    }

    fn is_word(&self, at: usize, words: &[&str]) -> bool {
        matches!(self.0.get(at), Some(TokenTree::Ident(word)) if words.iter().any(|wanted| word == wanted))
    }

    fn is_group(&self, at: usize, delimiter: Delimiter) -> bool {
        matches!(self.0.get(at), Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
    }

    /// Whether a name is no field, label, function, macro or part of a path.
    fn is_variable(&self, at: usize) -> bool {
        let is_member = self.has(at, -1, ".") && !self.has(at, -2, "..") || self.has(at, -2, "::");
        let is_item = self.has(at, 1, ":") || self.has(at, 1, "!") && !self.has(at, 1, "!=");
        !is_member && !is_item && !self.has(at, -1, "'") && !self.is_group(at + 1, Delimiter::Parenthesis)
    }

    /// The first position from `start` that is `wanted`, or the end.
    fn next(&self, start: usize, wanted: impl Fn(usize) -> bool) -> usize {
        (start..self.0.len()).find(|&at| wanted(at)).unwrap_or(self.0.len())
    }

    fn next_of(&self, start: usize, symbols: &[&str]) -> usize {
        self.next(start, |at| symbols.iter().any(|symbol| self.has(at, 0, symbol)))
    }

    fn next_block(&self, start: usize) -> usize {
        self.next(start, |at| self.is_group(at, Delimiter::Brace))
    }

    fn opens_closure(&self, at: usize) -> bool {
        let starts_value = at == 0
            || self.is_word(at - 1, &["move", "return"])
            || [",", "=", ";", "&", ":"].iter().any(|symbol| self.has(at, -1, symbol))
            || self.has(at, -2, "=>");
        starts_value && self.has(at, 0, "|")
    }

    fn declarations(&self) -> Vec<Declaration> {
        let (mut found, mut arm, mut at) = (Vec::new(), 0, 0);
        while at < self.0.len() {
            let (pattern, scope) = if self.has(at, 0, "=>") {
                let guard = (arm..at).find(|&at| self.is_word(at, &["if"])).unwrap_or(at);
                let is_block = self.is_group(at + 2, Delimiter::Brace);
                let end = if is_block { at + 3 } else { self.next_of(at, &[","]) };
                (std::mem::replace(&mut arm, end).min(guard)..guard, guard..end)
            } else if let Some(declared) = self.declared_from(at) {
                declared
            } else {
                at += 1;
                continue;
            };
            at = pattern.end.max(at + 1);
            found.push(Declaration { names: names(&self.0[pattern.clone()]), pattern, scope });
        }
        found
    }

    /// The pattern that starts at a keyword or a bar, and its scope. That leaves out the value that it binds.
    fn declared_from(&self, at: usize) -> Option<(Range<usize>, Range<usize>)> {
        let len = self.0.len();
        if self.opens_closure(at) {
            let end = len.min(self.next_of(at + 1, &["|"]) + 1);
            Some((at..end, end..self.next_of(end, &[",", ";"])))
        } else if self.is_word(at, &["for"]) {
            let end = self.next(at, |at| self.is_word(at, &["in"]) || self.has(at, 0, ";"));
            Some((at..end, self.next_block(end)..self.next_block(end) + 1))
        } else if self.is_word(at, &["fn"]) {
            let end = self.next_block(at).min(self.next_of(at, &[";"]));
            Some((at..end, end..end + 1))
        } else if self.is_word(at, &["let"]) {
            let end =
                self.next(at, |at| self.has(at, 0, "=") && !self.has(at, -1, ".") || self.has(at, 0, ";"));
            let is_condition = at > 0 && self.is_word(at - 1, &["if", "while"]) || self.has(at, -2, "&&");
            let (block, chain) = (self.next_block(end), self.next_of(end, &["&&"]));
            Some((
                at..end,
                if is_condition { block.min(chain)..block + 1 } else { self.next_of(end, &[";"])..len },
            ))
        } else {
            None
        }
    }
}

fn names(pattern: &[TokenTree]) -> Vec<Ident> {
    let (mut names, mut pending) = (Vec::new(), pattern.to_vec());
    while let Some(token) = pending.pop() {
        match token {
            TokenTree::Group(group) => pending.extend(group.stream()),
            TokenTree::Ident(name) => names.push(name),
            _ => {}
        }
    }
    names
}

/// Whether evaluating a function's expression may do more than name it or make a closure.
pub fn runs_code(function: &TokenStream) -> bool {
    let is_closure = function
        .clone()
        .into_iter()
        .next()
        .is_some_and(|first| ["|", "move"].contains(&first.to_string().as_str()));
    !is_closure
        && function.clone().into_iter().any(|token| match token {
            TokenTree::Group(group) => group.delimiter() != Delimiter::None || runs_code(&group.stream()),
            _ => false,
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_names_that_come_from_outside_are_free() {
        for (code, want) in [
            ("|v| v < low || v > high | mask", "high low mask"),
            ("move || a.b(c..d) != e", "a c d e"),
            ("match key { Some(n) if n > least => x[n], Pair { p, .. } => { p } q | q => q }", "key least x"),
            ("let (a, b) = pair; for i in list { f(a, b, i, 'outer, m![z]) }", "list pair z"),
            ("Size { width: w }.area::<T>() + std::f32::MAX", "Size T w"),
            ("x.iter().map(|x| x * x).sum()", "x"),
            ("k * some.map_or(0.0, |k| k)", "k some"),
            ("f(|k| k, k)", "k"),
            ("|v| { let k = k + 1.0; v * k }", "k"),
            ("{ let k = 1; k } + k", "k"),
            ("for x in x { x; } x", "x x"),
            ("if let Some(a) = a && let 0..=9 = b && a > c { a } else { a }", "a a b c"),
            ("match n { Some(n) => n, None => n, m => { m } _ => m }", "m n n"),
            ("fn twice(x: f32) -> f32 { x + x } twice(x)", "x"),
        ] {
            let found = super::free_variables(&code.parse().unwrap());
            let mut names: Vec<_> = found.iter().map(ToString::to_string).collect();
            names.sort();
            assert_eq!(names.join(" "), want, "{code}");
        }
    }
}
