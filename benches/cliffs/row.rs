//! What the rows of the sweeps have in common: their aim, and how they are named.

use harness::{Bench, Outcome, Row};

/// The lowest acceptable speed, in multiples of the baseline's.
const FLOOR: f64 = 0.7;

pub fn row(name: impl Into<String>, run: impl Fn(Bench) -> Outcome + Sync + 'static) -> Row {
    Row::new(name, FLOOR, run)
}

/// A count for a row's name, with large powers of two kept short.
pub fn count_name(count: usize) -> String {
    if count > 1000 && count.is_power_of_two() { format!("2^{}", count.ilog2()) } else { count.to_string() }
}
