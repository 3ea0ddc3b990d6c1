//! NumPy's `matmul`: vectors become matrices, and leading axes broadcast.
//!
//! With a vector or a tiny static matrix, it is a sum of products in the statement's own nest, so neither operand is
//! stored. Any other product goes to the library.

use std::alloc::Layout;
use std::marker::PhantomData;

use super::context::Cx;
use super::deferred::defer;
use super::inputs::Inputs;
use super::outline::Outline;
use super::reduce::{self, Finish, Folded};
use super::value::Value;
use super::work::{Whole, Work};
use super::{guard, map};
use crate::element::{DType, Primitive};
use crate::error::{Result, ensure, error};
use crate::nest::fold::{Prod, Sum};
use crate::nest::formula::Apply;
use crate::nest::route::Route;
use crate::nest::{
    Dense, Form, Formed, Formula, MAX_INPUTS, MAX_LANES, Pattern, Patterned, Patterns, Summary, Walk,
};
use crate::routine::matmul::{self, Matrices};
use crate::routine::pack::Grid;
use crate::schedule::limits::TASK_COST;
use crate::shape::axes::Axes;
use crate::shape::nat::Nat;
use crate::simd::Tier;
use crate::strided::{Extents, LAST, MAX_RANK, Memory, Slots};
use crate::tensor::Storage;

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
            (Self::FORM.domain.extents[ROW], right.extents[LAST]),
            (Some(..=MAX_LANES), Some(..=MAX_LANES))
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
        Value::<R>::settled(cx, text, A::Value::DTYPE, multiply(cx, &a.ranked(), &b.ranked(), text))
            .computed()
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

/// The library's product of two values of one type. Small matrices in memory, or one row of them, are multiplied at once.
fn multiply<'a>(cx: Cx<'a>, a: &Value<'a>, b: &Value<'a>, text: &'static str) -> Result<Value<'a>> {
    cx.check()?;
    let (dtype, ranks) = (a.dtype, [a.rank(), b.rank()]);
    assert!(
        dtype == b.dtype && !matches!(dtype, DType::Bool | DType::F16 | DType::Bf16),
        "the element type of a product"
    );
    let ([.., count, m, k], [.., theirs, inner, n]) = (*a.sizes(), *b.sizes());
    let is_admitted = matches!(ranks, [2 | 3, 2] | [3, 3])
        && (a.deferred.is_none()
            & b.deferred.is_none()
            & (k == inner)
            & ((theirs == count) | (ranks[1] == 2)))
        && guard::is_small(&a.extents) & guard::is_small(&b.extents)
        && a.extents.count() * n <= matmul::LIGHT;
    if !is_admitted {
        return adapt_library(cx, a, b, text);
    }
    let out = Value::temporary(cx, dtype, Extents::of_slots([1, 1, 1, count, m, n], ranks[0]))?;
    let [a, b] = [Matrices::of(&a.walk_now()), Matrices::of(&b.walk_now())];
    let is_tall = ranks == [3, 2] && a.step == a.first.row.wrapping_mul(m as isize);
    let (count, m) = if is_tall { (1, count * m) } else { (count, m) };
    // SAFETY: these are the extents of both operands, none is 0, and the temporary is new.
    unsafe { matmul::multiply(Tier::current(), dtype, count, [m, k, n], a, b, out.base) };
    Ok(out)
}

fn adapt_library<'a>(cx: Cx<'a>, a: &Value<'a>, b: &Value<'a>, text: &'static str) -> Result<Value<'a>> {
    let dtype = a.dtype;
    let Shapes { stack, sizes: [m, k, n], result } = Shapes::of(&a.extents, &b.extents)?;
    if k == 0 {
        return Ok(Value::zeros(dtype, result));
    }
    let mut b = *b;
    if b.rank() == 1 {
        b.insert_axis(LAST);
    }
    // Many matrices times one are a single taller product, if they need no copy for it.
    let is_tall =
        stack.rank() > 0 && b.extents.rank() == 2 && a.strides[ROW] == k as isize && a.strides[LAST] == 1;
    let tall = Extents::of_checked(&[stack.count() * m, k]);
    let (a, matrices) =
        match is_tall.then(|| crate::strided::reshaped(&a.extents, &a.strides, &tall)).flatten() {
            Some(strides) => (Value { extents: tall, strides, ..*a }, Extents::new(&[tall[0], n])?),
            None => (*a, joined([&stack, &[m], &[n]])?),
        };
    // SAFETY: the operands have one type, and their product has these extents.
    let product =
        unsafe { defer(cx, Work::Whole(&Product), &mut [a, b], matrices, Default::default(), dtype, text) }?;
    Ok(Value { extents: result, strides: result.row_major(), ..product })
}

impl Matrices {
    #[inline(always)]
    fn of(walk: &Walk) -> Self {
        let [.., step, row, col] = walk.strides;
        Self { first: Grid { ptr: walk.ptr, row, col }, step }
    }
}

/// Its inputs have at least two axes, but for a vector on the left.
struct Product;

impl Whole for Product {
    fn cost(&self, inputs: &[Value<'_>], out: &Extents) -> usize {
        let ([.., m, n], k) = (*out.slots(), inputs[0].sizes()[LAST]);
        // A multiply-add costs about two units, and reading an element its size.
        let each = (m * n)
            .saturating_mul(2)
            .saturating_add((m + n).saturating_mul(inputs[0].dtype.size()))
            .saturating_mul(k);
        each.saturating_add(256).saturating_mul(out.slots()[..ROW].iter().product())
    }

    fn is_atomic(&self) -> bool {
        true
    }

    unsafe fn compute(&self, cx: Cx<'_>, inputs: &[Value<'_>], out: &Memory) -> Result<()> {
        let (a, b, cost) = (&inputs[0].memory(), &inputs[1].memory(), self.cost(inputs, &out.extents));
        let ([stack @ .., m, n], k) = (*out.extents.slots(), a.extents.slots()[LAST]);
        let (matrices, threads) = (stack.iter().product::<usize>(), cx.threads.for_cost(cost));
        // Each part packs `b` again, so there are no more than the threads need.
        let rows = if threads > matrices { m.div_ceil(threads.div_ceil(matrices)) } else { m };
        let (parts, workspace) =
            (if rows < m { m.div_ceil(rows) } else { 1 }, matmul::workspace(out.dtype, [rows, k, n]));
        if workspace > 0 {
            // The routine would abort if it were refused this, so it is asked for first.
            cx.note_heap();
            Storage::on_heap(workspace * threads, Layout::new::<u8>(), false)?;
        }
        // That many matrices from number `matrix`, which are neighbours along the last axis of the stack.
        let multiply = |matrix: usize, count: usize, first: usize| {
            let [a, b] = [(a, first), (b, 0)].map(|(memory, row)| {
                let offset =
                    if matrix == 0 { 0 } else { out.extents.offset_of(matrix * m * n, &memory.strides) };
                Matrices::of(&Walk::of(memory).moved(offset + row as isize * memory.strides[ROW]))
            });
            let place = out.at(((matrix * m + first) * n) as isize);
            // SAFETY: the caller's promise. Each call has its own rows of `out`.
            unsafe {
                matmul::multiply(Tier::current(), out.dtype, count, [rows.min(m - first), k, n], a, b, place)
            };
        };
        if threads == 1 {
            (0..matrices).step_by(stack[ROW - 1]).for_each(|matrix| multiply(matrix, stack[ROW - 1], 0));
            return Ok(());
        }
        let (count, each) = (matrices * parts, (TASK_COST / (cost / matrices / parts).max(1)).max(1));
        cx.threads.share(count.div_ceil(each), cost, &|turns| {
            turns.take(&mut |task| {
                (task * each..count.min((task + 1) * each))
                    .for_each(|part| multiply(part / parts, 1, part % parts * rows));
                Ok(())
            })
        })
    }
}
