//! Sweeps over the sizes, types and layouts that users have and headline benchmarks do not.
//!
//! A row marked `LOW` is a cliff. Rows are short, so confirm one with `--seconds 1` and its name.

mod axes;
mod batches;
mod growth;
mod in_place;
mod narrow;
mod row;
mod sizes;
mod square;
mod strides;
mod threads;
mod types;

use std::process::ExitCode;
use std::time::Duration;

use harness::Group;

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
