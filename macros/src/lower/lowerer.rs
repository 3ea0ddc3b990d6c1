//! The state of lowering: the graph so far, its units, and the names that the program has bound.

use syn::{Error, Result};

use super::depth::{MAX_NODES, too_many_nodes};
use super::graph::{Graph, Id, Node, Op, Place, Width};
use super::storage::{Spelling, Unit};
use crate::syntax::{Expr, Name, Operand};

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
        self.operations += usize::from(!op.is_untyped());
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

    /// What the latest `let` of that name has bound it to.
    pub fn bound(&self, name: &Name) -> Option<Bound> {
        self.names.iter().rfind(|(known, _)| known == name).map(|&(_, bound)| bound)
    }

    /// Notes the free variables of Rust code. It cannot see a `let` of the program: after `let x = x - mean(x)`, the
    /// `x` of `{ peak(&x) }` would silently be the caller's variable.
    pub fn mention(&mut self, free: &[Name]) -> Result<()> {
        for name @ Name { ident: variable, .. } in free {
            if self.bound(name).is_some() {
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
        match operand.variable.as_ref().and_then(|name| Some((name, self.bound(name)?))) {
            Some((name, _)) if !operand.members.is_empty() => {
                Err(expr.error(format!("`{}` is a tensor, and has no fields", name.spelling)))
            }
            // Rust's brackets borrow as its braces do.
            None if operand.indices().next().is_some() => {
                self.mention(operand.variable.as_slice()).map(|()| None)
            }
            found => Ok(found.map(|(_, bound)| bound)),
        }
    }

    /// Where an operand that is not a plain `let` is, and its spelling.
    pub fn place(operand: &Operand, local: Option<Id>) -> (Place, Spelling) {
        match local {
            Some(id) => (Place::Local(id), vec![format!("let mut {id}")]),
            None => (Place::Rust(operand.clone()), operand.spelling()),
        }
    }
}
