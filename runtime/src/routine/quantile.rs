//! A quantile of floats by selection, in time that is linear in their number.

use super::sort::Keyed;
use crate::element::Primitive;

/// A float, and the integer of its size that holds its key.
pub trait Ranked: Keyed + Primitive {
    type Key: Primitive + Ord + Default;

    fn of_bits(bits: Self::Key) -> Self;
}

impl Ranked for f32 {
    type Key = u32;

    #[inline(always)]
    fn of_bits(bits: u32) -> Self {
        Self::from_bits(bits)
    }
}

impl Ranked for f64 {
    type Key = u64;

    #[inline(always)]
    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// The value `share` of the way through the order of some floats, given as their bits, which it spoils. `share` is from
/// 0 to 1. The result is NaN if there is one among them, or if there are none.
pub fn quantile<T: Ranked>(words: &mut [T::Key], share: f64) -> T {
    let mut has_nan = false;
    for word in &mut *words {
        has_nan |= T::of_bits(*word).is_unordered();
        *word = T::Key::of_u64(T::of_bits(*word).key());
    }
    if has_nan || words.is_empty() {
        return T::of_f64(f64::NAN);
    }
    let (place, value) = ((words.len() - 1) as f64 * share, |key: T::Key| T::from_key(key.cast_to()));
    let (_, &mut low, above) = words.select_nth_unstable(place as usize);
    let high = (place.fract() > 0.0).then(|| above.iter().copied().min()).flatten();
    high.map_or(value(low), |high| {
        T::of_f64(between(value(low).cast_to(), value(high).cast_to(), place.fract()))
    })
}

/// It starts from the nearer end, so that it never leaves the interval.
fn between(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if share == 0.5 => low.midpoint(high),
        gap if !gap.is_finite() => low * (1.0 - share) + high * share,
        gap if share < 0.5 => low + gap * share,
        gap => high - gap * (1.0 - share),
    }
}
