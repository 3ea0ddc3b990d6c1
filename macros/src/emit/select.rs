//! Selections: their run-time description, and the cursor that finds their type and checks their literals.

use proc_macro2::{Span, TokenStream};

use super::reindex::subscript;
use super::types::axis_number;
use super::writer::{Var, Writer, code, count, extent, integer, name, string};
use crate::lower::{Axes, Id, Item, Op, Pick, Selector};
use crate::table::digits;

/// A selection, and whether it holds a list, a tensor or a mask, as a type.
pub struct Selection {
    pub selector: TokenStream,
    pub ty: Var,
    pub picks: TokenStream,
}

/// The selector that puts the axes in this order.
fn permutation(order: &Axes, span: Span) -> TokenStream {
    match order {
        Axes::All => code!(span => Reversed),
        Axes::Numbers(axes) => {
            let digits = axes.iter().rfold(0, |digits, axis| digits << 4 | i128::from(axis.number + 8));
            let digits = integer(digits, span);
            code!(span => Permuted::<#digits>)
        }
        Axes::Names(names, _) => {
            let names = string(names, span);
            code!(span => Named(#names))
        }
    }
}

/// The operation that reads what `selector` selects from `x`.
fn selection(x: Var, selector: &TokenStream, is_shared: bool, span: Span) -> TokenStream {
    code!(span => __tensor_expr::select::Select::<_, _, #is_shared>(&#x, #selector))
}

impl Writer<'_> {
    pub fn read(&mut self, id: Id, x: Id, selector: &Selector) -> Var {
        let (span, floats) = (self.graph[id].span, self.floats_of(id));
        // A constant keeps all its digits, so that equal selections have one type.
        let floats = match (&self.graph[x].op, &self.graph.float) {
            (Op::List(_), _) | (_, Some(_)) => code!(span => #floats),
            _ => code!(span => __tensor_expr::Floats::DOUBLE),
        };
        let x = self.source(x);
        let whole = self.bind(span, code!(span => #x.ty().moved(#floats)));
        let Selection { selector, ty, .. } = self.select(whole, selector, span);
        self.finish_stage(
            id,
            "selection",
            code!(span => #ty),
            selection(x, &selector, self.shared_index == Some(id), span),
        )
    }

    /// Selects from a value of the type `whole`.
    pub fn select(&mut self, whole: Var, selector: &Selector, span: Span) -> Selection {
        let whole = whole.at(span);
        let (order, ty) = match selector {
            Selector::Subscript(items) => return self.subscript(whole, items, span),
            Selector::At(picks) => return self.at(whole, picks, span),
            Selector::Function(function) => self.reindexer(whole, function, span),
            Selector::LastTwoSwapped => {
                let two = count(2, span);
                self.require(whole, span, code!(span => has_at_least(#two)));
                (code!(span => LastTwoSwapped), code!(span => #whole.last_two_swapped()))
            }
            Selector::Permute(axes) => (permutation(axes, span), self.permuted(whole, axes, span)),
        };
        let selector = code!(span => __tensor_expr::select::#order);
        Selection { selector, ty: self.bind(span, ty), picks: code!(span => __tensor_expr::No) }
    }

    fn permuted(&mut self, whole: Var, order: &Axes, span: Span) -> TokenStream {
        let (rank, ty) = match order {
            Axes::All => {
                // Any rank will do, but a generic shape has none.
                let none = count(0, span);
                self.require(whole, span, code!(span => has_at_least(#none)));
                return code!(span => #whole.reversed());
            }
            Axes::Numbers(axes) => {
                let numbers = axes.iter().map(|&axis| axis_number(axis));
                (axes.len(), code!(span => #whole.scalar()#(.push(#whole.axis(#numbers)))*))
            }
            Axes::Names(names, _) => {
                let none = count(0, span);
                (names.len(), code!(span => #whole.dynamic(#none)))
            }
        };
        let rank = count(rank, span);
        self.require(whole, span, code!(span => has_rank(#rank)));
        ty
    }

    /// The item for an index, and the index's class.
    fn pick(&mut self, pick: Pick, only_positions: bool) -> (TokenStream, Var) {
        let (span, number) = (self.graph[pick.index].span, self.number(pick.index));
        let (arg, ty) = (self.argument(Some(pick.index), span), number.ty);
        let item = match pick.bounds.map(|bounds| name(bounds, span)) {
            Some(bounds) => code!(span => Bounded(#arg, __tensor_expr::Bounds::#bounds)),
            None => code!(span => Index(#arg)),
        };
        let positions = (only_positions || pick.bounds.is_some()).then(|| code!(span => .positions()));
        (item, self.bind(span, code!(span => __tensor_expr::index(#ty)#positions)))
    }

    fn at(&mut self, whole: Var, picks: &[Pick], span: Span) -> Selection {
        let (items, classes): (Vec<_>, Vec<_>) = picks.iter().map(|&pick| self.pick(pick, true)).unzip();
        let used = count(picks.len(), span);
        let mut cursor = self.bind(span, code!(span => #whole.subscript(#used)));
        for (&pick, class) in picks.iter().zip(classes) {
            let span = self.graph[pick.index].span;
            self.check_literals(cursor, pick);
            cursor = self.bind(span, code!(span => #cursor.pair(#class)));
        }
        self.finish_selection(cursor, &items, true, true, span)
    }

    fn subscript(&mut self, whole: Var, items: &[(Item, Span)], span: Span) -> Selection {
        let (described, classes): (Vec<_>, Vec<_>) =
            items.iter().map(|(item, span)| self.describe(item, *span)).unzip();
        // The number of axes that the items from `first` on cover. Only rustc knows that of an index.
        let width = |first: usize| {
            let covers_one = |at: &usize| {
                classes[*at].is_none() && !matches!(items[*at].0, Item::Newaxis(_) | Item::Ellipsis)
            };
            let known = count((first..items.len()).filter(covers_one).count(), span);
            classes[first..].iter().flatten().fold(known, |width, class| code!(span => #class.widen(#width)))
        };
        let used = width(0);
        let mut cursor = self.bind(span, code!(span => #whole.subscript(#used)));
        for (at, &(ref item, span)) in items.iter().enumerate() {
            cursor = cursor.at(span);
            let next = match (item, classes[at]) {
                (Item::Index(pick), class) => {
                    self.check_literals(cursor, *pick);
                    class.map_or(code!(span => #cursor.pin()), |class| code!(span => #cursor.index(#class)))
                }
                (Item::Slice(parts), _) => self.slice(cursor, *parts, span),
                (Item::Range { bounds, inclusive }, _) => self.range(cursor, *bounds, *inclusive, span),
                (Item::Newaxis(_), _) => code!(span => #cursor.newaxis()),
                (Item::Ellipsis, _) => {
                    let after = width(at + 1);
                    code!(span => #cursor.ellipsis(#after))
                }
            };
            cursor = self.bind(span, next);
        }
        let may_grow = classes.iter().any(Option::is_some)
            || items.iter().any(|(item, _)| matches!(item, Item::Newaxis(_)));
        self.finish_selection(cursor, &described, false, may_grow, span)
    }

    fn finish_selection(
        &mut self,
        cursor: Var,
        items: &[TokenStream],
        is_paired: bool,
        may_grow: bool,
        span: Span,
    ) -> Selection {
        let (cursor, limited) = (cursor.at(span), may_grow.then(|| code!(span => .limited())));
        let finished = self.bind(span, code!(span => #cursor.finish()));
        let ty = self.bind(span, code!(span => #finished.0 #limited));
        let selector = subscript(items, is_paired, span);
        Selection {
            selector: code!(span => __tensor_expr::select::#selector),
            ty,
            picks: code!(span => #finished.1),
        }
    }

    /// The runtime's item, and the class of an index that is not a literal.
    fn describe(&mut self, item: &Item, span: Span) -> (TokenStream, Option<Var>) {
        let described = match *item {
            Item::Slice([None, None, None]) => code!(span => All),
            Item::Slice(parts) => {
                let parts = parts.map(|part| self.argument(part, span));
                code!(span => Slice(#(#parts),*))
            }
            Item::Range { bounds, inclusive } => {
                let bounds = bounds.map(|bound| self.argument(bound, span));
                code!(span => Range(#(#bounds,)* #inclusive))
            }
            Item::Index(pick) => {
                let (item, class) = self.pick(pick, false);
                return (item, self.graph.literal(pick.index).is_none().then_some(class));
            }
            Item::Newaxis(letter) => {
                let letter = integer(letter.unwrap_or(0).into(), span);
                code!(span => Newaxis::<#letter>)
            }
            Item::Ellipsis => code!(span => Ellipsis),
        };
        (described, None)
    }

    fn slice(&mut self, cursor: Var, parts: [Option<Id>; 3], span: Span) -> TokenStream {
        let run_time: Vec<_> =
            parts.into_iter().flatten().filter(|&part| self.graph.literal(part).is_none()).collect();
        if !run_time.is_empty() {
            let cursor = run_time.into_iter().fold(cursor, |cursor, part| {
                let (span, ty) = (self.graph[part].span, self.number(part).ty);
                self.bind(span, code!(span => #cursor.bound(#ty)))
            });
            return code!(span => #cursor.slice(__tensor_expr::Dyn));
        }
        let [start, stop, step] = parts.map(|part| self.graph.literal(part?));
        if matches!((start, stop, step), (None, None, None | Some(-1))) {
            return code!(span => #cursor.keep());
        }
        // A backward slice is as long as its mirror image, in which position `p` is `!p`.
        let step = step.unwrap_or(1);
        let bound = |bound: Option<i128>, default: &str| {
            let bound = bound.map(|bound| if step < 0 { !bound } else { bound });
            let end =
                name(bound.map_or(default, |bound| if bound < 0 { "FromEnd" } else { "FromStart" }), span);
            let distance = number_type(bound.unwrap_or(0), span);
            code!(span => __tensor_expr::#end<#distance>)
        };
        let (start, stop) = (bound(start, "FromStart"), bound(stop, "FromEnd"));
        let step = if matches!(step, 1 | -1) { extent(Some(1), span) } else { number_type(step, span) };
        code!(span => #cursor.slice(#cursor.sliced::<#start, #stop, #step>()))
    }

    fn range(
        &mut self,
        cursor: Var,
        [start, end]: [Option<Id>; 2],
        inclusive: bool,
        span: Span,
    ) -> TokenStream {
        let literal = |bound: Option<Id>| Some((self.graph.literal(bound?)?, self.graph[bound?].span));
        let (first, last) = (literal(start), literal(end));
        match (first, last) {
            (_, Some((last, span))) => {
                self.check_bound(cursor, "range", last, last + i128::from(inclusive), span)
            }
            (Some((first, span)), None) => self.check_bound(cursor, "range", first, first, span),
            (None, None) => {}
        }
        match last {
            Some((last, _)) if start.is_none() || first.is_some() => {
                let len =
                    extent(Some(last + i128::from(inclusive) - first.map_or(0, |(first, _)| first)), span);
                code!(span => #cursor.slice(#len))
            }
            _ => self.slice(cursor, [start, end, None], span),
        }
    }

    /// Checks a literal index, or the extreme literals of a list, against the cursor's next axis.
    fn check_literals(&mut self, cursor: Var, pick: Pick) {
        let items = match &self.graph[pick.index].op {
            Op::List(items) => &items[..],
            _ => &[pick.index],
        };
        let needs = |index: i128| if index < 0 { -index } else { index + 1 };
        let extremes = self.extremes(items).filter(|_| pick.bounds.is_none());
        if let Some((index, span)) = extremes.into_iter().flatten().max_by_key(|&(index, _)| needs(index)) {
            self.check_bound(cursor, "index", index, needs(index), span);
        }
    }

    /// Checks that the next axis has at least the size that an index or a range `needs`. The first check is
    /// for `cargo check`. The second also covers large and generic axes, in `cargo build`.
    fn check_bound(&mut self, cursor: Var, kind: &str, literal: i128, needs: i128, span: Span) {
        let (cursor, method, size) =
            (cursor.at(span), name(&format!("check_{kind}"), span), number_type(needs, span));
        let noun = string(if kind == "range" { "range bound" } else { kind }, span);
        let (literal, needs) = (integer(literal, span), integer(needs, span));
        self.code.extend(code!(span =>
            #cursor.#method::<#literal, #size>();
            {
                fn in_bounds<Cursor: __tensor_expr::NextAxis>(_: Cursor) {
                    const {
                        if let ::core::option::Option::Some(_message) = __tensor_expr::refusal::<Cursor>(#noun, #literal, #needs) {
                            ::core::panic!("{}", _message.as_str())
                        }
                    }
                }
                in_bounds(#cursor);
            }
        ));
    }
}

fn number_type(number: i128, span: Span) -> TokenStream {
    let [high, low] = digits(number.unsigned_abs()).map(|digit| name(&digit, span));
    code!(span => __tensor_expr::Digits<__tensor_expr::digits::#high, __tensor_expr::digits::#low>)
}
