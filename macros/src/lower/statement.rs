//! Statements and results.

use syn::Result;

use super::functions::{Function, function};
use super::graph::{Assignment, Fused, Graph, Id, Op, Outcome, Place, Step, Storage};
use super::inline::{self, Library};
use super::lowerer::{Bound, Lowerer};
use super::place::Purpose;
use super::storage::{self, Unit};
use super::{depth, floats, small};
use crate::syntax::{self, Binding, Expr, Kind, Program, Statement};

pub fn program(program: Program, library: &Library) -> Result<Graph> {
    let (program, mut lowerer) = (inline::program(program, library)?, Lowerer::default());
    lowerer.graph.float = program.float.clone();
    for (position, statement) in program.statements.iter().enumerate() {
        lowerer.unit.position = position;
        lowerer.statement(statement)?;
    }
    lowerer.unit.position = program.statements.len();
    program.result.iter().try_for_each(|result| lowerer.result(result))?;
    depth::limit(&lowerer.graph, &mut lowerer.units)?;
    floats::decide(&mut lowerer.graph);
    small::mark(&mut lowerer.graph, &lowerer.units);
    storage::decide(&mut lowerer.graph, &lowerer.units);
    storage::repeat_cheap_values(&mut lowerer.graph);
    let runs_code = lowerer.graph.nodes.iter().any(|node| node.op.runs_code());
    Ok(Graph { serial: program.serial, runs_code, ..lowerer.graph })
}

impl Lowerer {
    fn next_unit(&mut self) {
        self.close(Unit { position: self.unit.position, ..Unit::default() });
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match *statement {
            Statement::Let { ref bindings, unpacks, ref value } => {
                let bound = self.bind_all(bindings, unpacks, value)?;
                self.names.extend(bindings.iter().map(|binding| binding.name.clone()).zip(bound));
            }
            Statement::Assign(ref assignment) => {
                let syntax::Assignment { ref target, operator, span, ref value, ref text, commits } =
                    **assignment;
                let (value, (target, spelling)) = (self.value(value)?, self.path(target, Purpose::Write)?);
                self.unit.target = Some((target.place.clone(), spelling));
                let (operator, text) = (updating(operator), text.clone());
                let assignment = Assignment { target, operator, value, span, text, commits };
                self.graph.steps.push(Step::Assign(Box::new(assignment)));
                self.next_unit();
            }
        }
        Ok(())
    }

    fn bind_all(&mut self, bindings: &[Binding], unpacks: bool, value: &Expr) -> Result<Vec<Bound>> {
        let parts =
            match &value.kind {
                _ if !unpacks => std::slice::from_ref(value),
                Kind::Tuple(parts) if parts.len() == bindings.len() => parts,
                Kind::Extern(stage) if stage.is_tuple && stage.outputs.len() == bindings.len() => {
                    let outputs = bindings.iter().zip(self.external(stage, value)?);
                    return outputs.map(|(binding, output)| self.bind(binding, output, value)).collect();
                }
                _ => return Err(value.error(format!(
                    "expected a tuple of {} values; a tensor does not unpack, so write `(x[0], x[1], ..)`",
                    bindings.len()
                ))),
            };
        let bind = |(binding, part)| self.value(part).and_then(|id| self.bind(binding, id, part));
        bindings.iter().zip(parts).map(bind).collect()
    }

    fn bind(&mut self, binding: &Binding, value: Id, expr: &Expr) -> Result<Bound> {
        let id = self.push(Op::Let(value, Storage::Unstored), expr)?;
        self.graph.steps.push(if binding.mutable { Step::Local(id) } else { Step::Let(id) });
        self.unit.binding = (!binding.mutable).then_some(id);
        self.next_unit();
        Ok(if binding.mutable { Bound::Local(id) } else { Bound::Let(id) })
    }

    fn result(&mut self, result: &Expr) -> Result<()> {
        let (outcomes, is_tuple) = match &result.kind {
            Kind::Tuple(parts) => (parts.iter().map(|part| self.outcome(part)).collect::<Result<_>>()?, true),
            Kind::Extern(stage) => {
                (self.external(stage, result)?.into_iter().map(Outcome::Value).collect(), stage.is_tuple)
            }
            _ => (vec![self.outcome(result)?], false),
        };
        self.graph.is_tuple = is_tuple;
        let mut moved = Vec::new();
        for outcome in outcomes {
            let tensor = if let Outcome::Value(id) = outcome { self.existing(id) } else { None };
            let tensor = tensor.filter(|tensor| !moved.contains(tensor));
            moved.extend(tensor);
            self.graph.results.push(tensor.map_or(outcome, Outcome::Moved));
        }
        Ok(())
    }

    fn outcome(&mut self, expr: &Expr) -> Result<Outcome> {
        let outcome = match &expr.kind {
            Kind::Borrow { mutable, place } => Outcome::View {
                path: self.path(place, if *mutable { Purpose::ViewMut } else { Purpose::View })?.0,
                mutable: *mutable,
                text: expr.text.clone(),
            },
            _ => Outcome::Value(self.value(expr)?),
        };
        self.next_unit();
        Ok(outcome)
    }

    /// The node whose tensor holds this value, if the program owns one.
    fn existing(&self, id: Id) -> Option<Id> {
        match self.graph[id].op {
            Op::Operand { place: Place::Local(local), .. } => Some(local),
            Op::Output(..) => Some(id),
            Op::Let(value, _) if matches!(self.graph[value].op, Op::Output(..)) => Some(value),
            _ => None,
        }
    }
}

/// The operation of `operator=`. Plain `=` has none.
fn updating(operator: &str) -> Option<Fused> {
    match function(operator, 2)? {
        Function::Operator(name, _) => Some(Fused::Operator(name)),
        Function::Division(name) => Some(Fused::Division(name)),
        Function::Shift(name) => Some(Fused::Shift(name)),
        _ => None,
    }
}
