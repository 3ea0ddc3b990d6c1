//! The library's stages: for each, the type in which it works, the type that it gives, and its call.

use proc_macro2::{Span, TokenStream};

use super::term::MAX_INPUTS;
use super::types::axis_number;
use super::writer::{Var, Writer, code, count, extent, integer, name, option};
use crate::lower::{Axis, Id, Reindexing, Stage};

/// The numbers of parts that the runtime can stack as the lanes of one nest.
const LANES: std::ops::RangeInclusive<usize> = 2..=4;

const PASS: &str = "own pass";
const FREE: &str = "re-indexing";
const JOINED: &str = "joined, in blocks";
const LOOKED_UP: &str = "looked up, in blocks";
const MADE: &str = "generated";

/// The operation for a call of the library.
pub fn library(call: &TokenStream, span: Span) -> TokenStream {
    code!(span => __tensor_expr::call::#call)
}

impl Writer<'_> {
    pub fn finish_stage(
        &mut self,
        id: Id,
        role: &'static str,
        ty: TokenStream,
        operation: TokenStream,
    ) -> Var {
        let stage = self.run(id, ty, operation);
        self.explain(role, &self.graph[id].text, stage);
        stage
    }

    pub fn stage(&mut self, id: Id, stage: &Stage) -> Var {
        let (span, floats) = (self.graph[id].span, self.floats_of(id));
        let with_role = |role, (ty, call)| (role, ty, call);
        let (role, ty, call) = match *stage {
            Stage::Reduce(ref reduce) => return self.reduce(id, reduce),
            Stage::Running { x, axis, multiplies } => {
                let (x, ty) = self.working(id, x, code!(span => .total(#floats)));
                let (_, axis) = self.axis(ty, axis, span);
                (
                    PASS,
                    code!(span => #ty),
                    code!(span => Running(#x.arg(), #x.ty().instance(), #axis, #multiplies)),
                )
            }
            Stage::Softmax(x, axis) => return self.softmax(id, x, axis),
            Stage::Sort { x, axis, descending, positions } => {
                let (x, ty) = self.working(id, x, code!(span => .read().settled(#floats)));
                let (_, axis) = self.axis(ty, Some(axis), span);
                let element = positions.then(|| code!(span => .of::<::core::primitive::usize>()));
                (
                    PASS,
                    code!(span => #ty #element),
                    code!(span => Sort(#x.arg(), #x.ty().instance(), #axis, #descending, #positions)),
                )
            }
            Stage::Leading { x, count, axis, descending } => {
                let (x, ty) = self.working(id, x, code!(span => .read().settled(#floats)));
                let ((number, axis), (ty, count)) =
                    (self.axis(ty, Some(axis), span), self.integer(ty, count));
                let ty =
                    code!(span => #ty.replace(#number, __tensor_expr::Dyn).of::<::core::primitive::usize>());
                (PASS, ty, code!(span => Leading(#x.arg(), #x.ty().instance(), #count, #axis, #descending)))
            }
            Stage::Unique(x) => {
                let (x, ty) = self.working(id, x, code!(span => .read().settled(#floats)));
                (
                    PASS,
                    code!(span => #ty.scalar().push(__tensor_expr::Dyn)),
                    code!(span => Unique(#x.arg(), #x.ty().instance())),
                )
            }
            Stage::TakeAlong(pair, axis) => with_role(LOOKED_UP, self.take_along(id, pair, axis)),
            Stage::Lookup(lookup, ref arguments) => with_role(LOOKED_UP, self.lookup(id, lookup, arguments)),
            Stage::Bincount([ids, bins]) => with_role(PASS, self.counts(id, ids, bins, &[])),
            Stage::Histogram([x, bins, low, high]) => with_role(PASS, self.counts(id, x, bins, &[low, high])),
            Stage::Einsum(ref subscripts, ref operands) => return self.einsum(id, subscripts, operands),
            Stage::Nonzero(mask) => {
                let (mask, ty) = self.working(id, mask, code!(span => .plain().boolean()));
                let one = count(1, span);
                self.require(ty, span, code!(span => has_rank(#one)));
                (
                    PASS,
                    code!(span => #ty.scalar().push(__tensor_expr::Dyn).of::<::core::primitive::usize>()),
                    code!(span => Nonzero(#mask.arg())),
                )
            }
            Stage::Matmul(pair) => return self.product(id, pair),
            Stage::Join { ref parts, axis, stacks } => return self.join(id, parts, axis, stacks),
            Stage::Zeros(ref element, ref sizes) => {
                let scalar = self.element(element, span);
                let (ty, sizes) = self.extents(scalar, sizes, span);
                (MADE, code!(span => #ty), code!(span => Zeros(&#sizes)))
            }
            Stage::Arange(ref element, len) => {
                let (scalar, axis) = (self.element(element, span), self.extent_of(len, span));
                let (ty, len) = self.integer(scalar, len);
                (
                    MADE,
                    code!(span => #ty.read().numeric().of::<::core::primitive::i64>().push(#axis)),
                    code!(span => Arange(#len, #ty.limit())),
                )
            }
            Stage::Linspace(ref element, [start, stop, len]) => {
                let (scalar, axis) = (self.element(element, span), self.extent_of(len, span));
                let [(start, from), (stop, to)] =
                    [start, stop].map(|end| self.number(end)).map(|end| (end.arg, end.ty));
                let (ty, len) = self.integer(scalar, len);
                let ty = code!(span => #ty.scalar_argument(#from).scalar_argument(#to).of::<::core::primitive::f64>().push(#axis));
                (MADE, ty, code!(span => Linspace(#start, #stop, #len)))
            }
            Stage::Shape(x) => {
                let (x, ty) = self.unchanged(id, x);
                (MADE, code!(span => #ty.extents()), code!(span => Shape(#x.arg())))
            }
            Stage::Positions(x, axis) => {
                let (x, ty) = self.unchanged(id, x);
                let (number, axis) = self.axis(ty, Some(axis), span);
                let ty = code!(span => #ty.scalar().push(#ty.axis(#number)).of::<::core::primitive::i64>());
                (MADE, ty, code!(span => Positions(#x.arg(), #axis)))
            }
            Stage::Uniform { ref element, seed, stream, ref sizes } => {
                self.check(span, code!(span => __tensor_expr::floats::<#element>()));
                let scalar = self.element(element, span);
                let (ty, seed) = self.integer(scalar, seed);
                let (ty, sizes) = self.extents(ty, sizes, span);
                (MADE, code!(span => #ty), code!(span => Uniform(#seed, #stream, #ty.instance(), &#sizes)))
            }
            Stage::Transform { name, x, len, axis } => {
                with_role("transform, in blocks", self.transform(id, name, x, len, axis))
            }
            Stage::Linalg(name, ref inputs) => with_role(PASS, self.linalg(id, name, inputs)),
            Stage::Factor { name, all, a, number } => {
                with_role(FREE, self.factor(id, name, [all, a], number))
            }
            Stage::Reindex(x, ref how) => return self.reindexing(id, x, how),
        };
        self.finish_stage(id, role, ty, library(&call, span))
    }

    fn reindexing(&mut self, id: Id, x: Id, how: &Reindexing) -> Var {
        let span = self.graph[id].span;
        if let Reindexing::BroadcastTo(sizes) = how {
            // `full` has its extents before its value, and Rust code runs in the order in which it is written.
            sizes.iter().filter(|&&size| size < x).for_each(|&size| _ = self.number(size));
        }
        let (x, whole) = self.unchanged(id, x);
        let (ty, operation) = match *how {
            Reindexing::Reshape(ref sizes) => {
                let (ty, sizes) = self.extents(whole, sizes, span);
                (code!(span => #ty), library(&code!(span => Reshape(&#x, &#sizes)), span))
            }
            Reindexing::BroadcastTo(ref sizes) => {
                let (ty, sizes) = self.extents(whole, sizes, span);
                self.check(span, code!(span => #whole.fills(#ty)));
                (code!(span => #ty), library(&code!(span => BroadcastTo(#x.arg(), &#sizes)), span))
            }
            Reindexing::Roll { shift, axis } => {
                let (_, axis) = self.axis(whole, axis, span);
                let (ty, shift) = self.integer(whole, shift);
                (code!(span => #ty), library(&code!(span => Roll(&#x, #shift, #axis)), span))
            }
            Reindexing::Pad { widths: [before, after], axis, mode, value } => {
                let (number, axis) = self.axis(whole, axis, span);
                let (ty, before) = self.integer(whole, before);
                let (mut ty, after) = self.integer(ty, after);
                let value = value.map(|value| {
                    let (span, site, term) = (self.graph[value].span, self.site(id), self.term(value));
                    let var = term.var;
                    ty = self.bind(span, code!(span => #ty.argument(#var.ty())));
                    if let Some(taking) = self.taking(id) {
                        let own = self.floats_of(id);
                        self.check(span, code!(span => #ty.worked(#own)#taking));
                    }
                    let formula =
                        code!(span => __tensor_expr::assigned(#site, #ty.scalar().plain(), #var, __tensor_expr::Floats::OPEN));
                    let formula = self.bind(span, formula);
                    let value = self.computed(value, formula, &term);
                    code!(span => #value.arg())
                });
                let (mode, value) = (name(mode, span), option(value, span));
                let call =
                    code!(span => Pad(&#x, [#before, #after], #axis, __tensor_expr::Padding::#mode, #value));
                (code!(span => #ty.replace(#number, __tensor_expr::Dyn)), library(&call, span))
            }
            Reindexing::Repeat { count, axis, tiles } => {
                let ((number, axis), (ty, count)) =
                    (self.axis(whole, axis, span), self.integer(whole, count));
                let call = code!(span => Repeat(#x.arg(), #count, #axis, #tiles));
                (code!(span => #ty.replace(#number, __tensor_expr::Dyn)), library(&call, span))
            }
        };
        self.finish_stage(id, FREE, ty, operation)
    }

    fn join(&mut self, id: Id, parts: &[Id], axis: Axis, stacks: bool) -> Var {
        let (span, number) = (self.graph[id].span, axis_number(axis));
        let terms: Vec<_> = parts.iter().map(|&part| self.term(part)).collect();
        // A constant is promoted before `#![float = ..]` gives it a type.
        let (mut joined, floats) = (None, code!(span => __tensor_expr::Floats::SINGLE));
        for (term, &part) in terms.iter().zip(parts) {
            let (span, var) = (self.graph[part].span, term.var);
            let own = self.bind(span, code!(span => #var.ty().settled(#floats)));
            if joined.is_none() && !stacks {
                self.axis(own, Some(axis), span);
            }
            let own = if stacks {
                code!(span => #own)
            } else {
                code!(span => #own.replace(#number, __tensor_expr::Dyn))
            };
            joined = Some(self.bind(
                span,
                joined.map_or(own.clone(), |joined: Var| code!(span => #joined.agree(#own).settled(#floats))),
            ));
        }
        let ty = joined.unwrap_or_else(|| self.fresh(span));
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        let ty = self.bind(span, code!(span => #ty.settled(#floats)#taking));
        let count = extent(Some(parts.len() as i128), span);
        // Only rustc knows whether an axis is the last, but the first seldom is.
        if stacks
            && axis.number != 0
            && LANES.contains(&parts.len())
            && self.inputs_of(&terms).len() <= MAX_INPUTS
        {
            let formulas: Vec<_> =
                parts.iter().zip(&terms).map(|(&part, term)| self.formula_as(id, ty, part, term)).collect();
            let (ty, axis) = self.inserted(ty, axis, count, span);
            let (ty, wiring) = (self.bind(span, ty), self.joint_wiring(parts, &terms, true, span));
            let parts = self.bind(span, code!(span => __tensor_expr::parts((#(#formulas),*))));
            let operation =
                code!(span => __tensor_expr::lanes::<#axis, _, _, _, _, _>(#ty, &#parts, #wiring));
            return self.finish_stage(id, JOINED, code!(span => #ty), operation);
        }
        let sources = self.all_converted(id, ty, parts, &terms);
        let args = self.args(&sources, span);
        let (ty, call) = if stacks {
            let (ty, axis) = self.inserted(ty, axis, count, span);
            (ty, code!(span => Stack(&#args, #axis)))
        } else {
            let axis = integer(axis.number.into(), span);
            (code!(span => #ty), code!(span => Concat(&#args, #axis)))
        };
        self.finish_stage(id, JOINED, ty, library(&call, span))
    }
}
