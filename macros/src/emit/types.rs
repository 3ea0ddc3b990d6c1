//! The types that stages share: of their sources, of integer arguments, and of extents and axes.

use proc_macro2::{Span, TokenStream};

use super::writer::{Term, Var, Writer, code, extent, integer, ours, scalar_type};
use crate::lower::{Axis, Id};
use crate::syntax::const_argument;

pub fn axis_number(axis: Axis) -> TokenStream {
    let number = integer(axis.number.into(), axis.span);
    code!(axis.span => __tensor_expr::AxisNumber::<#number>)
}

impl Writer<'_> {
    /// A source and its type, converted by the methods `work`.
    pub fn working(&mut self, id: Id, x: Id, work: TokenStream) -> (Var, Var) {
        let term = self.term(x);
        let ty = self.working_type(id, &term, work);
        (self.converted(id, ty, x, &term), ty)
    }

    /// The sources of these nodes and their terms, each converted to the type `ty` of their `user`.
    pub fn all_converted(&mut self, user: Id, ty: Var, ids: &[Id], terms: &[Term]) -> Vec<Var> {
        ids.iter().zip(terms).map(|(&id, term)| self.converted(user, ty, id, term)).collect()
    }

    /// An array with each source as an argument.
    pub fn args(&mut self, sources: &[Var], span: Span) -> Var {
        self.array(&sources.iter().map(|source| code!(span => #source.arg())).collect::<Vec<_>>(), span)
    }

    /// The type of a term after the methods `work`.
    pub fn working_type(&mut self, id: Id, term: &Term, work: TokenStream) -> Var {
        let span = self.graph[id].span;
        let var = term.var.at(span);
        self.bind(span, code!(span => #var.ty()#work))
    }

    /// A source and its type, for the node `id`.
    pub fn unchanged(&mut self, id: Id, x: Id) -> (Var, Var) {
        let (span, floats, x) = (self.graph[id].span, self.floats_of(id), self.source(x));
        (x, self.bind(span, code!(span => #x.ty().moved(#floats))))
    }

    /// The type of one element of a type that the user has named.
    pub fn element(&mut self, element: &TokenStream, span: Span) -> Var {
        self.bind(span, code!(span => __tensor_expr::element::<#element, _>()))
    }

    /// Takes an integer argument, which may make `ty` a batch.
    pub fn integer(&mut self, ty: Var, id: Id) -> (Var, TokenStream) {
        let (span, number) = (self.graph[id].span, self.number(id));
        let theirs = number.ty;
        (self.bind(span, code!(span => #ty.integer(#theirs))), number.arg)
    }

    /// The axis that has this node as its size, as a value.
    pub fn extent_of(&self, size: Id, span: Span) -> TokenStream {
        let Some((_, fixed)) = self.graph.fixed.iter().find(|&&(id, _)| id == size) else {
            return extent(self.graph.literal(size), span);
        };
        let fixed = const_argument(fixed.clone(), ours(span));
        let (scalar, last) = (
            scalar_type(&code!(span => __tensor_expr::IntConstant), span),
            axis_number(Axis { number: -1, span }),
        );
        code!(span => #scalar.push(__tensor_expr::Fixed::<#fixed>).one0().axis(#last))
    }

    /// `ty` with these extents, and the array of them.
    pub fn extents(&mut self, ty: Var, sizes: &[Id], span: Span) -> (Var, Var) {
        let (mut ty, mut args) = (self.bind(span, code!(span => #ty.scalar())), Vec::new());
        for &size in sizes {
            let ((sized, arg), axis) = (self.integer(ty, size), self.extent_of(size, span));
            ty = self.bind(span, code!(span => #sized.push(#axis)));
            args.push(arg);
        }
        (ty, self.array(&args, span))
    }

    /// Checks that `ty` has this axis, or else just one. Gives its number as a type and as a value.
    pub fn axis(&mut self, ty: Var, axis: Option<Axis>, span: Span) -> (TokenStream, TokenStream) {
        let given = axis.unwrap_or(Axis { number: 0, span });
        let (number, span) = (axis_number(given), given.span);
        let method =
            if axis.is_some() { code!(span => has_axis(#number)) } else { code!(span => has_one_axis()) };
        self.require(ty, span, method);
        (number, integer(given.number.into(), span))
    }

    /// `ty` with a new axis, and that axis's number.
    pub fn inserted(
        &mut self,
        ty: Var,
        axis: Axis,
        extent: TokenStream,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let larger = self.bind(span, code!(span => #ty.push(#extent)));
        let (number, axis) = self.axis(larger, Some(axis), span);
        (code!(span => #larger.last_moved_to(#number).limited()), axis)
    }
}
