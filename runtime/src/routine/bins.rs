//! Counts how many elements fall in each bin.

use super::ramp::evenly;
use crate::element::Ordered;

/// Counts each element in the bin of that number. It stops at the first that has none, and gives it.
pub fn count_numbers<T: Ordered>(numbers: &[T], counts: &mut [u64]) -> Result<(), i128> {
    for &number in numbers {
        let bin = usize::try_from(number.cast_to::<u64>()).ok().and_then(|bin| counts.get_mut(bin));
        *bin.ok_or_else(|| number.cast_to::<i128>())? += 1;
    }
    Ok(())
}

/// Fills `edges` with NumPy's: evenly spaced in `f64` from `low` to `high`, and then rounded.
pub fn space_evenly<T: Ordered>(edges: &mut [T], low: f64, high: f64) {
    let value = evenly(low, high, edges.len() - 1);
    edges.iter_mut().enumerate().for_each(|(at, edge)| *edge = T::of_f64(value(at)));
}

/// Counts each float in the bin whose lower edge it has reached. The last bin includes its upper edge.
pub fn count_between<T: Ordered>(values: &[T], edges: &[T], counts: &mut [u64]) {
    let (starts, low, high) = (&edges[..counts.len()], edges[0], edges[counts.len()]);
    let (origin, last) = (low.cast_to::<f64>(), counts.len() - 1);
    let density = counts.len() as f64 / (high.cast_to::<f64>() - origin);
    for &x in values {
        let guess = (((x.cast_to::<f64>() - origin) * density) as i32 as usize).min(last);
        let is_inside = (low <= x) & (x <= high);
        // The edges decide, and rounding has seldom moved one past the value.
        let bin = if !is_inside | (edges[guess] <= x) & (x < edges[guess + 1]) {
            guess
        } else {
            starts.partition_point(|&start| start <= x).saturating_sub(1)
        };
        counts[bin] += u64::from(is_inside);
    }
}
