//! Targets and views: the path from an operand, and the order in which an assignment borrows.

use proc_macro2::TokenStream;

use super::select::Selection;
use super::writer::{Var, Writer, code, name, site};
use crate::lower::{Assignment, Fused, Id, Op, Path, Place, Width};
use crate::syntax::{Name, Operand, runs_code};

/// What a path selects.
struct Selected {
    path: TokenStream,
    ty: Var,
}

impl Writer<'_> {
    /// Computes the indices of a mutable view now, since they may read its operand.
    pub fn keep_indices(&mut self, path: &Path) {
        for id in path.inputs() {
            if !self.graph[id].op.is_literal() && !matches!(self.graph[id].op, Op::List(_)) {
                let source = self.source(id);
                (self.sources[id], self.is_stored[id]) = (Some(self.keep(id, id, source)), true);
            }
        }
    }

    /// The mutable borrow of a path's operand.
    fn borrow_mutably(&mut self, path: &Path) -> TokenStream {
        let (span, place) = (path.span, self.place(&path.place, true, path.span));
        code!(span => #place.as_assignment_target())
    }

    /// Only the last selector may pick, and only if `may_pick`.
    fn selected(&mut self, mut ty: Var, path: &Path, may_pick: bool) -> Selected {
        let mut way = code!(path.span => ());
        for (at, &(ref selector, span)) in path.selectors.iter().enumerate() {
            let Selection { selector: described, ty: selected, picks: own } = self.select(ty, selector, span);
            if !may_pick || at + 1 < path.selectors.len() {
                self.check(span, code!(span => __tensor_expr::plain(#own)));
            }
            if !selector.is_trivial() {
                way = code!(span => __tensor_expr::select::Then(#way, #described, #selected));
            }
            ty = selected;
        }
        Selected { path: way, ty }
    }

    pub fn view(&mut self, path: &Path, mutable: bool, text: &str) -> Var {
        let (span, site) = (path.span, site(path.span, text));
        let (operand, whole, source) = if mutable {
            let place = self.borrow_mutably(path);
            let place = self.bind(span, place);
            (code!(span => #place), self.bind(span, Self::type_with_ones(place, span)), None)
        } else {
            let (_, source) = self.borrow(&path.place, span);
            (code!(span => &#source), self.bind(span, code!(span => #source.ty())), Some(source))
        };
        let Selected { path: way, ty } = self.selected(whole, path, false);
        let (function, operands) = (
            name(if mutable { "view_mut" } else { "view" }, span),
            self.operands(&path.inputs(), source, span),
        );
        self.explain("view", text, ty);
        self.bind(
            span,
            self.attempt(
                span,
                code!(span => __tensor_expr::#function(#site, #operands, #operand, #way, #ty)),
            ),
        )
    }

    /// Borrows the target, and gives it to the statement.
    fn written(&mut self, target: &Path) -> Var {
        self.end_target_reads(target.span);
        let place = self.borrow_mutably(target);
        let place = self.enter(target.span, place);
        self.bind(target.span, code!(target.span => __tensor_expr::written(&_context, #place)))
    }

    /// Whether the function of a `map` among these nodes runs code, or may name the target's variable.
    fn has_early_function(&self, nodes: &[Id], target: &Path) -> bool {
        let is_target = |free: &Name| matches!(&target.place, Place::Rust(Operand { variable: Some(ours), .. }) if free.spelling == ours.spelling);
        nodes.iter().any(|&id| match &self.graph[id].op {
            Op::Fused(Fused::Map(function), _) => {
                runs_code(&function.tokens) || function.free.iter().any(is_target)
            }
            _ => false,
        })
    }

    /// If stages read the target, they must do so through its mutable borrow. So this borrows all operands, in order,
    /// and then the target. A function that must come before that forbids it, and the reads are then copied.
    fn borrow_first(&mut self, nodes: &[Id], target: &Path) -> Option<Var> {
        let under = self
            .graph
            .under(nodes, |id| self.is_stored[id] || self.sources[id].is_some() || self.terms[id].is_some());
        let is_reread = |id: Id| {
            matches!(self.graph[id].op, Op::Operand { target: Some(_), .. }) && !self.in_place.contains(&id)
        };
        let rereads: Vec<_> = under.iter().copied().filter(|&id| is_reread(id)).collect();
        if rereads.is_empty() || self.has_early_function(&under, target) {
            return None;
        }
        for id in under {
            match &self.graph[id].op {
                _ if self.in_place.contains(&id) => self.terms[id] = Some(self.term(id)),
                Op::Operand { place, target } if self.sources[id].is_none() => {
                    self.sources[id] = Some(self.operand(id, place, target.as_ref(), true));
                }
                Op::Output(..) => _ = self.source(id),
                _ => {}
            }
        }
        let written = self.written(target);
        for id in rereads {
            let (span, detached) = (self.graph[id].span, self.source(id));
            self.sources[id] =
                Some(self.bind(span, code!(span => __tensor_expr::reread(&#detached, &#written))));
        }
        Some(written)
    }

    /// Whether `value` is selected by the index that selects the target, as in `out[m] = x[m]`.
    fn shares_index(&self, target: &Path, value: Id) -> bool {
        let (Some((ours, _)), Op::Select(_, theirs)) = (target.selectors.last(), &self.graph[value].op)
        else {
            return false;
        };
        ours.lone_index()
            .zip(theirs.lone_index())
            .is_some_and(|(ours, theirs)| self.graph.is_same(ours, theirs))
    }

    /// Borrows mutably each part of the target that ends in Rust's brackets, and that an operand under `nodes` starts with.
    fn share_indices(&mut self, nodes: &[Id], target: &Path) {
        let (graph, Place::Rust(ours)) = (self.graph, &target.place) else { return };
        for count in ours.indices() {
            let shares = |id: Id| matches!(&graph[id].op, Op::Operand { place: Place::Rust(theirs), .. } if ours.starts_like(theirs, count));
            if graph.under(nodes, |id| graph[id].op.is_stored()).into_iter().any(shares) {
                self.index(ours, count, true, target.span);
            }
        }
    }

    /// Writes the step with this number.
    pub fn assign(&mut self, step: usize, assignment: &Assignment) -> TokenStream {
        let Assignment { ref target, ref operator, value, span, ref text, commits } = *assignment;
        let is_whole = target.selectors.iter().all(|(selector, _)| selector.is_trivial());
        let (nodes, site) = ([vec![value], target.inputs()].concat(), site(span, text));
        self.share_indices(&nodes, target);
        if operator.is_none() {
            self.copies(value);
        }
        let shares_index = self.shares_index(target, value);
        self.shared_index = shares_index.then_some(value);
        self.in_place = if is_whole { self.reads_in_place(value) } else { Vec::new() };
        let (written, term) = (self.borrow_first(&nodes, target), self.term(value));
        self.explain_region(value, &term);
        target.inputs().into_iter().for_each(|index| _ = self.number(index));
        let written = written.unwrap_or_else(|| self.written(target));
        let whole = self.bind(target.span, Self::type_with_ones(written, target.span));
        let Selected { path, ty } = self.selected(whole, target, true);
        let divides = matches!(operator, Some(Fused::Division(_)));
        if divides {
            self.check_divisor(ty, value);
        }
        let (convert, operator) = match operator {
            Some(Fused::Shift(operator)) => ("shift_count", *operator),
            Some(Fused::Operator(operator) | Fused::Division(operator)) => ("assigned", *operator),
            _ => ("assigned", "Replace"),
        };
        let (convert, operator, var, ty) = (name(convert, span), name(operator, span), term.var, ty.at(span));
        let own = self.bind(span, code!(span => #var.ty()));
        let floats = self.deciding(Width::Target(step), span);
        let value = self.bind(span, code!(span => __tensor_expr::#convert(#site, #ty, #var, #floats)));
        self.explain(if commits { "assignment" } else { "rehearsal" }, text, value);
        let (operands, wiring) =
            (self.operands(&nodes, Some(written), span), self.wiring(&term, text, divides, span));
        let written = code!(target.span => &#written);
        let assign = code!(span => __tensor_expr::assign(
            &_context, #operands, #written, #path, (__tensor_expr::operator::#operator, #commits), (#value, #own, #shares_index), #wiring
        ));
        self.attempt(span, assign)
    }
}
