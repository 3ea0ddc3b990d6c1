//! A checked program. Its nodes form trees, which only a `let` or an extern stage can join.

use std::ops::Index;

use proc_macro2::{Span, TokenStream};

/// The position of a node.
pub type Id = usize;

#[derive(Default)]
pub struct Graph {
    pub serial: bool,
    pub nodes: Vec<Node>,
    pub steps: Vec<Step>,
    pub results: Vec<Outcome>,
    /// Whether the results form a tuple.
    pub is_tuple: bool,
}

pub struct Node {
    pub op: Op,
    pub span: Span,
    pub text: String,
    /// Whether it is made of reductions, and so is likely to be smaller than the values beside it.
    pub is_small: bool,
}

pub enum Op {
    Int(i128),
    Float(f64),
    /// A literal with a type, and its value if that is an integer.
    Typed(TokenStream, Option<i128>),
    /// `target` is that of the assignment that reads it, if the two are spelt alike.
    Operand {
        place: Place,
        target: Option<Place>,
    },
    List(Vec<Id>),
    /// An operation that is compiled into its region's loop.
    Fused(Fused, Vec<Id>),
    /// A function of the library that works on each block. It needs floats, unless `on_integers`.
    Math {
        name: &'static str,
        on_integers: bool,
        arguments: Vec<Id>,
    },
    Select(Id, Selector),
    Stage(Stage),
    Let(Id, Storage),
    Extern(Extern),
    /// One output of an extern stage.
    Output(Id, usize),
}

#[derive(Clone)]
pub enum Place {
    Rust(TokenStream),
    /// The tensor of a `let mut`, named by its first value.
    Local(Id),
}

/// The names are those of the runtime's operators.
pub enum Fused {
    Operator(&'static str),
    /// An operator whose last argument must not be an integer zero.
    Division(&'static str),
    Shift(&'static str),
    Raise(i128),
    Where,
    Cast(TokenStream),
    Saturate(TokenStream),
    Map(TokenStream),
}

/// What becomes of the value of a `let`.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// It joins the one region that uses it.
    Inlined,
    /// It is computed block by block, by each statement that uses it.
    Lazy,
    /// The same, but its errors are looked for now, because an assignment comes first.
    Checked,
    /// It is computed now.
    Kept,
}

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

/// The type in which a reduction works, and the one that it gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Total,
    Mean,
    /// As `Mean`, and it takes `ddof`.
    Spread,
    Extreme,
    Position,
    Logical,
}

/// Where an `axis` is `None`, the operand must have just one.
pub enum Stage {
    Reduce {
        name: &'static str,
        fold: Fold,
        x: Id,
        over: Axes,
        keepdims: bool,
        ddof: Option<Id>,
    },
    Cumsum {
        x: Id,
        axis: Option<Axis>,
    },
    Softmax {
        x: Id,
        axis: Option<Axis>,
    },
    Sort {
        x: Id,
        axis: Axis,
        descending: bool,
        positions: bool,
    },
    Nonzero(Id),
    Matmul([Id; 2]),
    Reshape(Id, Vec<Id>),
    BroadcastTo(Id, Vec<Id>),
    Zeros(TokenStream, Vec<Id>),
    Unsqueeze(Id, Axis),
    Squeeze(Id, Axis),
    Join {
        parts: Vec<Id>,
        axis: Axis,
        stacks: bool,
    },
    Roll {
        x: Id,
        shift: Id,
        axis: Option<Axis>,
    },
    Pad {
        x: Id,
        widths: [Id; 2],
        axis: Option<Axis>,
        mode: &'static str,
        value: Option<Id>,
    },
    Windows {
        x: Id,
        size: Id,
        step: Option<Id>,
        axis: Option<Axis>,
    },
    Shape(Id),
    /// In `i64`, for a cast to this type.
    Arange(TokenStream, Id),
    /// In `f64`, for a cast to this type.
    Linspace(TokenStream, [Id; 3]),
}

pub struct Extern {
    pub function: TokenStream,
    pub inputs: Vec<Id>,
    pub outputs: Vec<(TokenStream, Vec<Id>)>,
}

/// An operand, and the selections that lead from it to a target or a view.
pub struct Path {
    pub place: Place,
    pub span: Span,
    pub selectors: Vec<(Selector, Span)>,
}

pub enum Step {
    Let(Id),
    Local(Id),
    /// `operator` is `None` for plain `=`.
    Assign {
        target: Path,
        operator: Option<Fused>,
        value: Id,
        span: Span,
        text: String,
    },
}

pub enum Outcome {
    Value(Id),
    /// A tensor that exists already, and is used for nothing after this: a local, or an extern's output.
    Moved(Id),
    View {
        path: Path,
        mutable: bool,
        text: String,
    },
}

impl Graph {
    /// The value of an integer literal.
    pub fn literal(&self, id: Id) -> Option<i128> {
        match self[id].op {
            Op::Int(value) | Op::Typed(_, Some(value)) => Some(value),
            _ => None,
        }
    }
}

impl Index<Id> for Graph {
    type Output = Node;
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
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
            Self::Permute(_) | Self::LastTwoSwapped => Vec::new(),
        }
    }

    /// Whether it selects everything, unchanged.
    pub fn is_trivial(&self) -> bool {
        let whole =
            |(item, _): &(Item, Span)| matches!(item, Item::Slice([None, None, None]) | Item::Ellipsis);
        matches!(self, Self::Subscript(items) if items.iter().all(whole))
    }
}
