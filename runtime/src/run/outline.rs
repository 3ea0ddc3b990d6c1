//! Broadcasts the inputs of a formula, and names the operation at which that fails.

use smallvec::SmallVec;

use super::value::Value;
use crate::error::{Error, Result, error};
use crate::nest::Summary;
use crate::strided::{Extents, Layout};

/// What the macro tells of a formula, for its errors.
pub struct Outline {
    pub text: &'static str,
    /// The text of the operation that may divide by zero, or of one around all that may.
    pub division: &'static str,
    /// The operations in postfix order.
    pub steps: &'static [Step],
}

pub enum Step {
    Input(u8),
    Scalar,
    /// The whole target, of which the nest reads the element that it overwrites.
    Target,
    /// An operation on that many values, and its text.
    Apply(u8, &'static str),
}

/// The error of a nest that has met a zero divisor.
#[cold]
pub(super) fn divided_by_zero(text: &'static str) -> Error {
    error!(DivideByZero, "an integer is divided by zero").during(text)
}

type Met = (Extents, Layout);

fn meet(mut all: impl Iterator<Item = Met>) -> Result<Met> {
    let (mut extents, mut layout) = all.next().unwrap_or((Extents::SCALAR, Layout::NONE));
    for (theirs, names) in all {
        (extents, layout) = (extents.broadcast(&theirs)?, layout.merge(names)?);
    }
    Ok((extents, layout.covering(extents.rank())))
}

impl Outline {
    /// For an operation of the library.
    #[inline(always)]
    pub(crate) fn plain(text: &'static str) -> Self {
        Self { text, division: text, steps: &[] }
    }

    /// The extents and the layout of a formula of `inputs`, to which each that it reads broadcasts.
    pub(super) fn meet(
        &self,
        summary: &Summary,
        inputs: &[Value<'_>],
        target: Option<&Value<'_>>,
    ) -> Result<Met> {
        let read = || {
            inputs.iter().enumerate().filter_map(|(k, input)| {
                assert_eq!(input.dtype, summary.dtype_of(k)?, "the element type of an input");
                Some(input)
            })
        };
        let at_once = meet(read().map(|input| (input.extents, input.layout)));
        // Without names, and without an error to place, the order of the operations does not matter.
        if self.steps.is_empty()
            || at_once.is_ok() && read().chain(target).all(|input| input.layout.is_none())
        {
            return at_once;
        }
        let (_, layout) = self.meet_in_order(inputs, target)?;
        Ok((meet(read().map(|input| (input.extents, Layout::NONE)))?.0, layout))
    }

    pub(super) fn meet_in_order(&self, inputs: &[Value<'_>], target: Option<&Value<'_>>) -> Result<Met> {
        let mut stack = SmallVec::<[Met; 8]>::new();
        for step in self.steps {
            let met = match *step {
                Step::Input(k) => {
                    meet(inputs.get(usize::from(k)).map(|input| (input.extents, input.layout)).into_iter())
                }
                Step::Scalar => meet(std::iter::empty()),
                Step::Target => meet(target.map(|target| (target.extents, target.layout)).into_iter()),
                Step::Apply(arity, text) => {
                    meet(stack.drain(stack.len() - usize::from(arity)..)).map_err(|error| error.during(text))
                }
            };
            stack.push(met?);
        }
        meet(stack.into_iter())
    }
}
