//! Pastes the bodies of functions into a program, and turns an assignment of a tuple into plain statements.
//!
//! What must be computed once becomes a `let` before the statement that it was in.

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use quote::ToTokens;
use syn::Result;

use super::arguments::Arguments;
use super::select::{SUBSCRIPT_WORDS, base_of, root_of};
use super::substitute::Substitution;
use super::value::{MAX_NODES, too_many_nodes};
use super::{advice, composed, einsum};
use crate::syntax::{Assignment, Binding, Expr, Function, Invoke, Kind, Name, Operand, Program, Statement};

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
        let mut arguments = Vec::new();
        for (at, argument) in call.arguments.iter().enumerate() {
            let place = argument.place.as_ref().filter(|_| self.takes_field(number, at));
            arguments
                .push(Some(self.argument(place.unwrap_or(&argument.value), &function.parameters[at].ident)?));
        }
        let outer = std::mem::replace(&mut self.callees, callees);
        let result = self.paste(function.clone(), arguments);
        self.callees = outer;
        result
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

    /// Replaces a value by a `let` of it, or each item of a list. A literal stays, and so do operands if they `may_stay`.
    fn bind(&mut self, value: &mut Expr, name: &Ident, may_stay: bool) -> Result<()> {
        match &mut value.kind {
            Kind::Literal(_) | Kind::Rust(_) => {}
            Kind::Call(call)
                if call.name == "-"
                    && matches!(call.arguments[..], [Expr { kind: Kind::Literal(_), .. }]) => {}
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

    /// `(a, b) = (e, f)`. The values and the indices are read, each write but the first is rehearsed, and then all are made.
    fn assign_all(&mut self, Assignment { target, operator, span, mut value, .. }: Assignment) -> Result<()> {
        let (Kind::Tuple(mut targets), name) = (target.kind, &Ident::new("value", span)) else {
            return Ok(());
        };
        if !operator.is_empty() {
            return Err(syn::Error::new(
                span,
                format!("a tuple takes only `=`; write a statement for each `{operator}=`"),
            ));
        }
        let values = match &value.kind {
            Kind::Extern(stage) if stage.is_tuple && stage.outputs.len() == targets.len() => {
                let (bindings, aliases) =
                    targets.iter().map(|_| self.variable(name, &value)).collect::<Result<_>>()?;
                self.statements.push(Statement::Let { bindings, unpacks: true, value: Box::new(value) });
                aliases
            }
            Kind::Tuple(parts) if parts.len() == targets.len() => {
                self.bind(&mut value, name, false)?;
                value.kind.parts().1.into_iter().map(|part| part.clone()).collect::<Vec<_>>()
            }
            _ => {
                return Err(
                    value.error(format!("expected a tuple of {} values, one for each target", targets.len()))
                );
            }
        };
        refuse_unstable(&targets)?;
        targets.iter_mut().try_for_each(|target| self.bind_indices(target, name))?;
        let assignment = |commits, (target, value): (&Expr, &Expr)| {
            let text = format!("{} = {}", target.text, value.text);
            Statement::Assign(Box::new(Assignment {
                target: target.clone(),
                operator,
                span,
                value: value.clone(),
                text,
                commits,
            }))
        };
        self.statements.extend(targets.iter().zip(&values).skip(1).map(|pair| assignment(false, pair)));
        self.statements.extend(targets.iter().zip(&values).map(|pair| assignment(true, pair)));
        Ok(())
    }

    /// Reads the indices of a target now.
    fn bind_indices(&mut self, target: &mut Expr, name: &Ident) -> Result<()> {
        let Some(base) = base_of(target).map(std::ptr::from_ref) else { return Ok(()) };
        let has_indices = !matches!(&target.kind, Kind::Call(call) if call.name != "at");
        for part in target.kind.parts().1 {
            let (is_base, is_new_axis) =
                (std::ptr::eq(part, base), ["None", "newaxis"].contains(&part.text.as_str()));
            match &mut part.kind {
                _ if is_base => self.bind_indices(part, name)?,
                _ if !has_indices || is_new_axis => {}
                Kind::Call(call) if SUBSCRIPT_WORDS.contains(&call.name.as_str()) => {
                    call.arguments.iter_mut().try_for_each(|index| self.bind(index, name, false))?;
                }
                _ => self.bind(part, name, false)?,
            }
        }
        Ok(())
    }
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

/// Refuses the targets of a tuple that might not be the same place each time that they are named.
fn refuse_unstable(targets: &[Expr]) -> Result<()> {
    let roots = || {
        targets.iter().map(root_of).filter_map(|root| {
            if let Kind::Operand(operand) = &root.kind { Some((root, operand)) } else { None }
        })
    };
    let is_written = |name: &Name| roots().any(|(_, operand)| operand.variable.as_ref() == Some(name));
    match roots().find(|(_, operand)| operand.runs_code() || operand.free.iter().any(is_written)) {
        Some((root, _)) => Err(root.error(
            "this place may change while the tuple is assigned; borrow it before the macro, with `&mut`",
        )),
        None => Ok(()),
    }
}
