//! Turns an assignment of a tuple into plain statements.

use proc_macro2::Ident;
use syn::Result;

use super::Inliner;
use crate::lower::place::{SUBSCRIPT_WORDS, base_of, root_of};
use crate::syntax::{Assignment, Expr, Kind, NEW_AXIS, Name, Statement};

impl Inliner<'_> {
    /// `(a, b) = (e, f)`. The values and the indices are read, each write but the first is rehearsed, and then all are made.
    pub(super) fn assign_all(
        &mut self,
        Assignment { target, operator, span, mut value, .. }: Assignment,
    ) -> Result<()> {
        let (Kind::Tuple(mut targets), name) = (target.kind, &Ident::new("value", span)) else {
            return Ok(());
        };
        if !operator.is_empty() {
            return Err(syn::Error::new(
                span,
                format!("a tuple takes only `=`; write a statement for each `{operator}=`"),
            ));
        }
        let values = match &value.kind {
            Kind::Extern(stage) if stage.is_tuple && stage.outputs.len() == targets.len() => {
                let (bindings, aliases) =
                    targets.iter().map(|_| self.variable(name, &value)).collect::<Result<_>>()?;
                self.statements.push(Statement::Let { bindings, unpacks: true, value: Box::new(value) });
                aliases
            }
            Kind::Tuple(parts) if parts.len() == targets.len() => {
                self.bind(&mut value, name, false)?;
                value.kind.parts().1.into_iter().map(|part| part.clone()).collect::<Vec<_>>()
            }
            _ => {
                return Err(
                    value.error(format!("expected a tuple of {} values, one for each target", targets.len()))
                );
            }
        };
        refuse_unstable(&targets)?;
        targets.iter_mut().try_for_each(|target| self.bind_indices(target, name))?;
        let assignment = |commits, (target, value): (&Expr, &Expr)| {
            let text = format!("{} = {}", target.text, value.text);
            Statement::Assign(Box::new(Assignment {
                target: target.clone(),
                operator,
                span,
                value: value.clone(),
                text,
                commits,
            }))
        };
        self.statements.extend(targets.iter().zip(&values).skip(1).map(|pair| assignment(false, pair)));
        self.statements.extend(targets.iter().zip(&values).map(|pair| assignment(true, pair)));
        Ok(())
    }

    /// Reads the indices of a target now.
    fn bind_indices(&mut self, target: &mut Expr, name: &Ident) -> Result<()> {
        let Some(base) = base_of(target).map(std::ptr::from_ref) else { return Ok(()) };
        let has_indices = !matches!(&target.kind, Kind::Call(call) if call.name != "at");
        for part in target.kind.parts().1 {
            let (is_base, is_new_axis) = (std::ptr::eq(part, base), NEW_AXIS.contains(&part.text.as_str()));
            match &mut part.kind {
                _ if is_base => self.bind_indices(part, name)?,
                _ if !has_indices || is_new_axis => {}
                Kind::Call(call) if SUBSCRIPT_WORDS.contains(&call.name.as_str()) => {
                    call.arguments.iter_mut().try_for_each(|index| self.bind(index, name, false))?;
                }
                _ => self.bind(part, name, false)?,
            }
        }
        Ok(())
    }
}

/// Refuses the targets of a tuple that might not be the same place each time that they are named.
fn refuse_unstable(targets: &[Expr]) -> Result<()> {
    let roots = || {
        targets.iter().map(root_of).filter_map(|root| {
            if let Kind::Operand(operand) = &root.kind { Some((root, operand)) } else { None }
        })
    };
    let is_written = |name: &Name| roots().any(|(_, operand)| operand.variable.as_ref() == Some(name));
    match roots().find(|(_, operand)| operand.runs_code() || operand.free.iter().any(is_written)) {
        Some((root, _)) => Err(root.error(
            "this place may change while the tuple is assigned; borrow it before the macro, with `&mut`",
        )),
        None => Ok(()),
    }
}
