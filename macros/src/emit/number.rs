//! Single numbers: the scalar arguments of stages, and the items of lists.

use proc_macro2::{Span, TokenStream};

use super::writer::{Var, Writer, code, extent, float, integer, name, scalar_type};
use crate::lower::{Id, Op};

/// A scalar argument of a stage.
pub struct Number {
    pub arg: TokenStream,
    pub ty: TokenStream,
}

impl Writer<'_> {
    pub fn number(&mut self, id: Id) -> Number {
        let span = self.graph[id].span;
        let (constant, value) = match self.graph[id].op {
            Op::Int(value) => ("Int", integer(value, span)),
            Op::Float(value) => ("Float", float(value, span)),
            _ => {
                let source = self.source(id).at(span);
                self.check_real(id, source);
                return Number { arg: code!(span => #source.arg()), ty: code!(span => #source.ty()) };
            }
        };
        let (variant, marker) = (name(constant, span), name(&format!("{constant}Constant"), span));
        let ty = scalar_type(&code!(span => __tensor_expr::#marker), span);
        Number { arg: code!(span => &__tensor_expr::Number::#variant(#value)), ty }
    }

    /// A number in a selector, whose type shows a literal.
    pub fn argument(&mut self, id: Option<Id>, span: Span) -> TokenStream {
        let Some(id) = id else { return code!(span => ()) };
        let span = self.graph[id].span;
        if let Some(value) = self.graph.literal(id).map(|value| integer(value, span)) {
            return code!(span => __tensor_expr::item::Int::<#value>);
        }
        let source = self.source(id).at(span);
        code!(span => &#source)
    }

    /// An array of sources.
    pub fn array(&mut self, args: &[TokenStream], span: Span) -> Var {
        let (var, len) = (self.fresh(span), integer(args.len() as i128, span));
        self.code.extend(code!(span => let #var: [__tensor_expr::Arg<'_>; #len] = [#(#args),*];));
        var
    }

    pub fn list(&mut self, id: Id, items: &[Id]) -> Var {
        let span = self.graph[id].span;
        let (mut ty, mut args, mut seen) = (None, Vec::new(), Vec::new());
        for &item in items {
            let (Number { arg, ty: own }, node) = (self.number(item), &self.graph[item]);
            args.push(arg);
            // One literal of each kind is enough to type the list.
            let kind = std::mem::discriminant(&node.op);
            if !node.op.is_untyped() || !seen.contains(&kind) {
                seen.push(kind);
                let before = ty.map_or(own.clone(), |ty: Var| code!(node.span => #ty));
                ty = Some(self.bind(node.span, code!(node.span => #before.item(#own))));
            }
        }
        let ty =
            ty.map_or(scalar_type(&code!(span => __tensor_expr::IntConstant), span), |ty| code!(span => #ty));
        let (args, len) = (self.array(&args, span), extent(Some(items.len() as i128), span));
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        self.bind(span, code!(span => __tensor_expr::list(#ty.worked(#floats)#taking.push(#len), &#args)))
    }
}
