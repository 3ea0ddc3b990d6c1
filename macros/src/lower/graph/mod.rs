//! A checked program. Its nodes form trees, which only a `let` or an extern stage can join.

mod reach;
mod selector;
mod stage;

use std::ops::Index;

use proc_macro2::{Span, TokenStream};

pub use selector::{Along, Axes, Axis, Item, Pick, Selector, ViewFunction};
pub use stage::{Fold, Lookup, Reduce, Reindexing, Stage};

use crate::syntax::{Code, Operand};

/// The position of a node.
pub type Id = usize;

#[derive(Default)]
pub struct Graph {
    pub serial: bool,
    /// The type of `#![float = ..]`.
    pub float: Option<TokenStream>,
    /// Each `let` that has the greatest of several widths, and those.
    pub shared_widths: Vec<(Id, Vec<Width>)>,
    pub nodes: Vec<Node>,
    /// Each node that was written `Fixed::<N>`, and that `N`.
    pub fixed: Vec<(Id, TokenStream)>,
    pub steps: Vec<Step>,
    pub results: Vec<Outcome>,
    /// Whether the results form a tuple.
    pub is_tuple: bool,
    /// Whether any of the user's own code runs in the program.
    pub runs_code: bool,
}

pub struct Node {
    pub op: Op,
    pub span: Span,
    pub text: String,
    /// Whether it is made of reductions, and so is likely to be smaller than the values beside it.
    pub is_small: bool,
    pub width: Width,
}

/// What decides the type in which a default float is computed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Width {
    /// It is `f32`, or the type of `#![float = ..]`.
    Plain,
    /// The type in which this node works.
    Under(Id),
    /// The target of this step.
    Target(usize),
    /// The widest use of this `let`.
    Uses(Id),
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
    /// A function of the library that works on each tile. It needs floats, unless `on_integers`.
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
    Rust(Operand),
    /// The tensor of a `let mut`, named by its first value.
    Local(Id),
}

impl Place {
    /// Whether both start with the same variable. Two that are only spelt alike may differ in their hygiene.
    pub fn has_root_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rust(ours), Self::Rust(theirs)) => ours.variable.is_some() && ours.has_names_of(theirs),
            (Self::Local(ours), Self::Local(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

/// The names are those of the runtime's operators.
pub enum Fused {
    Operator(&'static str),
    Comparison(&'static str),
    /// An operator whose last argument must not be an integer zero.
    Division(&'static str),
    Shift(&'static str),
    Raise(i128),
    Where,
    Cast(TokenStream),
    Saturate(TokenStream),
    Map(Code),
}

impl Fused {
    /// Whether it takes many times as long as an addition.
    pub fn is_costly(&self) -> bool {
        matches!(
            self,
            Self::Operator("Div" | "Sqrt" | "RaiseToHalf")
                | Self::Raise(..0)
                | Self::Division(_)
                | Self::Map(_)
        )
    }
}

/// What becomes of the value of a `let`.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// It joins the one region that uses it.
    Inlined,
    /// It is one cheap operation, which each region that uses it does again.
    Repeated,
    /// It is computed tile by tile, by each statement that uses it.
    Unstored,
    /// The same, but its errors are looked for now, because an assignment comes first.
    Checked,
    /// It is computed now.
    Kept,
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

impl Path {
    /// The run-time arguments of its selectors.
    pub fn inputs(&self) -> Vec<Id> {
        self.selectors.iter().flat_map(|(selector, _)| selector.inputs()).collect()
    }
}

pub enum Step {
    Let(Id),
    Local(Id),
    Assign(Box<Assignment>),
}

pub struct Assignment {
    pub target: Path,
    /// It is `None` for plain `=`.
    pub operator: Option<Fused>,
    pub value: Id,
    pub span: Span,
    pub text: String,
    /// If not, it only looks for the errors that it would meet.
    pub commits: bool,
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
    /// Whether two nodes can be one input of a region. What is computed may have another width in each.
    pub fn is_one_input(&self, one: Id, other: Id) -> bool {
        let mut base = one;
        while let Op::Select(x, _) = self[base].op {
            base = x;
        }
        (matches!(self[base].op, Op::Operand { .. } | Op::Let(..)) || self[one].width == self[other].width)
            && self.is_same(one, other)
    }

    /// Whether two nodes have one value, but for its width. No list has, since each reader gives it a type.
    pub fn is_same(&self, one: Id, other: Id) -> bool {
        match (&self[one].op, &self[other].op) {
            (Op::List(_), _) => false,
            (Op::Operand { place: ours, .. }, Op::Operand { place: theirs, .. })
                if ours.has_root_of(theirs) =>
            {
                match (ours, theirs) {
                    (Place::Rust(ours), Place::Rust(theirs)) => ours.spelling() == theirs.spelling(),
                    _ => true,
                }
            }
            // The user's code may change a number between two uses.
            (ours, theirs) if one != other && !self.runs_code && ours.is_like(theirs) => {
                ours.inputs().into_iter().zip(theirs.inputs()).all(|(one, other)| self.is_same(one, other))
            }
            _ => one == other,
        }
    }

    /// Whether it is a stored `let` with memory of its own, which one that names an extern's output is not.
    pub fn is_kept(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Let(value, Storage::Kept) if !matches!(self[value].op, Op::Output(..)))
    }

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

impl Op {
    pub fn is_literal(&self) -> bool {
        self.is_untyped() || matches!(self, Self::Typed(..))
    }

    /// Whether it is a literal without a suffix.
    pub fn is_untyped(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    /// Whether its elements are in memory before any statement that reads them.
    pub fn is_stored(&self) -> bool {
        matches!(self, Self::Operand { .. } | Self::Output(..) | Self::Let(_, Storage::Kept))
    }

    /// Whether it runs any of the user's own code.
    pub fn runs_code(&self) -> bool {
        match self {
            Self::Operand { place: Place::Rust(operand), .. } => operand.runs_code(),
            Self::Fused(Fused::Map(_), _) | Self::Extern(_) => true,
            _ => false,
        }
    }

    /// The inputs that must not be complex, where no rule for their types would say so.
    pub fn real_inputs(&self) -> Vec<Id> {
        match self {
            Self::Fused(Fused::Comparison("Eq" | "Ne"), _)
            | Self::Math { name: "Exp" | "Log" | "Pow", .. } => Vec::new(),
            Self::Fused(Fused::Comparison(_) | Fused::Saturate(_), _) | Self::Math { .. } => self.inputs(),
            Self::Stage(stage) => stage.real_inputs(),
            _ => Vec::new(),
        }
    }

    /// Whether both are plainly one operation, but for their inputs.
    fn is_like(&self, other: &Self) -> bool {
        use Fused::{Comparison, Division, Operator};
        match (self, other) {
            (Self::Int(ours), Self::Int(theirs)) => ours == theirs,
            (Self::Float(ours), Self::Float(theirs)) => ours.to_bits() == theirs.to_bits(),
            (
                Self::Fused(Operator(ours) | Comparison(ours) | Division(ours), _),
                Self::Fused(Operator(theirs) | Comparison(theirs) | Division(theirs), _),
            )
            | (
                Self::Math { name: ours, on_integers: false, .. },
                Self::Math { name: theirs, on_integers: false, .. },
            ) => ours == theirs,
            (Self::Select(_, ours), Self::Select(_, theirs)) => ours.is_like(theirs),
            _ => false,
        }
    }

    /// The nodes that it is computed from. An extern stage has run by then, so its outputs have none.
    pub fn inputs(&self) -> Vec<Id> {
        match self {
            Self::Int(_) | Self::Float(_) | Self::Typed(..) | Self::Operand { .. } | Self::Output(..) => {
                Vec::new()
            }
            Self::List(inputs) | Self::Fused(_, inputs) | Self::Math { arguments: inputs, .. } => {
                inputs.clone()
            }
            Self::Select(x, selector) => [vec![*x], selector.inputs()].concat(),
            Self::Stage(stage) => stage.inputs(),
            Self::Let(value, _) => vec![*value],
            Self::Extern(stage) => {
                stage.outputs.iter().flat_map(|(_, sizes)| sizes).chain(&stage.inputs).copied().collect()
            }
        }
    }
}
