//! `einsum`: the type of its result, which has the static extent of each letter.

use proc_macro2::{Literal, Span, TokenStream};
use quote::ToTokens;

use super::types::axis_number;
use super::writer::{Var, Writer, code, count, integer, string};
use crate::lower::{Axis, Id};

/// For each letter so far, the variable whose type is its extent.
type Letters = Vec<(char, Var)>;

impl Writer<'_> {
    pub fn einsum(&mut self, id: Id, subscripts: &[String], operands: &[Id]) -> Var {
        let (span, mut letters, mut unnamed) = (self.graph[id].span, Letters::new(), None);
        let terms: Vec<_> = operands.iter().map(|&operand| self.numeric_term(operand)).collect();
        for ((term, own), &operand) in terms.iter().zip(subscripts).zip(operands) {
            let (at, var) = (self.graph[operand].span, term.var);
            let ty = self.bind(at, code!(at => #var.ty()));
            let dots = self.note_letters(ty, own, &mut letters, at);
            unnamed = Some(self.bind(
                at,
                unnamed.map_or(code!(at => #dots.read()), |all: Var| code!(at => #all.broadcast(#dots))),
            ));
        }
        let (unnamed, result) =
            (unnamed.unwrap_or_else(|| self.fresh(span)).at(span), &subscripts[operands.len()]);
        if !result.contains('.') && subscripts.concat().contains('.') {
            self.require(unnamed, span, code!(span => has_no_unnamed_axes()));
        }
        let (floats, taking) = (self.floats_of(id), self.taking(id));
        let work = self.bind(span, code!(span => #unnamed.numeric().settled(#floats)#taking));
        let axes = axes_of(result, &letters, unnamed, span);
        let ty = self.bind(span, code!(span => #work.scalar()#axes.limited()));
        let sources = self.all_converted(id, work, operands, &terms);
        let args = self.args(&sources, span);
        let subscripts = subscripts.iter().map(|term| string(term, span));
        let operation = code!(span => __tensor_expr::einsum(#work, &[#(#subscripts),*], &#args));
        self.finish_stage(id, "contraction", code!(span => #ty), operation)
    }

    /// Checks the rank of an operand and the extents of its letters, and gives the type of its axes under `...`.
    fn note_letters(&mut self, ty: Var, term: &str, letters: &mut Letters, span: Span) -> TokenStream {
        let (before, after) = term.split_once('.').unwrap_or((term, ""));
        let rank = count(before.len() + after.len(), span);
        self.require(
            ty,
            span,
            if term.contains('.') {
                code!(span => has_at_least(#rank))
            } else {
                code!(span => has_rank(#rank))
            },
        );
        for (letter, number) in before.chars().zip(0..).chain(after.chars().zip(-(after.len() as i32)..)) {
            let (number, known) =
                (axis_number(Axis { number, span }), letters.iter().position(|&(other, _)| other == letter));
            let (mut extent, name) = (code!(span => #ty.axis(#number)), Literal::character(letter));
            if let Some((_, earlier)) = known.map(|at| letters.remove(at)) {
                extent = code!(span => __tensor_expr::letter::<#name, _, _, _>(#earlier, #extent));
            }
            letters.push((letter, self.bind(span, extent)));
        }
        let [before, after] = [before, after].map(|part| count(part.len(), span));
        code!(span => #ty.between(#before, #after))
    }

    /// The selector that checks a side of a plain product against the `other`, and that side's type.
    pub fn agreeing(
        &mut self,
        whole: Var,
        other: Id,
        [ours, theirs]: &[String; 2],
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let (other, mut letters) = (self.source(other), Letters::new());
        let ty = self.bind(span, code!(span => #other.ty()));
        let unnamed = self.note_letters(whole, ours, &mut letters, span);
        self.note_letters(ty, theirs, &mut letters, span);
        let axes = axes_of(ours, &letters, unnamed, span);
        // Any `...` comes first, so the axes are counted from the end.
        let shared = ours.chars().filter(|&letter| letter != '.').filter_map(|letter| {
            let number = |term: &str| Some(integer(term.find(letter)? as i128 - term.len() as i128, span));
            let (ours, theirs, letter) = (number(ours)?, number(theirs)?, Literal::character(letter));
            Some(code!(span => (#letter, #ours, #theirs)))
        });
        (code!(span => Agreeing(&#other, [#(#shared),*])), code!(span => #whole.argument(#ty).scalar()#axes))
    }
}

/// The methods that give a type the axes of a term. `unnamed` is the type of those under its `...`.
fn axes_of(term: &str, letters: &Letters, unnamed: impl ToTokens, span: Span) -> TokenStream {
    let axis = |wanted| match letters.iter().find(|(letter, _)| *letter == wanted) {
        Some((_, extent)) => code!(span => .push(#extent)),
        None => code!(span => .followed_by(#unnamed)),
    };
    term.chars().map(axis).collect()
}
