//! Elementwise nodes: a region of the user's expression, or a library routine.

use smallvec::SmallVec;

use super::{Arg, Builder};
use crate::element::DType;
use crate::error::Result;
use crate::kernel::{Kernel, Routine};
use crate::ops::math::Binary;
use crate::plan::graph::{Id, Ids, Op};
use crate::strided::{Extents, Layout};

#[derive(Clone, Copy)]
enum Term<'a> {
    Input(Arg<'a>, DType),
    Scalar,
    Target,
    Apply { arity: usize, text: &'static str },
}

/// A region's tree in postfix order. Shapes and layouts meet operation by operation, and an error names the
/// one that failed.
pub struct Description<'a> {
    /// `None` if the region only copies its input.
    kernel: Option<&'a dyn Kernel>,
    dtype: DType,
    terms: SmallVec<[Term<'a>; 36]>,
    fault: Option<&'static str>,
    several_faults: bool,
    opaque: bool,
}

impl<'a> Description<'a> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            kernel: None,
            dtype: DType::Bool,
            terms: SmallVec::new(),
            fault: None,
            several_faults: false,
            opaque: false,
        }
    }

    /// # Safety
    /// `kernel` takes the described inputs, and gives `dtype`. Without one, there is one input, of that type.
    #[inline]
    pub unsafe fn computed_by(&mut self, kernel: Option<&'a dyn Kernel>, dtype: DType) {
        (self.kernel, self.dtype) = (kernel, dtype);
    }

    pub fn kernel(&self) -> Option<&'a dyn Kernel> {
        self.kernel
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The kernel's next input.
    pub fn input(&mut self, source: Arg<'a>, dtype: DType) {
        self.terms.push(Term::Input(source, dtype));
    }

    /// Asks for the last input in another type, which only a list can give.
    pub fn retype(&mut self, dtype: DType) {
        let Some(Term::Input(_, wanted)) = self.terms.last_mut() else {
            panic!("only an input can be retyped")
        };
        *wanted = dtype;
    }

    /// A value that the kernel holds itself.
    pub fn scalar(&mut self) {
        self.terms.push(Term::Scalar);
    }

    /// The whole target, of which the kernel reads the element that it overwrites.
    pub fn target(&mut self) {
        self.terms.push(Term::Target);
    }

    /// An operation on the last `arity` values, which may be a division that meets a zero, or the user's closure.
    pub fn apply(&mut self, arity: usize, text: &'static str, may_fault: bool, opaque: bool) {
        self.opaque |= opaque;
        self.terms.push(Term::Apply { arity, text });
        // With two such divisions, only an operation around both can be named.
        self.several_faults |= may_fault && self.fault.is_some();
        if may_fault || self.several_faults {
            self.fault = Some(text);
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = (Arg<'a>, DType)> {
        self.terms.iter().filter_map(|term| {
            if let Term::Input(source, dtype) = *term { Some((source, dtype)) } else { None }
        })
    }

    pub fn may_fault(&self) -> bool {
        self.fault.is_some()
    }

    pub fn is_opaque(&self) -> bool {
        self.opaque
    }
}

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
        let Some(kernel) = region.kernel else { return Ok(inputs[0]) };
        // Without names, and without an error to place, the order of the operations does not matter.
        let unnamed = inputs.iter().all(|&input| self[input].layout.is_none());
        let has_target = region.terms.iter().any(|term| matches!(term, Term::Target));
        let quick = if unnamed && !has_target { self.meet(&inputs).ok() } else { None };
        let (extents, layout) = quick.map_or_else(|| self.meet_in_order(region, &inputs), Ok)?;
        let id = self.push(
            Op::Fused { kernel, fault: region.fault, opaque: region.opaque },
            region.dtype,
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
