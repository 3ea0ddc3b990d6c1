//! Linear algebra over stacks of matrices, which threads share. It can fail, so it is computed where it stands.

use super::axis::each_line;
use super::context::Cx;
use super::threads::Shared;
use super::value::Value;
use crate::error::{Error, Result, ensure, error};
use crate::routine::linalg::{Failure, Linalg, Problem};
use crate::strided::Extents;

/// The leading axes, and then those of one matrix.
fn split(extents: &Extents) -> Result<(Extents, usize, usize)> {
    let [stack @ .., rows, cols] = &extents[..] else {
        return Err(error!(Shape, "expected matrices, found shape {extents}"));
    };
    Ok((Extents::of_checked(stack), *rows, *cols))
}

fn stacked(stack: &Extents, own: &[usize]) -> Result<Extents> {
    Extents::new(&stack.iter().chain(own).copied().collect::<smallvec::SmallVec<[_; 8]>>())
}

/// The result for each matrix of `a`. Several results follow each other along one last axis, for [`factor`].
pub fn apply<'a>(cx: Cx<'a>, which: Linalg, a: Value<'a>, b: Option<Value<'a>>) -> Result<Value<'a>> {
    cx.check()?;
    assert!(
        b.is_some() == which.has_sides() && b.is_none_or(|b| b.dtype == a.dtype),
        "the arguments of a solver"
    );
    let ((mut stack, rows, cols), mut sides) = (split(&a.extents)?, 0);
    ensure!(rows == cols || !which.is_square(), Shape, "expected square matrices, found shape {}", a.extents);
    let is_vector = b.is_some_and(|b| b.rank() == 1);
    if let Some(Value { extents, .. }) = &b {
        let misfit =
            || error!(Shape, "a right side of shape {extents} does not fit matrices of shape {}", a.extents);
        let (theirs, len, count) = if is_vector { (Extents::SCALAR, extents[0], 1) } else { split(extents)? };
        (stack, sides) = (stack.broadcast(&theirs).ok().filter(|_| len == rows).ok_or_else(misfit)?, count);
    }
    let problem = Problem { which, dtype: a.dtype, rows, cols, sides };
    let (len, results) = (problem.len_of(usize::MAX), problem.results());
    let extents = match &results[..] {
        [only] => stacked(&stack, &only[..only.len() - usize::from(is_vector)]),
        _ => stacked(&stack, &[len]),
    }?;
    if extents.count() == 0 {
        return Ok(Value::zeros(a.dtype, extents));
    }
    // The first element and the step of a side, which is one matrix or one for each place in the stack.
    let dense = |side: Value<'a>, cols: usize| match side.extents.count() == rows * cols {
        true => Ok((side.contiguous(cx)?, 0)),
        false => {
            Ok::<_, Error>((side.broadcast_to(stacked(&stack, &[rows, cols])?)?.contiguous(cx)?, rows * cols))
        }
    };
    let inputs = [dense(a, cols)?, b.map_or(Ok((std::ptr::null_mut(), 0)), |b| dense(b, sides))?];
    let (out, size) = (Value::temporary(cx, a.dtype, extents)?, a.dtype.size());
    let cost =
        [rows, cols, rows.min(cols) + sides + 64, 4].into_iter().fold(stack.count(), usize::saturating_mul);
    // SAFETY: the tasks only read the inputs, and each writes its own results.
    let shared = unsafe { Shared::new((inputs, out.base)) };
    cx.note_heap();
    each_line(cx.threads, stack.count(), cost, &|(), first, count| {
        let (inputs, out) = *shared.get();
        let inputs = inputs.map(|(ptr, step)| (ptr.wrapping_add(first * step * size).cast_const(), step));
        // SAFETY: the sides are dense and have been checked, and the temporary is new.
        unsafe { problem.run(count, inputs, out.add(first * len * size)) }
            .map_err(|(at, failure)| refusal(&failure, &stack, first + at, [rows, cols]))
    })?;
    Ok(out)
}

#[cold]
fn refusal(failure: &Failure, stack: &Extents, mut at: usize, [rows, cols]: [usize; 2]) -> Error {
    let mut index = stack.to_vec();
    index.iter_mut().rev().for_each(|size| (*size, at) = (at % *size, at / *size));
    let matrix = format!(
        "the {rows} by {cols} matrix{}",
        if index.is_empty() { String::new() } else { format!(" at {index:?}") }
    );
    match failure {
        Failure::Singular(pivot) => error!(Singular, "{matrix} is singular: pivot {pivot} is zero"),
        Failure::Indefinite(pivot) => {
            error!(Singular, "{matrix} is not positive definite: pivot {pivot} is not above zero")
        }
        Failure::NotFinite => error!(Singular, "{matrix} has an element that is NaN or infinite"),
        Failure::NotConverged => error!(Singular, "the iteration on {matrix} does not converge"),
        Failure::NoMemory => error!(TooLarge, "cannot allocate the memory to factor {matrix}"),
    }
}

/// The result with that `number`, among `all` that [`apply`] has given for matrices with the extents `a`.
pub fn factor<'a>(
    cx: Cx<'a>,
    which: Linalg,
    all: Value<'a>,
    a: &Extents,
    number: usize,
) -> Result<Value<'a>> {
    cx.check()?;
    let (stack, rows, cols) = split(a)?;
    let problem = Problem { which, dtype: all.dtype, rows, cols, sides: 0 };
    let (len, own) = (problem.len_of(usize::MAX), &problem.results()[number]);
    assert!(all.extents == stacked(&stack, &[len])?, "the factors of a matrix");
    let extents = stacked(&stack, own)?;
    if extents.count() == 0 {
        return Ok(Value::zeros(all.dtype, extents));
    }
    let (mut strides, each) = (extents.row_major(), own.iter().product::<usize>() as isize);
    (0..stack.rank())
        .map(|axis| extents.slot_of(axis))
        .for_each(|slot| strides[slot] = strides[slot] / each * len as isize);
    Ok(Value {
        base: all.contiguous(cx)?,
        offset: problem.len_of(number) as isize,
        strides,
        ..Value::zeros(all.dtype, extents)
    })
}
