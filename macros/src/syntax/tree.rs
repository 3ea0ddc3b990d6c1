//! A program as it was written.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Error, Lit, Result};

use super::operand::Operand;
use super::variables::free_variables;

/// The most operations on a path from a result to an operand. It bounds every recursion over a tree.
const MAX_HEIGHT: usize = 500;
/// The text of a longer expression loses its middle.
const MAX_TEXT: usize = 80;

#[derive(Clone)]
pub struct Program {
    pub serial: bool,
    /// The type of `#![float = ..]`.
    pub float: Option<TokenStream>,
    pub statements: Vec<Statement>,
    pub result: Option<Expr>,
}

#[derive(Clone)]
pub enum Statement {
    /// `let (p, q) = ..` `unpacks` a tuple.
    Let {
        bindings: Vec<Binding>,
        unpacks: bool,
        value: Box<Expr>,
    },
    Assign(Box<Assignment>),
}

#[derive(Clone)]
pub struct Assignment {
    pub target: Expr,
    /// It is empty for plain `=`.
    pub operator: &'static str,
    pub span: Span,
    pub value: Expr,
    pub text: String,
    /// If not, it only looks for the errors that it would meet.
    pub commits: bool,
}

/// A definition of `tensor_fn!`.
#[derive(Clone)]
pub struct Function {
    pub name: Ident,
    pub parameters: Vec<Name>,
    pub body: Program,
}

#[derive(Clone)]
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

    /// Whether it is a variable or a field, also where `macro_rules!` has substituted it.
    pub fn is_name(&self) -> bool {
        fn is_name(code: TokenStream) -> bool {
            code.into_iter().all(|token| match token {
                TokenTree::Punct(punct) => punct.as_char() == '.',
                TokenTree::Group(group) => group.delimiter() == Delimiter::None && is_name(group.stream()),
                TokenTree::Ident(_) | TokenTree::Literal(_) => true,
            })
        }
        is_name(self.tokens.clone())
    }
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    /// The token to blame: the name of an operand or a function, or an operator.
    pub span: Span,
    /// Its source, for messages.
    pub text: String,
    height: usize,
}

#[derive(Clone)]
pub enum Kind {
    Literal(Lit),
    Operand(Operand),
    /// A closure, or whatever `map` has as its first argument.
    Rust(Code),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// A function, a method, an operator or a cast.
    Call(Call),
    /// A call of the user's own function.
    Invoke(Invoke),
    Subscript(Box<Expr>, Vec<(Item, Span)>),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Extern(Extern),
}

#[derive(Clone)]
pub struct Invoke {
    pub path: TokenStream,
    /// What the function answers when it is asked for its definition, if it has written this call itself.
    pub known: Option<TokenStream>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone)]
pub struct Argument {
    pub value: Expr,
    /// The same tokens with their brackets read as Rust's, if they can be.
    pub place: Option<Expr>,
}

#[derive(Clone)]
pub struct Call {
    /// An operator's name is its symbol, and that of a cast is `as`.
    pub name: String,
    pub element: Option<TokenStream>,
    pub arguments: Vec<Expr>,
    pub options: Vec<(Ident, Expr)>,
}

#[derive(Clone)]
pub enum Item {
    Index(Expr),
    Slice([Option<Expr>; 3]),
    Range { bounds: [Option<Expr>; 2], inclusive: bool },
    Ellipsis,
}

#[derive(Clone)]
pub struct Extern {
    pub function: Code,
    pub inputs: Vec<Expr>,
    /// The element type and the extents of each output.
    pub outputs: Vec<(TokenStream, Vec<Expr>)>,
    pub is_tuple: bool,
}

impl Expr {
    pub fn new(kind: Kind, span: Span, text: String) -> Result<Self> {
        let mut expr = Self { kind, span, text: abridged(text), height: 0 };
        expr.remeasure().map(|()| expr)
    }

    pub fn call(name: &str, span: Span, arguments: Vec<Self>, text: String) -> Result<Self> {
        Self::new(
            Kind::Call(Call { name: name.into(), element: None, arguments, options: Vec::new() }),
            span,
            text,
        )
    }

    /// The literal, if it is `-` and a literal.
    pub fn negated_literal(&self) -> Option<&Lit> {
        let Kind::Call(Call { name, arguments, .. }) = &self.kind else { return None };
        match &arguments[..] {
            [Self { kind: Kind::Literal(literal), .. }] if name == "-" => Some(literal),
            _ => None,
        }
    }

    /// Measures it again, after its parts have been replaced.
    pub fn remeasure(&mut self) -> Result<()> {
        self.height = self.kind.parts().1.into_iter().map(|child| child.height + 1).max().unwrap_or(0);
        if self.height > MAX_HEIGHT {
            return Err(
                self.error(format!("this chains more than {MAX_HEIGHT} operations; name a part with `let`"))
            );
        }
        Ok(())
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.span, message)
    }
}

impl Kind {
    /// The variables that it names itself, and the expressions directly in it.
    pub fn parts(&mut self) -> (Vec<&mut Name>, Vec<&mut Expr>) {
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
            Self::Invoke(call) => (call.arguments.iter_mut())
                .flat_map(|Argument { value, place }| [value].into_iter().chain(place))
                .collect(),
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
