//! Reads a call's arguments: how many there are, their names, and those that must be literals.

use proc_macro2::{Span, TokenStream};
use syn::{Error, Lit, Result};

use super::advice;
use super::graph::{Axes, Axis};
use crate::syntax::{Call, Expr, Kind, MAX_RANK};

pub struct Arguments<'a> {
    pub call: &'a Call,
    pub span: Span,
}

impl<'a> Arguments<'a> {
    /// The unnamed arguments, after checking that only these `options` are named. `usage` shows the arguments.
    pub fn take<const COUNT: usize>(&self, usage: &str, options: &[&str]) -> Result<&'a [Expr; COUNT]> {
        self.count(COUNT, usage, options)?.try_into().map_err(|_| self.misuse(usage))
    }

    pub fn count(&self, count: usize, usage: &str, options: &[&str]) -> Result<&'a [Expr]> {
        let Call { name, arguments, .. } = self.call;
        match arguments.get(count) {
            Some(_) if self.has_module() => {
                let instead = advice::spelling(self.call).map_or(format!("{name}({usage})"), String::from);
                return Err(arguments[0].error(format!("functions need no module here; write `{instead}`")));
            }
            Some(extra) if options.contains(&"axis") => {
                let usage = usage
                    .replace("axis = 0", &format!("axis = {}", axes(extra).map_or("0", |_| &extra.text)));
                return Err(extra.error(format!("this argument needs its name, as in `{name}({usage})`")));
            }
            _ if arguments.len() != count => return Err(self.misuse(usage)),
            _ => {}
        }
        self.check_options(options)?;
        Ok(arguments)
    }

    /// Whether it reads like `np.exp(x)`. That is only an error if the arguments do not fit, as `np` may be a variable.
    pub fn has_module(&self) -> bool {
        self.call
            .arguments
            .first()
            .is_some_and(|first| first.text.split('.').next().is_some_and(advice::is_module))
    }

    fn check_options(&self, known: &[&str]) -> Result<()> {
        let Call { name, options, .. } = self.call;
        for (at, (option, _)) in options.iter().enumerate() {
            let key = canonical(option);
            if !known.contains(&key.as_str()) {
                let advice = match advice::for_option(name, &key) {
                    Some(advice) => advice,
                    None if known.is_empty() => "its arguments take no names".into(),
                    None => format!("it takes `{}`", known.join("`, `")),
                };
                return Err(Error::new(
                    option.span(),
                    format!("`{name}` has no argument named `{option}`; {advice}"),
                ));
            }
            if options[..at].iter().any(|(earlier, _)| canonical(earlier) == key) {
                return Err(Error::new(option.span(), format!("`{key}` is given twice")));
            }
        }
        Ok(())
    }

    fn misuse(&self, usage: &str) -> Error {
        let (name, count) = (&self.call.name, self.call.arguments.len());
        let plural = if count == 1 { "" } else { "s" };
        let instead = advice::for_count(name, count).map_or(format!("`{name}({usage})`"), String::from);
        Error::new(self.span, format!("`{name}` cannot take {count} argument{plural}; write {instead}"))
    }

    /// The type in the turbofish.
    pub fn element(&self, example: &str) -> Result<TokenStream> {
        let message = || format!("`{0}` needs an element type, as in `{0}::<{example}>(..)`", self.call.name);
        self.call.element.clone().ok_or_else(|| Error::new(self.span, message()))
    }

    pub fn refuse_element(&self) -> Result<()> {
        let message = || format!("`{}` takes no type; cast its argument with `as`", self.call.name);
        if self.call.element.is_some() { Err(Error::new(self.span, message())) } else { Ok(()) }
    }

    pub fn option(&self, key: &str) -> Option<&'a Expr> {
        self.call.options.iter().find(|(option, _)| canonical(option) == key).map(|(_, value)| value)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        match self.option(key) {
            None => Ok(false),
            Some(Expr { kind: Kind::Literal(Lit::Bool(flag)), .. }) => Ok(flag.value),
            Some(other) => Err(other.error(format!("`{key}` must be the literal `true` or `false`"))),
        }
    }

    pub fn axis(&self) -> Result<Option<Axis>> {
        self.option("axis").map(axis).transpose()
    }

    pub fn axis_or(&self, number: i32) -> Result<Axis> {
        Ok(self.axis()?.unwrap_or(Axis { number, span: self.span }))
    }
}

fn canonical(option: &proc_macro2::Ident) -> String {
    if option == "dim" { "axis".into() } else { option.to_string() }
}

pub fn axis(expr: &Expr) -> Result<Axis> {
    let (sign, digits) = match &expr.kind {
        Kind::Literal(literal) => (1, Some(literal)),
        _ => (-1, expr.negated_literal()),
    };
    let Some(Lit::Int(digits)) = digits else {
        return Err(expr.error(match &expr.kind {
            Kind::Call(call) if call.name == "Axis" => "an axis is a plain number here, as in `axis = 0`",
            _ if expr.text == "None" => "an axis cannot be `None`; a reduction without `axis` is over all axes",
            _ => "an axis must be an integer literal, such as `0` or `-1`, since the result's type depends on it",
        }));
    };
    match digits.base10_parse::<i32>().map(|number| sign * number) {
        Ok(number) if (-(MAX_RANK as i32)..MAX_RANK as i32).contains(&number) => {
            Ok(Axis { number, span: expr.span })
        }
        _ => {
            Err(expr
                .error(format!("axis {} is out of bounds; a tensor has at most {MAX_RANK} axes", expr.text)))
        }
    }
}

/// One axis, a list of them, or their names.
pub fn axes(expr: &Expr) -> Result<Axes> {
    match &expr.kind {
        Kind::List(_) | Kind::Tuple(_) => {
            Ok(Axes::Numbers(per_axis(expr, "[0, 1]")?.iter().map(axis).collect::<Result<_>>()?))
        }
        Kind::Literal(Lit::Str(names)) => match names.value() {
            names
                if (1..=MAX_RANK).contains(&names.len())
                    && names.bytes().all(|name| name.is_ascii_alphabetic()) =>
            {
                Ok(Axes::Names(names, expr.span))
            }
            _ => Err(expr.error(format!("axis names are 1 to {MAX_RANK} ASCII letters"))),
        },
        _ => Ok(Axes::Numbers(vec![axis(expr)?])),
    }
}

pub fn list<'a>(expr: &'a Expr, example: &str) -> Result<&'a [Expr]> {
    match &expr.kind {
        Kind::List(items) | Kind::Tuple(items) => Ok(items),
        Kind::Call(call) if call.name == "shape" => Err(expr.error(
            "expected a list written out here, since its length is the rank; write `[shape(x)[0], shape(x)[1]]`",
        )),
        _ => Err(expr.error(format!("expected a list written out here, such as `{example}`"))),
    }
}

/// A list with an entry for each of some axes.
pub fn per_axis<'a>(expr: &'a Expr, example: &str) -> Result<&'a [Expr]> {
    within_rank(list(expr, example)?)
}

pub fn within_rank(items: &[Expr]) -> Result<&[Expr]> {
    match items.get(MAX_RANK) {
        Some(extra) => {
            Err(extra.error(format!("this makes {} axes, but a tensor has at most {MAX_RANK}", items.len())))
        }
        None => Ok(items),
    }
}
