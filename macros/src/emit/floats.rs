//! The variables through which rustc infers the widths of default floats.

use proc_macro2::{Span, TokenStream};

use super::writer::{Var, Writer, code};
use crate::lower::{Id, Width};

impl Writer<'_> {
    /// The variable for a width.
    pub fn floats(&mut self, width: Width, span: Span) -> Var {
        let known = self.widths.iter().find(|&&(other, _)| other == width).map(|&(_, var)| var);
        let var = known.unwrap_or_else(|| {
            let var = self.fresh(Span::call_site());
            self.widths.push((width, var));
            var
        });
        var.at(span)
    }

    /// That of a node.
    pub fn floats_of(&mut self, id: Id) -> Var {
        self.floats(self.graph[id].width, self.graph[id].span)
    }

    /// The argument from which a width is inferred. Each is given once, by what decides it.
    pub fn deciding(&mut self, width: Width, span: Span) -> TokenStream {
        if self.wanted.contains(&width) {
            let var = self.floats(width, span);
            code!(span => #var)
        } else {
            code!(span => __tensor_expr::Floats::OPEN)
        }
    }

    /// The method by which the type in which a stage works decides the widths of its inputs.
    pub fn taking(&mut self, id: Id) -> Option<TokenStream> {
        let (span, width) = (self.graph[id].span, Width::Under(id));
        let var = self.wanted.contains(&width).then(|| self.floats(width, span))?;
        Some(code!(span => .takes(#var)))
    }

    /// Declares all those variables.
    pub fn declare_floats(&mut self) -> TokenStream {
        let (span, graph, mut joins) = (Span::call_site(), self.graph, Vec::new());
        for (id, widths) in &graph.shared_widths {
            let shared = self.floats(Width::Uses(*id), span);
            let uses = widths.iter().map(|&width| self.floats(width, span)).map(|var| code!(span => #var));
            let widest = widest(&uses.collect::<Vec<_>>(), span);
            joins.push(code!(span => __tensor_expr::same(#shared, #widest);));
        }
        let (vars, values): (Vec<_>, Vec<_>) = (self.widths.iter())
            .map(|&(width, var)| match (width, &graph.float) {
                (Width::Plain, Some(float)) => (var, code!(span => __tensor_expr::floats::<#float>())),
                (Width::Plain, None) => (var, code!(span => __tensor_expr::Floats::SINGLE)),
                _ => (var, code!(span => __tensor_expr::Floats::OPEN)),
            })
            .unzip();
        let declared = (!vars.is_empty()).then(|| code!(span => let (#(#vars,)*) = (#(#values,)*);));
        code!(span => #declared #(#joins)*)
    }
}

/// As a balanced tree, which stays within rustc's recursion limit.
fn widest(widths: &[TokenStream], span: Span) -> TokenStream {
    if let [only] = widths {
        return only.clone();
    }
    let (first, second) = widths.split_at(widths.len() / 2);
    let (first, second) = (widest(first, span), widest(second, span));
    code!(span => __tensor_expr::wider(#first, #second))
}
