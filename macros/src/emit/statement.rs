//! The whole expansion: its statements, its results and its frame.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;

use super::writer::{Mode, Var, Writer, code, count, integer, string};
use crate::lower::{Graph, Id, Op, Outcome, Step, Storage, Width};

/// The room on the stack for the values of stages, in words of 16 bytes: to start with, for each stage, and at most.
const ROOM: [usize; 3] = [16, 64, 512];

pub fn program(runtime: &TokenTree, mode: Mode, graph: &Graph) -> TokenStream {
    let (span, serial, mut writer) = (Span::call_site(), graph.serial, Writer::new(graph, mode));
    let code = writer.scope(span, |writer| {
        for (at, ended) in graph.last_uses().into_iter().enumerate() {
            writer.step(at);
            writer.indexed.clear();
            ended.into_iter().for_each(|id| writer.free(id));
        }
        let result = writer.results();
        match mode {
            Mode::Result => code!(span => ::core::result::Result::Ok::<_, __tensor_expr::Error>(#result)),
            // A final `()` would trip `clippy::unused_unit` in the user's crate.
            Mode::Panic if graph.is_tuple && !graph.results.is_empty() => result,
            Mode::Panic if !graph.results.is_empty() => {
                code!(span => __tensor_expr::expected(::core::marker::PhantomData, #result))
            }
            _ => TokenStream::new(),
        }
    });
    let floats = writer.declare_floats();
    let Writer { explained, hoisted, numbers, stages, .. } = writer;
    let (inputs, numbers): (Vec<_>, Vec<_>) =
        numbers.into_iter().map(|(var, at)| (var, count(at, span))).unzip();
    let numbers = (!inputs.is_empty()).then(|| code!(span => let (#(#inputs,)*) = (#(#numbers,)*);));
    let words = integer((ROOM[0] + stages * ROOM[1]).min(ROOM[2]) as i128, span);
    let hoisted = (!hoisted.is_empty()).then(|| code!(span => let (#(#hoisted,)*);));
    let body = match mode {
        Mode::Panic => code,
        Mode::Result => code!(span => 'program: #code),
        Mode::Explain => {
            let types = explained.iter().map(|(.., ty)| ty);
            let lines = explained.iter().map(|(role, text, ty)| code!(span => (#role, #text, #ty.text())));
            code!(span =>
                #(let #types = __tensor_expr::Described::UNKNOWN;)*
                if false #code
                __tensor_expr::explanation(&[#(#lines),*])
            )
        }
    };
    code!(span => {
        use #runtime::__private as __tensor_expr;
        use #runtime::__private::methods::*;
        let mut _room = __tensor_expr::room::<#words>();
        let _context = __tensor_expr::Context::new(#serial, &mut _room);
        #numbers
        #floats
        #hoisted
        #body
    })
}

impl Writer<'_> {
    fn step(&mut self, at: usize) {
        let graph = self.graph;
        match graph.steps[at] {
            Step::Let(id) => match self.graph[id].op {
                // It waits for its assignment, through whose borrow it reads the target.
                _ if self.is_live[id] && self.graph.reads_target(id) => {}
                Op::Let(value, Storage::Inlined) => self.terms[id] = Some(self.term(value)),
                Op::Let(value, Storage::Repeated) if self.is_live[id] => {
                    for input in graph[value].op.inputs().into_iter().filter(|&id| !graph[id].op.is_literal())
                    {
                        self.source(input);
                    }
                }
                _ if self.graph.is_kept(id) => {
                    let span = self.graph[id].span;
                    let kept = self.scope(span, |writer| writer.source(id).into_token_stream());
                    self.sources[id] = Some(self.bind(span, kept));
                }
                _ => _ = self.source(id),
            },
            Step::Local(id) => {
                let (span, local) = (self.graph[id].span, self.fresh(self.graph[id].span));
                let Op::Let(value, _) = self.graph[id].op else { return };
                let tensor = if matches!(self.graph[value].op, Op::Output(..)) {
                    self.moved(value).into_token_stream()
                } else {
                    self.scope(span, |writer| writer.evaluate(value, "local tensor").into_token_stream())
                };
                self.code.extend(code!(span => let mut #local = #tensor;));
                self.tensors[id] = vec![local];
            }
            Step::Assign(ref assignment) => {
                let write = self.scope(assignment.span, |writer| writer.assign(at, assignment));
                self.check(assignment.span, write);
            }
        }
    }

    /// Frees a stored `let`.
    fn free(&mut self, id: Id) {
        let (span, kept) = (self.graph[id].span, self.source(id));
        self.check(span, code!(span => __tensor_expr::free(#kept)));
    }

    fn evaluate(&mut self, id: Id, role: &'static str) -> Var {
        self.copies(id);
        let (span, term) = (self.graph[id].span, self.term(id));
        let (var, text) = (term.var, &self.graph[id].text);
        self.explain_region(id, &term);
        let floats = self.floats(Width::Plain, span);
        if self.mode == Mode::Explain {
            let ty = self.bind(span, code!(span => #var.ty().settled(#floats)));
            self.explain(role, text, ty);
        }
        let (operands, wiring) = (self.operands(&[id], None, span), self.wiring(&term, text, false, span));
        self.bind(
            span,
            self.attempt(
                span,
                code!(span => __tensor_expr::evaluate(&_context, #operands, #var, #floats, #wiring)),
            ),
        )
    }

    /// The tensor of a local or of an extern's output.
    fn moved(&mut self, id: Id) -> Var {
        if let (Op::Let(..), Some(&local)) = (&self.graph[id].op, self.tensors[id].first()) {
            return local;
        }
        let (span, source) = (self.graph[id].span, self.source(id));
        let text = string(&self.graph[id].text, span);
        self.bind(span, self.attempt(span, code!(span => __tensor_expr::finish(#text, #source))))
    }

    fn results(&mut self) -> TokenStream {
        let (span, results) = (Span::call_site(), &self.graph.results);
        // Mutable views and moves come last, since the other results may read their tensors.
        let mut all = vec![None; results.len()];
        for (var, outcome) in all.iter_mut().zip(results) {
            match *outcome {
                Outcome::Value(id) => *var = Some(self.evaluate(id, "result")),
                Outcome::View { ref path, mutable: false, ref text } => {
                    *var = Some(self.view(path, false, text))
                }
                Outcome::View { ref path, .. } => self.keep_indices(path),
                Outcome::Moved(id) if matches!(self.graph[id].op, Op::Output(..)) => _ = self.source(id),
                Outcome::Moved(_) => {}
            }
        }
        let all = all.into_iter().zip(results).filter_map(|(var, outcome)| match *outcome {
            Outcome::View { ref path, mutable: true, ref text } => Some(self.view(path, true, text)),
            Outcome::Moved(id) => Some(self.moved(id)),
            _ => var,
        });
        match all.collect::<Vec<_>>()[..] {
            [only] if !self.graph.is_tuple => code!(span => #only),
            ref all => code!(span => (#(#all,)*)),
        }
    }
}
