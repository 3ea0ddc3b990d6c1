//! Calls and operators: from a row of the function table to a node.

use syn::{Error, Result};

use super::advice::{ONE_SIDED_CLAMP, unknown};
use super::arguments::Arguments;
use super::functions::{Function, StageKind, function};
use super::graph::{Fused, Id, Op};
use super::literal::{number, takes_sign};
use super::lowerer::Lowerer;
use crate::syntax::{Call, Code, Expr, Kind, Operand, runs_code};

/// The literal powers that multiplications compute within the error bound.
const SMALL_POWERS: std::ops::RangeInclusive<f64> = -2.0..=4.0;

impl Lowerer {
    pub fn call(&mut self, call: &Call, expr: &Expr) -> Result<Id> {
        if let Some(literal) = expr.negated_literal().filter(|literal| takes_sign(literal)) {
            return self.push(number(literal, true, expr)?, expr);
        }
        let function = function(&call.name, call.arguments.len()).ok_or_else(|| expr.error(unknown(call)))?;
        let is_typed = matches!(
            function,
            Function::Cast
                | Function::Saturate
                | Function::Library(
                    StageKind::Zeros | StageKind::Arange | StageKind::Linspace | StageKind::Uniform
                )
        );
        let given = Arguments { call, span: expr.span };
        if !is_typed {
            given.refuse_element()?;
        }
        let (fused, arity) = match function {
            Function::Operator(name, arity) => (Fused::Operator(name), arity),
            Function::Comparison(name) => (Fused::Comparison(name), 2),
            Function::Division(name) => (Fused::Division(name), 2),
            Function::Shift(name) => (Fused::Shift(name), 2),
            Function::Where => (Fused::Where, 3),
            Function::Cast => (Fused::Cast(given.element("f32")?), 1),
            Function::Saturate => (Fused::Saturate(given.element("u8")?), 1),
            Function::Math(name, arity) => {
                let arguments = self.elementwise(&given, arity)?;
                return self.push(Op::Math { name, on_integers: false, arguments }, expr);
            }
            Function::Power { on_integers } => return self.power(&given, on_integers, expr),
            Function::Map => return self.map(&given, expr),
            Function::Selection => return self.read(expr),
            Function::Library(kind) => return self.stage(kind, &given, expr),
        };
        match (fused, self.elementwise(&given, arity)?) {
            // A `let` times itself is read once.
            (Fused::Operator("Mul"), pair) if pair[0] == pair[1] => {
                self.fuse(Fused::Operator("Square"), vec![pair[0]], expr)
            }
            (fused, arguments) => self.fuse(fused, arguments, expr),
        }
    }

    fn elementwise(&mut self, given: &Arguments<'_>, arity: usize) -> Result<Vec<Id>> {
        let is_open = |bound: &Expr| bound.text == "None";
        if given.call.name == "clamp"
            && (given.call.arguments.len() == 1 || given.call.arguments.iter().any(is_open))
        {
            return Err(Error::new(given.span, ONE_SIDED_CLAMP));
        }
        let usage = match given.call.name.as_str() {
            "where" => "condition, a, b",
            "clamp" => "x, low, high",
            "lerp" => "a, b, t",
            _ => ["x", "a, b", "a, b, c"][arity - 1],
        };
        self.values(given.count(arity, usage, &[])?)
    }

    pub fn fuse(&mut self, fused: Fused, arguments: Vec<Id>, expr: &Expr) -> Result<Id> {
        self.unit.is_eager |=
            matches!(fused, Fused::Division(_)) && !self.graph[arguments[1]].op.is_untyped();
        self.push(Op::Fused(fused, arguments), expr)
    }

    fn power(&mut self, given: &Arguments<'_>, on_integers: bool, expr: &Expr) -> Result<Id> {
        let arguments = self.elementwise(given, 2)?;
        let literal = &mut self.graph.nodes[arguments[1]].op;
        let exponent = match *literal {
            Op::Int(exponent) => exponent as f64,
            Op::Float(exponent) => exponent,
            _ => f64::NAN,
        };
        let fused = if exponent == 0.5 {
            Fused::Operator("RaiseToHalf")
        } else if SMALL_POWERS.contains(&exponent) && exponent.fract() == 0.0 {
            Fused::Raise(exponent as i128)
        } else {
            return self.push(Op::Math { name: "Pow", on_integers, arguments }, expr);
        };
        if !on_integers {
            *literal = Op::Float(exponent);
        }
        self.fuse(fused, arguments, expr)
    }

    fn map(&mut self, given: &Arguments<'_>, expr: &Expr) -> Result<Id> {
        let all = given.count(given.call.arguments.len().clamp(2, 5), "f, a, ..", &[])?;
        // Rust's habit puts the function second, as in `x.map(|v| ..)` and `x.map(f32::abs)`.
        let at = usize::from(match &all[0].kind {
            Kind::Rust(_) => false,
            Kind::Operand(first) if self.lookup(first, &all[0])?.is_none() => reads_like_function(&all[1]),
            _ => true,
        });
        let function = match &all[at].kind {
            Kind::Rust(code) => code.clone(),
            Kind::Operand(operand @ Operand { variable, free, .. }) => {
                Code { tokens: operand.tokens(), free: free.iter().chain(variable).cloned().collect() }
            }
            _ => return Err(expr.error("`map` takes its function first, as in `map(f, x)`")),
        };
        let operands = all[..at].iter().chain(&all[at + 1..]);
        let arguments = operands.map(|operand| self.value(operand)).collect::<Result<_>>()?;
        self.mention(&function.free)?;
        self.unit.runs_rust |= runs_code(&function.tokens);
        self.unit.calls_closure = true;
        self.fuse(Fused::Map(function), arguments, expr)
    }
}

/// Whether it is a closure, or a path that ends in lower case, as no constant does.
fn reads_like_function(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Operand(operand) => matches!(&operand.spelling()[..], [path]
            if path.rsplit_once("::").is_some_and(|(_, name)| name.starts_with(char::is_lowercase))),
        kind => matches!(kind, Kind::Rust(_)),
    }
}
