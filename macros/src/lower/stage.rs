//! The library's stages: reads the arguments of each.

use syn::{Lit, Result};

use super::arguments::{self, Arguments, axes, list, per_axis};
use super::einsum;
use super::functions::StageKind;
use super::graph::{Axes, Fold, Fused, Id, Lookup, Op, Reduce, Reindexing, Stage};
use super::literal::primitive;
use super::lowerer::Lowerer;
use crate::syntax::{Expr, Kind};

impl Lowerer {
    pub fn stage(&mut self, kind: StageKind, given: &Arguments<'_>, expr: &Expr) -> Result<Id> {
        let stage = self.stage_of(kind, given)?;
        // These stages work in one type, and a conversion that follows is fused into the next loop.
        let conversion = match &stage {
            Stage::Reduce(Reduce { fold: Fold::Position, .. }) => Some(Fused::Cast(primitive("usize"))),
            Stage::Arange(..) | Stage::Linspace(..) => given.call.element.clone().map(Fused::Cast),
            // The mean of integers is a default float, to which an operator gives the type of the attribute.
            Stage::Reduce(Reduce { fold: Fold::Mean | Fold::Spread, .. }) if self.graph.float.is_some() => {
                Some(Fused::Operator("Pos"))
            }
            _ => None,
        };
        self.unit.is_eager |= stage.is_costly();
        let id = self.push(Op::Stage(stage), expr)?;
        conversion.map_or(Ok(id), |conversion| self.fuse(conversion, vec![id], expr))
    }

    fn stage_of(&mut self, kind: StageKind, given: &Arguments<'_>) -> Result<Stage> {
        Ok(match kind {
            StageKind::Reduce(name, fold) => Stage::Reduce(self.reduce(given, name, fold)?),
            StageKind::Running { multiplies } => Stage::Running {
                x: self.only(given, "x, axis = 0", &["axis"])?,
                axis: given.axis()?,
                multiplies,
            },
            StageKind::Softmax => Stage::Softmax(self.only(given, "x, axis = 0", &["axis"])?, given.axis()?),
            StageKind::Sort { positions } => Stage::Sort {
                x: self.only(given, "x, axis = 0", &["axis", "descending"])?,
                axis: given.axis_or(-1)?,
                descending: given.flag("descending")?,
                positions,
            },
            StageKind::Nonzero => Stage::Nonzero(self.only(given, "mask", &[])?),
            StageKind::Leading => {
                let [x, count] = self.all(given, "x, k", &["axis", "largest"])?;
                Stage::Leading { x, count, axis: given.axis_or(-1)?, descending: given.flag("largest")? }
            }
            StageKind::Unique => Stage::Unique(self.only(given, "x", &[])?),
            StageKind::TakeAlong => {
                Stage::TakeAlong(self.all(given, "x, positions, axis = 0", &["axis"])?, given.axis()?)
            }
            StageKind::Searchsorted => {
                let pair = self.all::<2>(given, "sorted, x, right = false", &["right"])?;
                Stage::Lookup(Lookup::Searchsorted { is_right: given.flag("right")? }, pair.into())
            }
            StageKind::Isin => Stage::Lookup(Lookup::Isin, self.all::<2>(given, "x, set", &[])?.into()),
            StageKind::Interp => {
                Stage::Lookup(Lookup::Interp, self.all::<3>(given, "x, xp, fp", &[])?.into())
            }
            StageKind::Bincount => Stage::Bincount(self.all(given, "ids, n", &[])?),
            StageKind::Histogram => {
                let [x, bins, range] = given.take("x, bins, [low, high]", &[])?;
                let [low, high] = list(range, "[0, 1]")? else {
                    return Err(range.error("the range has two ends, as in `[0, 1]`"));
                };
                Stage::Histogram([self.value(x)?, self.value(bins)?, self.value(low)?, self.value(high)?])
            }
            StageKind::Matmul => Stage::Matmul(self.all(given, "a, b", &[])?),
            StageKind::Einsum => {
                let subscripts = einsum::subscripts(given.call, given.span)?;
                let operands = &given.count(subscripts.len(), "\"ij,jk->ik\", a, b", &[])?[1..];
                Stage::Einsum(subscripts, self.values(operands)?)
            }
            StageKind::Join { stacks } => self.join(given, stacks)?,
            StageKind::Reshape => self.resized(given, Reindexing::Reshape)?,
            StageKind::BroadcastTo => self.resized(given, Reindexing::BroadcastTo)?,
            StageKind::Full => {
                let [sizes, value] = given.take("[n, 3], value", &[])?;
                let sizes = self.extents(sizes)?;
                Stage::Reindex(self.value(value)?, Reindexing::BroadcastTo(sizes))
            }
            StageKind::Roll => {
                let [x, shift] = self.all(given, "x, shift, axis = 0", &["axis"])?;
                Stage::Reindex(x, Reindexing::Roll { shift, axis: given.axis()? })
            }
            StageKind::Pad => self.pad(given)?,
            StageKind::Repeat { tiles } => {
                let [x, count] = self.all(given, "x, n, axis = 0", &["axis"])?;
                Stage::Reindex(x, Reindexing::Repeat { count, axis: given.axis()?, tiles })
            }
            StageKind::Shape => Stage::Shape(self.only(given, "x", &[])?),
            StageKind::Zeros => {
                let [sizes] = given.take("[n, 3]", &[])?;
                Stage::Zeros(given.element("f32")?, self.extents(sizes)?)
            }
            StageKind::Arange => {
                let element = given.call.element.clone().unwrap_or_else(|| primitive("i64"));
                Stage::Arange(element, self.only(given, "n", &[])?)
            }
            StageKind::Linspace => {
                let inputs = self.all(given, "start, stop, n", &[])?;
                Stage::Linspace(given.element("f32")?, inputs)
            }
            StageKind::Positions => {
                let [x, axis] = given.take("x, 0", &[])?;
                Stage::Positions(self.value(x)?, arguments::axis(axis)?)
            }
            StageKind::Transform(name) => {
                let (x, len) = match name {
                    "Irfft" => self.all(given, "x, n, axis = 0", &["axis"]).map(|[x, len]| (x, Some(len)))?,
                    _ => (self.only(given, "x, axis = 0", &["axis"])?, None),
                };
                Stage::Transform { name, x, len, axis: given.axis_or(-1)? }
            }
            StageKind::Linalg(name @ ("Solve" | "Lstsq")) => {
                Stage::Linalg(name, self.all::<2>(given, "a, b", &[])?.into())
            }
            StageKind::Linalg(name) => Stage::Linalg(name, vec![self.only(given, "a", &[])?]),
            StageKind::Factor(name) => {
                let [all, a, number] = given.take("all, a, 0", &[])?;
                Stage::Factor {
                    name,
                    all: self.value(all)?,
                    a: self.value(a)?,
                    number: number.text.parse().unwrap_or_default(),
                }
            }
            StageKind::Uniform => {
                let [seed, stream, sizes] = given.take("seed, 0, [n, 3]", &[])?;
                let (element, stream) = (given.element("f32")?, stream.text.parse().unwrap_or_default());
                Stage::Uniform { element, seed: self.value(seed)?, stream, sizes: self.extents(sizes)? }
            }
        })
    }

    /// The arguments without a name.
    fn all<const COUNT: usize>(
        &mut self,
        given: &Arguments<'_>,
        usage: &str,
        options: &[&str],
    ) -> Result<[Id; COUNT]> {
        let ids = self.values(given.take::<COUNT>(usage, options)?)?;
        Ok(std::array::from_fn(|at| ids[at]))
    }

    fn only(&mut self, given: &Arguments<'_>, usage: &str, options: &[&str]) -> Result<Id> {
        self.all(given, usage, options).map(|[x]| x)
    }

    pub fn extents(&mut self, sizes: &Expr) -> Result<Vec<Id>> {
        self.values(per_axis(sizes, "[n, 3]")?)
    }

    fn reduce(&mut self, given: &Arguments<'_>, name: &'static str, fold: Fold) -> Result<Reduce> {
        // `max(a, b, c)` is meant elementwise, and does not lack the name of an axis.
        if fold == Fold::Extreme && given.call.arguments.len() > 2 {
            given.take::<2>("a, b", &[])?;
        }
        let options = &["axis", "keepdims", "ddof"][..if fold == Fold::Spread { 3 } else { 2 }];
        let (x, number) = match fold {
            Fold::Quantile => {
                self.all(given, "x, q, axis = 0", options).map(|[x, share]| (x, Some(share)))?
            }
            _ => (self.only(given, "x, axis = 0", options)?, self.optional(given.option("ddof"))?),
        };
        let mut over = Axes::All;
        if let Some(axis) = given.option("axis") {
            over = axes(axis)?;
            if fold == Fold::Position && over.count() != Some(1) {
                let name = &given.call.name;
                return Err(axis.error(format!("`{name}` takes one axis, or none for the flat position")));
            }
        }
        Ok(Reduce { name, fold, x, over, keepdims: given.flag("keepdims")?, number })
    }

    fn join(&mut self, given: &Arguments<'_>, stacks: bool) -> Result<Stage> {
        // `concat(a, b)` lacks its brackets, rather than a name for `b`.
        if let Some(first) = given.call.arguments.first().filter(|_| !given.has_module()) {
            list(first, "[a, b]")?;
        }
        let [parts] = given.take("[a, b], axis = 0", &["axis"])?;
        match list(parts, "[a, b]")? {
            [] => Err(parts.error("there is nothing to join")),
            parts => Ok(Stage::Join { parts: self.values(parts)?, axis: given.axis_or(0)?, stacks }),
        }
    }

    fn resized(&mut self, given: &Arguments<'_>, how: fn(Vec<Id>) -> Reindexing) -> Result<Stage> {
        let [x, sizes] = given.take("x, [n, 3]", &[])?;
        Ok(Stage::Reindex(self.value(x)?, how(self.extents(sizes)?)))
    }

    fn pad(&mut self, given: &Arguments<'_>) -> Result<Stage> {
        let [x, widths] = given.take("x, [before, after], axis = 0", &["axis", "mode", "value"])?;
        let (before, after) = match list(widths, "[1, 1]")? {
            [before, after] if !matches!(before.kind, Kind::List(_) | Kind::Tuple(_)) => (before, after),
            _ => {
                return Err(widths.error(
                    "`pad` takes two widths for one axis, as in `pad(x, [1, 2], axis = 0)`; call it again for another",
                ));
            }
        };
        let mode = given.option("mode").map_or(Ok("Constant"), padding)?;
        let (x, widths) = (self.value(x)?, [self.value(before)?, self.value(after)?]);
        let value = self.optional(given.option("value"))?;
        Ok(Stage::Reindex(x, Reindexing::Pad { widths, axis: given.axis()?, mode, value }))
    }
}

/// The runtime's name for a mode of `pad`.
fn padding(mode: &Expr) -> Result<&'static str> {
    let is_given = |name: &&str| matches!(&mode.kind, Kind::Literal(Lit::Str(text)) if text.value() == name.to_lowercase());
    let known = ["Constant", "Edge", "Reflect", "Wrap"].into_iter().find(is_given);
    known.ok_or_else(|| mode.error("the modes are \"constant\", \"edge\", \"reflect\" and \"wrap\""))
}
