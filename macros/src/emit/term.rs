//! Values, in their two forms: a *term* is part of a region's tree, and a *source* is borrowed by its users.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

use super::writer::{Term, Var, Writer, code, float, integer, name};
use crate::lower::{Fused, Id, Op, Storage};

/// A region is cut at this many inputs, which the runtime relies on.
const MAX_INPUTS: usize = 16;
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
        let span = self.graph[id].span;
        if let Some(term) = self.terms[id].take() {
            return term;
        }
        let (value, inputs) = match &self.graph[id].op {
            Op::Int(value) => {
                let literal = literal_type(*value, span);
                (code!(span => __tensor_expr::literal::<#literal>()), 0)
            }
            Op::Float(value) => {
                let value = float(*value, span);
                (code!(span => __tensor_expr::float(#value)), 0)
            }
            Op::Typed(literal, _) => (code!(span => __tensor_expr::typed(#literal)), 0),
            Op::Fused(fused, arguments) => return self.fused(id, fused, arguments),
            Op::Let(value, Storage::Repeated) => return self.term_by(*value, reader),
            Op::Operand { place, target: Some(target) } if self.in_place.contains(&id) => {
                (self.overwritten(place, target, span), 0)
            }
            op => {
                let (source, reader) = (self.source(id), name(reader, span));
                let shared = code!(span => __tensor_expr::#reader(&#source));
                let extremes = if let Op::List(items) = op { self.extremes(items) } else { None };
                let ranged = extremes.map(|extremes| extremes.map(|(value, span)| literal_type(value, span)));
                (ranged.map_or(shared.clone(), |[low, high]| code!(span => __tensor_expr::ranged::<(#low, #high), _, _, _, _>(#shared))), 1)
            }
        };
        Term { var: self.bind(span, value), inputs, height: 0, is_in_place: self.in_place.contains(&id) }
    }

    /// Finds each `x` that the outermost region of `x = value` reads, unless that region will have to be cut.
    pub fn find_in_place(&mut self, value: Id) {
        let (inputs, height) = self.size(value);
        let mut pending = if inputs <= MAX_INPUTS && height <= MAX_HEIGHT { vec![value] } else { Vec::new() };
        while let Some(id) = pending.pop() {
            match &self.graph[id].op {
                Op::Fused(_, arguments) => pending.extend(arguments),
                Op::Operand { place, target: Some(target) } if place.has_root_of(target) => {
                    self.in_place.push(id)
                }
                _ => {}
            }
        }
    }

    /// The most inputs, and the greatest height, that a node's term can have.
    fn size(&self, id: Id) -> (usize, usize) {
        match (self.terms[id], &self.graph[id].op) {
            (Some(term), _) => (term.inputs, term.height),
            (_, Op::Int(_) | Op::Float(_) | Op::Typed(..)) => (0, 0),
            (_, Op::Let(value, Storage::Repeated)) => self.size(*value),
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
        let has_constant =
            arguments.iter().any(|&argument| matches!(self.graph[argument].op, Op::Int(_) | Op::Float(_)));
        let computes = match fused {
            Fused::Cast(_) | Fused::Saturate(_) | Fused::Map(_) => false,
            Fused::Operator("Eq" | "Ne" | "Lt" | "Le" | "Gt" | "Ge") | Fused::Where => has_constant,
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
        let value = match fused {
            Fused::Operator(operator) | Fused::Division(operator) => {
                let (function, operator) =
                    (name(["unary", "binary", "ternary"][vars.len() - 1], span), name(operator, span));
                code!(span => __tensor_expr::#function(#site, __tensor_expr::operator::#operator, #(#vars),*))
            }
            Fused::Shift(operator) => {
                let operator = name(operator, span);
                code!(span => __tensor_expr::shift(#site, __tensor_expr::operator::#operator, #(#vars),*))
            }
            Fused::Raise(exponent) => {
                let exponent = integer(*exponent, span);
                code!(span => __tensor_expr::binary(#site, __tensor_expr::operator::Raise::<{ #exponent }>, #(#vars),*))
            }
            Fused::Where => code!(span => __tensor_expr::choose(#site, #(#vars),*)),
            Fused::Cast(element) => code!(span => __tensor_expr::cast::<#element, _, _>(#site, #(#vars),*)),
            Fused::Saturate(element) => {
                code!(span => __tensor_expr::saturate::<#element, _, _>(#site, #(#vars),*))
            }
            Fused::Map(function) => map(&site, &vars, self.sources[arguments[0]], function, span),
        };
        let var = self.bind(span, value);
        if let Fused::Division(_) = fused {
            self.check_divisor(var, arguments[1]);
        }
        let height = 1 + terms.iter().map(|term| term.height).max().unwrap_or(0);
        Term {
            var,
            inputs: terms.iter().map(|term| term.inputs).sum(),
            height,
            is_in_place: terms.iter().any(|term| term.is_in_place),
        }
    }

    /// Refuses a literal zero as the divisor of integers.
    pub fn check_divisor(&mut self, typed: Var, divisor: Id) {
        if self.graph.literal(divisor) == Some(0) {
            let span = self.graph[divisor].span;
            let typed = typed.at(span);
            self.check(span, code!(span => #typed.ty().divided_by_zero()));
        }
    }

    /// Makes the term of an argument a region of its own if the whole would be too large, or if it is likely to be
    /// smaller than the whole, and so is computed less often.
    fn cut(&mut self, parent: Id, arguments: &[Id], mut terms: Vec<Term>) -> Vec<Term> {
        let mut order: Vec<_> = (0..terms.len()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(terms[at].inputs));
        for at in order {
            let (argument, term) = (arguments[at], terms[at]);
            let is_smaller = self.graph[argument].is_small && !self.graph[parent].is_small;
            let is_crowded = terms.iter().map(|term| term.inputs).sum::<usize>() > MAX_INPUTS;
            if term.height > 0 && !term.is_in_place && (is_smaller || is_crowded || term.height >= MAX_HEIGHT)
            {
                let (span, region) = (self.graph[argument].span, self.region(argument, term));
                terms[at] = Term {
                    var: self.bind(span, code!(span => __tensor_expr::share(&#region))),
                    inputs: 1,
                    height: 0,
                    is_in_place: false,
                };
            }
        }
        terms
    }

    fn region(&mut self, id: Id, term: Term) -> Var {
        let (span, var) = (self.graph[id].span, term.var);
        self.explain_region(id, term);
        self.bind(span, code!(span => __tensor_expr::hold(#var)))
    }

    pub fn explain_region(&mut self, id: Id, term: Term) {
        if term.height > 0 {
            self.explain("fused loop", &self.graph[id].text, term.var);
        }
    }

    /// Ends a term's region in the element type of `ty`, for the node `user`.
    pub fn converted(&mut self, user: Id, ty: Var, id: Id, term: Term) -> Var {
        let (span, site, var) = (self.graph[user].span, self.site(user), term.var);
        self.explain_region(id, term);
        self.bind(span, code!(span => __tensor_expr::hold_as(#site, #ty, #var)))
    }

    pub fn source(&mut self, id: Id) -> Var {
        if let Some(source) = self.sources[id] {
            return source;
        }
        let source = match &self.graph[id].op {
            Op::Int(_) | Op::Float(_) | Op::Typed(..) | Op::Fused(..) | Op::Let(_, Storage::Inlined) => {
                let term = self.term(id);
                self.region(id, term)
            }
            Op::Operand { place, target } => self.operand(id, place, target.as_ref()),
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

    fn named(&mut self, id: Id, value: Id, storage: Storage) -> Var {
        if matches!(self.graph[value].op, Op::Output(..)) {
            return self.source(value);
        }
        let (span, site, term) = (self.graph[id].span, self.site(id), self.term(value));
        let var = term.var;
        self.explain_region(value, term);
        let named = self.bind(span, code!(span => __tensor_expr::name(#site, #var)));
        match storage {
            Storage::Kept => {
                self.explain("stored", &self.graph[id].text, named);
                self.bind(span, self.attempt(span, code!(span => __tensor_expr::keep(#site, &#named))))
            }
            Storage::Checked => {
                self.check(span, self.attempt(span, code!(span => __tensor_expr::validate(#site, &#named))));
                named
            }
            Storage::Lazy | Storage::Inlined | Storage::Repeated => named,
        }
    }

    fn math(&mut self, id: Id, function: &str, on_integers: bool, arguments: &[Id]) -> Var {
        let span = self.graph[id].span;
        let terms: Vec<_> = arguments.iter().map(|&argument| self.numeric_term(argument)).collect();
        let vars: Vec<_> = terms.iter().map(|term| term.var.at(span)).collect();
        let (first, rest, work) =
            (vars[0], &vars[1..], name(if on_integers { "numeric" } else { "real" }, span));
        let read = rest.is_empty().then(|| code!(span => .read()));
        let ty = self.bind(span, code!(span => #first.ty()#read #(.broadcast(#rest.ty()))*.#work()));
        let inputs: Vec<_> = arguments
            .iter()
            .zip(terms)
            .map(|(&argument, term)| self.converted(id, ty, argument, term))
            .collect();
        let function = name(function, span);
        let call = match inputs[..] {
            [x] => code!(span => Unary(__tensor_expr::Unary::#function, #x.arg())),
            _ => code!(span => Binary(__tensor_expr::Binary::#function, [#(#inputs.arg()),*])),
        };
        self.finish_stage(id, "math, in blocks", code!(span => #ty), call)
    }
}

/// A call of `map1` to `map4`. The function comes last, so that its parameters are inferred. `operand` is
/// the source of the first argument, if it has one.
fn map(
    site: &TokenStream,
    arguments: &[Var],
    operand: Option<Var>,
    function: &TokenStream,
    span: Span,
) -> TokenStream {
    let (map, first, rest) = (name(&format!("map{}", arguments.len()), span), arguments[0], &arguments[1..]);
    // A named closure is borrowed, like an operand.
    let function = match operand {
        _ if !is_name(function.clone()) => function.clone(),
        Some(operand) => code!(span => #operand.lend(&#function)),
        None => code!(span => &#function),
    };
    code!(span => __tensor_expr::#map(#site, #first.ty()#(.broadcast(#rest.ty()))*, (#(#arguments,)*), #function))
}

/// Whether it is a variable or a field, also where `macro_rules!` has substituted it.
fn is_name(code: TokenStream) -> bool {
    code.into_iter().all(|token| match token {
        TokenTree::Punct(punct) => punct.as_char() == '.',
        TokenTree::Group(group) => group.delimiter() == Delimiter::None && is_name(group.stream()),
        TokenTree::Ident(_) | TokenTree::Literal(_) => true,
    })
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
    code!(span => __tensor_expr::Lit<{ #value }, __tensor_expr::magnitude::#class>)
}
