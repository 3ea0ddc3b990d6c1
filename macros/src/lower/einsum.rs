//! The string of an `einsum`: what it may hold, and whether it is a plain matrix product.

use proc_macro2::Span;
use syn::{Error, Lit, Result};

use crate::syntax::{Call, Expr, Kind, MAX_RANK};

const MAX_OPERANDS: usize = 4;
const MAX_LETTERS: usize = 10;

/// The subscripts of each operand, and then those of the result. A `.` stands for `...`.
pub fn subscripts(call: &Call, span: Span) -> Result<Vec<String>> {
    let (first, string) = match call.arguments.first() {
        Some(first @ Expr { kind: Kind::Literal(Lit::Str(string)), .. }) => {
            (first, string.value().replace(' ', ""))
        }
        other => {
            let message = "`einsum` starts with a string literal, as in `einsum(\"ij,jk->ik\", a, b)`";
            return Err(Error::new(other.map_or(span, |first| first.span), message));
        }
    };
    let (operands, result) =
        string.split_once("->").map_or((string.as_str(), None), |(left, right)| (left, Some(right)));
    let mut terms = operands.split(',').map(|text| term(text, first)).collect::<Result<Vec<_>>>()?;
    let (all, given) = (terms.concat(), call.arguments.len() - 1);
    let mut letters: Vec<_> = all.chars().collect();
    letters.sort_unstable();
    letters.dedup();
    let implicit = letters
        .iter()
        .filter(|&&letter| letter == '.' || all.matches(letter).count() == 1)
        .collect::<String>();
    let result = term(result.unwrap_or(&implicit.replace('.', "...")), first)?;
    let count = letters.iter().filter(|&&letter| letter != '.').count();
    let fault = if terms.len() != given {
        format!("this string has subscripts for {} operands, but the call has {given}", terms.len())
    } else if given > MAX_OPERANDS {
        format!("`einsum` takes at most {MAX_OPERANDS} operands, not {given}; use two calls")
    } else if count > MAX_LETTERS {
        format!("`einsum` takes at most {MAX_LETTERS} different letters, not {count}")
    } else if let Some(letter) = result.chars().find(|&letter| letter != '.' && !all.contains(letter)) {
        format!("the result has the letter '{letter}', which no operand has")
    } else if let Some(letter) = repeated(&result) {
        format!("the result has the letter '{letter}' twice")
    } else {
        terms.push(result);
        return Ok(terms);
    };
    Err(first.error(fault))
}

fn term(text: &str, string: &Expr) -> Result<String> {
    let letters = text.replacen("...", "", 1);
    match letters.chars().find(|letter| !letter.is_ascii_alphabetic()) {
        Some(other) => Err(string.error(format!(
            "`{text}` has '{other}', but subscripts are ASCII letters and at most one `...`"
        ))),
        None if letters.len() > MAX_RANK => {
            Err(string
                .error(format!("`{text}` has {} axes, but a tensor has at most {MAX_RANK}", letters.len())))
        }
        None => Ok(text.replace("...", ".")),
    }
}

fn repeated(term: &str) -> Option<char> {
    term.chars().find(|&letter| term.matches(letter).count() > 1)
}

/// The row of a composed function that does the same, if `@` needs nothing but permutations to do it.
pub fn as_product(call: &Call, span: Span) -> Result<Option<(&'static str, String)>> {
    let terms = subscripts(call, span)?;
    let [a, b, result] = &terms[..] else { return Ok(None) };
    if terms.iter().any(|term| term.rfind('.') > Some(0) || repeated(term).is_some())
        || result.contains('.') != (a.contains('.') || b.contains('.'))
    {
        return Ok(None);
    }
    let checks = format!("let a = __agreeing(a, b, {a:?}, {b:?}); let b = __agreeing(b, a, {b:?}, {a:?});");
    // The result's last axis should be the columns, which are contiguous.
    let mut orders = [[("a", a), ("b", b)], [("b", b), ("a", a)]];
    orders.sort_by_key(|[_, (_, right)]| {
        result.chars().last().is_some_and(|last| !right.contains(last) && right.len() > 1)
    });
    let product = orders.into_iter().find_map(|[left, right]| product(left, right, result));
    Ok(product.map(|product| ("einsum(subscripts, a, b)", checks + &product)))
}

/// The text of `left @ right`, each of which is a name and its letters.
fn product((left, ours): (&str, &String), (right, theirs): (&str, &String), result: &str) -> Option<String> {
    let among = |letters: &str, is_ours, is_theirs| -> String {
        letters
            .chars()
            .filter(|&letter| (ours.contains(letter), theirs.contains(letter)) == (is_ours, is_theirs))
            .collect()
    };
    let (stack, rows, cols) =
        (among(result, true, true), among(result, true, false), among(result, false, true));
    let inner: String = ours.chars().filter(|&letter| !result.contains(letter)).collect();
    let is_plain = inner.len() == 1
        && theirs.contains(&inner)
        && theirs.len() == stack.len() + 1 + cols.len()
        && cols.len() <= 1
        && (stack.is_empty() || !rows.is_empty() && !cols.is_empty());
    // All rows but the last come before the stack, where the right side broadcasts.
    let (outer, row) = rows.split_at(rows.len().saturating_sub(1));
    // What `...` stands for may be no axis, or several.
    let has_room =
        cols != "." && (row != "." || stack.is_empty()) && (outer.is_empty() || !stack.contains('.'));
    if !is_plain || !has_room {
        return None;
    }
    let left = permuted(left, ours, &format!("{outer}{stack}{row}{inner}"))?;
    let right = permuted(right, theirs, &format!("{stack}{inner}{cols}"))?;
    permuted(&format!("({left} @ {right})"), &format!("{outer}{stack}{row}{cols}"), result)
}

/// The text of a value with its letters in another order, if that can be written without knowing its rank.
fn permuted(value: &str, from: &str, to: &str) -> Option<String> {
    let axes: Vec<_> = to.chars().filter_map(|letter| from.find(letter)).collect();
    match axes[..] {
        _ if from == to => Some(value.into()),
        _ if !from.contains('.') => Some(format!("permute({value}, {axes:?})")),
        [0, ref between @ .., second, first]
            if (first + 2, second + 1) == (axes.len(), axes.len()) && between.is_sorted() =>
        {
            Some(format!("{value}.mT"))
        }
        _ => None,
    }
}
