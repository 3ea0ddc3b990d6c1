//! The whole expansion: its statements, its results and its frame.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;

use super::select::Selection;
use super::writer::{Mode, Var, Writer, code, name, site, string};
use crate::lower::{Fused, Graph, Id, Op, Outcome, Path, Step, Storage};

pub fn program(runtime: &TokenTree, mode: Mode, graph: &Graph) -> TokenStream {
    let (span, serial, mut writer) = (Span::call_site(), graph.serial, Writer::new(graph, mode));
    let code = writer.scope(span, |writer| {
        graph.steps.iter().for_each(|step| writer.step(step));
        let result = writer.results();
        match mode {
            Mode::Result => code!(span => ::core::result::Result::Ok::<_, __tensor_expr::Error>(#result)),
            // A final `()` would trip `clippy::unused_unit` in the user's crate.
            Mode::Panic if !graph.results.is_empty() => result,
            _ => TokenStream::new(),
        }
    });
    let Writer { explained, hoisted, .. } = writer;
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
        let _context = __tensor_expr::Context::new(#serial);
        #hoisted
        #body
    })
}

/// What a path selects.
struct Selected {
    selectors: TokenStream,
    ty: Var,
    /// Whether the last selector picks, as a type.
    picks: TokenStream,
}

impl Writer<'_> {
    fn step(&mut self, step: &Step) {
        match *step {
            Step::Let(id) => match self.graph[id].op {
                Op::Let(value, Storage::Inlined) => self.terms[id] = Some(self.term(value)),
                Op::Let(value, Storage::Kept) if !matches!(self.graph[value].op, Op::Output(..)) => {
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
            Step::Assign { ref target, ref operator, value, span, ref text } => {
                let write =
                    self.scope(span, |writer| writer.assign(target, operator.as_ref(), value, span, text));
                self.check(span, write);
            }
        }
    }

    fn evaluate(&mut self, id: Id, role: &'static str) -> Var {
        let (span, site, term) = (self.graph[id].span, self.site(id), self.term(id));
        let var = term.var;
        self.explain_region(id, term);
        self.explain(role, &self.graph[id].text, var);
        self.bind(span, self.attempt(span, code!(span => __tensor_expr::evaluate(#site, #var))))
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

    /// Evaluates a path's indices, so that they are done with the operand before it is borrowed mutably.
    fn indices(&mut self, path: &Path) {
        for id in path.selectors.iter().flat_map(|(selector, _)| selector.inputs()) {
            self.number(id);
        }
    }

    /// Computes the indices of a mutable view now, since they may read its operand.
    fn keep_indices(&mut self, path: &Path) {
        for id in path.selectors.iter().flat_map(|(selector, _)| selector.inputs()) {
            if !matches!(self.graph[id].op, Op::Int(_) | Op::Float(_) | Op::Typed(..) | Op::List(_)) {
                let (span, site, source) = (self.graph[id].span, self.site(id), self.source(id));
                let kept = self.attempt(span, code!(span => __tensor_expr::keep(#site, &#source)));
                self.sources[id] = Some(self.bind(span, kept));
            }
        }
    }

    /// The mutable borrow of a path's operand.
    fn borrow_mutably(&mut self, path: &Path) -> TokenStream {
        self.indices(path);
        let (span, place) = (path.span, self.place(&path.place, path.span));
        code!(span => #place.as_assignment_target())
    }

    /// Only the last selector may pick, and only if `may_pick`.
    fn selected(&mut self, mut ty: Var, path: &Path, may_pick: bool) -> Selected {
        let (span, mut selectors) = (path.span, Vec::new());
        let mut picks = code!(span => __tensor_expr::No);
        for (at, &(ref selector, span)) in path.selectors.iter().enumerate() {
            let Selection { selector: described, ty: selected, picks: own } = self.select(ty, selector, span);
            if !may_pick || at + 1 < path.selectors.len() {
                self.check(span, code!(span => __tensor_expr::plain(#own)));
            }
            // Without selectors, a target can skip the planner.
            selectors.extend((!selector.is_trivial()).then_some(described));
            (ty, picks) = (selected, own);
        }
        Selected { selectors: code!(span => &[#(#selectors),*]), ty, picks }
    }

    fn view(&mut self, path: &Path, mutable: bool, text: &str) -> Var {
        let (span, site) = (path.span, site(path.span, text));
        let (operand, whole) = if mutable {
            let borrow = self.borrow_mutably(path);
            let place = self.bind(span, borrow);
            (code!(span => #place), self.bind(span, Self::type_with_ones(place, span)))
        } else {
            let (_, source) = self.borrow(&path.place, span);
            (code!(span => &#source), self.bind(span, code!(span => #source.ty())))
        };
        let (Selected { selectors, ty, .. }, function) =
            (self.selected(whole, path, false), name(if mutable { "view_mut" } else { "view" }, span));
        self.explain("view", text, ty);
        self.bind(
            span,
            self.attempt(span, code!(span => __tensor_expr::#function(#site, #operand, #selectors, #ty))),
        )
    }

    fn assign(
        &mut self,
        target: &Path,
        operator: Option<&Fused>,
        value: Id,
        span: Span,
        text: &str,
    ) -> TokenStream {
        if target.selectors.iter().all(|(selector, _)| selector.is_trivial()) {
            self.find_in_place(value);
        }
        let (site, term) = (site(span, text), self.term(value));
        self.explain_region(value, term);
        let borrow = self.borrow_mutably(target);
        self.end_target_reads(target.span);
        let place = self.enter(target.span, borrow);
        let whole = self.bind(target.span, Self::type_with_ones(place, target.span));
        let Selected { selectors, ty, picks } = self.selected(whole, target, true);
        if let Some(Fused::Division(_)) = operator {
            self.check_divisor(ty, value);
        }
        let (convert, operator) = match operator {
            Some(Fused::Shift(operator)) => ("shift_count", *operator),
            Some(Fused::Operator(operator) | Fused::Division(operator)) => ("assigned", *operator),
            _ => ("assigned", "Replace"),
        };
        let (convert, operator, var, ty) = (name(convert, span), name(operator, span), term.var, ty.at(span));
        let value = self.bind(span, code!(span => __tensor_expr::#convert(#site, #ty, #var)));
        self.explain("assignment", text, value);
        let assign = code!(span => __tensor_expr::assign(#site, #place, #selectors, #picks, __tensor_expr::operator::#operator, #value));
        self.attempt(span, assign)
    }
}
