//! The expansion so far, and the small pieces that all of it is written with.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};

use crate::host::is_editor;
use crate::lower::{Graph, Id, Width};
use crate::syntax::Operand;

/// Quotes code that is located at `$span`. In it, `__tensor_expr` is the runtime's hidden module.
macro_rules! code {
    ($span:expr => $($code:tt)*) => {{
        let span = $crate::emit::writer::ours($span);
        quote::quote_spanned!(span=> $($code)*)
    }};
}
pub(super) use code;

/// An editor would describe everything that is located at a token as if it were that token.
pub fn ours(span: Span) -> Span {
    if is_editor() { Span::mixed_site() } else { Span::mixed_site().located_at(span) }
}

/// Each `let` opens a scope, and LLVM overflows its stack on the debug information of about 2000 nested ones.
/// So the variables after this many are declared together, at the start.
const MAX_SCOPES: usize = 200;

/// Which macro was called.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Panic,
    Result,
    Explain,
}

impl Parse for Mode {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        match input.parse::<Ident>()?.to_string().as_str() {
            "panic" => Ok(Self::Panic),
            "result" => Ok(Self::Result),
            "explain" => Ok(Self::Explain),
            _ => Err(input.error("expected a mode")),
        }
    }
}

/// A variable of the expansion.
#[derive(Clone, Copy)]
pub struct Var {
    number: usize,
    span: Span,
}

impl Var {
    pub fn is(self, other: Self) -> bool {
        self.number == other.number
    }

    pub fn span(self) -> Span {
        self.span
    }

    /// The same variable, to be blamed at another token.
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }
}

impl ToTokens for Var {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        name(&format!("_v{}", self.number), self.span).to_tokens(tokens);
    }
}

/// A tree of elementwise operations that is not yet a region. Its variable is moved by its one use.
#[derive(Clone)]
pub struct Term {
    pub var: Var,
    /// In postfix order.
    pub parts: Vec<Part>,
    pub height: usize,
}

#[derive(Clone, Copy)]
pub enum Part {
    /// The source of a node. The variable `number` learns which input of the region it is.
    Input {
        number: Var,
        source: Var,
        node: Id,
    },
    Scalar,
    /// The element that the region overwrites. A term that reads it cannot be cut off.
    Target,
    Apply(Id),
}

impl Term {
    pub fn leaf(var: Var, part: Part) -> Self {
        Self { var, parts: vec![part], height: 0 }
    }
}

pub struct Writer<'g> {
    pub graph: &'g Graph,
    pub mode: Mode,
    pub code: TokenStream,
    /// For each node that has been written: its source, its term if it waits to be inlined, its tensor if it
    /// is a local, and its outputs if it is an extern stage.
    pub sources: Vec<Option<Var>>,
    pub terms: Vec<Option<Term>>,
    pub tensors: Vec<Vec<Var>>,
    /// For each node: whether a result or a target depends on it, and whether its source holds its own elements.
    pub is_live: Vec<bool>,
    pub is_stored: Vec<bool>,
    /// The variables that number the inputs of regions, with their values.
    pub numbers: Vec<(Var, usize)>,
    /// The variables for the widths of default floats.
    pub widths: Vec<(Width, Var)>,
    /// The widths on which some node depends.
    pub wanted: HashSet<Width>,
    /// The number of operations that have been run.
    pub stages: usize,
    /// The operands that are read by the region that overwrites them.
    pub in_place: Vec<Id>,
    /// The nodes that are yet to be checked for being real, with the span of the operation that needs that.
    real_only: HashMap<Id, Span>,
    /// The value that the statement writes through the index that has selected it.
    pub shared_index: Option<Id>,
    /// The region whose value the statement only copies, with its last axis moved forward.
    pub planar: Option<Id>,
    /// The operands that this statement has read: each node, whether it is reread if it is the target, and its source.
    pub borrowed: Vec<(Id, Option<bool>, Var)>,
    /// What Rust's brackets have given this statement: an operand, the number of its members that lead there, whether the
    /// reference is mutable, and that.
    pub indexed: Vec<(Operand, usize, bool, Var)>,
    /// The references through which the coming assignment reads its target.
    pub target_reads: Vec<Var>,
    /// For `explain!`: each stage's role, its text, and the variable that learns its type.
    pub explained: Vec<(&'static str, String, Var)>,
    /// The variables that are declared at the start.
    pub hoisted: Vec<Var>,
    /// The `match`es that the code is inside: what precedes each, its value, and the variable that takes it.
    open: Vec<(TokenStream, TokenStream, Var)>,
    vars: usize,
}

impl<'g> Writer<'g> {
    pub fn new(graph: &'g Graph, mode: Mode) -> Self {
        let (count, shared) = (graph.nodes.len(), graph.shared_widths.iter().flat_map(|(_, widths)| widths));
        let (sources, terms, tensors) = (vec![None; count], vec![None; count], vec![Vec::new(); count]);
        Self {
            graph,
            mode,
            code: TokenStream::new(),
            sources,
            terms,
            tensors,
            is_live: graph.live(),
            is_stored: graph.nodes.iter().map(|node| node.op.is_stored()).collect(),
            numbers: Vec::new(),
            widths: Vec::new(),
            wanted: graph.nodes.iter().map(|node| node.width).chain(shared.copied()).collect(),
            stages: 0,
            in_place: Vec::new(),
            real_only: (graph.nodes.iter().filter(|_| cfg!(feature = "complex")))
                .flat_map(|node| node.op.real_inputs().into_iter().map(|input| (input, node.span)))
                .collect(),
            shared_index: None,
            planar: None,
            borrowed: Vec::new(),
            indexed: Vec::new(),
            target_reads: Vec::new(),
            explained: Vec::new(),
            hoisted: Vec::new(),
            open: Vec::new(),
            vars: 0,
        }
    }

    pub fn fresh(&mut self, span: Span) -> Var {
        self.vars += 1;
        Var { number: self.vars, span }
    }

    pub fn bind(&mut self, span: Span, value: TokenStream) -> Var {
        let var = self.fresh(span);
        if self.vars <= MAX_SCOPES {
            self.code.extend(code!(span => let #var = #value;));
        } else {
            self.hoisted.push(var);
            self.code.extend(code!(span => #var = #value;));
        }
        var
    }

    /// Binds with a `let` of its own, which keeps a borrowed constant alive.
    pub fn declare(&mut self, span: Span, value: TokenStream) -> Var {
        let var = self.fresh(span);
        self.code.extend(code!(span => let #var = #value;));
        var
    }

    /// Binds with a `match`, which keeps every temporary in `value` alive until the scope ends.
    pub fn enter(&mut self, span: Span, value: TokenStream) -> Var {
        let var = self.fresh(span);
        self.open.push((std::mem::take(&mut self.code), value, var));
        var
    }

    /// A block of what `write` writes, which ends in the value that it gives.
    pub fn scope(&mut self, span: Span, write: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let (before, depth) = (std::mem::take(&mut self.code), self.open.len());
        let (sources, indexed) = (self.sources.clone(), self.indexed.len());
        self.borrowed.clear();
        let value = write(self);
        self.borrowed.clear();
        self.sources = sources;
        self.indexed.truncate(indexed);
        let mut code = std::mem::replace(&mut self.code, before);
        code.extend(value);
        for (before, value, var) in self.open.drain(depth..).rev() {
            code = code!(var.span => #before match #value { #var => { #code } });
        }
        code!(span => { #code })
    }

    /// Writes a statement that only checks types.
    pub fn check(&mut self, span: Span, check: TokenStream) {
        self.code.extend(code!(span => #check;));
    }

    /// Refuses a complex value of the node `id`, if one of its users needs a real one. `typed` has a method `ty`.
    pub fn check_real(&mut self, id: Id, typed: Var) {
        if let Some(span) = self.real_only.remove(&id) {
            let typed = typed.at(span);
            self.check(span, code!(span => #typed.ty().must_be_real()));
        }
    }

    /// Calls a method of `ty` that checks its axes. While there are scopes to spare it is bound again, so that
    /// a failure silences its users.
    pub fn require(&mut self, ty: Var, span: Span, method: TokenStream) {
        let ty = ty.at(span);
        let binding = (self.vars < MAX_SCOPES).then(|| code!(span => let #ty =));
        self.code.extend(code!(span => #binding #ty.#method;));
    }

    /// The value of a `Result`. An error ends the program.
    pub fn attempt(&self, span: Span, result: TokenStream) -> TokenStream {
        match self.mode {
            Mode::Result => code!(span => match #result {
                ::core::result::Result::Ok(_value) => _value,
                ::core::result::Result::Err(_error) => break 'program ::core::result::Result::Err(_error),
            }),
            _ => code!(span => __tensor_expr::unwrap(#result)),
        }
    }

    /// Lists a stage for `explain!`. `typed` has a method `ty`.
    pub fn explain(&mut self, role: &'static str, text: &str, typed: Var) {
        if self.mode == Mode::Explain {
            let var = self.fresh(typed.span);
            self.check(typed.span, code!(typed.span => #var.is(#typed.ty())));
            self.explained.push((role, text.into(), var));
        }
    }

    /// The first two arguments of most calls: the context, and the text of a node.
    pub fn site(&self, id: Id) -> TokenStream {
        site(self.graph[id].span, &self.graph[id].text)
    }
}

pub fn site(span: Span, text: &str) -> TokenStream {
    let text = string(text, span);
    code!(span => &_context, #text)
}

pub fn name(name: &str, span: Span) -> Ident {
    Ident::new(name, ours(span))
}

pub fn string(text: &str, span: Span) -> Literal {
    located(Literal::string(text), span)
}

/// An integer without a suffix. As a generic argument it takes no braces, which rust-analyzer does not evaluate.
pub fn integer(value: i128, span: Span) -> TokenStream {
    let size = located(Literal::u128_unsuffixed(value.unsigned_abs()), span);
    if value < 0 { code!(span => -#size) } else { size.into_token_stream() }
}

/// A finite float.
pub fn float(value: f64, span: Span) -> TokenStream {
    let size = located(Literal::f64_suffixed(value.abs()), span);
    if value.is_sign_negative() { code!(span => -#size) } else { size.into_token_stream() }
}

fn located(mut literal: Literal, span: Span) -> Literal {
    literal.set_span(ours(span));
    literal
}

pub fn option(value: Option<TokenStream>, span: Span) -> TokenStream {
    match value {
        Some(value) => code!(span => ::core::option::Option::Some(#value)),
        None => code!(span => ::core::option::Option::None),
    }
}

/// The count `N`, as a value.
pub fn count(count: usize, span: Span) -> TokenStream {
    let count = integer(count as i128, span);
    code!(span => __tensor_expr::N::<#count>)
}

/// The axis of a literal size, as a value. Any other is `Dyn`.
pub fn extent(size: Option<i128>, span: Span) -> TokenStream {
    match size.filter(|size| (0..=i64::MAX.into()).contains(size)) {
        None => code!(span => __tensor_expr::Dyn),
        Some(1) => code!(span => __tensor_expr::One),
        Some(size) => {
            let size = integer(size, span);
            code!(span => __tensor_expr::Fixed::<#size>)
        }
    }
}

/// The type of one value of an element type or a kind of constant.
pub fn scalar_type(element: &TokenStream, span: Span) -> TokenStream {
    code!(span => __tensor_expr::Type::<#element, (), _>::SCALAR)
}
