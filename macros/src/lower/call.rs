//! Calls and operators: from a row of the function table to a node.

use syn::{Lit, Result};

use super::arguments::{self, Arguments, axes, list, per_axis};
use super::functions::{Function, function, unknown};
use super::graph::{Axes, Fold, Fused, Id, Op, Stage};
use super::value::{Lowerer, Sources, number, primitive, takes_sign};
use crate::syntax::{Call, Expr, Kind};

/// The literal powers that multiplications compute within the error bound.
const SMALL_POWERS: std::ops::RangeInclusive<f64> = -2.0..=4.0;

impl Lowerer {
    pub fn call(&mut self, call: &Call, expr: &Expr) -> Result<Id> {
        if let ("-", [Expr { kind: Kind::Literal(literal), .. }]) = (call.name.as_str(), &call.arguments[..])
            && takes_sign(literal)
        {
            return self.push(number(literal, true, expr)?, expr, &[]);
        }
        let function =
            function(&call.name, call.arguments.len()).ok_or_else(|| expr.error(unknown(&call.name)))?;
        let is_typed = matches!(
            function,
            Function::Cast | Function::Saturate | Function::Zeros | Function::Arange | Function::Linspace
        );
        if call.element.is_some() && !is_typed {
            return Err(expr.error(format!("`{}` takes no type; cast its argument with `as`", call.name)));
        }
        let given = Arguments { call, span: expr.span };
        let (fused, arity) = match function {
            Function::Operator(name, arity) => (Fused::Operator(name), arity),
            Function::Division(name) => (Fused::Division(name), 2),
            Function::Shift(name) => (Fused::Shift(name), 2),
            Function::Where => (Fused::Where, 3),
            Function::Cast => (Fused::Cast(given.element("f32")?), 1),
            Function::Saturate => (Fused::Saturate(given.element("u8")?), 1),
            Function::Math(name, arity) => {
                let arguments = self.elementwise(&given, arity)?;
                return self.push(
                    Op::Math { name, on_integers: false, arguments: arguments.clone() },
                    expr,
                    &arguments,
                );
            }
            Function::Power { on_integers } => return self.power(&given, on_integers, expr),
            Function::Map => return self.map(&given, expr),
            Function::Reduce(name, fold) => return self.reduce(&given, name, fold, expr),
            Function::Selection => return self.read(expr),
            _ => return self.stage(function, &given, expr),
        };
        let arguments = self.elementwise(&given, arity)?;
        self.fuse(fused, arguments, expr)
    }

    fn elementwise(&mut self, given: &Arguments<'_>, arity: usize) -> Result<Vec<Id>> {
        let usage = match given.call.name.as_str() {
            "where" => "condition, a, b",
            "clamp" => "x, low, high",
            _ => ["x", "a, b", "a, b, c"][arity - 1],
        };
        self.values(given.count(arity, usage, &[])?)
    }

    fn fuse(&mut self, fused: Fused, arguments: Vec<Id>, expr: &Expr) -> Result<Id> {
        self.unit.is_eager |= match fused {
            Fused::Division(_) => !matches!(self.graph[arguments[1]].op, Op::Int(_) | Op::Float(_)),
            _ => matches!(fused, Fused::Map(_)),
        };
        self.push(Op::Fused(fused, arguments.clone()), expr, &arguments)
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
            return self.push(
                Op::Math { name: "Pow", on_integers, arguments: arguments.clone() },
                expr,
                &arguments,
            );
        };
        if !on_integers {
            *literal = Op::Float(exponent);
        }
        self.fuse(fused, arguments, expr)
    }

    fn map(&mut self, given: &Arguments<'_>, expr: &Expr) -> Result<Id> {
        let all = given.count(given.call.arguments.len().clamp(2, 5), "f, a, ..", &[])?;
        let function = match &all[0].kind {
            Kind::Rust(function) => function.clone(),
            Kind::Operand(function) => function.tokens.clone(),
            _ => return Err(expr.error("`map` takes its function first, as in `map(f, x)`")),
        };
        let arguments = self.values(&all[1..])?;
        self.fuse(Fused::Map(function), arguments, expr)
    }

    fn reduce(&mut self, given: &Arguments<'_>, name: &'static str, fold: Fold, expr: &Expr) -> Result<Id> {
        if fold == Fold::Extreme && given.call.arguments.len() > 2 {
            given.take::<2>("a, b", &[])?;
        }
        let options = &["axis", "keepdims", "ddof"][..if fold == Fold::Spread { 3 } else { 2 }];
        let x = self.value(&given.take::<1>("x, axis = 0", options)?[0])?;
        let over = given.option("axis").map_or(Ok(Axes::All), axes)?;
        let is_one = match &over {
            Axes::All => true,
            Axes::Numbers(numbers) => numbers.len() == 1,
            Axes::Names(names, _) => names.len() == 1,
        };
        if fold == Fold::Position && !is_one {
            return Err(
                expr.error(format!("`{}` takes one axis, or none for the flat position", given.call.name))
            );
        }
        let (keepdims, ddof) = (given.flag("keepdims")?, self.optional(given.option("ddof"))?);
        let sources = Sources { reduced: self.sources[x].reduced | self.sources[x].direct, direct: 0 };
        self.unit.is_eager = true;
        let id =
            self.push_with(Op::Stage(Stage::Reduce { name, fold, x, over, keepdims, ddof }), expr, sources)?;
        if fold == Fold::Position {
            self.fuse(Fused::Cast(primitive("usize")), vec![id], expr)
        } else {
            Ok(id)
        }
    }

    fn stage(&mut self, function: Function, given: &Arguments<'_>, expr: &Expr) -> Result<Id> {
        let first = self.graph.nodes.len();
        let stage = self.stage_of(function, given)?;
        let cast = match &stage {
            Stage::Arange(element, _) if given.call.element.is_some() => Some(element.clone()),
            Stage::Linspace(element, _) => Some(element.clone()),
            _ => None,
        };
        self.unit.is_eager |= matches!(
            stage,
            Stage::Cumsum { .. }
                | Stage::Softmax { .. }
                | Stage::Sort { .. }
                | Stage::Nonzero(_)
                | Stage::Matmul(_)
        );
        let id = self.push(Op::Stage(stage), expr, &(first..self.graph.nodes.len()).collect::<Vec<_>>())?;
        cast.map_or(Ok(id), |element| self.fuse(Fused::Cast(element), vec![id], expr))
    }

    fn stage_of(&mut self, function: Function, given: &Arguments<'_>) -> Result<Stage> {
        Ok(match function {
            Function::Cumsum | Function::Softmax => {
                let (x, axis) = (self.value(&given.take::<1>("x, axis = 0", &["axis"])?[0])?, given.axis()?);
                if function == Function::Cumsum {
                    Stage::Cumsum { x, axis }
                } else {
                    Stage::Softmax { x, axis }
                }
            }
            Function::Sort { positions } => {
                let [x] = given.take("x, axis = 0", &["axis", "descending"])?;
                Stage::Sort {
                    x: self.value(x)?,
                    axis: given.axis_or(-1)?,
                    descending: given.flag("descending")?,
                    positions,
                }
            }
            Function::Nonzero => Stage::Nonzero(self.value(&given.take::<1>("mask", &[])?[0])?),
            Function::Matmul => {
                let [a, b] = given.take("a, b", &[])?;
                Stage::Matmul([self.value(a)?, self.value(b)?])
            }
            Function::Reshape | Function::BroadcastTo => {
                let [x, sizes] = given.take("x, [n, 3]", &[])?;
                let (x, sizes) = (self.value(x)?, self.extents(sizes)?);
                if function == Function::Reshape {
                    Stage::Reshape(x, sizes)
                } else {
                    Stage::BroadcastTo(x, sizes)
                }
            }
            Function::Full => {
                let [sizes, value] = given.take("[n, 3], value", &[])?;
                let sizes = self.extents(sizes)?;
                Stage::BroadcastTo(self.value(value)?, sizes)
            }
            Function::Zeros => {
                let sizes = self.extents(&given.take::<1>("[n, 3]", &[])?[0])?;
                Stage::Zeros(given.element("f32")?, sizes)
            }
            Function::Unsqueeze | Function::Squeeze => {
                let named = given.option("axis");
                let all = given.count(if named.is_some() { 1 } else { 2 }, "x, 0", &["axis"])?;
                let (x, axis) =
                    (self.value(&all[0])?, arguments::axis(named.unwrap_or(&all[all.len() - 1]))?);
                if function == Function::Squeeze {
                    Stage::Squeeze(x, axis)
                } else {
                    Stage::Unsqueeze(x, axis)
                }
            }
            Function::Join { stacks } => {
                // `concat(a, b)` lacks its brackets, rather than a name for `b`.
                given.call.arguments.first().map(|parts| list(parts, "[a, b]")).transpose()?;
                let [parts] = given.take("[a, b], axis = 0", &["axis"])?;
                if list(parts, "[a, b]")?.is_empty() {
                    return Err(parts.error("there is nothing to join"));
                }
                Stage::Join { parts: self.values(list(parts, "[a, b]")?)?, axis: given.axis_or(0)?, stacks }
            }
            Function::Roll => {
                let [x, shift] = given.take("x, shift, axis = 0", &["axis"])?;
                Stage::Roll { x: self.value(x)?, shift: self.value(shift)?, axis: given.axis()? }
            }
            Function::Pad => self.pad(given)?,
            Function::Windows => {
                let [x, size] = given.take("x, size, axis = 0, step = 1", &["axis", "step"])?;
                let (x, size) = (self.value(x)?, self.value(size)?);
                Stage::Windows { x, size, step: self.optional(given.option("step"))?, axis: given.axis()? }
            }
            Function::Arange => {
                let count = self.value(&given.take::<1>("n", &[])?[0])?;
                Stage::Arange(given.call.element.clone().unwrap_or_else(|| primitive("i64")), count)
            }
            Function::Linspace => {
                let [start, stop, count] = given.take("start, stop, n", &[])?;
                Stage::Linspace(
                    given.element("f32")?,
                    [self.value(start)?, self.value(stop)?, self.value(count)?],
                )
            }
            _ => Stage::Shape(self.value(&given.take::<1>("x", &[])?[0])?),
        })
    }

    fn extents(&mut self, sizes: &Expr) -> Result<Vec<Id>> {
        self.values(per_axis(sizes, "[n, 3]")?)
    }

    fn pad(&mut self, given: &Arguments<'_>) -> Result<Stage> {
        let [x, widths] = given.take("x, [before, after], axis = 0", &["axis", "mode", "value"])?;
        let [before, after] = list(widths, "[1, 1]")? else {
            return Err(widths.error("expected two widths, `[before, after]`"));
        };
        let mode = given.option("mode").map_or(Ok("Constant"), |mode| {
            let text =
                if let Kind::Literal(Lit::Str(text)) = &mode.kind { text.value() } else { String::new() };
            let known =
                ["Constant", "Edge", "Reflect", "Wrap"].into_iter().find(|name| name.to_lowercase() == text);
            known.ok_or_else(|| mode.error("the modes are \"constant\", \"edge\", \"reflect\" and \"wrap\""))
        })?;
        let (x, widths) = (self.value(x)?, [self.value(before)?, self.value(after)?]);
        Ok(Stage::Pad { x, widths, axis: given.axis()?, mode, value: self.optional(given.option("value"))? })
    }
}
