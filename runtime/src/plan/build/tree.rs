//! What a region tells the planner about itself.

use smallvec::SmallVec;

use crate::element::DType;
use crate::kernel::Kernel;

#[derive(Clone, Copy)]
pub(super) enum Term<Input> {
    Input(Input, DType),
    Scalar,
    Target,
    Apply { arity: usize, text: &'static str },
}

/// A region's tree in postfix order. Shapes and layouts meet operation by operation, and an error names the
/// one that failed.
pub struct Tree<'a, Input> {
    /// `None` if the region only copies its input.
    kernel: Option<&'a dyn Kernel>,
    dtype: DType,
    pub(super) terms: SmallVec<[Term<Input>; 36]>,
    pub(super) fault: Option<&'static str>,
    several_faults: bool,
    opaque: bool,
}

impl<'a, Input: Copy> Tree<'a, Input> {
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
    pub fn input(&mut self, source: Input, dtype: DType) {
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

    pub fn inputs(&self) -> impl Iterator<Item = (Input, DType)> {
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
