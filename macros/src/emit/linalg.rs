//! Fourier transforms and linear algebra.

use proc_macro2::TokenStream;

use super::types::axis_number;
use super::writer::{Var, Writer, code, count, integer, name, option};
use crate::lower::{Axis, Id};

/// Each method gives the type of its stage, and the call.
impl Writer<'_> {
    pub fn transform(
        &mut self,
        id: Id,
        function: &str,
        x: Id,
        len: Option<Id>,
        axis: Axis,
    ) -> (TokenStream, TokenStream) {
        let (span, floats, term) = (self.graph[id].span, self.floats_of(id), self.numeric_term(x));
        let complex = (function != "Rfft").then(|| code!(span => .complex()));
        let work = self.working_type(id, &term, code!(span => .read().real().settled(#floats)#complex));
        let (x, (number, axis)) = (self.converted(id, work, x, &term), self.axis(work, Some(axis), span));
        let (ty, len) = match len {
            Some(len) => {
                let (extent, (ty, len)) = (self.extent_of(len, span), self.integer(work, len));
                (code!(span => #ty.part().replace(#number, #extent)), Some(len))
            }
            None if complex.is_none() => {
                (code!(span => #work.complex().replace(#number, __tensor_expr::Dyn)), None)
            }
            None => (code!(span => #work), None),
        };
        let (function, len) = (name(function, span), option(len, span));
        (ty, code!(span => Transform(#x.arg(), __tensor_expr::Fourier::#function, #len, #axis)))
    }

    pub fn linalg(&mut self, id: Id, function: &str, inputs: &[Id]) -> (TokenStream, TokenStream) {
        let span = self.graph[id].span;
        let terms: Vec<_> = inputs.iter().map(|&input| self.numeric_term(input)).collect();
        let matrices = self.working_type(id, &terms[0], code!(span => .read()));
        let matrices = self.matrices(matrices, function);
        let solution =
            terms.get(1).map(|sides| sides.var.at(span)).map(|sides| code!(span => .solution(#sides.ty())));
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        let work = self.bind(span, code!(span => #matrices #solution.real().settled(#floats)#taking));
        let sources = self.all_converted(id, work, inputs, &terms);
        let ty = match function {
            "Det" => code!(span => #work.stack()),
            "Qr" | "Eigh" | "Svd" => code!(span => #work.stack().push(__tensor_expr::Dyn)),
            _ => code!(span => #work),
        };
        let (a, b) = (sources[0], option(sources.get(1).map(|b| code!(span => #b.arg())), span));
        let function = name(function, span);
        (ty, code!(span => Matrices(#a.arg(), __tensor_expr::Linalg::#function, #b)))
    }

    /// Checks that a type has matrices, and makes those square if the function needs that.
    fn matrices(&mut self, ty: Var, function: &str) -> Var {
        let (span, two) = (ty.span(), count(2, ty.span()));
        self.require(ty, span, code!(span => has_at_least(#two)));
        if matches!(function, "Lstsq" | "Qr" | "Svd") {
            ty
        } else {
            self.bind(span, code!(span => #ty.square()))
        }
    }

    pub fn factor(
        &mut self,
        id: Id,
        function: &str,
        [all, a]: [Id; 2],
        number: usize,
    ) -> (TokenStream, TokenStream) {
        let (span, (all, ty), a) = (self.graph[id].span, self.unchanged(id, all), self.source(a));
        let [rows, cols] = [-2, -1]
            .map(|number| axis_number(Axis { number, span }))
            .map(|number| code!(span => .push(#a.ty().axis(#number))));
        let (new, none, one) = (code!(span => .push(__tensor_expr::Dyn)), count(0, span), count(1, span));
        let axes = match (function, number) {
            ("Eigh", 0) => rows,
            ("Eigh", _) => code!(span => #rows #cols),
            (_, 0) => code!(span => #rows #new),
            ("Svd", 1) => new,
            _ => code!(span => #new #cols),
        };
        let (function, number) = (name(function, span), integer(number as i128, span));
        (
            code!(span => #ty.between(#none, #one)#axes),
            code!(span => Factor(#all.arg(), #a.arg(), __tensor_expr::Linalg::#function, #number)),
        )
    }
}
