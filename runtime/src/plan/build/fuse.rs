//! Elementwise nodes: a region of the user's expression, or a library routine.

use smallvec::SmallVec;

use super::tree::Term;
use super::{Arg, Builder, Description};
use crate::element::DType;
use crate::error::Result;
use crate::kernel::Routine;
use crate::ops::math::Binary;
use crate::plan::graph::{Id, Ids, Op};
use crate::strided::{Extents, Layout};

type Form = (Extents, Layout);

fn meet(mut forms: impl Iterator<Item = Form>) -> Result<Form> {
    let (mut extents, mut layout) = forms.next().unwrap_or((Extents::SCALAR, Layout::NONE));
    for (theirs, names) in forms {
        (extents, layout) = (extents.broadcast(&theirs)?, layout.merge(names)?);
    }
    Ok((extents, layout.covering(extents.rank())))
}

impl<'a> Builder<'a> {
    /// Adds a source that describes itself.
    pub fn region(&mut self, source: Arg<'a>) -> Result<Id> {
        let region = &mut Description::new();
        assert!(source.describe(region), "only a constant is wider than its tag");
        let mut inputs = Ids::new();
        for (source, dtype) in region.inputs() {
            inputs.push(self.typed(source, dtype)?);
        }
        let Some(kernel) = region.kernel() else { return Ok(inputs[0]) };
        // Without names, and without an error to place, the order of the operations does not matter.
        let unnamed = inputs.iter().all(|&input| self[input].layout.is_none());
        let has_target = region.terms.iter().any(|term| matches!(term, Term::Target));
        let quick = if unnamed && !has_target { self.meet(&inputs).ok() } else { None };
        let (extents, layout) = quick.map_or_else(|| self.meet_in_order(region, &inputs), Ok)?;
        let id = self.push(
            Op::Fused { kernel, fault: region.fault, opaque: region.is_opaque() },
            region.dtype(),
            extents,
            &inputs,
        );
        self[id].layout = layout;
        Ok(id)
    }

    fn meet(&self, inputs: &[Id]) -> Result<Form> {
        meet(inputs.iter().map(|&input| (self[input].extents, self[input].layout)))
    }

    fn meet_in_order(&mut self, region: &Description<'_>, mut inputs: &[Id]) -> Result<Form> {
        let mut stack = SmallVec::<[Form; 8]>::new();
        for term in &region.terms {
            let form = match *term {
                Term::Input(..) => self.meet(inputs.split_off(..1).unwrap_or_default()),
                Term::Scalar => self.meet(&[]),
                Term::Target => self.whole_target().and_then(|target| self.meet(&[target])),
                Term::Apply { arity, text } => {
                    meet(stack.drain(stack.len() - arity..)).map_err(|error| error.during(text))
                }
            };
            stack.push(form?);
        }
        meet(stack.into_iter())
    }

    /// A math stage on inputs of one type.
    pub fn math(&mut self, routine: impl Fn(DType) -> Routine, inputs: &[Id]) -> Result<Id> {
        let dtype = self[inputs[0]].dtype;
        let is_float = matches!(dtype, DType::F32 | DType::F64);
        let accepted = match routine(dtype) {
            Routine::Binary(function, _) => {
                inputs.len() == 2 && (is_float || function == Binary::Pow && dtype.is_integer())
            }
            Routine::Subtract(_) | Routine::Divide(_) | Routine::SquaredDifference(_) => {
                inputs.len() == 2 && is_float
            }
            Routine::Unary(..) | Routine::DivideBy(..) | Routine::SquareRoot(_) => {
                inputs.len() == 1 && is_float
            }
            _ => false,
        };
        assert!(
            accepted && inputs.iter().all(|&input| self[input].dtype == dtype),
            "the inputs of a math stage"
        );
        // SAFETY: the inputs were just checked, and each of these routines gives their type.
        unsafe { self.routine(routine(dtype), dtype, inputs) }
    }

    /// # Safety
    /// `inputs` have the types that `routine` takes, and it gives `dtype`.
    pub(super) unsafe fn routine(&mut self, routine: Routine, dtype: DType, inputs: &[Id]) -> Result<Id> {
        let (extents, layout) = self.meet(inputs)?;
        let id = self.push(Op::Routine(routine), dtype, extents, inputs);
        self[id].layout = layout;
        Ok(id)
    }
}
