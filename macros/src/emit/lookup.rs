//! The stages that look elements up, or count them.

use proc_macro2::TokenStream;

use super::writer::{Var, Writer, code, count, name};
use crate::lower::{Axis, Id, Lookup};

/// Each method gives the type of its stage, and the call.
impl Writer<'_> {
    pub fn lookup(&mut self, id: Id, lookup: Lookup, arguments: &[Id]) -> (TokenStream, TokenStream) {
        let (span, is_interp) = (self.graph[id].span, matches!(lookup, Lookup::Interp));
        let term = if is_interp { Self::numeric_term } else { Self::term };
        let terms: Vec<_> = arguments.iter().map(|&argument| term(self, argument)).collect();
        let types: Vec<Var> =
            terms.iter().map(|term| self.working_type(id, term, TokenStream::new())).collect();
        let mut tables: Vec<_> =
            types.iter().zip(arguments).map(|(ty, &argument)| ty.at(self.graph[argument].span)).collect();
        let (x, one) =
            (tables.remove(usize::from(matches!(lookup, Lookup::Searchsorted { .. }))), count(1, span));
        tables
            .iter()
            .for_each(|&table| self.require(table, table.span(), code!(table.span() => has_rank(#one))));
        let (floats, taking, real) =
            (self.floats_of(id), self.taking(id), is_interp.then(|| code!(span => .real())));
        let work = self.bind(
            span,
            code!(span => #x #(.beside(#tables).argument(#tables))* #real.settled(#floats)#taking),
        );
        let sources = self.all_converted(id, work, arguments, &terms);
        let (args, table) = (code!(span => #(#sources.arg()),*), tables[0]);
        let originals = code!(span => [#table.dtype(), #x.dtype()]);
        match lookup {
            Lookup::Searchsorted { is_right } => (
                code!(span => #work.of::<::core::primitive::usize>()),
                code!(span => Searchsorted(#args, #work.instance(), #originals, #is_right)),
            ),
            Lookup::Isin => (
                code!(span => #work.of::<::core::primitive::bool>()),
                code!(span => Isin(#args, #work.instance(), #work.instance(), #originals)),
            ),
            Lookup::Interp => (code!(span => #work), code!(span => Interp(#args, #work.instance()))),
        }
    }

    pub fn take_along(
        &mut self,
        id: Id,
        [x, positions]: [Id; 2],
        axis: Option<Axis>,
    ) -> (TokenStream, TokenStream) {
        let (span, (x, whole)) = (self.graph[id].span, self.unchanged(id, x));
        let (positions, theirs) = self.working(id, positions, code!(span => .plain().whole()));
        let (number, axis) = self.axis(whole, axis, span);
        self.require(theirs, span, code!(span => has_rank(#whole.rank())));
        let axes = code!(span => #whole.replace(#number, __tensor_expr::One).of::<::core::primitive::bool>().broadcast(#theirs));
        (
            code!(span => #whole.argument(#theirs).scalar().followed_by(#axes)),
            code!(span => TakeAlong(#x.arg(), #positions.arg(), #axis)),
        )
    }

    /// `bincount`, or `histogram` if there is a `range`.
    pub fn counts(&mut self, id: Id, x: Id, bins: Id, range: &[Id]) -> (TokenStream, TokenStream) {
        let (span, floats) = (self.graph[id].span, self.floats_of(id));
        let (function, work) = if range.is_empty() {
            ("Bincount", code!(span => .plain().whole()))
        } else {
            ("Histogram", code!(span => .averaged(#floats)))
        };
        let ((x, ty), function) = (self.working(id, x, work), name(function, span));
        let (extent, (ty, bins)) = (self.extent_of(bins, span), self.integer(ty, bins));
        let (ends, types): (Vec<_>, Vec<_>) =
            range.iter().map(|&end| self.number(end)).map(|end| (end.arg, end.ty)).unzip();
        (
            code!(span => #ty #(.scalar_argument(#types))*.scalar().push(#extent).of::<::core::primitive::u64>()),
            code!(span => #function(#x.arg(), #ty.instance(), #bins, #(#ends),*)),
        )
    }
}
