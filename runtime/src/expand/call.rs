//! The library's other stages. The macro works out the type of each with the methods of `Type`, and tensors already
//! have the type in which it works.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::input::Input;
use super::source::{Arg, Expected, extents, integer, number, size};
use super::stage::Operation;
use crate::element::DType;
use crate::error::Result;
use crate::nest::{Dense, OfTarget, Pattern, Patterned};
use crate::routine::random;
use crate::routine::scan::Scanning;
use crate::routine::sort::Sorting;
use crate::run::bins::{Binning, Counting};
use crate::run::join::{self, Padding};
use crate::run::ordered::{Finding, Interpolating, Originals, Searching};
use crate::run::{Cx, Value, axis, generated, mask, pick};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;

/// Defines a stage for each row: its arguments, which it takes in the order in which they are written, and its call.
macro_rules! calls {
    ($cx:ident, $text:ident, $dtype:ident; $($(#[$doc:meta])* $name:ident $(<$N:ident>)? ($($argument:ident: $t:ty),*) => $call:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a $(, const $N: usize)?>($(pub $t),*);

        impl<$(const $N: usize)?> Expected for $name<'_ $(, $N)?> {
            type Pattern<A: Axes> = OfTarget<A>;
        }

        impl<'a $(, const $N: usize)?> $name<'a $(, $N)?> {
            #[allow(unused_variables, reason = "few need the text and the type")]
            fn call(self, $cx: Cx<'a>, $text: &'static str, $dtype: DType) -> Result<Value<'a>> {
                let Self($($argument),*) = self;
                $cx.check()?;
                $call
            }
        }

        impl<$(const $N: usize)?> Operation for $name<'_ $(, $N)?> {
            #[inline(always)]
            fn run<'s, R: Nat>(self, cx: Cx<'s>, text: &'static str, dtype: DType) -> Value<'s, R>
            where
                Self: 's,
            {
                Value::settled(cx, text, dtype, <$name<'s $(, $N)?>>::call(self, cx, text, dtype))
            }
        }
    )*};
}

calls! {
    cx, text, dtype;
    /// Moves the axes with these names to the end, for a reduction.
    NamedLast(x: Arg<'a>, names: &'static str) => x.value(cx).named_last(names);
    /// Puts those axes of the second back into the first, which is the reduction.
    NamedBack(x: Arg<'a>, whole: Arg<'a>, names: &'static str) => x.value(cx).named_back(&whole.value(cx), names);
    Running(x: Arg<'a>, scanning: Scanning, number: i32, multiplies: bool) =>
        axis::accumulate(cx, (x.value(cx), scanning), number, multiplies, text);
    Sort(x: Arg<'a>, sorting: Sorting, number: i32, descending: bool, positions: bool) =>
        axis::sort(cx, (x.value(cx), sorting), number, descending, positions, text);
    Leading(x: Arg<'a>, sorting: Sorting, count: Arg<'a>, number: i32, descending: bool) =>
        axis::leading(cx, (x.value(cx), sorting), size(count, cx, "the count")?, number, descending, text);
    Unique(x: Arg<'a>, sorting: Sorting) => axis::unique(cx, (x.value(cx), sorting), text);
    TakeAlong(x: Arg<'a>, positions: Arg<'a>, number: i32) =>
        pick::take_along(cx, *x.put(cx, dtype, &mut MaybeUninit::uninit()), positions.value(cx), number, text);
    Searchsorted(table: Arg<'a>, x: Arg<'a>, searching: Searching, originals: Originals, is_right: bool) => {
        let inputs = [table.value(cx), x.value(cx)];
        searching.on(inputs[1].dtype())(cx, inputs, originals, is_right, text)
    };
    Isin(x: Arg<'a>, set: Arg<'a>, finding: Finding, sorting: Sorting, originals: Originals) => {
        let inputs = [set.value(cx), x.value(cx)];
        finding.on(inputs[1].dtype())(cx, inputs, originals, sorting, text)
    };
    Interp(x: Arg<'a>, xs: Arg<'a>, ys: Arg<'a>, interpolating: Interpolating) => {
        let inputs = [x, xs, ys].map(|value| value.value(cx));
        interpolating.on(inputs[0].dtype())(cx, inputs, text)
    };
    Bincount(ids: Arg<'a>, counting: Counting, count: Arg<'a>) => {
        let ids = ids.value(cx);
        counting.on(ids.dtype())(cx, ids, size(count, cx, "the number of bins")?)
    };
    Histogram(x: Arg<'a>, binning: Binning, count: Arg<'a>, low: Arg<'a>, high: Arg<'a>) => {
        let (range, x) = ([number(low, cx)?.cast(), number(high, cx)?.cast()], x.value(cx));
        binning.on(x.dtype())(cx, x, size(count, cx, "the number of bins")?, range)
    };
    Nonzero(flags: Arg<'a>) => mask::nonzero(cx, flags.value(cx));
    BroadcastTo(x: Arg<'a>, sizes: &'a [Arg<'a>]) => x.put(cx, dtype, &mut MaybeUninit::uninit()).broadcast_to(extents(sizes, cx)?);
    Zeros(sizes: &'a [Arg<'a>]) => Ok(Value::zeros(dtype, extents(sizes, cx)?));
    Concat<N>(parts: &'a [Arg<'a>; N], number: i32) => join::concat(cx, read(cx, parts, &mut [const { MaybeUninit::uninit() }; N]), number);
    Stack<N>(parts: &'a [Arg<'a>; N], number: i32) => join::stack(cx, read(cx, parts, &mut [const { MaybeUninit::uninit() }; N]), number);
    Repeat(x: Arg<'a>, count: Arg<'a>, number: i32, tiles: bool) =>
        join::repeat(cx, *x.put(cx, dtype, &mut MaybeUninit::uninit()), size(count, cx, "the count")?, number, tiles);
    Uniform(seed: Arg<'a>, stream: u32, generator: random::Generator, sizes: &'a [Arg<'a>]) => {
        let kernel = random::Uniform { seed: integer(seed, cx)? as u64, stream, dtype, generator };
        generated::uniform(cx, kernel, extents(sizes, cx)?)
    };
    /// The positions along one axis.
    Positions(x: Arg<'a>, number: i32) => {
        let extents = *x.value(cx).extents();
        generated::arange(cx, extents[extents.axis(number)?], i128::MAX)
    };
    Shape(x: Arg<'a>) => generated::shape(cx, x.value(cx).extents());
    /// The count, and the largest value of the type that the range will be cast to.
    Arange(count: Arg<'a>, limit: i128) => generated::arange(cx, size(count, cx, "the count")?, limit);
    Linspace(start: Arg<'a>, stop: Arg<'a>, count: Arg<'a>) =>
        generated::linspace(cx, number(start, cx)?.cast(), number(stop, cx)?.cast(), size(count, cx, "the count")?);
}

#[cfg(feature = "fft")]
calls! {
    cx, text, dtype;
    /// Only the inverse of a real transform has a length of its own.
    Transform(x: Arg<'a>, which: crate::routine::fourier::Fourier, len: Option<Arg<'a>>, number: i32) => {
        let len = len.map(|len| size(len, cx, "the length")).transpose()?;
        crate::run::fourier::transform(cx, x.value(cx), which, len, number, text)
    };
}

#[cfg(feature = "linalg")]
calls! {
    cx, text, dtype;
    Matrices(a: Arg<'a>, which: crate::routine::linalg::Linalg, b: Option<Arg<'a>>) =>
        crate::run::linalg::apply(cx, which, a.value(cx), b.map(|b| b.value(cx)));
    /// One of the factors of `a`, all of which that function has given.
    Factor(all: Arg<'a>, a: Arg<'a>, which: crate::routine::linalg::Linalg, number: usize) =>
        crate::run::linalg::factor(cx, which, all.value(cx), a.value(cx).extents(), number);
}

/// Defines a stage for each row, which turns its typed input `X` into its own value. The call has that as `$x`.
macro_rules! changes {
    ($cx:ident, $dtype:ident, $x:ident; $($name:ident($($argument:ident: $t:ty),*) => $call:expr;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<'a, X>(pub X, $(pub $t),*);

        impl<X> Expected for $name<'_, X> {
            type Pattern<A: Axes> = OfTarget<A>;
        }

        impl<X: Input> Operation for $name<'_, X> {
            #[inline(always)]
            fn run<'s, R: Nat>(self, $cx: Cx<'s>, text: &'static str, $dtype: DType) -> Value<'s, R>
            where
                Self: 's,
            {
                let Self(x, $($argument),*) = self;
                let $x = &mut x.settled($cx, $dtype);
                assert!($x.dtype() == $dtype, "the element type of a value");
                if let Err(error) = $call {
                    $cx.refuse(error, text);
                    return Value::zero($dtype, R::SLOTS);
                }
                $x.reread()
            }
        }
    )*};
}

changes! {
    cx, dtype, x;
    Roll(shift: Arg<'a>, number: i32) => integer(shift, cx).and_then(|shift| join::roll(cx, x, shift, number));
    Pad(widths: [Arg<'a>; 2], number: i32, mode: Padding, value: Option<Arg<'a>>) =>
        size(widths[0], cx, "the width").and_then(|before| {
            let (after, constant) = (size(widths[1], cx, "the width")?, &mut MaybeUninit::uninit());
            join::pad(cx, x, [before, after], number, mode, value.map(|value| &*value.put(cx, dtype, constant)))
        });
}

/// `reshape` of `X`.
#[derive(Clone, Copy)]
pub struct Reshape<'a, X, const N: usize>(pub X, pub &'a [Arg<'a>; N]);

/// Dense elements with the axes `A`, which are those of a value with the pattern `From`.
pub struct Reshaped<From, A>(PhantomData<(From, A)>);

impl<From: Patterned, A: Axes> Patterned for Reshaped<From, A> {
    const PATTERN: &'static Pattern = &Pattern { of_target: From::PATTERN.of_target, ..*Dense::<A>::PATTERN };
}

impl<X: Input, const N: usize> Expected for Reshape<'_, X, N> {
    type Pattern<A: Axes> = Reshaped<X::Pattern, A>;
}

impl<X: Input, const N: usize> Operation for Reshape<'_, X, N> {
    #[inline(always)]
    fn run<'s, R: Nat>(self, cx: Cx<'s>, text: &'static str, dtype: DType) -> Value<'s, R>
    where
        Self: 's,
    {
        let (x, mut wanted) = (self.0.settled(cx, dtype), [1; N]);
        for (wanted, &size) in wanted.iter_mut().zip(self.1) {
            *wanted = integer(size, cx).map_err(|error| cx.refuse(error, text)).unwrap_or(1);
        }
        assert!(x.dtype() == dtype && N == R::VALUE, "the type of a value");
        x.reshaped(cx, &wanted, text)
    }
}

pub(super) fn read<'v, 's, const N: usize>(
    cx: Cx<'s>,
    parts: &[Arg<'s>; N],
    values: &'v mut [MaybeUninit<Value<'s>>; N],
) -> &'v mut [Value<'s>; N] {
    parts.iter().zip(&mut *values).for_each(|(part, value)| _ = part.put_as(cx, None, value));
    // SAFETY: each has been written.
    unsafe { &mut *values.as_mut_ptr().cast() }
}
