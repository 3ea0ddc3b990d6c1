//! What a definition must not hold, whatever its arguments.
//!
//! A body is expanded in its caller, where a bare name would mean whatever has that name there.

use proc_macro2::{Ident, TokenStream};
use syn::{Error, Result};

use crate::lower::{refuse_unknown, root_of};
use crate::syntax::{Code, Expr, Function, Kind, NEW_AXIS, Name, Operand, Statement, is_primitive};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Parameter,
    Let,
    Local,
}

/// The names that a body has so far.
struct Known(Vec<(Name, Role)>);

pub fn function(Function { name, parameters, body }: &mut Function) -> Result<()> {
    let mut known = Known(Vec::new());
    for parameter in parameters {
        if known.role(parameter).is_some() {
            return Err(Error::new(
                parameter.ident.span(),
                format!("`{}` is given twice", parameter.spelling),
            ));
        }
        known.0.push((parameter.clone(), Role::Parameter));
    }
    if body.serial || body.float.is_some() {
        return Err(Error::new(
            name.span(),
            "a function runs under its caller's attributes, and has none of its own",
        ));
    }
    for statement in &mut body.statements {
        if let Statement::Assign(assignment) = statement {
            known.target(&assignment.target)?;
        }
        let (bindings, exprs) = statement.parts();
        exprs.into_iter().try_for_each(|expr| known.expr(expr))?;
        known.0.extend(
            bindings
                .iter()
                .map(|bound| (bound.name.clone(), if bound.mutable { Role::Local } else { Role::Let })),
        );
    }
    let missing =
        || Error::new(name.span(), format!("`{name}` needs a result: an expression at its end, with no `;`"));
    known.expr(body.result.as_mut().ok_or_else(missing)?)
}

impl Known {
    fn role(&self, name: &Name) -> Option<Role> {
        self.0.iter().rfind(|(known, _)| known == name).map(|&(_, role)| role)
    }

    fn target(&self, target: &Expr) -> Result<()> {
        match &root_of(target).kind {
            Kind::Tuple(targets) => targets.iter().try_for_each(|target| self.target(target)),
            Kind::Operand(Operand { variable: Some(name), .. }) if self.role(name) == Some(Role::Local) => {
                Ok(())
            }
            _ => Err(root_of(target)
                .error("a function can assign only to its own `let mut`s; give new values as its result")),
        }
    }

    fn expr(&self, expr: &mut Expr) -> Result<()> {
        match &mut expr.kind {
            Kind::Operand(operand) if operand.is_escape => self.hidden_from(&operand.free)?,
            Kind::Operand(operand) => self.operand(operand)?,
            Kind::Rust(code) => self.function(code)?,
            Kind::Extern(stage) => self.function(&stage.function)?,
            Kind::Call(_) => refuse_unknown(expr)?,
            Kind::Invoke(call) => {
                return call.arguments.iter_mut().try_for_each(|argument| self.expr(&mut argument.value));
            }
            Kind::Borrow { .. } => {
                return Err(expr.error("a function gives an owned value, and no view; drop the `&`"));
            }
            _ => {}
        }
        expr.kind.parts().1.into_iter().try_for_each(|part| self.expr(part))
    }

    fn operand(&self, operand: &Operand) -> Result<()> {
        let is_word =
            |name: &&Name| is_primitive(&name.spelling) || NEW_AXIS.contains(&name.spelling.as_str());
        let mut names = operand.variable.iter().chain(&operand.free).filter(|name| !is_word(name));
        match names.find(|name| self.role(name).is_none()) {
            Some(free) => Err(unknown(&free.ident)),
            None => refuse_relative(&operand.head),
        }
    }

    fn function(&self, code: &Code) -> Result<()> {
        match &code.free[..] {
            [name] if code.is_name() && self.role(name) != Some(Role::Parameter) => Err(unknown(&name.ident)),
            _ if code.is_name() => Ok(()),
            free => self.hidden_from(free).and_then(|()| refuse_relative(&code.tokens)),
        }
    }

    /// Refuses Rust code that takes one of the body's names from around it.
    fn hidden_from(&self, free: &[Name]) -> Result<()> {
        free.iter().find(|name| self.role(name).is_some()).map_or(Ok(()), |Name { ident, .. }| {
            let message = format!(
                "braces and closures are plain Rust, and cannot see this function's `{ident}`; \
                 use it outside them, or pass it on, as in `map(|v, {ident}| .., x, {ident})`"
            );
            Err(Error::new(ident.span(), message))
        })
    }
}

fn unknown(name: &Ident) -> Error {
    let message = format!(
        "`{name}` is no parameter or `let` of this function; pass it as an argument, or name an item by its path, as in `crate::{name}`"
    );
    Error::new(name.span(), message)
}

fn refuse_relative(path: &TokenStream) -> Result<()> {
    match path.clone().into_iter().next() {
        Some(first) if ["self", "super", "Self"].contains(&first.to_string().as_str()) => Err(Error::new(
            first.span(),
            format!(
                "`{first}` would mean the caller's; start the path with `crate::`, or pass the value as an argument"
            ),
        )),
        _ => Ok(()),
    }
}
