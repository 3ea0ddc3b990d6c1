//! `searchsorted`, `isin` and `interp`. Each has its table in memory at once, and looks elements up tile by tile.

use std::slice;

use super::axis::sort;
use super::context::Cx;
use super::deferred::defer;
use super::value::Value;
use super::work::{Nest, Work};
use crate::element::{DType, Ordered, Primitive, with_primitive};
use crate::error::{Result, ensure};
use crate::nest::Form;
use crate::routine::ordered::{Flags, Insertion, Membership, Polyline};
use crate::routine::sort::Sorting;
use crate::routine::{Kernel, instance};
use crate::schedule::limits::{INDEX_COST, MODEST, SEARCH_COST};
use crate::strided::Layout;

const SEARCH: &Form = &Form { cost: SEARCH_COST, ..Form::ANY };
const FLAGGED: &Form = &Form { cost: INDEX_COST, ..Form::ANY };
/// A set of integers becomes flags if that takes no more than this many for each element, its own or looked up.
const FLAGS_EACH: u64 = 8;

/// The types that a table and the elements had before they were promoted. A `u64` may have wrapped to an `i64`.
pub type Originals = [DType; 2];

fn wrapped(originals: Originals, promoted: DType) -> [bool; 2] {
    originals.map(|own| own == DType::U64 && promoted == DType::I64)
}

/// All elements of a value, in row-major order.
///
/// # Safety
/// They are valid as `T`.
unsafe fn entries<'a, T>(cx: Cx<'a>, table: &Value<'a>) -> Result<&'a [T]> {
    let len = table.extents.count();
    // SAFETY: the caller's promise. They are a copy if they are a target's, so nothing writes them.
    Ok(if len == 0 { &[] } else { unsafe { slice::from_raw_parts(table.contiguous(cx)?.cast(), len) } })
}

/// # Safety
/// The kernel has that form, takes the elements of `x`, and gives that type.
unsafe fn each<'a>(
    cx: Cx<'a>,
    (kernel, form): (&'a dyn Kernel, &'static Form),
    x: Value<'a>,
    dtype: DType,
    text: &'static str,
) -> Result<Value<'a>> {
    // SAFETY: the caller's promise.
    unsafe { defer(cx, Work::Nest(Nest::new(kernel, form)), &mut [x], x.extents, Layout::NONE, dtype, text) }
}

/// A function of a table and the elements to look up in it, with its own option.
type Lookup<Own> = for<'a> fn(Cx<'a>, [Value<'a>; 2], Originals, Own, &'static str) -> Result<Value<'a>>;

instance! {
    /// `searchsorted`. The option says that it looks from the right.
    Searching: Lookup<bool> = |dtype| with_primitive!(optional computed T = dtype => searchsorted::<T>)
}

instance! {
    /// `isin`.
    Finding: Lookup<Sorting> = |dtype| with_primitive!(optional computed T = dtype => isin::<T>)
}

instance! {
    /// `interp`.
    Interpolating: for<'a> fn(Cx<'a>, [Value<'a>; 3], &'static str) -> Result<Value<'a>> =
        |dtype| with_primitive!(optional float T = dtype => interp::<T>)
}

fn searchsorted<'a, T: Ordered>(
    cx: Cx<'a>,
    [table, x]: [Value<'a>; 2],
    originals: Originals,
    is_right: bool,
    text: &'static str,
) -> Result<Value<'a>> {
    assert!(table.dtype == T::DTYPE && x.dtype == T::DTYPE, "the element type of a table");
    // SAFETY: both have the type `T`, or it is the other integer of that size.
    unsafe {
        let kernel: &dyn Kernel = match wrapped(originals, T::DTYPE) {
            [true, _] if const { matches!(T::DTYPE, DType::I64) } => {
                cx.put(Insertion { table: entries::<u64>(cx, &table)?, is_right, outside: Some(0) })?
            }
            [_, is_wrapped] => {
                let outside = is_wrapped.then(|| table.extents.count());
                cx.put(Insertion { table: entries::<T>(cx, &table)?, is_right, outside })?
            }
        };
        each(cx, (kernel, SEARCH), x, usize::DTYPE, text)
    }
}

fn isin<'a, T: Ordered>(
    cx: Cx<'a>,
    [set, x]: [Value<'a>; 2],
    originals: Originals,
    sorting: Sorting,
    text: &'static str,
) -> Result<Value<'a>> {
    assert!(set.dtype == T::DTYPE && x.dtype == T::DTYPE, "the element type of a set");
    let (is_mixed, set) = (wrapped(originals, x.dtype).contains(&true), set.in_memory(cx)?);
    // SAFETY: both have the type `T`, as has the sorted set.
    unsafe {
        let kernel: (&dyn Kernel, _) = match flags::<T>(cx, entries(cx, &set)?, x.extents.count(), is_mixed)?
        {
            Some(flags) => (cx.put(flags)?, FLAGGED),
            None => {
                let table = entries::<T>(cx, &sort(cx, (set, sorting), 0, false, false, text)?)?;
                (cx.put(Membership { table, is_mixed })?, SEARCH)
            }
        };
        each(cx, kernel, x, DType::Bool, text)
    }
}

/// The flags of a set, if it is of integers that lie close enough together for that many `lookups`.
fn flags<'a, T: Ordered>(
    cx: Cx<'a>,
    set: &[T],
    lookups: usize,
    is_mixed: bool,
) -> Result<Option<Flags<'a, T>>> {
    let (Some(&first), false) = (set.first(), T::DTYPE.is_float()) else { return Ok(None) };
    let (least, most) =
        set.iter().fold((first, first), |(least, most), &x| (least.lesser(x), most.greater(x)));
    let last = Flags::position(least, most);
    if last / FLAGS_EACH >= set.len().saturating_add(lookups).min(MODEST) as u64
        || is_mixed && least < T::of_i64(0)
    {
        return Ok(None);
    }
    let flags = cx.filled(last as usize + 2, false)?;
    set.iter().for_each(|&x| flags[Flags::position(least, x) as usize] = true);
    Ok(Some(Flags { flags, least }))
}

fn interp<'a, T: Ordered>(cx: Cx<'a>, [x, xs, ys]: [Value<'a>; 3], text: &'static str) -> Result<Value<'a>> {
    assert!([x.dtype, xs.dtype, ys.dtype] == [T::DTYPE; 3], "the element type of a table");
    let (count, heights) = (xs.extents.count(), ys.extents.count());
    ensure!(
        count == heights,
        Shape,
        "there are {count} positions to interpolate between, but {heights} values"
    );
    ensure!(count > 0, Empty, "there are no points to interpolate between");
    // SAFETY: all have the type `T`.
    unsafe {
        let kernel = cx.put(Polyline::<T> { xs: entries(cx, &xs)?, ys: entries(cx, &ys)? })?;
        each(cx, (kernel, SEARCH), x, x.dtype, text)
    }
}
