//! Lists the names of a program that are variables.

use super::tree::{Expr, Name, Program, Statement};

impl Program {
    /// The names, and how many of them at the start are those that a `let` binds.
    pub fn names(&mut self) -> (Vec<&mut Name>, usize) {
        let (mut names, mut pending): (Vec<&mut Name>, Vec<&mut Expr>) = (Vec::new(), Vec::new());
        for statement in &mut self.statements {
            match statement {
                Statement::Let { bindings, value, .. } => {
                    names.extend(bindings.iter_mut().map(|binding| &mut binding.name));
                    pending.push(value);
                }
                Statement::Assign { target, value, .. } => pending.extend([target, value]),
            }
        }
        pending.extend(&mut self.result);
        let bindings = names.len();
        while let Some(expr) = pending.pop() {
            let (own, children) = expr.kind.parts();
            names.extend(own);
            pending.extend(children);
        }
        (names, bindings)
    }
}
