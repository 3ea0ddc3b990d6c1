//! The axes that a node names, and the selections that it makes.

use proc_macro2::Span;

use super::Id;

#[derive(Clone, Copy)]
pub struct Axis {
    pub number: i32,
    pub span: Span,
}

pub enum Axes {
    All,
    Numbers(Vec<Axis>),
    Names(String, Span),
}

pub enum Selector {
    Subscript(Vec<(Item, Span)>),
    At(Vec<Pick>),
    /// `Axes::All` reverses them.
    Permute(Axes),
    LastTwoSwapped,
    Function(ViewFunction),
}

/// A selector that is written as a function. Where an `axis` is `None`, the operand must have just one.
pub enum ViewFunction {
    Unsqueeze(Axis),
    Squeeze(Axis),
    Windows {
        size: Id,
        step: Option<Id>,
        axis: Option<Axis>,
    },
    Diagonal,
    Along(Along, Option<Axis>),
    /// `reshape` as a view, and `broadcast_to` if it `stretches`.
    Resized {
        sizes: Vec<Id>,
        stretches: bool,
    },
    /// This and the next two only check. This one wants a rank of 1.
    Vector,
    /// A last axis of 3.
    Triples,
    /// The letters of an `einsum`: the operand's own, and those of the `other` value.
    Agreeing {
        other: Id,
        letters: [String; 2],
    },
}

/// What is kept of one axis.
#[derive(Clone, Copy)]
pub enum Along {
    Whole,
    Reversed,
    WithoutFirst,
    WithoutLast,
}

pub enum Item {
    Slice([Option<Id>; 3]),
    Range { bounds: [Option<Id>; 2], inclusive: bool },
    Index(Pick),
    Newaxis(Option<u8>),
    Ellipsis,
}

#[derive(Clone, Copy)]
pub struct Pick {
    pub index: Id,
    /// `Clamped`, `Wrapped` or `Dropped`.
    pub bounds: Option<&'static str>,
}

impl Axes {
    /// How many are listed.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::All => None,
            Self::Numbers(numbers) => Some(numbers.len()),
            Self::Names(names, _) => Some(names.len()),
        }
    }
}

impl Selector {
    /// Its run-time arguments.
    pub fn inputs(&self) -> Vec<Id> {
        let of_item = |(item, _): &(Item, Span)| match item {
            Item::Slice(parts) => parts.iter().flatten().copied().collect(),
            Item::Range { bounds, .. } => bounds.iter().flatten().copied().collect(),
            Item::Index(pick) => vec![pick.index],
            Item::Newaxis(_) | Item::Ellipsis => Vec::new(),
        };
        match self {
            Self::Subscript(items) => items.iter().flat_map(of_item).collect(),
            Self::At(picks) => picks.iter().map(|pick| pick.index).collect(),
            Self::Function(ViewFunction::Windows { size, step, .. }) => {
                [*size].into_iter().chain(*step).collect()
            }
            Self::Function(ViewFunction::Resized { sizes, .. }) => sizes.clone(),
            Self::Function(ViewFunction::Agreeing { other, .. }) => vec![*other],
            Self::Permute(_) | Self::LastTwoSwapped | Self::Function(_) => Vec::new(),
        }
    }

    /// Whether both are subscripts with the same items, but for their run-time arguments.
    pub fn is_like(&self, other: &Self) -> bool {
        let given = |parts: &[Option<Id>]| parts.iter().map(Option::is_some).collect::<Vec<_>>();
        let is_like = |((ours, _), (theirs, _)): (&(Item, Span), &(Item, Span))| match (ours, theirs) {
            (Item::Slice(ours), Item::Slice(theirs)) => given(ours) == given(theirs),
            (Item::Range { bounds: ours, inclusive }, Item::Range { bounds: theirs, inclusive: closed }) => {
                given(ours) == given(theirs) && inclusive == closed
            }
            (Item::Index(ours), Item::Index(theirs)) => ours.bounds == theirs.bounds,
            (Item::Newaxis(ours), Item::Newaxis(theirs)) => ours == theirs,
            (ours, theirs) => matches!((ours, theirs), (Item::Ellipsis, Item::Ellipsis)),
        };
        matches!((self, other), (Self::Subscript(ours), Self::Subscript(theirs))
            if ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_like))
    }

    /// Its index, if it is a subscript of one and nothing else.
    pub fn lone_index(&self) -> Option<Id> {
        match self {
            Self::Subscript(items) => match items[..] {
                [(Item::Index(Pick { index, bounds: None }), _)] => Some(index),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it selects everything, unchanged.
    pub fn is_trivial(&self) -> bool {
        let whole =
            |(item, _): &(Item, Span)| matches!(item, Item::Slice([None, None, None]) | Item::Ellipsis);
        matches!(self, Self::Subscript(items) if items.iter().all(whole))
    }
}
