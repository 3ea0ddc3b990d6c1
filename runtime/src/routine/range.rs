//! Means and spreads whose totals leave the range of their float type, though the result is within it.
//!
//! A fold runs as if none did. If a result is then in doubt, its tile is folded again with each term scaled by a power of
//! two, and only the doubtful results are replaced. So no result depends on its neighbours.

use super::Kernel;
use crate::element::{Primitive, two_to};

/// The ends of the range.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// A sum or a square has overflowed.
    High,
    /// The squares under a root have underflowed.
    Low,
}

/// The kernels of a fold whose terms are scaled.
pub trait Rescue: Sync {
    /// The one for that end, with the fold's own form or as a contraction.
    fn kernel(&self, end: End, is_tiled: bool) -> &dyn Kernel;
    /// Whether each term is the square of what is scaled.
    fn squares(&self) -> bool;
}

impl End {
    /// What brings values of `T` from this end to where any number of their squares can be added.
    #[inline(always)]
    pub fn factor<T: Primitive>(self) -> T {
        let exponent = if T::DTYPE.part().size() == 4 { 92 } else { 600 };
        T::of_f64(two_to(if self == Self::High { -exponent } else { exponent }))
    }

    /// Whether a result may have passed this end. It is a root if the end is low.
    #[inline(always)]
    pub fn has<T: Primitive>(self, result: T) -> bool {
        let is_below = |a: T, b: T| a.in_order() < b.in_order();
        match self {
            Self::High => !(is_below(result, T::extreme(true)) & is_below(T::extreme(false), result)),
            Self::Low => is_below(result, T::of_f64(limits::<T>().0.sqrt())),
        }
    }

    /// Whether any of them may have. A float less itself has bits unless it is finite, and those merge in one instruction.
    #[inline(always)]
    #[allow(clippy::eq_op, reason = "that difference may be NaN")]
    pub fn has_any<T: Primitive>(self, results: &[T]) -> bool {
        macro_rules! merged {
            ($float:ty) => {
                results
                    .iter()
                    .map(|result| result.cast_to::<$float>())
                    .fold(0, |bits, x| bits | (x - x).to_bits())
                    << 1
                    != 0
            };
        }
        match self {
            Self::High if size_of::<T>() == 4 => merged!(f32),
            Self::High => merged!(f64),
            Self::Low => results.iter().fold(false, |any, &result| any | self.has(result)),
        }
    }

    /// Replaces each doubtful result by the one from `scaled` terms, which has the factor twice if it `is_square`.
    pub fn mend<T: Primitive>(self, results: &mut [T], scaled: &[T], is_square: bool) {
        let (factor, greatest) = (self.factor::<T>().cast_to::<f64>(), limits::<T>().1);
        for (result, scaled) in results.iter_mut().zip(scaled).filter(|(result, _)| self.has(**result)) {
            let value = scaled.cast_to::<f64>() / if is_square { factor } else { 1.0 };
            // Rounding can carry the mean of the greatest floats just past them.
            let (limit, slack) = (greatest * factor, if size_of::<T>() == 4 { 1e-5 } else { 2e-14 });
            let is_just_past = value.abs() > limit && value.abs() <= limit * (1.0 + slack);
            *result = T::of_f64(if is_just_past { greatest.copysign(value) } else { value / factor });
        }
    }
}

/// The least normal value of a float type, and its greatest finite one.
#[inline(always)]
fn limits<T>() -> (f64, f64) {
    if size_of::<T>() == 4 {
        (f32::MIN_POSITIVE.into(), f32::MAX.into())
    } else {
        (f64::MIN_POSITIVE, f64::MAX)
    }
}
