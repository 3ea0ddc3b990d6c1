//! A program as it was written.

use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::{Error, Lit, Result};

use super::variables::free_variables;

/// The most operations on a path from a result to an operand. It bounds every recursion over a tree.
const MAX_HEIGHT: usize = 500;
/// The text of a longer expression loses its middle.
const MAX_TEXT: usize = 80;

pub struct Program {
    pub serial: bool,
    /// The type of `#![float = ..]`.
    pub float: Option<TokenStream>,
    pub statements: Vec<Statement>,
    pub result: Option<Expr>,
}

pub enum Statement {
    /// `let (p, q) = ..` `unpacks` a tuple.
    Let { bindings: Vec<Binding>, unpacks: bool, value: Expr },
    /// `operator` is empty for plain `=`.
    Assign { target: Expr, operator: &'static str, span: Span, value: Expr, text: String },
}

pub struct Binding {
    pub name: Name,
    pub mutable: bool,
}

/// A variable's name. Under `macro_rules!`, two of one spelling can be different variables.
#[derive(Clone)]
pub struct Name {
    pub ident: Ident,
    pub spelling: String,
    /// The number of its variable, once `hygiene` has found it.
    pub variable: usize,
}

impl Name {
    pub fn of(ident: &Ident) -> Self {
        Self { ident: ident.clone(), spelling: ident.unraw().to_string(), variable: 0 }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.variable == other.variable
    }
}

/// Rust code, and the variables that it takes from around it.
#[derive(Clone)]
pub struct Code {
    pub tokens: TokenStream,
    pub free: Vec<Name>,
}

impl Code {
    pub fn of(tokens: TokenStream) -> Self {
        Self { free: free_variables(&tokens).iter().map(Name::of).collect(), tokens }
    }
}

pub struct Expr {
    pub kind: Kind,
    /// The token to blame: the name of an operand or a function, or an operator.
    pub span: Span,
    /// Its source, for messages.
    pub text: String,
    height: usize,
}

pub enum Kind {
    Literal(Lit),
    Operand(Operand),
    /// A closure, or whatever `map` has as its first argument.
    Rust(Code),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// A function, a method, an operator or a cast.
    Call(Call),
    Subscript(Box<Expr>, Vec<(Item, Span)>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Extern(Extern),
}

/// A variable, a path or an escape, and the fields that follow it.
#[derive(Clone)]
pub struct Operand {
    /// A Rust expression, which stays a place if it is one.
    pub tokens: TokenStream,
    /// The first name, unless it starts a path or an escape.
    pub variable: Option<Name>,
    /// The path and each field. It is empty for an escape, which is like no other operand.
    pub spelling: Vec<String>,
    /// The variables that an escape takes from around it.
    pub free: Vec<Name>,
}

pub struct Call {
    /// An operator's name is its symbol, and that of a cast is `as`.
    pub name: String,
    pub element: Option<TokenStream>,
    pub arguments: Vec<Expr>,
    pub options: Vec<(Ident, Expr)>,
}

pub enum Item {
    Index(Expr),
    Slice([Option<Expr>; 3]),
    Range { bounds: [Option<Expr>; 2], inclusive: bool },
    Ellipsis,
}

pub struct Extern {
    pub function: Code,
    pub inputs: Vec<Expr>,
    /// The element type and the extents of each output.
    pub outputs: Vec<(TokenStream, Vec<Expr>)>,
    pub is_tuple: bool,
}

impl Expr {
    pub fn new(mut kind: Kind, span: Span, text: String) -> Result<Self> {
        let height = kind.parts().1.into_iter().map(|child| child.height + 1).max().unwrap_or(0);
        if height > MAX_HEIGHT {
            let message = format!("this chains more than {MAX_HEIGHT} operations; name a part with `let`");
            return Err(Error::new(span, message));
        }
        Ok(Self { kind, span, text: abridged(text), height })
    }

    pub fn call(name: &str, span: Span, arguments: Vec<Self>, text: String) -> Result<Self> {
        Self::new(
            Kind::Call(Call { name: name.into(), element: None, arguments, options: Vec::new() }),
            span,
            text,
        )
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.span, message)
    }
}

impl Kind {
    /// The variables that it names itself, and the expressions directly in it.
    pub(super) fn parts(&mut self) -> (Vec<&mut Name>, Vec<&mut Expr>) {
        let children = match self {
            Self::Literal(_) => Vec::new(),
            Self::Operand(operand) => {
                return (operand.variable.iter_mut().chain(&mut operand.free).collect(), Vec::new());
            }
            Self::Rust(code) => return (code.free.iter_mut().collect(), Vec::new()),
            Self::List(items) | Self::Tuple(items) => items.iter_mut().collect(),
            Self::Call(call) => {
                call.arguments.iter_mut().chain(call.options.iter_mut().map(|(_, value)| value)).collect()
            }
            Self::Subscript(base, items) => {
                items.iter_mut().flat_map(|(item, _)| item.parts()).chain([&mut **base]).collect()
            }
            Self::Borrow { place, .. } => vec![&mut **place],
            Self::Extern(Extern { function, inputs, outputs, .. }) => {
                let sizes = outputs.iter_mut().flat_map(|(_, sizes)| sizes);
                return (function.free.iter_mut().collect(), sizes.chain(inputs).collect());
            }
        };
        (Vec::new(), children)
    }
}

impl Item {
    fn parts(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Index(index) => vec![index],
            Self::Slice(parts) => parts.iter_mut().flatten().collect(),
            Self::Range { bounds, .. } => bounds.iter_mut().flatten().collect(),
            Self::Ellipsis => Vec::new(),
        }
    }

    pub fn text(&self) -> String {
        let text = |part: &Option<Expr>| part.as_ref().map_or(String::new(), |part| part.text.clone());
        match self {
            Self::Index(index) => index.text.clone(),
            Self::Slice([start, stop, None]) => format!("{}:{}", text(start), text(stop)),
            Self::Slice(parts) => parts.each_ref().map(text).join(":"),
            Self::Range { bounds, inclusive } => {
                bounds.each_ref().map(text).join(if *inclusive { "..=" } else { ".." })
            }
            Self::Ellipsis => "...".into(),
        }
    }
}

pub fn listed(items: &[Expr]) -> String {
    items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn abridged(text: String) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= MAX_TEXT {
        return text;
    }
    let (head, tail) = (&chars[..MAX_TEXT / 2 - 2], &chars[chars.len() - (MAX_TEXT / 2 - 1)..]);
    head.iter().chain(&[' ', '…', ' ']).chain(tail).collect()
}
