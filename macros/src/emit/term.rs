//! Terms: trees of elementwise operations, each of which becomes the formula of one region.

use proc_macro2::{Span, TokenStream};

use super::writer::{Part, Term, Var, Writer, code, integer, name};
use crate::lower::{Fused, Id, Op, Storage, Width};
use crate::syntax::Code;

/// A region is cut at this many inputs, which the runtime relies on.
pub const MAX_INPUTS: usize = 16;
/// A region is cut at this height, to stay within rustc's recursion limit.
const MAX_HEIGHT: usize = 20;

impl Writer<'_> {
    /// A term that may have any element type, even a generic one.
    pub fn term(&mut self, id: Id) -> Term {
        self.term_by(id, "share")
    }

    /// A term that arithmetic is done on.
    pub fn numeric_term(&mut self, id: Id) -> Term {
        self.term_by(id, "compute_with")
    }

    /// `reader` is the function that makes a term of a source.
    fn term_by(&mut self, id: Id, reader: &str) -> Term {
        let term = self.unchecked_term(id, reader);
        self.check_real(id, term.var);
        term
    }

    fn unchecked_term(&mut self, id: Id, reader: &str) -> Term {
        let span = self.graph[id].span;
        if let Some(term) = self.terms[id].take() {
            return term;
        }
        let value = match &self.graph[id].op {
            Op::Int(value) => {
                let literal = literal_type(*value, span);
                code!(span => __tensor_expr::literal::<#literal>())
            }
            Op::Float(value) => {
                let bits = integer(value.to_bits().into(), span);
                code!(span => __tensor_expr::float::<#bits>())
            }
            Op::Typed(literal, _) => code!(span => __tensor_expr::typed(#literal)),
            Op::Fused(fused, arguments) => return self.fused(id, fused, arguments),
            Op::Let(value, Storage::Inlined | Storage::Repeated) => return self.term_by(*value, reader),
            Op::Operand { place, target: Some(target) } if self.in_place.contains(&id) => {
                return self.overwritten(place, target, span);
            }
            _ => {
                let source = self.source(id);
                return self.input(id, source, reader);
            }
        };
        Term::leaf(self.bind(span, value), Part::Scalar)
    }

    /// The term that reads `source`, which holds the value of the node `id`.
    pub fn input(&mut self, id: Id, source: Var, reader: &str) -> Term {
        let (span, number) = (self.graph[id].span, self.fresh(self.graph[id].span));
        let reader = name(reader, span);
        let mut value = code!(span => __tensor_expr::#reader(#number, &#source));
        if let Op::List(items) = &self.graph[id].op
            && let Some(extremes) = self.extremes(items)
        {
            let [low, high] = extremes.map(|(value, span)| literal_type(value, span));
            value = code!(span => __tensor_expr::ranged::<(#low, #high), _, _, _, _>(#value));
        }
        Term::leaf(self.bind(span, value), Part::Input { number, source, node: id })
    }

    /// Each read of the target in the outermost region of `x = value`, unless that region will have to be cut.
    pub fn reads_in_place(&self, value: Id) -> Vec<Id> {
        let ((inputs, height), mut found) = (self.size(value), Vec::new());
        let mut pending = if inputs <= MAX_INPUTS && height <= MAX_HEIGHT { vec![value] } else { Vec::new() };
        while let Some(id) = pending.pop() {
            match &self.graph[id].op {
                Op::Fused(_, arguments) => pending.extend(arguments),
                Op::Let(value, Storage::Inlined) if self.terms[id].is_none() => pending.push(*value),
                Op::Operand { place, target: Some(target) } if place.has_root_of(target) => found.push(id),
                _ => {}
            }
        }
        found
    }

    /// The most inputs, and the greatest height, that a node's term can have.
    fn size(&self, id: Id) -> (usize, usize) {
        match (&self.terms[id], &self.graph[id].op) {
            (Some(term), _) => (self.inputs_of([term]).len(), term.height),
            (_, op) if op.is_literal() => (0, 0),
            (_, Op::Let(value, Storage::Inlined | Storage::Repeated)) => self.size(*value),
            (_, Op::Fused(_, arguments)) => arguments
                .iter()
                .map(|&argument| self.size(argument))
                .fold((0, 0), |(inputs, height), (more, theirs)| (inputs + more, height.max(theirs + 1))),
            _ => (1, 0),
        }
    }

    /// The least and the greatest integer literals in a list.
    pub fn extremes(&self, items: &[Id]) -> Option<[(i128, Span); 2]> {
        let literals =
            || items.iter().filter_map(|&item| Some((self.graph.literal(item)?, self.graph[item].span)));
        Some([literals().min_by_key(|&(value, _)| value)?, literals().max_by_key(|&(value, _)| value)?])
    }

    fn fused(&mut self, id: Id, fused: &Fused, arguments: &[Id]) -> Term {
        let (span, site) = (self.graph[id].span, self.site(id));
        let has_constant = arguments.iter().any(|&argument| self.graph[argument].op.is_untyped());
        let computes = match fused {
            Fused::Cast(_) | Fused::Saturate(_) | Fused::Map(_) => false,
            Fused::Comparison(_) | Fused::Where => has_constant,
            _ => true,
        };
        let term = if computes { Self::numeric_term } else { Self::term };
        let terms = arguments.iter().map(|&argument| term(self, argument)).collect();
        let terms = self.cut(id, arguments, terms);
        // A literal is blamed for not fitting, a condition for not being `bool`, and the operator for everything else.
        let blamed = |(term, &argument): (&Term, &Id)| {
            let is_condition = matches!(fused, Fused::Where) && argument == arguments[0];
            if is_condition || matches!(self.graph[argument].op, Op::Int(_)) {
                term.var
            } else {
                term.var.at(span)
            }
        };
        let vars: Vec<_> = terms.iter().zip(arguments).map(blamed).collect();
        let (own, under) = (self.floats_of(id), self.deciding(Width::Under(id), span));
        // These two also take a generic element, for which only a method can infer a width.
        let takes_any = matches!(fused, Fused::Comparison(_) | Fused::Where);
        if takes_any && let (Some(taking), [.., x, y]) = (self.taking(id), &vars[..]) {
            self.check(span, code!(span => #x.ty().beside(#y.ty()).settled(#own)#taking));
        }
        let floats =
            if takes_any || vars.len() == 1 { code!(span => #own) } else { code!(span => (#own, #under)) };
        let value = match fused {
            Fused::Operator(operator) | Fused::Comparison(operator) | Fused::Division(operator) => {
                let function = match fused {
                    Fused::Comparison(_) => "compare",
                    _ => ["unary", "binary", "ternary"][vars.len() - 1],
                };
                let (function, operator) = (name(function, span), name(operator, span));
                code!(span => __tensor_expr::#function(#site, __tensor_expr::operator::#operator, #(#vars,)* #floats))
            }
            Fused::Shift(operator) => {
                let operator = name(operator, span);
                code!(span => __tensor_expr::shift(#site, __tensor_expr::operator::#operator, #(#vars),*))
            }
            Fused::Raise(exponent) => {
                let exponent = integer(*exponent, span);
                code!(span => __tensor_expr::binary(#site, __tensor_expr::operator::Raise::<#exponent>, #(#vars,)* #floats))
            }
            Fused::Where => code!(span => __tensor_expr::choose(#site, #(#vars,)* #floats)),
            Fused::Cast(element) => {
                if cfg!(feature = "complex") {
                    let (x, to) = (vars[0], self.element(element, span));
                    self.check(span, code!(span => #x.ty().casts_to(#to)));
                }
                code!(span => __tensor_expr::cast::<#element, _, _>(#site, #(#vars,)* #under))
            }
            Fused::Saturate(element) => {
                code!(span => __tensor_expr::saturate::<#element, _, _>(#site, #(#vars),*))
            }
            Fused::Map(function) => map(&site, &vars, own, self.sources[arguments[0]], function, span),
        };
        let var = self.bind(span, value);
        if let Fused::Division(_) = fused {
            self.check_divisor(var, arguments[1]);
        }
        let height = 1 + terms.iter().map(|term| term.height).max().unwrap_or(0);
        let parts = terms.into_iter().flat_map(|term| term.parts).chain([Part::Apply(id)]).collect();
        Term { var, parts, height }
    }

    /// Refuses a literal zero as the divisor of integers.
    pub fn check_divisor(&mut self, typed: Var, divisor: Id) {
        if self.graph.literal(divisor) == Some(0) {
            let span = self.graph[divisor].span;
            let typed = typed.at(span);
            self.check(span, code!(span => #typed.ty().divided_by_zero()));
        }
    }

    /// Makes the term of an argument a region of its own if the whole would be too large, or if it is costly and may be
    /// smaller than the whole, and so is computed less often.
    fn cut(&mut self, parent: Id, arguments: &[Id], mut terms: Vec<Term>) -> Vec<Term> {
        let mut order: Vec<_> = (0..terms.len()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(self.inputs_of([&terms[at]]).len()));
        for at in order {
            let (argument, term, all) = (arguments[at], &terms[at], self.inputs_of(&terms).len());
            let has = |is: fn(&Fused) -> bool| self.operations(term).any(|(_, fused)| is(fused));
            let is_smaller =
                self.graph[argument].is_small && !self.graph[parent].is_small && has(Fused::is_costly);
            let is_stretched =
                has(|fused| matches!(fused, Fused::Map(_))) && all > self.inputs_of([term]).len();
            let is_in_place = term.parts.iter().any(|part| matches!(part, Part::Target));
            let is_large = all > MAX_INPUTS || term.height >= MAX_HEIGHT;
            if term.height > 0 && !is_in_place && (is_smaller || is_stretched || is_large) {
                terms[at] = self.stored_term(argument, terms[at].clone());
            }
        }
        terms
    }
}

/// A call of `map1` to `map4`. The function comes last, so that its parameters are inferred. `operand` is
/// the source of the first argument, if it has one.
fn map(
    site: &TokenStream,
    arguments: &[Var],
    floats: Var,
    operand: Option<Var>,
    code: &Code,
    span: Span,
) -> TokenStream {
    let (map, first, rest) = (name(&format!("map{}", arguments.len()), span), arguments[0], &arguments[1..]);
    // A named closure is borrowed, like an operand.
    let function = &code.tokens;
    let function = match operand {
        _ if !code.is_name() => function.clone(),
        Some(operand) => code!(span => #operand.lend(&#function)),
        None => code!(span => &#function),
    };
    code!(span => __tensor_expr::#map(#site, (#first.ty()#(.broadcast(#rest.ty()))*, #floats), (#(#arguments,)*), #function))
}

/// The type of an integer literal, with the class of types that hold it.
fn literal_type(value: i128, span: Span) -> TokenStream {
    let class = if value < 0 {
        [8, 16, 32, 64].into_iter().find(|bits| value >= -(1 << (bits - 1))).map(|bits| format!("N{bits}"))
    } else {
        [7, 8, 15, 16, 31, 32, 63, 64]
            .into_iter()
            .find(|bits| value < 1 << bits)
            .map(|bits| format!("P{bits}"))
    };
    let (value, class) = (integer(value, span), name(class.as_deref().unwrap_or("Huge"), span));
    code!(span => __tensor_expr::Lit<#value, __tensor_expr::magnitude::#class>)
}
