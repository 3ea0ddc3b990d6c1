//! The library stages, as data. The macro works out the type of each with the methods of `Type`.

use smallvec::SmallVec;

use super::held::{Held, held};
use super::term::Nature;
use super::typing::Type;
use crate::element::{DType, Number, Primitive, Promote};
use crate::error::Result;
use crate::kernel::Routine;
use crate::ops::math::{Binary, Unary};
use crate::plan::build::{Arg, Builder, Over, Padding, Reduction, Selector, Source};
use crate::plan::{Id, direct};
use crate::strided::Memory;

/// A function with its arguments. Tensors already have the type in which it works.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    Unary(Unary, Arg<'a>),
    Binary(Binary, [Arg<'a>; 2]),
    Select(Arg<'a>, Selector<'a>),
    Reduce {
        x: Arg<'a>,
        reduction: Reduction,
        over: Over,
        keepdims: bool,
        ddof: Option<Arg<'a>>,
    },
    Cumsum(Arg<'a>, i32),
    Softmax(Arg<'a>, i32),
    Sort {
        x: Arg<'a>,
        axis: i32,
        descending: bool,
        positions: bool,
    },
    Nonzero(Arg<'a>),
    Matmul([Arg<'a>; 2]),
    Reshape(Arg<'a>, &'a [Arg<'a>]),
    BroadcastTo(Arg<'a>, &'a [Arg<'a>]),
    Zeros(&'a [Arg<'a>]),
    Unsqueeze(Arg<'a>, i32),
    Squeeze(Arg<'a>, i32),
    Concat(&'a [Arg<'a>], i32),
    Stack(&'a [Arg<'a>], i32),
    Roll {
        x: Arg<'a>,
        shift: Arg<'a>,
        axis: i32,
    },
    Pad {
        x: Arg<'a>,
        widths: [Arg<'a>; 2],
        axis: i32,
        mode: Padding,
        value: Option<Arg<'a>>,
    },
    Windows {
        x: Arg<'a>,
        size: Arg<'a>,
        step: Arg<'a>,
        axis: i32,
    },
    Shape(Arg<'a>),
    /// The count, and the largest value of the type that the range will be cast to.
    Arange(Arg<'a>, i128),
    /// Start, stop and count.
    Linspace([Arg<'a>; 3]),
}

impl<T: Promote, A, K> Type<T, A, K> {
    /// The largest integer that this type holds.
    #[inline(always)]
    pub fn limit(self) -> i128 {
        T::Repr::LIMITS.1
    }
}

pub struct Stage<'a> {
    call: Call<'a>,
    text: &'static str,
    dtype: DType,
    is_constant: bool,
}

#[inline(always)]
pub fn stage<'a, T: Promote<Nature: Nature>, A, K>(
    text: &'static str,
    _: Type<T, A, K>,
    call: Call<'a>,
) -> Held<Stage<'a>, T, A, K> {
    held(Stage { call, text, dtype: T::Settled::DTYPE, is_constant: T::Nature::IS_CONSTANT })
}

impl Source for Stage<'_> {
    fn build<'a>(&'a self, builder: &mut Builder<'a>) -> Result<Id> {
        let built = match self.constant() {
            Some(number) => builder.settled(number),
            None => build(builder, &self.call, self.dtype),
        };
        built.map_err(|error| error.during(self.text))
    }

    fn visit_inputs<'a>(&'a self, visit: &mut dyn FnMut(Arg<'a>)) {
        let mut each = |inputs: &[Arg<'a>]| inputs.iter().for_each(|&input| visit(input));
        match self.call {
            Call::Unary(_, x)
            | Call::Cumsum(x, _)
            | Call::Softmax(x, _)
            | Call::Sort { x, .. }
            | Call::Nonzero(x) => each(&[x]),
            Call::Unsqueeze(x, _) | Call::Squeeze(x, _) | Call::Shape(x) | Call::Arange(x, _) => each(&[x]),
            Call::Binary(_, pair) | Call::Matmul(pair) => each(&pair),
            Call::Select(x, selector) => {
                each(&[x]);
                selector.visit_inputs(visit);
            }
            Call::Reduce { x, ddof, .. } => each(&[x, ddof.unwrap_or(x)]),
            Call::Reshape(x, sizes) | Call::BroadcastTo(x, sizes) => [&[x], sizes].into_iter().for_each(each),
            Call::Zeros(inputs) | Call::Concat(inputs, _) | Call::Stack(inputs, _) => each(inputs),
            Call::Roll { x, shift, .. } => each(&[x, shift]),
            Call::Pad { x, widths: [before, after], value, .. } => {
                each(&[x, before, after, value.unwrap_or(x)])
            }
            Call::Windows { x, size, step, .. } => each(&[x, size, step]),
            Call::Linspace(inputs) => each(&inputs),
        }
    }

    fn memory(&self, sample: usize) -> Option<Memory> {
        let Call::Select(x, selector) = &self.call else { return None };
        direct::view(x.memory(sample)?, selector, sample)
    }

    #[inline]
    fn constant(&self) -> Option<Number> {
        match self.call {
            _ if !self.is_constant => None,
            Call::Unary(function, x) => {
                x.constant().map(|x| Routine::Unary(function, DType::F64).on_constants(x, x))
            }
            Call::Binary(function, [a, b]) => {
                Some(Routine::Binary(function, DType::F64).on_constants(a.constant()?, b.constant()?))
            }
            _ => None,
        }
    }
}

/// Builds the arguments in the order in which they are written, and then the call.
fn build<'a>(b: &mut Builder<'a>, call: &'a Call<'a>, dtype: DType) -> Result<Id> {
    let nodes = |b: &mut Builder<'a>, parts: &[Arg<'a>]| {
        parts.iter().map(|&part| b.node(part)).collect::<Result<SmallVec<[Id; 8]>>>()
    };
    macro_rules! with {
        ($($name:ident = $value:expr),* => $body:expr) => {{
            $(let $name = $value?;)*
            $body
        }};
    }
    match *call {
        Call::Unary(function, x) => {
            with!(x = b.node(x) => b.math(|dtype| Routine::Unary(function, dtype), &[x]))
        }
        Call::Binary(function, pair) => {
            with!(pair = nodes(b, &pair) => b.math(|dtype| Routine::Binary(function, dtype), &pair))
        }
        Call::Select(x, ref selector) => with!(x = b.node(x) => b.read(x, selector)),
        Call::Reduce { x, reduction, over, keepdims, ddof } => {
            with!(x = b.node(x), ddof = ddof.map_or(Ok(0), |ddof| b.integer(ddof)) => b.reduce(x, reduction, over, keepdims, ddof))
        }
        Call::Cumsum(x, axis) => with!(x = b.node(x) => b.cumsum(x, axis)),
        Call::Softmax(x, axis) => with!(x = b.node(x) => b.softmax(x, axis)),
        Call::Sort { x, axis, descending, positions } => {
            with!(x = b.node(x) => b.sort(x, axis, descending, positions))
        }
        Call::Nonzero(mask) => with!(mask = b.node(mask) => b.nonzero(mask)),
        Call::Matmul([left, right]) => {
            with!(left = b.node(left), right = b.node(right) => b.matmul(left, right))
        }
        Call::Reshape(x, sizes) => with!(x = b.node(x) => b.reshape(x, sizes)),
        Call::BroadcastTo(x, sizes) => {
            with!(x = b.node(x), extents = b.extents(sizes) => b.broadcast_to(x, extents))
        }
        Call::Zeros(sizes) => with!(extents = b.extents(sizes) => Ok(b.zeros(dtype, extents))),
        Call::Unsqueeze(x, axis) => with!(x = b.node(x) => b.unsqueeze(x, axis)),
        Call::Squeeze(x, axis) => with!(x = b.node(x) => b.squeeze(x, axis)),
        Call::Concat(parts, axis) => with!(parts = nodes(b, parts) => b.concat(&parts, axis)),
        Call::Stack(parts, axis) => with!(parts = nodes(b, parts) => b.stack(&parts, axis)),
        Call::Roll { x, shift, axis } => {
            with!(x = b.node(x), shift = b.integer(shift) => b.roll(x, shift, axis))
        }
        Call::Pad { x, widths: [before, after], axis, mode, value } => with!(
            x = b.node(x),
            before = b.size(before, "the width"),
            after = b.size(after, "the width"),
            value = value.map(|value| b.node(value)).transpose()
            => b.pad(x, [before, after], axis, mode, value)
        ),
        Call::Windows { x, size, step, axis } => {
            with!(x = b.node(x), size = b.size(size, "the window size"), step = b.size(step, "the step") => b.windows(x, axis, size, step))
        }
        Call::Shape(x) => with!(x = b.node(x) => b.shape(x)),
        Call::Arange(count, limit) => with!(count = b.size(count, "the count") => b.arange(count, limit)),
        Call::Linspace([start, stop, count]) => with!(
            start = b.number(start), stop = b.number(stop), count = b.size(count, "the count")
            => b.linspace(start.cast(), stop.cast(), count)
        ),
    }
}
