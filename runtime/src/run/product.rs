//! NumPy's `matmul`: vectors become matrices, and leading axes broadcast.
//!
//! With a vector, one static column or a tiny static matrix, it is a sum of products in the statement's own nest. Any other product is a
//! contraction with the library's kernel. Neither stores an operand that is cheap to compute.

use std::marker::PhantomData;

use super::context::Cx;
use super::deferred::defer;
use super::inputs::Inputs;
use super::outline::Outline;
use super::reduce::{self, Finish, Folded};
use super::value::Value;
use super::work::{Folding, Nest, Work};
use super::{guard, map};
use crate::element::{DType, Primitive, with_primitive};
use crate::error::{Result, ensure, error};
use crate::nest::fold::{Prod, Sum, Totals};
use crate::nest::formula::Apply;
use crate::nest::route::Route;
use crate::nest::{
    Dense, Form, Formed, Formula, MAX_INPUTS, MAX_LANES, Pattern, Patterned, Patterns, Summary, Tile,
};
use crate::routine::contraction::Depth;
use crate::routine::matmul::{self, Method, Multiplier, Product};
use crate::routine::{Instance, Kernel, Scale, Track};
use crate::schedule::limits::{DIRECT, LIGHT_PRODUCT};
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::shape::rank::Rank;
use crate::simd::Tier;
use crate::strided::{Extents, LAST, MAX_RANK, Slots};

const ROW: usize = LAST - 1;

/// The two sides of a product, each a formula of some of the inputs.
pub type Factors<A, B> = Apply<Prod, (A, B)>;

/// The product of the formulas `A` and `B`, whose values have the axes `Left` and `Right`. The axes of its form are the
/// stack's, the rows, the inner one and the columns, but for those that a vector lacks.
pub struct Multiplying<A, B, Own, Left, Right>(PhantomData<(A, B, Own, Left, Right)>);

impl<A: Formula, B: Formula<Value = A::Value>, Own: Patterns, Left: Axes, Right: Axes>
    Multiplying<A, B, Own, Left, Right>
{
    /// The slot of the axis that each side gains, if any.
    const NEW_AXES: (Option<usize>, Option<usize>) = match (Left::Len::VALUE, Right::Len::VALUE) {
        (_, 1) => (None, None),
        (1, _) => (Some(LAST), None),
        _ => (Some(LAST), Some(ROW - 1)),
    };
    const INNER: usize = if Right::Len::VALUE == 1 { LAST } else { ROW };

    const SUITS: bool = {
        let (left, right) = (Dense::<Left>::PATTERN, Dense::<Right>::PATTERN);
        let is_tiny = matches!(
            Self::FORM.domain.extents,
            [.., Some(..=MAX_LANES), Some(..=MAX_LANES)]
                | [.., Some(1)]
                | [Some(1), Some(1), Some(1), Some(..=MAX_LANES), _, Some(..=MAX_LANES)]
        );
        let has_room = right.rank == 1 || left.rank < MAX_RANK && right.rank < MAX_RANK;
        // An inner extent of 1 must not stretch.
        let has_inner = left.varies(LAST) && right.varies(Self::INNER);
        (left.rank == 1 || right.rank == 1 || is_tiny)
            && has_room
            && has_inner
            && A::SUMMARY.reads != 0
            && A::SUMMARY.inputs() & B::SUMMARY.inputs() == 0
    };

    /// The slot of the axis that input number `k` gains, if any.
    const fn new_axis(k: usize) -> Option<usize> {
        if A::SUMMARY.dtype_of(k).is_some() { Self::NEW_AXES.0 } else { Self::NEW_AXES.1 }
    }
}

const fn widened(pattern: &Pattern, slot: Option<usize>) -> Pattern {
    if let Some(slot) = slot { pattern.with_axis_at(slot) } else { *pattern }
}

impl<A: Formula, B: Formula<Value = A::Value>, Own: Patterns, Left: Axes, Right: Axes> Formed
    for Multiplying<A, B, Own, Left, Right>
{
    const FORM: &'static Form = &{
        let (left, right) = (
            widened(Dense::<Left>::PATTERN, Self::NEW_AXES.0),
            widened(Dense::<Right>::PATTERN, Self::NEW_AXES.1),
        );
        let (mut inputs, mut extents, mut at) = ([left; MAX_INPUTS], left.extents, 0);
        while at < Own::ALL.len() {
            (inputs[at], at) = (widened(&Own::ALL[at], Self::new_axis(at)), at + 1);
        }
        at = 0;
        while at < MAX_RANK {
            if right.varies(at) && matches!(extents[at], None | Some(1)) {
                extents[at] = right.extents[at];
            }
            at += 1;
        }
        let domain = Pattern::dense(if left.rank > right.rank { left.rank } else { right.rank }, extents);
        Form::fold(
            Factors::<A, B>::SUMMARY,
            A::Value::DTYPE,
            inputs.split_at(Own::ALL.len()).0,
            &domain,
            Slots(1 << Self::INNER),
        )
    };
}

impl<'a, A: Formula, B: Formula<Value = A::Value>, Own: Patterns + 'a, Left: Axes, Right: Axes>
    Multiplying<A, B, Own, Left, Right>
{
    /// `outlines` are those of the two sides.
    #[inline(always)]
    pub fn product<I: Inputs<'a>, R: Nat>(
        cx: Cx<'a>,
        factors: &'a Factors<A, B>,
        inputs: &I,
        outlines: &[Outline; 2],
        text: &'static str,
    ) -> Value<'a, R> {
        (const { if Self::SUITS { Self::folded::<I, R> } else { Self::by_library::<I, R> } })(
            cx, factors, inputs, outlines, text,
        )
    }

    #[inline(always)]
    fn folded<I: Inputs<'a>, R: Nat>(
        cx: Cx<'a>,
        factors: &'a Factors<A, B>,
        inputs: &I,
        outlines: &[Outline; 2],
        text: &'static str,
    ) -> Value<'a, R> {
        let division = match const { (A::SUMMARY.traps, B::SUMMARY.traps) } {
            (true, false) => outlines[0].division,
            (false, true) => outlines[1].division,
            _ => text,
        };
        let totals = reduce::fold::<_, Self, Sum, R::Next>(
            cx,
            factors,
            inputs,
            &Outline { division, ..Outline::plain(text) },
            Finish::Total(Some(0)),
            text,
            #[inline(always)]
            |folded, cx, inputs| adapt(cx, folded, const { &[A::SUMMARY, B::SUMMARY] }, outlines, inputs),
        );
        totals.routed(const { &Route::removal(1 << Self::INNER, Self::FORM.domain.rank) })
    }

    #[inline(always)]
    fn by_library<I: Inputs<'a>, R: Nat>(
        cx: Cx<'a>,
        factors: &'a Factors<A, B>,
        inputs: &I,
        outlines: &[Outline; 2],
        text: &'static str,
    ) -> Value<'a, R> {
        let a =
            map::value::<A, Own, Dense<Left>, Left::Len, I>(cx, &factors.arguments.0, inputs, &outlines[0]);
        let b =
            map::value::<B, Own, Dense<Right>, Right::Len, I>(cx, &factors.arguments.1, inputs, &outlines[1]);
        multiply_ranked(cx, &a, &b, Multiplier::of::<A::Value>(), text).computed()
    }
}

/// Checks each side and their product, and sums that over the inputs with their new axes.
#[inline(never)]
fn adapt<'a>(
    cx: Cx<'a>,
    folded: Folded<'_, 'a>,
    sides: &[Summary; 2],
    outlines: &[Outline; 2],
    inputs: &mut [Value<'a>],
) -> Result<Value<'a>> {
    cx.check()?;
    Shapes::of(&outlines[0].meet(&sides[0], inputs, None)?.0, &outlines[1].meet(&sides[1], inputs, None)?.0)?;
    for (input, expect) in inputs.iter_mut().zip(&folded.form().operands[1..]) {
        input.layout = Default::default();
        if expect.shifted > 0 {
            input.insert_axis(expect.shifted - 1);
        }
    }
    folded.adapt(cx, inputs)
}

/// The extents of a product.
struct Shapes {
    stack: Extents,
    /// The rows, the inner extent and the columns. A vector counts as one row or one column.
    sizes: [usize; 3],
    result: Extents,
}

impl Shapes {
    fn of(left: &Extents, right: &Extents) -> Result<Self> {
        ensure!(
            left.rank() > 0 && right.rank() > 0,
            Shape,
            "cannot multiply shapes {left} and {right} as matrices"
        );
        let (stack_a, stack_b) = (left.rank().saturating_sub(2), right.rank().saturating_sub(2));
        let (inner, theirs) = (left[left.rank() - 1], right[stack_b]);
        ensure!(
            inner == theirs,
            Shape,
            "cannot multiply shapes {left} and {right}: inner sizes {inner} and {theirs} differ"
        );
        let stack = Extents::of_checked(&left[..stack_a]).broadcast(&Extents::of_checked(&right[..stack_b]));
        let stack = stack
            .map_err(|_| error!(Shape, "the leading axes of shapes {left} and {right} do not broadcast"))?;
        let (rows, cols) = (&left[stack_a..left.rank() - 1], &right[stack_b + 1..]);
        Ok(Self {
            stack,
            sizes: [rows.iter().product(), inner, cols.iter().product()],
            result: joined([&stack, rows, cols])?,
        })
    }
}

fn joined(parts: [&[usize]; 3]) -> Result<Extents> {
    let (mut sizes, mut rank) = ([0; MAX_RANK + 2], 0);
    for &size in parts.into_iter().flatten() {
        (sizes[rank], rank) = (size, rank + 1);
    }
    Extents::new(&sizes[..rank])
}

/// The library's product of two values of one type.
pub(super) fn multiply<'a>(
    cx: Cx<'a>,
    a: &Value<'a>,
    b: &Value<'a>,
    multiplier: Multiplier,
    text: &'static str,
) -> Result<Value<'a>> {
    cx.check()?;
    #[cfg(feature = "complex")]
    if a.dtype.is_complex() {
        return multiply_complex(cx, a, b, text);
    }
    at_once(cx, a, b, multiplier).map_or_else(|| adapt_library(cx, a, b, multiplier, text), Ok)
}

/// The same for a statement. Its ranks spare a tiny product a quarter of its time.
#[inline(never)]
fn multiply_ranked<'a, Left: Rank, Right: Rank, R: Rank>(
    cx: Cx<'a>,
    a: &Value<'a, Left>,
    b: &Value<'a, Right>,
    multiplier: Multiplier,
    text: &'static str,
) -> Value<'a, R> {
    if !cx.has_failed() & !a.dtype.is_complex()
        && let Some(product) = at_once(cx, a, b, multiplier)
    {
        return product;
    }
    Value::settled(cx, text, a.dtype, multiply(cx, &a.untyped(), &b.untyped(), multiplier, text))
}

/// The real product of small matrices in memory, or of one row of them.
#[inline(always)]
fn at_once<'a, Left: Rank, Right: Rank, R: Rank>(
    cx: Cx<'a>,
    a: &Value<'a, Left>,
    b: &Value<'a, Right>,
    multiplier: Multiplier,
) -> Option<Value<'a, R>> {
    let (dtype, ranks) = (a.dtype, [a.rank(), b.rank()]);
    assert!(
        dtype == b.dtype && !matches!(dtype, DType::Bool | DType::F16 | DType::Bf16),
        "the element type of a product"
    );
    let (left, right) = (a.shape(), b.shape());
    let ([.., count, m, k], [.., theirs, inner, n]) = (*left.slots(), *right.slots());
    let is_admitted = matches!(ranks, [2 | 3, 2] | [3, 3])
        && (a.deferred.is_none()
            & b.deferred.is_none()
            & (k == inner)
            & ((theirs == count) | (ranks[1] == 2)))
        && guard::is_small(&left) & guard::is_small(&right)
        && (count * m * n <= DIRECT / 2) & (left.count() * n <= LIGHT_PRODUCT);
    if !is_admitted {
        return None;
    }
    let (first, sizes) = (cx.try_allocate(count * m * n, dtype.size())?.as_ptr(), [1, 1, 1, count, m, n]);
    let (a, b) = (a.walk_now(), b.walk_now());
    let is_tall = ranks == [3, 2] && a.strides[ROW - 1] == a.strides[ROW].wrapping_mul(m as isize);
    let (count, m) = if is_tall { (1, count * m) } else { (count, m) };
    let mut tracks = [
        Track { row: n as isize, lane: Depth { len: k, adds: false }.lane(), ..Track::of(first) },
        Track { row: a.strides[ROW], col: 0, lane: a.strides[LAST], ..Track::of(a.ptr) },
        Track { col: b.strides[LAST], lane: b.strides[ROW], ..Track::of(b.ptr) },
    ];
    let product = Product::new(Tier::current(), (dtype, multiplier), [m, k, n], &tracks[1], &tracks[2]);
    for (track, step) in tracks.iter_mut().zip([(m * n) as isize, a.strides[ROW - 1], b.strides[ROW - 1]]) {
        track.plane = step;
    }
    tracks[0].planes = if product.method == Method::Tiny { count } else { 1 };
    for _ in 0..if product.method == Method::Tiny { 1 } else { count } {
        // SAFETY: these are the extents of both operands, none is 0, and the temporary is new.
        unsafe { product.run(&tracks, m, n) };
        tracks.iter_mut().for_each(|track| *track = track.moved(track.plane, a.size));
    }
    // SAFETY: the products have filled that memory, whose extents are small.
    Some(unsafe { Value::dense(first, dtype, &sizes, ranks[0]) })
}

/// One real product. The parts of a row of `a` meet each row of `b`, and that row times i, in turn.
#[cfg(feature = "complex")]
fn multiply_complex<'a>(cx: Cx<'a>, a: &Value<'a>, b: &Value<'a>, text: &'static str) -> Result<Value<'a>> {
    assert!(a.dtype == b.dtype, "the element type of a product");
    let Shapes { sizes: [_, k, n], result, .. } = Shapes::of(&a.extents, &b.extents)?;
    if k == 0 || result.count() == 0 {
        return Ok(Value::zeros(a.dtype, result));
    }
    let left = Value::row_major(a.contiguous(cx)?, a.dtype.part(), a.extents.resized(a.rank() - 1, 2 * k)?);
    let right = Value::temporary(
        cx,
        left.dtype,
        joined([&b.extents[..b.rank().saturating_sub(2)], &[2 * k], &[2 * n]])?,
    )?;
    let (first, len) = (b.contiguous(cx)?, b.extents.count());
    // SAFETY: these are the elements of `b`, and the temporary is new and has four parts for each.
    with_primitive!(float T = left.dtype => unsafe {
        let (from, to) = (std::slice::from_raw_parts(first.cast::<[T; 2]>(), len), right.base.cast::<[T; 2]>());
        for (row, own) in from.chunks_exact(n).enumerate() {
            for (col, &[re, im]) in own.iter().enumerate() {
                to.add(2 * row * n + col).write([re, im]);
                to.add((2 * row + 1) * n + col).write([-im, re]);
            }
        }
    });
    let multiplier = with_primitive!(float T = left.dtype => Multiplier::of::<T>());
    Ok(Value::row_major(multiply(cx, &left, &right, multiplier, text)?.contiguous(cx)?, a.dtype, result))
}

/// The form of the library's product, whose last slots are the rows, the inner one and the columns.
const fn form(rows: usize, cols: usize, depth: usize, turns_left: bool) -> Form {
    let tile = Some(Tile { rows, cols, depth, turns_left });
    let mut form = Form { order: [LAST, ROW - 1, ROW, 2, 1, 0], count: 3, updates: true, tile, ..Form::ANY };
    (form.operands[1].col, form.operands[2].col) = (Some(0), Some(1));
    form
}

fn adapt_library<'a>(
    cx: Cx<'a>,
    a: &Value<'a>,
    b: &Value<'a>,
    multiplier: Multiplier,
    text: &'static str,
) -> Result<Value<'a>> {
    let dtype = a.dtype;
    let Shapes { mut stack, sizes: [m, k, n], result } = Shapes::of(&a.extents, &b.extents)?;
    if k == 0 || result.count() == 0 {
        return Ok(Value::zeros(dtype, result));
    }
    let [mut a, mut b] = [*a, *b];
    if b.rank() == 1 {
        b.insert_axis(LAST);
    }
    if stack.rank() + 3 > MAX_RANK {
        // The first two axes become one, to make room for the inner one.
        for side in [&mut a, &mut b] {
            let [_, _, c, d, e, f] = *side.sizes();
            let whole = Extents::new(&[stack[0], stack[1], c, d, e, f])?;
            *side = side
                .broadcast_to(whole)?
                .reshape(cx, &[stack[0] * stack[1], c, d, e, f].map(|size| size as i128))?;
        }
        stack = Extents::of_checked(&[stack[0] * stack[1], stack[2], stack[3]]);
    }
    a.insert_axis(LAST);
    b.insert_axis(ROW - 1);
    [&mut a, &mut b].into_iter().for_each(Value::normalise);
    let domain = joined([&stack, &[m, k], &[n]])?;
    // Many matrices times one are a single taller product.
    let rows = (0..ROW).filter(|&slot| b.strides[slot] == 0).map(|slot| domain.slots()[slot]).product();
    let [left, right] = [&a, &b].map(|Value { strides, .. }| Track {
        row: strides[ROW - 1],
        col: strides[LAST],
        lane: strides[ROW],
        ..Track::of(std::ptr::null_mut())
    });
    let product = cx.put(Product::new(Tier::current(), (dtype, multiplier), [rows, k, n], &left, &right))?;
    let form = match product.method {
        Method::Tiny => const { &Form { has_planes: true, ..form(256, 64, matmul::CHAIN, false) } },
        Method::Tiles => const { &form(512, 128, matmul::CHAIN, true) },
        Method::Streams => const { &form(1024, 1024, matmul::CHAIN, false) },
        Method::Dots => const { &form(32, 64, matmul::DOT_CHAIN, false) },
    };
    let accumulator = match dtype {
        DType::F32 => Totals::<f32, Sum>::ACCUMULATOR,
        DType::F64 => Totals::<f64, Sum>::ACCUMULATOR,
        _ => with_primitive!(integer I = dtype => Totals::<I, Sum>::ACCUMULATOR),
    };
    let folding = Some(Folding { accumulator, reduced: Slots(1 << ROW), scale: Scale::NONE });
    let work = Work::Nest(Nest { folding, ..Nest::new(product, form) });
    // SAFETY: the operands have the kernel's type, and broadcast to the domain, in which there are terms.
    let totals = unsafe { defer(cx, work, &mut [a, b], domain, Default::default(), dtype, text) }?;
    Ok(Value { extents: result, strides: result.row_major(), ..totals })
}
