//! The library's stages, with their arguments. Where an `axis` is `None`, the operand must have just one.

use proc_macro2::TokenStream;

use super::{Axes, Axis, Id};

/// The type in which a reduction works, and the one that it gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Total,
    Mean,
    /// As `Mean`, and it takes `ddof`.
    Spread,
    /// It takes the share of the order.
    Quantile,
    Extreme,
    Position,
    Logical,
}

pub struct Reduce {
    pub name: &'static str,
    pub fold: Fold,
    pub x: Id,
    pub over: Axes,
    pub keepdims: bool,
    /// The number that its fold takes.
    pub number: Option<Id>,
}

pub enum Stage {
    Reduce(Reduce),
    Running {
        x: Id,
        axis: Option<Axis>,
        multiplies: bool,
    },
    Softmax(Id, Option<Axis>),
    Sort {
        x: Id,
        axis: Axis,
        descending: bool,
        positions: bool,
    },
    /// The first positions of the order.
    Leading {
        x: Id,
        count: Id,
        axis: Axis,
        descending: bool,
    },
    Unique(Id),
    Nonzero(Id),
    TakeAlong([Id; 2], Option<Axis>),
    Lookup(Lookup, Vec<Id>),
    Bincount([Id; 2]),
    /// The elements, the number of bins, and the ends of the range.
    Histogram([Id; 4]),
    Matmul([Id; 2]),
    /// The subscripts of each operand and of the result, in which `.` stands for `...`.
    Einsum(Vec<String>, Vec<Id>),
    Join {
        parts: Vec<Id>,
        axis: Axis,
        stacks: bool,
    },
    Reindex(Id, Reindexing),
    Shape(Id),
    Zeros(TokenStream, Vec<Id>),
    /// In `i64`, for a cast to this type.
    Arange(TokenStream, Id),
    /// In `f64`, for a cast to this type.
    Linspace(TokenStream, [Id; 3]),
    /// Those along an axis of a value, with that axis's type.
    Positions(Id, Axis),
    Uniform {
        element: TokenStream,
        seed: Id,
        stream: u32,
        sizes: Vec<Id>,
    },
    Transform {
        name: &'static str,
        x: Id,
        len: Option<Id>,
        axis: Axis,
    },
    /// A function of matrices, and perhaps of right sides. Several results follow each other along one axis.
    Linalg(&'static str, Vec<Id>),
    /// The result with this number among `all` those of the matrices `a`.
    Factor {
        name: &'static str,
        all: Id,
        a: Id,
        number: usize,
    },
}

/// A function of each element of one argument, and of the whole of the others.
#[derive(Clone, Copy)]
pub enum Lookup {
    Searchsorted { is_right: bool },
    Isin,
    Interp,
}

/// A stage that gives the elements of its operand other positions.
pub enum Reindexing {
    Reshape(Vec<Id>),
    BroadcastTo(Vec<Id>),
    Roll { shift: Id, axis: Option<Axis> },
    Pad { widths: [Id; 2], axis: Option<Axis>, mode: &'static str, value: Option<Id> },
    Repeat { count: Id, axis: Option<Axis>, tiles: bool },
}

impl Stage {
    pub fn inputs(&self) -> Vec<Id> {
        match *self {
            Self::Reduce(Reduce { x, number, .. }) => [x].into_iter().chain(number).collect(),
            Self::Running { x, .. } | Self::Softmax(x, _) | Self::Sort { x, .. } | Self::Unique(x) => vec![x],
            Self::Nonzero(x) | Self::Shape(x) | Self::Arange(_, x) | Self::Positions(x, _) => vec![x],
            Self::Leading { x, count, .. } => vec![x, count],
            Self::Transform { x, len, .. } => [x].into_iter().chain(len).collect(),
            Self::Factor { all, a, .. } => vec![all, a],
            Self::Matmul(pair) | Self::TakeAlong(pair, _) | Self::Bincount(pair) => pair.into(),
            Self::Histogram(inputs) => inputs.into(),
            Self::Join { parts: ref inputs, .. }
            | Self::Zeros(_, ref inputs)
            | Self::Lookup(_, ref inputs)
            | Self::Linalg(_, ref inputs)
            | Self::Einsum(_, ref inputs) => inputs.clone(),
            Self::Uniform { seed, ref sizes, .. } => [&[seed], &sizes[..]].concat(),
            Self::Reindex(x, ref how) => [vec![x], how.inputs()].concat(),
            Self::Linspace(_, inputs) => inputs.into(),
        }
    }

    /// See [`Op::real_inputs`](super::Op::real_inputs).
    pub(super) fn real_inputs(&self) -> Vec<Id> {
        match *self {
            Self::Reduce(Reduce { fold: Fold::Total | Fold::Mean | Fold::Logical, .. }) => Vec::new(),
            Self::Reduce(Reduce { fold: Fold::Quantile, .. }) | Self::Lookup(..) => self.inputs(),
            Self::Linalg(name, _) if !matches!(name, "Solve" | "Inv" | "Det") => self.inputs(),
            Self::Reduce(Reduce { x, .. })
            | Self::Running { x, multiplies: true, .. }
            | Self::Softmax(x, _) => vec![x],
            Self::Sort { x, .. }
            | Self::Leading { x, .. }
            | Self::Unique(x)
            | Self::Transform { name: "Rfft", x, .. } => vec![x],
            Self::Histogram([x, _, low, high]) => vec![x, low, high],
            Self::Linspace(_, [start, stop, _]) => vec![start, stop],
            _ => Vec::new(),
        }
    }

    /// Whether it costs too much to be computed twice.
    pub fn is_costly(&self) -> bool {
        !matches!(
            self,
            Self::Join { .. }
                | Self::Reindex(..)
                | Self::TakeAlong(..)
                | Self::Shape(_)
                | Self::Zeros(..)
                | Self::Arange(..)
                | Self::Linspace(..)
                | Self::Positions(..)
                | Self::Uniform { .. }
                | Self::Factor { .. }
        )
    }
}

impl Reindexing {
    fn inputs(&self) -> Vec<Id> {
        match *self {
            Self::Reshape(ref sizes) | Self::BroadcastTo(ref sizes) => sizes.clone(),
            Self::Roll { shift: number, .. } | Self::Repeat { count: number, .. } => vec![number],
            Self::Pad { widths, value, .. } => widths.into_iter().chain(value).collect(),
        }
    }
}
