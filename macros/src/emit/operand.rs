//! Operands: how the user's variables are borrowed.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;

use super::writer::{Part, Term, Var, Writer, code};
use crate::lower::{Id, Place};
use crate::syntax::{Operand, followed};

impl Writer<'_> {
    /// A place as a Rust expression. In one statement, Rust's brackets with the same text are evaluated once.
    pub fn place(&mut self, place: &Place, is_mutable: bool, span: Span) -> TokenStream {
        match place {
            Place::Rust(operand) => {
                operand
                    .indices()
                    .filter(|_| !is_mutable && !operand.is_escape)
                    .for_each(|count| self.index(operand, count, false, span));
                self.through(operand, operand.members.len(), is_mutable)
            }
            Place::Local(id) => {
                self.tensors[*id].iter().map(|tensor| tensor.at(span).into_token_stream()).collect()
            }
        }
    }

    /// The longest part of an operand, of up to `count` members, to which the statement has a reference.
    fn known(&self, operand: &Operand, count: usize, is_mutable: bool) -> Option<(usize, Var)> {
        let suits = |(other, own, mutable, _): &&(Operand, usize, bool, Var)| {
            *own <= count && *mutable >= is_mutable && operand.starts_like(other, *own)
        };
        self.indexed.iter().filter(suits).map(|&(_, own, _, var)| (own, var)).max_by_key(|&(own, _)| own)
    }

    /// An operand up to that many members.
    fn through(&self, operand: &Operand, count: usize, is_mutable: bool) -> TokenStream {
        match self.known(operand, count, is_mutable) {
            Some((known, var)) if known == count => code!(Span::call_site() => (*#var)),
            Some((known, var)) => followed(var.into_token_stream(), &operand.members[known..count]),
            None => followed(operand.head.clone(), &operand.members[..count]),
        }
    }

    /// Borrows that part of an operand for the rest of the statement, unless it has been.
    pub fn index(&mut self, operand: &Operand, count: usize, is_mutable: bool, span: Span) {
        if self.known(operand, count, is_mutable).is_none_or(|(known, _)| known < count) {
            let (place, keyword) =
                (self.through(operand, count, is_mutable), is_mutable.then(|| code!(span => mut)));
            let var = self.declare(span, code!(span => &#keyword #place));
            self.indexed.push((operand.clone(), count, is_mutable, var));
        }
    }

    /// The type of `typed`, with each `Fixed<1>` in the form that broadcasts.
    pub fn type_with_ones(typed: Var, span: Span) -> TokenStream {
        code!(span => #typed.ty().one0().one1().one2().one3().one4().one5())
    }

    /// Borrows an operand, and gives the reference and the source.
    pub fn borrow(&mut self, place: &Place, span: Span) -> (Var, Var) {
        let bind = if matches!(place, Place::Rust(Operand { is_escape: true, .. })) {
            Self::enter
        } else {
            Self::declare
        };
        let place = self.place(place, false, span);
        let reference = bind(self, span, code!(span => &#place));
        let probed = self.bind(span, code!(span => #reference.probe_tensor_expr_operand().operand()));
        let ty = self.bind(span, Self::type_with_ones(probed, span));
        (reference, self.bind(span, code!(span => #probed.retyped(#ty))))
    }

    /// An operand that is spelt like the `target` gives up its borrow. It is copied, unless it `is_reread`.
    /// One that the statement has read already is not read again, since nothing can have changed it.
    pub fn operand(&mut self, id: Id, place: &Place, target: Option<&Place>, is_reread: bool) -> Var {
        let (graph, role) = (self.graph, target.map(|_| is_reread));
        if let Some(&(.., source)) =
            self.borrowed.iter().find(|&&(other, theirs, _)| theirs == role && graph.is_same(id, other))
        {
            return source.at(graph[id].span);
        }
        let source = self.borrow_operand(id, place, target, is_reread);
        if !graph.runs_code {
            self.borrowed.push((id, role, source));
        }
        source
    }

    fn borrow_operand(&mut self, id: Id, place: &Place, target: Option<&Place>, is_reread: bool) -> Var {
        let (span, site) = (self.graph[id].span, self.site(id));
        let (reference, source) = self.borrow(place, span);
        let Some(target) = target.map(|target| self.place(target, false, span)) else { return source };
        self.target_reads.push(reference);
        let is_target = if is_reread {
            code!(span => __tensor_expr::same_place(#reference, &#target))
        } else {
            code!(span => false)
        };
        self.bind(span, self.attempt(span, code!(span => __tensor_expr::detach(#site, #is_target, #source))))
    }

    /// The term for an operand that is `target`, in the region that overwrites it.
    pub fn overwritten(&mut self, place: &Place, target: &Place, span: Span) -> Term {
        let ((reference, source), target) = (self.borrow(place, span), self.place(target, false, span));
        self.target_reads.push(reference);
        let term =
            code!(span => __tensor_expr::overwritten(::core::ptr::addr_eq(#reference, &#target), #source));
        Term::leaf(self.bind(span, term), Part::Target)
    }

    /// Keeps the target borrowed up to here, so that braces cannot write it between its reads and its assignment.
    pub fn end_target_reads(&mut self, span: Span) {
        for reference in std::mem::take(&mut self.target_reads) {
            self.check(span, code!(span => __tensor_expr::still_read(#reference)));
        }
    }
}
