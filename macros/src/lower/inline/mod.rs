//! Pastes the bodies of functions into a program.
//!
//! What must be computed once becomes a `let` before the statement that it was in.

mod tuple;

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Result;

use super::arguments::Arguments;
use super::depth::{MAX_NODES, too_many_nodes};
use super::place::root_of;
use super::substitute::Substitution;
use super::{advice, composed, einsum};
use crate::syntax::{Binding, Expr, Function, Invoke, Kind, Name, Operand, Program, Statement};

/// The most expressions that are looked at. A program that fits has far fewer, but calls can double them at each level.
const MAX_VISITS: usize = 64 * MAX_NODES;
/// The most expressions and bodies that are open at a time, which bounds the recursion.
const MAX_DEPTH: usize = 800;

/// For the key of each function that some code calls, its number in the library.
type Callees = HashMap<String, usize>;

/// The user's functions that a program reaches.
pub struct Library {
    pub callees: Callees,
    pub functions: Vec<Defined>,
}

pub struct Defined {
    pub function: Function,
    pub callees: Callees,
}

pub fn program(mut program: Program, library: &Library) -> Result<Program> {
    let variables = program.names().0.len();
    let mut inliner = Inliner {
        library,
        callees: &library.callees,
        statements: Vec::new(),
        variables,
        visits: 0,
        depth: 0,
    };
    program.statements.into_iter().try_for_each(|statement| inliner.statement(statement))?;
    program.result.iter_mut().try_for_each(|result| inliner.expand(result))?;
    Ok(Program { statements: inliner.statements, ..program })
}

struct Inliner<'l> {
    library: &'l Library,
    /// Those of the body that it is in.
    callees: &'l Callees,
    statements: Vec<Statement>,
    /// The number of variables so far.
    variables: usize,
    visits: usize,
    depth: usize,
}

impl Inliner<'_> {
    fn statement(&mut self, mut statement: Statement) -> Result<()> {
        if let Statement::Assign(assignment) = &statement {
            refuse_call_as_place(&assignment.target)?;
        }
        statement.parts().1.into_iter().try_for_each(|expr| self.expand(expr))?;
        match statement {
            Statement::Assign(assignment) if matches!(assignment.target.kind, Kind::Tuple(_)) => {
                self.assign_all(*assignment)?
            }
            plain => self.statements.push(plain),
        }
        Ok(())
    }

    fn expand(&mut self, expr: &mut Expr) -> Result<()> {
        (self.visits, self.depth) = (self.visits + 1, self.depth + 1);
        if self.visits > MAX_VISITS || self.depth > MAX_DEPTH {
            return Err(too_many_nodes(expr));
        }
        advice::refuse_missing_feature(expr)?;
        let row = match &expr.kind {
            Kind::Call(call) if call.name == "einsum" => einsum::as_product(call, expr.span)?,
            Kind::Call(call) => composed::row(&call.name).map(|(usage, body)| (usage, body.to_owned())),
            Kind::Borrow { place, .. } => refuse_call_as_place(place).map(|()| None)?,
            _ => None,
        };
        if let Some((usage, body)) = row {
            *expr = self.composed((usage, &body), expr)?;
        } else if let Kind::Invoke(call) = &expr.kind {
            *expr = self.invoke(call, expr)?;
        } else {
            expr.kind.parts().1.into_iter().try_for_each(|part| self.expand(part))?;
            expr.remeasure()?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn invoke(&mut self, call: &Invoke, site: &Expr) -> Result<Expr> {
        let number =
            *self.callees.get(&call.key()).ok_or_else(|| site.error("this function has not answered"))?;
        let Defined { function, callees } = &self.library.functions[number];
        let (wanted, given) = (function.parameters.len(), call.arguments.len());
        if wanted != given {
            let names: Vec<_> = function.parameters.iter().map(|name| name.spelling.as_str()).collect();
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!(
                "`{}!({})` takes {wanted} argument{plural}, not {given}",
                function.name,
                names.join(", ")
            );
            return Err(site.error(message));
        }
        let (mut arguments, mut unstable) = (Vec::new(), None);
        for (at, argument) in call.arguments.iter().enumerate() {
            let (name, has_fields) = (&function.parameters[at].ident, self.takes_field(number, at));
            let given = argument.place.as_ref().filter(|_| has_fields).unwrap_or(&argument.value);
            let stays = has_fields && is_picked_by_code(given);
            unstable = unstable.or(stays.then_some(given));
            arguments.push(Some(if stays { given.clone() } else { self.argument(given, name)? }));
        }
        let (outer, before) = (std::mem::replace(&mut self.callees, callees), self.statements.len());
        let result = self.paste(function.clone(), arguments);
        self.callees = outer;
        match unstable.filter(|_| self.statements.len() > before) {
            Some(given) => Err(given.error(format!(
                "`{}!` would run this index in each of its statements; bind it with a Rust `let` first",
                function.name
            ))),
            None => result,
        }
    }

    /// Whether a function, or one to which it passes a parameter on, takes a field of that.
    fn takes_field(&self, function: usize, parameter: usize) -> bool {
        let (mut seen, mut pending, mut found) = (HashSet::new(), vec![(function, parameter)], false);
        while let Some((function, parameter)) = pending.pop() {
            let Defined { function: Function { parameters, body, .. }, callees } =
                &self.library.functions[function];
            let is_it = |operand: &Operand| {
                operand.variable.is_some() && operand.variable.as_ref() == parameters.get(parameter)
            };
            body.clone().each(&mut |expr| match &expr.kind {
                Kind::Operand(operand) => found |= is_it(operand) && operand.indices().count() < operand.members.len(),
                Kind::Rust(code) => {
                    found |= code.is_name() && code.tokens.to_string().contains('.') && code.free.first() == parameters.get(parameter);
                }
                Kind::Invoke(call) => {
                    for (at, argument) in call.arguments.iter().enumerate() {
                        if matches!(&argument.place.as_ref().unwrap_or(&argument.value).kind, Kind::Operand(operand) if is_it(operand)) {
                            pending.extend(callees.get(&call.key()).map(|&callee| (callee, at)).filter(|&next| seen.insert(next)));
                        }
                    }
                }
                _ => {}
            });
        }
        found
    }

    fn composed(&mut self, row: (&str, &str), site: &Expr) -> Result<Expr> {
        let ((shown, function), Kind::Call(call)) = (composed::parse(row, site)?, &site.kind) else {
            return Ok(site.clone());
        };
        let (given, usage) =
            (Arguments { call, span: site.span }, row.0.split(['(', ')']).nth(1).unwrap_or_default());
        let options: Vec<_> = shown.options.iter().map(|(name, _)| name.to_string()).collect();
        let usage = usage.replace("extents", "[n, 3]").replace(", keepdims = false", "");
        let unnamed = given.count(
            shown.arguments.len(),
            &usage,
            &options.iter().map(String::as_str).collect::<Vec<_>>(),
        )?;
        let element = match shown.element {
            Some(_) => Some(Expr::new(
                Kind::Operand(Operand::of_path(given.element("f32")?, None)),
                site.span,
                String::new(),
            )?),
            None => given.refuse_element().map(|()| None)?,
        };
        let named = shown.options.iter().map(|(name, default)| {
            let is_by_callee = composed::BY_CALLEE.contains(&format!("{name} = {}", default.text).as_str());
            given.option(&name.to_string()).or((!is_by_callee).then_some(default))
        });
        let all = element.iter().chain(unnamed).map(Some).chain(named).zip(&function.parameters);
        let arguments =
            all.map(|(argument, name)| argument.map(|given| self.argument(given, &name.ident)).transpose());
        let arguments = arguments.collect::<Result<_>>()?;
        self.paste(function, arguments)
    }

    /// Adds the statements of a body, and gives its result.
    fn paste(&mut self, mut function: Function, arguments: Vec<Option<Expr>>) -> Result<Expr> {
        let (names, _) = function.names();
        let first = self.variables;
        self.variables += names.len();
        names.into_iter().for_each(|name| name.variable += first);
        let mut substitution = Substitution(function.parameters.into_iter().zip(arguments).collect());
        for mut statement in function.body.statements {
            let (bindings, exprs) = statement.parts();
            exprs.into_iter().try_for_each(|expr| substitution.apply(expr))?;
            substitution.0.retain(|(parameter, _)| bindings.iter().all(|binding| binding.name != *parameter));
            self.statement(statement)?;
        }
        let mut result = function
            .body
            .result
            .ok_or_else(|| syn::Error::new(function.name.span(), "a body has a result"))?;
        substitution.apply(&mut result)?;
        self.expand(&mut result).map(|()| result)
    }

    /// What stands for an argument in a body.
    fn argument(&mut self, argument: &Expr, name: &Ident) -> Result<Expr> {
        let mut argument = argument.clone();
        self.expand(&mut argument)?;
        self.bind(&mut argument, name, true).map(|()| argument)
    }

    /// Replaces a value by a `let` of it, or each item of a list. A literal stays. If they `may_stay`, so do operands
    /// that run no code.
    fn bind(&mut self, value: &mut Expr, name: &Ident, may_stay: bool) -> Result<()> {
        let (may_stay, is_negative) =
            (may_stay && !is_picked_by_code(value), value.negated_literal().is_some());
        match &mut value.kind {
            Kind::Literal(_) | Kind::Rust(_) => {}
            Kind::Call(_) if is_negative => {}
            Kind::Operand(operand) if may_stay && !operand.is_escape => {}
            Kind::List(items) | Kind::Tuple(items) => {
                items.iter_mut().try_for_each(|item| self.bind(item, name, may_stay))?
            }
            _ => {
                let (binding, alias) = self.variable(name, value)?;
                let value = Box::new(std::mem::replace(value, alias));
                self.statements.push(Statement::Let { bindings: vec![binding], unpacks: false, value });
            }
        }
        Ok(())
    }

    /// A new variable, and a use of it that is blamed like `value`.
    fn variable(&mut self, name: &Ident, value: &Expr) -> Result<(Binding, Expr)> {
        let name = Name { variable: self.variables, ..Name::of(name) };
        self.variables += 1;
        let operand = Operand::of_path(name.ident.to_token_stream(), Some(name.clone()));
        Ok((
            Binding { name, mutable: false },
            Expr::new(Kind::Operand(operand), value.span, value.text.clone())?,
        ))
    }
}

/// Whether it is an operand with a Rust index that may give another element each time.
fn is_picked_by_code(value: &Expr) -> bool {
    matches!(&value.kind, Kind::Operand(operand) if !operand.is_escape && operand.has_index_that_runs())
}

/// The body of a function might be a place, but its call is a value.
fn refuse_call_as_place(place: &Expr) -> Result<()> {
    match &root_of(place).kind {
        Kind::Tuple(places) => places.iter().try_for_each(refuse_call_as_place),
        Kind::Invoke(_) => {
            Err(root_of(place).error("a function gives a value, which cannot be assigned to or viewed"))
        }
        _ => Ok(()),
    }
}
