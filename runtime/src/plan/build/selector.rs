//! Subscripts, `at` and transposes, as an expansion describes them.

use super::Arg;
use crate::strided::Bounds;

/// An order of axes.
#[derive(Clone, Copy)]
pub enum Order {
    Reversed,
    LastTwoSwapped,
    Numbers(&'static [i32]),
    Names(&'static str),
}

/// One entry of a subscript.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// Start, stop and step.
    Slice([Option<Arg<'a>>; 3]),
    /// Start and end, and whether the end is included.
    Range([Option<Arg<'a>>; 2], bool),
    Index(Arg<'a>, Bounds),
    Newaxis(Option<u8>),
    Ellipsis,
}

/// One step from an operand to a target. No step reaches an element twice, except through an index tensor.
#[derive(Clone, Copy)]
pub enum Selector<'a> {
    Subscript(&'a [Item<'a>]),
    At(&'a [(Arg<'a>, Bounds)]),
    Permute(Order),
}

impl<'a> Selector<'a> {
    pub fn visit_inputs(&self, visit: &mut dyn FnMut(Arg<'a>)) {
        match *self {
            Self::Subscript(items) => items.iter().for_each(|item| match item {
                Item::Slice(parts) => parts.iter().flatten().for_each(|&part| visit(part)),
                Item::Range(parts, _) => parts.iter().flatten().for_each(|&part| visit(part)),
                Item::Index(index, _) => visit(*index),
                Item::Newaxis(_) | Item::Ellipsis => {}
            }),
            Self::At(indices) => indices.iter().for_each(|&(index, _)| visit(index)),
            Self::Permute(_) => {}
        }
    }
}
