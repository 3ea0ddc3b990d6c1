//! Sweeps over the sizes, types and layouts that users have and headline benchmarks do not.
//!
//! A row marked `LOW` is a cliff. Rows are short, so confirm one with `--seconds 1` and its name.

mod axes;
mod batches;
mod growth;
mod in_place;
mod narrow;
mod sizes;
mod square;
mod strides;
mod threads;
mod types;

use std::process::ExitCode;
use std::time::Duration;

use harness::{Bench, Group, Outcome, Row};

/// The lowest acceptable speed, in multiples of the baseline's.
const FLOOR: f64 = 0.7;

fn row(name: impl Into<String>, run: impl Fn(Bench) -> Outcome + Sync + 'static) -> Row {
    Row::new(name, FLOOR, run)
}

/// A count for a row's name, with large powers of two kept short.
fn count_name(count: usize) -> String {
    if count > 1000 && count.is_power_of_two() { format!("2^{}", count.ilog2()) } else { count.to_string() }
}

fn main() -> ExitCode {
    let groups = [
        Group::new("sizes", sizes::rows()),
        Group::new("types", types::rows()),
        Group::new("narrow", narrow::rows()),
        Group::new("strides", strides::rows()),
        Group::new("in_place", in_place::rows()),
        Group::new("axes", axes::rows()),
        Group::new("batches", batches::rows()),
        Group::new("growth", growth::rows()).against("ten calls"),
        Group::new("threads", threads::rows(threads::Caller::Main)).against("serial").on_all_cores(),
        Group::new("nested", threads::rows(threads::Caller::RayonLoop)).against("serial").on_all_cores(),
    ];
    harness::run(Duration::from_millis(60), groups)
}
