//! The library's other stages. The macro works out the type of each with the methods of `Type`, and tensors already
//! have the type in which it works.

use super::source::{Arg, extents, integer, natural_pattern, number, size};
use super::stage::Operation;
use crate::element::DType;
use crate::error::Result;
use crate::run::join::{self, Padding};
use crate::run::{Cx, Value, axis, mask};
use crate::strided::LAST;

/// Defines a stage for each row: its arguments, which it takes in the order in which they are written, and its call.
macro_rules! calls {
    ($cx:ident, $text:ident; $($(#[$doc:meta])* $name:ident $(<$N:ident>)? ($($argument:ident: $t:ty),*) => $call:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a $(, const $N: usize)?>($(pub $t),*);

        natural_pattern!([$(const $N: usize)?] $name<'_ $(, $N)?>);

        impl<$(const $N: usize)?> Operation for $name<'_ $(, $N)?> {
            #[inline(always)]
            #[allow(unused_variables, reason = "only work that may be deferred needs the text")]
            fn run<'s>(self, $cx: Cx<'s>, $text: &'static str) -> Result<Value<'s>>
            where
                Self: 's,
            {
                let Self($($argument),*) = self;
                $call
            }
        }
    )*};
}

calls! {
    cx, text;
    /// Moves the axes with these names to the end, for a reduction.
    NamedLast(x: Arg<'a>, names: &'static str) => x.value(cx).named_last(names);
    /// Puts those axes of the second back into the first, which is the reduction.
    NamedBack(x: Arg<'a>, whole: Arg<'a>, names: &'static str) => x.value(cx).named_back(&whole.value(cx), names);
    Cumsum(x: Arg<'a>, number: i32) => axis::cumsum(cx, x.value(cx), number, text);
    Sort(x: Arg<'a>, number: i32, descending: bool, positions: bool) =>
        axis::sort(cx, x.value(cx), number, descending, positions, text);
    Nonzero(flags: Arg<'a>) => mask::nonzero(cx, flags.value(cx));
    Reshape<N>(x: Arg<'a>, sizes: &'a [Arg<'a>; N]) => {
        let (x, mut wanted) = (x.value(cx), [0; N]);
        for (wanted, &size) in wanted.iter_mut().zip(sizes) {
            *wanted = integer(size, cx)?;
        }
        x.reshape(cx, wanted)
    };
    BroadcastTo(x: Arg<'a>, sizes: &'a [Arg<'a>]) => x.value(cx).broadcast_to(extents(sizes, cx)?);
    Zeros(dtype: DType, sizes: &'a [Arg<'a>]) => Ok(Value::zeros(dtype, extents(sizes, cx)?));
    Concat<N>(parts: &'a [Arg<'a>; N], number: i32) => join::concat(cx, &values(cx, parts), number);
    Stack<N>(parts: &'a [Arg<'a>; N], number: i32) => {
        let mut parts = values(cx, parts);
        let wider = *parts[0].with_axis_at(LAST).extents();
        let slot = wider.slot_of(wider.axis(number)?);
        for part in &mut parts {
            *part = part.with_axis_at(slot);
        }
        join::stack(cx, &parts, slot)
    };
    Roll(x: Arg<'a>, shift: Arg<'a>, number: i32) => join::roll(cx, &x.value(cx), integer(shift, cx)?, number);
    Pad(x: Arg<'a>, widths: [Arg<'a>; 2], number: i32, mode: Padding, value: Option<Arg<'a>>) => {
        let (x, widths) = (x.value(cx), [size(widths[0], cx, "the width")?, size(widths[1], cx, "the width")?]);
        join::pad(cx, &x, widths, number, mode, value.map(|value| value.value(cx)))
    };
    Shape(x: Arg<'a>) => join::shape(cx, x.value(cx).extents());
    /// The count, and the largest value of the type that the range will be cast to.
    Arange(count: Arg<'a>, limit: i128) => join::arange(cx, size(count, cx, "the count")?, limit);
    Linspace(start: Arg<'a>, stop: Arg<'a>, count: Arg<'a>) =>
        join::linspace(cx, number(start, cx)?.cast(), number(stop, cx)?.cast(), size(count, cx, "the count")?);
}

#[inline(always)]
fn values<'s, const N: usize>(cx: Cx<'s>, parts: &[Arg<'s>; N]) -> [Value<'s>; N] {
    let mut values = [Value::NOTHING; N];
    for (value, part) in values.iter_mut().zip(parts) {
        *value = part.value(cx);
    }
    values
}
