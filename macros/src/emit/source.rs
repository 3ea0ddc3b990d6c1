//! Sources: the values that their users borrow. Each node has at most one in a scope.

use proc_macro2::{Span, TokenStream};

use super::writer::{Var, Writer, code, name};
use crate::lower::{Id, Op, Storage};

impl Writer<'_> {
    pub fn source(&mut self, id: Id) -> Var {
        if let Some(source) = self.sources[id] {
            return source;
        }
        let source = match &self.graph[id].op {
            Op::Int(_) | Op::Float(_) | Op::Typed(..) | Op::Fused(..) | Op::Let(_, Storage::Inlined) => {
                let term = self.term(id);
                self.settled(id, &term)
            }
            Op::Operand { place, target } => self.operand(id, place, target.as_ref(), false),
            Op::List(items) => self.list(id, items),
            Op::Math { name, on_integers, arguments } => self.math(id, name, *on_integers, arguments),
            Op::Select(x, selector) => self.read(id, *x, selector),
            Op::Stage(stage) => self.stage(id, stage),
            Op::Let(value, storage) => self.named(id, *value, *storage),
            Op::Extern(_) => self.outputs(id)[0],
            Op::Output(stage, at) => self.outputs(*stage)[*at],
        };
        *self.sources[id].insert(source)
    }

    /// Runs an operation for the node `id`, whose value has the type `ty`.
    pub fn run(&mut self, id: Id, ty: TokenStream, operation: TokenStream) -> Var {
        let (span, site) = (self.graph[id].span, self.site(id));
        let function = name(if self.is_live[id] { "stage" } else { "unused" }, span);
        self.stages += 1;
        self.bind(span, code!(span => __tensor_expr::#function(#site, #ty, #operation)))
    }

    /// What the operands and stored values under these nodes hold, and then `more`. A batch runs on that.
    pub fn operands(&self, nodes: &[Id], more: Option<Var>, span: Span) -> TokenStream {
        let under =
            self.graph.under(nodes, |id| self.is_stored[id]).into_iter().filter(|&id| self.is_stored[id]);
        let mut sources = Vec::<Var>::new();
        for source in more.into_iter().chain(under.filter_map(|id| self.sources[id])) {
            sources.extend((!sources.iter().any(|other| other.is(source))).then(|| source.at(span)));
        }
        code!(span => &[#(#sources.samples()),*])
    }

    /// Computes `source`, the value of the node `value`, now. `id` names it in an error.
    pub fn keep(&mut self, id: Id, value: Id, source: Var) -> Var {
        let (span, site) = (self.graph[id].span, self.site(id));
        let operands = self.operands(&[value], None, span);
        self.bind(span, self.attempt(span, code!(span => __tensor_expr::keep(#site, #operands, &#source))))
    }

    fn named(&mut self, id: Id, value: Id, storage: Storage) -> Var {
        let named = match self.graph[value].op {
            Op::Output(..) => return self.source(value),
            Op::Math { .. } | Op::Select(..) | Op::Stage(_) => self.source(value),
            _ => {
                let term = self.term(value);
                self.settled(value, &term)
            }
        };
        match storage {
            Storage::Kept => {
                self.explain("stored", &self.graph[id].text, named);
                self.keep(id, value, named)
            }
            Storage::Checked => {
                let (span, site) = (self.graph[id].span, self.site(id));
                let operands = self.operands(&[value], None, span);
                self.check(
                    span,
                    self.attempt(span, code!(span => __tensor_expr::validate(#site, #operands, &#named))),
                );
                named
            }
            Storage::Unstored | Storage::Inlined | Storage::Repeated => named,
        }
    }

    fn math(&mut self, id: Id, function: &str, on_integers: bool, arguments: &[Id]) -> Var {
        let span = self.graph[id].span;
        let terms: Vec<_> = arguments.iter().map(|&argument| self.numeric_term(argument)).collect();
        let vars: Vec<_> = terms.iter().map(|term| term.var.at(span)).collect();
        let (first, rest, work) =
            (vars[0], &vars[1..], name(if on_integers { "numeric" } else { "real" }, span));
        let read = rest.is_empty().then(|| code!(span => .read()));
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        let ty = code!(span => #first.ty()#read #(.broadcast(#rest.ty()))*.#work().worked(#floats)#taking);
        let ty = self.bind(span, ty);
        let inputs = self.all_converted(id, ty, arguments, &terms);
        let (class, function) =
            (name(if rest.is_empty() { "unary_math" } else { "binary_math" }, span), name(function, span));
        let function = code!(span => __tensor_expr::#class::#function);
        let operation = code!(span => __tensor_expr::math(#ty, #function, (#(&#inputs,)*)));
        self.finish_stage(id, "math, in blocks", code!(span => #ty), operation)
    }
}
