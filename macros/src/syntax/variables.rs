//! Finds the variables that Rust code takes from around it, judging by the tokens beside each name.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;

/// The names that `code` uses as variables, and nowhere declares.
pub fn free_variables(code: &TokenStream) -> Vec<Ident> {
    let (mut used, mut declared, mut pending) = (Vec::new(), Vec::new(), vec![(code.clone(), false)]);
    while let Some((code, is_pattern)) = pending.pop() {
        let line = Line(code.into_iter().collect());
        for ((at, token), starts_pattern) in line.0.iter().enumerate().zip(line.patterns()) {
            match token {
                TokenTree::Group(group) => pending.push((group.stream(), is_pattern || starts_pattern)),
                TokenTree::Ident(name) if is_pattern || starts_pattern => declared.push(name.clone()),
                TokenTree::Ident(name) if line.is_variable(at) => used.push(name.clone()),
                _ => {}
            }
        }
    }
    let is_keyword = |name: &Ident| name != "self" && syn::parse2::<Ident>(name.to_token_stream()).is_err();
    used.retain(|name| !declared.contains(name) && !is_keyword(name));
    used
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

    /// For each token, whether it is in the pattern of a `let`, a `for`, a parameter or an arm.
    fn patterns(&self) -> Vec<bool> {
        let (mut marks, mut arm) = (Vec::new(), 0);
        let (mut declares, mut in_bars) = (false, false);
        for at in 0..self.0.len() {
            let has = |symbol| self.has(at, 0, symbol);
            let follows_value = at > 0
                && !self.is_word(at - 1, &["move", "return"])
                && ![",", "=", ";", "&", ":"].iter().any(|symbol| self.has(at, -1, symbol))
                && !self.has(at, -2, "=>");
            if has("|") {
                in_bars = !in_bars && !follows_value;
            } else if self.is_word(at, &["let", "for", "fn"]) {
                declares = true;
            } else if has("=") || has(";") || self.is_word(at, &["in"]) {
                declares = false;
            }
            if has("=>") {
                let guard = (arm..at).find(|&at| self.is_word(at, &["if"]));
                marks[arm..guard.unwrap_or(at)].fill(true);
            } else if has(",") || self.has(at, -2, "=>") && self.is_group(at, Delimiter::Brace) {
                arm = at + 1;
            }
            marks.push(declares || in_bars);
        }
        marks
    }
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
        ] {
            let found = super::free_variables(&code.parse().unwrap());
            let mut names: Vec<_> = found.iter().map(ToString::to_string).collect();
            names.sort();
            assert_eq!(names.join(" "), want, "{code}");
        }
    }
}
