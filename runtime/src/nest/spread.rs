//! The terms of a variance. Their inputs are the elements, one of those as a *pivot*, and the mean of [`HalfOffset`].
//!
//! A mean that is rounded to the elements' type can be further from the true one than they are from each other. So it
//! is held as an offset from the pivot, which is exact wherever they are close.

use std::marker::PhantomData;

use super::fold::{DIFFERENCE, Fold, Prod, QUOTIENT, Relative, Sum};
use super::formula::Leaf;
use super::position::Position;
#[cfg(debug_assertions)]
use super::strips::{self, Node};
use super::{Facts, Formula, Function, Summary};
use crate::element::Primitive;
use crate::routine::range::End;

#[inline(always)]
fn minus<T: Primitive>(a: T, b: T) -> T {
    Relative::<DIFFERENCE>.call((a, b), Facts::NONE)
}

/// An input, times a factor if there is one.
///
/// # Safety
/// `at` has that input, with that type.
#[inline(always)]
unsafe fn input<T: Primitive>(at: &Position, number: usize, factor: Option<T>) -> T {
    // SAFETY: the caller's promise.
    let value = unsafe { at.read(1 + number) };
    if let Some(factor) = factor { Prod::combine(value, factor) } else { value }
}

/// Half of an element's offset from the pivot. The mean of whole offsets could be out of range.
pub struct HalfOffset<T>(pub PhantomData<T>);

impl<T: Primitive> HalfOffset<T> {
    /// # Safety
    /// As for [`Formula::value`].
    #[inline(always)]
    unsafe fn of(at: &Position, factor: Option<T>) -> T {
        // SAFETY: the caller's promise.
        Self(PhantomData).call(unsafe { (input(at, 0, factor), input(at, 1, factor)) }, Facts::NONE)
    }
}

impl<T: Primitive> Function<(T, T)> for HalfOffset<T> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (x, pivot): (T, T), _: Facts) -> T {
        Prod::combine(minus(x, pivot), T::of_f32(0.5))
    }
}

impl<T: Primitive> Formula for HalfOffset<T> {
    type Value = T;
    type Literals = ();
    const SUMMARY: Summary = Leaf::<T, 0>::SUMMARY.and(Leaf::<T, 1>::SUMMARY);
    #[cfg(debug_assertions)]
    const NODE: Node =
        Node::plain::<T>(strips::binary::<Self, T, T>, &[Leaf::<T, 0>::NODE, Leaf::<T, 1>::NODE]);

    #[inline(always)]
    unsafe fn value(&self, at: &Position, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        unsafe { Self::of(at, None) }
    }

    #[inline(always)]
    unsafe fn scaled(&self, at: &Position, _: &mut bool, end: End) -> T {
        // SAFETY: the caller's promise.
        unsafe { Self::of(at, Some(end.factor())) }
    }
}

/// The square of an element's distance from the mean. `IN_LANES`, the elements of each variance are the lanes of one
/// column, and are its only input.
pub struct SquaredDistance<T, const IN_LANES: bool = false>(pub PhantomData<T>);

impl<T: Primitive, const IN_LANES: bool> SquaredDistance<T, IN_LANES> {
    /// # Safety
    /// As for [`Formula::value`].
    #[inline(always)]
    unsafe fn distance(at: &Position, factor: Option<T>) -> T {
        if IN_LANES {
            // All but the last step is the same in each lane, so LLVM does it once.
            let offset = {
                #[inline(always)]
                // SAFETY: the caller's promise, and a nest has all the lanes of each of its columns.
                |lane: isize| unsafe {
                    minus(
                        input(&Position { lane, ..*at }, 0, factor),
                        input(&Position { lane: 0, ..*at }, 0, factor),
                    )
                }
            };
            let (mut total, mut lane, width) = (T::of_i64(0), 1, at.form.width as isize);
            while lane < width {
                (total, lane) = (Sum::combine(total, offset(lane)), lane + 1);
            }
            return minus(
                offset(at.lane),
                Relative::<QUOTIENT>.call((total, T::of_i64(width as i64)), Facts::NONE),
            );
        }
        // SAFETY: the caller's promise.
        unsafe { from_mean(input(at, 0, factor), input(at, 1, factor), input(at, 2, factor)) }
    }
}

#[inline(always)]
fn from_mean<T: Primitive>(x: T, pivot: T, half: T) -> T {
    minus(minus(x, pivot), Sum::combine(half, half))
}

#[cfg(debug_assertions)]
impl<T: Primitive> Function<(T, T, T)> for SquaredDistance<T> {
    type Value = T;

    #[inline(always)]
    fn call(&self, (x, pivot, half): (T, T, T), _: Facts) -> T {
        let distance = from_mean(x, pivot, half);
        Prod::combine(distance, distance)
    }
}

impl<T: Primitive, const IN_LANES: bool> Formula for SquaredDistance<T, IN_LANES> {
    type Value = T;
    type Literals = ();
    const SUMMARY: Summary = Summary {
        is_square: true,
        ..if IN_LANES { Leaf::<T, 0>::SUMMARY } else { HalfOffset::<T>::SUMMARY.and(Leaf::<T, 2>::SUMMARY) }
    };
    #[cfg(debug_assertions)]
    const NODE: Node = match IN_LANES {
        true => Node::FUSED,
        false => Node::plain::<T>(
            strips::ternary::<SquaredDistance<T>, T, T, T>,
            &[Leaf::<T, 0>::NODE, Leaf::<T, 1>::NODE, Leaf::<T, 2>::NODE],
        ),
    };

    #[inline(always)]
    unsafe fn value(&self, at: &Position, _: &mut bool) -> T {
        // SAFETY: the caller's promise.
        let distance = unsafe { Self::distance(at, None) };
        Prod::combine(distance, distance)
    }

    #[inline(always)]
    unsafe fn scaled(&self, at: &Position, _: &mut bool, end: End) -> T {
        // SAFETY: the caller's promise.
        let distance = unsafe {
            match end {
                End::High => Self::distance(at, Some(end.factor())),
                // The elements themselves may be too large for this factor.
                End::Low => Prod::combine(Self::distance(at, None), end.factor()),
            }
        };
        Prod::combine(distance, distance)
    }
}
