//! Programs and their statements.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::{Error, Result, Token, bracketed, parenthesized, token};

use super::habits::unexpected;
use super::operator::{assignment, expression};
use super::symbol::{eat, require_more};
use super::tree::{Binding, Expr, Name, Program, Statement, abridged};
use super::{Scope, separated};

pub fn program(input: ParseStream<'_>) -> Result<Program> {
    let mut program = Program { serial: serial(input)?, statements: Vec::new(), result: None };
    while !input.is_empty() {
        if input.parse::<Option<Token![;]>>()?.is_some() {
            continue;
        }
        if input.peek(Token![let]) {
            program.statements.push(binding(input)?);
        } else {
            let first = expression(input, Scope::default())?;
            if input.is_empty() {
                program.result = Some(first);
                break;
            }
            program.statements.push(assigning(input, first)?);
        }
        if !input.is_empty() && !input.peek(Token![;]) {
            return Err(unexpected(input, "an operator or `;`"));
        }
    }
    Ok(program)
}

/// The rest of a statement that starts with an expression.
fn assigning(input: ParseStream<'_>, target: Expr) -> Result<Statement> {
    if input.peek(Token![;]) {
        return Err(target.error("this value is not used; assign it, name it with `let`, or drop the `;`"));
    }
    let (operator, span) = assignment(input).ok_or_else(|| unexpected(input, "an operator or `;`"))?;
    require_more(input, &format!("{operator}="), span)?;
    let value = expression(input, Scope::default())?;
    let text = abridged(format!("{} {operator}= {}", target.text, value.text));
    Ok(Statement::Assign { target, operator, span, value, text })
}

fn serial(input: ParseStream<'_>) -> Result<bool> {
    let Some(hash) = input.parse::<Option<Token![#]>>()? else { return Ok(false) };
    if input.parse::<Option<Token![!]>>()?.is_some() && input.peek(token::Bracket) {
        let content;
        bracketed!(content in input);
        if content.parse::<Ident>().is_ok_and(|name| name == "serial") && content.is_empty() {
            return Ok(true);
        }
    }
    Err(Error::new(hash.span, "the only attribute is `#![serial]`; a comment starts with `//`"))
}

fn binding(input: ParseStream<'_>) -> Result<Statement> {
    let keyword = input.parse::<Token![let]>()?.span;
    let unpacks = input.peek(token::Paren);
    let bindings = if unpacks {
        let content;
        parenthesized!(content in input);
        separated(&content, name)?.0
    } else {
        vec![name(input)?]
    };
    if input.peek(Token![:]) {
        return Err(input.error("a `let` takes no type here; cast the value with `as`"));
    }
    let equals = eat(input, "=")
        .ok_or_else(|| Error::new(keyword, "a `let` needs a value, as in `let y = x + 1;`"))?;
    require_more(input, "=", equals)?;
    Ok(Statement::Let { bindings, unpacks, value: expression(input, Scope::default())? })
}

fn name(input: ParseStream<'_>) -> Result<Binding> {
    let mutable = input.parse::<Option<Token![mut]>>()?.is_some();
    let ident = match input.parse::<Option<Token![_]>>()? {
        Some(blank) => Ident::new("_", blank.span),
        None => input.parse()?,
    };
    Ok(Binding { name: Name::of(&ident), mutable })
}
