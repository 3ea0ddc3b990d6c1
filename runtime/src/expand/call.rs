//! The library's other stages, as data. The macro works out the type of each with the methods of `Type`.

use smallvec::SmallVec;

use super::source::{Arg, extents, integer, natural_pattern, number, size};
use super::stage::Operation;
use crate::element::{DType, Promote};
use crate::error::Result;
use crate::run::join::{self, Padding};
use crate::run::reduce::{Searcher, slots_of};
use crate::run::{Cx, Value, axis, pick};
use crate::strided::MAX_RANK;
use crate::typing::value::Type;

/// A function with its arguments. Tensors already have the type in which it works.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    /// The axes are bits, as in [`Over`](super::region::Over).
    Search {
        x: Arg<'a>,
        searcher: Searcher,
        over: (u8, u8),
        keepdims: bool,
    },
    /// Moves the axes with these names to the end, for a reduction.
    NamedLast(Arg<'a>, &'static str),
    /// Puts those axes of the second back into the first, which is the reduction.
    NamedBack(Arg<'a>, Arg<'a>, &'static str),
    Cumsum(Arg<'a>, i32),
    Sort {
        x: Arg<'a>,
        axis: i32,
        descending: bool,
        positions: bool,
    },
    Nonzero(Arg<'a>),
    Reshape(Arg<'a>, &'a [Arg<'a>]),
    BroadcastTo(Arg<'a>, &'a [Arg<'a>]),
    Zeros(DType, &'a [Arg<'a>]),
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
    Shape(Arg<'a>),
    /// The count, and the largest value of the type that the range will be cast to.
    Arange(Arg<'a>, i128),
    /// Start, stop and count.
    Linspace([Arg<'a>; 3]),
}

impl<T: Promote, A, K> Type<T, A, K> {
    /// The search for the least or the greatest element of this type.
    #[inline(always)]
    pub fn searcher<const GREATEST: bool>(self) -> Searcher {
        Searcher::of::<T::Repr, GREATEST>()
    }
}

natural_pattern!([] Call<'_>);

impl Operation for Call<'_> {
    #[inline(always)]
    fn run<'s>(self, cx: Cx<'s>, text: &'static str) -> Result<Value<'s>>
    where
        Self: 's,
    {
        run(cx, &self, text)
    }
}

/// Takes the arguments in the order in which they are written, and then makes the call.
fn run<'s>(cx: Cx<'s>, call: &Call<'s>, text: &'static str) -> Result<Value<'s>> {
    let values = |parts: &[Arg<'s>]| parts.iter().map(|part| part.value(cx)).collect::<SmallVec<[_; 4]>>();
    match *call {
        Call::Search { x, searcher, over, keepdims } => {
            let x = x.value(cx);
            searcher.search(cx, x, slots_of(over.0, over.1, x.extents().rank()), keepdims)
        }
        Call::NamedLast(x, names) => x.value(cx).named_last(names),
        Call::NamedBack(x, whole, names) => x.value(cx).named_back(&whole.value(cx), names),
        Call::Cumsum(x, number) => axis::cumsum(cx, x.value(cx), number, text),
        Call::Sort { x, axis, descending, positions } => {
            axis::sort(cx, x.value(cx), axis, descending, positions, text)
        }
        Call::Nonzero(mask) => pick::nonzero(cx, mask.value(cx)),
        Call::Reshape(x, sizes) => {
            let (x, mut wanted) = (x.value(cx), [0; MAX_RANK]);
            for (wanted, &size) in wanted.iter_mut().zip(sizes) {
                *wanted = integer(size, cx)?;
            }
            x.reshape(cx, &wanted[..sizes.len()])
        }
        Call::BroadcastTo(x, sizes) => x.value(cx).broadcast_to(extents(sizes, cx)?),
        Call::Zeros(dtype, sizes) => Ok(Value::zeros(dtype, extents(sizes, cx)?)),
        Call::Concat(parts, axis) => join::concat(cx, &mut values(parts), axis),
        Call::Stack(parts, axis) => join::stack(cx, &mut values(parts), axis),
        Call::Roll { x, shift, axis } => join::roll(cx, x.value(cx), integer(shift, cx)?, axis),
        Call::Pad { x, widths: [before, after], axis, mode, value } => {
            let (x, widths) = (x.value(cx), [size(before, cx, "the width")?, size(after, cx, "the width")?]);
            join::pad(cx, x, widths, axis, mode, value.map(|value| value.value(cx)))
        }
        Call::Shape(x) => join::shape(cx, x.value(cx).extents()),
        Call::Arange(count, limit) => join::arange(cx, size(count, cx, "the count")?, limit),
        Call::Linspace([start, stop, count]) => join::linspace(
            cx,
            number(start, cx)?.cast(),
            number(stop, cx)?.cast(),
            size(count, cx, "the count")?,
        ),
    }
}
