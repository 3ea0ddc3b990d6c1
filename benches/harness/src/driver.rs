//! Runs the rows that the command line selects, each in the right thread pool.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::contest::{Measurement, Settings};
use crate::options::{Options, USAGE};
use crate::report::{Json, Report, Tables};
use crate::{Bench, Cores, Group, Row};

/// The `main` of a benchmark, which by default times each row for `budget`. It fails if answers differ, but
/// not if a row is slow: timings are too noisy for that.
pub fn run(budget: Duration, groups: impl IntoIterator<Item = Group>) -> ExitCode {
    let options = match Options::parse(std::env::args().skip(1), budget) {
        Ok(options) => options,
        Err(why) => {
            eprintln!("{why}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    let groups: Vec<_> = groups.into_iter().filter_map(|group| select(group, &options)).collect();
    if options.help {
        println!("{USAGE}");
    } else if groups.is_empty() {
        // Not a failure: `cargo bench` gives the same filters to every benchmark.
        eprintln!("no row matches; --list prints their names");
    } else if options.list {
        groups.iter().for_each(|group| group.rows.iter().for_each(|row| println!("{}", group.path(row))));
    } else {
        let report: &mut dyn Report =
            if options.json { &mut Json::default() } else { &mut Tables::default() };
        return measure_all(&groups, options.settings, report);
    }
    ExitCode::SUCCESS
}

fn select(mut group: Group, options: &Options) -> Option<Group> {
    let rows = std::mem::take(&mut group.rows);
    group.rows = rows.into_iter().filter(|row| options.selects(&group.path(row))).collect();
    (!group.rows.is_empty()).then_some(group)
}

fn measure_all(groups: &[Group], settings: Settings, report: &mut dyn Report) -> ExitCode {
    let one_thread = ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can be started");
    let mut failures = Vec::new();
    for group in groups {
        let settings =
            if group.needs_all_cores { Settings { cores: Cores::All, ..settings } } else { settings };
        report.begin(group, if settings.cores == Cores::All { rayon::current_num_threads() } else { 1 });
        for row in &group.rows {
            match measure(row, settings, &one_thread) {
                Ok(measurement) => report.row(group, row, &measurement),
                Err(why) => failures.push(format!("{}: {why}", group.path(row))),
            }
        }
    }
    report.finish();
    failures.iter().for_each(|failure| eprintln!("FAILED {failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn measure(row: &Row, settings: Settings, one_thread: &ThreadPool) -> Result<Measurement, String> {
    let run = &row.run;
    let run = || run(Bench::new(settings)).0;
    // On all cores the call comes from outside the pool, as in a user's `main`, and pays to wake it.
    let in_pool = || if settings.cores == Cores::All { run() } else { one_thread.install(run) };
    catch_unwind(AssertUnwindSafe(in_pool)).unwrap_or_else(|_| Err("panicked".into()))
}
