//! The state of lowering, and the expressions that are not calls: literals, names, lists and extern stages.

use proc_macro2::TokenStream;
use syn::{Error, Result};

use super::advice;
use super::arguments::within_rank;
use super::depth::{MAX_NODES, too_many_nodes};
use super::graph::{Extern, Graph, Id, Node, Op, Place, Width};
use super::literal::number;
use super::storage::{Spelling, Unit};
use crate::syntax::{self, Expr, Kind, Name, Operand};

#[derive(Clone, Copy)]
pub enum Bound {
    Let(Id),
    Local(Id),
}

#[derive(Default)]
pub struct Lowerer {
    pub graph: Graph,
    pub names: Vec<(Name, Bound)>,
    /// The unit being lowered, and those that are done.
    pub unit: Unit,
    pub units: Vec<Unit>,
    operations: usize,
}

impl Lowerer {
    /// Adds the node for `expr`.
    pub fn push(&mut self, op: Op, expr: &Expr) -> Result<Id> {
        self.operations += usize::from(!matches!(op, Op::Int(_) | Op::Float(_)));
        if self.operations > MAX_NODES {
            return Err(too_many_nodes(expr));
        }
        self.graph.nodes.push(Node {
            op,
            span: expr.span,
            text: expr.text.clone(),
            is_small: false,
            width: Width::Plain,
        });
        Ok(self.graph.nodes.len() - 1)
    }

    /// Ends the current unit, and goes on with `next`.
    pub fn close(&mut self, next: Unit) {
        let done = std::mem::replace(&mut self.unit, next);
        self.units.push(done);
    }

    pub fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Id>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub fn optional(&mut self, expr: Option<&Expr>) -> Result<Option<Id>> {
        expr.map(|expr| self.value(expr)).transpose()
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Id> {
        match &expr.kind {
            Kind::Literal(literal) => self.push(number(literal, false, expr)?, expr),
            Kind::Operand(operand) => match operand.fixed_extent() {
                Some(extent) => self.fixed(extent, expr),
                None => self.operand(operand, expr),
            },
            Kind::Call(call) => self.call(call, expr),
            Kind::Subscript(..) => self.read(expr),
            Kind::List(items) => {
                if let Some(inner) = items.iter().find(|item| matches!(item.kind, Kind::List(_))) {
                    return Err(
                        inner.error("a list is flat; write a matrix as `{ tensor![[1, 2], [3, 4]] }`")
                    );
                }
                let items = self.values(items)?;
                self.push(Op::List(items), expr)
            }
            Kind::Extern(stage) => match self.external(stage, expr)?[..] {
                [output] if !stage.is_tuple => Ok(output),
                _ => Err(expr.error("this stage gives a tuple; name its parts with `let (p, q) = ..`")),
            },
            Kind::Tuple(_) => Err(expr.error(
                "a tuple is no value; name its parts with `let (p, q) = ..`, or write `[a, b]` for a list",
            )),
            Kind::Invoke(_) => Err(expr.error("this function has not been pasted in")),
            Kind::Borrow { .. } => Err(expr.error(
                "operands are borrowed already; drop the `&`, which makes a view only as a whole result",
            )),
            Kind::Rust(_) => {
                Err(expr.error("a function goes first in `map(f, x)` or `extern(f, x)`, and nowhere else"))
            }
        }
    }

    /// Notes the free variables of Rust code. It cannot see a `let` of the program: after `let x = x - mean(x)`, the
    /// `x` of `{ peak(&x) }` would silently be the caller's variable.
    pub fn mention(&mut self, free: &[Name]) -> Result<()> {
        for name @ Name { ident: variable, .. } in free {
            if self.names.iter().any(|(bound, _)| bound == name) {
                let message = format!(
                    "braces and closures are plain Rust, and cannot see this program's `let {variable}`; \
                     use it outside them, or rename it if you mean the Rust variable"
                );
                return Err(Error::new(variable.span(), message));
            }
            self.unit.mentions.push(variable.to_string());
        }
        Ok(())
    }

    /// What a `let` of this program has bound the operand to.
    pub fn lookup(&mut self, operand: &Operand, expr: &Expr) -> Result<Option<Bound>> {
        self.mention(&operand.free)?;
        self.unit.runs_rust |=
            operand.runs_code() && (operand.is_escape || operand.indices().next().is_some());
        match self.names.iter().rfind(|(name, _)| Some(name) == operand.variable.as_ref()) {
            Some((name, _)) if !operand.members.is_empty() => {
                Err(expr.error(format!("`{}` is a tensor, and has no fields", name.spelling)))
            }
            // Rust's brackets borrow as its braces do.
            None if operand.indices().next().is_some() => {
                self.mention(operand.variable.as_slice()).map(|()| None)
            }
            found => Ok(found.map(|&(_, bound)| bound)),
        }
    }

    /// Where an operand that is not a plain `let` is, and its spelling.
    pub fn place(operand: &Operand, local: Option<Id>) -> (Place, Spelling) {
        match local {
            Some(id) => (Place::Local(id), vec![format!("let mut {id}")]),
            None => (Place::Rust(operand.clone()), operand.spelling()),
        }
    }

    fn operand(&mut self, operand: &Operand, expr: &Expr) -> Result<Id> {
        let (place, spelling) = match self.lookup(operand, expr)? {
            Some(Bound::Let(id)) => {
                self.unit.uses.push(id);
                return Ok(id);
            }
            Some(Bound::Local(id)) => Self::place(operand, Some(id)),
            None => match advice::for_operand(&operand.spelling()) {
                Some(message) => return Err(expr.error(message)),
                None => Self::place(operand, None),
            },
        };
        let id = self.push(Op::Operand { place, target: None }, expr)?;
        self.unit.reads.push((id, spelling));
        Ok(id)
    }

    /// `Fixed::<N>` is the number `N`, and gives an axis its type as a literal does.
    fn fixed(&mut self, extent: TokenStream, expr: &Expr) -> Result<Id> {
        if let Ok(literal) = syn::parse2(extent.clone()) {
            return self.push(number(&literal, false, expr)?, expr);
        }
        let id = self.operand(&Operand::of_path(extent.clone(), None), expr)?;
        self.graph.fixed.push((id, extent));
        Ok(id)
    }

    /// The outputs of an extern stage, which is a unit of its own.
    pub fn external(&mut self, stage: &syntax::Extern, expr: &Expr) -> Result<Vec<Id>> {
        if stage.outputs.is_empty() {
            return Err(expr.error("an extern stage needs an output"));
        }
        let position = self.unit.position;
        let outer = std::mem::replace(&mut self.unit, Unit { position, runs_rust: true, ..Unit::default() });
        self.mention(&stage.function.free)?;
        let inputs = self.values(&stage.inputs)?;
        let outputs = stage
            .outputs
            .iter()
            .map(|(element, sizes)| Ok((element.clone(), self.values(within_rank(sizes)?)?)));
        let outputs = outputs.collect::<Result<_>>()?;
        self.close(outer);
        let id =
            self.push(Op::Extern(Extern { function: stage.function.tokens.clone(), inputs, outputs }), expr)?;
        (0..stage.outputs.len()).map(|at| self.push(Op::Output(id, at), expr)).collect()
    }
}
