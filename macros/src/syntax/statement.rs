//! Programs and their statements.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::{Error, Result, Token, bracketed, parenthesized, token};

use super::operator::{assignment, expression, unexpected};
use super::tree::{Binding, Name, Program, Statement, abridged};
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
            let Some((operator, span)) = assignment(input)? else {
                return Err(match input.peek(Token![;]) {
                    true => {
                        first.error("this value is not used; assign it, name it with `let`, or drop the `;`")
                    }
                    false => unexpected(input, "an operator or `;`"),
                });
            };
            let value = expression(input, Scope::default())?;
            let text = abridged(format!("{} {operator}= {}", first.text, value.text));
            program.statements.push(Statement::Assign { target: first, operator, span, value, text });
        }
        if !input.is_empty() && !input.peek(Token![;]) {
            return Err(unexpected(input, "an operator or `;`"));
        }
    }
    Ok(program)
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
    input.parse::<Token![let]>()?;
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
    input.parse::<Token![=]>()?;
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
