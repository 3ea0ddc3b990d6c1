//! The selectors that are written as functions.

use proc_macro2::{Span, TokenStream};

use super::writer::{Var, Writer, code, count, extent, integer};
use crate::lower::{Along, Axis, ViewFunction};

impl Writer<'_> {
    /// The runtime's selector, and the type of what it selects from a value of the type `whole`.
    pub fn reindexer(
        &mut self,
        whole: Var,
        function: &ViewFunction,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        match *function {
            ViewFunction::Unsqueeze(axis) => {
                let (ty, axis) = self.inserted(whole, axis, extent(Some(1), span), span);
                (code!(span => UnitAxis::<#axis, false>), ty)
            }
            ViewFunction::Squeeze(axis) => {
                let (number, axis) = self.axis(whole, Some(axis), span);
                (code!(span => UnitAxis::<#axis, true>), code!(span => #whole.squeeze(#number)))
            }
            ViewFunction::Windows { size, step, axis } => {
                let (window, (number, axis)) = (self.extent_of(size, span), self.axis(whole, axis, span));
                let ty = [size].into_iter().chain(step).fold(whole, |ty, number| self.integer(ty, number).0);
                let [size, step] = [Some(size), step].map(|number| self.argument(number, span));
                let ty = code!(span => #ty.replace(#number, __tensor_expr::Dyn).push(#window).limited());
                (code!(span => Windows::<#axis, _, _>(#size, #step)), ty)
            }
            ViewFunction::Diagonal => {
                let [none, two] = [0, 2].map(|number| count(number, span));
                self.require(whole, span, code!(span => has_at_least(#two)));
                (code!(span => Diagonal), code!(span => #whole.between(#none, #two).push(__tensor_expr::Dyn)))
            }
            ViewFunction::Along(part, axis) => self.along(whole, part, axis, span),
            ViewFunction::Resized { ref sizes, stretches } => {
                let (ty, sizes) = self.extents(whole, sizes, span);
                if stretches {
                    self.check(span, code!(span => #whole.fills(#ty)));
                }
                (code!(span => Resized::<#stretches, _>(&#sizes)), code!(span => #ty))
            }
            ViewFunction::Vector => {
                let one = count(1, span);
                self.require(whole, span, code!(span => has_rank(#one)));
                (subscript(&[], false, span), code!(span => #whole))
            }
            ViewFunction::Triples => {
                self.axis(whole, Some(Axis { number: -1, span }), span);
                (code!(span => Triples), code!(span => #whole.triples()))
            }
            ViewFunction::Agreeing { other, ref letters } => self.agreeing(whole, other, letters, span),
        }
    }

    /// A slice of one axis, as a subscript.
    fn along(
        &mut self,
        whole: Var,
        part: Along,
        axis: Option<Axis>,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let ((number, _), at) = (self.axis(whole, axis, span), axis.map_or(0, |axis| axis.number));
        let [one, last] = [1, -1]
            .map(|value| integer(value, span))
            .map(|value| code!(span => __tensor_expr::item::Int::<#value>));
        let resized = code!(span => #whole.replace(#number, __tensor_expr::Dyn));
        let (slice, ty) = match part {
            Along::Whole => (code!(span => All), code!(span => #whole)),
            Along::Reversed => (code!(span => Slice((), (), #last)), code!(span => #whole)),
            Along::WithoutFirst => (code!(span => Slice(#one, (), ())), resized),
            Along::WithoutLast => (code!(span => Slice((), #last, ())), resized),
        };
        let others = vec![code!(span => All); if at < 0 { !at } else { at } as usize];
        let items =
            if at < 0 { [vec![code!(span => Ellipsis), slice], others] } else { [others, vec![slice]] };
        (subscript(&items.concat(), false, span), ty)
    }
}

/// The selector with these items, or with these indices of `at` if it `is_paired`.
pub fn subscript(items: &[TokenStream], is_paired: bool, span: Span) -> TokenStream {
    let items = items
        .iter()
        .rfold(code!(span => ()), |rest, item| code!(span => (__tensor_expr::item::#item, #rest)));
    code!(span => Subscript::<_, #is_paired>(#items))
}
