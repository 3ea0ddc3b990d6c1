//! Lists what a program names: its variables, and the user's functions that it calls.

use proc_macro2::TokenStream;

use super::tree::{Binding, Expr, Function, Invoke, Kind, Name, Program, Statement};

impl Statement {
    /// The names that it binds, and the expressions directly in it.
    pub fn parts(&mut self) -> (&mut [Binding], Vec<&mut Expr>) {
        match self {
            Self::Let { bindings, value, .. } => (bindings, vec![value]),
            Self::Assign(assignment) => (&mut [], vec![&mut assignment.value, &mut assignment.target]),
        }
    }
}

impl Program {
    fn parts(&mut self) -> (Vec<&mut Name>, Vec<&mut Expr>) {
        let (mut names, mut exprs) = (Vec::new(), Vec::new());
        for (bindings, own) in self.statements.iter_mut().map(Statement::parts) {
            names.extend(bindings.iter_mut().map(|binding| &mut binding.name));
            exprs.extend(own);
        }
        exprs.extend(&mut self.result);
        (names, exprs)
    }

    /// The names, and how many of them at the start are those that a `let` binds.
    pub fn names(&mut self) -> (Vec<&mut Name>, usize) {
        let (mut names, mut pending) = self.parts();
        let bindings = names.len();
        while let Some(expr) = pending.pop() {
            let (own, children) = expr.kind.parts();
            names.extend(own);
            pending.extend(children);
        }
        (names, bindings)
    }

    /// Calls `visit` with each expression.
    pub fn each(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        let mut pending = self.parts().1;
        while let Some(expr) = pending.pop() {
            visit(expr);
            pending.extend(expr.kind.parts().1);
        }
    }

    /// One call of each of the user's functions.
    pub fn callees(&mut self) -> Vec<Callee> {
        let mut callees = Vec::<Callee>::new();
        self.each(&mut |expr| {
            if let Kind::Invoke(call) = &expr.kind
                && callees.iter().all(|callee| callee.key != call.key())
            {
                callees.push(Callee { key: call.key(), path: call.path.clone(), known: call.known.clone() });
            }
        });
        callees
    }
}

/// A function as some calls name it. The fields are those of an [`Invoke`].
pub struct Callee {
    pub key: String,
    pub path: TokenStream,
    pub known: Option<TokenStream>,
}

impl Invoke {
    /// Text that two calls share only if they are of one function.
    pub fn key(&self) -> String {
        match self.path.clone().into_iter().next() {
            _ if self.known.is_some() => String::new(),
            // Every crate's is spelt alike.
            Some(first) if first.to_string() == "$crate" => format!("{} {:?}", self.path, first.span()),
            _ => self.path.to_string(),
        }
    }
}

impl Function {
    /// As for a program, with the parameters among what is bound.
    pub fn names(&mut self) -> (Vec<&mut Name>, usize) {
        let ((names, bindings), count) = (self.body.names(), self.parameters.len());
        (self.parameters.iter_mut().chain(names).collect(), count + bindings)
    }
}
