//! Selections: subscripts, `at`, transposes and the functions that only re-index, as values, as targets and as views.

use proc_macro2::Span;
use syn::{Error, Lit, Result};

use super::arguments::{self, Arguments, axes, within_rank};
use super::graph::{Along, Axes, Id, Item, Op, Path, Pick, Selector, ViewFunction};
use super::lowerer::{Bound, Lowerer};
use super::place::{Purpose, SUBSCRIPT_WORDS, base_of};
use super::storage::Spelling;
use crate::syntax::{self, Expr, Kind, MAX_RANK, NEW_AXIS};

const TRANSPOSES_AND_AT: [&str; 4] = [".T", ".mT", "permute", "at"];

impl Lowerer {
    pub fn read(&mut self, expr: &Expr) -> Result<Id> {
        let Some(base) = base_of(expr) else {
            if matches!(&expr.kind, Kind::Call(call) if call.arguments.is_empty() && !SUBSCRIPT_WORDS.contains(&call.name.as_str()))
            {
                self.selector(expr, Purpose::Read)?;
            }
            return Err(
                expr.error(format!("`{}` belongs in a subscript, as in `x[{}]`", expr.text, expr.text))
            );
        };
        let x = self.value(base)?;
        let selector = self.selector(expr, Purpose::Read)?;
        self.push(Op::Select(x, selector), expr)
    }

    /// The way from an operand to a target or a view, and the operand's spelling.
    pub fn path(&mut self, expr: &Expr, purpose: Purpose) -> Result<(Path, Spelling)> {
        let leads = |name: &str| TRANSPOSES_AND_AT.contains(&name) || purpose.functions().contains(&name);
        if let Some(base) =
            base_of(expr).filter(|_| !matches!(&expr.kind, Kind::Call(call) if !leads(&call.name)))
        {
            let (mut path, spelling) = self.path(base, purpose)?;
            path.selectors.push((self.selector(expr, purpose)?, expr.span));
            return Ok((path, spelling));
        }
        let Kind::Operand(operand) = &expr.kind else {
            let verb = match purpose {
                Purpose::Write => "assign to",
                Purpose::ViewMut => "mutably view",
                _ => "view",
            };
            let functions = purpose.functions().join("`, `");
            return Err(expr.error(format!(
                "cannot {verb} a computed value, only an operand with any of these on it: subscripts, `at`, `.T`, `.mT`, `permute`, `{functions}`"
            )));
        };
        let (place, spelling) = match (self.lookup(operand, expr)?, purpose) {
            (None, _) => Self::place(operand, None),
            (Some(_), Purpose::View | Purpose::ViewMut) => {
                return Err(expr.error(format!(
                    "`{}` ends with the macro call, so it cannot be viewed; drop the `&`",
                    expr.text
                )));
            }
            (Some(Bound::Local(id)), _) => Self::place(operand, Some(id)),
            (Some(Bound::Let(_)), _) => {
                return Err(
                    expr.error(format!("cannot assign to `{0}`; declare it with `let mut {0}`", expr.text))
                );
            }
        };
        Ok((Path { place, span: expr.span, selectors: Vec::new() }, spelling))
    }

    /// The last selection in `expr`, which has a base.
    fn selector(&mut self, expr: &Expr, purpose: Purpose) -> Result<Selector> {
        let call = match &expr.kind {
            Kind::Subscript(_, items) => return self.subscript(items, purpose),
            Kind::Call(call) => call,
            _ => return Err(expr.error("expected a selection")),
        };
        let given = Arguments { call, span: expr.span };
        Ok(match call.name.as_str() {
            ".T" => Selector::Permute(Axes::All),
            ".mT" => Selector::LastTwoSwapped,
            "permute" => Selector::Permute(permutation(&given.take::<2>("x, [2, 0, 1]", &[])?[1])?),
            "at" => {
                let indices =
                    within_rank(&given.count(call.arguments.len().max(2), "x, i, j, ..", &[])?[1..])?;
                Selector::At(indices.iter().map(|index| self.pick(index, purpose)).collect::<Result<_>>()?)
            }
            _ => Selector::Function(self.reindexer(&given)?),
        })
    }

    fn reindexer(&mut self, given: &Arguments<'_>) -> Result<ViewFunction> {
        let along = |part| {
            given
                .take::<1>("x, axis = 0", &["axis"])
                .and_then(|_| Ok(ViewFunction::Along(part, given.axis()?)))
        };
        // This axis need not be named.
        let unit_axis = || match given.option("axis") {
            Some(axis) => given.take::<1>("x, 0", &["axis"]).and_then(|_| arguments::axis(axis)),
            None => arguments::axis(&given.take::<2>("x, 0", &[])?[1]),
        };
        match given.call.name.as_str() {
            "unsqueeze" => unit_axis().map(ViewFunction::Unsqueeze),
            "squeeze" => unit_axis().map(ViewFunction::Squeeze),
            "windows" => {
                let [_, size] = given.take("x, size, axis = 0, step = 1", &["axis", "step"])?;
                Ok(ViewFunction::Windows {
                    size: self.value(size)?,
                    step: self.optional(given.option("step"))?,
                    axis: given.axis()?,
                })
            }
            name @ ("reshape" | "broadcast_to") => {
                let sizes = self.extents(&given.take::<2>("x, [n, 3]", &[])?[1])?;
                Ok(ViewFunction::Resized { sizes, stretches: name != "reshape" })
            }
            "diagonal" => given.take::<1>("x", &[]).map(|_| ViewFunction::Diagonal),
            "flip" => along(Along::Reversed),
            "#lines" => along(Along::Whole),
            "#without_first" => along(Along::WithoutFirst),
            "#without_last" => along(Along::WithoutLast),
            "#vector" => Ok(ViewFunction::Vector),
            "#triples" => Ok(ViewFunction::Triples),
            _ => {
                let [_, other, ours, theirs] = given.take("a, b, letters, letters", &[])?;
                Ok(ViewFunction::Agreeing {
                    other: self.value(other)?,
                    letters: [ours, theirs].map(|term| term.text.replace('"', "")),
                })
            }
        }
    }

    fn subscript(&mut self, given: &[(syntax::Item, Span)], purpose: Purpose) -> Result<Selector> {
        let (mut items, mut axes, mut new_axes) = (Vec::<(Item, Span)>::new(), 0, 0);
        for &(ref item, span) in given {
            let item = self.item(item, purpose)?;
            let earlier = || items.iter().map(|(earlier, _)| earlier);
            let fault = match item {
                Item::Ellipsis if earlier().any(|other| matches!(other, Item::Ellipsis)) => {
                    Some("a subscript takes at most one `...`".into())
                }
                Item::Ellipsis => None,
                Item::Newaxis(name)
                    if earlier().any(
                        |other| matches!(other, Item::Newaxis(theirs) if theirs.is_some() != name.is_some()),
                    ) =>
                {
                    Some("name every new axis of a subscript, or none".into())
                }
                _ => {
                    let count = if matches!(item, Item::Newaxis(_)) { &mut new_axes } else { &mut axes };
                    *count += 1;
                    (*count > MAX_RANK)
                        .then(|| format!("too many subscripts: a tensor has at most {MAX_RANK} axes"))
                }
            };
            if let Some(message) = fault {
                return Err(Error::new(span, message));
            }
            items.push((item, span));
        }
        Ok(Selector::Subscript(items))
    }

    fn item(&mut self, item: &syntax::Item, purpose: Purpose) -> Result<Item> {
        Ok(match item {
            syntax::Item::Ellipsis => Item::Ellipsis,
            syntax::Item::Range { bounds: [None, None], .. } => Item::Slice([None; 3]),
            syntax::Item::Range { bounds: [start, end], inclusive } => {
                self.range(start.as_ref(), end.as_ref(), *inclusive)?
            }
            syntax::Item::Slice(parts) => {
                let [start, stop, step] =
                    parts.each_ref().map(|part| part.as_ref().filter(|part| part.text != "None"));
                let ids = [self.optional(start)?, self.optional(stop)?, self.optional(step)?];
                match (step, ids[2].and_then(|step| self.graph.literal(step))) {
                    (Some(step), Some(0)) => {
                        return Err(
                            step.error("a step cannot be 0; use 1 for every element, or -1 to reverse")
                        );
                    }
                    _ => Item::Slice(ids),
                }
            }
            syntax::Item::Index(index) => match &index.kind {
                Kind::Operand(_) if NEW_AXIS.contains(&index.text.as_str()) => Item::Newaxis(None),
                Kind::Call(call) if call.name == "newaxis" => {
                    let [name] = Arguments { call, span: index.span }.take("\"F\"", &[])?;
                    let text = if let Kind::Literal(Lit::Str(text)) = &name.kind {
                        text.value()
                    } else {
                        String::new()
                    };
                    match *text.as_bytes() {
                        [letter] if letter.is_ascii_alphabetic() => Item::Newaxis(Some(letter)),
                        _ => {
                            return Err(
                                name.error("the name of an axis is one ASCII letter, as in `newaxis(\"F\")`")
                            );
                        }
                    }
                }
                Kind::Tuple(_) => {
                    return Err(index.error("subscripts take no parentheses; write `x[i, j]`"));
                }
                _ => Item::Index(self.pick(index, purpose)?),
            },
        })
    }

    fn range(&mut self, start: Option<&Expr>, end: Option<&Expr>, inclusive: bool) -> Result<Item> {
        let bounds = [self.optional(start)?, self.optional(end)?];
        let literals = bounds.map(|bound| self.graph.literal(bound?));
        for (bound, literal) in [start, end].into_iter().zip(literals) {
            match bound.zip(literal) {
                Some((bound, ..0)) => {
                    return Err(bound.error(
                        "a range is strict, as in Rust; the slice `a:b` counts a negative bound from the end",
                    ));
                }
                Some((bound, literal)) if literal > i64::MAX as i128 => {
                    return Err(bound.error(format!("no axis is as long as {literal}")));
                }
                _ => {}
            }
        }
        match (start, literals) {
            (Some(start), [Some(first), Some(last)]) if first > last + i128::from(inclusive) => Err(start
                .error(format!(
                    "this range starts at {first} but ends at {last}; the slice `a:b:-1` runs backwards"
                ))),
            _ => Ok(Item::Range { bounds, inclusive }),
        }
    }

    fn pick(&mut self, expr: &Expr, purpose: Purpose) -> Result<Pick> {
        if let Kind::Call(call) = &expr.kind
            && let Some(bounds) =
                ["Clamped", "Wrapped", "Dropped"].into_iter().find(|name| name.to_lowercase() == call.name)
        {
            if bounds == "Dropped" && purpose != Purpose::Write {
                return Err(expr.error("`dropped` skips a write, so it is only for a target; a read takes `clamped` or `wrapped`"));
            }
            let [index] = Arguments { call, span: expr.span }.take("i", &[])?;
            return Ok(Pick { index: self.value(index)?, bounds: Some(bounds) });
        }
        Ok(Pick { index: self.value(expr)?, bounds: None })
    }
}

fn permutation(order: &Expr) -> Result<Axes> {
    let axes = axes(order)?;
    if let Axes::Numbers(numbers) = &axes {
        let rank = numbers.len() as i32;
        for (at, axis) in numbers.iter().enumerate() {
            if !(-rank..rank).contains(&axis.number) {
                return Err(Error::new(
                    axis.span,
                    format!("axis {} is out of bounds for a permutation of {rank} axes", axis.number),
                ));
            }
            if numbers[..at].iter().any(|earlier| (earlier.number - axis.number) % rank == 0) {
                return Err(Error::new(axis.span, format!("axis {} is given twice", axis.number)));
            }
        }
    }
    Ok(axes)
}
