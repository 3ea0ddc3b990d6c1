//! The expressions that are not calls: literals, names, lists and extern stages.

use proc_macro2::TokenStream;
use syn::{Error, Result};

use super::advice;
use super::arguments::within_rank;
use super::graph::{Extern, Id, Op};
use super::literal::number;
use super::lowerer::{Bound, Lowerer};
use super::storage::Unit;
use crate::syntax::{self, Expr, Kind, Operand};

impl Lowerer {
    pub fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Id>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub fn optional(&mut self, expr: Option<&Expr>) -> Result<Option<Id>> {
        expr.map(|expr| self.value(expr)).transpose()
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Id> {
        match &expr.kind {
            Kind::Literal(literal) => self.push(number(literal, false, expr)?, expr),
            Kind::Operand(operand) => {
                self.refuse_let_in_path(operand, expr)?;
                match operand.fixed_extent() {
                    Some(extent) => self.fixed(extent, expr),
                    None => self.operand(operand, expr),
                }
            }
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

    /// rustc would take any constant of the same name in its place.
    fn refuse_let_in_path(&self, operand: &Operand, expr: &Expr) -> Result<()> {
        let is_path = !operand.is_escape && operand.members.is_empty();
        match operand.free.iter().find_map(|name| Some((&name.spelling, self.bound(name)?))) {
            Some((name, Bound::Let(id) | Bound::Local(id))) if is_path => Err(Error::new(
                self.graph[id].span,
                format!("`{}` needs a literal or a Rust `const`, but this `{name}` is computed", expr.text),
            )),
            _ => Ok(()),
        }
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
