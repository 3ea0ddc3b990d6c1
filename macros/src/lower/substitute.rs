//! Puts arguments in the places of a function's parameters.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Result;

use crate::syntax::{Code, Expr, Kind, Name, Operand};

/// Before `::` these are no parameters, though one may well be named `std`.
const CRATES: [&str; 3] = ["std", "core", "half"];

/// The parameters that no `let` has shadowed, each with what stands for it. One that has nothing was left out.
pub struct Substitution(pub Vec<(Name, Option<Expr>)>);

impl Substitution {
    fn get(&self, name: &Name) -> Option<&Option<Expr>> {
        self.0.iter().find(|(parameter, _)| parameter == name).map(|(_, argument)| argument)
    }

    pub fn apply(&self, expr: &mut Expr) -> Result<()> {
        match &mut expr.kind {
            Kind::Operand(operand) if !operand.is_escape => return self.operand(operand.clone(), expr),
            Kind::Rust(code) => self.function(code)?,
            Kind::Extern(stage) => {
                self.function(&mut stage.function)?;
                for (element, _) in &mut stage.outputs {
                    *element = self.replaced(element, &mut Vec::new())?;
                }
            }
            Kind::Call(call) => {
                let is_left_out = |value: &Expr| matches!(&value.kind, Kind::Operand(Operand { variable: Some(name), .. }) if matches!(self.get(name), Some(None)));
                call.options.retain(|(_, value)| !is_left_out(value));
                call.element = call
                    .element
                    .as_ref()
                    .map(|element| self.replaced(element, &mut Vec::new()))
                    .transpose()?;
            }
            Kind::Invoke(call) => {
                return call.arguments.iter_mut().try_for_each(|argument| {
                    // Most brackets are subscripts, for which this reading is never wanted.
                    argument.place.take_if(|place| self.apply(place).is_err());
                    self.apply(&mut argument.value)
                });
            }
            _ => {}
        }
        expr.kind.parts().1.into_iter().try_for_each(|part| self.apply(part))
    }

    fn operand(&self, mut operand: Operand, expr: &mut Expr) -> Result<()> {
        let mut free: Vec<_> = operand.free.iter().filter(|name| self.get(name).is_none()).cloned().collect();
        for member in &mut operand.members {
            if let TokenTree::Group(brackets) = member {
                *brackets = self.in_group(brackets, &mut free)?;
            }
        }
        match operand.variable.as_ref().and_then(|name| self.get(name)?.as_ref()) {
            None if operand.variable.is_some() => {}
            None => operand.head = self.replaced(&operand.head, &mut free)?,
            Some(argument) if operand.members.is_empty() => {
                *expr = argument.clone();
                return Ok(());
            }
            Some(Expr { kind: Kind::Operand(root), .. }) => {
                free.extend(root.free.iter().cloned());
                operand =
                    Operand { members: [root.members.clone(), operand.members].concat(), ..root.clone() };
            }
            Some(argument) => {
                return Err(
                    argument.error(format!("this has no fields, but the function reads `{}`", expr.text))
                );
            }
        }
        expr.kind = Kind::Operand(Operand { free, ..operand });
        Ok(())
    }

    /// The function of `map` or of an extern stage, if it is a parameter or a field of one.
    fn function(&self, code: &mut Code) -> Result<()> {
        if code.is_name() {
            code.free.clear();
            code.tokens = self.replaced(&code.tokens, &mut code.free)?;
        }
        Ok(())
    }

    /// A type, a path or an index, with the tokens of each parameter's argument. Their variables are added to `free`.
    fn replaced(&self, tokens: &TokenStream, free: &mut Vec<Name>) -> Result<TokenStream> {
        let (mut out, mut before) = (TokenStream::new(), String::new());
        let mut tokens = tokens.clone().into_iter().peekable();
        while let Some(token) = tokens.next() {
            let next =
                if let Some(TokenTree::Punct(next)) = tokens.peek() { Some(next.as_char()) } else { None };
            let is_crate = matches!(&token, TokenTree::Ident(word) if CRATES.iter().any(|name| word == name))
                && next == Some(':');
            let is_member =
                is_crate || before.ends_with("::") || before.ends_with('.') && !before.ends_with("..");
            let argument = self
                .0
                .iter()
                .find(|(name, _)| matches!(&token, TokenTree::Ident(word) if *word == name.ident));
            match (&token, argument) {
                (TokenTree::Group(group), _) => self.in_group(group, free)?.to_tokens(&mut out),
                (_, Some((_, Some(argument)))) if !is_member => {
                    // A method would bind more tightly than a sign.
                    let (own, is_signed) = (as_rust(argument, free)?, argument.negated_literal().is_some());
                    out.extend(if is_signed && next == Some('.') { quote!((#own)) } else { own });
                }
                _ => token.to_tokens(&mut out),
            }
            before.push(if let TokenTree::Punct(punct) = token { punct.as_char() } else { ' ' });
        }
        Ok(out)
    }

    fn in_group(&self, group: &Group, free: &mut Vec<Name>) -> Result<Group> {
        let mut new = Group::new(group.delimiter(), self.replaced(&group.stream(), free)?);
        new.set_span(group.span());
        Ok(new)
    }
}

/// The tokens of an argument that stands for itself.
fn as_rust(argument: &Expr, free: &mut Vec<Name>) -> Result<TokenStream> {
    if let Some(size) = argument.negated_literal() {
        return Ok(quote!(-#size));
    }
    match &argument.kind {
        Kind::Literal(literal) => Ok(literal.to_token_stream()),
        Kind::Operand(operand) => {
            free.extend(operand.variable.iter().chain(&operand.free).cloned());
            Ok(operand.tokens())
        }
        Kind::Rust(code) => {
            free.extend(code.free.iter().cloned());
            Ok(code.tokens.clone())
        }
        _ => {
            Err(argument.error("the function needs a type, a function or an index here, and this is a list"))
        }
    }
}
