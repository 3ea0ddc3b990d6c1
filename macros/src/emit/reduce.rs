//! The stages that fold: reductions, `softmax` and the matrix product.

use proc_macro2::{Span, TokenStream};

use super::stage::library;
use super::term::MAX_INPUTS;
use super::writer::{Term, Var, Writer, code, count, integer, name, string};
use crate::lower::{Axes, Axis, Fold, Id, Reduce};

/// The axes of a fold: a bit for each that is counted from the start, and for each that is counted from the end.
#[derive(Clone, Copy)]
struct Over {
    start: u8,
    end: u8,
    keepdims: bool,
}

impl Over {
    fn numbers(axes: &[Axis], keepdims: bool) -> Self {
        let bits = |place: fn(i32) -> i32| {
            axes.iter()
                .map(|axis| place(axis.number))
                .filter(|&at| at >= 0)
                .fold(0, |bits, at| bits | 1 << at)
        };
        Self { start: bits(|number| number), end: bits(|number| !number), keepdims }
    }

    fn last(count: usize, keepdims: bool) -> Self {
        Self { start: 0, end: (1 << count) - 1, keepdims }
    }

    fn value(self, span: Span) -> TokenStream {
        let ([start, end], keepdims) =
            ([self.start, self.end].map(|bits| integer(bits.into(), span)), self.keepdims);
        code!(span => __tensor_expr::Over::<#start, #end, #keepdims>)
    }
}

impl Writer<'_> {
    pub fn reduce(&mut self, id: Id, reduce: &Reduce) -> Var {
        let (Reduce { fold, x, over, keepdims, number, .. }, span) = (reduce, self.graph[id].span);
        let floats = self.floats_of(id);
        let (term, work) = match fold {
            Fold::Total => (self.term(*x), code!(span => .total(#floats))),
            Fold::Mean | Fold::Spread => (self.numeric_term(*x), code!(span => .averaged(#floats))),
            Fold::Quantile => (self.numeric_term(*x), code!(span => .read().real().settled(#floats))),
            Fold::Extreme => (self.numeric_term(*x), code!(span => .read().numeric().settled(#floats))),
            Fold::Position => (self.term(*x), code!(span => .read().settled(#floats))),
            Fold::Logical => (self.term(*x), code!(span => .plain().boolean())),
        };
        let work = self.working_type(id, &term, work);
        let ty = match *number {
            Some(share) if *fold == Fold::Quantile => {
                let (span, share) = (self.graph[share].span, self.number(share).ty);
                self.bind(span, code!(span => #work.scalar_argument(#share)))
            }
            ddof => ddof.map_or(work, |ddof| self.integer(work, ddof).0),
        };
        let element = (*fold == Fold::Position).then(|| code!(span => .of::<::core::primitive::i64>()));
        let (reduced, operation) = match over {
            Axes::All => {
                let reduced = if *keepdims { code!(span => #ty.ones()) } else { code!(span => #ty.scalar()) };
                (reduced, self.fold(id, reduce, work, &term, Over::last(crate::syntax::MAX_RANK, *keepdims)))
            }
            Axes::Numbers(axes) => {
                let claimed = axes.iter().fold(ty, |claimed, &axis| {
                    let (number, _) = self.axis(claimed, Some(axis), span);
                    self.bind(axis.span, code!(axis.span => #claimed.claim(#number)))
                });
                let reduced = if *keepdims {
                    code!(span => #claimed.kept())
                } else {
                    code!(span => #claimed.dropped())
                };
                (reduced, self.fold(id, reduce, work, &term, Over::numbers(axes, *keepdims)))
            }
            // The named axes are moved to the end, folded there, and put back if they are kept.
            Axes::Names(names, at) => {
                let (named, none, letters) = (count(names.len(), *at), count(0, *at), string(names, span));
                self.require(ty, *at, code!(*at => has_at_least(#named)));
                let (whole, dropped) =
                    (self.converted(id, work, *x, &term), code!(*at => #ty.dynamic(#named)));
                let moved = library(&code!(span => NamedLast(#whole.arg(), #letters)), span);
                let moved = self.run(id, code!(*at => #work.dynamic(#none)), moved);
                let term = self.input(id, moved, "share");
                let folded = self.fold(id, reduce, work, &term, Over::last(names.len(), false));
                if *keepdims {
                    let folded = self.run(id, code!(span => #dropped #element), folded);
                    let back =
                        library(&code!(span => NamedBack(#folded.arg(), #whole.arg(), #letters)), span);
                    (code!(*at => #ty.dynamic(#none)), back)
                } else {
                    (dropped, folded)
                }
            }
        };
        self.finish_stage(id, "fused reduction", code!(span => #reduced #element), operation)
    }

    /// The operation that folds `term` in the element type of `work`.
    fn fold(&mut self, id: Id, reduce: &Reduce, work: Var, term: &Term, over: Over) -> TokenStream {
        let (span, axes) = (self.graph[id].span, over.value(self.graph[id].span));
        let total = |empty: i128| {
            let empty = integer(empty, span);
            code!(span => Total(::core::option::Option::Some(#empty)))
        };
        let (fold, finish) = match reduce.name {
            "Var" | "Std" => {
                let (x, takes_root) = (self.converted(id, work, reduce.x, term), reduce.name == "Std");
                let ddof = reduce
                    .number
                    .map_or(code!(span => &__tensor_expr::Number::Int(0)), |ddof| self.number(ddof).arg);
                return code!(span => __tensor_expr::spread(&#x, #ddof, #takes_root, #axes));
            }
            "Quantile" => {
                let (x, share) = (
                    self.converted(id, work, reduce.x, term),
                    reduce.number.map(|share| self.number(share).arg),
                );
                return code!(span => __tensor_expr::quantile(&#x, #share, #axes));
            }
            "Argmin" | "Argmax" => {
                let (x, greatest) = (self.converted(id, work, reduce.x, term), reduce.name == "Argmax");
                return code!(span => __tensor_expr::search::<#greatest, _, _, _, _, _, _, _>(&#x, #axes));
            }
            "Prod" => {
                let x = self.converted(id, work, reduce.x, term);
                return code!(span => __tensor_expr::multiplied(&#x, #axes));
            }
            "Sum" => ("Sum", total(0)),
            "Mean" => ("Mean", code!(span => MEAN)),
            "Any" | "Peak" => ("Greatest", total(0)),
            "All" => ("Least", total(1)),
            other => (
                if other == "Min" { "Least" } else { "Greatest" },
                code!(span => Total(::core::option::Option::None)),
            ),
        };
        let (formula, fold) = (self.formula_as(id, work, reduce.x, term), name(fold, span));
        let region = self.region(reduce.x, formula, term);
        code!(span => __tensor_expr::reduce(#region, __tensor_expr::#fold, __tensor_expr::Finish::#finish, #axes))
    }

    pub fn softmax(&mut self, id: Id, x: Id, axis: Option<Axis>) -> Var {
        let (span, term) = (self.graph[id].span, self.numeric_term(x));
        let floats = self.floats_of(id);
        let ty = self.working_type(id, &term, code!(span => .read().real().settled(#floats)));
        let x = self.converted(id, ty, x, &term);
        self.axis(ty, axis, span);
        let over = Over::numbers(&[axis.unwrap_or(Axis { number: 0, span })], true).value(span);
        self.finish_stage(
            id,
            "fused reductions",
            code!(span => #ty),
            code!(span => __tensor_expr::softmax(&#x, #over)),
        )
    }

    pub fn product(&mut self, id: Id, pair: [Id; 2]) -> Var {
        let (span, mut terms) = (self.graph[id].span, pair.map(|x| self.numeric_term(x)));
        // The two sides share one nest, and its inputs.
        for at in 0..2 {
            if self.inputs_of([&terms[at]]).len() > MAX_INPUTS / 2 {
                terms[at] = self.stored_term(pair[at], terms[at].clone());
            }
        }
        let [a, b] = terms.each_ref().map(|term| term.var.at(span));
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        let ty = self.bind(span, code!(span => #a.ty().product(#b.ty()).numeric().settled(#floats)#taking));
        let [a, b] = [0, 1].map(|at| self.formula_as(id, ty, pair[at], &terms[at]));
        let wiring = self.joint_wiring(&pair, &terms, false, span);
        let sides = self.bind(span, code!(span => __tensor_expr::sides(#a, #b)));
        let operation = code!(span => __tensor_expr::product(&#sides, #wiring));
        self.finish_stage(id, "matrix product", code!(span => #ty), operation)
    }
}
