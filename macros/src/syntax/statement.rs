//! Programs and their statements.

use proc_macro2::Ident;
use syn::parse::ParseStream;
use syn::{Error, Result, Token, bracketed, parenthesized, token};

use super::habits::unexpected;
use super::operator::{assignment, expression};
use super::rust::element_type;
use super::symbol::{eat, require_more};
use super::tree::{Assignment, Binding, Expr, Name, Program, Statement, abridged};
use super::{Scope, separated};

pub fn program(input: ParseStream<'_>) -> Result<Program> {
    let mut program = Program { serial: false, float: None, statements: Vec::new(), result: None };
    while let Some(hash) = input.parse::<Option<Token![#]>>()? {
        attribute(input, hash, &mut program)?;
    }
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
    if let Some((_, span)) = assignment(input) {
        let message = "assignments do not chain; write two statements, or `(a, b) = (v, v)`";
        return Err(Error::new(span, message));
    }
    Ok(Statement::Assign(Box::new(Assignment { target, operator, span, value, text, commits: true })))
}

/// What follows a `#`.
fn attribute(input: ParseStream<'_>, hash: Token![#], program: &mut Program) -> Result<()> {
    if input.parse::<Option<Token![!]>>()?.is_some() && input.peek(token::Bracket) {
        let content;
        bracketed!(content in input);
        let name = content.parse::<Ident>().map(|name| name.to_string()).unwrap_or_default();
        let is_repeated = match name.as_str() {
            "serial" => Some(std::mem::replace(&mut program.serial, true)),
            "float" if eat(&content, "=").is_some() => {
                Some(program.float.replace(element_type(&content, false)?).is_some())
            }
            _ => None,
        };
        match is_repeated.filter(|_| content.is_empty()) {
            Some(true) => return Err(Error::new(hash.span, format!("`{name}` is given twice"))),
            Some(false) => return Ok(()),
            None => {}
        }
    }
    let message = "the attributes are `#![serial]` and `#![float = f64]`; a comment starts with `//`";
    Err(Error::new(hash.span, message))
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
    Ok(Statement::Let { bindings, unpacks, value: Box::new(expression(input, Scope::default())?) })
}

fn name(input: ParseStream<'_>) -> Result<Binding> {
    let mutable = input.parse::<Option<Token![mut]>>()?.is_some();
    let ident = match input.parse::<Option<Token![_]>>()? {
        Some(blank) => Ident::new("_", blank.span),
        None => input.parse()?,
    };
    Ok(Binding { name: Name::of(&ident), mutable })
}
