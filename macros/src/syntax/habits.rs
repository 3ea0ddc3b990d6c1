//! Errors for what Python or Rust allows and this grammar does not, each with what to write instead.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Result, Token, token};

use super::symbol::peek;

const CHOICE: &str =
    "there is no `if` or `match` here; write `where(condition, a, b)` to choose between values";
const LOOP: &str = "there are no loops here; an operation applies to every element";

/// The error for a token that cannot follow an expression.
pub fn unexpected(input: ParseStream<'_>, expected: &str) -> Error {
    let word = input.cursor().ident().map(|(word, _)| word.to_string());
    input.error(match word.as_deref() {
        Some("and") => "there is no `and`; write `&&`".into(),
        Some("or") => "there is no `or`; write `||`".into(),
        Some("if") => CHOICE.into(),
        Some("for") => LOOP.into(),
        _ if peek(input, "..") => "a range is only for subscripts; `arange(n)` gives a tensor".into(),
        _ if peek(input, "?") => "write Rust code in braces, as in `{ load()? }`".into(),
        _ if peek(input, "#") => "a comment starts with `//`".into(),
        _ if peek(input, "=") && !peek(input, "=>") => {
            "an assignment is a statement of its own; write `==` to compare".into()
        }
        _ => format!("expected {expected}"),
    })
}

/// Refuses a word of Python or Rust that comes next, where an expression should start.
pub fn refuse_word(input: ParseStream<'_>) -> Result<()> {
    let rest = input.fork();
    let Ok(word) = rest.call(Ident::parse_any) else { return Ok(()) };
    // Python's words are good names in Rust, unless another name follows.
    let name_follows = rest.peek(Ident::peek_any) && !rest.peek(Token![as]);
    let message = match word.to_string().as_str() {
        "self" | "Self" | "crate" | "super" | "$crate" | "extern" | "true" | "false" => {
            return Ok(());
        }
        "where" | "mod" if rest.peek(token::Paren) => return Ok(()),
        "if" | "match" => CHOICE.into(),
        "for" | "while" | "loop" => LOOP.into(),
        "not" if name_follows => "there is no `not`; write `!`".into(),
        "lambda" if name_follows => {
            "there is no `lambda`; write a closure, as in `map(|v| v * 2.0, x)`".into()
        }
        "return" => "there is no `return`; the last expression, without a `;`, is the result".into(),
        word @ ("True" | "False") => format!("there is no `{word}`; write `{}`", word.to_lowercase()),
        _ if syn::parse2::<Ident>(word.to_token_stream()).is_ok() => return Ok(()),
        word => format!("expected an operand, found `{word}`"),
    };
    Err(Error::new(word.span(), message))
}

/// The message for a call of a Rust function, or of a macro, by this path.
pub fn rust_call(path: &str, is_macro: bool) -> String {
    match path {
        "s" | "ndarray::s" if is_macro => {
            "there is no `s![..]` here; write the subscript itself, as in `x[1::2, :]`".into()
        }
        _ if is_macro => format!("write Rust code in braces, as in `{{ {path}![..] }}`"),
        _ => format!(
            "write Rust code in braces, as in `{{ {path}(..) }}`, or `{path}!(..)` for a `tensor_fn!`"
        ),
    }
}
